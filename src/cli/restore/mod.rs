//! `sekisho restore`: lists the copies, and brings files back from them.

mod list;
mod report;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use self::report::Report;
use super::output::{self, count};
use super::project::{Project, git_clauses, warn_of_left};
use super::{diff, progress};
use crate::copies::{Coverage, Recorder};
use crate::plumbing::{Machine, set_of};
use crate::recovery::{
    self, Blobs, Contents, Extent, Restoration, RestorePlan, RestoreRequest, Reversal, Source,
};
use crate::store::{Author, Record, Store};
use crate::workspace::Workspace;
pub use report::as_word;

/// Of the newest calls, this many are searched for a copy that the hook has just made.
const RECENT_CALLS: usize = 20;

/// Bring back files, branches and stashes that a call deleted or overwrote
#[derive(clap::Args)]
#[command(after_help = "\
Exit code 1 means that some file was not brought back.

Examples:
  sekisho restore                      List this project's copies
  sekisho restore 41                   Put back what the call after copy 41 destroyed
  sekisho restore 41 notes/plan.md     Only that file
  sekisho restore notes                Bring back what that file or folder has lost
  sekisho restore 41 --diff            See first what would change
  sekisho restore 41 --to /tmp/old     Write all of the copy elsewhere")]
pub struct Args {
    /// A copy's id, paths, or both. Write a path that is a number as ./41
    #[arg(value_name = "ID|PATH")]
    what: Vec<PathBuf>,
    /// Say what would be brought back, and change nothing
    #[arg(long, requires = "what")]
    dry_run: bool,
    /// The same, with the lines that would change. Secrets are not shown
    #[arg(long, requires = "what", conflicts_with = "json")]
    diff: bool,
    /// Write the files below this folder, and leave the project as it is
    #[arg(long, value_name = "DIR", requires = "what")]
    to: Option<PathBuf>,
    /// Also replace a file that has changed again since the call
    #[arg(long, requires = "what")]
    force: bool,
    /// List every copy, and not only the recent ones and those of files that are gone
    #[arg(long, conflicts_with = "what")]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let project = Project::open(machine)?;
    project.catch_up();
    if args.what.is_empty() {
        return project
            .record(|recorder| list::run(&args, &project, recorder.worth.workspace))
            .map(|()| ExitCode::SUCCESS);
    }
    // A store that cannot be written can still be read.
    let _lock = project.store.exists().then(|| project.store.enter().ok());
    project.record(|recorder| restore(&args, &project, recorder))
}

fn restore(args: &Args, project: &Project, recorder: Recorder) -> Result<ExitCode> {
    let store = &project.store;
    let workspace = recorder.worth.workspace;
    let only_looks = args.dry_run || args.diff;
    let to = args.to.as_ref().map(|to| workspace.resolve(&project.here.join(to)));
    let request = RestoreRequest::new(&args.what, to, args.force, |path| {
        workspace.resolve_name(&project.here.join(path))
    });
    let plan =
        progress::spinning("Searching the copies", || recovery::plan_restore(&request, store, workspace))?;
    let mut blobs = Blobs::default();
    let (mut in_git, repairs) = plan_what_git_had(&plan, &request, only_looks, project, &mut blobs);

    // Undoing a restore needs all the files of a database, and not only those that differ.
    let changes_project =
        |it: &&Restoration| it.obstacle.is_none() && (request.to.is_none() || !it.displaced.is_empty());
    let going_ahead =
        Vec::from_iter(plan.restorations.iter().filter(|_| !only_looks).filter(changes_project));
    let files = going_ahead.iter().flat_map(|Restoration { item, displaced, .. }| {
        let is_secret = item.parts.iter().any(|part| part.version.is_secret);
        displaced
            .iter()
            .chain(item.parts.iter().map(|part| &part.place))
            .map(move |file| (file.as_path(), is_secret))
    });
    let id = request.id.or(going_ahead.first().map(|first| first.item.origin.id)).unwrap_or_default();
    let replaces_with_git = match request.to {
        Some(_) => in_git.files.iter().any(|step| Source::at(&step.path) != Source::Absent),
        None => !in_git.is_empty(),
    };
    let has_work = !only_looks && (!going_ahead.is_empty() || replaces_with_git);
    let copy = has_work
        .then(|| project.keep_first(files, &in_git, Author::Restore, format!("sekisho restore {id}")));
    let no_copy = Coverage::failed(match &copy {
        Some(Err(error)) => format!("the store cannot be written: {error}"),
        _ => "it was not copied".into(),
    });
    let copy = copy.and_then(Result::ok);
    let kept = copy.as_ref().map_or(&no_copy, |copy| &copy.coverage);
    // In a host's sandbox the store cannot be written, but the hook has made a copy before the command.
    let why_unsafe = |file: &Path| {
        let why = kept.why_not(file)?;
        let is_safe =
            workspace.holds_nothing(file) || has_recent_copy(file, store) || workspace.is_committed(file);
        (!is_safe).then_some(why)
    };

    let bar = progress::bar("Bringing back", plan.restorations.len() + in_git.files.len());
    let mut replaced = 0;
    let mut not_kept = Vec::new();
    let bring_back = |it: &Restoration| {
        bar.inc(1);
        if let Some(obstacle) = &it.obstacle {
            bail!("{obstacle}");
        }
        if only_looks {
            return Ok(it.placement(store, &blobs).check()?);
        }
        let at_risk = it.displaced.iter().find_map(|file| why_unsafe(file));
        let why = at_risk.as_deref().unwrap_or_default();
        ensure!(
            args.force || at_risk.is_none(),
            "what is there now cannot be kept first ({why}); --force replaces it"
        );
        it.placement(store, &blobs).put_back()?;
        replaced += usize::from(
            !it.displaced.is_empty() && it.displaced.iter().all(|file| kept.why_not(file).is_none()),
        );
        not_kept.extend(at_risk.map(|why| (it.item.path.clone(), why)));
        Ok(())
    };
    let outcomes: Vec<Result<()>> = plan.restorations.iter().map(bring_back).collect();
    if !only_looks {
        replaced += in_git.files.iter().filter(|step| step.path.exists()).count();
        let obstacle = |file: &Path| {
            why_unsafe(file)
                .filter(|_| !args.force)
                .map(|why| format!("what is there now cannot be kept first ({why})"))
        };
        in_git.apply(store, &workspace.afresh(), &mut blobs, &obstacle, &|| bar.inc(1));
    }
    drop(bar);
    let own_id = copy.and_then(|copy| project.finish(&copy.running)).map(|record| record.id());

    let has_failed =
        outcomes.iter().any(Result::is_err) || !plan.not_kept.is_empty() || !in_git.left.is_empty();
    let code = u8::from(has_failed || repairs.iter().any(Result::is_err)).into();
    if args.json {
        return output::json(&report::as_json(&plan, &outcomes, &in_git)).map(|()| code);
    }
    for repair in &repairs {
        repair.as_ref().map_or_else(|error| output::warning(format!("{error:#}")), output::line);
    }
    let report = Report { request: &request, workspace, only_looks };
    let show_lines = |path: &Path, source: &Source, is_secret| {
        let now = Contents { source: &Source::at(path), path, store, blobs: &blobs };
        args.diff.then(|| output::line(diff::lines(now, source, is_secret, recorder.worth)));
    };
    for (restoration, outcome) in plan.restorations.iter().zip(&outcomes) {
        report.restoration(restoration, outcome);
        restoration
            .item
            .parts
            .iter()
            .for_each(|part| show_lines(&part.place, &Source::Kept(part.version.clone()), false));
    }
    for step in &in_git.files {
        report.committed_file(step);
        show_lines(&step.path, &step.source, step.is_secret);
    }
    git_clauses(&in_git).iter().for_each(|clause| {
        output::line(format!("{} {clause}.", if only_looks { "Afterwards" } else { "Now" }))
    });
    warn_of_left(&in_git.left, workspace);
    report.summary(&plan, in_git.is_empty() && in_git.left.is_empty() && repairs.is_empty());
    for (path, why) in not_kept {
        output::warning(format!(
            "no copy is kept of what was replaced in {}",
            workspace.listed_with_cause(&[&path], &why)
        ));
    }
    match own_id {
        Some(id) if !in_git.repositories.is_empty() => {
            output::line(format!("To undo that: sekisho undo {id}"))
        }
        Some(id) if replaced > 0 => {
            output::line(format!("{} replaced. To undo that: sekisho restore {id}", count(replaced, "file")))
        }
        _ => {}
    }
    Ok(code)
}

/// The commits, branches, stashes and committed files that the plan's calls lost. Unless it `only_looks`, a
/// repository that they ruined is made anew first, and what is to be said of that is given too.
fn plan_what_git_had(
    plan: &RestorePlan,
    request: &RestoreRequest,
    only_looks: bool,
    project: &Project,
    blobs: &mut Blobs,
) -> (Reversal, Vec<Result<String>>) {
    if plan.calls.is_empty() {
        return Default::default();
    }
    let store = &project.store;
    if let Some(folder) = &request.to {
        let planned = project.record(|Recorder { worth, .. }| {
            let may_hold_secrets = |path: &Path| worth.may_hold_secrets(path);
            recovery::plan_elsewhere(
                &plan.calls,
                request,
                folder,
                store,
                worth.workspace,
                &may_hold_secrets,
                blobs,
            )
        });
        return match planned {
            Ok(reversal) => (reversal, Vec::new()),
            Err(error) => (Reversal::default(), vec![Err(error)]),
        };
    }
    let mut repairs = project.record(|Recorder { worth, .. }| match request.paths.is_empty() {
        false => Vec::new(),
        true if only_looks => would_repair(&plan.calls, worth.workspace),
        true => progress::spinning("Checking git's objects", || {
            recovery::repair(&plan.calls, store, worth.workspace)
        }),
    });
    let extent = Extent::WhatGitHad(&request.paths);
    let planned = project
        .record(|it| Reversal::plan(&plan.calls, extent, request.force, store, it.worth.workspace, blobs));
    let mut reversal = planned.unwrap_or_else(|error| {
        repairs.push(Err(error));
        Reversal::default()
    });
    let restored = set_of(plan.restorations.iter().map(|it| &it.item.path));
    reversal.files.retain(|step| !restored.contains(&step.path.0));
    reversal.left.retain(|_| !only_looks || repairs.is_empty());
    (reversal, repairs)
}

fn would_repair(calls: &[Record], workspace: &Workspace) -> Vec<Result<String>> {
    let ruined = calls.iter().flat_map(Record::repositories).filter(|it| it.damage.is_some());
    ruined
        .map(|it| {
            Ok(format!(
                "Would bring back {}, with its branches, tags and stashes.",
                workspace.shown(&it.root.join(".git"))
            ))
        })
        .collect()
}

/// Whether a recent call has a copy of a file just as it is now, and whole.
fn has_recent_copy(file: &Path, store: &Store) -> bool {
    let named = store.records().take(RECENT_CALLS).flat_map(|record| record.named(store).unwrap_or_default());
    let mut versions = named.filter(|it| *it.path == *file).filter_map(|it| it.state.kept().cloned());
    versions.any(|version| {
        version.is_at(file, store) && version.content().is_none_or(|it| store.check(it).is_ok())
    })
}
