//! The layers of `settings.json` in force for a session.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::flags::{self, Flags};
use crate::host::checkout;
use crate::plumbing::{Machine, json, text};
use crate::programs::options::Opt;

/// Where macOS puts an administrator's profile, and where the host keeps the settings that it has fetched.
const PREFERENCES: &str = "/Library/Managed Preferences";
const PLIST: &str = "com.anthropic.claudecode.plist";
pub const REMOTE: &str = "remote-settings.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Managed,
    /// `--settings` or `--managed-settings`, which an agent that starts a nested host can pass too.
    Flag,
    Local,
    Project,
    User,
}

/// What one file, or one flag, sets.
#[derive(Clone, Debug)]
pub struct Settings {
    pub source: Source,
    pub file: PathBuf,
    pub value: Value,
}

pub fn config_folder(machine: &Machine) -> PathBuf {
    machine.folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// The folder of an administrator's settings. On Linux it is `/etc/claude-code`, beside `/etc/sekisho`.
pub fn managed_folder(machine: &Machine) -> PathBuf {
    if cfg!(target_os = "macos") {
        return "/Library/Application Support/ClaudeCode".into();
    }
    if cfg!(windows) {
        return "C:/Program Files/ClaudeCode".into();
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
    if cfg!(target_os = "macos") {
        let folders = machine.var("USER").into_iter().chain([String::new()]);
        files.extend(folders.map(|user| (Source::Managed, Path::new(PREFERENCES).join(user).join(PLIST))));
    }
    files.push((Source::Managed, config_folder(machine).join(REMOTE)));
    let user = config_folder(machine).join("settings.json");
    if let Some(start) = start {
        let root = checkout::root(start);
        let mut folders = vec![start.to_path_buf(), root.into()];
        folders.extend(checkout::main_of(root));
        folders.dedup();
        files
            .extend(folders.iter().map(|folder| (Source::Local, folder.join(".claude/settings.local.json"))));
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
pub fn layers(machine: &Machine, start: Option<&Path>, flags: &Flags) -> Vec<Settings> {
    let given = flags::SETTINGS.into_iter().flat_map(|flag| given(flags, flag));
    let given = given.map(|(file, value)| Settings { source: Source::Flag, file, value });
    let load = |(source, file): (Source, PathBuf)| Some(Settings { source, value: json(&file)?, file });
    given.chain(files(machine, start).into_iter().filter_map(load)).collect()
}

/// The values of a flag that takes JSON or a file of it, each with where it came from.
pub fn given(flags: &Flags, flag: Opt) -> impl Iterator<Item = (PathBuf, Value)> {
    flags.values(flag).filter_map(move |text| match json::strict(text) {
        Ok(value) => Some((flag.spellings.0.into(), value)),
        Err(_) => json(&flags.start.join(text)).map(|value| (flags.start.join(text), value)),
    })
}

pub fn json(file: &Path) -> Option<Value> {
    read(file).ok()
}

pub fn read(file: &Path) -> io::Result<Value> {
    #[cfg(any(target_os = "macos", test))]
    if file.ends_with(PLIST) {
        return plist::from_bytes(&text::bytes(file)?).map_err(io::Error::other);
    }
    parse(&text::read_lossy(file)?).map_err(|error| io::Error::other(format!("it is not JSON: {error}")))
}

/// The host reads a blank file as one without settings.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    json::strict(if text.trim().is_empty() { "{}" } else { text })
}

/// The text entries of a list under `permissions`.
pub fn permissions<'a>(settings: &'a Value, list: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    settings["permissions"][list].as_array().into_iter().flatten().filter_map(Value::as_str)
}

impl Settings {
    /// Whether the user or their administrator wrote these settings. Only then may they loosen the guard.
    pub fn is_own(&self) -> bool {
        match self.source {
            Source::Managed | Source::User => true,
            Source::Flag | Source::Project => false,
            Source::Local => !checkout::may_track(&self.file),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_profile_holds_settings_as_a_property_list() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(super::PLIST);
        let settings =
            serde_json::json!({"allowManagedHooksOnly": true, "permissions": {"deny": ["Bash(make *)"]}});
        plist::to_file_binary(&file, &settings).unwrap();
        assert_eq!(super::json(&file).as_ref(), Some(&settings));
        plist::to_file_xml(&file, &settings).unwrap();
        assert_eq!(super::json(&file), Some(settings));
    }
}
