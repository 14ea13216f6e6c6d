//! Codex CLI. It takes an `ask` or an `allow` for a failure of the hook, so it only ever gets a pass or a refusal.

mod config;
mod launch;
mod roles;
mod trust;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::abilities::Agents;
use super::health::Checkup;
use super::hooks::{HooksFile, OnCrash, for_turns, gate, needed};
use super::place::Place;
use super::protocol::{Keys, Protocol, Quirks, Replies, Tool, replies};
use super::registration::{FurtherFiles, Loader, Registration};
use super::sandbox::Sandbox;
use super::{Adapter, Can, Files, Host, Incoming, Session};
use crate::plumbing::Machine;
use crate::vocabulary::Masking;
use crate::vocabulary::{Action, After, Charter, Tampering};

pub const HOST: Host = Host(&CODEX);

static CODEX: Adapter = Adapter {
    word: "codex",
    title: "Codex",
    can: &[Can::NameCaller, Can::Report, Can::PairCalls],
    config: config::folder,
    secret_files: &[".codex/auth.json", ".codex/.credentials.json"],
    command: launch::COMMAND,
    protocol: Protocol {
        claims: |payload| {
            payload["turn_id"].is_string() && payload["model"].is_string()
                || payload["transcript_path"]
                    .as_str()
                    .is_some_and(|file| file.contains("/sessions/") && file.contains("/rollout-"))
        },
        keys: Keys { start: "workspace_cwd", ..Keys::USUAL },
        tools: TOOLS,
        replies: Replies {
            new_result: |_, result, remarks| {
                Some(
                    remarks.sent_with(
                        json!({"decision": "block", "reason": replies::as_text(&result, remarks)}),
                    ),
                )
            },
            masking: Masking::Always,
            ..Replies::USUAL
        },
        quirks: Quirks { session: find_start, ..Quirks::NONE },
        ..Protocol::USUAL
    },
    registration: Registration {
        switches: config::SWITCHES,
        sandbox: Sandbox::Setting {
            places: config::LAYERS,
            key: "sandbox_mode",
            is_on: |mode| mode != "danger-full-access",
        },
        check,
        further_files: FurtherFiles {
            known: |files| {
                roles::all(files.machine, files.project).into_iter().filter_map(|role| role.file).collect()
            },
            include: |files, path| config::is_layer(path, files.machine),
            review,
        },
        ..Registration::by(Loader::Hooks(&HOOKS))
    },
    agents: Agents {
        is_read_only: |kind, session, machine| roles::is_read_only(kind, machine, session.start.as_deref()),
        charter: Some(charter),
        list: |machine, start, _| {
            Ok(roles::all(machine, Some(start)).into_iter().map(roles::Role::agent).collect())
        },
        ..Agents::UNNAMED
    },
};

/// Codex reads and searches text through the shell. It puts a tool's namespace in front of the name with nothing
/// between the two, as in `collaborationspawn_agent`.
const TOOLS: &[(&str, Tool)] = &[
    ("Bash", Tool::Shell { folder: "" }),
    ("apply_patch", Tool::Patch { text: "command" }),
    ("view_image", Tool::Read { path: "path" }),
    ("*spawn_agent", Tool::Agent { kind: "agent_type", default: Some("default") }),
    ("*followup_task *resume_agent *send_input", Tool::AnyAgent),
    (
        "*close_agent *curr_time *get_goal *list_agents *list_agent_models *request_user_input *send_message \
         *wait_agent clock*sleep sleep list_mcp_resource* read_mcp_resource tool_search update_plan",
        Tool::Harmless,
    ),
    ("web_search", Tool::WebSearch),
];

/// Any change to a handler ends the user's trust in it, so the handlers must stay the same from version to version.
const HOOKS: HooksFile = HooksFile {
    places: &[Place::User("hooks.json"), Place::Project(".codex/hooks.json")],
    handler: r#"{"type": "command", "command": "{sekisho} hook --host codex", "timeout": 10}"#,
    events: &[
        gate("PreToolUse"),
        needed("PostToolUse"),
        for_turns("SessionStart"),
        for_turns("UserPromptSubmit"),
        for_turns("Stop"),
        for_turns("SubagentStop"),
        // Codex gives these two at most three seconds.
        for_turns("Interrupt").with_timeout(3),
        for_turns("SessionEnd").with_timeout(3),
    ],
    on_crash: OnCrash::NeedsKeys(r#"{"onFailure": "block"}"#),
    ..HooksFile::USUAL
};

/// The model chooses `cwd`, so that is not the session's folder. Codex starts the hook in the session's folder.
fn find_start(session: &mut Session, payload: &Value, _: &Machine) {
    // The hook's own folder says nothing about a payload that was typed or recorded.
    let is_live = match payload["transcript_path"].as_str() {
        Some(transcript) => Path::new(transcript).exists(),
        None => payload.get("transcript_path").is_some(),
    };
    if is_live && payload["workspace_cwd"].is_null() {
        session.start = std::env::current_dir().ok().or(session.start.take());
    }
}

fn charter(incoming: &Incoming, machine: &Machine) -> Charter {
    let is_shell = matches!(incoming.call.action, Action::Shell(_));
    Charter {
        read_only: incoming.is_from_read_only_agent(machine),
        has_open_terminal: is_shell && config::has_open_terminal(machine, incoming.session.start.as_deref()),
        ..Charter::default()
    }
}

fn check(checkup: &mut Checkup, registered: &[PathBuf]) -> Result<()> {
    if !registered.is_empty() {
        trust::check(checkup);
        config::check_terminal(checkup);
    }
    Ok(())
}

fn review(files: &Files, path: &Path, before: Option<&str>, after: After) -> Option<Tampering> {
    if Place::include(HOOKS.places, path, HOST, files.machine) {
        trust::review(before?, after)
    } else if config::is_layer(path, files.machine) {
        config::review(path, before, after).or_else(|| roles::review(before?, after))
    } else {
        None
    }
}
