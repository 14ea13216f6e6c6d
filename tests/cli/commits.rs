//! Commits, branches and stashes in snapshots: the notice after a call drops them, and the way back.

use std::fs;

use fastrand::Rng;

use crate::damage::{pause, tree};
use crate::sandbox::{Sandbox, finish};
use crate::undo_property::{act, repository};

const COLLECT: &str = "reflog expire --expire=now --all; gc -q --prune=now";

/// A checkout with two commits on `main` and a branch that its remote lacks, and with a stash.
fn with_unpushed_work() -> Sandbox {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox
        .git("init -q --bare ../remote.git; remote add origin ../remote.git; push -qu origin main; stash -q");
    for (file, branch) in [("idea.md", "-c topic"), ("src/util.py", "main"), ("second.md", "main")] {
        sandbox.git(&format!("switch -q {branch}"));
        sandbox.write(file, "unpushed\n");
        sandbox.git(&format!("add {file}; commit -qm Work"));
    }
    pause();
    sandbox
}

#[test]
fn what_a_program_drops_is_told_and_brought_back() {
    for (damage, words) in [
        ("rebase -q --onto origin/main HEAD~1", "dropped 1 commit of main."),
        ("reset -q --hard origin/main", "dropped 2 commits of main."),
        (&format!("branch -qD topic; {COLLECT}"), "deleted topic with 1 commit"),
        (&format!("stash clear; {COLLECT}"), "dropped the stash \"WIP on main"),
        (
            &format!("rebase -q --onto origin/main HEAD~1; {COLLECT}"),
            "dropped commits, and pruned them from .git.",
        ),
    ] {
        for command in ["restore 1", "undo"] {
            let sandbox = with_unpushed_work();
            let before = sandbox.state();
            let notice = sandbox.notice("make tidy", || sandbox.git(damage));
            assert!(notice.contains(words) && notice.ends_with("sekisho restore 1"), "{damage}: {notice}");
            assert_eq!(sandbox.sekisho("history --lost").code, 1, "{damage}");
            let outcome = sandbox.sekisho(command);
            assert_eq!((outcome.code, sandbox.state()), (0, before), "{damage}: {outcome:?}");
            assert_eq!(sandbox.sekisho("history --lost").code, 0, "{damage}");
        }
    }
}

#[test]
fn what_was_dropped_can_be_written_elsewhere_and_the_project_is_left_alone() {
    let of_main = ["main/second.md", "main/src/util.py"];
    let of_all = [&of_main[..], &["stash-0/src/app.py", "topic/idea.md"]].concat();
    let git = |commands: &'static str| -> Box<dyn Fn(&Sandbox)> {
        Box::new(move |sandbox| sandbox.git(&format!("{commands}; {COLLECT}")))
    };
    for (damage, files) in [
        (git("branch -qD topic"), &["stash-0/src/app.py", "topic/idea.md"][..]),
        (git("stash clear"), &["stash-0/src/app.py"]),
        (Box::new(|sandbox| sandbox.git("reset -q --hard origin/main")), &of_main),
        (Box::new(|sandbox| sandbox.remove(".git")), &of_all),
    ] {
        let sandbox = with_unpushed_work();
        let stashed = sandbox.git_says("show stash:src/app.py");
        sandbox.notice("make tidy", || damage(&sandbox));
        let project = tree(&sandbox.path(""));
        let history = sandbox.sekisho("history --json").stdout;
        let outcome = sandbox.restore("1 --to ../old");
        assert_eq!(outcome.code, 0, "{outcome:?}");

        let written = tree(&sandbox.path("../old/dropped-by-1"));
        assert_eq!(written.len(), files.len(), "{outcome:?}");
        for file in files {
            let text = if file.starts_with("stash") { stashed.as_str() } else { "unpushed" };
            assert_eq!(sandbox.text(&format!("../old/dropped-by-1/{file}")).trim(), text);
        }
        assert_eq!((tree(&sandbox.path("")), sandbox.sekisho("history --json").stdout), (project, history));
    }
}

#[test]
fn a_dropped_secret_is_not_written_elsewhere() {
    let sandbox = with_unpushed_work();
    sandbox.git("stash -qa");
    sandbox.notice("make tidy", || sandbox.git("stash drop -q"));
    let outcome = sandbox.restore("1 --to ../old");
    assert!(outcome.code == 1 && outcome.stderr.contains(".env is left as it is: it may hold secrets"));
    assert!(sandbox.path("../old/dropped-by-1/stash-0/notes/plan.md").exists());
    assert!(!sandbox.path("../old/dropped-by-1/stash-0/.env").exists());
}

#[test]
fn a_committed_version_can_be_written_elsewhere_and_replaces_nothing_there() {
    let sandbox = with_unpushed_work();
    sandbox.notice("make format", || _ = sandbox.write("second.md", "formatted\n"));
    sandbox.write("../old/second.md", "mine\n");
    assert_eq!(sandbox.restore("1 second.md --to ../old").code, 1);
    assert_eq!(sandbox.text("../old/second.md"), "mine\n");
    assert_eq!(sandbox.restore("1 second.md --to ../old --force").code, 0);
    assert_eq!([sandbox.text("../old/second.md"), sandbox.text("second.md")], ["unpushed\n", "formatted\n"]);
}

#[test]
fn ordinary_work_in_git_is_not_told() {
    let sandbox = with_unpushed_work();
    for work in [
        "commit -q --amend -m Better",
        "reset -q --soft HEAD~2; commit -qm Squashed",
        "switch -q topic; rebase -q main; switch -q main",
        "merge -q topic; branch -qd topic",
        "stash pop -q",
        "push -q; gc -q",
    ] {
        assert_eq!(sandbox.notice("make ship", || sandbox.git(work)), "", "{work}");
    }
}

#[test]
fn lost_commits_get_a_branch_of_their_own_once_theirs_has_moved_on() {
    let sandbox = with_unpushed_work();
    let lost = sandbox.git_says("rev-parse main");
    sandbox.notice("make tidy", || sandbox.git("reset -q --hard origin/main"));
    sandbox.git("commit -q --allow-empty -m Later");
    assert_eq!(sandbox.restore("1").code, 0);
    assert_eq!(
        [sandbox.git_says("rev-parse main-restored"), sandbox.git_says("log -1 --format=%s")],
        [lost, "Later".into()]
    );
}

#[test]
fn a_removed_checkout_comes_back_with_what_its_remote_has_fetched_again() {
    let sandbox = with_unpushed_work();
    let before = sandbox.state();
    let notice = sandbox
        .notice("make distclean", || [".git", "src", "notes"].iter().for_each(|it| sandbox.remove(it)));
    assert!(notice.contains("removed .git, with commits that no remote has"), "{notice}");
    let outcome = sandbox.restore("1");
    assert_eq!((outcome.code, sandbox.state()), (0, before), "{outcome:?}");
    assert_eq!(sandbox.git_says("rev-parse --abbrev-ref main@{upstream}"), "origin/main");
}

#[test]
fn the_loss_of_one_old_object_is_told_of_though_git_still_works() {
    let sandbox = with_unpushed_work();
    let commit = sandbox.git_says("rev-parse main~1");
    pause();
    let notice =
        sandbox.notice("make", || sandbox.remove(&format!(".git/objects/{}/{}", &commit[..2], &commit[2..])));
    assert!(notice.contains("`make` damaged .git"), "{notice}");
    assert_eq!(sandbox.restore("1").code, 0);
    sandbox.git("fsck --connectivity-only");
    assert_eq!(sandbox.notice("make gc", || sandbox.git("gc -q")), "");
}

#[test]
fn a_submodules_commits_come_back_when_its_history_is_gone() {
    let sandbox = with_unpushed_work();
    sandbox.git("submodule add -q -b main ../remote.git lib; commit -qm Lib; -C lib checkout -q origin/main; -C lib commit -q --allow-empty -m Own");
    sandbox.notice("make distclean", || [".git/modules", "lib"].iter().for_each(|it| sandbox.remove(it)));
    let outcome = sandbox.restore("1");
    assert_eq!(
        (outcome.code, sandbox.git_says("-C lib log -1 --format=%s")),
        (0, "Own".into()),
        "{outcome:?}"
    );
}

#[test]
fn a_worktree_beside_the_checkout_is_kept_and_its_edits_are_not_the_calls() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("worktree add -q ../login");
    ["~/login/login.py", "~/login/mine.py"].iter().for_each(|file| _ = sandbox.write(file, "work\n"));
    sandbox.notice("make", || {
        sandbox.remove("~/login/login.py");
        sandbox.write("~/login/mine.py", "edited by hand\n");
    });
    assert!(sandbox.sekisho("undo").stdout.starts_with("Nothing to take back"));
    assert_eq!(
        (sandbox.restore("../login/login.py").code, sandbox.text("~/login/login.py")),
        (0, "work\n".into())
    );
}

#[test]
fn for_any_repository_and_any_damage_the_snapshot_gives_it_back() {
    let rounds = std::env::var("PROBES").map_or(16, |count| count.parse().unwrap());
    for seed in 0..rounds {
        let (sandbox, mut random) = (repository(), Rng::with_seed(seed));
        if random.bool() {
            sandbox
                .git("init -q --bare ../remote.git; remote add origin ../remote.git; push -qu origin main");
        }
        let mut story = Vec::from_iter((0..12).map(|_| act(&sandbox, &mut random)));
        pause();
        let before = sandbox.state();
        sandbox.notice("make", || {
            story.push("(the call)".into());
            story.extend((0..random.usize(..5)).map(|_| act(&sandbox, &mut random)));
            match seed % 8 {
                0 => sandbox.remove(".git"),
                1 => {
                    sandbox.remove(".git");
                    sandbox.git("init -q -b main; add .; commit -qm Fresh");
                }
                2 => sandbox.remove(".git/objects"),
                3 => _ = sandbox.write(".git/index", "damaged"),
                4 => _ = sandbox.write(".git/HEAD", ""),
                5 => sandbox.git(COLLECT),
                6 => tree(&sandbox.project).keys().for_each(|file| fs::remove_file(file).unwrap()),
                _ => {
                    let objects = tree(&sandbox.path(".git/objects"));
                    objects.keys().filter(|_| random.bool()).for_each(|file| fs::remove_file(file).unwrap());
                }
            }
        });
        let outcome = sandbox.sekisho("undo");
        assert_eq!((outcome.code, sandbox.state()), (0, before), "seed {seed}: {story:#?}\n{outcome:?}");
        let check = finish(
            sandbox.program("git").args(["fsck", "--connectivity-only", "--no-reflogs", "--no-dangling"]),
            b"",
        );
        assert_eq!(check.code, 0, "seed {seed}: {story:?}\n{outcome:?}\n{check:?}");
    }
}
