//! The files at or below a path that exist nowhere else.

use std::path::{Path, PathBuf};

use super::{Known, Presence, Repository, State, Unknown, Workspace, Zone, all_known, names};
use crate::vocabulary::{Filter, Search};

/// A look at a whole checkout meets no more entries than these in one folder, and finds no more files in all.
const MAX_IN_FOLDER: usize = 5_000;
const MAX_IN_ALL: usize = 20_000;

#[derive(Clone, Debug)]
pub struct Work {
    pub path: PathBuf,
    pub state: State,
    /// The file itself, or the folder that git lists in its place.
    pub listed_as: PathBuf,
}

impl Work {
    pub fn new(path: &Path, state: State) -> Self {
        Self { path: path.into(), state, listed_as: path.into() }
    }
}

impl Workspace<'_> {
    /// All that is not a folder at or below a path, outside caches.
    pub fn files_below(&self, path: &Path) -> Known<Vec<PathBuf>> {
        self.search(
            path,
            &Search { depths: 0..=usize::MAX, ..Search::new(".", Filter::Not(Box::new(Filter::Folder))) },
        )
    }

    /// Whether a resolved folder may hold history, or anything that git could not bring back.
    pub fn may_hold_work(&self, folder: &Path) -> bool {
        let repository = self.repository(folder).filter(|_| !names::in_git_store(folder));
        let Some(status) = repository.as_ref().filter(|it| it.root != folder).and_then(|it| it.status().ok())
        else {
            return true;
        };
        let below = status.entries.range(folder.to_path_buf()..).next().map(|(entry, _)| entry);
        below.into_iter().chain(&status.submodules).any(|path| path.starts_with(folder))
            || folder.ancestors().any(|above| status.entries.contains_key(above))
    }

    /// A repository that holds the whole home tracks only a few of its files.
    fn checkout(&self, path: &Path) -> Option<std::rc::Rc<Repository>> {
        self.repository(path).filter(|it| !self.real_home().starts_with(&it.root))
    }

    /// The checkout, or else the project, in which a program that runs in a resolved folder is at work.
    pub fn bounds_of(&self, folder: &Path) -> Option<PathBuf> {
        let checkout = self.checkout(folder).filter(|it| self.zone(&it.root) != Zone::Temp);
        checkout
            .map(|it| it.root.clone())
            .or(self.project().filter(|it| folder.starts_with(it)).map(Into::into))
    }

    /// The work within such bounds, by the file or folder that it is in, so that one failure hides no other work.
    /// Another worktree has bounds of its own.
    pub fn all_work(&self, root: &Path) -> Vec<(PathBuf, Known<Vec<Work>>)> {
        let Some(repository) = self.checkout(root) else {
            let children = Search { depths: 1..=1, ..Search::new(".", Filter::Maybe) };
            return self.each_of(root, self.search(root, &children), |child| self.loose_work(child));
        };
        let Ok(status) = repository.status() else {
            return vec![(root.into(), repository.status().map(|_| Vec::new()))];
        };
        let entries = Ok(status.entries.keys().cloned().collect());
        let mut all = self
            .each_of(root, entries, |entry| self.work_of(&repository, entry, entry, status.entries[entry]));
        for submodule in status.submodules.iter().filter(|it| it.join(".git").exists()) {
            all.extend(self.all_work(submodule));
        }
        all
    }

    fn each_of(
        &self,
        root: &Path,
        places: Known<Vec<PathBuf>>,
        work: impl Fn(&Path) -> Known<Vec<Work>>,
    ) -> Vec<(PathBuf, Known<Vec<Work>>)> {
        let (mut all, mut found, was_surveying) = (Vec::new(), 0, self.is_surveying.replace(true));
        for place in
            places.inspect_err(|cause| all.push((root.into(), Err(cause.clone())))).unwrap_or_default()
        {
            if found > MAX_IN_ALL {
                all.push((root.into(), Err(Unknown::TooMany)));
                break;
            }
            let work = self.limited(MAX_IN_FOLDER, || work(&place));
            found += work.as_ref().map_or(MAX_IN_FOLDER / 10, Vec::len);
            all.push((place, work));
        }
        self.is_surveying.set(was_surveying);
        all
    }

    /// What deleting a resolved path would lose.
    pub fn work_at(&self, path: &Path) -> Known<Vec<Work>> {
        let Some(repository) = self.checkout(path) else { return self.loose_work(path) };
        if path.strip_prefix(&repository.root).is_ok_and(names::in_cache) {
            return Ok(Vec::new());
        }
        let mut work = self.uncommitted(&repository, path, |_| true)?;
        let submodules = repository.status()?.submodules.iter();
        let inside = submodules.filter(|it| it.starts_with(path) && it.join(".git").exists());
        work.extend(all_known(inside.map(|submodule| self.work_at(submodule)))?);
        let store = repository.root.join(".git");
        let unpushed = || repository.line(&["rev-list", "-1", "--all", "--not", "--remotes", "--tags"]);
        if store.starts_with(path) && store.is_dir() && !self.is_surveying.get() && !unpushed()?.is_empty() {
            work.push(Work::new(&store, State::Unpushed));
        }
        Ok(work)
    }

    /// The work at a path that is in no checkout.
    fn loose_work(&self, path: &Path) -> Known<Vec<Work>> {
        let root =
            self.project().filter(|project| path.starts_with(project)).or(path.parent()).unwrap_or(path);
        let mut work = self.work_in(path, path, State::Untracked)?;
        for work in &mut work {
            let is_output =
                if names::may_be_precious(&work.path) { names::is_output_folder } else { names::is_output };
            if work.path.ancestors().take_while(|it| *it != root).any(is_output) {
                work.state = State::Routine;
            }
        }
        Ok(work)
    }

    /// The files at or below `path` that differ from the last commit in a wanted way, less what tools make again.
    pub fn uncommitted(
        &self,
        repository: &Repository,
        path: &Path,
        wanted: impl Fn(State) -> bool,
    ) -> Known<Vec<Work>> {
        if self.presence(path) == Presence::Absent && !path.is_symlink() {
            return Ok(Vec::new());
        }
        let entries = &repository.status()?.entries;
        let above = path.ancestors().skip(1).filter_map(|folder| entries.get_key_value(folder));
        let below = entries.range(path.to_path_buf()..).take_while(|(entry, _)| entry.starts_with(path));
        all_known(above.chain(below).filter(|(_, state)| wanted(**state)).map(|(entry, &state)| {
            self.work_of(repository, entry, if path.starts_with(entry) { path } else { entry }, state)
        }))
    }

    /// The work in what git lists as one entry, from `start` down.
    fn work_of(&self, repository: &Repository, entry: &Path, start: &Path, state: State) -> Known<Vec<Work>> {
        let relative = entry.strip_prefix(&repository.root).map_err(|_| Unknown::GitFailed)?;
        match state {
            State::Staged | State::Changed if names::is_lock_file(entry) => {
                Ok(vec![Work::new(entry, State::Routine)])
            }
            State::Staged | State::Changed => Ok(vec![Work::new(entry, state)]),
            _ if names::in_cache(relative) => Ok(Vec::new()),
            _ if names::is_output(entry)
                || (state == State::Ignored && names::is_ignored_output(relative)) =>
            {
                self.among_output(start, entry, state)
            }
            _ => {
                let (mut work, unindexed) =
                    (self.work_in(start, entry, state)?, &repository.status()?.unindexed);
                work.retain(|it| {
                    self.is_surveying.get()
                        || !(unindexed.contains(&it.path) && repository.is_as_in("HEAD", &it.path))
                });
                Ok(work)
            }
        }
    }

    /// People leave files of their own at the top of an output folder, and anywhere in a scratch folder. Deeper
    /// down, precious names are those of libraries' fixtures, except for a database.
    fn among_output(&self, start: &Path, listed_as: &Path, state: State) -> Known<Vec<Work>> {
        let is_scratch = names::is_scratch_folder(listed_as);
        if (names::is_output_file(listed_as) && !listed_as.is_dir()) || names::is_tools_own(listed_as) {
            return Ok(Vec::new());
        }
        let (depths, pruned) = (0..=if is_scratch { usize::MAX } else { 1 }, Filter::Name("cache*".into()));
        let work = |path: PathBuf| {
            let is_near = path == start || path.parent() == Some(start);
            let is_precious = names::is_database(&path) || (is_near && names::may_be_secret(&path));
            let state =
                if is_precious && !names::is_output_folder(listed_as) { state } else { State::Routine };
            (is_precious || names::may_be_written_by_hand(&path)).then(|| Work {
                path,
                state,
                listed_as: listed_as.into(),
            })
        };
        let found = self.search(start, &Search { depths, pruned, ..Search::new(".", Filter::Maybe) });
        // Nothing in a folder of output is a reason to stop, so neither is not knowing what is in it.
        let found = if names::is_output_folder(listed_as) { found.unwrap_or_default() } else { found? };
        Ok(found.into_iter().filter_map(work).collect())
    }

    /// The files at or below `start`, less those that tools make again. A checkout among them is asked itself.
    fn work_in(&self, start: &Path, listed_as: &Path, state: State) -> Known<Vec<Work>> {
        let is_cache = || start.join("pyvenv.cfg").exists() || start.join("CACHEDIR.TAG").exists();
        match self.presence(start) {
            _ if start.is_symlink() => return Ok(vec![Work::new(start, State::Routine)]),
            Presence::Folder if is_cache() => return Ok(Vec::new()),
            _ if names::is_output(start) => return self.among_output(start, start, state),
            _ => {}
        }
        let nested = std::cell::RefCell::new(Vec::new());
        let enters = |folder: &Path| {
            let is_checkout = folder.join(".git").exists() && !self.real_home().starts_with(folder);
            nested.borrow_mut().extend(is_checkout.then(|| folder.to_path_buf()));
            !is_checkout
        };
        let search =
            Search { depths: 0..=usize::MAX, ..Search::new(".", Filter::Not(Box::new(Filter::Folder))) };
        let mut files = self.search_in(start, &search, &enters)?;
        files.retain(|file| !(names::is_output_file(file) || (state == State::Ignored && is_program(file))));
        let work = |path: PathBuf| {
            let state = if self.holds_nothing(&path) { State::Routine } else { state };
            Work { path, state, listed_as: listed_as.into() }
        };
        let is_apart = |checkout: &PathBuf| self.is_surveying.get() && checkout.join(".git").is_file();
        let nested = all_known(
            nested.take().iter().filter(|it| !is_apart(it)).map(|checkout| self.work_at(checkout)),
        )?;
        Ok(files.into_iter().map(work).chain(nested).collect())
    }
}

/// Whether a file is a compiled program, which often has no telling name.
fn is_program(file: &Path) -> bool {
    let mut magic = [0; 4];
    let read = |mut file: std::fs::File| std::io::Read::read_exact(&mut file, &mut magic);
    file.extension().is_none()
        && file.is_file()
        && std::fs::File::open(file).and_then(read).is_ok()
        && matches!(&magic, b"\x7fELF" | b"\xcf\xfa\xed\xfe")
}
