//! The secrets that a call's result gives away by naming them, which need not be in any file of today's project.
//!
//! A name alone proves nothing, since `token = parse(line)` is code. So the line must come from a secret file, as in a
//! search or a diff, or else the call must be one that prints settings.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::known::{MAX_VALUES, in_text_of_file, named};
use super::values::{is_secret_name, may_be_secret, parts_of_named};
use super::{Origin, Secret, settings};
use crate::plumbing::occurrences;
use crate::stakes::Worth;

/// `prints_settings` is asked only once the text has a value under a secret's name.
pub fn named_in(text: &str, worth: &Worth, prints_settings: &dyn Fn() -> bool) -> Vec<Rc<Secret>> {
    let mut secrets = BTreeSet::new();
    for setting in settings::read(text).filter(|setting| may_be_secret(&setting.value)) {
        if !setting.is_sensitive && !is_secret_name(setting.name) {
            continue;
        }
        let parts = parts_of_named(setting.name, &setting.value);
        // A search prints `api/.env:3:TOKEN=…`.
        let file = || setting.lead.split_once(':').and_then(|(file, _)| secret_file(file, worth));
        let origin = || file().or_else(|| prints_settings().then_some(Origin::Named));
        if let Some(origin) = (!parts.is_empty()).then(origin).flatten() {
            secrets.extend(named(setting.name, parts, &origin, worth.profile));
        }
    }
    for (file, lines) in diffs(text) {
        if let Some(origin) = secret_file(file, worth) {
            secrets.extend(in_text_of_file(lines, &origin, worth.profile));
        }
    }
    secrets.into_iter().take(MAX_VALUES).collect()
}

fn secret_file(name: &str, worth: &Worth) -> Option<Origin> {
    let file = worth.workspace.start().join(name);
    worth.may_hold_secrets(&file).then(|| Origin::File(file.clone(), worth.workspace.shown(&file)))
}

/// Each file in the output of `git diff` or `git log -p`, with the lines that are added, removed or shown around those.
fn diffs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    const START: &str = "diff --git ";
    let starts = Vec::from_iter(occurrences(text, START).chain([text.len()]));
    (1..starts.len()).filter_map(move |index| {
        let (header, rest) = text[starts[index - 1]..starts[index]].split_once('\n')?;
        let (_, hunks) = rest.split_once("\n@@")?;
        Some((header.rsplit_once(" b/")?.1, hunks.split("\ncommit ").next()?))
    })
}
