//! `sekisho history --lost`: tells a job whether work was destroyed and not brought back.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::Subject;
use super::json::relative;
use crate::cli::output::{self, BAD, BOLD, count, paint};
use crate::cli::project::Project;
use crate::copies::{self, Loss, Recorder};
use crate::plumbing::{sort_by_key, text};
use crate::recovery::{has_commits_again, turns_of};
use crate::store::{Change, Record, Store, Version};

const NAMED: usize = 20;

/// What one call has destroyed, and is still gone.
struct Outstanding {
    call: Record,
    files: Vec<Change>,
    in_git: Vec<String>,
}

pub fn run(subject: &Subject, as_json: bool, project: &Project, recorder: Recorder) -> Result<ExitCode> {
    let store = &project.store;
    let workspace = recorder.worth.workspace;
    // A job that was killed has left its last call without an end.
    let _ = recorder.end_unfinished_calls(None);
    let mut calls = Vec::from_iter(turns_of(&project.root, store).flat_map(|turn| turn.calls));
    sort_by_key(&mut calls, |call| std::cmp::Reverse(call.id()));

    // The versions that later calls, restores and undos have put at each path.
    let mut later = BTreeMap::<PathBuf, Vec<Version>>::new();
    let mut all = Vec::new();
    for call in calls.into_iter().filter(|call| !matches!(subject, Subject::Id(id) if call.id() < *id)) {
        let mut files = Vec::new();
        let mut in_git = Vec::new();
        if call.agent().is_some() {
            copies::losses(&call, store, |loss| match loss {
                Loss::File(change) if !has_come_back(&change, &later, store) => files.push(*change),
                Loss::Commits(it) if !has_commits_again(&it, store, workspace) => {
                    in_git.extend(it.losses_in_words(workspace))
                }
                _ => {}
            });
        }
        if let Subject::Path(path) = subject {
            files.retain(|change| change.path.starts_with(path));
        }
        let _ = call.visit_files(store, |change| {
            later.entry(change.path.0).or_default().extend(change.after.kept().cloned())
        });
        all.extend((!files.is_empty() || !in_git.is_empty()).then_some(Outstanding { call, files, in_git }));
    }

    if as_json {
        let file = |change: &Change| json!({"path": relative(&change.path, project), "kept": change.before.kept().is_some()});
        let one = |Outstanding { call, files, in_git }: &Outstanding| json!({"id": call.id(), "call": call.began.call, "files": Vec::from_iter(files.iter().map(file)), "git": in_git});
        output::json(&Vec::from_iter(all.iter().map(one)))?;
    } else if all.is_empty() {
        output::line("No work that a call destroyed without naming it is still gone.");
        output::line("For what a call removed or discarded by name: sekisho restore");
    } else {
        all.iter().for_each(|it| show(it, recorder));
    }
    Ok(u8::from(!all.is_empty()).into())
}

fn has_come_back(change: &Change, later: &BTreeMap<PathBuf, Vec<Version>>, store: &Store) -> bool {
    let Some(lost) = change.before.kept() else { return false };
    let places = [change.path.0.clone(), change.path.with_added_extension("staged")];
    let has_it = |place: &PathBuf| {
        lost.is_at(place, store)
            || later.get(place).is_some_and(|all| all.iter().any(|it| it.data == lost.data))
    };
    places.iter().any(has_it)
}

fn show(Outstanding { call, files, in_git }: &Outstanding, recorder: Recorder) {
    output::line(format!("{}  `{}`", paint(BOLD, call.id()), text::line(&call.began.call, 80)));
    in_git.iter().for_each(|words| output::line(format!("    {}  {words}", paint(BAD, "git     "))));
    for change in files.iter().take(NAMED) {
        let label = if change.before.kept().is_some() { "lost    " } else { "not kept" };
        output::line(format!(
            "    {}  {}",
            paint(BAD, label),
            recorder.worth.workspace.in_full(&change.path)
        ));
    }
    if files.len() > NAMED {
        output::line(format!("    … and {}", count(files.len() - NAMED, "more file")));
    }
    if !in_git.is_empty() || files.iter().any(|change| change.before.kept().is_some()) {
        output::line(format!("    To bring that back: sekisho restore {}", call.id()));
    }
}
