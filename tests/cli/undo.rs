//! `sekisho undo` and `sekisho redo`: what they say, what they leave, and who may run them.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::damage::{pause, tree};
use crate::sandbox::{BINARY, Sandbox, bash};

const LINES: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";

#[test]
fn a_turn_goes_back_and_forth_with_its_commit() {
    let sandbox = Sandbox::with_unsaved_work();
    let (before, start) = (sandbox.state(), sandbox.git_says("rev-parse --short=7 HEAD"));
    assert_eq!(
        sandbox.sekisho("undo").stdout,
        "Nothing to take back: no turn in this project has left anything changed.\n"
    );
    sandbox.turn("Rename the helpers", || {
        sandbox.notice("git mv src/util.py src/tools.py", || sandbox.git("mv src/util.py src/tools.py"));
        sandbox.rewrite("docs/new/guide.md", "new\n");
        sandbox.notice("git commit -am Rename", || sandbox.git("commit -qam Rename"));
    });
    sandbox.turn("What did you do?", || _ = sandbox.notice("make test", || {}));
    let (after, end) = (sandbox.state(), sandbox.git_says("rev-parse --short=7 HEAD"));

    assert_eq!(
        sandbox.sekisho("undo --dry-run").stdout,
        format!(
            "Would take back 1, \"Rename the helpers\": 3 files, and main is at {start} again.\n    \
             remove      docs/new/guide.md\n    remove      src/tools.py\n    bring back  src/util.py\n"
        )
    );
    assert_eq!(sandbox.state(), after);
    assert_eq!(
        sandbox.sekisho("undo").stdout,
        format!(
            "Took back 1, \"Rename the helpers\": 3 files, and main is at {start} again. To reverse this: sekisho redo\n"
        )
    );
    assert_eq!((sandbox.state(), sandbox.path("docs").exists()), (before, false));
    assert!(sandbox.sekisho("history").stdout.contains("1 commit on main (undone)"));
    assert_eq!(
        sandbox.sekisho("redo").stdout,
        format!(
            "Put back 1, \"Rename the helpers\": 3 files, and main is at {end} again. To reverse this: sekisho undo 1\n"
        )
    );
    assert_eq!(sandbox.state(), after);
    assert!(sandbox.sekisho("redo").stderr.contains("nothing has been undone"));
}

#[test]
fn a_later_edit_is_merged_and_a_clash_is_left_until_it_is_forced() {
    let sandbox = Sandbox::new();
    ["merged.md", "clash.md"].iter().for_each(|file| _ = sandbox.write(file, LINES));
    sandbox.turn("Shout", || {
        ["merged.md", "clash.md"].iter().for_each(|file| sandbox.rewrite(file, &LINES.replace("one", "ONE")))
    });
    sandbox.write("merged.md", LINES.replace("one", "ONE").replace("seven", "mine"));
    sandbox.write("clash.md", LINES.replace("one", "mine"));

    let outcome = sandbox.sekisho("undo");
    assert_eq!(
        (outcome.code, outcome.stderr.as_str()),
        (1, "warning: clash.md is left as it is: the same lines have changed again since\n")
    );
    assert_eq!(
        outcome.stdout,
        "Took back part of 1, \"Shout\": 1 file. To reverse this: sekisho redo\nTo replace what was left too: sekisho undo 1 --force\n"
    );
    let texts = || ["merged.md", "clash.md"].map(|file| sandbox.text(file));
    assert_eq!(texts(), [LINES.replace("seven", "mine"), LINES.replace("one", "mine")]);
    assert_eq!(
        (sandbox.sekisho("undo --force").code, texts()),
        (0, [LINES.replace("seven", "mine"), LINES.into()])
    );
    assert_eq!((sandbox.sekisho("redo").code, sandbox.text("clash.md")), (0, LINES.replace("one", "mine")));
}

#[test]
fn one_call_or_everything_since_a_turn() {
    let sandbox = Sandbox::new();
    for file in ["a", "b", "c"] {
        sandbox.turn(file, || {
            [1, 2].iter().for_each(|number| sandbox.rewrite(&format!("{file}{number}"), "new\n"))
        });
    }
    let names = || {
        Vec::from_iter(tree(&sandbox.project).keys().map(|it| it.file_name().unwrap().display().to_string()))
            .join(" ")
    };
    assert_eq!((sandbox.sekisho("undo 2").code, names()), (0, "a2 b1 b2 c1 c2".into()));
    assert_eq!((sandbox.sekisho("undo --since 4").code, names()), (0, "a2".into()));
    assert_eq!(
        (sandbox.sekisho("redo").code, sandbox.sekisho("redo").code, names()),
        (0, 0, "a1 a2 b1 b2 c1 c2".into())
    );
}

#[test]
fn a_pushed_commit_stays_and_undo_says_what_it_cannot_take_back() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("init -q --bare ../remote.git; remote add origin ../remote.git; push -qu origin main");
    sandbox.policy("[rules]\n'outward.push' = 'pass'");
    sandbox.turn("Ship it", || {
        sandbox.rewrite("src/util.py", "shipped\n");
        sandbox.notice("git commit -m Ship src/util.py", || sandbox.git("commit -qm Ship src/util.py"));
        sandbox.notice("git push", || sandbox.git("push -q"));
    });
    let said = sandbox.sekisho("undo").stdout;
    assert!(said.contains("main stays where it is, because its commits have been pushed"), "{said}");
    assert!(said.contains("`git push` was to ") && said.contains("cannot be taken back"), "{said}");
    assert_eq!(
        [sandbox.text("src/util.py"), sandbox.git_says("log -1 --format=%s")],
        ["committed\n", "Ship"]
    );
}

#[test]
fn a_merge_is_called_off_only_if_the_turn_started_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.md", "start\n");
    sandbox.git("init -q -b main; add .; commit -qm Start; branch topic; config user.name A; config user.email a@example.com");
    for branch in ["topic", "main"] {
        sandbox.git(&format!("switch -q {branch}"));
        sandbox.write("a.md", branch);
        sandbox.git("commit -qam Edit");
    }
    let before = sandbox.state();
    sandbox.turn("Merge", || _ = sandbox.notice("git merge topic", || _ = sandbox.git_says("merge topic")));
    assert!(sandbox.sekisho("undo").stdout.contains("the `git merge` is called off"));
    assert_eq!((sandbox.state(), sandbox.path(".git/MERGE_HEAD").exists()), (before, false));

    sandbox.turn("Write", || sandbox.rewrite("b.md", "new\n"));
    sandbox.git_says("merge topic");
    let outcome = sandbox.sekisho("undo");
    assert!(
        outcome.code != 0 && outcome.stderr.contains("git is in the middle of a `git merge`"),
        "{outcome:?}"
    );
    assert!(sandbox.path("b.md").exists());
}

#[test]
fn an_undo_that_is_killed_finishes_when_it_is_run_again() {
    let sandbox = Sandbox::with_unsaved_work();
    let files = Vec::from_iter((0..400).map(|number| format!("notes/{number:03}.md")));
    files.iter().for_each(|file| _ = sandbox.write(file, file));
    let before = sandbox.state();
    sandbox.turn("Clear up", || {
        sandbox.notice("make tidy", || {
            files.iter().for_each(|file| sandbox.remove(file));
            sandbox.git("commit -qam Tidy");
        });
    });
    let after = sandbox.state();

    let mut undo = sandbox.program(BINARY).arg("undo").stdout(Stdio::null()).spawn().unwrap();
    while !sandbox.path(&files[0]).exists() && undo.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    undo.kill().and_then(|()| undo.wait()).unwrap();
    assert_eq!((sandbox.sekisho("undo").code, sandbox.state()), (0, before));
    assert_eq!((sandbox.sekisho("redo").code, sandbox.state()), (0, after));
}

#[test]
fn output_stays_and_what_an_undo_replaces_is_kept_whatever_its_size() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.policy("[keep]\nmax_file = '1kB'");
    pause();
    sandbox.turn("Build", || {
        sandbox.notice("make", || {
            ["dist/app.js", "node_modules/b/index.js"]
                .iter()
                .for_each(|file| _ = sandbox.write(file, "made\n"));
            sandbox.write("report.csv", [b'1'; 5_000]);
        });
    });
    assert_eq!(sandbox.sekisho("undo").code, 0);
    assert_eq!(
        ["dist/app.js", "node_modules/b/index.js", "report.csv"].map(|it| sandbox.path(it).exists()),
        [true, true, false]
    );
    assert_eq!(
        (sandbox.sekisho("redo").code, fs::read(sandbox.path("report.csv")).unwrap().len()),
        (0, 5_000)
    );
}

#[test]
fn the_model_hears_of_undo_and_of_what_the_person_has_undone() {
    let sandbox = Sandbox::with_unsaved_work();
    assert!(
        sandbox
            .event("SessionStart", json!({"source": "startup"}))
            .contains("`sekisho undo` takes back the latest")
    );
    sandbox.turn("Edit", || sandbox.rewrite("src/util.py", "new\n"));
    sandbox.sekisho("undo");
    let prompt = || sandbox.event("UserPromptSubmit", json!({"prompt": "Go on"}));
    assert!(prompt().contains("since the last prompt, `sekisho undo 1` has changed src/util.py."));
    assert_eq!(prompt(), "");
}

#[test]
fn an_agents_undo_is_judged_as_the_writes_that_it_would_make() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.turn("Edit", || sandbox.rewrite("src/util.py", "new\n"));
    let decision = |agent, command| sandbox.attended(&bash(agent, command));
    assert_eq!(["sekisho undo", "sekisho redo"].map(|it| decision(Some("Explore"), it)), ["deny"; 2]);
    assert_eq!(
        ["sekisho history 1 --diff", "sekisho undo --dry-run"].map(|it| decision(Some("Explore"), it)),
        ["pass"; 2]
    );
    sandbox.policy("[[rule]]\nid = 'frozen'\npath = 'src/'\naccess = 'write'\nlevel = 'deny'");
    assert_eq!(decision(None, "sekisho undo"), "deny");
    sandbox.policy("");

    sandbox.turn("Undo that", || {
        assert_eq!(sandbox.notice("sekisho undo", || assert_eq!(sandbox.sekisho("undo").code, 0)), "");
    });
    assert_eq!(sandbox.text("src/util.py"), "committed\n");
    assert_eq!((sandbox.sekisho("redo").code, sandbox.text("src/util.py")), (0, "new\n".into()));
}
