//! The calls that have begun and not ended. Each has a small file that says where its lines in the journal start.
//!
//! Two registrations can bring one call at the same moment. They take turns by a lock on that file, so that
//! the second finds the first one's snapshot and request.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{SessionKey, Store, checksum, files_in, key_of};
use crate::plumbing::{sort, state, system, text};

/// Says which events are about one call.
#[derive(Clone, Debug)]
pub struct CallKey {
    pub session: SessionKey,
    /// The same before the call and after it, even if another hook has rewritten the command.
    pub call: String,
    /// The same only for one wording of the call, in each registration. Nothing if the host gives calls no id.
    pub attempt: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Running {
    /// No line about the call has a lower number.
    pub first_line: u64,
    /// Nothing if the call was only asked about, and has no snapshot.
    pub id: Option<u64>,
    /// Its turn is over, so it has been given an `Ending::Assumed`. A report of its end may still come.
    pub is_assumed_over: bool,
}

/// The sole right to answer an event about one call.
pub struct Claim {
    path: PathBuf,
    file: File,
    pub running: Option<Running>,
}

impl CallKey {
    /// `id` is the host's id for the call. It `is_paired` if the event after the call has the same id.
    pub fn new(
        session: SessionKey,
        agent: Option<&str>,
        id: Option<&str>,
        is_paired: bool,
        wording: &str,
    ) -> Self {
        let hash = |parts: &[Option<&str>]| key_of(format!("{parts:?}").as_bytes());
        let call = match id.filter(|_| is_paired) {
            Some(id) => hash(&[agent, Some(id)]),
            None => hash(&[agent, None, Some(wording)]),
        };
        Self { session, call, attempt: id.map(|_| hash(&[agent, id, Some(wording)])) }
    }
}

impl Claim {
    fn on(path: PathBuf, file: File) -> io::Result<Self> {
        state::wait_for(|| system::try_lock(&file))?;
        Ok(Self { running: checksum::read(&file), path, file })
    }

    pub fn set(&mut self, running: Running) -> io::Result<()> {
        self.running = Some(running);
        // Another registration may have removed the file while this one waited for it.
        checksum::write(&state::open(&self.path, File::options().write(true))?, &running)
    }

    /// Says that no more events about the call are awaited.
    pub fn end(&mut self) {
        self.running = None;
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.running.is_none() {
            let _ = self.file.set_len(0).and_then(|()| fs::remove_file(&self.path));
        }
    }
}

impl Store {
    fn running_file(&self, key: &CallKey) -> PathBuf {
        self.folder.join("running").join(format!("{}-{}", text::hex(&key.session.0), key.call))
    }

    pub fn claim(&self, key: &CallKey) -> io::Result<Claim> {
        let path = self.running_file(key);
        let file = state::open(&path, File::options().read(true).write(true))?;
        Claim::on(path, file)
    }

    /// The claim on a call that has begun. A call that only reads has none, and costs no more than this look.
    pub fn claim_if_running(&self, key: &CallKey) -> Option<Claim> {
        Self::claim_file(self.running_file(key))
    }

    fn claim_file(path: PathBuf) -> Option<Claim> {
        let file = File::options().read(true).write(true).open(&path).ok()?;
        Claim::on(path, file).ok().filter(|claim| claim.running.is_some())
    }

    /// The claims on the calls with a snapshot that have had no end at all, the newest first. Each is taken
    /// once it is reached. With a `session`, only that session's.
    pub fn unfinished_calls(&self, session: Option<SessionKey>) -> impl Iterator<Item = Claim> + use<> {
        let prefix = session.map(|it| text::hex(&it.0)).unwrap_or_default();
        let mut files = files_in(&self.folder.join("running")).unwrap_or_default();
        files.retain(|file| {
            file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
        });
        let id_of = |file: &PathBuf| {
            let running: Running = checksum::read(&File::open(file).ok()?)?;
            running.id.filter(|_| !running.is_assumed_over)
        };
        let mut calls = Vec::from_iter(files.into_iter().filter_map(|file| Some((id_of(&file)?, file))));
        sort(&mut calls);
        calls.into_iter().rev().filter_map(|(_, file)| Self::claim_file(file))
    }
}
