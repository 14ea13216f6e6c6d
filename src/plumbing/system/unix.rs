//! The system's calls on Linux and macOS.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder, DirEntry, File, Metadata, OpenOptions, Permissions, TryLockError};
use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Instant, SystemTime};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{AtFlags, FileType, FlockOperation, Mode, OFlags};
use rustix::process::{Flock, FlockType, Resource, getrlimit};
use tempfile::TempPath;

use super::FileFacts;

/// Whether `Notes.md` and `notes.md` usually name the same file.
pub const IGNORES_CASE: bool = cfg!(target_os = "macos");
/// Every whole path starts with this one.
pub const TOP: &str = "/";
pub const HOME_VARIABLE: &str = "HOME";
pub const SYSTEM_POLICY: &str = "/etc/sekisho/policy.toml";
/// What may follow a program's name in the name of its file.
pub const PROGRAM_ENDINGS: &[&str] = &[""];
/// No program runs properly without these variables.
pub const VARIABLES_FOR_PROGRAMS: &[&str] = &[];

/// The path that these bytes spell, as git prints it or the store keeps it.
pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// A path as text with forward slashes, which is how lists of names and shells spell it.
pub fn text_of(path: &Path) -> Cow<'_, str> {
    path.to_string_lossy()
}

pub fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

/// A relative path as git spells it.
pub fn bytes_for_git(path: &Path) -> Cow<'_, [u8]> {
    bytes_of(path).into()
}

/// A folder that a host names in a payload or a variable.
pub fn path_from_host(text: &str) -> PathBuf {
    text.into()
}

/// The path without links, and with each name as the disk has it.
pub fn real_path(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    path.as_ref().canonicalize()
}

/// Where a link leads. The error is `InvalidInput` for a file that is no link.
pub fn read_link(path: &Path) -> Result<PathBuf, ErrorKind> {
    path.read_link().map_err(|error| error.kind())
}

/// A number that stays with a file when the file is renamed.
pub fn inode(file: &Metadata) -> u64 {
    file.ino()
}

/// Whether a file is a hard link, and so also lies at some other path.
pub fn has_other_names(file: &Metadata) -> bool {
    file.nlink() > 1
}

/// When a file was last written, in nanoseconds since 1970. Programs such as `tar` set this date freely.
pub fn modified(file: &Metadata) -> i64 {
    nanoseconds(file.mtime(), file.mtime_nsec())
}

/// When a file was last written, renamed or given another mode. No program can set this date.
pub fn changed(file: &Metadata) -> i64 {
    nanoseconds(file.ctime(), file.ctime_nsec())
}

/// A function that gives the facts of any entry in a folder, without following links.
///
/// It looks each name up in the open folder. With musl, `DirEntry::metadata` follows the whole path for every entry,
/// which is slower.
#[allow(clippy::unnecessary_cast, reason = "the types of these fields differ from system to system")]
pub fn facts_of_entries_in(folder: &Path) -> impl Fn(&DirEntry) -> Option<FileFacts> {
    let open = move || rustix::fs::open(folder, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty());
    let folder = LazyCell::new(open);
    move |entry| {
        let Ok(folder) = &*folder else { return Some((&entry.metadata().ok()?).into()) };
        let file = rustix::fs::statat(folder, entry.file_name(), AtFlags::SYMLINK_NOFOLLOW).ok()?;
        let kind = FileType::from_raw_mode(file.st_mode);
        Some(FileFacts {
            is_file_or_link: kind.is_file() || kind.is_symlink(),
            size: file.st_size as u64,
            modified: nanoseconds(file.st_mtime as i64, file.st_mtime_nsec as i64),
            changed: nanoseconds(file.st_ctime as i64, file.st_ctime_nsec as i64),
            inode: file.st_ino as u64,
            mode: (file.st_mode & 0o777) as u16,
        })
    }
}

fn nanoseconds(seconds: i64, rest: i64) -> i64 {
    seconds.saturating_mul(1_000_000_000).saturating_add(rest)
}

/// When a file was made, if its file system records that. `file` is what has been found at `path`.
#[cfg(not(target_env = "musl"))]
#[expect(clippy::disallowed_methods)]
pub fn born(_path: &Path, file: &Metadata) -> Option<SystemTime> {
    file.created().ok()
}

/// With musl, the standard library does not ask the kernel for this date.
#[cfg(target_env = "musl")]
pub fn born(path: &Path, file: &Metadata) -> Option<SystemTime> {
    use rustix::fs::{CWD, StatxFlags, statx};

    let flags = if file.is_symlink() { AtFlags::SYMLINK_NOFOLLOW } else { AtFlags::empty() };
    let found = statx(CWD, path, flags, StatxFlags::BTIME).ok()?;
    let date = (found.stx_mask & StatxFlags::BTIME.bits() != 0).then_some(found.stx_btime)?;
    SystemTime::UNIX_EPOCH.checked_add(std::time::Duration::new(date.tv_sec.try_into().ok()?, date.tv_nsec))
}

/// A file's permissions, such as `0o644`.
pub fn mode(file: &Metadata) -> u16 {
    (file.mode() & 0o777) as u16
}

pub fn set_mode(path: &Path, mode: u16) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(u32::from(mode & 0o777)))
}

pub fn is_executable(file: &Metadata) -> bool {
    file.is_file() && mode(file) & 0o111 != 0
}

/// The home that the user's account has. On Linux the C library's lookup loads plug-ins, which can crash a static
/// program, so the file is read here.
pub fn accounts_home() -> Option<PathBuf> {
    if !cfg!(target_os = "linux") {
        return std::env::home_dir();
    }
    let user = Path::new("/proc/self").metadata().ok()?.uid().to_string();
    let accounts = fs::read("/etc/passwd").ok()?;
    let accounts = String::from_utf8_lossy(&accounts);
    accounts.lines().find(|line| line.split(':').nth(2) == Some(&user))?.split(':').nth(5).map(Into::into)
}

/// Gives a file to the owner of another. Only root can, and only root needs to, so a failure is no error.
pub fn give_to_owner_of(path: &Path, other: &Metadata) {
    let _ = std::os::unix::fs::lchown(path, Some(other.uid()), Some(other.gid()));
}

/// Makes a folder that only its owner can open.
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

/// Makes a file that only its owner can read. It fails if the file exists.
pub fn make_private_file(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.create_new(true).mode(0o600).open(path)
}

pub fn make_link(to: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(to, link)
}

/// Puts a finished file where it belongs, in place of any that is there.
pub fn put_in_place(draft: TempPath, place: &Path) -> io::Result<()> {
    Ok(draft.persist(place)?)
}

/// Opens a file without following a link or waiting on a pipe, in case one has just taken its place.
pub fn open_plain(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Takes the sole lock on a file until it is closed. Whoever does not ask for the lock can still use the file.
pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    file.try_lock()
}

/// Makes sure that what is in a file outlasts a power cut.
pub fn sync_file(file: &Path) -> io::Result<()> {
    File::open(file)?.sync_data()
}

/// Makes sure that the names in a folder outlast a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// How many bytes this user may still write to the disk that holds a path.
pub fn free_space(path: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(path)?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// Whether another process holds a lock on a file, as one does that has a database with a log open.
pub fn is_locked(file: &Path) -> bool {
    let wanted = Flock::from(FlockType::WriteLock);
    let has_lock = |file: File| matches!(rustix::process::fcntl_getlk(&file, &wanted), Ok(Some(_)));
    file.is_file() && File::open(file).is_ok_and(has_lock)
}

/// Opens a database that no program is using, and keeps SQLite out of it for as long as it stays open.
pub fn lock_database(database: &Path) -> io::Result<File> {
    let flags = OFlags::RDWR | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(database, flags, Mode::empty())?);
    let is_plain = file.metadata().map(|it| it.is_file() && it.nlink() == 1)?;
    is_plain.then_some(()).ok_or(ErrorKind::InvalidInput)?;
    rustix::fs::fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive)?;
    Ok(file)
}

/// The system's shell, set to run a line of code.
pub fn shell(code: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", code]);
    shell
}

/// Lets a program go on when a host ends the hook together with its children.
pub fn detach(program: &mut Command) -> &mut Command {
    program.process_group(0)
}

/// What another program prints, for a reader that cannot wait for ever.
pub struct Pipe(PipeReader);

impl Pipe {
    pub fn new(reader: PipeReader) -> io::Result<Self> {
        Ok(Self(reader))
    }

    /// Fails with `TimedOut` from `until` on, unless the program has printed all by then.
    pub fn read_before(&mut self, buffer: &mut [u8], until: Instant) -> io::Result<usize> {
        let time_left = until.saturating_duration_since(Instant::now());
        let mut pipes = [PollFd::new(&self.0, PollFlags::IN)];
        let is_ready = poll(&mut pipes, Some(&time_left.try_into().map_err(io::Error::other)?))? > 0;
        let is_closed = pipes[0].revents().contains(PollFlags::HUP);
        match is_closed || (is_ready && !time_left.is_zero()) {
            true => self.0.read(buffer),
            false => Err(ErrorKind::TimedOut.into()),
        }
    }
}

pub fn parent_process() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

/// Under `ulimit -f`, a write that goes too far ends the process. After this, such a write only fails.
pub fn survive_limit_on_files() {
    if getrlimit(Resource::Fsize).current.is_some() {
        let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::new(false.into()));
    }
}

/// The most bytes that the main thread's stack may take, if there is a limit.
pub fn limit_on_stack() -> Option<u64> {
    getrlimit(Resource::Stack).current
}
