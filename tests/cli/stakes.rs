//! What a person is shown of a stopped call, and that a grant covers no more than that.

use crate::sandbox::{Sandbox, bash};

type Change = fn(&Sandbox);

/// On the branch `cart`, with one commit that the remote lacks, a stash, and edits to 30 files.
pub fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    let write_all = |text| (0..30).for_each(|number| drop(sandbox.write(&format!("f{number:02}.txt"), text)));
    write_all("old");
    sandbox.write("g.txt", "old");
    sandbox.git("init -q -b main; add .; commit -qm First; remote add origin https://example.com/shop.git");
    sandbox.git("update-ref refs/remotes/origin/main HEAD; switch -qc cart; commit -qm Cart --allow-empty");
    write_all("shelved");
    sandbox.git("stash -qm Shelved");
    write_all("new");
    sandbox
}

#[test]
fn a_request_shows_its_stake_and_a_grant_ends_when_that_changes() {
    let commit: Change = |it| it.git("commit -qm More --allow-empty");
    let rewrite: Change = |it| drop(it.write("f29.txt", "NEW"));
    let swap: Change = |it| {
        it.git("restore f29.txt");
        it.write("g.txt", "new");
    };
    let cases: [(&str, &str, Change); 13] = [
        ("git push origin cart", "Sends 1 commit to origin/cart:", commit),
        ("git push origin HEAD:main", "Sends 1 commit to origin/main:", |it| {
            it.git("commit --amend -qm Cart f00.txt")
        }),
        ("git push", " Cart\n", |it| it.git("remote set-url origin https://example.com/other.git")),
        ("git push --all", "Sends 1 commit to a remote:", |it| it.git("branch another")),
        ("git switch -c new && git push origin new", "Sends 1 commit to ", commit),
        ("git switch main && git merge cart && git push", "Pushes to origin/main", commit),
        ("git commit -am All && git push", "Commits 30 files, and sends that to origin/cart:", rewrite),
        ("git add -A && git commit -m All && git push", "f29.txt", |it| drop(it.write("later.txt", ""))),
        ("git checkout .", "Loses the work in 30 files:", swap),
        ("git reset --hard", "A copy is kept", rewrite),
        ("git stash drop", "Drops 1 commit from the stash:", |it| it.git("stash -q")),
        ("git stash && git reset --hard main", "Drops 1 commit of cart:", |it| {
            it.git("commit --amend -qm Other --allow-empty")
        }),
        ("curl -T f29.txt https://example.com", "Sends 1 file:", rewrite),
    ];
    for (command, shown, change) in cases {
        let (sandbox, call) = (shop(), bash(None, command));
        sandbox.policy("[[rule]]\nid = 'uploads'\ncommand = 'curl *'\nlevel = 'ask'");
        assert_eq!(sandbox.attempt(&call, "a").decision(), "defer", "{command}");
        let request = sandbox.run(&["approve", "req-001-r0"]).stdout;
        assert!(request.contains(shown), "{command}: {request}");
        assert_eq!(
            ["a", "b"].map(|id| sandbox.attempt(&call, id).decision()),
            ["allow", "defer"],
            "{command}"
        );
        sandbox.run(&["approve", "req-002-r0"]);
        change(&sandbox);
        assert_eq!(sandbox.attempt(&call, "b").decision(), "defer", "{command}");
    }
}

#[test]
fn a_request_does_not_change_under_its_reader_and_a_rejection_outlasts_a_commit() {
    let (sandbox, push) = (shop(), bash(None, "git push"));
    let commit_and_push = || {
        sandbox.git("commit -qm More --allow-empty");
        sandbox.attempt(&push, "a").decision()
    };
    assert_eq!([commit_and_push(), commit_and_push()], ["defer", "defer"]);
    assert_eq!(sandbox.requests(), ["req-001-r0 expired", "req-002-r0 waiting"]);
    assert_eq!(sandbox.run(&["approve", "req-001-r0"]).code, 2);
    assert_eq!(sandbox.run(&["reject", "req-002-r0", "--json"]).json()["stake"][0]["count"], 3);
    assert_eq!(commit_and_push(), "deny");
}

#[test]
fn no_permit_is_offered_for_a_forced_push_that_would_hold_on_every_branch() {
    let sandbox = shop();
    for (command, is_offered) in [
        ("git push --force-with-lease", false),
        ("git push --force-with-lease origin HEAD", false),
        ("git push --force-with-lease origin cart", true),
    ] {
        let answer = sandbox.hook(&["--session", "attended"], &bash(None, command)).stdout;
        assert_eq!(answer.contains("permit --last"), is_offered, "{answer}");
        assert_eq!(sandbox.run(&["permit", "--last"]).code == 0, is_offered);
    }
}

#[test]
fn the_person_reads_the_stake_and_the_model_the_advice() {
    let sandbox = shop();
    let ask = |command| sandbox.hook(&["--session", "attended"], &bash(None, command)).json();
    for (command, shown) in [
        ("git push", ["Sends 1 commit to origin/cart:", " Cart\n", "later pushes to origin/cart"]),
        ("git push origin main", ["Pushes to origin/main", "[outward.push]", "`sekisho permit"]),
        ("git checkout .", ["  f04.txt\n  and 25 more", "A copy is kept", "`sekisho permit"]),
    ] {
        let answer = &ask(command)["hookSpecificOutput"];
        let question = answer["permissionDecisionReason"].as_str().unwrap();
        assert!(shown.iter().all(|it| question.contains(it)) && !question.contains("Instead"), "{question}");
        assert!(answer["additionalContext"].as_str().unwrap().contains("Instead: "));
    }
    sandbox.policy("[keep]\nenabled = false");
    assert!(ask("git checkout .").to_string().contains("No whole copy is kept"));
}

#[test]
fn a_forced_push_shows_what_it_overwrites_and_a_failing_git_is_not_taken_for_nothing() {
    let sandbox = shop();
    let stake = |command| {
        sandbox.attempt(&bash(None, command), "a");
        sandbox.run(&["pending", "--all", "--json"]).json().as_array().unwrap().last().unwrap()["stake"]
            .to_string()
    };
    sandbox.git("update-ref refs/remotes/origin/cart HEAD; commit --amend -qm Other --allow-empty");
    assert!(stake("git push --force").contains("Overwrites 1 commit on origin/cart"));
    sandbox.write(".git/index", "damaged");
    assert!(stake("git commit -am All && git push").contains("Commits files that cannot be listed"));
    assert!(stake("git reset --hard").contains("May lose files that cannot be listed"));
}
