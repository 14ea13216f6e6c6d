//! A setting, in JSON or TOML, that turns a host's hooks off.

use std::path::Path;

use serde_json::Value;

use super::place::Place;
use crate::host::About;
use crate::host::health::Checkup;
use crate::plumbing::{json, text};
use crate::vocabulary::{After, Tampering};

pub struct Switch {
    pub places: &'static [Place],
    /// With dots between its levels. The empty key is the whole file.
    pub key: &'static str,
    pub off: Off,
}

pub enum Off {
    /// Hooks are off while this holds for the value, which is null if it is absent.
    When(fn(&Value) -> bool),
    /// Any change is the person's to make, as with a record of trust. `doctor` leaves it to the host's `check`.
    OnChange,
}

impl Switch {
    fn value(&self, file: &Path, text: Option<&str>) -> Value {
        let text = text.unwrap_or_default().trim_start_matches('\u{feff}');
        let is_toml = file.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
        let settings = if is_toml { toml::from_str(text).ok() } else { json::lenient(text) };
        let settings: Value = settings.unwrap_or_default();
        self.key.split_terminator('.').fold(&settings, |value, level| &value[level]).clone()
    }

    pub fn review(&self, file: &Path, before: Option<&str>, after: After) -> Option<Tampering> {
        let [old, new] = match after {
            After::Gone => [before, None],
            After::Text(text) => [before, Some(text)],
            After::Unknown(_) => {
                let how = "change settings that can turn off hooks, in a way that cannot be checked";
                return Some(Tampering::Weakens(how.into()));
            }
        }
        .map(|text| self.value(file, text));
        match self.off {
            Off::When(is_off) => {
                (is_off(&new) && !is_off(&old)).then(|| format!("turn off hooks with `{}`", self.key))
            }
            Off::OnChange => (old != new).then(|| "change which hooks the host runs".into()),
        }
        .map(Tampering::Disables)
    }

    pub fn check(&self, about: &About, checkup: &mut Checkup) {
        let (Off::When(is_off), key) = (&self.off, self.key) else { return };
        for file in Place::files(self.places, about, checkup.machine, Some(checkup.start)) {
            if text::read(&file).is_ok_and(|text| is_off(&self.value(&file, Some(&text)))) {
                let message = format!("`{key}` in {} turns the hook off", file.display());
                checkup.problem("hooks-off", message, format!("remove `{key}` from that file"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plumbing::Machine;

    const PLACES: &[Place] = &[Place::Project("a.toml"), Place::Project("a.json")];
    const HOOKS: Switch = Switch { places: PLACES, key: "features.hooks", off: Off::When(|it| *it == false) };
    const TRUST: Switch = Switch { places: PLACES, key: "trust", off: Off::OnChange };

    #[test]
    fn only_a_change_that_throws_the_switch_is_denied() {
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
    fn doctor_names_the_file_in_which_it_is_thrown() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.toml"), "features.hooks = false").unwrap();
        std::fs::write(folder.path().join("a.json"), "{}").unwrap();
        let mut checkup =
            Checkup { machine: &Machine::blank(), start: folder.path(), host: None, checks: Vec::new() };
        HOOKS.check(&About::PLAIN, &mut checkup);
        assert!(matches!(&checkup.checks[..], [found] if found.message.contains("a.toml")));
    }
}
