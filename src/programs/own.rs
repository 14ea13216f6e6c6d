//! The guard's own command line, as an agent would run it.

use std::path::PathBuf;

use super::Run;
use super::options::{Opt, Options, switch, valued};
use crate::recovery::{self, RestoreRequest, UndoRequest, net_changes};
use crate::store::{PathState, Record, Store};
use crate::vocabulary::{Change, Effect, GitChange, Hazard, Source, Target, Value};

pub const LOOKS: Opt = switch("--dry-run --diff");
pub const FORCE: Opt = switch("--force");
pub const SINCE: Opt = valued("--since");
pub const TO: Opt = valued("--to");

/// Restoring is the writes that it would make.
pub fn restore(run: &mut Run, options: &Options) {
    if options.operands.is_empty() || options.has(LOOKS) {
        return;
    }
    let workspace = run.world.workspace();
    let here = run.here();
    let is_plain = |word: &Value| word.is_known() && !word.is_glob;
    if !(options.operands.iter().chain(options.value(TO)).all(is_plain) && here.exact().is_some()) {
        return run.hazard(Hazard::RunUnseen, "restore files that cannot be seen here");
    }
    let words: Vec<PathBuf> = options.operands.iter().map(|word| word.text.as_str().into()).collect();
    let to = options.value(TO).map(|to| workspace.resolve(&run.target(to).path));
    let request = RestoreRequest::new(&words, to, options.has(FORCE), |path| {
        workspace.resolve_name(&here.path.join(path))
    });
    let store = Store::new(workspace.machine());
    if store.has_format_1() {
        return run.hazard(Hazard::RunUnseen, "restore files from copies that are still being migrated");
    }
    // The copy may be made by the time that the command runs.
    let Ok(plan) = recovery::plan_restore(&request, &store, workspace) else {
        return run.unknown();
    };
    // An earlier command of the call may clear the folder that `--to` names.
    for restoration in plan.restorations.iter().filter(|it| it.obstacle.is_none() || request.to.is_some()) {
        run.effects.extend(restoration.stale.iter().map(|file| Effect::Delete(Target::local(file))));
        for part in &restoration.item.parts {
            let mut contents = Value::unknown();
            // A secret that goes anywhere but back is read out of the store.
            if part.version.is_secret && request.to.is_some() && part.place != part.path {
                contents.add_sources(&[Source::Excerpt(Target::local(workspace.machine().copies()))]);
            }
            run.effects.push(Effect::Write(Target::local(&part.place), Change::Replace(contents)));
        }
    }
    let is_asked_for = |change: &crate::store::Change| {
        request.paths.is_empty() || request.paths.iter().any(|it| change.path.starts_with(it))
    };
    let changes = net_changes(&plan.calls, &store).unwrap_or_default().into_iter();
    for change in changes.filter(|it| matches!(it.before, PathState::Committed(_)) && is_asked_for(it)) {
        let place = match (&request.to, plan.calls.first()) {
            (Some(_), _) if request.paths.is_empty() => continue,
            (Some(folder), Some(call)) => recovery::place_below(folder, &call.began.project, &change.path),
            _ => change.path.0,
        };
        run.effects.push(Effect::Write(Target::local(place), Change::Replace(Value::unknown())));
    }
    let mut repositories = plan.calls.iter().flat_map(|call| call.repositories());
    let has_commits = repositories.any(|it| request.to.is_none() || it.has_lost_work());
    run.unknown_unless(!run.effects.is_empty() && !has_commits);
}

/// Undoing is the writes that it would make.
pub fn undo(run: &mut Run, options: &Options) {
    /// A turn that has left nothing changed is passed over. No more than this many are allowed for.
    const MAX_TURNS: usize = 20;
    if options.has(LOOKS) {
        return;
    }
    let workspace = run.world.workspace();
    let here = run.here();
    let id = options.value(SINCE).or(options.operands.first());
    let request = match id.map(|id| id.text.parse()) {
        _ if options.subcommand.iter().any(|word| word.text == "redo") => Some(UndoRequest::Redo),
        None => Some(UndoRequest::Latest),
        Some(id) => id.ok().map(if options.has(SINCE) { UndoRequest::Since } else { UndoRequest::One }),
    };
    let (Some(request), Some(here)) = (request, here.exact().map(|here| workspace.resolve(here))) else {
        return run.hazard(Hazard::RunUnseen, "undo calls that cannot be seen here");
    };
    run.unknown();
    let store = Store::new(workspace.machine());
    let project = recovery::project_around(&here, workspace, &store);
    let rest = options.has(FORCE).then(|| request.rest_of_last_undo(project, &store)).flatten();
    let request = rest.map_or(request, |(in_full, _)| in_full);
    for selection in request.candidates(project, &store).into_iter().flatten().take(MAX_TURNS) {
        let mut changes = net_changes(&selection.calls, &store).unwrap_or_default();
        changes.retain(crate::store::Change::matters);
        let moves_head =
            |call: &Record| call.repositories().iter().any(|it| it.head.is_some() || !it.refs.is_empty());
        if selection.calls.iter().any(moves_head) {
            run.git(GitChange::ChangeTree);
        }
        run.effects.extend(changes.iter().map(|change| match change.before {
            PathState::Absent => Effect::Delete(Target::local(&*change.path)),
            _ => Effect::Write(Target::local(&*change.path), Change::Replace(Value::unknown())),
        }));
        let is_surely_changed = |change: &crate::store::Change| match (&change.before, &change.after) {
            (PathState::Absent | PathState::File(_), PathState::File(after)) => {
                after.is_at(&change.path, &store)
            }
            (PathState::Committed(_), PathState::File(after)) => {
                selection.calls.len() == 1 && after.is_at(&change.path, &store)
            }
            (_, PathState::Absent) => change.path.symlink_metadata().is_err(),
            _ => false,
        };
        if changes.iter().any(is_surely_changed) {
            break;
        }
    }
}
