//! Claude Code's tools, and who calls them.

use anyhow::Result;
use serde_json::Value;

use super::subagent;
use super::switches::reads_as_on;
use crate::host::Incoming;
use crate::host::protocol::fields::has;
use crate::host::protocol::tools::{USUAL_EDIT, delegate, shows_names};
use crate::host::protocol::{Tool, ToolCall};
use crate::plumbing::Machine;
use crate::vocabulary::{Action, Delegate, FileAction};

pub const TOOLS: &[(&str, Tool)] = &[
    ("Bash", SHELL),
    ("Monitor", Tool::Odd(monitor)),
    ("PowerShell", Tool::PowerShell),
    ("Read", Tool::Read { path: "file_path" }),
    ("NotebookRead", Tool::Read { path: "notebook_path" }),
    ("Grep", Tool::Odd(grep)),
    ("Write", Tool::Write { path: "file_path", content: "content" }),
    ("Edit", Tool::Edit { path: "file_path", keys: USUAL_EDIT }),
    ("MultiEdit", Tool::Edits { path: "file_path", keys: USUAL_EDIT }),
    ("NotebookEdit", Tool::EditCell { path: "notebook_path" }),
    ("Artifact", Tool::Upload { path: "file_path" }),
    ("Projects", Tool::Upload { path: "local_path" }),
    ("ExitWorktree", Tool::Odd(exit_worktree)),
    ("Agent Task", Tool::Odd(start_agent)),
    ("SendMessage", Tool::Odd(send_message)),
    ("Workflow CronCreate ScheduleWakeup RemoteTrigger", Tool::AnyAgent),
    // `Glob` shows only names, and the commands in a skill come to the hook one by one.
    (
        "AskUserQuestion BashOutput CronList EnterPlanMode ExitPlanMode Glob KillBash KillShell ListAgents \
         ListMcpResources ListMcpResourcesTool LS LSP ProposeGoal PushNotification ReadMcpResource \
         ReadMcpResourceDir ReadMcpResourceDirTool ReadMcpResourceTool ReadNotifications RefreshMcpTools \
         ReportFindings SendUserMessage Skill Sleep SlashCommand StructuredOutput SubagentHandback TaskCreate \
         TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoRead TodoWrite ToolSearch WaitForMcpServers \
         WebFetch",
        Tool::Harmless,
    ),
    ("WebSearch", Tool::WebSearch),
];

const SHELL: Tool = Tool::Shell { folder: "" };

/// Claude Code keeps transcripts in `projects/FOLDER/SESSION.jsonl`. It also gets every payload that no host claims.
pub fn is_claudes(payload: &Value) -> bool {
    let transcript = std::path::Path::new(payload["transcript_path"].as_str().unwrap_or_default());
    transcript.ancestors().nth(2).is_some_and(|folder| folder.ends_with("projects"))
        && !has(payload, "timestamp turn_id cursor_version")
}

/// A host that the guard does not know may send a command with no tool.
pub fn bare_command(payload: &Value) -> Option<(&str, &Value)> {
    (payload["tool_name"].is_null() && payload["command"].is_string()).then_some(("Shell", payload))
}

/// Adds what the host's records say about a subagent.
pub fn identify_subagent(
    Incoming { actor, session, .. }: &mut Incoming,
    _: &Value,
    _: &Machine,
) -> Result<()> {
    let Some(id) = actor.id().map(String::from) else { return Ok(()) };
    if subagent::is_teammate(&id) {
        // An in-process teammate's `agent_type` is whatever name the model gave it, so it can only tighten.
        actor.bound_by = Vec::from_iter(actor.kind.take());
        actor.kind = subagent::record(session, &id).and_then(|record| record.custom_agent_type);
    } else {
        actor.bound_by = subagent::forked_from(session, &id);
    }
    Ok(())
}

/// `Monitor` watches either a command or a WebSocket.
fn monitor(call: &ToolCall) -> Result<Action> {
    let watches_socket = call.arguments["command"].is_null() && call.arguments["ws"].is_object();
    call.action(if watches_socket { Tool::Harmless } else { SHELL })
}

fn grep(call: &ToolCall) -> Result<Action> {
    let fields = call.fields()?;
    // Spaces separate the globs, and so do commas in a glob without braces: `*.js,.env *.{a,b}` is three.
    let at_commas =
        |glob: &str| Vec::from_iter(glob.split(|next| next == ',' && !glob.contains('{')).map(String::from));
    let globs = fields.optional("glob")?.unwrap_or_default();
    Ok(Action::Files(vec![FileAction::Search {
        path: fields.optional("path")?.unwrap_or_else(|| ".".into()),
        globs: globs.split_whitespace().flat_map(at_commas).filter(|glob| !glob.is_empty()).collect(),
        shown: shows_names(fields)?,
    }]))
}

/// The tool leaves a worktree with changes alone, unless it is told to discard them.
fn exit_worktree(call: &ToolCall) -> Result<Action> {
    let arguments = call.fields()?.value;
    let discards = arguments["action"] == "remove" && reads_as_on(&arguments["discard_changes"]);
    Ok(if discards { Action::DiscardWorktree } else { Action::Unknown })
}

fn start_agent(call: &ToolCall) -> Result<Action> {
    let kind = call.fields()?.optional("subagent_type")?.or_else(|| Some("general-purpose".into()));
    // Isolation makes a worktree, or starts the agent where no hook of ours runs.
    let is_isolated = call.fields()?.optional("isolation")?.is_some();
    Ok(if is_isolated { delegate(Delegate::Free(kind)) } else { call.start_agent(kind) })
}

/// A message to a subagent sets it to work again.
fn send_message(call: &ToolCall) -> Result<Action> {
    let resumed = call.fields()?.optional("to")?.and_then(|to| subagent::resumed_by(&to, call.session));
    Ok(resumed.map_or(Action::Inert, |record| call.start_agent(record.agent_type)))
}
