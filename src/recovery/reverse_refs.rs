//! Works out where `HEAD`, the branches, the tags, the stashes and the index are to be once some calls are taken
//! back. Whatever someone else has moved since stays, and so does a commit that was pushed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};

use super::{Extent, Left, RepositoryStep, Reversal, reverse_settings};
use crate::plumbing::{map_of, set_of, text};
use crate::store::{Ending, IndexChange, Name, Record, RefChange, RepositoryChange, RepositoryDamage, Store};
use crate::workspace::porcelain::{Head, IndexEntry};
use crate::workspace::{Operation, Refs, Repository, Workspace, short_name};

/// One repository, as it would be after the steps so far.
struct Planner<'a> {
    repository: &'a Repository,
    refs: Refs,
    head: Head,
    /// In seconds, when the first call began.
    since: u64,
    /// The refs that do not go all the way back, by their full names.
    staying: BTreeMap<String, Stay>,
    notes: Vec<String>,
}

/// Why a ref does not go back.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stay {
    MovedOn,
    /// Another worktree has it checked out. If the calls made it, it would have been deleted.
    InWorktree {
        is_new: bool,
    },
    Pushed,
}

impl Stay {
    /// With `is_partly_back`, the ref's later moves are taken back, and only its earlier ones stay.
    fn note(self, name: &str, is_partly_back: bool) -> String {
        let name = text::line(short_name(name), 80);
        let stays = if is_partly_back { "goes no further back" } else { "stays where it is" };
        match self {
            Self::MovedOn if is_partly_back => format!(
                "{name} {stays}, because something else moved it there. Of its earlier commits, only the files go back."
            ),
            Self::MovedOn => {
                format!("{name} {stays}, because it has moved again since. Only its files go back.")
            }
            Self::InWorktree { is_new: true } => {
                format!("{name} is not deleted, because another worktree has it checked out.")
            }
            Self::InWorktree { .. } => {
                format!("{name} {stays}, because another worktree has it checked out.")
            }
            Self::Pushed => {
                format!("{name} {stays}, because its commits have been pushed. Only its files go back.")
            }
        }
    }
}

/// The operation under way, if these changes started it.
fn started_operation(repository: &Repository, changes: &[(&Record, RepositoryChange)]) -> Option<Operation> {
    let operation = repository.operation()?;
    let is_started = |(_, it): &(_, RepositoryChange)| {
        it.before.operation.is_none()
            && it.after.as_ref().is_some_and(|after| after.operation == Some(operation))
    };
    changes.iter().any(is_started).then_some(operation)
}

/// Fails if git is in the middle of something that taking these changes back would disturb. A conflict that was
/// resolved badly can be taken back, and so can a dropped stash. `since` is when the first call began.
fn check_operation(
    repository: &Repository,
    changes: &[(&Record, RepositoryChange)],
    extent: Extent,
    since: u64,
    workspace: &Workspace,
) -> Result<()> {
    let Some(operation) = repository.operation() else { return Ok(()) };
    let has_left_head = |(_, it): &(_, RepositoryChange)| {
        it.damage.is_none() && it.after.as_ref().is_some_and(|after| after.head == it.before.head)
    };
    // Edits from before a rebase are not for the older files that it has checked out.
    let is_older_than_calls = || repository.operation_stopped_at().is_some_and(|at| at < since);
    let is_undisturbed = changes.iter().all(has_left_head)
        && (matches!(extent, Extent::WhatGitHad(_)) || is_older_than_calls());
    if !is_undisturbed && started_operation(repository, changes).is_none() {
        let command = operation.command();
        let root = workspace.shown(&repository.root);
        bail!(
            "git is in the middle of a `git {command}` in {root}. Finish it, or run `git {command} --abort`, and try again"
        );
    }
    Ok(())
}

/// Adds the steps for each repository, and gives the checkouts whose `HEAD` returns to another commit.
pub fn plan(
    reversal: &mut Reversal,
    calls: &[Record],
    extent: Extent,
    force: bool,
    store: &Store,
    workspace: &Workspace,
) -> Result<BTreeSet<PathBuf>> {
    let mut by_root = BTreeMap::<PathBuf, Vec<(&Record, RepositoryChange)>>::new();
    for call in calls.iter().rev() {
        call.repositories()
            .into_iter()
            .for_each(|it| by_root.entry(it.root.0.clone()).or_default().push((call, it)));
    }
    match extent {
        Extent::WhatGitHad([_, ..]) => return Ok(BTreeSet::new()),
        Extent::WhatGitHad([]) => {
            by_root.retain(|_, changes| changes.iter().any(|(_, it)| has_anything_to_restore(it)))
        }
        Extent::Everything => {
            let mut roots = BTreeSet::new();
            for call in calls {
                call.visit_files(store, |change| {
                    roots.extend(
                        workspace
                            .checkout_of(change.path.parent().unwrap_or(&change.path))
                            .filter(|_| change.matters()),
                    )
                })?;
                let what = text::line(&call.began.call, 60);
                let has_run = matches!(call.ending(), Some(Ending::Reported | Ending::AfterQuestion));
                let outward = call.began.outward.iter().filter(|_| has_run);
                reversal.notes.extend(
                    outward.map(|words| format!("`{what}` was to {words}. That cannot be taken back here.")),
                );
                let checkouts = call.new_checkouts().into_iter().filter(|root| root.join(".git").exists());
                reversal.notes.extend(checkouts.map(|root| {
                    format!("`{what}` made the checkout {}, which stays.", workspace.shown(&root))
                }));
            }
            roots.into_iter().for_each(|root| _ = by_root.entry(root).or_default());
        }
    }

    let mut moved_back = BTreeSet::new();
    for (root, changes) in by_root {
        let repository = workspace.open(&root);
        check_operation(&repository, &changes, extent, reversal.since, workspace)?;
        if changes.is_empty() {
            continue;
        }
        match plan_one(&repository, &changes, (extent, force), reversal, store) {
            Ok(is_moved) => moved_back.extend(is_moved.then_some(root)),
            Err(error) => reversal.left.push(Left {
                path: Name(root.join(".git")),
                why: format!("{error:#}"),
                can_be_forced: false,
            }),
        }
    }
    Ok(moved_back)
}

fn has_anything_to_restore(change: &RepositoryChange) -> bool {
    change.has_lost_work() || change.damage.is_some() || change.refs.iter().any(|it| it.after.is_none())
}

/// `changes` are the newest first.
fn plan_one(
    repository: &Repository,
    changes: &[(&Record, RepositoryChange)],
    (extent, force): (Extent, bool),
    reversal: &mut Reversal,
    store: &Store,
) -> Result<bool> {
    let unreadable = |cause| anyhow!("git cannot read that repository{cause}");
    anyhow::ensure!(repository.root.join(".git").exists(), "that repository is gone");
    let refs = repository.refs().map_err(unreadable)?;
    let head = repository.head().map_err(unreadable)?;
    let since = (reversal.since / 1_000).saturating_sub(1);
    let mut planner = Planner {
        repository,
        refs: refs.clone(),
        head: head.clone(),
        since,
        staying: BTreeMap::new(),
        notes: Vec::new(),
    };
    let mut step = RepositoryStep {
        root: repository.root.as_path().into(),
        quit: started_operation(repository, changes),
        ..Default::default()
    };

    if matches!(extent, Extent::Everything) {
        // What changed during a call whose end was never reported may be the person's doing.
        let sure = changes.iter().filter(|(call, _)| force || call.ending() != Some(Ending::Assumed));
        step.settings = reverse_settings::plan(repository, sure, store, &mut reversal.notes)?;
    }

    let all_index =
        changes.iter().map(|(call, it)| call.index_changes(it, store)).collect::<Result<Vec<_>, _>>()?;
    let damaged = changes.iter().filter(|(_, it)| it.damage.is_some());
    let tracked = damaged.flat_map(|(_, it)| store.get_list(&it.before.tracked).unwrap_or_default());
    let tracked = Vec::from_iter(tracked.map(|it| Name(repository.root.join(&*it.path))));
    let paths = all_index.iter().flatten().map(|it| &it.path).chain(&tracked);
    let paths = Vec::from_iter(set_of(paths.map(|path| &**path)));
    let index_now = if paths.is_empty() {
        BTreeMap::new()
    } else {
        repository.index_entries(&paths).map_err(unreadable)?
    };
    let mut index = BTreeMap::<PathBuf, IndexEntry>::new();
    let mut of_staying_commits = Vec::new();
    for ((call, change), index_changes) in changes.iter().zip(&all_index) {
        let is_doubtful = call.ending() == Some(Ending::Assumed) && !force;
        let takes_all = matches!(extent, Extent::Everything) && !is_doubtful;
        if is_doubtful && matches!(extent, Extent::Everything) && !change.has_lost_work() {
            let why =
                "it changed during a call whose end was never reported, so the change may be yours".into();
            reversal.left.push(Left { path: Name(repository.root.join(".git")), why, can_be_forced: true });
        }
        let commit = planner.commit();
        planner.reverse(call, change, takes_all);
        let is_back = planner.commit() == change.before.head.commit;
        if change.damage.is_some() && is_back {
            step.resets_index = commit != planner.commit();
            let staged = store.get_list(&change.before.tracked)?;
            index = map_of(staged.into_iter().map(|it| (repository.root.join(&*it.path), it.in_index)));
        }
        // If a commit stays, so does what it took from the index, unless the checkout then leaves its branch.
        let has_same_commit =
            change.after.as_ref().is_some_and(|after| after.head.commit == change.before.head.commit);
        let has_moved_back = is_back && commit != planner.commit();
        if has_moved_back || (takes_all && (is_back || has_same_commit)) {
            let left_behind =
                if has_moved_back { std::mem::take(&mut of_staying_commits) } else { Vec::new() };
            for IndexChange { path, before, after } in left_behind.into_iter().chain(index_changes) {
                if index.get(&path.0).or(index_now.get(&path.0)).unwrap_or(&IndexEntry::default()) == after {
                    index.insert(path.0.clone(), before.clone());
                }
            }
        } else if takes_all {
            of_staying_commits.extend(index_changes);
        }
        let staged = store.get_list(&change.before.tracked).unwrap_or_default().into_iter();
        step.staged.extend(
            staged.filter_map(|it| Some((Name(repository.root.join(&*it.path)), it.only_staged?.content()?))),
        );
    }

    if let Some(operation) = changes
        .last()
        .and_then(|(_, first)| first.before.operation)
        .filter(|_| repository.operation().is_none())
    {
        let command = operation.command();
        planner.notes.push(format!("Git was in the middle of a `git {command}` then. It is not now, so start that again if you need it."));
    }
    // The branch that stays checked out is not deleted.
    if let Some(name) = planner.head.branch.as_ref().map(|it| format!("refs/heads/{it}"))
        && let Some(id) = refs.local.get(&name)
        && !changes.iter().any(|(_, it)| it.before.head == Head { commit: None, ..planner.head.clone() })
    {
        planner.refs.local.entry(name).or_insert(id.clone());
    }
    for name in set_of(refs.local.keys().chain(planner.refs.local.keys())) {
        let [from, to] = [&refs, &planner.refs].map(|it| it.local.get(name).cloned());
        step.refs.extend((from != to).then(|| (name.clone(), from, to)));
    }
    let has_other_head =
        planner.head.branch != head.branch || (head.branch.is_none() && planner.head.commit != head.commit);
    step.head = has_other_head.then(|| Head { commit: planner.commit(), ..planner.head.clone() });
    step.stashes = Some((refs.stashes, planner.refs.stashes.clone()));
    let change = |(path, after): (PathBuf, IndexEntry)| {
        let before = index_now.get(&path).cloned().unwrap_or_default();
        (before != after || step.resets_index).then_some(IndexChange { path: Name(path), before, after })
    };
    step.index = index.into_iter().filter_map(change).collect();
    let is_moved = planner.commit() != head.commit;
    for (name, why) in &planner.staying {
        reversal.notes.push(why.note(name, refs.local.get(name) != planner.refs.local.get(name)));
    }
    reversal.notes.append(&mut planner.notes);
    reversal.repositories.push(step);
    Ok(is_moved)
}

impl Planner<'_> {
    /// The commit that would be checked out.
    fn commit(&self) -> Option<String> {
        match &self.head.branch {
            Some(branch) => self.refs.local.get(&format!("refs/heads/{branch}")).cloned(),
            None => self.head.commit.clone(),
        }
    }

    /// Without `takes_all`, only what the call lost comes back, and nothing that it made goes.
    fn reverse(&mut self, call: &Record, change: &RepositoryChange, takes_all: bool) {
        let has_lost_commits = change.damage.is_some_and(RepositoryDamage::leaves_git_working);
        for moved in &change.refs {
            if takes_all {
                self.move_back(moved, change);
            } else if moved.before.is_some()
                && (moved.dropped > 0 || moved.after.is_none() || has_lost_commits)
            {
                self.bring_back(moved);
            }
        }
        if let Some((before, after)) = change.head.as_ref().filter(|_| takes_all || has_lost_commits) {
            self.switch_back(before, after);
        } else if let Some((before, _)) = change.head.as_ref().filter(|_| change.left_behind > 0) {
            self.add_branch(&format!("restored-{}", call.id()), before.commit.clone());
        }

        let stashes = &mut self.refs.stashes;
        for new in change.new_stashes.iter().filter(|_| takes_all) {
            stashes.iter().position(|stash| stash.id == new.id).map(|place| stashes.remove(place));
        }
        for dropped in change.dropped_stashes.iter().filter(|it| takes_all || it.is_lost) {
            if stashes.iter().all(|stash| stash.id != dropped.stash.id) {
                stashes.insert(stashes.len().saturating_sub(dropped.older), dropped.stash.clone());
            }
        }
    }

    fn stays(&mut self, moved: &RefChange, why: Stay) {
        self.staying.entry(moved.name.clone()).or_insert(why);
    }

    fn move_back(&mut self, moved: &RefChange, change: &RepositoryChange) {
        let now = self.refs.local.get(&moved.name);
        let base = moved.before.as_deref().or(change.before.head.commit.as_deref());
        let is_pushed = |tip: &String| {
            moved.name.starts_with("refs/heads/")
                && self.repository.was_pushed_since(tip, base, self.since) != Ok(false)
        };
        if now == moved.before.as_ref() {
            return;
        }
        if self.refs.elsewhere.contains(&moved.name) {
            self.stays(moved, Stay::InWorktree { is_new: moved.before.is_none() });
        } else if now != moved.after.as_ref() {
            self.stays(moved, Stay::MovedOn);
        } else if change.damage != Some(RepositoryDamage::Replaced) && now.is_some_and(is_pushed) {
            self.stays(moved, Stay::Pushed);
        } else if let Some(before) = &moved.before {
            self.refs.local.insert(moved.name.clone(), before.clone());
        } else {
            self.refs.local.remove(&moved.name);
        }
    }

    /// A branch that has moved on since stays, and the lost commits get a branch beside it.
    fn bring_back(&mut self, moved: &RefChange) {
        let now = self.refs.local.get(&moved.name);
        let has_them = |now: &String| {
            let lost = self
                .repository
                .commits_between(&[now.clone()].into(), &moved.before.iter().cloned().collect());
            lost.is_ok_and(|commits| commits.is_empty())
        };
        if now.is_none() || (now == moved.after.as_ref() && !self.refs.elsewhere.contains(&moved.name)) {
            self.refs.local.extend(moved.before.clone().map(|before| (moved.name.clone(), before)));
        } else if !now.is_some_and(has_them) {
            self.add_branch(&format!("{}-restored", moved.short_name()), moved.before.clone());
        }
    }

    fn add_branch(&mut self, name: &str, commit: Option<String>) {
        let mut names = (1..).map(|count| {
            if count == 1 { format!("refs/heads/{name}") } else { format!("refs/heads/{name}-{count}") }
        });
        let free = names.find(|name| self.refs.local.get(name).is_none_or(|id| Some(id) == commit.as_ref()));
        self.refs.local.extend(free.zip(commit));
    }

    /// `HEAD` goes back only if that gives the very commit that was checked out.
    fn switch_back(&mut self, before: &Head, after: &Head) {
        let in_full = |head: &Head| head.branch.as_ref().map(|branch| format!("refs/heads/{branch}"));
        let is_as_left =
            self.head.branch == after.branch && (after.branch.is_some() || self.head.commit == after.commit);
        let has_moved_on = in_full(after)
            .is_some_and(|name| self.staying.get(&name).is_some_and(|why| *why != Stay::Pushed));
        let is_free = in_full(before).is_none_or(|name| {
            self.refs.local.get(&name) == before.commit.as_ref() && !self.refs.elsewhere.contains(&name)
        });
        if is_as_left && !has_moved_on && is_free {
            self.head = before.clone();
        } else if self.head.branch != before.branch {
            let name = text::line(before.branch.as_deref().unwrap_or("the earlier commit"), 80);
            self.notes.push(format!(
                "The checkout does not go back to {name}, because it or that branch has moved since."
            ));
        }
    }
}
