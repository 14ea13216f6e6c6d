//! For hosts that have no command hooks: a JavaScript file from `hooks/`, which the host loads and which runs the guard.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::health::{Checkup, Fault};
use super::place::is_same_file;
use super::setup::{Change, NoPlace, Scope};
use super::{Host, checkout, shared};
use crate::plumbing::{Machine, text};

pub const FILE_NAME: &str = "sekisho.js";

/// The part that all plugins share. It takes the place of their import of it, so that a plugin is one file.
const RUNS_BINARY: &str = include_str!("../../hooks/binary.js");
const IMPORT_OF_IT: &str = "from \"./binary.js\";";

/// How the line starts that names the binary.
const BINARY_LINE: &str = "const BINARY = ";

pub struct Plugin {
    pub source: &'static str,
    /// The host's folder in a project, such as `.opencode`.
    pub project_folder: &'static str,
    /// Where plugins lie in that folder, and in the user's folder of settings. `install` writes to the first.
    pub subfolders: &'static [&'static str],
    /// Whether the host also looks for its project folder above the start, up to the git root, and in the home.
    pub looks_upward: bool,
    /// The SHA-256 of each earlier source that guards every call, but reports no turns.
    pub without_turns: &'static [&'static str],
}

impl Plugin {
    /// Every file from which a host started in `start` would load our plugin. They need not exist.
    pub fn places(&self, host: Host, machine: &Machine, start: Option<&Path>) -> Vec<PathBuf> {
        let mut projects = Vec::from_iter(start);
        if self.looks_upward {
            let root = start.map(checkout::root);
            let above = start.into_iter().flat_map(Path::ancestors);
            projects = above.take_while(|folder| root.is_some_and(|root| folder.starts_with(root))).collect();
            projects.retain(|&folder| folder != machine.home);
            projects.push(&machine.home);
        }
        let in_projects = projects.into_iter().map(|project| project.join(self.project_folder));
        [host.config_folder(machine)]
            .into_iter()
            .chain(in_projects)
            .flat_map(|folder| self.files_in(&folder))
            .collect()
    }

    fn files_in(&self, folder: &Path) -> Vec<PathBuf> {
        self.subfolders.iter().map(|subfolder| folder.join(subfolder).join(FILE_NAME)).collect()
    }

    pub fn installed(&self, host: Host, machine: &Machine, start: &Path) -> Vec<PathBuf> {
        let mut files = self.places(host, machine, Some(start));
        files.retain(|file| file.symlink_metadata().is_ok());
        files
    }

    /// Whether a resolved path is our plugin, for the user or in any project.
    pub fn is_at(&self, path: &Path, host: Host, machine: &Machine) -> bool {
        let is_hosts = |folder: &Path| {
            folder.ends_with(self.project_folder) || is_same_file(folder, &host.config_folder(machine))
        };
        path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(FILE_NAME))
            && path.ancestors().nth(2).is_some_and(is_hosts)
    }

    /// Without a binary, the plugin is removed.
    pub fn change(
        &self,
        host: Host,
        scope: Scope,
        binary: Option<&str>,
        machine: &Machine,
    ) -> Result<Change> {
        let binary = match scope {
            Scope::Managed(_) => return Err(NoPlace(host.title()).into()),
            Scope::Shared(_) => binary.and(Some(shared::NAME)),
            Scope::User | Scope::Project(_) => binary,
        };
        let folder = match scope.project() {
            Some(project) => project.join(self.project_folder),
            None => host.config_folder(machine),
        };
        let files = self.files_in(&folder);
        let file = files.iter().find(|file| file.exists()).or(files.first()).ok_or(NoPlace(host.title()))?;
        let mut change = Change::to(file.clone())?;
        change.needs_backup =
            change.before.as_deref().is_some_and(|old| !self.is_current(old) && !self.lacks_turns(old));
        change.after = binary.map(|binary| self.render(binary));
        Ok(change)
    }

    /// Returns the files that register the guard.
    pub fn check(&self, host: Host, checkup: &mut Checkup) -> Result<Vec<PathBuf>> {
        let files = self.installed(host, checkup.machine, checkup.start);
        for file in &files {
            let plugin = text::read(file).unwrap_or_default();
            if self.lacks_turns(&plugin) {
                checkup.report(
                    Fault::LacksTurns("does not report prompts, ends of turns or calls that fail".into()),
                    file,
                );
            } else if !self.is_current(&plugin) {
                let how =
                    "has been edited or is old, and a plugin with a mistake may be skipped without a word";
                checkup.report(Fault::Outdated(how.into()), file);
            }
            if let Some(binary) = named_binary(&plugin).and_then(|named| checkup.find_binary(&named, file)) {
                checkup.probe(Command::new(binary).args(["hook", "--host", host.word()]), file)?;
            }
        }
        Ok(files)
    }

    fn render(&self, binary: &str) -> String {
        // OpenCode calls everything that a plugin exports, so the shared part must export nothing.
        let shared_part = RUNS_BINARY.replace("\nexport ", "\n");
        let lines = self
            .source
            .lines()
            .map(|line| if line.ends_with(IMPORT_OF_IT) { shared_part.trim_end() } else { line });
        with_binary(&String::from_iter(lines.flat_map(|line| [line, "\n"])), binary)
    }

    fn is_current(&self, plugin: &str) -> bool {
        named_binary(plugin).is_some_and(|binary| self.render(&binary).lines().eq(plugin.lines()))
    }

    fn lacks_turns(&self, plugin: &str) -> bool {
        self.without_turns.contains(&text::digest(with_binary(plugin, shared::NAME)).as_str())
    }
}

/// The program that an installed plugin starts.
fn named_binary(plugin: &str) -> Option<String> {
    let quoted = plugin.lines().find_map(|line| line.strip_prefix(BINARY_LINE))?.strip_suffix(';')?;
    serde_json::from_str(quoted).ok()
}

fn with_binary(plugin: &str, binary: &str) -> String {
    let naming = format!("{BINARY_LINE}{};", Value::from(binary));
    let lines = plugin.lines().map(|line| if line.starts_with(BINARY_LINE) { &naming } else { line });
    String::from_iter(lines.flat_map(|line| [line, "\n"]))
}
