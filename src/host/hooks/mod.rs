//! For hosts that list command hooks in a JSON file. A host describes the file as data, and from that the guard
//! is installed, checked and defended.

mod edit;
mod entries;
mod format;
mod health;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::place::Place;
use super::setup::{Change, Scope};
use super::{Host, shared};
use crate::plumbing::{Machine, json, text};
use crate::vocabulary::{After, Tampering};

pub use entries::{binary, entries};
pub use format::Format;

/// In a handler, the binary's path. Inside a longer text it is quoted for a shell.
const BINARY: &str = "{sekisho}";

/// At the end of a command, this turns a crash or a missing binary into a refusal.
const OR_REFUSE: &str = " || exit 2";

/// A file that the host reads, and its settings or the reason why they cannot be read.
pub type Loaded = (PathBuf, Result<Value>);

pub struct HooksFile {
    /// Where the host looks. For each scope, `install` writes to the first place that fits.
    pub places: &'static [Place],
    pub format: Format,
    /// The JSON of our handler.
    pub handler: &'static str,
    /// Whether each handler stands in a group, as in `[{"matcher": "*", "hooks": [HANDLER]}]`.
    pub is_grouped: bool,
    /// The JSON of what the file needs besides its hooks, such as `{"version": 1}`.
    pub header: &'static str,
    /// The first is the event that comes before every tool call.
    pub events: &'static [Subscription],
    pub on_crash: OnCrash,
    /// Finds a mistake for which the host would ignore a file that is valid JSON.
    pub mistake: fn(&Value) -> Option<String>,
    /// Finds a reason not to write a file, such as that it would hide the user's other hooks.
    pub obstacle: fn(&Path) -> Option<String>,
    /// Reads the files of a host for which `places` does not name them all. Gets the folder that the host starts in.
    pub load: Option<fn(&Machine, &Path) -> Vec<Loaded>>,
}

/// An event that the guard registers for.
pub struct Subscription {
    pub event: &'static str,
    pub purpose: Purpose,
    /// The tools that the event is wanted for.
    matcher: Option<&'static str>,
    /// A timeout in place of the handler's.
    timeout: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The event can stop a call.
    Gate,
    /// Notices or approvals need the event.
    Needed,
    /// Without the event the guard holds, and only the history of turns suffers.
    Turns,
}

/// What it takes for a call to be blocked when the hook crashes or its binary is missing.
pub enum OnCrash {
    AlwaysBlocks,
    /// The handler needs the keys in this JSON.
    NeedsKeys(&'static str),
    /// The command must end in [`OR_REFUSE`].
    NeedsExitCode,
}

pub const fn gate(event: &'static str) -> Subscription {
    Subscription { event, purpose: Purpose::Gate, matcher: None, timeout: None }
}

pub const fn needed(event: &'static str) -> Subscription {
    Subscription { purpose: Purpose::Needed, ..gate(event) }
}

pub const fn for_turns(event: &'static str) -> Subscription {
    Subscription { purpose: Purpose::Turns, ..gate(event) }
}

impl Subscription {
    pub const fn of_tools(self, matcher: &'static str) -> Self {
        Self { matcher: Some(matcher), ..self }
    }

    pub const fn with_timeout(self, timeout: u64) -> Self {
        Self { timeout: Some(timeout), ..self }
    }
}

impl HooksFile {
    /// The defaults, for the fields that a host leaves out.
    pub const USUAL: Self = Self {
        places: &[],
        format: Format::JSON,
        handler: "{}",
        is_grouped: true,
        header: "{}",
        events: &[],
        on_crash: OnCrash::NeedsExitCode,
        mistake: |_| None,
        obstacle: |_| None,
        load: None,
    };

    /// Settings that hold our hooks and nothing else.
    pub fn wanted(&self, binary: &str) -> Result<Value> {
        self.settings_with(|subscription| self.handler_for(subscription, binary))
    }

    /// The same in the form that a team commits.
    fn wanted_by_team(&self, host: Host) -> Result<Value> {
        self.settings_with(|subscription| {
            let mut handler = self.handler_for(subscription, shared::NAME)?;
            let is_gate = subscription.purpose == Purpose::Gate;
            // Other hosts read a project's Claude Code settings and drop `args`. A bare `sh` would then run the payload.
            if handler["command"].is_string() && handler["args"].is_array() {
                let line = shell_words::join(entries::words(&handler).unwrap_or_default());
                handler["command"] = format!("{line}{}", if is_gate { OR_REFUSE } else { "" }).into();
                handler.as_object_mut().map(|handler| handler.shift_remove("args"));
            }
            shared::make_portable(&mut handler, is_gate.then_some((host, subscription.event)));
            Ok(handler)
        })
    }

    fn settings_with(&self, handler_for: impl Fn(&Subscription) -> Result<Value>) -> Result<Value> {
        let mut settings: Value = serde_json::from_str(self.header)?;
        for subscription in self.events {
            let handler = handler_for(subscription)?;
            let item = match (self.is_grouped, subscription.matcher) {
                (false, _) => handler,
                (true, None) => json!({ "hooks": [handler] }),
                (true, Some(matcher)) => json!({"matcher": matcher, "hooks": [handler]}),
            };
            settings["hooks"][subscription.event] = json!([item]);
        }
        Ok(settings)
    }

    fn handler_for(&self, subscription: &Subscription, binary: &str) -> Result<Value> {
        let mut handler: Value = serde_json::from_str(self.handler)?;
        if let Some(timeout) = subscription.timeout {
            handler["timeout"] = timeout.into();
        }
        match self.on_crash {
            _ if subscription.purpose != Purpose::Gate => {}
            OnCrash::AlwaysBlocks => {}
            OnCrash::NeedsKeys(keys) => {
                for (key, value) in serde_json::from_str::<serde_json::Map<_, _>>(keys)? {
                    handler[key] = value;
                }
            }
            OnCrash::NeedsExitCode => {
                handler["command"] =
                    format!("{}{OR_REFUSE}", handler["command"].as_str().unwrap_or_default()).into();
            }
        }
        handler = json::with_texts(&handler, &mut |_, text| match text {
            BINARY => binary.into(),
            _ => text.replace(BINARY, &shell_words::quote(binary)),
        });
        Ok(handler)
    }

    /// Without a binary, our hooks are removed.
    pub fn change(
        &self,
        host: Host,
        scope: Scope,
        binary: Option<&str>,
        machine: &Machine,
    ) -> Result<Change> {
        let file = Place::to_write(self.places, host, scope, machine)?;
        let wanted = match (binary, scope) {
            (None, _) => serde_json::from_str(self.header)?,
            (Some(_), Scope::Shared(_)) => self.wanted_by_team(host)?,
            (Some(binary), _) => self.wanted(binary)?,
        };
        if let Some(obstacle) = binary.and_then(|_| (self.obstacle)(&file)) {
            bail!("{} was left as it is: {obstacle}", file.display());
        }
        edit::edit(file, self.format, &wanted, |settings| {
            Some(format!("{}, so {} ignores the whole file", (self.mistake)(settings)?, host.title()))
        })
    }

    /// The files that exist, of those that a host started in `start` reads.
    fn read_all(&self, host: Host, machine: &Machine, start: &Path) -> Vec<Loaded> {
        if let Some(load) = self.load {
            return load(machine, start);
        }
        let files =
            Place::files(self.places, host, machine, Some(start)).into_iter().filter(|file| file.exists());
        files.map(|file| (file.clone(), self.format.read(&file))).collect()
    }

    /// The files that hold a hook of ours.
    pub fn holding_ours(&self, host: Host, machine: &Machine, start: &Path) -> Vec<PathBuf> {
        let loaded = self.read_all(host, machine, start).into_iter();
        let holding =
            loaded.filter(|(_, settings)| settings.as_ref().is_ok_and(|it| !entries(it).is_empty()));
        holding.map(|(file, _)| file).collect()
    }

    /// The settings that the host would take from a text. They are null if it would ignore the file.
    fn in_force(&self, text: &str) -> Value {
        self.format.parse(text).ok().filter(|settings| (self.mistake)(settings).is_none()).unwrap_or_default()
    }

    /// What a change to one of these files would do to our hooks in it.
    pub fn review(&self, before: Option<&str>, after: After) -> Option<Tampering> {
        let old = self.in_force(before?);
        let ours = Some(entries(&old)).filter(|ours| !ours.is_empty())?;
        let new = match after {
            After::Gone => Value::Null,
            After::Text(text) => self.in_force(text),
            After::Unknown(_) => {
                let how = "change the file that holds the sekisho hook, in a way that cannot be checked";
                return Some(Tampering::Weakens(how.into()));
            }
        };
        let header: Value = serde_json::from_str(self.header).ok()?;
        let loses_header =
            header.as_object()?.iter().any(|(key, value)| old[key] == *value && new[key] != *value);
        let kept = entries(&new);
        let lost = ours.iter().find(|entry| loses_header || !kept.contains(entry))?;
        Some(Tampering::Disables(format!("remove or change sekisho's {} hook", text::line(lost.event, 40))))
    }
}
