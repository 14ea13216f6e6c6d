//! The files at or below a path that exist nowhere else.

use std::path::{Path, PathBuf};

use super::{Known, Presence, Repository, Unknown, Workspace, names};
use crate::vocabulary::{Filter, Reach, Search};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Edited, with all edits in the index.
    Staged,
    Changed,
    /// Not in git, or in no repository at all.
    Untracked,
    Ignored,
    /// A nested repository's commits that no remote has.
    Unpushed,
    /// Changing it is ordinary editing, so nobody has looked at whether git has it.
    Routine,
}

impl State {
    pub fn is_within(self, reach: Reach) -> bool {
        match self {
            Self::Staged | Self::Changed => true,
            Self::Untracked => reach >= Reach::Untracked,
            _ => reach == Reach::Ignored,
        }
    }
}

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
        let search =
            Search { depths: 0..=usize::MAX, ..Search::new(".", Filter::Not(Box::new(Filter::Folder))) };
        self.search(path, &search)
    }

    /// Whether a resolved folder may hold history, or anything that git could not bring back.
    pub fn may_hold_work(&self, folder: &Path) -> bool {
        let repository = self.repository(folder).filter(|_| !folder.iter().any(|part| part == ".git"));
        let Some(status) = repository.as_ref().filter(|it| it.root != folder).and_then(|it| it.status().ok())
        else {
            return true;
        };
        let below = status.entries.range(folder.to_path_buf()..).next().map(|(entry, _)| entry);
        below.into_iter().chain(&status.submodules).any(|path| path.starts_with(folder))
            || folder.ancestors().any(|above| status.entries.contains_key(above))
    }

    /// What deleting a resolved path would lose.
    pub fn work_at(&self, path: &Path) -> Known<Vec<Work>> {
        let Some(repository) = self.repository(path).filter(|it| !self.real_home().starts_with(&it.root))
        else {
            let root =
                self.project().filter(|project| path.starts_with(project)).or(path.parent()).unwrap_or(path);
            let mut work = self.work_in(path, path, State::Untracked)?;
            work.retain(|work| {
                let is_output = if names::may_be_precious(&work.path) {
                    names::is_output_folder
                } else {
                    names::is_output
                };
                !work.path.ancestors().take_while(|it| *it != root).any(is_output)
            });
            return Ok(work);
        };
        if path.strip_prefix(&repository.root).is_ok_and(names::in_cache) {
            return Ok(Vec::new());
        }
        let mut work = self.uncommitted(&repository, path, |_| true)?;
        for submodule in repository
            .status()?
            .submodules
            .iter()
            .filter(|it| it.starts_with(path) && it.join(".git").exists())
        {
            work.extend(self.work_at(submodule)?);
        }
        let store = repository.root.join(".git");
        if store.starts_with(path)
            && store.is_dir()
            && !repository.line(&["rev-list", "-1", "--all", "--not", "--remotes", "--tags"])?.is_empty()
        {
            work.push(Work::new(&store, State::Unpushed));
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
        let mut work = Vec::new();
        for (entry, &state) in above.chain(below).filter(|(_, state)| wanted(**state)) {
            let relative = entry.strip_prefix(&repository.root).map_err(|_| Unknown::GitFailed)?;
            let start = if path.starts_with(entry) { path } else { entry };
            match state {
                _ if names::is_lock_file(entry) => {}
                State::Staged | State::Changed => work.push(Work::new(entry, state)),
                _ if names::in_cache(relative) || names::is_output_folder(entry) => {}
                _ if names::is_output_file(entry) && !entry.is_dir() => {}
                _ if names::is_output_file(entry)
                    || (state == State::Ignored && names::is_ignored_output(relative)) =>
                {
                    let precious = self.precious_among_output(start, relative)?;
                    work.extend(precious.into_iter().map(|path| Work {
                        path,
                        state,
                        listed_as: entry.clone(),
                    }));
                }
                _ => work.extend(self.work_in(start, entry, state)?),
            }
        }
        Ok(work)
    }

    /// Deeper down, precious names are those of libraries' fixtures, except for a database in a scratch folder.
    fn precious_among_output(&self, start: &Path, listed_as: &Path) -> Known<Vec<PathBuf>> {
        let depth = if names::is_scratch_folder(listed_as) { usize::MAX } else { 1 };
        let pruned = Filter::Name("cache*".into());
        let mut found =
            self.search(start, &Search { depths: 0..=depth, pruned, ..Search::new(".", Filter::Maybe) })?;
        let is_near = |file: &Path| file == start || file.parent() == Some(start);
        found.retain(|file| names::is_database(file) || (is_near(file) && names::may_be_secret(file)));
        Ok(found)
    }

    /// The files at or below `start`, less those that tools make again.
    fn work_in(&self, start: &Path, listed_as: &Path, state: State) -> Known<Vec<Work>> {
        let is_cache = || start.join("pyvenv.cfg").exists() || start.join("CACHEDIR.TAG").exists();
        let mut files = match self.presence(start) {
            Presence::Folder if start.is_symlink() || is_cache() => Vec::new(),
            Presence::Folder if names::is_output_file(start) => self.precious_among_output(start, start)?,
            _ if names::is_output(start) => Vec::new(),
            _ => self.files_below(start)?,
        };
        files.retain(|file| !names::is_output_file(file));
        let kept = files
            .into_iter()
            .filter(|file| !(self.holds_nothing(file) || (state == State::Ignored && is_program(file))));
        Ok(kept.map(|path| Work { path, state, listed_as: listed_as.into() }).collect())
    }
}

/// Whether a file is a compiled program, which often has no telling name.
fn is_program(file: &Path) -> bool {
    let mut magic = [0; 4];
    let read = |mut file: std::fs::File| std::io::Read::read_exact(&mut file, &mut magic);
    file.extension().is_none()
        && std::fs::File::open(file).and_then(read).is_ok()
        && matches!(&magic, b"\x7fELF" | b"\xcf\xfa\xed\xfe")
}
