//! How a file, and all the files of a checkout, stand with git.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::vocabulary::Reach;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Edited, with all edits in the index.
    Staged,
    Changed,
    /// Not in git, or in no repository at all.
    Untracked,
    Ignored,
    /// A nested repository's commits that no remote has.
    Unpushed,
    /// Worth a copy, but no reason to stop: changing it is ordinary editing, or it can probably be had again.
    Routine,
}

impl State {
    pub fn is_within(self, reach: Reach) -> bool {
        match self {
            Self::Staged | Self::Changed => true,
            Self::Untracked => reach >= Reach::Untracked,
            _ => reach == Reach::Ignored,
        }
    }
}

#[derive(Default)]
pub struct Status {
    /// A folder stands for all that is in it.
    pub entries: BTreeMap<PathBuf, State>,
    pub submodules: Vec<PathBuf>,
    /// Files of the last commit that the index has no more, so that git lists them as untracked.
    pub unindexed: BTreeSet<PathBuf>,
    /// The versions in the index that are neither the last commit's nor on the disk.
    pub only_staged: BTreeMap<PathBuf, Staged>,
}

#[derive(Clone, Default)]
pub struct Staged {
    pub id: String,
    pub mode: u32,
}
