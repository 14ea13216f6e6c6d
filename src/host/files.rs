//! The files of every host through which the guard is loaded and agents are limited.

use std::path::{Path, PathBuf};

use super::Host;
use super::hooks::Place;
use crate::plumbing::Machine;
use crate::vocabulary::{After, HostFiles, Lifts, Tampering};

/// The files of all hosts, whichever is calling.
pub struct Files<'a> {
    pub machine: &'a Machine,
    pub project: Option<&'a Path>,
    pub lifts: Lifts,
}

/// The places that a host names as data.
fn places(host: Host) -> impl Iterator<Item = &'static [Place]> {
    let about = host.about();
    about.hooks.iter().map(|hooks| hooks.places).chain(about.switches.iter().map(|switch| switch.places))
}

impl HostFiles for Files<'_> {
    fn known(&self) -> Vec<PathBuf> {
        let of = |host: Host| {
            let named = places(host)
                .flat_map(move |places| Place::files(places, host.about(), self.machine, self.project));
            named.chain(host.known_files(self))
        };
        Host::all().flat_map(of).collect()
    }

    fn owns(&self, path: &Path) -> bool {
        Host::all().any(|host| {
            host.owns(self, path)
                || places(host).any(|places| Place::include(places, path, host.about(), self.machine))
        })
    }

    /// Several hosts may read one file, and the worst counts.
    fn review(&self, path: &Path, before: Option<&str>, after: After) -> Option<Tampering> {
        match (before, after) {
            (None, After::Gone) => return None,
            (Some(before), After::Text(after)) if before == after => return None,
            _ => {}
        }
        let mut found = Vec::new();
        for host in Host::all() {
            let about = host.about();
            let is_among = |places| Place::include(places, path, about, self.machine);
            found.push(host.review(self, path, before, after));
            found.extend(
                about.hooks.iter().filter(|it| is_among(it.places)).map(|it| it.review(before, after)),
            );
            let switches = about.switches.iter().filter(|it| is_among(it.places));
            found.extend(switches.map(|it| it.review(path, before, after)));
        }
        found.into_iter().flatten().min_by_key(|tampering| matches!(tampering, Tampering::Weakens(_)))
    }
}
