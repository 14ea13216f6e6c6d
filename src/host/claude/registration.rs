//! Our entries under `hooks` in `settings.json`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::catalogue::Catalogue;
use super::flags::Flags;
use super::settings::{self, Settings};
use super::{schema, switches};
use crate::host::checkout;
use crate::host::hooks::{self, Syntax, entries};
use crate::host::program::Version;
use crate::host::setup::{Change, Scope};
use crate::host::shared;
use crate::plumbing::{Machine, Names};

/// The plugin's registration. The installer's differs only in its command.
const HOOKS: &str = include_str!("../../../hooks/hooks.json");

/// The oldest version seen to tolerate an event that it does not know. An older one may drop every hook
/// in the file, so it gets only [`OLD_EVENTS`].
pub const ANY_EVENT: Version = Version(2, 1, 206);
const OLD_EVENTS: Names = Names("PreToolUse PostToolUse UserPromptSubmit");
pub const ON_FAILURE: Version = Version(2, 1, 295);

/// Turns a crash or a missing binary into a refusal, for a host without `onFailure`.
pub const OR_REFUSE: &str = " || exit 2";

/// Settings with only our hooks, in the form that this version takes. An unknown one may be old.
pub fn wanted(binary: &str, version: Option<Version>) -> Result<Value> {
    let mut settings: Value = serde_json::from_str(HOOKS)?;
    let events = settings["hooks"].as_object_mut().context("the registration has no hooks")?;
    events.retain(|event, _| version >= Some(ANY_EVENT) || OLD_EVENTS.has(event));
    for handler in events.values_mut().filter_map(|groups| groups[0]["hooks"][0].as_object_mut()) {
        let mut command = binary.to_owned();
        if version < Some(ON_FAILURE) {
            handler.shift_remove("args");
            let fallback = if handler.contains_key("onFailure") { OR_REFUSE } else { "" };
            command = format!("{} hook{fallback}", shell_words::quote(binary));
        }
        handler.insert("command".into(), command.into());
    }
    Ok(settings)
}

/// For machines whose version is not known: a team's with [`shared::NAME`], or an administrator's.
pub fn for_everyone(binary: &str) -> Result<Value> {
    let mut settings = wanted(binary, Some(ANY_EVENT))?;
    if binary == shared::NAME {
        shared::share(&mut settings, super::HOST, &["PreToolUse", "PreSkillShellCommand"]);
    }
    Ok(settings)
}

/// The settings files with our hook, and our plugin's folder if that is switched on.
pub fn places(machine: &Machine, start: &Path) -> Vec<PathBuf> {
    let layers = settings::layers(machine, Some(start), &Flags::default());
    let hooked = layers.iter().filter(|layer| !entries(&layer.value).is_empty());
    hooked.map(|layer| layer.file.clone()).chain(plugin(machine, &layers)).collect()
}

/// The folder of our plugin, if it is installed and switched on.
pub fn plugin(machine: &Machine, layers: &[Settings]) -> Option<PathBuf> {
    layers.iter().find_map(|layer| switches::plugin_switch(&layer.value)).filter(|&on| on)?;
    let plugins = Catalogue::at(machine, None).plugins();
    Some(plugins.into_iter().find(|plugin| plugin.id.as_deref().is_some_and(switches::is_our_plugin))?.root)
}

fn file(scope: Scope, machine: &Machine) -> PathBuf {
    match scope {
        Scope::User => settings::config_folder(machine).join("settings.json"),
        Scope::Project(start) => checkout::root(start).join(".claude/settings.local.json"),
        Scope::Shared(start) => checkout::root(start).join(".claude/settings.json"),
        Scope::Managed(root) => {
            let folder = settings::managed_folder(machine);
            root.join(folder.strip_prefix("/").unwrap_or(&folder)).join("managed-settings.json")
        }
    }
}

pub fn register(scope: Scope, binary: &str, machine: &Machine) -> Result<Change> {
    let (version, wanted) = match scope {
        Scope::Shared(_) => (Some(ANY_EVENT), for_everyone(shared::NAME)?),
        Scope::Managed(_) => (Some(ANY_EVENT), for_everyone(binary)?),
        Scope::User | Scope::Project(_) => {
            let version = super::HOST.version(machine);
            (version, wanted(binary, version)?)
        }
    };
    let mut change = hooks::edit(file(scope, machine), Syntax::Strict, &wanted, |settings| {
        schema::mistake(settings).map(|mistake| format!("{mistake}, so Claude Code ignores the whole file"))
    })?;
    if version < Some(ANY_EVENT) {
        let cause =
            version.map_or("`claude --version` gave no answer".into(), |old| format!("version {old} is old"));
        change.notes.push(format!(
            "{cause}, so only the events that every version takes are registered, and commands inside skills \
             are not judged. Install again once Claude Code {ANY_EVENT} or later is on the PATH."
        ));
    }
    Ok(change)
}

pub fn unregister(scope: Scope, machine: &Machine) -> Result<Change> {
    hooks::edit(file(scope, machine), Syntax::Strict, &Value::Null, |_| None)
}
