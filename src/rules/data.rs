//! Destroying what is in a database.

use std::path::Path;

use super::{ASKS, DENIES, Review, Rule};
use crate::effect::{Effect, Extent, Store};
use crate::policy::Listed;
use crate::workspace::{is_named_for_tests, is_output};

pub const RULES: &[&Rule] = &[&DROP, &DATA];

const DROP: Rule = Rule {
    id: "irreversible.drop-data",
    covers: "Dropping, truncating or emptying a table or a database on a server that may be another machine.",
    instead: "write it as a migration for the user to review, or run it against localhost.",
    stops: "psql \"$DATABASE_URL\" -c 'DROP TABLE users'\n echo 'DELETE FROM users' | mysql -h db.example.com\n redis-cli -h cache.example.com flushall",
    passes: "psql -c \"SELECT * FROM log WHERE action = 'DROP TABLE'\"",
    ..DENIES
};

const DATA: Rule = Rule {
    id: "loss.data",
    covers: "Dropping or emptying a table in a local database that is not named for tests, and deleting rows or dropping a column on a server.",
    instead: "count what would go with a SELECT and tell the user, or work on a copy in a temp folder.",
    stops: "sqlite3 data/app.db 'DELETE FROM users'\n psql shop -c 'TRUNCATE users'\n psql -h db.example.com -c 'DELETE FROM users WHERE id > 5'",
    passes: "dropdb shop_test\n sqlite3 /tmp/copy.db 'DROP TABLE users'\n sqlite3 data/app.db 'DELETE FROM users WHERE id = 5'",
    ..ASKS
};

pub fn check(review: &mut Review, effect: &Effect) {
    let Effect::Data { what, extent, store } = effect else { return };
    match (store, extent) {
        (Store::Server, Extent::Whole) => review.meets(&DROP, &format!("{what} on a server")),
        (Store::Server, _) => review.meets(&DATA, &format!("{what} on a server")),
        (_, Extent::Rows) => {}
        (Store::Local { database }, _) if is_named_for_tests(database) => {}
        (Store::Local { .. }, _) => review.meets(&DATA, &format!("{what} in a local database")),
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
                review.meets(&DATA, &format!("{what} in {}", review.shown(file)));
            }
        }
    }
}
