//! A verdict in the form that a host honours, given who can be asked.

use serde_json::Value;

use super::{Host, Incoming, claude};
use crate::plumbing::Machine;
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
    /// The subagent is stopped, and hands a request up for the main agent to put to the person.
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

impl Reply {
    fn saying(stdout: Option<String>) -> Self {
        Self { stdout: stdout.unwrap_or_default(), ..Self::default() }
    }
}

impl Answer {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Allow(_) => "allow",
            Self::Ask(_) => "ask",
            Self::Defer(..) => "defer",
            Self::Deny(_) => "deny",
        }
    }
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
    /// Whether the event asks no permission, so that a refusal would only get in the person's way.
    pub fn is_news(self, payload: &Value) -> bool {
        self == Self::Claude && claude::answer::is_news(payload)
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
}
