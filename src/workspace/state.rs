//! How a file, and all the files of a checkout, stand with git, and how much the loss of a file would matter.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Unknown;
use crate::vocabulary::Reach;

/// A file whose contents git may not have.
#[derive(Clone, Debug)]
pub struct Work {
    pub path: PathBuf,
    pub state: State,
    pub concern: Concern,
    /// The file itself, or the folder that git lists in its place.
    pub listed_as: PathBuf,
    /// The path is a folder, and stands for the files in it that could not be listed, for this cause.
    pub unlisted: Option<Unknown>,
}

impl Work {
    pub fn new(path: &Path, state: State, concern: Concern) -> Self {
        Self { path: path.into(), state, concern, listed_as: path.into(), unlisted: None }
    }

    /// Makes it matter no more than `concern` says.
    pub fn ease_to(&mut self, concern: Concern) {
        self.concern = self.concern.max(concern);
    }
}

/// How much it matters that a call takes a file. The gravest comes first. A copy is tried for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    /// The call asks, as `rm -rf notes` does.
    Serious,
    /// The call asks only if no copy can be kept, as `rm notes/plan.md` does.
    Routine,
    /// The contents survive, as with an edit, a move or a file that an earlier step has committed.
    Slight,
    /// A tool has probably made it, as with `dist/app.js`.
    Output,
}

/// In the order in which files are copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// Edited, with all edits in the index.
    Staged,
    Changed,
    /// Not in git, or in no repository at all.
    Untracked,
    Ignored,
    /// A nested repository's commits that no remote has.
    Unpushed,
    /// Git has not been asked. So no commit or stash of the call is sure to take the file in.
    NotAsked,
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

#[derive(Clone, Default)]
pub struct Status {
    /// A folder stands for all that is in it.
    pub entries: BTreeMap<PathBuf, State>,
    pub submodules: Vec<PathBuf>,
    /// Files of the last commit that the index has no more, so that git lists them as untracked.
    pub unindexed: BTreeSet<PathBuf>,
}

impl Status {
    /// The entry for a path, or for the nearest folder above it that has one.
    pub fn entry_for<'a>(&self, path: &'a Path) -> Option<(&'a Path, State)> {
        path.ancestors().find_map(|entry| Some((entry, *self.entries.get(entry)?)))
    }
}
