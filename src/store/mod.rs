//! The store of snapshots, in `copies/2` in the state folder:
//!
//! | Name | Holds |
//! |---|---|
//! | `packs/NUMBER` | Objects: the blocks of files, and the lists that make up a snapshot |
//! | `index/NUMBER` | Where each object is. It can be made again from the packs. |
//! | `journal/NUMBER` | The turns and calls of all sessions, with their snapshots and what each changed |
//! | `latest/KEY` | The newest snapshot of one checkout or folder |
//! | `running/KEY` | A call that has begun, and whose end has not been reported |
//! | `told/KEY` | That the person has heard what one project has no copy of |
//! | `tally` | The last id and the space in use |
//! | `lock` | Shared by all who keep or restore, and taken alone to remove packs |
//! | `upkeep`, `undoing` | Locked by the one process that prunes or migrates, and by the one that undoes |
//!
//! Whatever refers to an object is written only after that object, so a kill leaves nothing half made.

mod change;
mod checksum;
mod cipher;
mod contents;
mod index;
mod journal;
mod latest;
mod list;
mod marks;
mod migration;
mod objects;
mod packs;
mod prune;
mod reading;
mod record;
mod retention;
mod running;
mod snapshot;
mod tally;
#[cfg(test)]
mod tests;
mod version;

use std::cell::{OnceCell, RefCell};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::plumbing::{Machine, sort, state, system, text};
pub use change::{
    Aftermath, Change, Changes, DroppedStash, Harm, IndexChange, PathState, RefChange, RepositoryChange,
    RepositoryDamage,
};
pub use contents::{Content, Progress};
pub use journal::{
    Agent, Answered, Author, Began, Ended, Ending, Entry, Line, Move, NamedFile, Place, SessionKey, Turn,
    Undoing,
};
pub use latest::{Latest, LatestFile};
pub use list::List;
pub use packs::Id;
pub use prune::Pause;
pub use record::{Past, Record};
pub use retention::Bounds;
pub use running::{CallKey, Claim, Running};
pub use snapshot::{Folder, FolderFile, GitState, History, OpenSnapshot, Snapshot, Tracked};
pub use tally::Tally;
pub use version::{Data, LeftOut, Name, Outcome, Reason, Role, Seen, Stamp, Version, is_since};

#[cfg(feature = "fuzzing")]
pub use {migration::fuzz as fuzz_format_1, packs::fuzz as fuzz_pack, snapshot::fuzz as fuzz_snapshot};

/// The version of the format. Each has a folder of its own.
const FORMAT: &str = "2";

pub struct Store {
    folder: PathBuf,
    key_file: PathBuf,
    key: OnceCell<cipher::Key>,
    objects: RefCell<objects::Objects>,
}

/// The space that a file of this length takes.
fn on_disk(length: u64) -> u64 {
    length.next_multiple_of(4096)
}

/// A short name that is fit for a file, for any bytes.
pub fn key_of(bytes: &[u8]) -> String {
    text::hex(&Sha256::digest(bytes)[..16])
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "its copy is damaged")
}

/// The files in a folder of the store. A folder that has not been made yet has none.
fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.path())).collect(),
    }
}

/// The numbers that the files in a folder are named by, the lowest first.
fn numbers_in<T: std::str::FromStr + Ord>(folder: &Path) -> io::Result<Vec<T>> {
    let mut numbers =
        Vec::from_iter(files_in(folder)?.iter().filter_map(|it| it.file_name()?.to_str()?.parse().ok()));
    sort(&mut numbers);
    Ok(numbers)
}

impl Store {
    pub fn new(machine: &Machine) -> Self {
        let folder = machine.copies().join(FORMAT);
        let objects = RefCell::new(objects::Objects::new(&folder));
        Self { folder, key_file: machine.key_of_copies(), key: OnceCell::new(), objects }
    }

    pub fn exists(&self) -> bool {
        self.folder.exists() || self.has_format_1()
    }

    /// Makes the store if need be. No object is removed while the file that is given stays open.
    pub fn enter(&self) -> io::Result<File> {
        let lock = self.open_lock()?;
        state::wait_for(|| lock.try_lock_shared())?;
        Ok(lock)
    }

    /// The lock of the one process that undoes or redoes.
    pub fn lock_undo(&self) -> io::Result<File> {
        let lock = state::open(&self.folder.join("undoing"), File::options().write(true))?;
        state::wait_for(|| lock.try_lock()).map(|()| lock)
    }

    /// NFS gives a shared lock only on a file that is open for reading, and a sole one only if it is for writing.
    fn open_lock(&self) -> io::Result<File> {
        state::open(&self.folder.join("lock"), File::options().read(true).write(true))
    }

    pub fn free_space(&self) -> io::Result<u64> {
        system::free_space(self.folder.ancestors().find(|it| it.exists()).unwrap_or(&self.folder))
    }

    /// Whether this is the first time that anyone asks about a topic in a project.
    pub fn is_first_word_on(&self, project: &Path, topic: &str) -> bool {
        let note =
            self.folder.join("told").join(key_of(&[system::bytes_of(project), topic.as_bytes()].concat()));
        !note.exists() && state::open(&note, File::options().write(true)).is_ok()
    }

    /// The space in use, by a look at every file.
    pub fn size(&self) -> u64 {
        let entries = walkdir::WalkDir::new(&self.folder).into_iter().flatten();
        entries
            .filter_map(|it| it.metadata().ok())
            .filter(|it| it.is_file())
            .map(|it| on_disk(it.len()))
            .sum()
    }
}
