//! What the rest of the guard asks of a host, each handed on to that host's own module.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::abilities::Agent;
use super::answer::{Answer, Attendance, Parking, Reply, Route};
use super::health::{Check, Checkup};
use super::setup::{Change, Scope};
use super::{Host, Incoming, Mode, claude, opencode};
use crate::plumbing::Machine;
use crate::policy::{Headless, Policy, SubagentApproval};
use crate::vocabulary::Charter;

impl Incoming {
    /// What the host's own configuration says about the caller.
    pub fn charter(&self, machine: &Machine) -> Charter {
        match self.host {
            Host::Claude => claude::charter::read(self, machine),
            Host::OpenCode => opencode::charter::read(self, machine),
        }
    }

    /// `stated` overrides what the host's environment says about attendance.
    pub fn route(
        &self,
        payload: &Value,
        stated: Option<Attendance>,
        policy: &Policy,
        machine: &Machine,
    ) -> Route {
        match self.host {
            Host::OpenCode => return Route::Report,
            Host::Claude if !claude::answer::can_ask(payload) => return Route::Nobody,
            Host::Claude => {}
        }
        match (self.actor.is_subagent(), stated.or_else(|| claude::answer::attendance(machine))) {
            (_, Some(Attendance::Headless))
                if policy.headless == Headless::Defer && claude::answer::has_prompt_tool(machine) =>
            {
                Route::Prompt
            }
            (false, Some(Attendance::Headless)) => match policy.headless {
                Headless::Defer => Route::Park(Parking(())),
                Headless::Deny => Route::Nobody,
            },
            (false, _) => Route::Prompt,
            (true, Some(Attendance::Attended)) => match policy.subagent_approval {
                SubagentApproval::Prompt => Route::Prompt,
                SubagentApproval::Relay => Route::Relay,
            },
            (true, Some(Attendance::Headless)) => Route::Report,
            (true, None) => Route::Relay,
        }
    }
}

impl Host {
    /// The call in a payload, or nothing for an event that asks no permission.
    pub fn read(self, payload: &Value, machine: &Machine) -> Result<Option<Incoming>> {
        match self {
            Self::Claude => claude::payload::read(payload, machine),
            Self::OpenCode if self.is_news(payload) => Ok(None),
            Self::OpenCode => opencode::payload::read(payload).map(Some),
        }
    }

    /// Whether the event asks no permission, so that a refusal would only get in the person's way.
    pub fn is_news(self, payload: &Value) -> bool {
        match self {
            Self::Claude => claude::answer::is_news(payload),
            Self::OpenCode => payload["event"] == "after",
        }
    }

    /// The call that has just run, whether or not it succeeded, if that is the news.
    pub fn finished_call(self, payload: &Value, machine: &Machine) -> Option<Incoming> {
        match self {
            Self::Claude => self.read(&claude::answer::finished_call(payload)?, machine).ok()?,
            Self::OpenCode => opencode::payload::read(payload).ok(),
        }
    }

    /// Tells both the model and the person something, in answer to news.
    pub fn tell(self, payload: &Value, text: &str) -> Reply {
        Reply::saying(Some(match self {
            Self::Claude => claude::answer::to_both(payload, text),
            Self::OpenCode => text.into(),
        }))
    }

    /// What an event that carries news is answered with.
    pub fn hear(self, payload: &Value, stated: Option<Attendance>, machine: &Machine) -> Reply {
        let context = match self {
            Self::Claude => claude::relay::hear(payload, stated, machine),
            Self::OpenCode => None,
        };
        Reply::saying(context.map(|text| claude::answer::specific(payload, "additionalContext", text.into())))
    }

    /// The call that the host refused by itself, if that is the news.
    pub fn refused_call(self, payload: &Value, machine: &Machine) -> Option<Incoming> {
        self.read(&claude::answer::refused_call(payload)?, machine).ok()?
    }

    /// Tells the model that it may try the refused call once more.
    pub fn invite_retry(self, payload: &Value) -> Reply {
        Reply::saying(Some(claude::answer::specific(payload, "retry", true.into())))
    }

    /// `notices` are for the person, whatever the answer.
    pub fn reply(self, payload: &Value, answer: &Answer, notices: &[String]) -> Reply {
        let stdout = match self {
            Self::Claude => claude::answer::json(payload, answer, notices),
            Self::OpenCode => notices.join("\n"),
        };
        let asks = matches!(answer, Answer::Ask(_) | Answer::Defer(..));
        let stderr = match answer {
            Answer::Deny(reason) => format!("{reason}\n"),
            _ => String::new(),
        };
        Reply { blocks: matches!(answer, Answer::Deny(_)), decides: asks, stdout, stderr }
    }

    /// `parent` is the main agent's permission mode, in a host that has those.
    pub fn agents(self, machine: &Machine, start: &Path, parent: Option<Mode>) -> Result<Vec<Agent>> {
        match self {
            Self::Claude => Ok(claude::abilities::agents(machine, start, parent)),
            Self::OpenCode => opencode::abilities::agents(machine, start),
        }
    }

    /// The files that fail to define an agent, each with why.
    pub fn skipped_definitions(self, machine: &Machine, start: &Path) -> Vec<String> {
        match self {
            Self::Claude => claude::catalogue::Catalogue::at(machine, Some(start)).skipped(),
            Self::OpenCode => Vec::new(),
        }
    }

    /// The agents that the guard limits with no policy, each with how. The host is not run.
    pub fn limited_agents(self, machine: &Machine, start: &Path) -> Vec<(String, Vec<String>)> {
        match self {
            Self::Claude => {
                let agents =
                    claude::abilities::agents(machine, start, Some(Mode::BypassPermissions)).into_iter();
                agents
                    .map(|agent| (agent.name, agent.sekisho_adds))
                    .filter(|(_, adds)| !adds.is_empty())
                    .collect()
            }
            Self::OpenCode => {
                let names = opencode::charter::READ_ONLY.each();
                names.map(|name| (name.into(), vec![opencode::abilities::READ_ONLY.into()])).collect()
            }
        }
    }

    pub fn register(self, scope: Scope, binary: &str, machine: &Machine) -> Result<Change> {
        match self {
            Self::Claude => claude::registration::register(scope, binary, machine),
            Self::OpenCode => opencode::registration::change(scope, Some(binary), machine),
        }
    }

    /// The files through which a host started in `start` would load the guard.
    pub fn registrations(self, machine: &Machine, start: &Path) -> Vec<PathBuf> {
        match self {
            Self::Claude => claude::registration::places(machine, start),
            Self::OpenCode => opencode::registration::places(machine, Some(start))
                .into_iter()
                .filter(|file| file.exists())
                .collect(),
        }
    }

    pub fn unregister(self, scope: Scope, machine: &Machine) -> Result<Change> {
        match self {
            Self::Claude => claude::registration::unregister(scope, machine),
            Self::OpenCode => opencode::registration::change(scope, None, machine),
        }
    }

    /// Whether it is installed or has been used, perhaps from an editor.
    pub fn is_present(self, machine: &Machine) -> bool {
        let config = match self {
            Self::Claude => claude::settings::config_folder(machine),
            Self::OpenCode => opencode::config_folder(machine),
        };
        config.is_dir() || self.program(machine).is_some()
    }

    /// Nothing for a host that is neither present nor registered with, unless it is `required`.
    pub fn checks(self, machine: &Machine, start: &Path, required: bool) -> Result<Vec<Check>> {
        let mut checkup = Checkup { machine, start, host: Some(self), checks: Vec::new() };
        let registrations = match self {
            Self::Claude => claude::health::check(&mut checkup)?,
            Self::OpenCode => opencode::health::check(&mut checkup)?,
        };
        match registrations.as_slice() {
            [] if !required && !self.is_present(machine) => return Ok(Vec::new()),
            [] => checkup.problem("unregistered", "sekisho is not registered".into(), checkup.install()),
            [_] => {}
            several => checkup.problem(
                "double",
                format!(
                    "sekisho is registered more than once, so calls can be judged and logged twice: {}",
                    several.join(", ")
                ),
                "keep one: run `sekisho uninstall --project`, or remove the others by hand".into(),
            ),
        }
        Ok(checkup.checks)
    }
}
