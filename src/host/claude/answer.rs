//! How Claude Code wants to be answered, and whether a person is there to be asked.

use serde_json::{Value, json};

use super::flags::{Flags, PROMPT_TOOL};
use crate::approval::Subject;
use crate::host::Incoming;
use crate::host::answer::{Answer, Attendance, Reply, Route};
use crate::host::protocol::replies::{self, event_name};
use crate::plumbing::{Machine, Names};
use crate::vocabulary::Action;

/// A refusal has both exit code 2 and JSON. The exit code blocks for sure, and the JSON spares the model a preamble.
pub fn reply(payload: &Value, answer: &Answer, notices: &[String]) -> Reply {
    let Some(reason) = answer.reason() else { return Reply::saying(replies::notices_only(notices)) };
    let mut decision = json!({
        "hookEventName": event_name(payload),
        "permissionDecision": answer.name(),
        "permissionDecisionReason": reason,
    });
    if let Answer::Ask { advice, .. } = answer {
        decision["additionalContext"] = advice.as_str().into();
    }
    let mut output = json!({ "hookSpecificOutput": decision });
    if !notices.is_empty() {
        output["systemMessage"] = replies::signed(notices).into();
    }
    Reply::to(answer, replies::line(output))
}

pub fn fixed_route(
    Incoming { call, .. }: &Incoming,
    payload: &Value,
    attendance: Option<Attendance>,
) -> Option<Route> {
    // A payload may come from a host that only resembles Claude Code, and that would take an `ask` for a pass.
    let acts = matches!(call.action, Action::Shell(_) | Action::PowerShell(_) | Action::Files(_));
    let is_foreign_tool =
        acts && !super::payload::TOOLS.iter().any(|(names, _)| Names(names).has(&call.tool));
    match event_name(payload) {
        "PreToolUse" => (is_foreign_tool && attendance.is_none()).then_some(Route::Report),
        // A command inside a skill can be refused, but neither prompted for nor deferred.
        "PreSkillShellCommand" => Some(Route::Nobody),
        _ => Some(Route::Report),
    }
}

/// An interactive session keeps a `CLAUDE_CODE_ENTRYPOINT` that it inherits, so that variable alone proves nothing.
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

/// A resumed session does not get its permission mode back unless the mode is named again.
pub fn resume(subject: &Subject, prompt: Option<String>) -> Option<Vec<String>> {
    let mut words = vec!["claude".into(), "-p".into()];
    words.extend(prompt);
    words.extend(["--resume".into(), subject.session.clone()?]);
    words.extend(subject.mode.iter().flat_map(|mode| ["--permission-mode".into(), mode.clone()]));
    Some(words)
}
