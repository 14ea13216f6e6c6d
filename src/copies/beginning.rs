//! Before a call: keeps what it may change, and writes its beginning into the journal.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use super::allowance::Allowance;
use super::capture::{self, Taken};
use super::compare::Comparison;
use super::keeper::Keeper;
use super::named::{self, NamedFiles};
use super::{Coverage, Plan, Recorder, project_of};
use crate::plumbing::{deadline::Stage, set_of, sort_by_cached_key, time::milliseconds};
use crate::store::{Author, Began, Changes, Ended, Ending, Entry, Name, NamedFile, Reason, Running, Version};
use crate::workspace::worktrees_of;

/// In milliseconds.
const RECENT: u64 = 60_000;
const WORKTREES_BESIDE: usize = 2;

/// What has been kept before a call. Nothing is pruned while it exists.
pub struct Copy {
    pub running: Running,
    pub coverage: Coverage,
    /// The work in the call's places that has no copy, where the person has not heard of the cause yet.
    pub untold: Vec<(PathBuf, Reason)>,
    /// What kept it from being whole, other than the limits.
    pub trouble: Option<io::Error>,
    _lock: File,
}

impl Recorder<'_> {
    /// `call` is the call in words, with no secret in them. If another registration has brought the same call
    /// `earlier`, and nothing has changed since, the journal gets no second line.
    pub fn begin(
        &self,
        plan: &Plan,
        author: Author,
        call: String,
        earlier: Option<Running>,
    ) -> io::Result<Copy> {
        let store = self.store;
        let project = project_of(self.worth.workspace);
        let lock = store.enter()?;
        store.note_project(&project)?;
        let mut keeper = Keeper::new(store, self.worth);
        let mut named = NamedFiles::new();
        let is_persons = !matches!(author, Author::Agent(_));
        if is_persons {
            keeper.allowance.lift_limits();
        }
        named::keep_by_name(plan, false, &mut keeper, &mut named);
        if is_persons {
            keeper.allowance = Allowance::new(self.worth.profile.policy.keep, store);
            keeper.until = Instant::now() + Stage::Copying.span();
        }
        let line = store.tally().last_line;
        let beside = if is_persons { Vec::new() } else { self.worktrees_beside(&plan.places) };
        let mut taken =
            capture::take(&Vec::from_iter(plan.places.iter().chain(&beside).cloned()), &mut keeper, false)?;
        let in_snapshots = named::keep_for_scripts(plan, &taken, &mut keeper, &mut named);
        named::keep_by_name(plan, true, &mut keeper, &mut named);
        self.note_outside_changes(&taken, line, &mut keeper)?;

        // The call is not blamed for what changes in those worktrees, since someone else may be at work there.
        let is_own = |root: &PathBuf| plan.places.iter().any(|place| root.starts_with(place));
        taken.retain(|it| {
            is_own(&it.snapshot.root) || !beside.iter().any(|root| it.snapshot.root.starts_with(root))
        });
        let untold = self.untold(&taken, &named);
        let coverage = Coverage::of(&named, in_snapshots, &taken);
        let named = Vec::from_iter(named.into_values());
        let running =
            match earlier.filter(|earlier| self.is_twin(earlier, &call, &named, &taken, &mut keeper)) {
                Some(earlier) => store.publish().map(|()| earlier)?,
                None => {
                    let began = Began {
                        id: 0,
                        turn: (!is_persons).then(|| self.current_turn()).flatten(),
                        project: Name(project),
                        author,
                        call,
                        named: store.put_list(&named)?,
                        places: taken.iter().map(Taken::place).collect(),
                        moves: plan.moves.clone(),
                        outward: plan.outward.clone(),
                        names_commits: plan.names_commits,
                        brings_old_work: plan.brings_old_work,
                    };
                    let line = store.append_numbered(self.session, |id| {
                        vec![Entry::Began(Box::new(Began { id, ..began }))]
                    })?;
                    Running { first_line: line.number, id: line.entry.id(), is_assumed_over: false }
                }
            };
        Ok(Copy { running, coverage, untold, trouble: keeper.trouble, _lock: lock })
    }

    /// The other worktrees of these checkouts, which `git worktree remove` in a program could take. Only a few
    /// get a snapshot with one call, and only if theirs is not recent.
    fn worktrees_beside(&self, places: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
        let mut all = Vec::from_iter(set_of(places.iter().flat_map(|place| worktrees_of(place))));
        all.retain(|root| !places.iter().any(|place| root.starts_with(place)) && root.is_dir());
        let time_of = |root: &PathBuf| {
            self.store.latest(root).filter(|it| it.snapshot.is_some()).map_or(0, |it| it.time)
        };
        all.retain(|root| time_of(root).abs_diff(milliseconds(SystemTime::now())) > RECENT);
        sort_by_cached_key(&mut all, time_of);
        all.truncate(WORKTREES_BESIDE);
        all
    }

    /// Notes that the guard has stopped a call which has begun.
    pub fn note_not_run(&self, id: u64) -> io::Result<()> {
        let ended = Ended { id, ending: Ending::NotRun, places: Vec::new(), changes: Changes::default() };
        self.store.append(self.session, Entry::Ended(Box::new(ended))).map(drop)
    }

    /// Nothing for a session whose host does not report turns.
    fn current_turn(&self) -> Option<u64> {
        let mut lines = self.store.recent_lines_of(self.session).take_while(|_| self.session.is_named());
        lines.find_map(|line| match line.entry {
            Entry::TurnStarted(turn) => Some(Some(turn.id)),
            Entry::Began(began) => Some(began.turn),
            _ => None,
        })?
    }

    /// The record of a running call, as far as it goes.
    pub fn beginning_of(&self, running: &Running) -> Option<crate::store::Record> {
        let lines = self.store.lines().take_while(|line| line.number >= running.first_line);
        crate::store::Store::past_in(lines)
            .filter_map(|it| it.into_record())
            .find(|it| Some(it.id()) == running.id)
    }

    fn is_twin(
        &self,
        earlier: &Running,
        call: &str,
        named: &[NamedFile],
        taken: &[Taken],
        keeper: &mut Keeper,
    ) -> bool {
        let Some(record) = self.beginning_of(earlier).filter(|it| it.began.call == call && it.end.is_none())
        else {
            return false;
        };
        let is_alike = |(old, new): (&NamedFile, &NamedFile)| {
            old.path == new.path
                && old.state.is_same_as(&new.state)
                && old.state.kept().is_some() == new.state.kept().is_some()
        };
        let is_unchanged = |(old, new): (&crate::store::Place, &Taken)| {
            let mut changes = Vec::new();
            let mut compare = || {
                let old = self.store.open_snapshot(&old.root, old.snapshot)?;
                Comparison::new(&old, &new.snapshot, record.began_at, keeper)?.files(keeper, &mut changes)?;
                let is_complete = old.folders.iter().all(|folder| !folder.reasons.contains(&Reason::NoTime));
                io::Result::Ok(is_complete && old.snapshot.git == new.snapshot.snapshot.git)
            };
            *old == new.place()
                || (*old.root == *new.snapshot.root
                    && compare().is_ok_and(|is_same| is_same)
                    && changes.is_empty())
        };
        record
            .named(self.store)
            .is_ok_and(|old| old.len() == named.len() && old.iter().zip(named).all(is_alike))
            && record.began.places.len() == taken.len()
            && record.began.places.iter().zip(taken).all(is_unchanged)
    }

    /// The work that a program could destroy for good. Each cause is given once for each project.
    fn untold(&self, taken: &[Taken], named: &NamedFiles) -> Vec<(PathBuf, Reason)> {
        let work = |(path, version): (PathBuf, &Version)| {
            Some((path, version.why_not_kept().filter(|_| !version.is_output())?.clone()))
        };
        let for_scripts = named.values().filter(|file| !file.is_by_name);
        let mut left_out =
            Vec::from_iter(for_scripts.filter_map(|file| work((file.path.0.clone(), file.state.version()?))));
        for Taken { snapshot, previous, .. } in taken {
            left_out.extend(snapshot.gaps().filter_map(|(path, version)| work((path, &version))));
            let has_new_history = snapshot.snapshot.git.as_ref().map(|it| it.history)
                != previous.snapshot.git.as_ref().map(|it| it.history);
            let why = has_new_history.then(|| snapshot.history()?.left_out.clone()).flatten();
            left_out.extend(why.map(|why| (snapshot.root.join(".git"), why)));
        }
        let folders =
            || taken.iter().flat_map(|it| it.snapshot.folders.iter().map(move |folder| (it, folder)));
        let mut causes =
            set_of(folders().flat_map(|(_, it)| &it.reasons).chain(left_out.iter().map(|it| &it.1)).cloned());
        let project = project_of(self.worth.workspace);
        causes.retain(|why| self.store.is_first_word_on(&project, &why.to_string()));

        for (Taken { snapshot, .. }, folder) in
            folders().filter(|(_, it)| it.reasons.iter().any(|why| causes.contains(why)))
        {
            let _ = self.store.visit_list(&folder.files, |file| {
                left_out.extend(work((snapshot.path_of(folder, &file), &file.version)))
            });
        }
        left_out.retain(|(_, why)| causes.contains(why));
        left_out
    }
}
