//! What the earlier commands of a call are sure to have put in safety.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Case, Review};
use crate::vocabulary::{Effect, GitChange, Pick, Step, Target};
use crate::workspace::{State, Work};

/// Only this many earlier steps are looked at for what they spare.
const MAX_SURE: usize = 64;

pub struct Past<'a> {
    case: &'a Case<'a>,
    /// The effects that must have succeeded for the step to run, the latest first.
    sure: Vec<&'a Effect>,
    step: &'a Step,
    /// What each glob or search among them selects, by its address.
    expanded: RefCell<BTreeMap<*const Target, BTreeSet<PathBuf>>>,
}

impl<'a> Past<'a> {
    pub fn before(review: &Review<'a>) -> Self {
        let steps = review.case.steps;
        let chain = std::iter::successors(review.step.follows, |&step| steps[step].follows)
            .filter(|&step| step < review.index);
        let sure = chain.take(MAX_SURE).flat_map(|step| steps[step].effects.iter().rev()).collect();
        Self { case: review.case, sure, step: review.step, expanded: RefCell::default() }
    }

    fn resolved(&self, target: &Target) -> PathBuf {
        self.case.workspace.resolve(&target.path)
    }

    /// Whether a pathspec or a source covers a resolved file.
    pub fn covers(&self, target: &Target, file: &Path) -> bool {
        match target.pick {
            _ if !target.is_known() => false,
            Pick::Itself => target.exact().is_some() && file.starts_with(self.resolved(target)),
            _ => {
                let mut expanded = self.expanded.borrow_mut();
                let paths = expanded
                    .entry(target)
                    .or_insert_with(|| self.case.files(target).into_iter().flatten().collect());
                file.ancestors().any(|path| paths.contains(path))
            }
        }
    }

    pub fn has_applied_stash(&self) -> bool {
        self.sure.iter().any(|effect| matches!(effect, Effect::Git { change: GitChange::ApplyStash, .. }))
    }

    /// The revisions that have been given a branch or a tag.
    pub fn marked(&self) -> impl Iterator<Item = &'a str> {
        self.sure.iter().filter_map(|effect| match effect {
            Effect::Git { change: GitChange::Mark(revision), .. } => Some(revision.as_str()),
            _ => None,
        })
    }

    pub fn has_staged(&self, work: &Work) -> bool {
        self.sure.iter().any(|effect| self.stages(effect, work))
    }

    fn stages(&self, effect: &Effect, work: &Work) -> bool {
        matches!(effect, Effect::Git { folder, change: GitChange::Stage { paths, ignored } }
            if (*ignored || work.state != State::Ignored) && self.is_in(folder, work) && paths.iter().any(|path| self.covers(path, &work.path)))
    }

    fn is_in(&self, folder: &Target, work: &Work) -> bool {
        let checkout = |path: &Path| self.case.workspace.checkout_of(path);
        folder.exact().and_then(checkout).is_some_and(|root| checkout(&work.path) == Some(root))
    }

    /// Whether the work is by now committed, stashed, or in a place other than the `doomed` one.
    pub fn spares(&self, work: &Work, doomed: Option<&Path>) -> bool {
        let doomed = doomed.map(|path| self.case.workspace.resolve(path));
        let (mut is_committed, mut is_unstashed) = (false, false);
        self.sure.iter().any(|effect| match effect {
            Effect::Copy { from, to } | Effect::Move { from, to } => {
                let is_safe = |to: &PathBuf| {
                    doomed.as_ref().map_or(
                        self.case.workspace.checkout_of(to) != self.case.workspace.checkout_of(&work.path)
                            || work.state != State::Untracked,
                        |doomed| !to.starts_with(doomed),
                    )
                };
                let deletes_it = |effect: &Effect| matches!(effect, Effect::Delete(gone) | Effect::DeleteTree(gone) if self.covers(gone, &self.resolved(to)));
                self.covers(from, &work.path) && is_safe(&self.resolved(to)) && !self.step.effects.iter().take(MAX_SURE).any(deletes_it)
            }
            Effect::Git { folder, change } if self.is_in(folder, work) => {
                is_unstashed |= *change == GitChange::ApplyStash;
                is_committed |= matches!(change, GitChange::Commit | GitChange::Save { .. }) && !is_unstashed;
                is_committed
                    && match (change, work.state) {
                        (_, State::Staged)
                        | (GitChange::Save { .. }, State::Changed)
                        | (GitChange::Save { untracked: true }, State::Untracked) => true,
                        _ => self.stages(effect, work),
                    }
            }
            _ => false,
        })
    }
}
