//! The whole decision: from a call to its verdict. Judging changes nothing.

use std::path::Path;

use crate::host::{self, Incoming};
use crate::plumbing::Machine;
use crate::policy::{Listed, Policy};
use crate::rules::Case;
use crate::trace::{self, Trace};
use crate::vocabulary::{Judgement, Step, Verdict};
use crate::workspace::{Workspace, Zone};

pub fn judge(incoming: &Incoming, policy: &Policy, machine: &Machine) -> Judgement {
    explain(incoming, policy, machine).0
}

/// The judgement, and the steps that it rests on.
pub fn explain(incoming: &Incoming, policy: &Policy, machine: &Machine) -> (Judgement, Vec<Step>) {
    let Incoming { call, actor, session, .. } = incoming;
    let charter = incoming.charter(machine);
    let profile = policy.profile(actor);
    let declared_zone = |path: &Path| match () {
        () if charter.temp_folders.iter().any(|folder| folder.matches(path)) => Some(Zone::Temp),
        () if charter.folders.iter().any(|folder| path.starts_with(folder)) => Some(Zone::Project),
        () => profile.lists(Listed::Writable, path).then_some(Zone::Project),
    };
    let workspace = Workspace::new(machine, call.cwd.as_deref(), session.start.as_deref(), &declared_zone);

    let Trace { steps, error } = trace::follow(call, &workspace, &charter.variables, host::launch);

    let case = Case {
        call,
        actor,
        steps: &steps,
        workspace: &workspace,
        machine,
        charter: &charter,
        profile: &profile,
        host_files: &host::files(machine, session.start.as_deref()),
        host_secrets: host::secret_files(),
    };
    let findings = case.findings(error.as_ref());
    let verdict = match findings.first() {
        Some(strictest) => strictest.level,
        None if case.is_allowed() => Verdict::Allow,
        None => Verdict::Pass,
    };
    (Judgement { verdict, findings, notices: policy.problems.clone() }, steps)
}
