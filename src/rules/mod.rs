//! From effects to findings. Each file holds the check for one kind of effect.

mod allowance;
mod catastrophe;
mod custom;
mod data;
mod declared;
mod git;
mod guard;
mod hazards;
mod loss;
mod passes;
mod reach;
mod readonly;
mod recipes;
mod secret;
mod subagent;
mod system;
mod terminal;
mod unreadable;
mod written;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::catalogue::{self, Group, Rule};
use crate::overlay::{Overlay, Past};
use crate::plumbing::{Machine, text};
use crate::policy::{Level, Lifts, Limit, Profile};
use crate::programs;
use crate::shell::Error;
use crate::stakes::{FoundStakes, Stakes, Worth};
use crate::vocabulary::{
    Actor, Call, Charter, CommandPattern, Cover, Effect, Finding, HostFiles, Judgement, Remedy, Step, Verdict,
};
use crate::workspace::Workspace;

pub use hazards::is_outward;

/// Of each rule, no more findings than this are kept, or looked for.
const MAX_FINDINGS: usize = 8;

/// A call, and all that it is judged against.
pub struct Case<'a> {
    pub call: &'a Call,
    pub actor: &'a Actor,
    pub steps: &'a [Step],
    pub overlay: &'a Overlay,
    pub workspace: &'a Workspace<'a>,
    pub worth: &'a Worth<'a>,
    pub machine: &'a Machine,
    pub charter: &'a Charter,
    pub profile: &'a Profile<'a>,
    pub host_files: &'a dyn HostFiles,
    pub found_stakes: FoundStakes,
}

/// One step under judgement, and the findings so far.
struct Review<'a> {
    case: &'a Case<'a>,
    limits: &'a [Limit<'a>],
    workspace: &'a Workspace<'a>,
    /// As they stand for the effect under judgement.
    stakes: Stakes<'a>,
    own: &'a OnceCell<guard::Own>,
    step: &'a Step,
    spellings: OnceCell<Vec<String>>,
    findings: &'a mut Vec<Finding>,
    /// By the rule and the piece of the finding that each would lift.
    remedies: &'a mut BTreeMap<(String, String), Remedy>,
    cover: &'a mut Cover,
}

/// What the steps of a call have come to.
struct Reviewed {
    findings: Vec<Finding>,
    remedies: BTreeMap<(String, String), Remedy>,
    cover: Cover,
}

impl Reviewed {
    fn into_judgement(self) -> Judgement {
        let Self { mut findings, mut remedies, cover } = self;
        findings.sort_by_key(|finding| (std::cmp::Reverse(finding.level), Group::of(&finding.rule)));
        let verdict = findings.first().map_or(Verdict::Pass, |strictest| strictest.level);
        let remedies = findings.iter().map(|it| remedies.remove(&(it.rule.clone(), it.piece.clone())));
        let remedies = remedies.collect::<Option<_>>().unwrap_or_default();
        Judgement { verdict, findings, remedies, cover, notices: Vec::new() }
    }
}

impl Case<'_> {
    pub fn judge(&self, error: Option<&Error>) -> Judgement {
        let Reviewed { mut findings, remedies, mut cover } = self.review_steps(|review| review.step());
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
        self.review_steps(|review| loss::check_lack_of_copy(review, lacking)).into_judgement()
    }

    /// Whether the call would stash or discard files, or switch branches, under whoever else works in a checkout.
    pub fn may_disturb_others(&self) -> bool {
        self.effects().any(|(_, _, effect)| git::disturbs_others(effect))
    }

    /// Judges only what the call would do to files that other sessions are working on. Each comes with its session.
    pub fn judge_others_work(&self, files: &BTreeMap<PathBuf, String>) -> Judgement {
        self.review_steps(|review| git::check_others_work(review, files)).into_judgement()
    }

    /// Each effect that the call may have, with things as they stand just before it.
    pub fn effects(&self) -> impl Iterator<Item = (&Step, Stakes<'_>, &Effect)> {
        let steps = self.steps.iter().enumerate().filter(|(_, step)| !step.skipped);
        steps.flat_map(move |(index, step)| {
            step.effects.iter().enumerate().map(move |(nth, effect)| {
                let mut stakes = self.stakes(index);
                stakes.past.now.1 = nth;
                (step, stakes, effect)
            })
        })
    }

    fn review_steps(&self, check: impl Fn(&mut Review)) -> Reviewed {
        let limits = self.profile.limits(self.charter.read_only);
        let (mut findings, mut remedies, own) = (Vec::new(), BTreeMap::new(), OnceCell::new());
        let mut cover = Cover::nothing();
        for (index, step) in self.steps.iter().enumerate() {
            let before = findings.len();
            let is_spoiled = cover == Cover::None;
            let mut step_cover = if is_spoiled { Cover::None } else { Cover::nothing() };
            check(&mut Review {
                case: self,
                limits: &limits,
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
                // No copy makes up for a deletion that takes the copies along.
                let takes_copies = || step.effects.iter().any(|effect| self.deletes_copies(effect));
                inside.retain(|finding| {
                    finding.rule == catalogue::catastrophe::DELETE.id
                        || (finding.rule == catalogue::guard::TAMPER.id && takes_copies())
                        || Group::of(&finding.rule) == Group::Users
                });
                findings.append(&mut inside);
            }
            // Only the findings that stay have to be covered.
            let is_at_stake = !is_spoiled && step_cover != Cover::nothing();
            if is_at_stake && (findings.len() > before || !self.is_inside_a_program(step)) {
                cover = cover.and(step_cover);
            }
        }
        Reviewed { findings, remedies, cover }
    }

    fn deletes_copies(&self, effect: &Effect) -> bool {
        let Effect::DeleteTree(target) = effect else { return false };
        self.workspace.selects(target, &self.workspace.resolve(&self.machine.copies())) == Some(true)
    }

    /// What is at stake as a step begins.
    pub fn stakes(&self, step: usize) -> Stakes<'_> {
        let Self { steps, overlay, workspace, worth, .. } = *self;
        Stakes {
            workspace,
            worth,
            past: Past { steps, overlay, workspace, now: (step, 0) },
            found: &self.found_stakes,
        }
    }

    /// A committed script is a program like any other, except in what its caller tells it to do.
    pub fn is_inside_a_program(&self, step: &Step) -> bool {
        !step.has_callers_argument && recipes::is_established_code(step, self.workspace)
    }
}

impl Review<'_> {
    fn step(&mut self) {
        custom::check(self);
        declared::check(self);
        readonly::check(self);
        terminal::check(self);
        for (nth, effect) in self.step.effects.iter().enumerate() {
            self.stakes.past.now.1 = nth;
            let is_judged = catastrophe::check(self, effect) || guard::check(self, effect);
            if !self.step.skipped {
                if !is_judged && !system::check(self, effect) {
                    loss::check(self, effect);
                }
                git::check(self, effect);
            }
            secret::check(self, effect);
            data::check(self, effect);
            hazards::check(self, effect);
            subagent::check(self, effect);
        }
    }

    /// Whether the step is a command of which `matches` is true in any of its spellings.
    fn is_command(&self, matches: &dyn Fn(&str) -> bool) -> bool {
        self.spellings.get_or_init(|| self.step.spellings()).iter().any(|line| matches(line))
    }

    fn is_spelling_of(&self, pattern: &CommandPattern) -> bool {
        self.is_command(&|line| pattern.matches(line))
            || [&self.step.words, &self.step.plain]
                .iter()
                .any(|it| programs::is_spelling_of(pattern.as_str(), it))
    }

    /// Whether a finding of this rule would count, so that facts for it are worth fetching.
    fn would_stop(&self, rule: &Rule) -> bool {
        self.case.profile.level(rule.id, rule.level).verdict.stops()
            && !(self.has_enough(rule.id) && *self.cover == Cover::None)
    }

    fn lifts(&self, rule: &Rule) -> Lifts {
        self.case.profile.level(rule.id, rule.level).lifts
    }

    fn has_enough(&self, id: &str) -> bool {
        self.findings.iter().filter(|finding| finding.rule == id).count() >= MAX_FINDINGS
    }

    /// Records that the step meets a built-in rule. `what` follows "would".
    fn meets(&mut self, rule: &Rule, what: &str) {
        self.meets_at_most(Verdict::Deny, rule, what);
    }

    /// The same for the loss of these files, which a copy may make up for. A sweep takes whatever is there.
    fn loses(&mut self, rule: &Rule, what: &str, files: Vec<PathBuf>, is_sweep: bool) {
        if self.is_passed(rule.id, self.case.profile.level(rule.id, rule.level).verdict) {
            return;
        }
        let mut cover = std::mem::replace(self.cover, Cover::None);
        self.meets(rule, what);
        match (&mut cover, self.lifts(rule)) {
            (Cover::Files { kept, .. }, Lifts::Anything) => kept.extend(files),
            (Cover::Files { own, .. }, Lifts::OwnWork) if !is_sweep && !files.is_empty() => own.extend(files),
            _ => return,
        }
        *self.cover = cover;
    }

    fn meets_at_most(&mut self, most: Verdict, rule: &Rule, what: &str) {
        let Level { verdict, is_floor, .. } = self.case.profile.level(rule.id, rule.level);
        let verdict = if is_floor { verdict } else { verdict.min(most) };
        if self.is_passed(rule.id, verdict) {
            return;
        }
        let overridable = !is_floor && Group::of(rule.id).is_overridable();
        let reason = format!("{} would {}", self.subject(), text::line(what, 400));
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
        let piece = text::line(self.step.piece.trim(), 100);
        match &self.step.script {
            Some(script) => format!("`{piece}` in {}", self.workspace.shown(&script.file)),
            None => format!("`{piece}`"),
        }
    }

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
            let (piece, span) = (self.step.piece.clone(), self.step.span.clone());
            let remedy = remedy(self);
            self.remedies.extend(remedy.map(|remedy| ((id.into(), piece.clone()), remedy)));
            self.findings.push(Finding {
                rule: id.into(),
                level,
                piece,
                span,
                reason,
                instead: instead.into(),
                overridable,
            });
        }
        for found in self.findings.iter_mut().filter(|found| found.rule == id) {
            found.level = found.level.max(level);
            found.overridable &= overridable;
        }
    }
}
