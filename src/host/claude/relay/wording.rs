//! What the relay tells the subagent and the main agent, and the question that it puts to the person.

use serde_json::{Value, json};

use crate::approval::{Channel, Request, Status};
use crate::plumbing::{text, time::Time};

pub const APPROVE: &str = "Approve";
pub const REVISE: &str = "Request changes";
pub const REJECT: &str = "Reject";
const PROPOSE: &str = "Let the agent propose another way";

/// How much of a draft the question shows.
const DRAFT_LINES: usize = 40;
const DRAFT_CHARACTERS: usize = 3000;

/// How many items of a list the question shows.
const LISTED: usize = 10;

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
            let ask = call_tool(request);
            format!(
                "Ask the user what should change. {ask}\nIf you do not have that tool, ask in your own words."
            )
        }
        _ => format!("Nobody may run {}, or reach the same end another way.", quoted(request)),
    };
    format!("{} {step}", request.decision_in_words())
}

/// What the main agent does about a request that waits.
pub fn instructions(request: &Request) -> String {
    let step = if request.channel == Channel::Relayed { ask(request) } else { report(request) };
    let actor = &request.subject.actor;
    let call = quoted(request);
    format!(
        "The {actor} needs a person's approval for {call}. You cannot give it, or make the call yourself. {step}"
    )
}

pub fn ask(request: &Request) -> String {
    format!("{}\nIf you do not have that tool: {}", call_tool(request), report(request))
}

fn call_tool(request: &Request) -> String {
    format!(
        "Call AskUserQuestion with exactly the input on the next line, and no answers filled in. \
         sekisho then tells you how to go on.\n{}",
        json!({ "questions": [question(request)] })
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

/// What to ask next: whether the call may run or, once changes are requested, which.
pub fn question(request: &Request) -> Value {
    let option = |label, description| json!({"label": label, "description": description});
    let (words, choices) = if request.decision.is_some() {
        let words = format!("sekisho {}: what should change? Type it as your own answer.", request.id());
        (words, vec![option(PROPOSE, "Send it back without instructions")])
    } else {
        let approve = option(APPROVE, "Let exactly this call run, once");
        (explanation(request), vec![approve, option(REVISE, "You are asked what should change")])
    };
    let options = [choices, vec![option(REJECT, "Do not run it")]].concat();
    json!({"question": words, "header": "Approval", "options": options, "multiSelect": false})
}

/// All that a person needs in order to decide.
fn explanation(request: &Request) -> String {
    let id = request.id();
    let subject = &request.subject;
    let place = subject.cwd.as_ref().map(|cwd| format!(" in {}", text::line(cwd, 200))).unwrap_or_default();
    let mut lines = vec![format!("sekisho {id}: the {} wants {}{place}.", subject.actor, quoted(request))];
    lines.extend(subject.findings.iter().take(3).map(|it| format!("Stopped: {} [{}]", it.reason, it.rule)));
    lines.extend(subject.stake.iter().flat_map(|stake| stake.lines(LISTED)));
    let mut is_cut = subject.findings.len() > 3
        || subject.call.chars().count() > QUOTED
        || subject.stake.iter().flat_map(|stake| &stake.lists).any(|list| list.count > LISTED);
    if let Some(draft) = request.change.as_ref().or(subject.detail.as_ref()) {
        lines.push(if request.change.is_some() { "Changed since the last round:" } else { "With:" }.into());
        let start: String = draft.chars().take(DRAFT_CHARACTERS).collect();
        // The bar keeps a draft's lines from posing as ours.
        lines.extend(
            start.lines().take(DRAFT_LINES).map(|line| format!("│ {}", text::line(line, usize::MAX))),
        );
        is_cut |= start.len() < draft.len() || start.lines().count() > DRAFT_LINES;
    }
    lines.extend(is_cut.then(|| format!("There is more to it: `sekisho pending {id}` shows the rest.")));
    lines.join("\n") + "\nAllow it?"
}
