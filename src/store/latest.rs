//! The newest snapshot of each checkout or folder. The next one reads only the files that have changed since.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Entry, Id, Name, SessionKey, Store, checksum, files_in, key_of};
use crate::plumbing::{state, system, time::milliseconds};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Latest {
    pub root: Name,
    pub identity: Option<Identity>,
    /// Nothing for a project in which calls have only named their files so far.
    pub snapshot: Option<Id>,
    /// The snapshot shows what the journal's lines up to this one have told.
    pub line: u64,
    /// In milliseconds.
    pub time: u64,
}

/// What stays with a folder when it is renamed. A new folder often gets the inode of one that was just removed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    inode: u64,
    born: Option<SystemTime>,
}

/// The file that holds a `Latest`. Whoever takes the next snapshot keeps it locked meanwhile.
pub struct LatestFile {
    file: File,
    root: PathBuf,
    pub latest: Option<Latest>,
}

impl Identity {
    fn of(folder: &Path) -> Option<Self> {
        let found = folder.metadata().ok()?;
        Some(Self { inode: system::inode(&found), born: system::born(folder, &found) })
    }
}

impl LatestFile {
    pub fn set(&self, snapshot: Option<Id>, line: u64) -> io::Result<()> {
        let root = Name(self.root.clone());
        let time = milliseconds(SystemTime::now());
        checksum::write(&self.file, &Latest { identity: Identity::of(&root), root, snapshot, line, time })
    }
}

impl Store {
    pub(super) fn latest_file(&self, root: &Path) -> PathBuf {
        self.folder.join("latest").join(key_of(system::bytes_of(root)))
    }

    pub fn latest(&self, root: &Path) -> Option<Latest> {
        checksum::read(&File::open(self.latest_file(root)).ok()?)
    }

    pub fn all_latest(&self) -> Vec<Latest> {
        let files = files_in(&self.folder.join("latest")).unwrap_or_default();
        files.iter().filter_map(|file| checksum::read(&File::open(file).ok()?)).collect()
    }

    /// Waits for whoever is taking a snapshot of this place. After `until` it goes on without the lock, and
    /// at worst both read the same files.
    pub fn lock_latest(&self, root: &Path, until: Instant) -> io::Result<LatestFile> {
        let file = state::open(&self.latest_file(root), File::options().read(true).write(true))?;
        let _ = state::wait_until(until, || system::try_lock(&file));
        Ok(LatestFile { latest: checksum::read(&file), root: root.into(), file })
    }

    /// If a folder that the store does not know is a known one under a new name, gives it that one's history.
    /// Returns the old name.
    pub fn follow_rename(&self, root: &Path) -> io::Result<Option<PathBuf>> {
        let Some(identity) = (!self.latest_file(root).exists()).then(|| Identity::of(root)).flatten() else {
            return Ok(None);
        };
        let all = self.all_latest();
        let is_it = |it: &&Latest| it.identity == Some(identity) && Identity::of(&it.root) != Some(identity);
        let Some(from) = all.iter().find(is_it).map(|it| it.root.clone()) else { return Ok(None) };
        self.append(SessionKey::default(), Entry::Renamed { from: from.clone(), to: root.into() })?;
        for latest in &all {
            let Ok(rest) = latest.root.strip_prefix(&*from) else { continue };
            let new_root = Name(root.components().chain(rest.components()).collect());
            let file = state::open(&self.latest_file(&new_root), File::options().write(true))?;
            checksum::write(&file, &Latest { root: new_root, ..latest.clone() })?;
            fs::remove_file(self.latest_file(&latest.root))?;
        }
        Ok(Some(from.0))
    }

    /// Makes a project known, so that it is found again if it is renamed.
    pub fn note_project(&self, root: &Path) -> io::Result<()> {
        if !self.latest_file(root).exists() && self.follow_rename(root)?.is_none() {
            let file = self.lock_latest(root, Instant::now())?;
            file.latest.is_none().then(|| file.set(None, self.tally().last_line)).transpose()?;
        }
        Ok(())
    }
}
