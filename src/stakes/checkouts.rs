//! The uncommitted work that a git command would take with it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Stakes;
use crate::plumbing::{Names, wildcard};
use crate::vocabulary::{CleanScope, GitChange, HOLE, Pathspec, Pick, Place, Reach, Target};
use crate::workspace::{Concern, Known, Presence, Repository, State, Unknown, Work, Zone, all_known};

/// A repository whose work matters. Nothing if it is in a temp folder or new, or if there is none and the command
/// fails.
pub type Checkout = Known<Option<Rc<Repository>>>;

/// Whether a line of an ignore file in `folder` takes in a file.
pub fn is_ignored_by(pattern: &str, folder: &Path, file: &Path) -> bool {
    let Ok(relative) = file.strip_prefix(folder) else { return false };
    let names = relative.ancestors().chain(relative.iter().map(Path::new));
    let pattern = pattern.trim_start_matches("**/").trim_matches('/');
    !pattern.is_empty() && names.filter_map(Path::to_str).any(|name| wildcard(pattern, name))
}

impl Stakes<'_> {
    /// The repository that a git command works in.
    pub fn checkout(&self, folder: &Target) -> Checkout {
        if self.workspace.zone_of(folder) == Some(Zone::Temp)
            || matches!(folder.place, Place::Throwaway(_))
            || self.past.is_new_checkout(folder)
        {
            return Ok(None);
        }
        let path = self.workspace.resolve(folder.exact().ok_or(Unknown::Unseen)?);
        match (self.workspace.git_in(&path), self.workspace.presence(&path)) {
            (None, Presence::File | Presence::Unknown) => Err(Unknown::Unseen),
            (repository, _) => Ok(repository),
        }
    }

    /// Whether `git checkout NAME` takes the name for a file.
    pub fn checks_out_files(&self, folder: &Target, name: &str, path: &Target) -> bool {
        let is_revision =
            || matches!(self.checkout(folder), Ok(Some(it)) if matches!(it.commit(name), Ok(Some(_))));
        let has_extension = || {
            Path::new(name)
                .extension()
                .is_some_and(|it| it.to_string_lossy().starts_with(char::is_alphabetic))
        };
        match path.exact().map(|path| self.workspace.presence(path)) {
            Some(Presence::Absent) => false,
            Some(Presence::File | Presence::Folder) => !is_revision(),
            _ if !path.is_known() => matches!(path.pick, Pick::Found(_)),
            _ => path.pick != Pick::Itself || Names(". .. */ ./* ../*").has(name) || has_extension(),
        }
    }

    pub(super) fn in_checkout(&self, folder: &Target, change: &GitChange) -> Known<Vec<Work>> {
        let within = |find: &dyn Fn(&Repository) -> Known<Vec<Work>>| {
            self.checkout(folder)?.map_or(Ok(Vec::new()), |repository| find(&repository))
        };
        let mut work = match change {
            GitChange::Checkout { name, path } if self.checks_out_files(folder, name, path) => {
                within(&|it| self.discarded(it, &Pathspec::of([path.clone()]), false))
            }
            GitChange::Discard { paths, staged } => within(&|it| self.discarded(it, paths, *staged)),
            GitChange::DiscardSubmodules(paths, reach) => within(&|it| self.in_submodules(it, paths, *reach)),
            GitChange::Clean { paths, scope, kept, nested } => within(&|it| {
                let mut work = self.cleaned(it, paths, *scope, kept)?;
                work.retain(|work| *nested || self.belongs_to(it, work));
                Ok(work)
            }),
            GitChange::RemoveWorktree { path, forced: true } => {
                all_known([self.in_worktree(folder, path), self.moved_in(path, true)].into_iter())
            }
            GitChange::RemoveWorktree { path, forced: false } => {
                let mut work = self.in_worktree(folder, path).unwrap_or_default();
                work.retain(|work| work.state == State::Ignored);
                work.iter_mut().for_each(|work| work.ease_to(Concern::Routine));
                Ok(work)
            }
            _ => Ok(Vec::new()),
        }?;
        let is_in_temp = |work: &Work| self.workspace.zone(&work.path) == Zone::Temp;
        work.retain(|work| !self.worth.is_disposable(&work.path) || is_in_temp(work));
        // An agent may work for hours in a worktree under `/tmp`. Removing that needs no question, but a copy.
        work.iter_mut().filter(|work| is_in_temp(work)).for_each(|work| work.ease_to(Concern::Slight));
        Ok(work)
    }

    /// The uncommitted work in the wanted states that a pathspec may cover.
    fn covered(
        &self,
        repository: &Repository,
        paths: &Pathspec,
        wanted: impl Fn(State) -> bool,
    ) -> Known<Vec<Work>> {
        let below = |start: &Path| {
            let start = if start.starts_with(&repository.root) { start } else { &repository.root };
            self.workspace.uncommitted(repository, start, &wanted)
        };
        let mut work = match &paths.only {
            Some(only) => {
                all_known(only.iter().map(|target| below(&self.workspace.resolve_name(&target.path))))?
            }
            None => below(&repository.root)?,
        };
        work.retain(|work| self.workspace.covers(paths, &work.path) != Some(false));
        Ok(work)
    }

    fn discarded(&self, repository: &Repository, paths: &Pathspec, staged: bool) -> Known<Vec<Work>> {
        let earlier = self.past.in_git(&repository.root);
        let stagings = || earlier.iter().filter(|(change, _)| matches!(change, GitChange::Stage(..)));
        let takes_index = staged || earlier.iter().any(|(change, _)| **change == GitChange::Unstage);
        let mut work = self.covered(repository, paths, |state| match state {
            State::Changed => true,
            State::Staged => takes_index,
            state => state == State::Untracked && staged && stagings().next().is_some(),
        })?;
        work.retain(|work| match work.state {
            _ if !self.belongs_to(repository, work) => false,
            State::Untracked => stagings().any(|(change, _)| self.past.takes(change, work) != Some(false)),
            _ => takes_index || !self.is_staged(&earlier, work),
        });
        if repository.root.join(".gitmodules").exists() && repository.recurses_into_submodules()? {
            work.extend(self.in_submodules(repository, paths, Reach::Tracked)?);
        }
        Ok(work)
    }

    /// Whether work is this checkout's own, and not that of one which lies in it.
    fn belongs_to(&self, repository: &Repository, work: &Work) -> bool {
        work.path
            .parent()
            .and_then(|folder| self.workspace.repository(folder))
            .is_some_and(|it| it.root == repository.root)
    }

    fn is_staged(&self, earlier: &[(&GitChange, bool)], work: &Work) -> bool {
        earlier.iter().take_while(|(change, _)| **change != GitChange::Unstage).any(|(change, is_sure)| {
            *is_sure && matches!(change, GitChange::Stage(..)) && self.past.takes(change, work) == Some(true)
        })
    }

    fn cleaned(
        &self,
        repository: &Repository,
        paths: &Pathspec,
        scope: CleanScope,
        kept: &[String],
    ) -> Known<Vec<Work>> {
        let (untracked, ignored, folders) = match scope {
            CleanScope::Untracked { folders } => (true, false, folders),
            CleanScope::Ignored | CleanScope::IgnoredInTrackedFolders => (false, true, true),
            CleanScope::Both { folders } => (true, true, folders),
        };
        let root = &repository.root;
        let earlier = self.past.in_git(&repository.root);
        // A file whose ignore rule the call removes is untracked from then on.
        let ignoring = self.past.ignoring();
        let ignored = ignored || !ignoring.forgotten.is_empty();
        let wanted = |state| (untracked && state == State::Untracked) || (ignored && state == State::Ignored);
        let mut work = self.covered(repository, paths, wanted)?;
        // After `echo notes >> .gitignore`, `git clean -X` takes the notes.
        if !untracked && !ignoring.added.is_empty() {
            let is_ignored_now = |work: &Work| {
                let may_match = |(folder, line): &(PathBuf, String)| {
                    line.contains(HOLE) || is_ignored_by(line, folder, &work.path)
                };
                ignoring.added.iter().any(may_match)
            };
            let still_untracked = self.covered(repository, paths, |state| state == State::Untracked)?;
            work.extend(still_untracked.into_iter().filter(is_ignored_now));
        }
        if ignored {
            let listed = self.worth.listed_precious(root)?.into_iter();
            work.extend(listed.filter(|work| self.workspace.covers(paths, &work.path) != Some(false)));
        }
        let is_in_tracked_folder = |work: &Work| {
            let top = work.listed_as.ancestors().skip(1).find(|folder| folder.parent() == Some(root));
            top.is_some_and(|top| {
                repository.name_in("HEAD", top).and_then(|it| repository.object(&it)) != Ok(None)
            })
        };
        work.retain(|work| {
            (folders || work.path == work.listed_as)
                && (scope != CleanScope::IgnoredInTrackedFolders || is_in_tracked_folder(work))
                && !kept.iter().any(|pattern| is_ignored_by(pattern, root, &work.path))
                && !self.is_staged(&earlier, work)
        });
        Ok(work)
    }

    fn in_submodules(&self, repository: &Repository, paths: &Pathspec, reach: Reach) -> Known<Vec<Work>> {
        let submodules = repository.status()?.submodules.iter();
        let named = submodules
            .filter(|it| self.workspace.covers(paths, it) != Some(false) && it.join(".git").exists());
        let mut work = all_known(named.map(|submodule| self.workspace.work_at(submodule)))?;
        work.retain(|work| work.state.is_within(reach));
        Ok(work)
    }

    fn in_worktree(&self, folder: &Target, worktree: &Target) -> Known<Vec<Work>> {
        let workspace = self.workspace;
        let is_unseen_temp = workspace.zone_of(worktree) == Some(Zone::Temp)
            && !(workspace.has_facts() && worktree.is_known());
        if is_unseen_temp || self.past.is_new_checkout(folder) {
            return Ok(Vec::new());
        }
        let mut paths =
            if workspace.has_facts() { workspace.files(worktree)? } else { Err(Unknown::Unseen)? };
        // Git also takes the last part of a worktree's path for it: `fix` for `../trees/fix`.
        let by_name = |path: &Path| Some(self.checkout(folder).ok()??.worktrees_named(path.file_name()?));
        let name = worktree.exact().filter(|path| !path.join(".git").exists());
        paths.extend(name.and_then(by_name).unwrap_or_default());
        let checkouts =
            paths.iter().filter_map(|path| workspace.repository(path).filter(|it| it.root == *path));
        all_known(checkouts.map(|checkout| {
            let mut work = workspace.work_at(&checkout.root)?;
            // Commits that were made on no branch go with their worktree.
            if checkout.branch_at("HEAD")?.is_none()
                && checkout.stranded(None, [].into_iter(), [].into_iter())? > 0
            {
                work.push(Work::new(&checkout.root.join(".git"), State::Unpushed, Concern::Serious));
            }
            Ok(work)
        }))
    }
}
