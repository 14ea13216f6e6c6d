//! GitHub Copilot CLI. It also runs the hooks in a trusted project's `.claude` settings.

mod agents;
mod health;
mod launch;
mod payload;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::abilities::Agent;
use super::answer::{Answer, Attendance, Reply, Route};
use super::health::Checkup;
use super::hooks::{HooksFile, Place, Syntax};
use super::{About, Adapter, Can, Event, Form, Host, Incoming, Mode, Session, checkout, claude};
use crate::plumbing::Machine;
use crate::vocabulary::{Action, Charter};

pub const HOST: Host = Host(&Copilot);

struct Copilot;

const USERS_FILE: Place = Place::User("hooks/sekisho.json");
const PROJECTS_FILE: Place = Place::Project(".github/hooks/sekisho.json");

/// `exec` needs no shell. A hook that crashes or is missing blocks the call.
const HOOKS: HooksFile = HooksFile {
    places: &[USERS_FILE, PROJECTS_FILE, Place::System("/etc/github-copilot/policy.d/sekisho.json")],
    syntax: Syntax::Strict,
    template: r#"{"version": 1, "hooks": {
        "preToolUse": [{"type": "command", "exec": "{sekisho}", "args": ["hook", "--host", "copilot"], "timeoutSec": 10}],
        "postToolUse": [{"type": "command", "exec": "{sekisho}", "args": ["hook", "--host", "copilot"], "timeoutSec": 10}],
        "postToolUseFailure": [{"type": "command", "exec": "{sekisho}", "args": ["hook", "--host", "copilot"], "timeoutSec": 10}],
        "sessionStart": [{"type": "command", "exec": "{sekisho}", "args": ["hook", "--host", "copilot"], "timeoutSec": 10}],
        "userPromptSubmitted": [{"type": "command", "exec": "{sekisho}", "args": ["hook", "--host", "copilot"], "timeoutSec": 10}],
        "agentStop": [{"type": "command", "exec": "{sekisho}", "args": ["hook", "--host", "copilot"], "timeoutSec": 10}],
        "subagentStop": [{"type": "command", "exec": "{sekisho}", "args": ["hook", "--host", "copilot"], "timeoutSec": 10}],
        "sessionEnd": [{"type": "command", "exec": "{sekisho}", "args": ["hook", "--host", "copilot"], "timeoutSec": 10}]}}"#,
    gate: "preToolUse",
    fails_closed: None,
    probe: |command| json!({"toolName": "bash", "toolArgs": {"command": command}}),
};

const ABOUT: About = About {
    word: "copilot",
    title: "Copilot CLI",
    can: &[Can::Ask, Can::NameCaller, Can::Report],
    config: |machine| machine.folder("COPILOT_HOME", ".copilot"),
    // Without a keychain, it keeps its token there.
    secret_files: &[".copilot/config.json"],
    program: Some(launch::PROGRAM),
    hooks: Some(HOOKS),
    switches: health::SWITCHES,
};

impl Adapter for Copilot {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn claims(&self, payload: &Value, _: &Machine) -> bool {
        payload::is_copilots(payload)
    }

    fn event(&self, payload: &Value) -> Event {
        payload::event(payload)
    }

    fn session(&self, payload: &Value, machine: &Machine) -> Result<Session> {
        payload::session(payload, machine)
    }

    fn read(&self, payload: &Value, machine: &Machine) -> Result<Incoming> {
        payload::read(payload, machine)
    }

    fn action(&self, tool: &str, input: &Value, session: &Session, machine: &Machine) -> Result<Action> {
        payload::action(tool, input, session, machine)
    }

    fn arguments<'a>(&self, payload: &'a Value) -> &'a Value {
        payload::arguments(payload)
    }

    fn project(&self, machine: &Machine) -> Option<PathBuf> {
        machine.var("COPILOT_PROJECT_DIR").map(Into::into)
    }

    fn charter(&self, incoming: &Incoming, machine: &Machine) -> Charter {
        agents::charter(incoming, machine)
    }

    /// Only the top level counts in both forms, and without it a refusal loses its reason. The host has no
    /// field for a message to the person.
    fn reply(&self, _: &Value, answer: &Answer, notices: &[String]) -> Reply {
        let notices = String::from_iter(notices.iter().map(|notice| format!("\nsekisho: {notice}")));
        let reason = match answer {
            Answer::Pass => return Reply { stderr: notices, ..Reply::default() },
            Answer::Ask { question: reason, .. }
            | Answer::Allow(reason)
            | Answer::Defer(_, reason)
            | Answer::Deny(reason) => format!("{reason}{notices}"),
        };
        let output = json!({"permissionDecision": answer.name(), "permissionDecisionReason": reason});
        Reply::to(answer, format!("{output}\n"))
    }

    fn tell(&self, _: &Value, text: &str) -> Reply {
        Reply::saying(format!("{}\n", json!({ "additionalContext": text })))
    }

    fn brief(&self, payload: &Value, text: &str) -> Option<Reply> {
        self.event(payload).is_start().then(|| self.tell(payload, text))
    }

    /// Where it only seems attended, as with a prompt that is piped in, the host turns an `ask` into a refusal.
    fn attendance(&self, machine: &Machine) -> Option<Attendance> {
        machine.var("COPILOT_CLI")?;
        Some(if launch::is_headless() { Attendance::Headless } else { Attendance::Attended })
    }

    /// Others send the Claude-like form too, such as VS Code, and may take this host's `ask` for a pass.
    fn fixed_route(&self, _: &Incoming, payload: &Value, attendance: Option<Attendance>) -> Option<Route> {
        let is_certain =
            payload::is_own_form(payload) || payload::is_copilots(payload) && attendance.is_some();
        (!is_certain).then_some(Route::Report)
    }

    fn form(&self, incoming: &Incoming, payload: &Value, machine: &Machine) -> Option<Form> {
        let start = incoming.session.start.as_deref()?;
        if payload::is_own_form(payload) {
            return Some(Form { index: 0, registrations: self.registrations(machine, start).len() });
        }
        let borrowed = claude::HOST.registrations(machine, start);
        let in_project = borrowed.iter().filter(|file| file.starts_with(checkout::root(start)));
        Some(Form { index: 1, registrations: in_project.count() })
    }

    fn agents(&self, machine: &Machine, start: &Path, _: Option<Mode>) -> Result<Vec<Agent>> {
        Ok(agents::all(machine, start))
    }

    fn limited_agents(&self, machine: &Machine, start: &Path) -> Vec<(String, Vec<String>)> {
        let agents = agents::all(machine, start).into_iter();
        agents.map(|agent| (agent.name, agent.sekisho_adds)).filter(|(_, adds)| !adds.is_empty()).collect()
    }

    fn check(&self, checkup: &mut Checkup) -> Result<Vec<String>> {
        health::check(checkup)
    }
}
