//! The words in which a host wants to be answered.

use serde_json::{Value, json};

use super::Event;
use super::fields::lookup;
use crate::host::Host;
use crate::host::answer::{Answer, Reply};
use crate::plumbing::json::each_text;

/// Each function gets the payload that it answers.
pub struct Replies {
    /// Answers a call. The notices are for the person, whatever the answer is.
    pub answer: fn(&Value, &Answer, &[String]) -> Reply,
    /// Tells the model, and the person if the host can, something about a call that has run.
    pub after_call: fn(&Value, &str) -> String,
    /// Gives the model context at the start of a session or a turn. Absent if the host would drop it.
    pub at_start: Option<fn(&Value, &str) -> String>,
    /// Puts another result in place of a call's own. Absent if the host cannot.
    pub new_result: Option<fn(&Value, Value) -> String>,
}

impl Replies {
    /// Exit code 2 refuses a call, with the reason on stderr. All else is said in Claude Code's JSON.
    pub const USUAL: Self = Self {
        answer: |_, answer, notices| Reply::to(answer, notices_only(notices)),
        after_call: context_and_notice,
        at_start: Some(context),
        new_result: None,
    };

    /// What our own plugins in `hooks/` expect: a notice as plain text, and anything else as JSON.
    pub const TO_PLUGIN: Self = Self {
        answer: |_, answer, notices| Reply::to(answer, notices.join("\n")),
        after_call: |_, text| text.into(),
        at_start: Some(|_, text| line(json!({ "context": text }))),
        new_result: None,
    };
}

impl Host {
    /// `notices` are for the person, whatever the answer is. An event that is no question is answered with a pass.
    /// The payload is null if it could not be read.
    pub fn reply(self, payload: &Value, answer: &Answer, notices: &[String]) -> Reply {
        (self.protocol.replies.answer)(payload, answer, notices)
    }

    /// Tells the model, and the person if the host can, something about a call that has run.
    pub fn tell(self, payload: &Value, text: &str) -> Reply {
        Reply::saying((self.protocol.replies.after_call)(payload, text))
    }

    /// Gives the model `text` as context at the start of a session or of a turn. Nothing at any other event.
    pub fn brief(self, payload: &Value, text: &str) -> Option<Reply> {
        let at_start = self.protocol.replies.at_start?;
        let is_start = matches!(self.event(payload), Event::SessionStarted | Event::TurnStarted);
        is_start.then(|| Reply::saying(at_start(payload, text)))
    }

    /// Has the model see a call's result with every text in it changed, as for masking a secret. Nothing if no text
    /// changes, or if this host cannot replace this result.
    #[cfg_attr(not(test), expect(dead_code, reason = "no rule changes a result"))]
    pub fn change_result(self, payload: &Value, change: &dyn Fn(&str) -> String) -> Option<Reply> {
        let new_result = self.protocol.replies.new_result?;
        let original = lookup(payload, self.protocol.keys.result);
        let mut changed = original.clone();
        each_text(&mut changed, change);
        (changed != *original).then(|| Reply::saying(new_result(payload, changed)))
    }
}

pub fn line(output: Value) -> String {
    format!("{output}\n")
}

/// A result for a host that takes only text.
pub fn as_text(result: Value) -> String {
    if let Value::String(text) = result { text } else { result.to_string() }
}

/// Notices as a person reads them, each on a line of its own.
pub fn signed(notices: &[String]) -> String {
    Vec::from_iter(notices.iter().map(|notice| format!("sekisho: {notice}"))).join("\n")
}

/// Claude Code's JSON for a message to the person, or nothing if there is none.
pub fn notices_only(notices: &[String]) -> String {
    if notices.is_empty() { String::new() } else { line(json!({ "systemMessage": signed(notices) })) }
}

/// The event's name, which an answer must repeat. A payload that a person has typed names none.
pub fn event_name(payload: &Value) -> &str {
    payload["hook_event_name"].as_str().filter(|name| !name.is_empty()).unwrap_or("PreToolUse")
}

/// Claude Code's JSON for one of the fields that only some events have.
pub fn event_field(payload: &Value, field: &str, value: Value) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event_name(payload), field: value}})
}

pub fn context(payload: &Value, text: &str) -> String {
    line(event_field(payload, "additionalContext", text.into()))
}

fn context_and_notice(payload: &Value, text: &str) -> String {
    let mut output = event_field(payload, "additionalContext", text.into());
    output["systemMessage"] = text.into();
    line(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_replaced_in_the_form_that_its_host_takes() {
        let mask = |text: &str| text.replace("hunter2", "[masked]");
        for (word, payload, expected) in [
            (
                "claude",
                json!({"hook_event_name": "PostToolUse", "tool_response": {"stdout": "hunter2", "interrupted": false}}),
                json!({"hookSpecificOutput": {"hookEventName": "PostToolUse",
                    "updatedToolOutput": {"stdout": "[masked]", "interrupted": false}}}),
            ),
            (
                "codex",
                json!({"tool_response": "hunter2"}),
                json!({"decision": "block", "reason": "[masked]"}),
            ),
            (
                "gemini",
                json!({"tool_response": {"llmContent": "hunter2"}}),
                json!({"decision": "deny", "reason": "[masked]"}),
            ),
            (
                "copilot",
                json!({"toolResult": {"resultType": "success", "textResultForLlm": "hunter2"}}),
                json!({"modifiedResult": {"resultType": "success", "textResultForLlm": "[masked]"}}),
            ),
        ] {
            let host = Host::named(word).unwrap();
            assert_eq!(host.change_result(&payload, &mask).unwrap().stdout, line(expected));
            assert!(host.change_result(&payload, &str::to_owned).is_none(), "{word}");
        }
    }
}
