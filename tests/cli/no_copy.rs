//! Work of which no copy can be kept: a call that names it asks, and a program that destroys it is reported.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::damage::{STORE, pause, write_call};
use crate::sandbox::{BINARY, Sandbox, bash, finish, payload};

const LARGE: &[u8] = &[b'1'; 9_000];

/// A checkout in which `survey.csv` is too large to copy.
fn with_large_file() -> Sandbox {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.policy("[keep]\nmax_file = '5kB'");
    sandbox.write("survey.csv", LARGE);
    pause();
    sandbox
}

#[test]
fn a_call_that_would_destroy_it_asks_and_says_why() {
    let sandbox = with_large_file();
    assert_eq!(
        sandbox.said_before(&bash(None, "rm survey.csv")),
        "sekisho: `rm survey.csv` would delete work of which no copy could be kept: survey.csv (it is larger than \
         5.0 kB) [loss.no-copy]\nTo stop being asked about this, run `sekisho permit --last` in a shell of your own."
    );
    assert!(sandbox.run(&["log"]).stdout.contains("loss.no-copy"));
    assert_eq!(sandbox.attended(&write_call("survey.csv")), "ask");
    for command in [
        "mv src/util.py survey.csv",
        "cp src/util.py survey.csv",
        "sed -i 1d survey.csv",
        "mv survey.csv dist/",
        "mv survey.csv survey.tmp",
        "mv survey.csv old.csv && mv src/util.py old.csv",
        "mv survey.csv s.csv && sort s.csv > s.csv",
        "mv survey.csv s.csv && sed -i 1d s.csv",
        "mv *.csv notes && rm notes/survey.csv",
        "mv survey.csv src/util.py && git checkout src/util.py",
        "mv survey.csv uploads/ && git clean -fX uploads/survey.csv",
        "ln -s survey.csv latest.csv && echo id > latest.csv",
    ] {
        assert_eq!(sandbox.attended(&bash(None, command)), "ask", "{command}");
        assert_eq!(sandbox.run(&["check", command]).code, 1, "{command}");
    }
    let question = sandbox.said_before(&bash(None, "git clean -fd"));
    assert!(
        question.contains(
            "No copy could be kept of survey.csv (it is larger than 5.0 kB).\nNo whole copy is kept."
        ),
        "{question}"
    );

    sandbox.policy("[keep]\nmax_file = '5kB'\n[rules]\n'loss.no-copy' = 'pass'");
    assert_eq!(sandbox.attended(&bash(None, "rm survey.csv")), "pass");
    sandbox.policy("[keep]\nenabled = false");
    assert_eq!(
        sandbox.attended(&bash(None, "rm survey.csv")),
        "pass",
        "the person has chosen to have no copies"
    );
}

#[test]
fn an_edit_output_and_what_git_has_still_pass() {
    let sandbox = with_large_file();
    sandbox.write(".git/info/exclude", "*.log\n");
    for file in ["fixture.csv", "debug.log", "dist/bundle.js"] {
        sandbox.write(file, LARGE);
    }
    sandbox.write("server", [b"\x7fELF", LARGE].concat());
    sandbox.git("add fixture.csv; commit -qm Fixture");
    let edit = json!({ "file_path": "survey.csv", "old_string": "1", "new_string": "2" });
    assert_eq!(sandbox.attended(&payload(None, "Edit", edit)), "pass");
    for command in [
        "echo 2 >> survey.csv",
        "mv survey.csv old.csv",
        "mv survey.csv notes && mv notes old && rm old/plan.md && git checkout src/util.py",
        "split -l 100 survey.csv survey",
        "git add survey.csv && git commit -m Survey && rm survey.csv",
        "rm fixture.csv debug.log server dist/bundle.js",
        "npm start > debug.log",
        "rm -rf dist",
    ] {
        assert_eq!(sandbox.attended(&bash(None, command)), "pass", "{command}");
    }
}

#[test]
fn only_what_the_session_has_surely_made_goes_without_a_copy() {
    let sandbox = with_large_file();
    let decision = |command| sandbox.attended(&bash(None, command));
    sandbox.notice("seq 9000 > sample.txt", || _ = sandbox.write("sample.txt", LARGE));
    sandbox.notice("make fixtures", || _ = sandbox.write("made.txt", LARGE));
    sandbox.notice("touch filled.txt", || _ = sandbox.write("filled.txt", ""));
    pause();
    sandbox.write("filled.txt", LARGE);
    pause();
    sandbox.notice("echo 1 >> filled.txt", || _ = sandbox.write("filled.txt", [LARGE, b"1"].concat()));
    sandbox.notice("gzip survey.csv", || {
        sandbox.remove("survey.csv");
        sandbox.write("survey.csv.gz", LARGE);
    });
    assert_eq!(["rm sample.txt", "rm made.txt"].map(decision), ["pass"; 2]);
    assert_eq!(["rm filled.txt", "rm survey.csv.gz"].map(decision), ["ask"; 2]);

    let mut call = bash(None, "rm sample.txt");
    call["session_id"] = "another".into();
    assert_eq!(sandbox.attended(&call), "ask");
}

#[test]
fn a_file_that_a_known_program_overwrites_without_naming_it_is_kept_or_told_of() {
    for (command, file) in [
        ("split -l 5 src/util.py part_", "part_aa"),
        ("csplit src/util.py 2", "xx00"),
        ("cp -b src/util.py src/app.py", "src/app.py~"),
        ("mv -b -S .old src/util.py src/app.py", "src/app.py.old"),
        ("cp -S .old src/util.py src/app.py", "src/app.py.old"),
        ("ln -sb util.py src/app.py", "src/app.py~"),
        ("sed -i'notes/*' 1d README.md", "notes/README.md"),
        ("ln -s notes/a.md a && mv a b && echo 1 > b", "notes/a.md"),
        ("yes | unzip ~/a.zip", "notes/a.md"),
        ("mkdir /tmp/a; tar xf ~/a.tar -C /tmp/a; cp -a /tmp/a/. notes", "notes/old/a.md"),
        ("cp -r ~/a /tmp/a && cp -r /tmp/a/* notes", "notes/old/a.md"),
        ("rsync -b src/util.py src/app.py", "src/app.py~"),
        ("ln -s notes here && cp src/util.py here", "notes/util.py"),
        ("git archive HEAD | tar x -C notes", "notes/src/util.py"),
    ] {
        let sandbox = with_large_file();
        let overwrite = || _ = sandbox.write(file, "committed\n");
        sandbox.write(file, "the only copy\n");
        pause();
        sandbox.notice(command, overwrite);
        assert_eq!(sandbox.restore(file).code, 0, "{command}");
        assert_eq!(sandbox.text(file), "the only copy\n", "{command}");

        pause();
        sandbox.write(file, LARGE);
        pause();
        let (decision, notice) = sandbox.make(bash(None, command), overwrite);
        let is_told = notice.contains(&format!("replaced {file}, of which no copy was kept"));
        assert!(decision == "ask" || is_told, "{command}: {notice}");
    }
}

#[test]
fn a_large_file_that_a_program_removes_after_a_move_is_told_of() {
    for (command, ends_up_at) in [
        ("mv survey.csv notes && make reset", None),
        ("mv *.csv notes && make reset", None),
        ("mv survey.csv notes && make test", Some("notes/survey.csv")),
        ("mv survey.csv notes && mv notes ~/old && make test", Some("~/old/survey.csv")),
        ("mv survey.csv a.csv && mv a.csv ~/b.csv && make test", Some("~/b.csv")),
        ("mv survey.csv old.csv && gzip old.csv", Some("old.csv.gz")),
        ("trash survey.csv && make test", Some("~/.Trash/survey.csv")),
    ] {
        let sandbox = with_large_file();
        let notice = sandbox.notice(command, || {
            sandbox.remove("survey.csv");
            ends_up_at.into_iter().for_each(|file| _ = sandbox.write(file, LARGE));
        });
        let loss = format!(
            "sekisho: `{command}` removed survey.csv, of which no copy was kept: it is larger than 5.0 kB."
        );
        assert_eq!(notice, if ends_up_at.is_some() { "" } else { &loss });
    }
}

#[test]
fn a_store_that_fails_makes_a_deletion_ask() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.write(STORE, "a file in its place");
    let question = sandbox.said_before(&bash(None, "rm notes/plan.md"));
    assert!(question.contains("notes/plan.md (the store cannot be written: "), "{question}");
    assert_eq!(sandbox.said_before(&write_call("src/util.py")), "", "git has that file");
}

#[test]
fn a_file_that_a_program_appends_to_is_kept_as_far_as_it_goes() {
    let sandbox = Sandbox::new();
    let start = "1,2\n".repeat(200_000);
    let mut file = fs::File::options().append(true).open(sandbox.write("readings.csv", &start)).unwrap();
    let is_done = AtomicBool::new(false);
    let decision = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                file.write_all(b"3,4\n").unwrap();
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        });
        let (decision, _) = sandbox.make(bash(None, "rm readings.csv"), || sandbox.remove("readings.csv"));
        is_done.store(true, Ordering::Relaxed);
        decision
    });
    assert_eq!((decision.as_str(), sandbox.restore("readings.csv").code), ("pass", 0));
    assert!(sandbox.text("readings.csv").starts_with(&start));
}

#[test]
fn the_person_hears_once_in_each_project_what_has_no_copy() {
    let mut sandbox = with_large_file();
    assert_eq!(
        sandbox.said_before(&bash(None, "make")),
        "sekisho: no copy is kept of survey.csv (it is larger than 5.0 kB). What a program destroys there cannot \
         be brought back. You are told this once; `sekisho doctor` always lists what has no copy."
    );
    let mut call = bash(None, "make test");
    call["session_id"] = "another".into();
    assert_eq!(sandbox.said_before(&call), "");

    let check = sandbox.run(&["check", "make"]).stdout;
    assert!(check.contains("No copy would be kept of survey.csv (it is larger than 5.0 kB).\n"), "{check}");
    assert_eq!(
        sandbox.run(&["check", "--json", "make"]).json()["left_out"][0]["why"],
        "it is larger than 5.0 kB"
    );
    assert!(
        sandbox.run(&["doctor"]).stdout.contains("no copy is kept of survey.csv (it is larger than 5.0 kB)")
    );

    sandbox.project = sandbox.home.join("other");
    sandbox.write("film.mp4", LARGE);
    call["cwd"] = "/home/user/other".into();
    assert!(sandbox.said_before(&call).contains("no copy is kept of film.mp4"));
}

#[test]
fn what_a_program_does_to_it_is_told_and_restore_does_not_hide_it() {
    for (contents, verb) in [(&b""[..], "emptied"), (b"1,2\n", "replaced"), (&[b'2'; 9_000], "replaced")] {
        let sandbox = with_large_file();
        assert_eq!(
            sandbox.notice("make tidy", || _ = sandbox.write("survey.csv", contents)),
            format!(
                "sekisho: `make tidy` {verb} survey.csv, of which no copy was kept: it is larger than 5.0 kB."
            )
        );
        for words in ["1", "survey.csv", "1 survey.csv", "."] {
            let outcome = sandbox.restore(words);
            assert!(
                outcome.code == 1 && outcome.stderr.contains("survey.csv is not in"),
                "{words}: {outcome:?}"
            );
            assert_eq!(outcome.stdout, "");
        }
        assert!(sandbox.restore("").stdout.contains("not kept   survey.csv: it is larger than 5.0 kB"));
    }

    let sandbox = with_large_file();
    assert_eq!(sandbox.notice("make add", || _ = sandbox.write("survey.csv", [LARGE, b"2"].concat())), "");
    assert_eq!(
        sandbox.notice("make sort", || fs::rename(sandbox.path("survey.csv"), sandbox.path("notes/old.csv"))
            .unwrap()),
        ""
    );
}

#[test]
fn a_folder_of_thousands_of_files_comes_back() {
    let sandbox = Sandbox::with_unsaved_work();
    let names = Vec::from_iter((0..5_100).map(|number| format!("uploads/{number}.jpg")));
    names.iter().for_each(|name| _ = sandbox.write(name, "pixels"));
    let notice = sandbox.notice("make reset", || names.iter().for_each(|name| sandbox.remove(name)));
    assert!(notice.contains("and 5097 more, which git does not have."), "{notice}");
    assert_eq!(
        (sandbox.restore("1").code, fs::read_dir(sandbox.path("uploads")).unwrap().count()),
        (0, 5_101)
    );
}

#[test]
fn a_checkout_whose_git_fails_is_kept_as_a_folder_and_the_person_is_told() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.write(".git/index", "damaged");
    assert_eq!(
        sandbox.said_before(&bash(None, "make")),
        "sekisho: git cannot be asked about ~/project (git gave an error), so its files are copied as if it were \
         no checkout, and more calls ask. To see why, run `git status` there."
    );
    assert_eq!(sandbox.said_before(&bash(None, "make")), "");
    assert!(sandbox.notice("make tidy", || sandbox.remove("notes")).contains("removed notes/plan.md"));
    assert_eq!(
        (sandbox.restore("notes").code, sandbox.text("notes/plan.md")),
        (0, "work in notes/plan.md\n".into())
    );
    assert!(!sandbox.copies()[0]["files"].to_string().contains(".git/"));
    assert!(sandbox.run(&["doctor"]).stdout.contains("git cannot be asked about ~/project"));
}

#[test]
fn a_git_that_never_answers_leaves_time_for_the_copy() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.write("uploads/scan.bak", "work\n");
    let git = sandbox.write("~/bin/git", "#!/bin/sh\nexec /bin/sleep 12\n");
    fs::set_permissions(&git, fs::Permissions::from_mode(0o755)).unwrap();
    let call = bash(None, "make").to_string().replace("/home/user", sandbox.home.to_str().unwrap());
    let mut hook = sandbox.program(BINARY);
    let outcome = finish(
        hook.arg("hook").env("PATH", git.parent().unwrap()).env("TMPDIR", &sandbox.home),
        call.as_bytes(),
    );
    assert!(outcome.decision() == "pass" && outcome.stdout.contains("took too long"), "{outcome:?}");
    sandbox.remove("notes");
    assert_eq!(sandbox.restore("notes").code, 0);

    // The time for facts is over when the copy is made, and the question must still be asked.
    sandbox.policy("[keep]\nmax_file = '1B'");
    let call = call.replace("make", "rm uploads/*.bak; make");
    let outcome = finish(&mut hook, call.as_bytes());
    assert!(outcome.stdout.contains("[loss.no-copy]"), "{outcome:?}");
}

#[test]
fn no_question_says_that_a_copy_is_kept_while_rows_on_a_server_go_too() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("commit -qm More --allow-empty");
    for command in ["git reset --hard", "git reset --hard HEAD~1"] {
        assert!(sandbox.said_before(&bash(None, command)).contains("A copy is kept"), "{command}");
    }
    assert!(
        sandbox.said_before(&bash(None, "git reset --hard; dropdb shop")).contains("No whole copy is kept.")
    );
}
