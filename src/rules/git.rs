//! Discarding what git holds, or has not been given yet.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::loss::check_work_at_stake;
use super::{Review, hazards};
use crate::catalogue::{loss, outward, risky};
use crate::plumbing::Names;
use crate::policy::PassesWithCopy;
use crate::vocabulary::{Effect, Force, GitChange, HOLE, Push, Reach, Source, Target};
use crate::workspace::{Known, Repository, Unknown, Zone};

pub fn check(review: &mut Review, effect: &Effect) {
    let Effect::Git { folder, change } = effect else { return };
    let rule = match change {
        GitChange::Checkout { .. }
        | GitChange::Discard { .. }
        | GitChange::DiscardSubmodules(..)
        | GitChange::RemoveWorktree { .. } => {
            return check_work_at_stake(
                review,
                effect,
                &loss::GIT_DISCARD,
                "discard uncommitted changes in",
                "",
            );
        }
        GitChange::Clean { .. } => {
            return check_work_at_stake(review, effect, &loss::GIT_CLEAN, "delete", "");
        }
        GitChange::SkipHooks if review.workspace.zone_of(folder) != Some(Zone::Temp) => {
            return review.report(&risky::SKIP_HOOKS, "skip the repository's git hooks");
        }
        GitChange::Push(push) => return pushes(review, folder, push),
        GitChange::MoveOrDeleteRef { .. } => &loss::GIT_REF,
        GitChange::DropStash(_) => &loss::GIT_STASH,
        GitChange::DestroyHistory | GitChange::PruneLostCommits => &loss::GIT_HISTORY,
        _ => return,
    };
    let Some(checkout) = review.stakes.checkout(folder).transpose().filter(|_| review.would_stop(rule))
    else {
        return;
    };
    let repository = checkout.as_deref().map_err(Clone::clone);
    let what = match change {
        GitChange::MoveOrDeleteRef { name, onto } => {
            let with_unknown_cause = |cause| {
                let shown = name.as_deref().unwrap_or("the current branch");
                Some(format!(
                    "drop the commits of {shown}, and sekisho cannot tell whether another branch has them{cause}"
                ))
            };
            repository
                .and_then(|it| stranded_commits(review, it, name.as_deref(), onto.as_deref()))
                .unwrap_or_else(with_unknown_cause)
        }
        GitChange::DropStash(which) => (!repository.is_ok_and(|it| is_stash_kept(review, it, *which)))
            .then(|| "drop stashed changes".into()),
        _ => Some("destroy history, or the means to recover it".into()),
    };
    // Where no commit is lost, there is nothing for a copy to cover.
    let takes_nothing = |it: &Repository| {
        review.stakes.past.in_git(&it.root).iter().all(|(change, _)| **change == GitChange::PruneLostCommits)
            && it.has_lost_commits() == Ok(false)
    };
    match what {
        Some(what)
            if *change == GitChange::PruneLostCommits
                && review.passes_with_copy(rule) == PassesWithCopy::Always
                && checkout.as_deref().is_ok_and(takes_nothing) =>
        {
            review.report_loss(rule, &what, Vec::new(), true)
        }
        // A snapshot has the commits of every branch, tag and stash. The checkout's `.git` stands for them.
        Some(what)
            if is_in_snapshots(change)
                && let Ok(repository) = &checkout =>
        {
            review.report_loss(rule, &what, vec![repository.root.join(".git")], true)
        }
        Some(what) => review.report(rule, &what),
        None => {}
    }
}

fn is_in_snapshots(change: &GitChange) -> bool {
    let is_branch_or_tag =
        |name: &str| !name.starts_with("refs/") || Names("refs/heads/* refs/tags/*").has(name);
    match change {
        GitChange::MoveOrDeleteRef { name, .. } => {
            name.as_deref().is_none_or(|name| is_branch_or_tag(name) && !name.contains(HOLE))
        }
        change => matches!(change, GitChange::DropStash(_)),
    }
}

pub fn disturbs_others(effect: &Effect) -> bool {
    use GitChange::*;
    matches!(
        effect,
        Effect::Git { change: Stash(..) | Switch(_) | Checkout { .. } | Discard { .. } | Clean { .. }, .. }
    )
}

/// Reports an effect that would take uncommitted files away from another session that is working on them.
pub fn check_others_work(review: &mut Review, effect: &Effect, files: &BTreeMap<PathBuf, String>) {
    let workspace = review.workspace;
    let Effect::Git { folder, change } = effect else { return };
    if !disturbs_others(effect) {
        return;
    }
    let Ok(Some(repository)) = review.stakes.checkout(folder) else { return };
    let state = |file: &Path| {
        let is_here = workspace.checkout_of(file).is_some_and(|root| root == repository.root);
        repository.status().ok().filter(|_| is_here)?.entry_for(file).map(|(_, state)| state)
    };
    let at_stake = review.stakes.at_stake(effect).unwrap_or_default();
    let is_switch = review.stakes.past.switches_to(change).is_some();
    let is_hit = |file: &&PathBuf| match (change, state(file)) {
        (_, None) => false,
        (GitChange::Stash(paths, reach), Some(state)) => {
            state.is_within(*reach) && workspace.covers(paths, file) != Some(false)
        }
        (_, Some(state)) if is_switch => state.is_within(Reach::Untracked),
        _ => at_stake.iter().any(|work| work.path == **file),
    };
    let hit = Vec::from_iter(files.keys().filter(is_hit));
    let Some(session) = hit.first().and_then(|first| files.get(*first)) else { return };
    let verb = match change {
        GitChange::Stash(..) => "stash",
        _ if is_switch => "switch branches under",
        _ => "discard",
    };
    let what =
        format!("{verb} {}, which {session} is still working on", workspace.listed(hit.iter().copied()));
    review.report(&loss::OTHER_SESSION, &what);
}

fn pushes(review: &mut Review, folder: &Target, push: &Push) {
    if push.force == Force::Lease
        && review.would_stop(&loss::LEASE_PUSH)
        && review.stakes.may_land_on_default(folder, push)
    {
        review.report(&loss::LEASE_PUSH, "rewrite the default branch on the remote");
    }
    if !review.is_pushable(folder, push) {
        hazards::report_unless_allowed(review, &outward::PUSH, "send commits to a remote");
    }
}

/// Whether the changes in a stash, or in all of them, are somewhere else too.
fn is_stash_kept(review: &Review, repository: &Repository, which: Option<usize>) -> bool {
    let earlier = review.stakes.past.in_git(&repository.root);
    let latest = earlier.iter().find(|(change, _)| {
        matches!(change, GitChange::Stash(..) | GitChange::ApplyStash(_) | GitChange::PopStash)
            || matches!(change, GitChange::DropStash(_) | GitChange::Discard { .. } | GitChange::Clean { .. })
            || matches!(change, GitChange::Checkout { .. } if review.stakes.past.switches_to(change).is_none())
    });
    let has_stashed = earlier.iter().any(|(change, _)| matches!(change, GitChange::Stash(..)));
    let is_in_patch = |number| {
        review.stakes.past.has_saved(&Source::Stash(number))
            && repository.object(&format!("stash@{{{number}}}^3")) == Ok(None)
    };
    (!has_stashed && repository.object("refs/stash") == Ok(None))
        || which.is_some_and(|number| match latest {
            Some(latest) => *latest == (&GitChange::ApplyStash(which), true),
            None => is_in_patch(number) || repository.has_applied(number) == Ok(true),
        })
}

/// Says which commits deleting or moving a ref would leave on no branch, in words that follow "would". Gives
/// nothing if there are none.
fn stranded_commits(
    review: &Review,
    repository: &Repository,
    name: Option<&str>,
    onto: Option<&str>,
) -> Known<Option<String>> {
    let past = review.stakes.past;
    let earlier = past.in_git(&repository.root);
    let has_committed = earlier.iter().any(|(change, _)| matches!(change, GitChange::Commit(_)));
    let start = if has_committed { repository.branch_at("HEAD")? } else { None };
    let start = start.as_deref().map_or("HEAD", |it| it.trim_start_matches("refs/heads/"));
    let branching = past.branching(&repository.root, start);
    let dropped =
        name.filter(|&name| name != "HEAD").map_or(branching.on, |it| it.trim_start_matches("refs/heads/"));
    let is_moved_on = onto.is_some_and(|onto| onto == dropped || (onto == "HEAD" && dropped == branching.on));
    if branching.with_new_commits.contains(&dropped) && !is_moved_on {
        return Ok(Some("leave the commit that this call makes on no branch".into()));
    }
    let name = name
        .filter(|&name| name != "HEAD")
        .or(Some(branching.on).filter(|&branch| branch != "-" && branch != start));
    let shown =
        Some(name.unwrap_or("the current branch")).filter(|it| !it.contains(HOLE)).ok_or(Unknown::Unseen)?;
    let deleted = earlier.iter().filter_map(|(change, _)| match change {
        GitChange::MoveOrDeleteRef { name, onto: None } => {
            name.as_deref().filter(|name| !name.contains(HOLE))
        }
        _ => None,
    });
    Ok(match repository.stranded(name, onto.into_iter().chain(branching.kept), deleted)? {
        0 => None,
        1 => Some(format!("leave 1 commit of {shown} on no branch")),
        count => Some(format!("leave {count} commits of {shown} on no branch")),
    })
}
