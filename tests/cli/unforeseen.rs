//! Losses that show neither in the call's text nor as a missing file in the checkout, and their harmless twins.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::damage::pause;
use crate::sandbox::{Sandbox, payload};

const ESSAY: &str = "Billing runs nightly, after the warehouse closes.\nEach invoice gets its number from a sequence,\n\
    and refunds keep their original currency.\n";

fn rename(sandbox: &Sandbox, from: &str, to: &str) {
    fs::create_dir_all(sandbox.path(to).parent().unwrap()).unwrap();
    fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
}

#[test]
fn what_a_program_is_pointed_at_outside_the_project_is_kept() {
    for (command, file) in [
        ("pandoc README.md -o ~/Documents/thesis.docx", "~/Documents/thesis.docx"),
        ("shrink --half ~/Pictures/*.jpg", "~/Pictures/cat.jpg"),
        ("tidy --folder=../notes", "~/notes/2024/plan.md"),
        ("cd ~/notes && tidy", "~/notes/plan.md"),
        ("stylua ~/.config/nvim/init.lua", "~/.config/nvim/init.lua"),
        ("unzip -o old.zip -d ~/notes", "~/notes/plan.md"),
    ] {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.write(file, "work\n");
        let notice = sandbox.notice(command, || _ = sandbox.write(file, ""));
        assert!(notice.contains(&format!("emptied {file}")), "{command}: {notice}");
        assert_eq!((sandbox.sekisho("undo").code, sandbox.text(file).as_str()), (0, "work\n"), "{command}");
    }
}

#[test]
fn a_data_set_a_key_and_a_tools_folder_outside_the_project_are_not_copied() {
    let sandbox = Sandbox::with_unsaved_work();
    let files = ["~/data/train.bin", "~/.ssh/id_ed25519", "~/.nvm/alias/default"];
    files.iter().for_each(|file| _ = sandbox.write(file, "large\n"));
    fs::File::options().write(true).open(sandbox.path(files[0])).unwrap().set_len(300 << 20).unwrap();
    let command = "train ~/data ~/data/train.bin --key ~/.ssh/id_ed25519 --node ~/.nvm ~";
    assert_eq!(sandbox.notice(command, || files.iter().for_each(|file| sandbox.remove(file))), "");
}

#[test]
fn undo_puts_back_a_file_that_came_from_the_temp_folder() {
    let sandbox = Sandbox::with_unsaved_work();
    let temp = tempfile::tempdir().unwrap();
    let export = temp.path().canonicalize().unwrap().join("export.csv");
    fs::write(&export, "rows\n").unwrap();
    pause();
    let command = format!("mv {} export.csv", export.display());
    sandbox.notice(&command, || fs::rename(&export, sandbox.path("export.csv")).unwrap());
    assert_eq!(sandbox.sekisho("undo").code, 0);
    assert_eq!(fs::read_to_string(&export).unwrap(), "rows\n");
    assert!(!sandbox.path("export.csv").exists());
}

#[test]
fn undo_puts_back_a_folder_that_a_link_has_replaced() {
    for command in ["mv notes ~/big/notes && ln -s ~/big/notes notes", "make offload"] {
        let sandbox = Sandbox::with_unsaved_work();
        let before = sandbox.state();
        let offload = || {
            rename(&sandbox, "notes", "~/big/notes");
            symlink(sandbox.path("~/big/notes"), sandbox.path("notes")).unwrap();
        };
        assert_eq!(sandbox.notice(command, offload), "", "{command}");
        sandbox.sekisho("undo");
        assert_eq!(sandbox.state(), before, "{command}");
    }
}

#[test]
fn undo_puts_back_a_link_that_sed_has_replaced() {
    let sandbox = Sandbox::with_unsaved_work();
    symlink("notes/plan.md", sandbox.path("PLAN.md")).unwrap();
    let before = sandbox.state();
    sandbox.notice("sed -i s/work/play/ PLAN.md", || {
        sandbox.remove("PLAN.md");
        sandbox.write("PLAN.md", "play\n");
    });
    assert_eq!((sandbox.sekisho("undo").code, sandbox.state()), (0, before));
}

#[test]
fn a_text_that_a_program_writes_over_is_told() {
    for file in ["src/app.py", "notes/plan.md"] {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.write(file, ESSAY);
        let notice = sandbox.notice("tar xf old.tar", || _ = sandbox.write(file, "# New app\n"));
        assert!(notice.contains(&format!("replaced {file}, which git does not have")), "{notice}");
        assert_eq!((sandbox.restore("1").code, sandbox.text(file).as_str()), (0, ESSAY));
    }
}

#[test]
fn a_text_that_is_formatted_split_or_the_sessions_own_is_not_told() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.write("notes/plan.md", ESSAY);
    pause();
    assert_eq!(
        sandbox.notice("make format", || _ = sandbox.write("notes/plan.md", ESSAY.replace(' ', "\r\n\t"))),
        ""
    );
    let split = || {
        sandbox.write("notes/plan.md", "See the other file.\n");
        sandbox.write("notes/billing.md", format!("# Billing\n{ESSAY}"));
    };
    assert_eq!(sandbox.notice("make split", split), "");
    assert_eq!(sandbox.notice("make report", || _ = sandbox.write("report.md", ESSAY)), "");
    assert_eq!(sandbox.notice("make report", || _ = sandbox.write("report.md", "Nothing.\n")), "");

    sandbox.git("add -A; commit -qm Notes");
    sandbox.write("notes/billing.md", format!("# Invoices\n{ESSAY}"));
    let generate = || _ = sandbox.write("notes/billing.md", "# Invoices\n");
    assert_eq!(sandbox.notice("make docs", generate), "", "git has the words that went");
}

#[test]
fn one_new_picture_does_not_excuse_the_loss_of_many() {
    for (ending, is_told) in [("jpg", true), ("js", false)] {
        let sandbox = Sandbox::with_unsaved_work();
        let files = [1, 2, 3, 4].map(|number| format!("uploads/part{number}.{ending}"));
        files.iter().for_each(|file| _ = sandbox.write(file, file));
        let notice = sandbox.notice("make seed", || {
            files.iter().for_each(|file| sandbox.remove(file));
            sandbox.write(&format!("uploads/part9.{ending}"), "new");
        });
        assert_eq!(notice.contains("removed uploads/part1"), is_told, "{notice}");
    }
}

#[test]
fn a_file_that_another_is_moved_onto_is_told() {
    for (second, expected) in [("plan.md", "removed in/a/plan.md"), ("idea.md", "")] {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.write("in/a/plan.md", "first\n");
        sandbox.write(&format!("in/b/{second}"), "second\n");
        let notice = sandbox.notice(r"mkdir all && find in -name '*.md' -exec mv {} all/ \;", || {
            rename(&sandbox, "in/a/plan.md", "all/plan.md");
            rename(&sandbox, &format!("in/b/{second}"), &format!("all/{second}"));
        });
        assert!(notice.contains(expected) && notice.is_empty() == expected.is_empty(), "{notice}");
    }
}

#[test]
fn what_goes_while_a_background_job_runs_is_told_once_at_the_end_of_the_turn() {
    for (input, is_told) in [
        (json!({"command": "make clean", "run_in_background": true}), true),
        (json!({"command": "nohup make clean &"}), true),
        (json!({"command": "make && make test"}), false),
    ] {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.event("UserPromptSubmit", json!({"prompt": "Clean up"}));
        sandbox.make(payload(None, "Bash", input), || {});
        sandbox.remove("notes");
        let said = sandbox.event("Stop", json!({}));
        assert_eq!(said.contains("make clean &` removed notes/plan.md"), is_told, "{said}");
        assert_eq!(sandbox.event("Stop", json!({})), "");
        sandbox.notice("make", || {});
        assert_eq!(sandbox.event("Stop", json!({})), "");
    }
}

#[test]
fn the_results_that_a_filter_strips_from_a_committed_notebook_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitattributes", "*.ipynb filter=strip\n");
    let notebook = sandbox.write("study.ipynb", "code\nresult\n");
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(3_600);
    fs::File::options().write(true).open(notebook).unwrap().set_modified(long_ago).unwrap();
    sandbox.write("~/.gitconfig", "[filter \"strip\"]\nclean = grep -v result\nsmudge = cat\n");
    sandbox.write("fresh.ipynb", "other code\n");
    sandbox.git("init -q; add .; commit -qm Start");
    assert_eq!(sandbox.git_says("show HEAD:study.ipynb"), "code");

    assert_eq!(sandbox.notice("make prune", || sandbox.remove("fresh.ipynb")), "", "git has all of it");
    assert!(sandbox.notice("make tidy", || sandbox.remove("study.ipynb")).contains("removed study.ipynb"));
    assert_eq!((sandbox.sekisho("undo").code, sandbox.text("study.ipynb").as_str()), (0, "code\nresult\n"));
}

/// A checkout whose rebase has stopped at its last commit, with an edit put aside.
fn in_rebase() -> Sandbox {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("add notes; commit -qm Notes");
    let mut rebase = sandbox.program("git");
    rebase.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    rebase.args(["rebase", "--force-rebase", "--autostash", "--exec", "false", "HEAD~1"]);
    assert!(!rebase.output().unwrap().status.success());
    sandbox
}

#[test]
fn the_work_that_only_a_rebase_has_does_not_go_unnoticed() {
    for way in ["rebase --abort", "rebase --continue"] {
        let sandbox = in_rebase();
        assert_eq!(sandbox.notice(&format!("git {way}"), || sandbox.git(way)), "", "{way}");
    }
    let sandbox = in_rebase();
    assert_eq!(sandbox.attended(&crate::sandbox::bash(None, "rm -fr .git/rebase-merge")), "ask");
    sandbox.write("fix.py", "work\n");
    sandbox.git("add fix.py; commit -qm Fix");
    let notice = sandbox.notice("git rebase --abort", || sandbox.git("rebase --abort"));
    assert!(notice.contains("left 1 commit on no branch"), "{notice}");
}

/// A file of this size that starts with a format's sign.
fn binary(sign: &[u8], size: usize) -> Vec<u8> {
    let rest = (0..=u8::MAX).cycle().take(size - sign.len());
    sign.iter().copied().chain(rest).collect()
}

#[test]
fn a_file_that_something_unrelated_replaces_is_told_and_one_that_is_made_again_is_not() {
    let photo = |size| binary(b"\xff\xd8\xff\xe1\0\0Exif", size);
    let plot = |size| binary(b"\x89PNG", size);
    let archive = |size| binary(b"\x1f\x8b", size);
    for (command, file, old, new, is_told) in [
        ("shrink ~/Pictures/*.jpg", "~/Pictures/cat.jpg", photo(9_000), photo(2_000), true),
        ("make fetch", "uploads/scan.png", plot(9_000), b"Not found".to_vec(), true),
        ("gzip -f uploads/db.sql", "uploads/db.sql.gz", archive(9_000), archive(30), true),
        ("tar czf notes/plan.md src", "notes/plan.md", b"work\n".to_vec(), archive(200), true),
        ("make rotate", "notes/cat.jpg", photo(9_000), photo(8_000), false),
        ("make plot", "notes/plot.png", plot(9_000), plot(2_000), false),
        ("make package", "site.tgz", archive(9_000), archive(8_000), false),
        ("make package", "dist/site.tgz", archive(9_000), archive(30), false),
        ("tar czf site.tgz src", "site.tgz", archive(9_000), archive(30), false),
        ("make convert", "notes/a.txt", binary(b"\xff\xfe", 9_000), b"text".to_vec(), false),
    ] {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.write(file, &old);
        let notice = sandbox.notice(command, || _ = sandbox.write(file, new));
        assert_eq!(
            (notice.contains(&format!("replaced {file}")), notice.is_empty()),
            (is_told, !is_told),
            "{command}: {notice}"
        );
        if is_told {
            assert_eq!((sandbox.restore("1").code, fs::read(sandbox.path(file)).unwrap()), (0, old));
        }
    }
    let sandbox = Sandbox::with_unsaved_work();
    for size in [9_000, 30] {
        assert_eq!(sandbox.notice("make package", || _ = sandbox.write("site.tgz", archive(size))), "");
    }
}

#[test]
fn an_edit_that_a_script_discards_before_its_commit_is_told() {
    for (text, commands, is_told) in [
        ("committed\nreleased\n".into(), "commit -qam Release", true),
        (ESSAY.replace(' ', "\n"), "commit -qam Format", false),
        (ESSAY.into(), "stash -q", false),
        (ESSAY.into(), "stash -q; switch -q empty", false),
        (ESSAY.into(), "switch -qc work; commit -qam Work; switch -q main", false),
        (ESSAY.into(), "commit -qam Work; revert --no-edit HEAD", false),
    ] {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.git("branch empty");
        sandbox.write("src/app.py", ESSAY.rsplit_once("and refunds").unwrap().0);
        sandbox.git("commit -qam Billing");
        sandbox.write("src/app.py", ESSAY);
        let notice = sandbox.notice("make release", || {
            sandbox.write("src/app.py", text);
            sandbox.git(commands);
        });
        let told = notice.contains("undid the changes in src/app.py");
        assert_eq!((told, notice.is_empty()), (is_told, !is_told), "{commands}: {notice}");
    }
}

#[test]
fn the_ignored_work_in_a_removed_worktree_is_told() {
    for (file, text, is_told) in [
        ("uploads/new.png", "work\n", true),
        (".env", "work in .env\n", false),
        ("node_modules/a/index.js", "made\n", false),
    ] {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.git("worktree add -q ../fix");
        sandbox.write(&format!("~/fix/{file}"), text);
        let notice = sandbox.notice("git worktree remove ../fix", || sandbox.git("worktree remove ../fix"));
        let told = notice.contains(&format!("removed ~/fix/{file}"));
        assert_eq!((told, notice.is_empty()), (is_told, !is_told), "{file}: {notice}");
    }
}

#[test]
fn the_commits_that_a_rebase_squashes_after_a_stop_are_not_lost() {
    for (last, expected) in [("fixup", ""), ("drop", "dropped 1 commit of main")] {
        let sandbox = Sandbox::new();
        sandbox.git("init -q -b main; commit -qm Start --allow-empty");
        for name in ["a", "b", "c"] {
            sandbox.write(name, name);
            sandbox.git(&format!("add {name}; commit -qm {name}"));
        }
        let steps = sandbox.write("~/steps", format!("edit main~2\nfixup main~1\n{last} main\n"));
        let mut rebase = sandbox.program("git");
        rebase.env("GIT_SEQUENCE_EDITOR", format!("cp {}", steps.display()));
        rebase.args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "rebase", "-i", "HEAD~3"]);
        assert!(rebase.output().unwrap().status.success());
        let notice = sandbox.notice("git rebase --continue", || sandbox.git("rebase --continue"));
        assert!(notice.contains(expected) && notice.is_empty() == expected.is_empty(), "{notice}");
    }
}
