//! Answers the events that only carry news, such as the end of a call or the start of a turn.

use serde_json::Value;

use super::deadline;
use crate::guard;
use crate::host::answer::{Answer, Attendance, Reply};
use crate::host::{Can, Event, Host};
use crate::plumbing::Machine;
use crate::policy::Policy;
use crate::settle::{self, Briefing};
use crate::store::Pause;

/// Nothing means that there is nothing to say.
pub fn hear(
    host: Host,
    event: Event,
    payload: &Value,
    attendance: Option<Attendance>,
    machine: &Machine,
) -> Option<Reply> {
    let about_approvals = host.hear(payload, attendance, machine);
    let reply = match event {
        Event::Refused => invite_retry(host, payload, machine),
        Event::Finished => after_call(host, payload, about_approvals.as_deref(), machine),
        _ => about_turn(host, event, payload, about_approvals.as_deref(), machine),
    };
    reply.or_else(|| Some(host.relay(payload, &about_approvals?)))
}

/// Where the host has refused a call that the guard would let through, the agent may try again.
fn invite_retry(host: Host, payload: &Value, machine: &Machine) -> Option<Reply> {
    let call = host.read(payload, machine).ok()?;
    let policy = Policy::load(machine, call.session.start.as_deref());
    if guard::judge(&call, &policy, machine).verdict.stops() || !settle::may_retry(&call, machine) {
        return None;
    }
    host.invite_retry(payload)
}

fn after_call(
    host: Host,
    payload: &Value,
    about_approvals: Option<&str>,
    machine: &Machine,
) -> Option<Reply> {
    let (notice, policy) = settle::after_call(&host.read(payload, machine).ok()?, machine)?;
    let reply = match (notice.filter(|_| host.can(Can::Report)), about_approvals) {
        (Some(notice), _) => host.tell(payload, &joined(&[notice], about_approvals)),
        (None, Some(text)) => host.relay(payload, text),
        (None, None) => host.reply(payload, &Answer::Pass, &[]),
    };
    Some(tidy_after(reply, &policy, Pause::AfterCall, machine))
}

fn about_turn(
    host: Host,
    event: Event,
    payload: &Value,
    about_approvals: Option<&str>,
    machine: &Machine,
) -> Option<Reply> {
    let news = host.news(payload, machine)?;
    let policy = Policy::load(machine, news.session.start.as_deref());
    let Briefing { for_model, for_person } = settle::hear_of_turn(host, event, &news, &policy, machine);
    let context = joined(&for_model, about_approvals);
    let briefing = if context.is_empty() { None } else { host.brief(payload, &context) };
    let reply = briefing.unwrap_or_else(|| host.reply(payload, &Answer::Pass, &for_person));
    Some(if event == Event::TurnEnded { tidy_after(reply, &policy, Pause::Idle, machine) } else { reply })
}

/// One text for the model, with the guard's name before each notice.
fn joined(notices: &[String], about_approvals: Option<&str>) -> String {
    let mut lines = Vec::from_iter(notices.iter().map(|notice| format!("sekisho: {notice}")));
    lines.extend(about_approvals.map(String::from));
    lines.join("\n")
}

/// However long pruning takes, it changes no answer.
pub fn tidy_after(reply: Reply, policy: &Policy, pause: Pause, machine: &Machine) -> Reply {
    deadline::fall_back_on(reply.clone());
    settle::tidy(policy, pause, machine);
    reply
}
