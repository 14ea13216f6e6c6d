//! What earlier steps are sure to have put in safety, where no later step takes it away again.

use std::path::{Path, PathBuf};

use super::past::{Event, MAX_STEPS, Moment, Past};
use crate::plumbing::wildcard;
use crate::vocabulary::{
    Change, CleanScope, Effect, GitChange, Origin, Pathspec, Pick, Source, Step, Target,
};
use crate::workspace::{Concern, State, Work};

/// How many copies of one copy are followed.
const MAX_COPIES: usize = 8;

/// What a call has done to a checkout's branches so far.
#[derive(Default)]
pub struct Branching<'a> {
    /// The branch that is checked out by now.
    pub on: &'a str,
    /// The revisions that something else is sure to keep.
    pub kept: Vec<&'a str>,
    /// The branches that alone have commits which the call makes.
    pub with_new_commits: Vec<&'a str>,
}

/// Whether a step puts back what is in the archive or the patch that it reads.
fn unpacks(step: &Step) -> bool {
    let reads = |file: &Target| step.effects.contains(&Effect::Read(file.clone()));
    step.effects.iter().take(MAX_STEPS).any(|effect| match effect {
        Effect::Fill(_, origin) => *origin == Origin::Archive,
        Effect::Write(file, Change::Rewrite) => !reads(file),
        _ => false,
    })
}

impl Past<'_> {
    /// Lowers the concern about work that is by now copied, committed or stashed, as in `git stash && git reset
    /// --hard`.
    pub fn mark_saved(&self, work: &mut [Work]) {
        let sure: Vec<Event> = self.events().filter(|it| it.is_sure && !it.effect.only_reads()).collect();
        let uses_git = sure.iter().any(|event| matches!(event.effect, Effect::Git { .. }));
        for work in work.iter_mut().filter(|work| work.concern < Concern::Slight) {
            if sure.iter().any(|event| self.has_copied(event, work)) || (uses_git && self.is_in_history(work))
            {
                work.concern = Concern::Slight;
            }
        }
    }

    /// Whether something, such as the diff of a stash, is sure to have been written to a file that outlasts the
    /// call.
    pub fn has_saved(&self, source: &Source) -> bool {
        self.events().any(|event| match event.effect {
            Effect::Write(to, Change::Replace(value)) if event.is_sure && value.sources.contains(source) => {
                self.outlasts_call(self.workspace.resolve(&to.path), event.at)
            }
            _ => false,
        })
    }

    /// Whether a later step may destroy a file at the place that the present effect moves it to, as in
    /// `mv data old && rm old/survey.csv`.
    pub fn may_lose_after_move(&self, file: &Path, from: &Target, to: &Target) -> bool {
        let Some(arrival) = self.carried(file, from, to) else { return false };
        let rewrites_arrival = |effect: &Effect| match effect {
            Effect::Write(file, Change::Rewrite)
            | Effect::Git { change: GitChange::Checkout { path: file, .. }, .. } => {
                self.may_take(file, &arrival)
            }
            Effect::Git {
                folder,
                change: GitChange::Discard { paths, .. } | GitChange::Clean { paths, .. },
            } => self.git_may_reach(folder, paths, &arrival),
            _ => false,
        };
        let later =
            self.steps[self.now.step..].iter().skip(1).take(MAX_STEPS).filter(|step| !step.is_skipped);
        later.flat_map(|step| &step.effects).take(MAX_STEPS).any(rewrites_arrival)
            || !self.outlasts_call(arrival, self.now)
    }

    /// Whether an event has put some work into a copy or a saved diff that outlasts the call.
    fn has_copied(&self, event: &Event, work: &Work) -> bool {
        let holds_it = |source: &Source| match source {
            Source::Edits(paths) => {
                work.state == State::Changed && self.workspace.covers(paths, &work.path) == Some(true)
            }
            _ => false,
        };
        let copy = match event.effect {
            Effect::Copy { from, to } | Effect::Move { from, to } => self.carried(&work.path, from, to),
            Effect::Write(to, Change::Replace(value)) if value.sources.iter().any(holds_it) => {
                to.exact().map(|to| self.workspace.resolve(to))
            }
            _ => None,
        };
        copy.is_some_and(|copy| self.outlasts_call(copy, event.at))
    }

    /// Where a file ends up, if it is among those that go `from` one place `to` another.
    pub fn carried(&self, file: &Path, from: &Target, to: &Target) -> Option<PathBuf> {
        let rest = file.strip_prefix(self.workspace.resolve_name(&from.path)).ok()?;
        let arrival = || self.workspace.resolve(&to.path).components().chain(rest.components()).collect();
        (self.workspace.selects(from, file) == Some(true)).then(arrival)
    }

    /// Whether a copy that is made at some moment, or a copy of that, is still there at the end, or has been used.
    fn outlasts_call(&self, copy: PathBuf, made: Moment) -> bool {
        let mut copies = vec![copy];
        let steps = self.steps[made.step..].iter().take(2 * MAX_STEPS).filter(|step| !step.is_skipped);
        let effects = steps.flat_map(|step| step.effects.iter().map(move |effect| (step, effect)));
        for (step, effect) in effects.skip(made.effect + 1).take(8 * MAX_STEPS) {
            match effect {
                Effect::Copy { from, to } if copies.len() < MAX_COPIES => {
                    copies.extend(Vec::from_iter(copies.iter().filter_map(|it| self.carried(it, from, to))));
                }
                Effect::Move { from, to } => {
                    copies = copies.into_iter().map(|it| self.carried(&it, from, to).unwrap_or(it)).collect();
                }
                Effect::Read(file) if unpacks(step) && copies.iter().any(|it| self.may_take(file, it)) => {
                    return true;
                }
                _ => copies.retain(|copy| !self.destroys(effect, copy)),
            }
        }
        !copies.is_empty()
    }

    fn destroys(&self, effect: &Effect, copy: &Path) -> bool {
        let workspace = self.workspace;
        match effect {
            Effect::Delete(gone)
            | Effect::DeleteTree(gone)
            | Effect::Git { change: GitChange::RemoveWorktree { path: gone, forced: true }, .. } => {
                self.may_take(gone, copy)
            }
            Effect::Write(file, Change::Replace(_)) => {
                file.exact().is_some_and(|it| copy.starts_with(workspace.resolve(it)))
            }
            Effect::Git { folder, change: GitChange::Clean { paths, scope, .. } } => {
                matches!(scope, CleanScope::Untracked { .. } | CleanScope::Both { .. })
                    && self.git_may_reach(folder, paths, copy)
            }
            _ => false,
        }
    }

    /// Whether a git command that runs in `folder`, on these `paths`, may act on a file.
    fn git_may_reach(&self, folder: &Target, paths: &Pathspec, file: &Path) -> bool {
        self.workspace.checkout_of(&folder.path) == self.workspace.checkout_of(file)
            && self.workspace.covers(paths, file) != Some(false)
    }

    /// Whether a target may include a copy that the call makes. A search cannot be tried on a file that is not
    /// there yet, so only the names that it asks for can rule the copy out.
    fn may_take(&self, target: &Target, copy: &Path) -> bool {
        let is_other = |name: &str| !copy.iter().any(|part| wildcard(name, &part.to_string_lossy()));
        self.workspace.selects(target, copy).unwrap_or_else(|| match &target.pick {
            Pick::Found(search) => !search.filter.needs_name(&is_other),
            _ => false,
        })
    }

    /// Whether the call is sure to have committed or stashed some work, and has not taken that back.
    fn is_in_history(&self, work: &Work) -> bool {
        let Some(root) = self.workspace.checkout_of(&work.path) else { return false };
        let mut is_staged = work.state == State::Staged;
        let mut is_committed = false;
        let mut is_stashed = false;
        for (change, is_sure) in self.in_git(&root).into_iter().rev() {
            match change {
                GitChange::Unstage => is_staged = false,
                GitChange::Rewind => is_committed = false,
                GitChange::PopStash | GitChange::DropStash(_) => is_stashed = false,
                _ if !is_sure => {}
                GitChange::Stage(..) => is_staged |= self.takes(change, work) == Some(true),
                GitChange::Stash(..) => is_stashed |= self.takes(change, work) == Some(true),
                GitChange::Commit(paths) => {
                    is_committed |= is_staged && self.workspace.covers(paths, &work.path) == Some(true);
                }
                _ => {}
            }
        }
        is_committed || is_stashed
    }

    /// What the call has done to the branches of a checkout that is on `start` as the call begins.
    pub fn branching<'b>(&'b self, root: &Path, start: &'b str) -> Branching<'b> {
        let mut branching = Branching::default();
        let mut on = start;
        let earlier = self.in_git(root);
        for (age, &(change, is_sure)) in earlier.iter().enumerate().rev() {
            match change {
                GitChange::Commit(_) => branching.with_new_commits.push(on),
                GitChange::Rewind => branching.with_new_commits.retain(|&branch| branch != on),
                GitChange::KeepRevision { revision, by }
                    if is_sure && self.ref_or_merge_lasts(by.as_deref(), &earlier[..age]) =>
                {
                    let revision = if revision == "HEAD" { on } else { revision };
                    branching.with_new_commits.retain(|&branch| branch != revision);
                    branching.kept.push(revision);
                }
                _ => on = self.switches_to(change).unwrap_or(on),
            }
        }
        Branching { on, ..branching }
    }

    /// Whether what keeps a revision is still there at the end. A new ref must not be deleted by any step. With no
    /// ref it is a merge, which no step `since` may take back.
    fn ref_or_merge_lasts(&self, new_ref: Option<&str>, since: &[(&GitChange, bool)]) -> bool {
        let Some(name) = new_ref else { return since.iter().all(|(it, _)| **it != GitChange::Rewind) };
        let deletion = GitChange::MoveOrDeleteRef { name: Some(name.into()), onto: None };
        let deletes = |effect: &Effect| matches!(effect, Effect::Git { change, .. } if *change == deletion);
        let later = self.steps[self.now.step..].iter().take(MAX_STEPS).flat_map(|step| &step.effects);
        since.iter().all(|(it, _)| **it != deletion) && !later.take(MAX_STEPS).any(deletes)
    }

    /// Whether `git add` or `git stash` takes a file, if that can be told.
    pub fn takes(&self, change: &GitChange, work: &Work) -> Option<bool> {
        match change {
            GitChange::Stage(paths, reach) | GitChange::Stash(paths, reach)
                if work.state.is_within(*reach) =>
            {
                self.workspace.covers(paths, &work.path)
            }
            _ => Some(false),
        }
    }
}
