//! Carries a subagent's request to a person and the decision back, through Claude Code's own events.
//!
//! A subagent cannot ask, so the main agent does, with `AskUserQuestion`. The model writes that call,
//! so an answer counts only if the question is exactly ours and the host opened a dialog for it.

mod wording;

use serde_json::Value;

pub use self::wording::block;
use self::wording::{
    APPROVE, REJECT, REVISE, TO_NEW_SUBAGENT, ask, instructions, next_step, question, report,
};
use super::answer::attendance;
use crate::approval::{Channel, Decider, GRANT_LIFE, Ledger, LedgerFile, Request, Ruling, Status};
use crate::host::answer::Attendance;
use crate::host::protocol::replies::event_name;
use crate::plumbing::{Machine, time::Time};

/// Whether a payload may hold the answers to a question. JSON can spell any letter as an escape.
pub fn may_answer(payload: &str) -> bool {
    payload.contains("answers") || payload.contains("\\u")
}

/// What to add to an agent's context in answer to an event that is no question.
pub fn hear(payload: &Value, stated: Option<Attendance>, machine: &Machine) -> Option<String> {
    if event_name(payload) == "SubagentStart" {
        return Some(TO_NEW_SUBAGENT.into());
    }
    if payload["agent_id"].is_string() {
        return None;
    }
    let store = LedgerFile::new(machine);
    let event = RelayEvent { payload, now: store.now };
    let can_ask = stated.or_else(|| attendance(machine)) != Some(Attendance::Headless);
    let lines = match (event_name(payload), payload["tool_name"].as_str()) {
        ("PermissionRequest", Some("AskUserQuestion")) => {
            store.update(|ledger| event.open(ledger)).map(|()| vec![])
        }
        ("PostToolUse", Some("AskUserQuestion")) => store.update(|ledger| event.record(ledger)),
        ("PostToolUse", Some("Agent" | "Task" | "SendMessage")) | ("UserPromptSubmit", _) => {
            // If the state can be read but not written, it is better to tell the agent twice than never.
            let brief = |ledger: &mut Ledger| event.brief(ledger, can_ask);
            store.update(brief).or_else(|_| Ok(brief(&mut store.read().unwrap_or_default())))
        }
        _ => return None,
    };
    let lines = lines.unwrap_or_else(|error| match event_name(payload) {
        "PostToolUse" if payload["tool_input"].to_string().contains("sekisho req-") => {
            vec![format!("The answer was not recorded: {error:#}. Stop and tell the user.")]
        }
        _ => Vec::new(),
    });
    let lines: Vec<String> = lines.iter().map(|line| format!("sekisho: {line}")).collect();
    Some(lines.join("\n")).filter(|text| !text.is_empty())
}

/// One event of the host, as the relay reads it.
struct RelayEvent<'a> {
    payload: &'a Value,
    now: Time,
}

impl RelayEvent<'_> {
    fn requests<'l>(&self, ledger: &'l mut Ledger) -> impl Iterator<Item = &'l mut Request> {
        let session = self.payload["session_id"].as_str();
        let is_ours = move |request: &&mut Request| {
            request.subject.host == crate::host::claude::HOST.word()
                && request.subject.session.as_deref() == session
        };
        ledger.requests.iter_mut().filter(is_ours)
    }

    /// The requests that are undecided, or that were sent back without a word on what should change.
    fn waiting<'l>(&self, ledger: &'l mut Ledger) -> impl Iterator<Item = &'l mut Request> {
        self.requests(ledger).filter(|request| match request.status(self.now) {
            Status::Revised => request.note().is_none() && request.delivery.is_none(),
            status => status == Status::Waiting,
        })
    }

    fn questions(&self) -> &[Value] {
        self.payload["tool_input"]["questions"].as_array().map_or(&[], Vec::as_slice)
    }

    fn turn(&self) -> String {
        self.payload["prompt_id"].as_str().unwrap_or_default().into()
    }

    /// Tells the main agent, once, of each request that it has to act on.
    fn brief(&self, ledger: &mut Ledger, can_ask: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for request in self.requests(ledger).filter(|request| !request.briefed && request.delivery.is_none())
        {
            match request.status(self.now) {
                _ if request.channel == Channel::Deferred => continue,
                Status::Denied | Status::Used | Status::Expired => continue,
                Status::Waiting => {
                    request.channel = if can_ask { Channel::Relayed } else { Channel::Reported };
                    lines.push(instructions(request));
                }
                Status::Approved | Status::Revised | Status::Rejected => {
                    lines.push(next_step(request, self.now))
                }
            }
            request.briefed = true;
            // A subagent's definition can give it another mode than the session's.
            if let Some(mode) = self.payload["permission_mode"].as_str() {
                request.subject.mode = Some(mode.into());
            }
        }
        lines
    }

    /// Notes that the host is about to show a dialog. It shows none when another hook supplies the answers.
    fn open(&self, ledger: &mut Ledger) {
        let is_blank = self.payload["tool_input"]["answers"].as_object().is_none_or(|given| given.is_empty());
        for request in self.waiting(ledger).filter(|request| self.questions().contains(&question(request))) {
            request.shown_in = is_blank.then(|| self.turn());
        }
    }

    /// Takes the person's answers as decisions, and says why where it cannot.
    fn record(&self, ledger: &mut Ledger) -> Vec<String> {
        let names = |request: &Request| {
            self.questions().iter().any(|asked| asked.to_string().contains(&request.id()))
        };
        let mut answers = Vec::new();
        for request in self.waiting(ledger).filter(|request| names(request)) {
            let shown_in = request.shown_in.take();
            answers.push((request.id(), self.ruling(request, shown_in)));
        }
        let tell = |(id, ruling): (String, Result<Ruling, String>)| {
            let decide = |ruling| {
                ledger.decide(&id, ruling, Decider::Relay, self.now).map_err(|error| error.to_string())
            };
            match ruling.and_then(decide) {
                Ok(request) => next_step(&request, self.now),
                Err(why) => format!("{id} is still undecided: {why}"),
            }
        };
        answers.into_iter().map(tell).collect()
    }

    fn ruling(&self, request: &Request, shown_in: Option<String>) -> Result<Ruling, String> {
        let ours = question(request);
        let response = &self.payload["tool_response"];
        let key = ours["question"].as_str().unwrap_or_default();
        // Answers are keyed by the question's text, so a second question with that text and other options could supply the answer.
        if !self.questions().iter().filter(|asked| asked["question"] == key).eq([&ours]) {
            return Err(format!("the question was not exactly ours. {}", ask(request)));
        }
        let answer = response["answers"][key].as_str().filter(|answer| !answer.trim().is_empty());
        let Some(answer) = answer.filter(|_| response["afkTimeoutMs"].is_null()) else {
            return Err(format!("nobody answered. {}", report(request)));
        };
        if shown_in != Some(self.turn()) {
            return Err(format!("the answer was filled in, or no dialog was shown. {}", report(request)));
        }
        let note = response["annotations"][key]["notes"].as_str().map(String::from);
        Ok(match answer {
            APPROVE if request.decision.is_none() => Ruling::Approve { until: self.now.plus(GRANT_LIFE) },
            REJECT => Ruling::Reject { note },
            REVISE if request.decision.is_none() => Ruling::Revise { note },
            own_words => Ruling::Revise { note: Some(own_words.into()) },
        })
    }
}
