//! Copies of policy files that the guard keeps: the last good version of each, and the trusted one.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::File;
use crate::machine::Machine;
use crate::state::Lock;

const VERSION: u32 = 1;

#[derive(Clone, Copy)]
pub enum Shelf {
    LastGood,
    Trusted,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u32,
    path: String,
    pub text: String,
    /// For each regex in the text, in order, what `Expression::needles` gives.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needles: Vec<Vec<String>>,
}

impl Shelf {
    fn place(self, file: &Path, machine: &Machine) -> PathBuf {
        let digest = Sha256::digest(file.as_os_str().as_encoded_bytes());
        let name: String = digest.iter().take(16).map(|byte| format!("{byte:02x}")).collect();
        let folder = match self {
            Self::LastGood => "last-good",
            Self::Trusted => "trusted",
        };
        machine.state().join(folder).join(name).with_extension("json")
    }

    pub fn read(self, file: &Path, machine: &Machine) -> Option<String> {
        Some(self.record(file, machine)?.text)
    }

    pub(super) fn record(self, file: &Path, machine: &Machine) -> Option<Record> {
        let record: Record = serde_json::from_slice(&std::fs::read(self.place(file, machine)).ok()?).ok()?;
        (record.version == VERSION).then_some(record)
    }

    pub fn write(self, file: &Path, text: &str, machine: &Machine) -> io::Result<()> {
        let parsed = File::parse(text, file, true).unwrap_or_default();
        let needles = parsed.expressions().map(|expression| expression.needles().to_vec()).collect();
        let record = Record {
            version: VERSION,
            path: file.to_string_lossy().into_owned(),
            text: text.into(),
            needles,
        };
        Lock::on(&self.place(file, machine))?.replace(&serde_json::to_vec(&record)?)
    }

    pub fn remove(self, file: &Path, machine: &Machine) -> io::Result<()> {
        std::fs::remove_file(self.place(file, machine))
    }
}
