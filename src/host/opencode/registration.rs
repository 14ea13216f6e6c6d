//! The plugin file, which the host loads from a `plugin` or `plugins` folder.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::host::checkout;
use crate::host::setup::{Change, NoPlace, Scope};
use crate::host::shared;
use crate::plumbing::{Machine, text};

pub const FILE: &str = "sekisho.js";

const PLUGIN: &str = include_str!("../../../hooks/opencode.js");
const BINARY: &str = "const BINARY = ";

pub fn render(binary: &str) -> String {
    PLUGIN.replacen(&format!("{BINARY}\"sekisho\""), &format!("{BINARY}{}", Value::from(binary)), 1)
}

/// The program that an installed plugin starts.
pub fn binary(plugin: &str) -> Option<String> {
    serde_json::from_str(plugin.lines().find_map(|line| line.strip_prefix(BINARY))?.strip_suffix(';')?).ok()
}

/// Everywhere that a host started in `start` would load our plugin from.
pub fn places(machine: &Machine, start: Option<&Path>) -> Vec<PathBuf> {
    let above = start.into_iter().flat_map(|start| {
        let root = checkout::root(start);
        start.ancestors().take_while(move |at| at.starts_with(root))
    });
    let folders =
        above.filter(|&at| at != machine.home).chain([machine.home.as_path()]).map(|at| at.join(".opencode"));
    let folders = [super::config_folder(machine)].into_iter().chain(folders);
    folders.flat_map(|folder| ["plugins", "plugin"].map(|name| folder.join(name).join(FILE))).collect()
}

/// Without a binary, the plugin is removed.
pub fn change(scope: Scope, binary: Option<&str>, machine: &Machine) -> Result<Change> {
    let binary = match scope {
        Scope::Managed(_) => return Err(NoPlace(super::HOST.title()).into()),
        Scope::Shared(_) => binary.and(Some(shared::NAME)),
        Scope::User | Scope::Project(_) => binary,
    };
    let folder =
        scope.project().map_or_else(|| super::config_folder(machine), |project| project.join(".opencode"));
    let [usual, other] = ["plugins", "plugin"].map(|name| folder.join(name).join(FILE));
    let mut change = Change::to(if other.exists() && !usual.exists() { other } else { usual })?;
    change.precious = change.before.as_deref().is_some_and(|old| !is_intact(old) && !is_without_turns(old));
    change.after = binary.map(render);
    Ok(change)
}

/// Whether this is the plugin as this version writes it.
pub fn is_intact(plugin: &str) -> bool {
    binary(plugin).is_some_and(|binary| render(&binary).lines().eq(plugin.lines()))
}

/// Whether this is the plugin of sekisho 0.2.0, which guards every call but reports no turns.
pub fn is_without_turns(plugin: &str) -> bool {
    const DIGEST: &str = "8c7b97a33458cb54fd46e6916e47644c725a41db1934ce752fc552d0094dc9d4";
    let portable = format!("{BINARY}\"sekisho\";");
    let lines = plugin.lines().map(|line| if line.starts_with(BINARY) { &portable } else { line });
    text::digest(String::from_iter(lines.flat_map(|line| [line, "\n"]))) == DIGEST
}
