//! How Claude Code wants to be answered.

use serde_json::{Map, Value, json};

use super::flags::{Flags, PROMPT_TOOL};
use crate::approval::Subject;
use crate::host::Event;
use crate::host::answer::{Answer, Attendance, Route};
use crate::plumbing::{Machine, Names};
use crate::vocabulary::{Action, Call};

const TOOL: &str = "PreToolUse";
const SKILL: &str = "PreSkillShellCommand";

/// A hand-typed payload names no event.
pub fn event(payload: &Value) -> &str {
    payload["hook_event_name"].as_str().filter(|name| !name.is_empty()).unwrap_or(TOOL)
}

pub fn kind(payload: &Value) -> Event {
    match event(payload) {
        TOOL | SKILL => Event::Question,
        "PostToolUse" | "PostToolUseFailure" => Event::Finished,
        "PermissionDenied" => Event::Refused,
        "PermissionRequest" => Event::News,
        name => Event::of_turn(name, payload).unwrap_or_else(|| Event::unknown(payload)),
    }
}

/// A skill's inline command can be refused, but neither prompted for nor deferred. An unknown event, or a
/// shell tool that is not this host's in a session that shows no sign of it, may come from a host that
/// would take an `ask` for a pass.
pub fn fixed_route(call: &Call, payload: &Value, attendance: Option<Attendance>) -> Option<Route> {
    let is_foreign = matches!(call.action, Action::Shell(_)) && !Names("Bash Monitor").has(&call.tool);
    match event(payload) {
        TOOL => (is_foreign && attendance.is_none()).then_some(Route::Report),
        SKILL => Some(Route::Nobody),
        _ => Some(Route::Report),
    }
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
    if let Answer::Allow(reason)
    | Answer::Ask { question: reason, .. }
    | Answer::Defer(_, reason)
    | Answer::Deny(reason) = answer
    {
        let mut specific = json!({
            "hookEventName": event(payload),
            "permissionDecision": answer.name(),
            "permissionDecisionReason": reason,
        });
        if let Answer::Ask { advice, .. } = answer {
            specific["additionalContext"] = advice.as_str().into();
        }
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
