//! Discarding what git holds, or has not been given yet.

use std::path::Path;
use std::rc::Rc;

use super::git_work::{cleaned, discarded, in_submodules, in_worktree};
use super::spared::Past;
use super::{Case, Review};
use crate::catalogue::{loss, risky};
use crate::plumbing::Names;
use crate::vocabulary::{Change, Effect, GitChange, HOLE, Pick, Place, Target};
use crate::workspace::{Presence, Repository, Work, Zone};

/// The checkout that a git command works in.
enum Checkout {
    /// Nothing in it matters, or there is none and the command fails.
    Trifling,
    Known(Rc<Repository>),
    Unknown,
}

impl Case<'_> {
    fn checkout(&self, folder: &Target) -> Checkout {
        let path = folder.exact().map(|path| self.workspace.resolve(path));
        let repository = path.as_ref().and_then(|path| self.workspace.repository(path));
        match (repository, path.map(|path| self.workspace.presence(&path))) {
            _ if self.zone(folder) == Some(Zone::Temp) || matches!(folder.place, Place::Throwaway(_)) => {
                Checkout::Trifling
            }
            (Some(repository), _) => Checkout::Known(repository),
            (None, Some(Presence::Folder | Presence::Absent)) => Checkout::Trifling,
            (None, _) => Checkout::Unknown,
        }
    }

    /// Whether `git checkout NAME` takes the name for a file.
    pub(super) fn checks_out_files(&self, folder: &Target, name: &str, path: &Target) -> bool {
        let is_revision = || match self.checkout(folder) {
            Checkout::Known(repository) => repository.commit(name).is_some(),
            _ => false,
        };
        match path.exact().map(|path| self.workspace.presence(path)) {
            Some(Presence::Absent) => false,
            Some(Presence::File | Presence::Folder) => !is_revision(),
            _ if !path.is_known() => matches!(path.pick, Pick::Found(_)),
            _ => {
                path.pick != Pick::Itself
                    || Names(". .. */ ./* ../*").has(name)
                    || Path::new(name)
                        .extension()
                        .is_some_and(|it| it.to_string_lossy().starts_with(char::is_alphabetic))
            }
        }
    }
}

pub fn check(review: &mut Review, effect: &Effect) {
    let Effect::Git { folder, change } = effect else { return check_hook_files(review, effect) };
    let rule = match change {
        GitChange::Checkout { name, path } if review.checks_out_files(folder, name, path) => {
            &loss::GIT_DISCARD
        }
        GitChange::Discard { .. } | GitChange::DiscardSubmodules(_) | GitChange::RemoveWorktree(_) => {
            &loss::GIT_DISCARD
        }
        GitChange::Clean { .. } => &loss::GIT_CLEAN,
        GitChange::Abandon { .. } => &loss::GIT_REF,
        GitChange::DropStash => &loss::GIT_STASH,
        GitChange::DestroyHistory => &loss::GIT_HISTORY,
        GitChange::LeasePush(_) => &loss::LEASE_PUSH,
        GitChange::SkipHooks => &risky::SKIP_HOOKS,
        _ => return,
    };
    let is_local = !matches!(change, GitChange::LeasePush(_) | GitChange::SkipHooks);
    if review.step.skipped
        || !review.heeds(rule)
        || (is_local && review.history.is_new_checkout(folder, review.workspace))
    {
        return;
    }
    let repository = match review.checkout(folder) {
        Checkout::Trifling
            if !matches!(change, GitChange::LeasePush(_))
                && (*change != GitChange::SkipHooks || review.zone(folder) == Some(Zone::Temp)) =>
        {
            return;
        }
        Checkout::Known(repository) => Some(repository),
        _ => None,
    };
    let repository = repository.as_deref();
    let files = |work: Option<Vec<Work>>, verb: &str, unproved: &str| match work {
        Some(work) => {
            (!work.is_empty()).then(|| format!("{verb} {}", review.names(work.iter().map(|work| &work.path))))
        }
        None => Some(format!("{unproved}, and nothing proves that there are none")),
    };
    let discards = |work| files(work, "discard uncommitted changes in", "discard uncommitted changes");
    let what = match change {
        GitChange::Checkout { path, .. } => {
            discards(repository.and_then(|it| discarded(review, it, std::slice::from_ref(path), false)))
        }
        GitChange::Discard { paths, staged } => {
            discards(repository.and_then(|it| discarded(review, it, paths, *staged)))
        }
        GitChange::DiscardSubmodules(paths) => {
            discards(repository.and_then(|it| in_submodules(review, it, paths)))
        }
        GitChange::RemoveWorktree(path) => discards(in_worktree(review, repository, path)),
        GitChange::Clean { paths, scope, kept } => files(
            repository.and_then(|it| cleaned(review, it, paths, *scope, kept)),
            "delete",
            "delete files that git does not track",
        ),
        GitChange::Abandon { name, onto } => abandoned(review, repository, name.as_deref(), onto.as_deref()),
        GitChange::DropStash => {
            let past = Past::before(review);
            let is_empty = !review.history.has_stashed
                && repository
                    .and_then(|it| it.line(&["for-each-ref", "refs/stash"]))
                    .is_some_and(|it| it.is_empty());
            let drops_one = !review.step.words.iter().any(|word| {
                word == "clear"
                    || (word.contains(|it: char| it.is_ascii_digit()) && !Names("0 *{0}").has(word))
            });
            let is_kept = is_empty || (drops_one && past.has_applied_stash());
            (!is_kept).then(|| "drop stashed changes".into())
        }
        GitChange::LeasePush(branch) => {
            let branch = branch
                .clone()
                .or(review.history.branch.map(Into::into))
                .or_else(|| repository?.line(&["symbolic-ref", "--short", "HEAD"]));
            let default = || repository?.line(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]);
            let is_default = |name: &str| {
                name.contains(HOLE)
                    || Names("main master trunk").has(name)
                    || default() == Some(format!("origin/{name}"))
            };
            branch
                .as_deref()
                .is_none_or(is_default)
                .then(|| "rewrite the default branch on the remote".into())
        }
        GitChange::SkipHooks => Some("skip the repository's git hooks".into()),
        _ => Some("destroy history, or the means to recover it".into()),
    };
    if let Some(what) = what {
        review.meets(rule, &what);
    }
}

/// Taking a hook's file away skips it as well.
fn check_hook_files(review: &mut Review, effect: &Effect) {
    const HOOKS: Names = Names(
        "*/.git/hooks */.git/hooks/pre-* */.git/hooks/commit-msg */.husky */.husky/pre-* */.husky/commit-msg",
    );
    let disables = match effect {
        Effect::Write(_, Change::Mode | Change::ModeOfTree) => {
            review.step.words.iter().any(|word| Names("*-x 000 444 600 644").has(word))
        }
        Effect::Write(..) => false,
        _ => true,
    };
    let Some(target) = effect.changed().filter(|_| disables) else { return };
    let path = target.spelled().to_string_lossy().into_owned();
    if HOOKS.has(path.trim_end_matches("/*"))
        && !path.ends_with(".sample")
        && review.zone(target) != Some(Zone::Temp)
    {
        review.meets(&risky::SKIP_HOOKS, "turn off the repository's git hooks");
    }
}

/// What becomes of the commits that only this ref leads to.
fn abandoned(
    review: &Review,
    repository: Option<&Repository>,
    name: Option<&str>,
    onto: Option<&str>,
) -> Option<String> {
    let (past, history) = (Past::before(review), review.history);
    if name.is_none() && history.has_committed && past.marked().next().is_none() {
        return Some("leave the commit that this call makes on no branch".into());
    }
    let name = name.or(history.branch.filter(|&branch| branch != "-"));
    let shown = name.unwrap_or("the current branch");
    let deleted = review
        .history
        .deleted_refs
        .iter()
        .copied()
        .chain(review.step.effects.iter().filter_map(Effect::deleted_ref));
    let deleted = deleted.filter(|name| !name.contains(HOLE));
    let stranded = repository.filter(|_| !shown.contains(HOLE)).and_then(|repository| {
        repository.stranded(
            name,
            onto.into_iter()
                .chain(past.marked().map(|it| history.branch.filter(|_| it == "HEAD").unwrap_or(it))),
            deleted,
        )
    });
    match stranded {
        Some(0) => None,
        Some(count) => {
            Some(format!("leave {count} commit{} of {shown} on no branch", if count == 1 { "" } else { "s" }))
        }
        None => Some(format!("drop the commits of {shown}, and nothing proves that another branch has them")),
    }
}
