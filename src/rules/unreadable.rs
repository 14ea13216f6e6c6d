//! Calls that could not be judged.

use super::{ASKS, Case, DENIES, Rule};
use crate::call::Action;
use crate::shell::Error;
use crate::text;
use crate::verdict::Finding;

pub const RULES: &[&Rule] = &[&SYNTAX, &LIMIT, &PAYLOAD, &INTERNAL, &BROKEN_POLICY];

const SYNTAX: Rule = Rule {
    id: "unreadable.syntax",
    covers: "A command that is neither valid bash nor everyday zsh.",
    instead: "mend the command and try again.",
    stops: "echo 'unclosed\n if true; then ls",
    ..DENIES
};

const LIMIT: Rule = Rule {
    id: "unreadable.limit",
    covers: "A call that is too large, too deeply nested or too slow to judge.",
    instead: "split it into smaller calls.",
    ..DENIES
};

const PAYLOAD: Rule = Rule {
    id: "unreadable.payload",
    covers: "A payload that is empty or malformed.",
    instead: "stop and tell the user.",
    ..DENIES
};

const INTERNAL: Rule = Rule {
    id: "unreadable.internal",
    covers: "An error inside the guard.",
    instead: "stop and tell the user.",
    ..DENIES
};

pub const BROKEN_POLICY: Rule = Rule {
    id: "unreadable.policy",
    covers: "Any call that would have passed, while a policy has a mistake and no good version to stand in.",
    instead: "ask the user to mend the policy.",
    ..ASKS
};

pub fn check(case: &Case, error: Option<&Error>, passes: bool) -> Option<Finding> {
    let command = if let Action::Shell(command) = &case.call.action { command.as_str() } else { "" };
    let (rule, span, reason) = match (error, &case.profile.policy.gap) {
        (Some(Error::Syntax { message, at }), _) => {
            let at = command.floor_char_boundary(*at);
            let line = command[..at].matches('\n').count() + 1;
            let end = command[at..].find('\n').map_or(command.len(), |length| at + length);
            (
                &SYNTAX,
                Some(at..end),
                format!("the command has a syntax error on line {line}: {}", text::line(message, 200)),
            )
        }
        (Some(Error::Limit(limit)), _) => {
            (&LIMIT, None, format!("the call cannot be judged, because {limit}"))
        }
        (None, Some(mistake)) if passes => {
            (&BROKEN_POLICY, None, format!("the policy has a mistake: {mistake}"))
        }
        (None, _) => return None,
    };
    let piece = text::line(span.clone().map_or("", |span| &command[span]), 100);
    let level = case.profile.level(rule.id, rule.level).0.max(rule.level);
    Some(Finding {
        rule: rule.id.into(),
        level,
        piece,
        span,
        reason,
        instead: rule.instead.into(),
        overridable: false,
    })
}
