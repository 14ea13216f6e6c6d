//! Gemini CLI's file tools do not take a path as it is written. The guard must judge the file that they really open.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use crate::host::Incoming;
use crate::vocabulary::{Action, FileAction};

/// Gemini CLI searches 50 folders and skips what git ignores. Searching many more here covers all of those.
const MOST_FOLDERS: usize = 2_000;

pub fn correct(incoming: &mut Incoming) {
    let cwd = incoming.call.cwd.clone().unwrap_or_default();
    incoming.change_paths(|path| without_mention_mark(&path.replace('\0', ""), &cwd));

    // `replace` searches the project for a file that is not where the model says, unless it is to create that file.
    if let Action::Files(actions) = &mut incoming.call.action
        && let [FileAction::Edit { path, replacements }] = &actions[..]
        && replacements.iter().any(|edit| !edit.old.is_empty())
        && cwd.is_absolute()
        && Path::new(path).is_relative()
        && !cwd.join(path).exists()
    {
        let edit = |file: PathBuf| FileAction::Edit {
            path: file.display().to_string(),
            replacements: replacements.clone(),
        };
        let found = Vec::from_iter(files_ending_in(path, &cwd).into_iter().map(edit));
        if !found.is_empty() {
            *actions = found;
        }
    }
}

/// People mention a file as `@notes.md`, and models copy that. The `@` is dropped unless a file's name really has it.
fn without_mention_mark(path: &str, cwd: &Path) -> String {
    let Some(bare) = path.strip_prefix('@').map(|rest| rest.trim_start_matches('/')) else {
        return path.into();
    };
    let first_name = path.split('/').next().unwrap_or(path);
    if bare.is_empty() || cwd.join(first_name).exists() { path } else { bare }.into()
}

/// The files below `root` that `ending` could mean, such as `docs/plan.md` for `plan.md`. The shallowest come first.
fn files_ending_in(ending: &str, root: &Path) -> Vec<PathBuf> {
    let name = Path::new(ending).file_name();
    let mut found = Vec::new();
    let mut folders = VecDeque::from([root.to_path_buf()]);
    for _ in 0..MOST_FOLDERS {
        let Some(folder) = folders.pop_front() else { break };
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if path.file_name() == name && path.to_string_lossy().ends_with(ending) {
                    found.push(path);
                }
            } else if !path.ends_with(".git") && !path.ends_with("node_modules") {
                folders.push_back(path);
            }
        }
    }
    found
}
