//! Keeping the work that a call puts at stake, and noticing afterwards what it destroyed.

mod allowance;
mod coverage;
mod harm;
mod keeper;
mod notice;
mod ownership;
mod plan;
mod session;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::plumbing::{Machine, time::Time};
use crate::policy::Keep;
use crate::store::{Name, Record, Role, Store, Tally, VERSION, Version};
use crate::workspace::Workspace;
pub use coverage::{Coverage, foresee, in_words};
use keeper::Keeper;
pub use notice::notice;
pub use plan::Plan;
use plan::{Form, Wanted};
pub use session::Session;

/// What a call may spend on its copy. The next call goes on from there.
const PATIENCE: Duration = Duration::from_millis(1_500);
/// After a git that never answered, this much is left before the hook's own deadline comes near.
const AFTER_THE_FACTS: Duration = Duration::from_millis(1_300);

/// The call that a copy is made for.
pub struct Occasion<'a> {
    pub machine: &'a Machine,
    pub workspace: &'a Workspace<'a>,
    pub session: Session,
    pub actor: String,
    /// The call in words, with no secret in them.
    pub call: String,
}

pub struct Copy {
    /// Its id is 0 if there was nothing to keep.
    pub record: Record,
    /// What kept it from being whole, other than the limits of the policy.
    pub trouble: Option<io::Error>,
    tally: Option<Tally>,
    /// If it is the copy of another call, the places in it of the files that are no work any more.
    not_wanted: Option<Vec<usize>>,
}

impl Copy {
    /// Makes room in the store, if this copy has filled it. The copy is whole whether or not that works.
    pub fn prune_store(&self, machine: &Machine, limits: &Keep) {
        if let Some(tally) = self.tally {
            let _ = Store::new(machine).prune_if_due(tally, limits.life(), limits.store_total);
        }
    }
}

impl Occasion<'_> {
    fn record(&self) -> Record {
        let project = Name(
            self.workspace
                .project()
                .map_or_else(|| self.workspace.resolve(self.workspace.start()), Into::into),
        );
        let (actor, call) = (self.actor.clone(), self.call.clone());
        Record {
            version: VERSION,
            time: Time::now(),
            project,
            actor,
            call,
            has_whole_databases: true,
            ..Record::default()
        }
    }

    /// Makes a copy before a call of the session.
    pub fn keep(&self, plan: &Plan, limits: &Keep) -> io::Result<Copy> {
        let until = (Instant::now() + PATIENCE).min(self.workspace.deadline() + AFTER_THE_FACTS);
        let copy = self.copy(plan, limits, until)?;
        self.session.begin(&copy, plan)?;
        Ok(copy)
    }

    /// An earlier copy that holds all the same will do.
    pub fn copy(&self, plan: &Plan, limits: &Keep, until: Instant) -> io::Result<Copy> {
        let wanted = plan.wanted(self.workspace);
        let store = Store::new(self.machine);
        let _lock = store.enter()?;
        let key: Vec<u8> =
            plan.checkouts.iter().flat_map(|it| it.as_os_str().as_encoded_bytes()).copied().collect();
        let pointer = (!key.is_empty()).then(|| store.place("latest", &key));
        let latest = match &pointer {
            Some(pointer) => std::fs::read_to_string(pointer).ok().and_then(|id| id.parse().ok()),
            None => self.session.last_copy(),
        };
        let mut latest =
            latest.filter(|_| !wanted.is_empty()).and_then(|id| store.record(id).ok()).unwrap_or_default();

        let mut record = Record { left_out: plan.left_out.clone(), ..self.record() };
        let mut keeper = Keeper::new(&store, self.workspace, limits, &latest.files, until);
        wanted.iter().for_each(|wanted| keeper.keep(wanted, &mut record));
        let (taken, trouble) = (keeper.taken, keeper.trouble);
        if record.files.is_empty() && record.left_out.is_empty() {
            return Ok(Copy { record, trouble, tally: None, not_wanted: None });
        }
        record.folders = unusual_folders(&record);
        let Some(places) = stand_in(&latest, &record, limits) else {
            let tally = Some(store.add(&mut record, taken)?);
            pointer.map_or(Ok(()), |pointer| store.replace(&pointer, &record.id))?;
            return Ok(Copy { record, trouble, tally, not_wanted: None });
        };
        let before = latest.files.clone();
        for (&place, kept) in places.iter().zip(&record.files) {
            if let (Version::Disk(old), Version::Disk(new)) =
                (&mut latest.files[place].version, &kept.version)
            {
                (*old, old.made) = (*new, old.made);
            }
        }
        if latest.files != before {
            store.amend(&latest)?;
        }
        let places = BTreeSet::from_iter(places);
        let not_wanted = Vec::from_iter((0..before.len()).filter(|place| !places.contains(place)));
        let is_own = latest.call == record.call && latest.aftermath.is_none() && not_wanted.is_empty();
        Ok(Copy {
            record: Record { id: latest.id, ..record },
            trouble,
            tally: None,
            not_wanted: (!is_own).then_some(not_wanted),
        })
    }
}

fn unusual_folders(record: &Record) -> Vec<(Name, u32)> {
    let parents = BTreeSet::from_iter(record.files.iter().filter_map(|kept| kept.path.parent()));
    let folders = parents.into_iter().flat_map(Path::ancestors).filter(|it| !record.project.starts_with(it));
    let with_mode = |folder: &Path| Some((Name(folder.into()), folder.metadata().ok()?.mode() & 0o777));
    BTreeSet::from_iter(folders).into_iter().filter_map(with_mode).filter(|it| it.1 != 0o755).collect()
}

/// Where each file of a new copy is in an earlier one, if that can stand in for it.
fn stand_in(earlier: &Record, new: &Record, limits: &Keep) -> Option<Vec<usize>> {
    let held: BTreeMap<_, _> =
        earlier.files.iter().enumerate().map(|(place, kept)| (kept.substance(), place)).collect();
    let names_files = new.files.iter().any(|kept| kept.role == Role::Named);
    // One that is soon to be pruned would not last as long.
    let fits = new.time < earlier.time.plus(limits.life() / 8)
        && earlier.has_whole_databases
        && (earlier.project == new.project && earlier.left_out == new.left_out)
        && new.folders.iter().all(|folder| earlier.folders.binary_search(folder).is_ok())
        && (earlier.call == new.call || !names_files);
    new.files.iter().map(|kept| held.get(&kept.substance()).copied()).collect::<Option<_>>().filter(|_| fits)
}
