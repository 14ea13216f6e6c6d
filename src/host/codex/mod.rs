//! Codex CLI.

mod config;
mod launch;
mod payload;
mod roles;
mod trust;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::abilities::Agent;
use super::answer::{Answer, Reply};
use super::claude::answer::{json, specific, to_both};
use super::health::Checkup;
use super::hooks::{HooksFile, Place, Syntax};
use super::{About, Adapter, Can, Event, Files, Host, Incoming, Mode, Session};
use crate::plumbing::Machine;
use crate::vocabulary::{Action, After, Charter, Tampering};

pub const HOST: Host = Host(&Codex);

struct Codex;

/// It takes an `ask` for a hook's failure.
const ABOUT: About = About {
    word: "codex",
    title: "Codex",
    can: &[Can::NameCaller, Can::Report, Can::PairCalls],
    config: config::folder,
    secret_files: &[".codex/auth.json", ".codex/.credentials.json"],
    program: Some(launch::PROGRAM),
    hooks: Some(HOOKS),
    switches: config::SWITCHES,
};

/// Any change to a handler ends the user's trust in it, so these must stay the same from version to version.
/// Codex gives `Interrupt` and `SessionEnd` three seconds at most.
const HOOKS: HooksFile = HooksFile {
    places: &[Place::User("hooks.json"), Place::Project(".codex/hooks.json")],
    syntax: Syntax::Strict,
    template: r#"{"hooks": {
        "PreToolUse": [{"hooks": [
            {"type": "command", "command": "{sekisho} hook --host codex", "timeout": 10, "onFailure": "block"}]}],
        "PostToolUse": [{"hooks": [{"type": "command", "command": "{sekisho} hook --host codex", "timeout": 10}]}],
        "SessionStart": [{"hooks": [{"type": "command", "command": "{sekisho} hook --host codex", "timeout": 10}]}],
        "UserPromptSubmit": [{"hooks": [{"type": "command", "command": "{sekisho} hook --host codex", "timeout": 10}]}],
        "Stop": [{"hooks": [{"type": "command", "command": "{sekisho} hook --host codex", "timeout": 10}]}],
        "SubagentStop": [{"hooks": [{"type": "command", "command": "{sekisho} hook --host codex", "timeout": 10}]}],
        "Interrupt": [{"hooks": [{"type": "command", "command": "{sekisho} hook --host codex", "timeout": 3}]}],
        "SessionEnd": [{"hooks": [{"type": "command", "command": "{sekisho} hook --host codex", "timeout": 3}]}]}}"#,
    gate: "PreToolUse",
    fails_closed: Some("onFailure"),
    probe: |command| json!({"tool_name": "Bash", "tool_input": {"command": command}}),
};

impl Adapter for Codex {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn claims(&self, payload: &Value, _: &Machine) -> bool {
        payload["turn_id"].is_string() && payload["model"].is_string()
    }

    fn event(&self, payload: &Value) -> Event {
        match payload["hook_event_name"].as_str().unwrap_or_default() {
            "" | "PreToolUse" => Event::Question,
            "PostToolUse" => Event::Finished,
            "PermissionRequest" => Event::News,
            name => Event::of_turn(name, payload).unwrap_or_else(|| Event::unknown(payload)),
        }
    }

    fn session(&self, payload: &Value, _: &Machine) -> Result<Session> {
        payload::session(payload)
    }

    fn read(&self, payload: &Value, machine: &Machine) -> Result<Incoming> {
        payload::read(payload, machine)
    }

    fn action(&self, tool: &str, input: &Value, session: &Session, machine: &Machine) -> Result<Action> {
        payload::action(tool, input, session, machine)
    }

    fn charter(&self, incoming: &Incoming, machine: &Machine) -> Charter {
        let (kind, start) = (incoming.actor.kind.as_deref(), incoming.session.start.as_deref());
        Charter {
            read_only: kind.is_some_and(|kind| roles::is_read_only(kind, machine, start)),
            has_open_terminal: matches!(incoming.call.action, Action::Shell(_))
                && config::has_open_terminal(machine, start),
            ..Charter::default()
        }
    }

    /// An `allow`, or a key that it does not know, would count as a failure too.
    fn reply(&self, payload: &Value, answer: &Answer, notices: &[String]) -> Reply {
        Reply::to(answer, json(payload, &Answer::Pass, notices))
    }

    fn tell(&self, payload: &Value, text: &str) -> Reply {
        Reply::saying(to_both(payload, text))
    }

    fn brief(&self, payload: &Value, text: &str) -> Option<Reply> {
        self.event(payload)
            .is_start()
            .then(|| Reply::saying(specific(payload, "additionalContext", text.into())))
    }

    fn agents(&self, machine: &Machine, start: &Path, _: Option<Mode>) -> Result<Vec<Agent>> {
        Ok(roles::all(machine, Some(start)).into_iter().map(roles::Role::agent).collect())
    }

    fn limited_agents(&self, machine: &Machine, start: &Path) -> Vec<(String, Vec<String>)> {
        let agents = self.agents(machine, start, None).into_iter().flatten();
        agents.map(|it| (it.name, it.sekisho_adds)).filter(|(_, limits)| !limits.is_empty()).collect()
    }

    fn check(&self, checkup: &mut Checkup) -> Result<Vec<String>> {
        let places = HOOKS.check(&ABOUT, checkup)?;
        if !places.is_empty() {
            trust::check(checkup);
            config::check_terminal(checkup);
        }
        Ok(places)
    }

    fn known_files(&self, files: &Files) -> Vec<PathBuf> {
        roles::all(files.machine, files.project).into_iter().filter_map(|role| role.file).collect()
    }

    fn owns(&self, files: &Files, path: &Path) -> bool {
        config::is_layer(path, files.machine)
    }

    fn review(&self, files: &Files, path: &Path, before: Option<&str>, after: After) -> Option<Tampering> {
        if Place::include(HOOKS.places, path, &ABOUT, files.machine) {
            return trust::review(before?, after);
        }
        config::is_layer(path, files.machine)
            .then(|| config::review(path, before, after).or_else(|| roles::review(before?, after)))?
    }
}
