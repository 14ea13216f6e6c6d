//! The `claude` command.

use super::flags::{ALLOWED_TOOLS, SETTING_SOURCES, SETTINGS};
use super::switches::{is_our_plugin, turns_hooks_off};
use super::{allow_rules, permission, review};
use crate::host::launch::{
    ABOUT_ITSELF, MANAGES, may_be_prompt, only_explains, reveals, starts_agent, starts_unguarded, tampers,
};
use crate::host::program::{Command, Version};
use crate::plumbing::{json, text};
use crate::programs::Run;
use crate::programs::options::{Opt, Options, switch};
use crate::programs::table::Does::{Reads, Then};
use crate::programs::table::{on, program};
use crate::vocabulary::After;
use crate::vocabulary::Tampering::{Disables, Weakens};

const ALL_PLUGINS: Opt = switch("-a --all");
const BARE: Opt = switch("--bare");
const SAFE_MODE: Opt = switch("--safe-mode");
const RESTRICTED: Opt = switch("--restricted");

pub const COMMAND: Command = Command {
    entry: program("claude claude-code @anthropic-ai/claude-code", "--bare -p hello", "UnguardedHost")
        .takes(&[
            ABOUT_ITSELF,
            SETTINGS[0],
            SETTINGS[1],
            SETTING_SOURCES,
            ALLOWED_TOOLS,
            ALL_PLUGINS,
            BARE,
            SAFE_MODE,
            RESTRICTED,
        ])
        .rows(&[
            on("doctor|logs", Reads),
            on("auth status", Reads),
            on("mcp list", Reads),
            on(
                "mcp get",
                Then(|run, options| reveals(run, options, "an MCP server's variables and headers")),
            ),
            on("plugin details|list|validate", Reads),
            on("plugin marketplace list", Reads),
            on("plugin|plugins disable|uninstall|remove|rm", Then(removes_plugin)),
            on("plugin|plugins marketplace remove|rm", Then(removes_plugin)),
            on(
                "auth|auto-mode|import|install|mcp|plugin|plugins|purge|rm|setup-token|stop|update|upgrade",
                MANAGES,
            ),
        ])
        .first(|run, options| may_be_prompt(run, options, starts_session))
        .does(Then(starts_session)),
    folders: &[".claude/local"],
    // Before this version, a call runs when the hook times out or crashes.
    oldest_version: Some(Version(2, 1, 295)),
};

fn removes_plugin(run: &mut Run, options: &Options) {
    let removes_ours =
        options.operands.iter().any(|plugin| is_our_plugin(&plugin.text)) || options.has(ALL_PLUGINS);
    if removes_ours && !only_explains(options) {
        tampers(run, Disables("turn off the sekisho plugin".into()));
    } else {
        run.perform(MANAGES, options);
    }
}

fn starts_session(run: &mut Run, options: &Options) {
    let values = |flag| options.values(flag).map(|value| value.text.as_str());
    if values(SETTING_SOURCES).any(|list| !list.split(',').any(|source| source.trim() == "user")) {
        return starts_unguarded(run, "--setting-sources");
    }
    for flag in SETTINGS {
        values(flag).for_each(|text| gives_settings(run, flag, text));
    }
    let allowed = Vec::from_iter(values(ALLOWED_TOOLS)).join(" ");
    if let Some(rule) = permission::list(&allowed).find(|rule| allow_rules::ends_a_question(rule)) {
        tampers(run, Weakens(format!("start an agent that is not asked about `{}`", text::line(rule, 80))));
    }
    starts_agent(
        run,
        options,
        &[BARE, SAFE_MODE, RESTRICTED],
        "CLAUDE_CODE_SIMPLE CLAUDE_CODE_SAFE_MODE CLAUDE_CONFIG_DIR",
    );
}

/// The flag's value is JSON, or else the name of a file.
fn gives_settings(run: &mut Run, flag: Opt, text: &str) {
    match json::strict(text) {
        Ok(settings) if turns_hooks_off(&settings) => starts_unguarded(run, flag.spellings.0),
        Ok(_) => review::settings(None, After::Text(text)).into_iter().for_each(|found| tampers(run, found)),
        Err(_) => {
            tampers(run, Weakens("start an agent with a settings file that can turn off all hooks".into()))
        }
    }
}
