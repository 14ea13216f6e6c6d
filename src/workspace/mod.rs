//! Facts about the disk and git, fetched only when something asks for them. A call whose folder is
//! missing or gone gets none, and so the same verdict on every machine.

mod ahead;
mod commits;
pub mod databases;
mod filters;
mod git;
mod history;
mod line_ends;
mod lossy_filters;
mod names;
mod objects;
mod outgoing;
mod output;
mod output_names;
mod patches;
pub mod porcelain;
mod refs;
mod repair;
mod running;
mod search;
mod spelling;
mod state;
mod status;
mod targets;
mod unknown;
mod walk;
mod windows_zones;
mod work;
mod zones;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::plumbing::{Machine, deadline::Stage, system, text};
use crate::vocabulary::{Script, tidy};
pub use commits::StashedFile;
pub use databases::is_database;
pub use git::{Repository, linked_folder, store_of, worktrees_of};
pub use history::{Commit, Operation, Refs, SPARSE_FILES, Stash, TreeChange};
pub use names::{in_git_store, is_named_for_production, is_named_for_tests, is_secret_folder, may_be_secret};
pub use output::{FolderKind, Surroundings, Tracking};
pub use output_names::{has_tool_folder_name, in_cache, is_lock_file, is_output, is_throwaway};
pub use patches::Addition;
pub use refs::short_name;
pub use state::{Concern, State, Work};
pub use unknown::{Known, Unknown, all_known};
pub use zones::{Zone, is_system_folder, project_root, zone_elsewhere};

/// Stands in for a project that is not known. Nothing exists below it.
pub const NO_PROJECT: &str = "/home/sekisho-nobody/project";

/// How long a person's own command may take to find things out.
const PERSONS_PATIENCE: Duration = Duration::from_secs(3_600);
const MAX_SCRIPT: u64 = 256 << 10;

/// Tells what the user or the host has made of a path: a part of the project, or a temp folder.
type DeclaredZone<'a> = Rc<dyn Fn(&Path) -> Option<Zone> + 'a>;

pub struct Workspace<'a> {
    machine: &'a Machine,
    /// Where the call starts, and where the host did.
    start: PathBuf,
    origin: PathBuf,
    has_facts: bool,
    deadline: Instant,
    /// A search that meets more entries than this has no answer.
    max_entries: Cell<usize>,
    declared_zone: DeclaredZone<'a>,
    real_home: OnceCell<PathBuf>,
    project: OnceCell<Option<PathBuf>>,
    /// What `readlink` said of each path.
    links: RefCell<BTreeMap<OsString, Result<PathBuf, ErrorKind>>>,
    repositories: RefCell<BTreeMap<PathBuf, Option<Rc<Repository>>>>,
    /// Whether each is committed.
    scripts: RefCell<BTreeMap<Rc<Script>, bool>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Absent,
    File,
    Folder,
    Unknown,
}

/// A path that does not exist, with its folder spelled as the disk has it. On Windows `DOCUME~1` is `Documents`.
fn with_real_folder(path: PathBuf) -> PathBuf {
    let real = || Some(system::real_path(path.parent()?).ok()?.join(path.file_name()?));
    system::IGNORES_CASE.then(real).flatten().unwrap_or(path)
}

pub fn may_be_precious(path: &Path) -> bool {
    is_database(path) || may_be_secret(path)
}

impl<'a> Workspace<'a> {
    pub fn new(machine: &'a Machine, cwd: Option<&Path>, origin: Option<&Path>) -> Self {
        let [cwd, origin] =
            [cwd, origin].map(|folder| folder.and_then(|folder| std::path::absolute(folder).ok()));
        let start = tidy(cwd.as_deref().or(origin.as_deref()).unwrap_or(Path::new(NO_PROJECT)));
        Self {
            machine,
            has_facts: cwd.is_some_and(|cwd| cwd.is_dir()),
            origin: origin.map_or_else(|| start.clone(), |origin| tidy(&origin)),
            start,
            deadline: Stage::Facts.end(),
            max_entries: Cell::new(400_000),
            declared_zone: Rc::new(|_| None),
            real_home: OnceCell::new(),
            project: OnceCell::new(),
            links: RefCell::default(),
            repositories: RefCell::default(),
            scripts: RefCell::default(),
        }
    }

    pub fn with_declared_zones(self, declared_zone: impl Fn(&Path) -> Option<Zone> + 'a) -> Self {
        Self { declared_zone: Rc::new(declared_zone), ..self }
    }

    /// For a person, who can wait.
    pub fn patient(self) -> Self {
        Self { deadline: Instant::now() + PERSONS_PATIENCE, ..self }
    }

    /// Looks for something with fewer entries to a search than usual.
    pub fn limited<T>(&self, max_entries: usize, look: impl FnOnce() -> T) -> T {
        let usual = self.max_entries.replace(max_entries);
        let found = look();
        self.max_entries.set(usual);
        found
    }

    /// When a stage of the work must end. A person's own command has far longer than the hook.
    pub fn end_of(&self, stage: Stage) -> Instant {
        self.deadline + stage.span().saturating_sub(Stage::Facts.span())
    }

    /// The same places, with nothing remembered of the disk or of git.
    pub fn afresh(&self) -> Self {
        let fresh = Self::new(self.machine, Some(&self.start), Some(&self.origin));
        let declared_zone = Rc::clone(&self.declared_zone);
        Self { has_facts: self.has_facts, deadline: self.deadline, declared_zone, ..fresh }
    }

    pub fn machine(&self) -> &Machine {
        self.machine
    }

    pub fn has_facts(&self) -> bool {
        self.has_facts
    }

    pub fn start(&self) -> &Path {
        &self.start
    }

    pub fn home(&self) -> &Path {
        &self.machine.home
    }

    pub fn real_home(&self) -> &Path {
        self.real_home.get_or_init(|| self.resolve(self.home()))
    }

    /// `$TMPDIR`, if it names a temp folder. No variable makes another folder one.
    pub fn named_temp(&self) -> Option<String> {
        self.machine
            .var("TMPDIR")
            .filter(|folder| self.has_facts && zone_elsewhere(&tidy(Path::new(folder))) == Zone::Temp)
    }

    pub fn in_virtualenv(&self) -> bool {
        self.has_facts && self.machine.var("VIRTUAL_ENV").is_some()
    }

    /// A variable that the host passes on to every call.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.machine.var(name)
    }

    pub fn presence(&self, path: &Path) -> Presence {
        match self.has_facts.then(|| path.metadata()) {
            Some(Ok(metadata)) if metadata.is_dir() => Presence::Folder,
            Some(Ok(_)) => Presence::File,
            Some(Err(error)) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Presence::Absent
            }
            _ => Presence::Unknown,
        }
    }

    /// Whether it is proved that nothing would be lost with this file: it is absent, empty, or no regular file.
    pub fn holds_nothing(&self, path: &Path) -> bool {
        let is_empty = |file: std::fs::Metadata| !file.is_dir() && (file.len() == 0 || !file.is_file());
        self.has_facts
            && path.symlink_metadata().map_or_else(|_| self.presence(path) == Presence::Absent, is_empty)
    }

    pub fn text(&self, path: &Path) -> Option<String> {
        self.has_facts.then(|| text::read_lossy(path).ok())?
    }

    /// The text of a script that an agent may have written, rather than of an installed program.
    pub fn script(&self, path: &Path) -> Option<String> {
        if !self.has_facts || path.metadata().ok()?.len() > MAX_SCRIPT {
            return None;
        }
        let path = self.resolve(path);
        let is_installed = match self.zone(&path) {
            Zone::System => true,
            Zone::Outside => path.iter().any(|part| part.as_encoded_bytes().starts_with(b".")),
            Zone::Project | Zone::Temp => false,
        };
        (!is_installed && !in_cache(&path)).then(|| self.text(&path))?.filter(|text| !text.contains('\0'))
    }

    /// The file that opening a path would reach, whether or not it exists.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        const MAX_LINKS: usize = 40;
        // On Windows, Git Bash's `/usr` is on no drive that is known.
        if !self.has_facts || !path.is_absolute() {
            return tidy(path);
        }
        let mut real = PathBuf::new();
        let mut rest = path.to_path_buf();
        let mut links = 0;
        'links: loop {
            let mut components = rest.components();
            while let Some(component) = components.next() {
                if component == Component::ParentDir {
                    real.pop();
                    continue;
                }
                real.push(component);
                let read = || system::read_link(&real);
                let link = self.links.borrow_mut().entry(real.clone().into()).or_insert_with(read).clone();
                match link {
                    Ok(link) if links < MAX_LINKS => {
                        real.pop();
                        (rest, links) = (link.join(components.as_path()), links + 1);
                        continue 'links;
                    }
                    Err(error) if error != ErrorKind::InvalidInput => {
                        return tidy(&with_real_folder(real).join(components.as_path()));
                    }
                    _ => {}
                }
            }
            // Where names ignore case, only the system knows how they are stored.
            return if system::IGNORES_CASE {
                system::real_path(&real).unwrap_or_else(|_| with_real_folder(real))
            } else {
                tidy(&real)
            };
        }
    }

    /// The same for removing or renaming, which take a link itself unless a slash follows it.
    pub fn resolve_name(&self, path: &Path) -> PathBuf {
        let bytes = path.as_os_str().as_encoded_bytes();
        let is_link =
            self.has_facts && !bytes.ends_with(b"/") && !bytes.ends_with(b"/.") && path.is_symlink();
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if is_link => self.resolve(folder).join(name),
            _ => self.resolve(path),
        }
    }

    pub fn checkout_of(&self, path: &Path) -> Option<PathBuf> {
        Some(self.repository(&self.resolve(path))?.root.clone())
    }

    /// The repository whose checkout holds a resolved path.
    pub fn repository(&self, path: &Path) -> Option<Rc<Repository>> {
        let mut known = self.repositories.borrow_mut();
        path.ancestors().filter(|folder| self.has_facts && folder.has_root()).find_map(|folder| {
            let open = || folder.join(".git").exists().then(|| self.open(folder));
            known.entry(folder.into()).or_insert_with(open).clone()
        })
    }

    /// The repository that git would use in a resolved folder, which may be a bare one.
    pub fn git_in(&self, folder: &Path) -> Option<Rc<Repository>> {
        let is_bare =
            self.has_facts && ["HEAD", "objects", "refs"].iter().all(|name| folder.join(name).exists());
        if is_bare && !folder.ends_with(".git") { Some(self.open(folder)) } else { self.repository(folder) }
    }

    /// The repository that has its checkout at `root`, or is to have it there, with nothing remembered of it.
    pub fn open(&self, root: &Path) -> Rc<Repository> {
        Rc::new(Repository::at(root, self.machine, self.deadline))
    }

    pub fn git_alias(&self, folder: &Path, name: &str) -> Known<Option<String>> {
        let alias = |it: Rc<Repository>| it.look_up(&["config", "--get", &format!("alias.{name}")]);
        self.git_in(&self.resolve(folder)).map_or(Ok(None), alias)
    }

    /// A resolved file as the last commit has it.
    pub fn committed_text(&self, file: &Path) -> Option<String> {
        Some(String::from_utf8_lossy(&self.repository(file)?.file_in("HEAD", file).ok()?).into())
    }

    /// Whether it is proved that a resolved file is just as the last commit has it.
    pub fn is_committed(&self, file: &Path) -> bool {
        self.repository(file).is_some_and(|repository| repository.has_committed(file))
    }

    /// A new dependency in `package.json` leaves its scripts as they were committed.
    pub fn has_committed_script(&self, script: &Rc<Script>) -> bool {
        let Script { file, part } = &**script;
        let has_part = |part: &String| self.committed_text(file).is_some_and(|text| text.contains(part));
        let is_committed = || self.is_committed(file) || part.as_ref().is_some_and(has_part);
        *self.scripts.borrow_mut().entry(Rc::clone(script)).or_insert_with(is_committed)
    }
}
