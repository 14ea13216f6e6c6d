//! What is to be kept before a call.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::session::Move;
use crate::rules::Case;
use crate::stakes::{Stakes, Worth};
use crate::store::{LeftOut, Name, Role};
use crate::vocabulary::{Change, Effect, GitChange, Hazard, Place, Step};
use crate::workspace::databases::{database_of, has_database_name, side_files};
use crate::workspace::{Concern, Presence, State, Unknown, Work, Workspace, Zone};

#[derive(Default)]
pub struct Plan {
    /// What the call says that it changes, whether or not it exists.
    pub named: BTreeSet<PathBuf>,
    /// What the call moves to a lasting place, in order.
    pub moves: Vec<Move>,
    /// Where it may change anything.
    pub checkouts: BTreeSet<PathBuf>,
    /// The call may pass only if there is a copy of these.
    pub needed: BTreeSet<PathBuf>,
    files: BTreeMap<PathBuf, Wanted>,
    /// The folders whose files could not be listed.
    pub left_out: Vec<LeftOut>,
    /// The checkouts about which git could not be asked.
    pub git_failures: Vec<(PathBuf, Unknown)>,
    /// It puts work on the disk that was made before, so what it leaves there is not the session's own.
    pub revives: bool,
}

#[derive(Clone)]
pub struct Wanted {
    pub path: PathBuf,
    pub form: Form,
    pub role: Role,
    pub is_secret: bool,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    File,
    /// The file together with its side files.
    Database,
    /// The version in git's index.
    Staged,
}

/// Whether an effect may change files that it does not name.
fn is_open_ended(effect: &Effect, stakes: &Stakes) -> bool {
    match effect {
        Effect::Unknown => true,
        // The files that arrive may not be there to list yet, as in `tar xf a.tar -C /tmp/a && cp -r /tmp/a/* .`.
        Effect::Fill(..) => true,
        // Not every way through a new link is followed, as in `ln -s notes a && mv a b && rm b/*`.
        Effect::Write(_, Change::Link(_)) => stakes.past.has_later_steps(),
        Effect::Hazard(hazard, _) => {
            !matches!(hazard, Hazard::Push | Hazard::ForcePush | Hazard::DeleteRemote)
        }
        // Hooks run in a commit, and the others rewrite the tree or the index.
        Effect::Git { change, .. } => {
            matches!(
                change,
                GitChange::Commit(_) | GitChange::Unstage | GitChange::MoveTree | GitChange::Switch(_)
            )
        }
        Effect::Write(target, Change::Rewrite) => {
            target.exact().is_some_and(|path| stakes.workspace.presence(path) == Presence::Folder)
        }
        _ => false,
    }
}

/// The role of work that the call's own text does not name.
fn unnamed_role(work: &Work, worth: &Worth) -> Role {
    match work.concern {
        Concern::Serious if work.state != State::Ignored || worth.may_be_precious(&work.path) => Role::Work,
        Concern::Serious | Concern::Routine => Role::Ignored,
        Concern::Slight | Concern::Output => Role::Spare,
    }
}

impl Plan {
    /// What the call's effects name. `add_checkouts` adds the rest.
    pub fn of_named_files(cases: &[Case]) -> Self {
        let mut plan = Self::default();
        for case in cases.iter().filter(|it| it.workspace.has_facts() && it.profile.policy.keep.enabled) {
            for (index, step) in case.steps.iter().enumerate().filter(|(_, step)| !step.skipped) {
                let mut stakes = case.stakes(index);
                for (nth, effect) in step.effects.iter().enumerate().filter(|(_, it)| !it.only_reads()) {
                    stakes.past.now.1 = nth;
                    plan.add_effect(case, &stakes, step, effect);
                }
            }
        }
        plan
    }

    fn add_effect(&mut self, case: &Case, stakes: &Stakes, step: &Step, effect: &Effect) {
        let (workspace, worth) = (case.workspace, case.worth);
        let work = stakes.at_stake(effect);
        let target = effect.changed().filter(|target| target.place == Place::Here && target.path.has_root());
        self.named.extend(target.map(|target| workspace.resolve_name(&target.path)));
        let is_slight = work.as_ref().is_ok_and(|work| work.iter().all(|it| it.concern == Concern::Slight));
        if let Effect::Move { from, to } = effect
            && is_slight
        {
            // `mv *.csv data` is a move of each file.
            let moved = workspace.changed_files(effect, &|folder| workspace.may_hold_work(folder));
            for path in moved.unwrap_or_default() {
                let to = stakes.past.carried(&path, from, to).filter(|_| to.is_known());
                self.moves.push(Move { from: Name(path), to: to.map(Name) });
            }
        }
        self.revives |=
            matches!(effect, Effect::Git { change: GitChange::PopStash | GitChange::ApplyStash(_), .. });

        // Nobody is asked about what a committed script destroys, so they must hear of it afterwards.
        let is_unnamed = work.as_ref().is_ok_and(|it| !it.is_empty()) && case.is_inside_a_program(step);
        if work.is_err() || is_unnamed || is_open_ended(effect, stakes) {
            let filled = if let Effect::Fill(folder, _) = effect { Some(folder) } else { target };
            let folders = step.folder.iter().chain(filled).filter(|it| it.place == Place::Here);
            let is_here = step.folder.as_ref().is_none_or(|folder| folder.place != Place::Remote);
            let folders = folders.map(|it| &*it.path).chain(is_here.then(|| workspace.start()));
            self.checkouts.extend(folders.filter_map(|it| workspace.bounds_of(&workspace.resolve(it))));
        }
        if let (Err(cause), Some(target)) = (&work, target)
            && *cause != Unknown::Unseen
            && workspace.bounds_of(&workspace.resolve(&target.path)).is_none()
        {
            self.leave_out(&target.path, Role::Named, cause);
        }

        for work in work.unwrap_or_default() {
            self.named.extend(target.is_none().then(|| work.path.clone()));
            match work.concern {
                // A build script that begins with `rm -rf dist` is not worth a copy of `dist` on every run.
                Concern::Output if is_unnamed => {}
                _ if is_unnamed => self.want(&work, unnamed_role(&work, worth), worth),
                Concern::Output => self.want(&work, Role::Spare, worth),
                concern => {
                    self.needed.extend((concern == Concern::Routine).then(|| work.path.clone()));
                    self.want(&work, Role::Named, worth);
                }
            }
        }
    }

    /// Adds all the work in the places where the call may change anything.
    pub fn add_checkouts(&mut self, worth: &Worth) {
        let workspace = worth.workspace;
        for root in self.checkouts.clone() {
            let inventory = workspace.inventory(&root);
            self.git_failures.extend(inventory.git_failures);
            let is_wanted = |work: &&Work| match work.unlisted {
                Some(_) if work.concern == Concern::Output => false,
                _ => workspace.zone(&work.path) == Zone::Temp || !worth.is_disposable(&work.path),
            };
            let precious = worth.listed_precious(&root).unwrap_or_default();
            for work in inventory.work.iter().filter(is_wanted).chain(&precious) {
                self.want(work, unnamed_role(work, worth), worth);
            }
        }
    }

    /// Adds one file that is about to be replaced. A secret may lie under a name that does not show it.
    pub fn add_file(&mut self, file: &Path, is_secret: bool, worth: &Worth) {
        self.want(&Work::new(file, State::NotAsked, Concern::Serious), Role::Named, worth);
        self.files.entry(file.into()).and_modify(|wanted| wanted.is_secret |= is_secret);
    }

    fn want(&mut self, work: &Work, role: Role, worth: &Worth) {
        if let Some(cause) = &work.unlisted {
            return self.leave_out(&work.path, role, cause);
        }
        // A side file is kept with its database, or alone if that is gone.
        let database = database_of(&work.path).map(|(main, _)| main).filter(|main| main.is_file());
        let is_database = database.is_some()
            || has_database_name(&work.path)
            || (role == Role::Named && !side_files(&work.path).is_empty());
        let path = database.unwrap_or_else(|| work.path.clone());
        let wanted = self.files.entry(path.clone()).or_insert_with(|| {
            let is_secret = worth.may_hold_secrets(&path);
            Wanted { path, form: Form::File, role, is_secret, state: work.state }
        });
        wanted.role = wanted.role.min(role);
        if is_database {
            wanted.form = Form::Database;
        }
    }

    fn leave_out(&mut self, folder: &Path, role: Role, cause: &Unknown) {
        let why = match cause {
            Unknown::TooMany => "it holds too many files".into(),
            Unknown::Unlisted(_) => "it cannot be listed".into(),
            cause => format!("its files are not known{cause}"),
        };
        if !self.left_out.iter().any(|it| *it.path == *folder) {
            self.left_out.push(LeftOut { path: Name(folder.into()), why, role: Some(role), seen: None });
        }
    }

    /// Those that matter most come first, so that a large data set cannot crowd out an edited source file.
    pub fn wanted(&self, workspace: &Workspace) -> Vec<Wanted> {
        let mut all = Vec::new();
        for wanted in self.files.values() {
            if workspace.only_staged(&wanted.path).is_some() {
                all.push(Wanted { form: Form::Staged, ..wanted.clone() });
            }
            all.push(wanted.clone());
        }
        all.sort_by_key(|wanted| (wanted.role, wanted.state > State::Changed));
        all
    }

    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && self.checkouts.is_empty() && self.files.is_empty()
    }
}
