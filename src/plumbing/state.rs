//! The folder of files that the guard keeps between calls. Only its owner can read them.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown, lchown};
use std::path::Path;
use std::time::{Duration, Instant};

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

fn create(path: &Path, mut options: OpenOptions) -> io::Result<File> {
    let folder = folder_of(path)?;
    let file = options.create_new(true).mode(0o600).open(path)?;
    let _ = fchown(&file, Some(folder.uid()), Some(folder.gid()));
    Ok(file)
}

/// The folder that a path is in, made if need be. Whatever is made goes to the owner of the folder around it,
/// so that `sudo sekisho approve` leaves nothing that the user cannot write. Only root can give a file away.
fn folder_of(path: &Path) -> io::Result<Metadata> {
    let folder = path.parent().ok_or(ErrorKind::NotFound)?;
    folder.metadata().or_else(|_| {
        let above = folder_of(folder)?;
        match DirBuilder::new().mode(0o700).create(folder) {
            Ok(()) => drop(lchown(folder, Some(above.uid()), Some(above.gid()))),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
        folder.metadata()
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
        let _ = fs::remove_file(&draft);
        let mut file = create(&draft, File::options().write(true).clone())?;
        file.write_all(content)?;
        file.sync_data()?;
        fs::rename(draft, self.path)
    }
}
