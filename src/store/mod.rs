//! The store of copies, in the state folder:
//!
//! | Name | Holds |
//! |---|---|
//! | `records/ID` | One copy's list of files |
//! | `objects/HASH` | One content |
//! | `latest/KEY`, `sessions/KEY` | The last copy of a checkout, and which calls a session has made |
//! | `told/KEY` | That the person has heard what one project has no copy of |
//! | `drafts/` | What is being written. It is renamed once it is whole, and a record only after its contents. |
//! | `tally` | The last id and the space in use |
//! | `lock` | Shared by all who keep or restore, and taken alone to prune |

mod item;
mod left_out;
mod objects;
mod prune;
mod put_back;
mod record;
mod restore;
mod versions;

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::plumbing::{Machine, state, text, time::Time};
pub use item::{FileState, Item};
pub use left_out::Outcome;
pub use objects::{Draft, content_of, open_plain};
use record::Aftermath;
pub use record::{Content, Kept, LeftOut, Name, Record, Role, Seen, Stamp, VERSION, Version};
pub use restore::{Restoration, RestorePlan, RestoreRequest};

/// The actor of the copy that `sekisho restore` makes of what it replaces.
pub const RESTORE_ACTOR: &str = "sekisho";

const SHELVES: [&str; 5] = ["records", "objects", "latest", "sessions", "drafts"];

pub struct Store {
    folder: PathBuf,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    last_id: u64,
    pub bytes: u64,
    pruned: Time,
}

/// How much may be written without leaving the disk nearly full.
#[derive(Clone, Copy)]
pub struct Room {
    pub usual: u64,
    /// For a file that a call names. Without its copy, even an ordinary `Write` would have to ask.
    pub at_need: u64,
}

/// The space that a file of this length takes.
pub fn on_disk(length: u64) -> u64 {
    length.next_multiple_of(4096)
}

impl Store {
    /// Each version of the format has a folder of its own.
    pub fn new(machine: &Machine) -> Self {
        Self { folder: machine.copies().join(VERSION.to_string()) }
    }

    /// Makes the store if need be. Nothing is pruned while the file that is given stays open.
    pub fn enter(&self) -> io::Result<File> {
        let lock = self.open_lock()?;
        if !self.folder.join("drafts").exists() {
            let make = |shelf| DirBuilder::new().recursive(true).mode(0o700).create(self.folder.join(shelf));
            SHELVES.into_iter().try_for_each(make)?;
        }
        state::wait_for(|| lock.try_lock_shared())?;
        Ok(lock)
    }

    /// NFS gives a shared lock only on a file that is open for reading, and a sole one only if it is for writing.
    fn open_lock(&self) -> io::Result<File> {
        state::open(&self.folder.join("lock"), File::options().read(true).write(true))
    }

    pub fn key(of: &[u8]) -> String {
        text::hex(&Sha256::digest(of)[..16])
    }

    /// The file on a shelf that goes with any key.
    pub fn place(&self, shelf: &str, key: &[u8]) -> PathBuf {
        self.folder.join(shelf).join(Self::key(key))
    }

    fn record_file(&self, id: u64) -> PathBuf {
        self.folder.join("records").join(id.to_string())
    }

    pub fn has(&self, id: u64) -> bool {
        self.record_file(id).exists()
    }

    pub fn record(&self, id: u64) -> Result<Record> {
        let read =
            fs::read(self.record_file(id)).map_err(Into::into).and_then(|bytes| Record::parse(id, &bytes));
        read.with_context(|| format!("cannot read copy {id}"))
    }

    /// The newest first.
    pub fn ids(&self) -> io::Result<Vec<u64>> {
        let mut ids: Vec<u64> =
            self.list("records")?.iter().filter_map(|it| it.file_name()?.to_str()?.parse().ok()).collect();
        ids.sort_unstable_by(|a, b| b.cmp(a));
        Ok(ids)
    }

    fn list(&self, shelf: &str) -> io::Result<Vec<PathBuf>> {
        match fs::read_dir(self.folder.join(shelf)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries?.map(|entry| Ok(entry?.path())).collect(),
        }
    }

    /// A file that readers see whole or not at all.
    fn drafted(&self, value: &impl Serialize) -> io::Result<tempfile::NamedTempFile> {
        let mut draft = tempfile::NamedTempFile::new_in(self.folder.join("drafts"))?;
        let mut writer = io::BufWriter::new(draft.as_file_mut());
        serde_json::to_writer(&mut writer, value)?;
        writer.flush()?;
        drop(writer);
        Ok(draft)
    }

    pub fn replace(&self, place: &Path, value: &impl Serialize) -> io::Result<()> {
        Ok(self.drafted(value)?.into_temp_path().persist(place)?)
    }

    /// Files a record under a new id, and counts the space that it and its new contents have `taken`.
    pub fn add(&self, record: &mut Record, taken: u64) -> io::Result<Tally> {
        let draft = self.drafted(record)?;
        let taken = taken + on_disk(draft.as_file().metadata()?.len());
        let tally =
            self.count(|tally| (tally.last_id, tally.bytes) = (tally.last_id + 1, tally.bytes + taken))?;
        record.id = tally.last_id;
        draft.persist_noclobber(self.record_file(record.id))?;
        Ok(tally)
    }

    pub fn amend(&self, record: &Record) -> io::Result<()> {
        self.replace(&self.record_file(record.id), record)
    }

    /// Changes the tally. One that is lost or damaged is made again, as if the store had never been pruned.
    pub fn count(&self, change: impl FnOnce(&mut Tally)) -> io::Result<Tally> {
        const WIDTH: usize = 128;
        let file = state::open(&self.folder.join("tally"), File::options().read(true).write(true))?;
        state::wait_for(|| file.try_lock())?;
        let mut bytes = [b' '; WIDTH];
        file.read_at(&mut bytes, 0)?;
        let mut tally = match serde_json::from_slice::<Tally>(&bytes) {
            Ok(tally) if tally.last_id.max(tally.bytes) < 1 << 60 && !self.has(tally.last_id + 1) => tally,
            _ => Tally { last_id: self.ids()?.first().map_or(0, |&id| id.min(1 << 60)), ..Tally::default() },
        };
        change(&mut tally);
        file.write_all_at(format!("{:WIDTH$}", serde_json::to_string(&tally)?).as_bytes(), 0)?;
        Ok(tally)
    }

    pub fn room(&self) -> io::Result<Room> {
        let disk =
            rustix::fs::statvfs(self.folder.ancestors().find(|it| it.exists()).unwrap_or(&self.folder))?;
        let reserve = (disk.f_blocks.saturating_mul(disk.f_frsize) / 50).min(1 << 30);
        let free = disk.f_bavail.saturating_mul(disk.f_frsize);
        Ok(Room { usual: free.saturating_sub(reserve), at_need: free.saturating_sub(reserve.min(32 << 20)) })
    }

    /// Whether this is the first time that anyone asks about a topic in a project.
    pub fn is_first_word_on(&self, project: &Path, topic: &str) -> bool {
        let note = self.place("told", &[project.as_os_str().as_encoded_bytes(), topic.as_bytes()].concat());
        !note.exists() && state::open(&note, File::options().write(true)).is_ok()
    }

    /// The space in use, by a look at every file.
    pub fn size(&self) -> io::Result<u64> {
        let files =
            SHELVES.into_iter().map(|shelf| self.list(shelf)).collect::<io::Result<Vec<_>>>()?.concat();
        Ok(files.iter().filter_map(|file| file.metadata().ok()).map(|file| on_disk(file.len())).sum())
    }
}
