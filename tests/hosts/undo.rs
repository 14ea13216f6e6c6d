//! One turn that any host must get right: `history` shows it under its prompt, and `undo` and `redo` work.

use std::fs;

use crate::model::{Model, Turn, cue};
use crate::sandbox::{Sandbox, finish};

/// The turn's last command. A host that has subagents leaves it to one, which plays the part `helper`.
pub const LAST_COMMAND: &str = "echo helped > by-helper.md";

const FILES: [&str; 4] = ["by-helper.md", "created.md", "doomed.md", "edited.md"];

/// Each file's text, the commit that is checked out, and what git says is not committed.
fn state(sandbox: &Sandbox) -> ([Option<String>; 4], [String; 2]) {
    let git = |args: &[&str]| finish(sandbox.program("git").args(args), b"").stdout;
    let texts = FILES.map(|file| fs::read_to_string(sandbox.path(file)).ok());
    (texts, [git(&["log", "-1", "--format=%H %s"]), git(&["status", "--porcelain"])])
}

/// `last` holds the turns that lead to [`LAST_COMMAND`], and `run` plays the part `main`.
pub fn play(sandbox: &Sandbox, model: &Model, shell: fn(&str) -> Turn, last: Vec<Turn>, run: impl Fn()) {
    sandbox.write("edited.md", "first\n");
    sandbox.write("doomed.md", "committed\n");
    sandbox
        .git("init -q; config user.name Test; config user.email test@example.com; add -A; commit -qm files");
    sandbox.write("edited.md", "first\nthe person's own line\n");
    let before = state(sandbox);

    let commands = [
        "echo second >> edited.md",
        "echo new > created.md",
        "rm doomed.md",
        "git add -A && git commit -qm agent",
    ];
    model.script("main", commands.map(shell).into_iter().chain(last));
    model.script("helper", [shell(LAST_COMMAND)]);
    run();
    let after = state(sandbox);
    assert!(after.1[0].ends_with(" agent\n") && after.0[0].is_some(), "{after:?}\n{}", model.heard("main"));

    let history = sandbox.run(&["history", "--json"]).json();
    let [turn] = &history.as_array().unwrap()[..] else { panic!("not one turn: {history:#}") };
    assert!(
        turn["prompt"].as_str().is_some_and(|prompt| prompt.trim_matches('"') == cue("main")),
        "{turn:#}"
    );
    let calls = turn["calls"].as_array().unwrap();
    let files = calls.iter().flat_map(|call| call["files"].as_array().unwrap());
    let mut paths = Vec::from_iter(files.map(|file| file["path"].as_str().unwrap()));
    paths.sort_unstable();
    paths.dedup();
    assert_eq!(paths, FILES, "{turn:#}");
    for command in commands {
        assert!(calls.iter().any(|call| call["call"] == command), "no `{command}` in {turn:#}");
    }

    for (subcommand, expected) in [("undo", &before), ("redo", &after)] {
        let outcome = sandbox.run(&[subcommand]);
        assert_eq!((outcome.code, &state(sandbox)), (0, expected), "{outcome:?}");
    }
}

/// The model must have been told once, at the session's start, that it can undo a turn.
#[track_caller]
pub fn assert_briefed(model: &Model) {
    let heard = model.heard("main");
    assert_eq!(heard.matches("`sekisho undo` takes back").count(), 1, "{heard}");
}
