//! The copies of one project: for each call, which of the files that it changed are now gone or different.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::Args;
use super::report::as_word;
use crate::cli::output::{self, BAD, BOLD, CAUTION, count, paint};
use crate::cli::project::Project;
use crate::plumbing::{map_of, set_of, sort_by_key, system, text, time::Time};
use crate::recovery::{FileState, Items, Origin, has_commits_again, items_changed_by};
use crate::store::{Ending, PathState, Record, Store, Version};
use crate::workspace::Workspace;

/// How many copies are shown that hold nothing but earlier versions.
const RECENT: usize = 10;
const NAMED: usize = 8;
/// For this many of the newest copies, the JSON names every file in the snapshot, and not only the changed ones.
const WHOLE_IN_JSON: usize = 10;

struct Listed {
    record: Record,
    /// The files that the copy can bring back.
    files: Vec<PathBuf>,
    gone: Vec<PathBuf>,
    different: Vec<PathBuf>,
    /// Those of the files that are gone which are no loss: output, what was moved or committed, and drafts.
    of_no_account: BTreeSet<PathBuf>,
    left_out: Vec<(PathBuf, Version)>,
    /// Work that the copy left out, and that has been destroyed since.
    not_kept: Vec<(PathBuf, String)>,
    /// The commits and stashes that the call dropped, in words.
    in_git: Vec<String>,
}

fn is_ours(record: &Record, project: &Project, workspace: &Workspace) -> bool {
    let began = &record.began;
    let root = &project.root;
    let mut is_ours = *began.project == **root
        || (root.starts_with(&*began.project) && !workspace.real_home().starts_with(&*began.project))
        || began.places.iter().any(|place| place.root.starts_with(root));
    if !is_ours {
        let _ = record.visit_files(&project.store, |change| is_ours |= change.path.starts_with(root));
    }
    is_ours
}

pub fn run(args: &Args, project: &Project, workspace: &Workspace) -> Result<()> {
    let store = &project.store;
    let records =
        store.records().filter(|it| it.ending() != Some(Ending::NotRun) && is_ours(it, project, workspace));
    // A call that has changed nothing has the same copy as the one before it.
    let records =
        records.enumerate().filter(|(place, it)| *place == 0 || it.has_changes() || it.end.is_none());
    let warn = |error: &anyhow::Error| output::warning(format!("{error:#}"));
    let copies = records.filter_map(|(_, record)| listed(record, store, workspace).inspect_err(warn).ok());
    if args.json {
        let as_json = |(place, copy)| as_json(copy, place < WHOLE_IN_JSON, store);
        return output::json(&Vec::from_iter(copies.enumerate().map(as_json)));
    }

    let mut shown = Vec::new();
    let mut hidden = 0;
    let mut recent = 0;
    let mut told = BTreeSet::new();
    for mut copy in copies {
        // Only the newest copy of a file that is gone is news.
        copy.gone.retain(|path| told.insert(path.clone()) || args.all);
        copy.not_kept.retain(|(path, _)| told.insert(path.clone()) || args.all);
        let has_changes = !copy.gone.is_empty() || !copy.different.is_empty();
        let has_news = copy.has_lost_work() || (has_changes && recent < RECENT);
        recent += usize::from(has_changes && !copy.has_lost_work());
        if has_news || args.all { shown.push(copy) } else { hidden += 1 }
    }
    shown.iter().for_each(|copy| show(copy, workspace));
    let example =
        shown.iter().find(|copy| copy.has_lost_work() && copy.not_kept.is_empty()).into_iter().chain(&shown);
    match example
        .into_iter()
        .find(|copy| !(copy.gone.is_empty() && copy.different.is_empty() && copy.in_git.is_empty()))
    {
        Some(copy) => {
            output::line(format!("To put back what a call destroyed:  sekisho restore {}", copy.record.id()));
            for path in copy.gone.iter().chain(&copy.different).take(1) {
                output::line(format!(
                    "To bring back one file or folder:   sekisho restore {}",
                    as_word(path, workspace)
                ));
            }
            output::line("Add --diff to look first. Whatever a restore replaces is kept too.");
        }
        _ if hidden + shown.len() > 0 => output::line("No file that is kept is gone or different."),
        _ => output::line(format!("There is no copy of anything in {}.", output::shown(&project.root))),
    }
    if hidden > 0 {
        output::line(format!("`sekisho restore --all` lists {hidden} more."));
    }
    if !project.policy.keep.enabled {
        output::warning("no copies are being made, because the policy has `enabled = false` under [keep]");
    }
    Ok(())
}

impl Listed {
    fn has_lost_work(&self) -> bool {
        self.gone.iter().any(|path| !self.of_no_account.contains(path))
            || !self.not_kept.is_empty()
            || !self.in_git.is_empty()
    }
}

fn listed(record: Record, store: &Store, workspace: &Workspace) -> Result<Listed> {
    let Items { kept, left_out, .. } = items_changed_by(&record, store)?;
    let mut items = Vec::from_iter(kept.into_iter().map(|item| (item.state(store, workspace), item)));
    sort_by_key(&mut items, |(_, item)| item.is_output());
    let those = |state| items.iter().filter(move |it| it.0 == state).map(|(_, item)| item);
    let [gone, different] = [FileState::Gone, FileState::Different]
        .map(|state| those(state).map(|item| item.path.clone()).collect());
    let is_of_no_account =
        |item: &&crate::recovery::Item| item.is_output() || item.was_moved() || item.was_only_edited();
    let lost =
        left_out.iter().filter(|(path, version)| !version.is_output() && version.outcome(path).is_loss());
    let repositories = record.repositories();
    let in_git =
        repositories.iter().filter(|it| it.has_lost_work() && !has_commits_again(it, store, workspace));
    Ok(Listed {
        files: items.iter().flat_map(|(_, item)| &item.parts).map(|part| part.place.clone()).collect(),
        gone,
        different,
        of_no_account: those(FileState::Gone)
            .filter(is_of_no_account)
            .map(|item| item.path.clone())
            .collect(),
        not_kept: lost.map(|(path, version)| (path.clone(), why(version))).collect(),
        in_git: in_git.flat_map(|it| it.losses_in_words(workspace)).collect(),
        left_out,
        record,
    })
}

fn why(version: &Version) -> String {
    text::line(&version.why_not_kept().map(ToString::to_string).unwrap_or_default(), 200)
}

fn as_json(
    Listed { record, files, gone, different, left_out, in_git, .. }: Listed,
    is_whole: bool,
    store: &Store,
) -> serde_json::Value {
    let mut files = set_of(files);
    let mut left_out = map_of(left_out);
    let snapshots = record
        .began
        .places
        .iter()
        .filter(|_| is_whole)
        .filter_map(|it| store.open_snapshot(&it.root, it.snapshot).ok());
    let named = record.named(store).unwrap_or_default().into_iter().filter(|_| is_whole);
    let named = named.filter_map(|it| {
        if let PathState::File(version) = it.state { Some((it.path.0, version)) } else { None }
    });
    for (path, version) in
        snapshots.flat_map(|it| it.files_at(Path::new(system::TOP)).unwrap_or_default()).chain(named)
    {
        if version.is_kept() { _ = files.insert(path) } else { _ = left_out.insert(path, version) }
    }
    let name = |path: &PathBuf| path.to_string_lossy().into_owned();
    json!({
        "id": record.id(),
        "time": record.time(),
        "actor": record.author(),
        "call": record.began.call,
        "project": record.began.project.to_string_lossy(),
        "files": Vec::from_iter(files.iter().map(name)),
        "gone": Vec::from_iter(gone.iter().map(name)),
        "different": Vec::from_iter(different.iter().map(name)),
        "left_out": Vec::from_iter(left_out.iter().map(|(path, version)| json!({"path": name(path), "why": why(version)}))),
        "commits": in_git,
    })
}

fn show(Listed { record, gone, different, not_kept, in_git, .. }: &Listed, workspace: &Workspace) {
    let when = record.time().ago(Time::now());
    let who = record.agent().map(|_| record.author()).or(record.is_by_sekisho().then_some("sekisho"));
    let who = who.map(|who| format!("{}, ", text::line(who, 60))).unwrap_or_default();
    output::line(format!("{}  {when}, {who}{}", paint(BOLD, record.id()), Origin::of(record).occasion));
    for words in in_git {
        output::line(format!("    {}  {words}", paint(BAD, "git      ")));
    }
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
    for (path, why) in not_kept.iter().take(NAMED) {
        output::line(format!("    not kept   {}: {why}", workspace.in_full(path)));
    }
    output::line("");
}
