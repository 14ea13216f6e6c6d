//! Our entries under `hooks` in `settings.json`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use serde_json::{Value, json};

use super::catalogue::Catalogue;
use super::flags::Flags;
use super::settings::{self, Settings};
use super::{schema, switches};
use crate::host::Host;
use crate::host::program::Version;
use crate::host::setup::{Change, Scope};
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

/// One of our handlers in a settings file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hook<'a> {
    pub event: &'a str,
    pub matcher: &'a Value,
    pub handler: &'a Value,
}

/// The program that a handler starts, if that is sekisho as a hook. It may hold `~` or a variable.
pub fn binary(handler: &Value) -> Option<String> {
    let command = handler["command"].as_str()?;
    let words = match handler["args"].as_array() {
        Some(args) => {
            [command].into_iter().chain(args.iter().filter_map(Value::as_str)).map(Into::into).collect()
        }
        None => shell_words::split(command).ok()?,
    };
    let (program, args) = words.split_first()?;
    let name = Path::new(program).file_name()?.to_str()?;
    let is_hook =
        args.first().map_or(name == "sekisho", |first| first == "hook" && name.starts_with("sekisho"));
    is_hook.then(|| program.clone())
}

pub fn entries(settings: &Value) -> Vec<Hook<'_>> {
    let mut entries = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for group in groups.as_array().into_iter().flatten() {
            let ours =
                group["hooks"].as_array().into_iter().flatten().filter(|handler| binary(handler).is_some());
            entries.extend(ours.map(|handler| Hook { event, matcher: &group["matcher"], handler }));
        }
    }
    entries
}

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
    match scope.project() {
        Some(project) => project.join(".claude/settings.local.json"),
        None => settings::config_folder(machine).join("settings.json"),
    }
}

pub fn register(scope: Scope, binary: &str, machine: &Machine) -> Result<Change> {
    let version = Host::Claude.version(machine);
    let wanted = wanted(binary, version)?;
    let mut change = edit(file(scope, machine), |settings| {
        let (present, needed) = (entries(settings), entries(&wanted));
        if present.len() == needed.len() && needed.iter().all(|entry| present.contains(entry)) {
            return Ok(());
        }
        remove(settings);
        let events = settings.as_object_mut().map(|settings| settings.entry("hooks").or_insert(json!({})));
        let events = events.and_then(Value::as_object_mut).context("`hooks` is not an object")?;
        for (event, ours) in wanted["hooks"].as_object().into_iter().flatten() {
            let groups = events.entry(event).or_insert(json!([])).as_array_mut();
            groups.with_context(|| format!("`hooks.{event}` is not a list"))?.push(ours[0].clone());
        }
        Ok(())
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
    edit(file(scope, machine), |settings| {
        remove(settings);
        Ok(())
    })
}

/// Removes our handlers, and the lists that this leaves empty.
fn remove(settings: &mut Value) {
    fn empties(list: Option<&mut Value>, mut goes: impl FnMut(&mut Value) -> bool) -> bool {
        let Some(list) = list.and_then(Value::as_array_mut).filter(|list| !list.is_empty()) else {
            return false;
        };
        list.retain_mut(|item| !goes(item));
        list.is_empty()
    }
    let Some(settings) = settings.as_object_mut() else { return };
    let Some(events) = settings.get_mut("hooks").and_then(Value::as_object_mut) else { return };
    let had_events = !events.is_empty();
    let is_all_ours =
        |group: &mut Value| empties(group.get_mut("hooks"), |handler| binary(handler).is_some());
    events.retain(|_, groups| !empties(Some(groups), is_all_ours));
    if had_events && events.is_empty() {
        settings.shift_remove("hooks");
    }
}

fn edit(file: PathBuf, alter: impl FnOnce(&mut Value) -> Result<()>) -> Result<Change> {
    let mut change = Change::to(file)?;
    let text = change.before.as_deref().unwrap_or_default();
    let untouched = || format!("{} was left as it is", change.file.display());
    let before =
        settings::parse(text).map_err(|error| anyhow!("it is not JSON: {error}")).with_context(untouched)?;
    if !before.is_object() {
        bail!("{}: it is not a JSON object", untouched());
    }
    let mut after = before.clone();
    alter(&mut after).with_context(untouched)?;
    if let Some(mistake) = schema::mistake(&after).filter(|_| !entries(&after).is_empty()) {
        bail!(
            "{}: {mistake}, so Claude Code ignores the whole file. Mend that, and run this again",
            untouched()
        );
    }
    if after != before {
        change.after = Some(render(&after, text)?);
    }
    Ok(change)
}

/// With the indentation and line ends of the old text.
fn render(settings: &Value, old: &str) -> Result<String> {
    let mut indents =
        old.lines().map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
    let indent = indents.find(|indent| !indent.is_empty()).unwrap_or("  ");
    let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
    let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
    settings.serialize(&mut serializer)?;
    let text = String::from_utf8(serializer.into_inner())? + "\n";
    Ok(if old.contains("\r\n") { text.replace('\n', "\r\n") } else { text })
}
