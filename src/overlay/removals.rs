//! What the steps of a call may have taken off the disk so far. After `make clean`, a folder that is there
//! now proves nothing about a later `cd` or `[ -d build ]`.

use std::path::Path;

use crate::vocabulary::{Effect, GitChange, Hazard, Place, Target};
use crate::workspace::Workspace;

/// With more removals than this to look through, any file may be gone.
const MAX_CHECKED: usize = 64;

/// A moment here is the number of steps that had begun by then. The call starts at 0.
#[derive(Default)]
pub struct Removals {
    /// What steps have deleted or moved away, each with its moment.
    named: Vec<(usize, Target)>,
    /// The latest moment at which something ran that may remove files without naming them.
    unnamed: usize,
}

/// Whether an effect may remove files that it does not name.
fn may_remove_anything(effect: &Effect) -> bool {
    match effect {
        Effect::Unknown => true,
        Effect::Hazard(hazard, _) => {
            !matches!(hazard, Hazard::Push | Hazard::ForcePush | Hazard::DeleteRemote)
        }
        Effect::Git { change, .. } => !matches!(
            change,
            GitChange::Stage(..)
                | GitChange::Unstage
                | GitChange::KeepRevision { .. }
                | GitChange::MoveOrDeleteRef { .. }
                | GitChange::DropStash(_)
                | GitChange::Push(_)
                | GitChange::ChangePushSettings
        ),
        _ => false,
    }
}

impl Removals {
    /// Takes note of the effects of a command that has come to its end.
    pub fn note(&mut self, moment: usize, effects: &[Effect]) {
        for effect in effects {
            match effect {
                Effect::Delete(target) | Effect::DeleteTree(target) | Effect::Move { from: target, .. } => {
                    self.named.extend((target.place == Place::Here).then(|| (moment, target.clone())));
                }
                _ if may_remove_anything(effect) => self.unnamed = moment,
                _ => {}
            }
        }
    }

    /// The latest moment at which anything may have been removed.
    pub fn latest(&self) -> usize {
        self.named.last().map_or(0, |(moment, _)| *moment).max(self.unnamed)
    }

    /// Whether a path that was there at the moment `since` may be gone now.
    pub fn may_have_taken(&self, path: &Path, since: usize, workspace: &Workspace) -> bool {
        let named = &self.named[self.named.partition_point(|(moment, _)| *moment <= since)..];
        if self.unnamed > since || named.len() > MAX_CHECKED {
            return true;
        }
        // The path stops working when a link on the way goes, and when the place that it leads to does.
        let ways = || path.ancestors().map(|it| workspace.resolve_name(it)).chain([workspace.resolve(path)]);
        !named.is_empty()
            && ways()
                .any(|way| named.iter().any(|(_, target)| workspace.selects(target, &way) != Some(false)))
    }
}
