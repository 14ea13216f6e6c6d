//! The command line of the host that runs the hook. It can add agents, plugins, settings, rules and folders,
//! and the payload shows none of that.

use std::path::{Path, PathBuf};

pub use crate::host::flags::Flags;
use crate::plumbing::Machine;
use crate::programs::options::{Opt, list, valued};

pub const SETTINGS: [Opt; 2] = [valued("--settings"), valued("--managed-settings")];
pub const SETTING_SOURCES: Opt = valued("--setting-sources");
pub const ALLOWED_TOOLS: Opt = list("--allowedTools --allowed-tools");
pub const DISALLOWED_TOOLS: Opt = list("--disallowedTools --disallowed-tools");
pub const AGENTS: Opt = valued("--agents");
pub const ADD_DIR: Opt = list("--add-dir");
pub const PLUGIN_DIR: Opt = valued("--plugin-dir");
pub const PROMPT_TOOL: Opt = valued("--permission-prompt-tool");

const OPTIONS: &[Opt] = &[
    SETTINGS[0],
    SETTINGS[1],
    SETTING_SOURCES,
    ALLOWED_TOOLS,
    DISALLOWED_TOOLS,
    AGENTS,
    ADD_DIR,
    PLUGIN_DIR,
    PROMPT_TOOL,
];

impl Flags {
    /// The flags of the Claude Code that runs this hook. See [`Flags::of_process`] for `needed`.
    pub fn of_host(machine: &Machine, start: Option<&Path>, needed: bool) -> Self {
        let Some(pid) = machine.var("CLAUDE_PID").and_then(|pid| pid.parse().ok()) else {
            return Self::default();
        };
        Self { start: start.map(Into::into).unwrap_or_default(), ..Self::of_process(pid, OPTIONS, needed) }
    }

    /// The permission rules that a flag gives, as one list.
    pub fn rules(&self, flag: Opt) -> String {
        Vec::from_iter(self.values(flag)).join(" ")
    }

    pub fn folders(&self, flag: Opt) -> impl Iterator<Item = PathBuf> {
        self.values(flag).map(|folder| self.start.join(folder))
    }
}
