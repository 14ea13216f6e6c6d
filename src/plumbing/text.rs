//! Text that comes from outside: decoded as people save it, and shown so that it stays text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::UTF_8;
use sha2::{Digest, Sha256};

/// Larger files are not configuration or scripts.
pub const MAX_FILE: u64 = 4 << 20;

/// Reads a regular file without its byte-order mark. A pipe or a device, which could block, is an error.
pub fn read(path: &Path) -> io::Result<String> {
    decode(&bytes(path)?)
}

/// The same for a file that its own program reads whatever the encoding: stray bytes are replaced.
pub fn read_lossy(path: &Path) -> io::Result<String> {
    Ok(decode_lossy(&bytes(path)?))
}

pub fn decode_lossy(bytes: &[u8]) -> String {
    UTF_8.decode(bytes).0.into_owned()
}

pub fn bytes(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_FILE {
        return Err(io::Error::other(format!("it is larger than {} MB", MAX_FILE >> 20)));
    }
    // With the size known, no further read is needed to find the end. Files in `/proc` give no size.
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path)?
        .take(if metadata.len() == 0 { MAX_FILE } else { metadata.len() })
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// UTF-8, or UTF-16 with a byte-order mark, as Windows editors save it.
pub fn decode(bytes: &[u8]) -> io::Result<String> {
    let (text, encoding, has_errors) = UTF_8.decode(bytes);
    if has_errors {
        let line = text.chars().take_while(|&it| it != '\u{fffd}').filter(|&it| it == '\n').count() + 1;
        let cause = format!("line {line} is not {} text", encoding.name());
        return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
    }
    Ok(text.into_owned())
}

/// One line of at most `width` characters that can neither steer a terminal nor pose as another line.
pub fn line(text: &str, width: usize) -> String {
    let mut shown: String = text.chars().take(width).map(visible).collect();
    if text.chars().nth(width).is_some() {
        shown.push('…');
    }
    shown
}

/// The character itself, or a visible stand-in for one that is a control, reorders text or cannot be seen.
pub fn visible(character: char) -> char {
    match character {
        '\0' => '…',
        '\t' => ' ',
        '\n' | '\u{2028}' | '\u{2029}' => '⏎',
        ' '..='~' => character,
        // These count as letters or marks, but have no shape.
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' | '\u{e0100}'..='\u{e01ef}' => {
            '\u{fffd}'
        }
        // After a letter, the standard library escapes all else that cannot be seen.
        _ if format!("a{character}").escape_debug().count() == 2 => character,
        _ if character.is_whitespace() && !character.is_control() => '␣',
        _ => '\u{fffd}',
    }
}

/// "; did you mean `x`?" with the nearest of `known`, or nothing if none is near.
pub fn suggestion<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> String {
    let word = line(word, 100).to_lowercase();
    let scored = known
        .map(|known| (strsim::jaro_winkler(&word, &known.to_lowercase()), known))
        .filter(|(score, _)| *score > 0.75);
    scored
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or_else(String::new, |(_, nearest)| format!("; did you mean `{nearest}`?"))
}

/// "1 call", "2 calls".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A name for some bytes that no others have.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

/// The one of `known` that a word misses by its case or by a slip of the fingers.
pub fn near_miss<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |word: &str| line(word, 100).to_lowercase().replace(['-', '_'], "");
    let nearest =
        known.map(|known| (known != word, strsim::osa_distance(&plain(word), &plain(known)), known)).min();
    nearest.filter(|&(differs, slips, _)| differs && slips <= 1 + word.len() / 10).map(|(.., known)| known)
}

/// The hunks of a unified diff.
pub fn diff(old: &str, new: &str) -> String {
    let patch = diffy::create_patch(old, new);
    let lines = diffy::PatchFormatter::new().missing_newline_message(false).fmt_patch(&patch).to_string();
    lines.split_inclusive('\n').skip(2).collect()
}

pub fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|it| char::from_digit(it.into(), 16))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_forms_decode_alike() {
        for bytes in [&b"a\xc3\xa9"[..], b"\xef\xbb\xbfa\xc3\xa9", b"\xff\xfea\0\xe9\0", b"\xfe\xff\0a\0\xe9"]
        {
            assert_eq!(decode(bytes).unwrap(), "aé");
        }
        assert_eq!(decode(b"a\n\xe9").unwrap_err().to_string(), "line 2 is not UTF-8 text");
    }

    #[test]
    fn a_line_stays_one_harmless_line() {
        assert_eq!(line("a\n\x1b[2J\u{202e}b", 20), "a⏎\u{fffd}[2J\u{fffd}b");
        assert_eq!(
            line("a\u{200b}\u{61c}\u{e0041}\u{a0}e\u{301}😀", 20),
            "a\u{fffd}\u{fffd}\u{fffd}␣e\u{301}😀"
        );
        assert_eq!(line("日本語です", 3), "日本語…");
    }
}
