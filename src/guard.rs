//! The whole decision: from a call to its verdict. Judging changes nothing.

#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::{Duration, Instant};

use crate::catalogue::catastrophe;
use crate::copies;
use crate::host::{self, Incoming};
use crate::plumbing::Machine;
use crate::policy::{Listed, Policy};
use crate::programs::Hosts;
use crate::rules::Case;
use crate::stakes::{FoundStakes, Worth};
use crate::trace::{self, Readings};
use crate::vocabulary::{Charter, Judgement};
use crate::workspace::{Workspace, Zone};

/// A call that took longer is not judged a second time for the sake of a hint.
const QUICK: Duration = Duration::from_secs(1);
const UNTRUSTED: &str = ". The project's .sekisho.toml would pass this, but is not trusted; a person accepts it with `sekisho trust`";

pub fn judge(incoming: &Incoming, policy: &Policy, machine: &Machine) -> Judgement {
    consider(incoming, policy, machine, copies::foresee)
}

/// Gives `then` the judgement and what it rests on: a case for each way in which a shell may read the call,
/// the strictest first. Any copy that could lift an ask is still to be made.
pub fn consider<T>(
    incoming: &Incoming,
    policy: &Policy,
    machine: &Machine,
    then: impl FnOnce(Judgement, &[Case]) -> T,
) -> T {
    let hosts = host::programs();
    let files = host::Files { machine, project: incoming.session.start.as_deref() };
    let (charter, start) = (incoming.charter(machine), Instant::now());
    decide(incoming, &charter, hosts, &files, policy, |mut judgement, cases| {
        let passes = |trusted: Policy| {
            decide(incoming, &charter, hosts, &files, &trusted, |it, cases| {
                !copies::foresee(it, cases).verdict.stops()
            })
        };
        if let Some(first) = judgement.findings.first_mut()
            && start.elapsed() < QUICK
            && policy.if_trusted().is_some_and(passes)
        {
            first.reason += UNTRUSTED;
        }
        then(judgement, cases)
    })
}

fn decide<T>(
    incoming: &Incoming,
    charter: &Charter,
    hosts: Hosts,
    host_files: &host::Files,
    policy: &Policy,
    then: impl FnOnce(Judgement, &[Case]) -> T,
) -> T {
    let (Incoming { call, actor, session, .. }, machine) = (incoming, host_files.machine);
    let profile = policy.profile(actor);
    let declared_zone = |path: &Path| match () {
        () if charter.temp_folders.iter().any(|folder| folder.matches(path)) => Some(Zone::Temp),
        () if charter.folders.iter().any(|folder| path.starts_with(folder)) => Some(Zone::Project),
        () => profile.lists(Listed::Writable, path).then_some(Zone::Project),
    };
    let workspace = Workspace::new(machine, call.cwd.as_deref(), session.start.as_deref(), &declared_zone);

    let (workspace, profile) = (&workspace, &profile);
    let worth = &Worth { workspace, profile, host_secrets: host::secret_files(), plans: &charter.plan_files };

    // Which shell the host uses is not known, so the stricter reading counts.
    let Readings { in_bash, in_zsh, with_unset_as_empty } =
        trace::follow(call, workspace, &charter.variables, hosts);
    let judge = |trace| {
        let trace: &trace::Trace = trace;
        let trace::Trace { steps, overlay, error } = trace;
        let case = Case {
            call,
            actor,
            steps,
            overlay,
            workspace,
            worth,
            machine,
            charter,
            profile,
            host_files,
            found_stakes: FoundStakes::default(),
        };
        (case.judge(error.as_ref()), case)
    };
    let (mut judgement, case) = judge(&in_bash);
    let mut cases = vec![case];
    if let Some((mut other, case)) = in_zsh.as_ref().map(judge) {
        let is_stricter = other.verdict > judgement.verdict;
        cases.insert(usize::from(!is_stricter), case);
        if is_stricter {
            std::mem::swap(&mut judgement, &mut other);
        }
        judgement.cover = judgement.cover.and(other.cover);
    }
    if let Some((if_unset, _)) = with_unset_as_empty.as_ref().map(judge) {
        add_catastrophe(&mut judgement, if_unset);
    }
    then(judgement, &cases)
}

/// Adds the catastrophe that a script comes to where a variable is empty, as in `rm -rf "$HOME/$APP_DIR"`.
fn add_catastrophe(judgement: &mut Judgement, mut if_unset: Judgement) {
    let rule = catastrophe::DELETE.id;
    if_unset.findings.retain(|finding| finding.rule == rule && !judgement.rules().contains(&rule));
    for finding in &mut if_unset.findings {
        finding.reason += ", because a variable in that path is not set";
        finding.instead = "set the variable in the call, or ask the user what it should be.".into();
    }
    if_unset.remedies.clear();
    judgement.add(if_unset);
}
