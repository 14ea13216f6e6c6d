//! Ends the process with an answer, also when the work panics or hangs.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{panic, process, thread};

use crate::host::answer::Reply;
use crate::plumbing::{deadline::Stage, text};
use crate::vocabulary::Judgement;

/// Gives the first reply that any thread comes with, and no other.
pub fn deliver(reply: &Reply) -> ! {
    static FLOOR: Mutex<()> = Mutex::new(());
    let _held = FLOOR.lock();
    let delivered = io::stdout().write_all(reply.stdout.as_bytes()).and_then(|()| io::stdout().flush());
    let _ = io::stderr().write_all(reply.stderr.as_bytes());
    // An `ask` that did not arrive would read as a pass.
    process::exit(if reply.decides && delivered.is_err() { Reply::REFUSAL } else { reply.code }.into())
}

static IS_POLICY_TO_BLAME: AtomicBool = AtomicBool::new(false);

/// If the deadline passes meanwhile, or this takes most of the time, the policy is named as the cause.
pub fn reading_policy<T>(read: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    IS_POLICY_TO_BLAME.store(true, Ordering::Relaxed);
    let policy = read();
    IS_POLICY_TO_BLAME.store(start.elapsed() > Stage::Answer.span() / 2, Ordering::Relaxed);
    policy
}

static FALLBACK: Mutex<Option<Reply>> = Mutex::new(None);

/// From now on, this takes the place of any refusal.
pub fn fall_back_on(reply: Reply) {
    if let Ok(mut fallback) = FALLBACK.lock() {
        *fallback = Some(reply);
    }
}

pub fn fallback() -> Option<Reply> {
    FALLBACK.lock().ok()?.clone()
}

/// From now on, a panic or the passing of the deadline ends in the reply that `refuse` makes.
pub fn watch(deadline: Duration, refuse: impl Fn(&Judgement) -> Reply + Send + Sync + 'static) {
    let refuse = Arc::new(refuse);
    let on_panic = Arc::clone(&refuse);
    let on_time = Arc::clone(&refuse);
    panic::set_hook(Box::new(move |panic| deliver(&on_panic(&internal(panic)))));
    let timer = thread::Builder::new().spawn(move || {
        thread::sleep(deadline);
        let (what, instead) = match IS_POLICY_TO_BLAME.load(Ordering::Relaxed) {
            true => {
                ("the policy could not be read", "stop, and tell the user that the policy needs fewer rules.")
            }
            false => (
                "the call could not be read and judged",
                "split it into smaller calls. If a simple call is refused too, stop and tell the user.",
            ),
        };
        deliver(&on_time(&Judgement::unreadable(
            "unreadable.limit",
            format!("{what} within {deadline:?}"),
            instead,
        )))
    });
    if let Err(cause) = timer {
        deliver(&refuse(&internal(&cause)));
    }
}

fn internal(cause: &dyn std::fmt::Display) -> Judgement {
    let cause = text::line(&cause.to_string(), 200);
    Judgement::unreadable(
        "unreadable.internal",
        format!("an internal error kept the call from being judged: {cause}"),
        "stop and tell the user, so that they can report the call that caused it.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The test runs itself again, to have a process that can end.
    #[test]
    fn a_panic_ends_in_a_refusal() {
        if std::env::var_os("PANIC_NOW").is_some() {
            watch(Duration::from_secs(60), |refusal| Reply {
                stderr: refusal.reason(),
                code: Reply::REFUSAL,
                ..Reply::default()
            });
            panic!("a bug");
        }
        let mut again = process::Command::new(std::env::current_exe().unwrap());
        let output = again.arg("a_panic_ends_in_a_refusal").env("PANIC_NOW", "1").output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains("a bug [unreadable.internal]"));
    }
}
