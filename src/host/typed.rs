//! A call as people type it for `check` and in examples: a command, or a tool as in `Read(.env)`.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Host, Incoming, Session};
use crate::plumbing::{self, Machine};
use crate::vocabulary::{Action, Actor, Call, FileAction, Replacement, Shown};

/// The call for a typed text, from the main agent or from a subagent of the given type. On every host, tools
/// go by the default host's names.
pub fn call(
    host: Host,
    text: &str,
    agent: Option<&str>,
    session: Session,
    machine: &Machine,
) -> Result<Incoming> {
    let is_tool = |name: &str| {
        let is_plain = name.chars().all(|next| next.is_ascii_alphanumeric() || "_-".contains(next));
        is_plain && (name.starts_with("mcp__") || name.starts_with(|first: char| first.is_ascii_uppercase()))
    };
    let named = text
        .strip_suffix(')')
        .and_then(|text| text.split_once('('))
        .filter(|(tool, rest)| is_tool(tool) && !rest.starts_with(')'));
    let (tool, argument) = named
        .or(Some((text, "")).filter(|_| text.starts_with("mcp__") && is_tool(text)))
        .unwrap_or(("Bash", text));
    let path = argument.to_owned();
    let file = |action| Action::Files(vec![action]);
    let action = match tool {
        "Bash" | "Monitor" => Action::Shell(argument.into()),
        "PowerShell" => Action::PowerShell(argument.into()),
        "Read" => file(FileAction::Read(path)),
        "Write" => file(FileAction::Write { path, content: String::new() }),
        "Edit" => {
            let nothing = Replacement { old: String::new(), new: String::new(), everywhere: false };
            file(FileAction::Edit { path, replacements: vec![nothing] })
        }
        "NotebookEdit" => file(FileAction::Edit { path, replacements: Vec::new() }),
        "Grep" => {
            let path = if path.is_empty() { ".".into() } else { path };
            file(FileAction::Search { path, globs: Vec::new(), shown: Shown::Matches(String::new()) })
        }
        _ => {
            let key = if matches!(tool, "Agent" | "Task") { "subagent_type" } else { "query" };
            Host::default().action(tool, &json!({ key: argument }), &session, machine)?
        }
    };
    Ok(made_by(host, tool, action, agent, session))
}

/// The call of one of the host's tools, or else of the default host's.
pub fn with_input(
    host: Host,
    tool: &str,
    input: &Value,
    agent: Option<&str>,
    machine: &Machine,
) -> Result<Incoming> {
    let session = Session::default();
    let action = match host.action(tool, input, &session, machine)? {
        Action::Unknown => Host::default().action(tool, input, &session, machine)?,
        action => action,
    };
    Ok(made_by(host, tool, action, agent, session))
}

fn made_by(host: Host, tool: &str, action: Action, agent: Option<&str>, session: Session) -> Incoming {
    let kind = agent.filter(|&kind| kind != "main");
    let actor = kind.map_or_else(Actor::default, |kind| Actor::subagent("a0000000000000000", Some(kind)));
    Incoming { host, call: Call { tool: tool.into(), action, cwd: None }, actor, session }
}

/// Makes a recorded payload fit any machine. Its folder is replaced by `project`, and its transcript is dropped.
pub fn detached(payload: &Value, project: &str) -> Value {
    let mut payload = payload.clone();
    let Some(fields) = payload.as_object_mut() else { return payload };
    fields.remove("transcript_path");
    if let Some(Value::String(cwd)) = fields.remove("cwd")
        && !cwd.trim_end_matches('/').is_empty()
    {
        payload = plumbing::json::with_texts(&payload, &mut |_, text| {
            text.replace(cwd.trim_end_matches('/'), project)
        });
    }
    payload
}
