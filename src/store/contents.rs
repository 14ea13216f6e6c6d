//! The contents of a file, of any size. They are cut into blocks of 16 KiB, and each block is an object. So
//! twenty changed rows in a large database add about twenty small objects.
//!
//! | Size | The content's id is that of |
//! |---|---|
//! | Up to one block | That block |
//! | Up to one segment, which is 4 MiB | The list of its blocks' ids |
//! | More | The list of the ids of those lists |

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::cipher::Key;
use super::packs::{self, NewPack};
use super::{Id, Store, damaged};
use crate::plumbing::system;

const BLOCK: usize = 16 << 10;
const BLOCKS_IN_SEGMENT: usize = 256;
const SEGMENT: u64 = (BLOCK * BLOCKS_IN_SEGMENT) as u64;
/// A smaller file is better compressed than cloned, and a larger one is more than a pack can hold.
const WORTH_CLONING: Range<u64> = 2 * SEGMENT..u32::MAX as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Content {
    pub(super) id: Id,
    pub size: u64,
    /// The id of the key, if the blocks are encrypted.
    pub key: Option<u32>,
}

/// How far the reading of a file has come.
pub enum Progress {
    Whole(Content),
    /// The reading was stopped after this start of the file. It can go on from there.
    Stopped(Content),
}

/// Reads a content block by block.
struct Reader<'a> {
    store: &'a Store,
    key: Option<&'a Key>,
    segments: std::vec::IntoIter<Id>,
    blocks: std::vec::IntoIter<Id>,
    block: io::Cursor<Vec<u8>>,
}

fn joined(ids: &[Id]) -> Vec<u8> {
    ids.iter().flat_map(|id| id.0).collect()
}

/// Cuts what a source holds into blocks, and makes the lists of their ids. `segments` are the ones that come before it.
/// Before each further segment, `goes_on` is asked.
fn cut(
    source: &mut dyn Read,
    mut segments: Vec<Id>,
    put_block: &dyn Fn(&[u8]) -> io::Result<Id>,
    put_list: &dyn Fn(&[u8]) -> io::Result<Id>,
    goes_on: &dyn Fn() -> bool,
) -> io::Result<Progress> {
    let mut size = segments.len() as u64 * SEGMENT;
    let mut blocks = Vec::new();
    let mut block = Vec::with_capacity(BLOCK);
    let mut is_whole = true;
    loop {
        block.clear();
        source.take(BLOCK as u64).read_to_end(&mut block)?;
        if block.is_empty() && size > 0 {
            break;
        }
        if blocks.len() == BLOCKS_IN_SEGMENT {
            segments.push(put_list(&joined(&std::mem::take(&mut blocks)))?);
            if !goes_on() {
                is_whole = false;
                break;
            }
        }
        size += block.len() as u64;
        blocks.push(put_block(&block)?);
        if block.len() < BLOCK {
            break;
        }
    }
    if size > BLOCK as u64 && !blocks.is_empty() {
        segments.push(put_list(&joined(&blocks))?);
    }
    let id = match (&segments[..], &blocks[..]) {
        ([], [only]) | ([only], _) => *only,
        _ => put_list(&joined(&segments))?,
    };
    let content = Content { id, size, key: None };
    Ok(if is_whole { Progress::Whole(content) } else { Progress::Stopped(content) })
}

/// The same with one `put` for all objects. With a key, each block is encrypted first.
fn cut_with_key(
    source: &mut dyn Read,
    key: Option<&Key>,
    segments: Vec<Id>,
    put: &dyn Fn(&[u8]) -> io::Result<Id>,
    goes_on: &dyn Fn() -> bool,
) -> io::Result<Progress> {
    let put_block = |block: &[u8]| match key {
        Some(key) => put(&key.encrypt(block)?),
        None => put(block),
    };
    let mut progress = cut(source, segments, &put_block, put, goes_on)?;
    let (Progress::Whole(content) | Progress::Stopped(content)) = &mut progress;
    content.key = key.map(|key| key.id);
    Ok(progress)
}

impl Progress {
    pub fn whole(self) -> io::Result<Content> {
        match self {
            Self::Whole(content) => Ok(content),
            Self::Stopped(_) => Err(io::ErrorKind::TimedOut.into()),
        }
    }
}

impl Store {
    /// Stores what a source holds. With `start`, the source holds only what follows that part of a file.
    pub fn put_content(
        &self,
        source: &mut dyn Read,
        is_secret: bool,
        start: Option<Content>,
        goes_on: &dyn Fn() -> bool,
    ) -> io::Result<Progress> {
        let key = is_secret.then(|| self.current_key()).transpose()?;
        let segments = start.map_or(Ok(Vec::new()), |start| self.segments(start))?;
        cut_with_key(source, key, segments, &|bytes| self.put(bytes), goes_on)
    }

    pub fn put_bytes(&self, mut bytes: &[u8], is_secret: bool) -> io::Result<Content> {
        self.put_content(&mut bytes, is_secret, None, &|| true)?.whole()
    }

    /// Stores a value that may be too large for one object.
    pub fn put_large_value(&self, value: &impl Serialize) -> io::Result<Content> {
        self.put_large_value_as(value, false)
    }

    pub fn put_large_value_as(&self, value: &impl Serialize, is_secret: bool) -> io::Result<Content> {
        self.put_bytes(&postcard::to_allocvec(value).map_err(io::Error::other)?, is_secret)
    }

    pub fn get_large_value<T: DeserializeOwned>(&self, content: Content) -> io::Result<T> {
        postcard::from_bytes(&self.bytes(content)?).map_err(|_| damaged())
    }

    /// Stores the first `size` bytes of a large file, with a clone of the file as the pack for its blocks. The
    /// clone shares the file's space. Nothing if the file system has no clones.
    pub fn put_clone(
        &self,
        file: &Path,
        size: u64,
        goes_on: &dyn Fn() -> bool,
    ) -> Option<io::Result<Progress>> {
        let clone = |pack: &Path| reflink_copy::reflink(file, pack);
        let pack =
            WORTH_CLONING.contains(&size).then(|| NewPack::from_clone(&self.folder, &clone).ok())??;
        Some(self.put_blocks_of(pack, size, goes_on))
    }

    fn put_blocks_of(&self, clone: NewPack, size: u64, goes_on: &dyn Fn() -> bool) -> io::Result<Progress> {
        let mut source = File::open(packs::path(&self.folder, clone.number))?.take(size);
        let clone = RefCell::new(clone);
        let put_block =
            |block: &[u8]| Ok(self.objects.borrow_mut().find_in_clone(block, &mut clone.borrow_mut()));
        let progress = cut(&mut source, Vec::new(), &put_block, &|list| self.put(list), goes_on);
        self.objects.borrow_mut().finish_clone(clone.into_inner()).and(progress)
    }

    /// The content that a source has, without storing it. It is encrypted like `other`, so that they compare.
    pub fn content_of(&self, source: &mut dyn Read, other: Option<Content>) -> io::Result<Content> {
        let key = other.and_then(|other| other.key).map(|id| self.key_with_id(id)).transpose()?;
        cut_with_key(source, key, Vec::new(), &|bytes| Ok(Id::of(bytes)), &|| true)?.whole()
    }

    /// Whether the file at a path has this content.
    pub fn is_content_of(&self, file: &Path, content: Content) -> bool {
        let has_size = fs::symlink_metadata(file).is_ok_and(|it| it.is_file() && it.len() == content.size);
        let read = || self.content_of(&mut system::open_plain(file)?, Some(content));
        has_size && read().is_ok_and(|it| it == content)
    }

    fn ids_in(&self, list: Id) -> io::Result<Vec<Id>> {
        Ok(self.get(list)?.as_chunks().0.iter().copied().map(Id).collect())
    }

    fn segments(&self, content: Content) -> io::Result<Vec<Id>> {
        match content.size {
            size if size <= BLOCK as u64 => Ok(Vec::new()),
            size if size <= SEGMENT => Ok(vec![content.id]),
            _ => self.ids_in(content.id),
        }
    }

    /// Hands each object of a content to `visit`. If that returns false for a list, the list is not opened.
    pub(super) fn visit_content(
        &self,
        content: Content,
        visit: &mut dyn FnMut(Id) -> bool,
    ) -> io::Result<()> {
        if !visit(content.id) {
            return Ok(());
        }
        for segment in self.segments(content)? {
            if segment == content.id || visit(segment) {
                self.ids_in(segment)?.into_iter().for_each(|block| _ = visit(block));
            }
        }
        Ok(())
    }

    /// Gives a content to read. A read fails where the copy is damaged.
    pub fn open(&self, content: Content) -> io::Result<Box<dyn Read + '_>> {
        let blocks = if content.size <= BLOCK as u64 { vec![content.id] } else { Vec::new() };
        Ok(Box::new(Reader {
            store: self,
            key: content.key.map(|id| self.key_with_id(id)).transpose()?,
            segments: self.segments(content)?.into_iter(),
            blocks: blocks.into_iter(),
            block: io::Cursor::default(),
        }))
    }

    pub fn bytes(&self, content: Content) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(content)?.take(content.size).read_to_end(&mut bytes).map(|_| bytes)
    }

    /// Up to `length` bytes from the start of a content, or none if it cannot be read.
    pub fn start_of(&self, content: Content, length: usize) -> Vec<u8> {
        let mut start = Vec::new();
        let _ = self.open(content).and_then(|it| it.take(length as u64).read_to_end(&mut start));
        start
    }

    /// Reads a content to its end, and has `sync` take it in. It fails unless the content is whole.
    pub fn check(&self, content: Content) -> io::Result<()> {
        content.key.map(|id| self.key_with_id(id)).transpose()?;
        let mut outcome = Ok(());
        self.visit_content(content, &mut |id| {
            if outcome.is_ok() {
                outcome = self.rely_on(id);
            }
            outcome.is_ok()
        })?;
        outcome
    }
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.block.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            if let Some(block) = self.blocks.next() {
                let stored = self.store.get(block)?;
                self.block = io::Cursor::new(match self.key {
                    Some(key) => key.decrypt(&stored)?,
                    None => stored,
                });
            } else if let Some(segment) = self.segments.next() {
                self.blocks = self.store.ids_in(segment)?.into_iter();
            } else {
                return Ok(0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plumbing::Machine;

    fn random_bytes(size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        fastrand::Rng::with_seed(size as u64).fill(&mut bytes);
        bytes
    }

    #[test]
    fn contents_of_every_size_around_a_boundary_come_back() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::new(&Machine::at(home.path()));
        let segment = SEGMENT as usize;
        for size in [0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK, segment, segment + 1] {
            for is_secret in [false, true].into_iter().filter(|&is_secret| !is_secret || size < segment) {
                let bytes = random_bytes(size);
                let content = store.put_bytes(&bytes, is_secret).unwrap();
                assert!(store.bytes(content).unwrap() == bytes, "{size} bytes");
                assert_eq!(store.content_of(&mut bytes.as_slice(), Some(content)).unwrap(), content);
            }
        }
    }

    #[test]
    fn a_clone_serves_as_a_pack_and_later_versions_add_only_their_own_blocks() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::new(&Machine::at(home.path()));
        let mut bytes = random_bytes(SEGMENT as usize + 5);
        // The file has grown since its size was taken.
        let clone =
            NewPack::from_clone(&store.folder, &|pack| fs::write(pack, [&bytes[..], b"more"].concat()))
                .unwrap();
        let content = store.put_blocks_of(clone, bytes.len() as u64, &|| true).unwrap().whole().unwrap();
        store.publish().unwrap();

        // Without the index, the pack's own table is read.
        let store = Store::new(&Machine::at(home.path())).thorough();
        fs::rename(store.folder.join("index"), home.path().join("index")).unwrap();
        assert!(store.bytes(content).unwrap() == bytes);

        let store = Store::new(&Machine::at(home.path()));
        fs::rename(home.path().join("index"), store.folder.join("index")).unwrap();
        bytes[100_000] ^= 1;
        let changed = store.put_bytes(&bytes, false).unwrap();
        assert!(store.added() < 2 * BLOCK as u64 && store.bytes(changed).unwrap() == bytes);
    }

    #[test]
    fn reading_goes_on_where_it_was_stopped() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::new(&Machine::at(home.path()));
        let bytes = random_bytes(2 * SEGMENT as usize + 5);
        let mut start = None::<Content>;
        let mut calls = 1;
        let whole = loop {
            let mut rest = &bytes[start.map_or(0, |it| it.size as usize)..];
            match store.put_content(&mut rest, false, start, &|| false).unwrap() {
                Progress::Whole(content) => break content,
                Progress::Stopped(content) => (start, calls) = (Some(content), calls + 1),
            }
        };
        assert!(calls == 3 && store.bytes(whole).unwrap() == bytes);
    }
}
