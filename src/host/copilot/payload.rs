//! Reads a payload in Copilot's own form, or in the Claude-like one, which renames the fields and the tools
//! but not the tools' arguments. Both give the same call.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{HOST, agents};
use crate::host::claude::payload::shown;
use crate::host::fields::{self, Fields};
use crate::host::{Event, Incoming, Session, patch};
use crate::plumbing::{Machine, Names, json, time};
use crate::vocabulary::{Action, Actor, Call, Delegate, FileAction};

/// Its planning, search and messaging tools. `glob` shows names only, and `sql` reaches only the session's notes.
const INERT: Names = Names(
    "ask_user exit_plan_mode fetch_copilot_cli_documentation glob list_agents list_bash list_powershell \
    read_agent read_bash read_powershell report_intent session_store_sql skill sql stop_bash stop_powershell \
    task_complete update_todo web_fetch web_search",
);

pub fn is_own_form(payload: &Value) -> bool {
    payload["hook_event_name"].is_null() && payload["tool_name"].is_null()
}

/// Other hosts that send a timestamp also send one of these.
pub fn is_copilots(payload: &Value) -> bool {
    let foreign = ["tool_use_id", "hookEventName", "workspaceRoot"];
    let is_own_transcript = payload["transcript_path"].as_str().is_none_or(|it| it.ends_with("events.jsonl"));
    !payload["timestamp"].is_null() && is_own_transcript && foreign.iter().all(|key| payload[key].is_null())
}

/// Its own form names no event. A call that was refused fires no event at all.
pub fn event(payload: &Value) -> Event {
    let has = |keys: &str| keys.split(' ').any(|key| !payload[key].is_null());
    let outcome =
        payload["toolResult"]["resultType"].as_str().or(payload["tool_result"]["result_type"].as_str());
    match payload["hook_event_name"].as_str().unwrap_or_default() {
        "PreToolUse" => Event::Question,
        _ if outcome.is_some_and(|outcome| outcome != "success") => Event::News,
        "PostToolUse" | "PostToolUseFailure" => Event::Finished,
        "PermissionRequest" => Event::News,
        "" if has("toolResult") || has("error") && has("toolName") => Event::Finished,
        "" if has("toolName toolArgs tool_name tool_input") => Event::Question,
        "" if has("stopReason") && has("agentName") => Event::SubagentEnded.for_sender(payload),
        "" if has("stopReason reason") => Event::TurnEnded.for_sender(payload),
        "" if has("prompt") => Event::TurnStarted.for_sender(payload),
        "" if has("source") => Event::SessionStarted.for_sender(payload),
        "" if has("error agentName agent_name") => Event::News,
        "" => Event::Question,
        name => Event::of_turn(name, payload).unwrap_or_else(|| Event::unknown(payload)),
    }
}

pub fn arguments(payload: &Value) -> &Value {
    payload.get("toolArgs").unwrap_or(&payload["tool_input"])
}

/// A subagent's `sessionId` is its own id. Its calls belong to the session of the agent that started it.
pub fn session(payload: &Value, machine: &Machine) -> Result<Session> {
    let fields = Fields::of("the payload", payload)?;
    Ok(Session {
        id: fields.any("parentAgentId parent_agent_id sessionId session_id")?,
        call_id: moment(&payload["timestamp"]),
        start: HOST.project(machine).or(fields.optional("cwd")?.map(Into::into)),
        ..Session::default()
    })
}

pub fn read(payload: &Value, machine: &Machine) -> Result<Incoming> {
    let (fields, input) = (Fields::of("the payload", payload)?, arguments(payload));
    let named = fields.any("toolName tool_name")?.context("`toolName` is missing from the payload")?;
    let tool = own_name(&named, input).to_owned();
    let cwd = fields.optional("cwd")?.map(PathBuf::from);
    let session = session(payload, machine)?;
    let kind = fields.any("agentType agent_type")?;
    let actor = fields
        .any("agentId agent_id")?
        .map_or_else(Actor::default, |id| Actor::subagent(&id, kind.as_deref()));
    let action = action(&tool, input, &session, machine)?;
    Ok(Incoming { host: HOST, call: Call { tool, action, cwd }, actor, session })
}

/// There is no call id, but every registration gets the same moment, as milliseconds or as a date.
fn moment(timestamp: &Value) -> Option<String> {
    let Some(text) = timestamp.as_str() else { return timestamp.as_u64().map(|it| it.to_string()) };
    Some(humantime::parse_rfc3339(text).map_or(text.into(), |it| time::milliseconds(it).to_string()))
}

/// Tools that share a Claude-like name go by one name in both forms.
fn own_name<'a>(tool: &'a str, input: &Value) -> &'a str {
    match tool {
        "Bash" => "bash",
        "Read" => "view",
        "Write" => "create",
        "Edit" if input.is_string() && decoded(input).is_none() => "apply_patch",
        "Edit" | "str_replace_editor" => "edit",
        "Grep" | "rg" => "grep",
        "Glob" => "glob",
        "Agent" => "task",
        "AskUserQuestion" => "ask_user",
        "TodoWrite" => "update_todo",
        "WebFetch" => "web_fetch",
        "WebSearch" => "web_search",
        own => own,
    }
}

/// Older versions send the arguments as JSON in a text.
fn decoded(input: &Value) -> Option<Value> {
    json::parse(input.as_str()?.into()).ok()
}

pub fn action(tool: &str, arguments: &Value, session: &Session, machine: &Machine) -> Result<Action> {
    let decoded = decoded(arguments);
    let arguments = decoded.as_ref().unwrap_or(arguments);
    let input = || Fields::of("`toolArgs`", arguments);
    let path = || input()?.text("path").map(literal);
    let file = |action| Action::Files(vec![action]);
    let delegate = |to| Action::Delegate { to, attachments: Vec::new() };
    // `edit` ignores the `command` by which `str_replace_editor` also reads and creates, but needs `new_str`.
    let editors = |command| arguments["new_str"].is_null() && arguments["command"] == command;
    Ok(match tool {
        "bash" => Action::Shell(input()?.text("command")?),
        "powershell" => Action::ForeignShell(input()?.text("command")?),
        "view" => file(FileAction::Read(path()?)),
        "create" => file(FileAction::Write {
            path: path()?,
            content: input()?.optional("file_text")?.unwrap_or_default(),
        }),
        "edit" | "str_replace_editor" if editors("view") => action("view", arguments, session, machine)?,
        "edit" | "str_replace_editor" if editors("create") => action("create", arguments, session, machine)?,
        "edit" | "str_replace_editor" => {
            let edit = input()?.replacement(["old_str", "new_str", "replace_all"])?;
            file(FileAction::Edit { path: path()?, replacements: edit.into_iter().collect() })
        }
        "apply_patch" => {
            let text = arguments.as_str().or(arguments["input"].as_str()).or(arguments["patch"].as_str());
            Action::Files(patch::actions(text.context("`toolArgs` holds no patch")?)?)
        }
        "grep" | "rg" => Action::Files(searches(input()?)?),
        "task" => delegate(match input()?.optional("agent_type")? {
            Some(kind) if agents::is_read_only(&kind, session, machine) => Delegate::Bound,
            kind => Delegate::Free(kind),
        }),
        // It sets another agent to work, whose type it does not name.
        "write_agent" => delegate(Delegate::Free(None)),
        "lsp" if arguments["operation"] != "rename" => Action::Inert,
        _ if INERT.has(tool) => Action::Inert,
        // Only its form, `<server>-<tool>`, marks an MCP tool.
        _ if tool.contains('-') => Action::Service { name: tool.into(), input: arguments.clone() },
        _ => fields::unknown_tool(arguments),
    })
}

/// To the host `~` is a folder's name, so a path that climbs out of it ends in the project.
fn literal(path: String) -> String {
    if path.starts_with('~') && path.contains("/../") { format!("./{path}") } else { path }
}

fn searches(grep: Fields) -> Result<Vec<FileAction>> {
    let listed = if grep.value["paths"].is_string() { &[] } else { grep.list("paths")? };
    let given = listed.iter().chain([&grep.value["paths"], &grep.value["path"]]);
    let mut paths = Vec::from_iter(given.filter_map(Value::as_str).filter(|path| !path.is_empty()));
    if paths.is_empty() {
        paths.push(".");
    }
    let (globs, shown) = (Vec::from_iter(grep.optional("glob")?), shown(grep)?);
    let search = |path: &str| FileAction::Search {
        path: literal(path.into()),
        globs: globs.clone(),
        shown: shown.clone(),
    };
    Ok(paths.into_iter().map(search).collect())
}
