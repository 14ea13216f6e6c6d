//! What has become of a file or a folder that a copy left out.

use std::path::Path;

use super::{LeftOut, Seen, Stamp};
use crate::plumbing::text;
use crate::workspace::databases::{bytes_in_use_at, has_database_name, side_files, start_of};

/// This much of a file's start tells a file that was written anew from one that was added to.
const START: usize = 4_096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Same,
    /// It is a folder that still has something in it.
    NotKnown,
    /// It may only have been added to.
    Changed,
    Rewritten,
    MostRowsGone,
    Emptied,
    Gone,
}

impl Outcome {
    pub fn is_loss(self) -> bool {
        !matches!(self, Self::Same | Self::NotKnown | Self::Changed)
    }
}

impl Seen {
    /// Not even a digest is kept of a secret, since a short one could be guessed from it.
    pub fn of(file: &Path, is_secret: bool) -> Option<Self> {
        let (stamp, start) = (Stamp::at(file)?, start_of(file, START));
        let in_use = bytes_in_use_at(file);
        // A database's header changes with each commit.
        let has_fixed_start =
            start.len() == START && in_use.is_none() && !has_database_name(file) && !is_secret;
        Some(Self {
            stamp,
            data: in_use.unwrap_or(stamp.size),
            start: has_fixed_start.then(|| text::digest(start)),
        })
    }
}

impl LeftOut {
    pub fn outcome(&self) -> Outcome {
        let path = &*self.path;
        let Some(stamp) = Stamp::at(path) else { return Outcome::Gone };
        let Some(before) = &self.seen else {
            let is_empty = path.read_dir().map_or(stamp.size == 0, |mut entries| entries.next().is_none());
            return if is_empty { Outcome::Emptied } else { Outcome::NotKnown };
        };
        // A server's changes may be in its log alone.
        if before.stamp.is_of_same_file(&stamp) && (before.start.is_some() || side_files(path).is_empty()) {
            return Outcome::Same;
        }
        let Some(now) = Seen::of(path, false) else { return Outcome::Gone };
        if stamp.size == 0 {
            Outcome::Emptied
        } else if before.start.is_some() && (stamp.size < before.stamp.size || now.start != before.start) {
            Outcome::Rewritten
        } else if now.data < before.data / 2 {
            if has_database_name(path) { Outcome::MostRowsGone } else { Outcome::Rewritten }
        } else if before.stamp.is_of_same_file(&stamp) && now.data == before.data {
            Outcome::Same
        } else {
            Outcome::Changed
        }
    }
}
