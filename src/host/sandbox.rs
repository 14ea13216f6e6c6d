//! Whether a host's own sandbox is on. The guard cannot see what a program does outside the project, and a
//! sandbox can stop that.

use serde_json::Value;

use super::Host;
use super::health::{Checkup, Status};
use super::place::Place;
use super::switch::setting;

pub enum Sandbox {
    /// The host has a sandbox, which a setting turns on or off.
    Setting {
        /// The files that may hold the setting, the strongest first.
        places: &'static [Place],
        /// The setting, with dots between its levels.
        key: &'static str,
        /// Gets null where no file holds the setting.
        is_on: fn(&Value) -> bool,
    },
    /// The host has no sandbox that the guard can work in.
    Absent,
    Unknown,
}

const RISK: &str = "so a program can destroy files outside the project, where sekisho keeps no copy";

impl Sandbox {
    /// This is only a note. The guard is in force either way.
    pub fn report(&self, host: Host, checkup: &mut Checkup) {
        let message = match *self {
            Self::Setting { places, key, is_on } => {
                let files = Place::files(places, host, checkup.machine, Some(checkup.start));
                let value = files.iter().map(|file| setting(file, key)).find(|value| !value.is_null());
                if is_on(&value.unwrap_or_default()) {
                    "its own sandbox is on".into()
                } else {
                    format!("its own sandbox is off (`{key}`), {RISK}")
                }
            }
            Self::Absent => format!("it has no sandbox that works with the guard, {RISK}"),
            Self::Unknown => return,
        };
        checkup.add(Status::Ok, "sandbox", message, None);
    }
}
