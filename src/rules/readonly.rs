//! Actors that may only read, or only write in some places.

use super::{DENIES, Review, Rule};
use crate::effect::{Effect, GitChange, Standing};
use crate::policy::Limit;
use crate::target::Place;
use crate::verdict::Verdict;

pub const RULES: &[&Rule] = &[&WRITE, &UNPROVED, &DELEGATE, &PLACE];

const MAY_DO: &str = "this agent may only read, search, and write to temp folders. Use a reading command, or put what should be done in your report.";

const WRITE: Rule = Rule {
    id: "readonly.write",
    covers: "A read-only agent's change to a file, outside the temp folders and the host's plan files.",
    instead: MAY_DO,
    agent: Some("Explore"),
    stops: "sed -i s/a/b/ README.md\n git log --output=log.txt\n Write(notes.md)",
    passes: "sed -n 1,20p README.md\n git log > /tmp/log.txt",
    ..DENIES
};

const UNPROVED: Rule = Rule {
    id: "readonly.unproved",
    covers: "Whatever else a read-only agent runs that is not proved free of side effects.",
    instead: MAY_DO,
    agent: Some("Explore"),
    stops: "npm test\n git branch experiment\n PATH=/tmp ls\n awk 'BEGIN { system(\"make\") }'",
    passes: "npm ls\n git branch -a\n find . -name '*.py' | xargs wc -l\n gh pr view 12",
    ..DENIES
};

const DELEGATE: Rule = Rule {
    id: "readonly.delegate",
    covers: "A read-only agent's starting or resuming of an agent that can write.",
    instead: MAY_DO,
    agent: Some("Explore"),
    stops: "Agent(general-purpose)",
    passes: "Agent(Explore)",
    ..DENIES
};

const PLACE: Rule = Rule {
    id: "declared.write",
    covers: "A write outside the places that the policy's `write` list gives an agent.",
    instead: "write only where this agent may, or hand the change to an agent that may make it.",
    ..DENIES
};

pub fn check(review: &mut Review) {
    for limit in review.limits {
        if may_run(review, limit) {
            continue;
        }
        let places: Vec<_> = limit.write.iter().flatten().collect();
        for effect in &review.step.effects {
            let (rule, what) = match (effect, effect.changed()) {
                (_, Some(_)) if review.is_scratch(effect) || review.keeps_to(effect, &places) => continue,
                (_, Some(target)) if limit.read_only => (&WRITE, format!("change {}", review.shown(target))),
                (_, Some(target)) if target.place == Place::Here => {
                    (&PLACE, format!("change {}, where this agent may not write", review.shown(target)))
                }
                (
                    Effect::Git {
                        change: GitChange::Discard { paths, .. } | GitChange::Clean { paths, .. },
                        ..
                    },
                    _,
                ) if !limit.read_only => {
                    match paths.iter().find(|&path| !review.keeps_to(&Effect::Delete(path.clone()), &places))
                    {
                        Some(_) => {
                            (&PLACE, "change files through git, beyond where this agent may write".into())
                        }
                        None => continue,
                    }
                }
                _ if !limit.read_only || effect.only_reads() || matches!(effect, Effect::Copy { .. }) => {
                    continue;
                }
                (Effect::Delegate(kind), _) => (
                    &DELEGATE,
                    format!("hand work to {}, which can write", kind.as_deref().unwrap_or("an agent")),
                ),
                _ => (&UNPROVED, "do something that is not proved to only read".into()),
            };
            if limit.is_floor {
                review.record(
                    rule.id,
                    Verdict::Deny,
                    format!("{} would {what}", review.subject()),
                    rule.instead,
                    false,
                )
            } else {
                review.meets(rule, &what)
            }
        }
    }
}

/// Whether the step, or the one that leads to it, is in the `run` list as it was written.
fn may_run(review: &Review, limit: &Limit) -> bool {
    let written = review.origin(review.step);
    !limit.run.is_empty()
        && written.standing == Standing::Written
        && limit.run.iter().any(|pattern| pattern.matches(&written.line()))
}
