//! Destroying what is in a database.

use super::Review;
use crate::catalogue::{irreversible, loss};
use crate::vocabulary::{Effect, Extent, Store};
use crate::workspace::is_named_for_tests;

pub fn check(review: &mut Review, effect: &Effect) {
    let Effect::Data { what, extent, store } = effect else { return };
    match (store, extent) {
        (Store::Server, Extent::Whole) => {
            review.report(&irreversible::DROP_DATA, &format!("{what} on a server"))
        }
        (Store::Server, _) => review.report(&loss::DATA, &format!("{what} on a server")),
        (Store::Transient, _) | (_, Extent::Rows) => {}
        (Store::Local { name: Some(name) }, _) if is_named_for_tests(name) => {}
        (Store::Local { .. }, _) => review.report(&loss::DATA, &format!("{what} in a local database")),
        (Store::File(file), _) => {
            let what = format!("{what} in {}", review.workspace.described(file));
            match review.stakes.lost_to(effect) {
                Ok(files) if files.is_empty() => {}
                Ok(files) => review.report_loss(&loss::DATA, &what, files, false),
                Err(_) => review.report(&loss::DATA, &what),
            }
        }
    }
}
