//! A secret's value, or the mask that stands for one, in text that a call writes or publishes.

use std::path::Path;
use std::rc::Rc;

use crate::catalogue::secret;
use crate::rules::Review;
use crate::secrets::{Origin, Secret, masks_in};
use crate::stakes::is_ignored_by;
use crate::vocabulary::{Change, Edits, Effect, Place, Source, Target, Value};
use crate::workspace::{Zone, in_git_store};

pub fn check(review: &mut Review, effect: &Effect) {
    match effect {
        Effect::Write(file, change) if file.place == Place::Here => {
            let text = written_text(review, change);
            check_written(review, file, &text);
        }
        Effect::Patch { folder, patch } if folder.place == Place::Here => {
            for text in with_its_files(review, patch) {
                for (name, lines) in added_lines(&text) {
                    check_written(review, &Target::local(folder.path.join(name)), &lines.into());
                }
            }
        }
        Effect::Publish(text) if review.would_stop(&secret::PUBLISH) => check_published(review, text),
        // Code or a program that is not understood may write the mask anywhere.
        Effect::Unknown => {
            if let Some(mask) = masks_in(&review.step.line()).next() {
                review.report(&secret::MASK, &format!("use {mask}, which is only the mask of a secret"));
            }
        }
        _ => {}
    }
}

fn check_written(review: &mut Review, file: &Target, text: &Value) {
    check_masks(review, file, &text.text);
    if review.would_stop(&secret::WRITE) {
        check_values(review, file, text);
    }
}

/// Each file that a unified diff names, with the lines that it adds there.
fn added_lines(patch: &str) -> impl Iterator<Item = (&str, String)> {
    patch.split("\n+++ ").skip(1).filter_map(|part| {
        let mut lines = part.lines();
        let name = lines.next()?.split('\t').next()?.trim_matches('"');
        let added = Vec::from_iter(lines.filter_map(|line| line.strip_prefix('+')));
        Some((name.strip_prefix("b/").unwrap_or(name), added.join("\n")))
    })
}

/// What a change may put into a file. What `sed -i` puts there is among its words, and what `python -c` does is in its code.
fn written_text(review: &Review, change: &Change) -> Value {
    match change {
        Change::Append(text) | Change::Replace(text) | Change::Create(text) => {
            let code = text
                .sources
                .iter()
                .find_map(|it| if let Source::Code(code) = it { Some(code) } else { None });
            // Code that fetches something uses its token for the request.
            let code = code.filter(|code| !code.contains("://") || masks_in(code).next().is_some());
            code.map_or_else(|| text.clone(), |code| text.with_text(code))
        }
        Change::Edit(Edits::Known(edits)) => {
            Vec::from_iter(edits.iter().map(|it| it.new.as_str())).join("\n").into()
        }
        Change::Edit(Edits::Unknown) | Change::Rewrite => review.step.line().into(),
        _ => Value::default(),
    }
}

fn text_on_disk(review: &Review, file: &Target) -> String {
    file.exact().and_then(|file| review.workspace.text(file)).unwrap_or_default()
}

fn check_masks(review: &mut Review, file: &Target, text: &str) {
    if masks_in(text).next().is_none() {
        return;
    }
    let present = text_on_disk(review, file);
    if let Some(mask) = masks_in(text).find(|mask| !present.contains(mask)) {
        let file = review.workspace.described(file);
        review.report(
            &secret::MASK,
            &format!("write {mask} into {file}, and that is only the mask of a secret"),
        );
    }
}

fn check_values(review: &mut Review, file: &Target, text: &Value) {
    let variable = secret_variable_in(review, text);
    let has_text = !text.text.is_empty() && !text.is_opaque();
    let mut secrets = if has_text { review.case.secrets.all_in(&text.text) } else { Vec::new() };
    if secrets.is_empty() && variable.is_none() {
        return;
    }
    let path = review.workspace.resolve(&file.spelled());
    if may_hold_secrets(review, &path) {
        return;
    }
    // Outside a project, as in `~/.zshrc`, a token that the person has given to the agent may be at home.
    let is_in_project =
        review.workspace.zone(&path) == Zone::Project || review.workspace.checkout(&path).is_some();
    secrets.retain(|secret| is_in_project || secret.origin != Origin::Shape);
    let present = review.case.secrets.all_in(&text_on_disk(review, file));
    secrets.retain(|secret| present.iter().all(|it| it.value != secret.value));

    if let Some(secret) = first_uncommitted(review, secrets).or(variable.filter(|_| is_in_project)) {
        let file = review.workspace.described(file);
        review.report(&secret::WRITE, &format!("put {secret} into {file}, which git does not ignore"));
    }
}

/// Whether a resolved file is a secret file, or one that no commit would take.
fn may_hold_secrets(review: &Review, file: &Path) -> bool {
    let Review { workspace, stakes, .. } = review;
    let checkout = workspace.checkout(file);
    let is_tracked = || checkout.as_ref().is_some_and(|it| it.file_in("", file).is_ok());
    let is_newly_ignored = || {
        let added = stakes.past.ignoring().added;
        added.iter().any(|(folder, line)| is_ignored_by(line, folder, file))
    };
    stakes.worth.is_marked_not_secret(file)
        || in_git_store(file)
        || ((stakes.worth.may_hold_secrets(file) || is_newly_ignored()) && !is_tracked())
        || checkout.as_ref().is_some_and(|it| it.would_ignore(file) == Ok(true))
}

/// A value's own text, and the texts of the files that it comes from.
fn with_its_files(review: &Review, text: &Value) -> Vec<String> {
    const MAX_FILES: usize = 32;
    let files = text.sources.iter().filter_map(|source| match source {
        Source::File(file) | Source::Excerpt(file) => Some(file),
        _ => None,
    });
    let in_files = files.take(MAX_FILES).map(|file| text_on_disk(review, file));
    [text.text.clone()].into_iter().chain(in_files).collect()
}

fn check_published(review: &mut Review, text: &Value) {
    let texts = with_its_files(review, text);
    let secrets = texts.iter().flat_map(|text| review.case.secrets.all_in(text)).collect();
    if let Some(secret) = first_uncommitted(review, secrets).or_else(|| secret_variable_in(review, text)) {
        review.report(&secret::PUBLISH, &format!("put {secret} where other people can read it"));
    }
}

fn first_uncommitted(review: &Review, secrets: Vec<Rc<Secret>>) -> Option<String> {
    let committed = review.case.secrets.committed(secrets.iter());
    secrets.iter().find(|secret| !committed.contains(&secret.value)).map(ToString::to_string)
}

/// A variable that holds a secret, and that the shell puts into a text, as in `echo "key = $API_KEY"`.
fn secret_variable_in(review: &Review, text: &Value) -> Option<String> {
    text.sources.iter().find_map(|source| {
        let Source::Credential(variable) = source else { return None };
        let name = variable.strip_prefix('$').filter(|name| !review.case.profile.is_public_name(name))?;
        Some(format!("the value of ${name}"))
    })
}
