//! Works out what each file is to be once some calls are taken back. What others have changed between or
//! after those calls stays: a text is merged three ways, and a clash leaves the file as it is.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::source::Contents;
use super::{Blobs, Extent, FileStep, Left, Reversal, Source};
use crate::plumbing::{map_of, set_of, system};
use crate::store::{
    Aftermath, Change, Content, Ending, GitState, Name, PathState, Record, RepositoryChange, Role, Stamp,
    Store, Version, is_since,
};
use crate::workspace::Workspace;
use crate::workspace::databases::{DatabaseFolder, database_of, holds_data, side_files};

/// What one call, or several in a row, did to a file.
struct Step {
    before: PathState,
    after: PathState,
    /// The call's end was never reported, so this may be the person's doing.
    is_doubtful: bool,
    is_loss: bool,
}

/// Why a file stays as it is, and whether `--force` would take it back.
struct Clash(String, bool);

/// The steps for each file, the newest first.
type Histories = BTreeMap<PathBuf, Vec<Step>>;

/// `moved_back` are the checkouts whose `HEAD` returns to where it was.
pub fn plan(
    reversal: &mut Reversal,
    calls: &[Record],
    (extent, moved_back): (Extent, &BTreeSet<PathBuf>),
    force: bool,
    (store, workspace): (&Store, &Workspace),
    blobs: &mut Blobs,
) -> Result<()> {
    let mut histories = Histories::new();
    for call in calls.iter().rev() {
        let mut changes = call.files(store)?;
        let repositories = call.repositories();
        repositories
            .iter()
            .filter(|it| it.damage.is_some())
            .for_each(|it| add_committed_files(call, it, &mut changes, store, workspace));
        let taken_in = match extent {
            Extent::Everything => taken_from_temp(&changes, reversal.since),
            Extent::WhatGitHad(_) => BTreeSet::new(),
        };
        changes.retain(|it| taken_in.contains(&it.path) || is_wanted(it, extent, &repositories, moved_back));
        for change in changes {
            let is_loss = change.harm().is_some() || change.after == PathState::Absent;
            let is_doubtful = call.ending() == Some(Ending::Assumed) && !change.is_by_name && !is_loss;
            let steps = histories.entry(change.path.0).or_default();
            match steps
                .last_mut()
                .filter(|newer| change.after.is_same_as(&newer.before) && newer.is_doubtful == is_doubtful)
            {
                Some(newer) => (newer.before, newer.is_loss) = (change.before, newer.is_loss || is_loss),
                None => steps.push(Step { before: change.before, after: change.after, is_doubtful, is_loss }),
            }
        }
    }
    let states = histories
        .iter()
        .flat_map(|(path, steps)| steps.iter().flat_map(move |it| [(path, &it.before), (path, &it.after)]));
    let committed = states.filter_map(|(path, state)| {
        if let PathState::Committed(blob) = state { Some((path.as_path(), blob)) } else { None }
    });
    blobs.fetch(committed, workspace);

    let may_merge = matches!(extent, Extent::Everything);
    let folders = Vec::from_iter(histories.keys().filter_map(|path| DatabaseFolder::marked_by(path)));
    let mut units = BTreeMap::<PathBuf, Vec<(&PathBuf, &Vec<Step>)>>::new();
    for (path, steps) in &histories {
        let folder = folders.iter().filter(|it| it.has(path)).map(|it| it.path.clone()).min();
        let main = is_database(steps).then(|| database_of(path)).flatten().map(|(main, _)| main);
        units.entry(folder.or(main).unwrap_or_else(|| path.clone())).or_default().push((path, steps));
    }
    for (unit, files) in units {
        let reverse = |(path, steps): &(&PathBuf, &Vec<Step>)| {
            let source = Source::at(path);
            reverse(
                Contents { source: &source, path, store, blobs },
                steps,
                force,
                may_merge && files.len() == 1,
            )
        };
        let planned = files.iter().map(reverse).collect::<Result<Vec<_>, Clash>>().and_then(|steps| {
            let changes_any = steps.iter().any(|(_, changes_it)| *changes_it);
            if changes_any && !force {
                check_database(&unit, &files, folders.iter().find(|it| it.path == unit))?;
            }
            Ok(steps
                .into_iter()
                .filter(move |(step, changes_it)| *changes_it || (changes_any && step.is_database))
                .map(|(step, _)| step))
        });
        match planned {
            Ok(steps) => reversal.files.extend(steps),
            Err(Clash(why, can_be_forced)) => {
                reversal.left.push(Left { path: Name(unit), why, can_be_forced })
            }
        }
    }

    // The folder of a file that was moved may be old too, and has come along with it.
    let is_made = |steps: &Vec<Step>| {
        steps
            .first()
            .and_then(|it| it.after.version())
            .is_some_and(|it| it.stamp.was_made_since(reversal.since))
    };
    let is_old = |folder: &&Path| system::born_at(folder).is_some_and(|born| !is_since(born, reversal.since));
    let made = reversal
        .files
        .iter()
        .filter(|step| step.source == Source::Absent && histories.get(&step.path.0).is_some_and(is_made));
    reversal.made_in_old_folders =
        set_of(made.filter_map(|step| step.path.ancestors().skip(1).find(is_old)).map(Name::from));
    Ok(())
}

/// The temp files that a call has moved to a lasting place, and that are older than the calls. Undoing
/// `mv /tmp/export.csv data` removes the file from `data`, so it must go back to `/tmp`.
fn taken_from_temp(changes: &[Change], since: u64) -> BTreeSet<Name> {
    let arrived = changes.iter().filter(|it| it.matters()).filter_map(|it| it.after.version()?.content());
    let arrived = HashSet::<Content>::from_iter(arrived);
    let is_taken = |old: &Version| {
        old.role == Role::Temporary
            && !old.stamp.was_made_since(since)
            && old.content().is_some_and(|content| arrived.contains(&content))
    };
    let gone = changes.iter().filter(|it| it.after == PathState::Absent);
    set_of(gone.filter(|it| it.before.version().is_some_and(is_taken)).map(|it| it.path.clone()))
}

fn is_wanted(
    change: &Change,
    extent: Extent,
    repositories: &[RepositoryChange],
    moved_back: &BTreeSet<PathBuf>,
) -> bool {
    let Extent::WhatGitHad(paths) = extent else {
        return change.matters()
            || (change.aftermath == Aftermath::Unchanged && !change.is_of_staged_version());
    };
    let around = repositories
        .iter()
        .filter(|it| change.path.starts_with(&*it.root))
        .max_by_key(|it| it.root.as_os_str().len());
    let has_new_head = around.is_some_and(|it| {
        it.damage.is_none()
            && it.after.as_ref().is_some_and(|after| after.head.commit != it.before.head.commit)
    });
    let goes_back = around.is_some_and(|it| moved_back.contains(&it.root.0));
    match (&change.before, &change.after) {
        (PathState::Committed(_), _) if !paths.is_empty() => {
            paths.iter().any(|path| change.path.starts_with(path))
        }
        // After `git switch`, the files of the other branch are not missed.
        (PathState::Committed(_), _) => goes_back || !has_new_head,
        (PathState::Absent, PathState::Committed(_)) => goes_back && paths.is_empty(),
        _ => false,
    }
}

/// While a repository was damaged, git could not say which committed files the call changed. Now it can.
fn add_committed_files(
    call: &Record,
    repository: &RepositoryChange,
    changes: &mut Vec<Change>,
    store: &Store,
    workspace: &Workspace,
) {
    let files_of = |git: &GitState| {
        let all = workspace.open(&repository.root).tree_changes(None, git.head.commit.as_deref()).ok()?;
        let files =
            all.into_iter().filter_map(|it| Some((it.path, it.after.filter(|it| !it.is_submodule())?)));
        Some(map_of(files))
    };
    let Some(mut old) = files_of(&repository.before) else { return };
    let mut new = repository.after.as_ref().and_then(files_of).unwrap_or_default();
    for change in changes.iter_mut().filter(|change| change.path.starts_with(&*repository.root)) {
        new.remove(&change.path.0);
        let blob = old.remove(&change.path.0);
        if change.before == PathState::Unknown {
            change.before = blob.map_or(PathState::Absent, PathState::Committed);
        }
    }
    // A file that git listed before, and that is not among the changes, is as it was.
    for listed in store.get_list(&repository.before.tracked).unwrap_or_default() {
        let path = repository.root.join(&*listed.path);
        old.remove(&path);
        new.remove(&path);
    }

    for (path, blob) in old {
        let before = PathState::Committed(blob);
        let after = match new.remove(&path) {
            _ if path.symlink_metadata().is_err() => PathState::Absent,
            Some(blob) => PathState::Committed(blob),
            None => continue,
        };
        changes.extend((before != after).then(|| Change::new(&path, before, after)));
    }
    // The rest is only in the new commit. It may have been there before, untracked.
    let place = call.began.places.iter().find(|place| place.root == repository.root);
    if let Some(snapshot) = place.and_then(|place| store.open_snapshot(&place.root, place.snapshot).ok()) {
        let is_new = |path: &Path| Stamp::at(path).is_some_and(|it| it.was_touched_since(call.began_at));
        new.retain(|path, _| snapshot.file(path).is_none() && is_new(path));
        changes.extend(
            new.into_iter()
                .map(|(path, blob)| Change::new(&path, PathState::Absent, PathState::Committed(blob))),
        );
    }
}

fn is_database(steps: &[Step]) -> bool {
    steps
        .iter()
        .flat_map(|step| [&step.before, &step.after])
        .filter_map(PathState::version)
        .any(|it| it.is_database)
}

/// A database that was only changed stays while a program uses it, since its newest rows may be that program's.
fn check_database(
    unit: &Path,
    files: &[(&PathBuf, &Vec<Step>)],
    folder: Option<&DatabaseFolder>,
) -> Result<(), Clash> {
    if folder.is_some_and(DatabaseFolder::is_in_use) {
        return Err(Clash("a server is using that database; stop it first".into(), false));
    }
    if !files.iter().any(|(_, steps)| is_database(steps)) {
        return Ok(());
    }
    let is_newer =
        |(file, kind): &(PathBuf, _)| holds_data(file, *kind) && files.iter().all(|(path, _)| *path != file);
    if side_files(unit).iter().any(is_newer) {
        return Err(Clash("it has changed again since".into(), true));
    }
    let is_loss = files.iter().flat_map(|(_, steps)| *steps).any(|step| step.is_loss);
    if !is_loss && system::is_locked(unit) {
        return Err(Clash(
            "a program has that database open, and its newest rows may be that program's".into(),
            true,
        ));
    }
    Ok(())
}

/// The step for one file, and whether it changes anything. `now` is what is on the disk.
fn reverse(now: Contents, steps: &[Step], force: bool, may_merge: bool) -> Result<(FileStep, bool), Clash> {
    let mut source = now.source.clone();
    let mut mode = now.mode();
    for step in steps {
        let [before, after] = [&step.before, &step.after].map(Source::from);
        let current = now.of(&source);
        let old = now.of(&before);
        let new = now.of(&after);
        let is_part_of_database = before == after;
        if old.is_like(&after) && has_same_mode(&old, new.mode()) && !is_part_of_database {
            continue;
        }
        if step.is_doubtful && !force && !current.is_like(&before) {
            return Err(Clash(
                "it changed during a call whose end was never reported, so the change may be yours".into(),
                true,
            ));
        }
        // The mode goes back by itself, unless someone has changed it since.
        if force || mode.is_none() || has_same_mode(&new, mode) {
            mode = match (&before, mode, old.mode()) {
                (Source::Committed(_), Some(mode), Some(old)) => Some(with_execute_bits_of(old, mode)),
                (_, _, old) => old,
            };
        }
        if current.is_like(&before) || (old.is_like(&after) && !is_part_of_database) {
            continue;
        }
        let merge = || diffy::merge_bytes(&new.text()?, &current.text()?, &old.text()?).ok();
        source = if current.is_like(&after) {
            before
        } else if let Some(merged) = may_merge.then(merge).flatten() {
            Source::Merged(merged)
        } else if force {
            before
        } else {
            let why = match (&source, new.text().and(old.text()).filter(|_| may_merge)) {
                (Source::Absent, _) => "it has been removed since",
                (_, Some(_)) => "the same lines have changed again since",
                _ => "it has changed again since",
            };
            return Err(Clash(why.into(), true));
        };
    }
    let is_same = now.is_like(&source);
    let changes_it = !is_same || (now.mode().is_some() && mode.is_some() && mode != now.mode());
    if !is_same {
        now.of(&source).check().map_err(|error| Clash(error.to_string(), false))?;
    }
    let is_secret = steps
        .iter()
        .flat_map(|step| [&step.before, &step.after])
        .filter_map(PathState::version)
        .any(|it| it.is_secret || it.content().is_some_and(|content| content.key.is_some()));
    let mode = mode.or(now.mode()).unwrap_or(0o644);
    Ok((
        FileStep { path: now.path.into(), source, mode, is_secret, is_database: is_database(steps) },
        changes_it,
    ))
}

/// Git knows of a mode only whether the file is executable.
fn has_same_mode(contents: &Contents, mode: Option<u16>) -> bool {
    match (contents.source, contents.mode().zip(mode)) {
        (_, None) => true,
        (Source::Committed(_), Some((own, other))) => own & 0o100 == other & 0o100,
        (_, Some((own, other))) => own == other,
    }
}

/// `mode`, made executable or not as `model` is.
fn with_execute_bits_of(model: u16, mode: u16) -> u16 {
    match (model & 0o100 != 0, mode & 0o100 != 0) {
        (true, false) => mode | (mode & 0o444) >> 2,
        (false, true) => mode & !0o111,
        _ => mode,
    }
}
