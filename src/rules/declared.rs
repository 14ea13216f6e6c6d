//! What the user's settings and an agent's own definition declare, where the host does not enforce it.

use super::Review;
use crate::catalogue::declared;
use crate::plumbing::wildcard;
use crate::vocabulary::{Action, Effect, Invocation, Permission, Place, Subject, Verdict};

pub fn check(review: &mut Review) {
    let charter = review.case.charter;
    let step = review.step;
    let cite = |review: &Review, permission: &Permission| {
        format!("`{}` in {}", permission.text, review.workspace.shown(&permission.source))
    };
    if let Some(permission) = charter.denied.iter().find(|permission| forbids(review, &permission.subject)) {
        review.report(&declared::DENY, &format!("break the rule {}", cite(review, permission)));
    }
    if let Some(permission) = charter.only.iter().find(|permission| goes_beyond(review, &permission.subject))
    {
        review.report(
            &declared::TOOLS,
            &format!("do something that this agent's tools do not allow ({})", cite(review, permission)),
        );
    }
    let Some((verdict, words)) = &charter.edits else { return };
    let is_allowed = |effect| {
        charter.allowed.iter().any(
            |it| matches!(&it.subject, Subject::Write(places) if review.case.keeps_to(effect, &[places])),
        )
    };
    let edits = |effect: &&'_ Effect| {
        effect.changed().is_some_and(|target| target.place == Place::Here) && !review.case.is_scratch(effect)
    };
    if let Some(target) =
        step.effects.iter().filter(edits).find(|effect| !is_allowed(effect)).and_then(Effect::changed)
    {
        let rule = if *verdict == Verdict::Deny { &declared::NO_EDITS } else { &declared::CONFIRM_EDITS };
        review.report(
            rule,
            &format!("change {}, and this agent has `{words}`", review.workspace.described(target)),
        );
    }
}

fn forbids(review: &Review, subject: &Subject) -> bool {
    let mut effects = review.step.effects.iter();
    match subject {
        Subject::Command(pattern) => review.is_spelling_of(pattern),
        Subject::Read(files) => {
            effects.any(|effect| effect.read().is_some() && review.case.touches(effect, files))
        }
        Subject::Write(files) => {
            effects.any(|effect| effect.changed().is_some() && review.case.touches(effect, files))
        }
        Subject::Tool(name) => review.stakes.past.now.step == 0 && wildcard(name, &review.case.call.tool),
    }
}

/// Whether the step is of the same kind as an entry in the agent's `tools`, and matches no entry of that kind.
/// With only `Bash(ls *)`, `cat a` goes beyond the list, but the tool `Read` does not.
fn goes_beyond(review: &Review, subject: &Subject) -> bool {
    let Review { case, step, .. } = review;
    let mut commands = Vec::new();
    let mut reads = Vec::new();
    let mut writes = Vec::new();
    for permission in &case.charter.only {
        match &permission.subject {
            Subject::Command(pattern) => commands.push(pattern),
            Subject::Read(files) => reads.push(files),
            Subject::Write(files) => writes.push(files),
            Subject::Tool(_) => {}
        }
    }
    let is_written_command =
        matches!(case.call.action, Action::Shell(_)) && !matches!(step.invocation, Invocation::RunBy(_));
    let mut changes =
        step.effects.iter().filter(|effect| effect.changed().is_some() && !case.is_scratch(effect));
    match subject {
        Subject::Command(_) if !is_written_command => false,
        // A redirection or an assignment has no words.
        Subject::Command(_) if step.words.is_empty() => {
            changes.next().is_some() || step.effects.contains(&Effect::Unknown)
        }
        Subject::Command(_) => {
            step.words[0] != "cd" && !commands.iter().any(|pattern| pattern.matches(&step.line()))
        }
        Subject::Read(_) => {
            step.effects.iter().any(|effect| effect.read().is_some() && !case.keeps_to(effect, &reads))
        }
        Subject::Write(_) => changes.any(|effect| !case.keeps_to(effect, &writes)),
        Subject::Tool(_) => false,
    }
}
