//! A list of any length, stored as several objects. It is cut after items that are chosen by their names
//! alone. So if one file is added to a folder of 20,000, all pieces of its list but one stay the same.

use std::hash::{DefaultHasher, Hasher};
use std::io;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Id, Store};
use crate::plumbing::set_of;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum List<T> {
    Short(Vec<T>),
    Pieces(Vec<Id>),
}

pub trait Item: Clone + Serialize + DeserializeOwned {
    /// The usual number of items in a piece.
    const PIECE: usize = 128;
    /// A list with no more items than this is stored in whatever holds it.
    const SHORT: usize = 4;

    fn name(&self) -> &[u8];
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::Short(Vec::new())
    }
}

impl<T> List<T> {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Short(items) if items.is_empty())
    }

    pub(super) fn pieces(&self) -> &[Id] {
        if let Self::Pieces(pieces) = self { pieces } else { &[] }
    }

    /// The list without the pieces that another has too. What is left holds all that differs.
    pub fn without_pieces_of(&self, other: &Self) -> Self
    where
        T: Clone,
    {
        let shared = set_of(other.pieces());
        match self {
            Self::Short(_) => self.clone(),
            Self::Pieces(pieces) => {
                Self::Pieces(pieces.iter().filter(|it| !shared.contains(it)).copied().collect())
            }
        }
    }
}

fn ends_piece<T: Item>(item: &T) -> bool {
    let mut hasher = DefaultHasher::new();
    hasher.write(item.name());
    (hasher.finish() as usize).is_multiple_of(T::PIECE)
}

impl Store {
    pub fn put_list<T: Item>(&self, items: &[T]) -> io::Result<List<T>> {
        if items.len() <= T::SHORT {
            return Ok(List::Short(items.into()));
        }
        let pieces = items.split_inclusive(ends_piece).flat_map(|piece| piece.chunks(2 * T::PIECE));
        pieces.map(|piece| self.put_value(&piece)).collect::<io::Result<_>>().map(List::Pieces)
    }

    /// Hands a list's items to `visit`, with only one piece in memory at a time.
    pub fn visit_list<T: Item>(&self, list: &List<T>, mut visit: impl FnMut(T)) -> io::Result<()> {
        match list {
            List::Short(items) => items.iter().cloned().for_each(visit),
            List::Pieces(pieces) => {
                for &piece in pieces {
                    self.get_value::<Vec<T>>(piece)?.into_iter().for_each(&mut visit);
                }
            }
        }
        Ok(())
    }

    pub fn get_list<T: Item>(&self, list: &List<T>) -> io::Result<Vec<T>> {
        let mut items = Vec::new();
        self.visit_list(list, |item| items.push(item)).map(|()| items)
    }
}
