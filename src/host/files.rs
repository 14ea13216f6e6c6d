//! The files of every host through which the guard is loaded and agents are limited.

use std::path::{Path, PathBuf};

use super::claude;
use crate::charter::{After, HostFiles, Tampering};
use crate::machine::Machine;

struct Files<'a> {
    machine: &'a Machine,
    project: Option<&'a Path>,
}

/// The files of all hosts, whichever is calling.
pub fn files<'a>(machine: &'a Machine, project: Option<&'a Path>) -> impl HostFiles + use<'a> {
    Files { machine, project }
}

impl HostFiles for Files<'_> {
    fn known(&self) -> Vec<PathBuf> {
        let mut known = vec![self.machine.folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json")];
        known.extend(self.project.map(|project| project.join(".claude/settings.local.json")));
        known
    }

    fn owns(&self, path: &Path) -> bool {
        path.ends_with(".claude/settings.json") || path.ends_with(".claude/settings.local.json")
    }

    fn review(&self, _path: &Path, before: Option<&str>, after: After) -> Option<Tampering> {
        match after {
            After::Text(after) => claude::review::settings(before, after),
            _ => Some(Tampering::Weakens("change the settings that load the guard".into())),
        }
    }
}
