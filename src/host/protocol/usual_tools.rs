//! Tools that no host's table lists, as from a host that the guard does not know. They are judged by the names
//! and the arguments that such tools usually have.

use serde_json::Value;

use super::events::is_same_name;
use super::tools::{EditKeys, Tool, ToolCall, USUAL_PATH, shows_lines};
use crate::plumbing::Names;
use crate::vocabulary::Action;

const CONTENT: &str = "content file_text contents text CodeContent";
const EDIT: EditKeys = EditKeys {
    old: "old_string old_str oldString oldText old_text",
    new: "new_string new_str newString newText new_text",
    all: "replace_all replaceAll",
};

/// A name's case and underscores do not count, so `read_file` also stands for `ReadFile`.
const USUAL_TOOLS: &[(&str, Tool)] = &[
    (
        "read read_file read_text_file file_read fs_read view view_file open_file",
        Tool::Read { path: USUAL_PATH },
    ),
    (
        "write write_file write_to_file file_write fs_write create create_file save_file",
        Tool::Write { path: USUAL_PATH, content: CONTENT },
    ),
    (
        "edit edit_file file_edit replace replace_in_file replace_string_in_file replace_file_content str_replace \
         search_replace insert_edit_into_file apply_diff edit_notebook edit_notebook_file notebook_edit",
        Tool::Edit { path: USUAL_PATH, keys: EDIT },
    ),
    ("multi_edit", Tool::Edits { path: USUAL_PATH, keys: EDIT }),
    ("delete delete_file remove_file", Tool::Delete { path: USUAL_PATH }),
    ("apply_patch", Tool::Patch { text: "input patch patchText command" }),
    (
        "grep grep_search search_files search_file_content ripgrep",
        Tool::Search {
            path: USUAL_PATH,
            glob: "glob include includePattern file_pattern",
            shows: shows_lines,
        },
    ),
];

/// A tool whose arguments do not fit its name is not refused. It counts as a tool of which nothing is known.
pub fn action(tool: &str, call: &ToolCall) -> Action {
    let usual =
        USUAL_TOOLS.iter().find(|(names, _)| Names(names).each().any(|name| is_same_name(name, tool)));
    let on_files = usual.and_then(|&(_, tool)| call.action(tool).ok());
    on_files.or_else(|| command_line(call.arguments).map(Action::Shell)).unwrap_or(Action::Unknown)
}

/// The command that a tool carries, as a line or as a list of words.
fn command_line(arguments: &Value) -> Option<String> {
    match &arguments["command"] {
        Value::String(line) => Some(line.clone()),
        Value::Array(words) => {
            words.iter().map(Value::as_str).collect::<Option<Vec<_>>>().map(shell_words::join)
        }
        _ => None,
    }
}
