//! The files at or below a path that exist nowhere else.

use std::path::{Path, PathBuf};

use super::{Presence, Repository, Workspace, names};
use crate::target::{Filter, Search};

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
}

#[derive(Clone, Debug)]
pub struct Work {
    pub path: PathBuf,
    pub state: State,
    /// The file itself, or the folder that git lists in its place.
    pub listed_as: PathBuf,
}

impl Work {
    pub fn untracked(path: &Path) -> Self {
        Self { path: path.into(), state: State::Untracked, listed_as: path.into() }
    }
}

impl Workspace<'_> {
    /// All that is not a folder at or below a path, outside caches.
    pub fn files_below(&self, path: &Path) -> Option<Vec<PathBuf>> {
        let search =
            Search { depths: 0..=usize::MAX, ..Search::new(".", Filter::Not(Box::new(Filter::Folder))) };
        self.has_facts.then(|| self.search(path, &search))?
    }

    /// What deleting a resolved path would lose, or nothing if that cannot be known.
    pub fn work_at(&self, path: &Path) -> Option<Vec<Work>> {
        let Some(repository) = self.repository(path).filter(|it| !self.real_home().starts_with(&it.root))
        else {
            let root = self.project().filter(|project| path.starts_with(project)).or(path.parent())?;
            return self.files(root, path, path, State::Untracked);
        };
        if path.strip_prefix(&repository.root).is_ok_and(names::in_cache) {
            return Some(Vec::new());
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
            work.push(Work { path: store.clone(), state: State::Unpushed, listed_as: store });
        }
        Some(work)
    }

    /// The files at or below `path` that differ from the last commit in a wanted way, less what tools make again.
    pub fn uncommitted(
        &self,
        repository: &Repository,
        path: &Path,
        wanted: impl Fn(State) -> bool,
    ) -> Option<Vec<Work>> {
        let entries = &repository.status()?.entries;
        let above = path.ancestors().skip(1).filter_map(|folder| entries.get_key_value(folder));
        let below = entries.range(path.to_path_buf()..).take_while(|(entry, _)| entry.starts_with(path));
        let mut work = Vec::new();
        for (entry, &state) in above.chain(below).filter(|(_, state)| wanted(**state)) {
            let relative = entry.strip_prefix(&repository.root).ok()?;
            let start = if path.starts_with(entry) { path } else { entry };
            match state {
                State::Staged | State::Changed => {
                    work.push(Work { path: entry.clone(), state, listed_as: entry.clone() })
                }
                State::Ignored
                    if names::in_output(relative, true)
                        && !names::is_database(entry)
                        && !names::may_be_secret(entry) => {}
                _ => work.extend(self.files(entry.parent()?, start, entry, state)?),
            }
        }
        Some(work)
    }

    /// The files at or below `start`, less those with a name after `root` that marks output.
    fn files(&self, root: &Path, start: &Path, listed_as: &Path, state: State) -> Option<Vec<Work>> {
        let is_output = |path: &Path| path.strip_prefix(root).is_ok_and(|rest| names::in_output(rest, false));
        let is_virtualenv = || start.join("pyvenv.cfg").exists() || start.join("CACHEDIR.TAG").exists();
        let files = match self.presence(start) {
            _ if is_output(start) && !names::may_be_secret(start) => Vec::new(),
            Presence::Unknown => return None,
            Presence::Folder if start.is_symlink() || is_virtualenv() => Vec::new(),
            Presence::Folder => {
                self.files_below(start)?.into_iter().filter(|file| !is_output(file)).collect()
            }
            Presence::File | Presence::Absent => vec![start.into()],
        };
        let kept = files
            .into_iter()
            .filter(|file| !(self.holds_nothing(file) || (state == State::Ignored && is_program(file))));
        Some(kept.map(|path| Work { path, state, listed_as: listed_as.into() }).collect())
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
