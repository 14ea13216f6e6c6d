//! Work on a thread of its own, so that a panic or a hang there is still answered.

use std::cell::Cell;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::cli::with_stack;
use crate::verdict::Judgement;

thread_local! {
    /// Tells the thread that waits for this one that no result will come.
    static GIVE_UP: Cell<Option<Box<dyn FnOnce()>>> = const { Cell::new(None) };
}

/// For a thread that has panicked. An abort would let the call run, so one that is waited for never goes on.
pub fn give_up() {
    if let Some(give_up) = GIVE_UP.take() {
        give_up();
        loop {
            std::thread::park();
        }
    }
}

/// The result of `work`, or the refusal that takes its place.
pub fn in_time<T: Send + 'static>(
    deadline: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Judgement> {
    let (sender, receiver) = mpsc::sync_channel(1);
    // A thread that cannot start drops its sender.
    let _ = with_stack().spawn(move || {
        let alarm = sender.clone();
        GIVE_UP.set(Some(Box::new(move || drop(alarm.send(None)))));
        sender.send(Some(work())).is_ok()
    });
    receiver.recv_timeout(deadline).and_then(|result| result.ok_or(RecvTimeoutError::Disconnected)).map_err(
        |error| match error {
            RecvTimeoutError::Timeout => Judgement::unreadable(
                "unreadable.limit",
                format!("the call could not be read and judged within {deadline:?}"),
                "split it into smaller calls. If a simple call is refused too, stop and tell the user.",
            ),
            RecvTimeoutError::Disconnected => Judgement::unreadable(
                "unreadable.internal",
                "an internal error kept the call from being judged".into(),
                "stop and tell the user, so that they can report the call that caused it.",
            ),
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_or_a_hang_ends_in_a_refusal() {
        let faults: [(fn(), Duration, &str); 3] = [
            (give_up, Duration::MAX, "unreadable.internal"),
            (|| panic!("a bug"), Duration::MAX, "unreadable.internal"),
            (|| std::thread::sleep(Duration::MAX), Duration::ZERO, "unreadable.limit"),
        ];
        for (fault, deadline, rule) in faults {
            assert_eq!(in_time(deadline, fault).unwrap_err().rules(), [rule]);
        }
    }
}
