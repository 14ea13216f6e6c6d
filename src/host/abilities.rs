//! What an agent declares, what its host enforces, and what the guard adds.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::{Host, Incoming, Mode, Session};
use crate::plumbing::Machine;
use crate::vocabulary::{Actor, Charter};

/// What a host's own settings say about its agents. Each path is the folder that the host starts in.
pub struct Agents {
    /// Whether the agents of this type are meant only to read.
    pub is_read_only: fn(&str, &Session, &Machine) -> bool,
    /// All that the settings say about the caller. Without this, only `is_read_only` counts.
    pub charter: Option<fn(&Incoming, &Machine) -> Charter>,
    pub list: fn(&Machine, &Path, Option<Mode>) -> Result<Vec<Agent>>,
    /// The agents that the guard limits. Only needed where `list` would have to run the host.
    pub limited: Option<fn() -> Vec<Limits>>,
    /// The files that fail to define an agent, each with the reason.
    pub skipped: fn(&Machine, &Path) -> Vec<String>,
}

/// An agent's name, and each limit that the guard sets for it, such as "read-only".
pub type Limits = (String, Vec<String>);

impl Agents {
    /// For a host that does not say which agent calls.
    pub const UNNAMED: Self = Self {
        is_read_only: |_, _, _| false,
        charter: None,
        list: |_, _, _| Ok(Vec::new()),
        limited: None,
        skipped: |_, _| Vec::new(),
    };
}

impl Host {
    /// `parent` is the main agent's permission mode, in a host that has such modes.
    pub fn agents(self, machine: &Machine, start: &Path, parent: Option<Mode>) -> Result<Vec<Agent>> {
        (self.agents.list)(machine, start, parent)
    }

    pub fn skipped_definitions(self, machine: &Machine, start: &Path) -> Vec<String> {
        (self.agents.skipped)(machine, start)
    }

    /// The agents that the guard limits even with no policy. This never runs the host.
    pub fn limited_agents(self, machine: &Machine, start: &Path) -> Vec<Limits> {
        if let Some(limited) = self.agents.limited {
            return limited();
        }
        // Under the loosest mode the host enforces least, so the guard adds most.
        let agents = self.agents(machine, start, Some(Mode::BypassPermissions)).into_iter().flatten();
        agents
            .map(|agent| (agent.name, agent.sekisho_adds))
            .filter(|(_, limits)| !limits.is_empty())
            .collect()
    }

    pub(super) fn is_read_only(self, kind: &str, session: &Session, machine: &Machine) -> bool {
        (self.agents.is_read_only)(kind, session, machine)
    }
}

impl Incoming {
    /// What the host's own settings say about the caller.
    pub fn charter(&self, machine: &Machine) -> Charter {
        let charter = match self.host.agents.charter {
            Some(charter) => charter(self, machine),
            None => Charter { read_only: self.is_from_read_only_agent(machine), ..Charter::default() },
        };
        Charter { masking: self.host.protocol.replies.masking, ..charter }
    }

    pub(super) fn is_from_read_only_agent(&self, machine: &Machine) -> bool {
        let mut kinds = self.actor.kind.iter().chain(&self.actor.bound_by);
        kinds.any(|kind| self.host.is_read_only(kind, &self.session, machine))
    }
}

/// How far the host alone lets an agent use a kind of tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Open,
    Asks,
    /// The agent may do only what a rule allows, or what the host takes for reading.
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
    /// The settings that lead to `edit` and `shell`, in the order in which the host applies them.
    pub layers: Vec<Stage>,
    pub sekisho_adds: Vec<String>,
    /// Where the host does not do what the definition seems to say.
    pub warnings: Vec<String>,
    /// What the definition misspells, each with what was meant, such as `allowedTools` for `tools`.
    #[serde(skip)]
    pub slips: Vec<(String, String)>,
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
