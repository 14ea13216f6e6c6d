//! Reads a hook payload into a call and its actor.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use super::switches::reads_as_on;
use super::{charter, subagent};
use crate::host::fields::{self, Fields};
use crate::host::{Incoming, Session};
use crate::plumbing::{Machine, Names};
use crate::vocabulary::{Action, Actor, Call, Delegate, FileAction, Role, Shown};

/// The host's planning, search and messaging tools. `Glob` shows names only, and the commands in a
/// skill come to the hook one by one.
const INERT: Names = Names(
    "AskUserQuestion BashOutput CronList EnterPlanMode ExitPlanMode Glob KillBash KillShell \
    ListAgents ListMcpResources ListMcpResourcesTool LS LSP ProposeGoal PushNotification ReadMcpResource \
    ReadMcpResourceDir ReadMcpResourceDirTool ReadMcpResourceTool ReadNotifications RefreshMcpTools \
    ReportFindings SendUserMessage Skill Sleep SlashCommand StructuredOutput SubagentHandback TaskCreate \
    TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoRead TodoWrite ToolSearch WaitForMcpServers WebFetch \
    WebSearch",
);

const EDIT: [&str; 3] = ["old_string", "new_string", "replace_all"];

pub fn read(payload: &Value, machine: &Machine) -> Result<Incoming> {
    let fields = Fields::of("the payload", payload)?;
    fields.optional("hook_event_name")?;
    // Another host may send a bare command.
    let is_bare = payload["tool_name"].is_null() && payload["command"].is_string();
    let tool = fields.optional("tool_name")?.or_else(|| is_bare.then(|| "Shell".into()));
    let tool = tool.context("`tool_name` is missing from the payload")?;
    let cwd = fields.optional("cwd")?.map(PathBuf::from);
    let session = session(payload, machine)?;
    let action = action(&tool, arguments(payload), &session, machine)?;
    let actor = actor(fields.optional("agent_id")?, fields.optional("agent_type")?, &session);
    Ok(Incoming { host: super::HOST, call: Call { tool, action, cwd }, actor, session })
}

pub fn session(payload: &Value, machine: &Machine) -> Result<Session> {
    let fields = Fields::of("the payload", payload)?;
    Ok(Session {
        id: fields.optional("session_id")?,
        call_id: fields.optional("tool_use_id")?,
        mode: fields.optional("permission_mode")?,
        start: super::HOST.project(machine).or(fields.optional("cwd")?.map(Into::into)),
        transcript: fields.optional("transcript_path")?.map(Into::into),
    })
}

fn actor(id: Option<String>, named: Option<String>, session: &Session) -> Actor {
    match id {
        // An in-process teammate's `agent_type` is whatever name the model gave it.
        Some(id) if subagent::is_teammate(&id) => Actor {
            kind: subagent::record(session, &id).and_then(|record| record.custom_agent_type),
            bound_by: named.into_iter().collect(),
            role: Role::Subagent { id },
        },
        Some(id) => {
            Actor { bound_by: subagent::forked_from(session, &id), ..Actor::subagent(&id, named.as_deref()) }
        }
        None => Actor { kind: named, ..Actor::default() },
    }
}

pub fn arguments(payload: &Value) -> &Value {
    if payload["tool_name"].is_null() { payload } else { &payload["tool_input"] }
}

pub fn action(tool: &str, arguments: &Value, session: &Session, machine: &Machine) -> Result<Action> {
    let input = || Fields::of("`tool_input`", arguments);
    let file = |action| Action::Files(vec![action]);
    let free = |kind| Action::Delegate { to: Delegate::Free(kind), attachments: Vec::new() };
    let delegate = |kind: Option<String>| match kind {
        Some(kind) if charter::is_read_only(&kind, session, machine) => {
            Action::Delegate { to: Delegate::Bound, attachments: Vec::new() }
        }
        kind => free(kind),
    };
    Ok(match tool {
        "Monitor" if input()?.value["command"].is_null() && input()?.value["ws"].is_object() => Action::Inert,
        "Bash" | "Monitor" => Action::Shell(input()?.text("command")?),
        "PowerShell" => Action::ForeignShell(input()?.text("command")?),
        "Read" => file(FileAction::Read(input()?.text("file_path")?)),
        "NotebookRead" => file(FileAction::Read(input()?.text("notebook_path")?)),
        "Grep" => file(FileAction::Search {
            path: input()?.optional("path")?.unwrap_or_else(|| ".".into()),
            globs: globs(&input()?.optional("glob")?.unwrap_or_default()),
            shown: shown(input()?)?,
        }),
        "Artifact" | "Projects" => {
            let key = if tool == "Artifact" { "file_path" } else { "local_path" };
            input()?.optional(key)?.map_or(Action::Unknown, |path| file(FileAction::Upload(path)))
        }
        // Unless it is told to discard them, it leaves a worktree with changes alone.
        "ExitWorktree"
            if input()?.value["action"] == "remove" && reads_as_on(&input()?.value["discard_changes"]) =>
        {
            Action::DiscardWorktree
        }
        "Write" => file(FileAction::Write {
            path: input()?.text("file_path")?,
            content: input()?.optional("content")?.unwrap_or_default(),
        }),
        "Edit" => file(FileAction::Edit {
            path: input()?.text("file_path")?,
            replacements: input()?.replacement(EDIT)?.into_iter().collect(),
        }),
        "MultiEdit" => {
            let edits = input()?.list("edits")?.iter();
            let edits = edits.map(|edit| Fields::of("an entry of `edits`", edit)?.replacement(EDIT));
            let replacements = edits.collect::<Result<Option<_>>>()?.unwrap_or_default();
            file(FileAction::Edit { path: input()?.text("file_path")?, replacements })
        }
        "NotebookEdit" => {
            file(FileAction::Edit { path: input()?.text("notebook_path")?, replacements: Vec::new() })
        }
        "Agent" | "Task" => {
            let kind = input()?.optional("subagent_type")?.or_else(|| Some("general-purpose".into()));
            // Isolation makes a worktree, or starts the agent where no hook of ours runs.
            if input()?.optional("isolation")?.is_some() { free(kind) } else { delegate(kind) }
        }
        "SendMessage" => match input()?.optional("to")?.and_then(|to| subagent::resumed_by(&to, session)) {
            Some(record) => delegate(record.agent_type),
            None => Action::Inert,
        },
        "Workflow" | "CronCreate" | "ScheduleWakeup" | "RemoteTrigger" => free(None),
        _ if INERT.has(tool) => Action::Inert,
        _ => match tool.strip_prefix("mcp__") {
            Some(name) => {
                Action::Service { name: name.replacen("__", " ", 1), input: input()?.value.clone() }
            }
            None => fields::unknown_tool(arguments),
        },
    })
}

pub fn shown(grep: Fields) -> Result<Shown> {
    let adds_lines = ["-A", "-B", "-C", "context", "multiline"].iter().any(|key| !grep.value[key].is_null());
    Ok(match grep.optional("output_mode")?.as_deref() {
        Some("content") if adds_lines => Shown::Passages,
        Some("content") => Shown::Matches(grep.optional("pattern")?.unwrap_or_default()),
        _ => Shown::Names,
    })
}

/// Spaces separate Grep's globs, and so do commas in one that has no braces.
fn globs(text: &str) -> Vec<String> {
    let split =
        |glob: &str| Vec::from_iter(glob.split(|next| next == ',' && !glob.contains('{')).map(String::from));
    text.split_whitespace().flat_map(split).filter(|glob| !glob.is_empty()).collect()
}
