//! The hosts that run the guard. Nothing outside this folder knows a host's spelling.

pub mod abilities;
pub mod answer;
mod checkout;
mod claude;
mod dispatch;
mod fields;
mod files;
pub mod health;
mod launch;
mod opencode;
mod program;
mod request;
pub mod setup;

use std::path::PathBuf;

use crate::vocabulary::{Actor, Call};

pub use claude::{definition::Mode, relay::may_answer, transcript, typed};
pub use files::Files;
pub use launch::launch;
pub use request::resume_command;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    #[default]
    Claude,
    #[value(name = "opencode")]
    OpenCode,
}

/// A call that waits for an answer.
#[derive(Clone, Debug)]
pub struct Incoming {
    pub host: Host,
    pub call: Call,
    pub actor: Actor,
    pub session: Session,
}

#[derive(Clone, Debug, Default)]
pub struct Session {
    pub id: Option<String>,
    /// The host's id of this call, which a resumed session sends again.
    pub call_id: Option<String>,
    /// The permission mode in force, in the host's words.
    pub mode: Option<String>,
    /// The folder that the host started in.
    pub start: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
}

impl Host {
    pub const ALL: [Self; 2] = [Self::Claude, Self::OpenCode];

    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::OpenCode => "OpenCode",
        }
    }

    /// Its program's name, which is also its name after `--host` and in a request.
    pub fn word(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::OpenCode => "opencode",
        }
    }
}

/// Where in the home the hosts keep their own credentials.
pub fn secret_files() -> &'static [&'static str] {
    &[".claude/.credentials.json", ".local/share/opencode/auth.json", ".local/share/opencode/mcp-auth.json"]
}
