//! How often the hook starts git, which is most of what a call costs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::damage::pause;
use crate::sandbox::{BINARY, Sandbox, bash, finish};

/// The subcommands that the hook starts before a command, in alphabetical order.
fn started_before(sandbox: &Sandbox, command: &str) -> Vec<String> {
    let path = std::env::var("PATH").unwrap();
    let runs = sandbox.write("~/runs", "");
    let script = format!("#!/bin/sh\nPATH='{path}'\necho \"$*\" >>'{}'\nexec git \"$@\"\n", runs.display());
    let git = sandbox.write("~/bin/git", script);
    fs::set_permissions(&git, fs::Permissions::from_mode(0o755)).unwrap();

    let mut payload = bash(None, command);
    payload["cwd"] = sandbox.project.to_str().into();
    let mut hook = sandbox.program(BINARY);
    hook.env("PATH", git.parent().unwrap()).args(["hook", "--session", "attended"]);
    assert_eq!(finish(&mut hook, payload.to_string().as_bytes()).code, 0);

    let subcommand = |line: &str| {
        let words = line.rsplit_once("/project ").unwrap().1.split(' ');
        words.filter(|word| *word != "-c" && !word.contains('=')).take(1).collect()
    };
    let mut started: Vec<String> = fs::read_to_string(runs).unwrap().lines().map(subcommand).collect();
    started.sort();
    started
}

#[test]
fn a_read_starts_no_git_and_a_push_only_what_its_refs_cannot_tell() {
    let sandbox = Sandbox::new();
    sandbox.git("init -qb main; commit -qm first --allow-empty; remote add origin ../shop.git");
    sandbox.git("update-ref refs/remotes/origin/main HEAD");
    assert!(started_before(&sandbox, "git log -3 | head; grep -rn total .").is_empty());
    assert_eq!(started_before(&sandbox, "git push"), ["config"]);

    // One log lists the commits, and the other searches them for secrets.
    sandbox.git("commit -qm second --allow-empty");
    assert_eq!(started_before(&sandbox, "git push"), ["config", "log", "log"]);
    sandbox.git("switch -qc cart; pack-refs --all");
    assert_eq!(started_before(&sandbox, "git push -u origin cart"), ["config", "log", "log"]);
}

/// Git starts twice if `ask_ahead` gives it other arguments than the later question does.
#[test]
fn no_question_is_asked_twice() {
    let sandbox = Sandbox::with_unsaved_work();
    // Refs that have only just been written are asked about again.
    pause();
    sandbox.notice("make", || {});
    for (command, started) in [
        ("make", "status"),
        ("npm test", "status"),
        ("pip install requests", "status"),
        ("git switch -c cart", "status"),
        ("git add src && git commit -m x", "status"),
        ("git checkout -- src", "ls-files status"),
        ("git clean -fd", "ls-files status"),
    ] {
        assert_eq!(started_before(&sandbox, command).join(" "), started, "{command}");
    }
}
