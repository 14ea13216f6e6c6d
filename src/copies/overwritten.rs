//! Finds the losses that look like an edit or a move: a text, a photo or an archive that a program has written over, an
//! edit that a script has discarded before its commit, and a file that another was moved onto.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::Recorder;
use super::commits::tips;
use super::compare::Comparison;
use super::ref_changes::FoundInRepository;
use crate::plumbing::{Names, set_of};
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

fn is_text(version: &Version) -> bool {
    version.role == Role::Work && (1..=MAX_TEXT as u64).contains(&version.size())
}

/// Whether a file that starts with these bytes is of gzip, zip, xz, zstd, bzip2, 7-Zip or tar.
fn is_archive(start: &[u8]) -> bool {
    const SIGNS: [&[u8]; 6] =
        [b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh9", b"7z\xbc\xaf"];
    SIGNS.iter().any(|sign| start.starts_with(sign)) || start.get(257..262) == Some(b"ustar")
}

/// Whether it is a JPEG with a camera's notes, or a HEIC. A plot or a screenshot is neither.
fn is_photo(start: &[u8]) -> bool {
    let has = |sign: &[u8]| memchr::memmem::find(&start[..start.len().min(64)], sign).is_some();
    (start.starts_with(b"\xff\xd8") && has(b"Exif")) || has(b"ftypheic")
}

/// Whether the new version of a file is hardly a later state of the old one. Each is given by its start and its size.
fn is_unrelated(change: &Change, (old, old_size): (&[u8], u64), (new, new_size): (&[u8], u64)) -> bool {
    // In `tar czf notes.md more.md`, the archive's name is missing.
    let is_named_as_archive =
        Names("*.tar* *.t?z *.?z *.zip *.bz2 *.zst").has(&change.path.to_string_lossy());
    let has_become_archive = is_archive(new) && !is_archive(old) && !is_named_as_archive;
    let is_utf16 = old.starts_with(b"\xff\xfe") || old.starts_with(b"\xfe\xff");
    let is_plain = !new.contains(&0) && new.utf8_chunks().count() <= 1;
    let has_become_text = old.contains(&0) && !is_utf16 && is_plain;
    // What is made again, such as a plot or a package, keeps its kind and about its size.
    let has_lost_most = 2 * new_size < old_size && (is_archive(new) || is_photo(old) || has_become_text);
    has_become_archive || (has_lost_most && !change.is_by_name)
}

impl Recorder<'_> {
    /// Marks the person's files that something unrelated has taken the place of, such as an error page or a thumbnail.
    pub(super) fn mark_data_written_over(&self, changes: &mut [Change]) {
        const START: usize = 512;
        let contents = HashSet::<_>::from_iter(changes.iter().filter_map(|it| it.after.version()?.content()));
        let lost_version = |change: &Change| {
            let (old, new) = change.before.kept().zip(change.after.version())?;
            let is_lost = !old.is_output()
                && !old.is_database
                && old.content().is_some_and(|content| content.size > 0 && !contents.contains(&content))
                && is_unrelated(
                    change,
                    (&self.store.start_of_version(old, START), old.size()),
                    (&start_of(&change.path, START), new.stamp.size),
                )
                && !self.store.is_in_last_commit(old, &change.path, self.worth.workspace);
            is_lost.then(|| (change.path.0.clone(), old.clone()))
        };
        let edited =
            changes.iter().filter(|it| it.aftermath == Aftermath::Edited && it.before.kept().is_some());
        let lost = edited.take(MAX_FILES).filter_map(lost_version).collect();
        self.mark_as_replaced(lost, changes);
    }

    /// A report that one of the session's programs has made is for the next one to replace.
    fn mark_as_replaced(&self, lost: Vec<(PathBuf, Version)>, changes: &mut [Change]) {
        let mut paths = set_of(lost.iter().map(|(path, _)| path.clone()));
        self.makers(lost).keys().for_each(|own| _ = paths.remove(own));
        for change in changes.iter_mut().filter(|it| !it.is_of_staged_version() && paths.contains(&it.path.0))
        {
            change.aftermath = Aftermath::Destroyed(Harm::Replaced);
            change.is_by_name = false;
        }
    }

    /// A script may discard a file's edits, and then commit other changes to it. So a file counts as committed only
    /// if some of the words that its edits had brought are on the disk or in the new commits.
    pub(super) fn take_out_discarded(
        &self,
        found: &mut FoundInRepository,
        comparison: &Comparison,
        changes: &[Change],
    ) {
        let is_reset = |it: &&Change| {
            matches!(it.after, PathState::Committed(_)) && found.committed.contains(&it.path.0)
        };
        let with_text = |change: &Change| {
            let old = change.before.kept().filter(|old| is_text(old))?;
            let text = self.store.start_of_version(old, MAX_TEXT);
            Some((change.path.to_str()?.to_owned(), text)).filter(|(_, text)| !text.contains(&0))
        };
        let reset = Vec::from_iter(changes.iter().filter(is_reset).filter_map(with_text).take(MAX_FILES));
        let repository = self.worth.workspace.open(&found.change.root);
        let patches = || {
            let old_tips = tips(&comparison.before.history()?.refs, &found.change.before.head);
            let new_tips = tips(&comparison.after.history()?.refs, &found.change.after.as_ref()?.head);
            let files = Vec::from_iter(reset.iter().map(|(file, _)| file.as_str()));
            repository.new_patches(&old_tips, &new_tips, &files).ok()
        };
        // The patch of a file that git-crypt or Git LFS holds shows none of its words.
        let is_plain = |it: &Vec<u8>| !it.contains(&0) && memchr::memmem::find(it, b"oid sha256:").is_none();
        let Some(patches) = (!reset.is_empty()).then(patches).flatten().filter(is_plain) else { return };
        let in_patches = words(&patches);
        let old_commit = found.change.before.head.commit.as_deref().unwrap_or_default();
        for (file, text) in &reset {
            let file = Path::new(file);
            let on_disk = start_of(file, 4 * MAX_TEXT);
            let lost = &(&words(text) - &in_patches) - &words(&on_disk);
            let Some(Ok(committed)) = (lost.len() > 1).then(|| repository.file_in(old_commit, file)) else {
                continue;
            };
            let own = &words(text) - &words(&committed);
            if own.len() > 1 && 5 * own.intersection(&lost).count() >= 4 * own.len() {
                found.committed.remove(file);
            }
        }
    }

    /// Marks the person's texts of which a program has left next to nothing, as `tar xf old.tar` or a scaffolder may.
    /// `committed` has the files that the call's commits and stashes have taken in.
    pub(super) fn mark_texts_written_over(&self, changes: &mut [Change], committed: &BTreeSet<PathBuf>) {
        let is_edited = |change: &&Change| {
            change.aftermath == Aftermath::Edited
                && !change.is_by_name
                && change.after.version().is_some()
                && !committed.contains(&change.path.0)
        };
        let edited = changes.iter().filter(is_edited);
        let edited = edited.filter_map(|it| Some((&it.path.0, it.before.kept().filter(|old| is_text(old))?)));
        let lost = edited.take(MAX_FILES).filter(|(path, old)| self.has_lost_its_words(path, old, changes));
        let lost = lost.map(|(path, old)| (path.clone(), old.clone())).collect();
        self.mark_as_replaced(lost, changes);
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
        if lost.len() < FEW_WORDS || 5 * lost.len() < 4 * own.len() {
            return false;
        }
        // A script may have split the file, or have renamed it and made another in its place.
        let has_taken_the_words = |new_file: &Change| {
            let text = start_of(&new_file.path, MAX_TEXT);
            let moved = words(&text);
            // Any two texts share some words.
            2 * lost.iter().filter(|word| moved.contains(*word)).count() >= lost.len()
        };
        let new_files = changes.iter().filter(|it| it.before == PathState::Absent && it.matters());
        !new_files.take(MAX_FILES).any(has_taken_the_words)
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
