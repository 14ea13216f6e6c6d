//! The rules that need no facts: a program's own description says that it meets them.

use super::Review;
use crate::catalogue::{Group, Rule, catastrophe, guard, irreversible, loss, outward, risky};
use crate::vocabulary::{Effect, GitChange, Hazard, Invocation, Subject, Verdict};

pub fn check(review: &mut Review, effect: &Effect) {
    let Effect::Hazard(hazard, what) = effect else { return };
    report_unless_allowed(review, rule_for(*hazard), what);
}

/// Whether an outward rule is about this effect, so that an allow rule in a host's settings can let it through.
pub fn is_outward(effect: &Effect) -> bool {
    match effect {
        Effect::Hazard(hazard, _) => Group::of(rule_for(*hazard).id) == Group::Outward,
        _ => matches!(effect, Effect::Git { change: GitChange::Push(_), .. }),
    }
}

fn rule_for(hazard: Hazard) -> &'static Rule {
    match hazard {
        Hazard::WriteDevice => &catastrophe::DEVICE,
        Hazard::ForkBomb => &catastrophe::FORK_BOMB,
        Hazard::UnguardedHost => &guard::UNGUARDED_HOST,
        Hazard::LoosenGuard => &guard::TAMPER,
        Hazard::ForcePush => &irreversible::FORCE_PUSH,
        Hazard::DeleteRemote => &loss::REMOTE_REF,
        Hazard::DestroyHistory => &loss::GIT_HISTORY,
        Hazard::ResetDatabase => &loss::DATABASE_RESET,
        Hazard::DestroyVolume => &loss::VOLUME,
        Hazard::DestroyResource => &loss::RESOURCE,
        Hazard::DestroySystem => &loss::SYSTEM,
        Hazard::RunDownload => &risky::DOWNLOAD,
        Hazard::RunUnseen => &risky::UNSEEN_CODE,
        Hazard::ForeignShell => &risky::POWERSHELL,
        Hazard::KillByName => &risky::KILL,
        Hazard::Push => &outward::PUSH,
        Hazard::Merge => &outward::MERGE,
        Hazard::Publish => &outward::PUBLISH,
        Hazard::Privilege => &outward::SUDO,
        Hazard::Install => &outward::INSTALL,
    }
}

/// Reports a rule, unless it is an `outward` one and the user's own host settings allow the command, as
/// `Bash(git push *)` does. A policy that sets the rule to ask or deny wins over those settings.
pub fn report_unless_allowed(review: &mut Review, rule: &Rule, what: &str) {
    let is_left_alone_by_policy =
        || review.case.profile.level(rule.id, Verdict::Pass).verdict == Verdict::Pass;
    let is_allowed =
        Group::of(rule.id) == Group::Outward && is_allowed_by_host(review) && is_left_alone_by_policy();
    if !is_allowed {
        review.report(rule, what);
    }
}

fn is_allowed_by_host(review: &Review) -> bool {
    let allows = |subject: &Subject| matches!(subject, Subject::Command(pattern) if pattern.matches(&review.step.line()));
    review.step.invocation == Invocation::Written
        && review.case.charter.allowed.iter().any(|permission| allows(&permission.subject))
}
