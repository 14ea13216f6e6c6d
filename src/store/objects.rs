//! The contents of kept files, each stored once under its SHA-256: compressed, or as a clone of a large file.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use rustix::fs::{Mode, OFlags};
use sha2::{Digest, Sha256};

use super::{Content, Kept, Name, Stamp, Store, Version, on_disk};
use crate::plumbing::text;
use crate::workspace::databases::{HEADER, SideFile, bytes_in_use, database_of};
use crate::workspace::{Known, Repository, Workspace};

/// A clone costs no space, which makes up for its not being compressed.
const WORTH_CLONING: u64 = 1 << 20;
const CLONE: &str = "clone";

/// A content that has been read, and is not yet in the store.
pub struct Draft {
    file: tempfile::TempPath,
    hash: String,
    size: u64,
    is_clone: bool,
}

fn is_in_time(until: Option<Instant>) -> io::Result<()> {
    match until.is_some_and(|until| Instant::now() > until) {
        true => Err(io::Error::new(io::ErrorKind::TimedOut, "there was no time to copy it")),
        false => Ok(()),
    }
}

impl Draft {
    pub fn content(&self) -> Content {
        Content::File { hash: self.hash.clone(), size: self.size }
    }
}

/// Passes on all that a source holds, and gives its hash and its size.
fn pour(mut source: impl Read, mut sink: impl Write, until: Option<Instant>) -> io::Result<(String, u64)> {
    let (mut hasher, mut size, mut buffer) = (Sha256::new(), 0, [0; 16 << 10]);
    loop {
        is_in_time(until)?;
        match source.read(&mut buffer)? {
            0 => return Ok((text::hex(&hasher.finalize()), size)),
            count => {
                hasher.update(&buffer[..count]);
                sink.write_all(&buffer[..count])?;
                size += count as u64;
            }
        }
    }
}

pub fn content_of(source: impl Read) -> io::Result<Content> {
    pour(source, io::sink(), None).map(|(hash, size)| Content::File { hash, size })
}

/// Opens a file without following a link or waiting on a pipe, in case one has just taken its place.
pub fn open_plain(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

impl Kept {
    pub fn is_in_last_commit(&self, workspace: &Workspace) -> bool {
        workspace.repository(&self.path).is_some_and(|repository| self.is_in("HEAD", &repository) == Ok(true))
    }

    pub fn is_in(&self, revision: &str, repository: &Repository) -> Known<bool> {
        let content =
            repository.read_blob(&repository.name_in(revision, &self.path)?, |blob| content_of(blob))?;
        Ok(content.is_ok_and(|content| content == self.content))
    }

    /// Whether what lies at a path has this content and mode.
    pub fn is_at(&self, path: &Path) -> bool {
        let Ok(file) = path.symlink_metadata() else { return false };
        match &self.content {
            _ if matches!(&self.version, Version::Disk(stamp) if stamp.vouches_for(&Stamp::of(&file))) => {
                true
            }
            Content::Link(to) => path.read_link().is_ok_and(|link| Name(link) == *to),
            Content::File { size, .. } => {
                (file.is_file() && file.len() == *size && file.permissions().mode() & 0o777 == self.mode)
                    && open_plain(path).and_then(content_of).is_ok_and(|content| content == self.content)
            }
        }
    }
}

impl Store {
    fn object(&self, hash: &str) -> PathBuf {
        self.folder.join("objects").join(hash)
    }

    /// Reads a content, by cloning its file if that is given and can be done.
    pub fn draft(&self, source: impl Read, file: Option<(&Path, u64)>, until: Instant) -> io::Result<Draft> {
        is_in_time(Some(until))?;
        let drafts = self.folder.join("drafts");
        let clone =
            |(path, _)| tempfile::Builder::new().make_in(&drafts, |to| reflink_copy::reflink(path, to)).ok();
        if let Some(clone) = file.filter(|(_, size)| *size >= WORTH_CLONING).and_then(clone) {
            fs::set_permissions(clone.path(), Permissions::from_mode(0o600))?;
            let (hash, size) = pour(open_plain(clone.path())?, io::sink(), Some(until))?;
            return Ok(Draft { file: clone.into_temp_path(), hash, size, is_clone: true });
        }
        let mut draft = tempfile::NamedTempFile::new_in(drafts)?;
        let frame = FrameInfo::new().block_size(BlockSize::Max64KB);
        let mut packer = FrameEncoder::with_frame_info(frame, io::BufWriter::new(draft.as_file_mut()));
        let (hash, size) = pour(source, &mut packer, Some(until))?;
        packer.finish()?.flush()?;
        Ok(Draft { file: draft.into_temp_path(), hash, size, is_clone: false })
    }

    /// Stores a content, unless a sound object has it already. Gives the space that this took.
    pub fn adopt(&self, Draft { file, hash, is_clone, .. }: Draft) -> io::Result<u64> {
        let mut taken = 0;
        if self.read_object(&hash, io::sink()).is_err() {
            taken = on_disk(file.metadata()?.len());
            file.persist(self.object(&hash).with_extension(if is_clone { CLONE } else { "" }))?;
        }
        Ok(taken)
    }

    /// Up to `length` bytes from the start of a content, or none if it cannot be read. They are not checked.
    pub fn start_of(&self, content: &Content, length: usize) -> Vec<u8> {
        let mut start = Vec::new();
        if let Content::File { hash, .. } = content {
            let _ = self.open_object(hash).and_then(|it| it.take(length as u64).read_to_end(&mut start));
        }
        start
    }

    /// How many bytes of a kept SQLite database are in use, with the `others` among which its log may be.
    pub fn bytes_in_use<'a>(&self, main: &Kept, mut others: impl Iterator<Item = &'a Kept>) -> Option<u64> {
        let is_its_log = |it: &&Kept| {
            database_of(&it.path).is_some_and(|(of, kind)| of == *main.path && kind == SideFile::Log)
        };
        let log = others.find(is_its_log).and_then(|log| match &log.content {
            Content::File { hash, .. } => self.open_object(hash).ok(),
            Content::Link(_) => None,
        });
        bytes_in_use(&self.start_of(&main.content, HEADER), log)
    }

    fn open_object(&self, hash: &str) -> io::Result<Box<dyn Read>> {
        if let Ok(packed) = File::open(self.object(hash)) {
            return Ok(Box::new(FrameDecoder::new(io::BufReader::new(packed))));
        }
        let clone = File::open(self.object(hash).with_extension(CLONE));
        Ok(Box::new(clone.map_err(|_| io::Error::other("its copy is missing"))?))
    }

    /// Passes on a content. If it then fails, what was passed on is not to be used.
    pub fn read_object(&self, hash: &str, mut sink: impl Write) -> io::Result<()> {
        match pour(self.open_object(hash)?, &mut sink, None) {
            Ok((read, _)) if read == hash => Ok(()),
            Err(error) if error.raw_os_error().is_some() => Err(error),
            _ => Err(io::Error::other("its copy is damaged")),
        }
    }
}
