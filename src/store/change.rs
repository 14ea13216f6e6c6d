//! What differs between the snapshots before and after a call. Paths here are absolute.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::list::Item;
use super::{GitState, List, Name, Role, Version};
use crate::plumbing::system::bytes_of;
use crate::workspace::Stash;
use crate::workspace::porcelain::{Blob, Head, IndexEntry};
use crate::workspace::short_name;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    pub files: List<Change>,
    pub repositories: Vec<RepositoryChange>,
    /// The modes of the folders that files were removed from, where those are not the usual ones.
    pub folder_modes: Vec<(Name, u16)>,
    /// The checkouts that were not there before. No snapshot says what they replaced.
    pub new_checkouts: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub path: Name,
    pub before: PathState,
    pub after: PathState,
    pub aftermath: Aftermath,
    /// The call's own text names the file, as `rm notes.md` does and `make tidy` does not.
    pub is_by_name: bool,
}

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PathState {
    Absent,
    /// The file is as a commit has it, so that no snapshot needs a copy.
    Committed(Blob),
    File(Version),
    /// The snapshot did not look there.
    Unknown,
}

/// What became of the version that was there before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aftermath {
    /// It was edited or committed, or there was none, or it was of no account.
    Edited,
    /// It is gone from its place, and lives on: renamed, packed or in git.
    Moved,
    Destroyed(Harm),
    /// It is as it was, and is listed because another file of the same database has changed.
    Unchanged,
}

/// In the order in which a notice tells them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Harm {
    Removed,
    RemovedSome,
    Emptied,
    RemovedRows,
    Replaced,
    Undone,
    Unstaged,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RepositoryChange {
    pub root: Name,
    pub before: GitState,
    /// Nothing if git could not be asked afterwards.
    pub after: Option<GitState>,
    pub damage: Option<RepositoryDamage>,
    /// `HEAD` before and after, if another branch is checked out or a detached `HEAD` has moved.
    pub head: Option<(Head, Head)>,
    pub refs: Vec<RefChange>,
    pub dropped_stashes: Vec<DroppedStash>,
    /// The newest first.
    pub new_stashes: Vec<Stash>,
    pub index: List<IndexChange>,
    /// How many commits a detached `HEAD` has left behind on no branch.
    pub left_behind: usize,
    /// The repository had commits or stashes that no remote has.
    pub had_unpushed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RepositoryDamage {
    /// `.git` is gone, perhaps with the whole checkout.
    Removed,
    /// Another repository is in its place, as after `rm -rf .git && git init`.
    Replaced,
    /// Git cannot read it any more.
    Broken,
    /// The commit that was checked out is gone from git's objects, as after a rebase and `git gc --prune=now`.
    Pruned,
    /// Git works, and some of its objects are missing.
    Incomplete,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RefChange {
    /// In full, such as `refs/heads/main`.
    pub name: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// How many commits it has gained.
    pub added: usize,
    /// How many commits are on no branch now, and were neither amended nor rebased.
    pub dropped: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DroppedStash {
    pub stash: Stash,
    /// How many older stashes there were.
    pub older: usize,
    /// Its changes are not on the disk, as they are after `git stash pop`.
    pub is_lost: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IndexChange {
    pub path: Name,
    pub before: IndexEntry,
    pub after: IndexEntry,
}

impl Item for Change {
    const SHORT: usize = 8;

    fn name(&self) -> &[u8] {
        bytes_of(&self.path)
    }
}

impl Item for IndexChange {
    fn name(&self) -> &[u8] {
        bytes_of(&self.path)
    }
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.repositories.is_empty() && self.new_checkouts.is_empty()
    }
}

impl PathState {
    pub fn version(&self) -> Option<&Version> {
        if let Self::File(version) = self { Some(version) } else { None }
    }

    /// The version, if the store has a copy of it.
    pub fn kept(&self) -> Option<&Version> {
        self.version().filter(|version| version.is_kept())
    }

    /// Whether two states are known to be the same. A kept file and a committed one never are.
    pub fn is_same_as(&self, later: &Self) -> bool {
        match (self, later) {
            (Self::File(old), Self::File(new)) => old.is_same_as(new),
            (Self::Unknown, _) => false,
            _ => self == later,
        }
    }
}

impl Change {
    pub fn new(path: &Path, before: PathState, after: PathState) -> Self {
        Self { path: path.into(), before, after, aftermath: Aftermath::Edited, is_by_name: false }
    }

    /// Whether it is about a version that was only in git's index, and not about the file on the disk.
    pub fn is_of_staged_version(&self) -> bool {
        self.before.version().is_some_and(|it| it.role == Role::Staged)
    }

    /// Whether a file on the disk has changed that is no cache, no output that git ignores and no temp file.
    pub fn matters(&self) -> bool {
        let is_throwaway =
            |it: &Version| it.role == Role::Temporary || (it.role == Role::Output && it.is_ignored);
        let mut versions = [&self.before, &self.after].into_iter().filter_map(PathState::version).peekable();
        let is_of_no_account = versions.peek().is_some() && versions.all(is_throwaway);
        !is_of_no_account && !self.is_of_staged_version() && self.aftermath != Aftermath::Unchanged
    }

    pub fn harm(&self) -> Option<Harm> {
        if let Aftermath::Destroyed(harm) = self.aftermath { Some(harm) } else { None }
    }
}

impl RepositoryChange {
    /// Whether commits or stashes are gone that no branch and no remote has.
    pub fn has_lost_work(&self) -> bool {
        (self.damage.is_some() && self.had_unpushed)
            || self.left_behind > 0
            || self.refs.iter().any(|it| it.dropped > 0)
            || self.dropped_stashes.iter().any(|it| it.is_lost)
    }

    /// Whether any commit or stash may be gone, before git has been asked.
    pub fn may_have_lost_work(&self) -> bool {
        self.damage.is_some()
            || !self.dropped_stashes.is_empty()
            || self.refs.iter().any(|it| it.before.is_some())
    }

    /// Whether all that changed is `.git/config`. A change with nothing else in it is stored only for that reason.
    pub fn is_only_of_settings(&self) -> bool {
        self.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        let has_same_operation =
            self.after.as_ref().is_some_and(|after| after.operation == self.before.operation);
        (self.damage.is_none() && self.head.is_none() && has_same_operation)
            && (self.refs.is_empty() && self.index.is_empty())
            && (self.dropped_stashes.is_empty() && self.new_stashes.is_empty())
    }
}

impl RepositoryDamage {
    /// If so, the change says where each ref was moved.
    pub fn leaves_git_working(self) -> bool {
        matches!(self, Self::Replaced | Self::Pruned | Self::Incomplete)
    }
}

impl RefChange {
    pub fn short_name(&self) -> &str {
        short_name(&self.name)
    }
}
