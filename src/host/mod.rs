//! The hosts that run the guard. Nothing outside this folder knows a host's spelling.
//!
//! Each host is one [`Adapter`], listed in [`HOSTS`]. The other modules turn that data into behaviour:
//! `protocol` reads and answers events, `registration` installs and checks the hook, and `abilities` describes agents.

pub mod abilities;
mod adapter;
pub mod answer;
mod checkout;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod definitions;
mod droid;
mod files;
mod flags;
mod gemini;
mod grok;
pub mod health;
mod hooks;
mod launch;
mod opencode;
mod pi;
mod place;
mod plugin;
mod program;
mod protocol;
mod qwen;
mod registration;
mod request;
mod sandbox;
pub mod setup;
mod shared;
mod switch;
pub mod typed;

use std::path::PathBuf;
use std::sync::LazyLock;

use clap::builder::PossibleValue;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::plumbing::Machine;
use crate::programs::{Hosts, table::Program};
use crate::vocabulary::{Actor, Call};

pub use adapter::{Adapter, Can};
pub use claude::{definition::Mode, transcript};
pub use files::Files;
pub use protocol::{Event, News, replies::Remarks};
pub use request::resume_command;

/// The hosts that the guard registers with. The first is the default.
const HOSTS: &[Host] = &[
    claude::HOST,
    opencode::HOST,
    codex::HOST,
    gemini::HOST,
    copilot::HOST,
    cursor::HOST,
    qwen::HOST,
    droid::HOST,
    pi::HOST,
];

/// The hosts that have no registration of their own, and run the hooks in another host's settings.
const GUESTS: &[Host] = &[grok::HOST];

#[derive(Clone, Copy)]
pub struct Host(&'static Adapter);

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
    pub fn all() -> impl Iterator<Item = Self> {
        HOSTS.iter().copied()
    }

    fn with_guests() -> impl Iterator<Item = Self> {
        HOSTS.iter().chain(GUESTS).copied()
    }

    pub fn named(word: &str) -> Option<Self> {
        Self::with_guests().find(|host| host.word() == word)
    }

    pub fn title(self) -> &'static str {
        self.0.title
    }

    pub fn word(self) -> &'static str {
        self.0.word
    }

    pub fn can(self, ability: Can) -> bool {
        self.0.can.contains(&ability)
    }

    /// The user's folder of settings, such as `~/.claude`.
    fn config_folder(self, machine: &Machine) -> PathBuf {
        (self.0.config)(machine)
    }

    /// Whether the host is installed or has been used, perhaps from an editor.
    pub fn is_present(self, machine: &Machine) -> bool {
        self.config_folder(machine).is_dir() || self.find_program(machine).is_some()
    }

    /// What to tell a person about a host that cannot name the caller.
    pub fn blind_spot(self) -> String {
        format!(
            "{} does not say which agent calls, so every call is judged as the main agent's",
            self.title()
        )
    }
}

/// Where in the home the hosts keep their own credentials.
pub fn secret_files() -> &'static [&'static str] {
    static FILES: LazyLock<Vec<&str>> =
        LazyLock::new(|| Host::with_guests().flat_map(|host| host.0.secret_files).copied().collect());
    &FILES
}

/// What the table of programs needs to know of the hosts.
pub fn programs() -> Hosts {
    static ENTRIES: LazyLock<Vec<&Program>> =
        LazyLock::new(|| Host::all().map(|host| &host.0.command.entry).collect());
    Hosts { programs: &ENTRIES, may_answer: request::may_answer }
}

impl std::ops::Deref for Host {
    type Target = Adapter;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl Default for Host {
    fn default() -> Self {
        HOSTS[0]
    }
}

impl PartialEq for Host {
    fn eq(&self, other: &Self) -> bool {
        self.word() == other.word()
    }
}

impl std::fmt::Debug for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.word())
    }
}

impl clap::ValueEnum for Host {
    fn value_variants<'a>() -> &'a [Self] {
        HOSTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.word()))
    }
}

impl Serialize for Host {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.word())
    }
}

impl<'de> Deserialize<'de> for Host {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = String::deserialize(deserializer)?;
        Self::named(&word).ok_or_else(|| serde::de::Error::custom(format!("there is no host `{word}`")))
    }
}
