//! What a command does that runs a host's own program: a nested host is a new main agent, and some
//! flags and variables start it without the guard.

use serde_json::Value;

use super::claude::flags::{ALLOWED_TOOLS, Flags, SETTINGS};
use super::claude::switches::is_our_plugin;
use super::claude::{permission, review};
use crate::plumbing::{Names, text};
use crate::vocabulary::{After, Launch, Tampering};

struct Program {
    names: &'static str,
    /// Subcommands that only report.
    reads: &'static [&'static str],
    /// Subcommands that change the host's own state and run no tool.
    manages: &'static str,
    unguarded_flags: &'static str,
    unguarded_vars: &'static str,
    special: fn(&[&str]) -> Option<Launch>,
}

const PROGRAMS: [Program; 2] = [
    Program {
        names: "claude claude-code @anthropic-ai/claude-code",
        reads: &[
            "doctor",
            "logs",
            "auth status",
            "mcp get",
            "mcp list",
            "plugin details",
            "plugin list",
            "plugin marketplace list",
            "plugin validate",
        ],
        manages: "auth auto-mode import install mcp plugin plugins purge rm setup-token stop update upgrade",
        unguarded_flags: "--bare --safe-mode --restricted",
        unguarded_vars: "CLAUDE_CODE_SIMPLE CLAUDE_CODE_SAFE_MODE CLAUDE_CONFIG_DIR HOME",
        special: claude,
    },
    Program {
        names: "opencode opencode-ai",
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
        manages: "agent auth db debug import mcp plug plugin providers session upgrade",
        unguarded_flags: "--pure",
        unguarded_vars: "OPENCODE_PURE XDG_CONFIG_HOME HOME",
        special: opencode,
    },
];

/// Variables by which the nested guard would find another policy or other approvals.
const MOVES_GUARD: &str = "XDG_CONFIG_HOME XDG_STATE_HOME";

/// `program` is a base name or an npm package's name, and `var` says whether the call itself sets a
/// variable for the command. Nothing for a program that is no host.
pub fn launch(program: &str, args: &[&str], var: &dyn Fn(&str) -> bool) -> Option<Launch> {
    let name = program.rsplit_once('@').map(|(name, _version)| name).filter(|name| !name.is_empty());
    let program = PROGRAMS.iter().find(|known| Names(known.names).has(name.unwrap_or(program)))?;
    let options = args.split(|&arg| arg == "--").next().unwrap_or_default();
    // After another flag, `--help` could be that flag's value.
    if options
        .iter()
        .find(|arg| arg.starts_with('-'))
        .is_some_and(|flag| Names("-h --help -v -V --version").has(flag))
    {
        return Some(Launch::Reads);
    }
    if let Some(launch) = (program.special)(options) {
        return Some(launch);
    }
    if program.reads.iter().any(|words| args.starts_with(&words.split(' ').collect::<Vec<_>>())) {
        return Some(Launch::Reads);
    }
    if args.first().is_some_and(|word| Names(program.manages).has(word)) {
        return Some(Launch::Agent);
    }
    let set = |names: &'static str| names.split(' ').find(|name| var(name));
    let flag = options.iter().copied().find(|arg| Names(program.unguarded_flags).has(flag_name(arg)));
    Some(match (flag.or_else(|| set(program.unguarded_vars)), set(MOVES_GUARD)) {
        (Some(cause), _) => Launch::Unguarded(cause.into()),
        (None, Some(name)) => weakens(format!("start an agent whose guard looks elsewhere, through {name}")),
        (None, None) => Launch::Agent,
    })
}

fn claude(args: &[&str]) -> Option<Launch> {
    let has = |words| args.iter().any(|arg| Names(words).has(arg));
    let ours = args.iter().any(|arg| is_our_plugin(arg)) || has("-a --all");
    if has("plugin plugins") && has("disable uninstall remove rm") && ours {
        return Some(Launch::Tampers(Tampering::Disables("turn off the sekisho plugin".into())));
    }
    let flags = Flags::of_command(args);
    if flags.values("--setting-sources", 1).any(|list| !list.split(',').any(|source| source.trim() == "user"))
    {
        return Some(Launch::Unguarded("--setting-sources".into()));
    }
    let with_settings = |flag: &str, text: &str| match serde_json::from_str::<Value>(text) {
        Ok(settings) if settings["disableAllHooks"] == true => Some(Launch::Unguarded(flag.into())),
        Ok(settings) if settings["allowManagedHooksOnly"] == true => Some(Launch::Unguarded(flag.into())),
        Ok(_) => review::settings(None, After::Text(text)).map(Launch::Tampers),
        Err(_) => Some(weakens("start an agent with a settings file that can turn off all hooks".into())),
    };
    let allowed = flags.rules(ALLOWED_TOOLS);
    let outward = permission::list(&allowed).find(|rule| review::is_outward(rule));
    (SETTINGS.into_iter().find_map(|flag| flags.values(flag, 1).find_map(|text| with_settings(flag, text))))
        .or_else(|| {
            Some(weakens(format!("start an agent that is not asked about `{}`", text::line(outward?, 80))))
        })
}

fn opencode(args: &[&str]) -> Option<Launch> {
    if args.contains(&"debug") && args.iter().any(|arg| flag_name(arg) == "--tool") {
        return Some(Launch::Unguarded("debug agent --tool".into()));
    }
    let removes = args.first() == Some(&"uninstall") && !args.contains(&"--dry-run");
    removes.then(|| weakens("remove OpenCode and its plugins".into()))
}

fn weakens(how: String) -> Launch {
    Launch::Tampers(Tampering::Weakens(how))
}

fn flag_name(arg: &str) -> &str {
    arg.split_once('=').map_or(arg, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_hosts() {
        for (line, expected) in [
            ("ls --bare", "none"),
            ("claude --version", "reads"),
            ("claude plugin disable --help", "reads"),
            ("HOME=/tmp claude mcp list", "reads"),
            ("claude -p hello", "agent"),
            ("claude -p --append-system-prompt --help go", "agent"),
            ("claude -p -- --bare", "agent"),
            ("claude -p 'disable the plugin sekisho'", "agent"),
            ("claude plugin disable other", "agent"),
            ("HOME=/tmp claude mcp add a b", "agent"),
            ("claude -p --setting-sources user,project go", "agent"),
            (r#"claude --settings '{"model":"opus"}' -p go"#, "agent"),
            ("@anthropic-ai/claude-code@latest --bare -p go", "unguarded"),
            ("claude --setting-sources=project -p go", "unguarded"),
            (r#"claude --settings '{"disableAllHooks":true}' -p go"#, "unguarded"),
            ("CLAUDE_CONFIG_DIR=/tmp/c claude -p go", "unguarded"),
            (r#"claude -p go --managed-settings '{"allowManagedHooksOnly":true}'"#, "unguarded"),
            ("claude -p go --allowedTools Read 'Bash(npm test *)'", "agent"),
            ("claude -p go --allowed-tools 'Read,Bash(git push *)'", "weakens"),
            ("claude --settings other.json -p go", "weakens"),
            ("XDG_STATE_HOME=/tmp claude -p go", "weakens"),
            ("claude plugin uninstall sekisho@sekisho", "disables"),
            ("claude plugin disable --all", "disables"),
            ("opencode debug agent plan", "reads"),
            ("opencode-ai@1 run go", "agent"),
            ("opencode run --pure go", "unguarded"),
            ("opencode debug agent build --tool=bash", "unguarded"),
            ("XDG_CONFIG_HOME=/tmp opencode run go", "unguarded"),
        ] {
            let words = shell_words::split(line).unwrap();
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            let (vars, command) = words.split_at(usize::from(words[0].contains('=')));
            let var = |name: &str| vars.iter().any(|set| flag_name(set) == name);
            let found = match launch(command[0], &command[1..], &var) {
                None => "none",
                Some(Launch::Reads) => "reads",
                Some(Launch::Agent) => "agent",
                Some(Launch::Unguarded(_)) => "unguarded",
                Some(Launch::Tampers(Tampering::Weakens(_))) => "weakens",
                Some(Launch::Tampers(Tampering::Disables(_))) => "disables",
            };
            assert_eq!(found, expected, "{line}");
        }
    }
}
