//! Decides what stays when the store is pruned. Things are marked in this order, for as long as there is room:
//!
//! 1. What a call that is still running has had kept.
//! 2. The last copy of work that is gone, the smallest first.
//! 3. The latest snapshot of each project, the most recently used first.
//! 4. Other lost work: what a program had made, and what was lost again and again at one path.
//! 5. The versions between others, the newest first.
//! 6. Output.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::marks::Marks;
use super::{Change, Content, Entry, Line, Past, PathState, Place, Record, RepositoryChange, Store, Version};
use crate::plumbing::{set_of, sort_by_cached_key, sort_by_key};

/// In milliseconds: for how long a call whose end has not been reported is taken to be running.
const LONGEST_CALL: u64 = 3_600_000;
const DAY: u64 = 86_400_000;
/// Of older calls, only what they changed stays, and not the whole snapshots around them.
const CALLS_WITH_SNAPSHOTS: usize = 1_000;
/// What the journal's lines about one call are taken to need, in bytes.
const LINES_OF_A_CALL: u64 = 1_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub life: Duration,
    pub bytes: u64,
}

/// What has been decided, besides the marks on the objects.
#[derive(Default)]
pub struct Retention {
    /// The space that the first three kinds take.
    pub essential: u64,
    /// The roots whose latest snapshots go.
    pub dropped_latest: Vec<PathBuf>,
    /// The lines about lower ids go, unless the id is among `lost_work`.
    first_id: u64,
    lost_work: BTreeSet<u64>,
    /// The place of the oldest line that has not expired, counted from the newest.
    pub unexpired_lines: usize,
}

/// One version that is gone from the disk.
struct Loss {
    record: u64,
    content: Content,
    goes_last: bool,
}

impl Bounds {
    pub fn share(self, percent: u64) -> u64 {
        self.bytes / 100 * percent
    }
}

impl Retention {
    pub fn keeps(&self, id: u64) -> bool {
        id >= self.first_id || self.lost_work.contains(&id)
    }

    pub fn thins_journal(&self) -> bool {
        self.first_id > 0
    }
}

/// What a record tells of files. Without an end, any file that the call names may have been destroyed.
fn visit_changes(record: &Record, store: &Store, mut visit: impl FnMut(Change)) -> io::Result<()> {
    if record.end.is_some() {
        return record.visit_files(store, visit);
    }
    store.visit_list(&record.began.named, |file| {
        visit(Change::new(&record.renamed(&file.path), PathState::Unknown, file.state))
    })
}

fn work_in(state: &PathState) -> Option<Content> {
    state.version().filter(|version| !version.is_output()).and_then(Version::content)
}

impl Store {
    /// Only the start of the journal expires. So a line that was written while the clock was far behind
    /// stays as long as the lines around it. `now` and `expiry` are in milliseconds.
    fn count_unexpired_lines(&self, last_line: u64, now: u64, expiry: u64) -> usize {
        let is_young = |line: &Line| {
            let may_be_running = matches!(line.entry, Entry::Began(_)) && line.time + LONGEST_CALL >= now;
            (line.time >= expiry || (may_be_running && self.is_running(line))) && line.time < now + DAY
        };
        self.lines_up_to(last_line)
            .enumerate()
            .filter(|(_, line)| is_young(line))
            .last()
            .map_or(0, |(place, _)| place + 1)
    }

    fn lines_up_to(&self, last_line: u64) -> impl Iterator<Item = Line> {
        self.lines().filter(move |line| line.number <= last_line)
    }

    fn is_running(&self, line: &Line) -> bool {
        let mut later = self.lines_of(line.session).take_while(|later| later.number > line.number);
        !later.any(|later| matches!(later.entry, Entry::Ended(it) if Some(it.id) == line.entry.id()))
    }

    /// Decides about the journal up to `last_line`. Where the disk allows less than the policy, that takes room
    /// only from what is not essential.
    pub(super) fn decide(
        &self,
        marks: &mut Marks,
        [by_policy, bounds]: [Bounds; 2],
        last_line: u64,
        now: u64,
        expiry: u64,
    ) -> Retention {
        let mut retention = Retention {
            unexpired_lines: self.count_unexpired_lines(last_line, now, expiry),
            ..Retention::default()
        };
        let lines = retention.unexpired_lines;
        let past = || Self::past_in(self.lines_up_to(last_line).take(lines));
        let records = || past().filter_map(Past::into_record);

        let (mut losses, lost_commits) = self.losses(records(), &mut |record| {
            if record.end.is_none() && record.began_at + LONGEST_CALL >= now {
                marks.keep(by_policy.share(50), |marks| mark_whole(record, marks));
            }
        });
        sort_by_key(&mut losses, |loss| loss.content.size);
        for (id, repository) in &lost_commits {
            retention.lost_work.extend(
                marks.keep(by_policy.share(85), |marks| marks.git(&repository.before)).then_some(*id),
            );
        }
        let mut keep_losses = |marks: &mut Marks, goes_last: bool, budget: u64| {
            for loss in losses.iter().filter(|loss| loss.goes_last == goes_last) {
                if marks.keep(budget, |marks| marks.content(loss.content))
                    && retention.lost_work.insert(loss.record)
                {
                    marks.bytes += LINES_OF_A_CALL;
                }
            }
        };
        keep_losses(marks, true, by_policy.share(85));

        // A project that is gone altogether has its last copies in its latest snapshot.
        let mut all_latest = self.all_latest();
        sort_by_cached_key(&mut all_latest, |latest| (latest.root.exists(), std::cmp::Reverse(latest.line)));
        for latest in all_latest {
            let Some(snapshot) = latest.snapshot else { continue };
            let stays =
                latest.time >= expiry && marks.keep(by_policy.share(95), |marks| marks.snapshot(snapshot));
            // With an object missing, the next snapshot must read the files again.
            retention.dropped_latest.extend((!stays || marks.has_met_gap()).then_some(latest.root.0));
        }
        let essential = marks.bytes;
        let budget = (essential + bounds.share(10)).clamp(bounds.share(55), bounds.bytes);
        keep_losses(marks, false, essential + budget.saturating_sub(essential) / 2);
        retention.essential = essential;

        // The journal may take a fifth of the store. Beyond that, only the calls that lost work stay in it.
        let mut journal = 0;
        let mut with_snapshots = Vec::new();
        for past in past() {
            let (id, places) = match &past {
                Past::Call(record) => (record.id(), places_of(record)),
                Past::Turn { turn, .. } => (turn.id, turn.places.clone()),
                Past::Other(_) => continue,
            };
            journal += LINES_OF_A_CALL;
            if journal > bounds.share(20) && retention.first_id == 0 {
                retention.first_id = id + 1;
            }
            if retention.keeps(id) {
                marks.bytes += if retention.lost_work.contains(&id) { 0 } else { LINES_OF_A_CALL };
                past.into_record().inspect(|record| self.keep_changes(record, marks, budget));
                with_snapshots.extend((with_snapshots.len() < CALLS_WITH_SNAPSHOTS).then_some(places));
            }
        }
        for record in records().take(CALLS_WITH_SNAPSHOTS).filter(|record| retention.keeps(record.id())) {
            let _ = visit_changes(&record, self, |change| {
                change
                    .before
                    .version()
                    .inspect(|version| _ = marks.keep(budget, |marks| marks.version(version)));
            });
        }
        for Place { snapshot, .. } in with_snapshots.into_iter().flatten() {
            if marks.bytes < budget {
                marks.keep(budget, |marks| marks.snapshot(snapshot));
            }
        }
        retention
    }

    /// The versions that are gone from the disk, and the repositories that have lost commits.
    fn losses(
        &self,
        records: impl Iterator<Item = Record>,
        meet: &mut dyn FnMut(&Record),
    ) -> (Vec<Loss>, Vec<(u64, RepositoryChange)>) {
        let mut losses = Vec::<Loss>::new();
        let mut lost_commits = Vec::new();
        let hasher = RandomState::new();
        let mut changed_later = HashSet::new();
        // By the hash of each path, the oldest loss so far, and whether a newer one exists.
        let mut at_path = HashMap::<u64, (usize, bool)>::new();
        let mut by_content = BTreeMap::<Content, usize>::new();
        for record in records {
            meet(&record);
            lost_commits.extend(
                record.repositories().into_iter().filter(|it| it.has_lost_work()).map(|it| (record.id(), it)),
            );
            let mut other_parts = Vec::new();
            let losses_before = losses.len();
            let _ = visit_changes(&record, self, |change| {
                let path = hasher.hash_one::<&Path>(&change.path);
                let is_newest = changed_later.insert(path);
                let after_has_no_copy = change.after.version().is_some_and(|it| !it.is_kept());
                let before = work_in(&change.before).filter(|_| change.harm().is_some() || after_has_no_copy);
                let after =
                    work_in(&change.after).filter(|_| is_newest && change.path.symlink_metadata().is_err());
                other_parts.extend(
                    work_in(&change.before)
                        .filter(|_| change.before.version().is_some_and(|it| it.is_database)),
                );
                for content in after.into_iter().chain(before) {
                    // Of several losses at one path, the first and the last go last.
                    let newer = at_path.insert(path, (losses.len(), at_path.contains_key(&path)));
                    newer
                        .filter(|(_, is_in_between)| *is_in_between)
                        .inspect(|(place, _)| losses[*place].goes_last = false);
                    by_content.insert(content, losses.len());
                    losses.push(Loss { record: record.id(), content, goes_last: true });
                }
                let is_made = |it: &&Version| it.stamp.was_made_since(record.began_at);
                if let (PathState::Absent, false, Some(_)) =
                    (&change.before, change.is_by_name, record.agent())
                    && let Some(place) =
                        change.after.version().filter(is_made).and_then(|it| by_content.get(&it.content()?))
                {
                    losses[*place].goes_last = false;
                }
            });
            // A database comes back only with all its files.
            let own = set_of(losses[losses_before..].iter().map(|loss| loss.content));
            if other_parts.iter().any(|part| own.contains(part)) {
                other_parts.retain(|part| !own.contains(part));
                losses.extend(other_parts.into_iter().map(|content| Loss {
                    record: record.id(),
                    content,
                    goes_last: true,
                }));
            }
        }
        (losses, lost_commits)
    }

    /// Marks a record's own lists, and as many of the versions in them as fit. Output is left for later.
    fn keep_changes(&self, record: &Record, marks: &mut Marks, budget: u64) {
        marks.keep(u64::MAX, |marks| mark_lists(record, marks));
        let _ = visit_changes(record, self, |change| {
            let versions = [&change.before, &change.after].into_iter().filter_map(PathState::version);
            for version in versions.filter(|version| !version.is_output() || change.matters()) {
                if marks.bytes < budget {
                    marks.keep(budget, |marks| marks.version(version));
                }
            }
        });
        for repository in record.end.iter().flat_map(|end| &end.ended.changes.repositories) {
            for git in [Some(&repository.before), repository.after.as_ref()].into_iter().flatten() {
                marks.keep(budget, |marks| marks.git(git));
            }
        }
        marks.keep(budget, |marks| mark_named(record, marks));
    }
}

fn places_of(record: &Record) -> Vec<Place> {
    record.began.places.iter().chain(record.end.iter().flat_map(|end| &end.ended.places)).cloned().collect()
}

fn mark_named(record: &Record, marks: &mut Marks) -> io::Result<()> {
    marks.items(&record.began.named, &mut |marks, file| {
        file.state.version().map_or(Ok(()), |it| marks.version(it))
    })
}

fn mark_lists(record: &Record, marks: &mut Marks) -> io::Result<()> {
    let Some(end) = &record.end else {
        if let super::Author::Undo(undoing) = &record.began.author {
            undoing.plan.map_or(Ok(()), |plan| marks.content(plan))?;
        }
        return marks.list(&record.began.named);
    };
    marks.list(&end.ended.changes.files)?;
    end.ended.changes.repositories.iter().try_for_each(|it| marks.list(&it.index))
}

/// Marks all that the start of a call refers to.
fn mark_whole(record: &Record, marks: &mut Marks) -> io::Result<()> {
    mark_named(record, marks)?;
    record.began.places.iter().try_for_each(|place| marks.snapshot(place.snapshot))
}

/// Marks all that a line refers to, whatever room it takes. It was written while the rest was being decided.
pub fn mark_line(line: &Line, marks: &mut Marks) -> io::Result<()> {
    let mark_state =
        |marks: &mut Marks, state: &PathState| state.version().map_or(Ok(()), |it| marks.version(it));
    let places = match &line.entry {
        Entry::TurnStarted(turn) => &turn.places,
        Entry::Began(began) => {
            if let super::Author::Undo(undoing) = &began.author {
                undoing.plan.map_or(Ok(()), |plan| marks.content(plan))?;
            }
            marks.items(&began.named, &mut |marks, file| mark_state(marks, &file.state))?;
            &began.places
        }
        Entry::Ended(ended) => {
            marks.items(&ended.changes.files, &mut |marks, change| {
                mark_state(marks, &change.before).and(mark_state(marks, &change.after))
            })?;
            for repository in &ended.changes.repositories {
                marks.list(&repository.index).and(marks.git(&repository.before))?;
            }
            &ended.places
        }
        _ => return Ok(()),
    };
    places.iter().try_for_each(|place| marks.snapshot(place.snapshot))
}
