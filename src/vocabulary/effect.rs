//! What a call would do. Rules judge effects, never the spelling that led to them.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use super::call::Replacement;
use super::charter::Tampering;
use super::git::{GitChange, Pathspec};
use super::process::ProcessPattern;
use super::recipe::Recipe;
use super::target::{Place, Target};
use super::value::{Source, Value};

/// One command, redirection or file operation of a call, in the order in which they would run.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The command as it would be received. A redirection or a file tool has no words.
    pub words: Vec<String>,
    /// The `NAME=value` words in front of it. A step that only exports a variable has that one here, and no words.
    pub prefix: Vec<String>,
    /// The same command without the options before its subcommand, or without its script's interpreter: `git push`
    /// for `git -C app push`.
    pub plain_words: Vec<String>,
    /// The text that the step was written as.
    pub piece: String,
    /// Where in the call's command that text, or the command that leads to it, stands.
    pub span: Option<Range<usize>>,
    pub invocation: Invocation,
    pub effects: Vec<Effect>,
    /// The latest earlier step that changed something and must have succeeded for this one to run.
    pub depends_on: Option<usize>,
    /// A test or an `exit` proves that the step would not run.
    pub is_skipped: bool,
    /// The file on disk that the step was read from.
    pub script: Option<Rc<Script>>,
    /// The recipe of a Makefile or a justfile that the step is a part of.
    pub recipe: Option<Rc<Recipe>>,
    /// One of the words is an argument that the call gave to that script or recipe.
    pub has_callers_argument: bool,
    /// The step may have only some of its effects, so none of them proves anything.
    pub is_ambiguous: bool,
    /// The step reads from a pipe, a file or a here-document.
    pub has_input: bool,
    /// Where the step runs, if it changes anything.
    pub folder: Option<Target>,
    /// Each folder that the shell may be in as the step starts.
    pub starts_in: Rc<[String]>,
    /// The step runs only if a test has found that these resolved paths are gone, as in `[ -f .env ] || cp a .env`.
    pub found_gone: Rc<Vec<PathBuf>>,
}

/// Stored code that a step comes from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Script {
    pub file: PathBuf,
    /// For one of several scripts in a file, such as `package.json`, its text as the file spells it.
    pub part: Option<String>,
}

/// How a command came to run. What loosens the guard applies only to a command as it was written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Invocation {
    #[default]
    Written,
    /// Written with variables set in front of it.
    WithVariables,
    /// Run by the step with this index.
    RunBy(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Read(Target),
    /// Reads a file as a commit has it, as `git show HEAD:a` does. The file on the disk is not opened.
    ReadCommitted(Target),
    /// Something would end up in the tool's result, and so with the model and in its transcript.
    Show(Value),
    /// Something would be sent to another machine.
    Send(Value),
    /// Other people would get to read a text, such as a pull request's or a commit's message. It comes with the effect
    /// that sends or stores the text.
    Publish(Value),
    /// The edits that come with this effect are those of a unified diff, whose paths start at `folder`.
    Patch {
        folder: Target,
        patch: Value,
    },
    /// Any machine on the network could download the files in a folder. With the words `on_loopback`, only this one could.
    Serve {
        folder: Target,
        on_loopback: &'static str,
    },
    /// Asks another machine for something, and changes nothing.
    Query,
    Write(Target, Change),
    /// Puts many files into a folder, over any of the same names. It comes with a `Write`.
    Fill(Target, Origin),
    /// Removes files but no folder that has anything in it.
    Delete(Target),
    DeleteTree(Target),
    /// Like `Move`, it comes with a `Write` of the destination.
    Copy {
        from: Target,
        to: Target,
    },
    Move {
        from: Target,
        to: Target,
    },
    Git {
        folder: Target,
        change: GitChange,
    },
    /// Destroys data in a database; `what` follows "would".
    Data {
        what: String,
        extent: Extent,
        database: Database,
    },
    /// Ends the processes that match a pattern.
    Kill(ProcessPattern),
    /// Something that needs no facts to be judged; the text follows "would".
    Hazard(Hazard, String),
    Tamper(Tampering),
    /// Hands work to an agent with limits of its own, by its type if that is known.
    Delegate(Option<String>),
    /// A side effect that no other kind describes, or something not understood.
    Unknown,
}

/// What a write does to a file.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Makes an empty file if there is none.
    Touch,
    MakeFolder,
    /// Makes a name for the file at this path.
    Link(Target),
    Append(Value),
    Replace(Value),
    /// Writes a file only where there is none.
    Create(Value),
    /// Changes some parts in place, and keeps the rest.
    Edit(Edits),
    /// Changes the file in place, to something that is not known.
    Rewrite,
    /// Empties the file before the command that is to read it has done so, as `sort a > a` does.
    EmptyUnread,
    /// Changes permissions or ownership. `executable` is what the file then is to its owner, if that is known.
    Mode {
        of_tree: bool,
        executable: Option<bool>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edits {
    Known(Vec<Replacement>),
    /// A program changes a setting in a file, as `git config --global` does.
    Unknown,
}

/// Where the files come from that are put over others.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Files(Target),
    Commit(Pathspec),
    Archive,
    /// An archive that is unpacked around the files that are there already.
    OnlyNewFiles,
    /// A project's template, which may have any of the files that the project started with.
    Template,
}

/// How much of a database is destroyed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// A whole table or database.
    Whole,
    /// Every row is changed, or a column goes.
    Column,
    Rows,
}

/// The database that a client reaches.
#[derive(Clone, Debug, PartialEq)]
pub enum Database {
    File(Target),
    /// A server on this machine, and the database's name if that is known.
    Local {
        name: Option<String>,
    },
    /// A server that may be another machine.
    Server,
    /// A server that is named for production: by its database, its host, its container or a variable.
    Production {
        /// The name that says so, such as `shop_production` or `$PROD_DATABASE_URL`.
        name: String,
        /// Without that name, the database would be a `Server`.
        is_server: bool,
    },
    /// A database in which no change outlasts the command: it is in memory, or opened read-only.
    Transient,
}

/// A danger that needs no facts about the disk. `rules/hazards.rs` gives each its rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    WriteDevice,
    ForkBomb,
    ForcePush,
    DeleteRemote,
    DestroyHistory,
    ResetDatabase,
    DestroyVolume,
    DestroyResource,
    DestroySystem,
    RunDownload,
    RunUnseen,
    ForeignShell,
    KillByName,
    Push,
    Merge,
    Publish,
    Privilege,
    Install,
    UnguardedHost,
    LoosenGuard,
}

impl Database {
    pub fn local(name: &str) -> Self {
        Self::Local { name: Some(name.into()) }
    }

    /// The same database, marked as production if there is a `name` that says so. A file on this disk is not
    /// marked, since a copy covers it.
    pub fn or_production(self, name: Option<String>) -> Self {
        let is_server = match &self {
            Self::Server => true,
            Self::Local { .. } => false,
            Self::File(file) if file.place != Place::Here => false,
            Self::File(_) | Self::Production { .. } | Self::Transient => return self,
        };
        name.map_or(self, |name| Self::Production { name, is_server })
    }

    /// Whether a server holds the data, so that no copy of files covers it.
    pub fn is_served(&self) -> bool {
        matches!(self, Self::Local { .. } | Self::Server | Self::Production { .. })
    }

    /// Another database of the same server, by its name if that is known.
    pub fn sibling(&self, name: Option<&str>) -> Self {
        match self {
            Self::Local { .. } => Self::Local { name: name.map(Into::into) },
            other => other.clone(),
        }
    }
}

impl Effect {
    /// Whether the effect leaves everything as it was.
    pub fn only_reads(&self) -> bool {
        matches!(self, Self::Read(_) | Self::ReadCommitted(_) | Self::Show(_) | Self::Query)
    }

    /// The files of which the effect reads any version.
    pub fn read(&self) -> Option<&Target> {
        match self {
            Self::Read(target) | Self::ReadCommitted(target) => Some(target),
            _ => None,
        }
    }

    /// Whether the effect only says more about another that comes with it, as a `Copy` says where the contents of a
    /// `Write` are from.
    pub fn is_remark(&self) -> bool {
        matches!(self, Self::Copy { .. } | Self::Fill(..) | Self::Publish(_) | Self::Patch { .. })
    }

    /// Whether the effect changes all that is in a folder along with the folder.
    pub fn takes_tree(&self) -> bool {
        matches!(
            self,
            Self::DeleteTree(_) | Self::Move { .. } | Self::Write(_, Change::Mode { of_tree: true, .. })
        )
    }

    /// The files that the effect would create, change or remove.
    pub fn changed(&self) -> Option<&Target> {
        match self {
            Self::Write(target, _) | Self::Delete(target) | Self::DeleteTree(target) => Some(target),
            Self::Move { from, .. } => Some(from),
            _ => None,
        }
    }
}

/// Words that follow "would".
impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let origins = |value: &Value| {
            let mut names: Vec<String> = value.sources.iter().take(4).map(Source::to_string).collect();
            names.dedup();
            if names.is_empty() { "a request".into() } else { names.join(", ") }
        };
        match self {
            Self::Read(target) => write!(f, "read {target}"),
            Self::ReadCommitted(target) => write!(f, "read a committed version of {target}"),
            Self::Kill(pattern) => write!(f, "end the processes that match {}", pattern.regex),
            Self::Show(value) => write!(f, "show {}", origins(value)),
            Self::Send(value) => write!(f, "send {}", origins(value)),
            Self::Patch { .. } => f.write_str("apply a patch"),
            Self::Publish(_) => f.write_str("let others read a text"),
            Self::Serve { folder, .. } => write!(f, "serve {folder} to the network"),
            Self::Write(target, Change::Touch | Change::MakeFolder) => write!(f, "create {target}"),
            Self::Write(target, Change::Link(to)) => write!(f, "link {target} to {to}"),
            Self::Write(target, Change::Append(_)) => write!(f, "add to {target}"),
            Self::Write(target, Change::Replace(_)) => write!(f, "write {target}"),
            Self::Write(target, Change::Edit(_) | Change::Rewrite) => write!(f, "edit {target}"),
            Self::Write(target, Change::Create(_)) => write!(f, "write {target} unless it exists"),
            Self::Write(target, Change::EmptyUnread) => write!(f, "empty {target} before it is read"),
            Self::Write(target, Change::Mode { .. }) => write!(f, "change who may use {target}"),
            Self::Fill(folder, Origin::OnlyNewFiles) => write!(f, "add files to {folder}"),
            Self::Fill(folder, _) => write!(f, "overwrite files in {folder}"),
            Self::Query => f.write_str("ask another machine"),
            Self::Delete(target) => write!(f, "delete {target}"),
            Self::DeleteTree(target) => write!(f, "delete {target} and all below it"),
            Self::Copy { from, to } => write!(f, "copy {from} to {to}"),
            Self::Move { from, to } => write!(f, "move {from} to {to}"),
            Self::Git { folder, change } => write!(f, "{} in {folder}", change.words()),
            Self::Data { what, .. }
            | Self::Hazard(_, what)
            | Self::Tamper(Tampering::Disables(what) | Tampering::Weakens(what)) => f.write_str(what),
            Self::Delegate(kind) => write!(f, "hand work to {}", kind.as_deref().unwrap_or("an agent")),
            Self::Unknown => f.write_str("have effects that are not known"),
        }
    }
}

impl Step {
    /// The command as it was written, which is all that a pattern that loosens may match.
    pub fn line(&self) -> String {
        self.words.join(" ")
    }

    /// The command as a rule may name it: as it stands or in its plain form, with or without the folder of its
    /// program, and with or without the variables in front.
    pub fn spellings(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for words in [&self.words, &self.plain_words].into_iter().filter(|words| !words.is_empty()) {
            let line = words.join(" ");
            lines.extend(words[0].rfind('/').map(|slash| line[slash + 1..].to_owned()));
            let prefixed = |from| format!("{} {line}", self.prefix[from..].join(" "));
            lines.extend((0..self.prefix.len().min(8)).map(prefixed));
            lines.push(line);
        }
        lines
    }
}
