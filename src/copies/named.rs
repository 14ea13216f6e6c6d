//! Keeps the files that a call names, and finds afterwards what has become of them. Git is not asked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::allowance::{SMALL, Want};
use super::capture::Taken;
use super::keeper::Keeper;
use super::plan::{NamedBy, Plan, PlannedFile};
use crate::plumbing::{map_of, sort_by_cached_key, system};
use crate::store::{Aftermath, Change, NamedFile, PathState, Role, Stamp, Version};
use crate::workspace::databases::{database_of, side_file_names};

pub type NamedFiles = BTreeMap<PathBuf, NamedFile>;

impl PlannedFile {
    pub fn want(&self) -> Want {
        let Self { role, is_secret, .. } = *self;
        Want {
            role,
            is_ignored: role >= Role::Ignored,
            is_secret,
            is_urgent: role == Role::Named,
            has_earlier_version: false,
        }
    }
}

fn keep(path: &Path, planned: &PlannedFile, keeper: &mut Keeper, named: &mut NamedFiles) {
    let mut add = |path: &Path, state| {
        named.insert(
            path.into(),
            NamedFile { path: path.into(), state, is_by_name: planned.named_by == NamedBy::Call },
        );
    };
    if let Some(why) = &planned.unlisted {
        return add(path, PathState::File(Version::unlisted(why.clone(), planned.role)));
    }
    if system::is_behind_link(path) {
        return add(path, PathState::Absent);
    }
    let has_earlier_version = Stamp::at(path).is_some_and(|it| it.size > SMALL) && recall(path, keeper);
    let found = keeper.keep(path, &Want { has_earlier_version, ..planned.want() });
    if path.symlink_metadata().is_err() {
        add(path, PathState::Absent);
    }
    for (path, version) in found {
        keeper.remember(&version);
        add(&path, PathState::File(version));
    }
}

/// Tells the keeper what the latest snapshot has of a large file, and says whether that is a copy.
fn recall(path: &Path, keeper: &mut Keeper) -> bool {
    let store = keeper.store;
    let root = keeper.worth.workspace.bounds_of(path);
    let snapshot = root.and_then(|root| store.open_snapshot(&root, store.latest(&root)?.snapshot?).ok());
    let version = snapshot.and_then(|snapshot| snapshot.file(path));
    version.inspect(|version| keeper.remember(version)).is_some_and(|version| version.is_kept())
}

/// Keeps the planned files with these roles that the call's own text or a new script names. Small ones come first.
pub fn keep_by_name(plan: &Plan, is_output: bool, keeper: &mut Keeper, named: &mut NamedFiles) {
    let is_wanted = |planned: &PlannedFile| {
        planned.named_by != NamedBy::Program && (planned.role >= Role::Temporary) == is_output
    };
    let mut files = Vec::from_iter(plan.files.iter().filter(|(_, planned)| is_wanted(planned)));
    if files.len() > 1 {
        sort_by_cached_key(&mut files, |(path, _)| Stamp::at(path).is_some_and(|it| it.size > SMALL));
    }
    for (path, planned) in files {
        if !named.contains_key(path) {
            keep(path, planned, keeper, named);
        }
    }
}

/// Keeps what committed scripts name, unless a snapshot stands for it. Gives the versions that the snapshots have.
pub fn keep_for_scripts(
    plan: &Plan,
    taken: &[Taken],
    keeper: &mut Keeper,
    named: &mut NamedFiles,
) -> Vec<(PathBuf, Version)> {
    let mut in_snapshots = Vec::new();
    for (path, planned) in plan.files.iter().filter(|(_, planned)| planned.named_by == NamedBy::Program) {
        let mut around = taken.iter().filter(|it| path.starts_with(&it.snapshot.root));
        match taken.iter().find_map(|it| it.snapshot.file(path)) {
            Some(version) => in_snapshots.push((path.clone(), version)),
            // A file that the snapshot of its checkout lacks is committed, or is output.
            None if around.any(|it| it.snapshot.snapshot.git.is_some()) => {}
            None if planned.role == Role::Output || named.contains_key(path) => {}
            None => keep(path, planned, keeper, named),
        }
    }
    in_snapshots
}

/// Adds what has become of the named files to the `changes` that the snapshots show.
pub fn add_changes(named: Vec<NamedFile>, changes: &mut Vec<Change>, keeper: &mut Keeper) {
    let mut named = map_of(named.into_iter().map(|file| (file.path.0.clone(), file)));
    let mut exact = BTreeSet::new();
    // The named version is the exact one, where the snapshot only says that git has the file.
    for change in changes.iter_mut().filter(|change| !change.is_of_staged_version()) {
        if let Some(file) = named.remove(&change.path.0) {
            change.before = file.state;
            change.is_by_name = file.is_by_name;
            exact.insert(file.path.0);
        }
    }
    changes.retain(|change| {
        !exact.contains(&change.path.0)
            || change.is_of_staged_version()
            || !change.before.is_same_as(&change.after)
    });

    let mut databases = BTreeMap::<PathBuf, Vec<NamedFile>>::new();
    for (path, file) in named {
        let now = match &file.state {
            // A folder that could not be listed has its name as the call spells it, links and all.
            old if !old.version().is_some_and(Version::is_unlisted) && system::is_behind_link(&path) => {
                PathState::Absent
            }
            PathState::File(old) if old.is_database => {
                databases.entry(database_of(&path).map_or(path, |(main, _)| main)).or_default().push(file);
                continue;
            }
            PathState::File(old) if old.is_unlisted() && old.outcome(&path).is_loss() => PathState::Absent,
            PathState::File(old) if old.is_unlisted() || old.is_at(&path, keeper.store) => continue,
            // Nothing is kept of output that a call has made anew.
            PathState::File(old) if old.role == Role::Output && path.exists() => PathState::Unknown,
            old => state_of(&path, &look(&path, old, keeper)),
        };
        let is_changed = !file.state.is_same_as(&now);
        changes.extend(
            is_changed.then(|| Change { is_by_name: file.is_by_name, ..Change::new(&path, file.state, now) }),
        );
    }
    databases.into_iter().for_each(|(main, files)| add_changes_of_database(&main, files, changes, keeper));
}

/// Keeps what is at a path now, in the role of what was there.
fn look(path: &Path, old: &PathState, keeper: &mut Keeper) -> Vec<(PathBuf, Version)> {
    let is_secret = keeper.worth.may_hold_secrets(path);
    let new =
        Want { role: Role::Work, is_ignored: false, is_secret, is_urgent: true, has_earlier_version: false };
    let want = old.version().map_or(new, Want::like);
    keeper.keep(path, &Want { role: want.role.max(Role::Work), ..want })
}

fn state_of(path: &Path, found: &[(PathBuf, Version)]) -> PathState {
    found
        .iter()
        .find(|(file, _)| file == path)
        .map_or(PathState::Absent, |(_, version)| PathState::File(version.clone()))
}

/// If any file of a database has changed, all of them are listed.
fn add_changes_of_database(
    main: &Path,
    files: Vec<NamedFile>,
    changes: &mut Vec<Change>,
    keeper: &mut Keeper,
) {
    files.iter().filter_map(|file| file.state.version()).for_each(|version| keeper.remember(version));
    let Some(first) = files.first() else { return };
    let found = Vec::from_iter(look(main, &first.state, keeper));
    let paths = side_file_names(main).map(|(file, _)| file).into_iter().chain([main.to_path_buf()]);
    let (known, others): (Vec<_>, Vec<_>) =
        paths.partition(|path| changes.iter().any(|it| it.path.0 == *path));
    let change = |path: PathBuf| {
        let before = files
            .iter()
            .find(|file| file.path.0 == path)
            .map_or(PathState::Absent, |file| file.state.clone());
        // A side file whose database is gone is looked at alone.
        let after = match before.version() {
            Some(old) if old.is_at(&path, keeper.store) => before.clone(),
            _ => state_of(&path, &found),
        };
        let aftermath = if before.is_same_as(&after) { Aftermath::Unchanged } else { Aftermath::Edited };
        let change = Change { aftermath, is_by_name: first.is_by_name, ..Change::new(&path, before, after) };
        Some(change).filter(|it| it.before != PathState::Absent || it.after != PathState::Absent)
    };
    let all = Vec::from_iter(others.into_iter().filter_map(change));
    if !known.is_empty() || all.iter().any(|change| change.aftermath != Aftermath::Unchanged) {
        changes.extend(all);
    }
}
