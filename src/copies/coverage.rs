//! Which files a copy holds, or would hold, and what that means for the verdict on the call.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::allowance::Allowance;
use super::keeper::{DISK_FULL, files_of_database, size_of};
use super::{Form, Plan, Session};
use crate::rules::Case;
use crate::stakes::Worth;
use crate::store::{LeftOut, Name, Record, Role, Store};
use crate::vocabulary::{Cover, Judgement, Verdict};
use crate::workspace::Workspace;
use crate::workspace::databases::database_of;

#[derive(Default)]
pub struct Coverage {
    pub kept: BTreeSet<PathBuf>,
    left_out: BTreeMap<PathBuf, LeftOut>,
    /// Why there is no copy at all.
    failure: Option<String>,
}

impl Coverage {
    pub fn of(record: &Record) -> Self {
        let kept = record.files.iter().map(|kept| kept.path.0.clone()).collect();
        Self::new(kept, record.left_out.iter().cloned())
    }

    fn new(kept: BTreeSet<PathBuf>, left_out: impl Iterator<Item = LeftOut>) -> Self {
        Self { kept, left_out: left_out.map(|it| (it.path.0.clone(), it)).collect(), failure: None }
    }

    pub fn failed(why: String) -> Self {
        Self { failure: Some(why), ..Self::default() }
    }

    /// What a copy would hold, by the files' sizes and the room on the disk. Nothing is written.
    pub fn foreseen(plan: &Plan, worth: &Worth) -> Self {
        let workspace = worth.workspace;
        let mut allowance = Allowance::new(&worth.profile.policy.keep);
        let (mut kept, mut left_out) = (BTreeSet::new(), plan.left_out.clone());
        let all = plan.wanted(workspace);
        let room = (!all.is_empty()).then(|| Store::new(workspace.machine()).room().ok()).flatten();
        for wanted in all {
            let sizes = match wanted.form {
                Form::Staged => vec![0],
                _ if wanted.path.symlink_metadata().ok().is_none_or(|it| it.is_dir()) => continue,
                Form::File => vec![size_of(&wanted.path)],
                Form::Database => files_of_database(&wanted.path).iter().map(|file| size_of(file)).collect(),
            };
            let size = sizes.iter().sum();
            let room = room.map(|room| if wanted.role == Role::Named { room.at_need } else { room.usual });
            let is_too_full = room.is_some_and(|room| size >= room);
            match allowance.refuses(&wanted, &sizes).or(is_too_full.then(|| DISK_FULL.into())) {
                Some(why) => left_out.push(LeftOut {
                    path: Name(wanted.path),
                    why,
                    role: Some(wanted.role),
                    seen: None,
                }),
                None => {
                    allowance.count(&wanted, size);
                    kept.insert(wanted.path);
                }
            }
        }
        Self::new(kept, left_out.into_iter())
    }

    /// Why the copy does not hold a file, if it does not. A side file shares the fate of its database.
    pub fn why_not(&self, file: &Path) -> Option<String> {
        let database = database_of(file).map(|(main, _)| main);
        let either = || [Some(file), database.as_deref()].into_iter().flatten();
        if let Some(left_out) = either().find_map(|file| self.left_out.get(file)) {
            return Some(left_out.why.clone());
        }
        let cause = || self.failure.clone().unwrap_or("it was not copied".into());
        (!either().any(|file| self.kept.contains(file))).then(cause)
    }

    pub fn left_out_among(&self, files: &BTreeSet<PathBuf>) -> impl Iterator<Item = &LeftOut> {
        self.left_out.values().filter(|it| files.contains(&*it.path))
    }

    /// The work that has no copy. Output is not among it.
    pub fn work_left_out(&self) -> impl Iterator<Item = &LeftOut> {
        self.left_out.values().filter(|it| it.role != Some(Role::Spare))
    }

    /// Lets a call pass if the copy holds all that it asked about. Makes it ask if it would destroy work that
    /// the copy lacks, unless the `session` has made that work itself.
    pub fn weigh(&self, judgement: &mut Judgement, plan: &Plan, cases: &[Case], session: Option<&Session>) {
        let Some(workspace) = cases.first().map(|case| case.workspace) else { return };
        if let (Verdict::Ask, Cover::Files { kept, own }) = (judgement.verdict, &judgement.cover)
            && cases[0].profile.policy.keep.enabled
            && kept.iter().chain(own).all(|file| self.why_not(file).is_none())
            && (own.is_empty() || session.is_some_and(|it| it.has_made(own, workspace)))
        {
            judgement.lift();
        }

        let lacking = plan.needed.iter().filter_map(|file| Some((file.clone(), self.why_not(file)?)));
        let mut lacking = BTreeMap::from_iter(lacking);
        if let Some(session) = session.filter(|_| !lacking.is_empty()) {
            for own in session.surely_made(&Vec::from_iter(lacking.keys().cloned()), workspace) {
                lacking.remove(&own);
            }
        }
        let mut stops =
            cases.iter().filter(|_| !lacking.is_empty()).map(|case| case.judge_lack_of_copy(&lacking));
        if let Some(stop) = stops.find(|it| it.verdict.stops()) {
            judgement.add(stop);
        }
    }
}

/// The judgement as it would be once the copy is made, for those who only ask. They are in no session.
pub fn foresee(mut judgement: Judgement, cases: &[Case]) -> Judgement {
    if let Some(case) = cases.first().filter(|_| judgement.verdict != Verdict::Deny) {
        let plan = Plan::of_named_files(cases);
        Coverage::foreseen(&plan, case.worth).weigh(&mut judgement, &plan, cases, None);
    }
    judgement
}

/// Such as "survey.csv, model.pt (it is larger than 20.0 MB)", with one such item for each cause.
pub fn in_words<'a>(left_out: impl Iterator<Item = &'a LeftOut>, workspace: &Workspace) -> Vec<String> {
    let mut by_cause = BTreeMap::<&str, Vec<&PathBuf>>::new();
    left_out.for_each(|it| by_cause.entry(&it.why).or_default().push(&it.path.0));
    by_cause.into_iter().map(|(why, files)| workspace.listed_with_cause(&files, why)).collect()
}
