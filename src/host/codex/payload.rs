//! Codex's calls. It has no tool to read or search text, and uses the shell for that.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::roles;
use crate::host::fields::{self, Fields};
use crate::host::{Incoming, Session, patch};
use crate::plumbing::{Machine, Names};
use crate::vocabulary::{Action, Actor, Call, Delegate, FileAction};

/// A tool's namespace is put in front of its name with nothing between them.
const INERT: Names = Names(
    "*close_agent *list_agents *list_agent_models *send_message *wait_agent list_mcp_resource* \
     read_mcp_resource request_user_input tool_search update_plan web_search",
);
const RESUMES: Names = Names("*followup_task *resume_agent *send_input");

pub fn session(payload: &Value) -> Result<Session> {
    let fields = Fields::of("the payload", payload)?;
    let path = |key| fields.optional(key).map(|path| path.map(PathBuf::from));
    // The model chooses `cwd`. The session's own folder is where Codex starts the hook, which says nothing
    // about a payload that was typed or recorded.
    let is_live = match path("transcript_path")? {
        Some(transcript) => transcript.exists(),
        None => payload.get("transcript_path").is_some(),
    };
    let own = std::env::current_dir().ok().filter(|_| is_live);
    Ok(Session {
        id: fields.optional("session_id")?,
        call_id: fields.optional("tool_use_id")?,
        start: path("workspace_cwd")?.or(own).or(path("cwd")?),
        ..Session::default()
    })
}

pub fn read(payload: &Value, machine: &Machine) -> Result<Incoming> {
    let fields = Fields::of("the payload", payload)?;
    let tool = fields.text("tool_name")?;
    let cwd = fields.optional("cwd")?.map(PathBuf::from);
    let session = session(payload)?;
    let kind = fields.optional("agent_type")?;
    let actor = match fields.optional("agent_id")? {
        Some(id) => Actor::subagent(&id, kind.as_deref()),
        None => Actor { kind, ..Actor::default() },
    };
    let action = action(&tool, &payload["tool_input"], &session, machine)?;
    Ok(Incoming { host: super::HOST, call: Call { tool, action, cwd }, actor, session })
}

pub fn action(tool: &str, input: &Value, session: &Session, machine: &Machine) -> Result<Action> {
    if let Some(name) = tool.strip_prefix("mcp__") {
        return Ok(Action::Service { name: name.replacen("__", " ", 1), input: input.clone() });
    }
    let input = Fields::of("`tool_input`", input)?;
    let delegate = |to| Action::Delegate { to, attachments: Vec::new() };
    Ok(match tool {
        "Bash" => Action::Shell(input.text("command")?),
        "apply_patch" => Action::Files(patch::actions(&input.text("command")?)?),
        "view_image" => Action::Files(vec![FileAction::Read(input.text("path")?)]),
        _ if tool.ends_with("spawn_agent") => {
            let kind = input.optional("agent_type")?.unwrap_or_else(|| "default".into());
            let is_bound = roles::is_read_only(&kind, machine, session.start.as_deref());
            delegate(if is_bound { Delegate::Bound } else { Delegate::Free(Some(kind)) })
        }
        _ if RESUMES.has(tool) => delegate(Delegate::Free(None)),
        _ if INERT.has(tool) => Action::Inert,
        _ => fields::unknown_tool(input.value),
    })
}
