//! Works out what `sekisho restore` would do: which versions come back, which are left, and what no copy has.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::item::{Ending, FileState, Item, Kind, Part};
use super::versions::{Damage, Versions};
use super::{LeftOut, Outcome, Role, Stamp, Store};
use crate::workspace::Workspace;
use crate::workspace::databases::{SideFile, database_of, is_locked, side_files};

/// The words of `sekisho restore`, with its paths resolved.
pub struct RestoreRequest {
    pub id: Option<u64>,
    pub paths: Vec<PathBuf>,
    pub to: Option<PathBuf>,
    pub force: bool,
}

#[derive(Default)]
pub struct RestorePlan {
    pub restorations: Vec<Restoration>,
    /// What has changed or gone, and was left out of the copy with this id.
    pub not_kept: Vec<(u64, LeftOut)>,
    /// Folders that were left out, so that nobody knows whether they have lost files.
    pub not_watched: Vec<LeftOut>,
    /// The files that are as the chosen version has them already.
    pub present: Vec<Item>,
    /// For each file that was asked for by name, the ids of the copies that have other versions of it.
    pub other_versions: Vec<(PathBuf, Vec<u64>)>,
    /// The files in a folder that differ from their copies, and keep their edits.
    pub edited: Vec<PathBuf>,
    /// The files that are gone from a folder, and that git has.
    pub in_git: Vec<PathBuf>,
}

/// One file or database that is to come back.
pub struct Restoration {
    pub item: Item,
    /// The files of the database that is in its place. They would be laid over it, so they have to go.
    pub stale: Vec<PathBuf>,
    /// The files that putting it back would replace or remove.
    pub displaced: Vec<PathBuf>,
    pub obstacle: Option<Obstacle>,
    /// A program has the database open that is in its place.
    pub is_in_use: bool,
}

/// Why a file is left as it is.
pub enum Obstacle {
    ChangedSince,
    /// A database was changed during the call, perhaps by a server that has nothing to do with it.
    OnlyChanged,
    ServerRunning,
    /// The copy lacks a part of the database, for this cause.
    Incomplete(String),
    /// The copy has a log, but not the database that it belongs to.
    LogAlone,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ChangedSince => f.write_str("it has changed again since; --force replaces it"),
            Self::OnlyChanged => f.write_str(
                "it is a database that was changed but not destroyed, and its newer rows may be wanted; \
                 to take it back too, name it after the id",
            ),
            Self::ServerRunning => f.write_str("a server is using that database; stop it first"),
            Self::Incomplete(why) => {
                write!(f, "the copy lacks a part of that database ({why}); --to writes out the other parts")
            }
            Self::LogAlone => f.write_str(
                "the copy has only its log, which would corrupt the database that is there now; --to writes it out",
            ),
        }
    }
}

/// How the person has asked for an item.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Asked {
    /// As one of several things that a call changed, or that lie in a folder.
    AmongOthers,
    /// As the only thing that a call changed.
    Alone,
    ByIdAndName,
    /// Whoever names a file without an id wants it back, whatever has happened to it.
    ByName,
}

impl RestoreRequest {
    /// A first word that is a number names a copy. `path` resolves the others.
    pub fn new(words: &[PathBuf], to: Option<PathBuf>, force: bool, path: impl Fn(&Path) -> PathBuf) -> Self {
        let id = words.first().and_then(|word| word.to_str()?.parse().ok());
        Self {
            id,
            paths: words[usize::from(id.is_some())..].iter().map(|word| path(word)).collect(),
            to,
            force,
        }
    }
}

impl Store {
    pub fn plan_restore(&self, request: &RestoreRequest, workspace: &Workspace) -> Result<RestorePlan> {
        let mut planner = Planner { store: self, request, workspace, plan: RestorePlan::default() };
        match request.id {
            Some(id) => planner.add_copy(id)?,
            None => request.paths.iter().try_for_each(|path| planner.add_path(path))?,
        }
        Ok(planner.plan)
    }
}

struct Planner<'a> {
    store: &'a Store,
    request: &'a RestoreRequest,
    workspace: &'a Workspace<'a>,
    plan: RestorePlan,
}

fn overlaps(left_out: &LeftOut, path: &Path) -> bool {
    left_out.path.starts_with(path) || path.starts_with(&*left_out.path)
}

impl Planner<'_> {
    /// The files of one copy that lie at the request's paths, or else those that its call changed.
    fn add_copy(&mut self, id: u64) -> Result<()> {
        let RestoreRequest { paths, to, .. } = self.request;
        ensure!(self.store.has(id), "there is no copy {id}; `sekisho restore` lists the copies");
        let record = self.store.record(id)?;
        let mut items =
            record.items(&|file| paths.is_empty() || paths.iter().any(|path| file.starts_with(path)));
        for path in paths {
            let is_known = items.iter().any(|item| item.lies_at(path))
                || record.left_out.iter().any(|it| overlaps(it, path));
            ensure!(is_known, "copy {id} does not hold {}", self.workspace.shown(path));
        }
        if paths.is_empty() && to.is_none() {
            items.retain(|item| item.parts.iter().any(|part| part.ending != Ending::Untouched));
        }
        let is_alone = items.iter().filter(|item| !item.is_output()).count() == 1;
        items.retain(|item| to.is_some() || item.state(self.workspace) != FileState::Same);

        let is_asked_about = |it: &&LeftOut| paths.is_empty() || paths.iter().any(|path| overlaps(it, path));
        for left_out in record.left_out.iter().filter(is_asked_about) {
            self.add_left_out(id, left_out, &items);
        }
        for item in items {
            let asked = match paths.iter().any(|path| item.is_named_by(path)) {
                true => Asked::ByIdAndName,
                false if is_alone => Asked::Alone,
                false => Asked::AmongOthers,
            };
            self.add(item, asked);
        }
        Ok(())
    }

    /// Notes what the copy left out, if that has changed since. `items` are those that differ from the copy.
    fn add_left_out(&mut self, id: u64, left_out: &LeftOut, items: &[Item]) {
        let is_output = left_out.role == Some(Role::Spare);
        let lost_its_sample = || {
            items.iter().any(|item| item.path.starts_with(&*left_out.path) && Stamp::at(&item.path).is_none())
        };
        let is_missed = match left_out.outcome() {
            _ if self.request.to.is_some() => true,
            Outcome::Gone | Outcome::Emptied => true,
            Outcome::NotKnown => lost_its_sample(),
            outcome => outcome != Outcome::Same && !is_output,
        };
        if is_missed {
            self.plan.not_kept.push((id, left_out.clone()));
        } else if left_out.seen.is_none() && !is_output {
            self.plan.not_watched.push(left_out.clone());
        }
    }

    /// The right version of a file, or of each file that a folder has lost, from whichever copy has it.
    fn add_path(&mut self, path: &Path) -> Result<()> {
        let (mut files, mut left_out) = (BTreeMap::<PathBuf, Versions>::new(), BTreeMap::new());
        for record in self.store.ids()?.into_iter().filter_map(|id| self.store.record(id).ok()) {
            // A file's being left out is of no account once a newer copy has it.
            for it in record.left_out.iter().filter(|it| overlaps(it, path) && !files.contains_key(&*it.path))
            {
                left_out.entry(it.path.clone()).or_insert_with(|| (record.id, it.clone()));
            }
            for item in record.items(&|file| file.starts_with(path)) {
                files.entry(item.path.clone()).or_default().add_older(item);
            }
        }
        if files.is_empty() && left_out.is_empty() {
            // What is written through a link is kept under the name that the link leads to.
            let (real, shown) = (self.workspace.resolve(path), self.workspace.shown(path));
            ensure!(
                real != path && path.exists(),
                "no copy holds {shown}; `sekisho restore` lists the copies"
            );
            return self.add_path(&real);
        }

        let mut in_folder = Vec::new();
        let mut is_held = false;
        for versions in files.values() {
            let Some((item, damage)) = versions.choose(self.store, self.workspace) else { continue };
            if item.is_named_by(path) {
                self.plan.other_versions.push((item.path.clone(), versions.other_ids(item, self.workspace)));
                self.add(item.clone(), Asked::ByName);
                is_held = true;
            } else if !self.is_outdated_by_git(item) {
                in_folder.push((item, damage));
            }
        }
        let repository = self.workspace.repository(path).filter(|_| !is_held);
        let mut in_git = repository.and_then(|it| it.deleted_files().ok()).unwrap_or_default();
        in_git.retain(|file| file.starts_with(path) && !in_folder.iter().any(|(item, _)| item.path == *file));
        let has_other_losses = !in_git.is_empty()
            || left_out.values().any(|(_, it)| it.path.starts_with(path) && it.outcome().is_loss());
        self.plan.in_git.extend(in_git);
        let lost = self.what_the_folder_lost(in_folder, has_other_losses);
        for (id, it) in left_out.into_values() {
            let is_the_file = *it.path == *path || (path.starts_with(&*it.path) && !is_held);
            if is_the_file && (files.is_empty() || it.outcome() != Outcome::Same) {
                self.plan.not_kept.push((id, it));
            } else if it.path.starts_with(path) && (it.outcome().is_loss() || it.seen.is_none()) {
                self.add_left_out(id, &it, &lost);
            }
        }
        lost.into_iter().for_each(|item| self.add(item, Asked::AmongOthers));
        Ok(())
    }

    /// Whether a later version was committed. If that file is gone, `git restore` gives it back, and the
    /// version from before an edit would silently undo the edit.
    fn is_outdated_by_git(&self, item: &Item) -> bool {
        let is_gone = Stamp::at(&item.path).is_none();
        match item.main().map(|main| main.ending) {
            Some(Ending::Removed) if is_gone => false,
            Some(Ending::Changed(_)) if is_gone && !item.was_destroyed() => {
                item.is_committed_since(0, self.workspace)
            }
            _ => item.is_committed_since(1, self.workspace),
        }
    }

    /// A folder gets back its most badly damaged files. The others keep their edits. With `has_other_losses`,
    /// the person is probably after a file that no copy has.
    fn what_the_folder_lost(
        &mut self,
        mut chosen: Vec<(&Item, Damage)>,
        has_other_losses: bool,
    ) -> Vec<Item> {
        // A build that replaces its own files must not hide what happened to the work beside them.
        let is_all_output = chosen.iter().all(|(item, _)| item.is_output());
        let work = || chosen.iter().filter(|(item, _)| is_all_output || !item.is_output());
        let is_edited = |item: &Item| item.state(self.workspace) == FileState::Different;
        let worst = work().map(|(_, damage)| *damage).chain(has_other_losses.then_some(Damage::Lost)).max();
        let accidents =
            BTreeSet::from_iter(work().filter(|it| it.1 == Damage::Lost).map(|it| it.0.source.id));

        let is_lost = |(item, damage): &mut (&Item, Damage)| match damage {
            Damage::Lost => true,
            Damage::Overwritten => worst == Some(Damage::Overwritten) || accidents.contains(&item.source.id),
            Damage::Moved => worst == Some(Damage::Moved),
            Damage::Edited => false,
        };
        let lost = chosen.extract_if(.., is_lost).map(|(item, _)| item.clone()).collect();
        let edited = chosen.iter().map(|(item, _)| item).filter(|item| !item.is_output() && is_edited(item));
        self.plan.edited.extend(edited.map(|item| item.path.clone()));
        lost
    }

    fn add(&mut self, item: Item, asked: Asked) {
        let (request, workspace) = (self.request, self.workspace);
        let item = match &request.to {
            Some(folder) => item.moved_to(folder),
            None => item,
        };
        if self.plan.restorations.last().is_some_and(|last| last.item.path == item.path) {
            return;
        }
        if item.state(workspace) == FileState::Same {
            return self.plan.present.push(item);
        }
        let differs =
            |part: &&Part| FileState::of(&part.kept, &part.place, workspace) == FileState::Different;
        let stale = item.stale_files(workspace);
        let displaced =
            item.parts.iter().filter(differs).map(|part| part.place.clone()).chain(stale.clone()).collect();
        let mut restoration =
            Restoration { is_in_use: item.is_in_use(), item, stale, displaced, obstacle: None };
        restoration.obstacle = self.obstacle(&restoration, asked);
        // A log or a bundle that has moved on since is nothing to report.
        let has_moved_on = matches!(restoration.obstacle, Some(Obstacle::ChangedSince));
        if !(has_moved_on
            && restoration.item.is_output()
            && request.to.is_none()
            && asked != Asked::ByIdAndName)
        {
            self.plan.restorations.push(restoration);
        }
    }

    fn obstacle(&self, restoration: &Restoration, asked: Asked) -> Option<Obstacle> {
        let Restoration { item, displaced, is_in_use, .. } = restoration;
        let RestoreRequest { to, force, .. } = self.request;
        let has_contents = |file: &PathBuf| Stamp::at(file).is_some_and(|it| it.size > 0);
        let is_one_file = matches!(item.kind, Kind::Database);
        // With its main file gone or empty, nothing is left of a database that could be harmed.
        let is_there = match is_one_file {
            true => has_contents(&item.path),
            false => {
                displaced.iter().any(has_contents)
                    || (item.is_database() && item.state(self.workspace) != FileState::Gone)
            }
        };
        if is_one_file && item.main().is_none() && is_there {
            return Some(Obstacle::LogAlone);
        }
        if !is_one_file && *is_in_use && is_there {
            return Some(Obstacle::ServerRunning);
        }
        if let Some(missing) =
            item.missing.as_ref().filter(|_| to.is_none() && !force && (is_one_file || is_there))
        {
            return Some(Obstacle::Incomplete(missing.why.clone()));
        }
        if *force || !is_there {
            return None;
        }
        if to.is_some() || (asked != Asked::ByName && !self.is_as_the_call_left_it(restoration)) {
            return Some(Obstacle::ChangedSince);
        }
        let is_meant = item.was_destroyed()
            || item.parts.iter().any(|part| part.kept.role == Role::Named)
            || matches!(asked, Asked::ByIdAndName | Asked::ByName)
            || (asked == Asked::Alone && !is_in_use);
        (item.is_database() && !is_meant).then_some(Obstacle::OnlyChanged)
    }

    fn is_as_the_call_left_it(&self, Restoration { item, stale, displaced, .. }: &Restoration) -> bool {
        let is_its_doing = |part: &Part| match (part.ending, Stamp::at(&part.place)) {
            (_, None) => true,
            (Ending::Changed(left), Some(now)) => (left.size, left.modified) == (now.size, now.modified),
            // Without word of how the call ended, it is taken to have done what it said, and any reset.
            (Ending::NotReported, _) => {
                part.kept.role == Role::Named || self.workspace.is_committed(&part.place)
            }
            (Ending::Untouched | Ending::Moved | Ending::Removed, Some(now)) => now.size == 0,
        };
        let is_later = |file: &PathBuf| match (item.source.ended, Stamp::at(file)) {
            (Some(ended), Some(now)) => now.made > ended,
            _ => !item
                .parts
                .iter()
                .any(|part| part.kept.role == Role::Named || part.ending != Ending::NotReported),
        };
        item.parts.iter().filter(|part| displaced.contains(&part.place)).all(is_its_doing)
            && !stale.iter().any(is_later)
    }
}

impl Item {
    fn lies_at(&self, path: &Path) -> bool {
        self.path.starts_with(path) || self.parts.iter().any(|part| part.kept.path.starts_with(path))
    }

    /// Whether a path is that of the item itself, and not of a folder above it.
    fn is_named_by(&self, path: &Path) -> bool {
        self.path == path || self.parts.iter().any(|part| *part.kept.path == *path)
    }

    fn is_in_use(&self) -> bool {
        match &self.kind {
            Kind::File => false,
            // A server whose database has been removed still holds the index of its log.
            Kind::Database => {
                let is_index = |file: &PathBuf| matches!(database_of(file), Some((_, SideFile::Index)));
                is_locked(&self.path)
                    || side_files(&self.path).iter().any(|(file, _)| is_index(file) && is_locked(file))
            }
            Kind::Folder(folder) => folder.is_in_use(),
        }
    }
}
