//! Turns a path as git prints it into the path as the disk lists it.
//!
//! On macOS git prints `ü` as one character, while the disk keeps it as it was typed, often as `u` and a
//! combining mark. Git's index may also have a name in another case than the disk. Both spellings open
//! the same file there, but they do not compare as equal.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::plumbing::system::IGNORES_CASE;

#[derive(Default)]
pub struct Spellings {
    /// The names in each folder that has been listed, by their plain forms.
    folders: RefCell<BTreeMap<PathBuf, BTreeMap<String, Vec<OsString>>>>,
}

/// The form that all spellings of one name share.
fn plain_form(name: &OsStr) -> String {
    let composed: String = name.to_string_lossy().nfc().collect();
    if IGNORES_CASE { composed.to_lowercase() } else { composed }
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
