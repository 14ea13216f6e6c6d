//! Whether a step comes from code that the project already had, which is not judged as new code is.

use crate::programs::{Novelty, novelty};
use crate::vocabulary::{Effect, Place, Recipe, Step};
use crate::workspace::{Workspace, Zone};

/// Whether a step is from a committed script or recipe.
pub fn is_established_code(step: &Step, workspace: &Workspace) -> bool {
    let is_in_committed_script = || step.script.as_ref().is_some_and(|it| workspace.has_committed_script(it));
    let Some(recipe) = &step.recipe else { return is_in_committed_script() };
    match novelty(recipe, workspace) {
        Novelty::Committed => true,
        // Outside git no Makefile is ever committed, and its `make clean` must not ask for ever.
        Novelty::Unversioned => !step.effects.iter().any(|it| deletes_elsewhere(it, recipe, workspace)),
        // A committed script may write a Makefile and run it.
        Novelty::New => recipe.file.is_written_by_call && is_in_committed_script(),
    }
}

/// Whether an effect deletes something that is neither in the project nor in the folder of the recipe's file.
fn deletes_elsewhere(effect: &Effect, recipe: &Recipe, workspace: &Workspace) -> bool {
    let (Effect::Delete(target) | Effect::DeleteTree(target)) = effect else { return false };
    let own_folder = recipe.file.path.parent().filter(|folder| workspace.vital(folder).is_none());
    target.place == Place::Here
        && matches!(workspace.zone_of(target), Some(Zone::Outside | Zone::System))
        && !own_folder.is_some_and(|folder| workspace.resolve(&target.path).starts_with(folder))
}
