//! Keeps the store within its bounds, one short step at a time.
//!
//! A step decides what stays, and copies that out of packs that are mostly waste, while calls go on. Only to
//! remove those packs does it need the store to itself. A step that is killed has removed nothing that stays.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::time::{Duration, Instant, SystemTime};

use super::marks::{MAX_OBJECTS, Marks};
use super::packs::{self, Location};
use super::retention::{Retention, mark_line};
use super::{Bounds, Entry, Line, Store, Tally, files_in, on_disk};
use crate::plumbing::{set_of, sort_by_key, state, time::milliseconds};

const DAY: u64 = 86_400_000;
/// One step copies no more bytes than this, out of no more packs than this.
const MAX_COPIED: u64 = 48 << 20;
const MAX_PACKS: usize = 3_000;
/// Most calls write a small pack. These are joined once there are many.
const SMALL_PACK: u64 = 64 << 10;
const MANY_PACKS: u64 = 2_000;
/// How long a step waits for calls to leave the store.
const PATIENCE: Duration = Duration::from_millis(500);

/// A moment at which the store may be pruned. The less anyone waits for it, the sooner it is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    /// A turn is over, or a person has run a command.
    Idle,
    AfterCall,
    /// A call waits, and its answer is decided already.
    BeforeCall,
}

/// A pack, and what of it is to stay.
struct Usage {
    number: u32,
    size: u64,
    staying: u64,
}

impl Tally {
    fn is_expiry_due(&self, bounds: Bounds, now: u64) -> bool {
        let interval = DAY.min(bounds.life.as_secs().saturating_mul(1_000));
        now >= self.expired_at.saturating_add(interval) || self.expired_at > now + DAY
    }

    fn is_pruning_due(&self, bounds: Bounds, pause: Pause, now: u64) -> bool {
        let percent = match pause {
            Pause::Idle => 70,
            Pause::AfterCall => 90,
            Pause::BeforeCall => 100,
        };
        // If all that the last step left has to stay, another step is of use only once more has been added.
        let has_grown = self.bytes > self.bytes_after_pruning.saturating_add(bounds.share(5));
        let is_untidy =
            self.new_packs > MANY_PACKS || self.objects > MAX_OBJECTS || self.is_expiry_due(bounds, now);
        (self.bytes > bounds.share(percent) && has_grown) || (is_untidy && pause != Pause::BeforeCall)
    }
}

impl Store {
    /// The lock of the one process that prunes or migrates.
    pub(super) fn lock_upkeep(&self, until: Instant) -> io::Result<File> {
        let lock = state::open(&self.folder.join("upkeep"), File::options().write(true))?;
        state::wait_until(until, || lock.try_lock()).map(|()| lock)
    }

    /// Takes one step, if the store is nearly full or if old copies are due to expire. The caller is not in the store.
    pub fn prune_if_due(&self, bounds: Bounds, pause: Pause) -> io::Result<()> {
        self.prune_at(bounds, pause, milliseconds(SystemTime::now()))
    }

    /// The store takes no more than a tenth of the free disk. If something else has filled the disk all at
    /// once, the store stops growing, and gives up nothing that it has.
    fn within_disk(&self, bounds: Bounds) -> Bounds {
        let used = self.tally().bytes;
        let tenth = self.free_space().map_or(u64::MAX, |free| free.saturating_add(used) / 10);
        Bounds { bytes: if tenth >= used / 2 { bounds.bytes.min(tenth) } else { bounds.bytes }, ..bounds }
    }

    pub(super) fn prune_at(&self, by_policy: Bounds, pause: Pause, now: u64) -> io::Result<()> {
        let bounds = self.within_disk(by_policy);
        let is_due = |tally: &Tally| *tally != Tally::default() && tally.is_pruning_due(bounds, pause, now);
        if !is_due(&self.tally()) {
            return Ok(());
        }
        let is_over_bound = self.tally().bytes > bounds.bytes;
        let _upkeep =
            self.lock_upkeep(Instant::now() + if is_over_bound { PATIENCE } else { Duration::ZERO })?;
        let before = self.count(|tally| Ok(*tally))?;
        if !is_due(&before) {
            return Ok(());
        }
        // A clock that has jumped ahead is believed only once it has stayed there for a day.
        let is_expiring = before.is_expiry_due(bounds, now);
        let believed = now.min(before.expired_at.saturating_add(if is_expiring { 2 * DAY } else { 0 }));
        let expiry = believed.saturating_sub(bounds.life.as_secs().saturating_mul(1_000));

        let mut marks = Marks::new(self, bounds.bytes)?;
        let retention = self.decide(&mut marks, [by_policy, bounds], before.last_line, now, expiry);
        let (doomed, is_last_step) = choose_packs(&marks, bounds);
        let copied = self.copy_out_of(&doomed, &marks)?;

        let lock = self.open_lock()?;
        state::wait_until(Instant::now() + PATIENCE, || lock.try_lock())?;
        self.mark_since(before.last_line, &retention, &mut marks)?;
        self.count(|_| self.thin_journal(&retention, before.last_line))?;
        let packs = self.remove_packs(&doomed, &copied, &marks)?;
        self.forget_old_calls(now)?;

        let staying = || marks.stays.iter().filter(|&&stays| stays).count() as u64;
        let others: u64 = ["index", "journal", "latest"].map(|folder| self.size_of(folder)).iter().sum();
        self.count(|tally| {
            tally.bytes = packs + others;
            tally.bytes_after_pruning = if is_last_step { tally.bytes } else { 0 };
            tally.essential = retention.essential;
            tally.objects = staying().min(MAX_OBJECTS / 10 * 9);
            tally.new_packs = 0;
            tally.expired_at = if is_expiring { now } else { tally.expired_at };
            Ok(())
        })
    }

    fn size_of(&self, folder: &str) -> u64 {
        let files = files_in(&self.folder.join(folder)).unwrap_or_default();
        files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    }

    /// Writes what is to stay of these packs into new ones, and says which objects that were.
    fn copy_out_of(&self, doomed: &BTreeSet<u32>, marks: &Marks) -> io::Result<Vec<bool>> {
        let staying = marks
            .locations
            .iter()
            .zip(&marks.stays)
            .filter(|(it, stays)| **stays && doomed.contains(&it.pack));
        let mut staying = Vec::from_iter(staying.map(|(location, _)| *location));
        sort_by_key(&mut staying, |it| (it.pack, it.offset));
        for &location in &staying {
            let mut objects = self.objects.borrow_mut();
            let stored = objects.read(location)?;
            objects.write(location.id, &stored)?;
        }
        if !staying.is_empty() {
            self.sync()?;
        }
        Ok(marks.stays.clone())
    }

    /// Marks what calls have come to rely on while the step was deciding, and drops the latest snapshots that go.
    fn mark_since(&self, last_line: u64, retention: &Retention, marks: &mut Marks) -> io::Result<()> {
        let is_known = |line: &Line| line.number <= last_line;
        for line in self.lines().take_while(|line| !is_known(line)) {
            marks.keep(u64::MAX, |marks| mark_line(&line, marks));
        }
        for latest in self.all_latest() {
            if retention.dropped_latest.contains(&latest.root.0) {
                fs::remove_file(self.latest_file(&latest.root))?;
                latest.root.exists().then(|| self.note_project(&latest.root));
            } else if let Some(snapshot) = latest.snapshot {
                marks.keep(u64::MAX, |marks| marks.snapshot(snapshot));
            }
        }
        Ok(())
    }

    /// Removes the doomed packs, unless one has an object that is needed after all. Gives the size of the others.
    fn remove_packs(&self, doomed: &BTreeSet<u32>, copied: &[bool], marks: &Marks) -> io::Result<u64> {
        let needed_after_all = (0..copied.len()).filter(|&place| marks.stays[place] && !copied[place]);
        let spared = set_of(needed_after_all.map(|place| marks.locations[place].pack));
        for &number in doomed.difference(&spared) {
            let file = packs::path(&self.folder, number);
            // A pack without a table may have been in the making.
            let was_whole = marks.packs.get(&number).is_some_and(|pack| pack.is_whole);
            if was_whole || packs::read_table(&File::open(&file)?, number).is_err() {
                fs::remove_file(file)?;
            }
        }
        let left = set_of(super::numbers_in::<u32>(&self.folder.join("packs"))?);
        let index = &mut self.objects.borrow_mut().index;
        index.add(&marks.unindexed)?;
        index.retain(&|pack| left.contains(&pack))?;
        let length = |&number: &u32| match marks.packs.get(&number) {
            Some(pack) => pack.length,
            None => packs::path(&self.folder, number).metadata().map_or(0, |it| it.len()),
        };
        Ok(left.iter().map(length).map(on_disk).sum())
    }

    /// Drops the lines that have expired, and those about calls that go. Lines after `last_line` all stay.
    fn thin_journal(&self, retention: &Retention, last_line: u64) -> io::Result<()> {
        let mut place = 0;
        let mut is_among_kept_calls = true;
        for number in self.journal_files()?.into_iter().rev() {
            let file = self.journal_file(number);
            let mut lines = Vec::from_iter(Line::all_in(fs::read(&file)?, None));
            let count = lines.len();
            lines.retain(|line| {
                place += usize::from(line.number <= last_line);
                let id = if let Entry::Ended(ended) = &line.entry { Some(ended.id) } else { line.entry.id() };
                is_among_kept_calls &=
                    line.entry.id().is_none_or(|id| !retention.thins_journal() || retention.keeps(id));
                let is_wanted = match (&line.entry, id) {
                    (Entry::Renamed { .. }, _) => true,
                    (_, Some(id)) => retention.keeps(id),
                    (_, None) => is_among_kept_calls,
                };
                line.number > last_line || (is_wanted && place <= retention.unexpired_lines)
            });
            if lines.is_empty() {
                fs::remove_file(file)?;
            } else if lines.len() < count {
                let bytes = lines.iter().rev().map(Line::to_bytes).collect::<io::Result<Vec<_>>>()?;
                state::replace(&file, &bytes.concat())?;
            }
        }
        Ok(())
    }

    /// Stops waiting for the ends of calls that began days ago.
    fn forget_old_calls(&self, now: u64) -> io::Result<()> {
        for file in files_in(&self.folder.join("running"))? {
            if file
                .metadata()
                .and_then(|it| it.modified())
                .is_ok_and(|began| milliseconds(began) + 2 * DAY < now)
            {
                let _ = fs::remove_file(file);
            }
        }
        Ok(())
    }
}

/// The packs that one step is to remove, the most wasteful first, and whether no other is worth a further step.
fn choose_packs(marks: &Marks, bounds: Bounds) -> (BTreeSet<u32>, bool) {
    let mut staying = BTreeMap::<u32, u64>::new();
    for (location, _) in marks.locations.iter().zip(&marks.stays).filter(|(_, stays)| **stays) {
        *staying.entry(location.pack).or_default() += u64::from(location.length) + Location::LENGTH as u64;
    }
    let usage = |(&number, pack): (&u32, &super::marks::Pack)| Usage {
        number,
        size: on_disk(pack.length).max(1),
        staying: staying.get(&number).copied().unwrap_or(0),
    };
    let mut all = Vec::from_iter(marks.packs.iter().map(usage));
    sort_by_key(&mut all, |pack| pack.staying * 1_000 / pack.size);

    let mut doomed = BTreeSet::new();
    let mut copied = 0;
    let mut size: u64 = all.iter().map(|pack| pack.size).sum();
    for pack in all {
        let waste = pack.size.saturating_sub(pack.staying);
        let is_needed_space = size > bounds.share(70) && waste > pack.size / 50;
        if pack.size <= SMALL_PACK || waste >= pack.size / 5 || is_needed_space {
            if copied > MAX_COPIED || doomed.len() > MAX_PACKS {
                return (doomed, false);
            }
            doomed.insert(pack.number);
            copied += pack.staying;
            size -= waste;
        }
    }
    (doomed, true)
}
