//! OpenCode. It has no command hooks, so the plugin in `hooks/` runs the guard.

pub mod abilities;
pub mod charter;
pub mod health;
mod launch;
pub mod payload;
pub mod registration;
pub mod review;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::abilities::Agent;
use super::answer::{Answer, Reply};
use super::health::Checkup;
use super::setup::{Change, Scope};
use super::{About, Adapter, Can, Event, Files, Host, Incoming, Mode, Session};
use crate::plumbing::Machine;
use crate::vocabulary::{Action, After, Charter, Tampering};

pub fn config_folder(machine: &Machine) -> PathBuf {
    machine.folder("XDG_CONFIG_HOME", ".config").join("opencode")
}

pub const HOST: Host = Host(&OpenCode);

struct OpenCode;

const ABOUT: About = About {
    word: "opencode",
    title: "OpenCode",
    can: &[Can::NameCaller, Can::Report, Can::PairCalls],
    config: config_folder,
    secret_files: &[".local/share/opencode/auth.json", ".local/share/opencode/mcp-auth.json"],
    program: Some(launch::PROGRAM),
    ..About::PLAIN
};

impl Adapter for OpenCode {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn event(&self, payload: &Value) -> Event {
        match payload["event"].as_str() {
            Some("after") => Event::Finished,
            Some("session-start") => Event::SessionStarted,
            Some("turn-start") => Event::TurnStarted,
            Some("turn-end") => Event::TurnEnded,
            Some("subagent-end") => Event::SubagentEnded,
            _ => Event::Question,
        }
    }

    fn session(&self, payload: &Value, _: &Machine) -> Result<Session> {
        payload::session(payload)
    }

    fn read(&self, payload: &Value, _: &Machine) -> Result<Incoming> {
        payload::read(payload)
    }

    fn action(&self, tool: &str, input: &Value, _: &Session, _: &Machine) -> Result<Action> {
        payload::action(tool, input)
    }

    fn arguments<'a>(&self, payload: &'a Value) -> &'a Value {
        &payload["output"]["args"]
    }

    fn charter(&self, incoming: &Incoming, machine: &Machine) -> Charter {
        charter::read(incoming, machine)
    }

    fn reply(&self, payload: &Value, answer: &Answer, notices: &[String]) -> Reply {
        if self.event(payload).is_about_turn() && !notices.is_empty() {
            return Reply::saying(json!({"notice": notices.join("\n")}).to_string());
        }
        Reply::to(answer, notices.join("\n"))
    }

    fn brief(&self, payload: &Value, text: &str) -> Option<Reply> {
        self.event(payload).is_start().then(|| Reply::saying(json!({ "context": text }).to_string()))
    }

    fn agents(&self, machine: &Machine, start: &Path, _: Option<Mode>) -> Result<Vec<Agent>> {
        abilities::agents(machine, start)
    }

    fn limited_agents(&self, _: &Machine, _: &Path) -> Vec<(String, Vec<String>)> {
        charter::READ_ONLY.each().map(|name| (name.into(), vec![abilities::READ_ONLY.into()])).collect()
    }

    fn register(&self, scope: Scope, binary: &str, machine: &Machine) -> Result<Change> {
        registration::change(scope, Some(binary), machine)
    }

    fn unregister(&self, scope: Scope, machine: &Machine) -> Result<Change> {
        registration::change(scope, None, machine)
    }

    fn registrations(&self, machine: &Machine, start: &Path) -> Vec<PathBuf> {
        registration::places(machine, Some(start)).into_iter().filter(|file| file.exists()).collect()
    }

    fn check(&self, checkup: &mut Checkup) -> Result<Vec<String>> {
        health::check(checkup)
    }

    fn known_files(&self, files: &Files) -> Vec<PathBuf> {
        registration::places(files.machine, files.project)
    }

    fn owns(&self, files: &Files, path: &Path) -> bool {
        review::kind(path, files.machine).is_some()
    }

    fn review(&self, files: &Files, path: &Path, before: Option<&str>, after: After) -> Option<Tampering> {
        match review::kind(path, files.machine)? {
            review::Kind::Rules => review::rules(before?, after),
            review::Kind::Plugin => Some(Tampering::Disables("remove or change the sekisho plugin".into())),
        }
    }
}
