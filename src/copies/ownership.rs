//! Which work a session has made itself. That is told by the files' dates, and by what its copies saw of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::session::{Began, LAG, Session};
use crate::store::{Kept, Record, Stamp, Store};
use crate::workspace::{Workspace, in_git_store};

/// In milliseconds. During a longer run of a program, the person may well have saved a file of their own.
const BRIEF_CALL: u64 = 10_000;

/// A call that may have changed files, and the moment up to which it was making things. Some made nothing for sure.
struct Call {
    began: Began,
    end: Option<u64>,
}

/// How a copy found a file.
#[derive(Clone, Copy)]
enum Sighting<'a> {
    Kept(&'a Kept, &'a Stamp),
    LeftOut(&'a Stamp),
    /// It had a staged version, or the copy does not know it.
    Unclear,
}

impl Call {
    fn names(&self, file: &Path) -> bool {
        self.began.named.iter().any(|it| file.starts_with(&**it))
    }

    /// A copy of a folder leaves out git's own files, so it does not show that they were not there.
    fn covers(&self, file: &Path) -> bool {
        let places = self.began.named.iter().chain(&self.began.checkouts);
        places.flat_map(|it| file.strip_prefix(&**it)).any(|rest| !in_git_store(rest))
    }

    fn ran_at(&self, moment: u64) -> bool {
        self.end.is_some_and(|end| (self.began.at.saturating_sub(LAG)..=end).contains(&moment))
    }

    fn was_brief(&self) -> bool {
        self.end.is_some_and(|end| end.saturating_sub(self.began.at) <= BRIEF_CALL)
    }
}

/// The calls of a session that could change some files, and their copies.
struct History {
    calls: Vec<Call>,
    records: BTreeMap<u64, Record>,
}

/// What each copy has seen, by the copy's id and the file.
type Sightings<'a> = BTreeMap<(u64, &'a Path), Sighting<'a>>;

impl History {
    fn sightings(&self, files: &[PathBuf]) -> Sightings<'_> {
        let files = BTreeSet::from_iter(files.iter().map(PathBuf::as_path));
        let mut sightings = Sightings::new();
        for (&id, record) in &self.records {
            let kept = record.files.iter().map(|kept| {
                (&*kept.path, kept.stamp().map_or(Sighting::Unclear, |stamp| Sighting::Kept(kept, stamp)))
            });
            let left_out = record.left_out.iter().map(|it| {
                (&*it.path, it.seen.as_ref().map_or(Sighting::Unclear, |seen| Sighting::LeftOut(&seen.stamp)))
            });
            for (path, sighting) in kept.chain(left_out) {
                match sighting {
                    Sighting::Unclear => _ = sightings.insert((id, path), sighting),
                    _ if files.contains(path) => _ = sightings.entry((id, path)).or_insert(sighting),
                    _ => {}
                }
            }
        }
        sightings
    }

    /// Whether each version of a file that a copy has seen came about during an earlier call that could change
    /// it, or is what git has.
    fn has_made(&self, file: &Path, sightings: &Sightings, workspace: &Workspace) -> bool {
        let calls = Vec::from_iter(self.calls.iter().filter(|call| call.covers(file)));
        let seen_by = |call: &Call| file.ancestors().find_map(|it| sightings.get(&(call.began.copy, it)));
        let mut is_seen = false;
        for (index, call) in calls.iter().enumerate().rev() {
            let was_made = |stamp: &Stamp| calls[..index].iter().any(|call| call.ran_at(stamp.made));
            match seen_by(call) {
                None => continue,
                Some(Sighting::LeftOut(stamp)) if was_made(stamp) => {}
                Some(Sighting::Kept(kept, stamp)) => {
                    // What was there before and has only come back is decided by that earlier version.
                    let had_it = |call: &&Call| matches!(seen_by(call), Some(Sighting::Kept(earlier, _)) if earlier.content == kept.content);
                    if !was_made(stamp) && !calls[..index].iter().any(had_it) {
                        return kept.is_in_last_commit(workspace);
                    }
                }
                Some(Sighting::LeftOut(_) | Sighting::Unclear) => return false,
            }
            is_seen = true;
        }
        is_seen
    }
}

impl Session {
    /// Nothing if the session has no name, or if one of its copies is gone.
    fn history(&self, files: &[PathBuf], workspace: &Workspace) -> Option<History> {
        let store = self.is_named.then(|| Store::new(workspace.machine()))?;
        let mut calls = Vec::from_iter(self.calls().into_iter().map(|(began, end)| Call { began, end }));
        calls.retain(|call| files.iter().any(|file| call.covers(file)));
        let ids = BTreeSet::from_iter(calls.iter().map(|call| call.began.copy).filter(|&id| id != 0));
        let records = ids.into_iter().map(|id| Some((id, store.record(id).ok()?))).collect::<Option<_>>()?;
        Some(History { calls, records })
    }

    /// Whether the session's own calls have made all the work in these files.
    pub(super) fn has_made(&self, files: &[PathBuf], workspace: &Workspace) -> bool {
        self.history(files, workspace).is_some_and(|history| {
            let sightings = history.sightings(files);
            files.iter().all(|file| history.has_made(file, &sightings, workspace))
        })
    }

    /// Those of these files that a program of the session has made from nothing, and that no call has named.
    pub(super) fn made_by_programs(&self, files: &[&Kept], workspace: &Workspace) -> BTreeSet<PathBuf> {
        let paths = Vec::from_iter(files.iter().map(|kept| kept.path.0.clone()));
        let Some(history) = (!paths.is_empty()).then(|| self.history(&paths, workspace)).flatten() else {
            return BTreeSet::new();
        };
        let sightings = history.sightings(&paths);
        let is_made = |kept: &&&Kept| {
            let made_it = |call: &Call| {
                call.began.call != self.call
                    && kept.stamp().is_some_and(|stamp| call.ran_at(stamp.made))
                    && (call.covers(&kept.path) && !call.names(&kept.path))
                    && !kept.path.ancestors().any(|it| sightings.contains_key(&(call.began.copy, it)))
            };
            history.calls.iter().any(made_it)
        };
        files.iter().filter(is_made).map(|kept| kept.path.0.clone()).collect()
    }

    /// Those of the files that are its own so surely that they may go without a copy. The call that last
    /// wrote each must have named it, or have been brief.
    pub(super) fn surely_made(&self, files: &[PathBuf], workspace: &Workspace) -> Vec<PathBuf> {
        let Some(history) = self.history(files, workspace) else { return Vec::new() };
        let sightings = history.sightings(files);
        let is_own = |file: &&PathBuf| {
            let wrote_it = |call: &Call, stamp: Stamp| {
                call.began.call != self.call
                    && call.ran_at(stamp.made)
                    && (call.names(file) || call.was_brief())
            };
            Stamp::at(file).is_some_and(|stamp| history.calls.iter().any(|call| wrote_it(call, stamp)))
                && history.has_made(file, &sightings, workspace)
        };
        files.iter().filter(is_own).cloned().collect()
    }
}
