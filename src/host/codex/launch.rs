//! The `codex` command.

use super::config::{self, TERMINAL};
use crate::host::flags::Flags;
use crate::host::launch::Program;
use crate::plumbing::Names;
use crate::programs::options::{Opt, switch, valued};
use crate::vocabulary::{Launch, Lifts, Tampering};

const CONFIG: Opt = valued("-c --config");
const ENABLE: Opt = valued("--enable");
const DISABLE: Opt = valued("--disable");
const HOOKS: Names = Names("hooks codex_hooks");

pub const PROGRAM: Program = Program {
    names: Names("codex @openai/codex"),
    options: &[
        CONFIG,
        ENABLE,
        DISABLE,
        valued("-a -C -m -p -s --ask-for-approval --cd --model --profile --sandbox"),
    ],
    reads: &["completion", "doctor", "help", "debug models", "features list", "login status", "mcp list"],
    reveals: Some(("mcp get", "an MCP server's variables and headers")),
    manages: Names("archive delete features login logout mcp plugin unarchive update"),
    // The user's settings hold the trust in the hook.
    unguarded_flags: &[switch("--ignore-user-config")],
    unguarded_vars: Names("CODEX_HOME HOME"),
    special,
    ..Program::PLAIN
};

fn special(flags: &Flags, _: Lifts) -> Option<Launch> {
    match [0, 1, 2].map(|index| flags.options.word(index)) {
        ["features", "disable", name] if HOOKS.has(name) => {
            return Some(Launch::Tampers(Tampering::Disables("turn off Codex's hooks".into())));
        }
        ["features", "enable", TERMINAL] => return Some(Launch::Tampers(config::opens_terminal())),
        ["sandbox", command, _] if !command.is_empty() => return Some(Launch::Unguarded("sandbox".into())),
        _ => {}
    }
    let cause = (flags.values(DISABLE).find(|name| HOOKS.has(name)).map(|name| format!("--disable {name}")))
        .or_else(|| flags.values(ENABLE).any(|name| name == TERMINAL).then(|| format!("--enable {TERMINAL}")))
        .or_else(|| flags.values(CONFIG).any(unhooks).then(|| "--config".into()));
    cause.map(Launch::Unguarded)
}

/// Whether a `key=value` lets calls past the hook.
fn unhooks(setting: &str) -> bool {
    let settings = config::parse(setting);
    let features = &settings["features"];
    HOOKS.each().any(|name| features[name] == false)
        || features[TERMINAL] == true
        || !settings["hooks"]["state"].is_null()
        || setting.trim_start().starts_with("hooks.state")
}
