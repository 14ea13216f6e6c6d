//! Gives a repository back the commits that a snapshot has, and makes it anew if a call has removed or ruined it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::plumbing::{set_of, sort_by_key, system};
use crate::store::{
    Content, GitState, History, IndexChange, Name, Record, RepositoryChange, RepositoryDamage, Store,
};
use crate::workspace::porcelain::IndexEntry;
use crate::workspace::{Repository, Workspace, linked_folder};

/// Makes sure that git has all that these calls' repositories had before them. No file of a checkout is touched,
/// and no ref of a repository that works. Gives a sentence for each repository that had to be made anew.
pub fn repair(calls: &[Record], store: &Store, workspace: &Workspace) -> Vec<Result<String>> {
    let mut outcomes = Vec::new();
    let mut changes = Vec::from_iter(calls.iter().rev().flat_map(Record::repositories));
    // A worktree needs the repository that it belongs to.
    sort_by_key(&mut changes, |change| change.root.components().count());
    for change in changes {
        let shown = workspace.shown(&change.root.join(".git"));
        match repair_one(&change, store, workspace)
            .with_context(|| format!("cannot bring back the commits in {shown}"))
        {
            Ok(None) => {}
            Ok(Some(aside)) if aside.exists() => outcomes.push(Ok(format!(
                "Made {shown} anew. What was left of it is in {}.",
                workspace.shown(&aside)
            ))),
            Ok(Some(_)) if linked_folder(&change.root).is_some() => {
                outcomes.push(Ok(format!("Made the worktree {} anew.", workspace.shown(&change.root))))
            }
            Ok(Some(_)) => {
                outcomes.push(Ok(format!("Made {shown} anew, with its branches, tags and stashes.")))
            }
            Err(error) => outcomes.push(Err(error)),
        }
    }
    outcomes
}

fn tips(git: &GitState, history: &History) -> BTreeSet<String> {
    let stashes = history.refs.stashes.iter().map(|stash| &stash.id);
    history.refs.local.values().chain(stashes).chain(&git.head.commit).cloned().collect()
}

/// If it was made anew, gives where the old one would have been put.
fn repair_one(change: &RepositoryChange, store: &Store, workspace: &Workspace) -> Result<Option<PathBuf>> {
    let repository = workspace.open(&change.root);
    let git = &change.before;
    if change.damage.is_none() {
        let moved = change.refs.iter().filter_map(|it| it.before.clone());
        let stashes = change.dropped_stashes.iter().map(|it| it.stash.id.clone());
        let needed = set_of(moved.chain(stashes).chain(git.head.commit.clone()));
        if change.root.join(".git").exists() && !repository.has_whole_commits(&needed) {
            add_commits(
                &repository,
                &needed,
                &store.history(git).context("its copy is not in the store any more")?,
                store,
            )?;
        }
        return Ok(None);
    }
    let history = store.history(git).context("its copy is not in the store any more")?;
    let dot_git = change.root.join(".git");
    let tips = tips(git, &history);
    let staged = || stage_as_before(&repository, git, store);
    if let Some(shared) =
        history.shared_store.as_ref().filter(|shared| shared.join("HEAD").exists() && !repository.works())
    {
        return add_worktree(&repository, shared, git, workspace)
            .and_then(|()| staged())
            .map(|()| Some(PathBuf::new()));
    }
    // With only its index ruined, a repository needs no more than a new index.
    let is_its_own = dot_git.join("HEAD").exists() && dot_git.join("objects").exists();
    if is_its_own && !repository.works() && repository.refs().is_ok() && repository.has_whole_commits(&tips) {
        repository.reset_index(repository.head().ok().and_then(|head| head.commit).as_deref())?;
        staged()?;
    }
    let may_be_filled = match change.damage {
        Some(RepositoryDamage::Incomplete) => is_its_own,
        Some(RepositoryDamage::Replaced) => false,
        _ => repository.works(),
    };
    if may_be_filled && repository.lacks_objects() {
        add_missing_objects(&repository, git, &history, store)?;
    }
    if repository.works() {
        let has_remotes = repository.has_remotes();
        if change.damage == Some(RepositoryDamage::Replaced) && !has_remotes {
            write_config(&dot_git, &history, store)?;
        }
        if repository.has_whole_commits(&tips) || add_commits(&repository, &tips, &history, store).is_ok() {
            // A repository that was made after the call lacks the old branches.
            return if change.damage.is_some_and(RepositoryDamage::leaves_git_working) {
                Ok(None)
            } else {
                add_missing_refs(&repository, &history).map(|()| None)
            };
        }
    }

    // The ruin is set aside, and comes back if the new repository cannot be made whole.
    fs::create_dir_all(&*change.root)?;
    let ruin = change.root.join(".git-ruined");
    let has_ruin = ruin.exists()
        || (dot_git.symlink_metadata().is_ok() && fs::rename(&dot_git, &ruin).map(|()| true)?);
    let _ = fs::remove_dir_all(&dot_git);
    if let Err(error) = make_anew(&repository, git, &history, store) {
        let _ = fs::remove_dir_all(&dot_git);
        has_ruin.then(|| fs::rename(&ruin, &dot_git)).transpose()?;
        return Err(error);
    }
    let aside = dot_git.join("ruined");
    has_ruin.then(|| fs::rename(&ruin, &aside)).transpose()?;
    Ok(Some(aside))
}

/// Takes what a repository lacks from the packs, then from its remotes, and then from the staged files.
fn add_missing_objects(
    repository: &Repository,
    git: &GitState,
    history: &History,
    store: &Store,
) -> Result<()> {
    for pack in &history.packs {
        // Whether the commits are whole is checked afterwards.
        let _ = store.open(*pack).map(|mut pack| repository.add_pack(&mut pack));
    }
    if repository.lacks_objects() && repository.has_remotes() {
        let _ = repository.fetch_again();
    }
    let commit = repository.head().ok().and_then(|head| head.commit);
    if repository.lacks_objects() && repository.has_whole_commits(&commit.iter().cloned().collect()) {
        repository.reset_index(commit.as_deref())?;
        stage_as_before(repository, git, store)?;
    }
    Ok(())
}

pub(super) fn write_config(dot_git: &Path, history: &History, store: &Store) -> Result<()> {
    // Without its key the configuration is lost, and the commits may still be whole.
    let Some(config) = history.config.and_then(|config| store.bytes(config).ok()) else { return Ok(()) };
    Ok(fs::write(dot_git.join("config"), config)?)
}

/// Adds the packs, and fetches what they build on if git lacks that.
fn add_commits(
    repository: &Repository,
    needed: &BTreeSet<String>,
    history: &History,
    store: &Store,
) -> Result<()> {
    let mut trouble = None;
    for pack in &history.packs {
        trouble = store
            .open(*pack)
            .map_err(Into::into)
            .and_then(|mut pack| repository.add_pack(&mut pack))
            .err()
            .or(trouble);
    }
    if !repository.has_whole_commits(needed) {
        trouble = repository.fetch().context("what a remote had cannot be fetched").err().or(trouble);
    }
    let why = history
        .left_out
        .as_ref()
        .map_or("git lacks what they build on".into(), |why| format!("not all were kept: {why}"));
    if repository.has_whole_commits(needed) {
        Ok(())
    } else {
        Err(trouble.unwrap_or_else(|| anyhow::anyhow!(why)))
    }
}

fn add_missing_refs(repository: &Repository, history: &History) -> Result<()> {
    let now = repository.refs().ok().context("git cannot list its branches")?;
    for (name, id) in history.refs.local.iter().filter(|(name, _)| !now.local.contains_key(*name)) {
        repository.set_ref(name, None, Some(id))?;
    }
    if now.stashes.is_empty() { repository.set_stashes(&[], &history.refs.stashes) } else { Ok(()) }
}

fn make_anew(repository: &Repository, git: &GitState, history: &History, store: &Store) -> Result<()> {
    let tips = tips(git, history);
    repository.init(tips.first().map(String::as_str))?;
    write_config(&repository.root.join(".git"), history, store)?;
    if history.shared_store.is_some() {
        repository.stand_alone()?;
    }
    // The remotes' branches come back with this. It may fail offline, where the packs can be enough.
    let _ = (!history.refs.remote_tips.is_empty()).then(|| repository.fetch());
    add_commits(repository, &tips, history, store)?;
    add_missing_refs(repository, history)?;
    repository.set_head(&git.head)?;
    repository.reset_index(git.head.commit.as_deref())?;
    stage_as_before(repository, git, store)
}

/// Git adds a worktree only in an empty folder, so it is added beside the files and its `.git` moved over.
fn add_worktree(repository: &Repository, shared: &Path, git: &GitState, workspace: &Workspace) -> Result<()> {
    let root = &repository.root;
    let commit = git.head.commit.as_deref().context("it had no commit")?;
    let (parent, name) = root.parent().zip(root.file_name()).context("it has no name")?;
    fs::create_dir_all(root)?;
    let beside = tempfile::Builder::new().prefix(".sekisho-").tempdir_in(parent)?;
    let main = workspace.open(shared);
    main.add_worktree(&beside.path().join(name), commit)?;
    fs::rename(beside.path().join(name).join(".git"), root.join(".git"))?;
    main.repair_worktree(root)?;
    let has_branch = git.head.branch.as_ref().map(|branch| format!("refs/heads/{branch}"));
    if let Some(name) = has_branch.filter(|name| repository.commit(name) == Ok(None)) {
        repository.set_ref(&name, None, Some(commit))?;
    }
    repository.set_head(&git.head)?;
    repository.reset_index(repository.commit("HEAD").ok().flatten().as_deref())
}

fn stage_as_before(repository: &Repository, git: &GitState, store: &Store) -> Result<()> {
    let mut changes = Vec::new();
    let mut staged = Vec::new();
    for tracked in store.get_list(&git.tracked)? {
        let path = Name(repository.root.join(&*tracked.path));
        staged.extend(tracked.only_staged.and_then(|it| it.content()).map(|content| (path.clone(), content)));
        changes.push(IndexChange { path, before: IndexEntry::default(), after: tracked.in_index });
    }
    // The files are not back yet, so what git lacks of them is staged later, or stays unstaged.
    let _ = stage(repository, &changes, &staged, store);
    repository.refresh_index();
    Ok(())
}

/// Puts entries into the index. A blob that git has removed is made again, from the `staged` copies or from the disk.
pub fn stage(
    repository: &Repository,
    changes: &[IndexChange],
    staged: &[(Name, Content)],
    store: &Store,
) -> Result<()> {
    let blobs = |change: &IndexChange| {
        Vec::from_iter(
            change.after.stages().filter(|(_, it)| !it.is_submodule()).map(|(_, it)| it.id.clone()),
        )
    };
    let wanted = set_of(changes.iter().flat_map(blobs));
    let missing = repository.missing_objects(&wanted)?;
    for change in changes.iter().filter(|change| blobs(change).iter().any(|id| missing.contains(id))) {
        for (_, content) in staged.iter().filter(|(path, _)| *path == change.path) {
            let _ = store.open(*content).map(|mut it| repository.add_blob(&mut it, None));
        }
        let _ = match change.path.read_link() {
            Ok(to) => Ok(repository.add_blob(&mut system::bytes_of(&to), None)),
            Err(_) => system::open_plain(&change.path)
                .map(|mut file| repository.add_blob(&mut file, Some(&change.path))),
        };
    }
    let missing = if missing.is_empty() { missing } else { repository.missing_objects(&missing)? };
    let (whole, lacking): (Vec<_>, Vec<_>) =
        changes.iter().partition(|change| !blobs(change).iter().any(|id| missing.contains(id)));
    repository.set_index(whole.iter().map(|change| (&*change.path, &change.after)))?;
    let intended = whole.iter().filter(|it| it.after == IndexEntry::intent_to_add() && it.path.exists());
    repository.intend_to_add(intended.map(|change| &*change.path))?;
    ensure!(
        lacking.is_empty(),
        "git does not have what was staged of {} any more",
        lacking[0].path.display()
    );
    Ok(())
}

/// Whether all the commits and stashes that a call lost are on a branch, a tag or the stash again.
pub fn has_commits_again(change: &RepositoryChange, store: &Store, workspace: &Workspace) -> bool {
    let repository = workspace.open(&change.root);
    let Some(now) = change.root.join(".git").exists().then(|| repository.refs().ok()).flatten() else {
        return false;
    };
    let mut lost = set_of(change.refs.iter().filter(|it| it.dropped > 0).filter_map(|it| it.before.clone()));
    lost.extend(change.dropped_stashes.iter().filter(|it| it.is_lost).map(|it| it.stash.id.clone()));
    lost.extend(change.before.head.commit.clone().filter(|_| change.left_behind > 0));
    lost.extend(
        change
            .damage
            .and_then(|_| store.history(&change.before))
            .iter()
            .flat_map(|history| tips(&change.before, history)),
    );
    let stashes = now.stashes.iter().map(|stash| &stash.id);
    let held = now
        .local
        .values()
        .chain(&now.remote_tips)
        .chain(stashes)
        .cloned()
        .chain(repository.commit("HEAD").ok().flatten())
        .collect();
    repository.missing_objects(&lost).is_ok_and(|missing| missing.is_empty())
        && repository.commits_between(&held, &lost).is_ok_and(|commits| commits.is_empty())
}
