//! Where snapshots are taken while no call is being judged: after a call, at a turn's start or end, or for a
//! person's own command.

use std::path::Path;
use std::time::{Duration, Instant};

use super::session_key;
use crate::copies::Recorder;
use crate::host::{self, Incoming};
use crate::plumbing::Machine;
use crate::policy::Policy;
use crate::stakes::Worth;
use crate::store::{Pause, SessionKey, Store};
use crate::vocabulary::Actor;
use crate::workspace::Workspace;

/// How long the hook spends on migrating the copies of an earlier version, each time.
const MIGRATION_STEP: Duration = Duration::from_millis(300);

pub struct Site<'a> {
    pub machine: &'a Machine,
    pub policy: &'a Policy,
    pub store: &'a Store,
    pub session: SessionKey,
    pub actor: &'a Actor,
    /// Where the call ran, and where the host started.
    pub cwd: Option<&'a Path>,
    pub start: Option<&'a Path>,
    /// A person's own command may take as long as it needs.
    pub is_patient: bool,
}

impl<'a> Site<'a> {
    pub fn of_call(
        incoming: &'a Incoming,
        policy: &'a Policy,
        store: &'a Store,
        machine: &'a Machine,
    ) -> Self {
        let Incoming { host, call, actor, session } = incoming;
        Self {
            machine,
            policy,
            store,
            session: session_key(*host, session),
            actor,
            cwd: call.cwd.as_deref(),
            start: session.start.as_deref(),
            is_patient: false,
        }
    }

    /// Gives `work` a recorder that remembers nothing yet of the disk or of git.
    pub fn record<T>(&self, work: impl FnOnce(Recorder) -> T) -> T {
        // The call may have removed its own folder.
        let cwd =
            [self.cwd, self.start, Some(&self.machine.home)].into_iter().flatten().find(|it| it.is_dir());
        let workspace = Workspace::new(self.machine, cwd, self.start.or(self.cwd));
        let workspace = if self.is_patient { workspace.patient() } else { workspace };
        let profile = self.policy.profile(self.actor);
        let worth = Worth {
            workspace: &workspace,
            profile: &profile,
            host_secrets: host::secret_files(),
            plans: &[],
        };
        work(Recorder { store: self.store, worth: &worth, session: self.session })
    }
}

/// Takes one step of migrating or pruning, if any is due. A step that fails is taken again at the next pause.
pub fn tidy(policy: &Policy, pause: Pause, machine: &Machine) {
    let store = Store::new(machine);
    if pause != Pause::BeforeCall && store.has_format_1() {
        let _ = store.migrate(Instant::now() + MIGRATION_STEP, &|_, _| {});
    } else {
        let _ = store.prune_if_due(policy.keep.bounds_of_store(), pause);
    }
}
