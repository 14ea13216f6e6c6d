//! A pack is a file of objects that one process has written. It never changes once it is whole.
//!
//! Each object is one byte that says whether LZ4 has compressed it, and then its bytes. After the objects
//! comes a table with the `Location` of each, the number of objects, and `SKP2`.
//!
//! A pack may also be a clone of a large file, with such a table added. Its objects are the file's blocks as they are.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::damaged;
use crate::plumbing::{state, system};

const MAGIC: &[u8; 4] = b"SKP2";
const PLAIN: u8 = 0;
const COMPRESSED: u8 = 1;
/// The bit in a stored length that stands for `Location::is_bare`.
const BARE: u32 = 1 << 31;
/// No object is larger than this, so a damaged length cannot use up the memory.
const MAX_OBJECT: usize = 16 << 20;

/// The name of an object: the first 160 bits of its SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Id(pub(super) [u8; Id::LENGTH]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub id: Id,
    pub pack: u32,
    pub offset: u32,
    pub length: u32,
    /// The object is a block of a clone, and lacks the first byte.
    pub is_bare: bool,
}

/// A pack that is being written.
pub struct NewPack {
    pub number: u32,
    file: BufWriter<File>,
    pub length: u32,
    table: Vec<Location>,
}

impl Id {
    pub(super) const LENGTH: usize = 20;

    pub(super) fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).first_chunk().copied().unwrap_or_default())
    }
}

impl Location {
    pub const LENGTH: usize = 32;

    pub fn to_bytes(self) -> Vec<u8> {
        let length = if self.is_bare { self.length | BARE } else { self.length };
        [&self.id.0[..], &self.pack.to_le_bytes(), &self.offset.to_le_bytes(), &length.to_le_bytes()].concat()
    }

    pub fn from_bytes(bytes: &[u8; Self::LENGTH]) -> Self {
        let number = |at: usize| u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]);
        let id = Id(bytes.first_chunk().copied().unwrap_or_default());
        Self {
            id,
            pack: number(20),
            offset: number(24),
            length: number(28) & !BARE,
            is_bare: number(28) & BARE != 0,
        }
    }

    pub fn all_in(table: &[u8]) -> impl Iterator<Item = Self> {
        table.as_chunks().0.iter().map(Self::from_bytes)
    }
}

pub fn path(store: &Path, number: u32) -> PathBuf {
    store.join("packs").join(number.to_string())
}

/// An object as a pack holds it.
pub fn compress(bytes: &[u8]) -> Vec<u8> {
    let compressed = lz4_flex::block::compress_prepend_size(bytes);
    if compressed.len() < bytes.len() {
        [&[COMPRESSED], &compressed[..]].concat()
    } else {
        [&[PLAIN], bytes].concat()
    }
}

pub fn decompress(mut stored: Vec<u8>) -> io::Result<Vec<u8>> {
    match stored.split_first() {
        Some((&PLAIN, _)) => {
            stored.remove(0);
            Ok(stored)
        }
        Some((&COMPRESSED, rest)) => {
            let size = rest.first_chunk().map(|size| u32::from_le_bytes(*size) as usize);
            size.filter(|&size| size <= MAX_OBJECT).ok_or_else(damaged)?;
            lz4_flex::block::decompress_size_prepended(rest).map_err(|_| damaged())
        }
        _ => Err(damaged()),
    }
}

/// The object at a location, as its pack holds it.
pub fn read(pack: &File, location: Location) -> io::Result<Vec<u8>> {
    let length = Some(location.length as usize).filter(|&length| length <= MAX_OBJECT).ok_or_else(damaged)?;
    let start = usize::from(location.is_bare);
    let mut stored = vec![PLAIN; start + length];
    system::read_at(pack, &mut stored[start..], location.offset.into()).map_err(|_| damaged())?;
    Ok(stored)
}

/// The table at the end of a pack. A pack whose writer was killed has none.
pub fn read_table(pack: &File, number: u32) -> io::Result<Vec<Location>> {
    let mut end = [0; 8];
    let length = pack.metadata()?.len();
    system::read_at(pack, &mut end, length.saturating_sub(8))?;
    let size = u64::from(u32::from_le_bytes([end[0], end[1], end[2], end[3]])) * Location::LENGTH as u64;
    let start = length.checked_sub(size + 8).filter(|_| end.ends_with(MAGIC)).ok_or_else(damaged)?;
    let mut table = vec![0; size as usize];
    system::read_at(pack, &mut table, start)?;
    Ok(Location::all_in(&table).filter(|it| it.pack == number).collect())
}

impl NewPack {
    pub fn create(store: &Path) -> io::Result<Self> {
        Self::made_by(store, &|pack| state::create(pack, File::options().write(true).clone()))
    }

    /// `clone` makes the file at a path, and fails if there is one already.
    pub fn from_clone(store: &Path, clone: &dyn Fn(&Path) -> io::Result<()>) -> io::Result<Self> {
        state::make_folder(&store.join("packs"))?;
        Self::made_by(store, &|pack| {
            clone(pack)?;
            system::set_mode(pack, 0o600)?;
            // Windows cannot cut a file that is open only for appending.
            let mut file = File::options().write(true).open(pack)?;
            file.seek(SeekFrom::End(0)).map(|_| file)
        })
    }

    fn made_by(store: &Path, make: &dyn Fn(&Path) -> io::Result<File>) -> io::Result<Self> {
        loop {
            let number = getrandom::u32().map_err(|error| io::Error::other(error.to_string()))?;
            match make(&path(store, number)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => {
                    return Ok(Self {
                        number,
                        file: BufWriter::with_capacity(128 << 10, file?),
                        length: 0,
                        table: Vec::new(),
                    });
                }
            }
        }
    }

    pub fn add(&mut self, id: Id, stored: &[u8]) -> io::Result<Location> {
        if stored.len() > MAX_OBJECT {
            return Err(io::Error::other("a list is too long for the store"));
        }
        self.file.write_all(stored)?;
        let location = Location {
            id,
            pack: self.number,
            offset: self.length,
            length: stored.len() as u32,
            is_bare: false,
        };
        self.length += location.length;
        self.table.push(location);
        Ok(location)
    }

    /// Passes over the next block of a clone. It becomes an object if it has an `id`.
    pub fn pass_block(&mut self, id: Option<Id>, length: u32) -> Option<Location> {
        let location =
            id.map(|id| Location { id, pack: self.number, offset: self.length, length, is_bare: true });
        self.length += length;
        self.table.extend(location);
        location
    }

    /// Drops what follows the blocks that have been passed, so that the table comes after them.
    pub fn cut_clone(&mut self) -> io::Result<()> {
        self.length = self.table.last().map_or(0, |last| last.offset + last.length);
        self.file.get_ref().set_len(self.length.into())?;
        self.file.seek(SeekFrom::End(0)).map(drop)
    }

    /// Makes what has been added so far readable.
    pub fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }

    pub fn finish(mut self) -> io::Result<Vec<Location>> {
        self.table.iter().try_for_each(|location| self.file.write_all(&location.to_bytes()))?;
        self.file.write_all(&[(self.table.len() as u32).to_le_bytes(), *MAGIC].concat())?;
        self.file.flush()?;
        Ok(self.table)
    }
}

/// Reads any bytes as a pack, and as one object.
#[cfg(feature = "fuzzing")]
pub fn fuzz(bytes: &[u8]) -> io::Result<()> {
    let mut pack = tempfile::tempfile()?;
    pack.write_all(bytes)?;
    assert_eq!(decompress(compress(bytes))?, bytes);
    let _ = decompress(bytes.into());
    for location in read_table(&pack, 0)?.into_iter().take(16) {
        let _ = read(&pack, location).and_then(decompress);
    }
    Ok(())
}
