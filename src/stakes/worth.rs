//! What a file is worth, by its name, its place and the policy's lists.

use std::path::{Path, PathBuf};

use crate::policy::{Listed, Profile};
use crate::vocabulary::PathPattern;
use crate::workspace::{
    Concern, Known, State, Work, Workspace, Zone, is_database, is_secret_folder, may_be_secret,
};

/// Tells which files are secret, precious or disposable.
#[derive(Clone, Copy)]
pub struct Worth<'a> {
    pub workspace: &'a Workspace<'a>,
    pub profile: &'a Profile<'a>,
    /// The files in which hosts keep their logins.
    pub host_secrets: &'a [&'a str],
    /// The files in which the host has agents keep their plans.
    pub plans: &'a [PathPattern],
}

impl Worth<'_> {
    /// Whether a pattern matches a path, or the same path in another worktree of the project.
    pub fn matches(&self, pattern: &PathPattern, path: &Path) -> bool {
        pattern.matches(path) || self.workspace.twin(path).is_some_and(|twin| pattern.matches(&twin))
    }

    pub fn lists(&self, list: Listed, path: &Path) -> bool {
        self.profile.list(list).iter().any(|pattern| self.matches(&pattern.value, path))
    }

    pub fn is_precious(&self, path: &Path) -> bool {
        let by_name = is_database(path) || (may_be_secret(path) && self.is_secret(path, true));
        self.lists(Listed::Precious, path)
            || self.lists(Listed::Secret, path)
            || (by_name && !self.is_disposable(path))
    }

    pub fn is_disposable(&self, path: &Path) -> bool {
        !self.lists(Listed::Precious, path)
            && (self.workspace.zone(path) == Zone::Temp || self.lists(Listed::Disposable, path))
    }

    /// The files that `[paths] precious` names at or below a path, wherever they lie.
    pub fn listed_precious(&self, path: &Path) -> Known<Vec<Work>> {
        if !self.profile.has_list(Listed::Precious) {
            return Ok(Vec::new());
        }
        let is_work =
            |file: &&PathBuf| self.lists(Listed::Precious, file) && !self.workspace.is_committed(file);
        Ok(self
            .workspace
            .files_below(path)?
            .iter()
            .filter(is_work)
            .map(|it| Work::new(it, State::NotAsked, Concern::Serious))
            .collect())
    }

    pub fn has_secret_name(&self, path: &Path) -> bool {
        may_be_secret(path)
            || self.lists(Listed::Secret, path)
            || self.host_secrets.iter().any(|file| path.ends_with(file))
    }

    /// Whether a file may be a secret, by its name alone. Git is not asked whether it is committed.
    pub fn may_hold_secrets(&self, path: &Path) -> bool {
        self.profile.floor_lists(Listed::Secret, path)
            || ((self.has_secret_name(path) || path.ancestors().any(is_secret_folder))
                && !self.lists(Listed::NotSecret, path))
    }

    /// Whether the person has said that a file holds no secrets, and the system's policy lets them.
    pub fn is_marked_not_secret(&self, path: &Path) -> bool {
        self.lists(Listed::NotSecret, path) && !self.profile.floor_lists(Listed::Secret, path)
    }

    pub fn may_be_precious(&self, path: &Path) -> bool {
        is_database(path) || self.may_hold_secrets(path) || self.lists(Listed::Precious, path)
    }

    /// Whether a resolved path is in the store of copies, which holds secrets under names that do not show it.
    pub fn is_in_store(&self, path: &Path) -> bool {
        path.iter().any(|part| part == "copies")
            && path.starts_with(self.workspace.resolve(&self.workspace.machine().copies()))
    }

    /// Whether a resolved path is a secret, or a folder of them.
    pub fn is_secret(&self, path: &Path, is_here: bool) -> bool {
        let is_committed =
            || is_here && self.workspace.zone(path) == Zone::Project && self.workspace.is_committed(path);
        if self.profile.floor_lists(Listed::Secret, path) || (is_here && self.is_in_store(path)) {
            return true;
        }
        !self.lists(Listed::NotSecret, path)
            && (self.lists(Listed::Secret, path)
                || ((self.has_secret_name(path) || is_secret_folder(path))
                    && self.workspace.looks_secret(path, is_here)
                    && !is_committed()))
    }
}
