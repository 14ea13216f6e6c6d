//! Every request, and the rules by which they are filed, decided, spent and cleared.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::request::{Decision, Delivery};
use super::{Channel, Decider, Request, Ruling, Status, Subject};
use crate::plumbing::{text, time::Time};

/// A request that nothing has happened to for this long is cleared.
const KEPT_FOR: Duration = Duration::from_secs(14 * 86_400);

/// How many denied requests are kept, and how many that are over.
const MAX_CLOSED_REQUESTS: usize = 100;

/// How often within `RETRY_SPAN` one actor is invited to retry a call that the host refused.
const MAX_RETRIES: usize = 3;
const RETRY_SPAN: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// How many items there have ever been, so that no id is used twice.
    items: u64,
    /// The oldest first.
    pub requests: Vec<Request>,
    retries: Vec<Retry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Retry {
    actor: String,
    call_id: Option<String>,
    at: Time,
}

/// What becomes of an attempt at a call that the policy stops.
#[must_use]
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// A person approved the call, and this attempt uses up that grant.
    Granted(Request),
    /// A person rejected this very call, or wants it changed.
    Refused(Request),
    /// A new request is filed. `earlier` is the same actor's last request, if a person turned that down.
    Filed { request: Request, earlier: Option<Box<Request>> },
    /// The request was filed before, and nobody has decided it.
    Waits(Request),
    /// There is no request for the call, and none is filed.
    Unfiled,
}

impl Ledger {
    /// Applies what a person decided about this call, or else files a request if there is a `channel`.
    pub fn settle(
        &mut self,
        subject: &Subject,
        call_id: Option<&str>,
        channel: Option<Channel>,
        now: Time,
    ) -> Outcome {
        let delivery = Delivery { call_id: call_id.map(Into::into), at: now };
        let same =
            self.requests.iter_mut().rfind(|request| request.subject.fingerprint == subject.fingerprint);
        if let Some(request) = same {
            let is_first = request.delivery.is_none() || request.is_same_attempt(call_id, now);
            match (request.status(now), channel) {
                (Status::Waiting | Status::Denied | Status::Approved, _)
                    if !request.subject.has_same_stake(subject) =>
                {
                    request.outdated = true;
                }
                (Status::Approved | Status::Used, _)
                    if is_first && request.subject.has_same_stake(subject) =>
                {
                    request.delivery.get_or_insert(delivery);
                    return Outcome::Granted(request.clone());
                }
                // After a request for changes, an agent may repeat the same call, since the change that was
                // asked for may be in another file. That starts the next round.
                (status @ (Status::Rejected | Status::Revised), _)
                    if is_first || status == Status::Rejected =>
                {
                    request.delivery.get_or_insert(delivery);
                    return Outcome::Refused(request.clone());
                }
                (Status::Waiting | Status::Denied, Some(channel)) => {
                    request.subject = subject.clone();
                    request.channel = channel;
                    request.briefed = false;
                    return Outcome::Waits(request.clone());
                }
                _ => {}
            }
        }
        channel.map_or(Outcome::Unfiled, |channel| self.file(subject, channel, delivery))
    }

    fn file(&mut self, subject: &Subject, channel: Channel, attempt: Delivery) -> Outcome {
        let now = attempt.at;
        let is_earlier = |request: &Request| match request.status(now) {
            _ if channel == Channel::Denied || !request.subject.has_same_actor(subject) => false,
            Status::Revised => self.next_round(request).is_none(),
            Status::Rejected => request.delivery.is_none(),
            _ => false,
        };
        let earlier = self.requests.iter().rposition(is_earlier).map(|index| {
            self.requests[index].delivery.get_or_insert(attempt);
            Box::new(self.requests[index].clone())
        });
        let revised = earlier.as_ref().filter(|earlier| earlier.status(now) == Status::Revised);
        let (item, round) = revised.map_or((self.items + 1, 0), |it| (it.item, it.round + 1));
        self.items = self.items.max(item);
        let request = Request {
            item,
            round,
            filed: now,
            channel,
            subject: subject.clone(),
            decision: None,
            delivery: None,
            briefed: false,
            shown_in: None,
            change: revised.and_then(|revised| subject.change_since(&revised.subject)),
            outdated: false,
        };
        self.requests.push(request.clone());
        Outcome::Filed { request, earlier }
    }

    fn next_round(&self, request: &Request) -> Option<&Request> {
        self.requests.iter().rfind(|later| later.item == request.item && later.round > request.round)
    }

    /// Every round of the item that `id` names, with or without a round.
    pub fn history(&self, id: &str) -> Result<Vec<&Request>> {
        let named = self.requests.iter().find(|request| request.id() == id || request.item_id() == id);
        let Some(named) = named else {
            bail!(
                "there is no request `{}`; `sekisho pending --all` lists those that are kept",
                text::line(id, 60)
            )
        };
        Ok(self.requests.iter().filter(|request| request.item == named.item).collect())
    }

    /// A person may change their mind until the call has run or the agent has moved on to another request.
    pub fn decide(&mut self, id: &str, ruling: Ruling, by: Decider, now: Time) -> Result<Request> {
        let latest = self.history(id)?.last().map(|request| request.id()).unwrap_or_default();
        let Some(index) = self.requests.iter().position(|request| request.id() == id) else {
            bail!("give the full id of the round that you have read; the latest is {latest}")
        };
        let request = &self.requests[index];
        let is_repeat = |later: &&Request| later.subject.fingerprint == request.subject.fingerprint;
        if let Some(later) = self.next_round(request).or(self.requests[index + 1..].iter().rfind(is_repeat)) {
            bail!("{id} has been replaced by the newer request {0}; see `sekisho pending {0}`", later.id());
        }
        ensure!(
            !request.outdated,
            "{id} is out of date: its call would now send or lose something else; see `sekisho pending` for the new request"
        );
        ensure!(
            request.status(now) != Status::Used,
            "{id} can no longer be changed: it was approved, and its call has been let through"
        );
        ensure!(
            request.channel != Channel::Denied || !matches!(ruling, Ruling::Approve { .. }),
            "{id} was denied by {}. To let it through once anyway, run `sekisho approve --override {id}`",
            request.subject.rule()
        );
        let request = &mut self.requests[index];
        request.decision = Some(Decision { ruling, at: now, by });
        request.delivery = None;
        request.shown_in = None;
        request.briefed = by == Decider::Relay;
        Ok(request.clone())
    }

    /// Counts one more invitation to retry, unless the actor has had its share.
    pub fn invite_retry(&mut self, actor: &str, call_id: Option<&str>, now: Time) -> bool {
        let earlier = || self.retries.iter().filter(|retry| retry.actor == actor);
        if call_id.is_some() && earlier().any(|retry| retry.call_id.as_deref() == call_id) {
            return true;
        }
        let invited = earlier().count() < MAX_RETRIES;
        if invited {
            self.retries.push(Retry { actor: actor.into(), call_id: call_id.map(Into::into), at: now });
        }
        invited
    }

    /// Clears old requests, the oldest first. A later round is thus never cleared before an earlier one, which
    /// would let its id be given out again.
    pub fn clear_old(&mut self, now: Time) {
        self.retries.retain(|retry| now < retry.at.plus(RETRY_SPAN));
        self.requests.retain(|request| {
            let touched = request.decision.as_ref().map_or(request.filed, |decision| decision.at);
            now < touched.plus(KEPT_FOR) || request.status(now) == Status::Approved
        });
        // A run of denials must not push out what people decided.
        let closed = [Status::Used, Status::Expired, Status::Revised, Status::Rejected];
        for kind in [&[Status::Denied][..], &closed] {
            let is_kind = |request: &Request| kind.contains(&request.status(now));
            let mut remaining = self.requests.iter().filter(|request| is_kind(request)).count();
            self.requests.retain(|request| {
                let is_cleared = remaining > MAX_CLOSED_REQUESTS && is_kind(request);
                remaining -= usize::from(is_cleared);
                !is_cleared
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::approval::GRANT_LIFE;

    fn subject(call: &str) -> Subject {
        Subject { call: call.into(), fingerprint: call.into(), ..Subject::default() }
    }

    fn at(seconds: u64) -> Time {
        Time::default().plus(Duration::from_secs(seconds))
    }

    fn attempt(ledger: &mut Ledger, call: &str, call_id: &str, seconds: u64) -> String {
        ledger.clear_old(at(seconds));
        let call_id = Some(call_id).filter(|id| !id.is_empty());
        match ledger.settle(&subject(call), call_id, Some(Channel::Deferred), at(seconds)) {
            Outcome::Granted(request) => format!("granted {}", request.id()),
            Outcome::Refused(request) => format!("refused {}", request.id()),
            Outcome::Filed { request, .. } | Outcome::Waits(request) => format!("filed {}", request.id()),
            Outcome::Unfiled => "unfiled".into(),
        }
    }

    fn decided(ruling: Ruling) -> Ledger {
        let mut ledger = Ledger::default();
        attempt(&mut ledger, "push", "first", 0);
        ledger.decide("req-001-r0", ruling, Decider::Cli, at(0)).unwrap();
        ledger
    }

    #[test]
    fn what_follows_a_decision() {
        const DAY: u64 = 86_400;
        let approve = || Ruling::Approve { until: at(0).plus(GRANT_LIFE) };
        let revise = || Ruling::Revise { note: None };
        let reject = || Ruling::Reject { note: None };
        let granted = ("push", "a", 1, "granted req-001-r0");
        let refused = ("push", "a", 1, "refused req-001-r0");
        for (ruling, attempts) in [
            (approve(), vec![granted, granted, ("push", "b", 2, "filed req-002-r0")]),
            (approve(), vec![granted, ("push", "a", 100, "filed req-002-r0")]),
            (approve(), vec![("push", "", 1, "granted req-001-r0"), ("push", "", 1, "filed req-002-r0")]),
            (approve(), vec![("push -f", "a", 1, "filed req-002-r0"), granted]),
            (
                approve(),
                vec![("push", "a", 3600, "filed req-002-r0"), ("push", "a", 3601, "filed req-002-r0")],
            ),
            (revise(), vec![refused, refused, ("push", "b", 2, "filed req-001-r1")]),
            (revise(), vec![("x", "a", 1, "filed req-001-r1"), ("y", "b", 2, "filed req-002-r0")]),
            (
                reject(),
                vec![refused, ("push", "b", DAY, "refused req-001-r0"), ("x", "c", DAY, "filed req-002-r0")],
            ),
            (reject(), vec![("push", "a", 15 * DAY, "filed req-002-r0")]),
        ] {
            let mut ledger = decided(ruling.clone());
            for (call, call_id, seconds, expected) in attempts {
                assert_eq!(
                    attempt(&mut ledger, call, call_id, seconds),
                    expected,
                    "{ruling:?}: {call} {call_id}"
                );
            }
        }
    }

    #[test]
    fn clearing_spares_what_waits_and_frees_no_id() {
        let mut ledger = decided(Ruling::Revise { note: None });
        assert_eq!(attempt(&mut ledger, "second round", "a", 1), "filed req-001-r1");
        for number in 0..3 * MAX_CLOSED_REQUESTS {
            let _ = ledger.settle(&subject(&number.to_string()), None, Some(Channel::Denied), at(2));
        }
        ledger.clear_old(at(3));
        assert_eq!(ledger.requests.len(), MAX_CLOSED_REQUESTS + 2);
        assert_eq!(ledger.history("req-001").unwrap().len(), 2);
        assert_eq!(attempt(&mut ledger, "next year", "b", 365 * 86_400), "filed req-302-r0");
        assert_eq!(ledger.requests.len(), 1);
    }

    #[test]
    fn retries_run_out_and_come_back() {
        let mut ledger = Ledger::default();
        let invited =
            ["1", "1", "2", "3", "4"].map(|call_id| ledger.invite_retry("main", Some(call_id), at(0)));
        assert_eq!(invited, [true, true, true, true, false]);
        assert!(ledger.invite_retry("other", None, at(0)));
        ledger.clear_old(at(3600));
        assert!(ledger.invite_retry("main", Some("5"), at(3600)));
    }
}
