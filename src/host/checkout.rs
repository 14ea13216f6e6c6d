//! The git checkout that a host started in, read from the disk because this runs on every call.

use std::fs::File;
use std::io::{BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::workspace::{linked_folder, store_of};

/// The git root at or above a folder, where hosts stop looking for settings. Outside git it is the folder itself.
pub fn root(start: &Path) -> &Path {
    enclosing(start).unwrap_or(start)
}

pub fn enclosing(start: &Path) -> Option<&Path> {
    start.ancestors().find(|folder| folder.join(".git").exists())
}

/// The main checkout, if `root` is a worktree that is linked to one.
pub fn main_of(root: &Path) -> Option<PathBuf> {
    let store = linked_folder(root).map(|_| store_of(root))?;
    store.parent().filter(|_| store.ends_with(".git")).map(Into::into)
}

/// Whether a file may have come with the clone. If git's index cannot be read, it may have.
pub fn may_track(file: &Path) -> bool {
    let Some(folder) = file.parent() else { return true };
    let Some(root) = enclosing(folder.parent().unwrap_or(folder)) else { return false };
    let git = linked_folder(root).unwrap_or_else(|| root.join(".git"));
    // The file's folder is itself an entry where it is a link or a submodule.
    let names =
        [folder, file].map(|path| path.strip_prefix(root).unwrap_or(path).as_os_str().as_encoded_bytes());
    match File::open(git.join("index")) {
        Ok(index) => lists(BufReader::new(index), names).unwrap_or(true),
        Err(error) => error.kind() != ErrorKind::NotFound,
    }
}

/// Whether git's index lists one of `names`. Nothing unless it is of version 2 or 3, with SHA-1 ids. The entries are
/// sorted, so reading ends early.
fn lists(mut index: impl Read, names: [&[u8]; 2]) -> Option<bool> {
    let mut header = [0; 12];
    index.read_exact(&mut header).ok()?;
    let [b'D', b'I', b'R', b'C', 0, 0, 0, 2 | 3, count @ ..] = header else { return None };
    let mut name = Vec::new();
    for _ in 0..u32::from_be_bytes(count) {
        let mut fixed = [0; 62];
        index.read_exact(&mut fixed).ok()?;
        let flags = usize::from(u16::from_be_bytes([fixed[60], fixed[61]]));
        let extended = if flags & 0x4000 == 0 { 0 } else { 2 };
        let length = flags & 0xfff;
        name.resize(((62 + extended + length + 8) & !7) - 62, 0);
        index.read_exact(&mut name).ok()?;
        let (name, padding) = name[extended..].split_at(length);
        if name.is_empty() || name.contains(&0) || padding.iter().any(|&byte| byte != 0) {
            return None;
        }
        if names.iter().any(|wanted| wanted.eq_ignore_ascii_case(name)) {
            return Some(true);
        }
        if name > names[1] {
            break;
        }
    }
    Some(false)
}
