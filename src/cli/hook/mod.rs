//! `sekisho hook`: answers one event of a host. A host runs the call when its hook crashes or hangs,
//! so every way in which this can go wrong ends in a refusal.

mod deadline;
mod input;
mod news;

use std::convert::Infallible;
use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::OnceLock;

use anyhow::Result;
use clap::ValueEnum;
use serde_json::Value;

use crate::guard::TracedCall;
use crate::host::answer::{Answer, Attendance, Reply};
use crate::host::{Event, Host};
use crate::log::{self, Entry};
use crate::plumbing::{Machine, deadline::Stage};
use crate::policy::Policy;
use crate::settle::{self, Attempt, Settled};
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
                ("--host", name) => {
                    args.host = *Host::value_variants().iter().find(|it| it.word() == name)?
                }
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
    let Err(refusal) = respond(args, machine);
    deadline::deliver(&refuse(args.host, &refusal, machine))
}

/// Delivers the reply and exits, without first freeing the trace and the policy. Only a refusal is returned.
fn respond(args: Args, machine: &Machine) -> Result<Infallible, Box<Judgement>> {
    let payload = input::read(io::stdin().lock());
    let head = payload.as_ref().unwrap_or_else(|unread| &unread.head);
    let host = *SENDER.get_or_init(|| args.host.sender(head, machine));
    let event = host.event(head);
    // Nothing may block an event that only carries news.
    if event != Event::Question {
        let silence = host.reply(head, &Answer::Pass, &[]);
        deadline::fall_back_on(silence.clone());
        let heard = match &payload {
            Ok(payload) => news::hear(host, event, payload, args.session, machine),
            Err(unread) if event == Event::Finished => news::withheld(host, &unread.head),
            Err(_) => None,
        };
        deadline::deliver(&heard.unwrap_or(silence));
    }
    let payload = payload.map_err(|unread| unread.refusal)?;
    let incoming = host.read(&payload, machine).map_err(input::malformed)?;

    let policy = deadline::reading_policy(|| Policy::load(machine, incoming.session.start.as_deref()));
    policy.remember(machine);
    let traced = TracedCall::new(&incoming, &policy, machine);
    traced.ask_ahead();
    let (judgement, cases) = traced.judge();
    let attempt = Attempt {
        incoming: &incoming,
        payload: &payload,
        attendance: args.session,
        cases: &cases,
        policy: &policy,
        machine,
    };
    let Settled { answer, notices, has_stored } = settle::settle(attempt, &judgement, &|answer, notices| {
        deadline::fall_back_on(host.reply(&payload, answer, notices))
    });
    let reply = host.reply(&payload, &answer, &notices);
    deadline::fall_back_on(reply.clone());
    cases.strictest.secrets.remember_files();
    let reply = if has_stored { news::tidy_after(reply, &policy, Pause::BeforeCall, machine) } else { reply };
    deadline::deliver(&reply)
}

/// Answers a call that could not be judged.
fn refuse(host: Host, refusal: &Judgement, machine: &Machine) -> Reply {
    if let Some(reply) = deadline::fallback() {
        return reply;
    }
    let host = SENDER.get().copied().unwrap_or(host);
    let answer = Answer::Deny(refusal.reason());
    let entry = Entry::new(None, host, refusal, &answer, None);
    let machine = machine.clone();
    // The disk may be what hung.
    let (logged, wait) = std::sync::mpsc::channel::<()>();
    let _ = std::thread::Builder::new().spawn(move || {
        log::append(&entry, &machine);
        drop(logged);
    });
    let _ = wait.recv_timeout(Stage::Answer.span() / 10);
    host.reply(&Value::Null, &answer, &[])
}
