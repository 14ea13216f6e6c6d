//! Typed access to a payload's fields, with errors that name the field.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::vocabulary::{Action, Replacement};

#[derive(Clone, Copy)]
pub struct Fields<'a> {
    /// What the object is called in an error.
    name: &'a str,
    pub value: &'a Value,
}

impl<'a> Fields<'a> {
    /// An absent object has no fields.
    pub fn of(name: &'a str, value: &'a Value) -> Result<Self> {
        ensure!(value.is_object() || value.is_null(), "{name} is {}, not an object", kind(value));
        Ok(Self { name, value })
    }

    pub fn text(self, key: &str) -> Result<String> {
        let text = self.typed(key, "text", Value::as_str)?;
        text.map(Into::into).with_context(|| format!("`{key}` is missing from {}", self.name))
    }

    /// Empty text counts as absent.
    pub fn optional(self, key: &str) -> Result<Option<String>> {
        Ok(self.typed(key, "text", Value::as_str)?.filter(|text| !text.is_empty()).map(Into::into))
    }

    /// The first of these keys, with spaces between them, that holds text.
    pub fn any(self, keys: &str) -> Result<Option<String>> {
        keys.split(' ').find_map(|key| self.optional(key).transpose()).transpose()
    }

    pub fn list(self, key: &str) -> Result<&'a [Value]> {
        Ok(self.typed(key, "a list", Value::as_array)?.map_or(&[], Vec::as_slice))
    }

    /// An edit, under the host's names for the old text, the new text and the flag that replaces all.
    pub fn replacement(self, [old, new, everywhere]: [&str; 3]) -> Result<Option<Replacement>> {
        let everywhere = self.typed(everywhere, "true or false", Value::as_bool)?.unwrap_or(false);
        let texts = self.typed(old, "text", Value::as_str)?.zip(self.typed(new, "text", Value::as_str)?);
        Ok(texts.map(|(old, new)| Replacement { old: old.into(), new: new.into(), everywhere }))
    }

    fn typed<T>(self, key: &str, wanted: &str, cast: fn(&'a Value) -> Option<T>) -> Result<Option<T>> {
        let value = &self.value[key];
        match cast(value) {
            None if !value.is_null() => bail!("`{key}` in {} is {}, not {wanted}", self.name, kind(value)),
            typed => Ok(typed),
        }
    }
}

/// A tool that is not known runs a shell command if it carries one, as a line or as a list of words.
pub fn unknown_tool(input: &Value) -> Action {
    let line = match &input["command"] {
        Value::String(line) => Some(line.clone()),
        Value::Array(words) => {
            words.iter().map(Value::as_str).collect::<Option<Vec<_>>>().map(shell_words::join)
        }
        _ => None,
    };
    line.map_or(Action::Unknown, Action::Shell)
}

pub fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}
