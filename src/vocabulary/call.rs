//! A tool call and who made it, free of any host's spelling.

use std::fmt;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The tool's name as the host gave it: shown to people and matched by users' `tool` rules.
    pub tool: String,
    pub action: Action,
    /// Where the call starts. Without a folder that exists, nothing is known about the disk.
    pub cwd: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// A bash or zsh command line.
    Shell(String),
    PowerShell(String),
    Files(Vec<FileAction>),
    /// Removes the worktree that the call starts in, with its uncommitted files and its branch.
    DiscardWorktree,
    /// Starts or resumes another agent, whose prompt may pull in files.
    Delegate {
        to: Delegate,
        attachments: Vec<String>,
    },
    /// A tool of an MCP server, known only by its name and arguments.
    Service {
        name: String,
        input: serde_json::Value,
    },
    /// Hands this text to a search engine.
    WebSearch(String),
    /// One of the host's own planning, search or messaging tools.
    Inert,
    Unknown,
}

/// Paths are as the tool received them: relative ones start at the call's folder.
#[derive(Clone, Debug, PartialEq)]
pub enum FileAction {
    Read(String),
    /// Looks for lines in a file or a tree, narrowed to the names that match `globs`.
    Search {
        path: String,
        globs: Vec<String>,
        shown: Shown,
    },
    Upload(String),
    Write {
        path: String,
        content: String,
    },
    /// No replacements means that the result cannot be worked out.
    Edit {
        path: String,
        replacements: Vec<Replacement>,
    },
    Delete(String),
    Move {
        from: String,
        to: String,
    },
}

/// What a search gives.
#[derive(Clone, Debug, PartialEq)]
pub enum Shown {
    /// Only the files' names, or counts.
    Names,
    /// The lines that match this pattern.
    Matches(String),
    /// Those, and lines around them.
    Passages,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub everywhere: bool,
}

/// The agent that a call hands work to.
#[derive(Clone, Debug, PartialEq)]
pub enum Delegate {
    /// The agent inherits the caller's limits, or the host defines it as read-only.
    Bound,
    /// The agent has limits of its own. This is its type, if that is known.
    Free(Option<String>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Actor {
    pub role: Role,
    /// The agent's type, where the host vouches for it.
    pub kind: Option<String>,
    /// Further types that can only tighten its policy: its ancestors', or a name the model chose.
    pub bound_by: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Main,
    Subagent {
        id: String,
    },
}

impl Actor {
    pub fn subagent(id: &str, kind: Option<&str>) -> Self {
        Self { role: Role::Subagent { id: id.into() }, kind: kind.map(Into::into), bound_by: Vec::new() }
    }

    /// Only a subagent has one.
    pub fn id(&self) -> Option<&str> {
        match &self.role {
            Role::Main => None,
            Role::Subagent { id } => Some(id),
        }
    }

    pub fn is_subagent(&self) -> bool {
        self.role != Role::Main
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let role = if self.is_subagent() { "subagent" } else { "main agent" };
        match self.kind.as_ref().or(self.bound_by.first()) {
            Some(kind) => write!(f, "{role} {kind}"),
            None => f.write_str(role),
        }
    }
}

impl Action {
    /// The code, if this is a command for any shell.
    pub fn command(&self) -> Option<&str> {
        match self {
            Self::Shell(command) | Self::PowerShell(command) => Some(command),
            _ => None,
        }
    }
}

impl Call {
    /// The command, or the tool and what it is aimed at. Never a file's contents.
    pub fn summary(&self) -> String {
        match &self.action {
            Action::Shell(command) | Action::PowerShell(command) => command.clone(),
            Action::Files(actions) => {
                let paths: Vec<&str> = actions.iter().map(FileAction::path).collect();
                format!("{}({})", self.tool, paths.join(", "))
            }
            Action::Delegate { to: Delegate::Free(Some(kind)), .. } => format!("{}({kind})", self.tool),
            _ => self.tool.clone(),
        }
    }
}

impl FileAction {
    pub fn path(&self) -> &str {
        match self {
            Self::Read(path)
            | Self::Upload(path)
            | Self::Delete(path)
            | Self::Search { path, .. }
            | Self::Write { path, .. }
            | Self::Edit { path, .. }
            | Self::Move { from: path, .. } => path,
        }
    }
}
