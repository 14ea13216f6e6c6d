//! A request: a stopped call, and what a person decided about it.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Subject;
use crate::plumbing::{text, time::Time};

/// How long a grant waits to be used, unless the person says otherwise.
pub const GRANT_LIFE: Duration = Duration::from_secs(3600);

/// If the hook is registered twice, both runs see one call within this time.
const SAME_ATTEMPT_SPAN: Duration = Duration::from_secs(30);

/// A stopped call that waits for a person, or has been decided. Its id is like `req-001-r0`: item 1, round 0. After
/// a person asks for changes, the agent's next call is the next round of the same item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub item: u64,
    pub round: u64,
    pub filed: Time,
    pub channel: Channel,
    pub subject: Subject,
    pub decision: Option<Decision>,
    /// The attempt at the call that used up the grant, or that was told of the refusal.
    pub delivery: Option<Delivery>,
    /// Whether the main agent has been told how the request stands.
    pub briefed: bool,
    /// The turn in which the host opened the question for the person.
    pub shown_in: Option<String>,
    /// How the text that the call writes differs from the round before, as a diff.
    pub change: Option<String>,
    /// The same call has come again with something else at stake, so a yes to this one is of no use.
    #[serde(default)]
    pub outdated: bool,
}

/// How the call was stopped, which decides how the work goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    /// The session is paused on the call.
    Deferred,
    /// The main agent can put the question to a person.
    Relayed,
    /// The agent can only report it.
    Reported,
    /// Nothing waits, but a person may override the denial.
    Denied,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub ruling: Ruling,
    pub at: Time,
    pub by: Decider,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ruling {
    Approve {
        until: Time,
    },
    /// Approves a denied call.
    Override {
        until: Time,
    },
    Revise {
        note: Option<String>,
    },
    Reject {
        note: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decider {
    Cli,
    /// An answer to the main agent's question.
    Relay,
}

/// The attempt at a call that was told a decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub call_id: Option<String>,
    pub at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Waiting,
    Denied,
    Approved,
    Used,
    Expired,
    Revised,
    Rejected,
}

impl Request {
    pub fn id(&self) -> String {
        format!("{}-r{}", self.item_id(), self.round)
    }

    pub fn item_id(&self) -> String {
        format!("req-{:03}", self.item)
    }

    pub fn status(&self, now: Time) -> Status {
        match self.ruling() {
            _ if self.outdated => Status::Expired,
            None if self.channel == Channel::Denied => Status::Denied,
            None => Status::Waiting,
            Some(Ruling::Revise { .. }) => Status::Revised,
            Some(Ruling::Reject { .. }) => Status::Rejected,
            Some(_) if self.delivery.is_some() => Status::Used,
            Some(_) if self.expires().is_some_and(|until| now < until) => Status::Approved,
            Some(_) => Status::Expired,
        }
    }

    /// Whether a headless run has stopped for this request, and has not yet been told the decision.
    pub fn holds_up_run(&self, now: Time) -> bool {
        self.delivery.is_none()
            && match self.channel {
                Channel::Deferred => !self.outdated,
                Channel::Reported => !self.briefed && self.status(now) != Status::Expired,
                Channel::Relayed | Channel::Denied => false,
            }
    }

    fn ruling(&self) -> Option<&Ruling> {
        self.decision.as_ref().map(|decision| &decision.ruling)
    }

    pub fn expires(&self) -> Option<Time> {
        match self.ruling()? {
            Ruling::Approve { until } | Ruling::Override { until } => Some(*until),
            Ruling::Revise { .. } | Ruling::Reject { .. } => None,
        }
    }

    /// What the person wrote.
    pub fn note(&self) -> Option<&str> {
        match self.ruling()? {
            Ruling::Approve { .. } | Ruling::Override { .. } => None,
            Ruling::Revise { note } | Ruling::Reject { note } => note.as_deref(),
        }
    }

    /// Whether this is the attempt that got the decision, seen again by a second registration of the hook.
    pub(super) fn is_same_attempt(&self, call_id: Option<&str>, now: Time) -> bool {
        let same = |it: &Delivery| {
            call_id.is_some() && it.call_id.as_deref() == call_id && now <= it.at.plus(SAME_ATTEMPT_SPAN)
        };
        self.delivery.as_ref().is_some_and(same)
    }

    /// The person's decision, as a sentence for an agent.
    pub fn decision_in_words(&self) -> String {
        let id = self.id();
        let what = match self.ruling() {
            None => return format!("Nobody has decided {id} yet."),
            Some(Ruling::Approve { .. } | Ruling::Override { .. }) => "approved",
            Some(Ruling::Revise { .. }) => "asked for changes to",
            Some(Ruling::Reject { .. }) => "rejected",
        };
        match self.note() {
            Some(note) => format!("A person {what} {id}, saying: \"{}\"", text::line(note, usize::MAX)),
            None => format!("A person {what} {id}."),
        }
    }

    /// How a person decides it on the command line.
    pub fn commands(&self) -> String {
        let id = self.id();
        format!("`sekisho approve {id}`, `sekisho revise {id} TEXT` or `sekisho reject {id}`")
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Waiting => "waiting",
            Self::Denied => "denied",
            Self::Approved => "approved",
            Self::Used => "used",
            Self::Expired => "expired",
            Self::Revised => "revised",
            Self::Rejected => "rejected",
        })
    }
}
