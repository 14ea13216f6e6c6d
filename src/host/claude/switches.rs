//! The settings and variables that turn the guard off, or make it read another policy.

use serde_json::Value;

use crate::host::switch::is_on;

/// In a settings file's `env`, these make the host load no hooks.
pub const SKIPS_HOOKS: &str = "CLAUDE_CODE_SIMPLE CLAUDE_CODE_SAFE_MODE";

/// These decide which policy, state and settings the guard reads.
pub const MOVES_GUARD: &str = "HOME XDG_CONFIG_HOME XDG_STATE_HOME CLAUDE_CONFIG_DIR";

/// The variable by which these settings make the host skip all hooks.
pub fn skips_hooks(settings: &Value) -> Option<&'static str> {
    SKIPS_HOOKS.split(' ').find(|&name| reads_as_on(&settings["env"][name]))
}

/// Whether a value of any type is meant as "on".
pub fn reads_as_on(value: &Value) -> bool {
    match value {
        Value::String(text) => is_on(text),
        other => is_on(&other.to_string()),
    }
}

/// With this key an administrator allows only plugins to bring some things. It is `true` for all, or lists them.
pub const ONLY_PLUGINS: &str = "strictPluginOnlyCustomization";

pub fn allows_only_plugin_hooks(settings: &Value) -> bool {
    match &settings[ONLY_PLUGINS] {
        Value::Array(kinds) => kinds.iter().any(|kind| kind == "hooks"),
        all => reads_as_on(all),
    }
}

/// Whether these settings turn off the hooks in the user's settings.
pub fn turns_hooks_off(settings: &Value) -> bool {
    reads_as_on(&settings["disableAllHooks"])
        || reads_as_on(&settings["allowManagedHooksOnly"])
        || allows_only_plugin_hooks(settings)
}

pub fn is_our_plugin(id: &str) -> bool {
    id.split('@').next() == Some("sekisho")
}

/// Whether these settings switch our plugin on or off.
pub fn plugin_switch(settings: &Value) -> Option<bool> {
    let ours = settings["enabledPlugins"].as_object()?.iter().filter(|(id, _)| is_our_plugin(id));
    ours.map(|(_, switch)| *switch != false).max()
}
