//! Works out what `sekisho restore` would do: which versions come back, which are left, and what no copy has.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::item::{Ending, FileState, Item, Items, Kind, Origin, Part, Sighting, items_changed_by};
use super::versions::{Damage, Versions};
use super::{Blobs, Placement, Source, net_changes};
use crate::plumbing::{
    set_of,
    system::{self, is_locked},
    text,
    time::Time,
};
use crate::store::{Outcome, Past, Place, Record, Role, Stamp, Store, Version};
use crate::workspace::Workspace;
use crate::workspace::databases::{SideFile, database_of, side_files};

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
    /// The calls that the id stands for, the oldest first. What they did to commits is not planned here.
    pub calls: Vec<Record>,
    /// The whole snapshot has been pruned, so that only what the call changed can be had.
    pub is_thinned: bool,
    /// The files that are as the chosen version has them already.
    pub present: Vec<Item>,
    /// For each file that was asked for by name, the ids of the copies that have other versions of it.
    pub other_versions: Vec<(PathBuf, Vec<u64>)>,
    /// The files in a folder that differ from their copies, and keep their edits.
    pub edited: Vec<PathBuf>,
    /// The files that are gone from a folder, and that git has.
    pub in_git: Vec<PathBuf>,
}

/// A file or a folder of which there is no copy.
#[derive(Clone)]
pub struct LeftOut {
    pub path: PathBuf,
    version: Version,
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

impl LeftOut {
    pub fn why(&self) -> String {
        text::line(&self.version.why_not_kept().map(ToString::to_string).unwrap_or_default(), 200)
    }

    fn outcome(&self) -> Outcome {
        self.version.outcome(&self.path)
    }
}

impl Restoration {
    pub fn placement<'a>(&'a self, store: &'a Store, blobs: &'a Blobs) -> Placement<'a> {
        let Self { item, stale, is_in_use, .. } = self;
        let files = item
            .parts
            .iter()
            .map(|it| (it.place.as_path(), Source::Kept(it.version.clone()), it.version.mode));
        let database = matches!(item.kind, Kind::Database).then_some(item.path.as_path());
        Placement {
            files: files.collect(),
            store,
            blobs,
            database,
            is_in_use: *is_in_use,
            stale,
            folder_modes: &item.origin.folder_modes,
        }
    }
}

pub fn plan_restore(request: &RestoreRequest, store: &Store, workspace: &Workspace) -> Result<RestorePlan> {
    let mut planner = Planner { store, request, workspace, plan: RestorePlan::default() };
    match request.id {
        Some(id) => planner.add_copy(id)?,
        None => request.paths.iter().try_for_each(|path| planner.add_path(path))?,
    }
    Ok(planner.plan)
}

struct Planner<'a> {
    store: &'a Store,
    request: &'a RestoreRequest,
    workspace: &'a Workspace<'a>,
    plan: RestorePlan,
}

fn overlaps(left_out: &LeftOut, path: &Path) -> bool {
    left_out.path.starts_with(path) || path.starts_with(&left_out.path)
}

impl Planner<'_> {
    /// The call with an id, or the calls of the turn with that id. Gives the snapshots from before too.
    fn find(&mut self, id: u64) -> Option<(Origin, Vec<Place>)> {
        for past in self.store.past() {
            match past {
                Past::Call(record) if record.id() == id => {
                    let found = (Origin::of(&record), record.began.places.clone());
                    self.plan.calls = vec![*record];
                    return Some(found);
                }
                Past::Call(record) if record.began.turn == Some(id) => self.plan.calls.insert(0, *record),
                Past::Turn { turn, at, .. } if turn.id == id => {
                    let origin = Origin {
                        id,
                        time: Time::from_milliseconds(at),
                        occasion: format!("before \"{}\"", text::line(&turn.prompt, 80)),
                        is_by_restore: false,
                        project: turn.project.0,
                        ended: self.plan.calls.iter().filter_map(|call| Some(call.end.as_ref()?.at)).max(),
                        folder_modes: self.plan.calls.iter().flat_map(Record::folder_modes).collect(),
                    };
                    return Some((origin, turn.places));
                }
                _ => {}
            }
        }
        None
    }

    /// The versions from before the calls: those that they changed, or with `is_whole` all that were kept.
    fn sightings(&mut self, places: &[Place], is_whole: bool) -> Result<Vec<Sighting>> {
        let store = self.store;
        let calls = &self.plan.calls;
        let changes = net_changes(calls, store)?;
        // A call that goes on in the background seems to have changed nothing.
        let ending =
            if calls.iter().any(Record::has_changes) { Ending::Untouched } else { Ending::NotReported };
        if !is_whole && ending == Ending::Untouched {
            return Ok(changes.into_iter().filter_map(Sighting::of).collect());
        }
        let mut known = set_of(changes.iter().map(|it| (it.path.0.clone(), it.is_of_staged_version())));
        let mut sightings = Vec::from_iter(changes.into_iter().filter_map(Sighting::of));
        let mut add = |(path, version): (PathBuf, Version)| {
            if known.insert((path.clone(), version.role == Role::Staged)) {
                sightings.push(Sighting { path, version, ending, was_destroyed: false });
            }
        };
        for named in calls.iter().flat_map(|call| call.named(store).unwrap_or_default()) {
            named
                .state
                .version()
                .cloned()
                .map(|version| (named.path.0, version))
                .into_iter()
                .for_each(&mut add);
        }
        for Place { root, snapshot } in places {
            match store.open_snapshot(root, *snapshot).and_then(|it| it.files_at(Path::new(system::TOP))) {
                Ok(files) => files.into_iter().for_each(&mut add),
                Err(_) => self.plan.is_thinned = true,
            }
        }
        Ok(sightings)
    }

    /// The files of one copy that lie at the request's paths, or else those that its call changed.
    fn add_copy(&mut self, id: u64) -> Result<()> {
        let RestoreRequest { paths, to, .. } = self.request;
        let (origin, places) = self
            .find(id)
            .with_context(|| format!("there is no copy {id}; `sekisho restore` lists the copies"))?;
        let sightings = self.sightings(&places, !paths.is_empty() || to.is_some())?;
        let Items { kept: mut items, left_out, .. } = Items::group(origin, sightings, self.store);
        let left_out = Vec::from_iter(left_out.into_iter().map(|(path, version)| LeftOut { path, version }));
        items.retain(|item| paths.is_empty() || paths.iter().any(|path| item.lies_at(path)));
        for path in paths {
            let is_committed = || {
                let changes = net_changes(&self.plan.calls, self.store).unwrap_or_default();
                changes
                    .iter()
                    .any(|it| it.path.starts_with(path) && it.before != crate::store::PathState::Absent)
            };
            let is_known = items.iter().any(|item| item.lies_at(path))
                || left_out.iter().any(|it| overlaps(it, path))
                || is_committed();
            ensure!(is_known, "copy {id} does not hold {}", self.workspace.shown(path));
        }
        if paths.is_empty() && to.is_none() {
            items.retain(|item| item.parts.iter().any(|part| part.ending != Ending::Untouched));
        }
        let is_alone = items.iter().filter(|item| !item.is_output()).count() == 1;
        items.retain(|item| to.is_some() || item.state(self.store, self.workspace) != FileState::Same);

        let is_asked_about = |it: &&LeftOut| paths.is_empty() || paths.iter().any(|path| overlaps(it, path));
        for left_out in left_out.iter().filter(is_asked_about) {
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
        let is_output = left_out.version.is_output();
        let lost_its_sample = || {
            items.iter().any(|item| item.path.starts_with(&left_out.path) && Stamp::at(&item.path).is_none())
        };
        let is_missed = match left_out.outcome() {
            _ if self.request.to.is_some() => true,
            Outcome::Gone | Outcome::Emptied => true,
            Outcome::NotKnown => lost_its_sample(),
            outcome => outcome != Outcome::Same && !is_output,
        };
        if is_missed {
            self.plan.not_kept.push((id, left_out.clone()));
        } else if left_out.version.is_unlisted() && !is_output {
            self.plan.not_watched.push(left_out.clone());
        }
    }

    /// Every version that the store has at or below a path, the newest first.
    fn all_versions(&self, path: &Path) -> Vec<Items> {
        let store = self.store;
        let mut all = Vec::new();
        let is_near =
            |file: &Path| file.starts_with(path) || database_of(file).is_some_and(|(main, _)| main == path);
        // The newest version of each file is in the latest snapshot, or is what the last call left.
        let mut latest = store.all_latest();
        latest
            .retain(|it| it.snapshot.is_some() && (path.starts_with(&*it.root) || it.root.starts_with(path)));
        let of_latest = |latest: &crate::store::Latest, id: u64| {
            let snapshot = store.open_snapshot(&latest.root, latest.snapshot?).ok()?;
            let sides = crate::workspace::databases::side_file_names(path)
                .into_iter()
                .filter_map(|(file, _)| Some((file.clone(), snapshot.file(&file)?)));
            let files = snapshot
                .files_at(path)
                .ok()?
                .into_iter()
                .filter(|(_, it)| it.role != Role::Staged)
                .chain(sides);
            let time = Time::from_milliseconds(latest.time);
            let project = latest.root.0.clone();
            let origin = Origin {
                id,
                time,
                occasion: "as the latest snapshot".into(),
                is_by_restore: false,
                project,
                ended: None,
                folder_modes: Vec::new(),
            };
            Some(Items::group(origin, files.map(Sighting::unreported).collect(), store))
        };
        let mut is_superseded = BTreeSet::new();
        for record in store.records() {
            let line = record.end.as_ref().map_or(0, |end| end.line);
            let newer = latest.extract_if(.., |it| it.line >= line);
            all.extend(newer.filter_map(|it| of_latest(&it, record.id())));
            let mut is_about_path = record.end.is_none();
            let mut left_behind = Vec::new();
            let _ = record.visit_files(store, |change| {
                is_about_path |= is_near(&change.path)
                    || (path.starts_with(&*change.path) && change.before.version().is_some());
                if is_near(&change.path)
                    && !change.is_of_staged_version()
                    && is_superseded.insert(change.path.0.clone())
                {
                    left_behind.extend(
                        change
                            .after
                            .kept()
                            .cloned()
                            .map(|version| Sighting::unreported((change.path.0, version))),
                    );
                }
            });
            let origin = Origin::of(&record);
            let origin = Origin {
                occasion: origin.occasion.replacen("before", "after", 1),
                is_by_restore: false,
                ..origin
            };
            let mut after = Items::group(origin, left_behind, store);
            after.kept.retain(|item| item.state(store, self.workspace) != FileState::Same);
            all.extend((!after.kept.is_empty()).then_some(after));
            all.extend(is_about_path.then(|| items_changed_by(&record, store).ok()).flatten());
        }
        all.extend(latest.iter().filter_map(|it| of_latest(it, store.tally().last_id)));
        all
    }

    /// The right version of a file, or of each file that a folder has lost, from whichever copy has it.
    fn add_path(&mut self, path: &Path) -> Result<()> {
        let mut files = BTreeMap::<PathBuf, Versions>::new();
        let mut left_out = BTreeMap::new();
        let store = self.store;
        let workspace = self.workspace;
        let has_another =
            |versions: &Versions| versions.0.iter().any(|it| it.state(store, workspace) != FileState::Same);
        for items in self.all_versions(path) {
            // A file's being left out is of no account once a newer copy has a version to go back to.
            for it in items.left_out.into_iter().map(|(path, version)| LeftOut { path, version }) {
                let is_same = it.outcome() == Outcome::Same;
                let is_news = left_out
                    .get(&it.path)
                    .is_none_or(|(_, newer): &(u64, LeftOut)| newer.outcome() == Outcome::Same && !is_same);
                if overlaps(&it, path) && !files.get(&it.path).is_some_and(has_another) && is_news {
                    left_out.insert(it.path.clone(), (items.id, it));
                }
            }
            for item in items.kept.into_iter().filter(|item| item.lies_at(path)) {
                files.entry(item.path.clone()).or_default().add_older(item);
            }
        }
        let is_unchanged_link = path.is_symlink() && path.exists() && !files.values().any(has_another);
        if (files.is_empty() || is_unchanged_link) && left_out.is_empty() {
            // What is written through a link is kept under the name that the link leads to.
            let real = self.workspace.resolve(path);
            let shown = self.workspace.shown(path);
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
                self.plan
                    .other_versions
                    .push((item.path.clone(), versions.other_ids(item, self.store, self.workspace)));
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
            let is_the_file = it.path == path || (path.starts_with(&it.path) && !is_held);
            if is_the_file && (files.is_empty() || it.outcome() != Outcome::Same) {
                self.plan.not_kept.push((id, it));
            } else if it.path.starts_with(path) && (it.outcome().is_loss() || it.version.is_unlisted()) {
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
            Some(Ending::Changed(_) | Ending::Reset) if is_gone && !item.was_destroyed() => {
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
        let is_edited = |item: &Item| item.state(self.store, self.workspace) == FileState::Different;
        let worst = work().map(|(_, damage)| *damage).chain(has_other_losses.then_some(Damage::Lost)).max();
        let accidents = set_of(work().filter(|it| it.1 == Damage::Lost).map(|it| it.0.origin.id));

        let is_lost = |(item, damage): &mut (&Item, Damage)| match damage {
            Damage::Lost => true,
            Damage::Overwritten => worst == Some(Damage::Overwritten) || accidents.contains(&item.origin.id),
            Damage::Moved => worst == Some(Damage::Moved),
            Damage::Edited => false,
        };
        let lost = chosen.extract_if(.., is_lost).map(|(item, _)| item.clone()).collect();
        let edited = chosen.iter().map(|(item, _)| item).filter(|item| !item.is_output() && is_edited(item));
        self.plan.edited.extend(edited.map(|item| item.path.clone()));
        lost
    }

    fn add(&mut self, item: Item, asked: Asked) {
        let request = self.request;
        let workspace = self.workspace;
        let item = match &request.to {
            Some(folder) => item.moved_to(folder),
            None => item,
        };
        if self.plan.restorations.last().is_some_and(|last| last.item.path == item.path) {
            return;
        }
        if item.state(self.store, workspace) == FileState::Same {
            return self.plan.present.push(item);
        }
        let differs = |part: &&Part| part.state(self.store) == FileState::Different;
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
                    || (item.is_database() && item.state(self.store, self.workspace) != FileState::Gone)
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
            return Some(Obstacle::Incomplete(missing.to_string()));
        }
        if *force || !is_there {
            return None;
        }
        if to.is_some() || (asked != Asked::ByName && !self.is_as_the_call_left_it(restoration)) {
            return Some(Obstacle::ChangedSince);
        }
        let is_meant = item.was_destroyed()
            || item.parts.iter().any(|part| part.version.role == Role::Named)
            || matches!(asked, Asked::ByIdAndName | Asked::ByName)
            || (asked == Asked::Alone && !is_in_use);
        (item.is_database() && !is_meant).then_some(Obstacle::OnlyChanged)
    }

    fn is_as_the_call_left_it(&self, Restoration { item, stale, displaced, .. }: &Restoration) -> bool {
        let is_its_doing = |part: &Part| match (part.ending, Stamp::at(&part.place)) {
            (_, None) => true,
            (Ending::Changed(left), Some(now)) => (left.size, left.modified) == (now.size, now.modified),
            (Ending::Reset, _) => self.workspace.is_committed(&part.place),
            // Without word of how the call ended, it is taken to have done what it said, and any reset.
            (Ending::NotReported, _) => {
                part.version.role == Role::Named || self.workspace.is_committed(&part.place)
            }
            (Ending::Untouched | Ending::Moved | Ending::Removed, Some(now)) => now.size == 0,
        };
        let is_later = |file: &PathBuf| match (item.origin.ended, Stamp::at(file)) {
            (Some(ended), Some(now)) => now.made > ended,
            _ => !item
                .parts
                .iter()
                .any(|part| part.version.role == Role::Named || part.ending != Ending::NotReported),
        };
        item.parts.iter().filter(|part| displaced.contains(&part.place)).all(is_its_doing)
            && !stale.iter().any(is_later)
    }
}

impl Item {
    fn lies_at(&self, path: &Path) -> bool {
        self.path.starts_with(path) || self.parts.iter().any(|part| part.path.starts_with(path))
    }

    /// Whether a path is that of the item itself, and not of a folder above it.
    fn is_named_by(&self, path: &Path) -> bool {
        self.path == path || self.parts.iter().any(|part| part.path == *path)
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
