//! What a change to OpenCode's files would do.

use std::collections::HashMap;
use std::path::Path;

use super::registration;
use crate::host::hooks::same;
use crate::plumbing::{Machine, text};
use crate::vocabulary::{After, Tampering};

pub enum Kind {
    Rules,
    /// Our own.
    Plugin,
}

pub fn kind(path: &Path, machine: &Machine) -> Option<Kind> {
    let (name, folder) = (path.file_name()?.to_str()?.to_ascii_lowercase(), path.parent()?);
    let is_opencodes =
        |folder: &Path| folder.ends_with(".opencode") || same(folder, &super::config_folder(machine));
    let agents = folder.ancestors().filter(|at| at.ends_with("agent") || at.ends_with("agents"));
    match name.rsplit('.').next()? {
        "js" if name == registration::FILE => {
            folder.parent().is_some_and(is_opencodes).then_some(Kind::Plugin)
        }
        "json" | "jsonc" => name.starts_with("opencode.").then_some(Kind::Rules),
        "md" => agents.filter_map(Path::parent).any(is_opencodes).then_some(Kind::Rules),
        _ => None,
    }
}

/// For `opencode.json` and for an agent's Markdown file.
pub fn rules(before: &str, after: After) -> Option<Tampering> {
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
