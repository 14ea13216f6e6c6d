//! How the store writes a value that is no object: with postcard, then a checksum, and all of that in COBS.
//!
//! COBS leaves no zero byte in a value, so a zero can end it. A value that is cut short or damaged is
//! then passed over, and the values around it are still read.

use std::fs::File;
use std::io::{self, Read, Seek};

use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use crate::plumbing::system;

const LENGTH: usize = 4;

/// The value, and the zero that ends it.
pub fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = postcard::to_allocvec(value).map_err(io::Error::other)?;
    bytes.extend_from_slice(&Sha256::digest(&bytes)[..LENGTH]);
    let mut encoded = cobs::encode_vec(&bytes);
    encoded.push(0);
    Ok(encoded)
}

/// The value in some bytes that hold no zero, if it is whole and if its own bytes start with `prefix`.
pub fn decode<T: DeserializeOwned>(encoded: &mut [u8], prefix: &[u8]) -> Option<T> {
    if !may_start_with(encoded, prefix) {
        return None;
    }
    let length = cobs::decode_in_place(encoded).ok()?;
    let (bytes, checksum) = encoded.get(..length)?.split_last_chunk::<LENGTH>()?;
    let is_wanted = bytes.starts_with(prefix) && Sha256::digest(bytes)[..LENGTH] == *checksum;
    is_wanted.then(|| postcard::from_bytes(bytes).ok())?
}

/// Rules out most values that do not start with `prefix`, without decoding them.
///
/// COBS moves a value's first 254 bytes one place on, and changes only their zeros: `7 0 9` becomes `2 7 2 9`.
fn may_start_with(encoded: &[u8], prefix: &[u8]) -> bool {
    prefix.iter().zip(encoded.iter().skip(1)).all(|(wanted, found)| *wanted == 0 || wanted == found)
}

/// The value at the start of a file.
pub fn read<T: DeserializeOwned>(mut file: &File) -> Option<T> {
    let mut bytes = Vec::with_capacity(512);
    file.rewind().and_then(|()| file.take(1 << 20).read_to_end(&mut bytes)).ok()?;
    decode(bytes.split_mut(|&byte| byte == 0).next()?, &[])
}

/// Writes over the value at the start of a file. The caller holds a lock on that file.
pub fn write(file: &File, value: &impl Serialize) -> io::Result<()> {
    system::write_at(file, &encode(value)?, 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_by_its_start_wherever_that_has_zeros() {
        for start in [[1, 2, 3, 4], [0, 2, 3, 4], [1, 0, 0, 4], [0; 4], [255; 4]] {
            let value = (start, "x".repeat(300));
            let find = |prefix: [u8; 4]| {
                let mut encoded = encode(&value).unwrap();
                decode::<([u8; 4], String)>(encoded.split_last_mut().unwrap().1, &prefix)
            };
            assert_eq!(find(start), Some(value.clone()));
            assert_eq!(find([1, 2, 3, 0]), None);
        }
    }
}
