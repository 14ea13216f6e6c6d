//! The `[[rule]]` entries of a policy that ask or deny, and how patterns meet effects.

use std::path::{Path, PathBuf};

use super::{Case, Review};
use crate::plumbing::{text, wildcard};
use crate::policy::{Access, Layered, Listed, UserRule};
use crate::vocabulary::{Change, Effect, PathPattern, Pick, Place, Standing, Step, Target};

pub fn check(review: &mut Review) {
    for Layered { value: rule, is_floor } in
        review.case.profile.rules().filter(|rule| rule.value.level.stops())
    {
        if !meets(review, rule) {
            continue;
        }
        let id = &rule.id.value;
        let level = if is_floor { rule.level } else { review.profile.level(id, rule.level).verdict };
        let why = rule
            .reason
            .as_deref()
            .map_or(String::new(), |reason| format!(": {}", text::line(reason.trim_end_matches('.'), 400)));
        let reason = format!("{} meets a rule of the user's{why}", review.subject());
        let instead =
            text::line(rule.instead.as_deref().unwrap_or("stop and tell the user what you need."), 400);
        review.record(id, level, reason, &instead, !is_floor);
    }
}

/// Every condition that the rule gives must hold.
fn meets(review: &Review, rule: &UserRule) -> bool {
    let step = review.step;
    let touches = |files: PathPattern| {
        step.effects.iter().any(|effect| rule.covers(effect) && review.touches(effect, &files))
    };
    rule.tool.as_ref().is_none_or(|tool| wildcard(&tool.to_lowercase(), &review.call.tool.to_lowercase()))
        && rule.command.as_ref().is_none_or(|pattern| review.is_command(&|line| pattern.forbids(line)))
        && rule.regex.as_ref().is_none_or(|regex| review.is_command(&|line| regex.value.matches(line)))
        && rule.path.as_ref().is_none_or(|path| {
            step.effects.iter().any(|effect| matches!(effect, Effect::Read(_)) || effect.changed().is_some())
                && review.profile.pattern(&path.value).is_some_and(touches)
        })
}

impl UserRule {
    /// Whether an effect is of the kind that the rule's `path` is about.
    pub(super) fn covers(&self, effect: &Effect) -> bool {
        self.access != Some(if matches!(effect, Effect::Read(_)) { Access::Write } else { Access::Read })
    }
}

impl Case<'_> {
    /// The command, as it was written in the call, that leads to a step.
    pub(super) fn origin<'s>(&'s self, mut step: &'s Step) -> &'s Step {
        while let Standing::Under(parent) = step.standing {
            step = &self.steps[parent];
        }
        step
    }

    /// A pattern holds alike in every worktree of the project.
    fn matches(&self, pattern: &PathPattern, path: &Path) -> bool {
        pattern.matches(path) || self.workspace.twin(path).is_some_and(|twin| pattern.matches(&twin))
    }

    pub(super) fn lists(&self, list: Listed, path: &Path) -> bool {
        self.profile.list(list).iter().any(|pattern| self.matches(&pattern.value, path))
    }

    fn reached(&self, effect: &Effect) -> Option<(Target, Option<Vec<PathBuf>>)> {
        match effect {
            Effect::Read(target) => Some((
                target.clone(),
                if matches!(target.pick, Pick::Found(_)) { None } else { self.files(target) },
            )),
            _ => Some((effect.changed()?.clone(), self.changed_files(effect))),
        }
    }

    /// Whether an effect reads or changes any file that matches, or takes a folder that holds one.
    pub(super) fn touches(&self, effect: &Effect, pattern: &PathPattern) -> bool {
        let Some((target, files)) = self.reached(effect).filter(|(target, _)| target.place == Place::Here)
        else {
            return false;
        };
        let holds_one = |folder: &PathBuf| {
            let root = pattern.root();
            (folder.starts_with(&root) || root.starts_with(folder))
                && match self.workspace.files_below(folder) {
                    Some(files) => files.iter().any(|file| pattern.matches(file)),
                    None => root.starts_with(folder),
                }
        };
        let paths = files.into_iter().flatten().chain([target.spelled()]);
        paths
            .into_iter()
            .any(|path| self.matches(pattern, &path) || (effect.takes_tree() && holds_one(&path)))
    }

    /// Whether every file that an effect reads or changes is proved to match one of the patterns.
    pub(super) fn keeps_to(&self, effect: &Effect, patterns: &[&PathPattern]) -> bool {
        let Some((target, files)) =
            self.reached(effect).filter(|(target, _)| target.place == Place::Here && target.is_known())
        else {
            return false;
        };
        let files = files
            .filter(|files| !files.is_empty())
            .unwrap_or_else(|| vec![self.workspace.resolve(&target.spelled())]);
        let makes_folder = matches!(effect, Effect::Write(_, Change::MakeFolder));
        // Writing through a link would change the file that it names.
        let linked = if let Effect::Write(_, Change::Link(to)) = effect {
            Some(self.workspace.resolve(&to.spelled()))
        } else {
            None
        };
        files.iter().chain(&linked).all(|file| {
            patterns.iter().any(|it| self.matches(it, file) || (makes_folder && it.root().starts_with(file)))
        })
    }
}
