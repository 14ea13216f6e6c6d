//! The second half of the decision: from a judgement to the answer, by way of the snapshot and of what people have
//! decided. Without the state, every stop stands.

mod afterwards;
mod answers;
mod commits;
pub mod masking;
mod notify;
mod requests;
mod reviewers;
mod site;
mod survey;
mod turns;
mod warnings;

use std::time::{Duration, SystemTime};

use serde_json::Value;

pub use self::afterwards::after_call;
use self::answers::Pushes;
pub use self::notify::view;
use self::requests::Decision;
pub use self::requests::{may_retry, without_secrets};
pub use self::site::{Site, tidy};
pub use self::turns::{Briefing, hear_of_turn};
use crate::copies::{self, Caller, Copy, Coverage, Plan, Recorder};
use crate::host::answer::{Answer, Attendance, Route};
use crate::host::{Can, Host, Incoming, Session};
use crate::log;
use crate::plumbing::{Machine, text, time::milliseconds};
use crate::policy::Policy;
use crate::rules::{Case, Cases};
use crate::store::{Agent, Answered, Author, CallKey, Claim, Entry, Running, SessionKey, Store};
use crate::vocabulary::{Actor, Judgement, Verdict};

/// Within this span, the same answer to the same call is the other registration's.
const ECHO: Duration = Duration::from_secs(30);
/// The calls of one batch are within this many lines of each other.
const BATCH: usize = 500;

/// A call that has been judged.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub incoming: &'a Incoming,
    pub payload: &'a Value,
    /// Whether a person watches the session, if the registration says so.
    pub attendance: Option<Attendance>,
    pub cases: &'a Cases<'a>,
    pub policy: &'a Policy,
    pub machine: &'a Machine,
}

pub struct Settled {
    pub answer: Answer,
    /// What the person should be told, whatever the answer.
    pub notices: Vec<String>,
    /// Something was added to the store.
    pub has_stored: bool,
}

/// Decides what the host is told. `may_stand` hears of an answer that holds even if the rest of the work hangs.
pub fn settle(attempt: Attempt, judged: &Judgement, may_stand: &dyn Fn(&Answer, &[String])) -> Settled {
    let Attempt { incoming, payload, cases, machine, .. } = attempt;
    let judgement = answers::without_remembered_pushes(judged, incoming, cases, machine);
    let mut plan = if judgement.verdict == Verdict::Deny { Plan::default() } else { Plan::of(cases) };
    let mut notices = judgement.notices.clone();
    let may_disturb_others = cases.iter().any(Case::may_disturb_others);
    if judgement.verdict == Verdict::Pass && plan.is_empty() && !may_disturb_others {
        return Settled { answer: Answer::Pass, notices, has_stored: false };
    }
    // A snapshot that hangs stops only a call that would destroy work without it.
    if !judgement.verdict.stops() && plan.needed.is_empty() {
        may_stand(&requests::without_request(&judgement), &notices);
    }

    // Keep what the call may change, and see what that leaves to ask about.
    plan.ask_ahead(cases.strictest.workspace);
    let store = Store::new(machine);
    let key = call_key(incoming);
    let mut claim = store.claim(&key).ok();
    let recorder = Recorder { store: &store, worth: &cases.strictest.worth, session: key.session };
    let is_relied_on = plan.is_relied_on(&judgement);
    let mut copy = keep(&plan, is_relied_on, attempt, recorder, &mut claim);
    let no_copy = Coverage::failed(
        copy.as_ref().and_then(|it| it.as_ref().err()).cloned().unwrap_or("it was not copied".into()),
    );
    let coverage = copy.as_ref().and_then(|it| it.as_ref().ok()).map_or(&no_copy, |copy| &copy.coverage);
    let mut judgement =
        coverage.weigh(&judgement, &plan, cases, Some(&Caller { recorder, id: incoming.actor.id() }));
    if judgement.verdict != Verdict::Deny {
        copies::objection_of_other_sessions(cases, &store, key.session)
            .into_iter()
            .for_each(|stop| judgement.add(stop));
    }

    // Find out what people have decided, or put the call to them.
    let route = match judgement.verdict {
        Verdict::Ask => incoming.route(payload, attempt.attendance, attempt.policy, machine),
        _ => Route::Nobody,
    };
    let Decision { mut answer, request, problem } = requests::decide(attempt, &judgement, route, coverage);
    let earlier =
        Vec::from_iter((answer != Answer::Pass).then(|| earlier_answers(&store, &key)).into_iter().flatten());
    let form = incoming
        .host
        .form(incoming, payload, machine)
        .filter(|_| matches!(answer, Answer::Allow(_)) && request.is_some());
    let is_surplus = form.is_some_and(|form| {
        earlier.iter().filter(|(it, _)| it.granted_form == Some(form.index)).count()
            >= form.registrations.max(1)
    });
    if let (Some(request), true) = (&request, is_surplus) {
        answer = Answer::Deny(format!("sekisho: {request} was approved for one call, and this is a second."));
    }

    // A denied call gets its snapshot only once a person has overridden the denial.
    if judgement.verdict == Verdict::Deny && matches!(answer, Answer::Allow(_)) {
        may_stand(&answer, &notices);
        plan = Plan::of(cases);
        copy = keep(&plan, true, attempt, recorder, &mut claim);
    }
    notices.extend(
        copy.iter().flat_map(|copy| warnings::before_call(copy, key.session, cases.strictest.workspace)),
    );
    notices.extend(problem);

    // Write it down.
    let words = format!("{} {request:?}", answer.name());
    let is_echo = earlier.first().is_some_and(|(it, age)| it.answer == words && *age < ECHO);
    if answer != Answer::Pass {
        let call = (incoming, &cases.strictest.secrets);
        let entry = log::Entry::new(Some(call), incoming.host, &judgement, &answer, request);
        (!is_echo).then(|| log::append(&entry, machine));
        let is_new_question = matches!(answer, Answer::Ask { .. }) && !is_echo;
        let question = is_new_question
            .then(|| answers::asked(incoming, &judgement, Pushes::of(cases), entry, machine))
            .flatten();
        let attempt = key.attempt.clone().unwrap_or_default();
        let answered = Answered {
            call: key.call.clone(),
            attempt,
            answer: words,
            granted_form: form.map(|it| it.index),
            question,
        };
        note_answer(answered, &answer, is_surplus, recorder, &mut claim);
    }
    Settled { answer, notices, has_stored: copy.is_some() }
}

pub fn session_key(host: Host, session: &Session) -> SessionKey {
    SessionKey::new(host.word(), session.id.as_deref())
}

fn call_key(Incoming { host, call, actor, session }: &Incoming) -> CallKey {
    let id = session.call_id.as_deref();
    let is_paired = host.can(Can::PairCalls);
    CallKey::new(session_key(*host, session), actor.id(), id, is_paired, &call.summary())
}

/// Who is at work, as the journal has it.
fn agent(host: Host, session: &Session, actor: &Actor) -> Agent {
    Agent {
        host: host.word().into(),
        session: text::line(session.id.as_deref().unwrap_or_default(), 64),
        id: actor.id().map(Into::into),
        title: text::line(&actor.to_string(), 60),
    }
}

/// Nothing if there is nothing to keep, and else the copy or why there is none. If the call may pass on the
/// strength of the copy, that is first made safe against a power cut.
fn keep(
    plan: &Plan,
    is_relied_on: bool,
    Attempt { incoming, payload, cases, .. }: Attempt,
    recorder: Recorder,
    claim: &mut Option<Claim>,
) -> Option<Result<Copy, String>> {
    let begin = || {
        let mut call =
            text::line(&log::without_secrets(&incoming.call.summary(), &cases.strictest.secrets), 200);
        if incoming.host.runs_in_background(payload) {
            call += " &";
        }
        let author = Author::Agent(agent(incoming.host, &incoming.session, &incoming.actor));
        let mut copy = recorder.begin(plan, author, call, claim.as_ref().and_then(|it| it.running))?;
        claim.as_mut().map_or(Ok(()), |claim| claim.set(copy.running))?;
        if is_relied_on {
            copy.coverage.add_commits(plan, recorder.store);
            (!copy.coverage.kept.is_empty()).then(|| recorder.store.sync()).transpose()?;
        }
        Ok(copy)
    };
    (!plan.is_empty())
        .then(begin)
        .map(|begun| begun.map_err(|error: std::io::Error| format!("the store cannot be written: {error}")))
}

/// What this very call has been told lately, through any registration. The newest comes first, with its age.
fn earlier_answers(store: &Store, key: &CallKey) -> Vec<(Answered, Duration)> {
    let now = milliseconds(SystemTime::now());
    let lines = store.recent_lines_of(key.session).take(if key.attempt.is_some() { BATCH } else { 0 });
    let answer = |line: crate::store::Line| match line.entry {
        Entry::Answered(it) if Some(&it.attempt) == key.attempt.as_ref() => {
            Some((it, Duration::from_millis(now.saturating_sub(line.time))))
        }
        _ => None,
    };
    lines.filter_map(answer).collect()
}

/// Writes an answer into the journal. The end of the call is awaited only if the call may still run,
/// or if it `is_granted_twin`: the second of two equal calls, of which the first runs.
fn note_answer(
    answered: Answered,
    answer: &Answer,
    is_granted_twin: bool,
    recorder: Recorder,
    claim: &mut Option<Claim>,
) {
    let Some(claim) = claim else { return };
    let is_question = answered.question.is_some();
    let is_of_use = !answered.attempt.is_empty() || answered.question.is_some();
    let line =
        is_of_use.then(|| recorder.store.append(recorder.session, Entry::Answered(answered)).ok()).flatten();
    match (answer, claim.running, line) {
        (Answer::Deny(_) | Answer::Defer(..), running, _) if !is_granted_twin => {
            running.and_then(|it| it.id).map(|id| recorder.note_not_run(id));
            claim.end();
        }
        (_, None, Some(line)) if is_question => {
            _ = claim.set(Running { first_line: line.number, ..Running::default() })
        }
        _ => {}
    }
}
