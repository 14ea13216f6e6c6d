//! Blames each change on the call that made it. Calls overlap, so two snapshots also differ by what other calls
//! have done between them. Those have records of their own, and their changes are taken out here.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::ref_changes::FoundInRepository;
use crate::plumbing::map_of;
use crate::store::{Aftermath, Author, Change, Ended, Ending, Entry, PathState, Store};

/// What other calls have done since some line of the journal.
#[derive(Default)]
pub struct OtherCalls {
    /// The oldest first.
    ended: Vec<Ended>,
    /// The files that calls name which are still running.
    named: BTreeSet<PathBuf>,
}

/// For whom the other calls are looked up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    /// The call with this id, whose end has been reported.
    Call(u64),
    /// The same for an end that is only assumed. Other such calls have had their share already.
    UnreportedCall(u64),
    /// The changes are to be put down to no call.
    Outside,
}

impl OtherCalls {
    pub fn since(line: u64, asker: Asker, store: &Store) -> Self {
        let mut others = Self::default();
        let mut has_ended = BTreeSet::new();
        let is_own = |id| asker == Asker::Call(id) || asker == Asker::UnreportedCall(id);
        for entry in store.lines().take_while(|it| it.number > line).map(|it| it.entry) {
            match entry {
                Entry::Ended(ended) if has_ended.insert(ended.id) && !is_own(ended.id) => {
                    let counts = ended.ending != Ending::Assumed || !matches!(asker, Asker::Call(_));
                    others.ended.extend((counts && !ended.changes.is_empty()).then_some(*ended));
                }
                // What was found outside any call may be this call's doing after all.
                Entry::Began(began) if began.author == Author::Outside && asker != Asker::Outside => {
                    others.ended.retain(|ended| ended.id != began.id);
                }
                Entry::Began(began)
                    if !has_ended.contains(&began.id) && !is_own(began.id) && asker != Asker::Outside =>
                {
                    let _ = store.visit_list(&began.named, |file| {
                        others.named.extend(file.is_by_name.then_some(file.path.0))
                    });
                }
                _ => {}
            }
        }
        others.ended.reverse();
        others
    }

    /// Leaves in `changes` only what the other calls do not explain. If a file that they have changed has changed
    /// again, that is added, provided that the path `is_watched`. `look` says what is there now.
    pub fn take_out_of_files(
        &self,
        changes: &mut Vec<Change>,
        store: &Store,
        is_watched: &dyn Fn(&Path) -> bool,
        look: &mut dyn FnMut(&Path, &PathState) -> PathState,
    ) {
        // For each path, the state before the first of those calls, and after the last.
        let mut theirs = BTreeMap::<PathBuf, Change>::new();
        for ended in &self.ended {
            let _ = store.visit_list(&ended.changes.files, |change| {
                if change.aftermath != Aftermath::Unchanged
                    && is_watched(&change.path)
                    && !change.is_of_staged_version()
                {
                    let after = change.after.clone();
                    theirs.entry(change.path.0.clone()).or_insert(change).after = after;
                }
            });
        }
        changes.retain(|change| change.is_by_name || !self.named.contains(&change.path.0));
        if theirs.is_empty() {
            return;
        }
        let is_shared =
            |change: &mut Change| !change.is_of_staged_version() && theirs.contains_key(&change.path.0);
        let mut shared = map_of(changes.extract_if(.., is_shared).map(|it| (it.path.0.clone(), it)));
        for (path, their_change) in theirs {
            let own = shared.remove(&path);
            let is_as_they_left_it = match &their_change.after {
                PathState::File(version) => version.is_at(&path, store),
                PathState::Absent => path.symlink_metadata().ok().is_none_or(|it| it.is_dir()),
                other => own.as_ref().is_none_or(|own| own.after == *other),
            };
            match own {
                // A program that ran meanwhile has only seen what this call did.
                Some(own) if own.is_by_name && !their_change.is_by_name => changes.push(own),
                Some(own) if is_as_they_left_it => {
                    let is_comparable =
                        |state: &PathState| !matches!(state, PathState::Committed(_) | PathState::Unknown);
                    let came_first = is_comparable(&own.before)
                        && is_comparable(&their_change.before)
                        && !own.before.is_same_as(&their_change.before);
                    changes.extend(came_first.then_some(Change { after: their_change.before, ..own }));
                }
                Some(own) => changes.push(Change { before: their_change.after, ..own }),
                None if is_as_they_left_it || !their_change.matters() || self.named.contains(&path) => {}
                None => {
                    let now = look(&path, &their_change.after);
                    changes.push(Change::new(&path, their_change.after, now));
                }
            }
        }
    }

    /// The same for refs, stashes and the index. Worktrees share their refs, so those are matched by name and value.
    pub fn take_out_of_repository(&self, found: &mut FoundInRepository, store: &Store) {
        let own = &mut found.change;
        for theirs in self.ended.iter().flat_map(|ended| &ended.changes.repositories) {
            for their_ref in &theirs.refs {
                let continues = |it: &&mut crate::store::RefChange| {
                    it.name == their_ref.name && it.before == their_ref.before
                };
                own.refs.iter_mut().filter(continues).for_each(|it| it.before.clone_from(&their_ref.after));
            }
            own.dropped_stashes
                .retain(|it| theirs.dropped_stashes.iter().all(|other| other.stash != it.stash));
            own.new_stashes.retain(|it| !theirs.new_stashes.contains(it));
            if theirs.root == own.root {
                own.head.take_if(|(_, after)| {
                    theirs.head.as_ref().is_some_and(|(_, their_head)| their_head.branch == after.branch)
                });
                own.damage.take_if(|_| theirs.damage.is_some());
                let index = store.get_list(&theirs.index).unwrap_or_default();
                let index = map_of(index.into_iter().map(|it| (it.path, it.after)));
                for change in &mut found.index {
                    change.before = index.get(&change.path).unwrap_or(&change.before).clone();
                }
            }
        }
        own.refs.retain(|it| it.before != it.after);
        found.index.retain(|it| it.before != it.after);
    }
}
