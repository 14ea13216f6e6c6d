//! The files that an `apply_patch` call touches.

use anyhow::{Result, ensure};

use crate::vocabulary::{FileAction, Replacement};

pub fn actions(patch: &str) -> Result<Vec<FileAction>> {
    let mut actions = Vec::new();
    for line in patch.lines() {
        // A header may be indented, except where it could be a line of context.
        let is_in_edit = matches!(actions.last(), Some(FileAction::Edit { .. })) && line.starts_with(' ');
        let start = if is_in_edit { line } else { line.trim_start() };
        let header = |name| start.strip_prefix(name).map(|path: &str| path.trim().to_owned());
        if let Some(path) = header("*** Add File:") {
            actions.push(FileAction::Write { path, content: String::new() });
        } else if let Some(path) = header("*** Delete File:") {
            actions.push(FileAction::Delete(path));
        } else if let Some(path) = header("*** Update File:") {
            actions.push(FileAction::Edit { path, replacements: Vec::new() });
        } else if let (Some(to), Some(edited)) = (header("*** Move to:"), actions.last()) {
            // What arrives is the edited text, which is not worked out.
            let moved = FileAction::Move { from: edited.path().into(), to: to.clone() };
            actions.pop();
            actions.extend([moved, FileAction::Edit { path: to, replacements: Vec::new() }]);
        } else if let Some(action) = actions.last_mut() {
            extend(action, line);
        }
    }
    for action in &mut actions {
        // A hunk without context does not say where it goes, so the result cannot be worked out.
        if let FileAction::Edit { replacements, .. } = action
            && replacements.iter().any(|hunk| hunk.old.is_empty())
        {
            replacements.clear();
        }
    }
    ensure!(
        !actions.is_empty(),
        "the patch has no `*** Add File:`, `*** Update File:` or `*** Delete File:` line"
    );
    Ok(actions)
}

/// Adds one line of a patch to the file's action: to a new file's content, or to the latest hunk.
fn extend(action: &mut FileAction, line: &str) {
    let Some((mark, text)) = line.split_at_checked(1) else { return };
    match action {
        FileAction::Write { content, .. } if mark == "+" => content.extend([text, "\n"]),
        FileAction::Edit { replacements, .. } if line.starts_with("@@") => {
            replacements.push(Replacement { old: String::new(), new: String::new(), everywhere: false });
        }
        FileAction::Edit { replacements, .. } => {
            // The first hunk needs no `@@`.
            if replacements.is_empty() && matches!(mark, " " | "-" | "+") {
                extend(action, "@@");
                return extend(action, line);
            }
            let Some(hunk) = replacements.last_mut() else { return };
            if matches!(mark, " " | "-") {
                hunk.old.extend([text, "\n"]);
            }
            if matches!(mark, " " | "+") {
                hunk.new.extend([text, "\n"]);
            }
        }
        _ => {}
    }
}
