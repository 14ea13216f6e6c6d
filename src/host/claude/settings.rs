//! The layers of `settings.json` in force for a session.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::flags::Flags;
use crate::host::checkout;
use crate::machine::Machine;
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Managed,
    /// `--settings`, which an agent that starts a nested host can pass too.
    Flag,
    Local,
    Project,
    User,
}

#[derive(Clone, Debug)]
pub struct Layer {
    pub source: Source,
    pub file: PathBuf,
    pub value: Value,
}

pub fn config_folder(machine: &Machine) -> PathBuf {
    machine.folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// It lies beside the folder of the guard's own system policy, except on macOS.
pub fn managed_folder(machine: &Machine) -> PathBuf {
    if cfg!(target_os = "macos") {
        return "/Library/Application Support/ClaudeCode".into();
    }
    machine.system_policy.ancestors().nth(2).unwrap_or(Path::new("/etc")).join("claude-code")
}

/// The files that a host started in `start` would read, strongest first. They need not exist.
pub fn files(machine: &Machine, start: Option<&Path>) -> Vec<(Source, PathBuf)> {
    let mut files = Vec::new();
    let managed = managed_folder(machine);
    if managed.is_dir() {
        let parts = managed.join("managed-settings.d").read_dir().into_iter().flatten().flatten();
        let parts =
            parts.map(|entry| entry.path()).filter(|file| file.extension().is_some_and(|end| end == "json"));
        files
            .extend(parts.chain([managed.join("managed-settings.json")]).map(|file| (Source::Managed, file)));
    }
    let user = config_folder(machine).join("settings.json");
    if let Some(start) = start {
        let root = Some(checkout::root(start)).filter(|&root| root != start);
        files.extend(
            [start].into_iter().chain(root).map(|at| (Source::Local, at.join(".claude/settings.local.json"))),
        );
        files.extend(
            Some(start.join(".claude/settings.json"))
                .filter(|file| *file != user)
                .map(|file| (Source::Project, file)),
        );
    }
    files.push((Source::User, user));
    files
}

/// The layers that parse, strongest first.
pub fn layers(machine: &Machine, start: Option<&Path>, flags: &Flags) -> Vec<Layer> {
    let given = flags.json("--settings").map(|(file, value)| Layer { source: Source::Flag, file, value });
    let load = |(source, file): (Source, PathBuf)| Some(Layer { source, value: json(&file)?, file });
    given.chain(files(machine, start).into_iter().filter_map(load)).collect()
}

pub fn json(file: &Path) -> Option<Value> {
    parse(&text::read_lossy(file).ok()?).ok()
}

/// The host reads a blank file as one without settings.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(if text.trim().is_empty() { "{}" } else { text })
}

/// The text entries of a list under `permissions`.
pub fn permissions<'a>(settings: &'a Value, list: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    settings["permissions"][list].as_array().into_iter().flatten().filter_map(Value::as_str)
}

impl Layer {
    /// Whether the user or their administrator wrote it, so that it may loosen the guard.
    pub fn is_own(&self) -> bool {
        match self.source {
            Source::Managed | Source::User => true,
            Source::Flag | Source::Project => false,
            Source::Local => !checkout::may_track(&self.file),
        }
    }
}
