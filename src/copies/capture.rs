//! Takes the snapshots of some places, and of the checkouts in them.
//!
//! All places are listed first, and their files are then read in one order: what git tracks, then commits, then
//! untracked files, then ignored ones, and small and recent ones before large and old ones. What there is no
//! time for is left to the next snapshot, which goes on where this one stopped.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::allowance::{SMALL, Want};
use super::checkout::Checkout;
use super::keeper::Keeper;
use super::listing::{ListedFolder, Lister, Listing, Pass, Source, Unread};
use crate::plumbing::{deadline::Stage, set_of, sort_by, sort_by_cached_key, system::bytes_of};
use crate::store::{
    Folder, FolderFile, Id, LatestFile, Name, OpenSnapshot, Place, Reason, Role, Snapshot, Store, Version,
};
use crate::workspace::databases::side_file_names;
use crate::workspace::{Surroundings, Tracking, Unknown};

/// Each place takes an open file and a run of git.
const MAX_PLACES: usize = 100;
/// How long a call waits for a place whose holder may be waiting for that call in turn.
const BRIEF_WAIT: Duration = Duration::from_millis(100);

/// The new snapshot of one place.
pub struct Taken<'a> {
    pub id: Id,
    pub snapshot: OpenSnapshot<'a>,
    /// The one before it, or an empty one. `latest` says when that was taken.
    pub previous: OpenSnapshot<'a>,
    pub latest: Option<LatestFile>,
    /// Git could not be asked, so that the checkout's files are listed like those of any folder.
    pub git_failure: Option<Unknown>,
}

/// A place that has been listed, and whose files have not been read yet.
pub struct Listed<'a> {
    pub previous: OpenSnapshot<'a>,
    latest: Option<LatestFile>,
    /// What the place was called in its previous snapshot, if it has been renamed since.
    old_name: Option<PathBuf>,
    pub checkout: Option<Result<Checkout, Unknown>>,
    pub listing: Listing,
}

/// A file that has to be read, by the places of its checkout and its folder in their lists.
#[derive(Clone, Copy)]
pub struct Queued {
    pub place: u16,
    pub folder: u32,
    pub unread: Unread,
}

/// What the reading of a database has found for its files. Nothing for a side file that it does not need.
type DatabaseFiles = BTreeMap<(u16, u32), BTreeMap<Name, Option<Version>>>;

impl Taken<'_> {
    pub fn place(&self) -> Place {
        Place { root: Name(self.snapshot.root.clone()), snapshot: self.id }
    }
}

impl Queued {
    pub fn file<'a>(&self, places: &'a [Listed]) -> Option<(PathBuf, &'a Version, Want)> {
        let place = &places[usize::from(self.place)];
        let listed = &place.listing.folders[self.folder as usize];
        let file = &listed.files.as_ref()?[self.unread.place as usize];
        let Unread { is_urgent, has_earlier_version, .. } = self.unread;
        let want = Want { is_urgent, has_earlier_version, ..Want::like(&file.version) };
        Some((place.previous.path_of(&listed.folder, file), &file.version, want))
    }
}

/// Subagents in two worktrees each lock their own first, and then want the other's. Since a call waits only in
/// the order of the paths, no two wait for each other.
fn may_wait_for<'a>(place: &Path, mut held: impl Iterator<Item = &'a Path>) -> bool {
    held.all(|held| held < place)
}

/// Lists the places. Unless that `is_real`, nothing is written, and each is listed as if it had no snapshot yet.
pub fn list<'a>(
    roots: &[PathBuf],
    keeper: &mut Keeper<'a>,
    is_thorough: bool,
    is_real: bool,
) -> io::Result<Vec<Listed<'a>>> {
    let store = keeper.store;
    let workspace = keeper.worth.workspace;
    let pass = Pass::new(keeper, is_thorough);
    let mut open = VecDeque::from_iter(roots.iter().cloned());
    let mut gone = VecDeque::new();
    let mut met = BTreeSet::new();
    let mut places = Vec::<Listed>::new();
    // A place that is gone comes last, when it is known whether it has only been renamed.
    while let Some(root) = open.pop_front().or_else(|| gone.pop_front()).filter(|_| places.len() < MAX_PLACES)
    {
        let is_there = root.is_dir();
        if !is_there && !open.is_empty() {
            gone.push_back(root);
            continue;
        }
        let was_renamed =
            places.iter().filter_map(|it| it.old_name.as_ref()).any(|old| root.starts_with(old));
        if (was_renamed && !is_there) || !met.insert(root.clone()) {
            continue;
        }
        let repository = workspace.checkout_at(&root).filter(|_| workspace.is_checkout(&root));
        repository
            .iter()
            .cloned()
            .chain(open.front().and_then(|next| workspace.checkout_at(next)))
            .for_each(|it| it.ask_ahead_about_status());

        let old_name = if is_real { store.follow_rename(&root)? } else { None };
        let earlier = store.latest(&root).filter(|_| is_real);
        let open_previous = |id: Option<Id>| id.and_then(|id| store.open_snapshot(&root, id).ok());
        let mut previous = open_previous(earlier.as_ref().and_then(|it| it.snapshot));
        let checkout = repository.map(|it| Checkout::ask(it, previous.as_ref()));
        // The lock is taken only now, so that calls do not wait for each other's git.
        let mut until = workspace.end_of(Stage::Facts);
        if !may_wait_for(&root, places.iter().map(|it| it.previous.root.as_path())) {
            until = until.min(Instant::now() + BRIEF_WAIT);
        }
        let latest = (is_real && is_there).then(|| store.lock_latest(&root, until)).transpose()?;
        let newest = latest.as_ref().and_then(|it| it.latest.clone()).or(earlier.clone());
        if newest.as_ref().map(|it| it.snapshot) != earlier.map(|it| it.snapshot) {
            previous = open_previous(newest.as_ref().and_then(|it| it.snapshot));
        }
        let previous_time = newest.filter(|_| previous.is_some()).map_or(0, |it| it.time);
        let previous = previous.unwrap_or_else(|| OpenSnapshot::empty(store, &root));

        let precious = keeper.worth.listed_precious(&root).unwrap_or_default();
        let mut lister = Lister::new(keeper, &pass, &previous, previous_time);
        let checkout = checkout.map(|checkout| checkout.and_then(|it| it.list(&mut lister, &previous)));
        if !matches!(checkout, Some(Ok(_))) {
            lister.add_walk(&root, Surroundings::ordinary(Tracking::OutsideGit));
        }
        precious.iter().for_each(|work| lister.add_file(&work.path, Source::Precious));
        let listing = lister.run();

        open.extend(listing.nested.iter().cloned());
        let earlier_nested = previous.snapshot.nested.iter().map(|nested| root.join(&**nested));
        gone.extend(earlier_nested.filter(|it| it.starts_with(&root) && !workspace.is_checkout(it)));
        places.push(Listed { previous, latest, old_name, checkout, listing });
    }
    if let Some(first) = places.first_mut() {
        let unmet = open.iter().filter(|root| !met.contains(*root)).take(MAX_PLACES);
        let why = Reason::Other("there are too many checkouts".into());
        let gap = |root: &PathBuf| {
            (first.previous.relative(root).into(), Version::unlisted(why.clone(), Role::Work))
        };
        first.listing.gaps.extend(Vec::from_iter(unmet.map(gap)));
    }
    Ok(places)
}

/// The files that have to be read, in the order in which they are.
pub fn queue(places: &[Listed]) -> Vec<Queued> {
    let mut queue = Vec::new();
    for (place, listed) in places.iter().enumerate() {
        for (folder, ListedFolder { unread, .. }) in listed.listing.folders.iter().enumerate() {
            queue.extend(unread.iter().map(|&unread| Queued {
                place: place as u16,
                folder: folder as u32,
                unread,
            }));
        }
    }
    sort_by_cached_key(&mut queue, |queued| {
        let files =
            places[usize::from(queued.place)].listing.folders[queued.folder as usize].files.as_deref();
        let version =
            files.and_then(|files| files.get(queued.unread.place as usize)).map(|file| &file.version);
        version.map(|Version { stamp, role, is_ignored, .. }| {
            // A small file that has just changed, or that is precious like `.env`, does not wait behind large data.
            let is_pressing = stamp.size <= SMALL && (queued.unread.is_urgent || *role == Role::Work);
            let kind = match role {
                _ if queued.unread.is_tracked => 0_u8,
                Role::Output => 4,
                _ if is_pressing => 1,
                _ => 2 + u8::from(*is_ignored),
            };
            (
                kind,
                (stamp.size >> 14).checked_ilog2().map(|it| it as u8),
                Reverse((stamp.modified >> 30) as i32),
            )
        })
    });
    queue
}

pub fn take<'a>(roots: &[PathBuf], keeper: &mut Keeper<'a>, is_thorough: bool) -> io::Result<Vec<Taken<'a>>> {
    let mut places = list(roots, keeper, is_thorough, true)?;
    let queue = queue(&places);
    if !queue.is_empty() {
        places.iter().for_each(|place| remember_moved_folders(place, keeper));
    }
    let (tracked, others) = queue.split_at(queue.partition_point(|queued| queued.unread.is_tracked));
    let mut databases = DatabaseFiles::new();
    tracked.iter().for_each(|queued| read(queued, &mut places, &mut databases, keeper));
    for Listed { checkout, previous, .. } in &mut places {
        checkout.iter_mut().flatten().for_each(|checkout| checkout.keep_staged_and_commits(previous, keeper));
    }
    others.iter().for_each(|queued| read(queued, &mut places, &mut databases, keeper));

    for ((place, folder), found) in databases {
        let Some(files) = &mut places[usize::from(place)].listing.folders[folder as usize].files else {
            continue;
        };
        files.retain(|file| !found.contains_key(&file.name));
        files.extend(
            found.into_iter().filter_map(|(name, version)| Some(FolderFile { name, version: version? })),
        );
        sort_by(files, |a, b| bytes_of(&a.name).cmp(bytes_of(&b.name)));
    }
    places.into_iter().map(|place| write(place, keeper.store)).collect()
}

/// After `mv data old-data`, the files have the stamps that they had, and need not be read again.
fn remember_moved_folders(Listed { previous, listing, .. }: &Listed, keeper: &mut Keeper) {
    let is_there = |folder: &&Folder| {
        listing.folders.binary_search_by(|it| bytes_of(&it.folder.path).cmp(bytes_of(&folder.path))).is_ok()
    };
    for folder in previous.folders.iter().filter(|folder| folder.bytes > SMALL && !is_there(folder)) {
        let _ = keeper.store.visit_list(&folder.files, |file| keeper.remember(&file.version));
    }
}

fn read(queued: &Queued, places: &mut [Listed], databases: &mut DatabaseFiles, keeper: &mut Keeper) {
    let Some((path, version, want)) = queued.file(places) else { return };
    let name = Name(path.file_name().unwrap_or_default().into());
    let key = (queued.place, queued.folder);
    let is_read = databases.get(&key).is_some_and(|found| found.contains_key(&name));
    // Without time, a small file is not even looked at. Its entry says so already.
    if is_read || (!keeper.has_time() && version.stamp.size <= SMALL) {
        return;
    }
    let mut found = keeper.keep(&path, &want);
    if let Some((main, _)) = found.first().filter(|(_, version)| version.is_database) {
        let name_of = |path: &Path| Name(path.file_name().unwrap_or_default().into());
        let files = databases.entry(key).or_default();
        files.extend(side_file_names(main).map(|(side_file, _)| (name_of(&side_file), None)));
        return files.extend(found.iter().map(|(path, version)| (name_of(path), Some(version.clone()))));
    }
    match (found.pop(), &mut places[usize::from(queued.place)].listing.folders[queued.folder as usize].files)
    {
        (Some((_, version)), Some(files)) => files[queued.unread.place as usize].version = version,
        // The file has just been removed.
        _ => _ = databases.entry(key).or_default().insert(name, None),
    }
}

fn write_folder(ListedFolder { mut folder, files, .. }: ListedFolder, store: &Store) -> io::Result<Folder> {
    let Some(files) = files else { return Ok(folder) };
    let work = || files.iter().map(|file| &file.version).filter(|version| !version.is_output());
    let is_unfinished = |FolderFile { version, .. }: &FolderFile| {
        !version.stamp.is_settled
            || matches!(version.why_not_kept(), Some(Reason::NoTime | Reason::KeptChanging))
    };
    folder.signs = if files.iter().any(is_unfinished) { 0 } else { folder.signs };
    folder.bytes = work().map(Version::size).sum();
    folder.reasons = set_of(work().filter_map(Version::why_not_kept)).into_iter().cloned().collect();
    folder.files = store.put_list(&files)?;
    Ok(folder)
}

fn write<'a>(
    Listed { previous, latest, checkout, listing, .. }: Listed<'a>,
    store: &'a Store,
) -> io::Result<Taken<'a>> {
    let folders =
        listing.folders.into_iter().map(|it| write_folder(it, store)).collect::<io::Result<Vec<_>>>()?;
    let mut snapshot = Snapshot {
        folders: if folders == previous.folders {
            previous.snapshot.folders.clone()
        } else {
            store.put_list(&folders)?
        },
        gaps: listing.gaps,
        nested: listing.nested.iter().map(|root| previous.relative(root).into()).collect(),
        ..Snapshot::default()
    };
    let git_failure = match checkout {
        Some(Ok(checkout)) => checkout.write(&mut snapshot, store).map(|()| None)?,
        Some(Err(cause)) => Some(cause),
        None => None,
    };
    let id = store.put_value(&snapshot)?;
    let snapshot = OpenSnapshot::new(store, &previous.root, snapshot, folders);
    Ok(Taken { id, snapshot, previous, latest, git_failure })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_two_calls_that_want_each_others_place_just_one_waits() {
        let places = ["/shop", "/shop/trees/a", "/shop/trees/b", "/shop-fix"].map(Path::new);
        for (number, one) in places.into_iter().enumerate() {
            assert!(may_wait_for(one, std::iter::empty()));
            for other in places.into_iter().skip(number + 1) {
                assert_ne!(may_wait_for(one, [other].into_iter()), may_wait_for(other, [one].into_iter()));
            }
        }
    }
}
