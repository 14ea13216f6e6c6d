//! Copilot's payloads. They come in its own form, or in a Claude-like one that renames the fields and the tools but
//! not the tools' arguments. Both forms give the same call.

use anyhow::Result;
use serde_json::Value;

use crate::host::flags::host_process;
use crate::host::protocol::fields::{has, lookup};
use crate::host::protocol::tools::{EditKeys, shows_names};
use crate::host::protocol::{Event, Keys, Tool, ToolCall};
use crate::host::{Incoming, Session};
use crate::plumbing::{Machine, json, time};
use crate::vocabulary::{Action, FileAction};

pub const KEYS: Keys = Keys {
    // A subagent's `sessionId` is its own id. Its calls belong to the session of the agent that started it.
    session: "parentAgentId parent_agent_id sessionId session_id",
    call_id: "",
    tool: "toolName tool_name",
    arguments: "toolArgs tool_input",
    result: "toolResult tool_result tool_response error",
    agent_id: "agentId agent_id",
    agent_type: "agentType agent_type",
    ..Keys::USUAL
};

const VIEW: Tool = Tool::Read { path: "path" };
const CREATE: Tool = Tool::Write { path: "path", content: "file_text" };

pub const TOOLS: &[(&str, Tool)] = &[
    ("bash", Tool::Shell { folder: "" }),
    ("powershell", Tool::PowerShell),
    ("view", VIEW),
    ("create", CREATE),
    ("edit str_replace_editor", Tool::Odd(editor)),
    ("apply_patch", Tool::Patch { text: "input patch" }),
    ("grep rg", Tool::Odd(grep)),
    ("task", Tool::Agent { kind: "agent_type", default: None }),
    ("write_agent", Tool::AnyAgent),
    (
        "lsp",
        Tool::Odd(|call| {
            Ok(if call.arguments["operation"] == "rename" { Action::Unknown } else { Action::Inert })
        }),
    ),
    // `glob` shows only names, and `sql` reaches only the session's notes.
    (
        "ask_user exit_plan_mode fetch_copilot_cli_documentation glob list_agents list_bash list_powershell \
         read_agent read_bash read_powershell report_intent session_store_sql skill sql stop_bash stop_powershell \
         task_complete update_todo web_fetch",
        Tool::Harmless,
    ),
    ("web_search", Tool::WebSearch),
];

pub fn is_own_form(payload: &Value) -> bool {
    !has(payload, "hook_event_name tool_name")
}

/// Other hosts that send a timestamp also send a call's id, or a transcript of another name.
pub fn is_copilots(payload: &Value) -> bool {
    let is_own_transcript =
        payload["transcript_path"].as_str().is_none_or(|file| file.ends_with("events.jsonl"));
    has(payload, "timestamp") && is_own_transcript && !has(payload, "tool_use_id hookEventName workspaceRoot")
}

/// Copilot's own form names no event, so the fields must tell.
pub fn event(payload: &Value) -> Option<Event> {
    let has = |keys| has(payload, keys);
    // A call that did not succeed may have been refused, and must not count as a person's yes.
    let outcome = lookup(payload, "toolResult.resultType tool_result.result_type");
    if !outcome.is_null() && outcome != "success" && payload["hook_event_name"] != "PreToolUse" {
        return Some(Event::News);
    }
    if has("hook_event_name") {
        return None;
    }
    Some(if has("toolResult") || has("error") && has("toolName") {
        Event::Finished
    } else if has("toolName toolArgs tool_name tool_input") {
        Event::Question
    } else if has("stopReason") && has("agentName") {
        Event::SubagentEnded
    } else if has("stopReason reason") {
        Event::TurnEnded
    } else if has("prompt") {
        Event::TurnStarted
    } else if has("source") {
        Event::SessionStarted
    } else if has("error agentName agent_name") {
        Event::News
    } else {
        Event::Question
    })
}

/// Gives a tool one name in both forms, so that both make the same request.
pub fn tool(payload: &Value) -> Option<(&str, &Value)> {
    let arguments = lookup(payload, KEYS.arguments);
    let is_bare_text = || arguments.as_str().is_some_and(|text| json::parse(text.into()).is_err());
    let own_name = match lookup(payload, KEYS.tool).as_str()? {
        "Bash" => "bash",
        "Read" => "view",
        "Write" => "create",
        "Edit" if is_bare_text() => "apply_patch",
        "Edit" | "str_replace_editor" => "edit",
        "Grep" | "rg" => "grep",
        "Glob" => "glob",
        "Agent" => "task",
        "AskUserQuestion" => "ask_user",
        "TodoWrite" => "update_todo",
        "WebFetch" => "web_fetch",
        "WebSearch" => "web_search",
        _ => return None,
    };
    Some((own_name, arguments))
}

pub fn correct_session(session: &mut Session, payload: &Value, machine: &Machine) {
    use_moment_as_id(session, payload);
    if let Some(parent) = lookup(payload, "parentAgentId parent_agent_id").as_str() {
        session.id = main_session_above(parent, machine).or(session.id.take());
    }
}

/// Only a main session has a folder. If a subagent's parent has none, the parent is a subagent too, and their session
/// is the one that holds a lock named after Copilot's process. Nothing if there is not exactly one such session.
fn main_session_above(parent: &str, machine: &Machine) -> Option<String> {
    let sessions = super::HOST.config_folder(machine).join("session-state");
    if machine.var("COPILOT_CLI").is_none() || sessions.join(parent).is_dir() {
        return None;
    }
    let lock = format!("inuse.{}.lock", host_process()?);
    let mut open = sessions.read_dir().ok()?.flatten().filter(|session| session.path().join(&lock).exists());
    open.next().filter(|_| open.next().is_none())?.file_name().into_string().ok()
}

/// A call has no id, but every registration gets the same moment: as milliseconds in one form, as a date in the other.
fn use_moment_as_id(session: &mut Session, payload: &Value) {
    session.call_id = match &payload["timestamp"] {
        Value::String(date) => Some(match humantime::parse_rfc3339(date) {
            Ok(moment) => time::milliseconds(moment).to_string(),
            Err(_) => date.clone(),
        }),
        number => number.as_u64().map(|milliseconds| milliseconds.to_string()),
    };
}

/// To Copilot, `~` is a folder's name. So `~/../a` is the project's `a`.
pub fn take_tilde_literally(incoming: &mut Incoming, _: &Value, _: &Machine) -> Result<()> {
    incoming.change_paths(|path| {
        if path.starts_with('~') && path.contains("/../") { format!("./{path}") } else { path.into() }
    });
    Ok(())
}

/// `str_replace_editor` also reads and creates, by its `command`. `edit` ignores that argument, but needs `new_str`.
fn editor(call: &ToolCall) -> Result<Action> {
    let command = call.arguments["command"].as_str().filter(|_| call.arguments["new_str"].is_null());
    call.action(match command {
        Some("view") => VIEW,
        Some("create") => CREATE,
        _ => {
            Tool::Edit { path: "path", keys: EditKeys { old: "old_str", new: "new_str", all: "replace_all" } }
        }
    })
}

/// `paths` is one path or a list of them.
fn grep(call: &ToolCall) -> Result<Action> {
    let fields = call.fields()?;
    let listed = if call.arguments["paths"].is_string() { &[] } else { fields.list("paths")? };
    let given = listed.iter().chain([&call.arguments["paths"], &call.arguments["path"]]);
    let mut paths = Vec::from_iter(given.filter_map(Value::as_str).filter(|path| !path.is_empty()));
    if paths.is_empty() {
        paths.push(".");
    }
    let globs = Vec::from_iter(fields.optional("glob")?);
    let shown = shows_names(fields)?;
    let search =
        |path: &str| FileAction::Search { path: path.into(), globs: globs.clone(), shown: shown.clone() };
    Ok(Action::Files(paths.into_iter().map(search).collect()))
}
