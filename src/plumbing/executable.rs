//! Finds programs by their names.

use std::path::{Path, PathBuf};

use super::{Machine, system};

pub fn on_path(name: &str, machine: &Machine) -> Option<PathBuf> {
    find(name, std::env::split_paths(&machine.var("PATH")?).filter(|folder| folder.is_absolute()))
}

pub fn find(name: &str, folders: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    let files =
        |folder: PathBuf| system::PROGRAM_ENDINGS.iter().map(move |end| folder.join(format!("{name}{end}")));
    folders.into_iter().flat_map(files).find(|file| is_executable(file))
}

pub fn is_executable(file: &Path) -> bool {
    file.metadata().is_ok_and(|metadata| system::is_executable(&metadata))
}
