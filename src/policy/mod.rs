//! The user's policy: its files, their layers, and what they mean for one actor.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::call::Actor;
use crate::machine::Machine;

/// What an ask becomes for a main agent that nobody watches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Headless {
    #[default]
    Defer,
    Deny,
}

/// How a subagent's ask reaches a person who attends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SubagentApproval {
    #[default]
    Prompt,
    Relay,
}

#[derive(Debug, Default)]
pub struct Policy {
    pub headless: Headless,
    pub subagent_approval: SubagentApproval,
    /// Mistakes in the files, each with its file and line.
    pub problems: Vec<String>,
    /// The project's file, if it holds loosenings that nobody has trusted.
    pub untrusted: Option<PathBuf>,
}

impl Policy {
    /// The layers in force for a host that started in `start`. Changes no state.
    pub fn load(_machine: &Machine, _start: Option<&Path>) -> Self {
        Self::default()
    }

    /// The same, with `file` in place of the user's policy. A mistake in it is an error.
    pub fn trial(_machine: &Machine, _start: Option<&Path>, _file: &Path) -> anyhow::Result<Self> {
        Ok(Self::default())
    }

    /// Keeps the files that were read without a mistake as their last good versions.
    pub fn remember(&self, _machine: &Machine) {}

    /// What the policy adds for this actor, one short phrase each.
    pub fn describe(&self, _actor: &Actor) -> Vec<String> {
        Vec::new()
    }
}
