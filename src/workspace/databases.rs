//! Which files make up one database. A part without the others is useless, and a part from another moment
//! corrupts the rest.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::names::name;
use crate::plumbing::Names;
use crate::plumbing::system::{self, is_locked};

const DATABASES: Names =
    Names("*.db *.sqlite *.sqlite3 *.db3 *.duckdb *.rdb *.aof *.mdb *.realm *.tfstate PG_VERSION ibdata1");
const FOR_TESTS: Names = Names("Thumbs.db test.* test_* *_test.* *-test.*");

const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
const JOURNAL_MAGIC: &[u8] = b"\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
/// The length of the header of a SQLite database. It holds a count of the commits.
pub const HEADER: usize = 100;
/// The length of the header of a write-ahead log. It changes each time that SQLite starts the log over.
pub const LOG_HEADER: usize = 32;
/// No more of a log than this is looked through. SQLite starts one over at about 4 MB.
const MAX_LOG: u64 = 64 << 20;

/// With a journal beside it, a database that was written this recently is in the middle of a commit.
const COMMIT: Duration = Duration::from_millis(20);

/// A file that lies beside a database, under the database's name with an ending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SideFile {
    /// The write-ahead log. It holds committed rows that the database itself does not have yet.
    Log,
    /// The old pages that undo a transaction which was cut short.
    Journal,
    /// An index of the log, which SQLite makes again.
    Index,
}

/// DuckDB's log is the one with a dot.
const ENDINGS: [(&str, SideFile); 4] = [
    ("-wal", SideFile::Log),
    (".wal", SideFile::Log),
    ("-journal", SideFile::Journal),
    ("-shm", SideFile::Index),
];

/// Whether a name is that of a database, or of a part that holds its data, that is not meant for tests.
pub fn is_database(path: &Path) -> bool {
    let is_one = |main: &Path| has_database_name(main) && !FOR_TESTS.has(&name(main));
    match split_side_file(path) {
        Some((_, SideFile::Index)) => false,
        Some((main, _)) => is_one(&main),
        None => is_one(path),
    }
}

pub fn has_database_name(path: &Path) -> bool {
    DATABASES.has(&name(path))
}

/// By the name alone: `app.db-wal` is the log of `app.db`.
fn split_side_file(path: &Path) -> Option<(PathBuf, SideFile)> {
    let name = path.file_name()?.as_encoded_bytes();
    ENDINGS.into_iter().find_map(|(ending, kind)| {
        let main = name.strip_suffix(ending.as_bytes()).filter(|main| !main.is_empty())?;
        Some((path.with_file_name(system::path_of(main)), kind))
    })
}

/// The database that a file belongs to, if it is a side file. A person may keep `travel` and `travel-journal`
/// side by side, so for such an ending the name or the contents must show that it is a database's.
pub fn database_of(path: &Path) -> Option<(PathBuf, SideFile)> {
    // SQLite makes its index in pieces of 32 KiB.
    let is_index = || path.metadata().is_ok_and(|it| it.len() > 0 && it.len().is_multiple_of(32 << 10));
    let is_telling = || name(path).ends_with("-wal") || (name(path).ends_with("-shm") && is_index());
    split_side_file(path).filter(|(main, _)| {
        is_telling() || has_database_name(main) || is_sqlite(main) || start_of(path, 8) == JOURNAL_MAGIC
    })
}

/// The names that the side files of a database would have.
pub fn side_file_names(database: &Path) -> [(PathBuf, SideFile); 4] {
    ENDINGS.map(|(ending, kind)| {
        let mut file = database.as_os_str().to_owned();
        file.push(ending);
        (file.into(), kind)
    })
}

/// The side files of a database that are on the disk.
pub fn side_files(database: &Path) -> Vec<(PathBuf, SideFile)> {
    let is_there = |file: &Path| file.symlink_metadata().is_ok_and(|it| it.is_file());
    side_file_names(database)
        .into_iter()
        .filter(|(file, _)| is_there(file) && database_of(file).is_some())
        .collect()
}

/// Whether a side file holds anything that its database needs. SQLite blanks the start of a journal that does not.
pub fn holds_data(file: &Path, kind: SideFile) -> bool {
    match kind {
        SideFile::Log => file.metadata().is_ok_and(|it| it.len() > 0),
        SideFile::Journal => start_of(file, 1).first().is_some_and(|&byte| byte != 0),
        SideFile::Index => false,
    }
}

/// A database's own file, and then the side files that it needs.
pub fn files_of_database(main: &Path) -> Vec<PathBuf> {
    let needed = side_files(main).into_iter().filter(|(file, kind)| holds_data(file, *kind));
    [main.to_path_buf()].into_iter().chain(needed.map(|(file, _)| file)).collect()
}

/// The first bytes of a regular file, or none if it cannot be read.
pub fn start_of(file: &Path, length: usize) -> Vec<u8> {
    let mut start = Vec::new();
    if file.is_file() {
        let _ = File::open(file).and_then(|it| it.take(length as u64).read_to_end(&mut start));
    }
    start
}

pub fn is_sqlite(file: &Path) -> bool {
    start_of(file, SQLITE_MAGIC.len()) == SQLITE_MAGIC
}

/// A number in one of SQLite's headers.
fn number(bytes: &[u8], at: usize, length: usize) -> Option<u64> {
    Some(bytes.get(at..at + length)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

/// How many bytes of a SQLite database are in use. The file does not shrink when rows are deleted, but its
/// header counts the free pages. A `log` may have a newer header than the file.
pub fn bytes_in_use(header: &[u8], log: Option<impl Read>) -> Option<u64> {
    if !header.starts_with(SQLITE_MAGIC) {
        return None;
    }
    // The largest page size does not fit its field, and is written as 1.
    let page_size = number(header, 16, 2).map(|size| if size == 1 { 65_536 } else { size })?;
    let newer = log.and_then(|log| last_header_in(log, page_size));
    let header = newer.as_deref().unwrap_or(header);
    Some(number(header, 28, 4)?.saturating_sub(number(header, 36, 4)?) * page_size)
}

/// The same for a database on the disk.
pub fn bytes_in_use_at(database: &Path) -> Option<u64> {
    let header = start_of(database, HEADER);
    let sides = if header.starts_with(SQLITE_MAGIC) { side_files(database) } else { Vec::new() };
    bytes_in_use(
        &header,
        sides.iter().find(|it| it.1 == SideFile::Log).and_then(|(log, _)| File::open(log).ok()),
    )
}

/// The database's header as the last commit in a log has it. Each frame of the log is a page behind 24 bytes:
/// the page's number, a size if the frame ends a commit, and the log's own salt unless the frame is a stale one.
fn last_header_in(log: impl Read, page_size: u64) -> Option<Vec<u8>> {
    let mut log = BufReader::with_capacity(256 << 10, log.take(MAX_LOG));
    let mut start = [0; LOG_HEADER];
    log.read_exact(&mut start).ok()?;
    let mut frame = vec![0; 24 + usize::try_from(page_size).ok()?];
    let mut pending = None;
    let mut committed = None;
    while log.read_exact(&mut frame).is_ok() && frame[8..16] == start[16..24] {
        if number(&frame, 0, 4) == Some(1) {
            pending = frame.get(24..24 + HEADER).map(<[u8]>::to_vec);
        }
        if number(&frame, 4, 4) != Some(0) {
            committed = pending.take().or(committed);
        }
    }
    committed
}

/// A database that is a folder of files.
#[derive(Clone, Debug)]
pub struct DatabaseFolder {
    pub path: PathBuf,
    /// The paths below the folder that belong to it.
    members: Names<'static>,
}

/// The name of a file that marks such a folder, and the folder's members. LevelDB and RocksDB may share
/// theirs with other files. PostgreSQL, MySQL and MongoDB do not.
const MARKERS: [(&str, Names); 4] = [
    ("MANIFEST-0*", Names("CURRENT MANIFEST-0* OPTIONS-0* 0*.log 0*.ldb 0*.sst 0*.blob")),
    ("PG_VERSION", Names("*")),
    ("ibdata1", Names("*")),
    ("WiredTiger", Names("*")),
];
/// A person edits these, or they say that a server is running.
const NO_MEMBERS: Names = Names("*.conf *.cnf *.pid *.lock .git*");

impl DatabaseFolder {
    pub fn is_marker(name: &Path) -> bool {
        name.to_str().is_some_and(|name| MARKERS.iter().any(|(marker, _)| Names(marker).has(name)))
    }

    pub fn marked_by(file: &Path) -> Option<Self> {
        let (_, members) = MARKERS.into_iter().find(|(marker, _)| Names(marker).has(&name(file)))?;
        Some(Self { path: file.parent()?.into(), members })
    }

    pub fn has(&self, file: &Path) -> bool {
        let below = file.strip_prefix(&self.path).ok().and_then(Path::to_str);
        below.is_some_and(|below| self.members.has(below) && !NO_MEMBERS.has(below))
    }

    /// The same kind of database in another folder.
    pub fn at(&self, path: PathBuf) -> Self {
        Self { path, members: self.members }
    }

    pub fn is_in_use(&self) -> bool {
        self.path.join("postmaster.pid").exists()
            || ["LOCK", "ibdata1", "mongod.lock"].iter().any(|file| is_locked(&self.path.join(file)))
    }
}

/// What must be the same before and after a database is read, for the copy to be sound.
#[derive(PartialEq)]
pub enum Generation {
    /// While SQLite's log has one header it only grows, and it holds every page that a checkpoint may have
    /// written to the database meanwhile. So a writer may go on.
    Log(Vec<u8>),
    /// Without such a log, nothing may change.
    Files(Vec<FileGeneration>),
}

#[derive(PartialEq)]
pub struct FileGeneration {
    path: PathBuf,
    size: u64,
    modified: i64,
    /// It shows a commit that came within one tick of the file system's clock.
    header: Vec<u8>,
}

impl Generation {
    /// Nothing while a commit is being written into the database.
    pub fn of(main: &Path) -> Option<Self> {
        let sides = side_files(main);
        let side = |wanted| sides.iter().find(|(file, kind)| *kind == wanted && holds_data(file, *kind));
        let log = side(SideFile::Log).map(|(file, _)| start_of(file, LOG_HEADER));
        if let Some(header) = log.filter(|header| header.len() == LOG_HEADER && is_sqlite(main)) {
            return Some(Self::Log(header));
        }
        let since_last_write = main.metadata().and_then(|it| it.modified()).ok()?.elapsed();
        if side(SideFile::Journal).is_some() && since_last_write.is_ok_and(|span| span < COMMIT) {
            return None;
        }
        let describe = |path: PathBuf| {
            let file = path.symlink_metadata().ok()?;
            let header = start_of(&path, HEADER);
            Some(FileGeneration { path, size: file.len(), modified: system::modified(&file), header })
        };
        files_of_database(main).into_iter().map(describe).collect::<Option<_>>().map(Self::Files)
    }
}
