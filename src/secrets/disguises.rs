//! Finds a known value that a program has changed without meaning to hide it: encoded in base64, cut short, or broken
//! up by a terminal's colours.

use std::ops::Range;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use memchr::arch::all::memchr::Two;

use super::shapes::is_base64;
use super::{Found, Secret, find_values};
use crate::plumbing::occurrences;

/// The shortest secret has this many characters in base64.
const SHORTEST_ENCODED: usize = 11;
/// A longer run is a picture or an archive.
const LONGEST_ENCODED: usize = 16 << 10;
/// A shorter start of a secret is of no use to anyone.
const SHORTEST_START: usize = 12;

/// Where a text has these values in base64, as `Authorization: Basic` and the secrets of Kubernetes do.
pub fn in_base64(secrets: &[Rc<Secret>], text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    if secrets.is_empty() {
        return found;
    }
    let mut start = 0;
    for run in text.as_bytes().split(|byte| !is_base64(byte)) {
        // A long name in code is such a run too, but does not decode to text.
        let decoded = (SHORTEST_ENCODED..=LONGEST_ENCODED)
            .contains(&run.len())
            .then(|| BASE64_STANDARD_NO_PAD.decode(run));
        if let Some(Ok(decoded)) = decoded
            && let Ok(decoded) = str::from_utf8(&decoded)
        {
            let range = start..start + run.len();
            found.extend(
                find_values(secrets, decoded).into_iter().map(|it| Found { range: range.clone(), ..it }),
            );
        }
        start += run.len() + 1;
    }
    found
}

/// Where a text has at least the first half of one of these values, as after `cut -c1-80` or `key[:40]`.
pub fn cut_short(secrets: &[Rc<Secret>], text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for secret in secrets {
        let value = secret.value.as_str();
        let half = &value[..value.floor_char_boundary(SHORTEST_START.max(value.len() / 2))];
        for start in occurrences(text, half) {
            let same = text[start..].chars().zip(value.chars()).take_while(|(shown, own)| shown == own);
            let end = start + same.map(|(shown, _)| shown.len_utf8()).sum::<usize>();
            // Two tokens of one issuer may well begin alike, and then the other one goes on.
            if end - start < value.len()
                && !text[end..].starts_with(|next: char| next.is_ascii_alphanumeric())
            {
                found.push(Found { range: start..end, secret: Rc::clone(secret) });
            }
        }
    }
    found
}

/// A text as it reads: without a terminal's colours, and without the NULs between the letters of UTF-16.
pub struct Readable {
    pub text: String,
    /// Where each piece starts, here and in the original.
    pieces: Vec<(usize, usize)>,
}

impl Readable {
    /// Nothing if the text reads as it is, or is too large.
    pub fn of(original: &str) -> Option<Self> {
        const LARGEST: usize = 4 << 20;
        let next_gap = |from: usize| Two::new(0, 0x1b).find(&original.as_bytes()[from..]).map(|it| from + it);
        next_gap(0).filter(|_| original.len() <= LARGEST)?;
        let mut readable = Self { text: String::new(), pieces: Vec::new() };
        let mut at = 0;
        while at < original.len() {
            let gap = next_gap(at).unwrap_or(original.len());
            readable.pieces.push((readable.text.len(), at));
            readable.text += &original[at..gap];
            at = gap + length_of_gap(&original.as_bytes()[gap..]);
        }
        Some(readable)
    }

    pub fn in_original(&self, range: Range<usize>) -> Range<usize> {
        let place = |at: usize| {
            let piece = self.pieces.partition_point(|(start, _)| *start <= at).saturating_sub(1);
            self.pieces.get(piece).map_or(at, |(start, original)| original + (at - start))
        };
        place(range.start)..place(range.end.saturating_sub(1).max(range.start)) + 1
    }
}

/// The length of the NUL, or of the sequence such as `ESC [ 01;31 m`, with which some bytes start.
fn length_of_gap(bytes: &[u8]) -> usize {
    let Some(rest) = bytes.strip_prefix(b"\x1b[") else { return 1 };
    let numbers = rest.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b';').count();
    if rest.get(numbers).is_some_and(u8::is_ascii_alphabetic) { numbers + 3 } else { 1 }
}
