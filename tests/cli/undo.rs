//! `sekisho undo` and `sekisho redo`: what they say, what they leave, and who may run them.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::damage::{pause, tree, write_call};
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
fn nothing_of_a_pushed_branch_stays_staged_once_the_checkout_has_left_it() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("init -q --bare ../remote.git; remote add origin ../remote.git; push -qu origin main");
    let status = sandbox.git_says("status -sb");
    sandbox.turn("Ship it", || {
        sandbox.notice("git switch -c fix", || sandbox.git("switch -qc fix"));
        sandbox.rewrite("fix.py", "new\n");
        sandbox.notice("make ship", || sandbox.git("add fix.py; commit -qm Fix; push -q origin fix"));
    });
    assert_eq!((sandbox.sekisho("undo").code, sandbox.git_says("status -sb")), (0, status));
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

    ["redo", "undo", "redo"].iter().for_each(|command| _ = sandbox.sekisho(command));
    let news = prompt();
    assert!(
        news.contains("`sekisho redo` and 2 such commands before it have changed src/util.py."),
        "{news}"
    );
    assert_eq!(news.matches("src/util.py").count(), 1);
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

/// `a.md` is in conflict, in a merge that the person has started.
fn in_a_merge() -> Sandbox {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("stash -q; branch topic; config user.name A; config user.email a@example.com");
    for branch in ["topic", "main"] {
        sandbox.git(&format!("switch -q {branch}"));
        sandbox.write("a.md", branch);
        sandbox.git("add a.md; commit -qm Edit");
    }
    sandbox.git_says("merge topic");
    pause();
    sandbox
}

#[test]
fn a_conflict_comes_back_and_the_persons_merge_goes_on() {
    let sandbox = in_a_merge();
    let before = sandbox.state();
    sandbox.turn("Resolve it", || {
        sandbox.rewrite("a.md", "resolved badly\n");
        sandbox.notice("git add a.md", || sandbox.git("add a.md"));
    });
    let after = sandbox.state();
    assert_eq!((sandbox.sekisho("undo").code, sandbox.state()), (0, before));
    assert_eq!((sandbox.sekisho("redo").code, sandbox.state()), (0, after));
    assert!(sandbox.path(".git/MERGE_HEAD").exists());
}

#[test]
fn a_dropped_stash_comes_back_in_the_middle_of_a_merge() {
    for command in ["restore 1", "undo"] {
        let sandbox = in_a_merge();
        let before = sandbox.state();
        sandbox.notice("make tidy", || sandbox.git("stash clear"));
        assert_eq!((sandbox.sekisho(command).code, sandbox.state()), (0, before));
        assert!(sandbox.path(".git/MERGE_HEAD").exists());
    }
}

#[test]
fn the_commands_that_an_undo_of_several_turns_offers_mean_all_of_them() {
    let sandbox = Sandbox::new();
    ["merged.md", "clash.md"].iter().for_each(|file| _ = sandbox.write(file, LINES));
    let shout =
        |file, word: &str| sandbox.rewrite(file, &sandbox.text(file).replace(word, &word.to_uppercase()));
    let edit = |file, word, mine| _ = sandbox.write(file, sandbox.text(file).replace(word, mine));
    sandbox.turn("First", || shout("merged.md", "one"));
    edit("merged.md", "five", "mine");
    sandbox.turn("Second", || {
        shout("merged.md", "ONE");
        sandbox.rewrite("merged.md", &sandbox.text("merged.md").replace("ONE", "1"));
        shout("clash.md", "one");
    });
    edit("merged.md", "seven", "mine too");
    edit("clash.md", "ONE", "mine");
    let texts = || ["merged.md", "clash.md"].map(|file| sandbox.text(file));
    let merged = LINES.replace("five", "mine").replace("seven", "mine too");

    for rest in ["undo --since 1 --force", "undo --force"] {
        let said = sandbox.sekisho("undo --since 1").stdout;
        assert!(said.ends_with("To replace what was left too: sekisho undo --since 1 --force\n"), "{said}");
        assert_eq!((sandbox.sekisho(rest).code, texts()), (0, [merged.clone(), LINES.into()]), "{rest}");
        for _ in 0..2 {
            assert!(sandbox.sekisho("redo").stdout.ends_with("To reverse this: sekisho undo --since 1\n"));
        }
    }
}

#[test]
fn a_branch_goes_back_as_far_as_the_persons_own_commit() {
    let sandbox = Sandbox::with_unsaved_work();
    let commit = |file: &str| {
        sandbox.turn(file, || {
            sandbox.rewrite(file, "new\n");
            sandbox.notice("make commit", || sandbox.git(&format!("add {file}; commit -qm Agent")));
        })
    };
    commit("first.md");
    sandbox.git("commit -qam Mine");
    let mine = sandbox.git_says("rev-parse --short=7 HEAD");
    commit("second.md");
    assert_eq!(
        sandbox.sekisho("undo --since 1").stdout,
        format!(
            "Took back 1, \"first.md\", and all after it: 2 files, and main is at {mine} again. To reverse this: sekisho redo\n\
             main goes no further back, because something else moved it there. Of its earlier commits, only the files go back.\n"
        )
    );
}

#[test]
fn outside_git_a_subfolder_has_the_turns_of_its_project() {
    let mut sandbox = Sandbox::new();
    sandbox.turn("Make a table", || sandbox.rewrite("results/table.csv", "1\n"));
    sandbox.turn("Write it up", || sandbox.rewrite("paper.md", "text\n"));
    let root = sandbox.project.clone();
    sandbox.project = root.join("results");
    assert!(sandbox.sekisho("undo").stdout.starts_with("Took back 3, \"Write it up\""));
    assert_eq!(["results/table.csv", "paper.md"].map(|it| root.join(it).exists()), [true, false]);
    sandbox.project = root;
    assert_eq!((sandbox.sekisho("redo").code, sandbox.text("paper.md")), (0, "text\n".into()));
}

#[test]
fn a_removed_worktree_comes_back_whole_and_goes_again_whole() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("worktree add -q -b fix trees/fix");
    sandbox.turn("Clear up", || {
        sandbox.notice("git worktree remove trees/fix", || sandbox.git("worktree remove trees/fix"));
    });
    assert!(sandbox.sekisho("history").stdout.contains("\"Clear up\"  removed the checkout fix\n"));
    let look = sandbox.sekisho("undo --dry-run");
    assert!(look.code == 0 && look.stderr.is_empty() && look.stdout.contains("Clear up"), "{look:?}");
    for _ in 0..2 {
        assert!(sandbox.sekisho("undo").stdout.starts_with("Made the worktree trees/fix anew.\n"));
        assert_eq!(sandbox.git_says("-C trees/fix status -sb"), "## fix");
        assert_eq!(sandbox.sekisho("redo").code, 0);
        assert_eq!(sandbox.git_says("worktree list").lines().count(), 1);
        assert!(!sandbox.path("trees/fix").exists());
    }
}

#[test]
fn a_turn_that_only_made_a_repository_is_not_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.turn("Write it up", || sandbox.rewrite("paper.md", "text\n"));
    pause();
    sandbox.turn("Use git", || _ = sandbox.notice("git init", || sandbox.git("init -q")));
    assert!(sandbox.sekisho("history").stdout.contains("new checkout project\n"));
    assert!(sandbox.sekisho("undo").stdout.contains("made the checkout ~/project, which stays"));
    assert!(sandbox.path("paper.md").exists());
}

#[test]
fn a_run_that_is_resumed_is_still_one_turn() {
    let sandbox = Sandbox::new();
    sandbox.turn("Ship it", || sandbox.rewrite("before.md", "new\n"));
    sandbox.turn("Continue from where you left off.", || sandbox.rewrite("after.md", "new\n"));
    assert!(sandbox.sekisho("undo").stdout.starts_with("Took back 1, \"Ship it\": 2 files."));
}

#[test]
fn what_was_saved_during_a_long_run_is_named() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.turn("Test it", || {
        sandbox.rewrite("src/util.py", "new\n");
        sandbox.notice("make test", || {
            sandbox.write("idea.md", "mine\n");
            std::thread::sleep(std::time::Duration::from_millis(10_100));
        });
    });
    let said = sandbox.sekisho("undo").stdout;
    assert!(said.contains("\nidea.md changed while `make test` ran. If you saved one yourself"), "{said}");
    let versions = sandbox.sekisho("history idea.md").stdout;
    let command =
        versions.split("For the version before this: sekisho ").nth(1).unwrap().lines().next().unwrap();
    assert_eq!((sandbox.sekisho(command).code, sandbox.text("idea.md")), (0, "mine\n".into()));
}

#[test]
fn an_agent_is_not_given_another_sessions_turn_to_take_back() {
    let sandbox = Sandbox::new();
    sandbox.turn("Mine", || sandbox.rewrite("mine.md", "new\n"));
    sandbox.event("UserPromptSubmit", json!({"prompt": "Theirs", "session_id": "session-2"}));
    let mut call = write_call("theirs.md");
    call["session_id"] = "session-2".into();
    sandbox.make(call, || _ = sandbox.write("theirs.md", "new\n"));
    let files = || ["mine.md", "theirs.md"].map(|file| sandbox.path(file).exists());

    sandbox.turn("Undo that", || {
        sandbox.notice("sekisho undo", || {
            let refusal = sandbox.sekisho("undo").stderr;
            assert!(refusal.ends_with("To take back this session's \"Mine\": sekisho undo 1\n"), "{refusal}");
        });
    });
    assert_eq!(files(), [true, true]);
    assert_eq!(
        (sandbox.sekisho("undo").code, files()),
        (0, [true, false]),
        "a person gets the latest of all"
    );
}

#[test]
fn what_a_call_changes_after_an_undo_of_its_turn_can_still_be_taken_back() {
    let sandbox = Sandbox::with_unsaved_work();
    let before = sandbox.state();
    sandbox.turn("Generate", || {
        sandbox.rewrite("first.md", "new\n");
        sandbox.notice("make", || {
            assert_eq!(sandbox.sekisho("undo").code, 0);
            sandbox.write("late.md", "new\n");
        });
    });
    assert!(sandbox.sekisho("history").stdout.contains("(partly undone)"));
    assert_eq!((sandbox.sekisho("undo").code, sandbox.state()), (0, before));
}

#[test]
fn a_teammates_fresh_commit_that_was_pulled_does_not_count_as_pushed() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("stash -q; config user.email me@example.org; clone -q --bare . ../remote.git; clone -q ../remote.git ../mate");
    sandbox.git("remote add origin ../remote.git; fetch -q");
    let before = sandbox.state();
    sandbox.turn("Catch up", || {
        sandbox.write("../mate/src/util.py", "theirs\n");
        sandbox.git("-C ../mate commit -qam Theirs; -C ../mate push -q");
        sandbox.notice("git pull", || sandbox.git("pull -q --ff-only origin main"));
    });
    assert_eq!((sandbox.sekisho("undo").code, sandbox.state()), (0, before));
}

#[test]
fn a_renamed_folder_goes_back_though_it_has_rules_for_git() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.write("docs/guide.md", "text\n");
    sandbox.write("docs/built/.gitignore", "*.html\n");
    sandbox.git("add docs; commit -qm Docs");
    pause();
    let before = sandbox.state();
    sandbox.notice("mv docs manual", || fs::rename(sandbox.path("docs"), sandbox.path("manual")).unwrap());
    assert_eq!((sandbox.sekisho("undo").code, sandbox.state()), (0, before));
}

#[test]
fn what_worktrees_share_is_told_and_taken_back_once() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("stash -q; worktree add -q -b fix trees/fix");
    let before = sandbox.state();
    let notice = sandbox.notice("make", || sandbox.git("tag v1; stash drop -q; -C trees/fix switch -qc new"));
    assert_eq!(notice.matches("dropped the stash").count(), 1, "{notice}");
    let history = sandbox.sekisho("history").stdout;
    assert!(history.contains("`make`  new tag v1, dropped a stash, new branch new\n"), "{history}");
    assert_eq!((sandbox.sekisho("undo").code, sandbox.state()), (0, before));
    assert_eq!(sandbox.git_says("-C trees/fix branch --show-current"), "fix");
    assert_eq!(sandbox.notice("make", || sandbox.git("-C trees/fix stash pop -q")), "");
}
