//! The `codex` command.

use super::config::{self, TERMINAL};
use crate::host::launch::{
    ABOUT_ITSELF, MANAGES, may_be_prompt, only_explains, reveals, starts_agent, starts_unguarded, tampers,
};
use crate::host::program::Command;
use crate::plumbing::Names;
use crate::programs::Run;
use crate::programs::options::{Opt, Options, switch, valued};
use crate::programs::table::Does::{Reads, Then};
use crate::programs::table::{on, program};
use crate::vocabulary::Tampering;

const CONFIG: Opt = valued("-c --config");
const ENABLE: Opt = valued("--enable");
const DISABLE: Opt = valued("--disable");
/// The user's settings hold the trust in the hook.
const IGNORE_USER_CONFIG: Opt = switch("--ignore-user-config");
const OTHERS: Opt = valued("-a -C -m -p -s --ask-for-approval --cd --model --profile --sandbox");

/// The names of the feature that runs hooks.
const HOOKS: Names = Names("hooks codex_hooks");

pub const COMMAND: Command = Command::of(
    program("codex @openai/codex", "exec --disable hooks hello", "UnguardedHost")
        .takes(&[ABOUT_ITSELF, CONFIG, ENABLE, DISABLE, IGNORE_USER_CONFIG, OTHERS])
        .rows(&[
            on("completion|doctor|help", Reads),
            on("debug models", Reads),
            on("features|mcp list", Reads),
            on("login status", Reads),
            on(
                "mcp get",
                Then(|run, options| reveals(run, options, "an MCP server's variables and headers")),
            ),
            on(
                "features disable hooks|codex_hooks",
                Then(|run, _| tampers(run, Tampering::Disables("turn off Codex's hooks".into()))),
            ),
            on("features enable unified_exec_tty", Then(|run, _| tampers(run, config::opens_terminal()))),
            on("sandbox *", Then(runs_in_sandbox)),
            on("archive|delete|features|login|logout|mcp|plugin|unarchive|update", MANAGES),
        ])
        .first(|run, options| may_be_prompt(run, options, starts_session))
        .does(Then(starts_session)),
);

/// `codex sandbox COMMAND` runs the command with no hook.
fn runs_in_sandbox(run: &mut Run, options: &Options) {
    if !only_explains(options) {
        starts_unguarded(run, "sandbox");
    }
}

fn starts_session(run: &mut Run, options: &Options) {
    let values = |flag| options.values(flag).map(|value| value.text.as_str());
    if let Some(name) = values(DISABLE).find(|name| HOOKS.has(name)) {
        starts_unguarded(run, &format!("--disable {name}"));
    } else if values(ENABLE).any(|name| name == TERMINAL) {
        starts_unguarded(run, &format!("--enable {TERMINAL}"));
    } else if values(CONFIG).any(unhooks) {
        starts_unguarded(run, "--config");
    } else {
        starts_agent(run, options, &[IGNORE_USER_CONFIG], "CODEX_HOME");
    }
}

/// Whether a `key=value` lets calls past the hook.
fn unhooks(setting: &str) -> bool {
    let settings = config::parse(setting.trim_start_matches('='));
    let features = &settings["features"];
    HOOKS.each().any(|name| features[name] == false)
        || features[TERMINAL] == true
        || !settings["hooks"]["state"].is_null()
        || setting.trim_start().starts_with("hooks.state")
}
