//! Turns what the TOML reader says of a mistake into what a person should change.

use crate::plumbing::{Names, text};

/// What is wrong with a line that would be right in another place, or with other brackets.
pub fn misplaced(source: &str, line: usize) -> Option<String> {
    let mut lines = source.lines().take(line).map(str::trim_start);
    let is_in_table = lines.by_ref().take(line - 1).filter(|line| line.starts_with('[')).count() > 0;
    let key = lines.next()?.split(['=', '#']).next()?.trim_end();
    if Names("[[rules]] [rule]").has(key) {
        return Some("write `[[rule]]` above each rule of your own, and `[rules]` above levels".into());
    }
    if !is_in_table && Names("checks run profile").has(key) {
        return Some(format!("`{key}` must stand under an agent's table, such as [agents.reviewer]"));
    }
    (is_in_table && Names("version min_version on_pass headless subagent_approval remember notify").has(key))
        .then(|| format!("`{key}` must stand above the first [table]"))
}

/// Rewords one of serde's messages, and suggests the nearest known word. Serde names the word that it found and
/// then those that it knows, each in backticks.
pub fn with_spelling(message: &str, written: &str) -> String {
    // An unquoted `loss.delete = "ask"` is a table to TOML.
    if message.starts_with("wanted exactly 1")
        || (message.contains("`ask`, `deny`") && !written.starts_with(['"', '\'']))
    {
        return "put a rule id in quotes, as in \"loss.delete\" = \"ask\"".into();
    }
    let mut words = message.split('`').skip(1).step_by(2);
    match words.next().filter(|_| message.starts_with("unknown")) {
        Some(word) => match text::suggestion(word, words) {
            hint if hint.is_empty() => {
                message.replace("unknown field", "unknown key").replace("unknown variant", "unknown value")
            }
            hint => format!(
                "unknown {} `{word}`{hint}",
                if message.starts_with("unknown field") { "key" } else { "value" }
            ),
        },
        None => message.replace("a sequence", "a list in [brackets]").replace("a map", "a table"),
    }
}
