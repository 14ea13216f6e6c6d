//! Which files are kept before a call, or would be, and what that means for the verdict on the call.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::allowance::Allowance;
use super::capture::{self, Taken};
use super::keeper::Keeper;
use super::named::NamedFiles;
use super::{Caller, Plan};
use crate::catalogue::loss;
use crate::plumbing::map_of;
use crate::rules::Cases;
use crate::stakes::Worth;
use crate::store::{Reason, Role, Stamp, Store, Version};
use crate::vocabulary::{Cover, Judgement, Verdict};
use crate::workspace::databases::{database_of, files_of_database};
use crate::workspace::{Unknown, Workspace};

#[derive(Default)]
pub struct Coverage {
    /// A checkout's `.git` stands for its commits and stashes.
    pub kept: BTreeSet<PathBuf>,
    left_out: BTreeMap<PathBuf, (Reason, Role)>,
    /// The versions of the files that the call names. One that has another version in git's index is not here.
    versions: BTreeMap<PathBuf, Version>,
    /// Why there is no copy at all.
    failure: Option<String>,
    /// The checkouts about which git could not be asked.
    pub git_failures: Vec<(PathBuf, Unknown)>,
}

impl Coverage {
    pub(super) fn of(named: &NamedFiles, in_snapshots: Vec<(PathBuf, Version)>, taken: &[Taken]) -> Self {
        let mut coverage = Self::default();
        let named =
            named.values().filter_map(|file| Some((file.path.0.clone(), file.state.version()?.clone())));
        for (path, version) in named.chain(in_snapshots) {
            coverage.add(&path, version.why_not_kept().cloned(), version.role);
            coverage.versions.extend((version.role == Role::Named).then_some((path, version)));
        }
        for Taken { snapshot, git_failure, .. } in taken {
            coverage.git_failures.extend(git_failure.clone().map(|cause| (snapshot.root.clone(), cause)));
            let has_stakes = !coverage.versions.is_empty();
            for (path, tracked) in has_stakes.then(|| snapshot.tracked().ok()).flatten().unwrap_or_default() {
                let Some(staged) = tracked.only_staged else { continue };
                coverage.add(&path, staged.why_not_kept().cloned(), staged.role);
                coverage.versions.remove(&path);
            }
        }
        coverage
    }

    /// Adds whether the commits of these checkouts are kept. Only a call that asks needs to know.
    pub fn add_commits(&mut self, plan: &Plan, store: &Store) {
        for root in &plan.places {
            let snapshot = store.latest(root).and_then(|it| store.open_snapshot(root, it.snapshot?).ok());
            if let Some(history) = snapshot.as_ref().and_then(|it| it.history()) {
                let damage = history.packs.iter().find_map(|pack| store.check(*pack).err());
                let why = history.left_out.clone().or(damage.map(|error| Reason::Other(error.to_string())));
                self.add(&root.join(".git"), why, Role::Named);
            }
        }
    }

    fn add(&mut self, path: &Path, why_not: Option<Reason>, role: Role) {
        match why_not {
            Some(why) => _ = self.left_out.insert(path.into(), (why, role)),
            None => _ = self.kept.insert(path.into()),
        }
    }

    pub fn failed(why: String) -> Self {
        Self { failure: Some(why), ..Self::default() }
    }

    /// What would be kept of the files that a call names, by their sizes and the room for them. Nothing is written.
    fn foreseen_by_name(plan: &Plan, allowance: &mut Allowance) -> Self {
        let mut coverage = Self::default();
        for (path, planned) in &plan.files {
            if planned.unlisted.is_some() || path.symlink_metadata().is_ok_and(|it| !it.is_dir()) {
                let sizes = Vec::from_iter(
                    files_of_database(path).iter().filter_map(|it| Stamp::at(it)).map(|it| it.size),
                );
                let why_not =
                    planned.unlisted.clone().or_else(|| allowance.refuses(&planned.want(), &sizes, 0));
                why_not.is_none().then(|| allowance.count(planned.role, sizes.iter().sum()));
                coverage.add(path, why_not, planned.role);
            }
        }
        coverage
    }

    /// The same for all that a call may change.
    pub fn foreseen(plan: &Plan, worth: &Worth) -> Self {
        let store = Store::new(worth.workspace.machine());
        let mut keeper = Keeper::new(&store, worth);
        let mut coverage = Self::foreseen_by_name(plan, &mut keeper.allowance);
        let places = capture::list(&Vec::from_iter(plan.places.iter().cloned()), &mut keeper, false, false)
            .unwrap_or_default();
        for (path, version, want) in capture::queue(&places).iter().filter_map(|queued| queued.file(&places))
        {
            if !plan.files.contains_key(&path) {
                // What the store has already takes no more room.
                let why_not = keeper.allowance.refuses(
                    &super::allowance::Want { has_earlier_version: true, ..want },
                    &[version.stamp.size],
                    0,
                );
                why_not.is_none().then(|| keeper.allowance.count(want.role, version.stamp.size));
                coverage.add(&path, why_not, want.role);
            }
        }
        for place in &places {
            let root = &place.previous.root;
            for (gap, version) in &place.listing.gaps {
                coverage.add(&place.previous.absolute(gap), version.why_not_kept().cloned(), version.role);
            }
            coverage.git_failures.extend(
                place.checkout.iter().filter_map(|it| Some((root.clone(), it.as_ref().err()?.clone()))),
            );
            // Only the hook finds out what there is no room for in the store, and which commits cannot be packed.
            let latest = store.latest(root).and_then(|it| store.open_snapshot(root, it.snapshot?).ok());
            let why_not = latest.as_ref().and_then(|it| it.history()?.left_out.clone());
            why_not.into_iter().for_each(|why| coverage.add(&root.join(".git"), Some(why), Role::Work));
            let is_for_lack_of_room = |why: &Reason| matches!(why, Reason::StoreFull | Reason::DiskFull);
            for (snapshot, folder) in
                latest.iter().flat_map(|it| it.folders.iter().map(move |folder| (it, folder)))
            {
                let files = folder
                    .reasons
                    .iter()
                    .any(is_for_lack_of_room)
                    .then(|| store.get_list(&folder.files).ok());
                for file in files.into_iter().flatten().flatten() {
                    let path = snapshot.path_of(folder, &file);
                    let why_not = file.version.why_not_kept();
                    if why_not.is_some_and(is_for_lack_of_room) && coverage.kept.remove(&path) {
                        coverage.add(&path, why_not.cloned(), file.version.role);
                    }
                }
            }
        }
        coverage
    }

    /// Why a file has no copy, if it has none. A side file shares the fate of its database.
    pub fn why_not(&self, file: &Path) -> Option<String> {
        let database = database_of(file).map(|(main, _)| main);
        let either = || [Some(file), database.as_deref()].into_iter().flatten();
        if let Some((why, _)) = either().find_map(|file| self.left_out.get(file)) {
            return Some(why.to_string());
        }
        let cause = || self.failure.clone().unwrap_or("it was not copied".into());
        (!either().any(|file| self.kept.contains(file))).then(cause)
    }

    pub fn left_out_among<'a>(
        &'a self,
        files: &'a BTreeSet<PathBuf>,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a Reason)> {
        self.left_out.iter().filter(|(path, _)| files.contains(*path)).map(|(path, (why, _))| (path, why))
    }

    /// The work that has no copy. Output is not among it.
    pub fn work_left_out(&self) -> impl Iterator<Item = (&PathBuf, &Reason)> {
        self.left_out
            .iter()
            .filter(|(_, (_, role))| *role < Role::Temporary)
            .map(|(path, (why, _))| (path, why))
    }

    fn own_among<'p>(
        &self,
        files: impl Iterator<Item = &'p PathBuf>,
        plan: &Plan,
        caller: Option<&Caller>,
    ) -> BTreeSet<PathBuf> {
        let versions =
            Vec::from_iter(files.filter_map(|file| Some((file.clone(), self.versions.get(file)?.clone()))));
        caller.filter(|_| !versions.is_empty()).map(|caller| caller.own(versions, plan)).unwrap_or_default()
    }

    /// The judgement once the copy is taken into account. A call passes if the copy has all that it asked about.
    /// It asks if it would destroy work that the copy lacks, unless the `caller` has made that work itself.
    pub fn weigh(
        &self,
        judgement: &Judgement,
        plan: &Plan,
        cases: &Cases,
        caller: Option<&Caller>,
    ) -> Judgement {
        let is_covered = match (judgement.verdict, &judgement.cover) {
            (Verdict::Ask, Cover::Files { kept, own }) if cases.strictest.profile.policy.keep.enabled => {
                let is_all_own = || {
                    let made = self.own_among(own.iter(), plan, caller);
                    own.iter().all(|file| made.contains(file))
                };
                kept.iter().chain(own).all(|file| self.why_not(file).is_none()) && is_all_own()
            }
            _ => false,
        };
        let mut weighed = if is_covered { judgement.passed() } else { judgement.clone() };

        let mut lacking =
            map_of(plan.needed.iter().filter_map(|file| Some((file.clone(), self.why_not(file)?))));
        for own in self.own_among(lacking.keys(), plan, caller) {
            lacking.remove(&own);
        }
        let mut stops =
            cases.iter().filter(|_| !lacking.is_empty()).map(|case| case.judge_lack_of_copy(&lacking));
        stops.find(|it| it.verdict.stops()).into_iter().for_each(|stop| weighed.add(stop));
        weighed
    }
}

/// The judgement as it would be once the copy is made, for those who only ask. They are in no session.
pub fn foresee(judgement: Judgement, cases: &Cases) -> Judgement {
    if judgement.verdict == Verdict::Deny {
        return judgement;
    }
    let case = &cases.strictest;
    let plan = Plan::of(cases);
    if plan.is_empty() {
        return Coverage::default().weigh(&judgement, &plan, cases, None);
    }
    let mut allowance = Allowance::new(case.profile.policy.keep, &Store::new(case.machine));
    let mut coverage = Coverage::foreseen_by_name(&plan, &mut allowance);
    coverage.kept.extend(plan.places.iter().map(|root| root.join(".git")));
    coverage.weigh(&judgement, &plan, cases, None)
}

/// Whether a judgement that was only foreseen asks about nothing but work which the caller may have made itself.
pub fn may_be_own_work(judgement: &Judgement) -> bool {
    let has_own = matches!(&judgement.cover, Cover::Files { own, .. } if !own.is_empty());
    judgement.verdict == Verdict::Ask && (has_own || judgement.rules() == [loss::NO_COPY.id])
}

/// Such as "survey.csv, model.pt (each is larger than 1.0 GB)", with one such item for each cause.
pub fn in_words<'a>(
    left_out: impl Iterator<Item = (&'a PathBuf, &'a Reason)>,
    workspace: &Workspace,
) -> Vec<String> {
    let mut by_cause = BTreeMap::<&Reason, Vec<&PathBuf>>::new();
    left_out.for_each(|(path, why)| by_cause.entry(why).or_default().push(path));
    by_cause.into_iter().map(|(why, files)| workspace.listed_with_cause(&files, &why.to_string())).collect()
}
