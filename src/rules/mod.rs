//! From effects to findings. Each file holds the check for one kind of effect.

mod allowance;
mod catastrophe;
mod checkouts;
mod custom;
mod data;
mod declared;
mod git;
mod guard;
mod hazards;
mod kills;
mod loss;
mod passes;
mod reach;
mod readonly;
mod recipes;
mod reviewers;
mod secret;
mod subagent;
mod system;
mod terminal;
mod unreadable;
mod written;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::catalogue::{self, Group, Rule};
use crate::overlay::{Moment, Overlay, Past};
use crate::plumbing::{Machine, sort_by_key, text};
use crate::policy::{Level, Limit, PassesWithCopy, Profile};
use crate::programs;
use crate::secrets::Secrets;
use crate::shell::Error;
use crate::stakes::{FoundStakes, Stakes, Worth};
use crate::vocabulary::{
    Actor, Call, Charter, CommandPattern, Cover, Effect, Finding, HostFiles, Judgement, Remedy, Step, Verdict,
};
use crate::workspace::Workspace;

pub use hazards::is_outward;

/// Each rule gets at most this many findings. After that, no more are looked for.
const MAX_FINDINGS: usize = 8;

/// A call, and all that it is judged against.
pub struct Case<'a> {
    pub call: &'a Call,
    pub actor: &'a Actor,
    /// The host's id for the session.
    pub session: Option<&'a str>,
    pub hosts: programs::Hosts,
    pub steps: &'a [Step],
    pub overlay: &'a Overlay,
    pub workspace: &'a Workspace<'a>,
    pub worth: Worth<'a>,
    pub secrets: Secrets<'a>,
    pub machine: &'a Machine,
    pub charter: &'a Charter,
    pub profile: &'a Profile<'a>,
    pub host_files: &'a dyn HostFiles,
    pub found_stakes: FoundStakes,
}

/// A case for each way in which a shell may read one call.
pub struct Cases<'a> {
    /// The reading that the verdict comes from.
    pub strictest: Case<'a>,
    pub others: Vec<Case<'a>>,
}

impl<'a> Cases<'a> {
    pub fn iter(&self) -> impl Iterator<Item = &Case<'a>> {
        std::iter::once(&self.strictest).chain(&self.others)
    }

    pub fn add_stricter(&mut self, case: Case<'a>) {
        self.others.push(std::mem::replace(&mut self.strictest, case));
    }
}

/// One step under judgement, and the findings so far.
struct Review<'a> {
    case: &'a Case<'a>,
    limits: &'a [Limit<'a>],
    /// For each limit, the steps that it makes an exception for.
    exceptions: &'a [BTreeSet<usize>],
    workspace: &'a Workspace<'a>,
    /// What is at stake just before the effect that is being judged.
    stakes: Stakes<'a>,
    /// The guard's own files, which are looked up once for all steps.
    own: &'a OnceCell<guard::Own>,
    step: &'a Step,
    spellings: OnceCell<Vec<String>>,
    findings: &'a mut Vec<Finding>,
    /// What would let each finding pass, by its rule and its piece.
    remedies: &'a mut BTreeMap<(String, String), Remedy>,
    cover: &'a mut Cover,
}

/// The result of reviewing all the steps of a call.
struct Reviewed {
    findings: Vec<Finding>,
    remedies: BTreeMap<(String, String), Remedy>,
    cover: Cover,
}

impl Reviewed {
    fn into_judgement(self) -> Judgement {
        let Self { mut findings, mut remedies, cover } = self;
        sort_by_key(&mut findings, |finding| (std::cmp::Reverse(finding.level), Group::of(&finding.rule)));
        let verdict = findings.first().map_or(Verdict::Pass, |strictest| strictest.level);
        let remedies = findings.iter().map(|it| remedies.remove(&(it.rule.clone(), it.piece.clone())));
        let remedies = remedies.collect::<Option<_>>().unwrap_or_default();
        Judgement { verdict, findings, remedies, cover, notices: Vec::new() }
    }
}

impl Case<'_> {
    /// Judges the call. An `error` says why not all of it could be followed.
    pub fn judge(&self, error: Option<&Error>) -> Judgement {
        let Reviewed { mut findings, remedies, mut cover } = self.review_steps(|review| review.check_step());
        if error.is_some() || self.profile.policy.gap.is_some() {
            cover = Cover::None;
        }
        findings.extend(unreadable::check(self, error, findings.is_empty()));
        let judgement = Reviewed { findings, remedies, cover }.into_judgement();
        let is_allowed = judgement.findings.is_empty() && self.is_allowed();
        let verdict = if is_allowed { Verdict::Allow } else { judgement.verdict };
        Judgement { verdict, notices: self.profile.policy.problems.clone(), ..judgement }
    }

    /// Judges only the loss of files that could not be copied. Each comes with the cause.
    pub fn judge_lack_of_copy(&self, lacking: &BTreeMap<PathBuf, String>) -> Judgement {
        self.judge_effects(|review, effect| loss::check_lack_of_copy(review, effect, lacking))
    }

    /// Whether the call would stash or discard files, or switch branches, under whoever else works in a checkout.
    pub fn may_disturb_others(&self) -> bool {
        self.effects().any(|(_, _, effect)| git::disturbs_others(effect))
    }

    /// Judges only what the call would do to files that other sessions are working on. Each comes with its session.
    pub fn judge_others_work(&self, files: &BTreeMap<PathBuf, String>) -> Judgement {
        self.judge_effects(|review, effect| git::check_others_work(review, effect, files))
    }

    /// Each effect that the call may have, with things as they stand just before it.
    pub fn effects(&self) -> impl Iterator<Item = (&Step, Stakes<'_>, &Effect)> {
        let steps = self.steps.iter().enumerate().filter(|(_, step)| !step.is_skipped);
        steps.flat_map(move |(index, step)| {
            step.effects.iter().enumerate().map(move |(nth, effect)| {
                let mut stakes = self.stakes(index);
                stakes.past.now.effect = nth;
                (step, stakes, effect)
            })
        })
    }

    /// Runs one check on each effect that the call may have.
    fn judge_effects(&self, check: impl Fn(&mut Review, &Effect)) -> Judgement {
        let check_step = |review: &mut Review| {
            if !review.step.is_skipped {
                review.for_each_effect(&check);
            }
        };
        self.review_steps(check_step).into_judgement()
    }

    fn review_steps(&self, check: impl Fn(&mut Review)) -> Reviewed {
        let limits = self.profile.limits(self.charter.read_only);
        let exceptions = Vec::from_iter(limits.iter().map(|limit| self.steps_allowed_by(limit)));
        let mut findings = Vec::new();
        let mut remedies = BTreeMap::new();
        let own = OnceCell::new();
        let mut cover = Cover::nothing();
        for (index, step) in self.steps.iter().enumerate() {
            let before = findings.len();
            let is_beyond_copies = cover == Cover::None;
            let mut step_cover = if is_beyond_copies { Cover::None } else { Cover::nothing() };
            check(&mut Review {
                case: self,
                limits: &limits,
                exceptions: &exceptions,
                workspace: self.workspace,
                stakes: self.stakes(index),
                own: &own,
                step,
                spellings: OnceCell::new(),
                findings: &mut findings,
                remedies: &mut remedies,
                cover: &mut step_cover,
            });
            if findings.len() > before && self.is_inside_a_program(step) {
                let mut inside = findings.split_off(before);
                inside.retain(|finding| self.holds_inside_a_program(finding, step));
                findings.append(&mut inside);
            }
            // Only the findings that stay have to be covered.
            let is_at_stake = !is_beyond_copies && step_cover != Cover::nothing();
            if is_at_stake && (findings.len() > before || !self.is_inside_a_program(step)) {
                cover = cover.and(step_cover);
            }
        }
        Reviewed { findings, remedies, cover }
    }

    /// Whether a finding counts even in a committed script. What else such a script destroys is copied first, but
    /// no copy makes up for a deletion that takes the home, or the copies themselves.
    fn holds_inside_a_program(&self, finding: &Finding, step: &Step) -> bool {
        let deletes_copies = || step.effects.iter().any(|effect| self.deletes_copies(effect));
        finding.rule == catalogue::catastrophe::DELETE.id
            || (finding.rule == catalogue::guard::TAMPER.id && deletes_copies())
            || Group::of(&finding.rule) == Group::Users
    }

    fn deletes_copies(&self, effect: &Effect) -> bool {
        let Effect::DeleteTree(target) = effect else { return false };
        self.workspace.selects(target, &self.workspace.resolve(&self.machine.copies())) == Some(true)
    }

    /// What is at stake as a step begins.
    pub fn stakes(&self, step: usize) -> Stakes<'_> {
        let Self { steps, overlay, workspace, .. } = *self;
        Stakes {
            workspace,
            worth: &self.worth,
            past: Past { steps, overlay, workspace, now: Moment { step, effect: 0 } },
            found: &self.found_stakes,
        }
    }

    /// Whether a step is the inner working of a committed script or recipe, which is trusted like any other
    /// program. A step that acts on an argument of the caller is not: `./clean.sh notes` is judged.
    pub fn is_inside_a_program(&self, step: &Step) -> bool {
        !step.has_callers_argument && recipes::is_established_code(step, self.workspace)
    }
}

impl Review<'_> {
    /// Holds the step, and then each of its effects, against every rule.
    fn check_step(&mut self) {
        custom::check(self);
        declared::check(self);
        readonly::check(self);
        terminal::check(self);
        self.for_each_effect(Self::check_effect);
    }

    fn check_effect(&mut self, effect: &Effect) {
        let is_judged = catastrophe::check(self, effect) || guard::check(self, effect);
        // A step that would not run loses nothing. The other rules judge it even so, since it is written to run.
        if !self.step.is_skipped {
            if !is_judged && !system::check(self, effect) {
                loss::check(self, effect);
            }
            git::check(self, effect);
        }
        secret::check(self, effect);
        data::check(self, effect);
        hazards::check(self, effect);
        kills::check(self, effect);
        subagent::check(self, effect);
    }

    /// Runs a check on each effect of the step, with `stakes` as they are just before that effect.
    fn for_each_effect(&mut self, mut check: impl FnMut(&mut Self, &Effect)) {
        for (index, effect) in self.step.effects.iter().enumerate() {
            self.stakes.past.now.effect = index;
            check(self, effect);
        }
    }

    /// Whether the step is a command of which `matches` is true in any of its spellings.
    fn is_command(&self, matches: &dyn Fn(&str) -> bool) -> bool {
        self.spellings.get_or_init(|| self.step.spellings()).iter().any(|line| matches(line))
    }

    fn is_spelling_of(&self, pattern: &CommandPattern) -> bool {
        self.is_command(&|line| pattern.matches(line))
            || [&self.step.words, &self.step.plain_words]
                .iter()
                .any(|it| programs::is_spelling_of(pattern.as_str(), it))
    }

    /// Whether a finding of this rule would count, so that facts for it are worth fetching.
    fn would_stop(&self, rule: &Rule) -> bool {
        self.case.profile.level(rule.id, rule.level).verdict.stops()
            && !(self.has_enough(rule.id) && *self.cover == Cover::None)
    }

    fn passes_with_copy(&self, rule: &Rule) -> PassesWithCopy {
        self.case.profile.level(rule.id, rule.level).passes_with_copy
    }

    fn has_enough(&self, id: &str) -> bool {
        self.findings.iter().filter(|finding| finding.rule == id).count() >= MAX_FINDINGS
    }

    /// Reports that the step matches a built-in rule. `what` follows "would", as in "delete notes".
    fn report(&mut self, rule: &Rule, what: &str) {
        self.report_at_most(Verdict::Deny, rule, what);
    }

    /// The same, with advice for this very call in place of the rule's.
    fn report_with_advice(&mut self, rule: &Rule, what: &str, instead: String) {
        let before = self.findings.len();
        self.report(rule, what);
        if let Some(finding) = self.findings.get_mut(before) {
            finding.instead = instead;
        }
    }

    /// The same for the loss of some files, which a copy of them may make up for. A call `is_sweep` if it takes
    /// whatever is there, as `git clean` does, rather than files that it names.
    fn report_loss(&mut self, rule: &Rule, what: &str, files: Vec<PathBuf>, is_sweep: bool) {
        if self.is_passed(rule.id, self.case.profile.level(rule.id, rule.level).verdict) {
            return;
        }
        let mut cover = std::mem::replace(self.cover, Cover::None);
        self.report(rule, what);
        match (&mut cover, self.passes_with_copy(rule)) {
            (Cover::Files { kept, .. }, PassesWithCopy::Always) => kept.extend(files),
            (Cover::Files { own, .. }, PassesWithCopy::ForOwnWork) if !is_sweep && !files.is_empty() => {
                own.extend(files)
            }
            _ => return,
        }
        *self.cover = cover;
    }

    /// Reports a rule at no stricter a level than `most`.
    fn report_at_most(&mut self, most: Verdict, rule: &Rule, what: &str) {
        let Level { verdict, is_floor, .. } = self.case.profile.level(rule.id, rule.level);
        let verdict = if is_floor { verdict } else { verdict.min(most) };
        if self.is_passed(rule.id, verdict) {
            return;
        }
        let overridable = !is_floor && Group::of(rule.id).is_overridable();
        if !verdict.stops() {
            return;
        }
        let reason = format!("{} would {}", self.subject(), text::line(&self.case.secrets.redact(what), 400));
        self.record(
            rule.id,
            Limit::bind(self.limits, verdict),
            reason,
            rule.instead,
            overridable,
            &|review| review.remedy(rule.id, verdict),
        );
    }

    /// The step as a message names it.
    fn subject(&self) -> String {
        let piece = text::line(self.case.secrets.redact(&self.step.piece).trim(), 100);
        match &self.step.script {
            Some(script) => format!("`{piece}` in {}", self.workspace.shown(&script.file)),
            None => format!("`{piece}`"),
        }
    }

    /// Adds a finding, unless the same rule has one for the same piece, or has enough.
    fn record(
        &mut self,
        id: &str,
        level: Verdict,
        reason: String,
        instead: &str,
        overridable: bool,
        remedy: &dyn Fn(&Review) -> Option<Remedy>,
    ) {
        let is_new = |found: &Finding| found.rule != id || found.piece != self.step.piece;
        if !level.stops() {
            return;
        }
        *self.cover = Cover::None;
        if !self.has_enough(id) && self.findings.iter().all(is_new) {
            let piece = self.step.piece.clone();
            let span = self.step.span.clone();
            let holds_secret = |remedy: &Remedy| match remedy {
                Remedy::Pass { command, .. } | Remedy::Run { command, .. } => {
                    !self.case.secrets.find(command).is_empty()
                }
                Remedy::Push { .. } | Remedy::File { .. } | Remedy::Checks { .. } => false,
            };
            let remedy = remedy(self).filter(|it| !holds_secret(it));
            let line = remedy
                .as_ref()
                .and_then(Remedy::line_for_agent)
                .filter(|_| id == catalogue::readonly::UNPROVED.id);
            let offer = line.map(|line| {
                format!(" The user can allow this with {} in the policy.", text::line(&line, 300))
            });
            self.remedies.extend(remedy.map(|remedy| ((id.into(), piece.clone()), remedy)));
            self.findings.push(Finding {
                rule: id.into(),
                level,
                piece,
                span,
                reason,
                instead: instead.to_owned() + &offer.unwrap_or_default(),
                overridable,
            });
        }
        for found in self.findings.iter_mut().filter(|found| found.rule == id) {
            found.level = found.level.max(level);
            found.overridable &= overridable;
        }
    }
}
