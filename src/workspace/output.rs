//! Tells work from the output of tools, for a file that git does not track.
//!
//! A name may spare a question, but never a copy: `src/coverage/policy.ts` and `ship.obj` are somebody's work.
//! Only what git ignores, and a tool is known to make again, is left out altogether.

use std::path::Path;

use super::databases::is_database;
use super::names::{is_jj_store, may_be_secret, name};
use super::output_names::{
    BUILD_FOLDERS, BUILT_FILES, BUNDLES, DATA_FOLDERS, GENERATED_FILES, GENERATED_FOLDERS,
    IGNORED_SCRATCH_FOLDERS, LARGE_BUILT_FILES, LOCK_FILES, NOTES, OFTEN_GENERATED_FILES, SCRATCH_FOLDERS,
    SHARED_ENDINGS, SOURCE_CODE, WHOLLY_GENERATED_FOLDERS, has_source_beside_it, is_data, is_environment,
    is_leftover, is_program, is_tool_folder_with,
};
use super::state::Concern;

/// Deep in a build's folder, a data file smaller than this is taken for a resource that the build has copied.
const SMALL: u64 = 1 << 20;
/// In a folder of output, a file as large as this is taken for data unless builds are known to make its kind.
const LARGE: u64 = 10 << 20;

/// How git sees a file that it does not track.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tracking {
    Untracked,
    Ignored,
    OutsideGit,
}

/// What the names of the folders above a file say about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FolderKind {
    Ordinary,
    /// Such as an ignored `tmp` or `out`, where work and output lie side by side.
    Scratch,
    /// Such as an ignored `vendor` or `bin`.
    Generated,
    /// Such as `dist` or `target`.
    Build,
    /// Such as `node_modules`.
    Tool,
}

/// Where a file lies.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Surroundings {
    pub tracking: Tracking,
    pub kind: FolderKind,
    /// The file lies right in the folder of that kind, where people leave files of their own.
    is_at_top: bool,
    /// Nothing but the folder's name suggests output, so each file is work unless its own name says otherwise.
    pub expects_work: bool,
}

impl Surroundings {
    pub fn ordinary(tracking: Tracking) -> Self {
        Self { tracking, kind: FolderKind::Ordinary, is_at_top: true, expects_work: true }
    }

    /// The surroundings of a file or folder that git lists as ignored, in the checkout at `root`.
    pub fn of_ignored(root: &Path, entry: &Path) -> Self {
        folders_between(root, entry).fold(Self::ordinary(Tracking::Ignored), Self::inside_ignored).at_top()
    }

    /// The surroundings of what is in a folder that lies here.
    pub fn inside(self, folder: &Path) -> Self {
        self.inside_with(folder, &|name| folder.join(name).exists())
    }

    /// The same for a folder that has been listed. `has` says whether it has an entry such as `CACHEDIR.TAG`.
    pub fn inside_with(self, folder: &Path, has: &dyn Fn(&str) -> bool) -> Self {
        let name = &*name(folder);
        if is_jj_store(folder) {
            return Self {
                tracking: Tracking::Ignored,
                kind: FolderKind::Tool,
                is_at_top: true,
                expects_work: false,
            };
        }
        let is_untracked = self.tracking == Tracking::Untracked;
        let (kind, expects_work) = match self.kind {
            FolderKind::Tool => (FolderKind::Tool, false),
            _ if is_tool_folder_with(folder, has) => (FolderKind::Tool, false),
            FolderKind::Ordinary if is_environment(folder, has) => (FolderKind::Scratch, is_untracked),
            // An ignored `data` says nothing of `data/target`. Outside git, the name is all there is to go by.
            FolderKind::Ordinary if BUILD_FOLDERS.has(name) => {
                (FolderKind::Build, self.tracking != Tracking::OutsideGit)
            }
            FolderKind::Ordinary if SCRATCH_FOLDERS.has(name) => (FolderKind::Scratch, true),
            FolderKind::Scratch if name.starts_with("cache") => (FolderKind::Build, is_untracked),
            kind => (kind, self.expects_work || DATA_FOLDERS.has(name)),
        };
        Self { kind, is_at_top: kind != self.kind, expects_work, ..self }
    }

    /// The same for a folder that git ignores by its name, or that lies above one.
    pub fn inside_ignored(self, folder: &Path) -> Self {
        let inside = self.inside(folder);
        let name = &*name(folder);
        let kind = match inside.kind {
            _ if inside.is_left_out() => return inside,
            _ if self.kind != FolderKind::Ordinary => return inside,
            FolderKind::Ordinary if IGNORED_SCRATCH_FOLDERS.has(name) => FolderKind::Scratch,
            FolderKind::Ordinary if GENERATED_FOLDERS.has(name) => FolderKind::Generated,
            FolderKind::Ordinary => return inside,
            kind => kind,
        };
        Self { kind, is_at_top: true, expects_work: false, ..self }
    }

    /// The same for a folder that git lists as a whole.
    pub fn inside_listed(self, folder: &Path) -> Self {
        if self.tracking != Tracking::Ignored {
            return self.inside(folder);
        }
        let inside = self.inside_ignored(folder).at_top();
        let kind = match &*name(folder) {
            _ if inside.kind != FolderKind::Ordinary => return inside,
            // A stock `.gitignore` for Python also takes in a hand-written `src/lib`.
            "lib" => FolderKind::Scratch,
            name if WHOLLY_GENERATED_FOLDERS.has(name) => FolderKind::Generated,
            _ => return inside,
        };
        Self { kind, expects_work: false, ..inside }
    }

    pub fn at_top(self) -> Self {
        Self { is_at_top: true, ..self }
    }

    /// Whether nothing here is work, unless it is in a checkout of its own.
    pub fn is_left_out(self) -> bool {
        self.kind == FolderKind::Tool && self.tracking == Tracking::Ignored
    }

    /// How much the loss of a file that lies here would matter. Nothing if it is left out altogether.
    pub fn concern(self, file: &Path) -> Option<Concern> {
        match self.kind {
            _ if self.is_left_out() => None,
            FolderKind::Ordinary => self.in_ordinary_folder(file),
            _ => Some(self.among_output(file)),
        }
    }

    fn in_ordinary_folder(self, file: &Path) -> Option<Concern> {
        let name = &*name(file);
        let is_ignored = self.tracking == Tracking::Ignored;
        if BUILT_FILES.has(name) || is_program(file) || (is_ignored && has_source_beside_it(file)) {
            return (!is_ignored).then_some(Concern::Output);
        }
        Some(if LOCK_FILES.has(name) || (is_ignored && GENERATED_FILES.has(name)) {
            Concern::Output
        } else if is_leftover(file) {
            if is_ignored { Concern::Output } else { Concern::Routine }
        } else if (SHARED_ENDINGS.has(name) && !may_be_secret(file))
            || (is_ignored && OFTEN_GENERATED_FILES.has(name))
        {
            Concern::Routine
        } else {
            Concern::Serious
        })
    }

    fn among_output(self, file: &Path) -> Concern {
        let name = &*name(file);
        let is_scratch = self.kind == FolderKind::Scratch;
        let is_in_sight = self.is_at_top || is_scratch;
        if (is_in_sight && is_database(file)) || (self.is_at_top && may_be_secret(file)) {
            // A build may well copy `.env` or a database into its folder.
            let may_be_a_copy = matches!(self.kind, FolderKind::Build | FolderKind::Tool);
            return if may_be_a_copy { Concern::Routine } else { Concern::Serious };
        }
        if self.is_built(file) || is_leftover(file) || (self.kind == FolderKind::Tool && !self.is_at_top) {
            return Concern::Output;
        }
        let is_untracked = self.tracking == Tracking::Untracked;
        if is_untracked && self.kind == FolderKind::Build && self.is_at_top && SOURCE_CODE.has(name) {
            return Concern::Serious;
        }
        let is_work = if self.expects_work {
            true
        } else if SOURCE_CODE.has(name) || NOTES.has(name) {
            is_in_sight || self.tracking == Tracking::OutsideGit || size(file) >= LARGE
        } else if is_data(file) {
            is_in_sight || size(file) >= SMALL
        } else {
            let is_package_or_cache = LARGE_BUILT_FILES.has(name) || file.extension().is_none();
            let may_be_built = BUNDLES.has(name) || (!is_scratch && is_package_or_cache);
            !may_be_built && size(file) >= LARGE
        };
        if is_work && !is_program(file) { Concern::Routine } else { Concern::Output }
    }

    fn is_built(self, file: &Path) -> bool {
        [BUILT_FILES, LOCK_FILES, GENERATED_FILES].iter().any(|names| names.has(&name(file)))
            || (self.kind != FolderKind::Scratch && BUNDLES.has(&name(file)))
    }

    /// Whether a file that is probably output is still worth a copy before a call that does not name it.
    pub fn is_worth_a_spare_copy(self, file: &Path) -> bool {
        match (self.tracking, self.kind) {
            (Tracking::Untracked, _) => true,
            (_, FolderKind::Ordinary) => {
                !BUILT_FILES.has(&name(file)) && !is_program(file) && size(file) < LARGE
            }
            _ => {
                (self.is_at_top || self.kind == FolderKind::Scratch || is_data(file))
                    && !self.is_built(file)
                    && size(file) < SMALL
            }
        }
    }
}

/// The folders below `top` that lie above `path`, the outermost first.
pub(super) fn folders_between<'a>(top: &Path, path: &'a Path) -> impl Iterator<Item = &'a Path> + use<'a> {
    let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top) && *folder != top);
    Vec::from_iter(folders).into_iter().rev()
}

fn size(file: &Path) -> u64 {
    file.symlink_metadata().map_or(0, |it| it.len())
}
