//! One version of a file, as a snapshot saw it: its contents or why they were left out, its mode and its dates.

use std::fmt;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bytesize::ByteSize;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Content, Id, Store};
use crate::plumbing::system::{self, FileFacts};
use crate::plumbing::time::milliseconds;
use crate::workspace::databases::{bytes_in_use_at, has_database_name, side_files, start_of};

/// This much of a file's start tells a file that was written anew from one that was added to.
const START: usize = 4_096;
const MILLISECOND: i64 = 1_000_000;
/// In milliseconds: by how much the dates of files lag behind the clock.
const LAG: u64 = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub data: Data,
    pub stamp: Stamp,
    pub mode: u16,
    pub role: Role,
    /// Git ignores it, or it is output in a folder without git.
    pub is_ignored: bool,
    pub is_secret: bool,
    /// It was read together with the other files of a database.
    pub is_database: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Data {
    Kept(Content),
    Link(Name),
    LeftOut(Box<LeftOut>),
    /// The path is a folder, and stands for the files in it that were not listed.
    Unlisted(Box<Reason>),
}

/// Why a file is kept. The most pressing comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// The call says that it changes the file.
    Named,
    /// This version was only in git's index, and neither on the disk nor in a commit.
    Staged,
    Work,
    /// Git ignores it, or it is named like output, so that a tool may have made it.
    Ignored,
    /// The call names it, and it lies in a temp folder.
    Temporary,
    /// A tool has probably made it.
    Output,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    pub why: Reason,
    pub seen: Option<Seen>,
    /// The start of the file, which is stored already. The next snapshot goes on from there.
    pub start: Option<Content>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reason {
    /// It is larger than this many bytes.
    TooLarge(u64),
    NoSecrets,
    SnapshotFull,
    StoreFull,
    DiskFull,
    NoTime,
    KeptChanging,
    TooManyFiles,
    CannotBeListed,
    Other(String),
}

/// Enough of a file that has no copy to tell later whether it has been destroyed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    /// Its size or, for a SQLite database, the size of the pages in use.
    pub data: u64,
    /// The hash of its first bytes, which stay as they are while it is only added to.
    pub start: Option<Id>,
}

/// What the file system says of a file, which tells without reading it that it has not changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    /// In nanoseconds, like `changed`.
    pub modified: i64,
    pub(super) changed: i64,
    pub inode: u64,
    /// When it got these contents, in milliseconds. An unpacked file bears an older date than its birth.
    pub made: u64,
    /// A change in the same tick of the clock as the last one would leave the stamp as it is.
    pub is_settled: bool,
}

/// A path, stored as bytes since it need not be UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(pub PathBuf);

/// What has become of a file or a folder that has no copy.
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

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(system::bytes_of(&self.0))
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let path = system::path_of(<&[u8]>::deserialize(deserializer)?);
        Ok(Self(path.into()))
    }
}

impl std::ops::Deref for Name {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl From<&Path> for Name {
    fn from(path: &Path) -> Self {
        Self(path.into())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::TooLarge(limit) => {
                return write!(f, "it is larger than {}", ByteSize(*limit).display().si());
            }
            Self::NoSecrets => "the policy keeps no secrets",
            Self::SnapshotFull => "one project may take only half of the store",
            Self::StoreFull => "the store is full",
            Self::DiskFull => "the disk is nearly full",
            Self::NoTime => "there was no time to copy it",
            Self::KeptChanging => "a program kept changing it while it was read",
            Self::TooManyFiles => "it holds too many files",
            Self::CannotBeListed => "it cannot be listed",
            Self::Other(why) => why,
        })
    }
}

/// A date before 1970 counts as 0.
fn in_milliseconds(nanoseconds: i64) -> u64 {
    (nanoseconds / MILLISECOND).max(0).cast_unsigned()
}

impl Stamp {
    /// The stamp of the `file` that has been found at `path`.
    pub fn of(path: &Path, file: &Metadata) -> Self {
        let stamp = Self::to_compare(file);
        Self { made: stamp.made.max(system::born(path, file).map_or(0, milliseconds)), ..stamp }
    }

    /// Enough to tell a file's versions apart. It lacks the date of birth, which can cost a call to the system.
    pub fn to_compare(file: impl Into<FileFacts>) -> Self {
        let FileFacts { size, modified, changed, inode, .. } = file.into();
        let stamp =
            Self { size, modified, changed, inode, made: in_milliseconds(modified), is_settled: false };
        Self { is_settled: stamp.time_to_settle() == 0, ..stamp }
    }

    /// Completes a stamp that was only made to compare.
    pub fn with_birth(self, path: &Path) -> Self {
        // If nothing has happened to a file since it was last written, its birth was no later than that.
        if self.modified == self.changed {
            return self;
        }
        Self::at(path)
            .filter(|whole| self.matches(whole))
            .map_or(self, |whole| Self { made: whole.made, ..self })
    }

    /// For a version that was not read from the disk.
    pub fn of_size(size: u64) -> Self {
        Self { size, ..Self::default() }
    }

    pub fn at(path: &Path) -> Option<Self> {
        path.symlink_metadata().ok().map(|file| Self::of(path, &file))
    }

    /// The milliseconds until any further change is sure to give the file another stamp.
    pub fn time_to_settle(&self) -> u64 {
        // Some file systems count in whole seconds, or in pairs of them.
        let tick = if self.changed % (1_000 * MILLISECOND) == 0 { 2_000 } else { LAG };
        let now = milliseconds(SystemTime::now());
        let changed = in_milliseconds(self.changed);
        // If the clock was set back since, a new change gets an earlier date, which differs too.
        if changed > now + 60_000 { 0 } else { (changed + tick).saturating_sub(now) }
    }

    /// Whether the file has been written or renamed since a moment, in milliseconds.
    pub fn was_touched_since(&self, moment: u64) -> bool {
        is_since(in_milliseconds(self.changed), moment)
    }

    /// Whether a folder has been renamed since a moment. Unlike a new entry in it, that changes only one of its dates.
    pub fn was_renamed_since(&self, moment: u64) -> bool {
        self.was_touched_since(moment) && self.changed != self.modified
    }

    /// Whether the file got its contents after a moment, in milliseconds.
    pub fn was_made_since(&self, moment: u64) -> bool {
        is_since(self.made, moment)
    }

    /// All that tells this version of a file from another.
    pub fn signs(&self) -> [u64; 4] {
        [self.size, self.modified.cast_unsigned(), self.changed.cast_unsigned(), self.inode]
    }

    pub fn matches(&self, later: &Self) -> bool {
        self.is_of_same_file(later) && self.changed == later.changed
    }

    /// Whether the `later` stamp is of this very file, under whatever name.
    pub fn is_of_same_file(&self, later: &Self) -> bool {
        (self.inode, self.size, self.modified) == (later.inode, later.size, later.modified)
    }

    /// Whether a file with the `later` stamp is sure to be the same.
    pub fn vouches_for(&self, later: &Self) -> bool {
        self.is_settled && self.matches(later)
    }
}

/// Whether a file's date is after a moment on the clock. Both are in milliseconds.
pub fn is_since(date: u64, moment: u64) -> bool {
    date.saturating_add(LAG) >= moment
}

impl Seen {
    /// Not even a hash is kept of a secret, since a short one could be guessed from it.
    pub fn of(file: &Path, size: u64, is_secret: bool) -> Self {
        let start = start_of(file, START);
        let in_use = bytes_in_use_at(file);
        // A database's header changes with each commit.
        let has_fixed_start =
            start.len() == START && in_use.is_none() && !has_database_name(file) && !is_secret;
        Self { data: in_use.unwrap_or(size), start: has_fixed_start.then(|| Id::of(&start)) }
    }
}

impl Outcome {
    pub fn is_loss(self) -> bool {
        !matches!(self, Self::Same | Self::NotKnown | Self::Changed)
    }
}

impl Version {
    /// Stands for the files in a folder that were not listed.
    pub fn unlisted(why: Reason, role: Role) -> Self {
        let data = Data::Unlisted(Box::new(why));
        let stamp = Stamp::default();
        Self { data, stamp, mode: 0, role, is_ignored: false, is_secret: false, is_database: false }
    }

    pub fn content(&self) -> Option<Content> {
        if let Data::Kept(content) = self.data { Some(content) } else { None }
    }

    /// The size of what is kept of it.
    pub fn size(&self) -> u64 {
        self.content().map_or(0, |content| content.size)
    }

    /// Why there is no copy of it, if there is none.
    pub fn why_not_kept(&self) -> Option<&Reason> {
        match &self.data {
            Data::Kept(_) | Data::Link(_) => None,
            Data::LeftOut(left_out) => Some(&left_out.why),
            Data::Unlisted(why) => Some(why),
        }
    }

    pub fn is_kept(&self) -> bool {
        self.why_not_kept().is_none()
    }

    pub fn is_unlisted(&self) -> bool {
        matches!(self.data, Data::Unlisted(_))
    }

    /// Whether its loss is of no account.
    pub fn is_output(&self) -> bool {
        self.role >= Role::Temporary
    }

    /// Whether a later look at the same path found the same contents and mode.
    pub fn is_same_as(&self, later: &Self) -> bool {
        match (&self.data, &later.data) {
            (Data::Link(old), Data::Link(new)) => old == new,
            (Data::Kept(old), Data::Kept(new)) if old.key == new.key => old == new && self.mode == later.mode,
            // A server's changes may be in its log alone, which shows in the pages in use.
            (Data::LeftOut(old), Data::LeftOut(new))
                if old.seen.zip(new.seen).is_some_and(|(old, new)| old.data != new.data) =>
            {
                false
            }
            _ => self.stamp.is_of_same_file(&later.stamp) && self.mode == later.mode,
        }
    }

    /// Whether what lies at a path has these contents and this mode.
    pub fn is_at(&self, path: &Path, store: &Store) -> bool {
        let Ok(file) = path.symlink_metadata() else { return false };
        match &self.data {
            _ if self.stamp.vouches_for(&Stamp::to_compare(&file)) => true,
            Data::Link(to) => path.read_link().is_ok_and(|link| link == to.0),
            Data::Kept(content) => system::mode(&file) == self.mode && store.is_content_of(path, *content),
            Data::LeftOut(_) => self.stamp.is_of_same_file(&Stamp::to_compare(&file)),
            Data::Unlisted(_) => file.is_dir(),
        }
    }

    /// What has become of it since, judged without its contents.
    pub fn outcome(&self, path: &Path) -> Outcome {
        let Some(now) = Stamp::at(path) else { return Outcome::Gone };
        let Data::LeftOut(left_out) = &self.data else {
            let is_empty = path.read_dir().map_or(now.size == 0, |mut entries| entries.next().is_none());
            return if is_empty { Outcome::Emptied } else { Outcome::NotKnown };
        };
        let before = left_out.seen.unwrap_or(Seen { data: self.stamp.size, start: None });
        let is_same_file = self.stamp.is_of_same_file(&now);
        // A server's changes may be in its log alone.
        if is_same_file && (left_out.seen.is_none() || side_files(path).is_empty()) {
            return Outcome::Same;
        }
        let seen = if left_out.seen.is_some() {
            Seen::of(path, now.size, false)
        } else {
            Seen { data: now.size, start: None }
        };
        if now.size == 0 {
            Outcome::Emptied
        } else if before.start.is_some() && (now.size < self.stamp.size || seen.start != before.start) {
            Outcome::Rewritten
        } else if seen.data < before.data / 2 {
            if has_database_name(path) { Outcome::MostRowsGone } else { Outcome::Rewritten }
        } else if is_same_file && seen.data == before.data {
            Outcome::Same
        } else {
            Outcome::Changed
        }
    }
}
