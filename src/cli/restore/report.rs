//! Tells a person what a restore has done, what it has left, and where the other versions are.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::output::{self, count};
use crate::plumbing::{map_of, text, time::Time};
use crate::recovery::{FileStep, Restoration, RestorePlan, RestoreRequest, Reversal, Source};
use crate::workspace::Workspace;

/// Of a file's other versions, only the newest are named.
const MAX_OTHERS: usize = 8;

/// One entry for each file, with an `error` if it did not come back.
pub fn as_json(plan: &RestorePlan, outcomes: &[Result<()>], in_git: &Reversal) -> Vec<Value> {
    let mut entries = Vec::new();
    for (Restoration { item, .. }, outcome) in plan.restorations.iter().zip(outcomes) {
        let error = outcome.as_ref().err().map(ToString::to_string);
        let entry =
            |place: &Path| json!({"id": item.origin.id, "path": place.to_string_lossy(), "error": error});
        entries.extend(item.parts.iter().map(|part| entry(&part.place)));
    }
    let not_kept = plan.not_kept.iter();
    entries.extend(
        not_kept.map(|(id, it)| json!({"id": id, "path": it.path.to_string_lossy(), "error": it.why()})),
    );
    let id = plan.calls.first().map(|call| call.id());
    let of_git = in_git
        .files
        .iter()
        .map(|step| (&step.path, None))
        .chain(in_git.left.iter().map(|it| (&it.path, Some(&it.why))));
    entries.extend(
        of_git.map(|(path, error)| json!({"id": id, "path": path.to_string_lossy(), "error": error})),
    );
    entries
}

/// A path as a word of a command that is typed in the current folder.
pub fn as_word(path: &Path, workspace: &Workspace) -> String {
    let path = path.strip_prefix(workspace.resolve(workspace.start())).unwrap_or(path);
    let name = path.to_string_lossy();
    let start = if name.starts_with('-') || name.parse::<u64>().is_ok() { "./" } else { "" };
    match path.to_str().filter(|name| text::line(name, usize::MAX) == *name) {
        Some(name) => shell_words::quote(&format!("{start}{name}")).into(),
        // A line break or a stray byte is not printed as it is.
        None => format!("$'{start}{}'", path.as_os_str().as_encoded_bytes().escape_ascii()),
    }
}

pub struct Report<'a> {
    pub request: &'a RestoreRequest,
    pub workspace: &'a Workspace<'a>,
    pub only_looks: bool,
}

impl Report<'_> {
    pub fn restoration(&self, restoration: &Restoration, outcome: &Result<()>) {
        let Restoration { item, stale, is_in_use, .. } = restoration;
        let name = self.workspace.in_full(&item.path);
        if let Err(cause) = outcome {
            return output::warning(format!(
                "{name} is left as it is: {}",
                text::line(&cause.to_string(), usize::MAX)
            ));
        }
        let (bring, remove) =
            if self.only_looks { ("Would bring back", "Would remove") } else { ("Brought back", "Removed") };
        let parts = match item.parts.as_slice() {
            [only] if only.place == item.path => String::new(),
            parts => format!(" (a database of {})", count(parts.len(), "file")),
        };
        let copy =
            if self.request.id.is_none() { format!(" from copy {}", item.origin.id) } else { String::new() };
        output::line(format!("{bring} {name}{parts}{copy}"));
        for file in stale.iter().map(|file| self.workspace.in_full(file)) {
            output::line(format!("{remove} {file}, which belongs to a later state of that database"));
        }
        if *is_in_use {
            output::warning(format!(
                "a program has the old {name} open; restart it, or what it writes will be lost"
            ));
        }
    }

    pub fn committed_file(&self, step: &FileStep) {
        let verb = match (&step.source, self.only_looks) {
            (Source::Absent, true) => "Would remove",
            (Source::Absent, false) => "Removed",
            (_, true) => "Would bring back",
            (_, false) => "Brought back",
        };
        output::line(format!("{verb} {}", self.workspace.in_full(&step.path)));
    }

    /// All that follows the lines about single files.
    pub fn summary(&self, plan: &RestorePlan, git_had_nothing: bool) {
        let workspace = self.workspace;
        for (id, it) in &plan.not_kept {
            let copy = if self.request.id.is_some() { "the copy".into() } else { format!("copy {id}") };
            output::warning(format!("{} is not in {copy}: {}", workspace.in_full(&it.path), it.why()));
        }
        if plan.restorations.is_empty() && plan.not_kept.is_empty() && git_had_nothing {
            output::line(match (self.request.id, plan.present.as_slice()) {
                (None, [only]) => {
                    let name = workspace.in_full(&only.path);
                    format!("Nothing to bring back: {name} is as copy {} has it.", only.origin.id)
                }
                _ => "Nothing to bring back: no file that is kept has been lost.".into(),
            });
        }
        if plan.is_thinned {
            output::line("That copy has been thinned out. It has only the files that its call changed.");
        }
        for it in &plan.not_watched {
            let name = workspace.in_full(&it.path);
            let why = it.why();
            output::line(format!("Whether {name} is still whole is not known. It has no whole copy: {why}."));
        }
        if self.request.id.is_none() {
            self.origins(plan);
        }
    }

    /// Says which copies were chosen, and how to get another version.
    fn origins(&self, plan: &RestorePlan) {
        let origins = plan.restorations.iter().map(|it| (it.item.origin.id, &it.item.origin));
        for (id, origin) in map_of(origins) {
            output::line(format!(
                "Copy {id} was made {}, {}.",
                origin.time.ago(Time::now()),
                origin.occasion
            ));
        }
        for (path, ids) in &plan.other_versions {
            let Some(newest) = ids.first() else { continue };
            let mut listed = Vec::from_iter(ids.iter().take(MAX_OTHERS).map(u64::to_string)).join(", ");
            if ids.len() > MAX_OTHERS {
                listed += " and older ones, which `sekisho restore --all` lists";
            }
            let name = self.workspace.in_full(path);
            let copies = if ids.len() == 1 { "copy" } else { "copies" };
            output::line(format!("Other versions of {name} are in {copies} {listed}."));
            output::line(format!(
                "To get one: sekisho restore {newest} {} --force",
                as_word(path, self.workspace)
            ));
        }
        if !plan.in_git.is_empty() {
            let files = self.workspace.listed(plan.in_git.iter());
            output::line(format!("Git has {files}, which `git restore` brings back."));
        }
        if let Some(first) = plan.edited.first() {
            output::line(format!("The edits in {} stay.", self.workspace.listed(plan.edited.iter())));
            output::line(format!(
                "To take back those in one file: sekisho restore {}",
                as_word(first, self.workspace)
            ));
        }
    }
}
