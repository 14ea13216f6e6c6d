//! What an agent declares, what its host enforces, and what the guard adds.

use std::path::PathBuf;

use serde::Serialize;

use super::Host;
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
    /// What the definition misspells, each with what was meant.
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
