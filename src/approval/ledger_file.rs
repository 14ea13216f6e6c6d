//! A ledger on disk: one file, which is replaced whole under a lock.

use anyhow::Result;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::Ledger;
use crate::plumbing::{Machine, time::Time, versioned::VersionedFile};

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Contents<T> {
    ledger: T,
}

/// Records that are kept in a file of their own, and cleared when they are old.
pub trait StoredLedger: Clone + Default + PartialEq + Serialize + DeserializeOwned {
    /// The file's name in the state folder.
    const FILE: &str;

    fn clear_old(&mut self, now: Time);
}

pub struct LedgerFile<T = Ledger> {
    file: VersionedFile<Contents<T>>,
    /// The one moment by which everything is dated and expired.
    pub now: Time,
}

impl StoredLedger for Ledger {
    const FILE: &str = "approvals.json";

    fn clear_old(&mut self, now: Time) {
        Ledger::clear_old(self, now);
    }
}

impl LedgerFile {
    pub fn new(machine: &Machine) -> Self {
        Self::on(machine)
    }
}

impl<T: StoredLedger> LedgerFile<T> {
    pub fn on(machine: &Machine) -> Self {
        Self { file: VersionedFile::new(machine.state().join(T::FILE), VERSION), now: Time::now() }
    }

    pub fn read(&self) -> Result<T> {
        let mut ledger = self.file.read()?.unwrap_or_default().ledger;
        ledger.clear_old(self.now);
        Ok(ledger)
    }

    /// Gives the result of `change` only once the change is on disk. Most events change nothing, so `change`
    /// is first tried without the lock, and then run again under it.
    pub fn update<R>(&self, change: impl Fn(&mut T) -> R) -> Result<R> {
        let before = self.read()?;
        let mut trial = before.clone();
        let result = change(&mut trial);
        if trial == before {
            return Ok(result);
        }
        self.file.update(|Contents { ledger }| {
            ledger.clear_old(self.now);
            Ok(change(ledger))
        })
    }
}
