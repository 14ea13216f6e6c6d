//! Actors that may only read, or only write in some places.

use super::Review;
use crate::catalogue::{declared, readonly};
use crate::policy::Limit;
use crate::vocabulary::{Effect, GitChange, Place, Target, Verdict};

pub fn check(review: &mut Review) {
    for limit in review.limits {
        if may_run(review, limit) {
            continue;
        }
        let places: Vec<_> = limit.write.iter().flatten().collect();
        for effect in &review.step.effects {
            let (rule, what) = match (effect, effect.changed()) {
                (_, Some(_)) if review.case.is_scratch(effect) || review.case.keeps_to(effect, &places) => {
                    continue;
                }
                (_, Some(target)) if limit.read_only => {
                    (&readonly::WRITE, format!("change {}", review.workspace.described(target)))
                }
                (_, Some(target)) if target.place == Place::Here => (
                    &declared::WRITE,
                    format!("change {}, where this agent may not write", review.workspace.described(target)),
                ),
                (
                    Effect::Git {
                        change: GitChange::Discard { paths, .. } | GitChange::Clean { paths, .. },
                        ..
                    },
                    _,
                ) if !limit.read_only => {
                    let keeps_to =
                        |path: &Target| review.case.keeps_to(&Effect::Delete(path.clone()), &places);
                    if paths.only.as_ref().is_some_and(|only| only.iter().all(keeps_to)) {
                        continue;
                    }
                    (&declared::WRITE, "change files through git, beyond where this agent may write".into())
                }
                _ if !limit.read_only || effect.only_reads() || effect.is_remark() => {
                    continue;
                }
                (Effect::Delegate(kind), _) => (
                    &readonly::DELEGATE,
                    format!("hand work to {}, which can write", kind.as_deref().unwrap_or("an agent")),
                ),
                _ => (&readonly::UNPROVED, "do something that is not proved to only read".into()),
            };
            if limit.is_floor {
                review.record(
                    rule.id,
                    Verdict::Deny,
                    format!("{} would {what}", review.subject()),
                    rule.instead,
                    false,
                    &|_| None,
                )
            } else {
                review.meets(rule, &what)
            }
        }
    }
}

/// Whether the step, or the one that leads to it, is in the `run` list as it was written.
fn may_run(review: &Review, limit: &Limit) -> bool {
    limit.run.iter().any(|pattern| review.case.named_by(pattern, review.step).is_some())
}
