//! Runs the example in each program's entry, under each of its names.

use crate::plumbing::Machine;
use crate::programs::{FAMILIES, Hosts};
use crate::vocabulary::{Action, Call, Effect};
use crate::workspace::{NO_PROJECT, Workspace};

/// The effects of a command as an example states them: a hazard by its kind, and paths from the project.
fn effects(command: String) -> String {
    let machine = Machine::blank();
    let call = Call { tool: "Bash".into(), action: Action::Shell(command), cwd: None };
    let (trace, _) = super::follow(
        &call,
        &Workspace::new(&machine, None, None, &|_| None),
        &[],
        Hosts { launch: |_, _, _| None, may_answer: |_| false },
    );
    let word = |effect: &Effect| match effect {
        Effect::Hazard(hazard, _) => format!("{hazard:?}"),
        Effect::Unknown => "unknown".into(),
        _ => effect
            .to_string()
            .replace(&format!("{NO_PROJECT}/"), "")
            .replace(NO_PROJECT, ".")
            .replace('\0', "…"),
    };
    let mut words: Vec<String> = trace.steps.iter().flat_map(|step| &step.effects).map(word).collect();
    words.dedup();
    if words.is_empty() { "nothing".into() } else { words.join("; ") }
}

#[test]
fn every_program_has_the_effects_of_its_example() {
    let (mut seen, mut wrong) = (std::collections::BTreeSet::new(), Vec::new());
    for program in FAMILIES.into_iter().flatten() {
        let (args, wanted) = program.example;
        assert!(wanted != "unknown", "any program has an unknown effect; show more of {}", program.names.0);
        for name in program.names.each() {
            assert!(seen.insert(name), "{name} has two entries");
            let got = effects(format!("{} {args}", name.replace('*', "1")));
            wrong.extend(
                (got != wanted).then(|| format!("{name} {args}\n    wanted {wanted}\n       got {got}")),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
