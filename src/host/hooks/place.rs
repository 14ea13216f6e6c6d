//! Where a host looks for one of its files.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::host::setup::{NoPlace, Scope};
use crate::host::{About, checkout};
use crate::plumbing::Machine;

#[derive(Clone, Copy)]
pub enum Place {
    /// In the user's folder of settings.
    User(&'static str),
    /// In a project.
    Project(&'static str),
    /// An absolute path.
    System(&'static str),
}

impl Place {
    /// The files that a host started in `start` would read. They need not exist.
    pub fn files(places: &[Self], about: &About, machine: &Machine, start: Option<&Path>) -> Vec<PathBuf> {
        let projects = start.map_or_else(Vec::new, |start| vec![checkout::root(start), start]);
        let each = places.iter().flat_map(|place| match place {
            Self::User(name) => vec![(about.config)(machine).join(name)],
            Self::Project(name) => projects.iter().map(|project| project.join(name)).collect(),
            Self::System(path) => vec![path.into()],
        });
        let mut files = Vec::from_iter(each);
        files.sort();
        files.dedup();
        files
    }

    pub(super) fn to_write(
        places: &[Self],
        about: &About,
        scope: Scope,
        machine: &Machine,
    ) -> Result<PathBuf> {
        let is_native = |path: &str| path.starts_with("/Library") == cfg!(target_os = "macos");
        let mut places = places.to_vec();
        places.sort_by_key(|place| matches!(place, Self::System(path) if !is_native(path)));
        let file = places.iter().find_map(|place| match (place, scope) {
            (Self::User(name), Scope::User) => Some((about.config)(machine).join(name)),
            (Self::Project(name), _) => Some(scope.project()?.join(name)),
            (Self::System(path), Scope::Managed(root)) => Some(root.join(path.trim_start_matches('/'))),
            _ => None,
        });
        file.ok_or_else(|| NoPlace(about.title).into())
    }

    /// Whether a resolved path is one of them, in any project. Only a file with the same ending costs a
    /// look at the disk, where a dotfile manager may have made the user's a link.
    pub fn include(places: &[Self], path: &Path, about: &About, machine: &Machine) -> bool {
        let folded = PathBuf::from(path.as_os_str().to_ascii_lowercase());
        let is_alike = |name| folded.extension() == Path::new(name).extension();
        places.iter().any(|&place| match place {
            Self::User(name) => is_alike(name) && same(path, &(about.config)(machine).join(name)),
            Self::Project(name) => folded.ends_with(name.to_ascii_lowercase()),
            Self::System(file) => is_alike(file) && same(path, Path::new(file)),
        })
    }
}

/// Whether `other` is, or leads to, the resolved path `one`.
pub fn same(one: &Path, other: &Path) -> bool {
    one == other || other.canonicalize().is_ok_and(|real| real == one)
}
