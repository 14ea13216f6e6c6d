//! The whole decision: from a call to its verdict. Judging changes nothing.

mod allow_rules;
#[cfg(test)]
mod tests;

use std::path::Path;

use crate::host::{self, Incoming};
use crate::plumbing::Machine;
use crate::policy::{Listed, Policy};
use crate::programs::Hosts;
use crate::rules::Case;
use crate::stakes::Worth;
use crate::trace::{self, Trace};
use crate::vocabulary::{Charter, Judgement, Step, Verdict};
use crate::workspace::{Workspace, Zone};

pub fn judge(incoming: &Incoming, policy: &Policy, machine: &Machine) -> Judgement {
    explain(incoming, policy, machine).0
}

/// The judgement, and the steps that it rests on.
pub fn explain(incoming: &Incoming, policy: &Policy, machine: &Machine) -> (Judgement, Vec<Step>) {
    let hosts = Hosts {
        launch: |program, args, var| host::launch(program, args, var, allow_rules::lifts),
        may_answer: host::may_answer,
    };
    let files =
        host::Files { machine, project: incoming.session.start.as_deref(), lifts: allow_rules::lifts };
    decide(incoming, &incoming.charter(machine), hosts, &files, policy)
}

fn decide(
    incoming: &Incoming,
    charter: &Charter,
    hosts: Hosts,
    host_files: &host::Files,
    policy: &Policy,
) -> (Judgement, Vec<Step>) {
    let (Incoming { call, actor, session, .. }, machine) = (incoming, host_files.machine);
    let profile = policy.profile(actor);
    let declared_zone = |path: &Path| match () {
        () if charter.temp_folders.iter().any(|folder| folder.matches(path)) => Some(Zone::Temp),
        () if charter.folders.iter().any(|folder| path.starts_with(folder)) => Some(Zone::Project),
        () => profile.lists(Listed::Writable, path).then_some(Zone::Project),
    };
    let workspace = Workspace::new(machine, call.cwd.as_deref(), session.start.as_deref(), &declared_zone);

    let judge = |Trace { steps, overlay, error }| {
        let case = Case {
            call,
            actor,
            steps: &steps,
            overlay: &overlay,
            workspace: &workspace,
            worth: &Worth {
                workspace: &workspace,
                profile: &profile,
                host_secrets: host::secret_files(),
                plans: &charter.plan_files,
            },
            machine,
            charter,
            profile: &profile,
            host_files,
        };
        let findings = case.findings(error.as_ref());
        let verdict = match findings.first() {
            Some(strictest) => strictest.level,
            None if case.is_allowed() => Verdict::Allow,
            None => Verdict::Pass,
        };
        (Judgement { verdict, findings, notices: policy.problems.clone() }, steps)
    };

    // Which shell the host uses is not known, so the stricter reading counts.
    let (in_bash, in_zsh) = trace::follow(call, &workspace, &charter.variables, hosts);
    let in_bash = judge(in_bash);
    in_zsh.map(judge).filter(|in_zsh| in_zsh.0.verdict > in_bash.0.verdict).unwrap_or(in_bash)
}
