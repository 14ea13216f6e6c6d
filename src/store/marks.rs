//! All objects in the store, and which of them are to stay. Something stays whole or not at all.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io;

use super::list::Item;
use super::packs::{self, Location};
use super::{Content, Data, Folder, GitState, Id, List, Snapshot, Store, Version, numbers_in};
use crate::plumbing::sort;

/// The store is meant to have no more objects than this, so that pruning needs little memory.
pub const MAX_OBJECTS: u64 = 500_000;

pub struct Marks<'a> {
    store: &'a Store,
    /// In the order of their ids. An object that was written twice is here twice.
    pub locations: Vec<Location>,
    pub stays: Vec<bool>,
    pub packs: BTreeMap<u32, Pack>,
    /// The locations that a pack's table has, and the index lacks.
    pub unindexed: Vec<Location>,
    /// The space that all which stays will take.
    pub bytes: u64,
    /// Each object counts as at least this many bytes, which bounds their number.
    least_cost: u64,
    /// The pieces of lists whose items have been looked at.
    opened: HashSet<Id>,
    /// What the attempt in progress has marked.
    attempt: Vec<Reached>,
    /// The attempt has met an object that is in no pack.
    has_met_gap: bool,
}

pub struct Pack {
    pub length: u64,
    pub is_whole: bool,
}

enum Reached {
    Object(usize),
    Opened(Id),
}

impl<'a> Marks<'a> {
    /// Lists the objects by the index and by the packs' own tables, so that damage to either loses nothing.
    pub fn new(store: &'a Store, max_bytes: u64) -> io::Result<Self> {
        let mut locations = Vec::from_iter(store.objects.borrow().index.all());
        sort(&mut locations);
        let mut packs = BTreeMap::new();
        let mut unindexed = Vec::new();
        for number in numbers_in::<u32>(&store.folder.join("packs"))? {
            let file = File::open(packs::path(&store.folder, number))?;
            let table = packs::read_table(&file, number);
            packs.insert(number, Pack { length: file.metadata()?.len(), is_whole: table.is_ok() });
            unindexed.extend(table.into_iter().flatten().filter(|it| locations.binary_search(it).is_err()));
        }
        locations.extend(&unindexed);
        let end = |it: &Location| u64::from(it.offset) + u64::from(it.length);
        locations.retain(|it| packs.get(&it.pack).is_some_and(|pack| end(it) <= pack.length));
        sort(&mut locations);
        locations.dedup();

        Ok(Self {
            store,
            stays: vec![false; locations.len()],
            locations,
            packs,
            unindexed,
            bytes: 0,
            least_cost: max_bytes / MAX_OBJECTS,
            opened: HashSet::new(),
            attempt: Vec::new(),
            has_met_gap: false,
        })
    }

    /// Lets all stay that `mark` marks, if that can be read and if the total stays within `budget`.
    pub fn keep(&mut self, budget: u64, mark: impl FnOnce(&mut Self) -> io::Result<()>) -> bool {
        let bytes_before = self.bytes;
        self.has_met_gap = false;
        let fits = mark(self).is_ok() && (self.bytes <= budget || self.bytes == bytes_before);
        for mark in std::mem::take(&mut self.attempt).into_iter().filter(|_| !fits) {
            match mark {
                Reached::Object(place) => self.stays[place] = false,
                Reached::Opened(piece) => _ = self.opened.remove(&piece),
            }
        }
        self.bytes = if fits { self.bytes } else { bytes_before };
        fits
    }

    /// Whether the last attempt has found that some object is missing.
    pub fn has_met_gap(&self) -> bool {
        self.has_met_gap
    }

    /// Marks one object, and says whether it had no mark yet.
    fn object(&mut self, id: Id) -> bool {
        let start = self.locations.partition_point(|it| it.id < id);
        let places = start..start + self.locations[start..].iter().take_while(|it| it.id == id).count();
        if self.stays[places.clone()].contains(&true) {
            return false;
        }
        // An object is written a second time if the first is damaged.
        let is_whole = |&place: &usize| {
            let read = self.store.objects.borrow_mut().read(self.locations[place]);
            read.and_then(packs::decompress).is_ok_and(|bytes| Id::of(&bytes) == id)
        };
        let place = if places.len() == 1 { Some(start) } else { places.into_iter().find(is_whole) };
        match place {
            Some(place) => {
                self.stays[place] = true;
                self.bytes += (u64::from(self.locations[place].length) + 2 * Location::LENGTH as u64)
                    .max(self.least_cost);
                self.attempt.push(Reached::Object(place));
            }
            None => self.has_met_gap = true,
        }
        true
    }

    pub fn content(&mut self, content: Content) -> io::Result<()> {
        self.store.visit_content(content, &mut |id| self.object(id))
    }

    pub fn version(&mut self, version: &Version) -> io::Result<()> {
        match &version.data {
            Data::Kept(content) => self.content(*content),
            Data::LeftOut(left_out) => left_out.start.map_or(Ok(()), |start| self.content(start)),
            Data::Link(_) | Data::Unlisted(_) => Ok(()),
        }
    }

    /// Marks a list, and not what its items refer to.
    pub fn list<T>(&mut self, list: &List<T>) -> io::Result<()> {
        list.pieces().iter().for_each(|&piece| _ = self.object(piece));
        Ok(())
    }

    /// Marks a list, and hands `mark` those of its items that have not been looked at yet.
    pub fn items<T: Item>(
        &mut self,
        list: &List<T>,
        mark: &mut dyn FnMut(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        if let List::Short(items) = list {
            return items.iter().try_for_each(|item| mark(self, item.clone()));
        }
        for &piece in list.pieces() {
            if self.opened.insert(piece) {
                self.attempt.push(Reached::Opened(piece));
                self.object(piece);
                self.store.get_value::<Vec<T>>(piece)?.into_iter().try_for_each(|item| mark(self, item))?;
            }
        }
        Ok(())
    }

    pub fn git(&mut self, git: &GitState) -> io::Result<()> {
        self.items(&git.tracked, &mut |marks, it| {
            it.only_staged.map_or(Ok(()), |version| marks.version(&version))
        })?;
        let Some(content) = git.history.filter(|it| self.opened.insert(it.id)) else { return Ok(()) };
        self.attempt.push(Reached::Opened(content.id));
        self.content(content)?;
        let history: super::History = self.store.get_large_value(content)?;
        history.config.iter().chain(&history.packs).try_for_each(|content| self.content(*content))
    }

    /// Marks a snapshot with all its files.
    pub fn snapshot(&mut self, id: Id) -> io::Result<()> {
        if !self.opened.insert(id) {
            return Ok(());
        }
        self.attempt.push(Reached::Opened(id));
        self.object(id);
        let snapshot: Snapshot = self.store.get_value(id)?;
        snapshot.index.map_or(Ok(()), |index| self.content(index))?;
        snapshot.git.as_ref().map_or(Ok(()), |git| self.git(git))?;
        self.items(&snapshot.folders, &mut |marks, folder: Folder| {
            marks.items(&folder.files, &mut |marks, file| marks.version(&file.version))
        })
    }
}
