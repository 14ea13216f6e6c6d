//! A secret's value in what a commit would take or a push would send, whoever wrote it there.

use std::path::{Path, PathBuf};

use crate::catalogue::secret;
use crate::plumbing::{set_of, text};
use crate::rules::Review;
use crate::secrets::{Added, first_new};
use crate::stakes::is_ignored_by;
use crate::vocabulary::{
    Change, Effect, GitChange, Pathspec, Place, Push, Reach, Source, Step, Target, Verdict,
};
use crate::workspace::{Addition, Known, Repository, Unknown, Zone, in_cache};

/// Of the files that are still to be staged, no more than this many bytes are read. Small files come first.
const MAX_READ: u64 = 32 << 20;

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

/// The resolved folder that git runs in, unless what it commits there is of no account or cannot be known.
fn folder_of(review: &Review, folder: &Target) -> Option<PathBuf> {
    let is_of_account =
        review.workspace.zone_of(folder) != Some(Zone::Temp) && !review.stakes.past.is_new_checkout(folder);
    Some(review.workspace.resolve(folder.exact().filter(|_| is_of_account)?))
}

fn check_commit(review: &mut Review, folder: &Target, paths: &Pathspec) {
    let Some(folder) = folder_of(review, folder) else { return };
    let repository = review.workspace.repository(&folder);
    let commit = Commit { review, folder: &folder, repository: repository.as_deref(), paths };
    match commit.added() {
        Ok(added) => {
            let first = match &repository {
                Some(repository) => first_new(added, repository, || Some("HEAD".into())),
                None => added
                    .into_iter()
                    .find(|(secret, _)| review.case.secrets.committed([secret].into_iter()).is_empty()),
            };
            if let Some((secret, place)) = first {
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

struct Commit<'a> {
    review: &'a Review<'a>,
    folder: &'a Path,
    /// Absent in `git init && git add . && git commit`.
    repository: Option<&'a Repository>,
    paths: &'a Pathspec,
}

impl Commit<'_> {
    /// The secrets in what is staged, in the files that the call stages, and in what it writes to those.
    fn added(&self) -> Known<Added> {
        let Review { workspace, stakes, .. } = self.review;
        let mut added = Added::new();
        let to_be_staged = match self.repository {
            Some(repository) => stakes.files_to_stage(repository)?,
            None => workspace.files_below(self.folder)?.into_iter().filter(|it| self.stages(it)).collect(),
        };
        if let Some(repository) = self.repository {
            repository.staged_additions(|Addition { file, text, .. }| {
                if self.takes(&file)
                    && !to_be_staged.contains(&file)
                    && !is_unstaged_by_call(self.review, &file)
                {
                    note(self.review, &text, || workspace.shown(&file), &mut added);
                }
            })?;
        }

        let root = self.repository.map_or(self.folder, |it| &it.root);
        let is_as_on_disk =
            |file: &Path| !stakes.past.removed(file) && !stakes.past.replaced(&Target::local(file));
        let files = to_be_staged.into_iter().filter(|file| {
            self.takes(file) && !in_cache(file.strip_prefix(root).unwrap_or(file)) && is_as_on_disk(file)
        });
        for (file, text) in texts_of(files) {
            note(self.review, &text, || workspace.shown(&file), &mut added);
        }
        added.extend(self.written_by_call());
        Ok(added)
    }

    fn written_by_call(&self) -> Added {
        const MAX_WRITES: usize = 200;
        let Review { workspace, stakes, .. } = self.review;
        let writes = self.earlier_effects().filter_map(|effect| match effect {
            Effect::Write(file, Change::Replace(text) | Change::Append(text) | Change::Create(text)) => {
                Some((workspace.resolve(file.exact().filter(|_| file.place == Place::Here)?), text))
            }
            _ => None,
        });
        let mut added = Added::new();
        for (file, text) in writes.take(MAX_WRITES) {
            let copied = text
                .sources
                .iter()
                .filter_map(|it| if let Source::File(from) = it { from.exact() } else { None });
            let mut in_file = Added::new();
            for text in texts_of(copied.map(PathBuf::from)).map(|(_, text)| text).chain([text.text.clone()]) {
                note(self.review, &text, || workspace.shown(&file), &mut in_file);
            }
            if !in_file.is_empty() && self.takes(&file) && self.stages(&file) && !stakes.past.removed(&file) {
                added.append(&mut in_file);
            }
        }
        added
    }

    fn earlier_effects(&self) -> impl Iterator<Item = &Effect> {
        let past = self.review.stakes.past;
        past.steps[..=past.now.step].iter().filter(|step| !step.is_skipped).flat_map(|step| &step.effects)
    }

    /// Whether the commit takes a file, if that is staged.
    fn takes(&self, file: &Path) -> bool {
        // After `git commit --patch`, any of the files may be taken.
        let is_any = self.paths.only.as_ref().is_some_and(Vec::is_empty);
        (is_any || self.review.workspace.covers(self.paths, file) != Some(false))
            && !self.review.stakes.worth.is_marked_not_secret(file)
    }

    /// Whether the call stages a file that git's status does not list yet.
    fn stages(&self, file: &Path) -> bool {
        let reaches = self.earlier_effects().filter_map(|effect| match effect {
            Effect::Git { change: GitChange::Stage(paths, reach), .. } => {
                (self.review.workspace.covers(paths, file) != Some(false)).then_some(*reach)
            }
            _ => None,
        });
        file.starts_with(self.repository.map_or(self.folder, |it| &it.root))
            && match reaches.max() {
                Some(Reach::Ignored) => true,
                Some(Reach::Untracked) => !self.is_ignored(file),
                Some(Reach::Tracked) => self.repository.is_some_and(|it| it.file_in("", file).is_ok()),
                None => false,
            }
    }

    fn is_ignored(&self, file: &Path) -> bool {
        let Review { workspace, stakes, .. } = self.review;
        let is_listed_in = |folder: &Path| {
            let patterns = workspace.text(&folder.join(".gitignore")).unwrap_or_default();
            patterns.lines().any(|line| is_ignored_by(line.trim(), folder, file))
        };
        stakes.past.ignoring().added.iter().any(|(folder, line)| is_ignored_by(line, folder, file))
            || match self.repository {
                Some(repository) => repository.would_ignore(file) == Ok(true),
                None => {
                    file.ancestors().skip(1).take_while(|it| it.starts_with(self.folder)).any(is_listed_in)
                }
            }
    }
}

/// The text files among these, the small ones first. Git stores a link as a link, so what it leads to is not read.
fn texts_of(files: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = (PathBuf, String)> {
    let with_size =
        |file: PathBuf| Some((file.symlink_metadata().ok().filter(|it| it.is_file())?.len(), file));
    let mut total = 0;
    let within_limit = set_of(files.filter_map(with_size)).into_iter().take_while(move |(size, _)| {
        total += size;
        total <= MAX_READ
    });
    within_limit.filter_map(|(_, file)| {
        let text = text::decode_lossy(&std::fs::read(&file).ok()?);
        (!text.contains('\0')).then_some((file, text))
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
    let Some(repository) = folder_of(review, folder).and_then(|it| review.workspace.repository(&it)) else {
        return;
    };
    let tip = repository.tip_of_push(&push.source);
    let mut added = Added::new();
    // The question about the push says so if its commits cannot be listed.
    let _ = repository.unpushed_additions(push, |Addition { commit, file, text }| {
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
