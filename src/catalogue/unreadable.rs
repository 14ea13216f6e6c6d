//! Calls that could not be judged.

use super::{ASKS, DENIES, Rule};

pub const RULES: &[Rule] = &[SYNTAX, LIMIT, PAYLOAD, INTERNAL, POLICY];

pub const SYNTAX: Rule = Rule {
    id: "unreadable.syntax",
    covers: "A command that is neither valid bash nor everyday zsh.",
    instead: "fix the command and try again.",
    stops: "echo 'unclosed\n if true; then ls",
    ..DENIES
};

pub const LIMIT: Rule = Rule {
    id: "unreadable.limit",
    covers: "A call that is too large, too deeply nested or too slow to judge.",
    instead: "split it into smaller calls.",
    ..DENIES
};

pub const PAYLOAD: Rule = Rule {
    id: "unreadable.payload",
    covers: "A message from the host that is empty or malformed.",
    instead: "stop and tell the user.",
    ..DENIES
};

pub const INTERNAL: Rule = Rule {
    id: "unreadable.internal",
    covers: "An error inside the guard.",
    instead: "stop and tell the user.",
    ..DENIES
};

pub const POLICY: Rule = Rule {
    id: "unreadable.policy",
    covers: "Any call that would have passed, while a policy has a mistake and no earlier good version to fall back on.",
    instead: "ask the user to fix the policy.",
    ..ASKS
};
