//! What is to be kept before a call: the files that it names, and the places where it may change anything.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::elsewhere::{self, is_hidden_in_home, is_modest_folder};
use crate::plumbing::{system, text};
use crate::rules::{Case, Cases};
use crate::stakes::{Stakes, Worth};
use crate::store::{Move, Name, Reason, Role};
use crate::vocabulary::{
    Change, Cover, Effect, GitChange, HOLE, Hazard, Judgement, Place, Step, Target, Verdict,
};
use crate::workspace::databases::DatabaseFolder;
use crate::workspace::{Concern, Presence, State, Unknown, Work, Workspace, Zone, in_git_store, is_output};

/// A call that changes more files than this is watched through a snapshot of their checkout.
const MAX_NAMED: usize = 200;
/// Of a program's words, no more than this are tried as paths.
const MAX_WORDS: usize = 32;

#[derive(Default)]
pub struct Plan {
    pub files: BTreeMap<PathBuf, PlannedFile>,
    /// The checkouts and folders that get a whole snapshot.
    pub places: BTreeSet<PathBuf>,
    /// The call may pass only if there is a copy of these.
    pub needed: BTreeSet<PathBuf>,
    /// The folders that it removes with all that is in them.
    pub removed_folders: BTreeSet<PathBuf>,
    /// These go into the journal, whose `Began` says what they are.
    pub moves: Vec<Move>,
    pub outward: Vec<String>,
    pub names_commits: bool,
    pub brings_old_work: bool,
}

/// A file that a call may change, whether or not it exists.
#[derive(Clone)]
pub struct PlannedFile {
    pub role: Role,
    pub is_secret: bool,
    pub named_by: NamedBy,
    /// The path is a folder, whose files could not be listed for this cause.
    pub unlisted: Option<Reason>,
}

/// Where a file's name stands. Of several such places, the first here counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NamedBy {
    /// The call's own text, so nobody needs to be told what became of the file.
    Call,
    /// A script or recipe that is not committed. It is judged like the call's own text, but nobody may have read it.
    NewScript,
    /// A committed script or recipe, which counts as a program.
    Program,
}

/// Whether an effect may change files that it does not name, or anything in git.
fn is_open_ended(effect: &Effect, stakes: &Stakes) -> bool {
    let is_folder =
        |target: &Target| target.exact().is_none_or(|path| stakes.workspace.presence(path) != Presence::File);
    match effect {
        Effect::Unknown => true,
        // The files that arrive may not be there to list yet, as in `tar xf a.tar -C /tmp/a && cp -r /tmp/a/* .`.
        Effect::Fill(..) => true,
        Effect::Copy { from, to } | Effect::Move { from, to } => {
            is_folder(from) && [from, to].iter().any(|it| stakes.workspace.zone_of(it) != Some(Zone::Temp))
        }
        // Not every way through a new link is followed, as in `ln -s notes a && mv a b && rm b/*`.
        Effect::Write(_, Change::Link(_)) => stakes.past.has_later_steps(),
        Effect::Hazard(hazard, _) => {
            !matches!(hazard, Hazard::Push | Hazard::ForcePush | Hazard::DeleteRemote)
        }
        Effect::Git { change: GitChange::Push(_), .. } => false,
        // A push keeps its commits by the remote that it names, and a new tag by a name under `refs/`.
        Effect::Git { change: GitChange::KeepRevision { by: Some(name), .. }, .. } => {
            name.starts_with("refs/")
        }
        Effect::Git { change: GitChange::SkipHooks, .. } => false,
        Effect::Git { .. } => true,
        _ => false,
    }
}

/// What an effect does that no snapshot can take back, in words that follow "would".
fn outward(effect: &Effect) -> Option<String> {
    let is_outward = match effect {
        Effect::Git { change: change @ GitChange::Push(_), .. } => return Some(change.words()),
        Effect::Data { database, .. } => database.is_served(),
        Effect::Hazard(hazard, _) => {
            use Hazard::*;
            [
                Push,
                ForcePush,
                DeleteRemote,
                Merge,
                Publish,
                ResetDatabase,
                DestroyVolume,
                DestroyResource,
                Install,
            ]
            .contains(hazard)
        }
        _ => {
            return effect
                .changed()
                .filter(|it| it.place == Place::Remote)
                .map(|_| "change files on another machine".into());
        }
    };
    is_outward.then(|| text::line(&effect.to_string(), 80))
}

/// The role of work that the call's own text does not name.
fn unnamed_role(work: &Work, worth: &Worth) -> Role {
    match work.concern {
        Concern::Serious if work.state != State::Ignored || worth.may_be_precious(&work.path) => Role::Work,
        Concern::Serious | Concern::Routine => Role::Ignored,
        Concern::Slight | Concern::Output => Role::Output,
    }
}

/// `git worktree remove` refuses to take uncommitted work, yet takes ignored files without a word. Those that are
/// mere copies of the project's own, as `.env` often is, are not missed.
fn goes_unseen(effect: &Effect, work: &Work, workspace: &Workspace) -> bool {
    let is_copy = |twin: PathBuf| text::bytes(&twin).is_ok_and(|it| text::bytes(&work.path).ok() == Some(it));
    matches!(effect, Effect::Git { change: GitChange::RemoveWorktree { .. }, .. })
        && work.state == State::Ignored
        && work.concern == Concern::Routine
        && !work.path.is_symlink()
        && !workspace.twin(&work.path).is_some_and(is_copy)
}

fn reason(cause: &Unknown) -> Reason {
    match cause {
        Unknown::TooMany => Reason::TooManyFiles,
        Unknown::Unlisted(_) => Reason::CannotBeListed,
        cause => Reason::Other(format!("its files are not known{cause}")),
    }
}

/// The place in which a program that runs in a resolved folder is at work. For a host that was started in the
/// home, and so has no project, that is the folder itself.
pub fn place_of(folder: &Path, workspace: &Workspace) -> Option<PathBuf> {
    let in_plain_sight = || {
        folder.strip_prefix(workspace.real_home()).ok()?;
        let is_hidden = is_hidden_in_home(folder, workspace);
        let is_home_of_someone =
            workspace.real_home().parent().is_some() && workspace.zone(folder) != Zone::Temp;
        (workspace.project().is_none() && is_home_of_someone && !is_hidden && folder.is_dir())
            .then(|| folder.into())
    };
    workspace.bounds_of(folder).or_else(in_plain_sight)
}

impl Plan {
    pub fn of(cases: &Cases) -> Self {
        let mut plan = Self::default();
        for case in cases.iter().filter(|it| it.workspace.has_facts() && it.profile.policy.keep.enabled) {
            for (step, stakes, effect) in case.effects().filter(|(_, _, effect)| !effect.only_reads()) {
                plan.add_effect(case, &stakes, step, effect);
            }
        }
        plan
    }

    /// The plan for a program that runs in a resolved folder.
    pub fn of_program_in(folder: &Path, workspace: &Workspace) -> Self {
        Self { places: place_of(folder, workspace).into_iter().collect(), ..Self::default() }
    }

    /// Sets git to work on the status that the first snapshot will need.
    pub fn ask_ahead(&self, workspace: &Workspace) {
        if let Some(repository) = self.places.first().and_then(|root| workspace.checkout_at(root)) {
            repository.ask_ahead_about_status();
        }
    }

    /// Whether the call may go on because there is a copy: by the guard's verdict, or by a person's yes to a loss.
    /// A question about a push or an installation is the same with any copy.
    pub fn is_relied_on(&self, judgement: &Judgement) -> bool {
        let may_be_about_a_loss =
            judgement.cover != Cover::None || !self.files.is_empty() || self.names_commits;
        !self.needed.is_empty() || (judgement.verdict == Verdict::Ask && may_be_about_a_loss)
    }

    fn add_effect(&mut self, case: &Case, stakes: &Stakes, step: &Step, effect: &Effect) {
        let Case { workspace, worth, .. } = case;
        let work = stakes.at_stake(effect);
        let is_callers = step.script.is_none() || step.has_callers_argument;
        let named_by = if is_callers { NamedBy::Call } else { NamedBy::NewScript };
        let target = effect.changed().filter(|target| target.place == Place::Here && target.path.has_root());
        self.outward.extend(outward(effect).filter(|words| !self.outward.contains(words)));
        if let Effect::Git { change, .. } = effect {
            self.brings_old_work |= matches!(change, GitChange::PopStash | GitChange::ApplyStash(_));
            let drops = matches!(
                change,
                GitChange::MoveOrDeleteRef { .. } | GitChange::DropStash(_) | GitChange::DestroyHistory
            );
            self.names_commits |= drops && named_by == NamedBy::Call;
        }
        if let Effect::DeleteTree(path) | Effect::Git { change: GitChange::RemoveWorktree { path, .. }, .. } =
            effect
        {
            self.removed_folders.insert(workspace.resolve(&path.path));
        }
        if work.as_ref().is_ok_and(|work| work.iter().all(|it| it.concern == Concern::Slight)) {
            self.add_moves(effect, stakes);
        }

        // Nobody is asked about what a committed script destroys, so they must hear of it afterwards. The script
        // is a program, so its checkout has a snapshot anyway.
        let has_work = work.as_ref().is_ok_and(|it| !it.is_empty());
        let is_unnamed = step.script.is_some() && (!has_work || case.is_inside_a_program(step));
        let is_watched = is_unnamed || self.add_changed_files(effect, named_by, worth);
        if work.is_err() || is_unnamed || !is_watched || is_open_ended(effect, stakes) {
            self.add_places(step, effect, worth);
        }
        if let (Err(cause), Some(target)) = (&work, target)
            && *cause != Unknown::Unseen
            && workspace.bounds_of(&workspace.resolve(&target.path)).is_none()
        {
            self.leave_out(&target.path, Role::Named, named_by, cause);
        }

        for work in work.unwrap_or_default() {
            if work.state == State::Unpushed {
                self.places.extend(
                    work.path
                        .ancestors()
                        .find(|it| it.ends_with(".git"))
                        .and_then(Path::parent)
                        .map(Into::into),
                );
            }
            match work.concern {
                // A build script that begins with `rm -rf dist` is not worth a copy of `dist` on every run.
                Concern::Output if is_unnamed => {}
                _ if is_unnamed => {
                    self.want(&work, unnamed_role(&work, worth), NamedBy::Program, worth);
                    let folder = target
                        .map(|it| workspace.resolve(&it.path))
                        .filter(|it| it.is_dir() && work.concern < Concern::Slight);
                    let is_elsewhere = |folder: &PathBuf| {
                        workspace.bounds_of(folder).is_none() && workspace.vital(folder).is_none()
                    };
                    self.places.extend(folder.filter(is_elsewhere));
                }
                Concern::Output => self.want(&work, Role::Output, named_by, worth),
                Concern::Slight if worth.is_disposable(&work.path) => {
                    self.want(&work, Role::Temporary, named_by, worth)
                }
                concern => {
                    self.needed.extend((concern == Concern::Routine).then(|| work.path.clone()));
                    let named_by =
                        if goes_unseen(effect, &work, workspace) { NamedBy::NewScript } else { named_by };
                    self.want(&work, Role::Named, named_by, worth);
                }
            }
        }
    }

    /// `mv *.csv data` is a move of each file.
    fn add_moves(&mut self, effect: &Effect, stakes: &Stakes) {
        let (Effect::Move { from, to }, workspace) = (effect, stakes.workspace) else { return };
        let moved =
            workspace.changed_files(effect, &|folder| workspace.may_hold_work(folder)).unwrap_or_default();
        for path in moved.into_iter().take(MAX_NAMED.saturating_sub(self.moves.len())) {
            let to = stakes.past.carried(&path, from, to).filter(|_| to.is_known());
            self.moves.push(Move { from: Name(path), to: to.map(Name) });
        }
    }

    /// Adds the files that an effect names, new and committed ones too, so that the call can be undone. Says
    /// whether that is all it can change. It is not if it names a folder, or a great many files.
    fn add_changed_files(&mut self, effect: &Effect, named_by: NamedBy, worth: &Worth) -> bool {
        let workspace = worth.workspace;
        let Some(target) = effect.changed().filter(|it| it.place == Place::Here) else { return true };
        if matches!(effect, Effect::Write(_, Change::MakeFolder))
            || workspace.zone_of(target) == Some(Zone::Temp)
        {
            return true;
        }
        if matches!(target.pick, crate::vocabulary::Pick::Found(_)) || !target.is_known() {
            return false;
        }
        let files = workspace.changed_files(effect, &|_| true).ok().filter(|files| files.len() <= MAX_NAMED);
        let Some(mut files) = files else { return false };
        // `sed -i` puts a plain file in the place of a link, such as `CLAUDE.md -> AGENTS.md`.
        if matches!(effect, Effect::Write(_, Change::Rewrite)) {
            let names = workspace.expand(target).unwrap_or_default();
            files.extend(names.iter().filter(|it| it.is_symlink()).map(|link| workspace.resolve_name(link)));
        }
        let is_folder = |path: &PathBuf| path.symlink_metadata().is_ok_and(|it| it.is_dir());
        for file in files.iter().filter(|file| !is_folder(file) && !worth.is_disposable(file)) {
            let is_removed_or_added_to =
                !matches!(effect, Effect::Write(_, Change::Replace(_) | Change::Edit(_) | Change::Rewrite));
            // Adding a line to a log is not worth a copy of the log each time.
            if !(is_output(file) && is_removed_or_added_to) && workspace.zone(file) != Zone::System {
                self.want(&Work::new(file, State::NotAsked, Concern::Serious), Role::Named, named_by, worth);
            }
        }
        !files.iter().any(|file| is_folder(file) || in_git_store(file))
    }

    /// Adds the place in which a resolved folder lies, or else the folder itself.
    fn add_folder(&mut self, folder: &Path, workspace: &Workspace) {
        if !self.places.contains(folder) {
            let itself = || is_modest_folder(folder, workspace).then(|| folder.into());
            self.places.extend(place_of(folder, workspace).or_else(itself));
        }
    }

    /// Adds every checkout that the step's folder, its program, its arguments or the effect's target lie in.
    fn add_places(&mut self, step: &Step, effect: &Effect, worth: &Worth) {
        let workspace = worth.workspace;
        let target = match effect {
            Effect::Fill(folder, _) | Effect::Git { folder, .. } | Effect::Copy { to: folder, .. } => {
                Some(folder)
            }
            _ => effect.changed(),
        };
        let folders = step.folder.iter().filter(|it| it.place == Place::Here).map(|it| &*it.path);
        let is_here = step.folder.as_ref().is_none_or(|folder| folder.place != Place::Remote);
        // In `python3 build.py`, it is the code in the file that changes things, and that is a step of its own.
        let starts =
            step.starts_in.iter().filter(|it| step.folder.is_none() && !it.contains(HOLE)).map(Path::new);
        let folders = Vec::from_iter(folders.chain(starts).map(|it| workspace.resolve(it)));
        folders.iter().for_each(|folder| self.add_folder(folder, workspace));
        if let Effect::Fill(Target { path, place: Place::Here, .. }, _) = effect {
            self.add_folder(&workspace.resolve(path), workspace);
        }
        let others = target
            .filter(|it| it.place == Place::Here)
            .map(|it| &*it.path)
            .into_iter()
            .chain(is_here.then(|| workspace.start()));
        self.places.extend(others.filter_map(|it| workspace.bounds_of(&workspace.resolve(it))));
        if let Effect::Git { change: GitChange::RemoveWorktree { path, .. }, .. } = effect {
            self.places.extend(path.exact().and_then(|it| workspace.bounds_of(&workspace.resolve(it))));
        }

        let (Effect::Unknown, Some(folder)) = (effect, folders.first()) else { return };
        // A program in a file may spell out where else it works, as in `shutil.rmtree("../site/posts")`.
        let code =
            step.script.as_ref().filter(|_| step.words.is_empty()).and_then(|it| workspace.script(&it.file));
        let quoted =
            code.iter().flat_map(|code| code.split(['"', '\'', '`'])).filter(|text| text.starts_with("../"));
        let is_in_no_place = workspace.project().is_none() || workspace.bounds_of(folder).is_none();
        let mut arguments = Vec::new();
        let words = step.words.iter().chain(&step.prefix).map(String::as_str).chain(quoted);
        for (position, word) in words.take(MAX_WORDS).enumerate() {
            let word = word.split_once('=').map_or(word, |(_, value)| value);
            let leads_elsewhere = Path::new(word).has_root() || word.contains("..") || is_in_no_place;
            if !leads_elsewhere || word.contains(['\n', HOLE]) {
                continue;
            }
            for path in elsewhere::paths_of(&folder.join(system::path_from_host(word)), workspace) {
                // `/opt/homebrew` and `~/.nvm` are checkouts too, and nobody's work.
                let is_installed =
                    workspace.zone(&path) == Zone::System || is_hidden_in_home(&path, workspace);
                match path.parent().filter(|_| !path.is_dir()) {
                    _ if is_installed => {}
                    Some(folder) => self.places.extend(place_of(folder, workspace)),
                    None => self.add_folder(&path, workspace),
                }
                let is_the_program = position == 0 && !step.words.is_empty();
                arguments.extend((!is_the_program).then_some(path));
            }
        }
        for file in elsewhere::modest_files(arguments, worth) {
            self.want(
                &Work::new(&file, State::NotAsked, Concern::Serious),
                Role::Work,
                NamedBy::Program,
                worth,
            );
        }
    }

    /// Adds one file that is about to be replaced. A secret may lie under a name that does not show it.
    pub fn add_file(&mut self, file: &Path, is_secret: bool, worth: &Worth) {
        self.want(&Work::new(file, State::NotAsked, Concern::Serious), Role::Named, NamedBy::Call, worth);
        self.files.entry(file.into()).and_modify(|planned| planned.is_secret |= is_secret);
    }

    fn want(&mut self, work: &Work, role: Role, named_by: NamedBy, worth: &Worth) {
        if let Some(cause) = &work.unlisted {
            return self.leave_out(&work.path, role, named_by, cause);
        }
        // A database that is a folder comes back only whole, so its other files need a snapshot too.
        if let Some(database) = DatabaseFolder::marked_by(&work.path).filter(|_| role < Role::Temporary) {
            let around = || {
                Some(database.path.parent()?.to_path_buf()).filter(|it| worth.workspace.vital(it).is_none())
            };
            self.places.extend(worth.workspace.bounds_of(&database.path).or_else(around));
        }
        let planned = self.files.entry(work.path.clone()).or_insert_with(|| PlannedFile {
            role,
            is_secret: worth.may_hold_secrets(&work.path),
            named_by,
            unlisted: None,
        });
        planned.role = planned.role.min(role);
        planned.named_by = planned.named_by.min(named_by);
    }

    fn leave_out(&mut self, folder: &Path, role: Role, named_by: NamedBy, cause: &Unknown) {
        let planned = PlannedFile { role, is_secret: false, named_by, unlisted: Some(reason(cause)) };
        self.files.entry(folder.into()).or_insert(planned);
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.places.is_empty() && self.outward.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_relied_on_only_where_it_may_be_why_the_call_goes_on() {
        let beyond_copies =
            Judgement { verdict: Verdict::Ask, ..Judgement::unreadable("", String::new(), "") };
        let coverable = Judgement { cover: Cover::nothing(), ..beyond_copies.clone() };
        let passed = Judgement { verdict: Verdict::Pass, ..coverable.clone() };
        let program = Plan { places: ["/project".into()].into(), ..Plan::default() };
        assert!(!program.is_relied_on(&passed));
        assert!(!program.is_relied_on(&beyond_copies));
        assert!(program.is_relied_on(&coverable));
        assert!(Plan { names_commits: true, ..Plan::default() }.is_relied_on(&beyond_copies));
        assert!(
            Plan { needed: ["/project/notes.md".into()].into(), ..Plan::default() }.is_relied_on(&passed)
        );
    }
}
