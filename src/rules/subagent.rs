//! What a subagent may not do to those who work beside it.

use std::path::Path;

use super::Review;
use crate::catalogue::subagent;
use crate::vocabulary::{Effect, GitChange, Place, Target, Worktree};
use crate::workspace::Zone;

pub fn check(review: &mut Review, effect: &Effect) {
    match (effect, effect.changed()) {
        _ if !review.actor.is_subagent() => {}
        (
            Effect::Git {
                folder: target,
                change:
                    GitChange::Stage { .. }
                    | GitChange::Commit
                    | GitChange::Save { .. }
                    | GitChange::Discard { .. }
                    | GitChange::Clean { .. },
            },
            _,
        )
        | (_, Some(target))
            if leaves_own_worktree(review, target) && !review.is_scratch(effect) =>
        {
            let what =
                format!("change {} in the main checkout, not in this agent's worktree", review.shown(target));
            review.meets(&subagent::WRITE_OUTSIDE, &what);
        }
        (Effect::Git { folder, change }, _) => {
            let moves = match change {
                GitChange::Checkout { name, path } => {
                    name != "HEAD" && !review.checks_out_files(folder, name, path)
                }
                other => matches!(other, GitChange::MoveTree | GitChange::Switch(_)),
            };
            if moves && is_shared(review, folder) && !review.history.is_new_checkout(folder, review.workspace)
            {
                review.meets(&subagent::MOVE_TREE, "move the checkout that other agents are working in");
            }
        }
        (_, Some(target))
            if target.place == Place::Here
                && matches!(review.zone(target), Some(Zone::Outside | Zone::System))
                && !review.is_scratch(effect)
                && !review.history.is_new_checkout(target, review.workspace)
                && !review.is_disposable(&review.workspace.resolve(&target.spelled())) =>
        {
            review.meets(
                &subagent::WRITE_OUTSIDE,
                &format!("change {}, outside the project", review.shown(target)),
            );
        }
        _ => {}
    }
}

/// Whether a folder may be in the checkout where the main agent works.
fn is_shared(review: &Review, folder: &Target) -> bool {
    let workspace = review.workspace;
    let (Some(path), Some(project)) =
        (folder.exact().map(|path| workspace.resolve(path)), workspace.project())
    else {
        return folder.place == Place::Here && review.zone(folder) != Some(Zone::Temp);
    };
    let is_in =
        |root: &Path| path.starts_with(root) && workspace.checkout_of(&path).is_none_or(|it| it == root);
    is_in(project)
        || matches!(&review.charter.worktree, Some(Worktree::Shared(root)) if is_in(&workspace.resolve(root)))
}

fn leaves_own_worktree(review: &Review, target: &Target) -> bool {
    let (Some(Worktree::Own(own)), Place::Here) = (&review.charter.worktree, &target.place) else {
        return false;
    };
    let (workspace, path) = (review.workspace, review.workspace.resolve_name(&target.path));
    let is_main =
        |checkout: &Path| workspace.project() == Some(checkout) && checkout != workspace.resolve(own);
    workspace.repository(&path).is_some_and(|it| is_main(&it.root)) && !review.is_disposable(&path)
}
