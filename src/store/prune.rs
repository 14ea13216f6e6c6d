//! Keeps the store within its bounds. Copies that add nothing but output go first, and then the oldest.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Content, Kept, Record, Role, Store, Tally, on_disk};
use crate::plumbing::{state, time::Time};

const HOUR: Duration = Duration::from_secs(3_600);

fn size(file: &Path) -> u64 {
    file.metadata().map_or(0, |file| on_disk(file.len()))
}

fn hashes_of<'a>(files: impl Iterator<Item = &'a Kept>) -> BTreeSet<&'a str> {
    let hash = |kept: &'a Kept| {
        if let Content::File { hash, .. } = &kept.content { Some(hash.as_str()) } else { None }
    };
    files.filter_map(hash).collect()
}

impl Store {
    /// Prunes if the store is too large, and otherwise now and then. The newest copy always stays.
    pub fn prune_if_due(&self, tally: Tally, life: Duration, max_total: u64) -> io::Result<()> {
        let now = Time::now();
        if tally.bytes <= max_total && now < tally.pruned.plus(6 * HOUR) && tally.pruned <= now {
            return Ok(());
        }
        let lock = self.open_lock()?;
        match tally.bytes > max_total {
            true => state::wait_for(|| lock.try_lock())?,
            false if lock.try_lock().is_ok() => {}
            false => return Ok(()),
        }
        if self.count(|_| {})?.bytes <= max_total && tally.bytes > max_total {
            // Another call has pruned meanwhile.
            return Ok(());
        }
        let is_old = |file: &Path| {
            file.metadata().and_then(|it| it.modified()).is_ok_and(|it| Time::from(it).plus(life) < now)
        };
        let mut doomed = self.list("drafts")?;
        let (old_notes, notes): (Vec<_>, Vec<_>) =
            [self.list("latest")?, self.list("sessions")?].concat().into_iter().partition(|it| is_old(it));
        doomed.extend(old_notes);

        let mut unused: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
        for object in self.list("objects")? {
            unused
                .entry(object.file_stem().unwrap_or_default().to_string_lossy().into())
                .or_default()
                .push(object);
        }
        // Some room is made at once, so that the next call need not prune again.
        let (mut bytes, most, mut is_full) =
            (notes.iter().map(|it| size(it)).sum::<u64>(), max_total / 10 * 8, false);
        let mut output = 0;
        for (index, id) in self.ids()?.into_iter().enumerate() {
            let file = self.record_file(id);
            // A record that is damaged needs no content, but one that cannot be read just now may.
            let record = Record::parse(id, &fs::read(&file)?).ok();
            let is_over =
                record.as_ref().map_or_else(|| is_old(&file), |record| record.time.plus(life) < now);
            let files = record.map_or(Vec::new(), |record| record.files);
            let hashes = hashes_of(files.iter());
            let space = |hashes: &BTreeSet<&str>| {
                hashes.iter().filter_map(|it| unused.get(*it)).flatten().map(|it| size(it)).sum::<u64>()
            };
            let work = space(&hashes_of(files.iter().filter(|kept| kept.role != Role::Spare)));
            let (more, more_output) = (size(&file) + space(&hashes), space(&hashes) - work);
            // Each `rm -rf dist` keeps a build. Those must not push out the only copy of a note.
            let is_surplus = work == 0 && more_output > 0 && output + more_output > most / 4;
            is_full |= index > 0 && !is_surplus && bytes + more > most;
            if is_full || (index > 0 && (is_over || is_surplus)) {
                fs::remove_file(file)?;
            } else {
                (bytes, output) = (bytes + more, output + more_output);
                hashes.iter().for_each(|hash| _ = unused.remove(*hash));
            }
        }
        // Contents go last, so that a kill leaves no record without them.
        doomed.into_iter().chain(unused.into_values().flatten()).try_for_each(fs::remove_file)?;
        self.count(|tally| (tally.bytes, tally.pruned) = (bytes, now)).map(drop)
    }
}
