//! Finding the files in which people define their agents.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// How many levels of subfolders are searched.
const DEEPEST: usize = 7;

/// The files at or below `place` with this extension, in the order of their names. Links are
/// followed, since people keep such files with their dotfiles.
pub fn below(place: &Path, extension: &str) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(place).follow_links(true).max_depth(DEEPEST).sort_by_file_name();
    let paths = entries.into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(move |path| path.extension().is_some_and(|end| end == extension))
}
