//! Cursor, the editor and `cursor-agent`. It also runs the hooks in Claude Code's settings.
//!
//! Cursor enforces no `ask` before a tool, and does not say which agent calls.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::abilities::Agents;
use super::answer::{Answer, Reply};
use super::hooks::{Format, HooksFile, OnCrash, for_turns, gate, needed};
use super::launch::{ABOUT_ITSELF, starts_agent};
use super::place::Place;
use super::program::Command;
use super::protocol::fields::has;
use super::protocol::tools::{USUAL_EDIT, shows_lines};
use super::protocol::{Event, Keys, McpNames, Protocol, Quirks, Replies, Tool, ToolCall, replies};
use super::registration::{Loader, Registration};
use super::{Adapter, Can, Host, Incoming};
use crate::plumbing::Machine;
use crate::programs::table::{Does::Then, program};
use crate::vocabulary::Action;
use crate::vocabulary::Masking;

pub const HOST: Host = Host(&CURSOR);

static CURSOR: Adapter = Adapter {
    word: "cursor",
    title: "Cursor",
    can: &[Can::Report, Can::PairCalls],
    config: |machine| machine.home.join(".cursor"),
    secret_files: &[],
    command: Command::of(
        program("cursor-agent", "--version", "nothing")
            .takes(&[ABOUT_ITSELF])
            .does(Then(|run, options| starts_agent(run, options, &[], ""))),
    ),
    protocol: Protocol {
        claims: |payload| {
            has(payload, "cursor_version") || has(payload, "conversation_id") && has(payload, "generation_id")
        },
        // `cwd` may be empty, and a user's hook starts in `~/.cursor`, so folders start at the first root.
        keys: Keys {
            session: "conversation_id session_id",
            start: "workspace_roots.0",
            agent_id: "",
            agent_type: "",
            ..Keys::USUAL
        },
        events: &[
            ("beforeShellExecution beforeMCPExecution beforeReadFile", Event::Question),
            ("afterShellExecution afterMCPExecution afterFileEdit", Event::News),
            ("beforeSubmitPrompt", Event::TurnStarted),
        ],
        tools: TOOLS,
        mcp: McpNames::ToolAfter("MCP:"),
        replies: Replies {
            answer: reply,
            after_call: context,
            at_start: Some(context),
            new_result: new_mcp_result,
            masking: Masking::Never,
        },
        quirks: Quirks { tool: tool_of_narrow_event, call: correct_call, ..Quirks::NONE },
        ..Protocol::USUAL
    },
    registration: Registration::by(Loader::Hooks(&HOOKS)),
    agents: Agents::UNNAMED,
};

const TOOLS: &[(&str, Tool)] = &[
    ("Shell", Tool::Shell { folder: "cwd working_directory" }),
    ("Read", Tool::Read { path: "file_path" }),
    ("Delete", Tool::Delete { path: "file_path" }),
    ("Write", Tool::Odd(write)),
    ("StrReplace", Tool::Edit { path: "file_path", keys: USUAL_EDIT }),
    ("ApplyPatch", Tool::Patch { text: "patch input" }),
    ("Grep", Tool::Search { path: "file_path path", glob: "glob", shows: shows_lines }),
    ("FetchMcpResource", Tool::Odd(fetch_resource)),
    ("Task", Tool::UnnamedAgent),
    // `List` and `Glob` show only names.
    ("AskQuestion Fetch Glob List ListMcpResources ReadLints TodoWrite WebFetch", Tool::Harmless),
    ("WebSearch", Tool::WebSearch),
];

const HOOKS: HooksFile = HooksFile {
    places: &[
        Place::User("hooks.json"),
        Place::Project(".cursor/hooks.json"),
        Place::System("/etc/cursor/hooks.json"),
        Place::System("/Library/Application Support/Cursor/hooks.json"),
        Place::System("C:/ProgramData/Cursor/hooks.json"),
    ],
    format: Format::WITH_COMMENTS.or_byte_order_mark(),
    handler: r#"{"command": "{sekisho} hook --host cursor", "timeout": 10}"#,
    is_grouped: false,
    header: r#"{"version": 1}"#,
    events: &[
        gate("preToolUse"),
        needed("postToolUse"),
        needed("postToolUseFailure"),
        for_turns("sessionStart"),
        for_turns("beforeSubmitPrompt"),
        for_turns("stop"),
        for_turns("sessionEnd"),
    ],
    on_crash: OnCrash::NeedsKeys(r#"{"failClosed": true}"#),
    ..HooksFile::USUAL
};

/// The events for one kind of tool name no tool, and have its arguments at the top.
fn tool_of_narrow_event(payload: &Value) -> Option<(&str, &Value)> {
    match payload["hook_event_name"].as_str()? {
        "beforeShellExecution" => Some(("Shell", payload)),
        "beforeReadFile" => Some(("Read", payload)),
        "beforeMCPExecution" => Some(("MCP:", &payload["tool_input"])),
        _ => None,
    }
}

fn correct_call(
    Incoming { call, session, .. }: &mut Incoming,
    payload: &Value,
    machine: &Machine,
) -> Result<()> {
    if payload["hook_event_name"] == "beforeMCPExecution" {
        call.tool += payload["tool_name"].as_str().unwrap_or_default();
        call.action = HOST.action(&call.tool, &payload["tool_input"], session, machine)?;
    }
    // A workspace may have several roots, and the project is the one that the call runs in.
    let roots = payload["workspace_roots"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let around =
        roots.map(PathBuf::from).find(|root| call.cwd.as_ref().is_some_and(|cwd| cwd.starts_with(root)));
    session.start = around.or(session.start.take()).or(call.cwd.clone());
    Ok(())
}

/// Cursor reports an edit as `Write` too, sometimes as a patch and sometimes with no content at all.
fn write(call: &ToolCall) -> Result<Action> {
    call.action(if call.arguments.is_string() || has(call.arguments, "patch") {
        Tool::Patch { text: "patch" }
    } else if has(call.arguments, "content contents") {
        Tool::Write { path: "file_path", content: "content contents" }
    } else {
        Tool::Edit { path: "file_path", keys: USUAL_EDIT }
    })
}

fn fetch_resource(call: &ToolCall) -> Result<Action> {
    let saves = call.fields()?.optional("download_path")?.is_some();
    call.action(if saves { Tool::Change { path: "download_path" } } else { Tool::Harmless })
}

/// Under `failClosed`, silence is a refusal, so even a pass prints an object.
fn reply(payload: &Value, answer: &Answer, notices: &[String]) -> Reply {
    let mut output = match answer {
        Answer::Deny(reason) => json!({"permission": "deny", "agent_message": reason}),
        Answer::Allow(_) => json!({"permission": "allow"}),
        _ => pass(payload),
    };
    let refusal = output["agent_message"].as_str().unwrap_or_default();
    let for_person = format!("{refusal}\n{}", replies::signed(notices));
    if !for_person.trim().is_empty() {
        output["user_message"] = for_person.trim().into();
    }
    Reply::to(answer, replies::line(output))
}

fn context(payload: &Value, text: &str) -> String {
    let mut output = pass(payload);
    output["additional_context"] = text.into();
    replies::line(output)
}

/// Cursor takes another result only for an MCP tool. It sends the result as JSON in a text, and takes it as JSON.
fn new_mcp_result(payload: &Value, result: Value, remarks: &replies::Remarks) -> Option<String> {
    let parsed = result.as_str().and_then(|json| serde_json::from_str::<Value>(json).ok());
    let output =
        json!({"updated_mcp_tool_output": parsed.unwrap_or(result), "additional_context": remarks.for_model});
    let is_mcp = payload["tool_name"].as_str()?.starts_with("MCP:") && !payload["tool_output"].is_null();
    is_mcp.then(|| replies::line(output))
}

fn pass(payload: &Value) -> Value {
    if HOST.event(payload) == Event::TurnStarted { json!({"continue": true}) } else { json!({}) }
}
