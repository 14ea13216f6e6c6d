//! The journal: what has happened in all sessions, in order. Lines are only added, and are read from the end.
//!
//! It is a series of small files, so that damage to one loses little, and old ones are quick to thin out.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::list::Item;
use super::{Changes, Content, Id, List, Name, PathState, Store, Tally, checksum, numbers_in};
use crate::plumbing::{state, system, time::milliseconds};

/// Files with lower numbers hold the copies that were migrated from format 1, one each.
const FIRST_FILE: u64 = 1 << 40;
const MAX_FILE: u64 = 64 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// It comes first, so that the lines of other sessions can be passed over unread.
    pub session: SessionKey,
    pub number: u64,
    /// In milliseconds. The clock may jump, so only `number` gives the order.
    pub time: u64,
    pub entry: Entry,
}

/// Stands for a host's session. The default is that of calls which name none, and of a person's own commands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SessionKey(pub(super) [u8; 8]);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    TurnStarted(Turn),
    /// The session goes on without a new prompt, as when a background task has finished.
    TurnResumed,
    TurnEnded,
    SubagentEnded(String),
    Began(Box<Began>),
    Ended(Box<Ended>),
    Answered(Answered),
    /// A call that was asked about has run, so the person has said yes. It has the key of that call.
    Approved(String),
    /// Earlier lines mean the folder `to` where they say `from`.
    Renamed {
        from: Name,
        to: Name,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub id: u64,
    pub project: Name,
    pub agent: Agent,
    /// The prompt's first line, with no secret in it.
    pub prompt: String,
    pub places: Vec<Place>,
}

/// A checkout or a folder, and one snapshot of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub root: Name,
    pub snapshot: Id,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Began {
    pub id: u64,
    /// Nothing if the host does not report turns. The call is then a turn of its own.
    pub turn: Option<u64>,
    pub project: Name,
    pub author: Author,
    /// The call in words, with no secret in them.
    pub call: String,
    /// The files that the call names, as they were before it.
    pub named: List<NamedFile>,
    /// Where it may change anything, with the snapshots before it.
    pub places: Vec<Place>,
    /// What it moves to a lasting place, in order.
    pub moves: Vec<Move>,
    /// What it does that nothing here can take back, in words such as "send commits to a remote".
    pub outward: Vec<String>,
    /// Its own text says that it drops commits or stashes.
    pub names_commits: bool,
    /// It puts work on the disk that was made before, as `git stash pop` does.
    pub brings_old_work: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Author {
    Agent(Agent),
    /// The changes were found between two calls. The person, an editor or a background job has made them.
    #[default]
    Outside,
    Restore,
    Undo(Undoing),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub host: String,
    /// The start of the host's id for the session.
    pub session: String,
    /// Only a subagent has one.
    pub id: Option<String>,
    /// Such as "main agent" or "subagent Explore".
    pub title: String,
}

/// An undo, or a redo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Undoing {
    /// The id that it was asked for, or that it chose.
    pub id: u64,
    /// The calls that it takes back. For a redo, that is one undo.
    pub calls: Vec<u64>,
    pub is_redo: bool,
    /// What it takes back, in words such as `57, "Rename the billing module"`.
    pub title: String,
    /// The steps that it is to take. If it is killed, the next run takes the rest of them.
    pub plan: Option<Content>,
    /// It leaves some file as it is.
    pub is_partial: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedFile {
    pub path: Name,
    pub state: PathState,
    /// The call's own text names it, and not only a committed script that the call runs.
    pub is_by_name: bool,
}

/// A file or folder that a call moves. In `mv survey.csv data`, `to` is `data/survey.csv`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    pub from: Name,
    /// Nothing if the place is not known, as with `trash`.
    pub to: Option<Name>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ended {
    pub id: u64,
    pub ending: Ending,
    /// The snapshots after the call.
    pub places: Vec<Place>,
    pub changes: Changes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Reported,
    /// The call waited for a yes first, and the person may have been at work meanwhile.
    AfterQuestion,
    /// The host never reported the end. The call was interrupted, or it was refused and never ran. So the
    /// changes may be its own, or the person's.
    Assumed,
    /// The guard stopped the call.
    NotRun,
}

/// An answer other than a pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    /// The key of the call, which is the same when the host reports its end.
    pub call: String,
    /// Equal only for the same wording of the same call, as each registration gets it.
    pub attempt: String,
    pub answer: String,
    /// The form in which the host sent the call, if a grant let it through.
    pub granted_form: Option<u8>,
    /// For a question at the host's own prompt, what a yes would mean, as JSON.
    pub question: Option<String>,
}

impl Item for NamedFile {
    fn name(&self) -> &[u8] {
        system::bytes_of(&self.path)
    }
}

impl SessionKey {
    pub fn new(host: &str, id: Option<&str>) -> Self {
        let hash = |id| Sha256::digest(format!("{host} {id}")).first_chunk().copied();
        Self(id.filter(|id| !id.is_empty()).and_then(hash).unwrap_or_default())
    }

    /// Calls that name no session share a key, which proves nothing about any of them.
    pub fn is_named(self) -> bool {
        self != Self::default()
    }
}

impl Entry {
    pub fn id(&self) -> Option<u64> {
        match self {
            Self::TurnStarted(turn) => Some(turn.id),
            Self::Began(began) => Some(began.id),
            _ => None,
        }
    }
}

impl Began {
    /// Whether the call leaves a job running, as `make clean &` does.
    pub fn starts_background_job(&self) -> bool {
        self.call.split([' ', '⏎']).any(|word| word == "&")
    }

    /// The places to which the call may have moved a file. Nothing if one of them is not known.
    pub fn arrivals(&self, file: &Path) -> Option<Vec<PathBuf>> {
        let mut places = vec![file.to_path_buf()];
        for Move { from, to } in &self.moves {
            if let Some(rest) = places.iter().find_map(|place| place.strip_prefix(&**from).ok()) {
                places.push(to.as_ref()?.components().chain(rest.components()).collect());
            }
        }
        Some(places.split_off(1))
    }
}

impl Line {
    /// The whole lines in the bytes of one file, the newest first. With a `session`, only that session's.
    pub fn all_in(mut bytes: Vec<u8>, session: Option<SessionKey>) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            while !bytes.is_empty() {
                let start = memchr::memrchr(0, &bytes).map_or(0, |zero| zero + 1);
                let line = checksum::decode(&mut bytes[start..], session.as_ref().map_or(&[], |it| &it.0));
                bytes.truncate(start.saturating_sub(1));
                if line.is_some() {
                    return line;
                }
            }
            None
        })
    }

    /// It starts with a zero too, which parts it from a line before it that was cut short.
    pub fn to_bytes(&self) -> io::Result<Vec<u8>> {
        Ok([vec![0], checksum::encode(self)?].concat())
    }
}

impl Store {
    pub(super) fn journal_file(&self, number: u64) -> PathBuf {
        self.folder.join("journal").join(number.to_string())
    }

    pub(super) fn journal_files(&self) -> io::Result<Vec<u64>> {
        numbers_in(&self.folder.join("journal"))
    }

    pub(super) fn lines_in(
        &self,
        file: u64,
        session: Option<SessionKey>,
    ) -> impl Iterator<Item = Line> + use<> {
        Line::all_in(fs::read(self.journal_file(file)).unwrap_or_default(), session)
    }

    /// All lines, the newest first. A file is read only once its lines are reached.
    pub fn lines(&self) -> impl Iterator<Item = Line> {
        self.files_backwards().flat_map(|file| self.lines_in(file, None))
    }

    pub fn lines_of(&self, session: SessionKey) -> impl Iterator<Item = Line> {
        self.files_backwards().flat_map(move |file| self.lines_in(file, Some(session)))
    }

    /// The same, but only as far back as a call can afford to look every time.
    pub fn recent_lines_of(&self, session: SessionKey) -> impl Iterator<Item = Line> {
        self.files_backwards().take(16).flat_map(move |file| self.lines_in(file, Some(session)))
    }

    /// Most readers stop within the newest file, so the others are listed only after it.
    fn files_backwards(&self) -> impl Iterator<Item = u64> {
        let mut newest = self.tally().journal_file;
        while self.journal_file(newest + 1).exists() {
            newest += 1;
        }
        let list_others = move |()| {
            let all = self.journal_files().unwrap_or_default();
            all.into_iter().rev().filter(move |&file| file < newest || newest == 0)
        };
        Some(newest).filter(|&it| it != 0).into_iter().chain(std::iter::once(()).flat_map(list_others))
    }

    /// Brings a tally up to date that a kill, a power cut or pruning has left behind the journal.
    pub(super) fn catch_up_with_journal(&self, tally: &mut Tally) -> io::Result<()> {
        let length = |file| self.journal_file(file).metadata().map_or(0, |it| it.len());
        let is_current = tally.journal_file >= FIRST_FILE
            && length(tally.journal_file) == tally.journal_length
            && length(tally.journal_file + 1) == 0;
        if is_current {
            return Ok(());
        }
        let files = self.journal_files()?;
        for line in files.iter().rev().flat_map(|&file| self.lines_in(file, None)) {
            tally.last_line = tally.last_line.max(line.number);
            if let Some(id) = line.entry.id() {
                tally.last_id = tally.last_id.max(id);
                break;
            }
        }
        tally.journal_file = files.last().map_or(FIRST_FILE, |&last| last.max(FIRST_FILE)).min(u64::MAX / 2);
        tally.journal_length = length(tally.journal_file);
        Ok(())
    }

    /// Adds the entries that `make` gives for the next id, and returns the last line. The objects that they
    /// refer to are published first.
    pub fn append_numbered(
        &self,
        session: SessionKey,
        make: impl FnOnce(u64) -> Vec<Entry>,
    ) -> io::Result<Line> {
        self.publish()?;
        self.count(|tally| {
            let mut bytes = Vec::new();
            let mut last = None;
            for entry in make(tally.last_id.saturating_add(1)) {
                tally.last_id = entry.id().unwrap_or(tally.last_id);
                tally.last_line = tally.last_line.saturating_add(1);
                let line =
                    Line { session, number: tally.last_line, time: milliseconds(SystemTime::now()), entry };
                bytes.extend(line.to_bytes()?);
                last = Some(line);
            }
            if tally.journal_length >= MAX_FILE {
                (tally.journal_file, tally.journal_length) = (tally.journal_file + 1, 0);
            }
            let file = self.journal_file(tally.journal_file);
            state::open(&file, File::options().append(true))?.write_all(&bytes)?;
            self.objects.borrow_mut().relied_on.insert(file);
            tally.journal_length += bytes.len() as u64;
            tally.bytes = tally.bytes.saturating_add(bytes.len() as u64);
            last.ok_or_else(|| io::ErrorKind::InvalidInput.into())
        })
    }

    pub fn append(&self, session: SessionKey, entry: Entry) -> io::Result<Line> {
        self.append_numbered(session, |_| vec![entry])
    }
}
