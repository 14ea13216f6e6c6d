//! What can still be read of a policy with mistakes, or with keys that only a later version knows.

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::File;

/// How many mistakes are worked around. Each costs one more reading of the file.
const MAX_MISTAKES: usize = 200;

/// The file without the keys and entries that are in the way. A rule that loses a condition matches more, so
/// the result must only be used to tighten.
pub fn salvage(source: &str) -> Option<File> {
    let mut table = DeTable::parse(source).ok()?;
    for _ in 0..MAX_MISTAKES {
        let mistake = match File::deserialize(Deserializer::from(table.clone())) {
            Err(error) => error.span()?,
            Ok(mut file) => match file.check() {
                Err((span, _)) => span,
                Ok(()) => {
                    // These lists loosen, even in the system's file, so a file with a mistake does not get them.
                    (file.paths.not_secret, file.paths.disposable, file.paths.writable) = Default::default();
                    return Some(file);
                }
            },
        };
        if !drop_entry(table.get_mut(), mistake.start) {
            return None;
        }
    }
    None
}

/// Drops the innermost entry that is written at this offset.
fn drop_entry(table: &mut DeTable, at: usize) -> bool {
    if table.iter_mut().any(|(_, value)| drop_within(value, at)) {
        return true;
    }
    let found = table.iter().find(|(key, value)| key.span().contains(&at) || value.span().contains(&at));
    found.map(|(key, _)| key.clone()).is_some_and(|key| table.remove(&key).is_some())
}

fn drop_within(value: &mut Spanned<DeValue>, at: usize) -> bool {
    match value.get_mut() {
        DeValue::Table(table) => drop_entry(table, at),
        DeValue::Array(items) => {
            if items.iter_mut().any(|item| drop_within(item, at)) {
                return true;
            }
            let count = items.len();
            *items = items.iter().filter(|item| !item.span().contains(&at)).cloned().collect();
            items.len() < count
        }
        _ => false,
    }
}

/// The switches under `[keep]` that a policy with a mistake sets to `false`.
#[derive(Clone, Copy, Debug, Default)]
pub struct SwitchedOff {
    pub copies: bool,
    pub secrets: bool,
}

impl SwitchedOff {
    /// Reads each line by itself, so that not even an unclosed quote on another line hides a switch.
    /// No other table has keys of these names. The mistake may be a pasted no-break space, so any space will do.
    pub fn note(&mut self, source: &str) {
        let source = source.replace(|it: char| it.is_whitespace() && !matches!(it, '\n' | '\r'), " ");
        for line in source.split(['\n', '\r']).filter_map(|line| DeTable::parse(line).ok()) {
            let inline = line.get_ref().get("keep").and_then(|keep| keep.get_ref().as_table());
            let table = inline.unwrap_or(line.get_ref());
            let is_off = |key: &str| {
                let value = table.get(key).map(Spanned::get_ref);
                value.is_some_and(|it| it.as_bool() == Some(false) || it.as_str() == Some("false"))
            };
            self.copies |= is_off("enabled");
            self.secrets |= is_off("secrets");
        }
    }
}

/// The version that a policy asks for, if this one is older.
pub fn needs_later(source: &str) -> Option<String> {
    let table = DeTable::parse(source).ok()?;
    let least = table.get_ref().get("min_version")?.get_ref().as_str()?;
    is_later(least)?.then(|| least.into())
}

/// Whether a version such as `0.3` or `1.2.3` is later than this one. Nothing if it is no version.
pub fn is_later(version: &str) -> Option<bool> {
    let numbers = |text: &str| text.split('.').map(|it| it.parse::<u32>().ok()).collect::<Option<Vec<_>>>();
    Some(
        numbers(version).filter(|it| it.len() <= 3)? > numbers(env!("CARGO_PKG_VERSION").split('-').next()?)?,
    )
}
