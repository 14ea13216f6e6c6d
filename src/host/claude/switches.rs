//! The settings and variables that switch the guard off or move it.

use serde_json::Value;

use crate::plumbing::Names;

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

pub fn is_on(variable: &str) -> bool {
    Names("1 true yes on").has(&variable.trim().to_ascii_lowercase())
}

pub fn is_our_plugin(id: &str) -> bool {
    id.split('@').next() == Some("sekisho")
}

/// Whether these settings switch our plugin on or off.
pub fn plugin_switch(settings: &Value) -> Option<bool> {
    let ours = settings["enabledPlugins"].as_object()?.iter().filter(|(id, _)| is_our_plugin(id));
    ours.map(|(_, switch)| *switch != false).max()
}
