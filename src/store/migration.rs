//! Turns the copies that version 0.2.0 made, in format 1, into calls in the journal under the same ids.
//!
//! Format 1 is the folder `copies/1`. Each copy is a JSON file `records/ID`, and each content is `objects/HASH`,
//! as an LZ4 frame, or `objects/HASH.clone`. A record is removed only once its call is safely in the journal.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{
    Aftermath, Agent, Author, Began, Change, Changes, Content, Data, Ended, Ending, Entry, Harm, LeftOut,
    Line, Name, NamedFile, PathState, Reason, Role, SessionKey, Stamp, Store, Version, numbers_in,
};
use crate::plumbing::{map_of, set_of, state, system, text, time::Time};
use crate::vocabulary::tidy;
use crate::workspace::databases::{DatabaseFolder, database_of};

#[derive(Deserialize)]
struct OldRecord {
    time: Time,
    project: OldPath,
    actor: String,
    call: String,
    files: Vec<OldFile>,
    left_out: Vec<OldLeftOut>,
    #[serde(default)]
    folders: Vec<(OldPath, u16)>,
    /// The files that the call changed, by their places in `files`, and how it left each that it did not remove.
    aftermath: Option<Vec<(usize, Option<OldStamp>)>>,
    ended: Option<u64>,
    #[serde(default)]
    destroyed: BTreeSet<usize>,
    #[serde(default)]
    moved: BTreeSet<usize>,
    #[serde(default)]
    has_whole_databases: bool,
}

#[derive(Deserialize)]
struct OldFile {
    path: OldPath,
    content: OldContent,
    mode: u16,
    version: OldVersion,
    role: OldRole,
    is_secret: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum OldContent {
    File { hash: String },
    Link(OldPath),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum OldVersion {
    Disk(OldStamp),
    Staged(serde::de::IgnoredAny),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum OldRole {
    Named,
    Work,
    Ignored,
    Spare,
}

/// Its dates are seconds and nanoseconds.
#[derive(Clone, Copy, Deserialize)]
struct OldStamp {
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
    inode: u64,
    made: u64,
    is_settled: bool,
}

#[derive(Deserialize)]
struct OldLeftOut {
    path: OldPath,
    why: String,
    role: Option<OldRole>,
    seen: Option<OldSeen>,
}

#[derive(Deserialize)]
struct OldSeen {
    stamp: OldStamp,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum OldPath {
    Text(String),
    Bytes(Vec<u8>),
}

/// Hashes what is read through it.
struct Hashing<R>(R, Sha256);

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.update(&buffer[..count]))
    }
}

impl OldPath {
    fn name(&self) -> Name {
        match self {
            Self::Text(text) => Path::new(text).into(),
            Self::Bytes(bytes) => system::path_of(bytes).into(),
        }
    }
}

impl From<OldRole> for Role {
    fn from(role: OldRole) -> Self {
        match role {
            OldRole::Named => Self::Named,
            OldRole::Work => Self::Work,
            OldRole::Ignored => Self::Ignored,
            OldRole::Spare => Self::Output,
        }
    }
}

impl From<OldStamp> for Stamp {
    fn from(OldStamp { size, modified, changed, inode, made, is_settled }: OldStamp) -> Self {
        let nanoseconds =
            |(seconds, rest): (i64, i64)| seconds.saturating_mul(1_000_000_000).saturating_add(rest);
        Self { size, modified: nanoseconds(modified), changed: nanoseconds(changed), inode, made, is_settled }
    }
}

impl OldRecord {
    /// Nothing if it is damaged, so that 0.2.0 could not read it either.
    fn parse(bytes: &[u8]) -> Option<Self> {
        let is_sound = |file: &OldFile| {
            let is_hash = |hash: &str| hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
            let path = file.path.name();
            path.has_root()
                && tidy(&path) == path.0
                && !matches!(&file.content, OldContent::File { hash } if !is_hash(hash))
        };
        serde_json::from_slice::<Self>(bytes).ok().filter(|record| record.files.iter().all(is_sound))
    }
}

fn left_out(why: &str) -> Data {
    Data::LeftOut(Box::new(LeftOut { why: Reason::Other(why.into()), seen: None, start: None }))
}

struct Migration<'a> {
    store: &'a Store,
    /// By their old hashes, and whether they are secrets. Nothing for one that is missing or damaged.
    contents: BTreeMap<(String, bool), Option<Content>>,
}

impl Migration<'_> {
    fn content(&mut self, hash: &str, is_secret: bool) -> io::Result<Option<Content>> {
        let key = (hash.to_owned(), is_secret);
        if let Some(content) = self.contents.get(&key) {
            return Ok(*content);
        }
        let file = self.store.format_1().join("objects").join(hash);
        let source: Box<dyn Read> = match (File::open(&file), File::open(file.with_extension("clone"))) {
            (Ok(packed), _) => Box::new(lz4_flex::frame::FrameDecoder::new(io::BufReader::new(packed))),
            (_, Ok(clone)) => Box::new(clone),
            (Err(error), _) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            (Err(error), _) => return Err(error),
        };
        let mut source = Hashing(source, Sha256::new());
        let content = match self.store.put_content(&mut source, is_secret, None, &|| true) {
            Err(error) if error.raw_os_error().is_some() => return Err(error),
            read => read.and_then(|it| it.whole()).ok().filter(|_| text::hex(&source.1.finalize()) == hash),
        };
        self.contents.insert(key, content);
        Ok(content)
    }

    fn version(&mut self, file: &OldFile, is_database: bool) -> io::Result<Version> {
        let data = match &file.content {
            OldContent::Link(to) => Data::Link(to.name()),
            OldContent::File { hash } => self
                .content(hash, file.is_secret)?
                .map_or_else(|| left_out("its copy is damaged"), Data::Kept),
        };
        let (stamp, role) = match file.version {
            OldVersion::Disk(stamp) => (stamp.into(), file.role.into()),
            OldVersion::Staged(_) => (Stamp::default(), Role::Staged),
        };
        let is_ignored = role >= Role::Ignored;
        Ok(Version {
            data,
            stamp,
            mode: file.mode & 0o777,
            role,
            is_ignored,
            is_secret: file.is_secret,
            is_database,
        })
    }

    fn entries(&mut self, id: u64, old: &OldRecord) -> io::Result<Vec<Entry>> {
        let paths = Vec::from_iter(old.files.iter().map(|file| file.path.name()));
        let folders = Vec::from_iter(paths.iter().filter_map(|path| DatabaseFolder::marked_by(path)));
        let mains = set_of(paths.iter().filter_map(|path| database_of(path)).map(|(main, _)| main));
        let is_part = |path: &Name| {
            mains.contains(&path.0)
                || database_of(path).is_some()
                || folders.iter().any(|folder| folder.has(path))
        };
        let afterwards = map_of(old.aftermath.iter().flatten().copied());

        let mut named = Vec::new();
        let mut changes = Vec::new();
        for (place, (file, path)) in old.files.iter().zip(&paths).enumerate() {
            let version = self.version(file, old.has_whole_databases)?;
            let is_by_name = matches!(file.role, OldRole::Named);
            named.push(NamedFile { path: path.clone(), state: PathState::File(version.clone()), is_by_name });
            let (after, aftermath) = match afterwards.get(&place) {
                None if is_part(path) => (PathState::File(version.clone()), Aftermath::Unchanged),
                None => continue,
                Some(None) if old.moved.contains(&place) => (PathState::Absent, Aftermath::Moved),
                Some(None) => (PathState::Absent, Aftermath::Destroyed(Harm::Removed)),
                Some(Some(stamp)) => {
                    let data = left_out("version 0.2.0 kept nothing after a call");
                    let is_destroyed = old.destroyed.contains(&place) || stamp.size == 0;
                    let aftermath =
                        if is_destroyed { Aftermath::Destroyed(Harm::Replaced) } else { Aftermath::Edited };
                    (PathState::File(Version { data, stamp: (*stamp).into(), ..version.clone() }), aftermath)
                }
            };
            changes.push(Change {
                path: path.clone(),
                before: PathState::File(version),
                after,
                aftermath,
                is_by_name,
            });
        }
        for it in &old.left_out {
            let unlisted =
                Version::unlisted(Reason::Other(it.why.clone()), it.role.map_or(Role::Work, Role::from));
            let version = match &it.seen {
                Some(seen) => Version { data: left_out(&it.why), stamp: seen.stamp.into(), ..unlisted },
                None => unlisted,
            };
            let path = it.path.name();
            let is_lost = !version.is_output() && version.outcome(&path).is_loss();
            let state = PathState::File(version);
            // A record does not say what its call did to a file that was left out. If that file is lost by now, it is
            // listed beside the call's changes, so that `restore` and `undo` say that they cannot bring it back.
            if is_lost && !changes.is_empty() {
                changes.push(Change {
                    path: path.clone(),
                    before: state.clone(),
                    after: state.clone(),
                    aftermath: Aftermath::Unchanged,
                    is_by_name: false,
                });
            }
            named.push(NamedFile { path, state, is_by_name: false });
        }

        let author = match old.actor.as_str() {
            "sekisho" => Author::Restore,
            title => Author::Agent(Agent { title: title.into(), ..Agent::default() }),
        };
        let project = old.project.name();
        let call = old.call.clone();
        let named = self.store.put_list(&named)?;
        let mut entries =
            vec![Entry::Began(Box::new(Began { id, project, author, call, named, ..Began::default() }))];
        if old.aftermath.is_some() {
            let folder_modes = old.folders.iter().map(|(folder, mode)| (folder.name(), *mode)).collect();
            let changes =
                Changes { files: self.store.put_list(&changes)?, folder_modes, ..Changes::default() };
            entries.push(Entry::Ended(Box::new(Ended {
                id,
                ending: Ending::Reported,
                places: Vec::new(),
                changes,
            })));
        }
        Ok(entries)
    }

    fn copy(&mut self, id: u64, old: &OldRecord) -> io::Result<()> {
        let store = self.store;
        // Version 0.2.0 may have run again after a migration, and given out ids that are taken.
        let id = store.count(|tally| {
            tally.last_id += u64::from(id > tally.last_old_id);
            Ok(if id > tally.last_old_id { tally.last_id } else { id })
        })?;
        let mut bytes = Vec::new();
        for entry in self.entries(id, old)? {
            let time = old.ended.filter(|_| entry.id().is_none()).unwrap_or(old.time.milliseconds());
            bytes.extend(Line { session: SessionKey::default(), number: 0, time, entry }.to_bytes()?);
        }
        store.sync()?;
        state::replace(&store.journal_file(id), &bytes)?;
        system::sync_folder(&store.folder.join("journal"))
    }
}

impl Store {
    fn format_1(&self) -> PathBuf {
        self.folder.with_file_name("1")
    }

    pub fn has_format_1(&self) -> bool {
        self.format_1().exists()
    }

    fn ids_in_format_1(&self) -> io::Result<Vec<u64>> {
        let ids = numbers_in::<u32>(&self.format_1().join("records"))?;
        Ok(ids.into_iter().map(u64::from).collect())
    }

    pub(super) fn last_id_in_format_1(&self) -> u64 {
        self.ids_in_format_1().unwrap_or_default().pop().unwrap_or(0)
    }

    /// Migrates copies, the newest first, until the time is up. `progress` hears how many of how many are done.
    pub fn migrate(&self, until: Instant, progress: &dyn Fn(usize, usize)) -> io::Result<()> {
        if !self.has_format_1() {
            return Ok(());
        }
        let _locks = (self.lock_upkeep(until)?, self.enter()?);
        let ids = self.ids_in_format_1()?;
        let mut migration = Migration { store: self, contents: BTreeMap::new() };
        for (done, &id) in ids.iter().rev().enumerate() {
            if done > 0 && Instant::now() > until {
                return self.count(|_| Ok(()));
            }
            progress(done, ids.len());
            let file = self.format_1().join("records").join(id.to_string());
            if let Some(old) = OldRecord::parse(&fs::read(&file)?) {
                migration.copy(id, &old)?;
            }
            fs::remove_file(file)?;
        }
        self.count(|tally| {
            tally.last_old_id = 0;
            Ok(())
        })?;
        fs::remove_dir_all(self.format_1())
    }
}

/// Whatever a record holds, it names no file by a way round.
#[cfg(feature = "fuzzing")]
pub fn fuzz(bytes: &[u8]) {
    for file in OldRecord::parse(bytes).iter().flat_map(|record| &record.files) {
        assert!(file.path.name().has_root() && !file.path.name().iter().any(|part| part == ".."));
    }
}
