//! Work on a thread of its own, so that a panic or a hang there is still answered.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::cli::with_stack;
use crate::verdict::Judgement;

/// The result of `work`, or the refusal that takes its place.
pub fn in_time<T: Send + 'static>(
    deadline: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Judgement> {
    let (sender, receiver) = mpsc::sync_channel(1);
    // A thread that cannot start drops its sender, as one that panics does.
    let _ = with_stack().spawn(move || sender.send(work()).is_ok());
    receiver.recv_timeout(deadline).map_err(|error| match error {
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
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_or_a_hang_ends_in_a_refusal() {
        let faults: [(fn(), Duration, &str); 2] = [
            (|| panic!("a bug"), Duration::MAX, "unreadable.internal"),
            (|| std::thread::sleep(Duration::MAX), Duration::ZERO, "unreadable.limit"),
        ];
        for (fault, deadline, rule) in faults {
            assert_eq!(in_time(deadline, fault).unwrap_err().rules(), [rule]);
        }
    }
}
