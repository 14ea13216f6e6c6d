//! Finds a project's secret files without walking the project on every call.
//!
//! Their names are saved in the state folder. A new file gets on that list in one of three ways: its folder is near
//! the top of the project and has a new date, a snapshot comes across it, or the list is old and is made anew.

use std::collections::VecDeque;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use super::{known, local_settings};
use crate::plumbing::{Machine, Names, set_of, state, system, text, time::milliseconds};
use crate::policy::Listed;
use crate::stakes::Worth;
use crate::store::Name;
use crate::workspace::{has_tool_folder_name, is_output, store_of};

/// A list with another version is made anew.
const VERSION: u32 = 3;
/// In milliseconds. The whole project is walked again after this long.
const LIFE: u64 = 10 * 60_000;
/// In milliseconds. A file system dates a change by a clock that may lag this much.
const CLOCK_LAG: u64 = 10;
/// The dates of this many folders are looked at on each call.
const WATCHED: usize = 24;
const MAX_FILES: usize = 100;
/// After one walk, no more files of settings than this are read, and git is asked about no more than this.
const MAX_SETTINGS_READ: usize = 300;
const MAX_SETTINGS_ASKED_ABOUT: usize = 20;
/// A walk takes the shallow folders first, and ends after this long.
const PATIENCE: Duration = Duration::from_millis(700);
/// This many later calls go on with a walk that has not reached every folder.
const MAX_ROUNDS: u8 = 8;
/// These are binary, or hold a private key, which is known by its shape.
const WITHOUT_SETTINGS: Names =
    Names("*.pem *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx id_rsa* id_dsa* id_ecdsa* id_ed25519*");

/// The secret files at and below one folder. It holds no value.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Saved {
    version: u32,
    /// When the whole folder was walked, and when the watched ones were last listed.
    walked_at: u64,
    listed_at: u64,
    files: Vec<Name>,
    watched: Vec<Name>,
    /// The folders that the walk has not reached yet, and how often it has been taken up again.
    unreached: Vec<Name>,
    rounds: u8,
}

#[derive(Clone)]
pub struct List {
    key: String,
    saved: Saved,
    has_changed: bool,
}

/// The list of the project, and those of the checkout in which the call runs and of the main one, if they are others.
pub fn lists(worth: &Worth) -> Vec<List> {
    roots(worth).iter().map(|root| List::current(root, worth)).collect()
}

fn roots(worth: &Worth) -> Vec<PathBuf> {
    let workspace = worth.workspace;
    if !workspace.has_facts() {
        return Vec::new();
    }
    let start = workspace.resolve(workspace.start());
    let project = workspace.project().map(PathBuf::from);
    let is_in_project = project.as_ref().is_some_and(|project| start.starts_with(project));
    let other = (!is_in_project).then(|| workspace.bounds_of(&start).unwrap_or(start));
    // A new worktree has no `.env` of its own, and programs in it often use the main checkout's.
    let main = project
        .as_deref()
        .filter(|it| it.join(".git").is_file())
        .map(store_of)
        .filter(|it| it.ends_with(".git"));
    project.into_iter().chain(other).chain(main.and_then(|it| Some(it.parent()?.into()))).collect()
}

/// Adds a secret file that a snapshot has come across.
pub fn note(file: &Path, worth: &Worth) {
    let Some(root) = roots(worth).into_iter().next() else { return };
    let mut list = List::read(&root, worth);
    if list.saved.version == VERSION && list.add(file) {
        list.has_changed = true;
        list.save_if_changed(worth.workspace.machine());
    }
}

/// The files with a secret's name below a folder, as they are now. Of a huge tree, only the upper levels are listed.
pub fn below(folder: &Path, worth: &Worth) -> Vec<PathBuf> {
    walk(vec![folder.into()], &|_| true, PATIENCE, worth).files
}

/// The secret files with settings in them that lie right in a folder.
pub fn at_top_of(folder: &Path, worth: &Worth) -> Vec<PathBuf> {
    let mut files = walk(vec![folder.into()], &|_| false, PATIENCE, worth).files;
    files.retain(|file| has_settings(file));
    files
}

/// The files of the project and of `~/.ssh` that are named like keys. This takes a walk.
pub fn keys(worth: &Worth) -> Vec<PathBuf> {
    let workspace = worth.workspace;
    let folders = workspace.project().map(PathBuf::from).into_iter().chain([workspace.home().join(".ssh")]);
    let files = folders.flat_map(|folder| below(&folder, worth));
    files.filter(|file| !has_settings(file)).take(MAX_FILES).collect()
}

fn has_settings(file: &Path) -> bool {
    !WITHOUT_SETTINGS.has(&file.file_name().unwrap_or_default().to_string_lossy())
}

impl List {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.saved.files.iter().map(|name| name.0.as_path())
    }

    fn read(root: &Path, worth: &Worth) -> Self {
        let patterns = Vec::from_iter(worth.profile.list(Listed::Secret).iter().map(|it| &it.value));
        let key = text::digest(format!("{root:?} {patterns:?}"));
        Self::with_key(key, worth.workspace.machine())
    }

    fn with_key(key: String, machine: &Machine) -> Self {
        let bytes = std::fs::read(folder(machine).join(&key)).unwrap_or_default();
        let saved = postcard::from_bytes(&bytes).ok().filter(|it: &Saved| it.version == VERSION);
        Self { key, saved: saved.unwrap_or_default(), has_changed: false }
    }

    fn current(root: &Path, worth: &Worth) -> Self {
        let list = Self::read(root, worth);
        // The first walk has no earlier list to fall back on.
        let patience = if list.saved.version == VERSION { PATIENCE } else { 2 * PATIENCE };
        list.updated(root, patience, worth)
    }

    fn updated(self, root: &Path, patience: Duration, worth: &Worth) -> Self {
        let mut list = self;
        let now = milliseconds(SystemTime::now());
        let Saved { walked_at, listed_at, .. } = list.saved;
        let has_changed = |folder: &Path| {
            let date = |it| (system::changed(&it) / 1_000_000).unsigned_abs();
            folder.metadata().is_ok_and(|it| date(it) + CLOCK_LAG >= listed_at)
        };
        let walked = if (walked_at..walked_at + LIFE).contains(&now) && listed_at <= now {
            let changed =
                Vec::from_iter(list.saved.watched.iter().map(|it| it.0.clone()).filter(|it| has_changed(it)));
            let unreached = set_of(list.saved.unreached.drain(..).map(|it| it.0));
            if changed.is_empty() && unreached.is_empty() {
                return list;
            }
            list.saved.rounds += u8::from(!unreached.is_empty());
            let enters =
                |folder: &Path| folder.ancestors().any(|it| unreached.contains(it)) || has_changed(folder);
            walk(changed.into_iter().chain(unreached.iter().cloned()).collect(), &enters, patience, worth)
        } else {
            list.saved =
                Saved { version: VERSION, walked_at: now, files: list.saved.files, ..Saved::default() };
            // Below the home or `/tmp` lie other people's projects.
            let is_project = worth.workspace.vital(root).is_none() || worth.workspace.project() == Some(root);
            walk(vec![root.into()], &|_| is_project, patience, worth)
        };

        if list.saved.rounds < MAX_ROUNDS {
            list.saved.unreached = walked.unreached.into_iter().map(Name).collect();
        }
        list.saved.listed_at = now;
        list.saved.files.retain(|file| file.0.exists());
        walked.files.iter().for_each(|file| _ = list.add(file));
        let unlisted = walked.settings.iter().filter(|file| list.files().all(|known| known != *file));
        let with_secrets =
            unlisted.take(MAX_SETTINGS_READ).filter(|file| !known::in_file(file, worth).is_empty());
        for file in Vec::from_iter(with_secrets.take(MAX_SETTINGS_ASKED_ABOUT)) {
            if local_settings::is_kept_from_git(file, worth) {
                list.add(file);
            }
        }
        for folder in walked.folders.into_iter().map(Name) {
            if list.saved.watched.len() < WATCHED && !list.saved.watched.contains(&folder) {
                list.saved.watched.push(folder);
            }
        }
        Self { has_changed: true, ..list }
    }

    /// Says whether the file is new to the list.
    fn add(&mut self, file: &Path) -> bool {
        let is_wanted = self.saved.files.len() < MAX_FILES
            && has_settings(file)
            && self.files().all(|known| known != file);
        if is_wanted {
            self.saved.files.push(Name(file.into()));
        }
        is_wanted
    }

    /// A list that cannot be saved is made again by the next call.
    pub fn save_if_changed(&self, machine: &Machine) {
        let save = || {
            // Since this list was read, a snapshot or another call may have added a file to the saved one.
            let latest = Self::with_key(self.key.clone(), machine);
            let mut merged = self.clone();
            latest.files().filter(|file| file.exists()).for_each(|file| _ = merged.add(file));

            let folder = folder(machine);
            state::make_folder(&folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
            draft.write_all(&postcard::to_allocvec(&merged.saved).unwrap_or_default())?;
            draft.persist(folder.join(&self.key)).map_err(std::io::Error::from)
        };
        if self.has_changed {
            let _ = save();
        }
    }
}

fn folder(machine: &Machine) -> PathBuf {
    machine.state().join("secret-files")
}

#[derive(Default)]
struct Walked {
    files: Vec<PathBuf>,
    /// The other files that are named like settings.
    settings: Vec<PathBuf>,
    /// The first folders that were listed.
    folders: Vec<PathBuf>,
    /// Those that there was no time for.
    unreached: Vec<PathBuf>,
}

/// Lists some folders, and those below them that it `enters`. The folders that tools fill are left out.
fn walk(start: Vec<PathBuf>, enters: &dyn Fn(&Path) -> bool, patience: Duration, worth: &Worth) -> Walked {
    let until = Instant::now() + patience;
    let first = set_of(start.iter().cloned());
    let mut waiting = VecDeque::from(start);
    let mut walked = Walked::default();
    while let Some(folder) = waiting.pop_front() {
        // A build copies settings that are committed, and so no secrets, into a folder that git ignores.
        let inside = worth.workspace.project().and_then(|project| folder.strip_prefix(project).ok());
        let may_have_settings =
            !inside.is_some_and(|it| it.iter().any(|name| is_filled_by_tools(name.as_ref())));
        // A folder that has been begun is finished, unless it is huge.
        let entries = folder.read_dir().into_iter().flatten().flatten();
        for entry in entries.take_while(|_| Instant::now() < until + PATIENCE) {
            let path = entry.path();
            if !entry.file_type().is_ok_and(|it| it.is_dir()) {
                if worth.has_secret_name(&path) {
                    walked.files.push(path);
                } else if may_have_settings && local_settings::has_settings_name(&path) {
                    walked.settings.push(path);
                }
                continue;
            }
            let is_tools = entry.file_name() == ".git" || has_tool_folder_name(&path);
            if !is_tools && !first.contains(&path) && enters(&path) && !is_marked_as_tools(&path) {
                waiting.push_back(path);
            }
        }
        if walked.folders.len() < WATCHED {
            walked.folders.push(folder);
        }
        if Instant::now() >= until {
            break;
        }
    }
    Walked { unreached: waiting.into(), ..walked }
}

fn is_filled_by_tools(name: &Path) -> bool {
    is_output(name) || Names("vendor deps bin obj out tmp").has(&name.to_string_lossy())
}

fn is_marked_as_tools(folder: &Path) -> bool {
    ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|marker| folder.join(marker).exists())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::Policy;
    use crate::vocabulary::Actor;
    use crate::workspace::Workspace;

    #[test]
    fn later_calls_go_on_where_a_walk_ran_out_of_time() {
        let home = tempfile::tempdir().unwrap();
        let machine = Machine::at(&home.path().canonicalize().unwrap());
        let project = machine.home.join("shop");
        let secret = project.join("services/mail/.env");
        std::fs::create_dir_all(secret.parent().unwrap()).unwrap();
        std::fs::write(&secret, "").unwrap();
        // Folders that have just changed would be listed again anyway.
        std::thread::sleep(Duration::from_millis(3 * CLOCK_LAG));
        let workspace = Workspace::new(&machine, Some(&project), Some(&project));
        let policy = Policy::load(&machine, None);
        let actor = Actor::default();
        let profile = policy.profile(&actor);
        let worth = Worth { workspace: &workspace, profile: &profile, host_secrets: &[], plans: &[] };

        // Without any patience, each call lists one folder.
        let is_known_to_next_call = || {
            let list = List::read(&project, &worth).updated(&project, Duration::ZERO, &worth);
            list.save_if_changed(&machine);
            list.files().any(|file| file == secret)
        };
        assert_eq!([(); 3].map(|()| is_known_to_next_call()), [false, false, true]);
    }
}
