//! Finds the pack that holds an object. The index is 64 files of `Location`s, chosen by the first byte of
//! an id, so that a call which needs few objects reads little of it. Writers only append to these files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::packs::{Id, Location};
use crate::plumbing::{sort, state};

const PARTS: u8 = 64;
/// After this many searches in one part, sorting it pays.
const FEW_SEARCHES: usize = 8;

pub struct Index {
    folder: PathBuf,
    parts: BTreeMap<u8, Part>,
}

struct Part {
    locations: Vec<Location>,
    searches: usize,
}

fn part_of(id: Id) -> u8 {
    id.0[0] % PARTS
}

impl Index {
    pub fn new(store: &Path) -> Self {
        Self { folder: store.join("index"), parts: BTreeMap::new() }
    }

    fn file(&self, part: u8) -> PathBuf {
        self.folder.join(part.to_string())
    }

    /// A part that cannot be read has no objects.
    fn read(&self, part: u8) -> Vec<Location> {
        Location::all_in(&fs::read(self.file(part)).unwrap_or_default()).collect()
    }

    /// Every place where an object has been written. Its pack may have been removed since.
    pub fn find(&mut self, id: Id) -> Vec<Location> {
        let number = part_of(id);
        let unread = (!self.parts.contains_key(&number)).then(|| self.read(number));
        let part =
            self.parts.entry(number).or_insert(Part { locations: unread.unwrap_or_default(), searches: 0 });
        part.searches += 1;
        if part.searches < FEW_SEARCHES {
            return part
                .locations
                .iter()
                .filter(|it| it.id.0[1] == id.0[1] && it.id == id)
                .copied()
                .collect();
        }
        if part.searches == FEW_SEARCHES {
            sort(&mut part.locations);
        }
        let start = part.locations.partition_point(|it| it.id < id);
        part.locations[start..].iter().take_while(|it| it.id == id).copied().collect()
    }

    /// Makes the next search for this object see what other processes have added meanwhile.
    pub fn forget(&mut self, id: Id) {
        self.parts.remove(&part_of(id));
    }

    pub fn add(&self, locations: &[Location]) -> io::Result<()> {
        let mut by_part = BTreeMap::<u8, Vec<u8>>::new();
        locations.iter().for_each(|it| by_part.entry(part_of(it.id)).or_default().extend(it.to_bytes()));
        for (part, bytes) in by_part {
            let mut file = state::open(&self.file(part), File::options().append(true))?;
            // After a write that was cut short, the next location must start at its proper place.
            let length = file.metadata()?.len() as usize;
            let padding = vec![0; length.next_multiple_of(Location::LENGTH) - length];
            file.write_all(&[padding, bytes].concat())?;
        }
        Ok(())
    }

    pub fn all(&self) -> impl Iterator<Item = Location> {
        (0..PARTS).flat_map(|part| self.read(part))
    }

    /// Drops the locations in packs that are gone. Nobody else may be using the store.
    pub fn retain(&mut self, is_pack: &dyn Fn(u32) -> bool) -> io::Result<()> {
        self.parts.clear();
        for part in 0..PARTS {
            let all = self.read(part);
            let kept = Vec::from_iter(all.iter().filter(|it| is_pack(it.pack)).flat_map(|it| it.to_bytes()));
            if kept.len() < all.len() * Location::LENGTH {
                // A kill here leaves some locations twice, which does no harm.
                let mut file = File::options().write(true).open(self.file(part))?;
                file.write_all(&kept).and_then(|()| file.set_len(kept.len() as u64))?;
            }
        }
        Ok(())
    }
}
