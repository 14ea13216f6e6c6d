//! Reads files into the store, within the allowance and the time.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::allowance::{Allowance, SMALL, Want};
use crate::plumbing::{deadline::Stage, system};
use crate::secrets;
use crate::stakes::Worth;
use crate::store::{Content, Data, LeftOut, Name, Progress, Reason, Role, Seen, Stamp, Store, Version};
use crate::workspace::Repository;
use crate::workspace::databases::{
    Generation, database_of, files_of_database, has_database_name, is_sqlite, side_files,
};
use crate::workspace::porcelain::Blob;

/// How often a file is read while a program keeps changing it, and how long the pause between two tries is.
const ATTEMPTS: usize = 12;
const PAUSE: Duration = Duration::from_millis(3);
/// The size of a SQLite database is a multiple of this.
const SMALLEST_PAGE: u64 = 512;

pub struct Keeper<'a> {
    pub store: &'a Store,
    pub worth: &'a Worth<'a>,
    pub allowance: Allowance,
    pub until: Instant,
    /// What earlier snapshots have of the files with these stamps, under whatever names.
    known: BTreeMap<Stamp, Data>,
    /// The first error of the store that kept work out of it.
    pub trouble: Option<io::Error>,
}

/// Why a file is left out, and the start of it that is stored.
struct Refusal(Reason, Option<(Stamp, Content)>);

impl From<Reason> for Refusal {
    fn from(why: Reason) -> Self {
        Self(why, None)
    }
}

pub fn left_out(why: Reason) -> Data {
    Data::LeftOut(Box::new(LeftOut { why, seen: None, start: None }))
}

impl Want {
    pub fn version(&self, data: Data, stamp: Stamp, mode: u16) -> Version {
        let Self { role, is_ignored, is_secret, .. } = *self;
        Version { data, stamp, mode, role, is_ignored, is_secret, is_database: false }
    }

    /// The want for a file of which some version has been looked at.
    pub fn like(version: &Version) -> Self {
        let Version { role, is_ignored, is_secret, .. } = *version;
        Self {
            role,
            is_ignored,
            is_secret,
            is_urgent: role == Role::Named,
            has_earlier_version: version.is_kept(),
        }
    }
}

impl<'a> Keeper<'a> {
    pub fn new(store: &'a Store, worth: &'a Worth<'a>) -> Self {
        let allowance = Allowance::new(worth.profile.policy.keep, store);
        let until = worth.workspace.end_of(Stage::Copying);
        Self { store, worth, allowance, until, known: BTreeMap::new(), trouble: None }
    }

    /// Notes a version, so that the same file need not be read again.
    pub fn remember(&mut self, version: &Version) {
        if version.stamp.is_settled {
            self.known.insert(version.stamp, version.data.clone());
        }
    }

    pub fn has_time(&self) -> bool {
        Instant::now() < self.until
    }

    /// Reads a file or, if it belongs to a database, all the files of that. A database is kept whole or not at
    /// all. Nothing comes of a pipe, a socket, a device, a folder or a file that is not there.
    pub fn keep(&mut self, path: &Path, want: &Want) -> Vec<(PathBuf, Version)> {
        let Some(file) = path.symlink_metadata().ok().filter(|it| it.is_file() || it.is_symlink()) else {
            return Vec::new();
        };
        if want.is_secret {
            secrets::note_file(path, self.worth);
        }
        if file.is_symlink() {
            let link = |to| {
                (path.into(), want.version(Data::Link(Name(to)), Stamp::of(path, &file), system::mode(&file)))
            };
            return Vec::from_iter(path.read_link().ok().map(link));
        }
        // A file such as `terraform.tfvars` is encrypted, and is otherwise treated like any other.
        let is_secret = want.is_secret;
        let is_encrypted = is_secret || (self.has_time() && secrets::holds_passwords(path, self.worth));
        let want = &Want { is_secret: is_encrypted, ..*want };
        // A side file is kept with its database, or alone if that is gone.
        let main = database_of(path).map(|(main, _)| main).filter(|main| main.is_file());
        let may_be_sqlite = file.len() > 0 && file.len().is_multiple_of(SMALLEST_PAGE);
        let is_database = main.is_some()
            || has_database_name(path)
            || (may_be_sqlite && self.has_time() && is_sqlite(path))
            || (want.role == Role::Named && !side_files(path).is_empty());
        let main = main.as_deref().unwrap_or(path);

        let mut read = Err(Reason::KeptChanging.into());
        for _ in 0..ATTEMPTS {
            read = if is_database {
                self.read_database(main, want)
            } else {
                self.read_steady(path, file.len(), want)
            };
            match read {
                Err(Refusal(Reason::KeptChanging, _)) if self.has_time() => std::thread::sleep(PAUSE),
                _ => break,
            }
        }
        let files = read.unwrap_or_else(|refusal| Vec::from_iter(self.leave_out(main, want, refusal)));
        files.iter().for_each(|(_, version)| self.allowance.count(want.role, version.size()));
        files
            .into_iter()
            .map(|(path, version)| (path, Version { is_database, is_secret, ..version }))
            .collect()
    }

    fn leave_out(
        &self,
        path: &Path,
        want: &Want,
        Refusal(why, start): Refusal,
    ) -> Option<(PathBuf, Version)> {
        let file = path.symlink_metadata().ok()?;
        let stamp = Stamp::of(path, &file);
        let earlier = match self.known.get(&stamp) {
            Some(Data::LeftOut(earlier)) => Some(&**earlier),
            _ => None,
        };
        let is_worth_a_look = self.has_time() || stamp.size > SMALL;
        let seen = earlier.and_then(|it| it.seen).filter(|_| side_files(path).is_empty());
        let seen = seen.or_else(|| is_worth_a_look.then(|| Seen::of(path, stamp.size, want.is_secret)));
        let start = start.filter(|(read, _)| read.vouches_for(&stamp)).map(|(_, start)| start);
        let start = start.or(earlier.and_then(|it| it.start)).filter(|_| why == Reason::NoTime);
        let data = Data::LeftOut(Box::new(LeftOut { why, seen, start }));
        Some((path.into(), want.version(data, stamp, system::mode(&file))))
    }

    fn admit(&self, want: &Want, sizes: &[u64]) -> Result<(), Refusal> {
        self.allowance.refuses(want, sizes, self.store.added()).map_or(Ok(()), |why| Err(why.into()))
    }

    /// Says whether a large file may be read further.
    pub fn obstacle(&self) -> Option<Reason> {
        if self.has_time() { self.allowance.lacks_room(self.store.added()) } else { Some(Reason::NoTime) }
    }

    pub fn note_trouble(&mut self, error: io::Error) -> Reason {
        let why = Reason::Other(error.to_string());
        self.trouble.get_or_insert(error);
        why
    }

    /// What an earlier snapshot has of the file with this stamp: all of it, or its start.
    fn stored_already(&self, stamp: &Stamp, want: &Want) -> Option<Progress> {
        let (progress, content) = match self.known.get(stamp)? {
            Data::Kept(content) => (Progress::Whole(*content), *content),
            Data::LeftOut(left_out) => left_out.start.map(|start| (Progress::Stopped(start), start))?,
            Data::Link(_) | Data::Unlisted(_) => return None,
        };
        let has_right_key = content.key == self.store.key_id().filter(|_| want.is_secret)
            && content.key.is_some() == want.is_secret;
        // A call may pass on the strength of this copy, so it must be whole.
        let is_sound = || want.role != Role::Named || self.store.check(content).is_ok();
        (has_right_key && is_sound()).then_some(progress)
    }

    /// Reads a file up to the length that it has now, whatever happens to it meanwhile.
    fn read_once(&mut self, path: &Path, want: &Want) -> Result<(Version, File), Refusal> {
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => Reason::KeptChanging,
            _ => Reason::Other(format!("it cannot be read: {error}")),
        };
        let mut source = system::open_plain(path).map_err(unreadable)?;
        let mut file = source.metadata().map_err(unreadable)?;
        // A large file that has only just been written would otherwise be read again by the next snapshot.
        let wait = Stamp::to_compare(&file).time_to_settle();
        if file.len() > SMALL && (1..100).contains(&wait) {
            std::thread::sleep(Duration::from_millis(wait + 1));
            file = source.metadata().map_err(unreadable)?;
        }
        let stamp = Stamp::of(path, &file);
        let mode = system::mode(&file);

        let start = match self.stored_already(&stamp, want) {
            Some(Progress::Whole(content)) => {
                return Ok((want.version(Data::Kept(content), stamp, mode), source));
            }
            _ if !self.has_time() => return Err(Reason::NoTime.into()),
            Some(Progress::Stopped(start)) => Some(start),
            None => None,
        };
        let goes_on = || self.obstacle().is_none();
        // A later version shares most of its blocks with the earlier one, which a second clone would not show.
        let may_be_cloned = start.is_none() && !want.is_secret && !want.has_earlier_version;
        let progress = may_be_cloned
            .then(|| self.store.put_clone(path, stamp.size, &goes_on))
            .flatten()
            .unwrap_or_else(|| {
                let skipped = source.seek(SeekFrom::Start(start.map_or(0, |it| it.size)))?;
                let mut rest = (&source).take(stamp.size.saturating_sub(skipped));
                self.store.put_content(&mut rest, want.is_secret, start, &goes_on)
            });
        match progress {
            Ok(Progress::Whole(content)) => Ok((want.version(Data::Kept(content), stamp, mode), source)),
            Ok(Progress::Stopped(start)) => {
                Err(Refusal(self.obstacle().unwrap_or(Reason::NoTime), Some((stamp, start))))
            }
            Err(error) => Err(self.note_trouble(error).into()),
        }
    }

    /// Reads a file that stays as it is meanwhile, or only grows at its end.
    fn read_steady(
        &mut self,
        path: &Path,
        size: u64,
        want: &Want,
    ) -> Result<Vec<(PathBuf, Version)>, Refusal> {
        self.admit(want, &[size])?;
        let (version, mut source) = self.read_once(path, want)?;
        if !source.metadata().is_ok_and(|now| version.stamp.matches(&Stamp::to_compare(&now))) {
            let again = source
                .rewind()
                .and_then(|()| self.store.content_of(&mut source.take(version.size()), version.content()));
            if again.ok() != version.content() {
                return Err(Reason::KeptChanging.into());
            }
        }
        Ok(vec![(path.into(), version)])
    }

    /// Reads a database, and then its side files. No lock is taken, since that would make the writer fail.
    fn read_database(&mut self, main: &Path, want: &Want) -> Result<Vec<(PathBuf, Version)>, Refusal> {
        let before = Generation::of(main);
        let size = |file: &PathBuf| Stamp::at(file).map_or(0, |it| it.size);
        self.admit(want, &Vec::from_iter(files_of_database(main).iter().map(size)))?;
        let mut files = vec![(main.to_path_buf(), self.read_once(main, want)?.0)];
        for side_file in files_of_database(main).into_iter().skip(1) {
            let version = self.read_once(&side_file, want).map_err(|Refusal(why, _)| why)?.0;
            files.push((side_file, version));
        }
        // The next try need not read again what has stayed the same.
        files.iter().for_each(|(_, version)| self.remember(version));
        if before.is_some() && before == Generation::of(main) {
            Ok(files)
        } else {
            Err(Reason::KeptChanging.into())
        }
    }

    /// Reads the version of a file that only git's index has.
    pub fn keep_staged(&mut self, repository: &Repository, path: &Path, blob: &Blob) -> Version {
        let is_secret = self.worth.may_hold_secrets(path);
        let want = Want {
            role: Role::Staged,
            is_ignored: false,
            is_secret,
            is_urgent: true,
            has_earlier_version: false,
        };
        let store = self.store;
        let max_file = self.allowance.limits.max_file;
        let goes_on = || self.obstacle().is_none();
        let read = || {
            self.admit(&want, &[]).map_err(|Refusal(why, _)| why)?;
            let put = |blob: &mut dyn Read| {
                store.put_content(&mut blob.take(max_file.saturating_add(1)), is_secret, None, &goes_on)
            };
            match repository.read_blob(&blob.id, put) {
                Ok(Ok(Progress::Whole(content))) if content.size > max_file => {
                    Err(Reason::TooLarge(max_file))
                }
                Ok(Ok(Progress::Whole(content))) => Ok(content),
                Ok(Err(error)) => Err(Reason::Other(error.to_string())),
                _ => Err(self.obstacle().unwrap_or(Reason::Other(
                    "its staged version is too large, or git cannot read it".into(),
                ))),
            }
        };
        let mode = if blob.mode & 0o100 == 0 { 0o644 } else { 0o755 };
        want.version(read().map_or_else(left_out, Data::Kept), Stamp::default(), mode)
    }
}
