//! A verdict in the form that a host honours, given who can be asked.

use serde_json::Value;

use super::{Host, Incoming, claude};
use crate::machine::Machine;
use crate::policy::{Headless, Policy, SubagentApproval};

/// What is known for certain about who watches a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Attendance {
    Attended,
    Headless,
}

/// Proof that a call comes from a headless main agent. A host that is told to defer any other call
/// runs it, or silently ends the subagent, so only [`Incoming::route`] makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parking(());

/// How an ask reaches a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// The host shows its own prompt.
    Prompt,
    /// The host pauses the session, and sends the call again when it is resumed.
    Park(Parking),
    /// The subagent is stopped, and hands a request up to the main agent.
    Relay,
    /// The agent is stopped, and reports a request that a person decides on the command line.
    Report,
    /// It does not.
    Nobody,
}

/// Each but a pass carries its reason.
#[must_use]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Pass,
    Allow(String),
    Ask(String),
    Defer(Parking, String),
    Deny(String),
}

/// What the hook process says. The default is silence.
#[derive(Debug, Default)]
pub struct Reply {
    /// Whether it exits with 2, which every host reads as a refusal.
    pub blocks: bool,
    /// Whether the call would run unasked if `stdout` were lost.
    pub decides: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Incoming {
    /// `stated` overrides what the host's environment says about attendance.
    pub fn route(
        &self,
        payload: &Value,
        stated: Option<Attendance>,
        policy: &Policy,
        machine: &Machine,
    ) -> Route {
        if self.host != Host::Claude {
            return Route::Report;
        }
        if !claude::answer::can_ask(payload) {
            return Route::Nobody;
        }
        match (self.actor.is_subagent(), stated.or_else(|| claude::answer::attendance(machine))) {
            (false, Some(Attendance::Headless)) => match policy.headless {
                Headless::Defer => Route::Park(Parking(())),
                Headless::Deny => Route::Nobody,
            },
            (false, _) => Route::Prompt,
            (true, Some(Attendance::Attended)) => match policy.subagent_approval {
                SubagentApproval::Prompt => Route::Prompt,
                SubagentApproval::Relay => Route::Relay,
            },
            (true, _) => Route::Relay,
        }
    }
}

impl Host {
    /// Whether the event asks no permission, so that a refusal would only get in the person's way.
    pub fn is_news(self, payload: &Value) -> bool {
        self == Self::Claude && claude::answer::is_news(payload)
    }

    /// `notices` are for the person, whatever the answer.
    pub fn reply(self, payload: &Value, answer: &Answer, notices: &[String]) -> Reply {
        let stdout = match self {
            Self::Claude => claude::answer::json(payload, answer, notices),
            #[allow(unreachable_patterns)]
            _ => notices.join("\n"),
        };
        let asks = matches!(answer, Answer::Ask(_) | Answer::Defer(..));
        let stderr = match answer {
            Answer::Deny(reason) => format!("{reason}\n"),
            _ => String::new(),
        };
        Reply { blocks: matches!(answer, Answer::Deny(_)), decides: asks, stdout, stderr }
    }
}
