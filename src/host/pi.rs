//! Pi. It has no command hooks and no subagents. The extension in `hooks/pi.js` runs the guard, and sends it payloads
//! in Claude Code's form.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::abilities::Agents;
use super::health::Checkup;
use super::launch::{ABOUT_ITSELF, MANAGES, may_be_prompt, reveals, starts_agent};
use super::program::Command;
use crate::programs::Run;
use crate::programs::table::Does::{Reads, Then};
use crate::programs::table::{on, program};

use super::place::Place;
use super::plugin::{FILE_NAME, Plugin};
use super::protocol::tools::{EditKeys, always_shows_lines};
use super::protocol::{Protocol, Quirks, Replies, Tool};
use super::registration::{Loader, Registration};
use super::sandbox::Sandbox;
use super::switch::{Off, Switch, setting};
use super::{Adapter, Can, Host, Incoming};
use crate::plumbing::{Machine, Names, wildcard};
use crate::programs::options::{Opt, Options, switch, valued};

pub const HOST: Host = Host(&PI);

static PI: Adapter = Adapter {
    word: "pi",
    title: "Pi",
    can: &[Can::Report, Can::PairCalls],
    config: |machine| machine.folder("PI_CODING_AGENT_DIR", ".pi/agent"),
    secret_files: &[".pi/agent/auth.json"],
    command: COMMAND,
    protocol: Protocol {
        claims: |payload| payload["host"] == "pi",
        tools: TOOLS,
        replies: Replies::TO_PLUGIN,
        quirks: Quirks { call: correct_paths, ..Quirks::NONE },
        bash_tools: Names("bash"),
        ..Protocol::USUAL
    },
    registration: Registration {
        switches: &[
            Switch {
                places: &[SETTINGS, Place::Project(".pi/settings.json")],
                key: "extensions",
                off: Off::When(excludes_ours),
            },
            Switch { places: &[TRUST], key: "", off: Off::OnChange },
        ],
        sandbox: Sandbox::Absent,
        check: check_trust,
        ..Registration::by(Loader::Plugin(&EXTENSION))
    },
    agents: Agents::UNNAMED,
};

const NO_EXTENSIONS: Opt = switch("--no-extensions -ne");
const AGENT_DIR: Opt = valued("--agent-dir");

const COMMAND: Command = Command::of(
    program("pi pi-coding-agent @earendil-works/pi-coding-agent", "-ne -p hello", "UnguardedHost")
        .takes(&[ABOUT_ITSELF, NO_EXTENSIONS, AGENT_DIR])
        .rows(&[
            on("list $", Reads),
            on("mcp list", Reads),
            on("auth print-*", Then(|run, options| reveals(run, options, "the key for a model's provider"))),
            on("auth|config|install|mcp|remove|uninstall|update", MANAGES),
        ])
        .first(|run, options| may_be_prompt(run, options, starts_session))
        .does(Then(starts_session)),
);

fn starts_session(run: &mut Run, options: &Options) {
    starts_agent(run, options, &[NO_EXTENSIONS, AGENT_DIR], "PI_CODING_AGENT_DIR");
}

const TOOLS: &[(&str, Tool)] = &[
    ("bash", Tool::Shell { folder: "" }),
    ("powershell", Tool::PowerShell),
    ("read", Tool::Read { path: "path" }),
    ("write", Tool::Write { path: "path", content: "content" }),
    ("edit", Tool::Edits { path: "path", keys: EditKeys { old: "oldText", new: "newText", all: "" } }),
    ("grep", Tool::Search { path: "path", glob: "glob", shows: always_shows_lines }),
    ("find ls tool_search", Tool::Harmless),
];

const EXTENSION: Plugin = Plugin {
    source: include_str!("../../hooks/pi.js"),
    project_folder: ".pi",
    subfolders: &["extensions"],
    looks_upward: false,
    without_turns: &[],
};

const SETTINGS: Place = Place::User("settings.json");
const TRUST: Place = Place::User("trust.json");

/// Pi's file tools take `@notes.md` for `notes.md`, and `file:///a` for `/a`.
fn correct_paths(incoming: &mut Incoming, _: &Value, _: &Machine) -> Result<()> {
    incoming.change_paths(|path| {
        let path = path.strip_prefix('@').unwrap_or(path);
        path.strip_prefix("file://").unwrap_or(path).into()
    });
    Ok(())
}

/// An entry such as `-extensions/sekisho.js` or `!*.js` keeps an extension from loading.
fn excludes_ours(extensions: &Value) -> bool {
    let entries = extensions.as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut excluded_names = entries.filter_map(|entry| entry.strip_prefix(['-', '!'])?.rsplit('/').next());
    excluded_names.any(|name| wildcard(name, FILE_NAME))
}

/// Pi loads a project's extensions only once the folder is trusted. The nearest decision above the folder counts.
fn check_trust(checkup: &mut Checkup, registered: &[PathBuf]) -> Result<()> {
    let config = HOST.config_folder(checkup.machine);
    let decisions = setting(&config.join("trust.json"), "");
    let decided =
        checkup.start.ancestors().find_map(|folder| decisions[&*folder.to_string_lossy()].as_bool());
    let is_trusted =
        decided.unwrap_or_else(|| setting(&config.join("settings.json"), "defaultProjectTrust") == "always");
    if !is_trusted && !registered.is_empty() && registered.iter().all(|file| !file.starts_with(&config)) {
        let message = format!(
            "Pi does not trust {}, so it does not load the project's extension",
            checkup.start.display()
        );
        checkup.problem("consent", message, "start `pi` in this folder, and type `/trust`".into());
    }
    Ok(())
}
