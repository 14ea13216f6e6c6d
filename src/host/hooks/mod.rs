//! For hosts that register command hooks in a JSON file: the file as data, and from that its editing, its
//! health and its defence.

mod edit;
mod entries;
mod health;
mod place;
pub mod switch;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::setup::{Change, Scope};
use super::{About, Host, shared};
use crate::plumbing::{Machine, json, text};
use crate::vocabulary::{After, Tampering};

pub use edit::edit;
pub use entries::{Hook, binary, entries};
pub use health::faults;
pub use place::{Place, same};

/// In a template, the binary's path. Inside a longer text it is quoted for a shell.
const BINARY: &str = "{sekisho}";

pub struct HooksFile {
    /// Where the host looks. The first of each kind is written to.
    pub places: &'static [Place],
    pub syntax: Syntax,
    /// The file with only our hooks. Under `hooks`, each event lists handlers, or groups with `hooks` of
    /// their own. Any other key is added where it is missing.
    pub template: &'static str,
    /// The event that can stop a call.
    pub gate: &'static str,
    /// The handler's key that makes a crash a refusal, if the host has one.
    pub fails_closed: Option<&'static str>,
    /// The payload of a shell call with this command.
    pub probe: fn(&str) -> Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Strict,
    Comments,
}

impl Syntax {
    /// A blank file has no settings.
    pub fn parse(self, text: &str) -> Result<Value> {
        let text = text.trim_start_matches('\u{feff}');
        let text = if text.trim().is_empty() { "{}" } else { text };
        match self {
            Self::Strict => Ok(json::strict(text)?),
            Self::Comments => json::commented(text),
        }
    }
}

impl HooksFile {
    pub fn wanted(&self, binary: &str) -> Result<Value> {
        let mut wanted = serde_json::from_str(self.template)?;
        json::each_text(&mut wanted, &|text| match text {
            BINARY => binary.into(),
            _ => text.replace(BINARY, &shell_words::quote(binary)),
        });
        Ok(wanted)
    }

    fn shared(&self, about: &About) -> Result<Value> {
        let mut wanted = self.wanted(shared::NAME)?;
        shared::share(&mut wanted, Host::named(about.word).unwrap_or_default(), &[self.gate]);
        Ok(wanted)
    }

    /// Without a binary, our hooks are removed.
    pub fn change(
        &self,
        about: &About,
        scope: Scope,
        binary: Option<&str>,
        machine: &Machine,
    ) -> Result<Change> {
        let file = Place::to_write(self.places, about, scope, machine)?;
        let mut wanted = match scope {
            Scope::Shared(_) => self.shared(about)?,
            _ => self.wanted(binary.unwrap_or_default())?,
        };
        if binary.is_none() {
            wanted["hooks"] = Value::Null;
        }
        edit(file, self.syntax, &wanted, |_| None)
    }

    /// The files that hold a hook of ours.
    pub fn holding(&self, about: &About, machine: &Machine, start: &Path) -> Vec<PathBuf> {
        let mut files = Place::files(self.places, about, machine, Some(start));
        files.retain(|file| !entries(&self.in_force(text::read(file).ok().as_deref())).is_empty());
        files
    }

    /// A file that does not parse holds nothing.
    fn in_force(&self, text: Option<&str>) -> Value {
        text.and_then(|text| self.syntax.parse(text).ok()).unwrap_or_default()
    }

    pub fn review(&self, before: Option<&str>, after: After) -> Option<Tampering> {
        let old = self.in_force(before);
        let ours = Some(entries(&old)).filter(|ours| !ours.is_empty())?;
        let new = match after {
            After::Gone => Value::Null,
            After::Text(text) => self.in_force(Some(text)),
            After::Unknown(_) => {
                let how = "change the file that holds the sekisho hook, in a way that cannot be checked";
                return Some(Tampering::Weakens(how.into()));
            }
        };
        let (kept, wanted) = (entries(&new), self.wanted("").ok()?);
        let voids = wanted.as_object()?.iter().any(|(key, value)| old[key] == *value && new[key] != *value);
        let lost = ours.iter().find(|entry| voids || !kept.contains(entry))?;
        Some(Tampering::Disables(format!("remove or change sekisho's {} hook", text::line(lost.event, 40))))
    }
}
