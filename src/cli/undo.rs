//! `sekisho undo` and `sekisho redo`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::output::{self, count};
use super::project::{Project, git_clauses, warn_of_left};
use super::{diff, progress};
use crate::copies::Recorder;
use crate::plumbing::{Machine, map_of, set_of, text};
use crate::recovery::{
    self, Blobs, Contents, Extent, FileStep, Reversal, Selection, Source, UndoRequest, turns_of,
};
use crate::store::{Author, Ending, PathState, Record, RepositoryChange, Running, Store, Undoing};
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
    #[arg(value_parser = id)]
    id: Option<u64>,
    /// Take back this turn or call, and all later ones
    #[arg(long, value_name = "ID", conflicts_with = "id", value_parser = id)]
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

fn id(word: &str) -> Result<u64, &'static str> {
    word.parse()
        .or(Err("give a number that `sekisho history` lists. For one file, run `sekisho restore PATH`"))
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
    /// The command that means just this undo, such as `sekisho undo --since 41`.
    command: String,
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
    let rest = options.force.then(|| request.rest_of_last_undo(&project.root, store)).flatten();
    let request = rest.as_ref().map_or(request, |(in_full, _)| *in_full);
    if request == UndoRequest::Latest {
        recovery::check_whose_turn_is_latest(&project.root, store)?;
    }
    let _ = project.record(|recorder| recorder.end_unfinished_calls(None));
    let Some(Planned { undoing, mut reversal, command }) = plan(request, options, &project, &mut blobs)?
    else {
        output::line("Nothing to take back: no turn in this project has left anything changed.");
        return Ok(ExitCode::SUCCESS);
    };
    // The files that the first run has merged hold the person's lines, which a second run would replace.
    if let Some(first_run) = rest.and_then(|(_, it)| store.get_large_value::<Reversal>(it.plan?).ok()) {
        let is_merged = |it: &&FileStep| matches!(it.source, Source::Merged(_));
        let is_in_place = |it: &&FileStep| it.is_done(store, &blobs);
        let merged = first_run.files.iter().filter(is_merged).filter(is_in_place);
        let merged = set_of(merged.map(|it| &it.path));
        reversal.files.retain(|step| !merged.contains(&step.path));
    }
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
        let copy = project.keep_first(
            std::iter::empty(),
            &reversal,
            Author::Undo(Undoing { plan: Some(plan), ..undoing.clone() }),
            command.clone(),
        );
        let copy = copy.context("nothing was changed, because what is there now cannot be kept first")?;
        let obstacle = |path: &Path| {
            let why = copy
                .coverage
                .why_not(path)
                .filter(|_| !options.force && Source::at(path) != Source::Absent)?;
            Some(format!("what is there now cannot be kept first ({why}); --force replaces it"))
        };
        apply(&undoing, &mut reversal, &copy.running, &obstacle, &project, &mut blobs);
        report(&undoing, &reversal, store);
    }
    Ok(project.record(|recorder| conclude(&undoing, &reversal, &command, recorder.worth.workspace)))
}

/// Nothing if the request is for the latest turn, and none has left anything changed.
fn plan(
    request: UndoRequest,
    options: &Options,
    project: &Project,
    blobs: &mut Blobs,
) -> Result<Option<Planned>> {
    let store = &project.store;
    let only_looks = options.dry_run || options.diff;
    for Selection { id, title, calls } in request.candidates(&project.root, store)? {
        let ruined =
            Vec::from_iter(calls.iter().flat_map(Record::repositories).filter(|it| it.damage.is_some()));
        let mut repaired = Vec::new();
        if !only_looks {
            let repair =
                || project.record(|recorder| recovery::repair(&calls, store, recorder.worth.workspace));
            repaired = progress::spinning("Checking git's objects", repair)
                .into_iter()
                .collect::<Result<_>>()
                .or_else(|error| match options.force {
                    true => Ok(Vec::new()),
                    false => Err(error.context("nothing was taken back; --force takes back the files alone")),
                })?;
        } else if !ruined.is_empty() {
            output::line("Would first make the repository anew. What else would change shows only then.");
        }
        repaired.iter().for_each(output::line);
        let plan = |recorder: Recorder| {
            Reversal::plan(&calls, Extent::Everything, options.force, store, recorder.worth.workspace, blobs)
        };
        let mut reversal = progress::spinning("Working out what to change", || project.record(plan))?;
        // A repository that a real run would make anew is not left as it is.
        if only_looks {
            reversal.left.retain(|left| ruined.iter().all(|it| *left.path != it.root.join(".git")));
        }
        let would_repair = only_looks && ruined.iter().any(|it| !it.root.join(".git").exists());
        let is_spent =
            reversal.is_empty() && reversal.left.is_empty() && repaired.is_empty() && !would_repair;
        // A turn whose commits, checkouts or settings stay has still been the latest.
        let has_lasting_work = |call: &Record| {
            let is_lasting = |it: &RepositoryChange| !it.refs.is_empty() || it.is_only_of_settings();
            !call.new_checkouts().is_empty() || call.repositories().iter().any(is_lasting)
        };
        let has_staying_work = reversal.leaves_sparse_checkout
            || (!reversal.notes.is_empty() && calls.iter().any(has_lasting_work));
        if !is_spent || has_staying_work || request != UndoRequest::Latest {
            let calls = calls.iter().map(Record::id).collect();
            let is_redo = request == UndoRequest::Redo;
            let undoing =
                Undoing { id, calls, is_redo, title, plan: None, is_partial: !reversal.left.is_empty() };
            let command =
                if request == UndoRequest::Latest { UndoRequest::One(id) } else { request }.command();
            return Ok(Some(Planned { undoing, reversal, command }));
        }
    }
    Ok(None)
}

fn apply(
    undoing: &Undoing,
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
    if undoing.is_redo
        && let Err(error) = project.record(|it| reversal.remove_emptied_worktrees(it.worth.workspace))
    {
        output::warning(format!("a worktree is left without its files: {error:#}"));
    }
    project.finish(running);
    // The journal first notes the files that were changed in a checkout, and then that checkout's new name.
    if !reversal.moves.is_empty() {
        reversal.move_back();
        project.catch_up();
    }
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
    let kept = map_of(killed.named(store)?.into_iter().map(|file| (file.path.0, file.state)));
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
    apply(undoing, &mut reversal, &running, &obstacle, project, blobs);
    report(undoing, &reversal, store);
    Ok(project.record(|recorder| conclude(undoing, &reversal, &killed.began.call, recorder.worth.workspace)))
}

/// Such as "18 files, and main is at 3f2a91c again".
fn summary(reversal: &Reversal) -> String {
    let files = reversal.files.iter().filter(|step| step.source != Source::Disk).count();
    let mut parts =
        Vec::from_iter((files > 0).then(|| count(files, "file")).into_iter().chain(git_clauses(reversal)));
    let name = |path: &Path| text::line(&path.file_name().unwrap_or_default().to_string_lossy(), 80);
    let moved = set_of(reversal.moves.iter().map(|(_, to)| name(to)));
    parts.extend(match moved.len() {
        0 => None,
        1 => moved.first().map(|name| format!("{name} is back in its place")),
        many => Some(format!("{many} other files or folders are back in their places")),
    });
    match parts.pop() {
        Some(last) if parts.is_empty() => last,
        Some(last) => format!("{}, and {last}", parts.join(", ")),
        None => "nothing".into(),
    }
}

fn report(undoing: &Undoing, reversal: &Reversal, store: &Store) {
    if reversal.is_empty() && reversal.left.is_empty() {
        return output::line(format!("No file had to change for {}.", undoing.title));
    }
    let did = if undoing.is_redo { "Put back" } else { "Took back" };
    let part = if reversal.left.is_empty() { "" } else { "part of " };
    // A redo is reversed by the very undo that it has taken back.
    let undo = undoing.is_redo.then(|| store.records().find(|it| it.id() == undoing.id)).flatten();
    let reverse = undo.map_or(UndoRequest::Redo.command(), |it| it.began.call);
    output::line(format!("{did} {part}{}: {}. To reverse this: {reverse}", undoing.title, summary(reversal)));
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
fn conclude(undoing: &Undoing, reversal: &Reversal, command: &str, workspace: &Workspace) -> ExitCode {
    reversal.notes.iter().for_each(output::line);
    warn_of_left(&reversal.left, workspace);
    if reversal.left.iter().any(|left| left.can_be_forced) {
        let command = if undoing.is_redo { &UndoRequest::One(undoing.id).command() } else { command };
        output::line(format!("To replace what was left too: {command} --force"));
    }
    u8::from(!reversal.left.is_empty()).into()
}
