//! Turns a stop into a question or a request, or finds that a person has decided it already.

use super::answers::{self, Pushes};
use super::{Attempt, notify, survey};
use crate::approval::{Channel, LedgerFile, Outcome, Request, Stake, Status, Subject};
use crate::copies::Coverage;
use crate::host::Incoming;
use crate::host::answer::{Answer, Route};
use crate::log;
use crate::plumbing::{Machine, time::Time};
use crate::secrets::Secrets;
use crate::vocabulary::{Judgement, Remedy, Verdict};

/// How many items of a list the host's prompt shows.
const LISTED: usize = 5;

pub struct Decision {
    pub answer: Answer,
    /// The id of the request that the call became, or that decided it.
    pub request: Option<String>,
    /// What went wrong, for the person.
    pub problem: Option<String>,
}

/// A call that is stopped, unless a person lets it through.
struct Stop<'a> {
    attempt: Attempt<'a>,
    judgement: &'a Judgement,
}

/// The answer that no person's decision changes. It is only right for a call that passes, or whose denial is final.
pub fn without_request(judgement: &Judgement) -> Answer {
    match judgement.verdict {
        Verdict::Pass => Answer::Pass,
        Verdict::Allow => Answer::Allow(judgement.reason()),
        _ => Answer::Deny(format!("{}\nNo approval can lift this.", judgement.reason())),
    }
}

/// `copy` says what has been kept for the call.
pub fn decide(attempt: Attempt, judgement: &Judgement, route: Route, copy: &Coverage) -> Decision {
    let is_final = judgement.findings.iter().any(|it| it.level == Verdict::Deny && !it.overridable);
    if is_final || !judgement.verdict.stops() {
        return Decision { answer: without_request(judgement), request: None, problem: None };
    }
    Stop { attempt, judgement }.decide(route, survey::survey(attempt.cases, copy))
}

impl Stop<'_> {
    fn decide(&self, route: Route, mut stake: Stake) -> Decision {
        let Self { attempt: Attempt { incoming, payload, policy, machine, .. }, judgement } = *self;
        let channel = match (judgement.verdict, route) {
            (Verdict::Deny, _) => Some(Channel::Denied),
            (_, Route::Park(_)) => Some(Channel::Deferred),
            (_, Route::Relay) => Some(Channel::Relayed),
            (_, Route::Report) => Some(Channel::Reported),
            (_, Route::Prompt | Route::Nobody) => None,
        };
        // The copy for a denied call is made only once the denial is overridden.
        stake.is_copied.take_if(|_| judgement.verdict == Verdict::Deny);
        let secrets = &self.attempt.cases.strictest.secrets;
        stake.lists.iter_mut().flat_map(|list| &mut list.items).for_each(|item| *item = secrets.redact(item));
        let subject = incoming.subject(payload, &judgement.findings);
        let subject = Subject { stake: Some(stake.clone()), ..without_secrets(subject, secrets).shortened() };
        let store = LedgerFile::new(machine);
        let call_id = incoming.session.call_id.as_deref();
        let outcome = store.update(|ledger| ledger.settle(&subject, call_id, channel, store.now));
        let mut problem = outcome.as_ref().err().map(|error| format!("approvals do not work: {error:#}"));

        let reason = judgement.reason();
        let (answer, request) = match outcome {
            Ok(Outcome::Granted(request)) => {
                (Answer::Allow(format!("sekisho: {}", request.decision_in_words())), Some(request))
            }
            Ok(Outcome::Refused(request)) => (Answer::Deny(refusal(&request, store.now)), Some(request)),
            Ok(Outcome::Waits(request)) => (self.hold(&request, route, reason), Some(request)),
            Ok(Outcome::Filed { request, earlier }) => {
                if let Some(command) = policy.notify.as_ref().filter(|_| request.channel != Channel::Denied) {
                    let started = notify::notify(command, &request, machine);
                    problem = started.err().map(|error| format!("`notify` could not be started: {error}"));
                }
                let earlier = earlier.map(|earlier| format!("\nEarlier: {}", earlier.decision_in_words()));
                (self.hold(&request, route, reason + &earlier.unwrap_or_default()), Some(request))
            }
            _ if judgement.verdict == Verdict::Deny => (Answer::Deny(reason), None),
            _ if route == Route::Prompt => {
                let advice =
                    format!("{reason}\nThe user was asked. That advice holds only if the call did not run.");
                (Answer::Ask { question: self.question(&stake), advice }, None)
            }
            // A run that paused now would wait for a decision that nobody can give.
            unfiled => {
                let cause = match unfiled {
                    Err(error) if channel.is_some() => format!("no request could be filed: {error:#}"),
                    _ => "nobody can be asked here".into(),
                };
                let next = format!("This needs a person's approval, and {cause}. Stop and report it.");
                (Answer::Deny(format!("{reason}\n{next}")), None)
            }
        };
        Decision { answer, request: request.map(|request| request.id()), problem }
    }

    /// The answer to a call whose request is on file.
    fn hold(&self, request: &Request, route: Route, reason: String) -> Answer {
        match (request.channel, route) {
            (Channel::Denied, _) => Answer::Deny(format!(
                "{reason}\nOnly a person can let it through, once, with `sekisho approve --override {}`.",
                request.id()
            )),
            (_, Route::Park(parking)) => {
                Answer::Defer(parking, format!("{reason}\nA person decides with {}.", request.commands()))
            }
            _ => Answer::Deny(format!("{reason}\n{}", self.attempt.incoming.host.hand_up(request))),
        }
    }

    /// What the person reads at the host's prompt: what is at stake, and how not to be asked again.
    fn question(&self, stake: &Stake) -> String {
        let mut lines = vec![self.judgement.grounds()];
        lines.extend(stake.lines(LISTED));
        let branches = Pushes::of(self.attempt.cases)
            .names()
            .filter(|_| self.judgement.rules().contains(&answers::RULE));
        lines.extend(
            branches.map(|names| format!("A yes also covers later pushes to {names} in this session.")),
        );
        lines.extend(log::remedies(self.judgement).first().map(|remedy| match remedy {
            Remedy::File { .. } => "To stop being asked about this, see `sekisho log --summary`.".into(),
            _ => "To stop being asked about this, run `sekisho permit --last` in a shell of your own.".into(),
        }));
        lines.join("\n")
    }
}

/// A request holds no secret. Its fingerprint still binds a grant to the exact call.
pub fn without_secrets(mut subject: Subject, secrets: &Secrets) -> Subject {
    subject.call = log::in_request(&subject.call, secrets);
    subject.detail = subject.detail.map(|detail| secrets.redact(&detail));
    subject.findings.iter_mut().for_each(|it| it.reason = log::in_request(&it.reason, secrets));
    subject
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
    let store = LedgerFile::new(machine);
    let session = &incoming.session;
    let actor =
        format!("{} {}", session.id.as_deref().unwrap_or_default(), incoming.actor.id().unwrap_or_default());
    store.update(|ledger| ledger.invite_retry(&actor, session.call_id.as_deref(), store.now)).unwrap_or(false)
}
