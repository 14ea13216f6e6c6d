//! Tells the work that a call has destroyed from what it has edited, moved, packed or committed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::plumbing::{Names, system::is_behind_link};
use crate::store::{
    Aftermath, Began, Change, Content, Harm, Outcome, PathState, Role, Stamp, Store, Version, is_since,
};
use crate::workspace::databases::{SideFile, bytes_in_use_at, database_of, side_file_names};
use crate::workspace::{Workspace, is_database};

/// The endings that compressors add to the name of a file that they replace.
const PACKED: Names = Names("gz bz2 xz lzma zst lz4 lz br Z");
/// Each numbered file of these kinds is a thing of its own, such as a photo or the result of a run.
const COLLECTED: Names = Names(
    "jpg jpeg png gif webp heic pdf mp3 wav mp4 mov csv tsv jsonl parquet xlsx npy npz pt pth ckpt safetensors",
);

/// A folder and an ending.
type Series<'a> = (Option<&'a Path>, Option<&'a OsStr>);

/// A call that has just ended, and all that it has changed.
pub struct EndedCall<'a> {
    began: &'a Began,
    /// In milliseconds.
    began_at: u64,
    store: &'a Store,
    workspace: &'a Workspace<'a>,
    /// In the order of their paths.
    changes: &'a [Change],
    /// The files that its commits and stashes have taken in.
    committed: &'a BTreeSet<PathBuf>,
    /// What the files are that it has made or changed.
    new_contents: HashSet<Content>,
    new_inodes: HashSet<(u64, i64)>,
    /// How many of those have a number in their names, and how many such files are gone.
    new_series: HashMap<Series<'a>, usize>,
    gone_series: HashMap<Series<'a>, usize>,
}

/// Tools number or hash the files that they replace, as in `000005.log` and `main-3f2a.js`.
fn series_of(file: &Path) -> Option<Series<'_>> {
    let is_numbered = file.file_stem().is_some_and(|it| it.as_encoded_bytes().iter().any(u8::is_ascii_digit));
    is_numbered.then(|| (file.parent(), file.extension()))
}

fn count_series<'a>(changes: impl Iterator<Item = &'a Change>) -> HashMap<Series<'a>, usize> {
    let mut counts = HashMap::new();
    changes.filter_map(|it| series_of(&it.path)).for_each(|series| *counts.entry(series).or_default() += 1);
    counts
}

impl<'a> EndedCall<'a> {
    pub fn new(
        (began, began_at): (&'a Began, u64),
        changes: &'a [Change],
        committed: &'a BTreeSet<PathBuf>,
        store: &'a Store,
        workspace: &'a Workspace<'a>,
    ) -> Self {
        let is_lasting = |change: &&Change| {
            change.aftermath != Aftermath::Unchanged
                && change.after.version().is_some_and(|it| it.role != Role::Temporary)
        };
        let has_losses = changes.iter().any(|change| change.before.version().is_some());
        let new = || changes.iter().filter(|_| has_losses).filter(is_lasting);
        let versions = || new().filter_map(|change| change.after.version());
        Self {
            new_contents: versions().filter_map(Version::content).collect(),
            new_inodes: versions().map(|it| (it.stamp.inode, it.stamp.modified)).collect(),
            new_series: count_series(new()),
            gone_series: count_series(changes.iter().filter(|it| it.after == PathState::Absent)),
            began,
            began_at,
            store,
            workspace,
            changes,
            committed,
        }
    }

    fn change_at(&self, path: &Path) -> Option<&Change> {
        let start = self.changes.partition_point(|it| it.path.as_os_str() < path.as_os_str());
        self.changes[start..].iter().take_while(|it| *it.path == *path).find(|it| !it.is_of_staged_version())
    }

    pub fn aftermath(&self, change: &Change) -> Aftermath {
        let Some(old) = change.before.version() else { return change.aftermath };
        if change.aftermath == Aftermath::Unchanged {
            // A server deletes rows by writing to its log alone.
            let has_lost_rows = database_of(&change.path).is_none()
                && !old.is_output()
                && self.has_far_fewer_rows(&change.path, old);
            return if has_lost_rows {
                Aftermath::Destroyed(Harm::RemovedRows)
            } else {
                Aftermath::Unchanged
            };
        }
        let harm = match old.is_kept() {
            _ if old.is_output() || (old.stamp.size == 0 && old.size() == 0 && !old.is_unlisted()) => None,
            true => self.harm_to_kept(change, old),
            false => self.harm_to_left_out(change, old),
        };
        let is_gone = change.after == PathState::Absent;
        match harm {
            Some(harm) if !self.lives_on(change, old) => Aftermath::Destroyed(harm),
            Some(_) if is_gone => Aftermath::Moved,
            None if is_gone && old.is_database => Aftermath::Moved,
            _ => Aftermath::Edited,
        }
    }

    fn harm_to_kept(&self, change: &Change, old: &Version) -> Option<Harm> {
        let path = &*change.path;
        match (&change.after, database_of(path)) {
            _ if old.role == Role::Staged => self.is_only_unstaged(path, old).then_some(Harm::Unstaged),
            (PathState::Absent, Some((main, SideFile::Log))) => {
                self.has_lost_rows(old, &main).then_some(Harm::Removed)
            }
            (_, Some(_)) => None,
            (PathState::Absent, _) => Some(Harm::Removed),
            _ if Stamp::at(path).is_some_and(|now| now.size == 0) => Some(Harm::Emptied),
            (PathState::Committed(_), _) => Some(Harm::Undone),
            _ if self.is_new_database(path, &old.stamp) => Some(Harm::Replaced),
            _ if self.has_far_fewer_rows(path, old) => Some(Harm::RemovedRows),
            // Formatters and generators rewrite other files as a matter of course, but none rewrites `.env`.
            _ if old.is_secret && !self.store.keeps_most_lines(old, None, path) => Some(Harm::Replaced),
            _ => None,
        }
    }

    /// What the call did to work of which the snapshot has nothing.
    fn harm_to_left_out(&self, change: &Change, old: &Version) -> Option<Harm> {
        match old.outcome(&change.path) {
            _ if old.role == Role::Staged => {
                self.is_only_unstaged(&change.path, old).then_some(Harm::Unstaged)
            }
            Outcome::Gone => Some(Harm::Removed),
            Outcome::Emptied => Some(Harm::Emptied),
            Outcome::MostRowsGone => Some(Harm::RemovedRows),
            Outcome::Rewritten => Some(Harm::Replaced),
            // Of a folder with too many files only some are kept, and what takes those takes others too.
            Outcome::NotKnown => Some(Harm::RemovedSome),
            Outcome::Changed if matches!(change.after, PathState::Committed(_)) => Some(Harm::Undone),
            Outcome::Changed if self.is_new_database(&change.path, &old.stamp) => Some(Harm::Replaced),
            Outcome::Changed | Outcome::Same => None,
        }
    }

    /// Whether the version was renamed, packed, unpacked, committed or stashed, or a tool has filled its folder anew.
    fn lives_on(&self, change: &Change, old: &Version) -> bool {
        let path = &*change.path;
        let is_elsewhere = old.content().is_some_and(|content| self.new_contents.contains(&content))
            || (change.after == PathState::Absent
                && self.new_inodes.contains(&(old.stamp.inode, old.stamp.modified)));
        let is_made_anew = old.role == Role::Ignored
            && old.is_kept()
            && change.after == PathState::Absent
            && series_of(path).is_some_and(|series| self.is_filled_anew(series));
        let has_been_moved = old.is_unlisted()
            && self.changes.iter().any(|it| {
                it.path.starts_with(path) && it.before.kept().is_some_and(|kept| self.lives_on(it, kept))
            });
        is_elsewhere
            || is_made_anew
            || has_been_moved
            || self.committed.contains(path)
            || self.is_packed_or_unpacked(path)
            || self.has_arrived(path)
            || (change.after == PathState::Absent && is_behind_link(path) && old.is_at(path, self.store))
    }

    /// One `000009.ldb` may replace five others, but one `seed1.jpg` does not replace twenty photos.
    fn is_filled_anew(&self, series: Series) -> bool {
        let is_collected = series.1.is_some_and(|it| COLLECTED.has(&it.to_string_lossy().to_lowercase()));
        let gone = self.gone_series.get(&series).copied().unwrap_or(0);
        self.new_series.get(&series).is_some_and(|&new| !is_collected || 2 * new >= gone)
    }

    /// Whether the call has made a file that a compressor makes from this one, as `survey.csv.gz` from `survey.csv`.
    fn is_packed_or_unpacked(&self, path: &Path) -> bool {
        let is_new =
            |path: PathBuf| self.change_at(&path).is_some_and(|change| change.after.version().is_some());
        let is_packed = path.extension().is_some_and(|it| PACKED.has(&it.to_string_lossy()));
        !self.new_inodes.is_empty()
            && ((is_packed && is_new(path.with_extension("")))
                || PACKED.each().any(|it| is_new(path.with_added_extension(it))))
    }

    /// Whether the call has moved a file to a lasting place. In `mv a.csv data && make reset`, it may be gone from there.
    fn has_arrived(&self, path: &Path) -> bool {
        let is_there = |place: &PathBuf| Stamp::at(place).is_some() || self.is_packed_or_unpacked(place);
        !self.began.moves.is_empty()
            && self.began.arrivals(path).is_none_or(|places| places.iter().any(is_there))
    }

    /// A database is changed in place, so another file in its place has other rows.
    fn is_new_database(&self, path: &Path, before: &Stamp) -> bool {
        // A new file often gets the inode of the one that was just removed.
        let is_new = || {
            crate::plumbing::system::born_at(path)
                .is_some_and(|born| born > before.made && is_since(born, self.began_at))
        };
        is_database(path) && (Stamp::at(path).is_some_and(|now| now.inode != before.inode) || is_new())
    }

    fn has_far_fewer_rows(&self, path: &Path, old: &Version) -> bool {
        let logs = side_file_names(path).into_iter().filter(|(_, kind)| *kind == SideFile::Log);
        let log = logs.filter_map(|(log, _)| self.change_at(&log)?.before.version()).next();
        let now = old.is_database.then(|| bytes_in_use_at(path)).flatten();
        now.is_some_and(|now| self.store.bytes_in_use(old, log).is_some_and(|before| now < before / 2))
    }

    /// A database that is closed takes in its log, and removes it. If it is unchanged, the log's rows are lost.
    fn has_lost_rows(&self, log: &Version, main: &Path) -> bool {
        let unchanged = self.change_at(main).filter(|change| change.aftermath == Aftermath::Unchanged);
        unchanged
            .and_then(|change| change.before.version())
            .is_some_and(|main| main.stamp.modified <= log.stamp.modified)
    }

    /// Whether a staged version has left the index with nothing in its place. A `git add` is no loss.
    fn is_only_unstaged(&self, path: &Path, old: &Version) -> bool {
        let Some(repository) = self.workspace.repository(path) else { return true };
        let [staged, committed] =
            [":0", "HEAD"].map(|place| repository.name_in(place, path).and_then(|it| repository.object(&it)));
        staged == committed && !old.content().is_some_and(|content| self.store.is_content_of(path, content))
    }
}
