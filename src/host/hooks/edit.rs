//! Puts our handlers in a file or takes them out, and leaves all else as the user wrote it.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::Syntax;
use super::entries::{Hook, binary, entries};
use crate::host::setup::Change;
use crate::plumbing::json;

/// Makes our handlers those of `wanted`. `mistake` says why the host would drop a file with them.
pub fn edit(
    file: PathBuf,
    syntax: Syntax,
    wanted: &Value,
    mistake: fn(&Value) -> Option<String>,
) -> Result<Change> {
    let mut change = Change::to(file)?;
    let edited = edited(change.before.as_deref().unwrap_or_default(), syntax, wanted, mistake);
    if let Some(text) = edited.with_context(|| format!("{} was left as it is", change.file.display()))? {
        // A file that bears our name goes with the last hook in it.
        let is_ours = change.file.file_stem().is_some_and(|name| name == "sekisho");
        let is_spent =
            is_ours && syntax.parse(&text)?["hooks"].as_object().is_none_or(|events| events.is_empty());
        change.after = (!is_spent).then_some(text);
    }
    Ok(change)
}

/// Nothing if the text needs no change.
fn edited(
    text: &str,
    syntax: Syntax,
    wanted: &Value,
    mistake: fn(&Value) -> Option<String>,
) -> Result<Option<String>> {
    let mut settings = syntax.parse(text).map_err(|error| anyhow!("it is not JSON: {error}"))?;
    ensure!(settings.is_object(), "it is not a JSON object");
    let needed = entries(wanted);
    let further = || wanted.as_object().into_iter().flatten().filter(|(key, _)| *key != "hooks");
    let fits = |settings: &Value| {
        let present = entries(settings);
        present.len() == needed.len()
            && needed.iter().all(|entry| present.contains(entry))
            && (needed.is_empty() || further().all(|(key, _)| settings.get(key).is_some()))
    };
    let mut result = None;
    if !fits(&settings) {
        // The editor cannot read half of an emoji, so a character that is not in use hides its backslash.
        let mut unused = ('\u{f0000}'..='\u{f00ff}').filter(|&it| !text.contains(it));
        let mask = unused.next().context("it holds too many private-use characters")?.to_string();
        let masked = json::replace_lone_surrogates(text, &|escape| escape.replace('\\', &mask));
        let root = CstRootNode::parse(&masked, &ParseOptions::default())?;
        let top = root.object_value_or_set();
        // Codex trusts a handler by its position, so an event that is already right is left alone.
        let present = entries(&settings);
        let is_right = |event: &str| {
            let is_of_event = |hook: &&Hook| hook.event == event;
            present.iter().filter(is_of_event).eq(needed.iter().filter(is_of_event))
        };
        top.object_value("hooks").iter().for_each(|events| remove(events, &is_right));
        if !needed.is_empty() {
            for (key, value) in further().filter(|(key, _)| settings.get(key).is_none()) {
                top.append(key, input(value));
            }
            add(&top, wanted, &is_right)?;
        } else if let Some(events) = top.get("hooks").filter(|_| further().next().is_none())
            && events.value().is_some_and(|events| is_bare(&events))
        {
            events.remove();
        }
        let text = root.to_string().replace(&mask, "\\");
        settings = syntax.parse(&text)?;
        ensure!(fits(&settings), "`hooks`, or a key in it, stands twice");
        result = Some(text);
    }
    match mistake(&settings).filter(|_| !needed.is_empty()) {
        Some(mistake) => bail!("{mistake}. Mend that, and run this again"),
        None => Ok(result),
    }
}

fn add(top: &CstObject, wanted: &Value, is_right: &dyn Fn(&str) -> bool) -> Result<()> {
    let events = top.object_value_or_create("hooks").context("`hooks` is not an object")?;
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
                let edit = |text: &str, wanted| edited(text, Syntax::Comments, wanted, |_| None).unwrap();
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
        for (syntax, text, cause) in [
            (Syntax::Strict, THEIRS, "not JSON"),
            (Syntax::Comments, "{'a': 1}", "not JSON"),
            (Syntax::Strict, r#"{"hooks": {}, "hooks": {}}"#, "twice"),
            (Syntax::Strict, r#"{"hooks": {"Before": 1}}"#, "not a list"),
        ] {
            let error = edited(text, syntax, &wanted, |_| None).unwrap_err();
            assert!(error.to_string().contains(cause), "{text}: {error}");
        }
    }
}
