//! Sorts, and sorted collections, that take little room in the binary.
//!
//! The standard library's sort is compiled anew for each comparison, at 4 KB a time, and so is the one inside
//! `BTreeSet::from_iter`. A hundred of those make every start slower.

use std::collections::{BTreeMap, BTreeSet};

pub use tiny_sort::stable::{sort, sort_by, sort_by_key};

/// Like `sort_by_key`, for a key that is too costly to work out for each comparison.
pub fn sort_by_cached_key<T, K: Ord>(items: &mut Vec<T>, mut key: impl FnMut(&T) -> K) {
    let mut keyed = Vec::from_iter(items.drain(..).map(|item| (key(&item), item)));
    sort_by(&mut keyed, |a, b| a.0.cmp(&b.0));
    items.extend(keyed.into_iter().map(|(_, item)| item));
}

pub fn set_of<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeSet<T> {
    let mut set = BTreeSet::new();
    set.extend(items);
    set
}

/// Of two entries with one key, the later one stays.
pub fn map_of<K: Ord, V>(entries: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, V> {
    let mut map = BTreeMap::new();
    map.extend(entries);
    map
}
