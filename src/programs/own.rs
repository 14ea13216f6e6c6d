//! The guard's own command line, as an agent would run it.

use std::path::PathBuf;

use super::Run;
use super::options::{Opt, Options, switch, valued};
use crate::store::{RestoreRequest, Store};
use crate::vocabulary::{Change, Effect, Hazard, Source, Target, Value};

pub const LOOKS: Opt = switch("--dry-run --diff");
pub const FORCE: Opt = switch("--force");
pub const TO: Opt = valued("--to");

/// Restoring is the writes that it would make.
pub fn restore(run: &mut Run, options: &Options) {
    if options.operands.is_empty() || options.has(LOOKS) {
        return;
    }
    let (workspace, here) = (run.world.workspace(), run.here());
    let is_plain = |word: &Value| word.is_known() && !word.is_glob;
    if !(options.operands.iter().chain(options.value(TO)).all(is_plain) && here.exact().is_some()) {
        return run.hazard(Hazard::RunUnseen, "restore files that cannot be seen here");
    }
    let words: Vec<PathBuf> = options.operands.iter().map(|word| word.text.as_str().into()).collect();
    let to = options.value(TO).map(|to| workspace.resolve(&run.target(to).path));
    let request = RestoreRequest::new(&words, to, options.has(FORCE), |path| {
        workspace.resolve_name(&here.path.join(path))
    });
    // The copy may be made by the time that the command runs.
    let Ok(plan) = Store::new(workspace.machine()).plan_restore(&request, workspace) else {
        return run.unknown();
    };
    // An earlier command of the call may clear the folder that `--to` names.
    for restoration in plan.restorations.iter().filter(|it| it.obstacle.is_none() || request.to.is_some()) {
        run.effects.extend(restoration.stale.iter().map(|file| Effect::Delete(Target::local(file))));
        for part in &restoration.item.parts {
            let mut contents = Value::unknown();
            // A secret that goes anywhere but back is read out of the store.
            if part.kept.is_secret && request.to.is_some() && part.place != part.kept.path.0 {
                contents.add_sources(&[Source::Excerpt(Target::local(workspace.machine().copies()))]);
            }
            run.effects.push(Effect::Write(Target::local(&part.place), Change::Replace(contents)));
        }
    }
    run.unknown_unless(!run.effects.is_empty());
}
