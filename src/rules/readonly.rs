//! Actors that may only read, or only write in some places.

use super::Review;
use crate::catalogue::{Rule, declared, readonly};
use crate::policy::Limit;
use crate::vocabulary::{Effect, GitChange, Place, Target, Verdict};

pub fn check(review: &mut Review) {
    for (limit, exceptions) in review.limits.iter().zip(review.exceptions) {
        if exceptions.contains(&review.stakes.past.now.step) {
            continue;
        }
        for effect in &review.step.effects {
            let Some((rule, what)) = breach(review, limit, effect) else { continue };
            if limit.is_floor {
                let reason = format!("{} would {what}", review.subject());
                review.record(rule.id, Verdict::Deny, reason, rule.instead, false, &|_| None);
            } else {
                review.report(rule, &what);
            }
        }
    }
}

/// The rule that an effect breaks under a limit, and what the effect would do.
fn breach(review: &Review, limit: &Limit, effect: &Effect) -> Option<(&'static Rule, String)> {
    let places: Vec<_> = limit.write.iter().flatten().collect();
    let is_allowed = |effect: &Effect| review.case.keeps_to(effect, &places);
    if let Some(target) = effect.changed() {
        let shown = || review.workspace.described(target);
        return if review.case.is_scratch(effect) || is_allowed(effect) {
            None
        } else if limit.read_only {
            Some((&readonly::WRITE, format!("change {}, and this agent is read-only", shown())))
        } else if target.place == Place::Here {
            Some((&declared::WRITE, format!("change {}, where this agent may not write", shown())))
        } else {
            None
        };
    }
    match effect {
        Effect::Git { change: GitChange::Discard { paths, .. } | GitChange::Clean { paths, .. }, .. }
            if !limit.read_only =>
        {
            let may_delete = |path: &Target| is_allowed(&Effect::Delete(path.clone()));
            let stays_inside = paths.only.as_ref().is_some_and(|only| only.iter().all(may_delete));
            (!stays_inside)
                .then(|| (&declared::WRITE, "use git to change files where this agent may not write".into()))
        }
        _ if !limit.read_only || effect.only_reads() || effect.is_remark() => None,
        Effect::Delegate(kind) => {
            let agent = kind.as_deref().unwrap_or("an agent");
            Some((
                &readonly::DELEGATE,
                format!("hand work to {agent}, which can write, and this agent is read-only"),
            ))
        }
        _ => Some((
            &readonly::UNPROVED,
            "run something that may change files, and this agent is read-only".into(),
        )),
    }
}
