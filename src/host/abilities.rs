//! What an agent declares, what its host enforces, and what the guard adds.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

pub use super::claude::definition::Mode;
use super::{Host, claude, opencode};
use crate::plumbing::Machine;
use crate::vocabulary::Actor;

/// How far the host alone lets an agent use a kind of tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Open,
    Asks,
    /// Only what a rule allows, or the host takes for reading.
    Limited,
    Closed,
}

#[derive(Debug, Serialize)]
pub struct Agent {
    pub host: Host,
    pub name: String,
    /// Absent for a built-in agent, or where the host does not say.
    pub file: Option<PathBuf>,
    pub declares: Vec<String>,
    pub edit: Access,
    pub shell: Access,
    /// How the host arrives at that, in the order in which it applies them.
    pub layers: Vec<Stage>,
    pub sekisho_adds: Vec<String>,
    /// Where the host does not do what the definition seems to say.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub actor: Actor,
}

#[derive(Debug, Serialize)]
pub struct Stage {
    pub name: &'static str,
    pub effect: String,
}

impl Agent {
    /// The name of the layer that holds for all agents of a session, in a host that has one.
    pub const PARENT: &str = "parent mode";
}

impl Access {
    pub fn word(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Asks => "asks",
            Self::Limited => "limited",
            Self::Closed => "closed",
        }
    }
}

impl Host {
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
}
