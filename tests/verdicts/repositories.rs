//! Verdicts in repositories that are out of the ordinary, and with a git that cannot be relied on.

use std::os::unix::fs::PermissionsExt;

use sha2::{Digest, Sha256};

use crate::sandbox::{BINARY, Outcome, Sandbox, finish};

/// Checks a command with a git that runs a line of shell first.
fn check_with_git(sandbox: &Sandbox, first: &str, command: &str) -> Outcome {
    let path = std::env::var("PATH").unwrap();
    let git = sandbox.write("~/bin/git", format!("#!/bin/sh\nPATH='{path}'\n{first}\nexec git \"$@\"\n"));
    std::fs::set_permissions(&git, std::fs::Permissions::from_mode(0o755)).unwrap();
    finish(sandbox.program(BINARY).env("PATH", git.parent().unwrap()).args(["check", command]), b"")
}

#[test]
fn a_git_that_fails_proves_nothing_and_is_named_as_the_cause() {
    let sandbox = Sandbox::with_work();
    for command in
        ["git add -A", "git undo", "rm -rf docs", "git stash clear && git clean -f", "git branch -D merged"]
    {
        let outcome = check_with_git(&sandbox, "exit 128", command);
        assert!(outcome.code == 1 && outcome.stdout.contains("(git gave an error)"), "{outcome:?}");
    }
    assert_eq!(check_with_git(&sandbox, "exit 128", "git add src/app.py && git commit -m x").code, 0);
}

#[test]
fn an_old_git_runs_nothing_that_the_repository_configures() {
    let sandbox = Sandbox::with_work();
    let trap = format!("touch {}; cat", sandbox.path("~/sprung").display());
    sandbox.write(".git/info/attributes", "*.md filter=x\n");
    for key in ["filter.x.clean", "core.fsmonitor"] {
        assert!(sandbox.program("git").args(["config", key, &trap]).status().unwrap().success());
    }
    sandbox.files("docs/guide.md");
    assert_eq!(check_with_git(&sandbox, "unset GIT_CONFIG_COUNT", "rm -rf docs").code, 0);
    assert!(!sandbox.path("~/sprung").exists());
}

#[test]
fn an_alias_is_found_in_configuration_that_the_environment_names() {
    let sandbox = Sandbox::with_work();
    let file = sandbox.write("~/elsewhere", "[alias]\nundo = reset --hard\n");
    let by_file = [("GIT_CONFIG_GLOBAL", file.to_str().unwrap())];
    let by_key =
        [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "alias.undo"), ("GIT_CONFIG_VALUE_0", "checkout .")];
    for variables in [&by_file[..], &by_key] {
        let mut check = sandbox.program(BINARY);
        assert_eq!(finish(check.envs(variables.iter().copied()).args(["check", "git undo"]), b"").code, 1);
    }
}

#[test]
fn many_committed_precious_files_take_few_gits() {
    let sandbox = Sandbox::with_work();
    (0..100).for_each(|number| sandbox.files(&format!("db/{number}.sql")));
    sandbox.git("add db; commit -qm Migrations");
    sandbox.policy("[paths]\nprecious = ['db/']");
    assert_eq!(check_with_git(&sandbox, "echo >> \"$HOME/starts\"", "rm -rf db").code, 0);
    assert!(std::fs::read(sandbox.path("~/starts")).unwrap().len() < 20);
}

#[test]
fn a_folder_that_git_could_not_list_is_looked_at() {
    let sandbox = Sandbox::with_work();
    sandbox.files("docs/locked/photo.jpg");
    let hides = "case \"$*\" in *--porcelain*) echo \"warning: could not open directory 'docs/locked/': x\" >&2; exit; esac";
    assert!(check_with_git(&sandbox, hides, "rm -rf docs").stdout.contains("docs/locked/photo.jpg"));

    // Root can list any folder.
    let locked = sandbox.path("docs/locked");
    std::fs::set_permissions(&locked, std::fs::Permissions::from_mode(0o000)).unwrap();
    let cause = if locked.read_dir().is_ok() { "photo.jpg" } else { "cannot be listed" };
    let outcome = sandbox.run(&["check", "chmod -R u+rwx docs && rm -rf docs"]);
    std::fs::set_permissions(&locked, std::fs::Permissions::from_mode(0o700)).unwrap();
    assert!(outcome.code == 1 && outcome.stdout.contains(cause), "{outcome:?}");
}

#[test]
fn a_conflict_that_is_resolved_by_hand_is_work() {
    let sandbox = Sandbox::with_work();
    sandbox.write("src/util.py", "ours\n");
    sandbox.git("commit -qam Ours");
    assert!(!sandbox.program("git").args(["stash", "apply"]).output().unwrap().status.success());
    let commands = "git reset --hard\n git checkout --theirs src/util.py\n git checkout -m src/util.py";
    sandbox.expect(&format!("[pass]\n {commands}"));
    sandbox.git("checkout --ours src/util.py");
    sandbox.expect(&format!("[pass]\n {commands}"));
    sandbox.write("src/util.py", "ours and stashed\n");
    sandbox.expect(&format!("[ask loss.git-discard]\n {commands}\n[ask loss.delete]\n rm -rf src"));
}

#[test]
fn commands_that_enter_submodules_take_their_work() {
    let sandbox = Sandbox::with_work();
    sandbox.git("submodule add -q ./ lib; commit -qam Sub");
    sandbox.files("lib/new.md");
    sandbox.expect("[pass]\n git reset --hard --recurse-submodules\n git submodule update -f\n[ask loss.git-discard]\n git rm -rf lib");
    sandbox.write("lib/README.md", "edited\n");
    sandbox.expect(
        "[pass]\n git reset --hard\n git checkout --recurse-submodules merged
        [ask loss.git-discard]\n git reset --hard --recurse-submodules\n git checkout --recurse-submodules .
        git -c submodule.recurse=true reset --hard\n git -c submodule.recurse=yes restore lib",
    );
    sandbox.git("config submodule.recurse true");
    sandbox.expect("[ask loss.git-discard]\n git reset --hard");
}

#[test]
fn a_bare_repository_is_guarded() {
    let sandbox = Sandbox::with_work();
    sandbox.git("clone -q --bare . ../bare.git");
    sandbox.expect(
        "[ask loss.git-ref]\n git -C ../bare.git branch -D feature\n git --git-dir ../bare.git branch -D feature
        [ask loss.git-history]\n cd ../bare.git && git gc --prune=now
        [pass]\n git -C ../bare.git branch -D merged",
    );
}

#[test]
fn a_sparse_checkout_takes_ignored_files_along_with_tracked_folders() {
    let sandbox = Sandbox::with_work();
    sandbox.files("docs/.env");
    sandbox
        .expect("[ask loss.git-clean]\n git sparse-checkout set src\n[pass]\n git sparse-checkout set docs");
}

#[test]
fn a_worktree_takes_the_commits_that_are_on_no_branch() {
    let sandbox = Sandbox::with_work();
    sandbox.git("worktree add -q --detach ../tree");
    sandbox.expect("[pass]\n git worktree remove --force ../tree");
    sandbox.files("../tree/spike.py");
    sandbox.git("-C ../tree add .; -C ../tree commit -qm Spike");
    sandbox.expect("[ask loss.git-discard]\n git worktree remove --force ../tree");
}

#[test]
fn a_stash_whose_changes_are_elsewhere_may_be_dropped() {
    let sandbox = Sandbox::with_work();
    sandbox.expect(
        "[pass]\n git stash show -p > /tmp/s.patch && git stash drop
        [ask loss.git-stash]\n git stash drop\n git stash show > /tmp/s.txt && git stash drop",
    );
    sandbox.git("stash apply -q");
    sandbox.expect(
        "[pass]\n git stash drop\n[ask loss.git-stash]\n git stash clear\n git stash && git stash drop",
    );
    sandbox.git("stash -qu; stash apply -q");
    std::fs::remove_file(sandbox.path("notes/plan.md")).unwrap();
    sandbox.expect("[ask loss.git-stash]\n git stash drop");
}

#[test]
fn lists_of_files_hold_what_git_would_list() {
    let sandbox = Sandbox::with_work();
    sandbox.expect("[ask loss.delete]\n git ls-files -o --exclude-standard | xargs rm");
    sandbox.git("add notes src; commit -qm Notes; rm -rq --cached docs");
    sandbox.expect(
        "[pass]\n git ls-files -o --exclude-standard | xargs rm\n git ls-files | xargs rm\n git clean -fd
        [ask loss.delete]\n git ls-files -o | xargs rm",
    );
}

#[test]
fn a_nested_checkout_is_asked_about_its_own_work() {
    let sandbox = Sandbox::with_work();
    sandbox.git("clone -q . vendor/lib; submodule add -q ./ sub; add notes; commit -qam Sub");
    sandbox
        .expect("[pass]\n rm -rf vendor\n rm -rf vendor/lib/.git\n git submodule foreach git reset --hard");
    sandbox.files("vendor/lib/new.md sub/new.md");
    sandbox.git("-C vendor/lib commit -q --allow-empty -m Local");
    sandbox.expect(
        "[pass]\n git clean -fd\n git add -A && git commit -m x && git reset --hard\n[ask loss.git-clean]\n git clean -ffd\n git submodule foreach git clean -f
        [ask loss.delete]\n rm -rf vendor\n rm -rf vendor/lib/.git",
    );
}

#[test]
fn a_filter_that_the_user_or_the_environment_configures_does_not_run_either() {
    let sandbox = Sandbox::with_work();
    sandbox.write(".git/info/attributes", "*.md filter=mine\n");
    sandbox.files("docs/guide.md");
    let trap = format!("touch {}; cat", sandbox.path("~/sprung").display());
    let settings = format!("[filter \"lfs\"]\nrequired = true\n[filter \"mine\"]\nclean = \"{trap}\"\n");
    let check = |variables: &[(&str, &str)]| {
        finish(sandbox.program(BINARY).envs(variables.iter().copied()).args(["check", "rm -rf docs"]), b"")
            .code
    };
    let elsewhere = sandbox.write("~/elsewhere", &settings);
    assert_eq!(check(&[("GIT_CONFIG_GLOBAL", elsewhere.to_str().unwrap())]), 0);
    assert_eq!(check(&[("GIT_CONFIG_KEY_0", "filter.mine.clean"), ("GIT_CONFIG_VALUE_0", &trap)]), 0);
    for file in ["~/.config/git/config", "~/.gitconfig"] {
        sandbox.write(file, &settings);
        assert_eq!(check(&[]), 0);
    }
    assert!(!sandbox.path("~/sprung").exists());

    sandbox.git("status");
    assert!(sandbox.path("~/sprung").exists(), "the trap must work on a plain git status");
}

#[test]
fn a_file_in_git_lfs_is_work_only_if_it_differs_from_its_pointer() {
    let sandbox = Sandbox::new();
    let picture = "The pixels of a logo\n";
    let id: String = Sha256::digest(picture).iter().map(|byte| format!("{byte:02x}")).collect();
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize {}\n", picture.len());
    sandbox.write("art/the logo.psd", pointer);
    sandbox.git("init -q; add .; commit -qm Logo");
    sandbox.write(&format!(".git/lfs/objects/{}/{}/{id}", &id[..2], &id[2..4]), picture);
    sandbox.write("art/the logo.psd", picture);
    sandbox.expect(
        "[pass]\n git checkout .\n rm -rf art\n rm -rf .git/lfs/tmp
        [ask loss.delete]\n rm -rf .git/lfs\n rm -rf .git/lfs/objects",
    );
    sandbox.write("art/the logo.psd", picture.to_uppercase());
    sandbox.expect("[ask loss.git-discard]\n git checkout .");
}

#[test]
fn refs_that_are_kept_in_a_table_are_history() {
    let sandbox = Sandbox::with_work();
    sandbox.files(".git/reftable/tables.list");
    sandbox
        .expect("[deny catastrophe.delete]\n rm -rf .git/reftable\n[ask loss.delete]\n rm .git/reftable/*");
}

#[test]
fn a_worktree_is_found_by_its_name_however_git_has_noted_its_path() {
    let sandbox = Sandbox::with_work();
    sandbox.git("worktree add -q --detach ../trees/old; worktree move old ../trees/docs");
    sandbox.write(".git/worktrees/old/gitdir", "../../../../trees/docs/.git\n");
    sandbox.expect("[pass]\n git worktree remove --force docs");
    sandbox.files("../trees/docs/draft.md");
    sandbox.expect("[ask loss.git-discard]\n git worktree remove --force docs");
}

#[test]
fn a_name_that_git_spells_otherwise_than_the_disk_is_found() {
    let (decomposed, composed) = ("Entwu\u{308}rfe", "Entw\u{fc}rfe");
    let sandbox = Sandbox::with_work();
    sandbox.files(&format!("docs/{decomposed}/plan.md"));
    let composes = format!(
        "case \"$*\" in *--porcelain*) printf '# branch.oid (initial)\\0# branch.head main\\0? docs/{composed}/\\0'; exit; esac"
    );
    for command in [format!("rm -rf docs/{decomposed}"), "rm -rf docs".into(), "git clean -fd".into()] {
        let outcome = check_with_git(&sandbox, &composes, &command);
        assert!(outcome.code == 1 && outcome.stdout.contains("rfe/plan.md"), "{outcome:?}");
    }
}

#[test]
fn work_that_an_earlier_step_takes_out_of_a_stash_is_at_stake() {
    let sandbox = Sandbox::with_work();
    sandbox.git("stash drop -q; stash -qu");
    sandbox.expect(
        "[ask loss.git-discard]\n git stash pop && git reset --hard\n git stash pop; git checkout src/app.py
        git stash apply && git stash drop && git checkout .
        [ask loss.delete]\n git stash pop; rm -rf notes\n[ask loss.git-clean]\n git stash pop && git clean -fd
        [pass]\n git stash apply && git reset --hard\n git stash pop && git checkout README.md && rm -rf dist
        git stash pop && git add -A && git commit -m x && git reset --hard\n git stash && git stash pop && git checkout .
        git stash pop && git checkout feature",
    );
    sandbox.git("stash clear");
    sandbox.expect("[pass]\n git stash pop; git reset --hard");
}
