//! What a person has chosen not to be asked about: `pass` rules, permits and pushable branches.

use std::path::Path;

use super::{Case, Review};
use crate::catalogue::{self, Group, risky};
use crate::plumbing::wildcard;
use crate::policy::{Layered, Listed, UserRule};
use crate::stakes::{Landing, RemoteRef};
use crate::vocabulary::{Action, Effect, Force, GitChange, HOLE, Push, Remedy, Step, Target, Verdict};
use crate::workspace::Zone;

impl Case<'_> {
    fn is_in_project(&self, folder: &Path) -> bool {
        let path = self.workspace.resolve(folder);
        let checkout = self.workspace.checkout_of(folder);
        let project = self.profile.policy.project();
        !folder.to_string_lossy().contains(HOLE)
            && (self.workspace.zone(&path) == Zone::Project
                || (path.starts_with(project) && checkout.is_none_or(|root| root == project)))
    }

    /// A project's rule holds only for a command that is sure to run in that project.
    fn runs_in_project(&self, step: &Step) -> bool {
        step.starts_in.iter().all(|folder| self.is_in_project(Path::new(folder)))
            && step.folder.as_ref().is_none_or(|it| it.exact().is_some_and(|it| self.is_in_project(it)))
    }
}

impl Review<'_> {
    /// Whether a person may turn a rule off for this step. The system's policy can forbid that, by a level or by
    /// listing a file.
    pub(super) fn is_liftable(&self, id: &str) -> bool {
        let case = self.case;
        let group = Group::of(id);
        let is_listed_by_floor = |list| {
            let mut listed = case.profile.list(list).iter().filter(|it| it.is_floor);
            listed.any(|it| {
                case.steps.iter().flat_map(|it| &it.effects).any(|effect| case.touches(effect, &it.value))
            })
        };
        let is_listed = match group {
            Group::Secret => is_listed_by_floor(Listed::Secret),
            Group::Loss | Group::Irreversible => is_listed_by_floor(Listed::Precious),
            _ => false,
        };
        group.is_overridable() && !is_listed && !case.profile.level(id, Verdict::Pass).floor.stops()
    }

    /// Whether a `pass` rule or a permit lets this step through despite a finding of this level.
    pub(super) fn is_passed(&self, id: &str, level: Verdict) -> bool {
        let case = self.case;
        let lifts = |rule: &UserRule| {
            level == Verdict::Ask || rule.lifts.iter().any(|lifted| wildcard(&lifted.value, id))
        };
        let holds = |Layered { value: rule, is_local, .. }: Layered<&UserRule>| {
            // A rule with a `path` covers only the command that touches that path, and not the commands that it runs.
            let covers = |step: &Step| {
                (rule.path.is_none() || std::ptr::eq(step, self.step))
                    && case.covers(rule, step)
                    && (!is_local || case.runs_in_project(step))
            };
            rule.level == Verdict::Pass
                && lifts(rule)
                && match &rule.command {
                    Some(patterns) => {
                        patterns.0.iter().filter_map(|it| case.named_by(it, self.step)).any(covers)
                    }
                    None => case.as_written(self.step).into_iter().any(covers),
                }
        };
        level.stops() && case.profile.rules().any(holds) && self.is_liftable(id)
    }

    fn plain_landing(&self, folder: &Target, push: &Push) -> Option<Landing> {
        (push.force == Force::None).then(|| self.stakes.landing(folder, push).ok())?
    }

    pub(super) fn is_pushable(&self, folder: &Target, push: &Push) -> bool {
        let rule = &catalogue::outward::PUSH;
        let profile = self.case.profile;
        let asks = profile.level(rule.id, rule.level).verdict == Verdict::Ask;
        if profile.pushable().next().is_none() || !asks || !self.is_liftable(rule.id) {
            return false;
        }
        let Some(Landing { on: RemoteRef::Branch { name, is_default }, checkout, .. }) =
            self.plain_landing(folder, push)
        else {
            return false;
        };
        profile.pushable().any(|Layered { value: pattern, is_local, .. }| {
            (*pattern == name || (!is_default && wildcard(pattern, &name)))
                && (!is_local || self.case.is_in_project(&checkout))
        })
    }

    /// The narrowest change to the policy that would let this step pass, if there is one that allows nothing else.
    pub(super) fn remedy(&self, id: &str, level: Verdict) -> Option<Remedy> {
        let step = self.step;
        // A rule for `psql` would not say which SQL is piped to it, nor a rule for `sh` which script.
        let is_fed = step.effects.iter().any(|effect| matches!(effect, Effect::Data { .. }))
            && self.case.call.summary().contains(['<', '|']);
        if is_fed || [risky::DOWNLOAD.id, risky::UNSEEN_CODE.id].contains(&id) || !self.is_liftable(id) {
            return None;
        }
        if Group::of(id) == Group::ReadOnly && self.case.is_check(self.stakes.past.now.step) {
            let role = if self.case.actor.is_subagent() { "subagent" } else { "main" };
            return Some(Remedy::Checks { agent: self.case.actor.kind.clone().unwrap_or(role.into()) });
        }
        let lifts = (level == Verdict::Deny).then(|| id.to_owned());
        if id == catalogue::outward::PUSH.id
            && lifts.is_none()
            && let Some(branch) = self.pushed_branch()
        {
            return Some(Remedy::Push { branch });
        }
        // A rule for `git push --force` would hold on every branch, the default one included.
        if step.effects.iter().any(forces_current_branch) {
            return None;
        }
        if matches!(self.case.call.action, Action::Files(_)) {
            return Some(Remedy::File {
                tool: self.case.call.tool.clone(),
                path: self.file_as_pattern()?,
                lifts,
            });
        }
        let command = self.command_as_pattern()?;
        Some(match self.case.actor.kind.clone().filter(|_| Group::of(id) == Group::ReadOnly) {
            Some(agent) => Remedy::Run { agent, command },
            None => Remedy::Pass { command, lifts },
        })
    }

    /// The branch that the present effect pushes to, if it is a plain push.
    fn pushed_branch(&self) -> Option<String> {
        let Effect::Git { folder, change: GitChange::Push(push) } =
            self.step.effects.get(self.stakes.past.now.effect)?
        else {
            return None;
        };
        match self.plain_landing(folder, push)?.on {
            RemoteRef::Branch { name, .. } => Some(name),
            RemoteRef::Tag(_) => None,
        }
    }

    /// A pattern for just the file that a file tool reads or changes.
    fn file_as_pattern(&self) -> Option<String> {
        let file = self.step.effects.iter().find_map(|effect| match effect {
            Effect::Read(file) => Some(file),
            other => other.changed(),
        })?;
        Some(glob::Pattern::escape(self.workspace.resolve(file.exact()?).to_str()?))
    }

    /// A pattern for just the command of the call that leads to this step, if that command says all that it runs.
    fn command_as_pattern(&self) -> Option<String> {
        let step = self.step;
        let origin = self.case.origin(step);
        let (written, prefix) =
            self.case.as_written(step).pop().map_or((origin, &origin.prefix[..]), |it| (it, &[]));
        let line = written.line();
        let is_spelled_out = !step.words.is_empty() && step.words.iter().all(|word| line.contains(word));
        // A here-document is new each time, and must not reach the log.
        let is_whole = (is_spelled_out || step.script.is_some()) && !written.piece.contains("<<");
        let words = prefix.iter().chain(&written.words);
        let is_literal = !words.clone().any(|word| word.contains([HOLE, '*']));
        (is_whole && is_literal && !written.words.is_empty())
            .then(|| Vec::from_iter(words.map(|word| quoted(word))).join(" "))
    }
}

fn forces_current_branch(effect: &Effect) -> bool {
    let Effect::Git { change: GitChange::Push(push), .. } = effect else { return false };
    push.force != Force::None && push.follows_checkout()
}

/// Quotes a word for a pattern. In `NAME=value`, only the value is quoted.
fn quoted(word: &str) -> String {
    match word.split_once('=').filter(|(name, _)| shell_words::quote(name) == *name) {
        Some((name, value)) => format!("{name}={}", shell_words::quote(value)),
        None => shell_words::quote(word).into(),
    }
}
