//! Finds how a repository's `HEAD`, branches, tags, stashes and index differ between two snapshots, and which
//! commits are on no branch any more.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::commits::tips;
use super::compare::Comparison;
use crate::plumbing::{set_of, system};
use crate::store::{
    Change, DroppedStash, GitState, History, IndexChange, List, RefChange, RepositoryChange,
    RepositoryDamage, Store, is_since,
};
use crate::workspace::{Refs, Repository, Stash, Workspace};

/// A `RepositoryChange` whose index has not been stored yet.
pub struct FoundInRepository {
    pub change: RepositoryChange,
    pub index: Vec<IndexChange>,
    /// The files that new commits and stashes have taken in.
    pub committed: BTreeSet<PathBuf>,
    /// `.git/config` has changed, other than in what branches follow.
    pub has_new_settings: bool,
}

/// The sections of a configuration, but for those of branches. Each `git push -u` adds one of those.
fn settings_of(history: &History, store: &Store) -> Option<Vec<String>> {
    let config = store.bytes(history.config?).ok()?;
    let sections = String::from_utf8_lossy(&config);
    let sections = sections.split("\n[").filter(|section| !section.starts_with("branch"));
    Some(sections.map(|section| section.trim().into()).collect())
}

/// The stashes of one list that another lacks, each with the number of older ones.
fn only_in(list: &[Stash], other: &[Stash]) -> Vec<(usize, Stash)> {
    let mut others = Vec::from_iter(other.iter().rev().map(|stash| &stash.id));
    let is_unmatched = |(_, stash): &(usize, &Stash)| {
        others.iter().position(|id| **id == stash.id).map(|place| others.remove(place)).is_none()
    };
    list.iter().rev().enumerate().filter(is_unmatched).map(|(older, stash)| (older, stash.clone())).collect()
}

impl FoundInRepository {
    /// Nothing if the place was no checkout before. It `is_incomplete` if it has lost some of its objects.
    pub fn between(
        comparison: &Comparison,
        is_incomplete: bool,
        store: &Store,
        workspace: &Workspace,
    ) -> Option<Self> {
        let Comparison { before, after, .. } = comparison;
        let old = before.snapshot.git.as_ref()?;
        let new = after.snapshot.git.as_ref();
        if Some(old) == new && !is_incomplete {
            return None;
        }
        let is_same_history = !is_incomplete && new.is_some_and(|new| new.history == old.history);
        let [old_history, new_history] =
            [before, after].map(|it| (!is_same_history).then(|| it.history()).flatten());
        let repository = workspace.open(&after.root);
        let is_new_repository = || {
            let born = system::born_at(&after.root.join(".git/objects"));
            let has_none_of = |history: &History| {
                let tips = &tips(&history.refs, &old.head) | &history.refs.remote_tips;
                !tips.is_empty()
                    && repository.missing_objects(&tips).is_ok_and(|missing| missing.len() == tips.len())
            };
            born.is_none_or(|born| is_since(born, comparison.since)) && old_history.is_some_and(has_none_of)
        };
        let has_lost_head = || {
            let commit = set_of(old.head.commit.clone());
            repository.missing_objects(&commit).is_ok_and(|missing| !missing.is_empty())
        };
        let damage = match (new, new_history) {
            (None, _) if !after.root.join(".git").exists() => Some(RepositoryDamage::Removed),
            // A git that is only slow has not been damaged.
            (None, _) => {
                (!repository.works() && repository.has_time_to_spare()).then_some(RepositoryDamage::Broken)
            }
            (Some(_), None) if old_history.is_some() && repository.has_time_to_spare() => {
                Some(RepositoryDamage::Broken)
            }
            (Some(new), Some(_)) if !comparison.has_same_repository() || new.head.commit.is_none() => {
                if is_new_repository() {
                    Some(RepositoryDamage::Replaced)
                } else {
                    has_lost_head().then_some(RepositoryDamage::Pruned)
                }
            }
            _ => None,
        };
        let damage = damage.or(is_incomplete.then_some(RepositoryDamage::Incomplete));
        if new.is_none() && damage.is_none() {
            return None;
        }
        let has_moved = |new: &&GitState| {
            new.head.branch != old.head.branch
                || (new.head.branch.is_none() && new.head.commit != old.head.commit)
        };
        let is_worktree =
            old_history.is_some_and(|it| it.shared_store.as_ref().is_some_and(|store| store.exists()));
        let mut change = RepositoryChange {
            root: after.root.as_path().into(),
            before: old.clone(),
            after: new.cloned(),
            damage,
            head: new.filter(has_moved).map(|new| (old.head.clone(), new.head.clone())),
            refs: Vec::new(),
            dropped_stashes: Vec::new(),
            new_stashes: Vec::new(),
            index: List::default(),
            left_behind: 0,
            had_unpushed: !is_worktree && old_history.is_some_and(|it| it.commits > 0),
        };
        let mut has_new_settings = false;
        if let (Some(old), Some(new)) = (old_history, new_history) {
            change.add_refs(&old.refs, &new.refs);
            has_new_settings = old.config != new.config && settings_of(old, store) != settings_of(new, store);
        }
        Some(Self { change, index: comparison.index_changes(), committed: BTreeSet::new(), has_new_settings })
    }

    /// Asks git what was lost, and which of the changed `files` went into commits made since a moment, in milliseconds.
    pub fn assess(&mut self, comparison: &Comparison, files: &[Change], since: u64, workspace: &Workspace) {
        let change = &mut self.change;
        let repository = workspace.repository(&change.root).filter(|_| change.damage.is_none());
        let (Some(repository), Some(after)) = (repository, &change.after) else { return };
        let changed = set_of(files.iter().map(|change| &change.path.0));
        // After a squash or a soft reset, the commits are gone and their files are not.
        let count_dropped =
            |old: &str, new: Option<&str>, is_checked_out: bool| match repository.dropped_commits(old, new) {
                Ok(dropped) if dropped.is_empty() => 0,
                Ok(dropped) => {
                    let is_untouched =
                        |files: BTreeSet<PathBuf>| files.iter().all(|file| !changed.contains(file));
                    if is_checked_out && repository.files_in_commits(&dropped).is_ok_and(is_untouched) {
                        0
                    } else if is_checked_out {
                        dropped.len().saturating_sub(repository.squashed_by_last_rebase())
                    } else {
                        dropped.len()
                    }
                }
                // Git has removed them already.
                Err(_) => usize::from(repository.has_time_to_spare()),
            };
        let checked_out = after.head.branch.as_ref().map(|branch| format!("refs/heads/{branch}"));
        for moved in change.refs.iter_mut().take(MAX_ASSESSED) {
            let is_checked_out = Some(&moved.name) == checked_out.as_ref();
            let base = moved
                .before
                .iter()
                .chain(change.before.head.commit.iter().filter(|_| moved.before.is_none()));
            let new =
                repository.commits_between(&base.cloned().collect(), &moved.after.iter().cloned().collect());
            moved.added = new.map_or(0, |commits| commits.len());
            moved.dropped = moved
                .before
                .as_ref()
                .map_or(0, |old| count_dropped(old, moved.after.as_deref(), is_checked_out));
        }
        // Within a rebase `HEAD` moves all the time. What counts is whether its commits outlast it, as after `--abort`.
        let is_midway = change.before.operation.is_some() && after.operation.is_some();
        if let Some((old, new)) = change.head.as_ref().filter(|(old, _)| old.branch.is_none() && !is_midway) {
            change.left_behind =
                old.commit.as_ref().map_or(0, |old| count_dropped(old, new.commit.as_deref(), true));
        }
        for dropped in change.dropped_stashes.iter_mut().take(MAX_ASSESSED) {
            dropped.is_lost = !is_on_disk(&dropped.stash, &repository, files);
        }

        let has_lost_version = files.iter().any(|it| it.before.version().is_some_and(|old| !old.is_output()));
        let has_new_tips = !change.refs.is_empty() || !change.new_stashes.is_empty() || change.head.is_some();
        if let (true, Some(old), Some(new)) =
            (has_lost_version && has_new_tips, comparison.before.history(), comparison.after.history())
        {
            let old_tips = tips(&old.refs, &change.before.head);
            let new_tips = tips(&new.refs, &after.head);
            let second = (since / 1_000).saturating_sub(1);
            self.committed =
                repository.files_in_new_commits(&old_tips, &new_tips, second).unwrap_or_default();
        }
    }
}

/// Each takes a run of git. The others count as lost only if they were deleted.
const MAX_ASSESSED: usize = 100;

/// Whether each file of a stash is as the stash has it, or has just been merged with it.
fn is_on_disk(stash: &Stash, repository: &Repository, changes: &[Change]) -> bool {
    let is_merged =
        |path: &PathBuf| changes.iter().any(|it| *it.path == **path && it.after.version().is_some());
    repository.files_in_stash(&stash.id).is_ok_and(|files| {
        files.iter().all(|file| is_merged(&file.path) || repository.is_as_in(&file.revision, &file.path))
    })
}

impl RepositoryChange {
    fn add_refs(&mut self, old: &Refs, new: &Refs) {
        for name in set_of(old.local.keys().chain(new.local.keys())) {
            let [before, after] = [old, new].map(|refs| refs.local.get(name).cloned());
            // Whoever works in another worktree moves that one's branch.
            let is_others = old.elsewhere.contains(name) && new.elsewhere.contains(name);
            if before != after && !is_others {
                let dropped = usize::from(self.refs.len() >= MAX_ASSESSED && after.is_none());
                self.refs.push(RefChange { name: name.clone(), before, after, added: 0, dropped });
            }
        }
        let dropped = only_in(&old.stashes, &new.stashes).into_iter();
        self.dropped_stashes =
            dropped.map(|(older, stash)| DroppedStash { stash, older, is_lost: true }).collect();
        self.new_stashes =
            only_in(&new.stashes, &old.stashes).into_iter().rev().map(|(_, stash)| stash).collect();
    }
}
