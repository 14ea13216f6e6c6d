//! What a host's own configuration says about an actor, and which of the host's files keep the guard
//! in force. Hosts fill these in; rules read them without knowing any host's spelling.

use std::path::{Path, PathBuf};

use super::pattern::{CommandPattern, PathPattern};
use super::verdict::Verdict;

#[derive(Clone, Debug, Default)]
pub struct Charter {
    /// Folders that the user added to the project.
    pub folders: Vec<PathBuf>,
    /// Where the host has agents keep what they would otherwise put in `/tmp`.
    pub temp_folders: Vec<PathPattern>,
    /// The variables by which it names such places to a command.
    pub variables: Vec<(&'static str, String)>,
    pub worktree: Option<Worktree>,
    /// Where a read-only actor may still write its plans.
    pub plan_files: Vec<PathPattern>,
    pub read_only: bool,
    pub masking: Masking,
    /// The actor can type into a running program, and no hook sees that.
    pub has_open_terminal: bool,
    /// What the actor's definition wants for edits, where the host ignores it, and in which words.
    pub edits: Option<(Verdict, String)>,
    /// What the actor's definition narrows its tools to. Each kind of subject that occurs here
    /// (commands, reads, writes) is limited to its entries; a kind that does not occur is not limited.
    pub only: Vec<Permission>,
    /// The user's deny rules, and what the definition takes away.
    pub denied: Vec<Permission>,
    /// The user's allow rules.
    pub allowed: Vec<Permission>,
}

/// When the host lets a hook replace a call's result, so that the secrets in it can be masked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Masking {
    Always,
    AfterSuccess,
    #[default]
    Never,
}

/// The checkout in which the host has put a subagent to work.
#[derive(Clone, Debug)]
pub enum Worktree {
    /// The main agent works there too.
    Shared(PathBuf),
    /// It was made to keep this subagent out of the main one.
    Own(PathBuf),
}

#[derive(Clone, Debug)]
pub struct Permission {
    pub subject: Subject,
    /// The entry as the user wrote it.
    pub text: String,
    /// The file that holds it.
    pub source: PathBuf,
}

#[derive(Clone, Debug)]
pub enum Subject {
    Command(CommandPattern),
    Read(PathPattern),
    Write(PathPattern),
    /// A tool's name, in which `*` stands for any text.
    Tool(String),
}

/// The files through which hosts load the guard and limit their agents.
pub trait HostFiles {
    /// Those that may exist now, so that removing a folder above one can be noticed.
    fn known(&self) -> Vec<PathBuf>;

    /// Whether a change to this path needs a review. Must be cheap: it runs on every write.
    fn owns(&self, path: &Path) -> bool;

    /// What the change would do to the guard. `before` is absent for a new file.
    fn review(&self, path: &Path, before: Option<&str>, after: After) -> Option<Tampering>;
}

/// A file as a call would leave it.
#[derive(Clone, Copy, Debug)]
pub enum After<'a> {
    Gone,
    Text(&'a str),
    /// Changed by this command line in a way that cannot be worked out.
    Unknown(&'a str),
}

/// Each holds what would happen, worded to follow "would": "turn off all hooks".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tampering {
    Disables(String),
    Weakens(String),
}
