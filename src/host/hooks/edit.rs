//! Puts our handlers in a file or takes them out, and leaves all else as the user wrote it.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::entries::{Hook, binary, entries};
use super::format::{BYTE_ORDER_MARK, Format, has_byte_order_mark};
use crate::host::setup::Change;
use crate::plumbing::json;

/// Makes our handlers those of `wanted`. `mistake` says why the host would ignore the resulting file.
pub fn edit(
    file: PathBuf,
    format: Format,
    wanted: &Value,
    mistake: impl Fn(&Value) -> Option<String>,
) -> Result<Change> {
    let mut change = Change::to(file)?;
    let is_installing = !entries(wanted).is_empty();
    let old = change.before.clone().unwrap_or_default();
    let left_alone = || format!("{} was left as it is", change.file.display());
    let edited = edited(&old, format, wanted).with_context(left_alone)?;
    let settings = format.parse(edited.as_ref().unwrap_or(&old))?;
    if let Some(mistake) = mistake(&settings).filter(|_| is_installing) {
        return Err(anyhow!("{mistake}. Fix that, and run this again").context(left_alone()));
    }
    if let Some(text) = edited {
        // A file that is named after sekisho goes with the last hook in it.
        let is_ours = change.file.file_stem().is_some_and(|name| name == "sekisho");
        let is_empty = settings["hooks"].as_object().is_none_or(|events| events.is_empty());
        change.after = (!(is_ours && is_empty)).then_some(text);
    }
    if has_byte_order_mark(&change.file) {
        let marked = |text: String| format!("{BYTE_ORDER_MARK}{text}");
        change.before = change.before.map(marked);
        if is_installing && !format.allows_byte_order_mark {
            change.notes.push(
                "the host ignores a file that starts with a byte-order mark, so the mark is removed".into(),
            );
        } else {
            change.after = change.after.map(marked);
        }
    }
    Ok(change)
}

/// The new text, or nothing if the text needs no change.
fn edited(text: &str, format: Format, wanted: &Value) -> Result<Option<String>> {
    let settings = format.parse(text).map_err(|error| anyhow!("it is not JSON: {error}"))?;
    ensure!(settings.is_object(), "it is not a JSON object");
    if fits(&settings, wanted) {
        return Ok(None);
    }
    // The editor cannot read half of an emoji, such as `\ud83d`. A character that is not in use hides its backslash.
    let mut unused = ('\u{f0000}'..='\u{f00ff}').filter(|&it| !text.contains(it));
    let mask = unused.next().context("it holds too many private-use characters")?.to_string();
    let masked = json::replace_lone_surrogates(text, &|escape| escape.replace('\\', &mask));
    let root = CstRootNode::parse(&masked, &ParseOptions::default())?;
    replace_handlers(&root.object_value_or_set(), format, &settings, wanted)?;
    let text = root.to_string().replace(&mask, "\\");
    ensure!(fits(&format.parse(&text)?, wanted), "`hooks`, or a key in it, stands twice");
    Ok(Some(text))
}

/// The keys that the file needs besides `hooks`, such as `version`.
fn header(wanted: &Value) -> impl Iterator<Item = (&String, &Value)> {
    wanted.as_object().into_iter().flatten().filter(|(key, _)| *key != "hooks")
}

/// Whether our handlers in `settings` are exactly those of `wanted`.
fn fits(settings: &Value, wanted: &Value) -> bool {
    let present = entries(settings);
    let needed = entries(wanted);
    present.len() == needed.len()
        && needed.iter().all(|entry| present.contains(entry))
        && (needed.is_empty() || header(wanted).all(|(key, _)| settings.get(key).is_some()))
}

/// `settings` is what the object `top` holds before the edit.
fn replace_handlers(top: &CstObject, format: Format, settings: &Value, wanted: &Value) -> Result<()> {
    let present = entries(settings);
    let needed = entries(wanted);
    // Codex trusts a handler by its position, so an event that is already right is left alone.
    let is_right = |event: &str| {
        let is_of_event = |hook: &&Hook| hook.event == event;
        present.iter().filter(is_of_event).eq(needed.iter().filter(is_of_event))
    };
    let events = if format.has_events_at_top { Some(top.clone()) } else { top.object_value("hooks") };
    events.iter().for_each(|events| remove(events, &is_right));

    if needed.is_empty() {
        // A file with a header is all about hooks, and the host expects the key there.
        if let Some(hooks) = top.get("hooks").filter(|_| header(wanted).next().is_none())
            && hooks.value().is_some_and(|events| is_bare(&events))
        {
            hooks.remove();
        }
        return Ok(());
    }
    for (key, value) in header(wanted).filter(|(key, _)| settings.get(key).is_none()) {
        top.append(key, input(value));
    }
    let events =
        events.or_else(|| top.object_value_or_create("hooks")).context("`hooks` is not an object")?;
    for (event, items) in
        wanted["hooks"].as_object().into_iter().flatten().filter(|(event, _)| !is_right(event))
    {
        let list =
            events.array_value_or_create(event).with_context(|| format!("`hooks.{event}` is not a list"))?;
        for item in items.as_array().into_iter().flatten() {
            list.append(input(item));
        }
    }
    Ok(())
}

/// Removes our handlers, and the lists that this leaves empty.
fn remove(events: &CstObject, is_right: &dyn Fn(&str) -> bool) {
    /// Removes ours from one list, and tells whether that has left the list empty.
    fn empties(list: Option<CstArray>) -> bool {
        let Some(list) = list.filter(|list| !list.elements().is_empty()) else { return false };
        for item in list.elements() {
            let is_ours = item.to_serde_value().is_some_and(|handler| binary(&handler).is_some());
            if is_ours || empties(item.as_object().and_then(|group| group.array_value("hooks"))) {
                item.remove();
                close_on_same_line(&list);
            }
        }
        is_bare(&list.into())
    }
    for event in events.properties() {
        let name = event.name().and_then(|name| name.decoded_value().ok()).unwrap_or_default();
        if !is_right(&name) && empties(event.array_value()) {
            event.remove();
        }
    }
}

/// Adding to `[{"a": 1}]` puts its closing bracket on a new line. This takes that line break out again.
fn close_on_same_line(list: &CstArray) {
    let children = list.children();
    let [_open, inside @ .., _close] = &children[..] else { return };
    let is_space = |node: &CstNode| node.is_whitespace() || node.is_newline();
    let Some(last) = inside.iter().rposition(|node| !is_space(node)) else { return };
    if !inside[..=last].iter().any(|node| node.is_newline() || node.is_comment()) {
        inside[last + 1..].iter().cloned().for_each(CstNode::remove);
    }
}

/// Whether a list or an object holds nothing, not even a comment.
fn is_bare(node: &CstNode) -> bool {
    node.children().iter().all(|child| child.is_token() || child.is_whitespace() || child.is_newline())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const THEIRS: &str = r#"// Mine.
{
  "zeta": 123456789012345678901234567890, /* big */
  "odd": "\u00e9\/\ud83d\ude00", "half": "\uD83D \\ud83d", "small": 1.0E-2,
  "hooks": {
    "Before": [
      // Lint first.
      {"hooks": [{"command": "lint"}]}
    ],
    "After": [
      // None yet.
    ]
  },
  "alpha": [ ]
}
"#;

    #[test]
    fn the_users_text_comes_back_byte_for_byte() {
        let handler = json!({"command": "'/a \"b\\/sekisho' hook"});
        for item in [json!({"hooks": [handler]}), handler] {
            let wanted = json!({"hooks": {"Before": [item], "After": [item], "New": [item]}});
            for theirs in [THEIRS.to_owned(), THEIRS.replace('\n', "\r\n")] {
                let edit = |text: &str, wanted| edited(text, Format::WITH_COMMENTS, wanted).unwrap();
                let installed = edit(&theirs, &wanted).unwrap();
                assert!(theirs.lines().all(|line| installed.contains(line)), "{installed}");
                assert_eq!(edit(&installed, &wanted), None);
                assert_eq!(edit(&installed, &Value::Null), Some(theirs));
            }
        }
    }

    #[test]
    fn a_file_that_cannot_take_the_hook_is_refused() {
        let wanted = json!({"hooks": {"Before": [{"command": "sekisho hook"}]}});
        for (format, text, cause) in [
            (Format::JSON, THEIRS, "not JSON"),
            (Format::WITH_COMMENTS, "{'a': 1}", "not JSON"),
            (Format::JSON, r#"{"hooks": {}, "hooks": {}}"#, "twice"),
            (Format::JSON, r#"{"hooks": {"Before": 1}}"#, "not a list"),
        ] {
            let error = edited(text, format, &wanted).unwrap_err();
            assert!(error.to_string().contains(cause), "{text}: {error}");
        }
    }
}
