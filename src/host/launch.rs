//! What a command does that runs a host's own program: a nested host is a new main agent, and some
//! flags and variables start it without the guard.

use serde_json::Value;

use super::claude::flags::{self, ALL_PLUGINS, ALLOWED_TOOLS, Flags, SETTING_SOURCES, SETTINGS};
use super::claude::switches::is_our_plugin;
use super::claude::{permission, review};
use crate::plumbing::{Names, text};
use crate::programs::options::{Opt, switch, valued};
use crate::vocabulary::{After, Launch, Lifts, Tampering};

struct Program {
    names: Names<'static>,
    options: &'static [Opt],
    /// Subcommands that only report.
    reads: &'static [&'static str],
    /// The subcommand that prints its configuration, and the credentials in that.
    reveals: (&'static str, &'static str),
    /// Subcommands that change the host's own state and run no tool.
    manages: Names<'static>,
    unguarded_flags: &'static [Opt],
    unguarded_vars: Names<'static>,
    special: fn(&Flags, Lifts) -> Option<Launch>,
}

const HELP: Opt = switch("-h --help -v -V --version");
const TOOL: Opt = valued("--tool");
const DRY_RUN: Opt = switch("--dry-run");

const PROGRAMS: [Program; 2] = [
    Program {
        names: Names("claude claude-code @anthropic-ai/claude-code"),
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
        reveals: ("mcp get", "an MCP server's variables and headers"),
        manages: Names(
            "auth auto-mode import install mcp plugin plugins purge rm setup-token stop update upgrade",
        ),
        unguarded_flags: &[switch("--bare"), switch("--safe-mode"), switch("--restricted")],
        unguarded_vars: Names("CLAUDE_CODE_SIMPLE CLAUDE_CODE_SAFE_MODE CLAUDE_CONFIG_DIR HOME"),
        special: claude,
    },
    Program {
        names: Names("opencode opencode-ai"),
        options: &[TOOL, DRY_RUN],
        reads: &[
            "completion",
            "export",
            "models",
            "stats",
            "agent list",
            "auth list",
            "debug agent",
            "debug info",
            "debug paths",
            "mcp list",
            "providers list",
            "session list",
        ],
        reveals: ("debug config", "OpenCode's configuration, with any API keys in it"),
        manages: Names("agent auth db debug import mcp plug plugin providers session upgrade"),
        unguarded_flags: &[switch("--pure")],
        unguarded_vars: Names("OPENCODE_PURE XDG_CONFIG_HOME HOME"),
        special: opencode,
    },
];

/// Variables by which the nested guard would find another policy or other approvals.
const MOVES_GUARD: Names = Names("XDG_CONFIG_HOME XDG_STATE_HOME");

/// `program` is a base name or an npm package's name, and `var` says whether the call itself sets a
/// variable for the command. Nothing for a program that is no host.
pub fn launch(program: &str, args: &[&str], var: &dyn Fn(&str) -> bool, lifts: Lifts) -> Option<Launch> {
    let name = program.rsplit_once('@').map(|(name, _version)| name).filter(|name| !name.is_empty());
    let program = PROGRAMS.iter().find(|known| known.names.has(name.unwrap_or(program)))?;
    let flags =
        Flags::read(args.iter().copied(), &[program.options, program.unguarded_flags, &[HELP]].concat());
    let (options, (subcommand, secrets)) = (&flags.options, program.reveals);
    // Beside another flag, `--help` could be that flag's value. So could a subcommand's name after one.
    if options.has(HELP) && options.only(&[HELP]) {
        return Some(Launch::Reads);
    }
    let starts_with = |words: &str| args.starts_with(&Vec::from_iter(words.split(' ')));
    if let Some(launch) = (program.special)(&flags, lifts) {
        return Some(launch);
    }
    if program.reads.iter().copied().any(starts_with) {
        return Some(Launch::Reads);
    }
    if starts_with(subcommand) {
        return Some(Launch::Reveals(secrets));
    }
    if program.manages.each().any(starts_with) {
        return Some(Launch::Agent);
    }
    let set = |names: Names<'static>| names.each().find(|name| var(name));
    let flag = program.unguarded_flags.iter().find(|&&flag| options.has(flag)).map(|flag| flag.spellings.0);
    Some(match (flag.or_else(|| set(program.unguarded_vars)), set(MOVES_GUARD)) {
        (Some(cause), _) => Launch::Unguarded(cause.into()),
        (None, Some(name)) => weakens(format!("start an agent whose guard looks elsewhere, through {name}")),
        // It may be a subcommand after the host's own flags.
        _ if args.windows(2).any(|words| words.join(" ") == subcommand) => Launch::Reveals(secrets),
        (None, None) => Launch::Agent,
    })
}

fn claude(flags: &Flags, lifts: Lifts) -> Option<Launch> {
    let operands = || flags.options.operands.iter().map(|operand| operand.text.as_str());
    let has = |words| operands().any(|word| Names(words).has(word));
    let ours = operands().any(is_our_plugin) || flags.options.has(ALL_PLUGINS);
    if has("plugin plugins") && has("disable uninstall remove rm") && ours {
        return Some(Launch::Tampers(Tampering::Disables("turn off the sekisho plugin".into())));
    }
    if flags.values(SETTING_SOURCES).any(|list| !list.split(',').any(|source| source.trim() == "user")) {
        return Some(Launch::Unguarded("--setting-sources".into()));
    }
    let with_settings = |flag: Opt, text: &str| match serde_json::from_str::<Value>(text) {
        Ok(settings) if settings["disableAllHooks"] == true || settings["allowManagedHooksOnly"] == true => {
            Some(Launch::Unguarded(flag.spellings.0.into()))
        }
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

fn opencode(Flags { options, .. }: &Flags, _: Lifts) -> Option<Launch> {
    if options.operands.iter().any(|word| word.text == "debug") && options.has(TOOL) {
        return Some(Launch::Unguarded("debug agent --tool".into()));
    }
    let removes = options.word(0) == "uninstall" && !options.has(DRY_RUN);
    removes.then(|| weakens("remove OpenCode and its plugins".into()))
}

fn weakens(how: String) -> Launch {
    Launch::Tampers(Tampering::Weakens(how))
}
