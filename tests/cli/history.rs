//! `sekisho history`: what it lists, and what it must never show.

use serde_json::json;

use crate::damage::pause;
use crate::sandbox::{Sandbox, bash};

/// Turn 1 edits a file and commits. In turn 4, a subagent's program removes a note.
fn with_two_turns() -> Sandbox {
    let sandbox = Sandbox::with_unsaved_work();
    pause();
    sandbox.turn("Tidy the helpers\nand say why", || {
        sandbox.rewrite("src/util.py", "tidy\n");
        sandbox.notice("git commit -m Tidy src/util.py", || sandbox.git("commit -qm Tidy src/util.py"));
    });
    sandbox.turn("Clear up", || {
        sandbox.make(bash(Some("general-purpose"), "make tidy"), || {
            sandbox.remove("notes/plan.md");
            sandbox.write("notes/index.md", "nothing\n");
        });
        sandbox.notice("make test", || {});
    });
    sandbox
}

/// The output with `TIME` for each date and time of day.
fn timeless(output: &str) -> String {
    let is_time =
        |word: &str| word.len() >= 8 && word.chars().all(|it| it.is_ascii_digit() || ":-".contains(it));
    let line = |line: &str| {
        Vec::from_iter(line.split(' ').map(|word| if is_time(word) { "TIME" } else { word })).join(" ")
    };
    output.lines().map(|it| line(it) + "\n").collect()
}

#[test]
fn turns_a_turns_calls_and_a_files_versions() {
    let sandbox = with_two_turns();
    assert_eq!(
        sandbox.sekisho("history").stdout,
        "4  just now  claude on-1  \"Clear up\"          1 new, 1 removed\n\
         1  just now  claude on-1  \"Tidy the helpers\"  1 changed, 1 commit on main\n\
         \n\
         To see a turn's calls: sekisho history 4\n\
         To take back the latest: sekisho undo\n"
    );
    assert_eq!(
        timeless(&sandbox.sekisho("history 4 --diff").stdout),
        "4  TIME TIME  claude session session-1  \"Clear up\"\n\
         \n\
         5  TIME  subagent general-purpose a0123456…  `make tidy`\n    \
             new      notes/index.md\n\
         @@ -0,0 +1 @@\n\
         +nothing\n    \
             removed  notes/plan.md\n\
         @@ -1 +0,0 @@\n\
         -work in notes/plan.md\n\
         \n\
         1 other call changed nothing.\n\
         \n\
         To take this back: sekisho undo 4\n"
    );
    assert_eq!(
        timeless(&sandbox.sekisho("history src/util.py").stdout),
        "just now  claude on-1  \"Tidy the helpers\"\n\
         2  TIME  main agent  `Write(src/util.py)`\n    \
             changed  src/util.py\n    \
             For the version before this: sekisho restore 2 src/util.py --force\n"
    );
    assert_eq!(
        (sandbox.restore("2 src/util.py --force").code, sandbox.text("src/util.py")),
        (0, "committed\n".into())
    );
    assert!(sandbox.sekisho("history 99").stderr.contains("this project has no turn or call 99"));
}

#[test]
fn json_has_each_turn_with_its_calls_and_their_files() {
    let turns = with_two_turns().sekisho("history --json").json();
    assert_eq!(
        [&turns[0]["id"], &turns[0]["prompt"], &turns[1]["prompt"]],
        [&json!(4), &json!("Clear up"), &json!("Tidy the helpers")]
    );
    let call = &turns[0]["calls"][0];
    assert_eq!((&call["id"], &call["call"]), (&json!(5), &json!("make tidy")));
    assert_eq!(
        call["files"],
        json!([{"path": "notes/index.md", "change": "new"}, {"path": "notes/plan.md", "change": "removed"}])
    );
}

#[test]
fn no_secret_no_picture_and_no_escape_code_is_shown() {
    let sandbox = Sandbox::with_unsaved_work();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let notebook = |picture: &str| {
        json!({"cells": [{"outputs": [{"data": {"image/png": picture.repeat(500)}}]}]}).to_string()
    };
    sandbox.write("plot.ipynb", notebook("AAAA"));
    pause();
    sandbox.turn(&format!("Use {token} \u{1b}[2J now"), || {
        sandbox.notice("make setup", || {
            sandbox.write(".env", "work in .env\nPASSWORD=hunter2\n");
            sandbox.write("src/app.py", format!("token = \"{token}\"\n\u{1b}[2J\n"));
            sandbox.write("uploads/scan.png", [0, 1, 2]);
            sandbox.write("plot.ipynb", notebook("BBBB"));
        });
    });
    for words in
        ["history --diff", "history 1 --diff", "history .env --diff", "history --json", "undo --diff"]
    {
        let said = sandbox.sekisho(words).stdout;
        let shown =
            [token.as_str(), "hunter2", "work in .env", "\u{1b}", "BBBBBBBB"].map(|it| said.contains(it));
        assert!(said.contains(".env") && shown == [false; 5], "{words}: {said}");
    }
    let diff = sandbox.sekisho("history 1 --diff").stdout;
    assert!(diff.contains("(a picture of 1.5 kB") && diff.contains("It is not text"), "{diff}");
}

#[test]
fn a_job_can_tell_whether_work_was_destroyed_and_not_brought_back() {
    let sandbox = with_two_turns();
    let lost = sandbox.sekisho("history --lost");
    assert_eq!(
        (lost.code, lost.stdout.as_str()),
        (1, "5  `make tidy`\n    lost      notes/plan.md\n    To bring that back: sekisho restore 5\n")
    );
    assert_eq!(sandbox.sekisho("history --lost 6").code, 0);
    assert!(sandbox.sekisho("log").stdout.contains("removed notes/plan.md"));

    sandbox.restore("5");
    sandbox.rewrite("notes/plan.md", "edited after it came back\n");
    sandbox.notice("rm notes/plan.md", || sandbox.remove("notes/plan.md"));
    assert_eq!(sandbox.sekisho("history --lost").code, 0, "a call that names a file has not lost it");
}

#[test]
fn without_turn_events_each_call_is_a_turn() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.rewrite("a.md", "first\n");
    sandbox.rewrite("b.md", "second\n");
    assert!(
        sandbox.sekisho("history").stdout.starts_with("2  just now  claude on-1  `Write(b.md)`  1 new\n1  ")
    );
    assert_eq!(sandbox.sekisho("undo").code, 0);
    assert_eq!(["a.md", "b.md"].map(|file| sandbox.path(file).exists()), [true, false]);
}

#[test]
fn a_renamed_project_keeps_its_history() {
    let mut sandbox = with_two_turns();
    std::fs::rename(&sandbox.project, sandbox.path("~/renamed")).unwrap();
    sandbox.project = sandbox.path("~/renamed");
    assert_eq!(sandbox.sekisho("history --json").json().as_array().unwrap().len(), 2);
    assert_eq!(
        (sandbox.sekisho("undo").code, sandbox.text("notes/plan.md")),
        (0, "work in notes/plan.md\n".into())
    );
    assert!(!sandbox.path("~/project").exists());
}

#[test]
fn a_file_that_was_moved_is_not_counted_as_removed() {
    let sandbox = Sandbox::with_unsaved_work();
    pause();
    sandbox.turn("Rename", || {
        sandbox.notice("make rename", || {
            for (from, to) in [("src", "lib"), ("notes/plan.md", "roadmap.md")] {
                std::fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
            }
            sandbox.remove("uploads/scan.png");
        });
    });
    let history = sandbox.sekisho("history").stdout;
    assert!(history.contains("\"Rename\"  3 moved, 1 removed\n"), "{history}");
}

#[test]
fn the_drafts_of_a_file_that_git_has_are_not_listed_as_lost() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.rewrite("notes/plan.md", "second draft\n");
    for command in ["add notes", "commit -qm Plan", "rm -q notes/plan.md"] {
        sandbox.notice("make", || sandbox.git(command));
    }
    (0..12).for_each(|draft| sandbox.rewrite("src/app.py", &format!("{draft}\n")));
    let listing = sandbox.restore("").stdout;
    assert!(!listing.contains("notes/plan.md"), "{listing}");
    assert!(sandbox.restore("--all").stdout.contains("notes/plan.md"));
}
