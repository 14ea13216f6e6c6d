//! Where a host looks for one of its files.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::setup::{NoPlace, Scope};
use super::{Host, checkout};
use crate::plumbing::{Machine, sort_by_key, system};

#[derive(Clone, Copy)]
pub enum Place {
    /// A file in the user's folder of settings.
    User(&'static str),
    /// A file in a project.
    Project(&'static str),
    /// A file in a project that is meant to be committed, where the host has another for private settings.
    Team(&'static str),
    /// An absolute path. One that starts with a drive counts only on Windows, and any other only elsewhere.
    System(&'static str),
}

impl Place {
    /// The files that a host started in `start` would read, in the order of `places`. They need not exist.
    pub fn files(places: &[Self], host: Host, machine: &Machine, start: Option<&Path>) -> Vec<PathBuf> {
        let projects = start.map_or_else(Vec::new, |start| vec![start, checkout::root(start)]);
        let mut files = Vec::new();
        for place in places {
            let found = match place {
                Self::User(name) => vec![host.config_folder(machine).join(name)],
                Self::Project(name) | Self::Team(name) => {
                    projects.iter().map(|project| project.join(name)).collect()
                }
                Self::System(path) => Vec::from_iter(Path::new(path).is_absolute().then(|| path.into())),
            };
            for file in found {
                if !files.contains(&file) {
                    files.push(file);
                }
            }
        }
        files
    }

    /// The file that `install` writes for a scope: the first of `places` that fits it.
    pub fn to_write(places: &[Self], host: Host, scope: Scope, machine: &Machine) -> Result<PathBuf> {
        let is_for_this_system = |path: &str| path.starts_with("/Library") == cfg!(target_os = "macos");
        let mut places = places.to_vec();
        places.retain(|place| !matches!(place, Self::System(path) if !Path::new(path).is_absolute()));
        // A host that has one machine-wide file for every system gets that one.
        sort_by_key(&mut places, |place| matches!(place, Self::System(path) if !is_for_this_system(path)));
        let file = places.iter().find_map(|place| match (place, scope) {
            (Self::User(name), Scope::User) => Some(host.config_folder(machine).join(name)),
            (Self::Project(name), _) | (Self::Team(name), Scope::Shared(_)) => {
                Some(scope.project()?.join(name))
            }
            (Self::System(path), Scope::Managed(root)) if root == Path::new("/") => Some(path.into()),
            (Self::System(path), Scope::Managed(root)) => {
                Some(root.join(system::below_root(Path::new(path))))
            }
            _ => None,
        });
        file.ok_or_else(|| NoPlace(host.title()).into())
    }

    /// Whether a resolved path is one of `places`, in any project.
    ///
    /// A dotfile manager may have made the user's file a link. Following that costs a look at the disk, which is
    /// spent only on a path with the same extension.
    pub fn include(places: &[Self], path: &Path, host: Host, machine: &Machine) -> bool {
        let lowercase = PathBuf::from(path.as_os_str().to_ascii_lowercase());
        let has_extension_of = |name| lowercase.extension() == Path::new(name).extension();
        places.iter().any(|&place| match place {
            Self::User(name) => {
                has_extension_of(name) && is_same_file(path, &host.config_folder(machine).join(name))
            }
            Self::Project(name) | Self::Team(name) => lowercase.ends_with(name.to_ascii_lowercase()),
            Self::System(file) => has_extension_of(file) && is_same_file(path, Path::new(file)),
        })
    }
}

/// Whether `other` is the path `resolved`, or a link to it.
pub fn is_same_file(resolved: &Path, other: &Path) -> bool {
    resolved == other || system::real_path(other).is_ok_and(|real| real == resolved)
}
