//! What the relay tells the subagent and the main agent, and the question that it puts to the person.

use serde_json::{Value, json};

use crate::approval::{Channel, Request, Status};
use crate::plumbing::{text, time::Time};

pub const APPROVE: &str = "Approve";
pub const REVISE: &str = "Request changes";
pub const REJECT: &str = "Reject";

/// How much of a call the model is made to copy into the question.
const QUOTED: usize = 600;

pub const TO_NEW_SUBAGENT: &str = "You are a subagent, and cannot ask the user. If sekisho stops a call with a block \
    that contains ---APPROVAL-REQUIRED---, do not retry the call or work round it. Stop, and end your report \
    with that whole block, unchanged. You will be resumed with the decision.";

/// What a subagent is told when its call becomes a request.
pub fn block(request: &Request) -> String {
    format!(
        "A person must decide this call. Do not retry it or work round it. \
         Stop now, and end your report with the block below, unchanged.\n\n\
         MAIN AGENT: {}\n\
         ---APPROVAL-REQUIRED---\nType: {}\nItem: {}\nIteration: r{}\nRequestID: {}\n---",
        instructions(request),
        text::line(request.subject.rule(), 100),
        request.item_id(),
        request.round,
        request.id(),
    )
}

/// What the main agent does about a decision.
pub fn next_step(request: &Request, now: Time) -> String {
    let pass_on = match &request.subject.agent_id {
        Some(id) => format!("Resume the subagent with SendMessage (to: {}), and tell it:", json!(id)),
        None => "Next:".into(),
    };
    let step = match (request.status(now), request.note()) {
        (Status::Approved, _) => {
            format!("{pass_on} make exactly the same call again, {}. It is allowed once.", quoted(request))
        }
        (Status::Revised, Some(_)) => format!("{pass_on} make those changes, then try again."),
        (Status::Revised, None) => {
            format!("Ask the user what should change. {pass_on} make those changes, then try again.")
        }
        _ => format!("Nobody may run {}, or reach the same end another way.", quoted(request)),
    };
    format!("{} {step}", request.decision_in_words())
}

/// What the main agent does about a request that waits.
pub fn instructions(request: &Request) -> String {
    let step = if request.channel == Channel::Relayed { ask(request) } else { report(request) };
    let (actor, call) = (&request.subject.actor, quoted(request));
    format!(
        "The {actor} needs a person's approval for {call}. You cannot give it, or make the call yourself. {step}"
    )
}

pub fn ask(request: &Request) -> String {
    format!(
        "Call AskUserQuestion with exactly the input on the next line, and no answers filled in. \
         sekisho then tells you how to go on.\n{}\nIf you do not have that tool: {}",
        json!({ "questions": [question(request)] }),
        report(request)
    )
}

pub fn report(request: &Request) -> String {
    format!("Stop, and tell the user that they can decide it with {}.", request.commands())
}

/// The call, between more backticks than it has in a row, so that it cannot seem to end early.
fn quoted(request: &Request) -> String {
    let call = text::line(&request.subject.call, QUOTED);
    match call.split(|c| c != '`').map(str::len).max() {
        None | Some(0) => format!("`{call}`"),
        Some(longest) => format!("{0} {call} {0}", "`".repeat(longest + 1)),
    }
}

pub fn question(request: &Request) -> Value {
    let (id, subject) = (request.id(), &request.subject);
    let mut words = format!("sekisho {id}: the {} wants {}", subject.actor, quoted(request));
    words.extend(subject.cwd.iter().map(|cwd| format!(" in {}", text::line(cwd, 200))));
    words.extend(
        subject
            .findings
            .iter()
            .take(3)
            .map(|ground| format!(". Stopped: {} [{}]", ground.reason, ground.rule)),
    );
    if subject.detail.is_some() || subject.findings.len() > 3 || subject.call.chars().count() > QUOTED {
        words += &format!(". There is more to it: `sekisho pending {id}` shows the rest");
    }
    json!({
        "question": words + ". Allow it?",
        "header": "Approval",
        "options": [
            {"label": APPROVE, "description": "Let exactly this call run, once"},
            {"label": REVISE, "description": "Or type what should change, as your own answer"},
            {"label": REJECT, "description": "Do not run it"},
        ],
        "multiSelect": false,
    })
}
