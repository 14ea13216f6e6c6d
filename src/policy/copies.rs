//! Copies of policy files that the guard keeps: the last good version of each, and the trusted one.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::plumbing::{Machine, versioned::VersionedFile};

const VERSION: u32 = 1;

/// Which copy of a policy file is meant.
#[derive(Clone, Copy)]
pub enum PolicyCopy {
    /// The latest version that had no mistake.
    LastGood,
    /// The version that `sekisho trust` accepted.
    Trusted,
}

#[derive(Serialize, Deserialize)]
struct Record {
    path: String,
    text: String,
}

/// Where in one of the state's folders the copy of a file is kept.
pub fn place(folder: &str, file: &Path, machine: &Machine) -> PathBuf {
    let digest = Sha256::digest(file.as_os_str().as_encoded_bytes());
    let name = digest.iter().take(16).fold(0_u128, |name, &byte| name << 8 | u128::from(byte));
    machine.state().join(folder).join(format!("{name:032x}"))
}

impl PolicyCopy {
    fn folder(self) -> &'static str {
        match self {
            Self::LastGood => "last-good",
            Self::Trusted => "trusted",
        }
    }

    fn stored_file(self, file: &Path, machine: &Machine) -> VersionedFile<Record> {
        VersionedFile::new(place(self.folder(), file, machine).with_extension("json"), VERSION)
    }

    /// Most people have no such copy, and asking this is quicker than working out a file's name.
    pub fn has_any(self, machine: &Machine) -> bool {
        machine.state().join(self.folder()).exists()
    }

    /// The text of the copy. One that cannot be read counts as absent.
    pub fn read(self, file: &Path, machine: &Machine) -> Option<String> {
        self.has_any(machine).then(|| Some(self.stored_file(file, machine).read().ok()??.text))?
    }

    pub fn write(self, file: &Path, text: &str, machine: &Machine) -> Result<()> {
        self.stored_file(file, machine)
            .write(&Record { path: file.to_string_lossy().into_owned(), text: text.into() })
    }

    pub fn remove(self, file: &Path, machine: &Machine) -> io::Result<()> {
        std::fs::remove_file(self.stored_file(file, machine).path())
    }
}
