//! What `history`, `undo` and `restore` share: the project in the current folder, and its place in the store.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::{output, progress};
use crate::copies::{Copy, Plan, Recorder};
use crate::plumbing::{Machine, set_of, text};
use crate::policy::Policy;
use crate::recovery::{Left, Reversal, project_around};
use crate::settle::Site;
use crate::store::{Author, Ending, Move, Record, Running, SessionKey, Store};
use crate::vocabulary::Actor;
use crate::workspace::Workspace;

pub struct Project<'a> {
    pub machine: &'a Machine,
    pub policy: Policy,
    pub store: Store,
    pub here: PathBuf,
    pub root: PathBuf,
}

impl<'a> Project<'a> {
    /// Migrates the copies of an earlier version first, and finds the project again if it has been renamed.
    pub fn open(machine: &'a Machine) -> Result<Self> {
        let here = std::env::current_dir()
            .context("the current folder is gone; make it again, or change to its parent")?;
        let store = Store::new(machine).thorough();
        if store.has_format_1() {
            let bar = progress::bar("Migrating the copies", 0);
            let show = |done: usize, all: usize| {
                bar.update(|it| (it.set_len(all as u64), it.set_pos(done as u64)).0)
            };
            if let Err(error) = store.migrate(Instant::now() + Duration::from_secs(86_400), &show) {
                output::warning(format!("the copies of an earlier version cannot be migrated yet: {error}"));
            }
        }
        let workspace = Workspace::new(machine, Some(&here), None);
        let folder = workspace.resolve(&here);
        // A store that cannot be written can still be read.
        let _ =
            store.exists().then(|| folder.ancestors().try_for_each(|it| store.follow_rename(it).map(drop)));
        let root = project_around(&folder, &workspace, &store).into();
        Ok(Self { machine, policy: Policy::load(machine, Some(&here)), store, here, root })
    }

    /// Gives `work` a recorder that remembers nothing yet of the disk or of git.
    pub fn record<T>(&self, work: impl FnOnce(Recorder) -> T) -> T {
        let Self { machine, policy, store, here, root } = self;
        let actor = &Actor::default();
        Site {
            machine,
            policy,
            store,
            session: SessionKey::default(),
            actor,
            cwd: Some(here),
            start: Some(root),
            is_patient: true,
        }
        .record(work)
    }

    /// Notes what has changed since the last snapshot, if the store can be written.
    pub fn catch_up(&self) {
        let _ = progress::spinning("Looking at the project", || self.record(|recorder| recorder.catch_up()));
    }

    /// Keeps the files that are about to be replaced, each with whether it is a secret, and the checkouts whose
    /// refs are about to move. That is done whatever their sizes, and even while copies are off.
    pub fn keep_first<'p>(
        &self,
        files: impl Iterator<Item = (&'p Path, bool)>,
        reversal: &Reversal,
        author: Author,
        call: String,
    ) -> std::io::Result<Copy> {
        progress::spinning("Keeping what is there now", || {
            self.record(|recorder| {
                let mut plan = Plan::default();
                files.for_each(|(file, is_secret)| plan.add_file(file, is_secret, recorder.worth));
                reversal
                    .files
                    .iter()
                    .for_each(|step| plan.add_file(&step.path, step.is_secret, recorder.worth));
                plan.places.extend(reversal.repositories.iter().map(|step| step.root.0.clone()));
                let moves = reversal.moves.iter().cloned();
                plan.moves = moves.map(|(from, to)| Move { from, to: Some(to) }).collect();
                plan.names_commits = true;
                let copy = recorder.begin(&plan, author, call, None)?;
                self.store.sync().map(|()| copy)
            })
        })
    }

    /// Notes what a restore or an undo has changed, so that it can be taken back in turn.
    pub fn finish(&self, running: &Running) -> Option<Record> {
        let finish = |recorder: Recorder| {
            let named = recorder.beginning_of(running)?.named(&self.store).ok()?;
            let named = set_of(named.into_iter().map(|file| file.path.0));
            let finished = recorder.finish(running, Ending::Reported, Some(&named));
            finished
                .inspect_err(|error| output::warning(format!("what was done could not be noted: {error}")))
                .ok()?
        };
        progress::spinning("Noting what was done", || self.record(finish))
    }
}

pub fn warn_of_left(left: &[Left], workspace: &Workspace) {
    for Left { path, why, .. } in left {
        output::warning(format!(
            "{} is left as it is: {}",
            workspace.in_full(path),
            text::line(why, usize::MAX)
        ));
    }
}

/// What a reversal does to repositories, in clauses such as "main is at 3f2a91c again".
pub fn git_clauses(reversal: &Reversal) -> Vec<String> {
    let mut clauses = Vec::new();
    for step in &reversal.repositories {
        for (name, from, to) in &step.refs {
            let name = text::line(name.splitn(3, '/').nth(2).unwrap_or(name), 80);
            clauses.push(match (from, to) {
                (Some(_), Some(id)) => format!("{name} is at {id:.7} again"),
                (None, Some(id)) => format!("{name} is back, at {id:.7}"),
                (_, None) => format!("{name} is gone"),
            });
        }
        if let Some(head) = &step.head {
            let name =
                head.branch.clone().or(head.commit.as_ref().map(|id| format!("{id:.7}"))).unwrap_or_default();
            clauses.push(format!("{} is checked out", text::line(&name, 80)));
        }
        if let Some((now, wanted)) = &step.stashes {
            let [back, gone] = [(wanted, now), (now, wanted)]
                .map(|(list, other)| list.iter().filter(|it| !other.contains(it)).count());
            let stashes =
                |count| if count == 1 { "1 stash is".into() } else { format!("{count} stashes are") };
            clauses.extend(
                [(back, "back"), (gone, "gone")]
                    .into_iter()
                    .filter(|it| it.0 > 0)
                    .map(|(count, how)| format!("{} {how}", stashes(count))),
            );
        }
        let is_set = |(_, values): &(_, &Vec<String>)| !values.is_empty();
        let keys = step.settings.iter().filter(is_set).map(|(key, _)| key);
        let remotes = keys.filter_map(|key| key.strip_prefix("remote.")?.strip_suffix(".fetch"));
        clauses.extend(
            remotes.map(|name| format!("the remote {} is back, to be fetched", text::line(name, 80))),
        );
        if !step.settings.is_empty() {
            clauses.push("git has its earlier settings again".into());
        }
        clauses.extend(step.quit.map(|operation| format!("the `git {}` is called off", operation.command())));
        if !step.index.is_empty() && step.refs.is_empty() && step.head.is_none() {
            clauses.push("what is staged is as it was".into());
        }
    }
    clauses
}
