//! Finds the files that differ between two snapshots of one place.
//!
//! A snapshot has only the files that differ from `HEAD`. So a file that one of the two lacks may be committed,
//! deleted or merely not looked at, and git and the disk say which.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use super::allowance::Want;
use super::keeper::Keeper;
use crate::plumbing::{map_of, set_of, system};
use crate::store::{
    Aftermath, Change, Folder, FolderFile, IndexChange, List, OpenSnapshot, PathState, Role, Stamp, Tracked,
    Version,
};
use crate::workspace::TreeChange;
use crate::workspace::databases::{DatabaseFolder, database_of, side_file_names};
use crate::workspace::porcelain::{Blob, IndexEntry};

/// Is given a file's path, and its versions before and after.
type VisitFile<'a> = dyn FnMut(PathBuf, Option<Version>, Option<Version>, &mut Keeper) + 'a;

pub struct Comparison<'a> {
    pub before: &'a OpenSnapshot<'a>,
    pub after: &'a OpenSnapshot<'a>,
    /// When the first snapshot was taken, in milliseconds.
    pub since: u64,
    tracked_before: BTreeMap<PathBuf, Tracked>,
    tracked_after: BTreeMap<PathBuf, Tracked>,
    /// How the two commits differ. Nothing if git cannot say, as when `.git` has been removed or replaced.
    commits: Option<BTreeMap<PathBuf, TreeChange>>,
    /// The last names of the files that git had, and that are not on the disk.
    names_gone: OnceCell<BTreeSet<OsString>>,
}

/// What is at a path now, which had the version `earlier`, and which no new snapshot has.
pub fn look_again(path: &Path, earlier: &Version, keeper: &mut Keeper) -> PathState {
    let found = keeper.keep(path, &Want::like(earlier)).into_iter().find(|(file, _)| file == path);
    found.map_or(PathState::Absent, |(_, version)| PathState::File(version))
}

impl<'a> Comparison<'a> {
    pub fn new(
        before: &'a OpenSnapshot,
        after: &'a OpenSnapshot,
        since: u64,
        keeper: &Keeper,
    ) -> io::Result<Self> {
        let commits = match (&before.snapshot.git, &after.snapshot.git) {
            (Some(old), Some(new)) => {
                let repository = keeper.worth.workspace.repository(&after.root);
                repository.and_then(|it| {
                    it.tree_changes(old.head.commit.as_deref(), new.head.commit.as_deref()).ok()
                })
            }
            (None, None) => Some(Vec::new()),
            _ => None,
        };
        let commits = commits.map(|all| map_of(all.into_iter().map(|it| (it.path.clone(), it))));
        Ok(Self {
            before,
            after,
            since,
            tracked_before: before.tracked()?,
            tracked_after: after.tracked()?,
            commits,
            names_gone: OnceCell::new(),
        })
    }

    pub fn has_same_repository(&self) -> bool {
        self.commits.is_some()
    }

    /// What `HEAD` had for a path before, and has after.
    fn in_heads(&self, path: &Path) -> [Option<&Blob>; 2] {
        let [old, new] = [&self.tracked_before, &self.tracked_after]
            .map(|all| all.get(path).map(|it| it.in_head.as_ref()));
        match self.commits.as_ref().map(|all| all.get(path)) {
            Some(Some(change)) => [change.before.as_ref(), change.after.as_ref()],
            Some(None) => [old.or(new).flatten(); 2],
            None => [old.flatten(), new.flatten()],
        }
    }

    /// The paths that git lists before or after, or that the commits differ in.
    fn paths_in_git(&self) -> BTreeSet<&PathBuf> {
        let in_commits = self.commits.iter().flat_map(BTreeMap::keys);
        set_of(self.tracked_before.keys().chain(self.tracked_after.keys()).chain(in_commits))
    }

    pub fn index_changes(&self) -> Vec<IndexChange> {
        let change = |path: &PathBuf| {
            let [old, new] = self.in_heads(path).map(|blob| IndexEntry::of(blob.cloned()));
            let before = self.tracked_before.get(path).map_or(old, |it| it.in_index.clone());
            let after = self.tracked_after.get(path).map_or(new, |it| it.in_index.clone());
            (before != after).then(|| IndexChange { path: path.as_path().into(), before, after })
        };
        self.paths_in_git().into_iter().filter(|_| self.has_same_repository()).filter_map(change).collect()
    }

    /// Adds the changed files to `changes`, in no order.
    pub fn files(&self, keeper: &mut Keeper, changes: &mut Vec<Change>) -> io::Result<()> {
        let start = changes.len();
        let mut in_git = self.paths_in_git();
        let mut appeared = Vec::new();
        self.visit_differing_files(keeper, &mut |path, old, new, keeper| {
            let is_in_git = in_git.remove(&path);
            match (old, new) {
                (None, Some(new)) if !is_in_git => appeared.push((path, new)),
                (old, new) => changes.extend(self.change(&path, old, new, keeper)),
            }
        })?;
        for path in in_git {
            let is_same = self.tracked_before.get(path) == self.tracked_after.get(path)
                && self.commits.as_ref().is_none_or(|all| !all.contains_key(path));
            // A file that both snapshots have alike is unchanged, whatever has happened to it in git.
            if !is_same && self.before.file(path).is_none() {
                changes.extend(self.change(path, None, None, keeper));
            }
        }

        let has_new_rules = changes[start..].iter().any(|change| change.path.ends_with(".gitignore"))
            || appeared.iter().any(|(path, _)| path.ends_with(".gitignore"));
        let is_moved = |change: &&Change| change.after == PathState::Absent;
        let moved = set_of(
            changes[start..]
                .iter()
                .filter(is_moved)
                .filter_map(|it| it.before.version())
                .map(|it| it.stamp.inode),
        );
        for (path, new) in appeared {
            // An old file may only have come into sight, as when git has stopped ignoring it.
            let has_arrived = moved.contains(&new.stamp.inode)
                || (self.is_in_renamed_folder(&path) && self.has_namesake_gone(&path))
                || (!has_new_rules && !new.is_ignored && self.was_in_sight(&path));
            let is_in_lfs = self.after.relative(&path).starts_with(".git/lfs");
            if (new.stamp.was_touched_since(self.since) || has_arrived) && !is_in_lfs {
                let before = if self.was_in_sight(&path) { PathState::Absent } else { PathState::Unknown };
                changes.push(Change::new(&path, before, PathState::File(new)));
            }
        }

        for (path, gap) in self.before.gaps() {
            let has_lost_files =
                changes[start..].iter().any(|it| it.after == PathState::Absent && it.path.starts_with(&path));
            if has_lost_files || gap.outcome(&path).is_loss() {
                let after = if path.exists() { PathState::Unknown } else { PathState::Absent };
                changes.push(Change::new(&path, PathState::File(gap), after));
            }
        }
        for (path, old) in &self.tracked_before {
            let has_left_index = self.tracked_after.get(path).is_none_or(|new| new.in_index != old.in_index);
            let version = old.only_staged.clone().filter(|_| has_left_index);
            changes.extend(
                version.map(|version| Change::new(path, PathState::File(version), PathState::Absent)),
            );
        }
        Ok(())
    }

    /// Whether the first snapshot would have had a file at this path.
    fn was_in_sight(&self, path: &Path) -> bool {
        let before = &self.before.snapshot;
        let relative = self.before.relative(path);
        let is_newly_linked =
            relative.has_root() && !relative.ancestors().any(|it| self.before.place_of(it).is_ok());
        let mut unseen = before.gaps.iter().map(|(gap, _)| gap).chain(&before.nested);
        self.has_same_repository() && !is_newly_linked && !unseen.any(|it| relative.starts_with(&**it))
    }

    fn visit_differing_files(&self, keeper: &mut Keeper, visit: &mut VisitFile) -> io::Result<()> {
        let no_files = List::default();
        let twin = |of: &Folder, other: &'a OpenSnapshot| {
            other.place_of(&of.path).ok().map(|place| &other.folders[place].files)
        };
        let of_before =
            self.before.folders.iter().map(|it| (it, &it.files, twin(it, self.after).unwrap_or(&no_files)));
        let new_folders = self.after.folders.iter().filter(|it| twin(it, self.before).is_none());
        for (folder, old, new) in of_before
            .chain(new_folders.map(|it| (it, &no_files, &it.files)))
            .filter(|(_, old, new)| old != new)
        {
            let store = keeper.store;
            let mut new_files = store.get_list(&new.without_pieces_of(old))?.into_iter().peekable();
            let path = |file: &FolderFile| self.after.path_of(folder, file);
            store.visit_list(&old.without_pieces_of(new), |old| {
                while let Some(new) = new_files.next_if(|new| new.name.as_os_str() < old.name.as_os_str()) {
                    visit(path(&new), None, Some(new.version), keeper);
                }
                let new = new_files.next_if(|new| new.name == old.name).map(|new| new.version);
                if !new.as_ref().is_some_and(|new| old.version.is_same_as(new)) {
                    visit(path(&old), Some(old.version), new, keeper);
                }
            })?;
            new_files.for_each(|new| visit(path(&new), None, Some(new.version), keeper));
        }
        Ok(())
    }

    /// The change at a path, given what each snapshot has there.
    fn change(
        &self,
        path: &Path,
        old: Option<Version>,
        new: Option<Version>,
        keeper: &mut Keeper,
    ) -> Option<Change> {
        let [in_old_head, in_new_head] =
            self.in_heads(path).map(|blob| blob.filter(|it| !it.is_submodule()).cloned());
        let before = match (old, in_old_head) {
            (Some(old), _) => PathState::File(old),
            // Git listed the file, and the snapshot does not have it: it was deleted.
            _ if self.tracked_before.contains_key(path) => PathState::Absent,
            (None, Some(blob)) => PathState::Committed(blob),
            (None, None) if self.has_same_repository() => PathState::Absent,
            (None, None) => PathState::Unknown,
        };
        let is_here = |file: &Metadata| !file.is_dir() && (new.is_some() || !system::is_behind_link(path));
        let now = path.symlink_metadata().ok().filter(is_here).map(|it| Stamp::of(path, &it));
        let after = match (new, &before, in_new_head) {
            (Some(new), ..) => PathState::File(new),
            // In a sparse checkout, a file of the new commit is not on the disk, and was not before.
            (None, PathState::Committed(_), Some(_))
                if now.is_none() && !self.tracked_after.contains_key(path) =>
            {
                return None;
            }
            _ if now.is_none() => PathState::Absent,
            (None, PathState::File(old), _) if old.is_at(path, keeper.store) => return None,
            (None, _, Some(blob)) if !self.tracked_after.contains_key(path) => PathState::Committed(blob),
            (None, PathState::File(old), _) if old.role != Role::Output => look_again(path, old, keeper),
            _ => return None,
        };
        // After `git reset HEAD~1` or `git add -f`, git lists files that nothing has touched.
        let has_new_head = self.commits.as_ref().is_none_or(|all| all.contains_key(path));
        let is_in_index = self.tracked_after.get(path).is_none_or(|it| it.in_index.blob().is_some());
        let may_be_gits_doing = has_new_head || !is_in_index || before == PathState::Absent;
        let is_untouched =
            || now.is_some_and(|it| !it.was_touched_since(self.since)) && !self.was_moved_here(path);
        let is_only_in_git = before.version().is_none() && may_be_gits_doing && is_untouched();
        (!is_only_in_git && before != after).then(|| Change::new(path, before, after))
    }

    /// A file keeps its dates when a folder above it is renamed, as in `git mv src lib`.
    fn was_moved_here(&self, path: &Path) -> bool {
        self.is_in_renamed_folder(path) || self.has_namesake_gone(path)
    }

    fn is_in_renamed_folder(&self, path: &Path) -> bool {
        let folders = path.ancestors().skip(1).take_while(|folder| *folder != self.after.root);
        folders.filter_map(Stamp::at).any(|folder| folder.was_renamed_since(self.since))
    }

    /// Whether a file that git had under the same last name is not on the disk.
    fn has_namesake_gone(&self, path: &Path) -> bool {
        let names_gone = || {
            let gone = self.paths_in_git().into_iter().filter(|path| Stamp::at(path).is_none());
            set_of(gone.filter_map(|path| Some(path.file_name()?.to_owned())))
        };
        path.file_name().is_some_and(|name| self.names_gone.get_or_init(names_gone).contains(name))
    }

    /// The unchanged files of each database of which some file is among the `changes`. They come back together.
    pub fn rest_of_databases(&self, changes: &[Change]) -> Vec<Change> {
        let is_part = |change: &&Change| {
            [&change.before, &change.after].iter().filter_map(|it| it.version()).any(|it| it.is_database)
        };
        let mut parts = BTreeMap::new();
        for change in changes.iter().filter(is_part) {
            let main = database_of(&change.path).map_or_else(|| change.path.0.clone(), |(main, _)| main);
            let files = side_file_names(&main).map(|(file, _)| file).into_iter().chain([main]);
            parts.extend(files.filter_map(|file| Some((file.clone(), self.before.file(&file)?))));
        }
        for folder in self
            .before
            .folders
            .iter()
            .filter(|folder| folder.is_database && !folder.path.as_os_str().is_empty())
        {
            let path = self.before.absolute(&folder.path);
            if !parts.contains_key(&path) && changes.iter().any(|change| change.path.starts_with(&path)) {
                let files = self.before.files_at(&path).unwrap_or_default();
                let database = files
                    .iter()
                    .find_map(|(file, _)| DatabaseFolder::marked_by(file).filter(|it| it.path == path));
                parts.extend(
                    files.into_iter().filter(|(file, _)| database.as_ref().is_some_and(|it| it.has(file))),
                );
            }
        }
        let unchanged = |(path, version): (PathBuf, Version)| {
            let state = PathState::File(version);
            Change { aftermath: Aftermath::Unchanged, ..Change::new(&path, state.clone(), state) }
        };
        parts.into_iter().map(unchanged).collect()
    }
}
