//! Copies of policy files that the guard keeps: the last good version of each, and the trusted one.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::plumbing::{Machine, state::Lock};

const VERSION: u32 = 1;

#[derive(Clone, Copy)]
pub enum Shelf {
    LastGood,
    Trusted,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    path: String,
    text: String,
}

/// Where in one of the state's folders the copy of a file is kept.
pub fn place(folder: &str, file: &Path, machine: &Machine) -> PathBuf {
    let digest = Sha256::digest(file.as_os_str().as_encoded_bytes());
    let name = digest.iter().take(16).fold(0_u128, |name, &byte| name << 8 | u128::from(byte));
    machine.state().join(folder).join(format!("{name:032x}"))
}

impl Shelf {
    fn place(self, file: &Path, machine: &Machine) -> PathBuf {
        let folder = match self {
            Self::LastGood => "last-good",
            Self::Trusted => "trusted",
        };
        place(folder, file, machine).with_extension("json")
    }

    pub fn read(self, file: &Path, machine: &Machine) -> Option<String> {
        let record: Record = serde_json::from_slice(&std::fs::read(self.place(file, machine)).ok()?).ok()?;
        (record.version == VERSION).then_some(record.text)
    }

    pub fn write(self, file: &Path, text: &str, machine: &Machine) -> io::Result<()> {
        let record =
            Record { version: VERSION, path: file.to_string_lossy().into_owned(), text: text.into() };
        Lock::on(&self.place(file, machine))?.replace(&serde_json::to_vec(&record)?)
    }

    pub fn remove(self, file: &Path, machine: &Machine) -> io::Result<()> {
        std::fs::remove_file(self.place(file, machine))
    }
}
