//! The whole decision: from a call to its verdict. Judging changes nothing.

#[cfg(test)]
mod tests;

use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::catalogue::catastrophe;
use crate::copies;
use crate::host::{self, Incoming};
use crate::plumbing::Machine;
use crate::policy::{Listed, Policy, Profile};
use crate::rules::{Case, Cases};
use crate::secrets::Secrets;
use crate::stakes::{FoundStakes, Worth};
use crate::trace::{self, Readings, Trace};
use crate::vocabulary::{Charter, Judgement, Step};
use crate::workspace::{Workspace, Zone};

/// A call that took longer is not judged a second time for the sake of a hint.
const QUICK: Duration = Duration::from_secs(1);
const UNTRUSTED: &str = ". The project's .sekisho.toml would pass this, but is not trusted; a person accepts it with `sekisho trust`";

/// The verdict for those who only ask, such as `sekisho test`. The copy that the hook would keep is taken as made.
pub fn judge(incoming: &Incoming, policy: &Policy, machine: &Machine) -> Judgement {
    let traced = TracedCall::new(incoming, policy, machine);
    let (judgement, cases) = traced.judge();
    copies::foresee(judgement, &cases)
}

/// A call that has been followed to its effects, with all that the rules need to judge those.
pub struct TracedCall<'a> {
    incoming: &'a Incoming,
    machine: &'a Machine,
    charter: Rc<Charter>,
    profile: Rc<Profile<'a>>,
    workspace: Workspace<'a>,
    host_files: host::Files<'a>,
    readings: Readings,
    started: Instant,
}

impl<'a> TracedCall<'a> {
    pub fn new(incoming: &'a Incoming, policy: &'a Policy, machine: &'a Machine) -> Self {
        let started = Instant::now();
        let Incoming { call, actor, session, .. } = incoming;
        let charter = Rc::new(incoming.charter(machine));
        let profile = Rc::new(policy.profile(actor));
        let workspace = Workspace::new(machine, call.cwd.as_deref(), session.start.as_deref())
            .with_declared_zones(declared_zones(Rc::clone(&charter), Rc::clone(&profile)));
        let host_files = host::Files { machine, project: session.start.as_deref() };
        let follow =
            if incoming.may_be_powershell(machine) { trace::follow_in_any_shell } else { trace::follow };
        let readings = follow(call, &workspace, &charter.variables, host::programs());
        Self { incoming, machine, charter, profile, workspace, host_files, readings, started }
    }

    pub fn steps(&self) -> &[Step] {
        &self.readings.in_bash.steps
    }

    /// Starts the questions to git that judging the call and keeping its copy will need.
    pub fn ask_ahead(&self) {
        self.workspace.ask_ahead(self.steps(), self.profile.policy.keep.enabled);
    }

    /// Gives the judgement and what it rests on. Any copy that could make a question needless is still to be made.
    pub fn judge(&self) -> (Judgement, Cases<'_>) {
        let (mut judgement, cases) = self.apply_rules();
        if let Some(first) = judgement.findings.first_mut()
            && self.started.elapsed() < QUICK
            && self.would_pass_if_trusted()
        {
            first.reason += UNTRUSTED;
        }
        (judgement, cases)
    }

    /// Which shell the host uses is not known, so the stricter reading counts.
    fn apply_rules(&self) -> (Judgement, Cases<'_>) {
        let Readings { in_bash, in_zsh, in_powershell, with_unset_as_empty } = &self.readings;
        let (mut judgement, case) = self.judge_reading(in_bash);
        let mut cases = Cases { strictest: case, others: Vec::new() };

        for reading in in_zsh.iter().chain(in_powershell) {
            let (other, case) = self.judge_reading(reading);
            let cover = judgement.cover.clone().and(other.cover.clone());
            if other.verdict > judgement.verdict {
                judgement = other;
                cases.add_stricter(case);
            } else {
                cases.others.push(case);
            }
            judgement.cover = cover;
        }
        if let Some(reading) = with_unset_as_empty {
            let (if_unset, _) = self.judge_reading(reading);
            add_catastrophe(&mut judgement, if_unset);
        }
        (judgement, cases)
    }

    fn judge_reading<'t>(&'t self, reading: &'t Trace) -> (Judgement, Case<'t>) {
        let case = self.case(reading, &self.profile);
        let mut judgement = case.judge(reading.error.as_ref());
        for checkout in case.other_checkouts_with_policy() {
            let policy = self.profile.policy.tightened_by(&checkout, self.machine);
            let profile = policy.profile(&self.incoming.actor);
            judgement.tighten(self.case(reading, &profile).judge_in(&checkout));
        }
        (judgement, case)
    }

    fn case<'t>(&'t self, reading: &'t Trace, profile: &'t Profile<'t>) -> Case<'t> {
        let worth = Worth {
            workspace: &self.workspace,
            profile,
            host_secrets: host::secret_files(),
            plans: &self.charter.plan_files,
        };
        Case {
            call: &self.incoming.call,
            actor: &self.incoming.actor,
            session: self.incoming.session.id.as_deref(),
            hosts: host::programs(),
            steps: &reading.steps,
            overlay: &reading.overlay,
            workspace: &self.workspace,
            worth,
            secrets: Secrets::new(worth),
            machine: self.machine,
            charter: &self.charter,
            profile,
            host_files: &self.host_files,
            found_stakes: FoundStakes::default(),
        }
    }

    /// Whether only the lack of `sekisho trust` stands in the call's way.
    fn would_pass_if_trusted(&self) -> bool {
        let Some(trusted) = self.profile.policy.if_trusted() else { return false };
        let traced = TracedCall::new(self.incoming, &trusted, self.machine);
        let (judgement, cases) = traced.apply_rules();
        !copies::foresee(judgement, &cases).verdict.stops()
    }
}

/// Tells which folders the host or the policy has made temp folders, or parts of the project.
fn declared_zones<'a>(charter: Rc<Charter>, profile: Rc<Profile<'a>>) -> impl Fn(&Path) -> Option<Zone> + 'a {
    move |path| {
        if charter.temp_folders.iter().any(|folder| folder.matches(path)) {
            return Some(Zone::Temp);
        }
        let is_hosts = charter.folders.iter().any(|folder| path.starts_with(folder));
        (is_hosts || profile.lists(Listed::Writable, path)).then_some(Zone::Project)
    }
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
