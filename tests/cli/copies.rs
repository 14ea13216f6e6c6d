//! Copies before a call, the notice after it, and `sekisho restore`. No command is run: each test does the damage itself.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::{Value, json};

use crate::damage::{STORE, pause, tree, write_call};
use crate::sandbox::{BINARY, Sandbox, bash};

#[test]
fn what_an_unknown_program_destroys_is_told_and_brought_back() {
    let sandbox = Sandbox::with_unsaved_work();
    let before = tree(&sandbox.project);
    let notice = sandbox.notice("make reset", || {
        ["data", "uploads"].into_iter().for_each(|path| sandbox.remove(path));
        sandbox.write("notes/plan.md", "");
        sandbox.write("src/app.py", "committed\n");
    });
    assert_eq!(
        notice,
        "sekisho: `make reset` removed data/app.db, uploads/scan.png and emptied notes/plan.md and undid the changes in \
         src/app.py, which git does not have.\nTo bring them back: sekisho restore 1"
    );
    let listing = sandbox.restore("").stdout;
    assert!(
        listing.contains("gone       data/app.db") && listing.contains("sekisho restore 1\n"),
        "{listing}"
    );
    assert!(!sandbox.copies()[0]["files"].to_string().contains("node_modules"));
    assert_eq!((sandbox.restore("1 --dry-run").code, sandbox.path("data").exists()), (0, false));
    assert_eq!(sandbox.restore("1").code, 0);
    assert_eq!(tree(&sandbox.project), before);

    assert_eq!(sandbox.restore("2").code, 0, "a restore can be undone");
    assert_eq!(sandbox.text("src/app.py"), "committed\n");
}

#[test]
fn ordinary_work_is_not_told() {
    let sandbox = Sandbox::with_unsaved_work();
    let rename = |from, to| fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
    assert_eq!(sandbox.notice("make format", || _ = sandbox.write("src/app.py", "formatted\n")), "");
    assert_eq!(sandbox.notice("make tidy", || rename("notes/plan.md", "src/plan.md")), "");
    assert_eq!(sandbox.notice("make sort", || rename("uploads", "scans")), "");
    rename("scans", "uploads");
    for (command, from, to) in
        [("gzip", "src/plan.md", "src/plan.md.gz"), ("gunzip", "src/plan.md.gz", "src/plan.md")]
    {
        let convert = || {
            sandbox.remove(from);
            sandbox.write(to, command);
        };
        assert_eq!(sandbox.notice(&format!("{command} {from}"), convert), "");
    }
    assert_eq!(sandbox.notice("make clean", || sandbox.remove("node_modules")), "");
    assert_eq!(sandbox.notice("git stash -u", || sandbox.git("stash -qu")), "");
    assert_eq!(sandbox.notice("git stash pop", || sandbox.git("stash pop -q")), "");
    assert_eq!(
        sandbox.notice("make ship", || sandbox.git("switch -qc next; add .; commit -qm All; switch -q main")),
        ""
    );
    sandbox.write("draft.md", "work\n");
    assert_eq!(sandbox.notice("rm draft.md && make", || sandbox.remove("draft.md")), "", "it was named");
    sandbox.remove("uploads");
    assert_eq!(sandbox.notice("make", || {}), "", "it was gone before the call");
    sandbox.write("draft.md", "work\n");
    let parallel = || _ = sandbox.notice("rm draft.md", || sandbox.remove("draft.md"));
    assert_eq!(sandbox.notice("make test", parallel), "", "another call named it");
}

#[test]
fn what_a_committed_script_destroys_is_told_though_its_lines_name_it() {
    for (command, line, lost) in [
        ("./clean.sh", "rm -rf notes", "notes/plan.md"),
        ("bash clean.sh", "rm -f notes/plan.md", "notes/plan.md"),
        ("npm run clean", "rm -f data/app.db", "data/app.db"),
        ("sh clean.sh", "git clean -fd", "notes/plan.md"),
    ] {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.write("clean.sh", format!("#!/bin/sh\n{line}\n"));
        sandbox.write("package.json", json!({"scripts": {"clean": line}}).to_string());
        sandbox.git("add clean.sh package.json; commit -qm Clean");
        let notice = sandbox.notice(command, || sandbox.remove(lost));
        assert!(notice.contains(&format!("removed {lost}")), "{command}: {notice}");
    }
}

#[test]
fn an_edit_that_git_overlooks_is_kept_before_a_sparse_checkout() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("update-index --skip-worktree src/app.py");
    let notice = sandbox.notice("git sparse-checkout set docs", || sandbox.remove("src/app.py"));
    assert!(notice.contains("removed src/app.py"), "{notice}");
}

#[test]
fn an_untracked_file_is_kept_before_a_committed_version_replaces_it() {
    let sandbox = Sandbox::with_unsaved_work();
    let before = sandbox.text("notes/plan.md");
    sandbox.notice("git show HEAD:src/app.py > notes/plan.md", || {
        _ = sandbox.write("notes/plan.md", "committed\n")
    });
    assert_eq!(sandbox.restore("notes/plan.md").code, 0);
    assert_eq!(sandbox.text("notes/plan.md"), before);
}

#[test]
fn a_task_that_runs_in_another_checkout_has_that_one_copied() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("init -q ../other");
    sandbox.write("build.py", "import tasks\ntasks.run()\n");
    sandbox.write("publish.py", "import shutil\nshutil.rmtree('../other/draft.md')\n");
    sandbox.git("add build.py publish.py; commit -qm Scripts");
    for command in [
        "make -C ../other tidy",
        "task --dir ../other tidy",
        "gradle -p ../other tidy",
        "python3 build.py --out ../other",
        "python3 publish.py",
    ] {
        sandbox.write("~/other/draft.md", command);
        let notice = sandbox.notice(command, || sandbox.remove("~/other/draft.md"));
        assert!(notice.contains("draft.md") && notice.contains("restore"), "{command}: {notice}");
    }
}

#[test]
fn a_loss_is_told_beside_a_fresh_branch_and_where_no_copy_was_kept() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("switch -qc other; commit -qam Other; switch -q main");
    sandbox.write("src/app.py", "resolved by hand\n");
    assert!(
        sandbox.notice("make reset", || sandbox.git("reset -q --hard")).contains("changes in src/app.py")
    );

    sandbox.policy("[keep]\nmax_file = '1kB'");
    sandbox.write("film.mp4", vec![1; 2_000]);
    assert_eq!(
        sandbox.notice("make tidy", || sandbox.remove("film.mp4")),
        "sekisho: `make tidy` removed film.mp4, of which no copy was kept: it is larger than 1.0 kB."
    );
}

#[test]
fn a_database_comes_back_with_its_own_side_files_and_no_others() {
    for words in ["1", "data/app.db", "1 data/app.db"] {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.write("data/app.db-wal", "the latest rows");
        let before = tree(&sandbox.path("data"));
        pause();
        let notice = sandbox.notice("make reset", || {
            sandbox.remove("data");
            ["data/app.db", "data/app.db-journal"]
                .into_iter()
                .for_each(|file| _ = sandbox.write(file, "new"));
        });
        #[expect(clippy::disallowed_methods)]
        let has_births = sandbox.path("data").metadata().unwrap().created().is_ok();
        assert_eq!(notice.contains("replaced data/app.db,"), has_births, "{notice}");
        let outcome = sandbox.restore(words);
        assert!(outcome.code == 0 && outcome.stdout.contains("Removed data/app.db-journal"), "{outcome:?}");
        assert_eq!(tree(&sandbox.path("data")), before, "{words}");

        assert_eq!(sandbox.restore("2").code, 0);
        assert_eq!(sandbox.text("data/app.db-journal"), "new");
    }
}

#[test]
fn a_private_folder_a_staged_key_and_a_linked_file_come_back_as_they_were() {
    let sandbox = Sandbox::with_unsaved_work();
    fs::set_permissions(sandbox.path("notes"), fs::Permissions::from_mode(0o700)).unwrap();
    sandbox.write("server.key", "PRIVATE KEY 1");
    sandbox.git("add server.key");
    sandbox.write("server.key", "PRIVATE KEY 2");
    sandbox.notice("make reset", || sandbox.git("rm -qf server.key; clean -qfd"));
    assert_eq!(sandbox.attended(&bash(None, "sekisho restore 1")), "pass");
    assert_eq!(sandbox.restore("1").code, 0);
    assert_eq!(sandbox.path("notes").metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(sandbox.attended(&bash(None, "cat server.key.staged")), "deny");

    symlink("notes/plan.md", sandbox.path("PLAN.md")).unwrap();
    sandbox.make(write_call("PLAN.md"), || _ = sandbox.write("PLAN.md", "new\n"));
    assert_eq!(
        (sandbox.restore("PLAN.md").code, sandbox.text("PLAN.md")),
        (0, "work in notes/plan.md\n".into())
    );
}

#[test]
fn work_is_not_the_sessions_if_it_appeared_at_a_prompt_or_came_from_a_stash() {
    let sandbox = Sandbox::with_unsaved_work();
    let decision = |command| sandbox.make(bash(None, command), || {}).0;
    sandbox.git("stash -q");
    pause();
    assert_eq!(decision("npm publish"), "ask");
    sandbox.write("asked/idea.md", "by hand, while the guard asks\n");
    sandbox.notice("make", || {});
    assert_eq!(sandbox.attended(&bash(None, "make all")), "pass");
    sandbox.write("refused/idea.md", "by hand, after a no at the host's own prompt\n");
    pause();
    sandbox.notice("git stash pop", || sandbox.git("stash pop -q"));
    assert_eq!(["rm -r asked", "rm -r refused", "git checkout src/app.py"].map(decision), ["ask"; 3]);

    sandbox.make(write_call("src/util.py"), || _ = sandbox.write("src/util.py", "new\n"));
    sandbox.notice("git stash", || sandbox.git("stash -q"));
    pause();
    sandbox.notice("git stash pop", || sandbox.git("stash pop -q"));
    assert_eq!(["git checkout src/util.py", "git checkout src/app.py"].map(decision), ["pass", "ask"]);
}

#[test]
fn reading_and_asking_write_nothing_and_nothing_new_adds_no_copy() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.notice("git status && cat src/app.py", || {});
    let check = sandbox.run(&["check", "make reset"]).stdout;
    assert!(
        check.contains("A copy would be kept of .env, data/app.db, notes/plan.md and 2 more."),
        "{check}"
    );
    assert!(!sandbox.path(STORE).exists());

    let repository = tree(&sandbox.path(".git"));
    ["make", "npm test", "make"].into_iter().for_each(|command| _ = sandbox.notice(command, || {}));
    assert_eq!((sandbox.copies().len(), tree(&sandbox.path(".git"))), (1, repository));
    assert!(tree(&sandbox.path(STORE)).values().all(|(mode, _)| mode & 0o077 == 0));
    assert!(sandbox.notice("make reset", || sandbox.remove("uploads")).ends_with("sekisho restore 4"));
    assert_eq!(sandbox.copies()[0]["call"], "make reset");
}

#[test]
fn a_file_that_has_changed_again_is_left_unless_it_is_named_or_forced() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.make(write_call("src/app.py"), || _ = sandbox.write("src/app.py", "new\n"));
    sandbox.write("src/app.py", "newer, by hand\n");
    let left = sandbox.restore("1");
    assert!(left.code == 1 && left.stderr.contains("changed again since"), "{left:?}");
    assert!(sandbox.restore("1 --diff").stdout.contains("-newer, by hand\n+work in src/app.py"));
    let forced = sandbox.restore("1 --force");
    assert_eq!((forced.code, sandbox.text("src/app.py")), (0, "work in src/app.py\n".into()));
    assert_eq!((sandbox.take_back(&forced).code, sandbox.text("src/app.py")), (0, "newer, by hand\n".into()));
    sandbox.write("src/app.py", "newest, by hand\n");
    assert_eq!(
        (sandbox.restore("src/app.py").code, sandbox.text("src/app.py")),
        (0, "newer, by hand\n".into())
    );
    assert!(sandbox.restore("src/util.py").stderr.contains("no copy holds src/util.py"));
    assert!(sandbox.restore("99").stderr.contains("there is no copy 99"));
}

#[test]
fn work_is_kept_wherever_it_lies() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("submodule add -q ./ lib; commit -qm Lib; clone -q . vendor/own; worktree add -q ../tree");
    sandbox.write("src/util.py", "only staged\n");
    sandbox.git("add src/util.py");
    sandbox.write("src/util.py", "committed\n");
    let files = ["lib/new.md", "vendor/own/new.md", "../tree/new.md", "~/elsewhere.md"];
    files.into_iter().for_each(|file| _ = sandbox.write(file, "work\n"));
    sandbox.notice("make; cd ../tree && make; echo more >> ~/elsewhere.md", || {
        files.into_iter().for_each(|file| sandbox.remove(file));
        sandbox.git("reset -q");
    });
    assert!(!sandbox.copies()[0]["files"].to_string().contains(".git/"));
    assert_eq!(sandbox.restore("1").code, 0);
    assert_eq!(files.map(|file| sandbox.text(file)), ["work\n"; 4]);
    assert_eq!(sandbox.text("src/util.py.staged"), "only staged\n");

    let loose = Sandbox::new();
    loose.write("essay.md", "work\n");
    assert!(loose.notice("make", || loose.remove("essay.md")).contains("removed essay.md"));
}

#[test]
fn a_session_may_delete_what_it_made_by_naming_it() {
    let sandbox = Sandbox::with_unsaved_work();
    let decision = |command| sandbox.make(bash(None, command), || {}).0;
    pause();
    sandbox.make(write_call("try/probe.py"), || _ = sandbox.write("try/probe.py", "new\n"));
    sandbox.make(write_call("src/util.py"), || _ = sandbox.write("src/util.py", "new\n"));
    sandbox.make(write_call("notes/plan.md"), || _ = sandbox.write("notes/plan.md", "new\n"));
    sandbox.notice("make sample", || _ = sandbox.write("sample/a.txt", "new\n"));
    sandbox.notice("make branch", || sandbox.git("switch -qc topic; config topic.note text"));
    pause();
    sandbox.write("mine/idea.md", "by hand, between two calls\n");
    pause();
    let own = ["rm -r try", "rm try/*", "git clean -fd try", "git checkout src/util.py", "rm -rf sample try"];
    assert_eq!(own.map(decision), ["pass"; 5]);
    let others =
        ["rm -r notes", "rm -r mine", "git checkout src", "rm -r try notes", "rm -r try && git push"];
    assert_eq!(others.map(decision), ["ask"; 5]);
    assert_eq!(["echo x > .git/HEAD", "rm .git/HEAD"].map(decision), ["ask"; 2], "git has only rewritten it");
    assert_eq!(
        ["cd try && git clean -fd", "cd try && rm -rf *"].map(decision),
        ["ask"; 2],
        "those are sweeps"
    );

    let mut call = bash(None, "rm -r try");
    call["session_id"] = "another".into();
    assert_eq!(sandbox.attended(&call), "ask");
    for policy in ["[rules]\n'loss.delete' = 'ask'", "[keep]\nenabled = false", "[keep]\nmax_file = '1B'"] {
        sandbox.policy(policy);
        assert_eq!(decision("rm -r try"), "ask", "{policy}");
    }
}

#[test]
fn the_level_keep_passes_only_what_a_whole_copy_covers() {
    let sandbox = Sandbox::with_unsaved_work();
    let decisions = |commands: [&str; 2]| commands.map(|command| sandbox.attended(&bash(None, command)));
    sandbox.write(".sekisho.toml", "[rules]\n'loss.*' = 'keep'");
    assert_eq!(
        decisions(["rm -rf notes", "git reset --hard"]),
        ["ask"; 2],
        "a project's file needs trust for it"
    );
    sandbox.policy("[rules]\n'loss.*' = 'keep'\n[keep]\nmax_file = '1kB'\nsecrets = false");
    assert_eq!(decisions(["rm -rf notes", "git reset --hard"]), ["pass"; 2]);
    assert_eq!(sandbox.run(&["check", "rm -rf notes"]).code, 0);
    sandbox.write("notes/film.mp4", vec![1; 2_000]);
    assert_eq!(decisions(["rm -rf notes", "rm .env"]), ["ask"; 2]);
    sandbox.git("commit -q --allow-empty -m Lost; reset -q --soft HEAD~1");
    assert_eq!(decisions(["git gc --prune=now", "rm -rf $somewhere"]), ["ask"; 2]);
    assert_eq!(sandbox.run(&["check", "rm -rf notes"]).code, 1);

    sandbox.notice("make", || sandbox.remove("notes"));
    let outcome = sandbox.restore(&sandbox.copies()[0]["id"].to_string());
    assert!(
        outcome.code == 1
            && outcome.stderr.contains("notes/film.mp4 is not in the copy: it is larger than 1.0 kB"),
        "{outcome:?}"
    );
}

#[test]
fn a_kept_secret_stays_one() {
    let sandbox = Sandbox::with_unsaved_work();
    let notice = sandbox.notice("API_TOKEN=hunter2hunter2 make", || {
        [".env", "notes"].iter().for_each(|it| sandbox.remove(it))
    });
    assert!(!format!("{notice}{}", sandbox.restore("").stdout).contains("hunter2"));
    let diff = sandbox.restore("1 --diff").stdout;
    assert!(diff.contains("+work in notes/plan.md") && !diff.contains("work in .env"), "{diff}");
    for (agent, command, wanted) in [
        (None, "sekisho restore 1", "pass"),
        (None, "sekisho restore notes --to /tmp/sekisho-absent", "pass"),
        (None, "sekisho restore 1 --to /tmp/sekisho-absent", "deny"),
        (None, "sekisho restore $(cat id)", "ask"),
        (None, "cat ~/.local/state/sekisho/copies/2/packs/*", "deny"),
        (None, "grep -ra TOKEN ~/.local/state/sekisho", "deny"),
        (None, "cp -r ~/.local/state/sekisho/copies /tmp/sekisho-absent", "deny"),
        (None, "cat ~/.local/state/sekisho/log.jsonl; ls ~/.local/state/sekisho/copies", "pass"),
        (Some("Explore"), "sekisho restore 1", "deny"),
        (Some("Explore"), "sekisho restore && sekisho restore 1 --diff", "pass"),
    ] {
        assert_eq!(sandbox.attended(&bash(agent, command)), wanted, "{command}");
    }
}

#[test]
fn restoring_checks_what_it_reads_and_follows_no_link() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.notice("make", || ["notes", "uploads", "data"].iter().for_each(|it| sandbox.remove(it)));
    fs::create_dir(sandbox.path("~/trap")).unwrap();
    symlink(sandbox.path("~/trap"), sandbox.path("notes")).unwrap();
    let objects =
        tree(&sandbox.path(STORE)).into_iter().filter(|(path, _)| path.parent().unwrap().ends_with("packs"));
    for (path, (_, mut bytes)) in objects {
        let contents = b"work in uploads/scan.png";
        bytes.windows(contents.len()).position(|it| it == contents).inspect(|&start| bytes[start] = b'p');
        fs::write(path, bytes).unwrap();
    }
    let outcome = sandbox.restore("1");
    assert!(
        outcome.stderr.contains("notes is a link now") && outcome.stderr.contains("its copy is damaged"),
        "{outcome:?}"
    );
    assert_eq!(
        (outcome.code, tree(&sandbox.path("~/trap")).len(), tree(&sandbox.path("uploads")).len()),
        (1, 0, 0)
    );
    assert_eq!(sandbox.text("data/app.db"), "work in data/app.db\n");
}

#[test]
fn a_cloned_policy_does_not_copy_what_the_person_has_ruled_out() {
    for switch in ["secrets", "enabled"] {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.policy(&format!("[keep]\n{switch} = false"));
        sandbox.write(".sekisho.toml", format!("[keep]\n{switch} = true"));
        sandbox.notice("make", || sandbox.remove(".env"));
        assert_ne!(sandbox.restore(".env").code, 0);

        assert!(sandbox.run(&["trust"]).stdout.contains("keeps copies of"));
        sandbox.write(".env", "KEY=1");
        assert!(sandbox.notice("make", || sandbox.remove(".env")).contains("To bring it back"));
    }
}

#[test]
fn a_mistake_in_a_new_policy_does_not_copy_what_it_rules_out() {
    let policies: [&[u8]; _] = [
        b"[keep]\nsecrets = false\ndays = \"14\"",
        b"[keep]\r\nsecrets = false # Mine\r\nmax_file = \"20MB\r\n",
        b"[keep\nsecrets = false",
        b"[keep]\rsecrets = false\r",
        "[keep]\nsecrets\u{a0}= false".as_bytes(),
        b"keep = { secrets = false, day = 14 }",
        b"# Caf\xe9\n[keep]\nsecrets = false",
        b"[keep]\nsecrets = 'false'",
        b"keep.enabled = false\nunknown = 1",
    ];
    for policy in policies {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.write("~/.config/sekisho/policy.toml", policy);
        assert_eq!(sandbox.attended(&bash(None, "make")), "ask");
        let is_kept = |copy: &Value| copy["files"].to_string().contains(".env");
        assert!(!sandbox.copies().iter().any(is_kept), "{}", String::from_utf8_lossy(policy));
    }

    let sandbox = Sandbox::with_unsaved_work();
    sandbox.write(".sekisho.toml", "[keep]\nenabled = false\ndays = '14'");
    assert_eq!(sandbox.attended(&bash(None, "make")), "ask");
    assert_eq!(sandbox.copies().len(), 1, "a project's file needs trust for that, with a mistake or without");
}

#[test]
fn a_store_that_fails_stops_nothing_and_is_told_once() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.write(STORE, "a file in its place");
    let call = bash(None, "make").to_string().replace("/home/user", sandbox.home.to_str().unwrap());
    let hook = || {
        crate::sandbox::finish(
            sandbox.program(BINARY).arg("hook").env("TMPDIR", &sandbox.home),
            call.as_bytes(),
        )
    };
    let (first, second) = (hook(), hook());
    assert!(first.decision() == "pass" && first.stdout.contains("no whole copy"), "{first:?}");
    assert_eq!((second.code, second.stdout.as_str()), (0, ""));
    assert!(sandbox.run(&["doctor"]).stdout.contains("copies are failing"));
}

#[test]
fn the_store_keeps_to_its_bound_in_a_crowd_and_every_copy_that_stays_is_whole() {
    let sandbox = Sandbox::new();
    sandbox.policy("[keep]\nmax_total = '300kB'");
    let mut random = fastrand::Rng::with_seed(1);
    let names = Vec::from_iter((0..40).map(|number| format!("{number}.txt")));
    names.iter().for_each(|name| _ = sandbox.write(name, Vec::from_iter((0..20_000).map(|_| random.u8(..)))));
    std::thread::scope(|scope| {
        for names in names.chunks(4) {
            let sandbox = &sandbox;
            scope.spawn(move || {
                for name in names {
                    sandbox.make(write_call(name), || _ = sandbox.write(name, "new\n"));
                }
            });
        }
    });
    assert!(tree(&sandbox.path(STORE)).values().map(|(_, bytes)| bytes.len()).sum::<usize>() <= 330_000);
    let outcomes = Vec::from_iter((1..=40).map(|id| sandbox.restore(&id.to_string())));
    let whole = names.iter().filter(|name| fs::read(sandbox.path(name)).unwrap().len() == 20_000).count();
    assert!((3..40).contains(&whole), "{whole}");
    assert_eq!(outcomes.iter().filter(|it| it.code == 0).count(), whole, "{outcomes:?}");
}

#[test]
fn for_any_tree_and_any_damage_restoring_gives_the_tree_back() {
    let mut names: Vec<&[u8]> =
        vec![b"a", b"b.md", b"-rf", b"two\nlines", "設計".as_bytes(), b"it's $x", b"41"];
    names.extend(cfg!(target_os = "linux").then_some(&b"caf\xe9"[..]));
    for seed in 0..12 {
        let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
        if random.bool() {
            sandbox.git("init -q");
        }
        let folder = sandbox.path("work");
        for number in 0..random.usize(1..12) {
            let mut name = |folder: &Path, prefix: String| {
                folder.join(OsStr::from_bytes(
                    &[names[random.usize(..names.len())], prefix.as_bytes()].concat(),
                ))
            };
            let inner = name(&folder, "-folder".into());
            let path = name(if number % 2 == 0 { &folder } else { &inner }, number.to_string());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            match random.u8(..8) {
                0 => symlink("../nowhere", &path).unwrap(),
                1 => assert!(sandbox.program("mkfifo").arg(&path).status().unwrap().success()),
                size => {
                    fs::write(
                        &path,
                        Vec::from_iter((0..usize::from(size - 2).pow(7)).map(|_| random.u8(..4))),
                    )
                    .unwrap();
                    fs::set_permissions(
                        &path,
                        fs::Permissions::from_mode([0o600, 0o644, 0o755][random.usize(..3)]),
                    )
                    .unwrap();
                }
            }
        }
        let before = tree(&folder);
        sandbox.notice("make", || {
            for path in before.keys() {
                match random.u8(..5) {
                    0 => fs::remove_file(path).unwrap(),
                    1 => fs::remove_file(path).and_then(|()| fs::write(path, "other")).unwrap(),
                    2 => fs::remove_file(path).and_then(|()| symlink(&sandbox.home, path)).unwrap(),
                    3 if !path.is_symlink() => {
                        fs::set_permissions(path, fs::Permissions::from_mode(0o640)).unwrap()
                    }
                    _ => {}
                }
            }
            if random.u8(..4) == 0 {
                fs::remove_dir_all(&folder).unwrap();
            }
        });
        let outcome = sandbox.restore("1");
        assert_eq!(tree(&folder), before, "seed {seed}: {outcome:?}");
    }
}
