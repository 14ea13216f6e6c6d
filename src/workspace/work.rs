//! The files at or below a path that exist nowhere else.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::output::{Surroundings, Tracking, folders_between};
use super::output_names::{in_cache, is_lock_file, is_output, is_tool_folder};
use super::state::{Concern, State, Status, Work};
use super::walk::{Found, Walk};
use super::{Known, Presence, Repository, Unknown, Workspace, Zone, all_known, in_git_store, linked_folder};
use crate::vocabulary::{Filter, Search};

impl Workspace<'_> {
    /// All that is not a folder at or below a path, outside caches.
    pub fn files_below(&self, path: &Path) -> Known<Vec<PathBuf>> {
        self.search(
            path,
            &Search { depths: 0..=usize::MAX, ..Search::new(".", Filter::Not(Box::new(Filter::Folder))) },
        )
    }

    /// Whether a resolved folder may hold history, or anything that git could not bring back.
    pub fn may_hold_work(&self, folder: &Path) -> bool {
        let repository = self.repository(folder).filter(|_| !in_git_store(folder));
        let Some(status) = repository.as_ref().filter(|it| it.root != folder).and_then(|it| it.status().ok())
        else {
            return true;
        };
        let below = status.entries.range(folder.to_path_buf()..).next().map(|(entry, _)| entry);
        match status.entry_for(folder) {
            Some((_, State::Ignored)) => !is_tool_folder(folder),
            Some(_) => true,
            None => below.into_iter().chain(&status.submodules).any(|path| path.starts_with(folder)),
        }
    }

    /// A repository that holds the whole home tracks only a few of its files.
    pub fn checkout(&self, path: &Path) -> Option<Rc<Repository>> {
        self.repository(path).filter(|it| !self.real_home().starts_with(&it.root))
    }

    /// The checkout whose root is this very folder.
    pub fn checkout_at(&self, root: &Path) -> Option<Rc<Repository>> {
        self.checkout(root).filter(|it| it.root == root)
    }

    /// The checkout, or else the project, in which a program that runs in a resolved folder is at work.
    pub fn bounds_of(&self, folder: &Path) -> Option<PathBuf> {
        let checkout = self.checkout(folder).filter(|it| self.zone(&it.root) != Zone::Temp);
        let project = self.project().filter(|project| folder.starts_with(project));
        checkout.map(|it| it.root.clone()).or(project.map(Into::into))
    }

    /// Whether a folder is the root of a checkout. Packages and caches may hold a stray `.git` that is none.
    pub fn is_checkout(&self, folder: &Path) -> bool {
        let dot_git = folder.join(".git");
        dot_git.exists()
            && (dot_git.join("HEAD").exists() || linked_folder(folder).is_some())
            && !self.real_home().starts_with(folder)
    }

    /// What deleting a resolved path would lose.
    pub fn work_at(&self, path: &Path) -> Known<Vec<Work>> {
        self.has_facts.then_some(()).ok_or(Unknown::Unseen)?;
        let Some(repository) = self.checkout(path) else { return self.work_outside_git(path) };
        let is_named_like_output =
            || path.strip_prefix(&repository.root).is_ok_and(|it| in_cache(it) || is_output(it));
        let status = match repository.status() {
            // `rm -rf node_modules` needs no git to pass.
            Err(_) if is_named_like_output() => return self.work_outside_git(path),
            status => status?,
        };
        let mut work = self.uncommitted(&repository, path, |_| true)?;
        let inside = status.submodules.iter().filter(|it| it.starts_with(path) && it.join(".git").exists());
        work.extend(all_known(inside.map(|submodule| self.work_at(submodule)))?);
        let store = repository.root.join(".git");
        if store.starts_with(path) && store.is_dir() && repository.has_unpushed_commits()? {
            work.push(Work::new(&store, State::Unpushed, Concern::Serious));
        }
        Ok(work)
    }

    fn work_outside_git(&self, path: &Path) -> Known<Vec<Work>> {
        let root =
            self.project().filter(|project| path.starts_with(project)).or(path.parent()).unwrap_or(path);
        self.with_nested_checkouts(self.find_outside_git(root, path))
    }

    fn with_nested_checkouts(&self, found: Found) -> Known<Vec<Work>> {
        let nested = found.checkouts.iter().map(|checkout| {
            let mut work = self.work_at(&checkout.root)?;
            let may_be_a_tools = |it: &&mut Work| {
                checkout.is_among_output && matches!(it.state, State::Untracked | State::Ignored)
            };
            work.iter_mut().filter(may_be_a_tools).for_each(|it| it.ease_to(Concern::Routine));
            Ok(work)
        });
        all_known([Ok(found.work)].into_iter().chain(nested))
    }

    /// The files at or below a path, as if no git were there. Only the names below `root` count.
    fn find_outside_git(&self, root: &Path, path: &Path) -> Found {
        let walk = Walk { workspace: self, listed_as: path, is_listed_apart: &|_| false };
        let around = folders_between(root, path)
            .fold(Surroundings::ordinary(Tracking::OutsideGit), Surroundings::inside);
        walk.from(path, around, Surroundings::inside)
    }

    /// The files at or below `path` that differ from the last commit in a wanted way, less what tools make again.
    pub fn uncommitted(
        &self,
        repository: &Repository,
        path: &Path,
        wanted: impl Fn(State) -> bool,
    ) -> Known<Vec<Work>> {
        if self.presence(path) == Presence::Absent && !path.is_symlink() {
            return Ok(Vec::new());
        }
        let status = repository.status()?;
        let above = status.entry_for(path).filter(|(entry, _)| *entry != path);
        let below =
            status.entries.range(path.to_path_buf()..).take_while(|(entry, _)| entry.starts_with(path));
        let entries = above.into_iter().chain(below.map(|(entry, state)| (entry.as_path(), *state)));
        let mut work = all_known(entries.filter(|(_, state)| wanted(*state)).map(|(entry, _)| {
            let start = if path.starts_with(entry) { path } else { entry };
            self.with_nested_checkouts(self.find_in_entry(repository, status, entry, start))
        }))?;
        // The files in jj's store are no work, but the whole of it is the only record of earlier states.
        let history = repository.root.join(".jj/repo");
        if wanted(State::Ignored) && history.starts_with(path) && history.is_dir() {
            work.push(Work::new(&repository.root.join(".jj"), State::Unpushed, Concern::Serious));
        }
        work.retain(|it| !(status.unindexed.contains(&it.path) && repository.is_as_in("HEAD", &it.path)));
        Ok(work)
    }

    /// The files in what git's status lists as one entry, from `start` down.
    fn find_in_entry(&self, repository: &Repository, status: &Status, entry: &Path, start: &Path) -> Found {
        let around_entry = match status.entries.get(entry).copied() {
            Some(state @ (State::Staged | State::Changed)) => {
                let concern = if is_lock_file(entry) { Concern::Output } else { Concern::Serious };
                return Found { work: vec![Work::new(entry, state, concern)], checkouts: Vec::new() };
            }
            Some(State::Ignored) => Surroundings::of_ignored(&repository.root, entry),
            // Git tracks files in the folder above an untracked entry, so that folder is no output.
            _ => Surroundings::ordinary(Tracking::Untracked),
        };
        let is_listed_apart = &|path: &Path| status.entries.contains_key(path);
        let walk = Walk { workspace: self, listed_as: entry, is_listed_apart };
        if start == entry {
            return walk.from(start, around_entry, Surroundings::inside_listed);
        }
        let around =
            folders_between(entry, start).fold(around_entry.inside_listed(entry), Surroundings::inside);
        walk.from(start, around, Surroundings::inside)
    }
}

impl Walk<'_> {
    /// The work at a path that lies in the surroundings `around`. If it is a folder, `enter` gives those inside it.
    fn from(
        &self,
        path: &Path,
        around: Surroundings,
        enter: fn(Surroundings, &Path) -> Surroundings,
    ) -> Found {
        match path.symlink_metadata() {
            Ok(folder) if folder.is_dir() => self.folder(path, enter(around, path)),
            Ok(_) => Found { work: Vec::from_iter(self.file(path.into(), around)), checkouts: Vec::new() },
            Err(_) => Found::default(),
        }
    }
}
