//! A fact that could not be had. It is never the same as there being nothing.

use std::fmt;
use std::path::PathBuf;

pub type Known<T> = Result<T, Unknown>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// The call does not say which files it means, or they are not on this machine.
    Unseen,
    GitMissing,
    GitFailed,
    TooSlow,
    TooMany,
    Unlisted(PathBuf),
    /// The work is not on the disk yet.
    StillStashed,
}

/// An aside for the end of a sentence. It is empty where the command shows the cause.
impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unseen => Ok(()),
            Self::GitMissing => f.write_str(" (git could not be started)"),
            Self::GitFailed => f.write_str(" (git gave an error)"),
            Self::TooSlow => f.write_str(" (finding out took too long)"),
            Self::TooMany => f.write_str(" (there are too many files)"),
            Self::StillStashed => {
                f.write_str(" (an earlier step takes work out of a stash and puts it there)")
            }
            Self::Unlisted(folder) => write!(f, " ({} cannot be listed)", folder.display()),
        }
    }
}

/// All the items of several lists, if each is known.
pub fn all_known<T>(lists: impl Iterator<Item = Known<Vec<T>>>) -> Known<Vec<T>> {
    Ok(lists.collect::<Known<Vec<_>>>()?.into_iter().flatten().collect())
}
