//! Secret files and credentials that a call names, and where their contents would go.

use std::path::{Path, PathBuf};

use crate::catalogue::secret;
use crate::plumbing::{Names, text};
use crate::policy::Listed;
use crate::rules::Review;
use crate::secrets::{is_plain_setting, settings};
use crate::shell::syntax::is_name;
use crate::stakes::{Worth, is_ignored_by};
use crate::vocabulary::{
    Change, Effect, GitChange, HOLE, Pathspec, Pick, Place, Reach, Source, Target, Value, Verdict, tidy,
};
use crate::workspace::{Known, Presence, Zone, in_cache, is_secret_folder, may_be_secret};

pub(super) fn check(review: &mut Review, effect: &Effect) {
    match effect {
        Effect::Show(value) => {
            if let Some(file) = secret_in(review, value) {
                let what = format!("show the secrets in {}", review.workspace.shown(&file));
                match without_secrets(review, &file) {
                    Some(listing) => review.report_with_advice(
                        &secret::READ,
                        &what,
                        format!("{}\n{listing}", secret::READ.instead),
                    ),
                    None => review.report(&secret::READ, &what),
                }
            }
            for source in &value.sources {
                match source {
                    Source::Credential(name) => review.report(&secret::PRINT, &format!("print {name}")),
                    Source::Environment => {
                        review.report(&secret::PRINT, "print the environment, with any tokens in it")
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
        Effect::Git {
            folder,
            change: GitChange::Stage(paths, reach @ (Reach::Untracked | Reach::Ignored)),
        } if review.would_stop(&secret::COMMIT) && review.workspace.zone_of(folder) != Some(Zone::Temp) => {
            match staged(review, folder, paths, *reach).map(|file| file.map(|it| review.workspace.shown(&it)))
            {
                Ok(None) => {}
                Ok(Some(file)) => {
                    review.report(&secret::COMMIT, &format!("add the secrets in {file} to git"))
                }
                Err(cause) => {
                    let what = format!("add files to git that could not be checked for secrets{cause}");
                    review.report_at_most(Verdict::Ask, &secret::COMMIT, &what);
                }
            }
        }
        _ => {}
    }
}

/// What an environment file sets, which is what an agent mostly wants to know: the names, and the plain values.
fn without_secrets(review: &Review, file: &Path) -> Option<String> {
    const MAX_NAMES: usize = 100;
    let is_environment_file =
        Names(".env .env.* .env-* .env_* *.env .envrc .dev.vars").has(file.file_name()?.to_str()?);
    let text = review.workspace.text(file).filter(|_| is_environment_file)?;
    // The last line of a key, which may stand alone and end in `=`, is no name.
    let is_set = |it: &settings::Setting| {
        matches!(it.lead.trim(), "" | "export")
            && is_name(it.name)
            && !it.value.starts_with('=')
            && (it.name.contains('_') || !it.name.contains(char::is_lowercase) || it.name.len() < 12)
    };
    let in_words = |it: settings::Setting| match &*it.value {
        "" => format!("{}= (empty)", it.name),
        value if is_plain_setting(it.name, value) => format!("{}={value}", it.name),
        _ => it.name.into(),
    };
    let mut names = Vec::from_iter(settings::read(&text).filter(is_set).map(in_words));
    if names.len() > MAX_NAMES {
        let more = names.drain(MAX_NAMES..).count();
        names.push(format!("and {more} more"));
    }
    let listing = text::line(&review.case.secrets.redact(&names.join(", ")), 4_000);
    let file = review.workspace.shown(file);
    (!names.is_empty())
        .then(|| format!("{file} sets these. A value that may be secret is left out: {listing}"))
}

fn upload(review: &mut Review, value: &Value) {
    if let Some(file) = secret_in(review, value) {
        review.report(
            &secret::UPLOAD,
            &format!("send the secrets in {} to another machine", review.workspace.shown(&file)),
        );
    } else if value.sources.contains(&Source::Environment) {
        review.report(&secret::UPLOAD, "send the environment, with any tokens in it, to another machine");
    }
}

/// A copy of a secret is as safe as the secret if it stays near, under a name that marks it as one.
fn copy(review: &mut Review, value: &Value, to: &Target) {
    let Some(file) = secret_in(review, value) else { return };
    let workspace = review.workspace;
    let copy = workspace.resolve_name(&to.spelled());
    let is_beside_it = copy.parent() == file.parent();
    let stays_near = is_beside_it
        || to.place != Place::Here
        || review.stakes.past.is_new_checkout(to)
        || workspace.zone(&copy) == Zone::Project;
    let is_listed = |path: &Path| review.stakes.worth.lists(Listed::Secret, path);
    let has_secret_name = may_be_secret(&copy) || (is_listed(&file) && is_listed(&copy));
    // As in `cp -r ~/.ssh ~/.ssh.bak`.
    let is_backup_of_folder = is_beside_it
        && is_secret_folder(&file)
        && to.spelled().to_string_lossy().starts_with(&*file.to_string_lossy());
    let is_safe = is_backup_of_folder || (stays_near && has_secret_name);
    if !is_safe {
        let what = format!("copy the secrets in {} to {}", workspace.shown(&file), workspace.described(to));
        review.report(&secret::COPY, &what);
    }
}

/// The first secret among the files that a target is aimed at.
fn secret_at(worth: &Worth, target: &Target) -> Option<PathBuf> {
    if let Some(store) = store_of_copies_at(worth, target) {
        return Some(store);
    }
    let is_in_secret_folder = || is_secret_folder(&tidy(&target.path));
    let names_a_secret = |pattern: &str| {
        let without_wildcards = |pattern: &str| target.path.join(pattern.replace(['*', '?', HOLE], ""));
        worth.has_secret_name(&without_wildcards(pattern))
            || worth.has_secret_name(&without_wildcards(&pattern.replace('*', "x")))
    };
    match &target.pick {
        _ if matches!(target.place, Place::Throwaway(_)) => None,
        Pick::Itself => secret_file(worth, target),
        Pick::Glob(pattern) if !target.is_known() => {
            let has_known_name = !pattern.ends_with(HOLE) || is_in_secret_folder();
            Some(target.spelled()).filter(|name| has_known_name && worth.is_secret(name, false))
        }
        Pick::Glob(pattern) => secret_among_matches(worth, target, names_a_secret(pattern)),
        // A search counts only if it is aimed at secrets, as `find . -name .env` is.
        Pick::Found(search) if is_in_secret_folder() || search.names().into_iter().any(names_a_secret) => {
            secret_among_matches(worth, target, true)
        }
        Pick::Found(_) => None,
    }
}

/// The folder of sekisho's copies, if a target reaches into it. It holds secrets under names that do not show it.
fn store_of_copies_at(worth: &Worth, target: &Target) -> Option<PathBuf> {
    if target.place != Place::Here {
        return None;
    }
    let start = worth.workspace.resolve(&target.path);
    let copies = || worth.workspace.resolve(&worth.workspace.machine().copies());
    let is_above = start.ends_with("sekisho") && copies().starts_with(&start) && copies().exists();
    let is_shallow = matches!(&target.pick, Pick::Glob(pattern) if !pattern.contains('/'));
    (worth.is_in_store(&start) || (is_above && !is_shallow)).then(copies)
}

fn secret_file(worth: &Worth, target: &Target) -> Option<PathBuf> {
    let is_here = target.place == Place::Here;
    let name = target.spelled();
    let real = if is_here { worth.workspace.resolve(&target.path) } else { name.clone() };
    // The name of a secret may be the link's, as with `.env -> settings`, or that of the file behind it.
    let is_secret_link = real != name
        && worth.has_secret_name(&name)
        && worth.is_secret(&name, is_here)
        && !worth.workspace.is_committed(&real);
    (worth.is_secret(&real, is_here) || is_secret_link).then_some(real)
}

/// The first secret that a glob or a search matches. If it `is_aimed` at secrets by their name, a folder of them
/// counts too, and so does the pattern itself where its files cannot be listed.
fn secret_among_matches(worth: &Worth, target: &Target, is_aimed: bool) -> Option<PathBuf> {
    let Ok(files) = worth.workspace.expand(target) else { return is_aimed.then(|| target.spelled()) };
    files
        .into_iter()
        .filter(|file| worth.has_secret_name(file) || is_secret_folder(file) || file.is_symlink())
        .filter(|file| is_aimed || !file.is_dir())
        .find(|file| worth.is_secret(&worth.workspace.resolve(file), true))
}

fn secret_in(review: &Review, value: &Value) -> Option<PathBuf> {
    value.sources.iter().find_map(|source| match source {
        // After `echo a > .env`, the file holds no secret. What the call wrote is among the sources by itself.
        Source::Excerpt(file) if review.stakes.past.replaced(file) => None,
        Source::File(file) | Source::Excerpt(file) => secret_at(review.stakes.worth, file),
        _ => None,
    })
}

/// The first secret that staging would give to git.
fn staged(review: &Review, folder: &Target, paths: &Pathspec, reach: Reach) -> Known<Option<PathBuf>> {
    let workspace = review.workspace;
    let worth = review.stakes.worth;
    let only = paths.only.iter().flatten();
    let named = only.clone().find_map(|path| secret_at(worth, path));
    let is_broad =
        |path: &Target| path.exact().is_none_or(|path| workspace.presence(path) == Presence::Folder);
    let may_be_more = paths.only.is_none() || only.clone().any(is_broad);
    let repository = folder.exact().and_then(|folder| workspace.repository(&workspace.resolve(folder)));
    let is_settled = named.as_ref().map_or(!may_be_more, |file| reach == Reach::Ignored || !file.exists());
    let Some(repository) = repository.filter(|_| !is_settled) else { return Ok(named) };

    let ignoring = review.stakes.past.ignoring();
    let mut files = workspace.new_files(&repository, paths, reach.max(Reach::Untracked))?;
    if !ignoring.forgotten.is_empty() {
        let is_no_longer_ignored =
            |file: &PathBuf| ignoring.forgotten.iter().any(|folder| file.starts_with(folder));
        files.extend(repository.untracked_or_ignored()?.into_iter().filter(is_no_longer_ignored));
    }
    let is_ignored =
        |file: &Path| ignoring.added.iter().any(|(folder, line)| is_ignored_by(line, folder, file));
    Ok(files.into_iter().find(|file| {
        worth.has_secret_name(file)
            && !in_cache(file.strip_prefix(&repository.root).unwrap_or(file))
            && workspace.covers(paths, file) == Some(true)
            && (reach == Reach::Ignored || !is_ignored(file))
            && !review.stakes.past.removed(file)
            && worth.is_secret(file, true)
    }))
}
