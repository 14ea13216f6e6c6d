//! Calls that could not be judged.

use super::Case;
use crate::catalogue::unreadable;
use crate::plumbing::text;
use crate::shell::Error;
use crate::vocabulary::{Action, Finding};

pub fn check(case: &Case, error: Option<&Error>, passes: bool) -> Option<Finding> {
    let command = if let Action::Shell(command) = &case.call.action { command.as_str() } else { "" };
    let (rule, span, reason) = match (error, &case.profile.policy.gap) {
        (Some(Error::Syntax { message, at }), _) => {
            let at = command.floor_char_boundary(*at);
            let line = command[..at].matches('\n').count() + 1;
            let end = command[at..].find('\n').map_or(command.len(), |length| at + length);
            (
                &unreadable::SYNTAX,
                Some(at..end),
                format!("the command has a syntax error on line {line}: {}", text::line(message, 200)),
            )
        }
        (Some(Error::Limit(limit)), _) => {
            (&unreadable::LIMIT, None, format!("the call cannot be checked, because {limit}"))
        }
        (None, Some(mistake)) if passes => {
            (&unreadable::POLICY, None, format!("the policy has a mistake: {mistake}"))
        }
        (None, _) => return None,
    };
    let piece = text::line(span.clone().map_or("", |span| &command[span]), 100);
    let level = case.profile.level(rule.id, rule.level).verdict.max(rule.level);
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
