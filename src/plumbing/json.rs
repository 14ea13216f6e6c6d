//! JSON objects as hosts write them.

use std::fmt;

use anyhow::{Context, Result, ensure};
use jsonc_parser::ParseOptions;
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::{Map, Value};

use super::text;

pub fn parse(bytes: Vec<u8>) -> Result<Value> {
    let json = text::decode(&bytes)?;
    ensure!(!json.trim().is_empty(), "it is empty");
    let object = strict(&json).context("it is not valid JSON")?;
    ensure!(object.is_object(), "it is not a JSON object");
    Ok(object)
}

/// JSON as JavaScript reads it.
pub fn strict(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&well_formed(text)))
}

const COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// JSON with comments, and no other liberty.
pub fn commented(text: &str) -> Result<Value> {
    Ok(jsonc_parser::parse_to_serde_value(&well_formed(text), &COMMENTS)?)
}

/// What a forgiving reader makes of it.
pub fn lenient(text: &str) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(&well_formed(text), &ParseOptions::default()).ok()
}

/// Every text in a value, at any depth.
pub fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

/// A value of the same shape with other texts. `change` gets them in the order of [`texts`], each with its field's name.
pub fn with_texts(value: &Value, change: &mut dyn FnMut(&str, &str) -> String) -> Value {
    fn in_field(name: &str, value: &Value, change: &mut dyn FnMut(&str, &str) -> String) -> Value {
        match value {
            Value::String(text) => change(name, text).into(),
            Value::Array(items) => items.iter().map(|item| in_field(name, item, change)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(name, it)| (name, in_field(name, it, change))).collect()
            }
            other => other.clone(),
        }
    }
    in_field("", value, change)
}

fn well_formed(json: &str) -> String {
    replace_lone_surrogates(json, &|_| r"\ufffd".into())
}

/// JavaScript writes half of a surrogate pair as an escape, which no Rust string can hold.
pub fn replace_lone_surrogates(json: &str, replacement: &dyn Fn(&str) -> String) -> String {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut result = String::new();
    let mut copied = 0;
    let mut at = 0;
    while at < json.len() {
        at += match (unit(at), unit(at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
            (Some(0xd800..0xe000), _) => {
                result.extend([&json[copied..at], &replacement(&json[at..at + 6])]);
                copied = at + 6;
                6
            }
            _ if json.as_bytes()[at] == b'\\' => 2,
            _ => 1,
        };
    }
    result + &json[copied..]
}

/// The top-level fields of a JSON object, as far as they can be read.
pub fn leading_fields(json: &[u8]) -> Value {
    struct Fields<'a>(&'a mut Map<String, Value>);

    impl<'de> Visitor<'de> for Fields<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
            while let Some((name, value)) = entries.next_entry()? {
                self.0.insert(name, value);
            }
            Ok(())
        }
    }

    let mut fields = Map::new();
    let _ = serde_json::Deserializer::from_slice(json).deserialize_map(Fields(&mut fields));
    fields.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        for (escaped, expected) in [
            (r"\ud83d", "\u{fffd}"),
            (r"\ude00\ud83d", "\u{fffd}\u{fffd}"),
            (r"\ud83d\ud83d\ude00", "\u{fffd}😀"),
            (r"\\ud83d \ud83d\n", "\\ud83d \u{fffd}\n"),
        ] {
            let text = format!(r#"{{"a":"{escaped}"}}"#);
            for read in [commented(&text).ok(), lenient(&text), parse(text.into_bytes()).ok()] {
                assert_eq!(read.unwrap()["a"], expected);
            }
        }
    }

    #[test]
    fn a_nested_field_cannot_pose_as_a_leading_one() {
        let head = leading_fields(br#"{"a":1,"input":{"event":"news","rest":"cut"#);
        assert_eq!(head, serde_json::json!({"a": 1}));
    }
}
