//! The system's calls on Windows.

use std::borrow::Cow;
use std::fs::{self, DirEntry, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, Cursor, ErrorKind, PipeReader, Read};
use std::os::windows::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tempfile::TempPath;

use super::FileFacts;
use crate::plumbing::windows_path::WindowsPath;

pub const IGNORES_CASE: bool = true;
pub const TOP: &str = "";
pub const HOME_VARIABLE: &str = "USERPROFILE";
pub const SYSTEM_POLICY: &str = r"C:\ProgramData\sekisho\policy.toml";
pub const PROGRAM_ENDINGS: &[&str] = &[".exe", ".cmd", ""];
pub const VARIABLES_FOR_PROGRAMS: &[&str] =
    &["SYSTEMROOT", "USERPROFILE", "APPDATA", "PROGRAMDATA", "TEMP", "TMP"];

const SHARING_VIOLATION: i32 = 32;
const OPEN_LINK_ITSELF: u32 = 0x0020_0000;
const NEW_PROCESS_GROUP_WITHOUT_WINDOW: u32 = 0x0800_0200;
/// Windows counts in steps of 100 nanoseconds from 1601.
const STEPS_BEFORE_1970: i64 = 116_444_736_000_000_000;

/// A name that is not Unicode cannot be spelled, and gives a path that no file can have.
pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(str::from_utf8(bytes).unwrap_or("?"))
}

pub fn text_of(path: &Path) -> Cow<'_, str> {
    path.to_string_lossy().replace('\\', "/").into()
}

pub fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

pub fn bytes_for_git(path: &Path) -> Cow<'_, [u8]> {
    text_of(path).into_owned().into_bytes().into()
}

/// A host may say `C:\a`, `/c/a` or `/C:/a`.
pub fn path_from_host(text: &str) -> PathBuf {
    let text = text.strip_prefix('/').filter(|rest| WindowsPath::on_drive(rest).is_some()).unwrap_or(text);
    WindowsPath::parse_from_git_bash(text).spelled("/").replace('/', "\\").into()
}

/// The standard library puts `\\?\` back in front of a path that is too long without it.
fn without_prefix(path: PathBuf) -> PathBuf {
    match path.to_str().and_then(|text| text.strip_prefix(r"\\?\")) {
        Some(rest) if let Some(share) = rest.strip_prefix(r"UNC\") => format!(r"\\{share}").into(),
        Some(rest) if rest.get(1..2) == Some(":") => rest.into(),
        _ => path,
    }
}

pub fn real_path(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    path.as_ref().canonicalize().map(without_prefix)
}

/// A junction counts as a link.
pub fn read_link(path: &Path) -> Result<PathBuf, ErrorKind> {
    let is_link =
        path.parent().is_some() && path.symlink_metadata().map_err(|error| error.kind())?.is_symlink();
    if is_link {
        path.read_link().map(without_prefix).map_err(|error| error.kind())
    } else {
        Err(ErrorKind::InvalidInput)
    }
}

/// The standard library does not give a file's own number, but its date of birth also stays when it is renamed.
pub fn inode(file: &Metadata) -> u64 {
    file.creation_time()
}

/// The standard library does not count a file's names.
pub fn has_other_names(_: &Metadata) -> bool {
    false
}

pub fn modified(file: &Metadata) -> i64 {
    file.last_write_time().cast_signed().saturating_sub(STEPS_BEFORE_1970).saturating_mul(100)
}

/// The standard library does not give that date either. A copy keeps its source's date, but is born later.
pub fn changed(file: &Metadata) -> i64 {
    let born = file.creation_time().cast_signed().saturating_sub(STEPS_BEFORE_1970).saturating_mul(100);
    modified(file).max(born)
}

pub fn facts_of_entries_in(_folder: &Path) -> impl Fn(&DirEntry) -> Option<FileFacts> {
    |entry| Some((&entry.metadata().ok()?).into())
}

#[expect(clippy::disallowed_methods)]
pub fn born(_path: &Path, file: &Metadata) -> Option<std::time::SystemTime> {
    file.created().ok()
}

/// Of all permissions, Windows has only the read-only attribute in common with Unix.
pub fn mode(file: &Metadata) -> u16 {
    if file.is_dir() {
        0o755
    } else if file.permissions().readonly() {
        0o444
    } else {
        0o644
    }
}

pub fn set_mode(path: &Path, mode: u16) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}

pub fn is_executable(file: &Metadata) -> bool {
    file.is_file()
}

pub fn accounts_home() -> Option<PathBuf> {
    std::env::home_dir()
}

pub fn give_to_owner_of(_: &Path, _: &Metadata) {}

/// A folder takes its permissions from the one around it, and the guard keeps its own in the user's profile.
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn make_private_file(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.create_new(true).open(path)
}

/// Windows lets a user make a link only in Developer Mode.
pub fn make_link(to: &Path, link: &Path) -> io::Result<()> {
    if link.with_file_name(to).is_dir() {
        std::os::windows::fs::symlink_dir(to, link)
    } else {
        std::os::windows::fs::symlink_file(to, link)
    }
}

/// Nothing can take the place of a read-only file, or of one that is open. A virus scanner lets go after a moment.
/// An editor or a server does not, but often lets others write to the file.
pub fn put_in_place(draft: TempPath, place: &Path) -> io::Result<()> {
    if place.symlink_metadata().is_ok_and(|old| old.is_file() && old.permissions().readonly()) {
        set_mode(place, 0o644)?;
    }
    let mut renamed = fs::rename(&draft, place);
    for _ in 0..5 {
        if renamed.is_err() {
            thread::sleep(Duration::from_millis(40));
            renamed = fs::rename(&draft, place);
        }
    }
    if renamed.is_ok() || !place.symlink_metadata().is_ok_and(|old| old.is_file()) {
        return renamed;
    }
    let mut old = File::options().write(true).open(place).map_err(|error| match error.raw_os_error() {
        Some(SHARING_VIOLATION) => io::Error::other("another program has it open. Close that, and try again"),
        _ => error,
    })?;
    let length = io::copy(&mut File::open(&draft)?, &mut old)?;
    old.set_len(length)?;
    set_mode(place, mode(&draft.metadata()?))?;
    set_mode(&draft, 0o644)
}

pub fn open_plain(path: &Path) -> io::Result<File> {
    let is_link = path.symlink_metadata()?.is_symlink();
    // A file that OneDrive has yet to fetch is no link, and must be opened in the usual way.
    File::options().read(true).custom_flags(if is_link { OPEN_LINK_ITSELF } else { 0 }).open(path)
}

pub fn read_at(file: &File, mut bytes: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        let count = Some(file.seek_read(bytes, offset)?)
            .filter(|&count| count > 0)
            .ok_or(ErrorKind::UnexpectedEof)?;
        bytes = &mut bytes[count..];
        offset += count as u64;
    }
    Ok(())
}

pub fn write_at(file: &File, mut bytes: &[u8], mut offset: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        let count =
            Some(file.seek_write(bytes, offset)?).filter(|&count| count > 0).ok_or(ErrorKind::WriteZero)?;
        bytes = &bytes[count..];
        offset += count as u64;
    }
    Ok(())
}

/// Windows keeps everyone else from reading what is locked, so the lock is on a byte far beyond the file's end.
pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    match file_guard::try_lock(file, file_guard::Lock::Exclusive, usize::MAX / 2, 1) {
        Ok(guard) => {
            // The lock ends when the file is closed.
            std::mem::forget(guard);
            Ok(())
        }
        Err(error) if error.kind() == ErrorKind::WouldBlock => Err(TryLockError::WouldBlock),
        Err(error) => Err(TryLockError::Error(error)),
    }
}

/// Windows flushes only a file that is open for writing.
pub fn sync_file(file: &Path) -> io::Result<()> {
    File::options().write(true).open(file)?.sync_data()
}

/// NTFS writes a folder's names to its journal by itself.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn free_space(path: &Path) -> io::Result<u64> {
    fs4::available_space(path)
}

pub fn is_locked(file: &Path) -> bool {
    let alone = File::options().read(true).share_mode(0).open(file);
    alone.is_err_and(|error| error.raw_os_error() == Some(SHARING_VIOLATION))
}

pub fn lock_database(database: &Path) -> io::Result<File> {
    database.symlink_metadata()?.is_file().then_some(()).ok_or(ErrorKind::InvalidInput)?;
    File::options().read(true).write(true).share_mode(0).open(database)
}

pub fn shell(code: &str) -> Command {
    let mut shell = Command::new("cmd.exe");
    shell.args(["/d", "/s", "/c"]).raw_arg(format!("\"{code}\""));
    shell
}

pub fn detach(program: &mut Command) -> &mut Command {
    program.creation_flags(NEW_PROCESS_GROUP_WITHOUT_WINDOW)
}

/// Windows cannot wait for a pipe with a time limit, so a thread reads it and hands on the pieces.
pub struct Pipe {
    reader: JoinHandle<()>,
    pieces: mpsc::Receiver<io::Result<Vec<u8>>>,
    piece: Cursor<Vec<u8>>,
}

impl Pipe {
    pub fn new(mut pipe: PipeReader) -> io::Result<Self> {
        const PIECE: u64 = 16 << 10;
        let (sender, pieces) = mpsc::sync_channel(16);
        let reader = thread::Builder::new().spawn(move || {
            loop {
                let mut piece = Vec::new();
                let read = (&mut pipe).take(PIECE).read_to_end(&mut piece).map(|_| piece);
                let is_last = !read.as_ref().is_ok_and(|piece| piece.len() as u64 == PIECE);
                if sender.send(read).is_err() || is_last {
                    return;
                }
            }
        })?;
        Ok(Self { reader, pieces, piece: Cursor::default() })
    }

    pub fn read_before(&mut self, buffer: &mut [u8], until: Instant) -> io::Result<usize> {
        let time_left = until.saturating_duration_since(Instant::now());
        if time_left.is_zero() && !self.reader.is_finished() {
            return Err(ErrorKind::TimedOut.into());
        }
        if self.piece.position() == self.piece.get_ref().len() as u64 {
            self.piece = match self.pieces.recv_timeout(time_left) {
                Ok(piece) => Cursor::new(piece?),
                Err(RecvTimeoutError::Timeout) => return Err(ErrorKind::TimedOut.into()),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            };
        }
        self.piece.read(buffer)
    }
}

/// The standard library does not tell.
pub fn parent_process() -> Option<u32> {
    None
}

pub fn survive_limit_on_files() {}

pub fn limit_on_stack() -> Option<u64> {
    Some(1 << 20)
}
