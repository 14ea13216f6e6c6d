//! The folder of files that the guard keeps between calls. Only its owner can read them.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

/// Well within the hook's deadline, so that a stuck holder costs a record and not the verdict.
const PATIENCE: Duration = Duration::from_secs(2);

/// Opens a file, making it and its folder if need be.
pub fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.create(true).mode(0o600).open(path).or_else(|error| match path.parent() {
        Some(folder) if error.kind() == io::ErrorKind::NotFound => {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            options.open(path)
        }
        _ => Err(error),
    })
}

/// Tries to take a lock for as long as a call can wait.
pub fn wait_for(try_lock: impl Fn() -> Result<(), TryLockError>) -> io::Result<()> {
    let start = Instant::now();
    loop {
        match try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(_) if start.elapsed() > PATIENCE => {
                return Err(io::Error::other("another process keeps it locked"));
            }
            Err(_) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

/// The sole right to change one file. The system takes it back from a process that is killed.
pub struct Lock<'a> {
    path: &'a Path,
    _held: File,
}

impl<'a> Lock<'a> {
    pub fn on(path: &'a Path) -> io::Result<Self> {
        let file = open(&path.with_extension("lock"), File::options().write(true))?;
        wait_for(|| file.try_lock())?;
        Ok(Self { path, _held: file })
    }

    /// Readers see the old content or the new, whenever the writer or the machine stops.
    pub fn replace(&self, content: &[u8]) -> io::Result<()> {
        let draft = self.path.with_extension("new");
        let mut file = open(&draft, File::options().write(true).truncate(true))?;
        file.write_all(content)?;
        file.sync_data()?;
        fs::rename(draft, self.path)
    }
}
