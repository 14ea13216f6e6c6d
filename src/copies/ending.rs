//! After a call: takes the second snapshots, works out what the call changed, and writes that into the journal.
//! The same finds what has changed between two calls.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::capture::{self, Taken};
use super::compare::{Comparison, look_again};
use super::harm::EndedCall;
use super::keeper::Keeper;
use super::overlap::{Asker, OtherCalls};
use super::ref_changes::FoundInRepository;
use super::{Recorder, named, project_of};
use crate::plumbing::{deadline::Stage, set_of, sort_by};
use crate::store::{
    Aftermath, Author, Began, Change, Changes, Ended, Ending, Entry, Name, OpenSnapshot, PathState, Record,
    RefChange, Role, Running, SessionKey, is_since,
};
use crate::workspace::store_of;

/// Changes that have not been stored yet.
#[derive(Default)]
struct Found {
    /// The changes are a call's, and were not made between two calls.
    is_of_call: bool,
    /// The host has reported the call's end, so the person has had little time to change anything.
    is_reported: bool,
    files: Vec<Change>,
    repositories: Vec<(usize, FoundInRepository)>,
}

/// Whether a path lies in a place, and not in a checkout inside it.
fn is_in(snapshot: &OpenSnapshot, path: &Path) -> bool {
    let is_in_nested =
        |rest: &Path| snapshot.snapshot.nested.iter().any(|nested| rest.starts_with(&**nested));
    path.strip_prefix(&snapshot.root).is_ok_and(|rest| !is_in_nested(rest))
}

/// Worktrees share their branches, tags and stashes, so each of them sees a change to those. It is left with the
/// one that has that branch checked out, or else with the first.
fn tell_shared_refs_once(repositories: &mut [(usize, FoundInRepository)]) {
    for place in 1..repositories.len() {
        let (earlier, [(_, later), ..]) = repositories.split_at_mut(place) else { continue };
        let later = &mut later.change;
        let store = store_of(&later.root);
        let heads = [Some(&later.before), later.after.as_ref()].into_iter().flatten();
        let own =
            Vec::from_iter(heads.filter_map(|it| Some(format!("refs/heads/{}", it.head.branch.as_ref()?))));
        for first in earlier.iter_mut().map(|(_, it)| &mut it.change).filter(|it| store_of(&it.root) == store)
        {
            let has = |all: &[RefChange], moved: &RefChange| all.iter().any(|it| it.name == moved.name);
            first.refs.retain(|it| !(own.contains(&it.name) && has(&later.refs, it)));
            later.refs.retain(|it| !has(&first.refs, it));
            for dropped in &mut first.dropped_stashes {
                // A stash that was popped in one worktree is not on the disk of the others.
                let same = later.dropped_stashes.extract_if(.., |it| it.stash == dropped.stash);
                let is_lost_there_too = same.map(|it| it.is_lost).min().unwrap_or(true);
                dropped.is_lost &= is_lost_there_too;
            }
            later.new_stashes.retain(|it| !first.new_stashes.contains(it));
        }
    }
}

impl Found {
    fn add(&mut self, place: usize, comparison: &Comparison, keeper: &mut Keeper) -> io::Result<()> {
        let workspace = keeper.worth.workspace;
        let has_lost_objects = || {
            let repository = workspace.open(&comparison.after.root);
            repository.has_removed_objects(&|date| is_since(date, comparison.since))
                && repository.lacks_objects()
        };
        let is_incomplete = self.is_of_call && comparison.after.snapshot.git.is_some() && has_lost_objects();
        if is_incomplete || comparison.before.snapshot != comparison.after.snapshot {
            comparison.files(keeper, &mut self.files)?;
            let found = FoundInRepository::between(comparison, is_incomplete, keeper.store, workspace);
            self.repositories.extend(found.map(|it| (place, it)));
        }
        Ok(())
    }

    fn take_out(&mut self, others: &OtherCalls, places: &[&OpenSnapshot], keeper: &mut Keeper) {
        let store = keeper.store;
        let own = set_of(self.files.iter().filter(|it| it.is_by_name).map(|it| it.path.0.clone()));
        let is_watched = |path: &Path| own.contains(path) || places.iter().any(|place| is_in(place, path));
        let mut look =
            |path: &Path, earlier: &PathState| match (places.iter().find_map(|it| it.file(path)), earlier) {
                (Some(version), _) => PathState::File(version),
                (None, PathState::File(earlier)) => look_again(path, earlier, keeper),
                (None, _) => PathState::Unknown,
            };
        others.take_out_of_files(&mut self.files, store, &is_watched, &mut look);
        self.repositories.iter_mut().for_each(|(_, found)| others.take_out_of_repository(found, store));
    }
}

impl Recorder<'_> {
    /// Ends a running call, and gives its record. Nothing if its beginning is not in the journal any more.
    /// With `only`, no other file counts as changed by it.
    pub fn finish(
        &self,
        running: &Running,
        ending: Ending,
        only: Option<&BTreeSet<PathBuf>>,
    ) -> io::Result<Option<Record>> {
        let store = self.store;
        let _lock = store.enter()?;
        let Some(record) = self.beginning_of(running) else { return Ok(None) };
        let mut keeper = Keeper::new(store, self.worth);
        if record.is_by_sekisho() {
            keeper.until = std::time::Instant::now() + Stage::Copying.span();
        }
        let line = store.tally().last_line;
        let roots = Vec::from_iter(record.began.places.iter().map(|place| place.root.0.clone()));
        let taken = capture::take(&roots, &mut keeper, false)?;

        // A place whose first snapshot cannot be read has its changes found as if no call had made them.
        let mut pairs = Vec::new();
        for (place, after) in taken.iter().filter_map(|it| {
            Some((record.began.places.iter().find(|place| *place.root == *it.snapshot.root)?, it))
        }) {
            if place.snapshot != after.id {
                pairs.extend(
                    store.open_snapshot(&place.root, place.snapshot).ok().map(|before| (before, after)),
                );
            }
        }
        let comparisons = pairs
            .iter()
            .map(|(before, after)| Comparison::new(before, &after.snapshot, record.began_at, &keeper));
        let comparisons = comparisons.collect::<io::Result<Vec<_>>>()?;
        let mut found =
            Found { is_of_call: true, is_reported: ending != Ending::Assumed, ..Found::default() };
        for (place, comparison) in comparisons.iter().enumerate() {
            found.add(place, comparison, &mut keeper)?;
        }
        // If the call has renamed a checkout, the journal now has the new names of the files in it.
        let has_new_place = taken.iter().any(|it| !roots.contains(&it.snapshot.root));
        let renamed = has_new_place.then(|| self.beginning_of(running)).flatten();
        named::add_changes(renamed.as_ref().unwrap_or(&record).named(store)?, &mut found.files, &mut keeper);
        let asker = if ending == Ending::Assumed {
            Asker::UnreportedCall(record.id())
        } else {
            Asker::Call(record.id())
        };
        let places = Vec::from_iter(taken.iter().map(|it| &it.snapshot));
        found.take_out(&OtherCalls::since(running.first_line, asker, store), &places, &mut keeper);
        found.files.retain(|change| only.is_none_or(|only| only.contains(&change.path.0)));

        let mut changes = self.assess(found, &comparisons, (&record.began, record.began_at))?;
        let was_checkout = |root: &Path| {
            pairs.iter().all(|(before, _)| {
                before.root != root || before.snapshot.git.is_some() || !before.snapshot.gaps.is_empty()
            })
        };
        let is_new = |it: &&Taken| !roots.contains(&it.snapshot.root) || !was_checkout(&it.snapshot.root);
        let is_checkout =
            |it: &&Taken| it.snapshot.snapshot.git.is_some() && it.previous.snapshot.git.is_none();
        changes.new_checkouts = taken
            .iter()
            .filter(is_new)
            .filter(is_checkout)
            .map(|it| Name(it.snapshot.root.clone()))
            .collect();

        let ended =
            Ended { id: record.id(), ending, places: taken.iter().map(Taken::place).collect(), changes };
        let end = store.append(record.session, Entry::Ended(Box::new(ended)))?;
        self.set_latest(&taken, line, end.number - 1, end.number)?;
        Ok(Some(record.with_end(end)))
    }

    /// Writes into the journal what has been destroyed or written over since the places' previous snapshots,
    /// and that no call accounts for. `line` was the journal's last when the new snapshots were begun.
    pub(super) fn note_outside_changes(
        &self,
        taken: &[Taken],
        line: u64,
        keeper: &mut Keeper,
    ) -> io::Result<()> {
        let store = self.store;
        let mut all = Found::default();
        let latest = |it: &Taken| {
            it.latest
                .as_ref()
                .and_then(|file| file.latest.clone())
                .or_else(|| store.latest(&it.snapshot.root))
        };
        let mut comparisons = Vec::new();
        let mut since = u64::MAX;
        for (place, latest) in taken.iter().filter_map(|it| Some((it, latest(it)?))) {
            let mut found = Found::default();
            if place.previous.snapshot != place.snapshot.snapshot && !place.previous.snapshot.is_empty() {
                // Without the previous snapshot's lists, there is nothing to compare with.
                if let Ok(comparison) = Comparison::new(&place.previous, &place.snapshot, latest.time, keeper)
                    && found.add(comparisons.len(), &comparison, keeper).is_ok()
                {
                    comparisons.push(comparison);
                    since = since.min(latest.time);
                }
            }
            if latest.line < line || !found.files.is_empty() {
                found.take_out(
                    &OtherCalls::since(latest.line, Asker::Outside, store),
                    &[&place.snapshot],
                    keeper,
                );
            }
            all.files.append(&mut found.files);
            all.repositories.append(&mut found.repositories);
        }
        let is_replaced = |change: &Change| {
            change.before.version().is_some() && (change.matters() || change.is_of_staged_version())
        };
        if !all.files.iter().any(is_replaced) {
            all.files.clear();
        }
        all.repositories.retain(|(_, found)| found.change.may_have_lost_work());
        if all.files.is_empty() && all.repositories.is_empty() {
            store.publish()?;
            return self.set_latest(taken, line, line, line);
        }

        let began = Began {
            project: Name(project_of(self.worth.workspace)),
            author: Author::Outside,
            ..Began::default()
        };
        let mut changes = self.assess(all, &comparisons, (&began, since))?;
        changes.repositories.retain(|change| change.has_lost_work());
        if changes.is_empty() {
            store.publish()?;
            return self.set_latest(taken, line, line, line);
        }
        let end = store.append_numbered(SessionKey::default(), |id| {
            let ended = Ended { id, ending: Ending::Reported, places: Vec::new(), changes };
            vec![Entry::Began(Box::new(Began { id, ..began })), Entry::Ended(Box::new(ended))]
        })?;
        self.set_latest(taken, line, end.number - 2, end.number)
    }

    /// The snapshots show all up to the line at which they were `begun`. They also show this process's own
    /// lines, which follow `before_own` and end at `last_own`, unless others' lines came in between.
    fn set_latest(&self, taken: &[Taken], begun: u64, before_own: u64, last_own: u64) -> io::Result<()> {
        let line = if begun == before_own { last_own } else { begun };
        taken
            .iter()
            .try_for_each(|it| it.latest.as_ref().map_or(Ok(()), |latest| latest.set(Some(it.id), line)))
    }

    /// Works out what became of each old version and of each old commit, and stores the lists.
    fn assess(
        &self,
        Found { mut files, mut repositories, is_reported, .. }: Found,
        comparisons: &[Comparison],
        call: (&Began, u64),
    ) -> io::Result<Changes> {
        let store = self.store;
        let workspace = self.worth.workspace;
        let rest =
            Vec::from_iter(comparisons.iter().flat_map(|comparison| comparison.rest_of_databases(&files)));
        files.extend(rest);
        sort_by(&mut files, |a, b| {
            a.path
                .as_os_str()
                .cmp(b.path.as_os_str())
                .then(a.is_of_staged_version().cmp(&b.is_of_staged_version()))
        });
        files.dedup_by(|a, b| a.path == b.path && a.is_of_staged_version() == b.is_of_staged_version());

        let mut committed = BTreeSet::new();
        for (place, found) in &mut repositories {
            found.assess(&comparisons[*place], &files, call.1, workspace);
            self.take_out_discarded(found, &comparisons[*place], &files);
            committed.append(&mut found.committed);
        }
        tell_shared_refs_once(&mut repositories);
        let ended = EndedCall::new(call, &files, &committed, store, workspace);
        let fates = Vec::from_iter(files.iter().map(|change| ended.aftermath(change)));
        files.iter_mut().zip(fates).for_each(|(change, aftermath)| change.aftermath = aftermath);
        // A staged version goes with the file that the call names, as in `git reset --hard`.
        for place in 1..files.len() {
            files[place].is_by_name |=
                files[place - 1].is_by_name && files[place - 1].path == files[place].path;
        }
        if call.0.author == Author::Outside {
            files.retain(|change| {
                change.before.version().is_some_and(|old| old.role != Role::Output)
                    || change.after.version().is_some_and(|it| it.is_database)
            });
        } else {
            self.excuse_what_programs_made(&mut files);
        }
        if is_reported && matches!(call.0.author, Author::Agent(_)) {
            self.mark_texts_written_over(&mut files, &committed);
            self.mark_data_written_over(&mut files);
            self.mark_files_moved_onto(&mut files, call.0);
        }
        if matches!(call.0.author, Author::Agent(_)) {
            comparisons.iter().for_each(|it| self.keep_line_ends(&it.after.root, &mut files));
        }

        let mut changes = Changes { files: store.put_list(&files)?, ..Changes::default() };
        for comparison in comparisons {
            let is_unusual = |folder: &&crate::store::Folder| {
                folder.mode != 0o755 && comparison.after.place_of(&folder.path).is_err()
            };
            let gone = comparison
                .before
                .folders
                .iter()
                .filter(is_unusual)
                .map(|it| (comparison.before.absolute(&it.path), it.mode));
            changes.folder_modes.extend(
                gone.filter(|(path, _)| !path.exists()).take(1_000).map(|(path, mode)| (Name(path), mode)),
            );
        }
        for (_, FoundInRepository { mut change, index, has_new_settings, .. }) in repositories {
            change.index = store.put_list(&index)?;
            changes.repositories.extend((has_new_settings || !change.is_empty()).then_some(change));
        }
        Ok(changes)
    }

    /// What `make test` has left behind is for `make clean` to remove. A model that took hours to train is not.
    fn excuse_what_programs_made(&self, files: &mut [Change]) {
        let is_slight = |change: &&Change| {
            let is_small = |old: &crate::store::Version| {
                matches!(old.role, Role::Ignored | Role::Named)
                    && old.is_kept()
                    && old.size() < super::allowance::SMALL
            };
            change.harm().is_some() && !change.is_by_name && change.before.version().is_some_and(is_small)
        };
        let slight = files
            .iter()
            .filter(is_slight)
            .filter_map(|it| Some((it.path.0.clone(), it.before.version()?.clone())));
        let made = self.makers(slight.collect());
        for change in
            files.iter_mut().filter(|change| made.get(&change.path.0).is_some_and(|it| it.is_by_programs))
        {
            change.aftermath = Aftermath::Edited;
        }
    }
}
