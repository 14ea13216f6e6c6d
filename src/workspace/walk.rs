//! Lists the files that a call names by their folder, and that git does not track, each with how much its loss would matter.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::output::{FolderKind, Surroundings, Tracking};
use super::state::{Concern, State, Work};
use super::{Unknown, Workspace};
use crate::plumbing::deadline::Stage;

/// The most files in one folder of output that are listed although they are probably output.
const MAX_OUTPUT: usize = 5_000;

/// The most entries that are looked at in one folder of a kind, with the folders below it.
fn max_entries(kind: FolderKind) -> usize {
    match kind {
        FolderKind::Tool => 20_000,
        FolderKind::Ordinary => 50_000,
        _ => 100_000,
    }
}

pub struct Walk<'a> {
    pub workspace: &'a Workspace<'a>,
    /// The file or folder that git lists, in which the walk starts.
    pub listed_as: &'a Path,
    /// Whether git lists a path by itself, as it does an ignored `.env` in an untracked folder.
    pub is_listed_apart: &'a dyn Fn(&Path) -> bool,
}

#[derive(Default)]
pub struct Found {
    pub work: Vec<Work>,
    /// The checkouts that were met. Only their own git can say what is work in them.
    pub checkouts: Vec<NestedCheckout>,
}

pub struct NestedCheckout {
    pub root: PathBuf,
    /// A tool may have cloned it, and left files of its own in it.
    pub is_among_output: bool,
}

/// A folder, and the surroundings of what is in it.
type Folder = (PathBuf, Surroundings);

impl Walk<'_> {
    /// The work in a file that lies in these surroundings.
    pub fn file(&self, path: PathBuf, around: Surroundings) -> Option<Work> {
        let concern = match around.concern(&path)? {
            Concern::Serious | Concern::Routine if self.workspace.holds_nothing(&path) => Concern::Slight,
            concern => concern,
        };
        Some(self.work(path, around, concern))
    }

    fn work(&self, path: PathBuf, around: Surroundings, concern: Concern) -> Work {
        let state = if around.tracking == Tracking::Ignored { State::Ignored } else { State::Untracked };
        Work { path, state, concern, listed_as: self.listed_as.into(), unlisted: None }
    }

    /// The work in a folder, whose contents have these surroundings.
    pub fn folder(&self, path: &Path, around: Surroundings) -> Found {
        let mut found = Found::default();
        let mut parts = vec![(path.to_path_buf(), around)];
        // A `node_modules` in a folder of notes has limits of its own, and cannot crowd out the notes.
        while let Some((top, around)) = parts.pop() {
            self.part(&top, around, &mut found, &mut parts);
        }
        found
    }

    /// Walks the folders of one kind, the shallowest first. Folders of another kind are added to `others`.
    fn part(&self, top: &Path, around: Surroundings, found: &mut Found, others: &mut Vec<Folder>) {
        let limit = max_entries(around.kind).min(self.workspace.max_entries.get());
        let mut folders = VecDeque::from([(top.to_path_buf(), around)]);
        let mut work = Vec::new();
        let mut met = 0;
        let mut cut_short = None;
        'walk: while let Some((folder, around)) = folders.pop_front() {
            if self.workspace.is_checkout(&folder) {
                found.checkouts.push(NestedCheckout {
                    root: folder,
                    is_among_output: around.kind != FolderKind::Ordinary,
                });
                continue;
            }
            let entries = match folder.read_dir() {
                Ok(entries) => entries.flatten(),
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                Err(_) => {
                    found.work.extend(self.gap(&folder, around, Unknown::Unlisted(folder.clone())));
                    continue;
                }
            };
            for entry in entries {
                met += 1;
                let is_late = || Instant::now() > self.workspace.end_of(Stage::Listing);
                if met > limit || is_late() {
                    cut_short = Some(if met > limit { Unknown::TooMany } else { Unknown::TooSlow });
                    break 'walk;
                }
                let path = entry.path();
                if entry.file_name() == ".git" || (self.is_listed_apart)(&path) {
                    continue;
                }
                if !entry.file_type().is_ok_and(|it| it.is_dir()) {
                    work.extend(self.file(path, around));
                    continue;
                }
                let inside = around.inside(&path);
                if (inside.kind, inside.expects_work) == (around.kind, around.expects_work) {
                    folders.push_back((path, inside))
                } else {
                    others.push((path, inside))
                }
            }
        }

        let (mut output, other_work): (Vec<_>, Vec<_>) =
            work.into_iter().partition(|it| it.concern == Concern::Output);
        if output.len() > MAX_OUTPUT {
            output.truncate(MAX_OUTPUT);
            output.push(Work {
                unlisted: Some(Unknown::TooMany),
                ..self.work(top.into(), around, Concern::Output)
            });
        }
        found.work.extend(other_work.into_iter().chain(output));
        found.work.extend(cut_short.and_then(|cause| self.gap(top, around, cause)));
    }

    /// Stands for the files in a folder that could not be listed.
    fn gap(&self, folder: &Path, around: Surroundings, cause: Unknown) -> Option<Work> {
        let concern = match around.kind {
            _ if around.is_left_out() => return None,
            FolderKind::Ordinary => Concern::Serious,
            FolderKind::Scratch => Concern::Routine,
            FolderKind::Tool => Concern::Output,
            _ if around.expects_work || cause == Unknown::TooSlow => Concern::Routine,
            _ => Concern::Output,
        };
        Some(Work { unlisted: Some(cause), ..self.work(folder.into(), around, concern) })
    }
}
