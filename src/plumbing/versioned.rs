//! A JSON file in the state folder, with the version of its format at the top: `{"version": 1, …}`.

use std::io::{self, ErrorKind};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::state::Lock;

/// The fields of `T` stand beside `version`.
pub struct VersionedFile<T> {
    path: PathBuf,
    version: u32,
    contents: PhantomData<T>,
}

#[derive(Deserialize)]
struct Header {
    version: u32,
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    contents: &'a T,
}

impl<T: Serialize + DeserializeOwned> VersionedFile<T> {
    pub fn new(path: PathBuf, version: u32) -> Self {
        Self { path, version, contents: PhantomData }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Gives nothing if there is no such file. A file of another version is an error.
    pub fn read(&self) -> Result<Option<T>> {
        let path = self.path.display();
        match read_regular_file(&self.path) {
            Ok(bytes) => {
                let contents = self.parse(&bytes);
                contents
                    .map(Some)
                    .with_context(|| format!("cannot read {path}; move it away to start afresh"))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).context(format!("cannot read {path}")),
        }
    }

    fn parse(&self, bytes: &[u8]) -> Result<T> {
        let Header { version } = serde_json::from_slice(bytes)?;
        ensure!(version == self.version, "another version of sekisho wrote it (format {version})");
        Ok(serde_json::from_slice(bytes)?)
    }

    pub fn write(&self, contents: &T) -> Result<()> {
        self.replace(&self.lock()?, contents)
    }

    /// Reads, changes and writes the file under its lock. Nothing is written if `change` fails.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> Result<R>) -> Result<R>
    where
        T: Default,
    {
        let lock = self.lock()?;
        let mut contents = self.read()?.unwrap_or_default();
        let result = change(&mut contents)?;
        self.replace(&lock, &contents)?;
        Ok(result)
    }

    fn lock(&self) -> Result<Lock<'_>> {
        Lock::on(&self.path).with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn replace(&self, lock: &Lock, contents: &T) -> Result<()> {
        let bytes = serde_json::to_vec(&Versioned { version: self.version, contents })?;
        lock.replace(&bytes).with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Opening a named pipe would wait for ever.
fn read_regular_file(path: &Path) -> io::Result<Vec<u8>> {
    if path.metadata()?.is_file() {
        std::fs::read(path)
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}
