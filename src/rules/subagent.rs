//! What a subagent may not do to those who work beside it.

use std::path::Path;

use super::{ASKS, DENIES, Review, Rule};
use crate::charter::Worktree;
use crate::effect::{Effect, GitChange};
use crate::target::{Place, Target};
use crate::workspace::Zone;

pub const RULES: &[&Rule] = &[&MOVE_TREE, &WRITE_OUTSIDE];

const MOVE_TREE: Rule = Rule {
    id: "subagent.move-tree",
    covers: "A subagent's stash, branch switch, reset to a commit or rebase in the checkout that it shares with others.",
    instead: "read other versions with `git show REV:FILE`, or work in a checkout of your own: `git worktree add /tmp/NAME REV`.",
    agent: Some("general-purpose"),
    stops: "git stash\n git checkout feature\n git rebase main",
    passes: "git show feature:README.md\n git worktree add /tmp/base HEAD && cd /tmp/base && git checkout feature",
    ..DENIES
};

const WRITE_OUTSIDE: Rule = Rule {
    id: "subagent.write-outside",
    covers: "A subagent's write outside the project and the temp folders, or in the main checkout if it has its own worktree.",
    instead: "write it in the project or a temp folder, and say in your report where it should go.",
    agent: Some("general-purpose"),
    stops: "echo done > ~/report.txt\n Edit(../other-project/main.py)",
    passes: "echo done > /tmp/report.txt",
    ..ASKS
};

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
            review.meets(&WRITE_OUTSIDE, &what);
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
                review.meets(&MOVE_TREE, "move the checkout that other agents are working in");
            }
        }
        (_, Some(target))
            if target.place == Place::Here
                && matches!(review.zone(target), Some(Zone::Outside | Zone::System))
                && !review.is_scratch(effect)
                && !review.history.is_new_checkout(target, review.workspace)
                && !review.is_disposable(&review.workspace.resolve(&target.spelled())) =>
        {
            review.meets(&WRITE_OUTSIDE, &format!("change {}, outside the project", review.shown(target)));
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
