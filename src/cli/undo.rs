//! `sekisho undo` and `sekisho redo`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::output::{self, count};
use super::project::{Project, git_clauses, warn_of_left};
use super::{diff, progress};
use crate::copies::Recorder;
use crate::plumbing::Machine;
use crate::recovery::{self, Blobs, Contents, Extent, Reversal, Selection, Source, UndoRequest, turns_of};
use crate::store::{Author, Ending, PathState, Record, Running, Undoing};
use crate::workspace::Workspace;

/// A dry run names no more files than this, unless it shows their lines too.
const NAMED: usize = 30;

#[derive(clap::Args)]
pub struct Options {
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The same, with the lines that would change. Secrets are not shown
    #[arg(long)]
    diff: bool,
    /// Also replace a file that has changed again since. What is replaced is kept
    #[arg(long)]
    force: bool,
}

/// Take back what the latest prompt changed: files, commits, branches and stashes
#[derive(clap::Args)]
#[command(after_help = "\
Your own edits stay. Exit code 1 means that something was left as it is; each such file is named.

Examples:
  sekisho undo                 Take back the latest turn that changed something
  sekisho undo --diff          See first what would change
  sekisho undo 41              Take back that turn or call, and keep what came after it
  sekisho undo --since 41      Take back that one and everything after it")]
pub struct Undo {
    /// A turn or a call, as `sekisho history` numbers them
    id: Option<u64>,
    /// Take back this turn or call, and all later ones
    #[arg(long, value_name = "ID", conflicts_with = "id")]
    since: Option<u64>,
    #[command(flatten)]
    options: Options,
}

/// Reverse the latest undo
#[derive(clap::Args)]
#[command(after_help = "\
Run it again to reverse the undo before that. Exit code 1 means that something was left as it is.

Examples:
  sekisho redo
  sekisho redo --diff")]
pub struct Redo {
    #[command(flatten)]
    options: Options,
}

pub fn undo(Undo { id, since, options }: Undo, machine: &Machine) -> Result<ExitCode> {
    run(
        since.map(UndoRequest::Since).or(id.map(UndoRequest::One)).unwrap_or(UndoRequest::Latest),
        &options,
        machine,
    )
}

pub fn redo(Redo { options }: Redo, machine: &Machine) -> Result<ExitCode> {
    run(UndoRequest::Redo, &options, machine)
}

/// An undo that has been worked out.
struct Planned {
    undoing: Undoing,
    reversal: Reversal,
}

fn run(request: UndoRequest, options: &Options, machine: &Machine) -> Result<ExitCode> {
    let project = Project::open(machine)?;
    let store = &project.store;
    let only_looks = options.dry_run || options.diff;
    let locks = (!only_looks && store.exists())
        .then(|| Ok::<_, std::io::Error>((store.lock_undo()?, store.enter()?)));
    let _locks = locks
        .transpose()
        .context("nothing was changed, because the store cannot be written or another undo is at work")?;
    let mut blobs = Blobs::default();
    if let Some(killed) = killed_undo(&project).filter(|_| !only_looks) {
        return resume(&killed, &project, &mut blobs);
    }
    let _ = project.record(|recorder| recorder.end_unfinished_calls(None));

    let request = request.with_force(options.force, &project.root, store);
    let Some(Planned { undoing, mut reversal }) = plan(request, options, &project, &mut blobs)? else {
        output::line("Nothing to take back: no turn in this project has left anything changed.");
        return Ok(ExitCode::SUCCESS);
    };
    if only_looks {
        project.record(|recorder| preview(&undoing, &reversal, options.diff, &blobs, recorder));
    } else if reversal.is_empty() && !reversal.left.is_empty() {
        output::line(format!(
            "Nothing of {} was {}.",
            undoing.title,
            if undoing.is_redo { "put back" } else { "taken back" }
        ));
    } else {
        let plan = store.put_large_value_as(&reversal, reversal.has_secrets())?;
        let call =
            if undoing.is_redo { "sekisho redo".into() } else { format!("sekisho undo {}", undoing.id) };
        let copy = project.keep_first(
            std::iter::empty(),
            &reversal,
            Author::Undo(Undoing { plan: Some(plan), ..undoing.clone() }),
            call,
        );
        let copy = copy.context("nothing was changed, because what is there now cannot be kept first")?;
        let obstacle = |path: &Path| {
            let why = copy
                .coverage
                .why_not(path)
                .filter(|_| !options.force && Source::at(path) != Source::Absent)?;
            Some(format!("what is there now cannot be kept first ({why}); --force replaces it"))
        };
        apply(&mut reversal, &copy.running, &obstacle, &project, &mut blobs);
        report(&undoing, &reversal);
    }
    Ok(project.record(|recorder| conclude(&undoing, &reversal, recorder.worth.workspace)))
}

/// Nothing if the request is for the latest turn, and none has left anything changed.
fn plan(
    request: UndoRequest,
    options: &Options,
    project: &Project,
    blobs: &mut Blobs,
) -> Result<Option<Planned>> {
    let store = &project.store;
    for Selection { id, title, calls } in request.candidates(&project.root, store)? {
        let needs_repair = calls.iter().flat_map(Record::repositories).any(|it| it.damage.is_some());
        let mut repaired = Vec::new();
        if !options.dry_run && !options.diff {
            let repair =
                || project.record(|recorder| recovery::repair(&calls, store, recorder.worth.workspace));
            repaired = progress::spinning("Checking git's objects", repair)
                .into_iter()
                .collect::<Result<_>>()
                .or_else(|error| match options.force {
                    true => Ok(Vec::new()),
                    false => Err(error.context("nothing was taken back; --force takes back the files alone")),
                })?;
        } else if needs_repair {
            output::line("Would first make the repository anew. What else would change shows only then.");
        }
        repaired.iter().for_each(output::line);
        let plan = |recorder: Recorder| {
            Reversal::plan(&calls, Extent::Everything, options.force, store, recorder.worth.workspace, blobs)
        };
        let reversal = progress::spinning("Working out what to change", || project.record(plan))?;
        let is_spent = reversal.is_empty() && reversal.left.is_empty() && repaired.is_empty();
        // A turn whose commits stay has still been the latest.
        let has_staying_commits = !reversal.notes.is_empty()
            && calls.iter().flat_map(Record::repositories).any(|it| !it.refs.is_empty());
        if !is_spent || has_staying_commits || request != UndoRequest::Latest {
            let calls = calls.iter().map(Record::id).collect();
            let is_redo = request == UndoRequest::Redo;
            let undoing =
                Undoing { id, calls, is_redo, title, plan: None, is_partial: !reversal.left.is_empty() };
            return Ok(Some(Planned { undoing, reversal }));
        }
    }
    Ok(None)
}

fn apply(
    reversal: &mut Reversal,
    running: &Running,
    obstacle: &dyn Fn(&Path) -> Option<String>,
    project: &Project,
    blobs: &mut Blobs,
) {
    let bar = progress::bar("Changing files", reversal.files.len());
    project.record(|recorder| {
        reversal.apply(&project.store, recorder.worth.workspace, blobs, obstacle, &|| bar.inc(1))
    });
    drop(bar);
    project.finish(running);
}

/// The latest undo or redo, if it has no end, and no agent has changed anything since.
fn killed_undo(project: &Project) -> Option<Record> {
    let mut turns = turns_of(&project.root, &project.store).take(50);
    let last = turns.find(|turn| {
        turn.undoing().is_some()
            || (turn.is_by_agent()
                && turn.calls.iter().any(|it| it.has_changes() && it.ending() != Some(Ending::Assumed)))
    })?;
    last.undoing().and(last.calls.first()).filter(|call| call.end.is_none()).cloned()
}

/// Takes the rest of the steps. A file that has changed since the first run is left.
fn resume(killed: &Record, project: &Project, blobs: &mut Blobs) -> Result<ExitCode> {
    let (store, Author::Undo(undoing)) = (&project.store, &killed.began.author) else {
        bail!("{} is no undo", killed.id())
    };
    let plan = undoing.plan.and_then(|plan| store.get_large_value(plan).ok());
    let mut reversal: Reversal = plan.context("cannot read what an interrupted undo had left to do")?;
    output::line(format!("Finishing `{}`, which was interrupted.", killed.began.call));
    let kept = BTreeMap::from_iter(killed.named(store)?.into_iter().map(|file| (file.path.0, file.state)));
    let obstacle = |path: &Path| match kept.get(path) {
        _ if Source::at(path) == Source::Absent => None,
        // A database may have been half written.
        Some(PathState::File(version))
            if version.is_kept() && (version.is_database || version.is_at(path, store)) =>
        {
            None
        }
        _ => Some("it has changed again since".into()),
    };
    let running = Running { first_line: killed.line, id: Some(killed.id()), is_assumed_over: false };
    apply(&mut reversal, &running, &obstacle, project, blobs);
    report(undoing, &reversal);
    Ok(project.record(|recorder| conclude(undoing, &reversal, recorder.worth.workspace)))
}

/// Such as "18 files, and main is at 3f2a91c again".
fn summary(reversal: &Reversal) -> String {
    let files = reversal.files.iter().filter(|step| step.source != Source::Disk).count();
    let mut parts =
        Vec::from_iter((files > 0).then(|| count(files, "file")).into_iter().chain(git_clauses(reversal)));
    match parts.pop() {
        Some(last) if parts.is_empty() => last,
        Some(last) => format!("{}, and {last}", parts.join(", ")),
        None => "nothing".into(),
    }
}

fn report(undoing: &Undoing, reversal: &Reversal) {
    let (did, other) = if undoing.is_redo { ("Put back", "undo") } else { ("Took back", "redo") };
    if reversal.is_empty() && reversal.left.is_empty() {
        return output::line(format!("No file had to change for {}.", undoing.title));
    }
    let part = if reversal.left.is_empty() { "" } else { "part of " };
    let id = if undoing.is_redo {
        format!(" {}", undoing.title.split(',').next().unwrap_or_default())
    } else {
        String::new()
    };
    output::line(format!(
        "{did} {part}{}: {}. To reverse this: sekisho {other}{id}",
        undoing.title,
        summary(reversal)
    ));
}

fn preview(undoing: &Undoing, reversal: &Reversal, shows_lines: bool, blobs: &Blobs, recorder: Recorder) {
    let verb = if undoing.is_redo { "put back" } else { "take back" };
    output::line(format!("Would {verb} {}: {}.", undoing.title, summary(reversal)));
    let steps = Vec::from_iter(reversal.files.iter().filter(|step| step.source != Source::Disk));
    let shown = if shows_lines { steps.len() } else { NAMED.min(steps.len()) };
    for step in &steps[..shown] {
        let now = Source::at(&step.path);
        let how = match (&now, &step.source) {
            (_, Source::Absent) => "remove    ",
            (Source::Absent, _) => "bring back",
            (_, Source::Merged(_)) => "merge     ",
            _ => "change    ",
        };
        output::line(format!("    {how}  {}", recorder.worth.workspace.in_full(&step.path)));
        if shows_lines {
            let now = Contents { source: &now, path: &step.path, store: recorder.store, blobs };
            output::line(diff::lines(now, &step.source, step.is_secret, recorder.worth));
        }
    }
    if steps.len() > shown {
        output::line(format!("    … and {}", count(steps.len() - shown, "more file")));
    }
}

/// Says what stays, and gives the exit code.
fn conclude(undoing: &Undoing, reversal: &Reversal, workspace: &Workspace) -> ExitCode {
    reversal.notes.iter().for_each(output::line);
    warn_of_left(&reversal.left, workspace);
    if reversal.left.iter().any(|left| left.can_be_forced) {
        output::line(format!("To replace what was left too: sekisho undo {} --force", undoing.id));
    }
    u8::from(!reversal.left.is_empty()).into()
}
