//! Changing the system's files, who may log in, and the hooks that check commits.

use super::Review;
use crate::catalogue::risky;
use crate::plumbing::Names;
use crate::vocabulary::{Change, Effect, Place};
use crate::workspace::{Zone, is_output};

const LOGINS: Names = Names("*/.ssh/authorized_keys* /etc/sudoers* /etc/passwd /etc/shadow");
const HOOKS: Names = Names(
    "*/.git/hooks */.git/hooks/pre-* */.git/hooks/commit-msg */.husky */.husky/pre-* */.husky/commit-msg",
);

/// Tells whether the effect is on the system's files, so that the rules on losing work need not look at it.
pub fn check(review: &mut Review, effect: &Effect) -> bool {
    let Some(target) = effect.changed().filter(|it| !matches!(it.place, Place::Throwaway(_))) else {
        return false;
    };
    let path = target.spelled();
    let zone = review.workspace.zone_of(target);
    let name = target.spelled_text();
    let shown = || review.workspace.described(target);
    let is_hook = || HOOKS.has(name.trim_end_matches("/*")) && !name.ends_with(".sample");
    let is_system = zone == Some(Zone::System) && target.place != Place::Container && !is_output(&path);
    let (rule, what) = match effect {
        _ if zone == Some(Zone::Temp) => return false,
        Effect::Write(_, Change::Mode { executable: Some(false), .. })
        | Effect::Delete(_)
        | Effect::DeleteTree(_)
        | Effect::Move { .. }
            if is_hook() =>
        {
            review.report(&risky::SKIP_HOOKS, "turn off the repository's git hooks");
            return false;
        }
        Effect::Move { .. } if zone == Some(Zone::System) => {
            (&risky::SYSTEM_FILE, format!("move {} away", shown()))
        }
        Effect::Write(_, Change::Mode { of_tree, .. })
            if is_system || (zone == Some(Zone::Outside) && (*of_tree || path.parent().is_none())) =>
        {
            (&risky::SYSTEM_FILE, format!("change {}", shown()))
        }
        Effect::Write(_, Change::Mode { .. } | Change::MakeFolder) => return false,
        Effect::Write(..) if LOGINS.has(&name) => {
            (&risky::ACCESS, format!("change who can log in, in {}", shown()))
        }
        Effect::Write(..) if is_system => (&risky::SYSTEM_FILE, format!("change {}", shown())),
        _ => return false,
    };
    review.report(rule, &what);
    true
}
