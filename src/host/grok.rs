//! Grok Build, which runs the hooks in Claude Code's settings. It sends every field in camelCase, and newer
//! versions under Claude Code's name too.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use super::fields::{self, Fields};
use super::{About, Adapter, Can, Event, Host, Incoming, Session};
use crate::plumbing::Machine;
use crate::vocabulary::{Action, Actor, Call, FileAction, Shown};

pub const HOST: Host = Host(&Grok);

struct Grok;

const ABOUT: About = About { word: "grok", title: "Grok Build", can: &[Can::PairCalls], ..About::PLAIN };

/// Its tools do not agree on what a file is called.
const PATH: &str = "file_path target_file path filePath";

impl Adapter for Grok {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn claims(&self, payload: &Value, _: &Machine) -> bool {
        !payload["hookEventName"].is_null() || !payload["workspaceRoot"].is_null()
    }

    fn event(&self, payload: &Value) -> Event {
        let name = payload["hookEventName"].as_str().or(payload["hook_event_name"].as_str());
        match name.unwrap_or_default().replace('_', "").to_ascii_lowercase().as_str() {
            "" | "pretooluse" => Event::Question,
            "posttooluse" | "posttoolusefailure" => Event::Finished,
            "sessionstart" => Event::SessionStarted,
            "userpromptsubmit" => Event::TurnStarted,
            "stop" | "stopfailure" | "sessionend" => Event::TurnEnded,
            "permissionrequest" | "permissiondenied" => Event::News,
            _ => Event::unknown(payload),
        }
    }

    fn session(&self, payload: &Value, _: &Machine) -> Result<Session> {
        let fields = Fields::of("the payload", payload)?;
        Ok(Session {
            id: fields.any("sessionId session_id")?,
            call_id: fields.any("toolUseId tool_use_id")?,
            start: fields.any("workspaceRoot cwd")?.map(Into::into),
            ..Session::default()
        })
    }

    fn read(&self, payload: &Value, machine: &Machine) -> Result<Incoming> {
        let fields = Fields::of("the payload", payload)?;
        let tool = fields.any("toolName tool_name")?.context("`toolName` is missing from the payload")?;
        let cwd = fields.any("cwd workspaceRoot")?.map(PathBuf::from);
        let session = self.session(payload, machine)?;
        let action = self.action(&tool, self.arguments(payload), &session, machine)?;
        Ok(Incoming { host: HOST, call: Call { tool, action, cwd }, actor: Actor::default(), session })
    }

    fn action(&self, tool: &str, input: &Value, _: &Session, _: &Machine) -> Result<Action> {
        let (input, file) = (Fields::of("`toolInput`", input)?, |action| Action::Files(vec![action]));
        let path = || input.any(PATH)?.context("`file_path` is missing from `toolInput`");
        Ok(match tool {
            "run_terminal_command" | "monitor" => Action::Shell(input.text("command")?),
            "read_file" => file(FileAction::Read(path()?)),
            "write" => file(FileAction::Write {
                path: path()?,
                content: input.optional("content")?.unwrap_or_default(),
            }),
            "search_replace" => {
                file(match input.replacement(["old_string", "new_string", "replace_all"])? {
                    Some(edit) if edit.old.is_empty() => {
                        FileAction::Write { path: path()?, content: edit.new }
                    }
                    edit => FileAction::Edit { path: path()?, replacements: edit.into_iter().collect() },
                })
            }
            "grep" => file(FileAction::Search {
                path: input.any(PATH)?.unwrap_or_else(|| ".".into()),
                globs: input.optional("glob")?.into_iter().collect(),
                shown: Shown::Matches(input.optional("pattern")?.unwrap_or_default()),
            }),
            _ if tool.contains("__") => {
                let name = tool.trim_start_matches("mcp__").replacen("__", " ", 1);
                Action::Service { name, input: input.value.clone() }
            }
            _ => fields::unknown_tool(input.value),
        })
    }

    fn arguments<'a>(&self, payload: &'a Value) -> &'a Value {
        payload.get("toolInput").unwrap_or(&payload["tool_input"])
    }
}
