//! What a host's tools do. A host lists each tool with the names of its arguments, and gives a function only for
//! a tool that fits none of the usual kinds.

use anyhow::{Context, Result};
use serde_json::Value;

use super::fields::{Fields, has};
use super::patch;
use crate::host::{Host, Session};
use crate::plumbing::{Machine, json};
use crate::vocabulary::{Action, Delegate, FileAction, Replacement, Shown};

/// A kind of tool. Each text names an argument, written as `fields.rs` describes.
#[derive(Clone, Copy)]
pub enum Tool {
    /// Runs `command` in bash or zsh, in the `folder` if one is given.
    Shell {
        folder: &'static str,
    },
    /// Runs `command` in PowerShell.
    PowerShell,
    Read {
        path: &'static str,
    },
    /// Replaces the whole file.
    Write {
        path: &'static str,
        content: &'static str,
    },
    Edit {
        path: &'static str,
        keys: EditKeys,
    },
    /// The same, but with empty old text the tool replaces the whole file.
    EditOrWrite {
        path: &'static str,
        keys: EditKeys,
    },
    /// Makes each of the edits in the list `edits`.
    Edits {
        path: &'static str,
        keys: EditKeys,
    },
    /// Puts `new_source` into one cell of a notebook.
    EditCell {
        path: &'static str,
    },
    /// Changes a file in a way that the arguments do not show.
    Change {
        path: &'static str,
    },
    Delete {
        path: &'static str,
    },
    /// Sends a file to a service.
    Upload {
        path: &'static str,
    },
    /// Applies a text that starts with `*** Begin Patch`.
    Patch {
        text: &'static str,
    },
    /// Looks for `pattern` in files.
    Search {
        path: &'static str,
        glob: &'static str,
        shows: fn(Fields) -> Result<Shown>,
    },
    /// Starts an agent with limits of its own. Without the argument `kind`, the agent has the `default` type.
    Agent {
        kind: &'static str,
        default: Option<&'static str>,
    },
    /// Starts an agent whose calls cannot be told from the caller's, so that the two have the same limits.
    UnnamedAgent,
    /// Sets an agent of any type to work, now or later.
    AnyAgent,
    WebSearch,
    /// Plans, fetches a page, lists names or sends a message.
    Harmless,
    Odd(fn(&ToolCall) -> Result<Action>),
}

#[derive(Clone, Copy)]
pub struct EditKeys {
    pub old: &'static str,
    pub new: &'static str,
    /// The flag that replaces every match.
    pub all: &'static str,
}

pub const USUAL_EDIT: EditKeys = EditKeys { old: "old_string", new: "new_string", all: "replace_all" };

/// Where a host's own name for a file's argument is missing, these are tried.
pub const USUAL_PATH: &str =
    "file_path filePath path target_file absolute_path notebook_path filename file AbsolutePath TargetFile";

/// One use of a tool, as the function for an odd tool gets it.
pub struct ToolCall<'a> {
    pub host: Host,
    pub arguments: &'a Value,
    /// What the arguments are called in an error, such as `` `tool_input` ``.
    pub(super) label: &'a str,
    pub session: &'a Session,
    pub machine: &'a Machine,
}

impl<'a> ToolCall<'a> {
    pub fn fields(&self) -> Result<Fields<'a>> {
        Fields::of(self.label, self.arguments)
    }

    /// What a tool of this kind would do.
    pub fn action(&self, tool: Tool) -> Result<Action> {
        let file = |action| Action::Files(vec![action]);
        Ok(match tool {
            Tool::Shell { .. } => Action::Shell(self.fields()?.text("command")?),
            Tool::PowerShell => Action::PowerShell(self.fields()?.text("command")?),
            Tool::Read { path } => file(FileAction::Read(self.path(path)?)),
            Tool::Write { path, content } => {
                let content = self.fields()?.optional(content)?.unwrap_or_default();
                file(FileAction::Write { path: self.path(path)?, content })
            }
            Tool::Edit { path, keys } | Tool::EditOrWrite { path, keys } => {
                let path = self.path(path)?;
                match keys.read(self.fields()?)? {
                    Some(edit) if edit.old.is_empty() && matches!(tool, Tool::EditOrWrite { .. }) => {
                        file(FileAction::Write { path, content: edit.new })
                    }
                    edit => file(FileAction::Edit { path, replacements: Vec::from_iter(edit) }),
                }
            }
            Tool::Edits { path, keys } => {
                let edits = self.fields()?.list("edits")?.iter();
                let edits = edits.map(|edit| keys.read(Fields::of("an entry of `edits`", edit)?));
                // If one edit cannot be read, the result of all cannot be worked out.
                let replacements = edits.collect::<Result<Option<_>>>()?.unwrap_or_default();
                file(FileAction::Edit { path: self.path(path)?, replacements })
            }
            Tool::EditCell { path } => {
                // The cell's old text is not given, so the other arguments stand for it.
                let old = format!("the cell {} ({})", self.arguments["cell_id"], self.arguments["edit_mode"]);
                let new = self.arguments["new_source"].as_str().filter(|it| !it.is_empty());
                let edit = new.map(|new| Replacement { old, new: new.into(), everywhere: false });
                file(FileAction::Edit { path: self.path(path)?, replacements: Vec::from_iter(edit) })
            }
            Tool::Change { path } => {
                file(FileAction::Edit { path: self.path(path)?, replacements: Vec::new() })
            }
            Tool::Delete { path } => file(FileAction::Delete(self.path(path)?)),
            Tool::Upload { path } => {
                self.fields()?.optional(path)?.map_or(Action::Unknown, |path| file(FileAction::Upload(path)))
            }
            Tool::Patch { text } => Action::Files(patch::actions(&match self.arguments.as_str() {
                Some(bare) => bare.into(),
                None => self.fields()?.text(text)?,
            })?),
            Tool::Search { path, glob, shows } => file(FileAction::Search {
                path: self.fields()?.optional(path)?.unwrap_or_else(|| ".".into()),
                globs: Vec::from_iter(self.fields()?.optional(glob)?),
                shown: shows(self.fields()?)?,
            }),
            Tool::Agent { kind, default } => {
                self.start_agent(self.fields()?.optional(kind)?.or(default.map(Into::into)))
            }
            Tool::UnnamedAgent => delegate(Delegate::Bound),
            Tool::AnyAgent => delegate(Delegate::Free(None)),
            Tool::WebSearch => Action::WebSearch(json::texts(self.arguments).join("\n")),
            Tool::Harmless => Action::Inert,
            Tool::Odd(action) => action(self)?,
        })
    }

    /// Handing work to a read-only agent cannot get round the caller's own limits.
    pub fn start_agent(&self, kind: Option<String>) -> Action {
        let is_read_only =
            kind.as_ref().is_some_and(|kind| self.host.is_read_only(kind, self.session, self.machine));
        delegate(if is_read_only { Delegate::Bound } else { Delegate::Free(kind) })
    }

    /// The host's own name comes first, so that a further argument cannot stand in for the one that counts.
    fn path(&self, own_key: &str) -> Result<String> {
        let fields = self.fields()?;
        if has(self.arguments, own_key) {
            return fields.text(own_key);
        }
        fields.optional(USUAL_PATH)?.with_context(|| format!("`{own_key}` is missing from {}", self.label))
    }
}

impl EditKeys {
    fn read(self, fields: Fields) -> Result<Option<Replacement>> {
        let everywhere = fields.flag(self.all)?;
        let texts = fields.possibly_empty(self.old)?.zip(fields.possibly_empty(self.new)?);
        Ok(texts.map(|(old, new)| Replacement { old, new, everywhere }))
    }
}

pub fn delegate(to: Delegate) -> Action {
    Action::Delegate { to, attachments: Vec::new() }
}

/// The arguments with which searches ask for more than the line that matches.
const CONTEXT_KEYS: &str = "-A -B -C context context_before context_after multiline";

/// For a search that shows lines unless `output_mode` asks for names or counts.
pub fn shows_lines(search: Fields) -> Result<Shown> {
    Ok(match search.optional("output_mode")?.as_deref() {
        Some("files_with_matches" | "count") => Shown::Names,
        _ if has(search.value, CONTEXT_KEYS) => Shown::Passages,
        _ => Shown::Matches(search.optional("pattern query regex")?.unwrap_or_default()),
    })
}

/// For a search that shows only names unless `output_mode` is `content`.
pub fn shows_names(search: Fields) -> Result<Shown> {
    if search.optional("output_mode")?.as_deref() == Some("content") {
        shows_lines(search)
    } else {
        Ok(Shown::Names)
    }
}

/// For a search that always shows the lines that match, whatever `output_mode` says.
pub fn always_shows_lines(search: Fields) -> Result<Shown> {
    if has(search.value, CONTEXT_KEYS) {
        return Ok(Shown::Passages);
    }
    Ok(Shown::Matches(search.optional("pattern")?.unwrap_or_default()))
}
