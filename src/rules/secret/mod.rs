//! Secrets that would reach the model, another file, another machine or a commit.

mod commits;
mod files;
mod served;
mod unmasked;
mod written;

use super::Review;
use crate::vocabulary::Effect;

pub fn check(review: &mut Review, effect: &Effect) {
    let before = review.findings.len();
    files::check(review, effect);
    // A step that is stopped for a secret file needs no second finding for a value in it.
    if review.findings.len() == before && !review.step.is_skipped {
        written::check(review, effect);
        commits::check(review, effect);
        unmasked::check(review, effect);
        served::check(review, effect);
    }
}
