//! The store's counters. They are changed under a lock, which also puts the journal's entries in order.

use std::fs::File;
use std::io;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Store, checksum};
use crate::plumbing::{state, system, time::milliseconds};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// Turns, calls and restores share one series of ids.
    pub last_id: u64,
    /// The number of the journal's last line.
    pub last_line: u64,
    /// The journal's newest file, and its length after that line.
    pub(super) journal_file: u64,
    pub(super) journal_length: u64,
    /// The space in use.
    pub bytes: u64,
    pub(super) objects: u64,
    /// The space that the last pruning left in use, and how many packs have been written since.
    pub(super) bytes_after_pruning: u64,
    pub(super) new_packs: u64,
    /// The part of that space which no pruning can free: the latest snapshots, and the last copies of lost work.
    pub essential: u64,
    /// When old copies were last expired, in milliseconds.
    pub(super) expired_at: u64,
    /// The copies in format 1 that wait to be migrated have ids up to this one.
    pub(super) last_old_id: u64,
}

impl Store {
    fn open_tally(&self) -> io::Result<File> {
        let file = state::open(&self.folder.join("tally"), File::options().read(true).write(true))?;
        state::wait_for(|| system::try_lock(&file)).map(|()| file)
    }

    /// The tally as it was last written. Nothing is made or locked.
    pub fn tally(&self) -> Tally {
        File::open(self.folder.join("tally")).ok().and_then(|file| checksum::read(&file)).unwrap_or_default()
    }

    /// Changes the tally, and adds to it what this process has written. One that is lost or behind is made again.
    pub fn count<T>(&self, change: impl FnOnce(&mut Tally) -> io::Result<T>) -> io::Result<T> {
        let file = self.open_tally()?;
        let stored = checksum::read::<Tally>(&file);
        let mut tally = stored.unwrap_or_else(|| {
            let last_old_id = self.last_id_in_format_1();
            let expired_at = milliseconds(SystemTime::now());
            Tally { last_id: last_old_id, last_old_id, bytes: self.size(), expired_at, ..Tally::default() }
        });
        self.catch_up_with_journal(&mut tally)?;
        let growth = std::mem::take(&mut self.objects.borrow_mut().uncounted);
        tally.bytes = tally.bytes.saturating_add(growth.bytes);
        tally.objects = tally.objects.saturating_add(growth.objects);
        tally.new_packs = tally.new_packs.saturating_add(growth.packs);
        let result = change(&mut tally)?;
        if stored != Some(tally) {
            checksum::write(&file, &tally)?;
        }
        Ok(result)
    }
}
