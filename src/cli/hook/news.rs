//! Answers the events that only carry news, such as the end of a call or the start of a turn.

use serde_json::Value;

use super::deadline;
use crate::guard;
use crate::host::answer::{Answer, Attendance, Reply};
use crate::host::{Can, Event, Host, Remarks};
use crate::plumbing::Machine;
use crate::policy::Policy;
use crate::settle::masking::{self, Masked};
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
    let incoming = host.read_finished(payload, machine);
    let policy = Policy::load(machine, incoming.session.start.as_deref());
    let result = host.result(payload);
    if !policy.shows_secrets {
        withheld(host, payload).into_iter().for_each(deadline::fall_back_on);
    }
    let masked = masking::mask(&incoming, host.arguments(payload), &result, &policy, machine);
    let with_masks = |notices: &[String]| {
        let for_model = joined(&[&[Masked::NOTE.into()], notices].concat(), about_approvals);
        let remarks = Remarks { for_model, for_person: joined(notices, None) };
        host.replace_result(payload, masked.as_ref()?.result.clone(), &remarks)
    };
    let reply_with = |notices: &[String]| {
        with_masks(notices).unwrap_or_else(|| match (notices, about_approvals) {
            ([_, ..], _) if host.can(Can::Report) => host.tell(payload, &joined(notices, about_approvals)),
            (_, Some(text)) => host.relay(payload, text),
            _ => host.reply(payload, &Answer::Pass, &[]),
        })
    };
    let shown = masked.as_ref().filter(|_| with_masks(&[]).is_none());
    let mut notices = Vec::from_iter(shown.and_then(|it| it.tell_as_shown(&incoming, &policy, machine)));

    // A snapshot that hangs must not undo the masks.
    let reply = reply_with(&notices);
    deadline::fall_back_on(reply.clone());
    let Some(about_losses) = settle::after_call(&incoming, &policy, machine) else { return Some(reply) };
    notices.extend(about_losses);
    Some(tidy_after(reply_with(&notices), &policy, Pause::AfterCall, machine))
}

/// The reply for a result that could not be searched for secrets. Nothing if the host cannot withhold it.
pub fn withheld(host: Host, payload: &Value) -> Option<Reply> {
    let result = masking::withheld(&host.result(payload));
    let remarks = Remarks {
        for_model: "sekisho: to see the result, run the call again with less output.".into(),
        for_person: "sekisho: a call's result could not be checked for secrets.".into(),
    };
    host.replace_result(payload, result, &remarks)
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
