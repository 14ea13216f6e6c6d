//! What keeps Copilot from running the guard.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{HOST, PROJECTS_FILE, USERS_FILE};
use crate::host::health::{Checkup, Fault};
use crate::host::hooks::entries;
use crate::host::place::Place;
use crate::host::switch::{Off, Switch, setting};
use crate::plumbing::{Machine, system};

const STATE: Place = Place::User("config.json");
const USERS: Place = Place::User("settings.json");
const PROJECTS: Place = Place::Project(".github/copilot/settings.json");
const LOCAL: Place = Place::Project(".github/copilot/settings.local.json");

const TRUSTED: &str = "trustedFolders";

/// In a project's settings, this key turns off the user's hooks too. In a file of hooks it turns off only those.
const ALL_OFF: Switch = Switch {
    places: &[STATE, USERS, PROJECTS, LOCAL, USERS_FILE, PROJECTS_FILE],
    key: "disableAllHooks",
    off: Off::When(|value| *value == true),
};

pub const SWITCHES: &[Switch] = &[
    ALL_OFF,
    // This key lists hooks by a hash, from which ours cannot be told.
    Switch { places: &[STATE, USERS, PROJECTS, LOCAL], key: "disabledHooks", off: Off::OnChange },
    Switch { places: &[STATE, USERS], key: TRUSTED, off: Off::OnChange },
];

/// Copilot also obeys the key in Claude Code's settings. Changes to those files are reviewed as Claude Code's.
const BORROWED: Switch = Switch {
    places: &[Place::Project(".claude/settings.json"), Place::Project(".claude/settings.local.json")],
    ..ALL_OFF
};

/// The guard refuses a call that it has not judged within this time. The host runs one whose hook times out.
const DEADLINE_SECONDS: f64 = 5.0;

pub fn check(checkup: &mut Checkup, registered: &[PathBuf]) -> Result<()> {
    BORROWED.check(HOST, checkup);
    let is_short = |handler: &Value| handler["timeoutSec"].as_f64().is_some_and(|it| it <= DEADLINE_SECONDS);
    for file in registered {
        if entries(&setting(file, "")).iter().any(|entry| is_short(entry.handler)) {
            checkup.report(Fault::FailsOpen("lets slow calls run, because of its `timeoutSec`".into()), file);
        }
    }
    let start = checkup.start;
    let in_project = Place::files(&[PROJECTS_FILE], HOST, checkup.machine, Some(start));
    let needs_trust = !registered.is_empty() && registered.iter().all(|file| in_project.contains(file));
    if needs_trust && !is_trusted(start, checkup.machine) {
        checkup.problem(
            "consent",
            format!("Copilot CLI does not trust {}, so it does not run the project's hook", start.display()),
            "start `copilot` in this folder, and choose to trust it in future sessions too".into(),
        );
    }
    Ok(())
}

fn is_trusted(folder: &Path, machine: &Machine) -> bool {
    Place::files(&[STATE, USERS], HOST, machine, None).iter().any(|file| {
        let listed = setting(file, TRUSTED);
        let trusted = listed.as_array().into_iter().flatten().filter_map(Value::as_str);
        trusted.filter_map(|path| system::real_path(path).ok()).any(|path| folder.starts_with(path))
    })
}
