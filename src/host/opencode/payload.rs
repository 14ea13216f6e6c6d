//! Reads what the plugin sends into a call and its actor.
//!
//! The payload holds the two arguments of `tool.execute.before` as `input` and `output`, the
//! `session`, the calling agent as `message_agent`, and the agents above it as `ancestors`.

use anyhow::{Context, Result};
use serde_json::Value;

use super::charter;
use crate::host::Incoming;
use crate::host::protocol::fields::Fields;
use crate::host::protocol::tools::{EditKeys, always_shows_lines};
use crate::host::protocol::{Keys, Tool, ToolCall};
use crate::plumbing::Machine;
use crate::vocabulary::{Action, Actor, Delegate, Role};

pub const KEYS: Keys = Keys {
    event: "event",
    session: "root_session session.parentID input.sessionID",
    call_id: "input.callID",
    start: "directory session.directory",
    cwd: "",
    tool: "input.tool",
    arguments: "output.args",
    result: "result",
    ..Keys::USUAL
};

const EDIT: EditKeys = EditKeys { old: "oldString", new: "newString", all: "replaceAll" };

pub const TOOLS: &[(&str, Tool)] = &[
    ("bash", Tool::Shell { folder: "workdir" }),
    ("read", Tool::Read { path: "filePath" }),
    ("grep", Tool::Search { path: "path", glob: "include", shows: always_shows_lines }),
    ("write", Tool::Write { path: "filePath", content: "content" }),
    ("edit multiedit", Tool::EditOrWrite { path: "filePath", keys: EDIT }),
    ("apply_patch patch", Tool::Patch { text: "patchText" }),
    ("task", Tool::Odd(task)),
    // `invalid` only reports a tool that does not exist, and `plan_exit` asks the person before it switches agents.
    (
        "codesearch glob invalid list lsp plan_enter plan_exit question skill todoread todowrite webfetch \
         StructuredOutput list_mcp_resources list_mcp_resource_templates read_mcp_resource",
        Tool::Harmless,
    ),
    ("websearch", Tool::WebSearch),
];

pub fn identify_agent(incoming: &mut Incoming, payload: &Value, _: &Machine) -> Result<()> {
    let fields = Fields::of("the payload", payload)?;
    let role = match fields.optional("session.parentID")? {
        Some(_) => Role::Subagent { id: fields.text("input.sessionID")? },
        None => Role::Main,
    };
    // The `task` call of a slash command is labelled with the agent that it starts, and not with its caller.
    let is_slash_command = incoming.call.tool == "task" && payload["output"]["args"]["command"].is_string();
    let kind =
        fields.optional(if is_slash_command { "session.agent" } else { "message_agent session.agent" })?;
    let ancestors = fields.list("ancestors")?.iter().map(|name| name.as_str().map(String::from));
    let bound_by =
        ancestors.collect::<Option<_>>().context("`ancestors` holds something that is not text")?;
    incoming.actor = Actor { role, kind, bound_by };
    Ok(())
}

fn task(call: &ToolCall) -> Result<Action> {
    let fields = call.fields()?;
    let kind = fields.optional("subagent_type")?;
    // A new child inherits its ancestors' limits. A session that `task_id` resumes may have other ancestors.
    let is_bound = fields.optional("task_id")?.is_none()
        || kind.as_deref().is_some_and(|kind| charter::READ_ONLY.has(kind));
    let to = if is_bound { Delegate::Bound } else { Delegate::Free(kind) };
    Ok(Action::Delegate { to, attachments: attachments(&fields.optional("prompt")?.unwrap_or_default()) })
}

/// The host attaches each `@path` in a prompt, with no `read` call. A path ends at a space, a comma,
/// a backtick, or a full stop that ends a sentence. An `@` inside a word, as in `ops@example.com`, names no file.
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
