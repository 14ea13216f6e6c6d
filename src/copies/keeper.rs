//! Puts files in the store, within the limits of one copy.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::allowance::Allowance;
use super::{Form, Wanted};
use crate::policy::Keep;
use crate::store::{
    Content, Draft, Kept, LeftOut, Name, Record, Role, Room, Seen, Stamp, Store, Version, content_of,
    open_plain,
};
use crate::workspace::Workspace;
use crate::workspace::databases::{
    HEADER, LOG_HEADER, SideFile, holds_data, is_sqlite, side_files, start_of,
};

/// How often a file is read while a program keeps changing it, and how long the pause between two tries is.
const ATTEMPTS: usize = 12;
const PAUSE: Duration = Duration::from_millis(3);
pub const DISK_FULL: &str = "the disk is nearly full";

pub struct Keeper<'a> {
    store: &'a Store,
    workspace: &'a Workspace<'a>,
    allowance: Allowance<'a>,
    /// Files that need not be read again while they are unchanged.
    earlier: BTreeMap<(&'a Path, bool), &'a Kept>,
    until: Instant,
    /// The space that the copy's new contents take.
    pub taken: u64,
    room: Option<Room>,
    /// The first bad luck that kept work out of the copy.
    pub trouble: Option<io::Error>,
}

/// Why a file is left out.
enum Refusal {
    /// The policy or the file itself is in the way.
    Limit(String),
    Trouble(io::Error),
    ChangedMeanwhile,
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Trouble(error)
    }
}

/// A file that has been read, with its content if the store does not have that yet.
type Reading = (Kept, Option<Draft>);

impl<'a> Keeper<'a> {
    pub fn new(
        store: &'a Store,
        workspace: &'a Workspace,
        limits: &'a Keep,
        earlier: &'a [Kept],
        until: Instant,
    ) -> Self {
        let earlier = earlier.iter().map(|kept| ((&*kept.path, kept.is_staged()), kept)).collect();
        let allowance = Allowance::new(limits);
        Self { store, workspace, allowance, earlier, until, taken: 0, room: None, trouble: None }
    }

    /// Adds a file to the record, or to what the record leaves out. A database is added whole or not at all.
    pub fn keep(&mut self, wanted: &Wanted, record: &mut Record) {
        let why = match self.read_patiently(wanted).and_then(|readings| self.adopt(wanted, readings)) {
            Ok(kept) => return record.files.extend(kept),
            Err(Refusal::Limit(why)) => why,
            Err(Refusal::ChangedMeanwhile) => "a program kept changing it while it was read".into(),
            Err(Refusal::Trouble(error)) => {
                let why = error.to_string();
                self.trouble = self.trouble.take().or((wanted.role != Role::Spare).then_some(error));
                why
            }
        };
        let seen = Seen::of(&wanted.path, wanted.is_secret).filter(|_| wanted.form != Form::Staged);
        record.left_out.push(LeftOut { path: Name(wanted.path.clone()), why, role: Some(wanted.role), seen });
    }

    fn read_patiently(&mut self, wanted: &Wanted) -> Result<Vec<Reading>, Refusal> {
        for _ in 0..ATTEMPTS {
            match self.read(wanted) {
                Err(Refusal::ChangedMeanwhile) => std::thread::sleep(PAUSE),
                read => return read,
            }
        }
        Err(Refusal::ChangedMeanwhile)
    }

    fn adopt(&mut self, wanted: &Wanted, readings: Vec<Reading>) -> Result<Vec<Kept>, Refusal> {
        let mut all = Vec::new();
        for (kept, draft) in readings {
            self.taken += draft.map_or(Ok(0), |draft| self.store.adopt(draft))?;
            self.allowance.count(wanted, kept.size());
            all.push(kept);
        }
        Ok(all)
    }

    fn read(&mut self, wanted: &Wanted) -> Result<Vec<Reading>, Refusal> {
        let path = wanted.path.as_path();
        if wanted.form == Form::Staged {
            return self.read_staged(wanted).map(Vec::from_iter);
        }
        // Nothing is kept of a pipe, a socket, a device, a folder or a file that is not there.
        let Some(file) = path.symlink_metadata().ok().filter(|it| it.is_file() || it.is_symlink()) else {
            return Ok(Vec::new());
        };
        let (stamp, mode) = (Stamp::of(&file), file.permissions().mode() & 0o777);
        self.admit(wanted, &[stamp.size])?;
        if file.is_symlink() {
            let link = Content::Link(Name(path.read_link()?));
            return Ok(vec![(kept(wanted, path, link, mode, Version::Disk(stamp)), None)]);
        }
        let unchanged = self.unchanged(wanted, path, &stamp);
        match unchanged {
            _ if wanted.form == Form::Database => self.read_database(wanted),
            Some(content) => Ok(vec![(kept(wanted, path, content, mode, Version::Disk(stamp)), None)]),
            None if is_sqlite(path) => self.read_database(wanted),
            None => self.read_steady(wanted),
        }
    }

    fn admit(&self, wanted: &Wanted, sizes: &[u64]) -> Result<(), Refusal> {
        self.allowance.refuses(wanted, sizes).map_or(Ok(()), |why| Err(Refusal::Limit(why)))
    }

    /// The content that an earlier copy has, if the file is the same. A file that the call names is read
    /// anew, which also shows that the store still has its content whole.
    fn unchanged(&self, wanted: &Wanted, path: &Path, stamp: &Stamp) -> Option<Content> {
        let earlier = self.earlier.get(&(path, false)).filter(|_| wanted.role != Role::Named)?;
        matches!(&earlier.version, Version::Disk(old) if old.vouches_for(stamp))
            .then(|| earlier.content.clone())
    }

    /// Fails if the content would leave the disk nearly full.
    fn make_room(&mut self, wanted: &Wanted, size: u64) -> io::Result<()> {
        let room = self.room.map_or_else(|| self.store.room(), Ok)?;
        self.room = Some(room);
        let room = if wanted.role == Role::Named { room.at_need } else { room.usual };
        (self.taken + size < room).then_some(()).ok_or_else(|| io::Error::other(DISK_FULL))
    }

    /// Reads a file up to the length that it has now, whatever happens to it meanwhile.
    fn read_once(&mut self, wanted: &Wanted, path: &Path) -> Result<(Reading, File), Refusal> {
        let source = open_plain(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Refusal::ChangedMeanwhile,
            _ => Refusal::Limit(format!("it cannot be read: {error}")),
        })?;
        let file = source.metadata()?;
        let (stamp, mode) = (Stamp::of(&file), file.permissions().mode() & 0o777);
        let (content, draft) = match self.unchanged(wanted, path, &stamp) {
            Some(content) => (content, None),
            None => {
                self.make_room(wanted, stamp.size)?;
                let draft =
                    self.store.draft((&source).take(stamp.size), Some((path, stamp.size)), self.until)?;
                (draft.content(), Some(draft))
            }
        };
        Ok(((kept(wanted, path, content, mode, Version::Disk(stamp)), draft), source))
    }

    /// Reads a file that stays as it is meanwhile, or only grows at its end.
    fn read_steady(&mut self, wanted: &Wanted) -> Result<Vec<Reading>, Refusal> {
        let ((kept, draft), mut source) = self.read_once(wanted, &wanted.path)?;
        let now = Stamp::of(&source.metadata()?);
        if !kept.stamp().is_some_and(|stamp| stamp.matches(&now)) {
            source.rewind()?;
            if content_of(source.take(kept.size()))? != kept.content {
                return Err(Refusal::ChangedMeanwhile);
            }
        }
        Ok(vec![(kept, draft)])
    }

    /// Reads a database, and then its side files. No lock is taken, since that would make the writer fail.
    fn read_database(&mut self, wanted: &Wanted) -> Result<Vec<Reading>, Refusal> {
        let main = wanted.path.as_path();
        let before = Generation::of(main);
        self.admit(wanted, &Vec::from_iter(files_of_database(main).iter().map(|file| size_of(file))))?;
        let mut readings = vec![self.read_once(wanted, main)?.0];
        for side_file in files_of_database(main).iter().skip(1) {
            readings.push(self.read_once(wanted, side_file)?.0);
        }
        if before.is_some() && before == Generation::of(main) {
            Ok(readings)
        } else {
            Err(Refusal::ChangedMeanwhile)
        }
    }

    fn read_staged(&mut self, wanted: &Wanted) -> Result<Option<Reading>, Refusal> {
        let path = wanted.path.as_path();
        let Some((repository, staged)) = self.workspace.only_staged(path) else { return Ok(None) };
        let version = Version::Staged(staged.id.clone());
        let earlier =
            self.earlier.get(&(path, true)).filter(|it| it.version == version && wanted.role != Role::Named);
        if let Some(earlier) = earlier {
            self.admit(wanted, &[earlier.size()])?;
            return Ok(Some((kept(wanted, path, earlier.content.clone(), earlier.mode, version), None)));
        }
        let unknown = |cause| io::Error::other(format!("its staged version is not known{cause}"));
        let size =
            repository.line(&["cat-file", "-s", &staged.id]).map_err(unknown)?.parse().unwrap_or(u64::MAX);
        self.admit(wanted, &[size])?;
        self.make_room(wanted, size)?;
        let draft = repository
            .read_blob(&staged.id, |blob| self.store.draft(blob, None, self.until))
            .map_err(unknown)??;
        Ok(Some((kept(wanted, path, draft.content(), staged.mode, version), Some(draft))))
    }
}

fn kept(wanted: &Wanted, path: &Path, content: Content, mode: u32, version: Version) -> Kept {
    Kept { path: Name(path.into()), content, mode, version, role: wanted.role, is_secret: wanted.is_secret }
}

pub fn size_of(file: &Path) -> u64 {
    file.symlink_metadata().map_or(0, |it| it.len())
}

/// A database's own file, and then the side files that it needs.
pub fn files_of_database(main: &Path) -> Vec<PathBuf> {
    let needed = side_files(main).into_iter().filter(|(file, kind)| holds_data(file, *kind));
    [main.to_path_buf()].into_iter().chain(needed.map(|(file, _)| file)).collect()
}

/// What must be the same before and after a database is read, for the copy to be sound.
#[derive(PartialEq)]
enum Generation {
    /// While SQLite's log has one header it only grows, and it holds every page that a checkpoint may have
    /// written to the database meanwhile. So a writer may go on.
    Log(Vec<u8>),
    /// Without such a log, nothing may change.
    Files(Vec<FileGeneration>),
}

#[derive(PartialEq)]
struct FileGeneration {
    path: PathBuf,
    size: u64,
    modified: (i64, i64),
    /// It shows a commit that came within one tick of the file system's clock.
    header: Vec<u8>,
}

impl Generation {
    /// Nothing while a commit is being written into the database.
    fn of(main: &Path) -> Option<Self> {
        let sides = side_files(main);
        let side = |wanted| sides.iter().find(|(file, kind)| *kind == wanted && holds_data(file, *kind));
        let log = side(SideFile::Log).map(|(file, _)| start_of(file, LOG_HEADER));
        if let Some(header) = log.filter(|header| header.len() == LOG_HEADER && is_sqlite(main)) {
            return Some(Self::Log(header));
        }
        if side(SideFile::Journal).is_some() && !Stamp::at(main)?.is_settled() {
            return None;
        }
        let describe = |path: PathBuf| {
            let (Stamp { size, modified, .. }, header) = (Stamp::at(&path)?, start_of(&path, HEADER));
            Some(FileGeneration { path, size, modified, header })
        };
        files_of_database(main).into_iter().map(describe).collect::<Option<_>>().map(Self::Files)
    }
}
