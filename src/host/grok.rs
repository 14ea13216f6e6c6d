//! Grok Build, which runs the hooks in Claude Code's and Cursor's settings. It sends every field in camelCase, and
//! newer versions send it under Claude Code's name too.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::abilities::Agents;
use super::answer::{Answer, Reply};

use super::program::Command;
use super::protocol::fields::has;
use super::protocol::tools::{USUAL_EDIT, always_shows_lines};
use super::protocol::{Event, Keys, McpNames, Protocol, Quirks, Replies, Tool, replies};
use super::registration::{Loader, Registration};
use super::{Adapter, Can, Host, Session};
use crate::plumbing::{Machine, Names, text};
use crate::programs::table::program;
use crate::vocabulary::Masking;

pub const HOST: Host = Host(&GROK);

static GROK: Adapter = Adapter {
    word: "grok",
    title: "Grok Build",
    can: &[Can::Report, Can::PairCalls],
    config: |machine| machine.folder("GROK_HOME", ".grok"),
    secret_files: &[".grok/auth.json", ".grok/mcp_credentials.json"],
    command: Command::of(program("grok", "-p hello", "unknown")),
    protocol: Protocol {
        claims: |payload| has(payload, "hookEventName workspaceRoot"),
        borrows_from: Names("cursor"),
        keys: Keys {
            event: "hookEventName hook_event_name",
            session: "sessionId session_id",
            call_id: "toolUseId tool_use_id",
            start: "workspaceRoot",
            tool: "toolName tool_name",
            arguments: "toolInput tool_input",
            result: "toolResult tool_response error",
            agent_id: "",
            agent_type: "",
            ..Keys::USUAL
        },
        tools: TOOLS,
        mcp: McpNames::JoinedBy("__"),
        // Grok drops what a hook says at the start of a session or a turn.
        replies: Replies {
            answer: reply,
            at_start: None,
            new_result,
            masking: Masking::Always,
            ..Replies::USUAL
        },
        quirks: Quirks {
            event: event_of_subagent,
            session: join_main_session,
            result: with_bytes_as_text,
            ..Quirks::NONE
        },
        ..Protocol::USUAL
    },
    registration: Registration::by(Loader::Borrowed),
    agents: Agents::UNNAMED,
};

const TOOLS: &[(&str, Tool)] = &[
    ("run_terminal_command monitor", Tool::Shell { folder: "" }),
    ("read_file", Tool::Read { path: "target_file" }),
    ("write", Tool::Write { path: "file_path", content: "content" }),
    ("search_replace", Tool::EditOrWrite { path: "file_path", keys: USUAL_EDIT }),
    ("grep", Tool::Search { path: "path", glob: "glob", shows: always_shows_lines }),
    ("spawn_subagent", Tool::UnnamedAgent),
    (
        "ask_user_question enter_plan_mode exit_plan_mode get_command_or_subagent_output list_dir scheduler_list \
         search_tool todo_write web_fetch",
        Tool::Harmless,
    ),
    ("web_search", Tool::WebSearch),
];

/// Grok gives the model only the first line of stderr, so the reason for a refusal must be in the JSON.
fn reply(_: &Value, answer: &Answer, notices: &[String]) -> Reply {
    let output = match answer {
        Answer::Deny(reason) => replies::line(json!({"decision": "deny", "reason": shortened(reason)})),
        _ => replies::notices_only(notices),
    };
    Reply::to(answer, output)
}

/// The fields of a result in which a program's output comes as a list of bytes.
const BYTES: Names = Names("output stdout stderr");

fn with_bytes_as_text(result: &Value) -> Option<Value> {
    let mut result = result.clone();
    for field in BYTES.each() {
        if let Ok(bytes) = Vec::<u8>::deserialize(&result[field]) {
            result[field] = String::from_utf8_lossy(&bytes).into();
        }
    }
    Some(result)
}

/// A result that was too large for the payload has lost its shape, and Grok ignores a replacement without that.
fn new_result(payload: &Value, mut result: Value, remarks: &replies::Remarks) -> Option<String> {
    for field in BYTES.each().filter(|field| payload["toolResult"][field].is_array()) {
        if let Some(text) = result.get_mut(field).filter(|it| it.is_string()) {
            *text = text.as_str().unwrap_or_default().as_bytes().into();
        }
    }
    replies::updated_tool_output(payload, result, remarks).filter(|_| payload["toolResultTruncated"] != true)
}

/// Grok cuts a reason off after 256 characters. A longer one is reduced to its first line and the way to approve the call.
fn shortened(reason: &str) -> String {
    const LONGEST: usize = 256;
    let approval = reason.rsplit('`').find(|part| part.starts_with("sekisho approve"));
    let Some(approval) = approval.filter(|_| reason.chars().count() > LONGEST) else { return reason.into() };
    let advice = format!("Do not work round it. Only a person can allow it, with `{approval}`.");
    let cause =
        text::line(reason.lines().next().unwrap_or_default(), LONGEST.saturating_sub(advice.len() + 2));
    format!("{cause}\n{advice}")
}

/// A subagent has a session of its own, whose prompt and end are no turn of the person's.
fn event_of_subagent(payload: &Value) -> Option<Event> {
    let is_about_turn = Names("user_prompt_submit stop* session_*").has(payload["hookEventName"].as_str()?);
    (is_about_turn && has(payload, "subagentType")).then_some(Event::News)
}

/// A subagent's calls belong to the session that started it. Grok keeps `PARENT/subagents/CHILD` beside the folder
/// `CHILD`, which holds the transcript.
fn join_main_session(session: &mut Session, payload: &Value, _: &Machine) {
    const DEEPEST: usize = 8;
    // The root ends in a slash, which no other folder of a session does.
    session.start = session.start.take().map(|folder| folder.components().collect());
    let transcript = payload["transcriptPath"].as_str().filter(|_| has(payload, "subagentType"));
    let Some(sessions) = transcript.and_then(|file| Path::new(file).ancestors().nth(2)) else { return };
    let parent_of = |child: &String| {
        let mut entries = sessions.read_dir().ok()?.flatten();
        entries
            .find(|entry| entry.path().join("subagents").join(child).is_dir())?
            .file_name()
            .into_string()
            .ok()
    };
    session.id = std::iter::successors(session.id.take(), parent_of).take(DEEPEST).last();
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_way_to_approve_a_long_call_is_not_cut_off() {
        let reason = format!(
            "`echo {}` asks\nInstead: stop.\nRun `sekisho approve req-001-r0`, or not.",
            "é".repeat(300)
        );
        let shortened = super::shortened(&reason);
        assert_eq!(shortened.chars().count(), 256);
        assert!(shortened.ends_with(
            "é…\nDo not work round it. Only a person can allow it, with `sekisho approve req-001-r0`."
        ));
    }
}
