//! Work that is not on the disk yet when a call is judged. In `git stash pop && git reset --hard`, the checkout
//! is clean beforehand, and the reset takes the only copy of what the stash held.

use std::path::Path;

use super::Stakes;
use crate::vocabulary::{Change, CleanScope, Effect, GitChange};
use crate::workspace::{Known, StashedFile, is_output};

/// A pop does not say which stash it takes, so the files of this many count.
const MAX_STASHES: usize = 8;

impl Stakes<'_> {
    /// Whether an effect would destroy a file that an earlier step has taken out of a stash.
    pub(super) fn takes_unstashed_work(&self, effect: &Effect) -> Known<bool> {
        let place = match effect {
            Effect::Delete(target)
            | Effect::DeleteTree(target)
            | Effect::Write(target, Change::Replace(_)) => target,
            Effect::Git {
                folder,
                change: GitChange::Discard { .. } | GitChange::Checkout { .. } | GitChange::Clean { .. },
            } => folder,
            _ => return Ok(false),
        };
        let repository = self
            .past
            .has_taken_a_stash()
            .then(|| self.workspace.repository(&self.workspace.resolve(&place.path)));
        let Some(repository) = repository.flatten().filter(|it| self.has_emptied_older_stash(&it.root))
        else {
            return Ok(false);
        };
        for number in 0..MAX_STASHES {
            let Some(files) = repository.stashed_files(number)? else { break };
            if files.iter().any(|file| !is_output(&file.path) && self.takes(effect, file)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a stash from before the call is by now on the disk and nowhere else.
    fn has_emptied_older_stash(&self, root: &Path) -> bool {
        let mut own_stashes = 0;
        let mut is_applied = false;
        let mut is_emptied = false;
        for (change, is_sure) in self.past.in_git(root).into_iter().rev() {
            match change {
                GitChange::Stash(..) => own_stashes += 1,
                GitChange::PopStash | GitChange::DropStash(_) if own_stashes > 0 => own_stashes -= 1,
                GitChange::ApplyStash(_) => is_applied = true,
                GitChange::PopStash => is_emptied = true,
                GitChange::DropStash(_) => is_emptied |= is_applied,
                GitChange::Commit(_) if is_sure => is_emptied = false,
                _ => {}
            }
        }
        is_emptied && own_stashes == 0
    }

    fn takes(&self, effect: &Effect, StashedFile { path, is_tracked, .. }: &StashedFile) -> bool {
        let workspace = self.workspace;
        let is_taken = match effect {
            Effect::Git { change: GitChange::Discard { paths, .. }, .. } if *is_tracked => {
                workspace.covers(paths, path)
            }
            Effect::Git { change: GitChange::Checkout { path: named, .. }, .. } if *is_tracked => {
                workspace.selects(named, path)
            }
            Effect::Git {
                change:
                    GitChange::Clean {
                        paths, scope: CleanScope::Untracked { .. } | CleanScope::Both { .. }, ..
                    },
                ..
            } if !is_tracked => workspace.covers(paths, path),
            _ => effect.changed().map_or(Some(false), |target| workspace.selects(target, path)),
        };
        is_taken != Some(false)
    }
}
