//! A search for lines in a tree of files, which may come across a secret file without naming it.

use super::target::Target;

#[derive(Clone, Debug, PartialEq)]
pub struct TextSearch {
    pub folder: Target,
    /// The lines that it shows match this, as an extended regular expression. Without one, it may show any line.
    pub pattern: Option<String>,
    pub ignores_case: bool,
    /// It also shows the lines around a match.
    pub shows_context: bool,
    /// Patterns for the names of the files that it reads. If there are none, it reads all.
    pub only: Vec<String>,
    /// Patterns for the names of the files and folders that it leaves out.
    pub except: Vec<String>,
    pub reads_hidden: bool,
    /// It also reads the files that git ignores.
    pub reads_ignored: bool,
}
