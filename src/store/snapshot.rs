//! A snapshot: the state of one checkout, or outside git of one folder.
//!
//! It has `HEAD`, the branches, tags and stashes, what is staged, and every file that differs from `HEAD`. With
//! git's own objects, that gives the whole project. It is a tree of objects, and its paths start at the root. So
//! a call that changes one file adds a few small objects, and a project that is renamed keeps its snapshots.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::list::Item;
use super::{Content, Id, List, Name, Reason, Store, Version};
use crate::plumbing::{map_of, system::bytes_of};
use crate::workspace::porcelain::{Blob, Head, IndexEntry, IndexFacts};
use crate::workspace::{Operation, Refs};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// In the order of their paths' bytes.
    pub folders: List<Folder>,
    /// The folders of which not all files were listed.
    pub gaps: Vec<(Name, Version)>,
    /// The checkouts that lie in this one, or that its links lead to. Each has snapshots of its own.
    pub nested: Vec<Name>,
    /// Nothing outside git, or if git failed.
    pub git: Option<GitState>,
    /// It saves asking git for the same again, while `index_signs` stays as it is.
    pub index: Option<Content>,
    /// Hashes of the dates of git's own files. They are zero while those dates may still hide a change.
    pub index_signs: u64,
    pub history_signs: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    /// A folder that a link leads to has an absolute path.
    pub path: Name,
    pub mode: u16,
    pub files: List<FolderFile>,
    /// A hash of all that decides which of its files are kept: the policy, and the names of the folders above.
    pub context: u64,
    /// A hash of its files' names and dates. While that stays the same, `files` does too. It is zero if some
    /// file should be tried again.
    pub signs: u64,
    /// The size of the files that are kept.
    pub bytes: u64,
    /// Each cause for which some work in it is left out.
    pub reasons: Vec<Reason>,
    /// It has a file such as `PG_VERSION`, which makes it one database with all that is below it.
    pub is_database: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FolderFile {
    pub name: Name,
    pub version: Version,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GitState {
    pub head: Head,
    pub operation: Option<Operation>,
    /// The files of which the commit, the index and the disk do not all have the same version.
    pub tracked: List<Tracked>,
    /// A `History`. Nothing if git could not list its refs.
    pub history: Option<Content>,
}

/// If its folder has no file of this name, the file is deleted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tracked {
    pub path: Name,
    pub in_head: Option<Blob>,
    pub in_index: IndexEntry,
    /// The version in the index, if that is neither the commit's nor on the disk.
    pub only_staged: Option<Version>,
}

/// The refs of a repository, and all that is needed to make it again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub refs: Refs,
    /// `.git/config`, which has the remotes' addresses.
    pub config: Option<Content>,
    /// For a linked worktree, the folder that has the history.
    pub shared_store: Option<Name>,
    /// Git packs with what no remote has, the oldest first. Each has only what those before it lack.
    pub packs: Vec<Content>,
    /// All that these ids lead to is in the packs or on a remote, or has been given up on.
    pub covered: BTreeSet<String>,
    /// The files of Git LFS that the packs' commits need.
    pub lfs_files: Vec<Name>,
    /// How many commits the packs have.
    pub commits: usize,
    /// Why some commits are in no pack.
    pub left_out: Option<Reason>,
    /// The most commits that go into one pack. It is lowered when a pack takes too long.
    pub batch: usize,
}

impl Snapshot {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Item for Folder {
    const PIECE: usize = 32;
    const SHORT: usize = 0;

    fn name(&self) -> &[u8] {
        bytes_of(&self.path)
    }
}

impl Item for FolderFile {
    const SHORT: usize = 0;

    fn name(&self) -> &[u8] {
        bytes_of(&self.name)
    }
}

impl Item for Tracked {
    const SHORT: usize = 0;

    fn name(&self) -> &[u8] {
        bytes_of(&self.path)
    }
}

/// A snapshot at its root. Its lists are read when they are first needed.
pub struct OpenSnapshot<'a> {
    store: &'a Store,
    pub root: PathBuf,
    pub snapshot: Snapshot,
    pub folders: Vec<Folder>,
    history: OnceCell<Option<History>>,
    /// The files of the folder that was last searched, by its place in `folders`.
    last_folder: RefCell<Option<(usize, Rc<Vec<FolderFile>>)>>,
}

impl Store {
    pub fn open_snapshot(&self, root: &Path, id: Id) -> io::Result<OpenSnapshot<'_>> {
        let snapshot: Snapshot = self.get_value(id)?;
        let folders = self.get_list(&snapshot.folders)?;
        Ok(OpenSnapshot::new(self, root, snapshot, folders))
    }

    pub fn history(&self, git: &GitState) -> Option<History> {
        self.get_large_value(git.history?).ok()
    }
}

impl<'a> OpenSnapshot<'a> {
    pub fn new(store: &'a Store, root: &Path, snapshot: Snapshot, folders: Vec<Folder>) -> Self {
        Self {
            store,
            root: root.into(),
            snapshot,
            folders,
            history: OnceCell::new(),
            last_folder: RefCell::default(),
        }
    }

    /// The snapshot of a place that has nothing, or is not there.
    pub fn empty(store: &'a Store, root: &Path) -> Self {
        Self::new(store, root, Snapshot::default(), Vec::new())
    }

    pub fn history(&self) -> Option<&History> {
        self.history.get_or_init(|| self.store.history(self.snapshot.git.as_ref()?)).as_ref()
    }

    pub fn index_facts(&self) -> Option<IndexFacts> {
        self.store.get_large_value(self.snapshot.index?).ok()
    }

    /// The path as the snapshot spells it.
    pub fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    pub fn path_of(&self, folder: &Folder, file: &FolderFile) -> PathBuf {
        self.root.join(&*folder.path).join(&*file.name)
    }

    /// Where in `folders` the folder with this relative path is, or would be.
    pub fn place_of(&self, folder: &Path) -> Result<usize, usize> {
        self.folders.binary_search_by(|it| bytes_of(&it.path).cmp(bytes_of(folder)))
    }

    /// The folders at or below a path.
    pub fn folders_below(&self, path: &Path) -> impl Iterator<Item = &Folder> {
        let path = if self.root.starts_with(path) { Path::new("") } else { self.relative(path) };
        let start = self.place_of(path).unwrap_or_else(|place| place);
        let alike =
            self.folders[start..].iter().take_while(move |it| bytes_of(&it.path).starts_with(bytes_of(path)));
        Vec::from_iter(alike.filter(|it| it.path.starts_with(path))).into_iter()
    }

    pub fn file(&self, path: &Path) -> Option<Version> {
        let place = self.place_of(self.relative(path.parent()?)).ok()?;
        let mut last = self.last_folder.borrow_mut();
        if last.as_ref().is_none_or(|(last, _)| *last != place) {
            *last =
                Some((place, Rc::new(self.store.get_list(&self.folders[place].files).unwrap_or_default())));
        }
        let files = &last.as_ref()?.1;
        let name = path.file_name()?.as_encoded_bytes();
        Some(files[files.binary_search_by(|it| it.name().cmp(name)).ok()?].version.clone())
    }

    /// Every file at or below a path, and every gap that overlaps it.
    pub fn files_at(&self, path: &Path) -> io::Result<Vec<(PathBuf, Version)>> {
        let mut files = Vec::from_iter(self.file(path).map(|version| (path.into(), version)));
        for folder in self.folders_below(path) {
            self.store
                .visit_list(&folder.files, |file| files.push((self.path_of(folder, &file), file.version)))?;
        }
        let overlaps = |(gap, _): &(PathBuf, Version)| gap.starts_with(path) || path.starts_with(gap);
        files.extend(self.gaps().filter(overlaps));
        let staged = self.tracked()?.into_iter().filter_map(|(file, it)| Some((file, it.only_staged?)));
        files.extend(staged.filter(|(file, _)| file.starts_with(path)));
        Ok(files)
    }

    pub fn gaps(&self) -> impl Iterator<Item = (PathBuf, Version)> {
        self.snapshot.gaps.iter().map(|(path, version)| (self.absolute(path), version.clone()))
    }

    pub fn absolute(&self, path: &Path) -> PathBuf {
        if path.as_os_str().is_empty() { self.root.clone() } else { self.root.join(path) }
    }

    pub fn tracked(&self) -> io::Result<BTreeMap<PathBuf, Tracked>> {
        let all =
            self.snapshot.git.as_ref().map_or(Ok(Vec::new()), |git| self.store.get_list(&git.tracked))?;
        Ok(map_of(all.into_iter().map(|it| (self.root.join(&*it.path), it))))
    }
}

/// Reads any bytes as each kind of object. What is read must survive being written and read again.
#[cfg(feature = "fuzzing")]
pub fn fuzz(bytes: &[u8]) {
    fn check<T: Serialize + serde::de::DeserializeOwned + PartialEq>(bytes: &[u8]) {
        if let Ok(value) = postcard::from_bytes::<T>(bytes) {
            let again = postcard::to_allocvec(&value).and_then(|bytes| postcard::from_bytes::<T>(&bytes));
            assert!(again.is_ok_and(|again| again == value));
        }
    }
    check::<Snapshot>(bytes);
    check::<Vec<Folder>>(bytes);
    check::<Vec<FolderFile>>(bytes);
    check::<Vec<Tracked>>(bytes);
    check::<History>(bytes);
    check::<IndexFacts>(bytes);
    check::<Vec<super::Change>>(bytes);
    check::<super::Changes>(bytes);
}
