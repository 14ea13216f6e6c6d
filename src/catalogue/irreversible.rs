//! What destroys things on another machine, where no copy can be kept.

use super::{DENIES, Rule};

pub const RULES: &[Rule] = &[DROP_DATA, FORCE_PUSH];

pub const DROP_DATA: Rule = Rule {
    id: "irreversible.drop-data",
    covers: "Dropping, truncating or emptying a table or a database on a server that may be another machine.",
    instead: "write it as a migration for the user to review, or run it against localhost.",
    stops: "psql \"$DATABASE_URL\" -c 'DROP TABLE users'\n echo 'DELETE FROM users' | mysql -h db.example.com\n redis-cli -h cache.example.com flushall",
    passes: "psql -c \"SELECT * FROM log WHERE action = 'DROP TABLE'\"",
    ..DENIES
};

pub const FORCE_PUSH: Rule = Rule {
    id: "irreversible.force-push",
    covers: "A push that overwrites whatever the remote has.",
    instead: "use `--force-with-lease` on a branch of your own, or push a new commit.",
    stops: "git push --force\n git push origin +main",
    passes: "git push --force --dry-run\n git commit -m 'Never git push --force'",
    ..DENIES
};
