//! The one question that findings, grants and copies all ask: which work would an effect destroy?

mod checkouts;
mod files;
mod push;
mod stash;
mod worth;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::overlay::{Moment, Past};
use crate::plumbing::{set_of, sort_by_cached_key};
use crate::vocabulary::{Database, Effect, GitChange, Origin, Place, Reach};
use crate::workspace::databases::database_of;
use crate::workspace::{Concern, Known, Repository, State, Unknown, Work, Workspace, may_be_precious};
pub use checkouts::is_ignored_by;
pub use files::{is_many, names_output};
pub use push::{Landing, RemoteRef};
pub use worth::Worth;

/// Answers which work one effect would destroy, given what the call has done before it.
#[derive(Clone, Copy)]
pub struct Stakes<'a> {
    pub workspace: &'a Workspace<'a>,
    pub worth: &'a Worth<'a>,
    pub past: Past<'a>,
    pub found: &'a FoundStakes,
}

/// What each effect of a call has been found to put at stake. The rules, the copy and the question all go by
/// one listing, even if the time for listing has run out in between.
#[derive(Default)]
pub struct FoundStakes(RefCell<BTreeMap<Moment, Vec<Work>>>);

impl Stakes<'_> {
    /// The files on this machine whose present contents would be gone, less what git or a tool is known to
    /// give back. The most precious come first. `effect` is the one at the moment `past.now`.
    pub fn at_stake(&self, effect: &Effect) -> Known<Vec<Work>> {
        if let Some(work) = self.found.0.borrow().get(&self.past.now) {
            return Ok(work.clone());
        }
        let work = self.find(effect)?;
        self.found.0.borrow_mut().insert(self.past.now, work.clone());
        Ok(work)
    }

    fn find(&self, effect: &Effect) -> Known<Vec<Work>> {
        let mut work = match effect {
            _ if effect.changed().is_some_and(|target| target.place != Place::Here) => Vec::new(),
            _ if self.takes_unstashed_work(effect)? => return Err(Unknown::StillStashed),
            Effect::Delete(target) | Effect::DeleteTree(target) => self.deleted(effect, target)?,
            Effect::Move { from, to } => self.moved(from, to)?,
            Effect::Write(target, change) => self.overwritten(target, change)?,
            Effect::Fill(_, Origin::OnlyNewFiles) => Vec::new(),
            Effect::Fill(folder, origin) => self.filled(folder, origin)?,
            Effect::Data { database: Database::File(file), extent, .. } => self.database(file, *extent)?,
            Effect::Git { folder, change } => self.in_checkout(folder, change)?,
            _ => Vec::new(),
        };
        let found_gone = &self.past.steps[self.past.now.step].found_gone;
        work.retain(|work| !found_gone.iter().any(|gone| work.path.starts_with(gone)));
        if let Some(cause) =
            work.iter().filter(|it| it.concern == Concern::Serious).find_map(|it| it.unlisted.clone())
        {
            return Err(cause);
        }
        if work.iter().any(|work| work.concern < Concern::Slight) {
            self.past.mark_saved(&mut work);
        }
        sort_by_cached_key(&mut work, |work| (!may_be_precious(&work.path), work.path.clone(), work.concern));
        work.dedup_by(|a, b| a.path == b.path);
        // A database stands for its side files.
        let mains = set_of(work.iter().filter(|it| it.concern == Concern::Serious).map(|it| it.path.clone()));
        work.retain(|work| database_of(&work.path).is_none_or(|(main, _)| !mains.contains(&main)));
        Ok(work)
    }

    /// The files that the call's earlier steps would stage in a checkout.
    pub fn files_to_stage(&self, repository: &Repository) -> Known<BTreeSet<PathBuf>> {
        let ignoring = self.past.ignoring();
        let is_newly_ignored =
            |file: &Path| ignoring.added.iter().any(|(folder, line)| is_ignored_by(line, folder, file));
        let mut files = BTreeSet::new();
        for (change, _) in self.past.in_git(&repository.root) {
            let GitChange::Stage(paths, reach) = change else { continue };
            let status = repository.listed_status()?;
            let tracked = status
                .entries
                .iter()
                .filter(|(_, state)| state.is_within(Reach::Tracked))
                .map(|(file, _)| file.clone());
            let mut untracked = self.workspace.new_files(repository, paths, *reach)?;
            untracked.retain(|file| *reach == Reach::Ignored || !is_newly_ignored(file));
            files.extend(
                tracked.chain(untracked).filter(|file| self.workspace.covers(paths, file) != Some(false)),
            );
        }
        Ok(files)
    }

    /// The files at stake whose loss is more than routine, and so calls for a question.
    pub fn lost_to(&self, effect: &Effect) -> Known<Vec<PathBuf>> {
        let work = self.at_stake(effect)?.into_iter();
        Ok(work.filter(|work| work.concern == Concern::Serious).map(|work| work.path).collect())
    }

    /// Whether work whose loss is routine would be gone for good without a copy. A file that a call names is
    /// copied without asking git, and may turn out to be committed, or a log that git ignores.
    pub fn needs_copy(&self, work: &Work) -> bool {
        if work.state != State::NotAsked {
            return true;
        }
        let Ok(mut known) = self.workspace.work_at(&work.path) else { return true };
        self.past.mark_saved(&mut known);
        known.iter().any(|it| it.concern < Concern::Slight)
    }
}
