//! Runs the example in each program's entry, under each of its names.

use crate::plumbing::Machine;
use crate::programs::{FAMILIES, Hosts};
use crate::vocabulary::{Action, Call, Effect};
use crate::workspace::{NO_PROJECT, Workspace};

/// The effects of a command as an example states them: a hazard by its kind, and paths from the project.
pub fn effects(command: String, hosts: Hosts) -> String {
    let machine = Machine::blank();
    let call = Call { tool: "Bash".into(), action: Action::Shell(command), cwd: None };
    let super::Readings { in_bash: trace, .. } =
        super::follow(&call, &Workspace::new(&machine, None, None), &[], hosts);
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
    let mut seen = std::collections::BTreeSet::new();
    let mut wrong = Vec::new();
    for program in FAMILIES.into_iter().flatten() {
        let (args, wanted) = program.example;
        assert!(wanted != "unknown", "any program has an unknown effect; show more of {}", program.names.0);
        for name in program.names.each() {
            assert!(seen.insert(name), "{name} has two entries");
            let got = effects(format!("{} {args}", name.replace('*', "1")), Hosts::NONE);
            wrong.extend(
                (got != wanted).then(|| format!("{name} {args}\n    wanted {wanted}\n       got {got}")),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Each entry whose example runs `rm a` is a wrapper. It must hand over any other command whole, with
/// options that are spelled like its own.
#[test]
fn a_wrapped_command_keeps_its_effects() {
    let commands = [
        "rm -rf -v -i a",
        "git -C . push -f -u origin main",
        "npm publish -w x --tag next",
        "timeout -s 9 5 npx -y prisma migrate reset --force",
    ];
    let mut wrong = Vec::new();
    let wrappers = FAMILIES
        .into_iter()
        .flatten()
        .filter(|it| it.example.0.contains("rm a") && it.example.1.contains("delete a"));
    for (program, command) in wrappers.flat_map(|program| commands.map(|command| (program, command))) {
        let bare = effects(command.into(), Hosts::NONE);
        for name in program.names.each() {
            let line = format!("{name} {}", program.example.0.replace("rm a", command));
            let got = effects(line.clone(), Hosts::NONE);
            wrong.extend((!bare.split("; ").all(|effect| got.contains(effect))).then_some((line, got)));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
