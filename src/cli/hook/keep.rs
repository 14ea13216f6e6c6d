//! The copy that is made before a call, and the notice after it.

use crate::copies::{self, Occasion, Plan, Session};
use crate::host::{Can, Incoming};
use crate::log::redacted;
use crate::plumbing::{Machine, text};
use crate::rules::Case;
use crate::store::Record;
use crate::vocabulary::{Cover, Judgement, Verdict};
use crate::workspace::Workspace;

fn occasion<'a>(incoming: &Incoming, workspace: &'a Workspace, machine: &'a Machine) -> Occasion<'a> {
    let summary = incoming.call.summary();
    let session = Session::new(
        machine,
        incoming.session.id.as_deref(),
        incoming.session.call_id.as_ref().filter(|_| incoming.host.can(Can::PairCalls)).unwrap_or(&summary),
    );
    let call = text::line(&redacted(&summary[..summary.floor_char_boundary(2_000)]), 200);
    Occasion { machine, workspace, session, actor: incoming.actor.to_string(), call }
}

/// Keeps the work at stake. If that lifts every ask, the call passes. A failure is told once a session.
pub fn before(incoming: &Incoming, plan: Plan, cases: &[Case], judgement: &mut Judgement) -> Option<Record> {
    let case = cases.first().filter(|_| !plan.is_empty())?;
    let limits = &case.profile.policy.keep;
    let occasion = occasion(incoming, case.workspace, case.machine);
    let may_lift = judgement.verdict == Verdict::Ask && judgement.cover != Cover::None;
    let (record, trouble) = match occasion.keep(plan, limits, may_lift) {
        Ok(copy) => {
            if may_lift && occasion.lifts(&judgement.cover, &copy.record) {
                judgement.lift();
            }
            let disowned = if judgement.verdict == Verdict::Ask { occasion.session.disown() } else { Ok(()) };
            (Some(copy.record), copy.trouble.or(disowned.err()))
        }
        Err(error) => (None, Some(error)),
    };
    if let Some(cause) = trouble.filter(|_| occasion.session.is_first_trouble()) {
        judgement.notices.push(format!(
            "no whole copy of your work could be kept before this call: {cause}. `sekisho doctor` says more."
        ));
    }
    record
}

pub fn after(incoming: &Incoming, machine: &Machine) -> Option<String> {
    let workspace =
        Workspace::new(machine, incoming.call.cwd.as_deref(), incoming.session.start.as_deref(), &|_| None);
    // The call may have removed its own folder.
    let workspace = if workspace.has_facts() {
        workspace
    } else {
        Workspace::new(machine, Some(&machine.home), None, &|_| None)
    };
    copies::notice(&occasion(incoming, &workspace, machine))
}
