//! Lists the files of one checkout or folder that belong in its snapshot, folder by folder.
//!
//! Most folders are as the previous snapshot has them. That shows from a hash of their files' names and dates,
//! and then nothing else is done for them.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use super::allowance::{SMALL, Want};
use super::keeper::{Keeper, left_out};
use crate::plumbing::system::{self, FileFacts, bytes_of};
use crate::plumbing::{deadline::Stage, sort_by};
use crate::policy::Listed;
use crate::store::{Folder, FolderFile, List, Name, OpenSnapshot, Reason, Role, Stamp, Version};
use crate::workspace::databases::{DatabaseFolder, database_of};
use crate::workspace::{
    Concern, FolderKind, Surroundings, Tracking, Zone, in_cache, is_lock_file, is_output,
};

const SEPARATOR: u8 = std::path::MAIN_SEPARATOR as u8;
/// One call looks at no more files than this, which bounds its time and its memory. Small folders go on
/// a little further, so that a large data set cannot hide the notes beside it.
const MAX_FILES: usize = 120_000;
const SMALL_FOLDER: usize = 500;
const MAX_FILES_IN_SMALL_FOLDERS: usize = 20_000;
const MAX_GAPS: usize = 50;
/// A data set may consist of links. Only this many are followed.
const MAX_LINKS: usize = 200;

/// How a file comes to be listed.
#[derive(Clone, Copy, Hash, PartialEq, Eq)]
pub enum Source {
    /// Git tracks it, and it has changed.
    Tracked,
    Untracked,
    Ignored,
    /// It lies in a folder that is walked.
    Walked,
    /// It is work wherever it lies, as a file of Git LFS is, or one that the policy calls precious.
    Precious,
    /// A link with the name of a secret leads to it.
    LinkedSecret,
}

/// What is the same for all places of one snapshot.
pub struct Pass {
    /// At a turn's start, folders of output are searched deeper, and what did not fit is tried again.
    pub is_thorough: bool,
    /// A hash of the policy's limits and lists.
    policy: u64,
    files_met: Cell<usize>,
}

pub struct Listing {
    pub folders: Vec<ListedFolder>,
    pub gaps: Vec<(Name, Version)>,
    pub nested: Vec<PathBuf>,
}

pub struct ListedFolder {
    pub folder: Folder,
    /// Nothing if the folder is as the previous snapshot has it.
    pub files: Option<Vec<FolderFile>>,
    pub unread: Vec<Unread>,
}

/// A file that has to be read, by its place in its folder's `files`.
#[derive(Clone, Copy)]
pub struct Unread {
    pub place: u32,
    pub is_tracked: bool,
    pub is_urgent: bool,
    pub has_earlier_version: bool,
}

/// A folder that is still to be looked at.
#[derive(Default)]
struct Job {
    walk: Option<Walk>,
    /// The files that git lists by their names.
    listed: Vec<(Name, Source)>,
}

/// All entries of a folder are to be listed.
#[derive(Clone)]
struct Walk {
    /// The surroundings of the folder itself or, if they are `is_inside`, of what is in it.
    around: Surroundings,
    is_inside: bool,
    /// How many more entries may be looked at in the folder of output that this one lies in.
    budget: Option<Rc<Cell<usize>>>,
}

struct Entry {
    name: Name,
    source: Source,
    stamp: Stamp,
    mode: u16,
}

pub struct Lister<'a, 'k> {
    keeper: &'a mut Keeper<'k>,
    pass: &'a Pass,
    root: &'a Path,
    /// The previous snapshot, and when it was taken.
    previous: &'a OpenSnapshot<'a>,
    previous_time: u64,
    /// By their depths and paths, so that the shallowest come first, and each before the folders in it.
    jobs: BTreeMap<(usize, Vec<u8>), Job>,
    /// Git lists these apart from the untracked folders around them, whose walks must pass them over.
    ignored_tool_folders: HashSet<PathBuf>,
    links_followed: usize,
    listing: Listing,
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Pass {
    pub fn new(keeper: &Keeper, is_thorough: bool) -> Self {
        let limits = keeper.allowance.limits;
        let profile = keeper.worth.profile;
        let lists = [Listed::Secret, Listed::NotSecret, Listed::Precious, Listed::Disposable];
        let patterns = lists.map(|list| Vec::from_iter(profile.list(list).iter().map(|it| &it.value)));
        let policy =
            hash((limits.secrets, limits.max_file, limits.max_total, keeper.store.key_id(), patterns));
        Self { is_thorough, policy, files_met: Cell::new(0) }
    }

    /// How many entries of the next folder may be looked at.
    fn room(&self) -> usize {
        match MAX_FILES.checked_sub(self.files_met.get()) {
            Some(left) => left.max(SMALL_FOLDER),
            None if self.files_met.get() < MAX_FILES + MAX_FILES_IN_SMALL_FOLDERS => SMALL_FOLDER,
            None => 0,
        }
    }

    /// How many entries are looked at in a folder of output, with those below it. Nothing if work is expected there.
    fn budget(&self, around: Surroundings, is_first_snapshot: bool) -> Option<usize> {
        match around.kind {
            FolderKind::Tool => Some(500),
            FolderKind::Build | FolderKind::Generated if !around.expects_work => {
                Some(if self.is_thorough || is_first_snapshot { 50_000 } else { 2_000 })
            }
            _ => None,
        }
    }
}

impl Entry {
    /// Nothing for what is neither a file nor a link, and for the index of SQLite's log, which SQLite makes again.
    fn new(folder: &Path, name: Name, source: Source, file: FileFacts) -> Option<Self> {
        let is_index = bytes_of(&name).ends_with(b"-shm") && database_of(&folder.join(&*name)).is_some();
        let is_wanted = file.is_file_or_link && !is_index;
        is_wanted.then(|| Self { name, source, stamp: Stamp::to_compare(file), mode: file.mode })
    }
}

impl<'a, 'k> Lister<'a, 'k> {
    pub fn new(
        keeper: &'a mut Keeper<'k>,
        pass: &'a Pass,
        previous: &'a OpenSnapshot<'a>,
        previous_time: u64,
    ) -> Self {
        let listing = Listing { folders: Vec::new(), gaps: Vec::new(), nested: Vec::new() };
        let root = &previous.root;
        Self {
            keeper,
            pass,
            root,
            previous,
            previous_time,
            jobs: BTreeMap::new(),
            ignored_tool_folders: HashSet::new(),
            links_followed: 0,
            listing,
        }
    }

    fn job(&mut self, relative: &[u8]) -> &mut Job {
        let depth =
            relative.iter().filter(|&&byte| byte == SEPARATOR).count() + usize::from(!relative.is_empty());
        self.jobs.entry((depth, relative.into())).or_default()
    }

    fn relative<'p>(&self, path: &'p Path) -> &'p [u8] {
        match bytes_of(path).strip_prefix(bytes_of(self.root)) {
            Some([]) => &[],
            Some([SEPARATOR, rest @ ..]) => rest,
            _ => bytes_of(path),
        }
    }

    pub fn add_file(&mut self, path: &Path, source: Source) {
        let relative = self.relative(path);
        let (folder, name) = match relative.iter().rposition(|&byte| byte == SEPARATOR) {
            Some(slash) => (&relative[..slash.max(1)], &relative[slash + 1..]),
            None => (&[][..], relative),
        };
        self.job(folder).listed.push((system::path_of(name).into(), source));
    }

    /// Adds a folder that git lists as a whole.
    pub fn add_listed_folder(&mut self, path: &Path, tracking: Tracking) {
        // This spares a look at each `__pycache__`.
        if Surroundings::ordinary(tracking).inside_with(path, &|_| false).is_left_out() {
            self.ignored_tool_folders.insert(path.into());
            return;
        }
        let around = match tracking {
            Tracking::Ignored => Surroundings::of_ignored(self.root, path),
            _ => Surroundings::ordinary(tracking),
        };
        self.add_walk(path, around.inside_listed(path));
    }

    /// Adds a folder whose contents have these surroundings.
    pub fn add_walk(&mut self, path: &Path, inside: Surroundings) {
        if inside.is_left_out() {
            self.ignored_tool_folders.insert(path.into());
        } else {
            let budget =
                self.pass.budget(inside, self.previous_time == 0).map(|budget| Rc::new(Cell::new(budget)));
            let relative = self.relative(path);
            self.job(relative).walk = Some(Walk { around: inside, is_inside: true, budget });
        }
    }

    pub fn add_checkout(&mut self, root: &Path) {
        if root != self.root && !self.listing.nested.iter().any(|known| known == root) {
            self.listing.nested.push(root.into());
        }
    }

    /// Adds what a link leads to, if that is somebody's work outside this place, as with `data -> ../datasets`.
    pub fn follow_link(&mut self, link: &Path) {
        self.links_followed += 1;
        let worth = self.keeper.worth;
        let workspace = self.keeper.worth.workspace;
        let Some(target) = (self.links_followed <= MAX_LINKS).then(|| system::real_path(link).ok()).flatten()
        else {
            return;
        };
        let is_ours = target.starts_with(self.root) || self.root.starts_with(&target);
        if is_ours || is_output(link) || in_cache(&target) || workspace.vital(&target).is_some() {
            return;
        }
        let is_installed =
            matches!(workspace.zone(&target), Zone::System | Zone::Temp) || worth.is_in_store(&target);
        // Tools keep what they have installed in folders such as `~/.nvm`.
        let in_home = target.strip_prefix(workspace.real_home());
        let is_hidden = in_home.is_ok_and(|rest| bytes_of(rest).starts_with(b"."));
        match workspace.checkout(&target) {
            _ if is_installed || (is_hidden && target.is_dir()) => {}
            Some(checkout) if !is_hidden => self.add_checkout(&checkout.root),
            _ if target.is_dir() => self.add_walk(&target, Surroundings::ordinary(Tracking::OutsideGit)),
            _ if worth.may_hold_secrets(link) => self.add_file(&target, Source::LinkedSecret),
            _ => self.add_file(&target, Source::Precious),
        }
    }

    pub fn run(mut self) -> Listing {
        while let Some(((_, relative), job)) = self.jobs.pop_first() {
            self.look_at(system::path_of(&relative), job);
        }
        let folders = &mut self.listing.folders;
        sort_by(folders, |a, b| bytes_of(&a.folder.path).cmp(bytes_of(&b.folder.path)));
        folders.dedup_by(|a, b| a.folder.path == b.folder.path);
        self.listing
    }

    fn look_at(&mut self, relative: &Path, Job { walk, mut listed }: Job) {
        let path = self.previous.absolute(relative);
        let is_late = Instant::now() > self.keeper.worth.workspace.end_of(Stage::Listing);
        // What git names costs little, and matters most.
        if is_late && walk.is_some() {
            return self.leave_unlisted(relative, Reason::NoTime);
        }
        sort_by(&mut listed, |a, b| bytes_of(&a.0).cmp(bytes_of(&b.0)));
        listed.dedup_by(|a, b| a.0 == b.0);
        let mut entries = Vec::with_capacity(listed.len());
        let inside = walk.and_then(|walk| self.walk(relative, &path, walk, &listed, &mut entries));

        let mut file = path.clone();
        let room = self.pass.room();
        if listed.len() > room {
            let mut others = 0;
            listed.retain(|(_, source)| {
                others += usize::from(*source != Source::Tracked);
                *source == Source::Tracked || others <= room
            });
            (others > room).then(|| self.note_gap(relative, Reason::TooManyFiles));
        }
        for (name, source) in listed {
            file.push(&*name);
            if let Ok(metadata) = file.symlink_metadata() {
                if metadata.is_symlink() && relative.is_relative() {
                    self.follow_link(&file);
                }
                entries.extend(Entry::new(&path, name, source, (&metadata).into()));
            }
            file.pop();
        }
        if !entries.is_empty() || inside.is_some() {
            self.add_folder(relative, &path, inside, entries);
        }
    }

    /// Lists a folder's entries but for the `listed` ones. Gives the surroundings inside it, unless it is left out.
    fn walk(
        &mut self,
        relative: &Path,
        path: &Path,
        Walk { around, is_inside, budget }: Walk,
        listed: &[(Name, Source)],
        entries: &mut Vec<Entry>,
    ) -> Option<Surroundings> {
        // Work that a deeper search has found in a folder of output stays in sight.
        let has_work = || self.previous.folders_below(path).any(|folder| folder.bytes > 0);
        let left = budget.as_ref().map(|it| it.get()).filter(|_| !has_work()).unwrap_or(usize::MAX);
        if left == 0 {
            return None;
        }
        let room = self.pass.room();
        let mut found = match path.read_dir() {
            Ok(found) => Vec::from_iter(found.flatten().take(left.min(room).saturating_add(1))),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return None;
            }
            Err(_) => {
                budget.is_none().then(|| self.leave_unlisted(relative, Reason::CannotBeListed));
                return None;
            }
        };
        let is_cut_short = found.len() > left.min(room);
        found.truncate(left.min(room));
        let found = Vec::from_iter(found.into_iter().map(|entry| (entry.file_name(), entry)));

        let has = |name: &str| {
            if is_cut_short { path.join(name).exists() } else { found.iter().any(|(it, _)| it == name) }
        };
        let workspace = self.keeper.worth.workspace;
        if path != self.root && has(".git") && workspace.is_checkout(path) {
            self.add_checkout(path);
            return None;
        }
        let inside = if is_inside { around } else { around.inside_with(path, &has) };
        if inside.is_left_out() {
            return None;
        }
        // A folder of another kind has a budget of its own, so that `node_modules` cannot crowd out notes.
        let is_same_kind = (inside.kind, inside.expects_work) == (around.kind, around.expects_work);
        let budget = if is_same_kind {
            budget
        } else {
            self.pass.budget(inside, self.previous_time == 0).map(|it| Rc::new(Cell::new(it)))
        };
        budget.iter().for_each(|budget| budget.set(budget.get().saturating_sub(found.len() + 1)));
        if is_cut_short && budget.is_none() {
            self.note_gap(relative, Reason::TooManyFiles);
        }

        // In the home itself, only the files in plain sight are looked at.
        let is_home = path == workspace.real_home();
        let facts_of = system::facts_of_entries_in(path);
        for (name, entry) in found {
            let is_listed =
                listed.binary_search_by(|(it, _)| bytes_of(it).cmp(name.as_encoded_bytes())).is_ok();
            let Ok(kind) = entry.file_type() else { continue };
            if is_listed
                || name == ".git"
                || (is_home && (!kind.is_file() || name.as_encoded_bytes().starts_with(b".")))
            {
                continue;
            }
            if kind.is_dir() {
                let child = entry.path();
                if !inside.inside_with(&child, &|_| false).is_left_out()
                    && !self.keeper.worth.is_in_store(&child)
                {
                    let walk = Walk { around: inside, is_inside: false, budget: budget.clone() };
                    if !self.ignored_tool_folders.contains(&child) {
                        let relative = self.relative(&child);
                        self.job(relative).walk.get_or_insert(walk);
                    }
                }
                continue;
            }
            if kind.is_symlink() && budget.is_none() && relative.is_relative() {
                self.follow_link(&entry.path());
            }
            entries.extend(
                facts_of(&entry).and_then(|it| Entry::new(path, Name(name.into()), Source::Walked, it)),
            );
        }
        Some(inside)
    }

    fn note_gap(&mut self, relative: &Path, why: Reason) {
        let gaps = &mut self.listing.gaps;
        if gaps.iter().any(|(gap, _)| relative.starts_with(&**gap)) {
            return;
        }
        // Past a few gaps, one stands for all that lies in the same top folder.
        let top = relative.iter().next().filter(|_| gaps.len() >= MAX_GAPS && relative.is_relative());
        gaps.push((top.map_or(relative, Path::new).into(), Version::unlisted(why, Role::Work)));
    }

    /// Notes a gap, and carries over what the previous snapshot had in it.
    fn leave_unlisted(&mut self, relative: &Path, why: Reason) {
        self.note_gap(relative, why);
        let path = self.previous.absolute(relative);
        let earlier = self.previous.folders_below(&path);
        let carried =
            earlier.map(|folder| ListedFolder { folder: folder.clone(), files: None, unread: Vec::new() });
        self.listing.folders.extend(carried);
    }

    fn add_folder(
        &mut self,
        relative: &Path,
        path: &Path,
        inside: Option<Surroundings>,
        mut entries: Vec<Entry>,
    ) {
        self.pass.files_met.set(self.pass.files_met.get() + entries.len() + 1);
        let context = hash((self.pass.policy, inside));
        let sign = |Entry { name, source, stamp, .. }: &Entry| hash((bytes_of(name), source, stamp.signs()));
        let signs = entries.iter().map(sign).fold(context, u64::wrapping_add).max(1);
        let mode = path.metadata().map_or(0o755, |it| system::mode(&it));

        let earlier = self.previous.place_of(relative).ok().map(|place| &self.previous.folders[place]);
        let may_fit_now =
            |why: &Reason| matches!(why, Reason::SnapshotFull | Reason::StoreFull | Reason::DiskFull);
        let is_same = |it: &&Folder| {
            it.signs == signs && !(self.pass.is_thorough && it.reasons.iter().any(may_fit_now))
        };
        if let Some(same) = earlier.filter(is_same) {
            self.keeper.allowance.count(Role::Work, same.bytes);
            let folder = Folder { mode, ..same.clone() };
            return self.listing.folders.push(ListedFolder { folder, files: None, unread: Vec::new() });
        }

        sort_by(&mut entries, |a, b| bytes_of(&a.name).cmp(bytes_of(&b.name)));
        let is_database = entries.iter().any(|entry| DatabaseFolder::is_marker(&entry.name));
        let has_same_context = earlier.is_some_and(|it| it.context == context);
        let earlier_files =
            earlier.and_then(|it| self.keeper.store.get_list(&it.files).ok()).unwrap_or_default();
        let mut earlier_files = earlier_files.into_iter().peekable();
        let ignored = OnceCell::new();
        let mut files = Vec::with_capacity(entries.len());
        let mut unread = Vec::new();
        for entry in entries {
            while earlier_files.next_if(|it| bytes_of(&it.name) < bytes_of(&entry.name)).is_some() {}
            let earlier = earlier_files.next_if(|it| it.name == entry.name).map(|it| it.version);
            let unchanged = earlier.as_ref().filter(|it| it.stamp.vouches_for(&entry.stamp));
            let is_listed_alike = |it: &&Version| match entry.source {
                Source::Walked => true,
                Source::Ignored => it.is_ignored,
                _ => false,
            };
            let want = match unchanged.filter(|_| has_same_context).filter(is_listed_alike) {
                Some(version) => Some(Want::like(version)),
                None => self.classify(&path.join(&*entry.name), entry.source, inside, &ignored),
            };
            let Some(want) = want else { continue };

            let still_fits = |it: &&Version| {
                it.is_kept() && it.is_secret == want.is_secret && (has_same_context || !it.is_secret)
            };
            unchanged.filter(|it| it.is_database || !still_fits(it)).inspect(|it| self.keeper.remember(it));
            let version = match unchanged.filter(still_fits) {
                Some(version) => {
                    self.keeper.allowance.count(want.role, version.size());
                    Version { role: want.role, is_ignored: want.is_ignored, ..version.clone() }
                }
                None => {
                    let is_tracked = entry.source == Source::Tracked;
                    let is_fresh =
                        self.previous_time > 0 && entry.stamp.was_touched_since(self.previous_time);
                    unread.push(Unread {
                        place: files.len() as u32,
                        is_tracked,
                        is_urgent: is_tracked || (entry.stamp.size <= SMALL && is_fresh),
                        has_earlier_version: earlier.as_ref().is_some_and(Version::is_kept),
                    });
                    let earlier_look = unchanged.filter(|it| !it.is_kept()).map(|it| it.data.clone());
                    let data = earlier_look.unwrap_or_else(|| left_out(Reason::NoTime));
                    want.version(data, entry.stamp.with_birth(&path.join(&*entry.name)), entry.mode)
                }
            };
            files.push(FolderFile { name: entry.name, version });
        }
        let path = relative.into();
        let reasons = Vec::new();
        let folder =
            Folder { path, mode, files: List::default(), context, signs, bytes: 0, reasons, is_database };
        self.listing.folders.push(ListedFolder { folder, files: Some(files), unread });
    }

    /// Why a file is kept, if it is. `ignored` remembers the surroundings of the ignored files in its folder.
    fn classify(
        &self,
        file: &Path,
        source: Source,
        inside: Option<Surroundings>,
        ignored: &OnceCell<Surroundings>,
    ) -> Option<Want> {
        let worth = self.keeper.worth;
        let around = match source {
            Source::Tracked | Source::Precious | Source::LinkedSecret => None,
            Source::Untracked => Some(Surroundings::ordinary(Tracking::Untracked)),
            Source::Ignored => Some(*ignored.get_or_init(|| Surroundings::of_ignored(self.root, file))),
            Source::Walked => inside,
        };
        let is_precious = worth.lists(Listed::Precious, file);
        if !is_precious && worth.lists(Listed::Disposable, file) {
            return None;
        }
        let is_secret = source == Source::LinkedSecret || worth.may_hold_secrets(file);
        let git_ignores = around.is_some_and(|it| it.tracking == Tracking::Ignored);
        let role = match around.filter(|_| !is_precious).map(|around| (around, around.concern(file))) {
            None if source == Source::Tracked && is_lock_file(file) => Role::Output,
            None => Role::Work,
            Some((_, Some(Concern::Serious))) if !git_ignores || worth.may_be_precious(file) => Role::Work,
            Some((_, Some(Concern::Serious | Concern::Routine | Concern::Slight))) => Role::Ignored,
            Some((around, Some(Concern::Output))) if around.is_worth_a_spare_copy(file) => Role::Output,
            Some(_) => return None,
        };
        // Undo leaves such output alone, as it does what git ignores.
        let is_throwaway =
            |it: Surroundings| it.kind == FolderKind::Tool || it.tracking == Tracking::OutsideGit;
        let is_ignored = git_ignores || (role == Role::Output && around.is_some_and(is_throwaway));
        Some(Want { role, is_ignored, is_secret, is_urgent: false, has_earlier_version: false })
    }
}
