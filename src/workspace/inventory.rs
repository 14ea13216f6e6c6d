//! All the work in a checkout or a project, for the copy before a program that may change any of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::state::{Concern, State, Work};
use super::walk::{Found, Purpose};
use super::{Unknown, Workspace, Zone};

/// Once an inventory has this many files, the remaining entries are not looked at.
const MAX_FILES: usize = 20_000;

#[derive(Default)]
pub struct Inventory {
    pub work: Vec<Work>,
    /// The checkouts about which git could not be asked. All of their files are listed, as outside git.
    pub git_failures: Vec<(PathBuf, Unknown)>,
}

impl Workspace<'_> {
    /// The checkout, or else the project, in which a program that runs in a resolved folder is at work.
    pub fn bounds_of(&self, folder: &Path) -> Option<PathBuf> {
        let checkout = self.checkout(folder).filter(|it| self.zone(&it.root) != Zone::Temp);
        checkout
            .map(|it| it.root.clone())
            .or(self.project().filter(|it| folder.starts_with(it)).map(Into::into))
    }

    /// The work within such bounds, and in the checkouts inside them. Another worktree has bounds of its own.
    pub fn inventory(&self, root: &Path) -> Inventory {
        let (mut inventory, mut roots) = (Inventory::default(), vec![root.to_path_buf()]);
        while let Some(root) = roots.pop() {
            let repository = self.checkout(&root);
            let found = match repository.as_ref().map(|it| (it, it.status())) {
                Some((repository, Ok(status))) => {
                    roots.extend(status.submodules.iter().filter(|it| it.join(".git").exists()).cloned());
                    let mut entries = Vec::from_iter(status.entries.iter());
                    entries.sort_by_key(|(_, state)| **state);
                    within_limit(entries.into_iter().map(|(entry, _)| entry.clone()), |entry| {
                        self.find_in_entry(repository, status, entry, entry, Purpose::Inventory)
                    })
                }
                failed => {
                    let cause = failed.and_then(|(_, status)| status.err());
                    inventory.git_failures.extend(cause.map(|cause| (root.clone(), cause)));
                    self.find_all_outside_git(&root)
                }
            };
            inventory.work.extend(found.work);
            roots.extend(
                found
                    .checkouts
                    .into_iter()
                    .map(|it| it.root)
                    .filter(|it| *it != root && it.join(".git").is_dir()),
            );
        }
        inventory
    }

    fn find_all_outside_git(&self, root: &Path) -> Found {
        let Ok(entries) = root.read_dir() else {
            return Found { work: vec![gap(root, Unknown::Unlisted(root.into()))], checkouts: Vec::new() };
        };
        let mut entries = Vec::from_iter(entries.flatten().filter(|entry| entry.file_name() != ".git"));
        entries
            .sort_by_cached_key(|entry| (entry.file_type().is_ok_and(|it| it.is_dir()), entry.file_name()));
        within_limit(entries.iter().map(|entry| entry.path()), |path| {
            self.find_outside_git(root, path, Purpose::Inventory)
        })
    }
}

/// What `find` gives for each entry, until there are too many files. The folders of the other entries are gaps.
fn within_limit(mut entries: impl Iterator<Item = PathBuf>, find: impl Fn(&Path) -> Found) -> Found {
    let mut all = Found::default();
    while all.work.len() < MAX_FILES
        && let Some(entry) = entries.next()
    {
        let found = find(&entry);
        all.work.extend(found.work);
        all.checkouts.extend(found.checkouts);
    }
    let folders = BTreeSet::from_iter(entries.filter_map(|entry| Some(entry.parent()?.to_path_buf())));
    all.work.extend(folders.iter().map(|folder| gap(folder, Unknown::TooMany)));
    all
}

fn gap(folder: &Path, cause: Unknown) -> Work {
    Work { unlisted: Some(cause), ..Work::new(folder, State::NotAsked, Concern::Serious) }
}
