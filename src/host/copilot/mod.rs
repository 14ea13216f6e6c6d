//! GitHub Copilot CLI. It also runs the hooks in a trusted project's `.claude` settings.

mod agents;
mod health;
mod launch;
mod payload;

use serde_json::{Value, json};

use super::abilities::Agents;
use super::answer::{Answer, Attendance, Reply, Route};
use super::hooks::{HooksFile, OnCrash, for_turns, gate, needed};
use super::place::Place;
use super::protocol::{Approvals, Form, McpNames, Protocol, Quirks, Replies, replies};
use super::registration::{Loader, Registration};
use super::{Adapter, Can, Host, Incoming, checkout, claude};
use crate::plumbing::Machine;
use crate::vocabulary::Masking;

pub const HOST: Host = Host(&COPILOT);

static COPILOT: Adapter = Adapter {
    word: "copilot",
    title: "Copilot CLI",
    can: &[Can::Ask, Can::NameCaller, Can::Report],
    config: |machine| machine.folder("COPILOT_HOME", ".copilot"),
    // Without a keychain, Copilot keeps its token in this file.
    secret_files: &[".copilot/config.json"],
    command: launch::COMMAND,
    protocol: Protocol {
        claims: payload::is_copilots,
        keys: payload::KEYS,
        project_variable: Some("COPILOT_PROJECT_DIR"),
        tools: payload::TOOLS,
        mcp: McpNames::Holding("-"),
        replies: Replies {
            answer: reply,
            after_call: context,
            at_start: Some(context),
            new_result: |payload, result, remarks| {
                let output = json!({"modifiedResult": result, "additionalContext": remarks.for_model});
                payload["toolResult"].is_object().then(|| replies::line(output))
            },
            masking: Masking::Always,
        },
        approvals: Approvals { attendance, fixed_route, form, ..Approvals::BY_REQUEST },
        quirks: Quirks {
            event: payload::event,
            tool: payload::tool,
            session: payload::correct_session,
            call: payload::take_tilde_literally,
            ..Quirks::NONE
        },
        ..Protocol::USUAL
    },
    registration: Registration {
        switches: health::SWITCHES,
        check: health::check,
        ..Registration::by(Loader::Hooks(&HOOKS))
    },
    agents: Agents {
        is_read_only: agents::is_read_only,
        charter: Some(agents::charter),
        list: |machine, start, _| Ok(agents::all(machine, start)),
        ..Agents::UNNAMED
    },
};

const USERS_FILE: Place = Place::User("hooks/sekisho.json");
const PROJECTS_FILE: Place = Place::Project(".github/hooks/sekisho.json");

const HOOKS: HooksFile = HooksFile {
    places: &[USERS_FILE, PROJECTS_FILE, Place::System("/etc/github-copilot/policy.d/sekisho.json")],
    // With `exec`, Copilot starts no shell.
    handler: r#"{"type": "command", "exec": "{sekisho}", "args": ["hook", "--host", "copilot"], "timeoutSec": 10}"#,
    is_grouped: false,
    header: r#"{"version": 1}"#,
    events: &[
        gate("preToolUse"),
        needed("postToolUse"),
        for_turns("postToolUseFailure"),
        for_turns("sessionStart"),
        for_turns("userPromptSubmitted"),
        for_turns("agentStop"),
        for_turns("subagentStop"),
        for_turns("sessionEnd"),
    ],
    on_crash: OnCrash::AlwaysBlocks,
    ..HooksFile::USUAL
};

/// The decision must stand at the top level, or a refusal loses its reason. Copilot has no field for a message to the
/// person, so notices are added to the reason.
fn reply(_: &Value, answer: &Answer, notices: &[String]) -> Reply {
    let notices = replies::signed(notices);
    let Some(reason) = answer.reason() else { return Reply { stderr: notices, ..Reply::default() } };
    let reason = if notices.is_empty() { reason.into() } else { format!("{reason}\n{notices}") };
    Reply::to(
        answer,
        replies::line(json!({"permissionDecision": answer.name(), "permissionDecisionReason": reason})),
    )
}

fn context(_: &Value, text: &str) -> String {
    replies::line(json!({ "additionalContext": text }))
}

/// A session whose prompt is piped in only seems attended. That is safe, since Copilot then turns an `ask` into a refusal.
fn attendance(machine: &Machine) -> Option<Attendance> {
    machine.var("COPILOT_CLI")?;
    Some(if launch::is_headless() { Attendance::Headless } else { Attendance::Attended })
}

/// Other hosts send the Claude-like form too, such as VS Code, and they may take Copilot's `ask` for a pass.
fn fixed_route(_: &Incoming, payload: &Value, attendance: Option<Attendance>) -> Option<Route> {
    let is_certain = payload::is_own_form(payload) || payload::is_copilots(payload) && attendance.is_some();
    (!is_certain).then_some(Route::Report)
}

/// Our own registrations get Copilot's own form, and those in the project's `.claude` settings the Claude-like one.
fn form(incoming: &Incoming, payload: &Value, machine: &Machine) -> Option<Form> {
    let start = incoming.session.start.as_deref()?;
    if payload::is_own_form(payload) {
        return Some(Form { index: 0, registrations: HOST.registrations(machine, start).len() });
    }
    let borrowed = claude::HOST.registrations(machine, start);
    let in_project = borrowed.iter().filter(|file| file.starts_with(checkout::root(start)));
    Some(Form { index: 1, registrations: in_project.count() })
}
