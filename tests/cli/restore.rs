//! Which version `sekisho restore PATH` chooses, and what it says about that.

use serde_json::json;

use crate::damage::{STORE, pause, tree};
use crate::sandbox::{BINARY, Sandbox, bash, payload};

#[test]
fn a_folder_gets_back_what_it_lost_and_keeps_its_later_edits() {
    let sandbox = Sandbox::with_unsaved_work();
    ["a", "b", "c"].iter().for_each(|name| _ = sandbox.write(&format!("notes/{name}.md"), name));
    sandbox.notice("rm notes/a.md", || sandbox.remove("notes/a.md"));
    sandbox.notice("make tidy", || {
        sandbox.write("notes/b.md", "");
        sandbox.write("notes/c.md", "junk");
    });
    sandbox.rewrite("notes/plan.md", "a better plan\n");

    assert_eq!(
        sandbox.restore("notes").stdout,
        "Brought back notes/a.md from copy 1\n\
         Brought back notes/b.md from copy 2\n\
         Brought back notes/c.md from copy 2\n\
         Copy 1 was made just now, before `rm notes/a.md`.\n\
         Copy 2 was made just now, before `make tidy`.\n\
         The edits in notes/plan.md stay.\n\
         To take back those in one file: sekisho restore notes/plan.md\n\
         2 files replaced. To undo that: sekisho restore 4\n"
    );
    let texts = ["a", "b", "c", "plan"].map(|name| sandbox.text(&format!("notes/{name}.md")));
    assert_eq!(texts, ["a", "b", "c", "a better plan\n"]);

    let restored = tree(&sandbox.path("notes"));
    assert_eq!((sandbox.restore("notes").code, tree(&sandbox.path("notes"))), (0, restored));
}

#[test]
fn a_folder_that_was_only_written_over_comes_back_file_by_file() {
    let sandbox = Sandbox::with_unsaved_work();
    ["a", "b"].iter().for_each(|name| _ = sandbox.write(&format!("notes/{name}.md"), name));
    ["notes/a.md", "notes/b.md"].iter().for_each(|file| sandbox.rewrite(file, "junk"));
    sandbox.rewrite("notes/plan.md", "work in notes/plan.md\nand more\n");
    assert_eq!(sandbox.restore("notes").code, 0);
    let texts = ["a", "b", "plan"].map(|name| sandbox.text(&format!("notes/{name}.md")));
    assert_eq!(texts, ["a", "b", "work in notes/plan.md\nand more\n"]);
}

#[test]
fn a_file_that_was_lost_and_written_anew_is_left_in_its_folder_and_named() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.notice("make tidy", || sandbox.remove("notes"));
    sandbox.rewrite("notes/plan.md", "a new plan\n");
    let outcome = sandbox.restore("notes");
    assert!(outcome.code == 1 && outcome.stderr.contains("notes/plan.md is left as it is"), "{outcome:?}");
    assert_eq!(sandbox.text("notes/plan.md"), "a new plan\n");
}

#[test]
fn a_folder_does_not_get_a_version_from_before_an_edit_that_was_committed() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.rewrite("src/util.py", "committed\nand improved\n");
    sandbox.git("commit -qm Improve src/util.py");
    sandbox.notice("make tidy", || sandbox.remove("src"));
    assert_eq!(sandbox.restore("src").code, 0);
    assert_eq!(
        (sandbox.text("src/app.py").as_str(), sandbox.path("src/util.py").exists()),
        ("work in src/app.py\n", false)
    );
}

#[test]
fn a_file_gets_the_version_that_was_destroyed_however_often_it_is_asked_for() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.notice("make reset", || sandbox.remove("data/app.db"));
    sandbox.notice("make migrate", || _ = sandbox.write("data/app.db", "tables\n"));
    sandbox.notice("make seed", || _ = sandbox.write("data/app.db", "admin\n"));
    assert_eq!(
        sandbox.restore("data/app.db").stdout,
        "Brought back data/app.db from copy 1\n\
         Copy 1 was made just now, before `make reset`.\n\
         Other versions of data/app.db are in copy 3.\n\
         To get one: sekisho restore 3 data/app.db --force\n\
         1 file replaced. To undo that: sekisho restore 4\n"
    );
    for _ in 0..2 {
        let again = sandbox.restore("data/app.db");
        assert!(again.stdout.starts_with("Nothing to bring back: data/app.db is as copy "), "{again:?}");
        sandbox.notice("make test", || {});
    }
    assert_eq!(sandbox.text("data/app.db"), "work in data/app.db\n");
    assert_eq!(
        (sandbox.restore("3 data/app.db --force").code, sandbox.text("data/app.db")),
        (0, "tables\n".into())
    );
}

#[test]
fn edits_that_were_reset_are_preferred_to_a_later_edit_until_they_have_come_back() {
    let sandbox = Sandbox::with_unsaved_work();
    let edit = |text: &str| {
        let call =
            payload(None, "Edit", json!({ "file_path": "src/app.py", "old_string": "a", "new_string": "b" }));
        sandbox.make(call, || _ = sandbox.write("src/app.py", text));
    };
    sandbox.write("src/app.py", "committed\nan hour of work\n");
    sandbox.notice("make reset", || sandbox.git("checkout -q src"));
    edit("committed\na later line\n");
    sandbox.restore("src/app.py");
    assert_eq!(sandbox.text("src/app.py"), "committed\nan hour of work\n");

    edit("committed\nan hour of work\na good line\n");
    edit("committed\nan hour of work\na good line\na bad line\n");
    for _ in 0..2 {
        sandbox.restore("src/app.py");
        assert_eq!(sandbox.text("src/app.py"), "committed\nan hour of work\na good line\n");
    }
}

#[test]
fn a_commit_that_a_hook_reformats_is_no_loss_but_a_dropped_staged_version_is() {
    let sandbox = Sandbox::with_unsaved_work();
    let commit = || {
        sandbox.write("src/app.py", "formatted\n");
        sandbox.git("commit -qam Work");
    };
    assert_eq!(sandbox.notice("git commit -am Work", commit), "");

    sandbox.write("draft.md", "only staged\n");
    sandbox.git("add draft.md");
    sandbox.remove("draft.md");
    pause();
    let notice = sandbox.notice("make reset", || sandbox.git("reset -q"));
    assert!(notice.contains("dropped the staged version of draft.md"), "{notice}");
    assert_eq!((sandbox.restore("draft.md").code, sandbox.text("draft.md")), (0, "only staged\n".into()));
}

#[test]
fn what_a_restore_replaces_is_kept_whatever_its_size() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.policy("[keep]\nmax_file = '1kB'");
    sandbox.rewrite("notes/plan.md", &"long\n".repeat(1_000));
    assert_eq!([sandbox.restore("1").code, sandbox.restore("2").code], [0, 0]);
    assert_eq!(sandbox.text("notes/plan.md").len(), 5_000);
}

#[test]
fn a_store_that_cannot_be_written_still_restores_over_what_needs_no_keeping() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.notice("make tidy", || {
        sandbox.write("notes/plan.md", "");
        sandbox.write("src/app.py", "committed\n");
        sandbox.write("uploads/scan.png", "other pixels");
    });
    // Even root cannot open a folder as the lock.
    let (lock, moved) = (sandbox.path(&format!("{STORE}/2/lock")), sandbox.path("~/lock"));
    let as_in_a_sandbox = |words| {
        std::fs::rename(&lock, &moved).and_then(|()| std::fs::create_dir(&lock)).unwrap();
        let outcome = sandbox.restore(words);
        std::fs::remove_dir(&lock).and_then(|()| std::fs::rename(&moved, &lock)).unwrap();
        outcome
    };
    let outcome = as_in_a_sandbox("1");
    assert_eq!(outcome.stdout, "Brought back notes/plan.md\nBrought back src/app.py\n");
    assert!(
        outcome.code == 1
            && outcome.stderr.contains("uploads/scan.png is left as it is: what is there now cannot")
    );

    // The hook runs outside the sandbox, and keeps what an agent's restore would replace.
    assert_eq!(sandbox.attended(&bash(None, "sekisho restore 1")), "pass");
    assert_eq!(
        (as_in_a_sandbox("1").code, sandbox.text("uploads/scan.png")),
        (0, "work in uploads/scan.png\n".into())
    );
}

#[test]
fn a_database_that_is_a_folder_comes_back_whole_or_not_at_all() {
    let sandbox = Sandbox::with_unsaved_work();
    for name in ["CURRENT", "MANIFEST-000002", "000003.log", "000005.ldb"] {
        sandbox.write(&format!("uploads/store/{name}"), name);
    }
    let before = tree(&sandbox.path("uploads/store"));
    sandbox.notice("make tidy", || {
        ["notes", "uploads/store/000003.log"].iter().for_each(|path| sandbox.remove(path));
        ["uploads/store/000006.log", "uploads/store/MANIFEST-000002"]
            .iter()
            .for_each(|it| _ = sandbox.write(it, "later"));
    });
    let compacted = tree(&sandbox.path("uploads/store"));
    assert!(sandbox.restore("1").stderr.contains("uploads/store is left as it is"));
    assert_eq!((sandbox.path("notes").exists(), &tree(&sandbox.path("uploads/store"))), (true, &compacted));

    let outcome = sandbox.restore("uploads/store/000003.log");
    assert_eq!((outcome.code, tree(&sandbox.path("uploads/store"))), (0, before));
    assert_eq!((sandbox.take_back(&outcome).code, tree(&sandbox.path("uploads/store"))), (0, compacted));
}

#[test]
fn one_file_of_a_database_that_is_a_folder_comes_back_without_the_others_going() {
    for folder in ["uploads/store", "~/data/store"] {
        let sandbox = Sandbox::with_unsaved_work();
        ["CURRENT", "MANIFEST-000002", "000005.ldb"]
            .iter()
            .for_each(|name| _ = sandbox.write(&format!("{folder}/{name}"), name));
        let (before, file) = (tree(&sandbox.path(folder)), format!("{folder}/MANIFEST-000002"));
        sandbox.policy("[rules]\n'loss.*' = 'keep'");
        sandbox.notice(&format!("rm {file}"), || sandbox.remove(&file));
        assert_eq!((sandbox.restore("1").code, tree(&sandbox.path(folder))), (0, before), "{folder}");
    }
}

#[test]
fn a_journal_that_a_person_keeps_is_no_side_file() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.write("notes/travel", "places\n");
    sandbox.notice("rm notes/travel", || sandbox.remove("notes/travel"));
    sandbox.write("notes/travel-journal", "Day one\n");
    assert_eq!(
        (sandbox.restore("notes/travel").code, sandbox.text("notes/travel-journal")),
        (0, "Day one\n".into())
    );
}

#[test]
fn an_old_loss_does_not_count_once_real_work_has_followed_it() {
    let lines = |count: usize| String::from_iter((0..count).map(|number| format!("Step {number}\n")));
    for last in [lines(11), "junk".into()] {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.notice("rm notes/plan.md", || sandbox.remove("notes/plan.md"));
        sandbox.rewrite("notes/plan.md", &lines(20));
        sandbox.rewrite("notes/plan.md", &last);
        assert_eq!((sandbox.restore("notes/plan.md").code, sandbox.text("notes/plan.md")), (0, lines(20)));
    }
}

#[test]
fn a_folder_does_not_get_back_what_was_renamed_or_discarded_by_name() {
    let sandbox = Sandbox::with_unsaved_work();
    ["old", "tool", "lost"].iter().for_each(|name| _ = sandbox.write(&format!("src/{name}.py"), name));
    let rename = |from, to| std::fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
    sandbox.notice("mv src/old.py src/new.py", || rename("src/old.py", "src/new.py"));
    sandbox.notice("make sort", || rename("src/tool.py", "src/tools.py"));
    pause();
    sandbox.rewrite("src/util.py", "committed\na bad try\n");
    sandbox.notice("git checkout src/util.py", || sandbox.git("checkout -q src/util.py"));
    let before = tree(&sandbox.path("src"));
    sandbox.notice("make tidy", || sandbox.remove("src/lost.py"));
    assert_eq!((sandbox.restore("src").code, tree(&sandbox.path("src"))), (0, before));
}

#[test]
fn a_folder_that_has_lost_a_committed_file_keeps_its_edits() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.rewrite("src/app.py", "a good rewrite\n");
    sandbox.notice("make tidy", || sandbox.remove("src/util.py"));
    assert!(
        sandbox.restore("src").stdout.contains("Git has src/util.py, which `git restore` brings back.\n")
    );
    assert_eq!(sandbox.text("src/app.py"), "a good rewrite\n");
}

#[test]
fn undoing_a_restore_leaves_what_was_edited_after_it() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.rewrite("notes/plan.md", "junk");
    assert_eq!(sandbox.restore("1").code, 0);
    sandbox.write("notes/plan.md", "edited by hand");
    assert_eq!((sandbox.restore("2").code, sandbox.text("notes/plan.md")), (1, "edited by hand".into()));
}

#[test]
fn a_program_that_writes_over_a_secret_or_puts_a_sample_in_place_of_data_is_told_of() {
    let sandbox = Sandbox::with_unsaved_work();
    assert!(
        sandbox.notice("make setup", || _ = sandbox.write(".env", "TOKEN=\n")).contains("replaced .env,")
    );
    assert_eq!(sandbox.notice("make port", || _ = sandbox.write(".env", "TOKEN=\nPORT=1\n")), "");
    let notice = sandbox.notice("make samples", || {
        sandbox.remove("uploads/scan.png");
        sandbox.write("uploads/sample.png", "other pixels");
    });
    assert!(notice.contains("removed uploads/scan.png,"), "{notice}");
    pause();
    assert_eq!(
        sandbox.notice("make clean", || sandbox.remove("uploads/sample.png")),
        "",
        "a program made it"
    );
}

#[test]
fn the_command_that_the_listing_advises_works_for_any_name() {
    for name in ["-rf", "41", "it's $HOME", "two\nlines \u{1b}[2J'ü"] {
        let sandbox = Sandbox::new();
        sandbox.write(name, "work\n");
        sandbox.notice("make tidy", || sandbox.remove(name));
        let listing = sandbox.restore("").stdout;
        let advice =
            listing.lines().find_map(|line| line.strip_prefix("To bring back one file or folder:   sekisho"));
        let command = format!("\"$0\"{}", advice.unwrap());
        assert!(
            sandbox.program("bash").args(["-c", &command, BINARY]).output().unwrap().status.success(),
            "{command}"
        );
        assert_eq!(sandbox.text(name), "work\n");
    }
}
