//! What the earlier steps of a call may have done, whether or not they succeeded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::vocabulary::{Change, Effect, GitChange, Step, Target};
use crate::workspace::{Presence, Workspace};

#[derive(Default)]
pub struct History<'a> {
    /// The sources of moves, by the resolved place that they go to.
    moves: BTreeMap<PathBuf, Vec<&'a Target>>,
    /// Each path that is written, and whether it gets wholly new contents.
    written: BTreeMap<PathBuf, bool>,
    pub deleted_refs: BTreeSet<&'a str>,
    checkouts: BTreeSet<PathBuf>,
    /// The branch that the call has gone to, and whether it has committed there.
    pub branch: Option<&'a str>,
    pub has_committed: bool,
    pub has_staged: bool,
    pub has_unstaged: bool,
    pub has_stashed: bool,
    pub ignores_more: bool,
}

impl<'a> History<'a> {
    pub fn note(&mut self, step: &'a Step, workspace: &Workspace) {
        for effect in step.effects.iter().filter(|_| !step.skipped) {
            self.deleted_refs.extend(effect.deleted_ref());
            match effect {
                Effect::Move { from, to } if to.path.has_root() => {
                    let carried = if self.moves.is_empty() {
                        Vec::new()
                    } else {
                        self.moved_to(&workspace.resolve(&from.path), true)
                    };
                    self.moves
                        .entry(workspace.resolve(&to.path))
                        .or_default()
                        .extend(carried.into_iter().take(64).chain([from]));
                }
                Effect::Write(file, change) if file.exact().is_some() => {
                    self.ignores_more |= file.path.ends_with(".gitignore");
                    *self.written.entry(file.spelled()).or_default() |= matches!(change, Change::Replace(_));
                }
                Effect::Git { folder, change: GitChange::Create } if folder.exact().is_some() => {
                    let folder = workspace.resolve(&folder.path);
                    self.checkouts
                        .extend((workspace.presence(&folder) == Presence::Absent).then_some(folder));
                }
                Effect::Git { folder, change } if !self.is_new_checkout(folder, workspace) => {
                    self.note_git(change, workspace)
                }
                _ => {}
            }
        }
    }

    fn note_git(&mut self, change: &'a GitChange, workspace: &Workspace) {
        match change {
            GitChange::Stage { .. } => self.has_staged = true,
            GitChange::Unstage => self.has_unstaged = true,
            GitChange::MoveTree => (self.has_stashed, self.has_committed) = (true, false),
            GitChange::Commit | GitChange::Save { .. } => self.has_committed = true,
            GitChange::Checkout { path, .. }
                if path.exact().is_none_or(|path| workspace.presence(path) != Presence::Absent) => {}
            GitChange::Switch(name) | GitChange::Checkout { name, .. } => {
                (self.branch, self.has_committed) = (Some(name.as_str()), false)
            }
            _ => {}
        }
    }

    /// Whether a target is in a clone or a worktree that the call itself makes.
    pub fn is_new_checkout(&self, target: &Target, workspace: &Workspace) -> bool {
        !self.checkouts.is_empty()
            && workspace.resolve(&target.path).ancestors().any(|folder| self.checkouts.contains(folder))
    }

    /// Whether the call itself makes this path, or a folder above it, and moves nothing into it.
    pub fn made(&self, path: &Path, workspace: &Workspace) -> bool {
        let is_new =
            |made: &Path| self.written.contains_key(made) && workspace.presence(made) == Presence::Absent;
        path.ancestors().any(is_new) && self.moved_to(&workspace.resolve(path), true).is_empty()
    }

    /// Whether the call has given this very file new contents.
    pub fn rewrote(&self, file: &Target) -> bool {
        file.exact().is_some() && self.written.get(&file.spelled()) == Some(&true)
    }

    /// What is moved to a resolved path, or for a tree into it.
    pub fn moved_to(&self, path: &Path, is_tree: bool) -> Vec<&'a Target> {
        let arrives = |to: &Path| if is_tree { to.starts_with(path) } else { to == path };
        self.moves
            .range(path.to_path_buf()..)
            .take_while(|(to, _)| arrives(to))
            .flat_map(|(_, sources)| sources)
            .copied()
            .collect()
    }
}
