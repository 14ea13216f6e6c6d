//! From a verdict to an answer, by way of what people have decided. Without the state, every stop stands.

mod answers;
mod notify;
mod survey;

use serde_json::Value;

use self::answers::Pushes;
pub use self::answers::{advice, has_run, recall};
pub use self::notify::view;
use crate::approval::{Channel, Outcome, Request, Stake, Status, Store, Subject};
use crate::copies::Coverage;
use crate::host::Incoming;
use crate::host::answer::{Answer, Route};
use crate::log::{self, Entry};
use crate::plumbing::{Machine, time::Time};
use crate::policy::Policy;
use crate::rules::Case;
use crate::vocabulary::{Judgement, Remedy, Verdict};

/// How many items of a list the host's prompt shows.
const LISTED: usize = 5;

/// A call that has been judged.
pub struct Attempt<'a> {
    pub incoming: &'a Incoming,
    pub judgement: &'a Judgement,
    pub cases: &'a [Case<'a>],
    pub policy: &'a Policy,
    pub machine: &'a Machine,
}

pub struct Settled {
    pub answer: Answer,
    /// The id of the request that the call became, or that decided it.
    pub request: Option<String>,
    /// What went wrong, for the person.
    pub problem: Option<String>,
}

impl Attempt<'_> {
    /// `copy` says what the copy holds that was made for the call.
    pub fn settle(&self, payload: &Value, route: Route, copy: &Coverage) -> Settled {
        let judgement = self.judgement;
        let is_final = judgement.findings.iter().any(|it| it.level == Verdict::Deny && !it.overridable);
        let answer = match judgement.verdict {
            Verdict::Pass => Answer::Pass,
            Verdict::Allow => Answer::Allow(judgement.reason()),
            _ if is_final => Answer::Deny(format!("{}\nNo approval can lift this.", judgement.reason())),
            _ => return self.stop(payload, route, survey::survey(self.cases, copy)),
        };
        Settled { answer, request: None, problem: None }
    }

    /// Logs an answer, and notes a question so that its yes can be known.
    pub fn record(&self, answer: &Answer, request: Option<String>) {
        let Self { incoming, judgement, machine, .. } = *self;
        let entry = Entry::new(Some(incoming), incoming.host, judgement, answer, request);
        log::append(&entry, machine);
        if let Answer::Ask { .. } = answer {
            answers::asked(incoming, judgement, Pushes::of(self.cases), entry, machine);
        }
    }

    fn stop(&self, payload: &Value, route: Route, mut stake: Stake) -> Settled {
        let Self { incoming, judgement, machine, .. } = *self;
        let channel = match (judgement.verdict, route) {
            (Verdict::Deny, _) => Some(Channel::Denied),
            (_, Route::Park(_)) => Some(Channel::Deferred),
            (_, Route::Relay) => Some(Channel::Relayed),
            (_, Route::Report) => Some(Channel::Reported),
            (_, Route::Prompt | Route::Nobody) => None,
        };
        // The copy for a denied call is made only once the denial is overridden.
        stake.is_copied.take_if(|_| judgement.verdict == Verdict::Deny);
        let subject =
            Subject { stake: Some(stake.clone()), ..incoming.subject(payload, &judgement.findings) };
        let (store, call_id) = (Store::new(machine), incoming.session.call_id.as_deref());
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
                if let Some(command) =
                    self.policy.notify.as_ref().filter(|_| request.channel != Channel::Denied)
                {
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
        Settled { answer, request: request.map(|request| request.id()), problem }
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
            _ => Answer::Deny(format!("{reason}\n{}", self.incoming.host.hand_up(request))),
        }
    }

    /// What the person reads at the host's prompt: what is at stake, and how not to be asked again.
    fn question(&self, stake: &Stake) -> String {
        let mut lines = vec![self.judgement.grounds()];
        lines.extend(stake.lines(LISTED));
        let branches =
            Pushes::of(self.cases).names().filter(|_| self.judgement.rules().contains(&answers::RULE));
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
