//! The copies of one project, and which of their files are now gone or different.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use super::Args;
use super::report::as_word;
use crate::cli::output::{self, BAD, BOLD, CAUTION, count, paint};
use crate::plumbing::{text, time::Time};
use crate::policy::Keep;
use crate::store::{FileState, LeftOut, Record, Role, Store};
use crate::workspace::Workspace;

/// How many copies are shown that hold nothing but earlier versions.
const RECENT: usize = 10;
const NAMED: usize = 8;

struct Listed {
    record: Record,
    gone: Vec<PathBuf>,
    different: Vec<PathBuf>,
    /// Those of the files that are gone which are probably output.
    output: BTreeSet<PathBuf>,
    /// Work that the copy left out, and that has been destroyed since.
    not_kept: Vec<LeftOut>,
}

pub fn run(args: &Args, store: &Store, workspace: &Workspace, limits: &Keep) -> Result<()> {
    let here = workspace.resolve(workspace.start());
    let project = workspace.project().unwrap_or(&here);
    let is_ours = |record: &Record| {
        *record.project == *project
            || (here.starts_with(&*record.project) && !workspace.real_home().starts_with(&*record.project))
            || record.files.iter().any(|kept| kept.path.starts_with(project))
    };
    let read = |id| store.record(id).inspect_err(|error| output::warning(format!("{error:#}"))).ok();
    let records = store.ids().context("cannot list the copies")?.into_iter().filter_map(read).filter(is_ours);
    let copies = records.map(|record| listed(record, workspace));
    if args.json {
        return output::json(&copies.map(as_json).collect::<Vec<_>>());
    }

    let (mut shown, mut hidden, mut recent, mut told) = (Vec::new(), 0, 0, BTreeSet::new());
    for mut copy in copies {
        // Only the newest copy of a file that is gone is news.
        copy.gone.retain(|path| told.insert(path.clone()) || args.all);
        copy.not_kept.retain(|it| told.insert(it.path.0.clone()) || args.all);
        let has_lost_work =
            copy.gone.iter().any(|path| !copy.output.contains(path)) || !copy.not_kept.is_empty();
        let has_changes = !copy.gone.is_empty() || !copy.different.is_empty();
        let has_news = has_lost_work || (has_changes && recent < RECENT);
        recent += usize::from(has_changes && !has_lost_work);
        if has_news || args.all { shown.push(copy) } else { hidden += 1 }
    }
    shown.iter().for_each(|copy| show(copy, workspace));
    let with_lost_work = shown.iter().find(|copy| copy.gone.iter().any(|path| !copy.output.contains(path)));
    let example =
        |copy: &Listed| Some((copy.record.id, copy.gone.iter().chain(&copy.different).next()?.clone()));
    match with_lost_work.into_iter().chain(&shown).find_map(example) {
        Some((id, path)) => {
            output::line(format!("To put back what a call destroyed:  sekisho restore {id}"));
            output::line(format!(
                "To bring back one file or folder:   sekisho restore {}",
                as_word(&path, workspace)
            ));
            output::line("Add --diff to look first. Whatever a restore replaces is kept too.");
        }
        _ if hidden + shown.len() > 0 => output::line("No file that is kept is gone or different."),
        _ => output::line(format!("There is no copy of anything in {}.", output::shown(project))),
    }
    if hidden > 0 {
        output::line(format!("`sekisho restore --all` lists {hidden} more."));
    }
    if !limits.enabled {
        output::warning("no copies are being made, because the policy has `enabled = false` under [keep]");
    }
    Ok(())
}

fn listed(record: Record, workspace: &Workspace) -> Listed {
    let mut items =
        Vec::from_iter(record.items(&|_| true).into_iter().map(|item| (item.state(workspace), item)));
    items.sort_by_key(|(_, item)| item.is_output());
    let those = |state| items.iter().filter(move |it| it.0 == state).map(|(_, item)| item);
    let [gone, different] = [FileState::Gone, FileState::Different]
        .map(|state| those(state).map(|item| item.path.clone()).collect());
    let output =
        those(FileState::Gone).filter(|item| item.is_output()).map(|item| item.path.clone()).collect();
    let lost = record.left_out.iter().filter(|it| it.role != Some(Role::Spare) && it.outcome().is_loss());
    Listed { gone, different, output, not_kept: lost.cloned().collect(), record }
}

fn as_json(Listed { record, gone, different, .. }: Listed) -> serde_json::Value {
    let names =
        |paths: &[PathBuf]| paths.iter().map(|path| path.to_string_lossy().into_owned()).collect::<Vec<_>>();
    let left_out = record.left_out.iter().map(|it| json!({"path": it.path.to_string_lossy(), "why": it.why}));
    json!({
        "id": record.id,
        "time": record.time,
        "actor": record.actor,
        "call": record.call,
        "project": record.project.to_string_lossy(),
        "files": names(&record.files.iter().map(|kept| record.place_of(kept)).collect::<Vec<_>>()),
        "gone": names(&gone),
        "different": names(&different),
        "left_out": left_out.collect::<Vec<_>>(),
    })
}

fn show(Listed { record, gone, different, not_kept, .. }: &Listed, workspace: &Workspace) {
    let (when, who) = (record.time.ago(Time::now()), text::line(&record.actor, 60));
    output::line(format!(
        "{}  {when}, {who}, before `{}`",
        paint(BOLD, record.id),
        text::line(&record.call, 80)
    ));
    for (style, label, paths) in [(BAD, "gone     ", gone), (CAUTION, "different", different)] {
        for path in paths.iter().take(NAMED) {
            output::line(format!("    {}  {}", paint(style, label), workspace.in_full(path)));
        }
        if paths.len() > NAMED {
            output::line(format!(
                "    {}  … and {}",
                paint(style, label),
                count(paths.len() - NAMED, "more file")
            ));
        }
    }
    for it in not_kept.iter().take(NAMED) {
        output::line(format!("    not kept   {}: {}", workspace.in_full(&it.path), text::line(&it.why, 200)));
    }
    output::line("");
}
