//! Our entries under `hooks` in `settings.json`, and our plugin, which holds the same entries.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::catalogue::Catalogue;
use super::flags::Flags;
use super::{schema, settings, switches};
use crate::host::hooks::{Format, HooksFile, Loaded, OnCrash, for_turns, gate, needed};
use crate::host::place::Place;
use crate::plumbing::Machine;

pub const USERS: Place = Place::User("settings.json");
pub const TEAMS: Place = Place::Team(".claude/settings.json");
pub const PRIVATE: Place = Place::Project(".claude/settings.local.json");
pub const MANAGED: Place = Place::System("/etc/claude-code/managed-settings.json");
pub const MANAGED_ON_MACOS: Place =
    Place::System("/Library/Application Support/ClaudeCode/managed-settings.json");

pub const HOOKS: HooksFile = HooksFile {
    places: &[USERS, TEAMS, PRIVATE, MANAGED, MANAGED_ON_MACOS],
    format: Format::JSON.or_byte_order_mark(),
    handler: r#"{"type": "command", "command": "{sekisho}", "args": ["hook"], "timeout": 10}"#,
    events: &[
        gate("PreToolUse").of_tools("*"),
        gate("PreSkillShellCommand").of_tools("*"),
        needed("SubagentStart"),
        needed("PermissionRequest").of_tools("AskUserQuestion"),
        needed("PostToolUse").of_tools("*"),
        needed("PostToolUseFailure").of_tools("*"),
        needed("UserPromptSubmit"),
        needed("PermissionDenied"),
        for_turns("SessionStart"),
        for_turns("Stop"),
        for_turns("StopFailure"),
        for_turns("SubagentStop"),
        for_turns("SessionEnd"),
    ],
    on_crash: OnCrash::NeedsKeys(r#"{"onFailure": "block"}"#),
    mistake: schema::mistake,
    load: Some(load),
    ..HooksFile::USUAL
};

/// Claude Code reads more files than `install` writes, such as the main checkout's when it runs in a worktree.
fn load(machine: &Machine, start: &Path) -> Vec<Loaded> {
    let read = |(_, file): (_, PathBuf)| match settings::read(&file) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
        settings => Some((file, settings.map_err(Into::into))),
    };
    settings::files(machine, Some(start)).into_iter().filter_map(read).collect()
}

/// The folder of our plugin, if the plugin is installed and turned on.
pub fn our_plugin(machine: &Machine, start: &Path) -> Option<PathBuf> {
    let layers = settings::layers(machine, Some(start), &Flags::default());
    layers.iter().find_map(|layer| switches::plugin_switch(&layer.value)).filter(|&is_on| is_on)?;
    let plugins = Catalogue::at(machine, None).plugins();
    Some(plugins.into_iter().find(|plugin| plugin.id.as_deref().is_some_and(switches::is_our_plugin))?.root)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_plugin_registers_what_install_does() {
        let plugins: serde_json::Value =
            serde_json::from_str(include_str!("../../../hooks/hooks.json")).unwrap();
        assert_eq!(plugins, super::HOOKS.wanted("${CLAUDE_PLUGIN_ROOT}/hooks/sekisho.sh").unwrap());
    }
}
