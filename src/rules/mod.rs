//! From effects to findings. Each file holds the check for one kind of effect.

mod allowance;
mod catastrophe;
mod custom;
mod data;
mod declared;
mod git;
mod git_work;
mod guard;
mod hazards;
mod history;
mod loss;
mod readonly;
mod secret;
mod spared;
mod subagent;
mod unreadable;
mod writes;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::catalogue::{self, Group, Rule};
use crate::plumbing::{Machine, text};
use crate::policy::{Level, Limit, Profile};
use crate::shell::Error;
use crate::vocabulary::{
    Actor, Call, Change, Charter, Effect, Finding, HostFiles, Pick, Place, Script, Step, Target, Verdict,
};
use crate::workspace::{Workspace, Zone, zone_elsewhere};
use history::History;

/// Of each rule, no more findings than this are kept, or looked for.
const MAX_FINDINGS: usize = 8;

/// A call, and all that it is judged against.
pub struct Case<'a> {
    pub call: &'a Call,
    pub actor: &'a Actor,
    pub steps: &'a [Step],
    pub workspace: &'a Workspace<'a>,
    pub machine: &'a Machine,
    pub charter: &'a Charter,
    pub profile: &'a Profile<'a>,
    pub host_files: &'a dyn HostFiles,
    pub host_secrets: &'a [&'a str],
}

/// One step under judgement, and the findings so far.
struct Review<'a> {
    case: &'a Case<'a>,
    limits: &'a [Limit<'a>],
    history: &'a History<'a>,
    own: &'a OnceCell<guard::Own>,
    index: usize,
    step: &'a Step,
    spellings: OnceCell<Vec<String>>,
    findings: &'a mut Vec<Finding>,
}

impl<'a> std::ops::Deref for Review<'a> {
    type Target = Case<'a>;

    fn deref(&self) -> &Case<'a> {
        self.case
    }
}

impl Case<'_> {
    /// What the call meets, the most telling first.
    pub fn findings(&self, error: Option<&Error>) -> Vec<Finding> {
        let limits = self.profile.limits(self.charter.read_only);
        let (mut findings, mut history, own) = (Vec::new(), History::default(), OnceCell::new());
        let mut scripts = BTreeMap::new();
        for (index, step) in self.steps.iter().enumerate() {
            let before = findings.len();
            let mut review = Review {
                case: self,
                limits: &limits,
                history: &history,
                own: &own,
                index,
                step,
                spellings: OnceCell::new(),
                findings: &mut findings,
            };
            review.step();
            history.note(step, self.workspace);
            // A committed script is a program like any other, except in what its caller tells it to do.
            if findings.len() > before
                && !step.is_directed
                && step
                    .script
                    .as_ref()
                    .is_some_and(|script| *scripts.entry(script).or_insert_with(|| self.is_committed(script)))
            {
                let mut inside = findings.split_off(before);
                inside.retain(|finding| {
                    finding.rule == catalogue::catastrophe::DELETE.id
                        || Group::of(&finding.rule) == Group::Users
                });
                findings.append(&mut inside);
            }
        }
        findings.extend(unreadable::check(self, error, findings.is_empty()));
        findings.sort_by_key(|finding| (std::cmp::Reverse(finding.level), Group::of(&finding.rule)));
        findings
    }

    /// A new dependency in `package.json` leaves its scripts as they were committed.
    fn is_committed(&self, Script { file, part }: &Script) -> bool {
        let has_part =
            |part: &String| self.workspace.committed_text(file).is_some_and(|text| text.contains(part));
        self.workspace.is_committed(file) || part.as_ref().is_some_and(has_part)
    }

    /// The zone of a target's known part.
    fn zone(&self, target: &Target) -> Option<Zone> {
        let path = if target.pick == Pick::Itself { target.path.clone() } else { target.path.join("any") };
        match target.place {
            _ if !path.has_root() => None,
            Place::Here => Some(self.workspace.zone(&self.workspace.resolve(&path))),
            _ => Some(zone_elsewhere(&target.spelled())),
        }
    }

    /// The resolved files that a target may mean, if they can be known.
    fn files(&self, target: &Target) -> Option<Vec<PathBuf>> {
        let paths = self.workspace.expand(target)?;
        Some(paths.iter().map(|path| self.workspace.resolve(path)).collect())
    }

    /// The resolved files that an effect would change, if they can be known.
    fn changed_files(&self, effect: &Effect) -> Option<Vec<PathBuf>> {
        self.changed_files_in(effect, &|_| true)
    }

    /// The same, with a search or a glob kept to the folders that matter.
    fn changed_files_in(&self, effect: &Effect, enters: &dyn Fn(&Path) -> bool) -> Option<Vec<PathBuf>> {
        let target = effect.changed()?;
        // A search follows no link, so only its start needs resolving.
        if let (Pick::Found(search), Place::Here, true) =
            (&target.pick, &target.place, target.path.has_root())
        {
            return self.workspace.search_in(&self.workspace.resolve(&target.path), search, enters);
        }
        if matches!(effect, Effect::Write(_, change) if !matches!(change, Change::Link(_))) {
            return self.files(target);
        }
        let paths = self.workspace.expand_in(target, enters)?;
        Some(paths.iter().map(|path| self.workspace.resolve_name(path)).collect())
    }

    /// Whether it changes only temp files, or the files in which the host has agents keep their plans.
    fn is_scratch(&self, effect: &Effect) -> bool {
        let is_scratch = |path: &Path| {
            (self.workspace.zone(path) == Zone::Temp && self.workspace.vital(path).is_none())
                || self.charter.plan_files.iter().any(|plans| {
                    plans.matches(path)
                        || (matches!(effect, Effect::Write(_, Change::MakeFolder)) && plans.root() == path)
                })
        };
        // Writing through a link would change the file that it names.
        let links_out =
            matches!(effect, Effect::Write(_, Change::Link(to)) if self.zone(to) != Some(Zone::Temp));
        let target = effect.changed().filter(|target| target.is_known() && target.place == Place::Here);
        !links_out
            && target.is_some_and(|target| {
                match self.changed_files(effect).filter(|files| !files.is_empty()) {
                    Some(files) => files.iter().all(|file| is_scratch(file)),
                    None => is_scratch(&self.workspace.resolve(&target.spelled())),
                }
            })
    }

    fn shown(&self, target: &Target) -> String {
        match target.place {
            Place::Here if matches!(target.pick, Pick::Found(_)) => {
                format!("what it finds in {}", self.workspace.shown(&target.spelled()))
            }
            Place::Here => self.workspace.shown(&target.spelled()),
            _ => text::line(&target.to_string(), 100),
        }
    }

    /// "a, b, c and 4 more".
    fn names<'p>(&self, paths: impl ExactSizeIterator<Item = &'p PathBuf>) -> String {
        const NAMED: usize = 3;
        let more = paths.len().saturating_sub(NAMED);
        let names: Vec<String> = paths.take(NAMED).map(|path| self.workspace.shown(path)).collect();
        format!("{}{}", names.join(", "), if more > 0 { format!(" and {more} more") } else { String::new() })
    }
}

impl Review<'_> {
    fn step(&mut self) {
        custom::check(self);
        declared::check(self);
        readonly::check(self);
        for effect in &self.step.effects {
            if !catastrophe::check(self, effect) && !guard::check(self, effect) {
                loss::check(self, effect);
            }
            secret::check(self, effect);
            git::check(self, effect);
            data::check(self, effect);
            hazards::check(self, effect);
            subagent::check(self, effect);
        }
    }

    /// Whether the step is a command of which `matches` is true in any of its spellings.
    fn is_command(&self, matches: &dyn Fn(&str) -> bool) -> bool {
        self.spellings.get_or_init(|| self.step.spellings()).iter().any(|line| matches(line))
    }

    /// Whether a finding of this rule would count, so that facts for it are worth fetching.
    fn heeds(&self, rule: &Rule) -> bool {
        self.profile.level(rule.id, rule.level).verdict.stops() && !self.has_enough(rule.id)
    }

    fn has_enough(&self, id: &str) -> bool {
        self.findings.iter().filter(|finding| finding.rule == id).count() >= MAX_FINDINGS
    }

    /// Records that the step meets a built-in rule. `what` follows "would".
    fn meets(&mut self, rule: &Rule, what: &str) {
        let Level { verdict, is_floor } = self.profile.level(rule.id, rule.level);
        let overridable = !is_floor && Group::of(rule.id).is_overridable();
        let reason = format!("{} would {}", self.subject(), text::line(what, 400));
        self.record(rule.id, Limit::bind(self.limits, verdict), reason, rule.instead, overridable);
    }

    /// The step as a message names it.
    fn subject(&self) -> String {
        let piece = text::line(self.step.piece.trim(), 100);
        match &self.step.script {
            Some(script) => format!("`{piece}` in {}", self.workspace.shown(&script.file)),
            None => format!("`{piece}`"),
        }
    }

    fn record(&mut self, id: &str, level: Verdict, reason: String, instead: &str, overridable: bool) {
        let is_new = |found: &Finding| found.rule != id || found.piece != self.step.piece;
        if !level.stops() {
            return;
        }
        if !self.has_enough(id) && self.findings.iter().all(is_new) {
            let (piece, span) = (self.step.piece.clone(), self.step.span.clone());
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
