//! The files of every host through which the guard is loaded and agents are limited.

use std::path::{Path, PathBuf};

use super::Host;
use super::place::Place;
use super::registration::Loader;
use crate::plumbing::Machine;
use crate::vocabulary::{After, HostFiles, Tampering};

/// The files of all hosts, whichever host is calling.
pub struct Files<'a> {
    pub machine: &'a Machine,
    pub project: Option<&'a Path>,
}

impl HostFiles for Files<'_> {
    fn known(&self) -> Vec<PathBuf> {
        let mut known = Vec::new();
        for host in Host::all() {
            known.extend(
                places(host).flat_map(|places| Place::files(places, host, self.machine, self.project)),
            );
            if let Loader::Plugin(plugin) = host.registration.loader {
                known.extend(plugin.places(host, self.machine, self.project));
            }
            known.extend((host.registration.further_files.known)(self));
        }
        known
    }

    fn owns(&self, path: &Path) -> bool {
        Host::all().any(|host| {
            places(host).any(|places| Place::include(places, path, host, self.machine))
                || self.is_plugin(host, path)
                || (host.registration.further_files.include)(self, path)
        })
    }

    /// Several hosts may read one file, and the worst outcome counts.
    fn review(&self, path: &Path, before: Option<&str>, after: After) -> Option<Tampering> {
        match (before, after) {
            (None, After::Gone) => return None,
            (Some(before), After::Text(after)) if before == after => return None,
            _ => {}
        }
        let mut found = Vec::new();
        for host in Host::all() {
            let registration = &host.registration;
            let is_among = |places| Place::include(places, path, host, self.machine);
            found.push((registration.further_files.review)(self, path, before, after));
            if let Loader::Hooks(hooks) = registration.loader
                && is_among(hooks.places)
            {
                found.push(hooks.review(before, after));
            }
            if self.is_plugin(host, path) {
                found.push(Some(Tampering::Disables("remove or change the sekisho plugin".into())));
            }
            let switches = registration.switches.iter().filter(|switch| is_among(switch.places));
            found.extend(switches.map(|switch| switch.review(path, before, after)));
        }
        worst(found)
    }
}

impl Files<'_> {
    fn is_plugin(&self, host: Host, path: &Path) -> bool {
        matches!(host.registration.loader, Loader::Plugin(plugin) if plugin.is_at(path, host, self.machine))
    }
}

/// The places of a host's hooks file and of its switches.
fn places(host: Host) -> impl Iterator<Item = &'static [Place]> {
    let registration = &host.0.registration;
    let of_hooks = if let Loader::Hooks(hooks) = registration.loader { Some(hooks.places) } else { None };
    of_hooks.into_iter().chain(registration.switches.iter().map(|switch| switch.places))
}

/// The first finding that turns the guard off, or else the first that weakens it.
pub fn worst(found: impl IntoIterator<Item = Option<Tampering>>) -> Option<Tampering> {
    found.into_iter().flatten().min_by_key(|tampering| matches!(tampering, Tampering::Weakens(_)))
}
