//! Deleting and overwriting files that exist nowhere else.

use super::Review;
use crate::catalogue::{Rule, loss};
use crate::stakes::{is_many, names_output};
use crate::vocabulary::{Change, Effect, Pick, Place, Target};
use crate::workspace::{Presence, State, Unknown, Zone, may_be_precious};

const GONE: &str = ", which git cannot bring back";

pub fn check(review: &mut Review, effect: &Effect) {
    let workspace = review.workspace;
    match effect {
        _ if effect.changed().is_some_and(|target| matches!(target.place, Place::Throwaway(_))) => {}
        Effect::Delete(target) | Effect::DeleteTree(target) => delete(review, effect, target),
        Effect::Write(target, Change::Replace(_) | Change::Rewrite) if target.place != Place::Here => {
            if may_be_precious(&target.spelled()) && workspace.zone_of(target) != Some(Zone::Temp) {
                review.meets(&loss::OVERWRITE, &format!("rewrite {}{GONE}", workspace.described(target)));
            }
        }
        Effect::Write(_, Change::EmptyUnread) => {
            weigh(
                review,
                effect,
                &loss::OVERWRITE,
                "empty",
                " before reading it, and git cannot bring it back",
            );
        }
        Effect::Write(..) | Effect::Fill(..) => weigh(review, effect, &loss::OVERWRITE, "rewrite", GONE),
        Effect::Move { from, to }
            if workspace.zone_of(from) == Some(Zone::Outside)
                && workspace.zone_of(to) == Some(Zone::Temp)
                && from.exact().is_some_and(|path| workspace.presence(path) == Presence::Folder) =>
        {
            let what = format!("move {} to a temp folder, where nothing is kept", workspace.described(from));
            review.meets(&loss::DELETE_OUTSIDE, &what);
        }
        _ => {}
    }
}

fn delete(review: &mut Review, effect: &Effect, target: &Target) {
    let (workspace, is_tree) = (review.workspace, matches!(effect, Effect::DeleteTree(_)));
    let is_wide = is_tree || is_many(target, is_tree);
    let (zone, shown) = (workspace.zone_of(target), workspace.described(target));
    let may_matter = || (is_wide || may_be_precious(&target.spelled())) && !names_output(target);
    match zone {
        _ if target.place != Place::Here => {
            let matters = may_matter() || (target.place == Place::Remote && !names_output(target));
            if matters && zone != Some(Zone::Temp) {
                review.meets(&loss::DELETE_OUTSIDE, &format!("delete {shown}"));
            }
        }
        None if may_matter() => {
            review.meets(&loss::UNKNOWN_TARGET, &format!("delete {shown}, which could be anywhere"));
        }
        None => {}
        Some(Zone::Project | Zone::Temp) if !is_wide && !target.is_known() => {}
        Some(Zone::Project | Zone::Temp) => weigh(review, effect, &loss::DELETE, "delete", GONE),
        Some(_) if is_tree || matches!(target.pick, Pick::Found(_)) => {
            let path = workspace.resolve_name(&target.spelled());
            let is_link = target.pick == Pick::Itself && workspace.resolve_name(&target.path).is_symlink();
            let is_harmless = review.stakes.worth.is_disposable(&path)
                || review.stakes.past.made(&target.spelled())
                || (is_link && workspace.zone(&path) == Zone::Project);
            if !is_harmless {
                review.meets(&loss::DELETE_OUTSIDE, &format!("delete {shown}, outside the project"));
            }
        }
        Some(_) => weigh(review, effect, &loss::DELETE_OUTSIDE, "delete", ", outside the project"),
    }
}

/// Meets a rule if the effect puts more at stake than ordinary editing does, or if it may.
pub fn weigh(review: &mut Review, effect: &Effect, rule: &Rule, verb: &str, fate: &str) {
    if !review.would_stop(rule) {
        return;
    }
    let what = match review.stakes.at_stake(effect) {
        Ok(mut work) => {
            work.retain(|work| work.state != State::Routine);
            let names = review.workspace.listed(work.iter().map(|work| &work.path));
            (!work.is_empty()).then(|| format!("{verb} {names}{fate}"))
        }
        // Nearly every program writes files that it does not name, so that is no reason to stop one.
        Err(Unknown::Unseen) if matches!(effect, Effect::Write(..) | Effect::Fill(..)) => None,
        Err(cause) => Some(match effect.changed().map(|target| review.workspace.described(target)) {
            Some(shown) => format!("{verb} {shown}, and nothing proves that it can be had again{cause}"),
            None => format!("{verb} files, and nothing proves that they can be had again{cause}"),
        }),
    };
    if let Some(what) = what {
        review.meets(rule, &what);
    }
}
