//! What a change to OpenCode's configuration would do. None of it bears on the guard itself.

use std::collections::HashMap;

use crate::plumbing::text;
use crate::vocabulary::{After, Tampering};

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
