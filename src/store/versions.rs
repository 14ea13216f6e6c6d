//! Chooses which of a file's versions a person means by `sekisho restore FILE`: the one that was destroyed.

use std::collections::BTreeSet;

use super::item::{Ending, FileState, Item, Kind, Part};
use super::{Stamp, Store};
use crate::workspace::Workspace;
use crate::workspace::databases::{HEADER, bytes_in_use, start_of};

/// Two versions are compared by this much of their starts.
const COMPARED: usize = 1 << 20;

/// What happened to a version. The worst comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Damage {
    Edited,
    /// What came next had less than half of its lines.
    Overwritten,
    /// It was removed, emptied or reset to the last commit, or it is a database that was made anew.
    Lost,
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
            self.0.last().is_some_and(|newer| newer.is_same_as(&item) && !newer.source.is_by_restore);
        if !(is_unchanged && is_repeated) || item.source.is_by_restore {
            self.0.push(item);
        }
    }

    /// The most badly damaged version, and of those the newest. It is the present one if that has come back already.
    pub fn choose(&self, store: &Store, workspace: &Workspace) -> Option<(&Item, Damage)> {
        let all = &self.0;
        let is_present = Vec::from_iter(all.iter().map(|item| item.state(workspace) == FileState::Same));
        let by_calls = || (0..all.len()).filter(|&index| !all[index].source.is_by_restore);

        // What a restore has replaced is no version to go back to, or each restore would undo the one before.
        let last_restore = all.iter().position(|item| item.source.is_by_restore).unwrap_or(all.len());
        let candidates: Vec<usize> = if (0..last_restore).any(|index| !is_present[index]) {
            (0..last_restore).collect()
        } else if let Some(restored) = by_calls().find(|&index| index > last_restore && is_present[index]) {
            return Some((&all[restored], Damage::Lost));
        } else if by_calls().next().is_some() {
            by_calls().collect()
        } else {
            (0..all.len()).collect()
        };

        let ranked = candidates.into_iter().rev().map(|index| {
            let has_come_back =
                !is_present[index] && all[..index].iter().any(|newer| newer.is_same_as(&all[index]));
            let damage = if has_come_back { Damage::Edited } else { self.damage(index, store, workspace) };
            let (is_whole, has_contents) = (all[index].missing.is_none(), all[index].size() > 0);
            (index, (is_whole, has_contents, damage, damage != Damage::Edited || !is_present[index]))
        });
        ranked.max_by_key(|(_, rank)| *rank).map(|(index, (_, _, damage, _))| (&all[index], damage))
    }

    fn damage(&self, index: usize, store: &Store, workspace: &Workspace) -> Damage {
        let item = &self.0[index];
        if item.was_destroyed() {
            return Damage::Lost;
        }
        let Some(main) = item.main() else {
            return if item.state(workspace) == FileState::Gone { Damage::Lost } else { Damage::Edited };
        };
        // The host may not have reported the call's end, or a background job did it later.
        let next = self.0[..index].last().and_then(Item::main).map(|part| &part.kept);
        let next_size =
            next.map_or_else(|| Stamp::at(&item.path).map_or(0, |it| it.size), |kept| kept.size());
        let starts = |length| {
            let next =
                next.map_or_else(|| start_of(&item.path, length), |it| store.start_of(&it.content, length));
            (store.start_of(&main.kept.content, length), next)
        };
        if next_size == 0 && (main.kept.size() > 0 || Stamp::at(&item.path).is_none()) {
            return Damage::Lost;
        }
        let (header, next_header) = starts(HEADER);
        if let (Some(before), after) = (bytes_in_use(&header), bytes_in_use(&next_header)) {
            return if after.unwrap_or(0) < before / 2 { Damage::Lost } else { Damage::Edited };
        }
        let (start, next_start) = starts(COMPARED);
        // A rewrite that was committed afterwards was meant.
        match keeps_most_lines(&start, &next_start) || item.is_committed_since(1, workspace) {
            true => Damage::Edited,
            false => Damage::Overwritten,
        }
    }

    /// The copies that have another version than `chosen` and than the present one, each version once.
    pub fn other_ids(&self, chosen: &Item, workspace: &Workspace) -> Vec<u64> {
        let mut others: Vec<&Item> = Vec::new();
        for item in self.0.iter().filter(|item| !item.is_same_as(chosen) && item.missing.is_none()) {
            if !others.iter().any(|other| other.is_same_as(item)) && item.state(workspace) != FileState::Same
            {
                others.push(item);
            }
        }
        others.iter().map(|item| item.source.id).collect()
    }
}

fn keeps_most_lines(before: &[u8], after: &[u8]) -> bool {
    fn lines(text: &[u8]) -> BTreeSet<&[u8]> {
        text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
    }
    let before = lines(before);
    2 * before.intersection(&lines(after)).count() >= before.len()
}

impl Item {
    /// Whether the call that followed the copy is known to have destroyed it.
    pub(super) fn was_destroyed(&self) -> bool {
        let is_lost = |part: &Part| match part.ending {
            Ending::Removed => true,
            Ending::Changed(stamp) => stamp.size == 0 && part.kept.size() > 0,
            Ending::NotReported | Ending::Untouched => false,
        };
        // A database removes some of its own files as it works.
        self.parts.iter().any(|part| part.was_destroyed)
            || self.main().is_some_and(is_lost)
            || (matches!(self.kind, Kind::Folder(_)) && self.parts.iter().all(is_lost))
    }

    /// Whether a commit has changed the file from this many `seconds` after the copy on.
    pub(super) fn is_committed_since(&self, seconds: u64, workspace: &Workspace) -> bool {
        let since = self.source.time.milliseconds() / 1_000 + seconds;
        let committed =
            workspace.repository(&self.path).and_then(|it| it.changed_by_commits_since(since).ok());
        committed.is_some_and(|files| files.contains(&self.path))
    }
}
