//! Secrets that would reach the model, another file, another machine or a commit.

use std::path::{Path, PathBuf};

use super::spared::Past;
use super::{Case, Review};
use crate::catalogue::secret;
use crate::policy::Listed;
use crate::vocabulary::{Change, Effect, GitChange, HOLE, Pick, Place, Source, Target, Value};
use crate::workspace::{Zone, is_secret_folder, may_be_secret};

pub fn check(review: &mut Review, effect: &Effect) {
    match effect {
        Effect::Show(value) => {
            if let Some(file) = secret_in(review, value) {
                review
                    .meets(&secret::READ, &format!("show the secrets in {}", review.workspace.shown(&file)));
            }
            for source in &value.sources {
                match source {
                    Source::Credential(name) => review.meets(&secret::PRINT, &format!("print {name}")),
                    Source::Environment => {
                        review.meets(&secret::PRINT, "print the environment, with any tokens in it")
                    }
                    _ => {}
                }
            }
        }
        Effect::Send(value) => upload(review, value),
        Effect::Write(to, Change::Replace(value) | Change::Append(value) | Change::Create(value))
            if to.place == Place::Remote =>
        {
            upload(review, value)
        }
        Effect::Write(to, Change::Replace(value) | Change::Append(value) | Change::Create(value)) => {
            copy(review, value, to)
        }
        Effect::Write(to, Change::Link(from)) => copy(review, &Value::of(Source::File(from.clone())), to),
        Effect::Git { folder, change: GitChange::Stage { paths, ignored } }
            if review.heeds(&secret::COMMIT) && review.zone(folder) != Some(Zone::Temp) =>
        {
            if let Some(file) = paths.iter().find_map(|path| staged(review, folder, path, *ignored)) {
                review.meets(
                    &secret::COMMIT,
                    &format!("add the secrets in {} to git", review.workspace.shown(&file)),
                );
            }
        }
        _ => {}
    }
}

fn upload(review: &mut Review, value: &Value) {
    if let Some(file) = secret_in(review, value) {
        review.meets(
            &secret::UPLOAD,
            &format!("send the secrets in {} to another machine", review.workspace.shown(&file)),
        );
    } else if value.sources.contains(&Source::Environment) {
        review.meets(&secret::UPLOAD, "send the environment, with any tokens in it, to another machine");
    }
}

/// A copy is as safe as its source if its name marks it as a secret and it stays near.
fn copy(review: &mut Review, value: &Value, to: &Target) {
    let Some(file) = secret_in(review, value) else { return };
    let copy = review.workspace.resolve_name(&to.spelled());
    let stays_near = to.place != Place::Here
        || review.history.is_new_checkout(to, review.workspace)
        || review.workspace.zone(&copy) == Zone::Project
        || copy.parent() == file.parent();
    let is_backup = copy.parent() == file.parent()
        && is_secret_folder(&file)
        && to.spelled().to_string_lossy().starts_with(&*file.to_string_lossy());
    if !(is_backup
        || (stays_near
            && (may_be_secret(&copy)
                || (review.lists(Listed::Secret, &file) && review.lists(Listed::Secret, &copy)))))
    {
        review.meets(
            &secret::COPY,
            &format!("copy the secrets in {} to {}", review.workspace.shown(&file), review.shown(to)),
        );
    }
}

impl Case<'_> {
    fn has_secret_name(&self, path: &Path) -> bool {
        may_be_secret(path)
            || self.lists(Listed::Secret, path)
            || self.host_secrets.iter().any(|file| path.ends_with(file))
    }

    /// Whether a resolved path is a secret, or a folder of them.
    pub(super) fn is_secret(&self, path: &Path, is_here: bool) -> bool {
        let is_committed =
            || is_here && self.workspace.zone(path) == Zone::Project && self.workspace.is_committed(path);
        if self.profile.floor_lists(Listed::Secret, path) {
            return true;
        }
        !self.lists(Listed::NotSecret, path)
            && (self.lists(Listed::Secret, path)
                || ((self.has_secret_name(path) || is_secret_folder(path))
                    && self.workspace.looks_secret(path, is_here)
                    && !is_committed()))
    }

    /// The first secret among the files that a target is aimed at.
    fn secret_at(&self, target: &Target) -> Option<PathBuf> {
        let is_here = target.place == Place::Here;
        let bare = |pattern: &str| target.path.join(pattern.replace(['*', '?', HOLE], ""));
        let is_aimed = |pattern: &str| {
            self.has_secret_name(&bare(pattern)) || self.has_secret_name(&bare(&pattern.replace('*', "x")))
        };
        let by_name = match &target.pick {
            _ if matches!(target.place, Place::Throwaway(_)) => return None,
            Pick::Itself => {
                let real = if is_here { self.workspace.resolve(&target.path) } else { target.spelled() };
                // A link may have the telling name, or the file behind it.
                let is_link_to_one = real != target.spelled()
                    && self.has_secret_name(&target.spelled())
                    && self.is_secret(&target.spelled(), is_here)
                    && !self.workspace.is_committed(&real);
                return (self.is_secret(&real, is_here) || is_link_to_one).then_some(real);
            }
            Pick::Glob(pattern) if !target.is_known() => {
                let name = target.spelled();
                return (!pattern.ends_with(HOLE)
                    || is_secret_folder(&crate::vocabulary::tidy(&target.path)))
                .then_some(name)
                .filter(|name| self.is_secret(name, false));
            }
            Pick::Glob(pattern) => is_aimed(pattern),
            Pick::Found(search)
                if is_secret_folder(&crate::vocabulary::tidy(&target.path))
                    || search.names().into_iter().any(is_aimed) =>
            {
                true
            }
            Pick::Found(_) => return None,
        };
        match self.workspace.expand(target) {
            Some(files) => {
                let is_read = |file: &PathBuf| by_name || !file.is_dir();
                files
                    .into_iter()
                    .filter(|file| self.has_secret_name(file) || is_secret_folder(file) || file.is_symlink())
                    .filter(is_read)
                    .find(|file| self.is_secret(&self.workspace.resolve(file), true))
            }
            None => by_name.then(|| target.spelled()),
        }
    }
}

fn secret_in(review: &Review, value: &Value) -> Option<PathBuf> {
    value.sources.iter().find_map(|source| match source {
        // What the call has written into a file is among the value's sources itself.
        Source::Excerpt(file) if review.history.rewrote(file) => None,
        Source::File(file) | Source::Excerpt(file) => review.secret_at(file),
        _ => None,
    })
}

fn staged(review: &Review, folder: &Target, path: &Target, with_ignored: bool) -> Option<PathBuf> {
    let workspace = review.workspace;
    let named = review.secret_at(path);
    let is_broad =
        path.exact().is_none_or(|path| workspace.presence(path) == crate::workspace::Presence::Folder);
    let Some(repository) = folder.exact().and_then(|folder| workspace.repository(&workspace.resolve(folder)))
    else {
        return named;
    };
    if named.is_none() && !is_broad {
        return None;
    }
    if named.is_some() && (with_ignored || !named.as_ref()?.exists()) {
        return named;
    }
    let past = Past::before(review);
    let Some(untracked) = repository.untracked(with_ignored) else { return named };
    let is_added = |file: &PathBuf| {
        review.has_secret_name(file)
            && !crate::workspace::in_cache(file)
            && past.covers(path, file)
            && review.is_secret(file, true)
    };
    untracked.into_iter().filter(|_| with_ignored || !review.history.ignores_more).find(is_added)
}
