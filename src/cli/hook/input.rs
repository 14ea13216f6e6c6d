//! Turns the bytes that a host pipes in into JSON, or into a refusal that names the cause.

use std::fmt;
use std::io::{self, Read};

use anyhow::{Context, Result, ensure};
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::{Map, Value};

use crate::text;
use crate::verdict::Judgement;

const MAX_PAYLOAD: usize = 32 << 20;

/// Hosts name the event within this many bytes, ahead of anything long.
const HEAD: usize = 16 << 10;

/// A payload that cannot be judged.
pub struct Unread {
    pub refusal: Judgement,
    /// The fields that came before the trouble.
    pub head: Value,
}

pub fn read(mut source: impl Read) -> Result<Value, Box<Unread>> {
    let mut bytes = Vec::with_capacity(4096);
    let outcome = source.by_ref().take(MAX_PAYLOAD as u64 + 1).read_to_end(&mut bytes);
    let start = bytes[..bytes.len().min(HEAD)].to_vec();
    let refusal = if bytes.len() > MAX_PAYLOAD {
        // A host whose write fails may take that for a broken hook, and run the call.
        let _ = io::copy(&mut source, &mut io::sink());
        let reason = format!("the call is larger than {} MB", MAX_PAYLOAD >> 20);
        Judgement::unreadable("unreadable.limit", reason, "split it into smaller calls.")
    } else {
        match outcome.map_err(Into::into).and_then(|_| parse(bytes)) {
            Ok(payload) => return Ok(payload),
            Err(cause) => malformed(cause),
        }
    };
    Err(Box::new(Unread { refusal, head: leading_fields(&start) }))
}

pub fn malformed(cause: anyhow::Error) -> Judgement {
    Judgement::unreadable(
        "unreadable.payload",
        format!("the hook's payload cannot be read: {}", text::line(&format!("{cause:#}"), 200)),
        "try the call once more. If it is refused again, stop and tell the user to run `sekisho doctor`.",
    )
}

fn parse(bytes: Vec<u8>) -> Result<Value> {
    let json = text::decode(bytes)?;
    ensure!(!json.trim().is_empty(), "it is empty");
    let payload: Value = serde_json::from_str(&json)
        .or_else(|_| serde_json::from_slice(&without_lone_surrogates(json.into_bytes())))
        .context("it is not valid JSON")?;
    ensure!(payload.is_object(), "it is not a JSON object");
    Ok(payload)
}

/// JavaScript writes half of a surrogate pair as an escape, which no Rust string can hold.
fn without_lone_surrogates(mut json: Vec<u8>) -> Vec<u8> {
    let unit = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while at < json.len() {
        at += match (unit(&json, at), unit(&json, at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
            (Some(0xd800..0xe000), _) => {
                json[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ if json[at] == b'\\' => 2,
            _ => 1,
        };
    }
    json
}

/// The top-level fields of a JSON object, as far as they can be read.
fn leading_fields(json: &[u8]) -> Value {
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
            assert_eq!(parse(format!(r#"{{"a":"{escaped}"}}"#).into_bytes()).unwrap()["a"], expected);
        }
    }

    #[test]
    fn a_nested_field_cannot_pose_as_a_leading_one() {
        let head = leading_fields(br#"{"a":1,"input":{"event":"news","rest":"cut"#);
        assert_eq!(head, serde_json::json!({"a": 1}));
    }
}
