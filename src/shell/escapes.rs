//! Backslash escapes, as `$'…'`, `printf` and `echo -e` read them.

use std::iter::Peekable;
use std::str::Chars;

/// Decodes the text up to its first NUL, which ends a string in bash.
pub fn decode(text: &str) -> String {
    let mut decoded = decode_all(text);
    decoded.truncate(decoded.find('\0').unwrap_or(decoded.len()));
    decoded
}

/// Decodes as `echo -e` does, which keeps a backslash before a quote.
pub fn decode_echo(text: &str) -> String {
    let decode = |part: &str| decode_all(&part.replace("\\\"", "\\\\\"").replace("\\'", "\\\\'"));
    Vec::from_iter(text.split("\\\\").map(decode)).join("\\")
}

/// Decodes all of the text, with any NULs in it.
pub fn decode_all(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.chars().peekable();
    let push =
        |bytes: &mut Vec<u8>, character: char| bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    while let Some(next) = rest.next() {
        if next != '\\' {
            push(&mut bytes, next);
        } else if let Some(octal) = number(&mut rest, 8, 3) {
            bytes.push(octal as u8);
        } else {
            let letter = rest.next().unwrap_or('\\');
            let digits =
                [('x', 2), ('u', 4), ('U', 8)].iter().find(|(name, _)| *name == letter).map_or(0, |it| it.1);
            match (letter, number(&mut rest, 16, digits)) {
                ('x', Some(byte)) => bytes.push(byte as u8),
                (_, Some(code)) => push(&mut bytes, char::from_u32(code).unwrap_or('\u{fffd}')),
                ('c', None) => bytes.extend(rest.next().map(|control| control as u8 & 0x1f)),
                _ => match "abeEfnrtv\\'\"?".find(letter) {
                    Some(at) => bytes.push(b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?"[at]),
                    None => ['\\', letter].into_iter().for_each(|kept| push(&mut bytes, kept)),
                },
            }
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn number(rest: &mut Peekable<Chars>, radix: u32, most: usize) -> Option<u32> {
    let digits = std::iter::from_fn(|| rest.next_if(|next| next.is_digit(radix))?.to_digit(radix));
    digits.take(most).reduce(|number, digit| number * radix + digit)
}
