//! Chooses which of a file's versions a person means by `sekisho restore FILE`: the one that was destroyed.

use super::item::{Ending, FileState, Item, Kind, Part};
use crate::store::{Role, Stamp, Store};
use crate::workspace::Workspace;
use crate::workspace::databases::{SideFile, bytes_in_use_at, database_of};

/// What happened to a version. The worst comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Damage {
    Edited,
    Moved,
    /// What came next had less than half of its lines, or a call discarded its changes by name.
    Overwritten,
    /// It was removed or emptied, a program reset it, or it is a database that lost most of its rows.
    Lost,
}

/// One version that a restore could choose.
struct Candidate<'a> {
    item: &'a Item,
    damage: Damage,
    /// Its size or, for a SQLite database, the size of the pages in use.
    data: u64,
}

impl Candidate<'_> {
    /// Whether this version is wanted rather than an `older` one. A destroyed version stays the wanted one until
    /// real work has followed it: the empty tables of a new database are none, and a longer draft is.
    fn supersedes(&self, older: &Self, store: &Store, workspace: &Workspace) -> bool {
        let is_comparable = self.data.saturating_mul(2) >= older.data;
        let is_work = match self.damage {
            _ if older.damage <= Damage::Moved => return true,
            Damage::Lost | Damage::Moved => is_comparable || !self.item.is_database(),
            Damage::Overwritten => is_comparable,
            Damage::Edited => self.data > older.data,
        };
        is_work
            && !self
                .item
                .main()
                .is_some_and(|main| store.is_in_last_commit(&main.version, &main.path, workspace))
    }
}

/// All that the copies hold of one file or database, the newest first.
#[derive(Default)]
pub struct Versions(pub Vec<Item>);

impl Versions {
    /// Adds the version of an older copy, unless that says nothing new.
    pub fn add_older(&mut self, item: Item) {
        let is_unchanged =
            item.parts.iter().all(|it| matches!(it.ending, Ending::NotReported | Ending::Untouched));
        let is_repeated =
            self.0.last().is_some_and(|newer| newer.is_same_as(&item) && !newer.origin.is_by_restore);
        if !(is_unchanged && is_repeated) || item.origin.is_by_restore {
            self.0.push(item);
        }
    }

    /// The version that was destroyed, or else the one before the last edit. That is the present one if it has
    /// come back already.
    pub fn choose(&self, store: &Store, workspace: &Workspace) -> Option<(&Item, Damage)> {
        let all = &self.0;
        let is_present =
            Vec::from_iter(all.iter().map(|item| item.state(store, workspace) == FileState::Same));
        let by_calls = || (0..all.len()).filter(|&index| !all[index].origin.is_by_restore);

        // What a restore has replaced is no version to go back to, or each restore would undo the one before.
        let last_restore = all.iter().position(|item| item.origin.is_by_restore).unwrap_or(all.len());
        let candidates: Vec<usize> = if (0..last_restore).any(|index| !is_present[index]) {
            (0..last_restore).collect()
        } else if let Some(restored) = by_calls().find(|&index| index > last_restore && is_present[index]) {
            return Some((&all[restored], Damage::Lost));
        } else if by_calls().next().is_some() {
            by_calls().collect()
        } else {
            (0..all.len()).collect()
        };

        let candidate = |index: usize| {
            let item = &all[index];
            let has_come_back = !is_present[index] && all[..index].iter().any(|newer| newer.is_same_as(item));
            let damage = if has_come_back { Damage::Edited } else { self.damage(index, store, workspace) };
            let is_of_use =
                item.missing.is_none() && item.size() > 0 && (damage != Damage::Edited || !is_present[index]);
            is_of_use.then(|| Candidate {
                item,
                damage,
                data: item.bytes_in_use(store).unwrap_or(item.size()),
            })
        };
        let oldest_first = candidates.iter().rev().filter_map(|&index| candidate(index));
        let chosen = oldest_first
            .reduce(|older, newer| if newer.supersedes(&older, store, workspace) { newer } else { older });
        let newest = || candidates.first().map(|&index| (&all[index], self.damage(index, store, workspace)));
        chosen.map(|it| (it.item, it.damage)).or_else(newest)
    }

    fn damage(&self, index: usize, store: &Store, workspace: &Workspace) -> Damage {
        let item = &self.0[index];
        let Some(main) = item.main() else {
            let is_lost = item.was_destroyed() || item.state(store, workspace) == FileState::Gone;
            return if is_lost { Damage::Lost } else { Damage::Edited };
        };
        match main.ending {
            Ending::Moved => return Damage::Moved,
            Ending::Changed(Stamp { size: 1.., .. }) | Ending::Reset
                if main.was_destroyed && main.version.role == Role::Named && !item.is_database() =>
            {
                return Damage::Overwritten;
            }
            _ if item.was_destroyed() => return Damage::Lost,
            _ => {}
        }

        // The host may not have reported the call's end, or a background job did it later.
        let next = self.0[..index].last().filter(|it| it.main().is_some());
        let next_size = next.map_or_else(|| Stamp::at(&item.path).map_or(0, |it| it.size), Item::size);
        if next_size == 0 && (main.version.size() > 0 || Stamp::at(&item.path).is_none()) {
            return Damage::Lost;
        }
        if let Some(before) = item.bytes_in_use(store) {
            let after = next.map_or_else(|| bytes_in_use_at(&item.path), |it| it.bytes_in_use(store));
            return if after.unwrap_or(0) < before / 2 { Damage::Lost } else { Damage::Edited };
        }
        let next = next.and_then(Item::main).map(|part| &part.version);
        // A rewrite that was committed afterwards was meant.
        match store.keeps_most_lines(&main.version, next, &main.path) || item.is_committed_since(1, workspace)
        {
            true => Damage::Edited,
            false => Damage::Overwritten,
        }
    }

    /// The copies that have another version than `chosen` and than the present one, each version once.
    pub fn other_ids(&self, chosen: &Item, store: &Store, workspace: &Workspace) -> Vec<u64> {
        let mut others: Vec<&Item> = Vec::new();
        for item in self.0.iter().filter(|item| !item.is_same_as(chosen) && item.missing.is_none()) {
            if !others.iter().any(|other| other.is_same_as(item))
                && item.state(store, workspace) != FileState::Same
            {
                others.push(item);
            }
        }
        others.iter().map(|item| item.origin.id).collect()
    }
}

impl Item {
    fn bytes_in_use(&self, store: &Store) -> Option<u64> {
        let is_log = |part: &&Part| matches!(database_of(&part.path), Some((_, SideFile::Log)));
        store.bytes_in_use(&self.main()?.version, self.parts.iter().find(is_log).map(|part| &part.version))
    }

    /// Whether the call that followed the copy is known to have destroyed it.
    pub(super) fn was_destroyed(&self) -> bool {
        let is_lost = |part: &Part| match part.ending {
            Ending::Removed => true,
            Ending::Changed(stamp) => stamp.size == 0 && part.version.size() > 0,
            Ending::NotReported | Ending::Untouched | Ending::Reset | Ending::Moved => false,
        };
        // A database removes some of its own files as it works.
        self.parts.iter().any(|part| part.was_destroyed)
            || self.main().is_some_and(is_lost)
            || (matches!(self.kind, Kind::Folder(_)) && self.parts.iter().all(is_lost))
    }

    /// Whether a commit has changed the file from this many `seconds` after the copy on.
    pub(super) fn is_committed_since(&self, seconds: u64, workspace: &Workspace) -> bool {
        let since = self.origin.time.milliseconds() / 1_000 + seconds;
        let committed =
            workspace.repository(&self.path).and_then(|it| it.changed_by_commits_since(since).ok());
        committed.is_some_and(|files| files.contains(&self.path))
    }
}
