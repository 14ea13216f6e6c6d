//! What `restore --to` writes of the work that only git had: the files of the commits and stashes that were
//! dropped, and the committed versions that were asked for by name. No repository of the project is changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::{Blobs, Contents, FileStep, Left, RestoreRequest, Reversal, Source, net_changes};
use crate::plumbing::{set_of, system};
use crate::store::{History, Name, PathState, Record, RepositoryChange, Store};
use crate::workspace::porcelain::Blob;
use crate::workspace::{Known, Repository, Workspace, short_name};

/// Where a path goes when it is written below `folder`. Files from outside the project go into `outside`.
pub fn place_below(folder: &Path, project: &Path, path: &Path) -> PathBuf {
    match path.strip_prefix(project) {
        Ok(inside) => folder.join(inside),
        Err(_) => folder.join("outside").join(system::below_root(path)),
    }
}

/// A branch, a tag, a stash or a detached `HEAD`, as it was before a call dropped it.
struct Dropped {
    /// The folder that gets its files, such as `fix/login` or `stash-1`.
    name: String,
    commit: String,
    is_stash: bool,
}

struct Planner<'a> {
    request: &'a RestoreRequest,
    store: &'a Store,
    workspace: &'a Workspace<'a>,
    may_hold_secrets: &'a dyn Fn(&Path) -> bool,
    blobs: &'a mut Blobs,
    reversal: Reversal,
}

/// The steps that write those files below `folder`.
pub fn plan_elsewhere(
    calls: &[Record],
    request: &RestoreRequest,
    folder: &Path,
    store: &Store,
    workspace: &Workspace,
    may_hold_secrets: &dyn Fn(&Path) -> bool,
    blobs: &mut Blobs,
) -> Result<Reversal> {
    let mut planner =
        Planner { request, store, workspace, may_hold_secrets, blobs, reversal: Reversal::default() };
    let Some(project) = calls.first().map(|call| &call.began.project) else { return Ok(planner.reversal) };
    if request.paths.is_empty() {
        for call in calls {
            for change in call.repositories().iter().filter(|it| it.has_lost_work()) {
                let dropped = folder.join(format!("dropped-by-{}", call.id()));
                if let Err(error) = planner.add_dropped(change, &place_below(&dropped, project, &change.root))
                {
                    planner.leave(&change.root.join(".git"), format!("{error:#}"));
                }
            }
        }
    }
    let mut committed = Vec::new();
    for change in net_changes(calls, store)? {
        if let PathState::Committed(blob) = change.before
            && request.paths.iter().any(|path| change.path.starts_with(path))
        {
            committed.push((change.path.0, blob));
        }
    }
    planner.blobs.fetch(committed.iter().map(|(path, blob)| (path.as_path(), blob)), workspace);
    for (path, blob) in &committed {
        planner.add_file(path, blob, place_below(folder, project, path));
    }
    Ok(planner.reversal)
}

impl Planner<'_> {
    fn leave(&mut self, path: &Path, why: String) {
        self.reversal.left.push(Left { path: path.into(), why, can_be_forced: false });
    }

    /// The commits are read in a scratch repository that has the copy's packs, since git may have pruned them.
    fn add_dropped(&mut self, change: &RepositoryChange, folder: &Path) -> Result<()> {
        let history = self.store.history(&change.before).context("its copy is not in the store any more")?;
        let all = dropped_by(change, &history);
        let temp = tempfile::tempdir()?;
        let scratch = self.workspace.open(&system::real_path(temp.path())?);
        scratch.init(all.first().map(|it| it.commit.as_str()))?;
        let shared_store = history.shared_store.as_ref().map(|it| it.0.clone());
        let objects = shared_store.unwrap_or(self.workspace.open(&change.root).store()).join("objects");
        if objects.is_dir() {
            fs::write(scratch.root.join(".git/objects/info/alternates"), system::bytes_for_git(&objects))?;
        }
        for pack in &history.packs {
            // Git may still have what a damaged pack lacks.
            let _ = self.store.open(*pack).map(|mut pack| scratch.add_pack(&mut pack));
        }

        // What a remote has, or a ref that was not dropped, is nobody's loss.
        let mut still_held = set_of(history.refs.local.values().cloned());
        still_held.retain(|commit| all.iter().all(|it| it.commit != *commit));
        still_held.extend(history.refs.remote_tips.iter().cloned());
        if change.damage.is_none() {
            still_held.extend(change.refs.iter().filter_map(|it| it.after.clone()));
        }
        let list = || all.iter().map(|it| files_of(it, &still_held, &scratch)).collect::<Known<Vec<_>>>();
        let lists = list().or_else(|_| {
            super::rebuild::write_config(&scratch.root.join(".git"), &history, self.store)?;
            scratch.stand_alone()?;
            scratch.fetch_for(&change.root).context("what its commits build on cannot be fetched")?;
            list().map_err(|cause| anyhow!("its commits cannot be read{cause}"))
        })?;

        for (dropped, files) in all.iter().zip(lists) {
            self.blobs.fetch(files.iter().map(|(path, blob)| (path.as_path(), blob)), self.workspace);
            for (path, blob) in &files {
                let inside = path.strip_prefix(&scratch.root)?;
                if (self.may_hold_secrets)(&change.root.join(inside)) {
                    let why = format!("it may hold secrets; restore {} without --to", dropped.name);
                    self.leave(&change.root.join(inside), why);
                } else {
                    self.add_file(path, blob, folder.join(&dropped.name).join(inside));
                }
            }
        }
        Ok(())
    }

    /// Adds the step that writes a version, which `blobs` has for `path`, to another place.
    fn add_file(&mut self, path: &Path, blob: &Blob, place: PathBuf) {
        self.blobs.share(path, blob, &place);
        let source = Source::Committed(blob.clone());
        let now =
            Contents { source: &Source::at(&place), path: &place, store: self.store, blobs: self.blobs };
        if now.is_like(&source) {
            return;
        }
        if *now.source != Source::Absent && !self.request.force {
            return self.leave(&place, "another file is there; --force replaces it".into());
        }
        let mode = now.of(&source).mode().unwrap_or(0o644);
        let step = FileStep { path: Name(place), source, mode, is_secret: false, is_database: false };
        self.reversal.files.push(step);
    }
}

/// With a repository that is ruined, everything in it counts as dropped.
fn dropped_by(change: &RepositoryChange, history: &History) -> Vec<Dropped> {
    let is_ruined = change.damage.is_some();
    let mut all = Vec::new();
    for (name, commit) in &history.refs.local {
        if is_ruined || change.refs.iter().any(|it| it.name == *name && it.dropped > 0) {
            let name = short_name(name).into();
            all.push(Dropped { name, commit: commit.clone(), is_stash: false });
        }
    }
    for (number, stash) in history.refs.stashes.iter().enumerate() {
        if is_ruined || change.dropped_stashes.iter().any(|it| it.is_lost && it.stash == *stash) {
            all.push(Dropped { name: format!("stash-{number}"), commit: stash.id.clone(), is_stash: true });
        }
    }
    let head = &change.before.head;
    if let (None, Some(commit)) = (&head.branch, &head.commit)
        && (is_ruined || change.left_behind > 0 || change.head.is_some())
    {
        all.push(Dropped { name: "HEAD".into(), commit: commit.clone(), is_stash: false });
    }
    all
}

/// The last version of each file that the dropped commits change.
fn files_of(
    dropped: &Dropped,
    still_held: &BTreeSet<String>,
    repository: &Repository,
) -> Known<BTreeMap<PathBuf, Blob>> {
    let mut by_revision = BTreeMap::<String, BTreeSet<PathBuf>>::new();
    if dropped.is_stash {
        for file in repository.files_in_stash(&dropped.commit)? {
            by_revision.entry(file.revision).or_default().insert(file.path);
        }
    } else if !still_held.contains(&dropped.commit) {
        let commits = repository.commits_between(still_held, &[dropped.commit.clone()].into())?;
        let commits = Vec::from_iter(commits.into_iter().map(|commit| commit.id));
        let changed =
            if commits.is_empty() { BTreeSet::new() } else { repository.files_in_commits(&commits)? };
        by_revision.insert(dropped.commit.clone(), changed);
    }
    let mut files = BTreeMap::new();
    for (revision, changed) in by_revision {
        let tree = repository.tree_changes(None, Some(&revision))?;
        let wanted = tree.into_iter().filter(|it| changed.contains(&it.path));
        files.extend(wanted.filter_map(|it| Some((it.path, it.after.filter(|it| !it.is_submodule())?))));
    }
    Ok(files)
}
