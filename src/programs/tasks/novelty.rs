//! Whether a recipe is as the last commit has it.

use crate::vocabulary::{Recipe, TaskFile, VersionInGit};
use crate::workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Novelty {
    Committed,
    /// Its file is ignored or outside git.
    Unversioned,
    /// The recipe, or a variable that it uses, differs from the last commit.
    New,
}

pub fn novelty(recipe: &Recipe, workspace: &Workspace) -> Novelty {
    let definitions = |text: &str| (recipe.definitions)(text, &recipe.names);
    let has_changed = |file: &TaskFile| match version_in_git(file, workspace) {
        VersionInGit::Other(committed) => definitions(committed) != definitions(&file.text),
        VersionInGit::Same | VersionInGit::Unversioned => false,
    };
    if recipe.all_files.iter().any(|file| has_changed(file)) {
        return Novelty::New;
    }
    match version_in_git(&recipe.file, workspace) {
        VersionInGit::Unversioned => Novelty::Unversioned,
        VersionInGit::Same | VersionInGit::Other(_) => Novelty::Committed,
    }
}

fn version_in_git<'a>(file: &'a TaskFile, workspace: &Workspace) -> &'a VersionInGit {
    let is_unversioned = || {
        let repository = workspace.repository(&file.path);
        repository.is_none_or(|repository| repository.ignores(&file.path) == Ok(true))
    };
    file.in_git.get_or_init(|| match workspace.committed_text(&file.path) {
        Some(committed) if committed == file.text => VersionInGit::Same,
        Some(committed) => VersionInGit::Other(committed.trim_start_matches('\u{feff}').into()),
        None if !file.is_written_by_call && is_unversioned() => VersionInGit::Unversioned,
        None => VersionInGit::Other(String::new()),
    })
}
