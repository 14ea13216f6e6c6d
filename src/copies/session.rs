//! The calls of one session that may have changed files. They tell which copy goes with a call that has ended.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Copy, Plan};
use crate::plumbing::{Machine, state, time::milliseconds};
use crate::store::{Name, Store};

/// A call that has just ended is within this many bytes of the end of the file.
const RECENT: u64 = 64 << 10;
const MAX_NAMED: usize = 128;
/// In milliseconds: by how much files' dates lag behind the clock, and how long a call is taken to last if
/// its end is not reported.
pub const LAG: u64 = 20;
const LONGEST_CALL: u64 = 600_000;

pub struct Session {
    file: PathBuf,
    pub(super) call: String,
    /// Calls that name no session share a file, which proves nothing about any of them.
    pub(super) is_named: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    Began(Began),
    Ended {
        call: String,
        at: u64,
    },
    /// What appears during this call need not be its doing: a person may be at work while it waits for them.
    Disowned {
        call: String,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Began {
    pub call: String,
    pub at: u64,
    /// The id of its copy, or 0.
    pub copy: u64,
    /// See `Copy`.
    pub not_wanted: Option<Vec<usize>>,
    pub named: Vec<Name>,
    /// What the call moves to a lasting place, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<Move>,
    pub checkouts: Vec<Name>,
}

/// A file or folder that a call moves. In `mv survey.csv data`, `to` is `data/survey.csv`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Move {
    pub from: Name,
    /// Nothing if the place is not known, as with `trash`.
    pub to: Option<Name>,
}

impl Began {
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

impl Session {
    /// `call` is anything that the host sends alike before the call and after it.
    pub fn new(machine: &Machine, id: Option<&str>, call: &str) -> Self {
        let store = Store::new(machine);
        let call = Store::key(call.as_bytes());
        Self {
            file: store.place("sessions", id.unwrap_or_default().as_bytes()),
            call,
            is_named: id.is_some(),
        }
    }

    /// The lines in the last `bytes` of the file. One that is cut short is passed over.
    fn lines(&self, bytes: u64) -> impl DoubleEndedIterator<Item = Line> + use<> {
        let mut text = Vec::new();
        let _ = File::open(&self.file).and_then(|mut file| {
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
            file.read_to_end(&mut text)
        });
        let lines: Vec<Vec<u8>> = text.split(|&byte| byte == b'\n').map(Vec::from).collect();
        lines.into_iter().filter_map(|line| serde_json::from_slice(&line).ok())
    }

    fn add(&self, line: &Line) -> io::Result<()> {
        let line = format!("\n{}", serde_json::to_string(line)?);
        state::open(&self.file, File::options().append(true))?.write_all(line.as_bytes())
    }

    pub(super) fn begin(
        &self,
        copy: &Copy,
        Plan { named, moves, checkouts, revives, .. }: &Plan,
    ) -> io::Result<()> {
        let moves = moves.iter().take(MAX_NAMED).cloned().collect();
        let [named, checkouts] =
            [named, checkouts].map(|paths| paths.iter().take(MAX_NAMED).cloned().map(Name).collect());
        let (call, at, not_wanted) =
            (self.call.clone(), milliseconds(SystemTime::now()), copy.not_wanted.clone());
        self.add(&Line::Began(Began {
            call,
            at,
            copy: copy.record.id,
            not_wanted,
            named,
            moves,
            checkouts,
        }))?;
        if *revives { self.disown() } else { Ok(()) }
    }

    pub fn disown(&self) -> io::Result<()> {
        self.add(&Line::Disowned { call: self.call.clone() })
    }

    /// Notes the end of the call, if its beginning has been noted and its end has not. Gives that beginning,
    /// and what the calls that have begun since then say that they change.
    pub(super) fn end(&self) -> Option<(Began, Vec<Name>)> {
        let mut named = Vec::new();
        for line in self.lines(RECENT).rev() {
            match line {
                Line::Began(began) if began.call == self.call => {
                    let _ = self
                        .add(&Line::Ended { call: self.call.clone(), at: milliseconds(SystemTime::now()) });
                    return Some((began, named));
                }
                Line::Began(other) => named.extend(other.named),
                Line::Ended { call, .. } if call == self.call => break,
                _ => {}
            }
        }
        None
    }

    pub(super) fn last_copy(&self) -> Option<u64> {
        self.lines(RECENT / 32)
            .rev()
            .find_map(|line| if let Line::Began(it) = line { Some(it.copy) } else { None })
    }

    /// Each call, with the moment up to which it was making things. Some made nothing for sure.
    pub(super) fn calls(&self) -> Vec<(Began, Option<u64>)> {
        let lines = Vec::from_iter(self.lines(u64::MAX));
        // Where ends are reported, a call that has none was refused at the host's own prompt.
        let ends_are_reported = lines.iter().any(|line| matches!(line, Line::Ended { .. }));
        let (mut calls, mut disowned) = (Vec::<(Began, Option<u64>)>::new(), BTreeSet::new());
        for line in lines {
            let place = |call| calls.iter().rposition(|(began, _)| began.call == call);
            match line {
                Line::Began(began) if ends_are_reported => calls.push((began, None)),
                Line::Began(began) => {
                    calls.last_mut().into_iter().for_each(|(_, end)| *end = Some(began.at).min(*end));
                    let end = began.at + LONGEST_CALL;
                    calls.push((began, Some(end)));
                }
                Line::Ended { call, at } => place(call).into_iter().for_each(|it| calls[it].1 = Some(at)),
                Line::Disowned { call } => disowned.extend(place(call)),
            }
        }
        disowned.into_iter().for_each(|place| calls[place].1 = None);
        calls
    }

    /// Whether this is the first time in the session that anyone asks about a topic. The answer is noted in
    /// the temp folder, since the store may be what cannot be written.
    pub fn is_first_word_on(&self, topic: &str) -> bool {
        let name = Store::key(&[self.file.as_os_str().as_encoded_bytes(), topic.as_bytes()].concat());
        let made = File::create_new(std::env::temp_dir().join(format!("sekisho-told-{name}")));
        !made.is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
    }
}
