//! zsh's modifiers of a path, as in `$file:h`.

use crate::vocabulary::Value;

/// The modifiers at the start of `text`, with their colons. A letter that starts a word is left alone,
/// since `$host:path` and `$REV:test.py` are written for bash.
pub fn leading(text: &str) -> &str {
    let mut rest = text.as_bytes();
    while let [b':', letter, after @ ..] = rest
        && b"htreaAPluqQ".contains(letter)
        && !after.first().is_some_and(u8::is_ascii_alphanumeric)
    {
        rest = after;
    }
    &text[..text.len() - rest.len()]
}

/// What the modifiers make of a value, for a shell in `folder`.
pub fn apply(value: &Value, modifiers: &str, folder: &str) -> Value {
    let modify = |path: String, letter| {
        let (head, name) =
            path.trim_end_matches('/').rsplit_once('/').unwrap_or((".", path.trim_end_matches('/')));
        let extension = name.rsplit_once('.').map(|(_, extension)| extension);
        Some(match letter {
            'a' | 'A' | 'P' if !path.starts_with('/') => format!("{folder}/{path}"),
            'h' => if head.is_empty() || path == "/" { "/" } else { head }.into(),
            't' | 'r' | 'e' | 'l' | 'u' if value.is_glob => return None,
            't' => name.into(),
            'r' => extension.and_then(|it| path.strip_suffix(it)?.strip_suffix('.')).unwrap_or(&path).into(),
            'e' => extension.unwrap_or_default().into(),
            'l' => path.to_lowercase(),
            'u' => path.to_uppercase(),
            _ => path,
        })
    };
    let text = value
        .known()
        .filter(|_| modifiers.len() <= 16)
        .and_then(|text| modifiers.chars().try_fold(text.into(), modify));
    text.map_or_else(|| Value::mixed([value]), |text| value.with_text(&text))
}
