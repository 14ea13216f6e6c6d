//! What `sekisho permit` stores: pass rules that a person made, outside every repository.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::command::{Command, Commands};
use super::file::{File, UserRule};
use crate::plumbing::{Machine, time::Time, versioned::VersionedFile};
use crate::vocabulary::Verdict;
use crate::workspace::store_of;

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permitted {
    /// A pattern, as in a rule.
    Command(String),
    /// Plain pushes to this branch.
    Branch(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Permit {
    pub id: u64,
    #[serde(flatten)]
    pub what: Permitted,
    /// The rules whose denials it overrides too.
    pub lifts: Vec<String>,
    /// The project that the permit holds in. Without one, it holds everywhere.
    pub project: Option<String>,
    pub until: Option<Time>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Permits {
    /// The highest id so far, so that none is given twice.
    pub last_id: u64,
    pub permits: Vec<Permit>,
}

fn stored_file(machine: &Machine) -> VersionedFile<Permits> {
    VersionedFile::new(machine.state().join("permits.json"), VERSION)
}

/// What a permit calls the project at `root`. Its worktrees go by the same name.
pub fn project_name(root: &Path) -> String {
    let store = store_of(root);
    store.parent().filter(|_| store.ends_with(".git")).unwrap_or(root).to_string_lossy().into()
}

impl Permits {
    /// The permits that have not expired.
    pub fn read(machine: &Machine) -> Result<Self> {
        let mut stored = stored_file(machine).read()?.unwrap_or_default();
        stored.clear_expired();
        Ok(stored)
    }

    pub fn update<T>(machine: &Machine, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        stored_file(machine).update(|stored| {
            stored.clear_expired();
            change(stored)
        })
    }

    fn clear_expired(&mut self) {
        self.permits.retain(|permit| permit.until.is_none_or(|until| Time::now() < until));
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
