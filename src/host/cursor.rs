//! Cursor, the editor and `cursor-agent`. It also runs the hooks in Claude Code's settings.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::answer::{Answer, Reply};
use super::fields::{self, Fields};
use super::hooks::{HooksFile, Place, Syntax};
use super::launch::Program;
use super::{About, Adapter, Can, Event, Host, Incoming, Session};
use crate::plumbing::{Machine, Names, json};
use crate::vocabulary::{Action, Actor, Call, Delegate, FileAction, Shown};

pub const HOST: Host = Host(&Cursor);

struct Cursor;

/// It enforces no `ask` before a tool, and does not say which agent calls.
const ABOUT: About = About {
    word: "cursor",
    title: "Cursor",
    can: &[Can::Report, Can::PairCalls],
    config: |machine| machine.home.join(".cursor"),
    program: Some(Program { names: Names("cursor-agent"), ..Program::PLAIN }),
    hooks: Some(HooksFile {
        places: &[
            Place::User("hooks.json"),
            Place::Project(".cursor/hooks.json"),
            Place::System("/etc/cursor/hooks.json"),
            Place::System("/Library/Application Support/Cursor/hooks.json"),
        ],
        syntax: Syntax::Comments,
        template: r#"{"version": 1, "hooks": {
            "preToolUse": [{"command": "{sekisho} hook --host cursor", "timeout": 10, "failClosed": true}],
            "postToolUse": [{"command": "{sekisho} hook --host cursor", "timeout": 10}],
            "postToolUseFailure": [{"command": "{sekisho} hook --host cursor", "timeout": 10}],
            "sessionStart": [{"command": "{sekisho} hook --host cursor", "timeout": 10}],
            "beforeSubmitPrompt": [{"command": "{sekisho} hook --host cursor", "timeout": 10}],
            "stop": [{"command": "{sekisho} hook --host cursor", "timeout": 10}],
            "sessionEnd": [{"command": "{sekisho} hook --host cursor", "timeout": 10}]}}"#,
        gate: "preToolUse",
        fails_closed: Some("failClosed"),
        probe: |command| json!({"tool_name": "Shell", "tool_input": {"command": command}}),
    }),
    ..About::PLAIN
};

/// Its planning and search tools. `List` and `Glob` show names only.
const INERT: Names =
    Names("AskQuestion Fetch Glob List ListMcpResources ReadLints TodoWrite WebFetch WebSearch");

impl Adapter for Cursor {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn claims(&self, payload: &Value, _: &Machine) -> bool {
        !payload["cursor_version"].is_null()
            || !payload["conversation_id"].is_null() && !payload["generation_id"].is_null()
    }

    fn event(&self, payload: &Value) -> Event {
        match payload["hook_event_name"].as_str().unwrap_or_default() {
            "" | "preToolUse" | "beforeShellExecution" | "beforeMCPExecution" | "beforeReadFile" => {
                Event::Question
            }
            "postToolUse" | "postToolUseFailure" => Event::Finished,
            "sessionStart" => Event::SessionStarted,
            "beforeSubmitPrompt" => Event::TurnStarted,
            "stop" | "sessionEnd" => Event::TurnEnded,
            "afterShellExecution" | "afterMCPExecution" | "afterFileEdit" => Event::News,
            _ => Event::unknown(payload),
        }
    }

    fn session(&self, payload: &Value, _: &Machine) -> Result<Session> {
        let fields = Fields::of("the payload", payload)?;
        Ok(Session {
            id: fields.any("conversation_id session_id")?,
            call_id: fields.optional("tool_use_id")?,
            start: fields.list("workspace_roots")?.iter().find_map(Value::as_str).map(Into::into),
            ..Session::default()
        })
    }

    fn read(&self, payload: &Value, machine: &Machine) -> Result<Incoming> {
        let (fields, input) = (Fields::of("the payload", payload)?, self.arguments(payload));
        let tool = match payload["hook_event_name"].as_str() {
            Some("beforeShellExecution") => "Shell".into(),
            Some("beforeReadFile") => "Read".into(),
            Some("beforeMCPExecution") => format!("MCP:{}", fields.text("tool_name")?),
            _ => fields.text("tool_name")?,
        };
        // `cwd` may be empty, and a user's hook starts in `~/.cursor`.
        let mut roots = fields.list("workspace_roots")?.iter().filter_map(Value::as_str).map(PathBuf::from);
        let first = roots.clone().next();
        let own = if tool == "Shell" {
            Fields::of("`tool_input`", input)?.any("cwd working_directory")?
        } else {
            None
        };
        let folders = first
            .clone()
            .into_iter()
            .chain([fields.optional("cwd")?, own].into_iter().flatten().map(Into::into));
        let cwd = folders.reduce(|base, next| base.join(next)).filter(|folder| folder.is_absolute());
        let around = roots.find(|root| cwd.as_ref().is_some_and(|cwd| cwd.starts_with(root)));
        let start = around.or(first).or_else(|| cwd.clone());
        let session = Session { start, ..self.session(payload, machine)? };
        let action = self.action(&tool, input, &session, machine)?;
        Ok(Incoming { host: HOST, call: Call { tool, action, cwd }, actor: Actor::default(), session })
    }

    fn action(&self, tool: &str, input: &Value, _: &Session, _: &Machine) -> Result<Action> {
        if let Some(name) = tool.strip_prefix("MCP:") {
            let decoded = input.as_str().and_then(|text| json::strict(text).ok());
            return Ok(Action::Service {
                name: name.into(),
                input: decoded.unwrap_or_else(|| input.clone()),
            });
        }
        let (input, file) = (Fields::of("`tool_input`", input)?, |action| Action::Files(vec![action]));
        let unseen = |path| file(FileAction::Edit { path, replacements: Vec::new() });
        Ok(match tool {
            "Shell" => Action::Shell(input.text("command")?),
            "Read" => file(FileAction::Read(input.text("file_path")?)),
            "Delete" => file(FileAction::Delete(input.text("file_path")?)),
            "Write" if input.value["content"].is_null() => unseen(input.text("file_path")?),
            "Write" => {
                file(FileAction::Write { path: input.text("file_path")?, content: input.text("content")? })
            }
            "Grep" => file(FileAction::Search {
                path: input.any("file_path path")?.unwrap_or_else(|| ".".into()),
                globs: input.optional("glob")?.into_iter().collect(),
                shown: match input.optional("output_mode")?.as_deref() {
                    Some("files_with_matches" | "count") => Shown::Names,
                    _ => Shown::Matches(input.optional("pattern")?.unwrap_or_default()),
                },
            }),
            "FetchMcpResource" => input.optional("download_path")?.map_or(Action::Inert, unseen),
            // Its calls cannot be told from the caller's, so it has the same limits.
            "Task" => Action::Delegate { to: Delegate::Bound, attachments: Vec::new() },
            _ if INERT.has(tool) => Action::Inert,
            _ => fields::unknown_tool(input.value),
        })
    }

    /// The events for one kind of tool have its arguments at the top.
    fn arguments<'a>(&self, payload: &'a Value) -> &'a Value {
        let is_flat =
            matches!(payload["hook_event_name"].as_str(), Some("beforeShellExecution" | "beforeReadFile"));
        if is_flat { payload } else { &payload["tool_input"] }
    }

    /// Under `failClosed`, silence is a refusal.
    fn reply(&self, payload: &Value, answer: &Answer, notices: &[String]) -> Reply {
        let mut output = match answer {
            Answer::Deny(reason) => json!({"permission": "deny", "agent_message": reason}),
            Answer::Allow(_) => json!({"permission": "allow"}),
            _ if self.event(payload) == Event::TurnStarted => json!({"continue": true}),
            _ => json!({}),
        };
        let notices = notices.iter().map(|notice| format!("sekisho: {notice}"));
        let lines =
            Vec::from_iter(output["agent_message"].as_str().map(String::from).into_iter().chain(notices));
        if !lines.is_empty() {
            output["user_message"] = lines.join("\n").into();
        }
        Reply::to(answer, format!("{output}\n"))
    }

    fn brief(&self, payload: &Value, text: &str) -> Option<Reply> {
        let output = match self.event(payload) {
            Event::SessionStarted => json!({ "additional_context": text }),
            Event::TurnStarted => json!({"continue": true, "additional_context": text}),
            _ => return None,
        };
        Some(Reply::saying(format!("{output}\n")))
    }

    fn tell(&self, _: &Value, text: &str) -> Reply {
        Reply::saying(format!("{}\n", json!({ "additional_context": text })))
    }
}
