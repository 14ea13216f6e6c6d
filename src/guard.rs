//! The whole decision: from a call to its verdict. Judging changes nothing.

use std::path::Path;

use crate::effect::Step;
use crate::host::{self, Incoming};
use crate::machine::Machine;
use crate::policy::{Listed, Policy};
use crate::rules::Case;
use crate::trace::{self, Trace};
use crate::verdict::{Judgement, Verdict};
use crate::workspace::Workspace;

pub fn judge(incoming: &Incoming, policy: &Policy, machine: &Machine) -> Judgement {
    explain(incoming, policy, machine).0
}

/// The judgement, and the steps that it rests on.
pub fn explain(incoming: &Incoming, policy: &Policy, machine: &Machine) -> (Judgement, Vec<Step>) {
    let Incoming { call, actor, session, .. } = incoming;
    let charter = incoming.charter(machine);
    let profile = policy.profile(actor);
    let is_added = |path: &Path| {
        charter.folders.iter().any(|folder| path.starts_with(folder)) || profile.lists(Listed::Writable, path)
    };
    let workspace = Workspace::new(machine, call.cwd.as_deref(), session.start.as_deref(), &is_added);

    let Trace { steps, error } = trace::follow(call, &workspace, host::launch);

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
