//! Questions about what a kept version holds.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Store, Version};
use crate::plumbing::set_of;
use crate::workspace::Workspace;
use crate::workspace::databases::{HEADER, bytes_in_use, start_of};

/// Two versions are compared by this much of their starts.
const COMPARED: usize = 1 << 20;

impl Store {
    pub fn start_of_version(&self, version: &Version, length: usize) -> Vec<u8> {
        version.content().map(|content| self.start_of(content, length)).unwrap_or_default()
    }

    /// Whether at least half of a version's lines are in the `next` version, or else in the file at `path`.
    pub fn keeps_most_lines(&self, version: &Version, next: Option<&Version>, path: &Path) -> bool {
        fn lines(text: &[u8]) -> BTreeSet<&[u8]> {
            set_of(text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()))
        }
        let before = self.start_of_version(version, COMPARED);
        let after =
            next.map_or_else(|| start_of(path, COMPARED), |next| self.start_of_version(next, COMPARED));
        let before = lines(&before);
        2 * before.intersection(&lines(&after)).count() >= before.len()
    }

    /// How many bytes of a kept SQLite database are in use.
    pub fn bytes_in_use(&self, main: &Version, log: Option<&Version>) -> Option<u64> {
        bytes_in_use(&self.start_of_version(main, HEADER), log.and_then(|log| self.open(log.content()?).ok()))
    }

    /// Whether a version is just what the last commit has at a path.
    pub fn is_in_last_commit(&self, version: &Version, path: &Path, workspace: &Workspace) -> bool {
        let committed = || {
            let repository = workspace.repository(path)?;
            let name = repository.name_in("HEAD", path).ok()?;
            repository.read_blob(&name, |blob| self.content_of(blob, version.content())).ok()?.ok()
        };
        version.content().is_some() && committed() == version.content()
    }
}
