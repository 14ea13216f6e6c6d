//! Objects: small pieces of data, each stored once under its hash, and checked whenever it is read.

use std::collections::{BTreeMap, BTreeSet, HashMap, btree_map};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Serialize, de::DeserializeOwned};

use super::index::Index;
use super::packs::{self, Id, Location, NewPack};
use super::{Store, damaged, numbers_in, on_disk};
use crate::plumbing::{set_of, sort, system};

/// A pack of this size is finished, so that pruning never has to copy much at once.
const MAX_PACK: u32 = 16 << 20;
const MAX_OPEN_PACKS: usize = 32;

pub(super) struct Objects {
    folder: PathBuf,
    pub index: Index,
    open_packs: BTreeMap<u32, File>,
    new_pack: Option<NewPack>,
    /// What this process has written.
    written: HashMap<Id, Location>,
    /// The files that hold what this process has put into the store, whoever wrote them.
    pub relied_on: BTreeSet<PathBuf>,
    last_pack_relied_on: Option<u32>,
    /// What the packs' own tables say, once the index has failed to find an object.
    from_tables: Option<Vec<Location>>,
    searches_packs: bool,
    /// What the tally does not know yet.
    pub uncounted: Growth,
    /// All that this process has added, in bytes.
    pub added: u64,
    /// A write has failed, so some objects that seemed to be stored are not.
    failure: Option<String>,
}

#[derive(Default)]
pub(super) struct Growth {
    pub bytes: u64,
    pub objects: u64,
    pub packs: u64,
}

impl Objects {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            index: Index::new(folder),
            open_packs: BTreeMap::new(),
            new_pack: None,
            written: HashMap::new(),
            relied_on: BTreeSet::new(),
            last_pack_relied_on: None,
            from_tables: None,
            searches_packs: false,
            uncounted: Growth::default(),
            added: 0,
            failure: None,
        }
    }

    /// The object at a location, as its pack holds it.
    pub fn read(&mut self, location: Location) -> io::Result<Vec<u8>> {
        if let Some(pack) = self.new_pack.as_mut().filter(|pack| pack.number == location.pack) {
            pack.flush()?;
        }
        if self.open_packs.len() > MAX_OPEN_PACKS {
            self.open_packs.clear();
        }
        let pack = match self.open_packs.entry(location.pack) {
            btree_map::Entry::Occupied(open) => open.into_mut(),
            btree_map::Entry::Vacant(closed) => {
                closed.insert(File::open(packs::path(&self.folder, location.pack))?)
            }
        };
        packs::read(pack, location)
    }

    /// The first of these locations at which the object is whole.
    fn first_whole(&mut self, locations: &[Location]) -> io::Result<(Location, Vec<u8>)> {
        let mut error = io::Error::new(io::ErrorKind::NotFound, "its copy is not in the store any more");
        for &location in locations {
            match self.read(location).and_then(packs::decompress) {
                Ok(bytes) if Id::of(&bytes) == location.id => return Ok((location, bytes)),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                Err(cause) => error = cause,
                Ok(_) => error = damaged(),
            }
        }
        Err(error)
    }

    fn get(&mut self, id: Id) -> io::Result<(Location, Vec<u8>)> {
        let known = self.written.get(&id).map_or_else(|| self.index.find(id), |&own| vec![own]);
        let found = self.first_whole(&known).or_else(|_| {
            self.index.forget(id);
            let added_meanwhile = self.index.find(id);
            self.first_whole(&added_meanwhile)
        });
        if found.is_ok() || !self.searches_packs {
            return found;
        }
        let all = self.from_tables.get_or_insert_with(|| {
            let numbers = numbers_in(&self.folder.join("packs")).unwrap_or_default();
            let table = |number| packs::read_table(&File::open(packs::path(&self.folder, number))?, number);
            let mut all =
                Vec::from_iter(numbers.into_iter().flat_map(|number| table(number).unwrap_or_default()));
            sort(&mut all);
            all
        });
        let start = all.partition_point(|it| it.id < id);
        let in_tables = Vec::from_iter(all[start..].iter().take_while(|it| it.id == id).copied());
        self.first_whole(&in_tables).or(found)
    }

    fn rely_on(&mut self, pack: u32) {
        if self.last_pack_relied_on.replace(pack) != Some(pack) {
            self.relied_on.insert(packs::path(&self.folder, pack));
        }
    }

    /// An object that is there already is read back, so that a damaged one is written anew.
    fn has(&mut self, id: Id, bytes: &[u8]) -> bool {
        if self.written.contains_key(&id) {
            return true;
        }
        let locations = self.index.find(id);
        let is_whole = |location: &Location| {
            self.read(*location).and_then(packs::decompress).is_ok_and(|it| it == bytes)
        };
        locations.into_iter().find(is_whole).inspect(|location| self.rely_on(location.pack)).is_some()
    }

    fn put(&mut self, bytes: &[u8]) -> io::Result<Id> {
        let id = Id::of(bytes);
        if self.has(id, bytes) { Ok(id) } else { self.write(id, &packs::compress(bytes)).map(|()| id) }
    }

    /// Makes the next block of a clone an object, unless the store has it already.
    pub fn find_in_clone(&mut self, block: &[u8], clone: &mut NewPack) -> Id {
        let id = Id::of(block);
        let new = (!self.has(id, block)).then_some(id);
        if let Some(location) = clone.pass_block(new, block.len() as u32) {
            self.written.insert(id, location);
            self.rely_on(location.pack);
            self.added += block.len() as u64;
        }
        id
    }

    pub fn finish_clone(&mut self, mut clone: NewPack) -> io::Result<()> {
        self.unless_failed(|objects| clone.cut_clone().and_then(|()| objects.finish(clone)))
    }

    pub fn write(&mut self, id: Id, stored: &[u8]) -> io::Result<()> {
        self.unless_failed(|objects| {
            let pack = match &mut objects.new_pack {
                Some(pack) => pack,
                none => none.insert(NewPack::create(&objects.folder)?),
            };
            let location = pack.add(id, stored)?;
            let is_full = pack.length >= MAX_PACK;
            objects.written.insert(id, location);
            objects.rely_on(location.pack);
            objects.added += (stored.len() + 2 * Location::LENGTH) as u64;
            if is_full { objects.finish_pack() } else { Ok(()) }
        })
    }

    fn finish_pack(&mut self) -> io::Result<()> {
        self.new_pack.take().map_or(Ok(()), |pack| self.finish(pack))
    }

    fn finish(&mut self, pack: NewPack) -> io::Result<()> {
        let length = u64::from(pack.length);
        let table = pack.finish()?;
        let table_length = (table.len() * Location::LENGTH) as u64;
        self.uncounted.bytes += on_disk(length + table_length + 8) + table_length;
        self.uncounted.objects += table.len() as u64;
        self.uncounted.packs += 1;
        self.index.add(&table)
    }

    fn unless_failed(&mut self, write: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        if let Some(failure) = &self.failure {
            return Err(io::Error::other(failure.clone()));
        }
        write(self).inspect_err(|error| self.failure = Some(error.to_string()))
    }
}

impl Store {
    /// Makes reads look through all packs for an object that the index does not know. That is too slow for the hook.
    pub fn thorough(self) -> Self {
        self.objects.borrow_mut().searches_packs = true;
        self
    }

    pub(super) fn put(&self, bytes: &[u8]) -> io::Result<Id> {
        self.objects.borrow_mut().put(bytes)
    }

    pub(super) fn get(&self, id: Id) -> io::Result<Vec<u8>> {
        self.objects.borrow_mut().get(id).map(|(_, bytes)| bytes)
    }

    /// Checks that an object is whole, and notes that it must be synced with what this process has written.
    pub(super) fn rely_on(&self, id: Id) -> io::Result<()> {
        let mut objects = self.objects.borrow_mut();
        objects.get(id).map(|(location, _)| objects.rely_on(location.pack))
    }

    pub fn put_value(&self, value: &impl Serialize) -> io::Result<Id> {
        self.put(&postcard::to_allocvec(value).map_err(io::Error::other)?)
    }

    pub fn get_value<T: DeserializeOwned>(&self, id: Id) -> io::Result<T> {
        postcard::from_bytes(&self.get(id)?).map_err(|_| damaged())
    }

    /// How many bytes this process has added to the store.
    pub fn added(&self) -> u64 {
        self.objects.borrow().added
    }

    /// Lets other processes find the objects that this one has written. It fails if any could not be written.
    pub fn publish(&self) -> io::Result<()> {
        self.objects.borrow_mut().unless_failed(Objects::finish_pack)
    }

    /// Makes sure that what this process has put into the store outlasts a power cut.
    pub fn sync(&self) -> io::Result<()> {
        self.publish()?;
        let files = std::mem::take(&mut self.objects.borrow_mut().relied_on);
        self.objects.borrow_mut().last_pack_relied_on = None;
        files.iter().try_for_each(|file| system::sync_file(file))?;
        set_of(files.iter().filter_map(|file| file.parent())).into_iter().try_for_each(system::sync_folder)
    }
}
