//! How Claude Code wants to be answered.

use serde_json::{Map, Value, json};

use super::flags::{Flags, PROMPT_TOOL};
use crate::approval::Subject;
use crate::host::answer::{Answer, Attendance};
use crate::plumbing::Machine;

const TOOL: &str = "PreToolUse";
const SKILL: &str = "PreSkillShellCommand";

/// A hand-typed payload names no event.
pub fn event(payload: &Value) -> &str {
    payload["hook_event_name"].as_str().filter(|name| !name.is_empty()).unwrap_or(TOOL)
}

pub fn is_news(payload: &Value) -> bool {
    !matches!(event(payload), TOOL | SKILL)
}

/// A skill's inline command can be refused, but neither prompted for nor deferred.
pub fn can_ask(payload: &Value) -> bool {
    event(payload) == TOOL
}

/// An interactive session keeps an inherited entry point, so that alone proves nothing.
pub fn attendance(machine: &Machine) -> Option<Attendance> {
    let entry = machine.var("CLAUDE_CODE_ENTRYPOINT");
    match (machine.var("CLAUDE_CODE_SESSION_ATTENDED")?.as_str(), entry.as_deref()) {
        ("1", _) => Some(Attendance::Attended),
        ("0", Some("sdk-cli")) => Some(Attendance::Headless),
        _ => None,
    }
}

/// With `--permission-prompt-tool`, a headless host puts its questions to that tool, unless it is told to defer.
pub fn has_prompt_tool(machine: &Machine) -> bool {
    Flags::of_host(machine, None, true).options.value(PROMPT_TOOL).is_some()
}

/// One line of JSON, or nothing. With exit code 2, `deny` JSON gives the model the reason without a preamble.
pub fn json(payload: &Value, answer: &Answer, notices: &[String]) -> String {
    let mut output = Map::new();
    if let Answer::Allow(reason) | Answer::Ask(reason) | Answer::Defer(_, reason) | Answer::Deny(reason) =
        answer
    {
        let specific = json!({
            "hookEventName": event(payload),
            "permissionDecision": answer.name(),
            "permissionDecisionReason": reason,
        });
        output.insert("hookSpecificOutput".into(), specific);
    }
    if !notices.is_empty() {
        let lines: Vec<String> = notices.iter().map(|notice| format!("sekisho: {notice}")).collect();
        output.insert("systemMessage".into(), lines.join("\n").into());
    }
    if output.is_empty() { String::new() } else { format!("{}\n", Value::from(output)) }
}

/// One line of JSON with one of the fields that only this event has.
pub fn specific(payload: &Value, field: &str, value: Value) -> String {
    format!("{}\n", json!({"hookSpecificOutput": {"hookEventName": event(payload), field: value}}))
}

/// For a call that auto mode refused, the payload that would ask about it.
pub fn refused_call(payload: &Value) -> Option<Value> {
    (event(payload) == "PermissionDenied").then(|| as_question(payload))
}

/// The same for a call that has run.
pub fn finished_call(payload: &Value) -> Option<Value> {
    matches!(event(payload), "PostToolUse" | "PostToolUseFailure").then(|| as_question(payload))
}

fn as_question(payload: &Value) -> Value {
    let fields = payload.as_object().into_iter().flatten();
    let asked = fields.filter(|(name, _)| !matches!(name.as_str(), "hook_event_name" | "tool_response"));
    asked.map(|(name, value)| (name.clone(), value.clone())).collect()
}

pub fn to_both(payload: &Value, text: &str) -> String {
    let specific = json!({"hookEventName": event(payload), "additionalContext": text});
    format!("{}\n", json!({"hookSpecificOutput": specific, "systemMessage": text}))
}

/// A resumed session does not get its permission mode back unless it is named again.
pub fn resume(subject: &Subject, prompt: Option<String>) -> Option<Vec<String>> {
    let mut words = vec!["claude".into(), "-p".into()];
    words.extend(prompt);
    words.extend(["--resume".into(), subject.session.clone()?]);
    words.extend(subject.mode.iter().flat_map(|mode| ["--permission-mode".into(), mode.clone()]));
    Some(words)
}
