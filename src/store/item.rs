//! What a copy holds, in the units that are listed and restored: one file, or all the files of one database.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use super::{Aftermath, Kept, LeftOut, Name, RESTORE_ACTOR, Record, Role, Stamp, Version};
use crate::plumbing::time::{Time, milliseconds};
use crate::workspace::Workspace;
use crate::workspace::databases::{
    DatabaseFolder, SideFile, database_of, has_database_name, holds_data, side_files,
};

/// How a kept file compares with what is in its place now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileState {
    Gone,
    Different,
    Same,
}

/// The copy that an item is from.
pub struct Source {
    pub id: u64,
    pub time: Time,
    pub call: String,
    /// The copy is of what a restore replaced.
    pub is_by_restore: bool,
    pub(super) project: PathBuf,
    pub(super) ended: Option<u64>,
    has_whole_databases: bool,
    pub(super) folders: Vec<(Name, u32)>,
}

#[derive(Clone)]
pub struct Item {
    pub source: Rc<Source>,
    /// Where the file goes back to. For a database, that is its main file or its folder.
    pub path: PathBuf,
    pub(super) kind: Kind,
    /// A database's main file comes first.
    pub parts: Vec<Part>,
    /// A file of the database that the copy left out.
    pub(super) missing: Option<LeftOut>,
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
    pub kept: Kept,
    pub place: PathBuf,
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
    /// It is gone from its place, and lives on elsewhere.
    Moved,
    Removed,
}

impl FileState {
    pub fn of(kept: &Kept, place: &Path, workspace: &Workspace) -> Self {
        let is_in_index = |id: &String| {
            let staged = workspace.repository(&kept.path).map(|it| it.object(&it.name_in(":0", &kept.path)?));
            staged == Some(Ok(Some(id.clone())))
        };
        let goes_back = place.parent() == kept.path.parent();
        match &kept.version {
            Version::Staged(id) if goes_back && is_in_index(id) => Self::Same,
            _ if Stamp::at(place).is_none() => Self::Gone,
            _ if kept.is_at(place) => Self::Same,
            _ => Self::Different,
        }
    }
}

impl Record {
    /// Where a file of this copy goes back to. What was only staged lies beside the file, if that is kept too.
    pub fn place_of(&self, kept: &Kept) -> PathBuf {
        let has_twin = || self.files.iter().any(|other| other.path == kept.path && !other.is_staged());
        match kept.is_staged() && (has_twin() || (kept.path.exists() && !kept.is_at(&kept.path))) {
            true => kept.path.with_added_extension("staged"),
            false => kept.path.0.clone(),
        }
    }

    /// The files that differ from the copy now. A database counts as changed if only its log has.
    pub fn changes(&self, workspace: &Workspace) -> Aftermath {
        let logs =
            BTreeMap::from_iter(self.files.iter().filter_map(|it| Some((database_of(&it.path)?.0, it))));
        let has_other_log = |main: &Path| match logs.get(main) {
            Some(log) => Stamp::at(&log.path).is_some() && !log.is_at(&log.path),
            None => {
                has_database_name(main) && side_files(main).iter().any(|(file, kind)| holds_data(file, *kind))
            }
        };
        let is_intact = |kept: &Kept| match kept.version {
            Version::Disk(_) => kept.is_at(&kept.path) && !has_other_log(&kept.path),
            Version::Staged(_) => FileState::of(kept, &self.place_of(kept), workspace) == FileState::Same,
        };
        let changed = self.files.iter().enumerate().filter(|(_, kept)| !is_intact(kept));
        changed.map(|(index, kept)| (index, Stamp::at(&self.place_of(kept)))).collect()
    }

    /// Notes that the call has ended just now, and what it has changed.
    pub fn note_end(&mut self, changes: Aftermath) {
        (self.aftermath, self.ended) = (Some(changes), Some(milliseconds(SystemTime::now())));
    }

    /// The items of which any file `is_wanted`.
    pub fn items(&self, is_wanted: &dyn Fn(&Path) -> bool) -> Vec<Item> {
        let source = Rc::new(Source {
            id: self.id,
            time: self.time,
            call: self.call.clone(),
            is_by_restore: self.actor == RESTORE_ACTOR,
            project: self.project.0.clone(),
            ended: self.ended,
            has_whole_databases: self.has_whole_databases,
            folders: self.folders.clone(),
        });
        let paths = self.files.iter().map(|it| &it.path).chain(self.left_out.iter().map(|it| &it.path));
        let mut folders = Vec::from_iter(paths.filter_map(|path| DatabaseFolder::marked_by(path)));
        // PostgreSQL has its marker in each of its databases too, and the outermost folder counts.
        folders.retain(|folder| !self.project.starts_with(&folder.path));
        folders.sort_by(|a, b| a.path.cmp(&b.path));
        let unit_of = |file: &Path| match (folders.iter().find(|it| it.has(file)), database_of(file)) {
            (Some(folder), _) => (folder.path.clone(), Kind::Folder(folder.clone())),
            (None, Some((main, _))) => (main, Kind::Database),
            (None, None) => (file.into(), Kind::File),
        };

        let units = Vec::from_iter(self.files.iter().map(|kept| unit_of(&self.place_of(kept))));
        let is_asked_for =
            |(kept, (unit, _)): &(&Kept, &(PathBuf, Kind))| is_wanted(&kept.path) || is_wanted(unit);
        let wanted = BTreeSet::from_iter(
            self.files.iter().zip(&units).filter(is_asked_for).map(|(_, (unit, _))| unit),
        );
        let endings = self.aftermath.as_ref().map(|all| BTreeMap::from_iter(all.iter().copied()));
        let [destroyed, moved] = [&self.destroyed, &self.moved].map(BTreeSet::from_iter);

        let mut items = BTreeMap::<&PathBuf, Item>::new();
        for (index, (kept, (unit, kind))) in self.files.iter().zip(&units).enumerate() {
            if !wanted.contains(unit) || matches!(database_of(&kept.path), Some((_, SideFile::Index))) {
                continue;
            }
            let ending = match endings.as_ref().map(|all| all.get(&index)) {
                None => Ending::NotReported,
                Some(None) => Ending::Untouched,
                Some(Some(None)) if moved.contains(&index) => Ending::Moved,
                Some(Some(None)) => Ending::Removed,
                Some(Some(Some(stamp))) => Ending::Changed(*stamp),
            };
            let item = items.entry(unit).or_insert_with(|| {
                let is_database = || has_database_name(unit) || !side_files(unit).is_empty();
                let kind =
                    if matches!(kind, Kind::File) && is_database() { Kind::Database } else { kind.clone() };
                Item {
                    source: Rc::clone(&source),
                    path: unit.clone(),
                    kind,
                    parts: Vec::new(),
                    missing: None,
                }
            });
            if matches!(kind, Kind::Database) {
                item.kind = Kind::Database;
            }
            let was_destroyed = destroyed.contains(&index);
            item.parts.push(Part { kept: kept.clone(), place: self.place_of(kept), ending, was_destroyed });
        }
        for item in items.values_mut().filter(|item| item.is_database()) {
            item.parts.sort_by(|a, b| a.place.cmp(&b.place));
            let is_part = |it: &&LeftOut| match &item.kind {
                Kind::Folder(folder) => {
                    folder.has(&it.path) || (it.seen.is_none() && folder.path.starts_with(&*it.path))
                }
                _ => {
                    unit_of(&it.path).0 == item.path
                        && !matches!(database_of(&it.path), Some((_, SideFile::Index)))
                }
            };
            item.missing = self.left_out.iter().find(is_part).cloned();
        }
        items.into_values().collect()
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
        self.parts.iter().all(|part| part.kept.role == Role::Spare)
    }

    pub fn size(&self) -> u64 {
        self.parts.iter().map(|part| part.kept.size()).sum()
    }

    /// Whether another item has the same files with the same contents.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        let contents =
            |item: &Self| Vec::from_iter(item.parts.iter().map(|it| (it.kept.content.clone(), it.kept.mode)));
        contents(self) == contents(other)
    }

    pub fn state(&self, workspace: &Workspace) -> FileState {
        let states =
            Vec::from_iter(self.parts.iter().map(|part| FileState::of(&part.kept, &part.place, workspace)));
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
                // After `rm app.db`, a log that has not changed since an older copy was made still fits that copy.
                let still_fits = |file: &Path| {
                    !self.source.has_whole_databases
                        && Stamp::at(&self.path).is_none()
                        && Stamp::at(file)
                            .is_some_and(|it| !it.was_touched_since(self.source.time.milliseconds()))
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

    /// The same item, with its places below another folder. Files from outside the project go into `outside`.
    pub(super) fn moved_to(mut self, folder: &Path) -> Self {
        let project = self.source.project.clone();
        let moved = |place: &Path| match place.strip_prefix(&project) {
            Ok(inside) => folder.join(inside),
            Err(_) => folder.join("outside").join(place.strip_prefix("/").unwrap_or(place)),
        };
        self.path = moved(&self.path);
        self.parts.iter_mut().for_each(|part| part.place = moved(&part.place));
        if let Kind::Folder(database) = &mut self.kind {
            *database = database.at(self.path.clone());
        }
        self
    }
}
