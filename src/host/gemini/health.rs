//! What keeps Gemini CLI from running the guard.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::{HOST, SETTINGS};
use crate::host::health::{Checkup, Status};
use crate::host::place::Place;
use crate::host::switch::{Off, Switch, setting};
use crate::plumbing::{Machine, Names, system};

const TRUSTED_FOLDERS: &str = "trustedFolders.json";
const SANDBOX: &str = "tools.sandbox";

pub const SWITCHES: &[Switch] = &[
    Switch { places: SETTINGS, key: "hooksConfig.enabled", off: Off::When(|it| *it == false) },
    Switch {
        places: SETTINGS,
        key: "hooksConfig.disabled",
        off: Off::When(|names| names.to_string().contains("sekisho")),
    },
    Switch {
        places: SETTINGS,
        key: SANDBOX,
        off: Off::When(|it| sandbox_kind(it) == Some(SandboxKind::Container)),
    },
    Switch { places: SETTINGS, key: "security.folderTrust", off: Off::OnChange },
    Switch { places: &[Place::User(TRUSTED_FOLDERS)], key: "", off: Off::OnChange },
];

#[derive(PartialEq)]
enum SandboxKind {
    /// Gemini CLI deletes the user's hooks from the settings that it passes into a container.
    Container,
    /// Under macOS's `sandbox-exec` hooks run, but they cannot write the guard's state.
    Seatbelt,
}

/// The setting is `true`, a command such as `"docker"`, or an object with `enabled` and `command`.
fn sandbox_kind(setting: &Value) -> Option<SandboxKind> {
    let command = match setting {
        Value::Bool(true) => "true",
        Value::String(command) => command,
        Value::Object(_) if setting["enabled"] == true => setting["command"].as_str().unwrap_or("true"),
        _ => return None,
    };
    let command = command.trim().to_ascii_lowercase();
    if command.is_empty() || Names("0 false").has(&command) {
        None
    } else if command == "sandbox-exec" || cfg!(target_os = "macos") && Names("1 true").has(&command) {
        Some(SandboxKind::Seatbelt)
    } else {
        Some(SandboxKind::Container)
    }
}

pub fn check(checkup: &mut Checkup, registered: &[PathBuf]) -> Result<()> {
    if registered.is_empty() {
        return Ok(());
    }
    if let Some(fix) = steps_to_trust(checkup.machine, checkup.start) {
        let start = checkup.start.display();
        let message =
            format!("Gemini CLI runs no hooks in a folder that you have not trusted, such as {start}");
        checkup.problem("consent", message, fix);
    }
    check_sandbox(checkup);
    Ok(())
}

/// A container that a settings file asks for is found as one of the [`SWITCHES`].
fn check_sandbox(checkup: &mut Checkup) {
    let by_variable = checkup.machine.var("GEMINI_SANDBOX").and_then(|value| sandbox_kind(&value.into()));
    if by_variable == Some(SandboxKind::Container) {
        let message = "GEMINI_SANDBOX is set, so Gemini CLI runs in a container without your hooks";
        return checkup.problem("hooks-off", message.into(), "unset GEMINI_SANDBOX".into());
    }
    let files = Place::files(SETTINGS, HOST, checkup.machine, Some(checkup.start));
    let mut kinds =
        by_variable.into_iter().chain(files.iter().filter_map(|file| sandbox_kind(&setting(file, SANDBOX))));
    if kinds.any(|kind| kind == SandboxKind::Seatbelt) {
        let message = "its sandbox is on, and inside it the guard can keep no copies and file no requests";
        let fix = format!("remove `{SANDBOX}` from the settings, and unset GEMINI_SANDBOX");
        checkup.add(Status::Warning, "sandbox", message.into(), Some(fix));
    }
}

/// What is left to do before Gemini CLI trusts a folder. Nothing if it does.
fn steps_to_trust(machine: &Machine, folder: &Path) -> Option<String> {
    let is_set_to = |name, value| machine.var(name).is_some_and(|it| it == value);
    for (name, value) in [("GEMINI_RESTRICTED_MODE", "true"), ("GEMINI_CLI_TRUST_WORKSPACE", "false")] {
        if is_set_to(name, value) {
            return Some(format!("unset {name}"));
        }
    }
    let mut settings = Place::files(SETTINGS, HOST, machine, None).into_iter();
    if is_set_to("GEMINI_CLI_TRUST_WORKSPACE", "true")
        || settings.any(|file| setting(&file, "security.folderTrust.enabled") == false)
    {
        return None;
    }
    let named = machine.var("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    let file = named.map_or_else(|| HOST.config_folder(machine).join(TRUSTED_FOLDERS), Into::into);
    (!is_trusted(folder, &setting(&file, ""))).then(|| {
        format!(
            "start `gemini` in each project and trust the folder when it asks, or with `/permissions`. \
             Or, in {}, put `{}`",
            file.display(),
            json!({ folder.to_string_lossy(): "TRUST_FOLDER" })
        )
    })
}

/// `rules` maps paths to levels of trust. Of those that cover the folder, the longest path decides.
fn is_trusted(folder: &Path, rules: &Value) -> bool {
    let covering = rules.as_object().into_iter().flatten().filter(|(path, level)| {
        let covered = Path::new(path).ancestors().nth(usize::from(*level == "TRUST_PARENT"));
        covered.and_then(|path| system::real_path(path).ok()).is_some_and(|path| folder.starts_with(path))
    });
    let deciding = covering.max_by_key(|(path, _)| path.len());
    deciding.is_some_and(|(_, level)| level == "TRUST_FOLDER" || level == "TRUST_PARENT")
}
