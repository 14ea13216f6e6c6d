//! What would keep Claude Code from running the guard.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::registration;
use super::settings::{self, Settings, Source};
use super::{schema, switches};
use crate::host::health::{Checkup, PROBE, Status};
use crate::host::hooks::{self, Hook};
use crate::host::program::Version;

/// The first version whose payloads say which subagent calls.
const AGENT_ID: Version = Version(2, 1, 69);

/// Returns where the guard is registered.
pub fn check(checkup: &mut Checkup) -> Result<Vec<String>> {
    let version = super::HOST.version(checkup.machine);
    let update = "run `claude update`, then `sekisho install`".to_owned();
    match version {
        Some(old) if old < AGENT_ID => {
            let message =
                format!("version {old} sends no `agent_id`, so subagents are judged as the main agent");
            checkup.problem("host-old", message, update);
        }
        Some(version) => checkup.add(Status::Ok, "host", format!("version {version}"), None),
        None => {
            let message = "`claude --version` gave no answer, so its age is not known".into();
            checkup.add(Status::Warning, "host", message, Some("put `claude` on the PATH".into()));
        }
    }

    let layers = layers(checkup);
    let mut places = Vec::new();
    for layer in &layers {
        let entries = hooks::entries(&layer.value);
        for entry in entries.iter().filter(|entry| entry.event == "PreToolUse") {
            places.push(layer.file.display().to_string());
            handler(checkup, layer, *entry, &entries, version)?;
        }
    }
    switched_off(checkup, &layers);
    moved(checkup, &layers);
    if let Some(root) = registration::plugin(checkup.machine, &layers) {
        if let Some(old) = version.filter(|&version| version < registration::ON_FAILURE) {
            let message = format!("version {old} lets calls run when the plugin crashes or finds no binary");
            checkup.problem("fails-open", message, "run `claude update`".into());
        }
        probe(checkup, Command::new(root.join("hooks/sekisho.sh")).arg("hook"), &root)?;
        places.push(format!("the plugin in {}", root.display()));
    }
    Ok(places)
}

/// Reports the files that the host drops. Those that parse are examined further all the same.
fn layers(checkup: &mut Checkup) -> Vec<Settings> {
    let mut layers = Vec::new();
    for (source, file) in settings::files(checkup.machine, Some(checkup.start)) {
        let parsed = match settings::read(&file) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => continue,
            read => read.map_err(|error| error.to_string()),
        };
        if let Some(mistake) = parsed.as_ref().map_or_else(|error| Some(error.clone()), schema::mistake) {
            let message =
                format!("{} is ignored whole, with its hooks and deny rules: {mistake}", file.display());
            checkup.problem("settings-void", message, "mend that in the file".into());
        }
        layers.extend(parsed.map(|value| Settings { source, file, value }));
    }
    layers
}

fn switched_off(checkup: &mut Checkup, layers: &[Settings]) {
    let is_managed = |layer: &Settings| layer.source == Source::Managed;
    let enforced = layers.iter().any(|layer| is_managed(layer) && !hooks::entries(&layer.value).is_empty());
    let mut off = |layer: &Settings, key: &str| {
        let message = format!("`{key}` in {} turns the hook off", layer.file.display());
        checkup.problem("hooks-off", message, format!("remove `{key}` from that file"));
    };
    let deciding = layers.iter().find(|layer| layer.value["disableAllHooks"].is_boolean());
    if let Some(layer) =
        deciding.filter(|layer| layer.value["disableAllHooks"] == true && (is_managed(layer) || !enforced))
    {
        off(layer, "disableAllHooks");
    }
    for layer in layers.iter().filter(|_| !enforced) {
        if is_managed(layer) && layer.value["allowManagedHooksOnly"] == true {
            off(layer, "allowManagedHooksOnly");
        }
        if let Some(name) = switches::skips_hooks(&layer.value) {
            off(layer, &format!("env.{name}"));
        }
    }
    for name in switches::SKIPS_HOOKS.split(' ') {
        if checkup.machine.var(name).is_some_and(|value| switches::is_on(&value)) {
            checkup.problem("hooks-off", format!("{name} is set, so no hook loads"), "unset it".into());
        }
    }
}

fn moved(checkup: &mut Checkup, layers: &[Settings]) {
    for layer in layers {
        for name in switches::MOVES_GUARD.split(' ') {
            let Some(value) = layer.value["env"].get(name) else { continue };
            if value.as_str() != checkup.machine.var(name).as_deref() {
                let file = layer.file.display();
                let message =
                    format!("`env.{name}` in {file} gives the hook another policy or state than yours");
                checkup.problem("env-moved", message, format!("remove `{name}` from `env` in that file"));
            }
        }
    }
}

fn handler(
    checkup: &mut Checkup,
    layer: &Settings,
    entry: Hook,
    all: &[Hook],
    version: Option<Version>,
) -> Result<()> {
    let (file, handler) = (&layer.file, entry.handler);
    let named = hooks::binary(handler).unwrap_or_default();
    let command = handler["command"].as_str().unwrap_or_default();
    let args = handler["args"].as_array();
    let has_on_failure =
        handler["onFailure"] == "block" && version.is_none_or(|version| version >= registration::ON_FAILURE);
    let wanted = registration::wanted(&named, version)?;
    let takes = |event: &str| version.is_none() || wanted["hooks"].get(event).is_some();
    let unknown = all.iter().find(|entry| !takes(entry.event) && version < Some(registration::ANY_EVENT));

    let model = if entry.is_shared() { &registration::for_everyone(&named)? } else { &wanted };
    let is_closed = has_on_failure || command.ends_with(registration::OR_REFUSE);
    checkup.faults(hooks::faults(&entry, all, model, is_closed), file);
    if let Some(Hook { event, .. }) = unknown {
        let message = format!(
            "the hook in {} names {event}, for which this version may drop all hooks",
            file.display()
        );
        checkup.problem("outdated", message, "run `claude update`".into());
    }

    let Some(binary) = checkup.binary(&named, file) else { return Ok(()) };
    let mut process = Command::new(binary);
    match args {
        // Checking a repository must not run its shell code.
        _ if !layer.is_own() || entry.is_shared() => drop(process.arg("hook")),
        Some(args) => {
            process = Command::new(command);
            process.args(args.iter().filter_map(Value::as_str));
        }
        None => {
            process = Command::new("/bin/sh");
            process.args(["-c", command]);
        }
    }
    probe(checkup, &mut process, file)
}

fn probe(checkup: &mut Checkup, command: &mut Command, file: &Path) -> Result<()> {
    let payload =
        json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": PROBE}});
    checkup.probe(command, &payload, file)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plumbing::Machine;

    #[test]
    fn an_administrators_settings_decide_whether_hooks_run() {
        let (off, only) = (json!({"disableAllHooks": true}), json!({"allowManagedHooksOnly": true}));
        let mut enforced = registration::wanted("/bin/sekisho", None).unwrap();
        enforced["allowManagedHooksOnly"] = true.into();
        for (managed, user, problems) in [(&only, &json!({}), 1), (&off, &json!({}), 1), (&enforced, &off, 0)]
        {
            let layers = [(Source::Managed, managed), (Source::User, user)].map(|(source, value)| Settings {
                source,
                file: "settings.json".into(),
                value: value.clone(),
            });
            let machine = Machine::blank();
            let mut checkup =
                Checkup { machine: &machine, start: &machine.home, host: None, checks: Vec::new() };
            switched_off(&mut checkup, &layers);
            assert_eq!(checkup.checks.len(), problems, "{managed} over {user}");
        }
    }
}
