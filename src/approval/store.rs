//! A ledger on disk: one file, replaced whole under a lock.

use std::marker::PhantomData;
use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::Ledger;
use crate::plumbing::{Machine, state::Lock, time::Time};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Saved<T> {
    version: u32,
    ledger: T,
}

/// What a store can hold.
pub trait Book: Clone + Default + PartialEq + Serialize + DeserializeOwned {
    const FILE: &str;

    fn clear_old(&mut self, now: Time);
}

pub struct Store<B = Ledger> {
    path: PathBuf,
    pub now: Time,
    book: PhantomData<B>,
}

impl Book for Ledger {
    const FILE: &str = "approvals.json";

    fn clear_old(&mut self, now: Time) {
        Ledger::clear_old(self, now);
    }
}

impl Store {
    pub fn new(machine: &Machine) -> Self {
        Self::on(machine)
    }
}

impl<B: Book> Store<B> {
    pub fn on(machine: &Machine) -> Self {
        Self { path: machine.state().join(B::FILE), now: Time::now(), book: PhantomData }
    }

    pub fn read(&self) -> Result<B> {
        let path = self.path.display();
        let mut ledger = match fs::read(&self.path) {
            Ok(bytes) => {
                parse(&bytes).with_context(|| format!("cannot read {path}; move it away to start afresh"))?
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => B::default(),
            Err(error) => return Err(error).context(format!("cannot read {path}")),
        };
        ledger.clear_old(self.now);
        Ok(ledger)
    }

    /// Gives the result of `change` only once it is on disk. Most events change nothing, so it is first
    /// tried without the lock, and run again under it.
    pub fn update<T>(&self, change: impl Fn(&mut B) -> T) -> Result<T> {
        let before = self.read()?;
        let mut trial = before.clone();
        let result = change(&mut trial);
        if trial == before {
            return Ok(result);
        }
        let unwritten = || format!("cannot write {}", self.path.display());
        let lock = Lock::on(&self.path).with_context(unwritten)?;
        let mut ledger = self.read()?;
        let result = change(&mut ledger);
        lock.replace(&serde_json::to_vec(&Saved { version: VERSION, ledger })?).with_context(unwritten)?;
        Ok(result)
    }
}

fn parse<B: Book>(bytes: &[u8]) -> Result<B> {
    let Saved { version, ledger } = serde_json::from_slice::<Saved<&serde_json::value::RawValue>>(bytes)?;
    ensure!(version == VERSION, "another version of sekisho wrote it (format {version})");
    Ok(serde_json::from_str(ledger.get())?)
}
