//! Reads a hook payload into a call and its actor.

use anyhow::{Context, Result};
use serde_json::Value;

use crate::call::{Action, Actor, Call, Role};
use crate::host::{Host, Incoming, Session};
use crate::machine::Machine;

pub fn read(payload: &Value, machine: &Machine) -> Result<Option<Incoming>> {
    let field = |name| payload[name].as_str().filter(|text| !text.is_empty()).map(String::from);
    if !matches!(field("hook_event_name").as_deref(), None | Some("PreToolUse" | "PreSkillShellCommand")) {
        return Ok(None);
    }
    let tool = field("tool_name").context("`tool_name` is missing")?;
    let action = match tool.as_str() {
        "Bash" => {
            Action::Shell(payload["tool_input"]["command"].as_str().context("`command` is not text")?.into())
        }
        _ => Action::Unknown,
    };
    let role = field("agent_id").map_or(Role::Main, |id| Role::Subagent { id });
    let session = Session {
        id: field("session_id"),
        call_id: field("tool_use_id"),
        mode: field("permission_mode"),
        start: machine.var("CLAUDE_PROJECT_DIR").or_else(|| field("cwd")).map(Into::into),
        transcript: field("transcript_path").map(Into::into),
    };
    Ok(Some(Incoming {
        host: Host::Claude,
        call: Call { tool, action, cwd: field("cwd").map(Into::into) },
        actor: Actor { role, kind: field("agent_type"), bound_by: Vec::new() },
        session,
    }))
}
