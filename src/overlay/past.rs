//! The overlay as one effect of the call finds it: what may have happened before, and what must have.

use std::path::{Path, PathBuf};

use super::Overlay;
use crate::plumbing::Names;
use crate::vocabulary::{Change, Effect, GitChange, HOLE, Step, Target};
use crate::workspace::{Known, Presence, Repository, Unknown, Workspace};

/// No question is answered from more steps than these. What lies further off proves nothing.
pub(super) const MAX_STEPS: usize = 256;

/// One effect of a call, by the index of its step and its own index in that step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub step: usize,
    pub effect: usize,
}

/// What the call has done before one of its effects, which is the one at the moment `now`.
#[derive(Clone, Copy)]
pub struct Past<'a> {
    pub steps: &'a [Step],
    pub overlay: &'a Overlay,
    pub workspace: &'a Workspace<'a>,
    pub now: Moment,
}

/// An earlier effect.
#[derive(Clone, Copy)]
pub(super) struct Event<'a> {
    pub at: Moment,
    pub effect: &'a Effect,
    /// The effect must have succeeded for the present one to happen, as `a` must have in `a && b`.
    pub is_sure: bool,
}

impl<'a> Past<'a> {
    /// The earlier effects, the latest first.
    pub(super) fn events(&self) -> impl Iterator<Item = Event<'a>> + use<'a> {
        let steps = self.steps;
        let Moment { step: present_step, effect: present_effect } = self.now;
        let mut next_sure_step = Some(present_step);
        (0..=present_step).rev().take(MAX_STEPS).flat_map(move |index| {
            let step = &steps[index];
            let has_succeeded = next_sure_step == Some(index);
            if has_succeeded {
                next_sure_step = step.depends_on;
            }
            let is_sure = has_succeeded && !step.is_ambiguous;
            let count = if index == present_step { present_effect } else { step.effects.len() };
            let earlier = step.effects.iter().enumerate().take(count).rev().take(MAX_STEPS);
            earlier.filter(|_| !step.is_skipped).map(move |(nth, effect)| Event {
                at: Moment { step: index, effect: nth },
                effect,
                is_sure,
            })
        })
    }

    /// What git has been told to do in a checkout, the latest first. Each change comes with whether it is sure to
    /// have succeeded. A command in a folder that is not known may have run there.
    pub fn in_git(&self, root: &Path) -> Vec<(&'a GitChange, bool)> {
        let change = |event: Event<'a>| {
            let Effect::Git { folder, change } = event.effect else { return None };
            let is_there =
                |it| self.workspace.git_in(&self.workspace.resolve(it)).is_some_and(|it| it.root == root);
            (folder.exact().is_none_or(is_there) && !self.is_new_checkout(folder))
                .then_some((change, event.is_sure && folder.exact().is_some()))
        };
        self.events().filter_map(change).collect()
    }

    /// The branch that a change goes to. `git checkout x` counts only if there is no file `x`.
    pub fn switches_to(&self, change: &'a GitChange) -> Option<&'a str> {
        let is_absent = |path: &Path| self.workspace.presence(path) == Presence::Absent;
        match change {
            GitChange::Checkout { name, path } if path.exact().is_some_and(is_absent) => Some(name),
            GitChange::Switch(name) => Some(name),
            _ => None,
        }
    }

    /// The ref that a checkout is sure to be on by now, given the one that it is on as the call starts.
    pub fn head(&self, repository: &Repository, at_start: impl FnOnce() -> Known<String>) -> Known<String> {
        for (change, is_sure) in self.in_git(&repository.root) {
            let name = match (self.switches_to(change), change) {
                (Some(name), _) => name,
                // Where a branch and a file have one name, git takes the branch.
                (None, GitChange::Checkout { name, .. })
                    if name.contains([HOLE, '*']) || repository.commit(name)?.is_some() =>
                {
                    name
                }
                _ => continue,
            };
            let is_plain = !name.contains([HOLE, '*', '~', '^'])
                && !Names("- HEAD @ *@{* refs/* remotes/*").has(name)
                && repository.object(&format!("refs/remotes/{name}"))?.is_none();
            return if is_sure && is_plain { Ok(format!("refs/heads/{name}")) } else { Err(Unknown::Unseen) };
        }
        at_start()
    }

    /// Whether a target is in a clone or a worktree that the call itself makes.
    pub fn is_new_checkout(&self, target: &Target) -> bool {
        let checkouts = &self.overlay.checkouts;
        let is_made = |folder: &Path| checkouts.get(folder).is_some_and(|&step| step < self.now.step);
        !checkouts.is_empty() && self.workspace.resolve(&target.path).ancestors().any(is_made)
    }

    pub fn has_later_steps(&self) -> bool {
        self.now.step + 1 < self.steps.len()
    }

    /// Whether an earlier step has popped or dropped a stash.
    pub fn has_taken_a_stash(&self) -> bool {
        self.overlay.first_stash_taken.is_some_and(|step| step < self.now.step)
    }

    /// Whether the call has written to this very path.
    pub fn wrote(&self, path: &Path) -> bool {
        self.overlay.first_written.get(path).is_some_and(|&step| step < self.now.step)
    }

    /// Whether the call itself makes this path, or a folder above it, and moves nothing into it.
    pub fn made(&self, path: &Path) -> bool {
        path.ancestors().any(|made| self.wrote(made) && self.workspace.presence(made) == Presence::Absent)
            && self.moved_to(&self.workspace.resolve(path), true).is_empty()
    }

    /// Whether the call has given this very file new contents.
    pub fn replaced(&self, file: &Target) -> bool {
        let first = file.exact().and_then(|_| self.overlay.first_replaced.get(&file.spelled()));
        first.is_some_and(|&step| step < self.now.step)
    }

    /// Whether the call is sure to have deleted a resolved file, or to have moved it away.
    pub fn removed(&self, file: &Path) -> bool {
        let mut sure = self.events().filter(|it| it.is_sure && !matches!(it.effect, Effect::Write(..)));
        sure.any(|it| {
            it.effect.changed().is_some_and(|gone| self.workspace.selects(gone, file) == Some(true))
        })
    }

    /// What is moved to a resolved path, or for a tree into it.
    pub fn moved_to(&self, path: &Path, is_tree: bool) -> Vec<&'a Target> {
        let moves_to = self.overlay.moves_to(path, is_tree);
        moves_to.filter(|(step, _)| *step < self.now.step).map(|(_, from)| from).collect()
    }

    /// How the call has changed what git ignores, as with `echo notes >> .gitignore`.
    pub fn ignoring(&self) -> Ignoring {
        let mut ignoring = Ignoring::default();
        for Event { effect, .. } in self.events() {
            let Some(file) = effect.changed().and_then(Target::exact) else { continue };
            let folder = if file.ends_with(".gitignore") {
                file.parent()
            } else if file.ends_with(".git/info/exclude") {
                file.ancestors().nth(3)
            } else {
                continue;
            };
            let added = match effect {
                Effect::Write(_, Change::Append(text) | Change::Create(text) | Change::Replace(text)) => {
                    &text.text
                }
                _ => "",
            };
            let folder = self.workspace.resolve(folder.unwrap_or(file));
            if !ignoring.forgotten.contains(&folder) {
                ignoring.added.extend(added.lines().map(|line| (folder.clone(), line.trim().to_owned())));
            }
            if matches!(effect, Effect::Write(_, Change::Replace(_))) || !matches!(effect, Effect::Write(..))
            {
                ignoring.forgotten.push(folder);
            }
        }
        ignoring
    }
}

#[derive(Default)]
pub struct Ignoring {
    /// New patterns, each with the folder that it holds in.
    pub added: Vec<(PathBuf, String)>,
    /// The folders whose earlier patterns are gone.
    pub forgotten: Vec<PathBuf>,
}
