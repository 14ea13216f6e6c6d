//! The record of one copy: which files it holds, what it left out, and what the call then changed.

use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::plumbing::time::{Time, milliseconds};

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    #[serde(skip)]
    pub id: u64,
    pub time: Time,
    pub project: Name,
    pub actor: String,
    pub call: String,
    pub files: Vec<Kept>,
    pub left_out: Vec<LeftOut>,
    /// The modes of the files' folders, where those are not the usual ones.
    #[serde(default)]
    pub folders: Vec<(Name, u32)>,
    /// Known if the host reported the end of the call, and the call changed anything.
    pub aftermath: Option<Aftermath>,
    /// When the call ended, in milliseconds. Known along with the aftermath.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended: Option<u64>,
    /// The places in the record of the files that the call destroyed, and did not merely edit or move.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub destroyed: Vec<usize>,
    /// The places of the files that are gone because the call moved, packed, stashed or committed them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moved: Vec<usize>,
    /// Each database in it has all its side files. A record of version 0.2.0 may lack a log without saying so.
    #[serde(default)]
    pub has_whole_databases: bool,
}

/// The files that the call changed, by their places in the record, and how it left each that it did not remove.
pub type Aftermath = Vec<(usize, Option<Stamp>)>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub path: Name,
    pub content: Content,
    pub mode: u32,
    pub version: Version,
    pub role: Role,
    pub is_secret: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    File { hash: String, size: u64 },
    Link(Name),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Version {
    Disk(Stamp),
    /// What only git's index had, by its id there.
    Staged(String),
}

/// Why a file is in a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The call says that it changes it.
    Named,
    Work,
    /// Git ignores it, or it is named like output, so that a tool may have made it.
    Ignored,
    /// It is probably output, or empty.
    Spare,
}

/// What the file system says of a file, which tells without reading it that it has not changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub modified: (i64, i64),
    changed: (i64, i64),
    pub inode: u64,
    /// When it got these contents, in milliseconds. An unpacked file bears an older date than its birth.
    pub made: u64,
    /// A change in the same tick of the clock as the last one would leave the stamp as it is.
    is_settled: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    pub path: Name,
    pub why: String,
    pub role: Option<Role>,
    /// Only a single file has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Seen>,
}

/// Enough of a file that has no copy to tell later whether it has been destroyed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub stamp: Stamp,
    /// Its size or, for a SQLite database, the size of the pages in use.
    pub data: u64,
    /// The digest of its first bytes, which stay as they are while it is only added to.
    pub start: Option<String>,
}

/// A path, stored as text or, if it is not UTF-8, as bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Spelling", into = "Spelling")]
pub struct Name(pub PathBuf);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<Name> for Spelling {
    fn from(name: Name) -> Self {
        name.0.into_os_string().into_string().map_or_else(|odd| Self::Bytes(odd.into_vec()), Self::Text)
    }
}

impl From<Spelling> for Name {
    fn from(spelling: Spelling) -> Self {
        match spelling {
            Spelling::Text(text) => Self(text.into()),
            Spelling::Bytes(bytes) => Self(OsString::from_vec(bytes).into()),
        }
    }
}

impl std::ops::Deref for Name {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        let changed = (file.ctime(), file.ctime_nsec());
        // Some file systems count in whole seconds, or in pairs of them.
        let tick = if changed.1 == 0 { 2_000 } else { 20 };
        let settles = changed.0.saturating_mul(1_000).saturating_add(changed.1 / 1_000_000 + tick);
        Self {
            size: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed,
            inode: file.ino(),
            made: [file.modified(), file.created()]
                .into_iter()
                .flatten()
                .map(milliseconds)
                .max()
                .unwrap_or(0),
            is_settled: milliseconds(std::time::SystemTime::now()).cast_signed() > settles,
        }
    }

    pub fn at(path: &Path) -> Option<Self> {
        path.symlink_metadata().ok().map(|file| Self::of(&file))
    }

    /// Whether the file has been written or renamed since a moment, in milliseconds.
    pub fn was_touched_since(&self, moment: u64) -> bool {
        self.changed.0.saturating_mul(1_000).saturating_add(self.changed.1 / 1_000_000 + 20)
            >= moment.cast_signed()
    }

    pub fn matches(&self, later: &Self) -> bool {
        *self == Self { is_settled: self.is_settled, made: self.made, ..*later }
    }

    pub fn is_settled(&self) -> bool {
        self.is_settled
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

impl Kept {
    pub fn size(&self) -> u64 {
        if let Content::File { size, .. } = self.content { size } else { 0 }
    }

    pub fn stamp(&self) -> Option<&Stamp> {
        if let Version::Disk(stamp) = &self.version { Some(stamp) } else { None }
    }

    pub fn is_staged(&self) -> bool {
        matches!(self.version, Version::Staged(_))
    }

    /// Two that agree in this are as good as each other.
    pub fn substance(&self) -> (&Name, bool, &Content, u32, bool) {
        (&self.path, self.is_staged(), &self.content, self.mode, self.role == Role::Named)
    }
}

impl Record {
    /// Reads a record's file.
    pub fn parse(id: u64, bytes: &[u8]) -> anyhow::Result<Self> {
        let record: Self = serde_json::from_slice(bytes)?;
        anyhow::ensure!(record.version == VERSION, "another version of sekisho wrote it");
        let is_sound = |kept: &Kept| {
            let is_hash = |hash: &str| hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
            kept.path.has_root()
                && crate::vocabulary::tidy(&kept.path) == kept.path.0
                && !matches!(&kept.content, Content::File { hash, .. } if !is_hash(hash))
        };
        anyhow::ensure!(record.files.iter().all(is_sound), "it is damaged");
        Ok(Self { id, ..record })
    }
}
