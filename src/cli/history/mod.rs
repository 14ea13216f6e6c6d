//! `sekisho history`: what each prompt has changed.

mod json;
mod losses;
mod pager;
mod render;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use self::render::Page;
use super::output;
use super::project::Project;
use crate::copies::Recorder;
use crate::plumbing::Machine;
use crate::recovery::{PastTurn, turns_of};

/// How many turns are listed unless all are asked for.
const SHOWN: usize = 20;

/// See what each prompt has changed in this project
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sekisho history                  List the turns, the newest first
  sekisho history 57               That turn's calls, and the files that each changed
  sekisho history 57 --diff        The same with their lines
  sekisho history src/app.py       That file's versions
  sekisho history --lost           For a job: exit code 1 if work was destroyed and not brought back")]
pub struct Args {
    /// A turn or a call, or a file or a folder. Write a path that is a number as ./41
    #[arg(value_name = "ID|PATH")]
    what: Option<PathBuf>,
    /// Show the lines that changed. Secrets are not shown
    #[arg(long, conflicts_with_all = ["json", "lost"])]
    diff: bool,
    /// List every turn, and not only the latest twenty
    #[arg(long)]
    all: bool,
    /// List the work that calls destroyed without naming it, and that has not come back. With an id, only since then
    #[arg(long)]
    lost: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// What the first word asks about.
enum Subject {
    Project,
    Id(u64),
    Path(PathBuf),
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let project = Project::open(machine)?;
    project.record(|recorder| {
        let subject =
            match args.what.as_ref().map(|word| (word, word.to_str().and_then(|it| it.parse().ok()))) {
                None => Subject::Project,
                Some((_, Some(id))) => Subject::Id(id),
                Some((path, None)) => {
                    Subject::Path(recorder.worth.workspace.resolve_name(&project.here.join(path)))
                }
            };
        if args.lost {
            return losses::run(&subject, args.json, &project, recorder);
        }
        show(&args, &subject, &project, recorder).map(|()| ExitCode::SUCCESS)
    })
}

fn show(args: &Args, subject: &Subject, project: &Project, recorder: Recorder) -> Result<()> {
    let mut turns = turns_of(&project.root, &project.store);
    let turns: Box<dyn Iterator<Item = PastTurn>> = match *subject {
        Subject::Id(id) => {
            let turn = turns.find(|turn| turn.id == id || turn.calls.iter().any(|call| call.id() == id));
            let mut turn = turn.with_context(|| {
                format!("this project has no turn or call {id}; `sekisho history` lists them")
            })?;
            turn.calls.retain(|call| turn.id == id || call.id() == id);
            Box::new(std::iter::once(turn))
        }
        _ => Box::new(turns),
    };
    if args.json {
        let path = if let Subject::Path(path) = subject { Some(path.as_path()) } else { None };
        return output::json(&json::turns(turns, path, project)?);
    }
    let mut page = Page::new(recorder, args.diff);
    match subject {
        Subject::Project => page.turns(turns, if args.all { usize::MAX } else { SHOWN }, &project.root)?,
        Subject::Id(_) => turns.into_iter().try_for_each(|turn| page.turn(&turn))?,
        Subject::Path(path) => page.versions(turns, path)?,
    }
    pager::show(&page.lines, project.machine);
    Ok(())
}
