//! The uncommitted work that a git command would take with it. Nothing means that it cannot be known.

use std::path::{Path, PathBuf};

use super::Review;
use super::history::History;
use super::spared::Past;
use crate::plumbing::wildcard;
use crate::vocabulary::{CleanScope, Effect, Pick, Target};
use crate::workspace::{Repository, State, Work, Zone};

/// The uncommitted work of the wanted kinds that pathspecs cover, less what earlier commands have saved.
fn covered(
    review: &Review,
    repository: &Repository,
    paths: &[Target],
    wanted: impl Fn(State) -> bool,
) -> Option<Vec<Work>> {
    let (past, mut all) = (Past::before(review), Vec::new());
    for target in paths {
        let start = Some(review.workspace.resolve_name(&target.path))
            .filter(|start| start.starts_with(&repository.root));
        let mut work = review.workspace.uncommitted(
            repository,
            start.as_deref().unwrap_or(&repository.root),
            &wanted,
        )?;
        match &target.pick {
            Pick::Itself if start.is_none() && !repository.root.starts_with(&target.path) => work.clear(),
            Pick::Glob(_) | Pick::Found(_) if target.is_known() && !work.is_empty() => {
                let holds_work =
                    |folder: &Path| review.workspace.may_hold_work(folder) && !folder.ends_with(".git");
                let mut files = review.changed_files_in(&Effect::Delete(target.clone()), &holds_work)?;
                files.sort();
                work.retain(|work| {
                    work.path
                        .ancestors()
                        .any(|path| files.binary_search_by(|file| file.as_path().cmp(path)).is_ok())
                });
            }
            _ => {}
        }
        all.append(&mut work);
    }
    all.retain(|work| !past.spares(work, None) && !review.is_disposable(&work.path));
    Some(all)
}

pub fn discarded(
    review: &Review,
    repository: &Repository,
    paths: &[Target],
    staged: bool,
) -> Option<Vec<Work>> {
    let past = Past::before(review);
    let History { has_staged, has_unstaged, .. } = *review.history;
    let wanted = |state| match state {
        State::Changed => true,
        State::Staged => staged || has_unstaged,
        State::Untracked => staged && has_staged,
        _ => false,
    };
    let mut work = covered(review, repository, paths, wanted)?;
    work.retain(|work| match work.state {
        State::Untracked => past.has_staged(work),
        _ => staged || has_unstaged || !past.has_staged(work),
    });
    Some(work)
}

pub fn cleaned(
    review: &Review,
    repository: &Repository,
    paths: &[Target],
    scope: CleanScope,
    kept: &[String],
) -> Option<Vec<Work>> {
    let (untracked, ignored, folders) = match scope {
        CleanScope::Untracked { folders } => (true, false, folders),
        CleanScope::Ignored => (false, true, true),
        CleanScope::Both { folders } => (true, true, folders),
    };
    let is_kept = |path: &Path| {
        let relative = path.strip_prefix(&repository.root).unwrap_or(path);
        let names = relative.ancestors().chain(relative.iter().map(Path::new));
        names
            .filter_map(Path::to_str)
            .any(|name| kept.iter().any(|pattern| wildcard(pattern.trim_matches('/'), name)))
    };
    let past = Past::before(review);
    let mut work = covered(review, repository, paths, |state| {
        (untracked && state == State::Untracked) || (ignored && state == State::Ignored)
    })?;
    for target in paths.iter().filter(|target| ignored && target.pick == Pick::Itself) {
        work.extend(
            review
                .listed_precious(&review.workspace.resolve(&target.path))?
                .iter()
                .map(|file| Work::untracked(file)),
        );
    }
    work.retain(|work| {
        (folders || work.path == work.listed_as) && !is_kept(&work.path) && !past.has_staged(work)
    });
    Some(work)
}

pub fn in_submodules(review: &Review, repository: &Repository, paths: &[Target]) -> Option<Vec<Work>> {
    let is_named = |submodule: &&PathBuf| {
        paths.iter().any(|path| submodule.starts_with(review.workspace.resolve(&path.path)))
    };
    let submodules =
        repository.status()?.submodules.iter().filter(is_named).filter(|it| it.join(".git").exists());
    Some(
        submodules.map(|submodule| review.workspace.work_at(submodule)).collect::<Option<Vec<_>>>()?.concat(),
    )
}

pub fn in_worktree(review: &Review, repository: Option<&Repository>, worktree: &Target) -> Option<Vec<Work>> {
    if review.zone(worktree) == Some(Zone::Temp) {
        return Some(Vec::new());
    }
    let mut paths = review.files(worktree).filter(|_| review.workspace.has_facts())?;
    // git also takes the last part of a worktree's path for it.
    paths.extend(
        worktree
            .exact()
            .filter(|path| !path.exists())
            .and_then(|path| repository?.worktree(path.file_name()?)),
    );
    let checkouts = paths.iter().filter(|path| path.join(".git").exists());
    Some(checkouts.map(|path| review.workspace.work_at(path)).collect::<Option<Vec<_>>>()?.concat())
}
