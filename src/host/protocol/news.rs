//! The events around a turn: a session starts, a person sends a prompt, an agent stops.

use std::path::PathBuf;

use serde_json::Value;

use super::Event;
use super::fields::lookup;
use crate::host::{Host, Session};
use crate::plumbing::{Machine, Names, system};

/// What an event for which [`Event::is_about_turn`] holds says.
#[derive(Clone, Debug)]
pub struct News {
    /// Its `id` and `start` are those of the session's calls.
    pub session: Session,
    pub cwd: Option<PathBuf>,
    /// What the person wrote, at [`Event::TurnStarted`]. Absent if nobody spoke and the session only goes on.
    /// At [`Event::SessionStarted`] it is a first prompt that will get no event of its own.
    pub prompt: Option<String>,
    /// The subagent's id as its calls carry it, at [`Event::SubagentEnded`].
    pub agent_id: Option<String>,
}

/// Hosts wake the main agent with a prompt in one of these tags, as when a background task has finished.
const NOTIFICATIONS: Names =
    Names("<task-notification> <teammate-message <subagent_notification> <system_notification>");
/// Claude Code sends this as the prompt when it resumes a run that was paused for a decision.
const RESUMED: &str = "Continue from where you left off.";

impl Host {
    /// Nothing for any other event, or for a payload that cannot be read.
    pub fn news(self, payload: &Value, machine: &Machine) -> Option<News> {
        let event = Some(self.event(payload)).filter(|event| event.is_about_turn())?;
        let session = self.session(payload, machine).ok()?;
        let keys = &self.protocol.keys;
        let cwd = lookup(payload, keys.cwd)
            .as_str()
            .map(system::path_from_host)
            .filter(|folder| folder.is_absolute());
        let prompt = match event {
            Event::TurnStarted => {
                lookup(payload, keys.prompt).as_str().and_then(persons_words).map(Into::into)
            }
            Event::SessionStarted => (self.protocol.quirks.first_prompt)(machine),
            _ => None,
        };
        let agent_id = lookup(payload, keys.agent_id).as_str().filter(|_| event == Event::SubagentEnded);
        Some(News {
            cwd: cwd.or_else(|| session.start.clone()),
            prompt,
            agent_id: agent_id.map(Into::into),
            session,
        })
    }
}

/// Nothing for a prompt that no person wrote. Gemini CLI puts what hooks said at the session's start in front of the first prompt.
fn persons_words(prompt: &str) -> Option<&str> {
    let mut words = prompt.trim();
    while let Some((_, rest)) =
        words.strip_prefix("<hook_context>").and_then(|text| text.split_once("</hook_context>"))
    {
        words = rest.trim_start();
    }
    let is_notification = NOTIFICATIONS.each().any(|tag| words.starts_with(tag));
    (!is_notification && words != RESUMED).then_some(words)
}

#[cfg(test)]
mod tests;
