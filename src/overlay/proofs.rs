//! What earlier steps are sure to have put in safety, where no later step takes it away again.

use std::path::{Path, PathBuf};

use super::past::{Event, MAX_STEPS, Moment, Past};
use crate::vocabulary::{Change, CleanScope, Effect, GitChange, Source, Target};
use crate::workspace::{State, Work};

impl Past<'_> {
    /// Marks as routine the work that is by now copied, committed or stashed.
    pub fn mark_saved(&self, work: &mut [Work]) {
        let sure: Vec<Event> = self.events().filter(|it| it.is_sure && !it.effect.only_reads()).collect();
        let uses_git = sure.iter().any(|event| matches!(event.effect, Effect::Git { .. }));
        for work in work.iter_mut().filter(|work| work.state != State::Routine) {
            if sure.iter().any(|event| self.has_copied(event, work)) || (uses_git && self.is_in_history(work))
            {
                work.state = State::Routine;
            }
        }
    }

    fn has_copied(&self, event: &Event, work: &Work) -> bool {
        let is_in_diff = |source: &Source| matches!(source, Source::Edits(paths) if self.workspace.covers(paths, &work.path) == Some(true));
        let copy = match event.effect {
            Effect::Copy { from, to } | Effect::Move { from, to } => self.carried(&work.path, from, to),
            Effect::Write(to, Change::Replace(diff)) if work.state == State::Changed => {
                diff.sources.iter().any(is_in_diff).then(|| self.workspace.resolve(&to.path))
            }
            _ => None,
        };
        copy.is_some_and(|copy| self.outlasts_call(copy, event.at))
    }

    /// Where a file ends up, if it is among those that go `from` one place `to` another.
    fn carried(&self, file: &Path, from: &Target, to: &Target) -> Option<PathBuf> {
        let rest = file.strip_prefix(self.workspace.resolve_name(&from.path)).ok()?;
        let arrival = || self.workspace.resolve(&to.path).components().chain(rest.components()).collect();
        (self.workspace.selects(from, file) == Some(true)).then(arrival)
    }

    /// Whether a copy that is made at some moment is still there at the end, or has been used.
    fn outlasts_call(&self, mut copy: PathBuf, made: Moment) -> bool {
        let workspace = self.workspace;
        let steps = self.steps[made.0..].iter().take(2 * MAX_STEPS).filter(|step| !step.skipped);
        for effect in steps.flat_map(|step| &step.effects).skip(made.1 + 1).take(8 * MAX_STEPS) {
            let is_gone = match effect {
                Effect::Copy { from, to } if self.carried(&copy, from, to).is_some() => return true,
                Effect::Move { from, to } => {
                    copy = self.carried(&copy, from, to).unwrap_or(copy);
                    false
                }
                Effect::Delete(gone) | Effect::DeleteTree(gone) => {
                    workspace.selects(gone, &copy) == Some(true)
                }
                Effect::Write(file, Change::Replace(_)) => {
                    file.exact().is_some_and(|it| copy.starts_with(workspace.resolve(it)))
                }
                Effect::Git { folder, change: GitChange::Clean { paths, scope, .. } } => {
                    matches!(scope, CleanScope::Untracked { .. } | CleanScope::Both { .. })
                        && workspace.checkout_of(&folder.path) == workspace.checkout_of(&copy)
                        && workspace.covers(paths, &copy) != Some(false)
                }
                _ => false,
            };
            if is_gone {
                return false;
            }
        }
        true
    }

    fn is_in_history(&self, work: &Work) -> bool {
        let Some(root) = self.workspace.checkout_of(&work.path) else { return false };
        let (mut is_committed, mut is_dropped) = (false, false);
        self.in_git(&root).into_iter().any(|(change, is_sure)| {
            is_dropped |= matches!(change, GitChange::PopStash | GitChange::DropStash(_));
            is_committed |= is_sure && *change == GitChange::Commit;
            match change {
                _ if !is_sure => false,
                GitChange::Commit => work.state == State::Staged,
                GitChange::Stage(..) => is_committed && self.takes(change, work) == Some(true),
                GitChange::Stash(..) => !is_dropped && self.takes(change, work) == Some(true),
                _ => false,
            }
        })
    }

    /// Whether staging or stashing takes a file, if that can be told.
    pub fn takes(&self, change: &GitChange, work: &Work) -> Option<bool> {
        match change {
            GitChange::Stage(paths, reach) | GitChange::Stash(paths, reach)
                if work.state.is_within(*reach) =>
            {
                self.workspace.covers(paths, &work.path)
            }
            _ => Some(false),
        }
    }
}
