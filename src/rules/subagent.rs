//! What a subagent may not do to those who work beside it.

use std::path::Path;

use super::Review;
use crate::catalogue::subagent;
use crate::vocabulary::{Effect, GitChange, Place, Target, Worktree};
use crate::workspace::Zone;

pub fn check(review: &mut Review, effect: &Effect) {
    match (effect, effect.changed()) {
        _ if !review.case.actor.is_subagent() => {}
        (
            Effect::Git {
                folder: target,
                change:
                    GitChange::Stage(..)
                    | GitChange::Commit(_)
                    | GitChange::Stash(..)
                    | GitChange::Discard { .. }
                    | GitChange::Clean { .. },
            },
            _,
        )
        | (_, Some(target))
            if leaves_own_worktree(review, target) && !review.case.is_scratch(effect) =>
        {
            let what = format!(
                "change {} in the main checkout, not in this agent's worktree",
                review.workspace.described(target)
            );
            review.report(&subagent::WRITE_OUTSIDE, &what);
        }
        (Effect::Git { folder, change }, _) => {
            let moves = match change {
                GitChange::Checkout { name, path } => {
                    name != "HEAD" && !review.stakes.checks_out_files(folder, name, path)
                }
                other => matches!(other, GitChange::ChangeTree | GitChange::Switch(_)),
            };
            if moves && is_shared(review, folder) && !review.stakes.past.is_new_checkout(folder) {
                review.report(
                    &subagent::MOVE_TREE,
                    "change the branch or the files of the checkout that other agents are working in",
                );
            }
        }
        (_, Some(target))
            if target.place == Place::Here
                && matches!(review.workspace.zone_of(target), Some(Zone::Outside | Zone::System))
                && !review.case.is_scratch(effect)
                && !review.stakes.past.is_new_checkout(target)
                && !review.stakes.worth.is_disposable(&review.workspace.resolve(&target.spelled())) =>
        {
            review.report(
                &subagent::WRITE_OUTSIDE,
                &format!("change {}, outside the project", review.workspace.described(target)),
            );
        }
        _ => {}
    }
}

/// Whether a folder may be in the checkout where the main agent works.
fn is_shared(review: &Review, folder: &Target) -> bool {
    let workspace = review.workspace;
    let Some((path, project)) = folder.exact().map(|path| workspace.resolve(path)).zip(workspace.project())
    else {
        return folder.place == Place::Here && review.workspace.zone_of(folder) != Some(Zone::Temp);
    };
    let is_in =
        |root: &Path| path.starts_with(root) && workspace.checkout_of(&path).is_none_or(|it| it == root);
    is_in(project)
        || matches!(&review.case.charter.worktree, Some(Worktree::Shared(root)) if is_in(&workspace.resolve(root)))
}

fn leaves_own_worktree(review: &Review, target: &Target) -> bool {
    let Some(Worktree::Own(own)) = &review.case.charter.worktree else { return false };
    if target.place != Place::Here {
        return false;
    }
    let workspace = review.workspace;
    let path = review.workspace.resolve_name(&target.path);
    let is_main =
        |checkout: &Path| workspace.project() == Some(checkout) && checkout != workspace.resolve(own);
    workspace.repository(&path).is_some_and(|it| is_main(&it.root))
        && !review.stakes.worth.is_disposable(&path)
}
