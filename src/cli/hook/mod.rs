//! `sekisho hook`: answers one event of a host. A host runs the call when its hook crashes or hangs,
//! so every way in which this can go wrong ends in a refusal.

mod input;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;

use crate::guard;
use crate::host::Host;
use crate::host::answer::{Answer, Attendance, Reply, Route};
use crate::machine::Machine;
use crate::policy::Policy;
use crate::verdict::{Judgement, Verdict};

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

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let machine = machine.clone();
    let reply = in_time(args.host, DEADLINE, move |is_news| respond(args, &machine, is_news));
    let delivered = io::stdout().write_all(reply.stdout.as_bytes()).and_then(|()| io::stdout().flush());
    let _ = io::stderr().write_all(reply.stderr.as_bytes());
    // An `ask` that did not arrive would read as a pass.
    Ok(if reply.blocks || (reply.decides && delivered.is_err()) { 2 } else { 0 }.into())
}

fn respond(args: Args, machine: &Machine, is_news: &AtomicBool) -> Result<Reply, Judgement> {
    let host = args.host;
    let payload = input::read(io::stdin().lock());
    is_news.store(host.is_news(payload.as_ref().unwrap_or_else(|unread| &unread.head)), Ordering::Relaxed);
    let payload = payload.map_err(|unread| unread.refusal)?;
    let Some(incoming) = host.read(&payload, machine).map_err(input::malformed)? else {
        return Ok(Reply::default());
    };

    let policy = Policy::load(machine, incoming.session.start.as_deref());
    let judgement = guard::judge(&incoming, &policy, machine);
    policy.remember(machine);

    let reason = judgement.reason();
    let answer = match judgement.verdict {
        Verdict::Pass => Answer::Pass,
        Verdict::Allow => Answer::Allow(reason),
        Verdict::Deny => Answer::Deny(reason),
        Verdict::Ask => match incoming.route(&payload, args.session, &policy, machine) {
            Route::Prompt => Answer::Ask(reason),
            Route::Park(parking) => Answer::Defer(parking, reason),
            _ => Answer::Deny(format!("{reason}\nThis needs a person's approval. Stop and report it.")),
        },
    };
    Ok(host.reply(&payload, &answer, &judgement.notices))
}

/// Does `work` on a thread of its own, so that a panic or a hang there is still answered.
/// It raises the flag for an event that only carries news, which nothing may block.
fn in_time(
    host: Host,
    deadline: Duration,
    work: impl FnOnce(&AtomicBool) -> Result<Reply, Judgement> + Send + 'static,
) -> Reply {
    let is_news = Arc::new(AtomicBool::new(false));
    let (sender, receiver) = mpsc::sync_channel(1);
    let flag = Arc::clone(&is_news);
    // A thread that cannot start drops its sender, as one that panics does.
    let _ = super::with_stack().spawn(move || sender.send(work(&flag)).is_ok());
    let refusal = match receiver.recv_timeout(deadline) {
        Ok(Ok(reply)) => return reply,
        Ok(Err(refusal)) => refusal,
        Err(mpsc::RecvTimeoutError::Timeout) => Judgement::unreadable(
            "unreadable.limit",
            format!("the call could not be read and judged within {deadline:?}"),
            "split it into smaller calls. If a simple call is refused too, stop and tell the user.",
        ),
        Err(mpsc::RecvTimeoutError::Disconnected) => Judgement::unreadable(
            "unreadable.internal",
            "an internal error kept the call from being judged".into(),
            "stop and tell the user, so that they can report the call that caused it.",
        ),
    };
    if is_news.load(Ordering::Relaxed) {
        return Reply::default();
    }
    host.reply(&serde_json::Value::Null, &Answer::Deny(refusal.reason()), &[])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_or_a_hang_refuses_a_call_and_never_blocks_news() {
        let faults: [(fn(), Duration, &str); 2] = [
            (|| panic!("a bug"), Duration::from_secs(60), "[unreadable.internal]"),
            (|| std::thread::sleep(Duration::MAX), Duration::from_millis(500), "[unreadable.limit]"),
        ];
        for (fault, deadline, rule) in faults {
            for news in [false, true] {
                let reply = in_time(Host::Claude, deadline, move |is_news| {
                    is_news.store(news, Ordering::Relaxed);
                    fault();
                    Ok(Reply::default())
                });
                assert_eq!(reply.blocks, !news, "{rule}");
                assert_eq!(reply.stderr.contains(rule), !news, "{rule}");
            }
        }
    }
}
