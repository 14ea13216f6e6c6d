//! What a change to OpenCode's files would do.

use std::collections::HashMap;
use std::path::Path;

use super::HOST;
use crate::host::Files;
use crate::host::place::is_same_file;
use crate::plumbing::text;
use crate::vocabulary::{After, Tampering};

/// Whether a path is an `opencode.json`, or the Markdown file of an agent.
pub fn holds_rules(files: &Files, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let is_opencodes = |folder: &Path| {
        folder.ends_with(".opencode") || is_same_file(folder, &HOST.config_folder(files.machine))
    };
    let agent_folders = path.ancestors().skip(1).filter(|at| at.ends_with("agent") || at.ends_with("agents"));
    match name.rsplit('.').next() {
        Some("json" | "jsonc") => name.starts_with("opencode."),
        Some("md") => agent_folders.filter_map(Path::parent).any(is_opencodes),
        _ => false,
    }
}

/// Finds a deny rule that a change would remove.
pub fn rules(files: &Files, path: &Path, before: Option<&str>, after: After) -> Option<Tampering> {
    let before = before.filter(|_| holds_rules(files, path))?;
    let kept = denials(if let After::Text(text) = after { text } else { "" });
    let lost =
        denials(before).into_iter().filter(|(key, count)| kept.get(key).is_none_or(|left| left < count));
    let key = text::line(lost.map(|(key, _)| key).min()?, 60);
    Some(Tampering::Weakens(match after {
        After::Unknown(_) => format!("change OpenCode's rules, perhaps removing the deny rule for `{key}`"),
        _ => format!("remove OpenCode's deny rule for `{key}`"),
    }))
}

/// How often each key is set to `deny`. This reads JSON with comments and YAML alike.
fn denials(text: &str) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    let lines = text.lines().filter(|line| !line.trim_start().starts_with(['#', '/']));
    for (key, value) in
        lines.flat_map(|line| line.split([',', '{', '}'])).filter_map(|pair| pair.rsplit_once(':'))
    {
        if value.split_whitespace().next().is_some_and(|word| word.trim_matches(['"', '\'']) == "deny") {
            *counts.entry(key.trim().trim_matches(['"', '\''])).or_default() += 1;
        }
    }
    counts
}
