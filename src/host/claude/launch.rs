//! The `claude` command.

use super::flags::{self, ALL_PLUGINS, ALLOWED_TOOLS, Flags, SETTING_SOURCES, SETTINGS};
use super::switches::{is_our_plugin, turns_hooks_off};
use super::{permission, review};
use crate::host::Version;
use crate::host::launch::{Program, weakens};
use crate::plumbing::{Names, text};
use crate::programs::options::{Opt, switch};
use crate::vocabulary::{After, Launch, Lifts, Tampering};

pub const PROGRAM: Program = Program {
    names: Names("claude claude-code @anthropic-ai/claude-code"),
    folders: &[".claude/local"],
    // Before this version, a call runs when the hook times out or crashes.
    oldest_version: Some(Version(2, 1, 295)),
    options: flags::OPTIONS,
    reads: &[
        "doctor",
        "logs",
        "auth status",
        "mcp list",
        "plugin details",
        "plugin list",
        "plugin marketplace list",
        "plugin validate",
    ],
    reveals: Some(("mcp get", "an MCP server's variables and headers")),
    manages: Names(
        "auth auto-mode import install mcp plugin plugins purge rm setup-token stop update upgrade",
    ),
    unguarded_flags: &[switch("--bare"), switch("--safe-mode"), switch("--restricted")],
    unguarded_vars: Names("CLAUDE_CODE_SIMPLE CLAUDE_CODE_SAFE_MODE CLAUDE_CONFIG_DIR HOME"),
    special,
};

fn special(flags: &Flags, lifts: Lifts) -> Option<Launch> {
    let operands = || flags.options.operands.iter().map(|operand| operand.text.as_str());
    let has = |words| operands().any(|word| Names(words).has(word));
    let ours = operands().any(is_our_plugin) || flags.options.has(ALL_PLUGINS);
    if has("plugin plugins") && has("disable uninstall remove rm") && ours {
        return Some(Launch::Tampers(Tampering::Disables("turn off the sekisho plugin".into())));
    }
    if flags.values(SETTING_SOURCES).any(|list| !list.split(',').any(|source| source.trim() == "user")) {
        return Some(Launch::Unguarded("--setting-sources".into()));
    }
    let with_settings = |flag: Opt, text: &str| match crate::plumbing::json::strict(text) {
        Ok(settings) if turns_hooks_off(&settings) => Some(Launch::Unguarded(flag.spellings.0.into())),
        Ok(_) => review::settings(None, After::Text(text), lifts).map(Launch::Tampers),
        Err(_) => Some(weakens("start an agent with a settings file that can turn off all hooks".into())),
    };
    let by_settings =
        SETTINGS.into_iter().find_map(|flag| flags.values(flag).find_map(|text| with_settings(flag, text)));
    by_settings.or_else(|| {
        let allowed = flags.rules(ALLOWED_TOOLS);
        let rule =
            permission::list(&allowed).find(|rule| permission::command(rule).is_some_and(|it| lifts(&it)))?;
        Some(weakens(format!("start an agent that is not asked about `{}`", text::line(rule, 80))))
    })
}
