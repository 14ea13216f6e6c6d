//! Starting a prompt, in a host where what the agent types into it reaches no hook.

use super::Review;
use crate::catalogue::guard;
use crate::programs;

pub fn check(review: &mut Review) {
    let step = review.step;
    let may_be_typed_into = review.case.charter.has_open_terminal && !step.has_input && !step.is_skipped;
    if may_be_typed_into && programs::waits_for_commands(&step.words) {
        review.report(
            &guard::OPEN_TERMINAL,
            "wait for typed commands, and sekisho cannot check those in this host",
        );
    }
}
