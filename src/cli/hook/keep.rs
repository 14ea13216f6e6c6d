//! The copy that is made before a call, and the notice after it.

use std::collections::BTreeSet;

use crate::copies::{self, Copy, Coverage, Occasion, Plan, Session};
use crate::host::{Can, Incoming};
use crate::log::redacted;
use crate::plumbing::{Machine, text};
use crate::rules::Case;
use crate::store::{LeftOut, Role, Store};
use crate::vocabulary::{Judgement, Verdict};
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

/// Keeps the work at stake. The call passes if the copy holds all that it asked about, and asks if it would
/// destroy work that the copy lacks.
pub fn before(
    incoming: &Incoming,
    mut plan: Plan,
    cases: &[Case],
    judgement: &mut Judgement,
) -> (Option<Copy>, Coverage) {
    let Some(case) = cases.first().filter(|_| !plan.is_empty()) else { return (None, Coverage::default()) };
    let occasion = occasion(incoming, case.workspace, case.machine);
    plan.add_checkouts(case.worth);
    let copy = occasion.keep(&plan, &case.profile.policy.keep);
    let (coverage, mut trouble) = match &copy {
        Ok(copy) => (Coverage::of(&copy.record), copy.trouble.as_ref().map(ToString::to_string)),
        Err(error) => {
            (Coverage::failed(format!("the store cannot be written: {error}")), Some(error.to_string()))
        }
    };

    coverage.weigh(judgement, &plan, cases, Some(&occasion.session));
    if judgement.verdict == Verdict::Ask && copy.is_ok() {
        trouble = trouble.or(occasion.session.disown().err().map(|error| error.to_string()));
    }

    judgement.notices.extend(news_of_git(&occasion, &plan));
    judgement
        .notices
        .extend(copy.as_ref().ok().and_then(|copy| news_of_left_out(&occasion, copy, trouble.as_deref())));
    if let Some(cause) = trouble.filter(|_| occasion.session.is_first_word_on("trouble")) {
        judgement.notices.push(format!(
            "no whole copy of your work could be kept before this call: {cause}. `sekisho doctor` says more."
        ));
    }
    (copy.ok(), coverage)
}

/// Tells once in a session that git fails.
fn news_of_git(occasion: &Occasion, plan: &Plan) -> Option<String> {
    let (checkout, cause) = plan.git_failures.first().filter(|_| occasion.session.is_first_word_on("git"))?;
    Some(format!(
        "git cannot be asked about {}{cause}, so its files are copied as if it were no checkout, and more calls \
         ask. To see why, run `git status` there.",
        occasion.workspace.shown(checkout)
    ))
}

/// Tells what a program could destroy for good, once for each project and each cause.
fn news_of_left_out(occasion: &Occasion, copy: &Copy, trouble: Option<&str>) -> Option<String> {
    let mut left_out: Vec<&LeftOut> = copy.record.left_out.iter().collect();
    left_out
        .retain(|it| matches!(it.role, Some(Role::Work | Role::Ignored)) && Some(it.why.as_str()) != trouble);
    let mut causes = BTreeSet::from_iter(left_out.iter().map(|it| it.why.as_str()));
    causes.retain(|cause| Store::new(occasion.machine).is_first_word_on(&copy.record.project, cause));
    let news = copies::in_words(
        left_out.into_iter().filter(|it| causes.contains(it.why.as_str())),
        occasion.workspace,
    );
    (!news.is_empty()).then(|| {
        format!(
            "no copy is kept of {}. What a program destroys there cannot be brought back. You are told this \
             once; `sekisho doctor` always lists what has no copy.",
            news.join(", nor of ")
        )
    })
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
