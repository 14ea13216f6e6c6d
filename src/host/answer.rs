//! A verdict in the form that a host honours, given who can be asked.

/// What is known for certain about who watches a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Attendance {
    Attended,
    Headless,
}

/// Proof that a call comes from a headless main agent. A host that is told to defer any other call
/// runs it, or silently ends the subagent, so only `Incoming::route` makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parking(pub(super) ());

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
    /// Nobody can be asked, so the call is refused.
    Nobody,
}

/// What the guard tells the host about a call. Every answer but a pass carries its reason.
#[must_use]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Pass,
    Allow(String),
    /// The person reads the question, and the model the advice.
    Ask {
        question: String,
        advice: String,
    },
    Defer(Parking, String),
    Deny(String),
}

/// What the hook process says. The default is silence.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub code: u8,
    /// Whether the call would run unchecked if `stdout` were lost.
    pub decides: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Reply {
    /// The exit code that, with a reason on stderr, every host reads as a refusal.
    pub const REFUSAL: u8 = 2;

    pub(super) fn saying(stdout: String) -> Self {
        Self { stdout, ..Self::default() }
    }

    /// An answer in the usual form: a refusal is exit code 2 with the reason on stderr. `stdout` is in the host's own words.
    pub(super) fn to(answer: &Answer, stdout: String) -> Self {
        match answer {
            Answer::Pass | Answer::Allow(_) => Self::saying(stdout),
            Answer::Ask { .. } | Answer::Defer(..) => Self { decides: true, ..Self::saying(stdout) },
            Answer::Deny(reason) => {
                Self { code: Self::REFUSAL, decides: true, stdout, stderr: format!("{reason}\n") }
            }
        }
    }
}

impl Answer {
    /// What the host shows with the answer. A pass has no reason.
    pub(super) fn reason(&self) -> Option<&str> {
        match self {
            Self::Pass => None,
            Self::Allow(reason)
            | Self::Ask { question: reason, .. }
            | Self::Defer(_, reason)
            | Self::Deny(reason) => Some(reason),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Allow(_) => "allow",
            Self::Ask { .. } => "ask",
            Self::Defer(..) => "defer",
            Self::Deny(_) => "deny",
        }
    }
}
