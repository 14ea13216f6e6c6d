//! Secrets that a call can be foreseen to print, where the host would let no mask hide them.

use std::path::Path;
use std::rc::Rc;

use regex::RegexBuilder;

use crate::catalogue::secret;
use crate::plumbing::{Names, shell_match};
use crate::rules::Review;
use crate::secrets::{Origin, Secret, find_values};
use crate::vocabulary::{Effect, Masking, Place, Source, Step, Target, TextSearch};
use crate::workspace::Presence;

pub fn check(review: &mut Review, effect: &Effect) {
    let Effect::Show(output) = effect else { return };
    let why = match review.case.charter.masking {
        _ if review.case.profile.policy.shows_secrets => return,
        Masking::Never => "this host lets no hook hide it",
        Masking::AfterSuccess if output.sources.iter().any(may_surprise) && may_fail_later(review) => {
            "this host lets no hook hide it if the call fails"
        }
        Masking::AfterSuccess | Masking::Always => return,
    };
    if !review.would_stop(&secret::UNMASKED) {
        return;
    }
    if let Some(what) = output.sources.iter().find_map(|source| foreseen(review, source)) {
        review.report(&secret::UNMASKED, &format!("print {what}, and {why}"));
    }
}

/// A plain file is read far too often to look into each one, wherever a mask is likely to do.
fn may_surprise(source: &Source) -> bool {
    matches!(source, Source::Search(_) | Source::Settings(_))
}

/// Whether the call may end in a failure once the present step has printed. A filter such as `head` does not.
fn may_fail_later(review: &Review) -> bool {
    let past = review.stakes.past;
    let is_missing =
        |file: &Target| file.exact().is_some_and(|it| review.workspace.presence(it) == Presence::Absent);
    let reads_missing_file =
        |step: &Step| step.effects.iter().any(|it| matches!(it, Effect::Read(file) if is_missing(file)));
    let may_fail = |step: &Step| {
        let is_filter = step.has_input && step.effects.iter().all(Effect::only_reads);
        !is_filter && step.words.first().is_some_and(|name| !Names("echo printf true : cd pwd").has(name))
    };
    reads_missing_file(review.step) || past.steps[past.now.step + 1..].iter().any(may_fail)
}

/// What a part of the output would show, in words.
fn foreseen(review: &Review, source: &Source) -> Option<String> {
    let secrets = &review.case.secrets;
    let can_never_mask = review.case.charter.masking == Masking::Never;
    let found = match source {
        Source::Settings(what)
            if can_never_mask || secrets.known().iter().any(|it| is_projects(review, it)) =>
        {
            return Some(format!("{what}, with any passwords among them"));
        }
        Source::Search(search) if search.folder.place == Place::Here => found_by(search, review),
        Source::File(file) if can_never_mask && file.place == Place::Here => {
            let file = review.workspace.resolve(file.exact()?);
            let text =
                review.workspace.text(&file).filter(|_| !review.stakes.worth.is_marked_not_secret(&file))?;
            secrets.all_in(&text)
        }
        _ => return None,
    };
    let committed = secrets.committed(found.iter());
    found.iter().find(|secret| !committed.contains(&secret.value)).map(ToString::to_string)
}

fn is_projects(review: &Review, secret: &Secret) -> bool {
    matches!(&secret.origin, Origin::File(file, _) if review.workspace.project().is_some_and(|it| file.starts_with(it)))
}

/// The known values on the lines that a search would show.
fn found_by(search: &TextSearch, review: &Review) -> Vec<Rc<Secret>> {
    let folder = review.workspace.resolve(&search.folder.path);
    let known = review.case.secrets.known();
    let mut files = Vec::from_iter(known.iter().filter_map(|secret| match &secret.origin {
        Origin::File(file, _) => Some(file),
        _ => None,
    }));
    files.dedup();
    files.retain(|file| reads(search, &folder, file, review));
    if files.is_empty() {
        return Vec::new();
    }
    // A pattern that cannot be read may match any line.
    let compile =
        |pattern: &String| RegexBuilder::new(pattern).case_insensitive(search.ignores_case).build().ok();
    let pattern = search.pattern.as_ref().and_then(compile);
    let matches = |line: &&str| pattern.as_ref().is_none_or(|pattern| pattern.is_match(line));
    let mut found = Vec::new();
    for text in files.into_iter().filter_map(|file| review.workspace.text(file)) {
        let shows_all = search.shows_context && text.lines().any(|line| matches(&line));
        for line in text.lines().filter(|line| shows_all || matches(line)) {
            found.extend(find_values(known, line).into_iter().map(|it| it.secret));
        }
    }
    found
}

/// Whether a search of a resolved folder would read a file.
fn reads(search: &TextSearch, folder: &Path, file: &Path, review: &Review) -> bool {
    let Ok(below) = file.strip_prefix(folder) else { return false };
    let names = Vec::from_iter(below.iter().map(|name| name.to_string_lossy()));
    let is_among =
        |patterns: &[String], name: &str| patterns.iter().any(|it| shell_match(it, name) == Some(true));
    let is_wanted = search.only.is_empty() || names.last().is_some_and(|name| is_among(&search.only, name));
    let is_ignored = || review.workspace.checkout(file).is_some_and(|it| it.would_ignore(file) == Ok(true));
    is_wanted
        && !names.iter().any(|name| is_among(&search.except, name))
        && (search.reads_hidden || !names.iter().any(|name| name.starts_with('.')))
        && (search.reads_ignored || !is_ignored())
}
