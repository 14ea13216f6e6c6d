//! Finds a value in a text that may have quoted, escaped or encoded it: `p@ss"word` as `p%40ss%22word` or `p@ss\"word`.
//!
//! No such spelling changes letters and digits. So the value's longest run of those is looked for as it is, and the
//! characters around that run are then compared one by one.

use std::cell::LazyCell;
use std::ops::Range;

use crate::plumbing::{occurrences, sort};

/// The spellings that HTML and the shells have for single characters.
const SPECIAL: &[(char, &str)] = &[
    (' ', "+"),
    ('\t', r"\t"),
    ('&', "&amp;"),
    ('<', "&lt;"),
    ('>', "&gt;"),
    ('"', "&quot; &#34; \"\""),
    ('\'', r#"&#39; &#x27; &apos; '' '\'' '"'"'"#),
    ('$', "$$"),
];

/// A text that is JSON inside JSON has up to this many backslashes before a character.
const MAX_BACKSLASHES: usize = 3;

pub fn find(value: &str, text: &str) -> Vec<Range<usize>> {
    let runs = value.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    let longest = runs.max_by_key(|run| run.len()).and_then(|run| str::from_utf8(run).ok());
    let anchor = longest.filter(|run| !run.is_empty()).unwrap_or(value);
    // Most values are not in the text, so the rest is worked out only once the anchor has been found.
    let ends = || value.split_once(anchor).unwrap_or_default();
    let before = LazyCell::new(|| Vec::from_iter(ends().0.chars().rev().map(spellings_of)));
    let after = LazyCell::new(|| Vec::from_iter(ends().1.chars().map(spellings_of)));

    let bytes = text.as_bytes();
    let is_at = |range: Range<usize>, spelling: &str| {
        // An escape may have its hexadecimal digits in either case.
        let is_same = |part: &[u8]| {
            part == spelling.as_bytes() || (part.len() > 1 && part.eq_ignore_ascii_case(spelling.as_bytes()))
        };
        bytes.get(range).is_some_and(is_same)
    };
    let forwards = |at: usize, it: &str| is_at(at..at + it.len(), it).then_some(at + it.len());
    let backwards = |at: usize, it: &str| at.checked_sub(it.len()).filter(|&start| is_at(start..at, it));
    let around = |at: usize| {
        let end = reach(at + anchor.len(), &after, &forwards).pop()?;
        Some(*reach(at, &before, &backwards).first()?..end)
    };
    occurrences(text, anchor).filter_map(around).collect()
}

/// The places that one can reach from `start` by passing over some spelling of each character, in their order.
fn reach(
    start: usize,
    characters: &[Vec<String>],
    pass: &dyn Fn(usize, &str) -> Option<usize>,
) -> Vec<usize> {
    let mut places = vec![start];
    for spellings in characters {
        let from = std::mem::take(&mut places);
        places.extend(from.iter().flat_map(|&at| spellings.iter().filter_map(move |it| pass(at, it))));
        sort(&mut places);
        places.dedup();
        if places.is_empty() {
            break;
        }
    }
    places
}

fn spellings_of(character: char) -> Vec<String> {
    let plain = character.to_string();
    if character.is_ascii_alphanumeric() {
        return vec![plain];
    }
    let mut all = Vec::from_iter((0..=MAX_BACKSLASHES).map(|count| r"\".repeat(count) + &plain));
    all.push(plain.bytes().map(|byte| format!("%{byte:02x}")).collect());
    all.push(plain.bytes().map(|byte| format!(r"\x{byte:02x}")).collect());
    all.push(plain.encode_utf16().map(|unit| format!(r"\u{unit:04x}")).collect());
    let special = SPECIAL.iter().filter(|(known, _)| *known == character);
    all.extend(special.flat_map(|(_, spellings)| spellings.split(' ')).map(String::from));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_in_each_of_its_spellings() {
        let value = r#"#é a/Kite77&b'"\"#;
        for spelling in [
            value,
            r#"#é a/Kite77&b'\"\\"#,
            r#"#\u00e9 a\/Kite77\u0026b'\"\\"#,
            r#"#é a/Kite77&b'\\\"\\\\"#,
            "%23%C3%A9%20a%2FKite77%26b%27%22%5C",
            "%23%c3%a9+a/Kite77%26b'%22%5c",
            r#"#é a/Kite77&b'\''"\"#,
            r#"\#é\ a/Kite77\&b\'\"\\"#,
            r#"#\xc3\xa9 a/Kite77&amp;b&#39;&quot;\"#,
        ] {
            let text = format!("x={spelling} and Kite77");
            assert_eq!(Vec::from_iter(find(value, &text).into_iter().map(|range| &text[range])), [spelling]);
        }
    }

    #[test]
    fn another_value_is_not_found() {
        for text in ["", "Kite77", "a-Kite77", "a-Kite77-", "A-Kite77-b", "a_Kite77-b", "a-kite77-b"] {
            assert!(find("a-Kite77-b", text).is_empty(), "{text}");
        }
    }
}
