//! Codex's `config.toml`, and the keys in it that let calls past the hook.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::HOST;
use crate::host::health::{Checkup, Status};
use crate::host::place::{Place, is_same_file};
use crate::host::switch::{Off, Switch};
use crate::plumbing::{Machine, text};
use crate::vocabulary::{After, Tampering};

const USER: Place = Place::User("config.toml");

/// The strongest comes first.
pub const LAYERS: &[Place] =
    &[Place::Project(".codex/config.toml"), USER, Place::System("/etc/codex/config.toml")];

/// While this feature is on, what the model types into a running program reaches no hook.
pub const TERMINAL: &str = "unified_exec_tty";

const FEATURE: Switch = Switch { places: LAYERS, key: "features.hooks", off: Off::When(|it| *it == false) };
const OLD_FEATURE: Switch = Switch { key: "features.codex_hooks", ..FEATURE };
const HOOK_TRUST: Switch = Switch { places: &[USER], key: "hooks.state", off: Off::OnChange };

pub const SWITCHES: &[Switch] = &[
    FEATURE,
    OLD_FEATURE,
    HOOK_TRUST,
    Switch { key: "projects", ..HOOK_TRUST },
    Switch {
        places: &[Place::System("/etc/codex/requirements.toml")],
        key: "allow_managed_hooks_only",
        off: Off::When(|it| *it == true),
    },
];

pub fn folder(machine: &Machine) -> PathBuf {
    machine.folder("CODEX_HOME", ".codex")
}

pub fn user_file(machine: &Machine) -> PathBuf {
    folder(machine).join("config.toml")
}

/// Text that is not TOML sets nothing.
pub fn parse(text: &str) -> Value {
    toml::from_str(text).unwrap_or_default()
}

pub fn read(file: &Path) -> Value {
    text::read(file).map(|text| parse(&text)).unwrap_or_default()
}

/// Profiles and roles are files of the same form, which Codex lays over `config.toml`.
pub fn is_layer(path: &Path, machine: &Machine) -> bool {
    let is_codexs = |above: &Path| above.ends_with(".codex") || is_same_file(above, &folder(machine));
    let is_toml = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
    let is_profile = path.to_string_lossy().ends_with("config.toml") && path.parent().is_some_and(is_codexs);
    is_profile
        || is_toml && path.ancestors().any(|at| at.ends_with("agents") && at.parent().is_some_and(is_codexs))
}

/// What a change to a file of settings would do to the hook.
pub fn review(path: &Path, before: Option<&str>, after: After) -> Option<Tampering> {
    let [old, new] = [before, if let After::Text(text) = after { Some(text) } else { None }]
        .map(|text| terminal(&parse(text.unwrap_or_default())));
    let opens = old != new && (old == Some(false) || new == Some(true));
    let turned_off = [FEATURE, OLD_FEATURE, HOOK_TRUST].iter().find_map(|it| it.review(path, before, after));
    turned_off.or_else(|| opens.then(opens_terminal))
}

pub fn opens_terminal() -> Tampering {
    Tampering::Disables(format!("turn on `{TERMINAL}`, whose input reaches no hook"))
}

fn terminal(settings: &Value) -> Option<bool> {
    settings["features"][TERMINAL].as_bool()
}

/// Whether the model can type into a running program. A project's file can turn that on but not off, since Codex
/// reads the file only in a trusted project.
pub fn has_open_terminal(machine: &Machine, start: Option<&Path>) -> bool {
    let says = |start, value| {
        Place::files(LAYERS, HOST, machine, start).iter().any(|file| terminal(&read(file)) == Some(value))
    };
    !says(None, false) || says(start, true)
}

pub fn check_terminal(checkup: &mut Checkup) {
    if has_open_terminal(checkup.machine, Some(checkup.start)) {
        let message = "what an agent types into a running program reaches no hook. Shells and prompts that are \
                       known to wait for input are denied, but there are others";
        let fix = format!("run `codex features disable {TERMINAL}`, and see that no project turns it on");
        checkup.add(Status::Warning, "terminal-input", message.into(), Some(fix));
    }
}
