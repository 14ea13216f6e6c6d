//! `sekisho hook`: answers one event of a host. A host runs the call when its hook crashes or hangs,
//! so every way in which this can go wrong ends in a refusal.

mod deadline;
mod input;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::OnceLock;

use anyhow::Result;
use clap::ValueEnum;
use serde_json::Value;

use crate::guard;
use crate::host::answer::{Answer, Attendance, Reply};
use crate::host::{Can, Event, Host};
use crate::log::{self, Entry};
use crate::plumbing::{Machine, deadline::Stage};
use crate::policy::Policy;
use crate::settle::{self, Attempt, Briefing, Settled, may_retry};
use crate::store::Pause;
use crate::vocabulary::Judgement;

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
    crate::plumbing::deadline::start();
    deadline::watch(Stage::Answer.span(), move |refusal| refuse(args.host, refusal, &copy));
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
    let Settled { answer, notices, has_stored } =
        guard::consider(&incoming, &policy, machine, |judgement, cases| {
            let attempt = Attempt {
                incoming: &incoming,
                payload: &payload,
                attendance: args.session,
                cases,
                policy: &policy,
                machine,
            };
            settle::settle(attempt, &judgement, &|answer, notices| {
                deadline::fall_back_on(host.reply(&payload, answer, notices))
            })
        });
    let reply = host.reply(&payload, &answer, &notices);
    Ok(if has_stored { tidy_after(reply, &policy, Pause::BeforeCall, machine) } else { reply })
}

/// However long pruning takes, it changes no answer.
fn tidy_after(reply: Reply, policy: &Policy, pause: Pause, machine: &Machine) -> Reply {
    deadline::fall_back_on(reply.clone());
    settle::tidy(policy, pause, machine);
    reply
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
    let _ = wait.recv_timeout(Stage::Answer.span() / 10);
    host.reply(&Value::Null, &answer, &[])
}

/// Answers an event that only carries news. Nothing means that there is nothing to say.
fn hear(Args { host, session }: Args, event: Event, payload: &Value, machine: &Machine) -> Option<Reply> {
    let of_host = || host.hear(payload, session, machine);
    let silence = || host.reply(payload, &Answer::Pass, &[]);
    match event {
        // Where the host has refused a call that the guard would let through, the agent may try again.
        Event::Refused => {
            let call = host.read(payload, machine).ok()?;
            let policy = Policy::load(machine, call.session.start.as_deref());
            let is_invited =
                !guard::judge(&call, &policy, machine).verdict.stops() && may_retry(&call, machine);
            host.invite_retry(payload).filter(|_| is_invited)
        }
        Event::Finished => {
            let Some((notice, policy)) =
                host.read(payload, machine).ok().and_then(|it| settle::after_call(&it, machine))
            else {
                return of_host();
            };
            let told = notice
                .filter(|_| host.can(Can::Report))
                .map(|notice| host.tell(payload, &format!("sekisho: {notice}")));
            Some(tidy_after(
                told.or_else(of_host).unwrap_or_else(silence),
                &policy,
                Pause::AfterCall,
                machine,
            ))
        }
        _ => {
            let Some(news) = host.news(payload, machine) else { return of_host() };
            let policy = Policy::load(machine, news.session.start.as_deref());
            let Briefing { for_model, for_person } =
                settle::hear_of_turn(host, event, &news, &policy, machine);
            let context = Vec::from_iter(for_model.iter().map(|line| format!("sekisho: {line}"))).join("\n");
            let briefed = || (!context.is_empty()).then(|| host.brief(payload, &context)).flatten();
            let reply =
                of_host().or_else(briefed).unwrap_or_else(|| host.reply(payload, &Answer::Pass, &for_person));
            Some(if event == Event::TurnEnded {
                tidy_after(reply, &policy, Pause::Idle, machine)
            } else {
                reply
            })
        }
    }
}
