//! Turns a path as git prints it into the path as the disk lists it.
//!
//! On macOS git prints `ü` as one character, while the disk keeps it as it was typed, often as `u` and a
//! combining mark. Git's index may also have a name in another case than the disk. Both spellings open
//! the same file there, but they do not compare as equal.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use unicode_normalization::char::{canonical_combining_class, decompose_canonical};

use crate::plumbing::{sort_by_key, system::IGNORES_CASE};

#[derive(Default)]
pub struct Spellings {
    /// The names in each folder that has been listed, by their plain forms.
    folders: RefCell<BTreeMap<PathBuf, BTreeMap<String, Vec<OsString>>>>,
}

/// The form that all spellings of one name share: each letter, and then its marks in a fixed order.
///
/// The crate's `nfd` gives the same, but links 60 KB of tables for other forms.
fn plain_form(name: &OsStr) -> String {
    let mut parts = Vec::new();
    name.to_string_lossy().chars().for_each(|letter| decompose_canonical(letter, |part| parts.push(part)));
    for marks in parts.split_mut(|part| canonical_combining_class(*part) == 0) {
        sort_by_key(marks, |mark| canonical_combining_class(*mark));
    }
    let decomposed = String::from_iter(parts);
    if IGNORES_CASE { decomposed.to_lowercase() } else { decomposed }
}

impl Spellings {
    pub fn on_disk(&self, root: &Path, relative: &Path) -> PathBuf {
        if !IGNORES_CASE && relative.as_os_str().is_ascii() {
            return root.join(relative);
        }
        relative.iter().fold(root.to_path_buf(), |folder, name| folder.join(self.name_in(&folder, name)))
    }

    fn name_in(&self, folder: &Path, name: &OsStr) -> OsString {
        let mut folders = self.folders.borrow_mut();
        let listed = folders.entry(folder.into()).or_insert_with(|| list(folder));
        // A folder that has the name in several spellings tells them apart, and then so does git.
        match listed.get(&plain_form(name)).map(Vec::as_slice) {
            Some([only]) if name.to_str().is_some() => only.clone(),
            _ => name.into(),
        }
    }
}

fn list(folder: &Path) -> BTreeMap<String, Vec<OsString>> {
    let mut names = BTreeMap::<String, Vec<OsString>>::new();
    for name in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()) {
        names.entry(plain_form(&name)).or_default().push(name);
    }
    names
}

#[cfg(test)]
mod tests {
    use unicode_normalization::UnicodeNormalization;

    use super::*;

    #[test]
    fn the_plain_form_is_unicodes_decomposed_one() {
        for name in
            ["entw\u{fc}rfe", "vi\u{1ec7}t", "vi\u{ea}\u{323}t", "e\u{302}\u{323}", "\u{d55c}", "\u{fb01}le"]
        {
            assert_eq!(plain_form(name.as_ref()), String::from_iter(name.nfd()), "{name}");
        }
    }
}
