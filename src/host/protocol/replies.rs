//! The words in which a host wants to be answered.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::Event;
use super::fields::lookup;
use crate::host::Host;
use crate::host::answer::{Answer, Reply};
use crate::vocabulary::Masking;

/// What is said along with a result that replaces a call's own.
pub struct Remarks {
    pub for_model: String,
    /// Empty unless the call has also destroyed work.
    pub for_person: String,
}

impl Remarks {
    /// A reply in Claude Code's JSON, with the message to the person added.
    pub fn sent_with(&self, mut output: Value) -> String {
        if !self.for_person.is_empty() {
            output["systemMessage"] = self.for_person.as_str().into();
        }
        line(output)
    }
}

/// Each function gets the payload that it answers.
pub struct Replies {
    /// Answers a call. The notices are for the person, whatever the answer is.
    pub answer: fn(&Value, &Answer, &[String]) -> Reply,
    /// Tells the model, and the person if the host can, something about a call that has run.
    pub after_call: fn(&Value, &str) -> String,
    /// Gives the model context at the start of a session or a turn. Absent if the host would drop it.
    pub at_start: Option<fn(&Value, &str) -> String>,
    /// Puts another result in place of a call's own. Nothing if the host would not
    /// take it for this call.
    pub new_result: fn(&Value, Value, &Remarks) -> Option<String>,
    /// When the host takes one for a shell command or a file tool.
    pub masking: Masking,
}

impl Replies {
    /// Exit code 2 refuses a call, with the reason on stderr. All else is said in Claude Code's JSON.
    pub const USUAL: Self = Self {
        answer: |_, answer, notices| Reply::to(answer, notices_only(notices)),
        after_call: context_and_notice,
        at_start: Some(context),
        new_result: |_, _, _| None,
        masking: Masking::Never,
    };

    /// What our own plugins in `hooks/` expect: a notice as plain text, and anything else as JSON.
    pub const TO_PLUGIN: Self = Self {
        answer: |_, answer, notices| Reply::to(answer, notices.join("\n")),
        after_call: |_, text| text.into(),
        at_start: Some(|_, text| line(json!({ "context": text }))),
        new_result: |_, result, remarks| {
            Some(line(json!({"result": result, "context": remarks.for_model, "notice": remarks.for_person})))
        },
        masking: Masking::Always,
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

    /// What a call that has run gave back, or its error.
    pub fn result(self, payload: &Value) -> Cow<'_, Value> {
        let result = lookup(payload, self.protocol.keys.result);
        (self.protocol.quirks.result)(result).map_or(Cow::Borrowed(result), Cow::Owned)
    }

    /// Has the model see another result. Nothing if this host cannot replace this result.
    pub fn replace_result(self, payload: &Value, result: Value, remarks: &Remarks) -> Option<Reply> {
        (self.protocol.replies.new_result)(payload, result, remarks).map(Reply::saying)
    }
}

pub fn line(output: Value) -> String {
    format!("{output}\n")
}

/// A result for a host that takes only one text. The host calls it an error, so the words about it come first.
pub fn as_text(result: &Value, remarks: &Remarks) -> String {
    let result = result.as_str().map_or_else(|| result.to_string(), String::from);
    format!("{}\n\n{result}", remarks.for_model)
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

/// Claude Code takes another result only after a success, and only in the shape of the tool's own.
pub fn updated_tool_output(payload: &Value, result: Value, remarks: &Remarks) -> Option<String> {
    let mut output = event_field(payload, "updatedToolOutput", result);
    output["hookSpecificOutput"]["additionalContext"] = remarks.for_model.as_str().into();
    (event_name(payload) == "PostToolUse").then(|| remarks.sent_with(output))
}
