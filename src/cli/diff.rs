//! Shows how two versions of a file differ, with no secret and no unreadable line in it.

use std::io::Read;

use bytesize::ByteSize;

use super::output::{self, paint};
use crate::log::hide;
use crate::plumbing::text;
use crate::recovery::{Contents, Source};
use crate::secrets::Secrets;
use crate::stakes::Worth;

/// Larger files are not compared line by line. Most of a notebook is pictures, which are summed up first.
const MAX_TEXT: u64 = 1 << 20;
const MAX_NOTEBOOK: u64 = 20 << 20;
const MAX_LINE: usize = 400;
const ADDED: anstyle::Style = anstyle::AnsiColor::Green.on_default();
const REMOVED: anstyle::Style = anstyle::AnsiColor::Red.on_default();

/// The lines that lead from `old` to `new`, which is a source for the same path.
pub fn lines(old: Contents, new: &Source, is_secret: bool, worth: &Worth) -> String {
    let new = old.of(new);
    let path = old.path;
    let is_marked = |it: &Contents| it.source.version().is_some_and(|version| version.is_secret);
    if is_secret || is_marked(&old) || is_marked(&new) || worth.may_hold_secrets(path) {
        return "  It may hold secrets, so its lines are not shown.".into();
    }
    let is_notebook = path.extension().is_some_and(|ending| ending == "ipynb");
    let read = |contents: &Contents| {
        let mut bytes = Vec::new();
        match contents.link() {
            _ if *contents.source == Source::Absent => {}
            Some(to) => bytes = format!("A link to {}\n", output::shown(&to)).into(),
            None if contents.size() > if is_notebook { MAX_NOTEBOOK } else { MAX_TEXT } => return Ok(None),
            None => _ = contents.open()?.read_to_end(&mut bytes)?,
        }
        let text =
            text::decode(&bytes).or_else(|_| std::io::Result::Ok(String::from_utf8_lossy(&bytes).into()))?;
        let text = Some(text).filter(|text| !text.contains('\0'));
        std::io::Result::Ok(if is_notebook { text.map(|text| without_pictures(&text)) } else { text })
    };
    let size = |it: &Contents| {
        if *it.source == Source::Absent {
            "nothing".into()
        } else {
            ByteSize(it.size()).display().si().to_string()
        }
    };
    match (read(&old), read(&new)) {
        (Ok(Some(old_text)), Ok(Some(new_text))) if old_text == new_text => {
            match old.mode().zip(new.mode()) {
                Some((old, new)) if old != new => format!("  Its mode goes from {old:o} to {new:o}."),
                _ => "  No line differs.".into(),
            }
        }
        (Ok(Some(old)), Ok(Some(new))) => shown(&Secrets::new(*worth).redact(&text::diff(&old, &new))),
        (Err(error), _) | (_, Err(error)) => {
            format!("  It cannot be compared: {}.", text::line(&error.to_string(), 200))
        }
        _ => format!(
            "  It is not text, or is too large to compare. It goes from {} to {}.",
            size(&old),
            size(&new)
        ),
    }
}

/// A notebook with each picture in one short line, which differs if the picture does.
fn without_pictures(notebook: &str) -> String {
    let Ok(mut json) = serde_json::from_str::<serde_json::Value>(notebook) else { return notebook.into() };
    let mut open = vec![&mut json];
    while let Some(value) = open.pop() {
        match value {
            serde_json::Value::Array(items) => open.extend(items),
            serde_json::Value::Object(fields) => {
                for (key, field) in fields {
                    if key.starts_with("image/") || key == "application/pdf" {
                        let picture = field.to_string();
                        let size = ByteSize(picture.len() as u64 * 3 / 4).display().si();
                        *field = format!("(a picture of {size}, {:.6})", text::digest(&picture)).into();
                    } else {
                        open.push(field);
                    }
                }
            }
            _ => {}
        }
    }
    format!("{json:#}\n")
}

fn shown(diff: &str) -> String {
    let mut is_in_key = false;
    let show = |line: &str| {
        let (mark, rest) = line.split_at_checked(1).unwrap_or(("", line));
        let rest = rest.trim_end_matches('\r');
        is_in_key &= !rest.contains("-----END");
        let rest = if is_in_key {
            "[redacted]".into()
        } else {
            hide(&rest[..rest.floor_char_boundary(4 * MAX_LINE)])
        };
        is_in_key |= line.contains("PRIVATE KEY-----") && !line.contains("-----END");
        let harmless = |next| if next == '\t' { next } else { text::visible(next) };
        let mut line = String::from_iter(mark.chars().chain(rest.chars().take(MAX_LINE)).map(harmless));
        line.extend(rest.chars().nth(MAX_LINE).map(|_| '…'));
        match mark {
            "+" => paint(ADDED, line),
            "-" => paint(REMOVED, line),
            "@" => paint(output::DIM, line),
            _ => line,
        }
    };
    Vec::from_iter(diff.lines().map(show)).join("\n")
}
