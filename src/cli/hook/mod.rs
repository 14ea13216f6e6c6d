//! `sekisho hook`: answers one event of a host. A host runs the call when its hook crashes or hangs,
//! so every way in which this can go wrong ends in a refusal.

mod deadline;
mod input;
mod keep;
mod turn;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use serde_json::Value;

use self::turn::Turn;
use crate::copies::Plan;
use crate::guard;
use crate::host::answer::{Answer, Attendance, Reply, Route};
use crate::host::{Can, Event, Host, Incoming};
use crate::log::{self, Entry};
use crate::plumbing::Machine;
use crate::policy::Policy;
use crate::settle::{self, Attempt, Settled, may_retry};
use crate::vocabulary::{Judgement, Verdict};

/// Half of the timeout that is registered with the host.
const DEADLINE: Duration = Duration::from_secs(5);

/// Whose payload it is, once that has been read.
static SENDER: OnceLock<Host> = OnceLock::new();

/// Answer one hook event, read as JSON from standard input
#[derive(clap::Args, Clone, Copy, Default)]
#[command(
    after_help = r#"Exit code 2 refuses the call, with the reason on stderr. Exit code 0 lets it go on, or carries a JSON answer.

Example:
  echo '{"tool_name":"Bash","tool_input":{"command":"git push"}}' | sekisho hook --session attended"#
)]
pub struct Args {
    /// The host that sends the event
    #[arg(long, value_enum, default_value_t)]
    host: Host,
    /// Whether a person watches the session, in place of what the environment says
    #[arg(long, value_enum)]
    session: Option<Attendance>,
}

impl Args {
    /// The forms in which hosts start the hook, recognised without the cost of building clap's parser.
    pub fn recognise() -> Option<Self> {
        let mut words = std::env::args_os().skip(1);
        let mut args = Self::default();
        match words.next() {
            None if !io::stdin().is_terminal() => {}
            Some(word) if word == "hook" => {}
            _ => return None,
        }
        while let Some(flag) = words.next() {
            match (flag.to_str()?, words.next()?.to_str()?) {
                ("--host", name) => args.host = Host::from_str(name, false).ok()?,
                ("--session", name) => args.session = Some(Attendance::from_str(name, false).ok()?),
                _ => return None,
            }
        }
        Some(args)
    }
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let copy = machine.clone();
    deadline::watch(DEADLINE, move |refusal| refuse(args.host, refusal, &copy));
    deadline::deliver(&respond(args, machine).unwrap_or_else(|refusal| refuse(args.host, &refusal, machine)))
}

fn respond(args: Args, machine: &Machine) -> Result<Reply, Box<Judgement>> {
    let payload = input::read(io::stdin().lock());
    let head = payload.as_ref().unwrap_or_else(|unread| &unread.head);
    let host = *SENDER.get_or_init(|| args.host.sender(head, machine));
    let event = host.event(head);
    // Nothing may block an event that only carries news.
    if event != Event::Question {
        let silence = host.reply(head, &Answer::Pass, &[]);
        deadline::fall_back_on(silence.clone());
        let heard = payload.ok().and_then(|payload| hear(Args { host, ..args }, event, &payload, machine));
        return Ok(heard.unwrap_or(silence));
    }
    let payload = payload.map_err(|unread| unread.refusal)?;
    let incoming = host.read(&payload, machine).map_err(input::malformed)?;

    let policy = deadline::reading_policy(|| Policy::load(machine, incoming.session.start.as_deref()));
    policy.remember(machine);
    Ok(guard::consider(&incoming, &policy, machine, |mut judgement, cases| {
        settle::recall(&incoming, cases, &mut judgement, machine);
        let plan =
            if judgement.verdict == Verdict::Deny { Plan::default() } else { Plan::of_named_files(cases) };
        // A copy that hangs stops only a call that would destroy work without it.
        if !judgement.verdict.stops() && plan.needed.is_empty() {
            let answer = if judgement.verdict == Verdict::Allow {
                Answer::Allow(judgement.reason())
            } else {
                Answer::Pass
            };
            deadline::fall_back_on(host.reply(&payload, &answer, &judgement.notices));
        }
        let leaves_state = judgement.verdict != Verdict::Pass || !plan.is_empty();
        let turn = leaves_state.then(|| Turn::take(&incoming, machine)).flatten();
        let (mut copy, coverage) = keep::before(&incoming, plan, cases, &mut judgement);
        let route = match judgement.verdict {
            Verdict::Ask => incoming.route(&payload, args.session, &policy, machine),
            _ => Route::Nobody,
        };
        let attempt = Attempt { incoming: &incoming, judgement: &judgement, cases, policy: &policy, machine };
        let Settled { mut answer, request, problem } = attempt.settle(&payload, route, &coverage);
        if let (Answer::Allow(_), Some(request), Some(turn)) = (&answer, &request, &turn)
            && host.form(&incoming, &payload, machine).is_some_and(|form| turn.is_surplus(form))
        {
            answer =
                Answer::Deny(format!("sekisho: {request} was approved for one call, and this is a second."));
        }
        if answer != Answer::Pass
            && !turn.as_ref().is_some_and(|turn| turn.repeats(&format!("{} {request:?}", answer.name())))
        {
            attempt.record(&answer, request);
        }
        if judgement.verdict == Verdict::Deny && matches!(answer, Answer::Allow(_)) {
            deadline::fall_back_on(host.reply(&payload, &answer, &judgement.notices));
            (copy, _) = keep::before(&incoming, Plan::of_named_files(cases), cases, &mut judgement);
        }
        let notices: Vec<String> = judgement.notices.into_iter().chain(problem).collect();
        let reply = host.reply(&payload, &answer, &notices);
        // However long pruning takes, it changes no answer.
        deadline::fall_back_on(reply.clone());
        copy.inspect(|copy| copy.prune_store(machine, &policy.keep));
        reply
    }))
}

/// Answers a call that could not be judged.
fn refuse(host: Host, refusal: &Judgement, machine: &Machine) -> Reply {
    if let Some(reply) = deadline::fallback() {
        return reply;
    }
    let (host, answer) = (SENDER.get().copied().unwrap_or(host), Answer::Deny(refusal.reason()));
    let (entry, machine) = (Entry::new(None, host, refusal, &answer, None), machine.clone());
    // The disk may be what hung.
    let (logged, wait) = std::sync::mpsc::channel::<()>();
    let _ = std::thread::Builder::new().spawn(move || {
        log::append(&entry, &machine);
        drop(logged);
    });
    let _ = wait.recv_timeout(DEADLINE / 10);
    host.reply(&Value::Null, &answer, &[])
}

/// Answers news. Where the host refused a call that the guard would let through, the agent may try again.
fn hear(Args { host, session }: Args, event: Event, payload: &Value, machine: &Machine) -> Option<Reply> {
    let call =
        matches!(event, Event::Finished | Event::Refused).then(|| host.read(payload, machine).ok()).flatten();
    if let (Event::Refused, Some(call)) = (event, &call) {
        let policy = Policy::load(machine, call.session.start.as_deref());
        let invited = !guard::judge(call, &policy, machine).verdict.stops() && may_retry(call, machine);
        return host.invite_retry(payload).filter(|_| invited);
    }
    let after = |call: Incoming| {
        settle::has_run(&call, machine);
        let _turn = machine.copies().exists().then(|| Turn::take(&call, machine));
        keep::after(&call, machine)
    };
    match call.and_then(after).filter(|_| host.can(Can::Report)) {
        Some(notice) => Some(host.tell(payload, &format!("sekisho: {notice}"))),
        // A no at the prompt ends the turn, and the host drops the advice that came with the question.
        None => host.hear(payload, session, machine).or_else(|| {
            let news = host.news(payload, machine).filter(|_| event == Event::TurnStarted)?;
            host.brief(payload, &settle::advice(host, &news.session.id?, machine)?)
        }),
    }
}
