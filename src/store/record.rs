//! Reads the journal as calls with their ends, and with the names that their folders have now.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::rc::Rc;

use anyhow::{Context, Result};

use super::{
    Agent, Author, Began, Change, Ended, Ending, Entry, IndexChange, Line, Name, NamedFile, RepositoryChange,
    SessionKey, Store, Turn,
};
use crate::plumbing::time::Time;

/// One call, restore or undo, or one batch of changes that were made outside any call.
#[derive(Clone)]
pub struct Record {
    pub session: SessionKey,
    /// The number of the line with which it began, and the time in milliseconds.
    pub line: u64,
    pub began_at: u64,
    pub began: Began,
    pub end: Option<End>,
    renames: Renames,
    /// The calls that were running while these changes were found, and that turned out to have made some.
    explained_by: Vec<End>,
}

#[derive(Clone)]
pub struct End {
    /// The number of its line, which orders calls that overlap.
    pub line: u64,
    pub at: u64,
    pub ended: Rc<Ended>,
}

/// One thing in the journal.
pub enum Past {
    Call(Box<Record>),
    Turn { turn: Turn, at: u64 },
    Other(Line),
}

/// The folders that have been renamed since a line was written, the newest first.
#[derive(Clone, Default)]
struct Renames(Rc<Vec<(Name, Name)>>);

impl Renames {
    fn apply(&self, path: &mut Name) {
        for (from, to) in self.0.iter().rev() {
            if let Ok(rest) = path.strip_prefix(&**from) {
                *path = Name(to.components().chain(rest.components()).collect());
            }
        }
    }
}

impl Store {
    /// All that the journal tells, the newest first. A call comes where it began.
    pub fn past(&self) -> impl Iterator<Item = Past> {
        Self::past_in(self.lines())
    }

    pub fn past_in(lines: impl Iterator<Item = Line>) -> impl Iterator<Item = Past> {
        let mut ends = BTreeMap::<u64, End>::new();
        let mut renames = Renames::default();
        lines.filter_map(move |line| match line.entry {
            // A reported end comes after an assumed one, and takes its place.
            Entry::Ended(ended) => {
                ends.entry(ended.id).or_insert(End { line: line.number, at: line.time, ended: ended.into() });
                None
            }
            Entry::Began(mut began) => {
                let end = ends.remove(&began.id);
                renames.apply(&mut began.project);
                began.places.iter_mut().for_each(|place| renames.apply(&mut place.root));
                let explained_by = if began.author == Author::Outside {
                    ends.values().cloned().collect()
                } else {
                    Vec::new()
                };
                let renames = renames.clone();
                let record = Record {
                    session: line.session,
                    line: line.number,
                    began_at: line.time,
                    began: *began,
                    end,
                    renames,
                    explained_by,
                };
                Some(Past::Call(Box::new(record)))
            }
            Entry::TurnStarted(mut turn) => {
                renames.apply(&mut turn.project);
                turn.places.iter_mut().for_each(|place| renames.apply(&mut place.root));
                Some(Past::Turn { turn, at: line.time })
            }
            Entry::Renamed { from, to } => {
                Rc::make_mut(&mut renames.0).push((from, to));
                None
            }
            entry => Some(Past::Other(Line { entry, ..line })),
        })
    }

    /// Every record, the newest first.
    pub fn records(&self) -> impl Iterator<Item = Record> {
        self.past().filter_map(Past::into_record)
    }
}

impl Past {
    pub fn into_record(self) -> Option<Record> {
        if let Self::Call(record) = self { Some(*record) } else { None }
    }
}

impl Record {
    pub fn id(&self) -> u64 {
        self.began.id
    }

    /// The same record, with the end that has just been written.
    pub fn with_end(self, line: Line) -> Self {
        let Entry::Ended(ended) = line.entry else { return self };
        Self {
            end: Some(End { line: line.number, at: line.time, ended: ended.into() }),
            renames: Renames::default(),
            ..self
        }
    }

    pub fn time(&self) -> Time {
        Time::from_milliseconds(self.began_at)
    }

    pub fn agent(&self) -> Option<&Agent> {
        if let Author::Agent(agent) = &self.began.author { Some(agent) } else { None }
    }

    /// Whether `restore`, `undo` or `redo` has made it.
    pub fn is_by_sekisho(&self) -> bool {
        matches!(self.began.author, Author::Restore | Author::Undo(_))
    }

    /// Who made it, in words.
    pub fn author(&self) -> &str {
        match &self.began.author {
            Author::Agent(agent) => &agent.title,
            Author::Outside => "outside any call",
            Author::Restore | Author::Undo(_) => "sekisho",
        }
    }

    pub fn ending(&self) -> Option<Ending> {
        self.end.as_ref().map(|end| end.ended.ending)
    }

    /// Whether it ran for ten seconds at most. During a longer run, the person may well have saved a file of their own.
    pub fn is_brief(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.at.saturating_sub(self.began_at) <= 10_000)
    }

    /// Whether it has moved something away. No snapshot differs if that was a checkout, or a folder of output.
    pub fn may_have_moved_folders(&self) -> bool {
        matches!(self.ending(), Some(Ending::Reported | Ending::AfterQuestion))
            && !self.began.moves.is_empty()
    }

    pub fn has_changes(&self) -> bool {
        self.end.as_ref().is_some_and(|end| !end.ended.changes.is_empty())
    }

    /// The present name of a path that this record has.
    pub fn renamed(&self, path: &Name) -> Name {
        let mut path = path.clone();
        self.renames.apply(&mut path);
        path
    }

    pub fn named(&self, store: &Store) -> io::Result<Vec<NamedFile>> {
        let mut named = store.get_list(&self.began.named)?;
        named.iter_mut().for_each(|file| self.renames.apply(&mut file.path));
        Ok(named)
    }

    /// Hands the changed files to `visit`, with few of them in memory at a time.
    pub fn visit_files(&self, store: &Store, mut visit: impl FnMut(Change)) -> io::Result<()> {
        let Some(end) = &self.end else { return Ok(()) };
        let mut explained = BTreeSet::new();
        for other in &self.explained_by {
            store.visit_list(&other.ended.changes.files, |change| _ = explained.insert(change.path))?;
        }
        store.visit_list(&end.ended.changes.files, |mut change| {
            if !explained.contains(&change.path) {
                self.renames.apply(&mut change.path);
                visit(change);
            }
        })
    }

    pub fn files(&self, store: &Store) -> Result<Vec<Change>> {
        let mut files = Vec::new();
        let read = self.visit_files(store, |change| files.push(change));
        read.with_context(|| format!("cannot read what {} changed", self.id())).map(|()| files)
    }

    pub fn repositories(&self) -> Vec<RepositoryChange> {
        let is_explained = |change: &&RepositoryChange| {
            self.explained_by
                .iter()
                .flat_map(|it| &it.ended.changes.repositories)
                .any(|it| it.root == change.root)
        };
        let all =
            self.end.iter().flat_map(|end| &end.ended.changes.repositories).filter(|it| !is_explained(it));
        all.map(|change| RepositoryChange { root: self.renamed(&change.root), ..change.clone() }).collect()
    }

    pub fn index_changes(
        &self,
        repository: &RepositoryChange,
        store: &Store,
    ) -> io::Result<Vec<IndexChange>> {
        let mut changes = store.get_list(&repository.index)?;
        changes.iter_mut().for_each(|change| self.renames.apply(&mut change.path));
        Ok(changes)
    }

    pub fn folder_modes(&self) -> Vec<(Name, u16)> {
        let all = self.end.iter().flat_map(|end| &end.ended.changes.folder_modes);
        all.map(|(folder, mode)| (self.renamed(folder), *mode)).collect()
    }

    pub fn new_checkouts(&self) -> Vec<Name> {
        self.end.iter().flat_map(|end| &end.ended.changes.new_checkouts).map(|it| self.renamed(it)).collect()
    }
}
