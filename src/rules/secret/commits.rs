//! A secret's value in what a commit would take or a push would send, whoever wrote it there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::catalogue::secret;
use crate::plumbing::text;
use crate::rules::Review;
use crate::secrets::{Secret, committed_in};
use crate::vocabulary::{Effect, GitChange, HOLE, Pathspec, Push, Step, Target, Verdict};
use crate::workspace::{Addition, Known, Repository, Unknown, Zone, in_cache};

/// Of the files that are still to be staged, no more than this many bytes are read. Small files come first.
const MAX_READ: u64 = 32 << 20;

/// The secrets that have been found, each with the place where it would be added.
type Added = Vec<(Rc<Secret>, String)>;

pub fn check(review: &mut Review, effect: &Effect) {
    let Effect::Git { folder, change } = effect else { return };
    match change {
        GitChange::Commit(paths) if review.would_stop(&secret::IN_COMMIT) => {
            check_commit(review, folder, paths)
        }
        GitChange::Push(push) if review.would_stop(&secret::IN_PUSH) => check_push(review, folder, push),
        _ => {}
    }
}

fn repository(review: &Review, folder: &Target) -> Option<Rc<Repository>> {
    let is_of_account =
        review.workspace.zone_of(folder) != Some(Zone::Temp) && !review.stakes.past.is_new_checkout(folder);
    review.workspace.repository(&review.workspace.resolve(folder.exact().filter(|_| is_of_account)?))
}

fn check_commit(review: &mut Review, folder: &Target, paths: &Pathspec) {
    let Some(repository) = repository(review, folder) else { return };
    match added_by_commit(review, &repository, paths) {
        Ok(added) => {
            if let Some((secret, place)) = first_new(added, &repository, || Some("HEAD".into())) {
                review.report(&secret::IN_COMMIT, &format!("commit {secret}, which is in {place}"));
            }
        }
        Err(cause @ Unknown::TooSlow) => {
            let what = format!("commit files that could not be checked for secrets{cause}");
            review.report_at_most(Verdict::Ask, &secret::IN_COMMIT, &what);
        }
        // A git that cannot tell what is staged cannot commit it either.
        Err(_) => {}
    }
}

fn added_by_commit(review: &Review, repository: &Repository, paths: &Pathspec) -> Known<Added> {
    let Review { workspace, stakes, .. } = review;
    let is_taken = |file: &Path| {
        // After `git commit --patch`, any of the files may be taken.
        (paths.only.as_ref().is_some_and(Vec::is_empty) || workspace.covers(paths, file) != Some(false))
            && !stakes.worth.is_marked_not_secret(file)
    };
    let to_be_staged = stakes.to_be_staged(repository)?;
    let mut added = Added::new();
    repository.staged_additions(|Addition { file, text, .. }| {
        if is_taken(&file) && !to_be_staged.contains(&file) && !is_unstaged_by_call(review, &file) {
            note(review, &text, || workspace.shown(&file), &mut added);
        }
    })?;

    // What the call itself writes has been judged as a write.
    let is_as_on_disk =
        |file: &Path| !stakes.past.removed(file) && !stakes.past.replaced(&Target::local(file));
    let files =
        to_be_staged.into_iter().filter(|file| is_taken(file) && !in_cache(file) && is_as_on_disk(file));
    for file in small_ones_first(files) {
        let text = text::read_lossy(&file).unwrap_or_default();
        if !text.contains('\0') {
            note(review, &text, || workspace.shown(&file), &mut added);
        }
    }
    Ok(added)
}

/// Git stores a link as a link, so what it leads to is not read.
fn small_ones_first(files: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = PathBuf> {
    let with_size =
        |file: PathBuf| Some((file.symlink_metadata().ok().filter(|it| it.is_file())?.len(), file));
    let mut total = 0;
    BTreeSet::from_iter(files.filter_map(with_size)).into_iter().map_while(move |(size, file)| {
        total += size;
        (total <= MAX_READ).then_some(file)
    })
}

/// Whether an earlier step takes a file out of the index, by its name or along with all others.
fn is_unstaged_by_call(review: &Review, file: &Path) -> bool {
    let past = review.stakes.past;
    let unstages = |step: &&Step| {
        step.effects.iter().any(|effect| matches!(effect, Effect::Git { change: GitChange::Unstage, .. }))
    };
    past.steps[..past.now.step].iter().filter(unstages).any(|step| {
        let folder = step.folder.as_ref().map_or(review.workspace.start(), |folder| &folder.path);
        let named = step.words.iter().skip(2).map(|word| review.workspace.resolve(&folder.join(word)));
        let named = Vec::from_iter(named.filter(|path| path.exists()));
        named.is_empty() || named.iter().any(|path| file.starts_with(path))
    })
}

fn check_push(review: &mut Review, folder: &Target, push: &Push) {
    let Some(repository) = repository(review, folder) else { return };
    // A branch that the call is yet to make starts where the checkout is.
    let tip = [push.source.as_str(), "HEAD"].into_iter().filter(|_| !push.source.contains([HOLE, '*']));
    let tip = tip.filter_map(|revision| repository.commit(revision).ok()?).next();
    let mut added = Added::new();
    // The question about the push says so if its commits cannot be listed.
    let _ = repository.unpushed_additions(tip.as_deref(), |Addition { commit, file, text }| {
        if !review.stakes.worth.is_marked_not_secret(&file) {
            let place = || {
                format!(
                    "{} in the commit {}",
                    review.workspace.shown(&file),
                    commit.as_deref().unwrap_or_default()
                )
            };
            note(review, &text, place, &mut added);
        }
    });
    let last_pushed = || repository.last_pushed(tip.as_deref().unwrap_or("HEAD"));
    if let Some((secret, place)) = first_new(added, &repository, last_pushed) {
        review.report(&secret::IN_PUSH, &format!("push {secret}, which is in {place}"));
    }
}

fn note(review: &Review, text: &str, place: impl Fn() -> String, added: &mut Added) {
    added.extend(review.case.secrets.all_in(text).into_iter().map(|secret| (secret, place())));
}

/// The first secret that an earlier revision does not hold already, as it does a test's key that is only moved.
fn first_new(
    added: Added,
    repository: &Repository,
    earlier: impl Fn() -> Option<String>,
) -> Option<(Rc<Secret>, String)> {
    if added.is_empty() {
        return None;
    }
    let secrets = added.iter().map(|(secret, _)| secret);
    let old = earlier().map(|revision| committed_in(repository, &revision, secrets)).unwrap_or_default();
    added.into_iter().find(|(secret, _)| !old.contains(&secret.value))
}
