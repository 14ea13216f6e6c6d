//! Keeps what a committed file was like on the disk, where git would give it back with other line ends.

use std::path::Path;

use super::Recorder;
use crate::plumbing::map_of;
use crate::store::{Change, Data, PathState, Role, Stamp, Version};

/// One command line names no more files than this.
const MAX_FILES: usize = 500;

impl Recorder<'_> {
    /// Puts a kept version in the place of each committed one of the checkout at `root` that had CRLF line ends.
    pub(super) fn keep_line_ends(&self, root: &Path, changes: &mut [Change]) {
        let Some(repository) = self.worth.workspace.repository(root).filter(|it| it.root == root) else {
            return;
        };
        let committed = changes.iter().filter_map(|change| match (&change.before, &change.after) {
            (_, PathState::Committed(_)) => None,
            (PathState::Committed(blob), _) if change.path.starts_with(root) => Some((&*change.path, blob)),
            _ => None,
        });
        let committed = map_of(committed.take(MAX_FILES));
        let texts = repository.files_that_had_crlf(&committed).unwrap_or_default();
        for change in changes {
            let (PathState::Committed(blob), Some(text)) = (&change.before, texts.get(&change.path.0)) else {
                continue;
            };
            let is_secret = self.worth.may_hold_secrets(&change.path);
            if is_secret && !self.worth.profile.policy.keep.secrets {
                continue;
            }
            let Ok(content) = self.store.put_bytes(text, is_secret) else { continue };
            // Git knows of a mode only whether the file is executable.
            let in_git = if blob.mode & 0o100 == 0 { 0o644 } else { 0o755 };
            let mode = change.after.version().filter(|it| it.content().is_some()).map(|it| it.mode);
            change.before = PathState::File(Version {
                data: Data::Kept(content),
                stamp: Stamp::of_size(content.size),
                mode: mode.filter(|mode| mode & 0o100 == in_git & 0o100).unwrap_or(in_git),
                role: Role::Work,
                is_ignored: false,
                is_secret,
                is_database: false,
            });
        }
    }
}
