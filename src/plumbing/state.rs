//! The folder of files that the guard keeps between calls. Only its owner can read them.

use std::fs::{self, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::deadline::Stage;
use super::system;

/// Well within the hook's deadline, so that a stuck holder costs a record and not the verdict.
const PATIENCE: Duration = Duration::from_secs(2);

/// Opens a file, making it and its folder if need be.
pub fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    match options.open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => match create(path, options.clone()) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => options.open(path),
            created => created,
        },
        opened => opened,
    }
}

/// Makes a file that does not exist yet, and its folder if need be.
pub fn create(path: &Path, mut options: OpenOptions) -> io::Result<File> {
    let folder = make_folder(path.parent().ok_or(ErrorKind::NotFound)?)?;
    let file = system::make_private_file(path, &mut options)?;
    system::give_to_owner_of(path, &folder);
    Ok(file)
}

/// Makes a folder if need be. Whatever is made goes to the owner of the folder around it,
/// so that `sudo sekisho approve` leaves nothing that the user cannot write. Only root can give a file away.
pub fn make_folder(folder: &Path) -> io::Result<Metadata> {
    folder.metadata().or_else(|_| {
        let above = make_folder(folder.parent().ok_or(ErrorKind::NotFound)?)?;
        match system::make_private_folder(folder) {
            Ok(()) => system::give_to_owner_of(folder, &above),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
        folder.metadata()
    })
}

/// Tries to take a lock for as long as a call can wait.
pub fn wait_for(try_lock: impl Fn() -> Result<(), TryLockError>) -> io::Result<()> {
    wait_until((Instant::now() + PATIENCE).min(Stage::Locks.end()), try_lock)
}

pub fn wait_until(until: Instant, try_lock: impl Fn() -> Result<(), TryLockError>) -> io::Result<()> {
    // Most locks are held for some microseconds.
    let mut pause = Duration::from_micros(100);
    loop {
        match try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(_) if Instant::now() > until => {
                return Err(io::Error::other("another process keeps it locked"));
            }
            Err(_) => std::thread::sleep(pause),
        }
        pause = (2 * pause).min(Duration::from_millis(2));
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

    pub fn replace(&self, content: &[u8]) -> io::Result<()> {
        replace(self.path, content)
    }
}

/// Readers see the old content or the new, whenever the writer or the machine stops. The caller holds a lock.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let draft = path.with_extension("new");
    let _ = fs::remove_file(&draft);
    let mut file = create(&draft, File::options().write(true).clone())?;
    file.write_all(content)?;
    file.sync_data()?;
    fs::rename(draft, path)
}
