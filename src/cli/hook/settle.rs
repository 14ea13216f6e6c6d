//! From a verdict to an answer, by way of what people have decided. Without the state, the verdict stands.

use serde_json::Value;

use crate::approval::{Channel, Outcome, Request, Status, Store};
use crate::host::Incoming;
use crate::host::answer::{Answer, Route};
use crate::plumbing::{Machine, time::Time};
use crate::vocabulary::{Judgement, Verdict};

pub struct Settled {
    pub answer: Answer,
    /// The id of the request that the call became, or that decided it.
    pub request: Option<String>,
    /// Why the state could not be used.
    pub problem: Option<String>,
}

pub fn settle(
    incoming: &Incoming,
    payload: &Value,
    judgement: &Judgement,
    route: Route,
    machine: &Machine,
) -> Settled {
    let plain = |answer| Settled { answer, request: None, problem: None };
    let is_final = judgement.findings.iter().any(|it| it.level == Verdict::Deny && !it.overridable);
    let channel = match (judgement.verdict, route) {
        (Verdict::Pass, _) => return plain(Answer::Pass),
        (Verdict::Allow, _) => return plain(Answer::Allow(judgement.reason())),
        (Verdict::Deny, _) if is_final => {
            return plain(Answer::Deny(format!("{}\nNo approval can lift this.", judgement.reason())));
        }
        (Verdict::Deny, _) => Some(Channel::Denied),
        (Verdict::Ask, Route::Park(_)) => Some(Channel::Deferred),
        (Verdict::Ask, Route::Relay) => Some(Channel::Relayed),
        (Verdict::Ask, Route::Report) => Some(Channel::Reported),
        (Verdict::Ask, Route::Prompt | Route::Nobody) => None,
    };

    let store = Store::new(machine);
    let subject = incoming.subject(payload, &judgement.findings);
    let outcome = store
        .update(|ledger| ledger.settle(&subject, incoming.session.call_id.as_deref(), channel, store.now));
    let problem = outcome.as_ref().err().map(|error| format!("approvals do not work: {error:#}"));

    let stop = |reason| match (judgement.verdict, route) {
        (Verdict::Ask, Route::Prompt) => Answer::Ask(reason),
        (Verdict::Ask, Route::Park(parking)) => Answer::Defer(parking, reason),
        _ => Answer::Deny(reason),
    };
    let reason = judgement.reason();
    let (answer, request) = match outcome.unwrap_or(Outcome::Unfiled) {
        Outcome::Granted(request) => {
            (Answer::Allow(format!("sekisho: {}", request.decision_in_words())), Some(request))
        }
        Outcome::Refused(request) => (Answer::Deny(refusal(&request, store.now)), Some(request)),
        Outcome::Filed { request, earlier } => {
            let earlier = earlier.map(|earlier| format!("Earlier: {}\n", earlier.decision_in_words()));
            let next = match request.channel {
                Channel::Deferred => format!("A person decides with {}.", request.commands()),
                Channel::Relayed | Channel::Reported => incoming.host.hand_up(&request),
                Channel::Denied => format!(
                    "Only a person can let it through, once, with `sekisho approve --override {}`.",
                    request.id()
                ),
            };
            (stop(format!("{reason}\n{}{next}", earlier.unwrap_or_default())), Some(request))
        }
        Outcome::Unfiled
            if judgement.verdict == Verdict::Ask && !matches!(route, Route::Prompt | Route::Park(_)) =>
        {
            let next = "This needs a person's approval, and nobody can be asked here. Stop and report it.";
            (stop(format!("{reason}\n{next}")), None)
        }
        Outcome::Unfiled => (stop(reason), None),
    };
    Settled { answer, request: request.map(|request| request.id()), problem }
}

fn refusal(request: &Request, now: Time) -> String {
    let instead = match (request.status(now), request.note()) {
        (Status::Revised, Some(_)) => "make those changes, then try again.",
        (Status::Revised, None) => {
            "make the changes that they gave you, then try again. If you have none, stop and ask."
        }
        _ => "do not retry it or reach the same end another way. Go on without it, or stop and report.",
    };
    format!("sekisho: {} [{}]\nInstead: {instead}", request.decision_in_words(), request.subject.rule())
}

/// Whether the actor may still be invited to retry. An invitation that cannot be counted is not made.
pub fn may_retry(incoming: &Incoming, machine: &Machine) -> bool {
    let (store, session) = (Store::new(machine), &incoming.session);
    let actor =
        format!("{} {}", session.id.as_deref().unwrap_or_default(), incoming.actor.id().unwrap_or_default());
    store.update(|ledger| ledger.invite_retry(&actor, session.call_id.as_deref(), store.now)).unwrap_or(false)
}
