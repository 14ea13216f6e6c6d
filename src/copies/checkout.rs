//! The part of a snapshot that comes from git: which files differ from `HEAD`, what is staged, and the refs.

use std::io;
use std::path::PathBuf;
use std::rc::Rc;

use super::commits;
use super::keeper::Keeper;
use super::listing::{Lister, Source, hash};
use crate::plumbing::sort_by;
use crate::store::{Content, GitState, History, OpenSnapshot, Snapshot, Stamp, Store, Tracked};
use crate::workspace::porcelain::{Blob, Head, IndexEntry, IndexFacts, Porcelain, StatusLine};
use crate::workspace::{Known, Repository, SPARSE_FILES, Tracking, TreeChange};

pub struct Checkout {
    repository: Rc<Repository>,
    porcelain: Option<Porcelain>,
    head: Head,
    index: IndexFacts,
    index_signs: u64,
    /// The previous snapshot's, where that still holds.
    stored_index: Option<Content>,
    history_signs: u64,
    stored_history: Option<Content>,
    /// The history, if it has been read anew.
    pub history: Option<History>,
    tracked: Vec<Tracked>,
    /// The places in `tracked` of the files whose staged versions are nowhere else.
    only_staged: Vec<usize>,
}

/// A hash of the stamps of some files, or zero if one has changed so recently that it could change unseen.
fn signs_of(files: &[PathBuf]) -> u64 {
    let stamps = Vec::from_iter(files.iter().map(|file| Stamp::at(file)));
    if stamps.iter().flatten().all(|stamp| stamp.is_settled) {
        hash(Vec::from_iter(stamps.iter().map(|stamp| stamp.map(|it| it.signs())))).max(1)
    } else {
        0
    }
}

/// The submodules that have been added, removed or moved on in the index. Git is not asked if there is a snapshot with
/// the `same` index and commit.
fn staged_submodules(repository: &Repository, same: Option<&OpenSnapshot>) -> Vec<Tracked> {
    if !repository.root.join(".gitmodules").exists() {
        return Vec::new();
    }
    if let Some(tracked) = same.and_then(|it| it.tracked().ok()) {
        let is_submodule = |it: &Tracked| it.in_head.iter().chain(it.in_index.blob()).any(Blob::is_submodule);
        return tracked.into_values().filter(is_submodule).collect();
    }
    let tracked = |TreeChange { path, before, after }| {
        let path = path.strip_prefix(&repository.root).ok()?.into();
        Some(Tracked { path, in_head: before, in_index: IndexEntry::of(after), only_staged: None })
    };
    repository.staged_submodules().unwrap_or_default().into_iter().filter_map(tracked).collect()
}

impl Checkout {
    /// Asks git for all that may have changed since the previous snapshot. The questions run side by side.
    pub fn ask(repository: Rc<Repository>, previous: Option<&OpenSnapshot>) -> Known<Self> {
        let index_signs = signs_of(&[repository.own_folder().join("index")]);
        let same_index = previous.filter(|it| index_signs != 0 && it.snapshot.index_signs == index_signs);
        let known_index = same_index.and_then(OpenSnapshot::index_facts);
        if known_index.is_none() {
            repository.ask_ahead_about_index();
        }
        let history_signs = signs_of(&repository.signs_of_refs());
        let same_refs =
            previous.filter(|it| history_signs != 0 && it.snapshot.history_signs == history_signs);
        if same_refs.is_none() {
            repository.ask_ahead_about_refs();
        }

        let read_index = || {
            let mut index = repository.index_facts()?;
            index.overlooked.extend(repository.files_with_lossy_filter().unwrap_or_default());
            Ok(index)
        };
        let porcelain = repository.porcelain()?;
        let head = porcelain.head();
        // A detached `HEAD` moves without any ref.
        let same_git = same_refs.and_then(|it| it.snapshot.git.as_ref()).filter(|git| git.head == head);
        let has_same_head = |it: &&OpenSnapshot| it.snapshot.git.as_ref().is_some_and(|git| git.head == head);
        let tracked = staged_submodules(&repository, same_index.filter(has_same_head));
        Ok(Self {
            stored_index: same_index.filter(|_| known_index.is_some()).and_then(|it| it.snapshot.index),
            index: known_index.map_or_else(read_index, Ok)?,
            stored_history: same_git.and_then(|git| git.history),
            repository,
            porcelain: Some(porcelain),
            head,
            index_signs,
            history_signs,
            history: None,
            tracked,
            only_staged: Vec::new(),
        })
    }

    /// Hands the lister all that git does not have.
    pub fn list(mut self, lister: &mut Lister, previous: &OpenSnapshot) -> Known<Self> {
        let repository = Rc::clone(&self.repository);
        let mut track = |path: PathBuf, in_head, in_index, lister: &mut Lister| {
            lister.add_file(&path, Source::Tracked);
            let path = previous.relative(&path).into();
            self.tracked.push(Tracked { path, in_head, in_index, only_staged: None });
            self.tracked.len() - 1
        };
        for line in self.porcelain.take().iter().flat_map(Porcelain::lines) {
            let (name, source, tracking) = match line? {
                StatusLine::Untracked(name) => (name, Source::Untracked, Tracking::Untracked),
                StatusLine::Ignored(name) => (name, Source::Ignored, Tracking::Ignored),
                StatusLine::Tracked(line) => {
                    let place = track(repository.path(line.path), line.in_head, line.in_index, lister);
                    let is_only_staged = matches!(line.code, [b'M' | b'A' | b'T', b'M' | b'D' | b'T']);
                    self.only_staged.extend(is_only_staged.then_some(place));
                    continue;
                }
            };
            if name.ends_with(b"/") {
                lister.add_listed_folder(&repository.path(name), tracking);
            } else {
                lister.add_file(&repository.path(name), source);
            }
        }
        for (name, blob) in &self.index.overlooked {
            track(repository.path(name), Some(blob.clone()), IndexEntry::of(Some(blob.clone())), lister);
        }
        self.index.links.iter().for_each(|name| lister.follow_link(&repository.path(name)));
        let submodules = self.index.submodules.iter().map(|name| repository.path(name));
        submodules.filter(|root| root.join(".git").exists()).for_each(|root| lister.add_checkout(&root));

        // A person's own hooks, and the files of Git LFS that no server has, would go with `.git`.
        if repository.store() == repository.root.join(".git") {
            let hooks = repository
                .store()
                .join("hooks")
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| it.path());
            let hooks = hooks.filter(|hook| hook.extension().is_none_or(|ending| ending != "sample"));
            hooks.for_each(|hook| lister.add_file(&hook, Source::Precious));
            self.list_lfs_files(lister, previous);
            let sparse_files = SPARSE_FILES.map(|name| repository.root.join(name));
            if sparse_files[0].exists() {
                sparse_files.iter().for_each(|file| lister.add_file(file, Source::Precious));
            }
        }
        Ok(self)
    }

    fn list_lfs_files(&self, lister: &mut Lister, previous: &OpenSnapshot) {
        if self.repository.store().join("lfs").exists() {
            let known =
                previous.history().filter(|_| self.stored_history.is_some()).map(|it| it.lfs_files.clone());
            let files = known.unwrap_or_else(|| commits::lfs_files(&self.repository, &self.head));
            files
                .iter()
                .for_each(|file| lister.add_file(&self.repository.root.join(&**file), Source::Precious));
        }
    }

    pub fn keep_staged_and_commits(&mut self, previous: &OpenSnapshot, keeper: &mut Keeper) {
        let earlier = if self.only_staged.is_empty() {
            Default::default()
        } else {
            previous.tracked().unwrap_or_default()
        };
        for &place in &self.only_staged {
            let tracked = &mut self.tracked[place];
            let path = self.repository.root.join(&*tracked.path);
            let same = earlier
                .get(&path)
                .filter(|it| it.in_index == tracked.in_index)
                .and_then(|it| it.only_staged.clone());
            let read = || Some(keeper.keep_staged(&self.repository, &path, tracked.in_index.blob()?));
            tracked.only_staged = same.filter(|it| it.is_kept()).or_else(read);
        }
        if self.stored_history.is_none() {
            self.history = commits::keep(&self.repository, &self.head, previous, keeper).ok();
        }
    }

    pub fn write(mut self, snapshot: &mut Snapshot, store: &Store) -> io::Result<()> {
        sort_by(&mut self.tracked, |a, b| a.path.cmp(&b.path));
        self.tracked.dedup_by(|a, b| a.path == b.path);
        let is_unfinished = self.history.as_ref().is_some_and(commits::is_unfinished);
        let new_history = self.history.map(|history| store.put_large_value(&history)).transpose()?;
        let history = self.stored_history.or(new_history);
        snapshot.index = Some(self.stored_index.map_or_else(|| store.put_large_value(&self.index), Ok)?);
        snapshot.index_signs = self.index_signs;
        snapshot.history_signs = if is_unfinished || history.is_none() { 0 } else { self.history_signs };
        let operation = self.repository.operation();
        let tracked = store.put_list(&self.tracked)?;
        snapshot.git = Some(GitState { head: self.head, operation, tracked, history });
        Ok(())
    }
}
