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
    /// Whether the system's floor leaves a person free to lift a rule on this step.
    pub(super) fn is_liftable(&self, id: &str) -> bool {
        let case = self.case;
        let group = Group::of(id);
        let meets_floor = |list| {
            let mut listed = case.profile.list(list).iter().filter(|it| it.is_floor);
            listed.any(|it| {
                case.steps.iter().flat_map(|it| &it.effects).any(|effect| case.touches(effect, &it.value))
            })
        };
        let is_listed = match group {
            Group::Secret => meets_floor(Listed::Secret),
            Group::Loss | Group::Irreversible => meets_floor(Listed::Precious),
            _ => false,
        };
        group.is_overridable() && !is_listed && !case.profile.level(id, Verdict::Pass).floor.stops()
    }

    /// Whether a `pass` rule or a permit lifts a finding of this level.
    pub(super) fn is_passed(&self, id: &str, level: Verdict) -> bool {
        let case = self.case;
        let lifts = |rule: &UserRule| {
            level == Verdict::Ask || rule.lifts.iter().any(|lifted| wildcard(&lifted.value, id))
        };
        let holds = |Layered { value: rule, is_local, .. }: Layered<&UserRule>| {
            // The files of one command say nothing of those of the commands that it runs.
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

    /// The narrowest loosening that would lift a finding on this step, if there is a narrow one.
    pub(super) fn remedy(&self, id: &str, level: Verdict) -> Option<Remedy> {
        let case = self.case;
        let step = self.step;
        // A line would not say what runs, where that comes through a pipe.
        let is_fed = step.effects.iter().any(|effect| matches!(effect, Effect::Data { .. }))
            && case.call.summary().contains(['<', '|']);
        if is_fed || [risky::DOWNLOAD.id, risky::UNSEEN_CODE.id].contains(&id) || !self.is_liftable(id) {
            return None;
        }
        let lifts = (level == Verdict::Deny).then(|| id.to_owned());
        let effect = step.effects.get(self.stakes.past.now.1);
        if id == catalogue::outward::PUSH.id
            && lifts.is_none()
            && let Some(Effect::Git { folder, change: GitChange::Push(push) }) = effect
            && let Some(Landing { on: RemoteRef::Branch { name, .. }, .. }) = self.plain_landing(folder, push)
        {
            return Some(Remedy::Push { branch: name });
        }
        // Such a line would hold on every branch, the default one included.
        let is_on_any_branch = |effect: &Effect| matches!(effect, Effect::Git { change: GitChange::Push(push), .. } if push.force != Force::None && push.follows_checkout());
        if step.effects.iter().any(is_on_any_branch) {
            return None;
        }
        if matches!(case.call.action, Action::Files(_)) {
            let file = step
                .effects
                .iter()
                .find_map(|it| if let Effect::Read(file) = it { Some(file) } else { it.changed() })?;
            let path = self.workspace.resolve(file.exact()?);
            return Some(Remedy::File {
                tool: case.call.tool.clone(),
                path: glob::Pattern::escape(path.to_str()?),
                lifts,
            });
        }
        let origin = case.origin(step);
        let (written, prefix) =
            case.as_written(step).pop().map_or((origin, &origin.prefix[..]), |it| (it, &[]));
        let line = written.line();
        let is_spelled_out = !step.words.is_empty() && step.words.iter().all(|word| line.contains(word));
        // A heredoc is new each time, and must not reach the log.
        let is_whole = (is_spelled_out || step.script.is_some()) && !written.piece.contains("<<");
        let is_literal = !written.words.iter().chain(prefix).any(|word| word.contains([HOLE, '*']));
        // A leading `NAME=value` needs no quotes.
        let quoted = |word: &String| match word
            .split_once('=')
            .filter(|(name, _)| shell_words::quote(name) == *name)
        {
            Some((name, value)) => format!("{name}={}", shell_words::quote(value)),
            None => shell_words::quote(word).into(),
        };
        let command = Vec::from_iter(prefix.iter().chain(&written.words).map(quoted)).join(" ");
        let agent = case.actor.kind.clone().filter(|_| Group::of(id) == Group::ReadOnly);
        (is_whole && is_literal && !written.words.is_empty()).then_some(match agent {
            Some(agent) => Remedy::Run { agent, command },
            None => Remedy::Pass { command, lifts },
        })
    }
}
