//! Which kind of event a payload is.

use serde_json::Value;

use super::fields::{has, lookup};
use crate::host::Host;
use crate::plumbing::Names;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A call waits for an answer. This is the only event that the guard may block.
    Question,
    /// A call has run, whether or not it succeeded.
    Finished,
    /// The host refused a call by itself.
    Refused,
    /// A session has started, been resumed or been compacted, so the model knows nothing of the guard.
    SessionStarted,
    /// The main agent has got a prompt.
    TurnStarted,
    /// The main agent has stopped, failed or been interrupted, or the session is over. One turn may end
    /// several times, and a turn that is killed never ends.
    TurnEnded,
    SubagentEnded,
    /// Any other event.
    News,
}

/// The names that hosts have taken over from Claude Code, and a few of their own.
const USUAL_EVENTS: &[(&str, Event)] = &[
    ("PreToolUse", Event::Question),
    ("PostToolUse PostToolUseFailure", Event::Finished),
    ("SessionStart", Event::SessionStarted),
    ("UserPromptSubmit", Event::TurnStarted),
    ("Stop StopFailure Interrupt SessionEnd", Event::TurnEnded),
    ("SubagentStop", Event::SubagentEnded),
    ("PermissionRequest PermissionDenied", Event::News),
];

impl Event {
    /// Whether [`Host::news`] reads this event.
    pub fn is_about_turn(self) -> bool {
        matches!(self, Self::SessionStarted | Self::TurnStarted | Self::TurnEnded | Self::SubagentEnded)
    }
}

impl Host {
    /// The payload may be cut short.
    pub fn event(self, payload: &Value) -> Event {
        let event = (self.protocol.quirks.event)(payload).unwrap_or_else(|| self.event_by_name(payload));
        // A subagent's own prompt or stop must not start or end the main agent's turn.
        let is_from_subagent = has(payload, self.protocol.keys.agent_id);
        if event.is_about_turn() && is_from_subagent != (event == Event::SubagentEnded) {
            return Event::News;
        }
        event
    }

    /// A payload that names no event, as when a person types one, is a question.
    fn event_by_name(self, payload: &Value) -> Event {
        let name = lookup(payload, self.protocol.keys.event).as_str().unwrap_or_default();
        if name.is_empty() {
            return Event::Question;
        }
        let mut rows = self.protocol.events.iter().chain(USUAL_EVENTS);
        let known = rows.find(|(names, _)| Names(names).each().any(|known| is_same_name(known, name)));
        known.map_or_else(|| self.event_by_contents(name, payload), |&(_, event)| event)
    }

    /// An event whose name is not known goes by what it carries, so that no call passes unread.
    fn event_by_contents(self, name: &str, payload: &Value) -> Event {
        let carries_call = has(payload, self.protocol.keys.tool)
            || has(payload, "tool_name tool_input toolName toolInput toolArgs command");
        // The call may lie in the part of the payload that is cut off.
        if Names("pretool* pre_tool* beforetool* beforeshell*").has(&name.to_ascii_lowercase()) {
            Event::Question
        } else if !carries_call {
            Event::News
        } else if has(payload, "tool_response tool_output tool_result toolResult") {
            Event::Finished
        } else {
            Event::Question
        }
    }
}

/// Hosts spell one name as `PreToolUse`, `preToolUse` or `pre_tool_use`.
pub fn is_same_name(one: &str, other: &str) -> bool {
    let letters =
        |name| str::bytes(name).filter(|byte| !b"_-".contains(byte)).map(|it| it.to_ascii_lowercase());
    letters(one).eq(letters(other))
}
