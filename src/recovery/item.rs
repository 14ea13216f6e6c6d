//! Kept versions in the units that are listed and restored: one file, or all the files of one database.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::plumbing::{set_of, sort_by, time::Time};
use crate::store::{Aftermath, Author, Change, Name, PathState, Reason, Record, Role, Stamp, Store, Version};
use crate::workspace::Workspace;
use crate::workspace::databases::{DatabaseFolder, SideFile, database_of, holds_data, side_files};

/// How a kept file compares with what is in its place now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileState {
    Gone,
    Different,
    Same,
}

/// The copy that an item is from.
#[derive(Clone)]
pub struct Origin {
    pub id: u64,
    pub time: Time,
    /// When it was made, in words such as "before `make reset`".
    pub occasion: String,
    /// The copy is of what a restore or an undo replaced.
    pub is_by_restore: bool,
    pub(super) project: PathBuf,
    /// When the call ended, in milliseconds.
    pub(super) ended: Option<u64>,
    pub folder_modes: Vec<(Name, u16)>,
}

#[derive(Clone)]
pub struct Item {
    pub origin: Rc<Origin>,
    /// Where the file goes back to. For a database, that is its main file or its folder.
    pub path: PathBuf,
    pub(super) kind: Kind,
    /// A database's main file comes first.
    pub parts: Vec<Part>,
    /// Why the copy lacks some file of the database.
    pub(super) missing: Option<Reason>,
}

#[derive(Clone)]
pub enum Kind {
    File,
    /// A main file with side files.
    Database,
    Folder(DatabaseFolder),
}

#[derive(Clone)]
pub struct Part {
    /// Where it was, and where it goes back to.
    pub path: PathBuf,
    pub place: PathBuf,
    pub version: Version,
    pub(super) ending: Ending,
    /// The call emptied it, made it anew or undid its changes.
    pub(super) was_destroyed: bool,
}

/// How the call left a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    NotReported,
    Untouched,
    Changed(Stamp),
    /// It is as a commit has it.
    Reset,
    /// It is gone from its place, and lives on elsewhere.
    Moved,
    Removed,
}

/// The versions of one copy.
#[derive(Default)]
pub struct Items {
    pub id: u64,
    pub kept: Vec<Item>,
    pub left_out: Vec<(PathBuf, Version)>,
}

/// A version, and what a call did to it.
pub(super) struct Sighting {
    pub path: PathBuf,
    pub version: Version,
    pub ending: Ending,
    pub was_destroyed: bool,
}

impl Origin {
    pub fn of(record: &Record) -> Self {
        let occasion = match &record.began.author {
            Author::Outside => "before a change that no call made".into(),
            _ => format!("before `{}`", crate::plumbing::text::line(&record.began.call, 80)),
        };
        Self {
            id: record.id(),
            time: record.time(),
            occasion,
            is_by_restore: record.is_by_sekisho(),
            project: record.began.project.0.clone(),
            ended: record.end.as_ref().map(|end| end.at),
            folder_modes: record.folder_modes(),
        }
    }
}

impl Sighting {
    pub fn of(change: Change) -> Option<Self> {
        let ending = match (&change.after, change.aftermath) {
            (_, Aftermath::Unchanged) => Ending::Untouched,
            (PathState::Absent, Aftermath::Moved) => Ending::Moved,
            (PathState::Absent, _) => Ending::Removed,
            (PathState::File(after), _) => Ending::Changed(after.stamp),
            (PathState::Committed(_), _) => Ending::Reset,
            (PathState::Unknown, _) => Ending::Changed(Stamp::default()),
        };
        let was_destroyed = change.harm().is_some();
        let PathState::File(version) = change.before else { return None };
        // A staged version that was committed or staged anew is not missed.
        let ending = if version.role == Role::Staged && !was_destroyed { Ending::Untouched } else { ending };
        Some(Self { path: change.path.0, version, ending, was_destroyed })
    }

    pub fn unreported((path, version): (PathBuf, Version)) -> Self {
        Self { path, version, ending: Ending::NotReported, was_destroyed: false }
    }
}

/// What a record's call has changed. Without a report of its end, that is all that the call named.
pub fn items_changed_by(record: &Record, store: &Store) -> anyhow::Result<Items> {
    let mut sightings = Vec::new();
    record.visit_files(store, |change| sightings.extend(Sighting::of(change)))?;
    if record.end.is_none() {
        let named = record.named(store)?.into_iter();
        sightings.extend(
            named
                .filter_map(|file| Some((file.path.0, file.state.version()?.clone())))
                .map(Sighting::unreported),
        );
    }
    let mut items = Items::group(Origin::of(record), sightings, store);
    items.kept.retain(|item| item.parts.iter().any(|part| part.ending != Ending::Untouched));
    Ok(items)
}

impl Items {
    pub(super) fn group(origin: Origin, sightings: Vec<Sighting>, store: &Store) -> Self {
        let origin = Rc::new(origin);
        let mut folders =
            Vec::from_iter(sightings.iter().filter_map(|it| DatabaseFolder::marked_by(&it.path)));
        // PostgreSQL has its marker in each of its databases too, and the outermost folder counts.
        folders.retain(|folder| !origin.project.starts_with(&folder.path));
        sort_by(&mut folders, |a, b| a.path.cmp(&b.path));
        let unit_of = |file: &Path, version: &Version| match (
            folders.iter().find(|it| it.has(file)),
            database_of(file),
        ) {
            (Some(folder), _) => (folder.path.clone(), Kind::Folder(folder.clone())),
            (None, Some((main, _))) => (main, Kind::Database),
            (None, None) if version.is_database || !side_files(file).is_empty() => {
                (file.into(), Kind::Database)
            }
            (None, None) => (file.into(), Kind::File),
        };
        let staged = set_of(sightings.iter().filter(|it| it.version.role == Role::Staged).map(|it| &it.path));
        let with_twins =
            sightings.iter().filter(|it| it.version.role != Role::Staged && staged.contains(&it.path));
        let with_twins = set_of(with_twins.map(|it| it.path.clone()));

        let mut items = BTreeMap::<PathBuf, Item>::new();
        let mut left_out = Vec::new();
        for Sighting { path, version, ending, was_destroyed } in sightings {
            if !version.is_kept() {
                left_out.push((path, version));
                continue;
            }
            if matches!(database_of(&path), Some((_, SideFile::Index))) {
                continue;
            }
            // What was only staged goes beside the file, unless its place is free.
            let is_taken = || with_twins.contains(&path) || (path.exists() && !version.is_at(&path, store));
            let place = if version.role == Role::Staged && is_taken() {
                path.with_added_extension("staged")
            } else {
                path.clone()
            };
            let (unit, kind) = unit_of(&place, &version);
            let new = || Item {
                origin: Rc::clone(&origin),
                path: unit.clone(),
                kind: kind.clone(),
                parts: Vec::with_capacity(1),
                missing: None,
            };
            let item = items.entry(unit.clone()).or_insert_with(new);
            if matches!(kind, Kind::Database) {
                item.kind = Kind::Database;
            }
            item.parts.push(Part { path, place, version, ending, was_destroyed });
        }
        for item in items.values_mut().filter(|item| item.is_database()) {
            sort_by(&mut item.parts, |a, b| a.place.cmp(&b.place));
            let is_part = |(path, version): &&(PathBuf, Version)| match &item.kind {
                Kind::Folder(folder) => {
                    folder.has(path) || (version.is_unlisted() && folder.path.starts_with(path))
                }
                _ => {
                    unit_of(path, version).0 == item.path
                        && !matches!(database_of(path), Some((_, SideFile::Index)))
                }
            };
            item.missing =
                left_out.iter().find(is_part).and_then(|(_, version)| version.why_not_kept().cloned());
        }
        Self { id: origin.id, kept: items.into_values().collect(), left_out }
    }
}

impl Part {
    pub fn state(&self, store: &Store) -> FileState {
        if Stamp::at(&self.place).is_none() {
            FileState::Gone
        } else if self.version.is_at(&self.place, store) {
            FileState::Same
        } else {
            FileState::Different
        }
    }
}

impl Item {
    pub fn is_database(&self) -> bool {
        !matches!(self.kind, Kind::File)
    }

    /// The file itself, or the main file of a database, if the copy has that.
    pub(super) fn main(&self) -> Option<&Part> {
        self.parts.first().filter(|part| part.place == self.path)
    }

    pub fn is_output(&self) -> bool {
        self.parts.iter().all(|part| part.version.is_output())
    }

    /// Whether it lives on under another name, or in git.
    pub fn was_moved(&self) -> bool {
        self.main().is_some_and(|main| main.ending == Ending::Moved)
    }

    pub fn size(&self) -> u64 {
        self.parts.iter().map(|part| part.version.size()).sum()
    }

    /// Whether another item has the same files with the same contents.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        let is_same = |(own, other): (&Part, &Part)| own.version.is_same_as(&other.version);
        self.parts.len() == other.parts.len() && self.parts.iter().zip(&other.parts).all(is_same)
    }

    pub fn state(&self, store: &Store, workspace: &Workspace) -> FileState {
        let states = Vec::from_iter(self.parts.iter().map(|part| part.state(store)));
        let all = |state| states.iter().all(|it| *it == state);
        if all(FileState::Gone) || (self.main().is_some() && states[0] == FileState::Gone) {
            FileState::Gone
        } else if all(FileState::Same) && self.stale_files(workspace).is_empty() {
            FileState::Same
        } else {
            FileState::Different
        }
    }

    /// The files on the disk that belong to a later state of the database, and would be laid over this one.
    pub(super) fn stale_files(&self, workspace: &Workspace) -> Vec<PathBuf> {
        let mut files = match &self.kind {
            Kind::File => Vec::new(),
            Kind::Database => {
                // Version 0.2.0 kept a database without its log. After `rm app.db`, a log that has not changed
                // since still fits that copy.
                let still_fits = |file: &Path| {
                    self.main().is_some_and(|main| !main.version.is_database)
                        && Stamp::at(&self.path).is_none()
                        && Stamp::at(file)
                            .is_some_and(|it| !it.was_touched_since(self.origin.time.milliseconds()))
                };
                let sides = side_files(&self.path).into_iter();
                sides
                    .filter(|(file, kind)| holds_data(file, *kind) && !still_fits(file))
                    .map(|(file, _)| file)
                    .collect()
            }
            Kind::Folder(folder) => {
                let files = workspace.files_below(&folder.path).unwrap_or_default();
                files.into_iter().filter(|file| folder.has(file)).collect()
            }
        };
        files.retain(|file| self.parts.binary_search_by(|part| part.place.cmp(file)).is_err());
        files
    }

    /// Whether the call made an ordinary edit, so that a later version took this one's place.
    pub fn was_only_edited(&self) -> bool {
        !self.was_destroyed() && self.parts.iter().all(|part| matches!(part.ending, Ending::Changed(_)))
    }

    /// The same item, with its places below another folder. Files from outside the project go into `outside`.
    pub(super) fn moved_to(mut self, folder: &Path) -> Self {
        let project = self.origin.project.clone();
        let moved = |place: &Path| super::elsewhere::place_below(folder, &project, place);
        self.path = moved(&self.path);
        self.parts.iter_mut().for_each(|part| part.place = moved(&part.place));
        if let Kind::Folder(database) = &mut self.kind {
            *database = database.at(self.path.clone());
        }
        self
    }
}
