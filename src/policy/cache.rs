//! A cache of parsed policy files. Parsing TOML would take longer than the rest of a call, so the result is
//! kept, and used while the file's text and this program's types stay the same.
//! A cached file ends in a checksum, since damaged bytes would often read as another valid policy.

use std::io;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::File;
use super::copies::place;
use crate::plumbing::{Machine, state::Lock};

/// Changes with the source of the types that the cache holds, and of the checks that a cached file has passed.
const LAYOUT: u64 = fingerprint(&[
    env!("CARGO_PKG_VERSION"),
    include_str!("file.rs"),
    include_str!("command.rs"),
    include_str!("expression.rs"),
    include_str!("keep.rs"),
    include_str!("located.rs"),
    include_str!("../vocabulary/pattern.rs"),
    include_str!("../vocabulary/verdict.rs"),
]);

const fn fingerprint(texts: &[&str]) -> u64 {
    let [text, others @ ..] = texts else { return 0 };
    let mut sum = fingerprint(others);
    let mut rest = text.as_bytes();
    while let [byte, after @ ..] = rest {
        sum = (sum ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
        rest = after;
    }
    sum
}

pub fn read(path: &Path, source: &str, machine: &Machine) -> Option<File> {
    let bytes = std::fs::read(place("parsed", path, machine)).ok()?;
    let (bytes, sum) = bytes.split_last_chunk::<32>()?;
    (Sha256::digest(bytes) == *sum).then_some(())?;
    let (head, rest) = postcard::take_from_bytes::<(u64, &[u8])>(bytes).ok()?;
    (head == (LAYOUT, source.as_bytes())).then(|| postcard::from_bytes(rest).ok())?
}

pub fn write(path: &Path, source: &str, file: &File, machine: &Machine) -> io::Result<()> {
    let bytes = postcard::to_allocvec(&(LAYOUT, source, file))
        .map_err(|error| io::Error::other(error.to_string()))?;
    Lock::on(&place("parsed", path, machine))?.replace(&[&bytes[..], &Sha256::digest(&bytes)].concat())
}

pub fn remove(path: &Path, machine: &Machine) -> io::Result<()> {
    std::fs::remove_file(place("parsed", path, machine))
}
