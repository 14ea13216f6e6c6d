//! Finds the losses that look like an edit or a move: a text that a program has written over, and a file that
//! another was moved onto.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::Recorder;
use crate::store::{Aftermath, Began, Change, Harm, PathState, Role, Version};
use crate::workspace::databases::start_of;

/// A larger file is data, and not a text that a person has typed.
const MAX_TEXT: usize = 256 << 10;
/// With fewer uncommitted words than this, an ordinary edit may well replace them all.
const FEW_WORDS: usize = 12;
/// No more files of one call are read.
const MAX_FILES: usize = 200;

/// Formatters change quotes, spaces and line ends, and generators change numbers. Neither changes the words.
fn words(text: &[u8]) -> HashSet<&[u8]> {
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    text.split(|byte| !is_letter(byte)).filter(|word| word.len() >= 3).collect()
}

impl Recorder<'_> {
    /// Marks the person's texts of which a program has left next to nothing, as `tar xf old.tar` or a scaffolder may.
    /// `committed` has the files that the call's commits and stashes have taken in.
    pub(super) fn mark_texts_written_over(&self, changes: &mut [Change], committed: &BTreeSet<PathBuf>) {
        let is_edited = |change: &&Change| {
            change.aftermath == Aftermath::Edited
                && !change.is_by_name
                && change.after.version().is_some()
                && !committed.contains(&change.path.0)
        };
        let is_text = |old: &Version| old.role == Role::Work && (1..=MAX_TEXT as u64).contains(&old.size());
        let edited = changes.iter().filter(is_edited);
        let edited = edited.filter_map(|it| Some((&it.path.0, it.before.kept().filter(|old| is_text(old))?)));
        let lost = edited.take(MAX_FILES).filter(|(path, old)| self.has_lost_its_words(path, old, changes));
        let lost = Vec::from_iter(lost.map(|(path, old)| (path.clone(), old.clone())));
        let mut paths = BTreeSet::from_iter(lost.iter().map(|(path, _)| path.clone()));
        // A report that one of the session's programs has made is for the next one to replace.
        self.makers(lost).keys().for_each(|own| _ = paths.remove(own));
        for change in changes.iter_mut().filter(|it| !it.is_of_staged_version() && paths.contains(&it.path.0))
        {
            change.aftermath = Aftermath::Destroyed(Harm::Replaced);
        }
    }

    /// Whether nearly all words that only the `old` version had are gone, from the file and from the call's other files.
    fn has_lost_its_words(&self, path: &Path, old: &Version, changes: &[Change]) -> bool {
        let old = self.store.start_of_version(old, MAX_TEXT);
        let new = start_of(path, 4 * MAX_TEXT);
        let mut own = words(&old);
        let mut lost = &own - &words(&new);
        if old.contains(&0) || lost.len() < FEW_WORDS {
            return false;
        }
        let workspace = self.worth.workspace;
        if workspace.repository(path).is_some_and(|it| !it.has_time_to_spare()) {
            return false;
        }
        let in_git = workspace.committed_text(path).unwrap_or_default();
        let in_git = words(in_git.as_bytes());
        own.retain(|word| !in_git.contains(word));
        lost.retain(|word| !in_git.contains(word));
        let is_most = |lost: &HashSet<&[u8]>| lost.len() >= FEW_WORDS && 5 * lost.len() >= 4 * own.len();
        // A script may have split the file, or have renamed it and made another in its place.
        let new_files = changes.iter().filter(|it| it.before == PathState::Absent && it.matters());
        for new_file in new_files.take(MAX_FILES) {
            if is_most(&lost) {
                let text = start_of(&new_file.path, MAX_TEXT);
                let moved = words(&text);
                // Any two texts share some words.
                if 2 * lost.iter().filter(|word| moved.contains(*word)).count() >= lost.len() {
                    return false;
                }
            }
        }
        is_most(&lost)
    }

    /// Marks the files that were moved to the same place as others, as `find . -exec mv {} all \;` does with equal names.
    pub(super) fn mark_files_moved_onto(&self, changes: &mut [Change], began: &Began) {
        // Where a loop or a search takes a file is not known beforehand.
        let has_left_for_somewhere = |change: &Change| {
            let is_unknown =
                |places: Vec<PathBuf>| !places.is_empty() && !places.iter().any(|it| it.exists());
            change.after == PathState::Absent
                && change.before.kept().is_some_and(|old| !old.is_output())
                && began.arrivals(&change.path).is_none_or(is_unknown)
        };
        if began.moves.len() < 2 {
            return;
        }
        let arrived =
            Vec::from_iter(changes.iter().filter_map(|it| it.after.version()).map(Version::content));
        let has_arrived =
            |change: &Change| change.before.kept().is_some_and(|old| arrived.contains(&old.content()));
        let (found, missing): (Vec<_>, Vec<_>) =
            changes.iter_mut().filter(|it| has_left_for_somewhere(it)).partition(|it| has_arrived(it));
        // If none is in sight, they have all gone elsewhere. If as many are new, the others were edited on the way.
        if found.is_empty() || found.len() + missing.len() <= arrived.len() {
            return;
        }
        let is_in_git = |change: &Change| {
            let old = change.before.version();
            old.is_some_and(|old| self.store.is_in_last_commit(old, &change.path, self.worth.workspace))
        };
        for change in missing.into_iter().filter(|it| !is_in_git(it)) {
            change.aftermath = Aftermath::Destroyed(Harm::Removed);
            // The call only said that it moves the file.
            change.is_by_name = false;
        }
    }
}
