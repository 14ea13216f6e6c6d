//! Gemini CLI.
//!
//! It never gets an `ask`, which would hang a headless run and override the user's own deny rules. A subagent's
//! calls look exactly like the main agent's.

mod health;
mod paths;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::abilities::Agents;
use super::answer::{Answer, Reply};
use super::hooks::{Format, HooksFile, for_turns, gate, needed};
use super::launch::{ABOUT_ITSELF, MANAGES, may_be_prompt, starts_agent};
use super::program::Command;
use crate::programs::Run;
use crate::programs::table::Does::{Reads, Then};
use crate::programs::table::{on, program};

use super::place::Place;
use super::protocol::fields::has;
use super::protocol::tools::{EditKeys, USUAL_EDIT};
use super::protocol::{Event, Keys, McpNames, Protocol, Quirks, Replies, Tool, ToolCall, replies};
use super::registration::{Loader, Registration};
use super::sandbox::Sandbox;
use super::{Adapter, Can, Host, Incoming};
use crate::plumbing::{Machine, Names};
use crate::programs::options::{Opt, Options, switch};
use crate::vocabulary::Masking;
use crate::vocabulary::{Action, Charter, FileAction, PathPattern, Shown};

pub const HOST: Host = Host(&GEMINI);

static GEMINI: Adapter = Adapter {
    word: "gemini",
    title: "Gemini CLI",
    can: &[Can::Report],
    config: |machine| machine.folder("GEMINI_CLI_HOME", "").join(".gemini"),
    secret_files: &[".gemini/oauth_creds.json", ".gemini/mcp-oauth-tokens.json"],
    command: COMMAND,
    protocol: Protocol {
        claims,
        keys: Keys {
            call_id: "timestamp",
            result: "tool_response.llmContent",
            agent_id: "",
            agent_type: "",
            ..Keys::USUAL
        },
        events: &[
            ("BeforeTool", Event::Question),
            ("AfterTool", Event::Finished),
            ("BeforeAgent", Event::TurnStarted),
            ("AfterAgent", Event::TurnEnded),
        ],
        tools: TOOLS,
        mcp: McpNames::ServerAfter("mcp_"),
        replies: Replies {
            answer: reply,
            new_result: |_, result, remarks| {
                Some(
                    remarks
                        .sent_with(json!({"decision": "deny", "reason": replies::as_text(&result, remarks)})),
                )
            },
            masking: Masking::Always,
            ..Replies::USUAL
        },
        quirks: Quirks { call: correct_call, ..Quirks::NONE },
        ..Protocol::USUAL
    },
    registration: Registration {
        switches: health::SWITCHES,
        sandbox: Sandbox::Absent,
        check: health::check,
        ..Registration::by(Loader::Hooks(&HOOKS))
    },
    agents: Agents { charter: Some(charter), ..Agents::UNNAMED },
};

/// In a container, Gemini CLI runs without the user's hooks.
const SANDBOX: Opt = switch("--sandbox -s");
const UNGUARDING_VARIABLES: &str = "GEMINI_CLI_HOME GEMINI_CLI_SYSTEM_DEFAULTS_PATH GEMINI_CLI_SYSTEM_SETTINGS_PATH \
    GEMINI_CLI_TRUSTED_FOLDERS_PATH GEMINI_CLI_TRUST_WORKSPACE=false GEMINI_RESTRICTED_MODE=true GEMINI_SANDBOX=1 \
    GEMINI_SANDBOX=true GEMINI_SANDBOX=docker GEMINI_SANDBOX=podman GEMINI_SANDBOX=runsc GEMINI_SANDBOX=lxc";

const COMMAND: Command = Command::of(
    program("gemini gemini-cli @google/gemini-cli", "--sandbox -p hello", "UnguardedHost")
        .takes(&[ABOUT_ITSELF, SANDBOX])
        .rows(&[on("extensions|mcp|skills list", Reads), on("extensions|hooks|mcp|skills|update", MANAGES)])
        .first(|run, options| may_be_prompt(run, options, starts_session))
        .does(Then(starts_session)),
);

fn starts_session(run: &mut Run, options: &Options) {
    starts_agent(run, options, &[SANDBOX], UNGUARDING_VARIABLES);
}

const TOOLS: &[(&str, Tool)] = &[
    ("run_shell_command", Tool::Shell { folder: "dir_path" }),
    ("read_file", Tool::Read { path: "file_path" }),
    ("read_many_files", Tool::Odd(read_many_files)),
    ("write_file", Tool::Write { path: "file_path", content: "content" }),
    ("replace", Tool::Edit { path: "file_path", keys: EditKeys { all: "allow_multiple", ..USUAL_EDIT } }),
    (
        "grep_search search_file_content",
        Tool::Search {
            path: "dir_path",
            glob: "include_pattern include",
            // The tool adds the lines around a few matches by itself.
            shows: |search| {
                Ok(if search.value["names_only"] == true { Shown::Names } else { Shown::Passages })
            },
        },
    ),
    ("invoke_agent", Tool::UnnamedAgent),
    // A subagent ends with `complete_task`. `glob` and `list_directory` show only names.
    (
        "activate_skill ask_user complete_task enter_plan_mode exit_plan_mode get_internal_docs glob \
         list_background_processes list_directory list_mcp_resources read_background_output \
         read_mcp_resource tracker_* update_topic web_fetch write_todos",
        Tool::Harmless,
    ),
    ("google_web_search", Tool::WebSearch),
];

/// The strongest comes first.
const SETTINGS: &[Place] = &[
    Place::System("/etc/gemini-cli/settings.json"),
    Place::System("/Library/Application Support/GeminiCli/settings.json"),
    Place::System("C:/ProgramData/gemini-cli/settings.json"),
    Place::Project(".gemini/settings.json"),
    Place::User("settings.json"),
];

const HOOKS: HooksFile = HooksFile {
    places: SETTINGS,
    format: Format::WITH_COMMENTS,
    // The timeout is in milliseconds.
    handler: r#"{"type": "command", "name": "sekisho", "command": "{sekisho} hook --host gemini", "timeout": 10000}"#,
    events: &[
        gate("BeforeTool"),
        needed("AfterTool"),
        for_turns("SessionStart"),
        for_turns("BeforeAgent"),
        for_turns("AfterAgent"),
        for_turns("SessionEnd"),
    ],
    ..HooksFile::USUAL
};

/// Qwen Code names its transcripts alike, but also sends a permission mode.
fn claims(payload: &Value) -> bool {
    let event = payload["hook_event_name"].as_str().unwrap_or_default();
    let has_own_transcript =
        payload["transcript_path"].as_str().is_some_and(|file| file.contains("/chats/session-"));
    Names("BeforeTool AfterTool BeforeAgent AfterAgent").has(event)
        || has_own_transcript && !has(payload, "permission_mode")
}

fn correct_call(incoming: &mut Incoming, payload: &Value, _: &Machine) -> Result<()> {
    // In a name such as `mcp_my_notes_save`, nothing shows where the server's name ends.
    let context = &payload["mcp_context"];
    if let (Some(server), Some(tool)) = (context["server_name"].as_str(), context["tool_name"].as_str()) {
        incoming.call.action =
            Action::Service { name: format!("{server} {tool}"), input: payload["tool_input"].clone() };
    }
    paths::correct(incoming);
    Ok(())
}

/// Each entry of `include` is a path or a glob, and the tool shows all that is in those files.
fn read_many_files(call: &ToolCall) -> Result<Action> {
    let whole_files = |pattern: &str| {
        // `src/a*/b` is the glob `a*/b` in the folder `src/`.
        let (path, glob) =
            match pattern.find(['*', '?', '[', '{']).map(|wildcard| pattern[..wildcard].rfind('/')) {
                None => (pattern, None),
                Some(None) => (".", Some(pattern)),
                Some(Some(slash)) => (&pattern[..=slash], Some(&pattern[slash + 1..])),
            };
        FileAction::Search {
            path: path.into(),
            globs: Vec::from_iter(glob.map(Into::into)),
            shown: Shown::Passages,
        }
    };
    let searches = call.fields()?.list("include")?.iter().map(|pattern| pattern.as_str().map(whole_files));
    Ok(Action::Files(searches.collect::<Option<_>>().context("`include` holds something that is not text")?))
}

/// Exit code 2 would refuse the call too, but it would warn the person that the hook has failed.
fn reply(_: &Value, answer: &Answer, notices: &[String]) -> Reply {
    match answer {
        Answer::Deny(reason) => Reply { decides: true, ..Reply::saying(refusal(reason)) },
        _ => Reply::saying(replies::notices_only(notices)),
    }
}

fn refusal(reason: &str) -> String {
    replies::line(json!({"decision": "deny", "reason": reason}))
}

/// Gemini CLI has agents keep their plans and scratch files in `~/.gemini/tmp`.
fn charter(_: &Incoming, machine: &Machine) -> Charter {
    let temp_folders = PathPattern::under(&HOST.config_folder(machine), "tmp/*").into_iter().collect();
    Charter { temp_folders, ..Charter::default() }
}
