//! The files that an effect is aimed at, and the place where they are.

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use crate::plumbing::system;

/// Stands for text that cannot be known. No real argument can hold a NUL.
pub const HOLE: char = '\0';

/// Some files: a path, and which files at or below it are meant. `src/*.py` is the path `src` with the glob `*.py`.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// The part that is known to the letter. It is absolute unless its start is unknown, and then empty.
    pub path: PathBuf,
    pub pick: Pick,
    pub place: Place,
}

/// Which files at or below a target's path are meant.
#[derive(Clone, Debug, PartialEq)]
pub enum Pick {
    Itself,
    /// Those that match this relative pattern, in which a hole may stand for anything.
    Glob(String),
    Found(Rc<Search>),
}

/// The machine or container that a file is on. Facts about this disk say nothing about any other place.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Place {
    #[default]
    Here,
    /// Another machine, or a pod on a cluster.
    Remote,
    /// A container that was already running.
    Container,
    /// A container that the call starts, of which only the mounts outlive it. Each mount is a path inside, and the
    /// files outside that it shows.
    Throwaway(Rc<[(PathBuf, Target)]>),
}

/// What `find` and its kin select below a folder.
#[derive(Clone, Debug, PartialEq)]
pub struct Search {
    /// The folder as it was written, with which the paths that `Filter::Path` sees begin.
    pub start: String,
    pub depths: std::ops::RangeInclusive<usize>,
    pub filter: Filter,
    /// Folders that are not entered.
    pub pruned: Filter,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    Name(String),
    NameInAnyCase(String),
    Path(String),
    Folder,
    Link,
    Empty,
    Untracked,
    Ignored,
    Unmerged,
    /// A test that is not worked out, such as a file's age.
    Maybe,
}

impl Target {
    pub fn local(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), pick: Pick::Itself, place: Place::Here }
    }

    /// A path below a mount is the mounted file.
    pub(super) fn out_of_container(self) -> Self {
        let Place::Throwaway(mounts) = &self.place else { return self };
        let path = tidy(&self.path);
        let mounted =
            mounts.iter().filter_map(|(inside, from)| Some((path.strip_prefix(inside).ok()?, from)));
        match mounted.min_by_key(|(rest, _)| rest.as_os_str().len()) {
            Some((rest, from)) if from.pick == Pick::Itself => {
                Self { path: from.path.join(rest), pick: self.pick, place: from.place.clone() }
            }
            Some((_, from)) => from.clone(),
            None => self,
        }
    }

    /// The path, if it is one file on this disk.
    pub fn exact(&self) -> Option<&Path> {
        (self.place == Place::Here && self.pick == Pick::Itself).then_some(&self.path)
    }

    pub fn is_known(&self) -> bool {
        !matches!(&self.pick, Pick::Glob(pattern) if pattern.contains(HOLE))
    }

    /// The path with its pattern, if it has one, and without `..`.
    pub fn spelled(&self) -> PathBuf {
        match &self.pick {
            Pick::Glob(pattern) => tidy(&self.path.join(pattern)),
            _ => tidy(&self.path),
        }
    }

    /// The same as text with forward slashes.
    pub fn spelled_text(&self) -> String {
        system::text_of(&self.spelled()).into()
    }

    /// Where this file would be after being put into `folder`.
    pub fn inside(&self, folder: &Self) -> Self {
        let name =
            self.spelled().file_name().map(|name| name.to_string_lossy().into_owned()).unwrap_or_default();
        match (&folder.pick, &self.pick) {
            (Pick::Itself, Pick::Itself) => Self { path: folder.path.join(name), ..folder.clone() },
            (Pick::Itself, Pick::Glob(_)) => folder.picking(Pick::Glob(name)),
            (Pick::Glob(pattern), _) => folder.picking(Pick::Glob(format!("{pattern}/{name}"))),
            _ => folder.picking(Pick::Glob(HOLE.into())),
        }
    }

    /// What a search finds below this folder. Below a glob, that may be anything.
    pub fn searched(&self, search: Search) -> Self {
        let search = match &self.pick {
            Pick::Itself => search,
            Pick::Glob(pattern) if self.is_known() && !pattern.contains('/') => {
                let below =
                    Filter::Any([format!("./{pattern}"), format!("./{pattern}/*")].map(Filter::Path).into());
                Search::new(".", Filter::All(vec![below, search.filter]))
            }
            Pick::Glob(pattern) => {
                let name = match search.names().as_slice() {
                    [name] => name,
                    _ => "*",
                };
                return self.picking(Pick::Glob(format!("{pattern}/**/{name}")));
            }
            Pick::Found(_) => Search::new(".", Filter::All(vec![Filter::Maybe, search.filter])),
        };
        self.picking(Pick::Found(Rc::new(search)))
    }

    /// The same path with another pick.
    pub fn picking(&self, pick: Pick) -> Self {
        Self { pick, ..self.clone() }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.spelled().display())?;
        if matches!(self.pick, Pick::Found(_)) {
            f.write_str(" (what a search finds)")?;
        }
        if self.place != Place::Here {
            f.write_str(if self.place == Place::Remote { " on another machine" } else { " in a container" })?;
        }
        Ok(())
    }
}

impl Search {
    pub fn new(start: &str, filter: Filter) -> Self {
        Self { start: start.into(), depths: 1..=usize::MAX, filter, pruned: Filter::Any(Vec::new()) }
    }

    /// The names that it asks for, if it asks by name.
    pub fn names(&self) -> Vec<&str> {
        let mut open = vec![&self.filter];
        let mut names = Vec::new();
        while let Some(filter) = open.pop() {
            match filter {
                Filter::All(filters) | Filter::Any(filters) => open.extend(filters),
                Filter::Name(name) | Filter::NameInAnyCase(name) | Filter::Path(name) => {
                    names.push(name.as_str())
                }
                _ => {}
            }
        }
        names
    }
}

impl Filter {
    /// Whether everything that the filter selects has a name of which `holds` is true.
    pub fn needs_name(&self, holds: &dyn Fn(&str) -> bool) -> bool {
        match self {
            Self::All(filters) => filters.iter().any(|filter| filter.needs_name(holds)),
            Self::Any(filters) => filters.iter().all(|filter| filter.needs_name(holds)),
            Self::Name(name) | Self::NameInAnyCase(name) | Self::Path(name) => holds(name),
            _ => false,
        }
    }
}

/// The path without `.` and `..`, worked out from its text alone.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::ParentDir if tidy.file_name().is_some_and(|name| name != "\0") => drop(tidy.pop()),
            Component::ParentDir if tidy.parent().is_none() && tidy.has_root() => {}
            Component::CurDir => {}
            other => tidy.push(other),
        }
    }
    tidy
}
