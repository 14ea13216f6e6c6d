//! What keeps Copilot from running the guard.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{ABOUT, HOOKS, PROJECTS_FILE, USERS_FILE};
use crate::host::health::Checkup;
use crate::host::hooks::switch::{Off, Switch};
use crate::host::hooks::{Place, entries};
use crate::plumbing::{json, text};

const STATE: Place = Place::User("config.json");
const USERS: Place = Place::User("settings.json");
const PROJECTS: Place = Place::Project(".github/copilot/settings.json");
const LOCAL: Place = Place::Project(".github/copilot/settings.local.json");

const TRUSTED: &str = "trustedFolders";

/// In a project's settings it turns off the user's hooks too. In a file of hooks it turns off only those.
const ALL_OFF: Switch = Switch {
    places: &[STATE, USERS, PROJECTS, LOCAL, USERS_FILE, PROJECTS_FILE],
    key: "disableAllHooks",
    off: Off::When(|value| *value == true),
};

pub const SWITCHES: &[Switch] = &[
    ALL_OFF,
    // It lists hooks by a hash, from which ours cannot be told.
    Switch { places: &[STATE, USERS, PROJECTS, LOCAL], key: "disabledHooks", off: Off::OnChange },
    Switch { places: &[STATE, USERS], key: TRUSTED, off: Off::OnChange },
];

/// These are defended as Claude Code's.
const BORROWED: Switch = Switch {
    places: &[Place::Project(".claude/settings.json"), Place::Project(".claude/settings.local.json")],
    ..ALL_OFF
};

/// The guard refuses a call that it has not judged within this time. The host runs one whose hook times out.
const DEADLINE_SECONDS: f64 = 5.0;

pub fn check(checkup: &mut Checkup) -> Result<Vec<String>> {
    let registered = HOOKS.check(&ABOUT, checkup)?;
    BORROWED.check(&ABOUT, checkup);
    let files = Vec::from_iter(registered.iter().map(PathBuf::from));
    for file in &files {
        let is_short =
            |handler: &Value| handler["timeoutSec"].as_f64().is_some_and(|it| it <= DEADLINE_SECONDS);
        if entries(&settings(file)).iter().any(|entry| is_short(entry.handler)) {
            checkup.faults(
                vec![("fails-open", "lets slow calls run, because of its `timeoutSec`".into())],
                file,
            );
        }
    }
    let (machine, start) = (checkup.machine, checkup.start);
    let named = |places: &[Place]| Place::files(places, &ABOUT, machine, Some(start));
    let trusts = |file: &PathBuf| {
        let settings = settings(file);
        let folders = settings[TRUSTED].as_array().into_iter().flatten().filter_map(Value::as_str);
        folders
            .filter_map(|folder| Path::new(folder).canonicalize().ok())
            .any(|folder| start.starts_with(folder))
    };
    let needs_trust = !files.is_empty() && files.iter().all(|file| named(&[PROJECTS_FILE]).contains(file));
    if needs_trust && !named(&[STATE, USERS]).iter().any(trusts) {
        checkup.problem(
            "consent",
            format!("Copilot CLI does not trust {}, so it does not run the project's hook", start.display()),
            "start `copilot` in this folder, and choose to trust it in future sessions too".into(),
        );
    }
    Ok(registered)
}

fn settings(file: &Path) -> Value {
    text::read(file).ok().and_then(|text| json::lenient(&text)).unwrap_or_default()
}
