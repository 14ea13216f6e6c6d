//! `sekisho restore`: lists the copies, and brings files back from them.

mod list;
mod report;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use self::report::Report;
use super::output::{self, count};
use crate::copies::{Coverage, Occasion, Plan, Session};
use crate::plumbing::Machine;
use crate::policy::{Keep, Policy};
use crate::stakes::Worth;
use crate::store::{RESTORE_ACTOR, Restoration, RestoreRequest, Store};
use crate::vocabulary::Actor;
use crate::workspace::Workspace;

/// Bring back files that a call deleted or overwrote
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
    let here = std::env::current_dir()
        .context("the current folder is gone; make it again, or change to its parent")?;
    let workspace = Workspace::new(machine, Some(&here), None, &|_| None).patient();
    let (store, policy) = (Store::new(machine), Policy::load(machine, Some(&here)));
    if args.what.is_empty() {
        return list::run(&args, &store, &workspace, &policy.keep).map(|()| ExitCode::SUCCESS);
    }
    let only_looks = args.dry_run || args.diff;
    // A store that cannot be written can still be read.
    let lock = (!only_looks).then(|| store.enter().ok());
    let to = args.to.as_ref().map(|to| workspace.resolve(&here.join(to)));
    let request =
        RestoreRequest::new(&args.what, to, args.force, |path| workspace.resolve_name(&here.join(path)));
    let plan = store.plan_restore(&request, &workspace)?;

    let actor = Actor::default();
    let profile = policy.profile(&actor);
    let worth = Worth {
        workspace: &workspace,
        profile: &profile,
        host_secrets: crate::host::secret_files(),
        plans: &[],
    };
    let going_ahead = plan.restorations.iter().filter(|it| !only_looks && it.obstacle.is_none());
    let (undo_id, undo) = keep_first(&Vec::from_iter(going_ahead), &worth, machine);
    // In a host's sandbox the store cannot be written, but the hook has made a copy before the command.
    let why_unsafe = |file: &Path| {
        let why = undo.why_not(file)?;
        let is_safe = workspace.holds_nothing(file)
            || store.recent_copy_of(file).is_some()
            || workspace.is_committed(file);
        (!is_safe).then_some(why)
    };

    let bar = ProgressBar::new(plan.restorations.iter().map(|it| it.item.size().max(1)).sum());
    bar.set_style(ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}")?);
    let (mut kept, mut not_kept) = (0, Vec::new());
    let bring_back = |it: &Restoration| {
        bar.inc(it.item.size().max(1));
        if let Some(obstacle) = &it.obstacle {
            bail!("{obstacle}");
        }
        if only_looks {
            return Ok(store.check(&it.item)?);
        }
        let at_risk = it.displaced.iter().find_map(|file| why_unsafe(file));
        let why = at_risk.as_deref().unwrap_or_default();
        ensure!(
            args.force || at_risk.is_none(),
            "what is there now cannot be kept first ({why}); --force replaces it"
        );
        let is_undoable =
            !it.displaced.is_empty() && it.displaced.iter().all(|file| undo.why_not(file).is_none());
        store.put_back(it)?;
        kept += usize::from(is_undoable);
        not_kept.extend(at_risk.map(|why| (it.item.path.clone(), why)));
        Ok(())
    };
    let outcomes: Vec<Result<()>> = plan.restorations.iter().map(bring_back).collect();
    bar.finish_and_clear();
    // Undoing this restore must not replace what is edited after it.
    if let Ok(mut record) = store.record(undo_id) {
        record.note_end(record.changes(&workspace));
        let _ = store.amend(&record);
    }
    drop(lock);

    let code = u8::from(outcomes.iter().any(Result::is_err) || !plan.not_kept.is_empty()).into();
    if args.json {
        return output::json(&report::as_json(&plan, &outcomes)).map(|()| code);
    }
    let report = Report { request: &request, workspace: &workspace, only_looks };
    for (restoration, outcome) in plan.restorations.iter().zip(&outcomes) {
        report.restoration(restoration, outcome);
        if args.diff {
            output::line(report::diff(&restoration.item, &store, &worth));
        }
    }
    report.summary(&plan);
    for (path, why) in not_kept {
        output::warning(format!(
            "no copy is kept of what was replaced in {}",
            workspace.listed_with_cause(&[&path], &why)
        ));
    }
    if kept > 0 {
        output::line(format!("{} replaced. To undo that: sekisho restore {undo_id}", count(kept, "file")));
    }
    Ok(code)
}

/// Keeps what a restore replaces, whatever its size and even while copies are off. Gives the copy's id too.
fn keep_first(restorations: &[&Restoration], worth: &Worth, machine: &Machine) -> (u64, Coverage) {
    let mut plan = Plan::default();
    for Restoration { item, displaced, .. } in restorations.iter().filter(|it| !it.displaced.is_empty()) {
        let is_secret = item.parts.iter().any(|part| part.kept.is_secret);
        // Undoing needs all the files of a database, and not only those that differ.
        let files = displaced.iter().chain(item.parts.iter().map(|part| &part.place));
        files.for_each(|file| plan.add_file(file, is_secret, worth));
    }
    let Some(first) = restorations.first().filter(|_| !plan.is_empty()) else {
        return (0, Coverage::default());
    };
    let call = format!("sekisho restore {}", first.item.source.id);
    let session = Session::new(machine, None, &call);
    let workspace = worth.workspace;
    let occasion = Occasion { machine, workspace, session, actor: RESTORE_ACTOR.into(), call };
    let limits = Keep { max_file: u64::MAX, max_total: u64::MAX, ..worth.profile.policy.keep };
    match occasion.copy(&plan, &limits, workspace.deadline()) {
        Ok(copy) => (copy.record.id, Coverage::of(&copy.record)),
        Err(error) => (0, Coverage::failed(format!("the store cannot be written: {error}"))),
    }
}
