//! `sekisho restore`: lists the copies, and brings files back from them.

mod list;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::output::{self, count};
use crate::copies::{Occasion, Plan, Session, Wanted};
use crate::plumbing::{Machine, text};
use crate::policy::{Keep, Policy};
use crate::stakes::Worth;
use crate::store::{Content, Fate, Return, Role, Stamp, Store};
use crate::vocabulary::Actor;
use crate::workspace::Workspace;

/// Larger files are not compared line by line.
const MAX_DIFF: u64 = 1 << 20;

/// Bring back files that a call deleted or overwrote
#[derive(clap::Args)]
#[command(after_help = "\
Exit code 1 means that some file was not brought back.

Examples:
  sekisho restore                      List this project's copies
  sekisho restore 41                   Put back what the call after copy 41 destroyed
  sekisho restore 41 notes/plan.md     Only that file
  sekisho restore notes                The newest copy of it that differs from what is there now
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
    let wish = Store::wish(&args.what, to, |path| workspace.resolve_name(&here.join(path)));
    let mut returns = store.returns(&wish, &workspace)?;
    returns.retain(|it| it.fate != Fate::Same);

    let actor = Actor::default();
    let profile = policy.profile(&actor);
    let worth = Worth {
        workspace: &workspace,
        profile: &profile,
        host_secrets: crate::host::secret_files(),
        plans: &[],
    };
    let replaces =
        |it: &&Return| !only_looks && it.displaces().next().is_some() && (args.force || !it.is_newer);
    let replaced: Vec<&Return> = returns.iter().filter(replaces).collect();
    let undo = keep_first(&replaced, &worth, machine, &policy.keep);

    let bar = ProgressBar::new(returns.iter().map(|it| it.kept.size().max(1)).sum());
    bar.set_style(ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}")?);
    let bring_back = |it: &Return| {
        bar.inc(it.kept.size().max(1));
        let is_kept = |file| undo.as_ref().is_some_and(|(_, kept)| kept.contains(file));
        ensure!(!it.place.is_dir() || it.place.is_symlink(), "a folder is in its place");
        ensure!(args.force || !it.is_newer, "it has changed again since; --force replaces it");
        ensure!(
            only_looks || args.force || it.displaces().all(is_kept),
            "what is there now cannot be kept first; --force replaces it"
        );
        Ok(if only_looks { store.check(it) } else { store.put_back(it) }?)
    };
    let outcomes: Vec<Result<()>> = returns.iter().map(bring_back).collect();
    bar.finish_and_clear();
    drop(lock);

    let left_out = wish.id.filter(|_| wish.paths.is_empty()).map(|id| store.record(id)).transpose()?;
    let mut left_out = left_out.map_or(Vec::new(), |record| record.left_out);
    left_out.retain(|it| wish.to.is_some() || Stamp::at(&it.path).is_none());
    let failures = outcomes.iter().filter(|outcome| outcome.is_err()).count() + left_out.len();
    if args.json {
        let file = |(it, outcome): (&Return, &Result<()>)| json!({"id": it.id, "path": it.place.to_string_lossy(), "error": outcome.as_ref().err().map(ToString::to_string)});
        let missing = left_out
            .iter()
            .map(|it| json!({"id": wish.id, "path": it.path.to_string_lossy(), "error": it.why}));
        output::json(&returns.iter().zip(&outcomes).map(file).chain(missing).collect::<Vec<_>>())?;
        return Ok(u8::from(failures > 0).into());
    }
    for (it, outcome) in returns.iter().zip(&outcomes) {
        let name = workspace.in_full(&it.place);
        match outcome {
            Ok(()) => output::line(format!(
                "{} {name}",
                if only_looks { "Would bring back" } else { "Brought back" }
            )),
            Err(cause) => output::warning(format!("{name} is left as it is: {cause}")),
        }
        for file in it.stale.iter().filter(|_| outcome.is_ok()) {
            let (verb, file) = (if only_looks { "Would remove" } else { "Removed" }, workspace.in_full(file));
            output::line(format!("{verb} {file}, which belongs to a later state of that database"));
        }
        if args.diff {
            output::line(diff(it, &store, &worth));
        }
    }
    for it in &left_out {
        output::warning(format!("{} is not in the copy: {}", workspace.in_full(&it.path), it.why));
    }
    if returns.is_empty() && left_out.is_empty() {
        output::line("Nothing to bring back: the files are as the copy has them.");
    }
    if let Some((id, kept)) = undo {
        output::line(format!("{} replaced. To undo that: sekisho restore {id}", count(kept.len(), "file")));
    }
    Ok(u8::from(failures > 0).into())
}

/// Keeps what a restore replaces, even while copies are off. Gives the copy's id and the files that it holds.
fn keep_first(
    replaced: &[&Return],
    worth: &Worth,
    machine: &Machine,
    limits: &Keep,
) -> Option<(u64, Vec<PathBuf>)> {
    let wanted = |(it, file): (&&Return, &PathBuf)| {
        let is_secret = it.kept.is_secret || worth.may_hold_secrets(file);
        Wanted { path: file.clone(), role: Role::Named, is_secret, staged: false }
    };
    let files = replaced.iter().flat_map(|it| it.displaces().map(move |file| (it, file)));
    let plan = Plan { files: files.map(wanted).collect(), ..Plan::default() };
    let call = format!("sekisho restore {}", replaced.first()?.id);
    let session = Session::new(machine, None, &call);
    let occasion = Occasion { machine, workspace: worth.workspace, session, actor: "sekisho".into(), call };
    let record = occasion.copy(&plan, limits, true).ok()?.record;
    Some((record.id, record.files.into_iter().map(|kept| kept.path.0).collect())).filter(|(id, _)| *id != 0)
}

/// From what is there now to what the copy has.
fn diff(it: &Return, store: &Store, worth: &Worth) -> String {
    let as_text = |bytes: Vec<u8>| String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let is_small =
        |path: &Path| Stamp::at(path).is_none_or(|now| now.size <= MAX_DIFF) && it.kept.size() <= MAX_DIFF;
    let hash = match &it.kept.content {
        _ if it.kept.is_secret || worth.may_hold_secrets(&it.kept.path) => {
            return "  It may hold secrets, so its lines are not shown.".into();
        }
        Content::Link(to) => return format!("  A link to {}", output::shown(to)),
        Content::File { hash, .. } => hash,
    };
    let texts = || {
        let mut kept = Vec::new();
        is_small(&it.place).then(|| store.read_object(hash, &mut kept).ok())??;
        // A link in its place may lead to a secret.
        let is_plain = it.place.is_file() && worth.workspace.resolve(&it.place) == it.place;
        Some((as_text(if is_plain { text::bytes(&it.place).ok()? } else { Vec::new() })?, as_text(kept)?))
    };
    let Some((now, kept)) = texts() else { return "  It is not text, or is too large to compare.".into() };
    let lines = text::diff(&now, &kept);
    let harmless =
        |line: &str| line.chars().map(|next| if next == '\t' { next } else { text::visible(next) }).collect();
    lines.lines().map(harmless).collect::<Vec<String>>().join("\n")
}
