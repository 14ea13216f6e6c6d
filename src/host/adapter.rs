//! A host as an entry in a table. `droid.rs` is a short example.

use std::path::PathBuf;

use super::abilities::Agents;
use super::program::Command;
use super::protocol::Protocol;
use super::registration::Registration;
use crate::plumbing::Machine;

/// All that differs from one host to the next.
pub struct Adapter {
    /// The host's name after `--host`, in a request and in the log, such as `claude`.
    pub word: &'static str,
    /// The host's name in messages, such as "Claude Code".
    pub title: &'static str,
    pub can: &'static [Can],
    /// Finds the user's folder of settings, such as `~/.claude`.
    pub config: fn(&Machine) -> PathBuf,
    /// The files in which the host keeps its credentials, relative to the home.
    pub secret_files: &'static [&'static str],
    /// The host's own program, which an agent might run too.
    pub command: Command,
    /// How the host's events are read and answered.
    pub protocol: Protocol,
    /// How the host comes to run the guard, and what would stop that.
    pub registration: Registration,
    /// What the host's settings say about each of its agents.
    pub agents: Agents,
}

/// What a host lets a guard do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Can {
    /// The host shows a prompt, and never runs the call where there is nobody to see the prompt.
    Ask,
    /// The host pauses a headless session, and carries a subagent's request up to the main agent.
    Defer,
    /// The payload says which agent calls.
    NameCaller,
    /// The host gives the model a notice after a call.
    Report,
    /// The host sends the same id before a call and after it. Without this, `Session::call_id` may be anything
    /// that every registration gets alike, such as a timestamp.
    PairCalls,
}
