//! How Claude Code wants to be answered.

use serde_json::{Map, Value, json};

use crate::host::answer::{Answer, Attendance};
use crate::machine::Machine;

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

/// One line of JSON, or nothing. With exit code 2, `deny` JSON gives the model the reason without a preamble.
pub fn json(payload: &Value, answer: &Answer, notices: &[String]) -> String {
    let decision = match answer {
        Answer::Pass => None,
        Answer::Allow(reason) => Some(("allow", reason)),
        Answer::Ask(reason) => Some(("ask", reason)),
        Answer::Defer(_, reason) => Some(("defer", reason)),
        Answer::Deny(reason) => Some(("deny", reason)),
    };
    let mut output = Map::new();
    if let Some((decision, reason)) = decision {
        let specific = json!({
            "hookEventName": event(payload),
            "permissionDecision": decision,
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
