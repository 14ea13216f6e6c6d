//! Typed access to a payload's fields, with errors that name the field.
//!
//! A key may be a path with dots, such as `output.args` or `workspace_roots.0`. Where a function takes `keys`,
//! spaces separate the alternatives, and the first one that is present counts.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Fields<'a> {
    /// What the object is called in an error, such as "the payload".
    name: &'a str,
    pub value: &'a Value,
}

impl<'a> Fields<'a> {
    /// An absent object counts as an empty one.
    pub fn of(name: &'a str, value: &'a Value) -> Result<Self> {
        ensure!(value.is_object() || value.is_null(), "{name} is {}, not an object", kind(value));
        Ok(Self { name, value })
    }

    /// Text that must be there, though it may be empty.
    pub fn text(self, keys: &str) -> Result<String> {
        let first = keys.split(' ').next().unwrap_or_default();
        self.possibly_empty(keys)?.with_context(|| format!("`{first}` is missing from {}", self.name))
    }

    pub fn possibly_empty(self, keys: &str) -> Result<Option<String>> {
        let mut texts = keys.split_ascii_whitespace().map(|key| self.typed(key, "text", Value::as_str));
        Ok(texts.find_map(Result::transpose).transpose()?.map(Into::into))
    }

    /// Empty text counts as absent.
    pub fn optional(self, keys: &str) -> Result<Option<String>> {
        for key in keys.split_ascii_whitespace() {
            if let Some(text) = self.typed(key, "text", Value::as_str)?.filter(|text| !text.is_empty()) {
                return Ok(Some(text.into()));
            }
        }
        Ok(None)
    }

    /// An absent flag counts as false.
    pub fn flag(self, keys: &str) -> Result<bool> {
        let mut flags =
            keys.split_ascii_whitespace().map(|key| self.typed(key, "true or false", Value::as_bool));
        Ok(flags.find_map(Result::transpose).transpose()?.unwrap_or(false))
    }

    /// An absent list counts as an empty one.
    pub fn list(self, key: &str) -> Result<&'a [Value]> {
        Ok(self.typed(key, "a list", Value::as_array)?.map_or(&[], Vec::as_slice))
    }

    fn typed<T>(self, key: &str, wanted: &str, cast: fn(&'a Value) -> Option<T>) -> Result<Option<T>> {
        let value = lookup(self.value, key);
        match cast(value) {
            None if !value.is_null() => bail!("`{key}` in {} is {}, not {wanted}", self.name, kind(value)),
            typed => Ok(typed),
        }
    }
}

/// The value under the first of `keys` that is present, or null.
pub fn lookup<'a>(object: &'a Value, keys: &str) -> &'a Value {
    let step = |value: &'a Value, level: &str| match level.parse::<usize>() {
        Ok(index) => &value[index],
        Err(_) => &value[level],
    };
    let mut values = keys.split_ascii_whitespace().map(|key| key.split('.').fold(object, step));
    values.find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

/// Whether any of `keys` is present.
pub fn has(object: &Value, keys: &str) -> bool {
    !lookup(object, keys).is_null()
}

/// A value's type, in words for an error.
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
