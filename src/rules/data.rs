//! Destroying what is in a database.

use super::Review;
use crate::catalogue::{irreversible, loss};
use crate::vocabulary::{Database, Effect, Extent};
use crate::workspace::is_named_for_tests;

pub fn check(review: &mut Review, effect: &Effect) {
    let Effect::Data { what, extent, database } = effect else { return };
    match (database, extent) {
        (Database::Production { name, is_server }, _) => {
            let rule =
                if *is_server && *extent == Extent::Whole { &irreversible::DROP_DATA } else { &loss::DATA };
            review.report(rule, &format!("{what} in production ({name})"))
        }
        (Database::Server, Extent::Whole) => {
            review.report(&irreversible::DROP_DATA, &format!("{what} on a server"))
        }
        (Database::Server, _) => review.report(&loss::DATA, &format!("{what} on a server")),
        (Database::Transient, _) | (_, Extent::Rows) => {}
        (Database::Local { name: Some(name) }, _) if is_named_for_tests(name) => {}
        (Database::Local { .. }, _) => review.report(&loss::DATA, &format!("{what} in a local database")),
        (Database::File(file), _) => {
            let what = format!("{what} in {}", review.workspace.described(file));
            match review.stakes.lost_to(effect) {
                Ok(files) if files.is_empty() => {}
                Ok(files) => review.report_loss(&loss::DATA, &what, files, false),
                Err(_) => review.report(&loss::DATA, &what),
            }
        }
    }
}
