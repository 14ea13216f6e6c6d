//! All that differs from one operating system to the next. No other file calls Unix or Windows directly.
//! The two files here have the same functions, and `unix.rs` says what each is for.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::fs::Metadata;
use std::path::{Component, Path, PathBuf, Prefix};

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// What a snapshot needs to know of a file. For the dates, the inode and the mode, see `unix.rs`.
#[derive(Clone, Copy)]
pub struct FileFacts {
    pub is_file_or_link: bool,
    pub size: u64,
    pub modified: i64,
    pub changed: i64,
    pub inode: u64,
    pub mode: u16,
}

impl From<&Metadata> for FileFacts {
    fn from(file: &Metadata) -> Self {
        Self {
            is_file_or_link: file.is_file() || file.is_symlink(),
            size: file.len(),
            modified: modified(file),
            changed: changed(file),
            inode: inode(file),
            mode: mode(file),
        }
    }
}

/// A whole path as a relative one, so that it can be put below another folder. A drive becomes its letter.
pub fn below_root(path: &Path) -> PathBuf {
    let name = |part| match part {
        Component::Prefix(prefix) => match prefix.kind() {
            Prefix::Disk(letter) => Some(char::from(letter).to_string().into()),
            Prefix::UNC(server, share) => Some(Path::new(server).join(share)),
            _ => None,
        },
        Component::RootDir => None,
        other => Some(PathBuf::from(other.as_os_str())),
    };
    path.components().filter_map(name).collect()
}

/// When the file or folder that a path leads to was made, in milliseconds.
pub fn born_at(path: &Path) -> Option<u64> {
    born(path, &path.metadata().ok()?).map(super::time::milliseconds)
}

/// Whether a folder on a path that was once resolved is a link now, as after `mv data ~/big && ln -s ~/big/data`.
/// The file that such a path leads to lies elsewhere.
pub fn is_behind_link(path: &Path) -> bool {
    path.ancestors().skip(1).any(Path::is_symlink)
}
