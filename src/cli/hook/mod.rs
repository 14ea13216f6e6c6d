//! `sekisho hook`: answers one event of a host. A host runs the call when its hook crashes or hangs,
//! so every way in which this can go wrong ends in a refusal.

mod deadline;
mod input;
mod settle;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use serde_json::Value;

use self::settle::{Settled, may_retry, settle};
use crate::guard;
use crate::host::Host;
use crate::host::answer::{Answer, Attendance, Reply, Route};
use crate::log::{self, Entry};
use crate::plumbing::Machine;
use crate::policy::Policy;
use crate::vocabulary::{Judgement, Verdict};

/// Half of the timeout that is registered with the host.
const DEADLINE: Duration = Duration::from_secs(5);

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

/// Raised for an event that only carries news, which nothing may block.
static IS_NEWS: AtomicBool = AtomicBool::new(false);

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let copy = machine.clone();
    deadline::watch(DEADLINE, move |refusal| refuse(args.host, refusal, &copy));
    deadline::deliver(&respond(args, machine).unwrap_or_else(|refusal| refuse(args.host, &refusal, machine)))
}

fn respond(args: Args, machine: &Machine) -> Result<Reply, Judgement> {
    let host = args.host;
    let payload = input::read(io::stdin().lock());
    IS_NEWS.store(host.is_news(payload.as_ref().unwrap_or_else(|unread| &unread.head)), Ordering::Relaxed);
    let payload = payload.map_err(|unread| unread.refusal)?;
    let Some(incoming) = host.read(&payload, machine).map_err(input::malformed)? else {
        return Ok(hear(args, &payload, machine));
    };

    let policy = Policy::load(machine, incoming.session.start.as_deref());
    let judgement = guard::judge(&incoming, &policy, machine);
    policy.remember(machine);

    let route = match judgement.verdict {
        Verdict::Ask => incoming.route(&payload, args.session, &policy, machine),
        _ => Route::Nobody,
    };
    let Settled { answer, request, problem } = settle(&incoming, &payload, &judgement, route, machine);
    if answer != Answer::Pass {
        log::append(&Entry::new(Some(&incoming), host, &judgement, &answer, request), machine);
    }
    let notices: Vec<String> = judgement.notices.into_iter().chain(problem).collect();
    Ok(host.reply(&payload, &answer, &notices))
}

/// Answers a call that could not be judged.
fn refuse(host: Host, refusal: &Judgement, machine: &Machine) -> Reply {
    if IS_NEWS.load(Ordering::Relaxed) {
        return Reply::default();
    }
    let answer = Answer::Deny(refusal.reason());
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
fn hear(Args { host, session }: Args, payload: &Value, machine: &Machine) -> Reply {
    let Some(refused) = host.refused_call(payload, machine) else {
        return host.hear(payload, session, machine);
    };
    let policy = Policy::load(machine, refused.session.start.as_deref());
    let invited = !guard::judge(&refused, &policy, machine).verdict.stops() && may_retry(&refused, machine);
    if invited { host.invite_retry(payload) } else { Reply::default() }
}
