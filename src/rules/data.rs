//! Destroying what is in a database.

use std::path::Path;

use super::Review;
use crate::catalogue::{irreversible, loss};
use crate::policy::Listed;
use crate::vocabulary::{Effect, Extent, Store};
use crate::workspace::{is_named_for_tests, is_output};

pub fn check(review: &mut Review, effect: &Effect) {
    let Effect::Data { what, extent, store } = effect else { return };
    match (store, extent) {
        (Store::Server, Extent::Whole) => {
            review.meets(&irreversible::DROP_DATA, &format!("{what} on a server"))
        }
        (Store::Server, _) => review.meets(&loss::DATA, &format!("{what} on a server")),
        (Store::Transient, _) | (_, Extent::Rows) => {}
        (Store::Local { database }, _) if is_named_for_tests(database) => {}
        (Store::Local { .. }, _) => review.meets(&loss::DATA, &format!("{what} in a local database")),
        (Store::File(file), _) => {
            let workspace = review.workspace;
            let is_for_tests = |path: &Path| {
                path.file_name().is_some_and(|name| is_named_for_tests(&name.to_string_lossy()))
            };
            let is_trifle = |path| {
                review.is_disposable(path)
                    || (is_for_tests(path) && !review.lists(Listed::Precious, path))
                    || is_output(path)
                    || workspace.holds_nothing(path)
                    || workspace.is_committed(path)
            };
            if !file.exact().map(|path| workspace.resolve(path)).as_deref().is_some_and(is_trifle) {
                review.meets(&loss::DATA, &format!("{what} in {}", review.shown(file)));
            }
        }
    }
}
