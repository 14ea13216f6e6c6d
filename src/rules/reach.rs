//! Whether the files of an effect are those that a pattern or a permission is about.

use std::path::{Path, PathBuf};

use super::Case;
use crate::vocabulary::{Change, Effect, Invocation, PathPattern, Pick, Place, Step, Target};
use crate::workspace::Zone;

impl Case<'_> {
    /// The command, as it was written in the call, that leads to a step.
    pub(super) fn origin<'s>(&'s self, mut step: &'s Step) -> &'s Step {
        while let Invocation::RunBy(parent) = step.invocation {
            step = &self.steps[parent];
        }
        step
    }

    /// The target on this machine that an effect reads or changes, and those of its files that can be found.
    fn files_reached<'e>(&self, effect: &'e Effect) -> Option<(&'e Target, Vec<PathBuf>)> {
        let (target, files) = match effect.read() {
            Some(target @ Target { pick: Pick::Found(_), .. }) => (target, Ok(Vec::new())),
            Some(target) => (target, self.workspace.files(target)),
            None => (effect.changed()?, self.workspace.changed_files(effect, &|_| true)),
        };
        (target.place == Place::Here).then(|| (target, files.unwrap_or_default()))
    }

    /// Whether an effect reads or changes any file that matches, or takes a folder that holds one.
    pub(super) fn touches(&self, effect: &Effect, pattern: &PathPattern) -> bool {
        let Some((target, files)) = self.files_reached(effect) else { return false };
        let holds_one = |folder: &PathBuf| {
            let root = pattern.root();
            (folder.starts_with(&root) || root.starts_with(folder))
                && match self.workspace.files_below(folder) {
                    Ok(files) => files.iter().any(|file| pattern.matches(file)),
                    Err(_) => root.starts_with(folder),
                }
        };
        let mut paths = files.into_iter().chain([target.spelled()]);
        paths.any(|path| self.worth.matches(pattern, &path) || (effect.takes_tree() && holds_one(&path)))
    }

    /// Whether every file that an effect reads or changes is proved to match one of the patterns.
    pub(super) fn keeps_to(&self, effect: &Effect, patterns: &[&PathPattern]) -> bool {
        self.only_reaches(effect, &|file| patterns.iter().any(|it| self.includes(it, effect, file)))
    }

    /// Whether an effect changes only temp files, or the files in which the host has agents keep their plans.
    pub(super) fn is_scratch(&self, effect: &Effect) -> bool {
        let is_temp =
            |file: &Path| self.workspace.zone(file) == Zone::Temp && self.workspace.vital(file).is_none();
        let is_plan = |file: &Path| self.worth.plans.iter().any(|it| self.includes(it, effect, file));
        effect.changed().is_some() && self.only_reaches(effect, &|file| is_temp(file) || is_plan(file))
    }

    /// Whether a pattern includes a file. For `reviews/new/**`, it also includes making the folder `reviews`.
    fn includes(&self, pattern: &PathPattern, effect: &Effect, file: &Path) -> bool {
        self.worth.matches(pattern, file)
            || (matches!(effect, Effect::Write(_, Change::MakeFolder)) && pattern.root().starts_with(file))
    }

    fn only_reaches(&self, effect: &Effect, holds: &dyn Fn(&Path) -> bool) -> bool {
        let Some((target, mut files)) = self.files_reached(effect).filter(|(target, _)| target.is_known())
        else {
            return false;
        };
        if files.is_empty() {
            files.push(self.workspace.resolve(&target.spelled()));
        }
        // Writing through a link would change the file that it names.
        if let Effect::Write(_, Change::Link(to)) = effect {
            files.push(self.workspace.resolve(&to.spelled()));
        }
        files.iter().all(|file| holds(file))
    }
}
