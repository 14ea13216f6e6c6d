//! Factory Droid. It does not say which agent calls, and sends no event after a call that fails.

use std::path::Path;

use serde_json::Value;

use super::abilities::Agents;
use super::flags::{Flags, host_process};
use super::hooks::{Format, HookShell, HooksFile, for_turns, gate, needed};
use super::launch::{ABOUT_ITSELF, MANAGES, may_be_prompt, starts_agent};
use super::program::Command;
use crate::programs::Run;
use crate::programs::options::{Opt, Options, valued};
use crate::programs::table::Does::Then;
use crate::programs::table::{on, program};

use super::place::Place;
use super::protocol::tools::{EditKeys, shows_names};
use super::protocol::{Keys, McpNames, Protocol, Quirks, Tool};
use super::registration::{Loader, Registration};
use super::sandbox::Sandbox;
use super::switch::{Off, Switch, setting};
use super::{Adapter, Can, Host, Session};
use crate::plumbing::{Machine, Names};

pub const HOST: Host = Host(&DROID);

static DROID: Adapter = Adapter {
    word: "droid",
    title: "Factory Droid",
    can: &[Can::Report],
    config: |machine| machine.folder("FACTORY_HOME_OVERRIDE", "").join(".factory"),
    secret_files: &[
        ".factory/auth.v2.file",
        ".factory/auth.v2.key",
        ".factory/mcp-oauth.v2.file",
        ".factory/mcp-oauth.v2.key",
    ],
    command: COMMAND,
    protocol: Protocol {
        claims: |payload| {
            payload["permission_mode"].as_str().is_some_and(|mode| Names("off spec auto-*").has(mode))
        },
        keys: Keys { transcript: "transcript_path", agent_id: "", agent_type: "", ..Keys::USUAL },
        project_variable: Some("FACTORY_PROJECT_DIR"),
        tools: TOOLS,
        mcp: McpNames::JoinedBy("___"),
        quirks: Quirks { session: use_transcript_length_as_id, first_prompt: prompt_of_exec, ..Quirks::NONE },
        ..Protocol::USUAL
    },
    registration: Registration {
        switches: &[
            Switch { places: HOOKS.places, key: "hooksDisabled", off: Off::When(|it| *it == true) },
            Switch { places: SETTINGS, key: "hooks.hooksDisabled", off: Off::When(|it| *it == true) },
            Switch {
                places: &[MANAGED, MANAGED_ON_MACOS],
                key: "allowManagedHooksOnly",
                off: Off::When(|it| *it == true),
            },
        ],
        sandbox: Sandbox::Setting { places: SETTINGS, key: "sandbox.enabled", is_on: |it| *it == true },
        ..Registration::by(Loader::Hooks(&HOOKS))
    },
    agents: Agents::UNNAMED,
};

const COMMAND: Command = Command::of(
    program("droid @factory/cli", "--version", "nothing")
        .takes(&[ABOUT_ITSELF])
        .rows(&[on("mcp|plugin|update", MANAGES)])
        .first(|run, options| may_be_prompt(run, options, starts_session))
        .does(Then(starts_session)),
);

fn starts_session(run: &mut Run, options: &Options) {
    starts_agent(run, options, &[], "FACTORY_HOME_OVERRIDE");
}

const TOOLS: &[(&str, Tool)] = &[
    ("Execute", Tool::Shell { folder: "" }),
    ("Read", Tool::Read { path: "file_path" }),
    ("Create", Tool::Write { path: "file_path", content: "content" }),
    (
        "Edit",
        Tool::Edit {
            path: "file_path",
            keys: EditKeys { old: "old_str", new: "new_str", all: "change_all" },
        },
    ),
    ("ApplyPatch", Tool::Patch { text: "input patch" }),
    ("Grep", Tool::Search { path: "path", glob: "glob_pattern", shows: shows_names }),
    ("Task", Tool::UnnamedAgent),
    ("AskUser ExitSpecMode FetchUrl Glob LS Skill TaskOutput TaskStop TodoWrite ToolSearch", Tool::Harmless),
    ("WebSearch", Tool::WebSearch),
];

const MANAGED: Place = Place::System("/etc/factory/settings.json");
const MANAGED_ON_MACOS: Place = Place::System("/Library/Application Support/Factory/settings.json");
const SETTINGS: &[Place] =
    &[MANAGED, MANAGED_ON_MACOS, Place::Project(".factory/settings.json"), Place::User("settings.json")];

const HOOKS: HooksFile = HooksFile {
    places: &[Place::User("hooks.json"), Place::Project(".factory/hooks.json")],
    format: Format { has_events_at_top: true, ..Format::WITH_COMMENTS },
    handler: r#"{"type": "command", "command": "{sekisho} hook --host droid", "timeout": 10}"#,
    events: &[
        gate("PreToolUse"),
        needed("PostToolUse"),
        for_turns("SessionStart"),
        for_turns("UserPromptSubmit"),
        for_turns("Stop"),
        for_turns("SessionEnd"),
    ],
    obstacle: hidden_hooks,
    on_windows: (HookShell::Cmd, "{}"),
    ..HooksFile::USUAL
};

/// A call has no id. The transcript grows with each call, and all hooks of one event see it at the same length.
fn use_transcript_length_as_id(session: &mut Session, _: &Value, _: &Machine) {
    let transcript = session.transcript.as_ref().and_then(|file| file.metadata().ok());
    session.call_id = transcript.map(|file| file.len().to_string());
}

/// `droid exec PROMPT` sends no `UserPromptSubmit`, so the prompt is read from its command line.
fn prompt_of_exec(machine: &Machine) -> Option<String> {
    const WITH_VALUE: Opt = valued(
        "-f -m -o -r -s --*-id --*-tools --append-system-prompt --append-system-prompt-file --auto --cwd \
         --file --fork --input-format --model --output-format --reasoning-effort --settings \
         --spec-model --spec-reasoning-effort --tag",
    );
    // A payload that was typed or recorded has some other parent.
    HOST.project(machine)?;
    let flags = Flags::of_process(host_process()?, &[WITH_VALUE], true);
    let words = flags.options.operands.iter().map(|word| word.text.as_str());
    let prompt = Vec::from_iter(words.skip_while(|&word| word != "exec").skip(1)).join(" ");
    (!prompt.is_empty()).then_some(prompt)
}

/// Droid has two older places for hooks. `hooks.json` hides all of one, and the same events in the other.
fn hidden_hooks(file: &Path) -> Option<String> {
    let in_subfolder = file.with_file_name("hooks/hooks.json");
    let settings = file.with_file_name("settings.json");
    let ours = setting(file, "");
    let theirs = setting(&settings, "hooks");
    let would_hide =
        |event: &str| ours[event].is_null() && theirs[event].as_array().is_some_and(|list| !list.is_empty());
    let hidden = if in_subfolder.exists() && !file.exists() {
        in_subfolder
    } else if HOOKS.events.iter().any(|subscription| would_hide(subscription.event)) {
        settings
    } else {
        return None;
    };
    Some(format!("it would hide your hooks in {}. Move those into it, and run this again", hidden.display()))
}
