//! A setting, in JSON or TOML, that turns a host's hooks off.

use std::path::Path;

use serde_json::Value;

use super::Host;
use super::health::Checkup;
use super::place::Place;
use crate::plumbing::{Names, json, text};
use crate::vocabulary::{After, Tampering};

pub struct Switch {
    pub places: &'static [Place],
    /// The setting, with dots between its levels, such as `features.hooks`. The empty key is the whole file.
    pub key: &'static str,
    pub off: Off,
}

pub enum Off {
    /// Hooks are off while this holds for the value, which is null if it is absent.
    When(fn(&Value) -> bool),
    /// Only the person may change the value, as with a record of trust. The host's own `check` looks at it.
    OnChange,
}

impl Switch {
    /// What a change to one of the switch's files would do.
    pub fn review(&self, file: &Path, before: Option<&str>, after: After) -> Option<Tampering> {
        let after = match after {
            After::Gone => "",
            After::Text(text) => text,
            After::Unknown(_) => return Some(unchecked_change()),
        };
        let old = setting_in(before.unwrap_or_default(), file, self.key);
        let new = setting_in(after, file, self.key);
        let harm = match self.off {
            Off::When(is_off) => {
                (is_off(&new) && !is_off(&old)).then(|| format!("turn off hooks with `{}`", self.key))
            }
            Off::OnChange => (old != new).then(|| "change which hooks the host runs".into()),
        };
        harm.map(Tampering::Disables)
    }

    pub fn check(&self, host: Host, checkup: &mut Checkup) {
        let Off::When(is_off) = self.off else { return };
        for file in Place::files(self.places, host, checkup.machine, Some(checkup.start)) {
            if is_off(&setting(&file, self.key)) {
                checkup.report_switch(self.key, &file);
            }
        }
    }
}

pub fn unchecked_change() -> Tampering {
    Tampering::Weakens("change settings that can turn off hooks, in a way that cannot be checked".into())
}

/// The value of `key` in a file of JSON or TOML. It is null if the file cannot be read.
pub fn setting(file: &Path, key: &str) -> Value {
    setting_in(&text::read(file).unwrap_or_default(), file, key)
}

fn setting_in(text: &str, file: &Path, key: &str) -> Value {
    let text = text.trim_start_matches('\u{feff}');
    let is_toml = file.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
    let settings: Option<Value> = if is_toml { toml::from_str(text).ok() } else { json::lenient(text) };
    key.split_terminator('.').fold(&settings.unwrap_or_default(), |value, level| &value[level]).clone()
}

/// Whether a variable's value means "on".
pub fn is_on(variable: &str) -> bool {
    Names("1 true yes on").has(&variable.trim().to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plumbing::Machine;

    const PLACES: &[Place] = &[Place::Project("a.toml"), Place::Project("a.json")];
    const HOOKS: Switch = Switch { places: PLACES, key: "features.hooks", off: Off::When(|it| *it == false) };
    const TRUST: Switch = Switch { places: PLACES, key: "trust", off: Off::OnChange };

    #[test]
    fn only_a_change_that_turns_hooks_off_is_denied() {
        let off = "[features]\nhooks = false";
        for (switch, file, before, after, expected) in [
            (HOOKS, "a.toml", None, After::Text(off), "deny"),
            (HOOKS, "a.toml", None, After::Text("features.hooks = true"), "pass"),
            (HOOKS, "a.toml", Some(off), After::Gone, "pass"),
            (HOOKS, "a.json", None, After::Text("// why\n{\"features\": {\"hooks\": false,}}"), "deny"),
            (HOOKS, "a.json", None, After::Unknown("sed"), "ask"),
            (TRUST, "a.toml", Some("trust = 1"), After::Text("trust = 1\nmodel = 2"), "pass"),
            (TRUST, "a.toml", Some("trust = 1"), After::Text("trust = 1\n= ="), "deny"),
        ] {
            let verdict = match switch.review(Path::new(file), before, after) {
                Some(Tampering::Disables(_)) => "deny",
                Some(Tampering::Weakens(_)) => "ask",
                None => "pass",
            };
            assert_eq!(verdict, expected, "{after:?}");
        }
    }

    #[test]
    fn doctor_names_the_file_that_turns_hooks_off() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.toml"), "features.hooks = false").unwrap();
        std::fs::write(folder.path().join("a.json"), "{}").unwrap();
        let mut checkup =
            Checkup { machine: &Machine::blank(), start: folder.path(), host: None, checks: Vec::new() };
        HOOKS.check(Host::default(), &mut checkup);
        assert!(matches!(&checkup.checks[..], [found] if found.message.contains("a.toml")));
    }
}
