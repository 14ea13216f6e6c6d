//! What is to be kept before a call.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::rules::Case;
use crate::stakes::Stakes;
use crate::store::{LeftOut, Name, Role};
use crate::vocabulary::{Change, Effect, GitChange, Hazard, Place};
use crate::workspace::{Presence, State, Unknown, Work, Zone};

#[derive(Default)]
pub struct Plan {
    /// What the call says that it changes, whether or not it exists.
    pub named: BTreeSet<PathBuf>,
    /// Where it may change anything.
    pub checkouts: BTreeSet<PathBuf>,
    /// Those that matter most come first.
    pub files: Vec<Wanted>,
    pub left_out: Vec<LeftOut>,
    /// It puts work on the disk that was made before, so what it leaves there is not the session's own.
    pub revives: bool,
}

pub struct Wanted {
    pub path: PathBuf,
    pub role: Role,
    pub is_secret: bool,
    /// What is wanted is the version in git's index.
    pub staged: bool,
}

/// Whether an effect may change files that it does not name.
fn is_open_ended(effect: &Effect, stakes: &Stakes) -> bool {
    match effect {
        Effect::Unknown => true,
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

impl Plan {
    pub fn of(cases: &[Case]) -> Self {
        let (mut plan, mut roles) = (Self::default(), BTreeMap::new());
        let mut want = |role: Role, work: Work| {
            roles.entry(work.path).and_modify(|known: &mut Role| *known = role.min(*known)).or_insert(role);
        };
        let Some(Case { workspace, worth, .. }) =
            cases.first().filter(|it| it.workspace.has_facts() && it.profile.policy.keep.enabled)
        else {
            return plan;
        };
        let role_of = |work: &Work| match work.state {
            State::Routine => Role::Spare,
            State::Ignored if !worth.may_be_precious(&work.path) => Role::Ignored,
            _ => Role::Work,
        };
        let steps = cases
            .iter()
            .flat_map(|case| case.steps.iter().enumerate().map(move |(index, step)| (case, index, step)));
        for (case, index, step) in steps.filter(|(.., step)| !step.skipped) {
            let mut stakes = case.stakes(index);
            for (nth, effect) in step.effects.iter().enumerate().filter(|(_, effect)| !effect.only_reads()) {
                stakes.past.now.1 = nth;
                let work = stakes.at_stake(effect);
                let target =
                    effect.changed().filter(|target| target.place == Place::Here && target.path.has_root());
                plan.named.extend(target.map(|target| workspace.resolve_name(&target.path)));
                plan.revives |= matches!(
                    effect,
                    Effect::Git { change: GitChange::PopStash | GitChange::ApplyStash(_), .. }
                );
                // Nobody is asked about what a program destroys, so they must hear of it afterwards.
                let is_unnamed =
                    work.as_ref().is_ok_and(|it| !it.is_empty()) && case.is_inside_a_program(step);
                if work.is_err() || is_unnamed || is_open_ended(effect, &stakes) {
                    let filled = if let Effect::Fill(folder, _) = effect { Some(folder) } else { target };
                    let folders = step.folder.iter().chain(filled).filter(|it| it.place == Place::Here);
                    let is_here = step.folder.as_ref().is_none_or(|folder| folder.place != Place::Remote);
                    let folders = folders.map(|it| &*it.path).chain(is_here.then(|| workspace.start()));
                    plan.checkouts
                        .extend(folders.filter_map(|it| workspace.bounds_of(&workspace.resolve(it))));
                }
                match work {
                    Ok(work) => work.into_iter().for_each(|work| {
                        plan.named.extend(target.is_none().then(|| work.path.clone()));
                        want(if is_unnamed { role_of(&work) } else { Role::Named }, work)
                    }),
                    Err(cause) => target.into_iter().for_each(|target| plan.leave_out(&target.path, &cause)),
                }
            }
        }
        for root in plan.checkouts.clone() {
            for (place, work) in workspace.all_work(&root) {
                for work in work.inspect_err(|cause| plan.leave_out(&place, cause)).unwrap_or_default() {
                    if workspace.zone(&work.path) == Zone::Temp || !worth.is_disposable(&work.path) {
                        want(role_of(&work), work);
                    }
                }
            }
            worth.listed_precious(&root).into_iter().flatten().for_each(|work| want(Role::Work, work));
        }
        let mut wanted = |path: PathBuf, role, staged| {
            let is_secret = worth.may_hold_secrets(&path);
            plan.files.push(Wanted { path, role, is_secret, staged });
        };
        for (path, role) in roles {
            if workspace.only_staged(&path).is_some() {
                wanted(path.clone(), role, true);
            }
            wanted(path, role, false);
        }
        plan.files.sort_by_key(|wanted| wanted.role);
        plan
    }

    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && self.checkouts.is_empty()
    }

    fn leave_out(&mut self, path: &Path, cause: &Unknown) {
        if *cause != Unknown::Unseen {
            self.left_out.push(LeftOut {
                path: Name(path.into()),
                why: format!("its files are not known{cause}"),
                role: None,
            });
        }
    }
}
