//! Deleting and overwriting files that exist nowhere else.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Review;
use crate::catalogue::{Rule, loss};
use crate::stakes::{is_many, names_output};
use crate::vocabulary::{Change, Effect, GitChange, Pick, Place, Target};
use crate::workspace::{Concern, Presence, Unknown, Zone, may_be_precious};

const NOT_IN_GIT: &str = ", which git cannot bring back";

pub fn check(review: &mut Review, effect: &Effect) {
    let workspace = review.workspace;
    match effect {
        _ if effect.changed().is_some_and(|target| matches!(target.place, Place::Throwaway(_))) => {}
        Effect::Delete(target) | Effect::DeleteTree(target) => delete(review, effect, target),
        Effect::Write(target, Change::Replace(_) | Change::Rewrite) if target.place != Place::Here => {
            let is_kept = workspace.zone_of(target) != Some(Zone::Temp);
            if is_kept && may_be_precious(&target.spelled()) {
                review.report(
                    &loss::OVERWRITE,
                    &format!("rewrite {}{NOT_IN_GIT}", workspace.described(target)),
                );
            }
        }
        Effect::Write(_, Change::EmptyUnread) => {
            check_work_at_stake(
                review,
                effect,
                &loss::OVERWRITE,
                "empty",
                " before reading it, and git cannot bring it back",
            );
        }
        Effect::Write(..) | Effect::Fill(..) => {
            check_work_at_stake(review, effect, &loss::OVERWRITE, "rewrite", NOT_IN_GIT)
        }
        Effect::Move { from, to }
            if workspace.zone_of(from) == Some(Zone::Outside)
                && workspace.zone_of(to) == Some(Zone::Temp)
                && from.exact().is_some_and(|path| workspace.presence(path) == Presence::Folder) =>
        {
            let what = format!("move {} to a temp folder, where nothing is kept", workspace.described(from));
            review.report(&loss::DELETE_OUTSIDE, &what);
        }
        _ => {}
    }
}

fn delete(review: &mut Review, effect: &Effect, target: &Target) {
    let workspace = review.workspace;
    let is_tree = matches!(effect, Effect::DeleteTree(_));
    let is_wide = is_tree || is_many(target, is_tree);
    let zone = workspace.zone_of(target);
    let shown = workspace.described(target);
    let may_matter = || (is_wide || may_be_precious(&target.spelled())) && !names_output(target);
    match zone {
        _ if target.place != Place::Here => {
            let matters = may_matter() || (target.place == Place::Remote && !names_output(target));
            if matters && zone != Some(Zone::Temp) {
                review.report(&loss::DELETE_OUTSIDE, &format!("delete {shown}"));
            }
        }
        None if may_matter() => {
            review.report(&loss::UNKNOWN_TARGET, &format!("delete {shown}, which could be anywhere"));
        }
        None => {}
        Some(Zone::Project | Zone::Temp) if !is_wide && !target.is_known() => {}
        Some(Zone::Project | Zone::Temp) => {
            check_work_at_stake(review, effect, &loss::DELETE, "delete", NOT_IN_GIT)
        }
        Some(_) if is_tree || matches!(target.pick, Pick::Found(_)) => {
            let path = workspace.resolve_name(&target.spelled());
            let is_link = target.pick == Pick::Itself && workspace.resolve_name(&target.path).is_symlink();
            let is_harmless = review.stakes.worth.is_disposable(&path)
                || review.stakes.past.made(&target.spelled())
                || (is_link && workspace.zone(&path) == Zone::Project);
            if !is_harmless && review.would_stop(&loss::DELETE_OUTSIDE) {
                // A folder outside the project asks even if nothing in it looks like work.
                let what = format!("delete {shown}, outside the project");
                match workspace.limited(2_000, || review.stakes.lost_to(effect)) {
                    Ok(files)
                        if !files.is_empty() || workspace.presence(&target.path) == Presence::Absent =>
                    {
                        review.report_loss(&loss::DELETE_OUTSIDE, &what, files, is_sweep(review, effect))
                    }
                    _ => review.report(&loss::DELETE_OUTSIDE, &what),
                }
            }
        }
        Some(_) => {
            check_work_at_stake(review, effect, &loss::DELETE_OUTSIDE, "delete", ", outside the project")
        }
    }
}

/// Reports a rule if the effect puts more at stake than ordinary editing does, or if it may. The message is the
/// `verb`, the files, and the `ending`.
pub fn check_work_at_stake(review: &mut Review, effect: &Effect, rule: &Rule, verb: &str, ending: &str) {
    if !review.would_stop(rule) {
        return;
    }
    match review.stakes.lost_to(effect) {
        Ok(files) if files.is_empty() => {}
        Ok(files) => {
            let what = format!("{verb} {}{ending}", review.workspace.listed(files.iter()));
            review.report_loss(rule, &what, files, is_sweep(review, effect));
        }
        // Nearly every program writes files that it does not name, so that is no reason to stop one.
        Err(Unknown::Unseen) if matches!(effect, Effect::Write(..) | Effect::Fill(..)) => {}
        // `find . -name '*.pyc' -delete` passes even if it cannot be followed. All work is then copied first.
        Err(_)
            if effect.changed().is_some_and(|it| matches!(it.pick, Pick::Found(_)) && names_output(it)) => {}
        Err(cause) => {
            let what = match effect.changed().map(|target| review.workspace.described(target)) {
                Some(shown) => {
                    format!("{verb} {shown}, and sekisho cannot tell whether it could be brought back{cause}")
                }
                None => {
                    format!("{verb} files, and sekisho cannot tell whether they could be brought back{cause}")
                }
            };
            review.report(rule, &what);
        }
    }
}

/// Reports an effect that destroys work as ordinary editing does, if the copy is `lacking` that work.
pub fn check_lack_of_copy(review: &mut Review, effect: &Effect, lacking: &BTreeMap<PathBuf, String>) {
    if effect.only_reads() {
        return;
    }
    let mut work = review.stakes.at_stake(effect).unwrap_or_default();
    work.retain(|it| {
        it.concern == Concern::Routine && lacking.contains_key(&it.path) && review.stakes.needs_copy(it)
    });
    let Some(why) = work.first().and_then(|first| lacking.get(&first.path)) else { return };
    let files = Vec::from_iter(work.iter().map(|it| &it.path).filter(|it| lacking.get(*it) == Some(why)));
    let (verb, destination) = match effect {
        Effect::Write(..) | Effect::Fill(..) => ("overwrite", ""),
        Effect::Move { .. } => ("move", " to a place that may be cleared"),
        Effect::Data { .. } => ("delete rows in", ""),
        _ => ("delete", ""),
    };
    let files = review.workspace.listed_with_cause(&files, why);
    review
        .report(&loss::NO_COPY, &format!("{verb} work of which no copy could be kept{destination}: {files}"));
}

/// Whether an effect takes whatever is in its folder or its checkout, rather than files that it names.
fn is_sweep(review: &Review, effect: &Effect) -> bool {
    let workspace = review.workspace;
    let sweeps = |target: &Target| {
        let path = workspace.resolve(&target.path);
        let is_here = review
            .step
            .folder
            .as_ref()
            .is_some_and(|folder| workspace.resolve(&folder.path).starts_with(&path));
        let takes_all = match &target.pick {
            Pick::Itself => true,
            Pick::Glob(pattern) => !pattern.contains(char::is_alphanumeric),
            Pick::Found(search) => !search.names().iter().any(|name| name.contains(char::is_alphanumeric)),
        };
        !target.is_known() || (takes_all && (is_here || workspace.project() == Some(&path)))
    };
    match effect {
        Effect::Git { change: GitChange::Discard { paths, .. } | GitChange::Clean { paths, .. }, .. } => {
            paths.only.as_ref().is_none_or(|only| only.iter().any(sweeps))
        }
        Effect::Git {
            change: GitChange::Checkout { path, .. } | GitChange::RemoveWorktree { path, .. },
            ..
        } => sweeps(path),
        _ => effect.changed().is_none_or(sweeps),
    }
}
