//! Where the contents come from that a file is to get, and whether two such sources are alike.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Blobs;
use crate::plumbing::system;
use crate::store::{Content, Data, Name, PathState, Stamp, Store, Version};
use crate::workspace::porcelain::Blob;

/// Larger files are not merged line by line.
const MAX_TEXT: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// There is to be no file.
    Absent,
    Kept(Version),
    Committed(Blob),
    /// The file that is at the path now.
    Disk,
    Merged(Vec<u8>),
    /// No snapshot looked there.
    Unknown,
}

/// A source for one path, with all that it takes to read it.
#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub source: &'a Source,
    pub path: &'a Path,
    pub store: &'a Store,
    pub blobs: &'a Blobs,
}

impl From<&PathState> for Source {
    fn from(state: &PathState) -> Self {
        match state {
            PathState::Absent => Self::Absent,
            PathState::Committed(blob) => Self::Committed(blob.clone()),
            PathState::File(version) => Self::Kept(version.clone()),
            PathState::Unknown => Self::Unknown,
        }
    }
}

impl Source {
    /// What is at a path now. A folder is no file.
    pub fn at(path: &Path) -> Self {
        let is_file = path.symlink_metadata().is_ok_and(|it| !it.is_dir());
        if is_file && !system::is_behind_link(path) { Self::Disk } else { Self::Absent }
    }

    pub fn version(&self) -> Option<&Version> {
        if let Self::Kept(version) = self { Some(version) } else { None }
    }
}

impl<'a> Contents<'a> {
    pub fn of(self, source: &'a Source) -> Self {
        Self { source, ..self }
    }

    /// The file on the disk that has these contents.
    fn file(&self) -> io::Result<PathBuf> {
        match self.source {
            Source::Committed(blob) => self.blobs.file(self.path, blob),
            Source::Disk => Ok(self.path.into()),
            Source::Kept(version) => {
                let why = version.why_not_kept().map(ToString::to_string).unwrap_or_default();
                Err(io::Error::other(format!("no copy was kept of it: {why}")))
            }
            _ => Err(io::Error::other("no snapshot says what was there before")),
        }
    }

    /// Where it leads, if it is a link.
    pub fn link(&self) -> Option<PathBuf> {
        match self.source {
            Source::Kept(Version { data: Data::Link(Name(to)), .. }) => Some(to.clone()),
            _ => self.file().ok()?.read_link().ok(),
        }
    }

    fn content(&self) -> Option<Content> {
        self.source.version()?.content()
    }

    pub fn open(&self) -> io::Result<Box<dyn Read + 'a>> {
        match (self.source, self.content()) {
            (_, Some(content)) => self.store.open(content),
            (Source::Merged(bytes), _) => Ok(Box::new(bytes.as_slice())),
            _ => Ok(Box::new(system::open_plain(&self.file()?)?)),
        }
    }

    /// Fails with the cause if the contents cannot be had whole.
    pub fn check(&self) -> io::Result<()> {
        match (self.source, self.content()) {
            (_, Some(content)) => self.store.check(content),
            (Source::Absent | Source::Merged(_), _) => Ok(()),
            _ if self.link().is_some() => Ok(()),
            _ => self.open().map(drop),
        }
    }

    pub fn size(&self) -> u64 {
        match self.source {
            Source::Kept(version) => version.content().map_or(version.stamp.size, |content| content.size),
            Source::Merged(bytes) => bytes.len() as u64,
            _ => self.file().ok().and_then(|file| Stamp::at(&file)).map_or(0, |it| it.size),
        }
    }

    /// Nothing for a link, and for what has no mode of its own.
    pub fn mode(&self) -> Option<u16> {
        let mode = match self.source {
            Source::Kept(version) => version.mode,
            _ => system::mode(&self.file().ok()?.symlink_metadata().ok()?),
        };
        self.link().is_none().then_some(mode)
    }

    /// Its bytes, if it is a text that is small enough to merge.
    pub fn text(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        (self.size() <= MAX_TEXT && self.link().is_none())
            .then(|| self.open().ok()?.read_to_end(&mut bytes).ok())??;
        (!bytes.contains(&0)).then_some(bytes)
    }

    /// Whether another source for the same path has the same bytes, or is the same link. Modes do not count.
    pub fn is_like(&self, other: &Source) -> bool {
        let other = Contents { source: other, ..*self };
        match (self.source, other.source) {
            (Source::Unknown, _) | (_, Source::Unknown) => false,
            (own, others) if own == others => true,
            (Source::Absent, _) | (_, Source::Absent) => false,
            (Source::Kept(version), Source::Disk) | (Source::Disk, Source::Kept(version))
                if let Some(now) = Stamp::at(self.path)
                    && (version.stamp.vouches_for(&now) || !version.is_kept()) =>
            {
                version.stamp.is_of_same_file(&now)
            }
            _ if self.link().is_some() || other.link().is_some() => self.link() == other.link(),
            _ if self.size() != other.size() => false,
            _ => {
                // Encrypted contents compare only with contents that are encrypted alike.
                let like = self.content().or(other.content());
                let content =
                    |of: &Contents| match of.content().filter(|it| Some(it.key) == like.map(|it| it.key)) {
                        Some(content) => Some(content),
                        None => self.store.content_of(&mut of.open().ok()?, like).ok(),
                    };
                content(self).is_some_and(|own| Some(own) == content(&other))
            }
        }
    }
}
