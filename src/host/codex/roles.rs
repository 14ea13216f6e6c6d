//! The roles that Codex gives to subagents. It lets all of them write, whatever they declare.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{HOST, config};
use crate::host::abilities::{Access, Agent, Stage};
use crate::host::definitions::below;
use crate::host::place::Place;
use crate::plumbing::{Machine, sort_by};
use crate::vocabulary::{Actor, After, Tampering};

const FOLDERS: &[Place] = &[Place::User("agents"), Place::Project(".codex/agents")];
const EXPLORER: &str = "explorer";
const READ_ONLY: &str = "read-only";

pub struct Role {
    name: String,
    pub file: Option<PathBuf>,
    sandbox: Option<String>,
}

pub fn all(machine: &Machine, start: Option<&Path>) -> Vec<Role> {
    let mut roles = Vec::new();
    for folder in Place::files(FOLDERS, HOST, machine, start) {
        roles.extend(below(&folder, "toml").filter_map(|file| Role::read(None, file)));
    }
    for layer in Place::files(config::LAYERS, HOST, machine, start) {
        for (name, role) in config::read(&layer)["agents"].as_object().into_iter().flatten() {
            let file = role["config_file"].as_str().map(|file| match file.strip_prefix("~/") {
                Some(rest) => machine.home.join(rest),
                None => layer.with_file_name("").join(file),
            });
            roles.retain(|role: &Role| role.file != file);
            roles.extend(file.and_then(|file| Role::read(Some(name), file)));
        }
    }
    for name in ["default", EXPLORER, "worker"] {
        if roles.iter().all(|role| role.name != name) {
            roles.push(Role { name: name.into(), file: None, sandbox: None });
        }
    }
    sort_by(&mut roles, |one, other| one.name.cmp(&other.name));
    roles
}

/// If several files define one role, the strictest counts.
pub fn is_read_only(name: &str, machine: &Machine, start: Option<&Path>) -> bool {
    all(machine, start).iter().any(|role| role.name == name && role.is_read_only())
}

/// Whether a change frees a read-only role. The file is a role's own, or a `config.toml` that points to such files.
pub fn review(before: &str, after: After) -> Option<Tampering> {
    let old = config::parse(before);
    let new = if let After::Text(text) = after { config::parse(text) } else { Value::Null };
    let frees =
        old["sandbox_mode"] == READ_ONLY && ["sandbox_mode", "name"].iter().any(|key| old[key] != new[key]);
    let mut listed = old["agents"].as_object().into_iter().flatten();
    let moves = listed.any(|(name, role)| role["config_file"] != new["agents"][name]["config_file"]);
    (frees || moves).then(|| Tampering::Weakens("change whether an agent of Codex is read-only".into()))
}

impl Role {
    /// `listed_as` is the role's name under `[agents]` in a `config.toml`, if that points to the file.
    fn read(listed_as: Option<&str>, file: PathBuf) -> Option<Self> {
        let settings = config::read(&file);
        let name = settings["name"].as_str().or(listed_as).or(file.file_stem()?.to_str())?.trim().into();
        Some(Self { name, sandbox: settings["sandbox_mode"].as_str().map(Into::into), file: Some(file) })
    }

    fn is_read_only(&self) -> bool {
        self.name == EXPLORER || self.sandbox.as_deref() == Some(READ_ONLY)
    }

    pub fn agent(self) -> Agent {
        let if_read_only = |text: &str| Vec::from_iter(self.is_read_only().then(|| text.into()));
        Agent {
            host: HOST,
            declares: self.sandbox.iter().map(|mode| format!("sandbox_mode: {mode}")).collect(),
            edit: Access::Open,
            shell: Access::Open,
            layers: vec![Stage {
                name: "sandbox",
                effect: "the main agent's, whatever the role says".into(),
            }],
            sekisho_adds: if_read_only(READ_ONLY),
            warnings: if_read_only("the host lets it write wherever the main agent may"),
            actor: Actor::subagent(&self.name, Some(&self.name)),
            slips: Vec::new(),
            name: self.name,
            file: self.file,
        }
    }
}
