//! Reads what the plugin sends into a call and its actor.
//!
//! The payload holds the two arguments of `tool.execute.before` as `input` and `output`, the
//! `session`, the calling agent as `message_agent`, and the agents above it as `ancestors`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use super::charter;
use crate::host::fields::{self, Fields};
use crate::host::{Incoming, Session, patch};
use crate::plumbing::Names;
use crate::vocabulary::{Action, Actor, Call, Delegate, FileAction, Role, Shown};

/// The host's planning, search and messaging tools. `invalid` only reports a tool that does not exist,
/// and `plan_exit` asks the person before it switches agents.
const INERT: Names = Names(
    "codesearch glob invalid list lsp plan_enter plan_exit question skill todoread todowrite \
    webfetch websearch StructuredOutput list_mcp_resources list_mcp_resource_templates read_mcp_resource",
);

pub fn session(payload: &Value) -> Result<Session> {
    let fields = Fields::of("the payload", payload)?;
    let input = Fields::of("`input`", &payload["input"])?;
    let session = Fields::of("`session`", &payload["session"])?;
    Ok(Session {
        id: fields
            .optional("root_session")?
            .or(session.optional("parentID")?)
            .or(input.optional("sessionID")?),
        call_id: input.optional("callID")?,
        start: fields.optional("directory")?.or(session.optional("directory")?).map(PathBuf::from),
        ..Session::default()
    })
}

pub fn read(payload: &Value) -> Result<Incoming> {
    let fields = Fields::of("the payload", payload)?;
    let input = Fields::of("`input`", &payload["input"])?;
    let session = Fields::of("`session`", &payload["session"])?;
    let args = Fields::of("`args`", &Fields::of("`output`", &payload["output"])?.value["args"])?;
    let tool = input.text("tool")?;
    let start = self::session(payload)?.start;
    let cwd = match (tool.as_str(), &start) {
        ("bash", Some(start)) => Some(start.join(args.optional("workdir")?.unwrap_or_default())),
        ("bash", None) => args.optional("workdir")?.map(PathBuf::from).filter(|folder| folder.is_absolute()),
        _ => start,
    };
    let parent = session.optional("parentID")?;
    let ancestors = fields.list("ancestors")?.iter().map(|name| name.as_str().map(String::from));
    // The `task` call of a slash command is labelled with the agent that it starts.
    let from_command = tool == "task" && args.value["command"].is_string();
    let actor = Actor {
        role: match parent {
            Some(_) => Role::Subagent { id: input.text("sessionID")? },
            None => Role::Main,
        },
        kind: fields.optional("message_agent")?.filter(|_| !from_command).or(session.optional("agent")?),
        bound_by: ancestors.collect::<Option<_>>().context("`ancestors` holds something that is not text")?,
    };
    let session = self::session(payload)?;
    let action = action(&tool, args.value)?;
    let cwd = cwd.map(|folder| folder.components().collect());
    Ok(Incoming { host: super::HOST, call: Call { tool, action, cwd }, actor, session })
}

pub fn action(tool: &str, args: &Value) -> Result<Action> {
    let args = Fields::of("`args`", args)?;
    let file = |action| Action::Files(vec![action]);
    Ok(match tool {
        "bash" => Action::Shell(args.text("command")?),
        "read" => file(FileAction::Read(args.text("filePath")?)),
        "grep" => file(FileAction::Search {
            path: args.optional("path")?.unwrap_or_else(|| ".".into()),
            globs: args.optional("include")?.into_iter().collect(),
            shown: Shown::Matches(args.optional("pattern")?.unwrap_or_default()),
        }),
        "write" => file(FileAction::Write {
            path: args.text("filePath")?,
            content: args.optional("content")?.unwrap_or_default(),
        }),
        "edit" | "multiedit" => {
            let path = args.text("filePath")?;
            match args.replacement(["oldString", "newString", "replaceAll"])? {
                Some(edit) if edit.old.is_empty() => file(FileAction::Write { path, content: edit.new }),
                edit => file(FileAction::Edit { path, replacements: edit.into_iter().collect() }),
            }
        }
        "apply_patch" | "patch" => Action::Files(patch::actions(&args.text("patchText")?)?),
        "task" => {
            // A child inherits its ancestors' limits, but a resumed session may have other ancestors.
            let kind = args.optional("subagent_type")?;
            let is_bound = args.optional("task_id")?.is_none()
                || kind.as_deref().is_some_and(|kind| charter::READ_ONLY.has(kind));
            let to = if is_bound { Delegate::Bound } else { Delegate::Free(kind) };
            Action::Delegate { to, attachments: attachments(&args.optional("prompt")?.unwrap_or_default()) }
        }
        _ if INERT.has(tool) => Action::Inert,
        // Nothing marks an MCP tool but the `<server>_` in front.
        _ if tool.contains('_') => {
            Action::Service { name: tool.replacen('_', " ", 1), input: args.value.clone() }
        }
        _ => fields::unknown_tool(args.value),
    })
}

/// The host attaches each `@path` in a prompt, with no `read` call. A path ends at a space, a comma,
/// a backtick, or a full stop that nothing of it follows.
fn attachments(prompt: &str) -> Vec<String> {
    let mention = |word: &str| {
        let in_word = |at: usize| word[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let path = &word[word.match_indices('@').find(|&(at, _)| !in_word(at))?.0 + 1..];
        let end = path.match_indices("..").find(|&(at, _)| at > 0).map_or(path.len(), |(at, _)| at);
        Some(path[..end].trim_end_matches('.').to_owned()).filter(|path| !path.is_empty())
    };
    let quoted = prompt.replace("`@", "`");
    quoted.split(|c: char| c.is_whitespace() || ",`".contains(c)).filter_map(mention).collect()
}
