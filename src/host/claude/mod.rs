//! Claude Code.

pub mod abilities;
pub mod answer;
pub mod catalogue;
pub mod charter;
pub mod definition;
mod files;
pub mod flags;
pub mod health;
mod launch;
pub mod payload;
pub mod permission;
pub mod registration;
pub mod relay;
pub mod review;
mod schema;
pub mod settings;
mod subagent;
pub mod switches;
pub mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::abilities::Agent;
use super::answer::{Answer, Attendance, Reply, Route};
use super::health::Checkup;
use super::setup::{Change, Scope};
use super::{About, Adapter, Can, Event, Files, Host, Incoming, Mode, Session};
use crate::approval::{Request, Subject};
use crate::plumbing::Machine;
use crate::vocabulary::{Action, After, Charter, Tampering};

pub const HOST: Host = Host(&Claude);

struct Claude;

const ABOUT: About = About {
    word: "claude",
    title: "Claude Code",
    can: &[Can::Ask, Can::Defer, Can::NameCaller, Can::Report, Can::PairCalls],
    config: settings::config_folder,
    secret_files: &[".claude/.credentials.json"],
    program: Some(launch::PROGRAM),
    ..About::PLAIN
};

impl Adapter for Claude {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn event(&self, payload: &Value) -> Event {
        answer::kind(payload)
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
        machine.var("CLAUDE_PROJECT_DIR").map(Into::into)
    }

    fn charter(&self, incoming: &Incoming, machine: &Machine) -> Charter {
        charter::read(incoming, machine)
    }

    fn reply(&self, payload: &Value, answer: &Answer, notices: &[String]) -> Reply {
        Reply::to(answer, answer::json(payload, answer, notices))
    }

    fn tell(&self, payload: &Value, text: &str) -> Reply {
        Reply::saying(answer::to_both(payload, text))
    }

    fn hear(&self, payload: &Value, stated: Option<Attendance>, machine: &Machine) -> Option<Reply> {
        let context = relay::hear(payload, stated, machine)?;
        Some(Reply::saying(answer::specific(payload, "additionalContext", context.into())))
    }

    fn brief(&self, payload: &Value, text: &str) -> Option<Reply> {
        self.event(payload)
            .is_start()
            .then(|| Reply::saying(answer::specific(payload, "additionalContext", text.into())))
    }

    fn invite_retry(&self, payload: &Value) -> Option<Reply> {
        Some(Reply::saying(answer::specific(payload, "retry", true.into())))
    }

    fn attendance(&self, machine: &Machine) -> Option<Attendance> {
        answer::attendance(machine)
    }

    fn has_prompt_tool(&self, machine: &Machine) -> bool {
        answer::has_prompt_tool(machine)
    }

    fn fixed_route(
        &self,
        incoming: &Incoming,
        payload: &Value,
        attendance: Option<Attendance>,
    ) -> Option<Route> {
        answer::fixed_route(&incoming.call, payload, attendance)
    }

    fn hand_up(&self, request: &Request) -> String {
        relay::block(request)
    }

    fn resume(&self, subject: &Subject, prompt: Option<String>) -> Option<Vec<String>> {
        answer::resume(subject, prompt)
    }

    fn agents(&self, machine: &Machine, start: &Path, parent: Option<Mode>) -> Result<Vec<Agent>> {
        Ok(abilities::agents(machine, start, parent))
    }

    fn skipped_definitions(&self, machine: &Machine, start: &Path) -> Vec<String> {
        catalogue::Catalogue::at(machine, Some(start)).skipped()
    }

    fn limited_agents(&self, machine: &Machine, start: &Path) -> Vec<(String, Vec<String>)> {
        let agents = abilities::agents(machine, start, Some(Mode::BypassPermissions)).into_iter();
        agents.map(|agent| (agent.name, agent.sekisho_adds)).filter(|(_, adds)| !adds.is_empty()).collect()
    }

    fn register(&self, scope: Scope, binary: &str, machine: &Machine) -> Result<Change> {
        registration::register(scope, binary, machine)
    }

    fn unregister(&self, scope: Scope, machine: &Machine) -> Result<Change> {
        registration::unregister(scope, machine)
    }

    fn registrations(&self, machine: &Machine, start: &Path) -> Vec<PathBuf> {
        registration::places(machine, start)
    }

    fn check(&self, checkup: &mut Checkup) -> Result<Vec<String>> {
        health::check(checkup)
    }

    fn known_files(&self, files: &Files) -> Vec<PathBuf> {
        files::known(files)
    }

    fn owns(&self, files: &Files, path: &Path) -> bool {
        files::kind(files, path).is_some()
    }

    fn review(&self, files: &Files, path: &Path, before: Option<&str>, after: After) -> Option<Tampering> {
        files::review(files, path, before, after)
    }
}
