//! What `sekisho permit` stores: pass rules that a person made, outside every repository.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::command::{Command, Commands};
use super::file::{File, UserRule};
use crate::plumbing::{Machine, state::Lock, time::Time};
use crate::vocabulary::Verdict;
use crate::workspace::store_of;

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permitted {
    /// A pattern, as in a rule.
    Command(String),
    /// Plain pushes to it.
    Branch(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Permit {
    pub id: u64,
    #[serde(flatten)]
    pub what: Permitted,
    pub lifts: Vec<String>,
    /// Without one, it holds everywhere.
    pub project: Option<String>,
    pub until: Option<Time>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Permits {
    version: u32,
    /// No id is given twice.
    pub last_id: u64,
    pub permits: Vec<Permit>,
}

fn place(machine: &Machine) -> PathBuf {
    machine.state().join("permits.json")
}

/// What a permit calls the project at `root`. Its worktrees go by the same name.
pub fn project_name(root: &Path) -> String {
    let store = store_of(root);
    store.parent().filter(|_| store.ends_with(".git")).unwrap_or(root).to_string_lossy().into()
}

impl Permits {
    /// Those that have not run out.
    pub fn read(machine: &Machine) -> Result<Self> {
        let path = place(machine);
        let read = || {
            let mut stored: Self = match crate::plumbing::text::bytes(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    Self { version: VERSION, ..Self::default() }
                }
                bytes => serde_json::from_slice(&bytes?)?,
            };
            ensure!(stored.version == VERSION, "it has version {}, not {VERSION}", stored.version);
            stored.permits.retain(|permit| permit.until.is_none_or(|until| Time::now() < until));
            Ok(stored)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn update<T>(machine: &Machine, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let path = place(machine);
        let failure = || format!("cannot write {}", path.display());
        let lock = Lock::on(&path).with_context(failure)?;
        let mut stored = Self::read(machine)?;
        let outcome = change(&mut stored)?;
        lock.replace(&serde_json::to_vec(&stored)?).with_context(failure)?;
        Ok(outcome)
    }
}

impl Permit {
    /// The policy that says the same.
    pub fn file(&self) -> Result<File> {
        let mut file = File::default();
        match &self.what {
            Permitted::Branch(name) => file.branches.pushable.push(name.clone()),
            Permitted::Command(text) => file.rule.push(UserRule {
                id: format!("permit-{}", self.id).into(),
                command: Some(Commands(vec![Command::try_from(text.clone())?])),
                regex: None,
                tool: None,
                path: None,
                access: None,
                level: Verdict::Pass,
                lifts: self.lifts.iter().cloned().map(Into::into).collect(),
                agents: None,
                reason: Some(format!("A permit for `{text}`.")),
                instead: None,
                matches: Vec::new(),
                no_match: Vec::new(),
            }),
        }
        Ok(file)
    }
}
