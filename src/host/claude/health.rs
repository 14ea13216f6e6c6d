//! What would keep Claude Code from running the guard, though it is registered.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::flags::Flags;
use super::hooks::our_plugin;
use super::settings::{self, Settings, Source};
use super::switches;
use crate::host::health::Checkup;
use crate::host::hooks::entries;

pub fn check(checkup: &mut Checkup, _registered: &[PathBuf]) -> Result<()> {
    let layers = settings::layers(checkup.machine, Some(checkup.start), &Flags::default());
    let plugin = our_plugin(checkup.machine, checkup.start);
    check_switches(checkup, &layers, plugin.is_some());
    check_variables(checkup, &layers);
    match plugin {
        Some(root) => checkup.probe(Command::new(root.join("hooks/sekisho.sh")).arg("hook"), &root),
        None => Ok(()),
    }
}

/// `layers` has the strongest first.
fn check_switches(checkup: &mut Checkup, layers: &[Settings], has_plugin: bool) {
    let is_managed = |layer: &Settings| layer.source == Source::Managed;
    // Only an administrator can turn off a hook that an administrator has registered.
    let is_enforced = layers.iter().any(|layer| is_managed(layer) && !entries(&layer.value).is_empty());
    if let Some(layer) = layers.iter().find(|layer| layer.value["disableAllHooks"].is_boolean())
        && layer.value["disableAllHooks"] == true
        && (is_managed(layer) || !is_enforced)
    {
        checkup.report_switch("disableAllHooks", &layer.file);
    }
    for layer in layers.iter().filter(|_| !is_enforced) {
        if is_managed(layer) && layer.value["allowManagedHooksOnly"] == true {
            checkup.report_switch("allowManagedHooksOnly", &layer.file);
        }
        if is_managed(layer) && switches::allows_only_plugin_hooks(&layer.value) && !has_plugin {
            let key = switches::ONLY_PLUGINS;
            let message =
                format!("`{key}` in {} turns off all hooks but those of plugins", layer.file.display());
            let fix = "install sekisho as a plugin, or have an administrator run `sekisho install --managed --write`";
            checkup.problem("hooks-off", message, fix.into());
        }
        if let Some(name) = switches::skips_hooks(&layer.value) {
            checkup.report_switch(&format!("env.{name}"), &layer.file);
        }
    }
}

/// A settings file can give the hook variables of its own.
fn check_variables(checkup: &mut Checkup, layers: &[Settings]) {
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::host::claude::hooks::HOOKS;
    use crate::plumbing::Machine;

    #[test]
    fn an_administrators_settings_decide_whether_hooks_run() {
        let off = json!({"disableAllHooks": true});
        let mut enforced = HOOKS.wanted("/bin/sekisho").unwrap();
        enforced["allowManagedHooksOnly"] = true.into();
        for (managed, user, has_plugin, problems) in [
            (json!({"allowManagedHooksOnly": true}), json!({}), false, 1),
            (off.clone(), json!({}), false, 1),
            (enforced, off, false, 0),
            (json!({"strictPluginOnlyCustomization": ["hooks"]}), json!({}), false, 1),
            (json!({"strictPluginOnlyCustomization": true}), json!({}), false, 1),
            (json!({"strictPluginOnlyCustomization": true}), json!({}), true, 0),
            (json!({"strictPluginOnlyCustomization": ["skills"]}), json!({}), false, 0),
            (json!({}), json!({"strictPluginOnlyCustomization": true}), false, 0),
        ] {
            let layers = [(Source::Managed, &managed), (Source::User, &user)].map(|(source, value)| {
                Settings { source, file: "settings.json".into(), value: value.clone() }
            });
            let machine = Machine::blank();
            let mut checkup =
                Checkup { machine: &machine, start: &machine.home, host: None, checks: Vec::new() };
            check_switches(&mut checkup, &layers, has_plugin);
            assert_eq!(checkup.checks.len(), problems, "{managed} over {user}");
        }
    }
}
