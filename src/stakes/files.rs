//! The work that goes when files are deleted or written over.

use std::path::Path;

use super::Stakes;
use crate::plumbing::{Names, system, text};
use crate::policy::Listed;
use crate::vocabulary::{Change, Effect, Extent, HOLE, Origin, Pick, Place, Reach, Source, Target};
use crate::workspace::{
    Concern, Known, Presence, State, Unknown, Work, Zone, all_known, in_git_store, is_named_for_tests,
    is_output, is_throwaway, may_be_precious,
};

/// A temp folder with more entries than this is taken to hold no work, and is not copied.
const FEW_FILES: usize = 200;

/// What in `.git` is history or the way to it. Git LFS and git-annex keep the contents of large files there.
const GIT_STATE: Names = Names(
    "objects* refs* reftable* logs* modules* packed-refs HEAD config hooks lfs lfs/objects* annex annex/objects*",
);

/// Whether a target can only mean output, by the names in it, as with `dist/*` or `*.pyc`.
pub fn names_output(target: &Target) -> bool {
    match &target.pick {
        Pick::Found(search) => {
            search.filter.needs_name(&|name| is_output(Path::new(name.trim_end_matches("/*"))))
        }
        Pick::Glob(pattern) => {
            pattern.split('/').any(|part| is_output(Path::new(part))) || is_output(&target.path)
        }
        Pick::Itself => is_output(&target.spelled()),
    }
}

/// Whether a deletion is aimed at whatever matches, rather than at one file.
pub fn is_many(target: &Target, is_tree: bool) -> bool {
    match &target.pick {
        Pick::Glob(pattern) => {
            pattern.contains(['*', '?']) || if target.is_known() { pattern.contains('[') } else { is_tree }
        }
        pick => *pick != Pick::Itself,
    }
}

/// One file as the only work at stake. Git has not been asked about it.
fn single_file(path: &Path, concern: Concern) -> Known<Vec<Work>> {
    Ok(vec![Work::new(path, State::NotAsked, concern)])
}

const NOTHING: Known<Vec<Work>> = Ok(Vec::new());

impl Stakes<'_> {
    /// The work that a deletion takes: what is there now, and what earlier commands of the call move there.
    pub(super) fn deleted(&self, effect: &Effect, target: &Target) -> Known<Vec<Work>> {
        let workspace = self.workspace;
        let is_tree = matches!(effect, Effect::DeleteTree(_));
        let is_unseen_output = !workspace.has_facts() && names_output(target);
        let is_unseen_temp =
            workspace.zone_of(target) == Some(Zone::Temp) && !(workspace.has_facts() && target.is_known());
        let holds_no_work =
            (is_unseen_output || is_unseen_temp) && !self.worth.profile.has_list(Listed::Precious);
        let paths = if holds_no_work {
            Vec::new()
        } else {
            workspace.changed_files(effect, &|folder| workspace.may_hold_work(folder))?
        };
        let named = paths.iter().map(|path| self.lost_with(path, is_tree, is_many(target, is_tree)));
        all_known(named.chain([self.moved_in(target, is_tree)]))
    }

    pub(super) fn moved_in(&self, target: &Target, is_tree: bool) -> Known<Vec<Work>> {
        let sources = self.past.moved_to(&self.workspace.resolve(&target.path), is_tree);
        let paths = all_known(sources.into_iter().map(|from| self.workspace.files(from)))?;
        all_known(paths.iter().map(|path| self.lost_with(path, true, true)))
    }

    /// Moving loses nothing, but a later call may take the files for what their new place suggests.
    /// After `mv notes /tmp/old`, nothing asks about `rm -rf /tmp/old`, so the move needs a copy.
    pub(super) fn moved(&self, from: &Target, to: &Target) -> Known<Vec<Work>> {
        let arrival = self.workspace.resolve(&to.path);
        let is_throwing_away = arrival.has_root() && self.worth.is_disposable(&arrival);
        let mut work = match self.deleted(&Effect::DeleteTree(from.clone()), from) {
            Err(cause) if is_throwing_away && cause != Unknown::Unseen => return Err(cause),
            work => work.unwrap_or_default(),
        };
        work.retain(|work| work.state != State::Unpushed && work.concern != Concern::Output);
        let is_unsafe_place = is_throwing_away || looks_like_output(&arrival);
        for work in &mut work {
            let needs_copy = is_unsafe_place || self.past.may_lose_after_move(&work.path, from, to);
            work.ease_to(if needs_copy { Concern::Routine } else { Concern::Slight });
        }
        Ok(work)
    }

    /// What would go with one resolved path.
    fn lost_with(&self, path: &Path, is_tree: bool, is_many: bool) -> Known<Vec<Work>> {
        let workspace = self.workspace;
        let presence = self.workspace.presence(path);
        let is_file = presence == Presence::File || !is_tree;
        let mut work = match workspace.zone(path) {
            _ if workspace.holds_nothing(path) => {
                return if path.symlink_metadata().is_ok() {
                    single_file(path, Concern::Slight)
                } else {
                    NOTHING
                };
            }
            _ if presence == Presence::Folder && !is_tree => return NOTHING,
            _ if workspace.vital(path).is_some() => return single_file(path, Concern::Serious),
            _ if is_file && self.worth.is_precious(path) => return self.unless_committed(path),
            Zone::Temp if !is_output(path) => {
                return Ok([self.worth.listed_precious(path)?, self.files_if_few(path)].concat());
            }
            _ if self.worth.is_disposable(path) => Vec::new(),
            Zone::Project if path.ends_with(".git") && !is_file && workspace.has_facts() => {
                workspace.work_at(path)?
            }
            Zone::Project if in_git_store(path) && is_git_state(path, is_file) => {
                return Ok(vec![Work::new(path, State::Unpushed, Concern::Serious)]);
            }
            Zone::Project if in_git_store(path) => return Ok(self.files_if_few(path)),
            Zone::Project if is_file && !is_many => return single_file(path, Concern::Routine),
            Zone::Outside | Zone::System if is_file && is_output(path) => {
                return single_file(path, Concern::Routine);
            }
            Zone::Outside | Zone::System if is_file => return self.unless_committed(path),
            _ => workspace.work_at(path)?,
        };
        work.retain(|work| !self.worth.is_disposable(&work.path));
        // The index keeps what is staged, unless it goes too.
        let has_index =
            |work: &Work| workspace.checkout_of(&work.path).is_some_and(|root| !root.starts_with(path));
        work.iter_mut()
            .filter(|work| work.state == State::Staged && has_index(work))
            .for_each(|work| work.ease_to(Concern::Slight));
        work.extend(self.worth.listed_precious(path)?);
        Ok(work)
    }

    /// The files at a place where nobody is expected to keep work, if they are few enough to copy all the same.
    fn files_if_few(&self, path: &Path) -> Vec<Work> {
        let files =
            self.workspace.limited(FEW_FILES, || self.workspace.files_below(path)).unwrap_or_default();
        let files = files.iter().filter(|file| !is_output(file));
        files.map(|file| Work::new(file, State::NotAsked, Concern::Slight)).collect()
    }

    fn unless_committed(&self, file: &Path) -> Known<Vec<Work>> {
        if self.workspace.is_committed(file) { NOTHING } else { single_file(file, Concern::Serious) }
    }

    pub(super) fn overwritten(&self, target: &Target, change: &Change) -> Known<Vec<Work>> {
        let workspace = self.workspace;
        let name = target.spelled();
        if matches!(change, Change::MakeFolder | Change::Mode { .. } | Change::Create(_) | Change::Link(_)) {
            return Ok(Vec::new());
        }
        let keeps_the_rest = matches!(change, Change::Edit(_) | Change::Append(_) | Change::Touch);
        let files = match workspace.files(target) {
            Err(_) if workspace.zone_of(target) == Some(Zone::Temp) => Vec::new(),
            Err(_)
                if !keeps_the_rest && may_be_precious(&name) && !name.to_string_lossy().starts_with(HOLE) =>
            {
                vec![name.clone()]
            }
            files => files?,
        };
        let lost_in = |file: &Path| match change {
            _ if workspace.holds_nothing(file) || workspace.presence(file) == Presence::Folder => NOTHING,
            _ if !keeps_the_rest && self.is_beyond_editing(file) => self.unless_committed(file),
            _ if self.worth.lists(Listed::Disposable, file) => NOTHING,
            // Adding a line to a log destroys nothing, and is not worth a copy of the log each time.
            Change::Append(_) | Change::Touch if is_output(file) => NOTHING,
            _ if workspace.zone(file) == Zone::Temp && is_output(file) => NOTHING,
            _ if keeps_the_rest || workspace.zone(file) == Zone::Temp => single_file(file, Concern::Slight),
            Change::EmptyUnread if workspace.has_facts() => workspace.work_at(file),
            Change::Replace(value) if value.sources.contains(&Source::Committed) => {
                let edits = self.edits_below(file)?;
                if edits.is_empty() { single_file(file, Concern::Routine) } else { Ok(edits) }
            }
            _ => single_file(file, Concern::Routine),
        };
        // In `mv a b && echo new > b`, the write takes what `a` holds now.
        let mut moved_in = if keeps_the_rest { Vec::new() } else { self.moved_in(target, false)? };
        if *change != Change::EmptyUnread {
            moved_in.iter_mut().for_each(|work| work.ease_to(Concern::Routine));
        }
        all_known(files.iter().map(|file| lost_in(file)).chain([Ok(moved_in)]))
    }

    /// Whether writing over a file is more than ordinary editing.
    fn is_beyond_editing(&self, file: &Path) -> bool {
        let is_plan = || self.worth.plans.iter().any(|plans| plans.matches(file));
        self.worth.is_precious(file)
            || match self.workspace.zone(file) {
                Zone::Outside => !is_output(file) && !self.worth.is_disposable(file) && !is_plan(),
                _ => in_git_store(file) && is_git_state(file, true),
            }
    }

    fn edits_below(&self, path: &Path) -> Known<Vec<Work>> {
        let Some(repository) = self.workspace.repository(path) else { return Ok(Vec::new()) };
        self.workspace.uncommitted(&repository, path, |state| state.is_within(Reach::Tracked))
    }

    /// The work in a folder that gets a different file in its place.
    pub(super) fn filled(&self, folder: &Target, origin: &Origin) -> Known<Vec<Work>> {
        let workspace = self.workspace;
        let folder = workspace.resolve(folder.exact().ok_or(Unknown::Unseen)?);
        let from = match origin {
            _ if workspace.presence(&folder) != Presence::Folder || self.worth.is_disposable(&folder) => {
                return Ok(Vec::new());
            }
            Origin::Commit(paths) => {
                let is_packed = |work: &Work| workspace.covers(paths, &work.path) != Some(false);
                return Ok(self.edits_below(&folder)?.into_iter().filter(is_packed).collect());
            }
            Origin::Template => return self.edits_below(&folder),
            Origin::Files(from) if self.past.is_new_checkout(from) => return self.edits_below(&folder),
            Origin::Files(from) if from.place == Place::Here && from.is_known() => from,
            _ => return Err(Unknown::Unseen),
        };
        let start = workspace.resolve(&from.path);
        let is_replaced = |work: &Work| {
            let source = start.join(work.path.strip_prefix(&folder).unwrap_or(&work.path));
            let is_other = || {
                source.is_file()
                    && text::bytes(&source).ok().is_none_or(|new| text::bytes(&work.path).ok() != Some(new))
            };
            workspace.selects(from, &source) == Some(true) && (self.past.wrote(&source) || is_other())
        };
        let mut work = workspace.work_at(&folder)?;
        work.retain(|work| is_replaced(work) && !self.worth.is_disposable(&work.path));
        // Ignored files are often meant to be replaced by a copy, as in `cp -r dist/. public/`.
        for work in
            work.iter_mut().filter(|it| it.state == State::Ignored && !self.worth.is_precious(&it.path))
        {
            work.ease_to(Concern::Routine);
        }
        Ok(work)
    }

    pub(super) fn database(&self, file: &Target, extent: Extent) -> Known<Vec<Work>> {
        let path = self.workspace.resolve(file.exact().ok_or(Unknown::Unseen)?);
        let is_for_tests = path.file_name().is_some_and(|name| is_named_for_tests(&name.to_string_lossy()))
            && !self.worth.lists(Listed::Precious, &path);
        if self.worth.is_disposable(&path) || self.workspace.holds_nothing(&path) {
            NOTHING
        } else if is_for_tests {
            single_file(&path, Concern::Output)
        } else if extent == Extent::Rows || is_output(&path) {
            single_file(&path, Concern::Routine)
        } else {
            self.unless_committed(&path)
        }
    }
}

/// Whether work that is moved to this path could be taken for output, as `survey.tmp` or `dist/survey.zip` could.
fn looks_like_output(arrival: &Path) -> bool {
    arrival.ancestors().take(2).any(is_throwaway)
}

/// Whether a path inside `.git` is history or the way to it, as opposed to a lock or a tool's own notes.
fn is_git_state(path: &Path, is_file: bool) -> bool {
    let inside = system::text_of(path);
    let inside = inside.rsplit_once("/.git/").map_or("", |(_, inside)| inside);
    let is_state = GIT_STATE.has(inside) || (inside.is_empty() && !is_file);
    // Git itself suggests `rm -fr .git/rebase-merge`, which has the only name of the edits that the rebase put aside.
    let has_autostash = inside.starts_with("rebase-") && path.join("autostash").exists();
    has_autostash || (is_state && !inside.ends_with(".lock") && !inside.starts_with("refs/remotes/"))
}
