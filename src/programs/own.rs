//! The guard's own command line, as an agent would run it.

use std::path::PathBuf;

use super::Run;
use super::options::{Opt, Options, switch, valued};
use crate::store::Store;
use crate::vocabulary::{Change, Effect, Hazard, Source, Target, Value};

pub const LOOKS: Opt = switch("--dry-run --diff");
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
    let wish = Store::wish(&words, to, |path| workspace.resolve_name(&here.path.join(path)));
    // The copy may be made by the time that the command runs.
    let Ok(returns) = Store::new(workspace.machine()).returns(&wish, workspace) else { return run.unknown() };
    for it in returns.into_iter().filter(|it| it.fate != crate::store::Fate::Same) {
        let mut contents = Value::unknown();
        // A secret that goes anywhere but back is read out of the store.
        if it.kept.is_secret && wish.to.is_some() && it.place != it.kept.path.0 {
            contents.add_sources(&[Source::Excerpt(Target::local(workspace.machine().copies()))]);
        }
        run.effects.extend(it.stale.iter().map(|file| Effect::Delete(Target::local(file))));
        run.effects.push(Effect::Write(Target::local(it.place), Change::Replace(contents)));
    }
    run.unknown_unless(!run.effects.is_empty());
}
