//! What a settings file is meant to say, even where the host would drop it for a mistake.

use serde_json::{Value, json};

use crate::host::claude::switches::is_our_plugin;
use crate::host::claude::{schema, settings};
use crate::host::hooks;
use crate::plumbing::Names;

const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];

pub struct Draft {
    pub says: Value,
    /// Whether one of its hooks is ours.
    pub starts_guard: bool,
    /// Why the host would drop the file.
    pub mistake: Option<String>,
}

impl Draft {
    pub fn read(text: &str) -> Self {
        match settings::parse(text) {
            Ok(says) => match schema::mistake(&says) {
                Some(mistake) if !says.is_object() => Self::salvage(text, mistake),
                mistake => Self { starts_guard: !hooks::entries(&says).is_empty(), says, mistake },
            },
            Err(error) => Self::salvage(text, error.to_string()),
        }
    }

    /// Any bracket, comma or quote may be the mistake, so only the colons are trusted. Each key that
    /// bears on the guard is put where the host looks for it, wherever it stands.
    fn salvage(text: &str, mistake: String) -> Self {
        let mut says = json!({"env": {}, "enabledPlugins": {}, "permissions": {}});
        let mut starts_guard = false;
        // Where the next key can start, and how much text follows the last list.
        let (mut start, mut unlisted) = (0, text.len());
        for (colon, _) in text.match_indices(':') {
            let (key, rest) = (last_word(&text[start..colon]), text[colon + 1..].trim_start());
            start = colon + 1;
            if Names("disableAllHooks allowManagedHooksOnly").has(&key) {
                says[key] = scalar(rest);
            } else if Names("allow deny additionalDirectories").has(&key) && rest.len() <= unlisted {
                let (entries, after) = list(rest);
                unlisted = after.len();
                match says["permissions"][&key].as_array_mut() {
                    Some(earlier) => earlier.extend(entries),
                    None => says["permissions"][key] = entries.into(),
                }
            } else if key == "command" {
                starts_guard |= hooks::binary(&json!({"command": scalar(rest)})).is_some();
            } else if is_our_plugin(&key) {
                says["enabledPlugins"][key] = scalar(rest);
            } else if key.starts_with(|first: char| first.is_ascii_uppercase()) {
                says["env"][key] = scalar(rest);
            }
        }
        Self { says, starts_guard, mistake: Some(mistake) }
    }
}

fn is_mark(character: char) -> bool {
    character.is_whitespace() || QUOTES.contains(&character) || "{}[],:".contains(character)
}

fn last_word(text: &str) -> String {
    unescaped(text.trim_end().trim_end_matches(QUOTES).rsplit(is_mark).next().unwrap_or_default())
}

fn unescaped(text: &str) -> String {
    serde_json::from_str(&format!("\"{text}\"")).unwrap_or_else(|_| text.into())
}

/// The quoted text that `text` starts with, which the end of its line closes at the latest, and the rest.
fn quoted(text: &str) -> Option<(String, &str)> {
    let inside = text.strip_prefix(QUOTES)?;
    let closing = if text.starts_with('"') { &QUOTES[..1] } else { &QUOTES };
    let mut escaped = false;
    let closes = |character: char| {
        let closes = character == '\n' || (!escaped && closing.contains(&character));
        escaped = !escaped && character == '\\';
        closes
    };
    let (content, rest) = inside.split_once(closes).unwrap_or((inside, ""));
    Some((unescaped(content), rest))
}

/// The text, number or truth that `text` starts with.
fn scalar(text: &str) -> Value {
    if let Some((content, _)) = quoted(text) {
        return content.into();
    }
    let word = text.split(|character| is_mark(character) || character == ';').next().unwrap_or_default();
    serde_json::from_str(&word.to_ascii_lowercase()).unwrap_or_else(|_| word.into())
}

/// The quoted entries of the list that `text` starts with, and the rest. The next key ends an open list.
fn list(mut text: &str) -> (Vec<Value>, &str) {
    let mut entries = Vec::new();
    loop {
        text =
            text.trim_start_matches(|character| !QUOTES.contains(&character) && !"]}:".contains(character));
        match quoted(text) {
            Some((entry, rest)) if !rest.trim_start().starts_with(':') => {
                entries.push(entry.into());
                text = rest;
            }
            _ => return (entries, text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_read() {
        let pieces =
            ["deny", "command", "HOME", ":", "\"", "'", "“", "\\", "[", "]", "{", ",", "\n", "é", " "];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..5000 {
            let noise: String = (0..random.usize(..16)).map(|_| random.choice(pieces).unwrap()).collect();
            let draft = Draft::read(&format!("{noise}\n\"disableAllHooks\": true,\n{noise}"));
            assert!(draft.mistake.is_some() && draft.says["disableAllHooks"] == true, "{noise:?}");
        }
    }
}
