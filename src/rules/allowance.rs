//! Whether a call that no rule stops may skip the host's own prompt. What loosens is strict: every
//! command and redirection must be covered, as it was written.

use std::path::Path;

use super::Case;
use crate::plumbing::wildcard;
use crate::policy::{OnPass, UserRule};
use crate::programs;
use crate::vocabulary::{Action, Effect, HOLE, Invocation, Step, Verdict};
use crate::workspace::Zone;

impl Case<'_> {
    pub(super) fn is_allowed(&self) -> bool {
        let on_pass = self.profile.policy.on_pass;
        let rules: Vec<&UserRule> =
            self.profile.rules().map(|rule| rule.value).filter(|rule| rule.level == Verdict::Allow).collect();
        let is_covered = |step: &Step| {
            let is_idle = step.words.is_empty()
                && step.effects.iter().all(|effect| matches!(effect, Effect::Show(_)))
                && self.call.action.command().is_some();
            is_idle
                || rules.iter().any(|rule| self.allows(rule, self.origin(step)))
                || (on_pass == OnPass::AllowReads && self.reads_in_project(step))
        };
        let may_cover = on_pass == OnPass::AllowReads || !rules.is_empty();
        let does_something =
            self.steps.iter().any(|step| !step.words.is_empty()) || self.call.action.command().is_none();
        on_pass == OnPass::Allow || (may_cover && does_something && self.steps.iter().all(is_covered))
    }

    fn allows(&self, rule: &UserRule, step: &Step) -> bool {
        let is_named = || !step.words.is_empty() && rule.commands().iter().any(|it| it.matches(&step.line()));
        step.invocation == Invocation::Written
            && (rule.command.is_none() || is_named())
            && self.covers(rule, step)
    }

    /// Whether the conditions of a rule that loosens hold, other than its `command`.
    pub(super) fn covers(&self, rule: &UserRule, step: &Step) -> bool {
        let keeps_to = |files| {
            let on_files = || {
                step.effects.iter().filter(|effect| !matches!(effect, Effect::Show(_)) && !effect.is_remark())
            };
            on_files().next().is_some()
                && on_files().all(|effect| rule.covers(effect) && self.keeps_to(effect, &[&files]))
        };
        rule.tool.as_ref().is_none_or(|tool| wildcard(tool, &self.call.tool))
            && rule.regex.as_ref().is_none_or(|it| !step.words.is_empty() && it.value.matches(&step.line()))
            && rule
                .path
                .as_ref()
                .is_none_or(|path| self.profile.pattern(&path.value, None).is_some_and(keeps_to))
    }

    fn reads_in_project(&self, step: &Step) -> bool {
        let workspace = self.workspace;
        let is_ours =
            |path: &Path| workspace.zone(&workspace.resolve(&workspace.start().join(path))) == Zone::Project;
        let reads_ours = |effect: &Effect| match effect {
            Effect::Read(target) | Effect::ReadCommitted(target) => {
                target.is_known()
                    && workspace.files(target).is_ok_and(|files| files.iter().all(|file| is_ours(file)))
            }
            other => matches!(other, Effect::Show(_)),
        };
        // `ls /etc` has no effect to look at, so every word is checked as if it were a path.
        // PowerShell's cmdlets read `~`, a backslash and a drive themselves, so such a word is not the path.
        let is_powershell = matches!(self.call.action, Action::PowerShell(_));
        let is_as_written =
            |word: &String| !(word.contains(HOLE) || (is_powershell && word.contains(['~', '\\', ':'])));
        let stays =
            |word: &String| is_as_written(word) && word.split('=').all(|part| is_ours(Path::new(part)));
        let is_local = match step.words.as_slice() {
            [] => matches!(self.call.action, Action::Shell(_) | Action::Files(_)),
            [cd, folder] if cd == "cd" => folder != "-" && stays(folder),
            [program, args @ ..] => programs::works_on_files(program) && args.iter().all(stays),
        };
        is_local && is_ours(Path::new(".")) && step.effects.iter().all(reads_ours)
    }
}
