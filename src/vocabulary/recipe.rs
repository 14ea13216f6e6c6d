//! Where a command from a Makefile or a justfile comes from, so that it can be compared with the last commit.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

/// The names of variables and recipes.
pub type DefinedNames = BTreeSet<String>;

/// A recipe, and all that went into the command that it runs.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The file that holds the recipe.
    pub file: Rc<TaskFile>,
    /// That file, and every other that was read with it.
    pub all_files: Vec<Rc<TaskFile>>,
    /// The recipe's own name, and those of the variables that it uses.
    pub names: DefinedNames,
    /// Picks the definitions of some names out of a file's text, in that file's language.
    pub definitions: fn(&str, &DefinedNames) -> Vec<String>,
}

/// A Makefile, a justfile, or a file that one of them includes.
#[derive(Debug)]
pub struct TaskFile {
    /// The resolved path.
    pub path: PathBuf,
    /// The text as `make` or `just` would find it.
    pub text: String,
    pub is_written_by_call: bool,
    /// Git is asked only when a rule needs to know, and then only once.
    pub in_git: OnceCell<VersionInGit>,
}

#[derive(Debug)]
pub enum VersionInGit {
    Same,
    /// The last commit has this text instead, which is empty for a new file.
    Other(String),
    /// The file is ignored or outside any checkout, so nothing tells whether it is new.
    Unversioned,
}

impl PartialEq for Recipe {
    fn eq(&self, other: &Self) -> bool {
        self.file.path == other.file.path && self.names == other.names
    }
}
