//! Verdicts that turn on the state of the disk and of git.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::sandbox::{BINARY, Sandbox, finish};

#[test]
fn links_are_followed_as_the_kernel_would() {
    let sandbox = Sandbox::with_work();
    for (to, link) in [
        ("~/Documents", "papers"),
        (".env", "settings.txt"),
        ("~/.bashrc", "rc"),
        ("~/", "dist/up"),
        ("loop", "loop"),
    ] {
        symlink(sandbox.path(to), sandbox.path(link)).unwrap();
    }
    sandbox.expect(
        "[pass]\n rm -rf papers\n rm rc\n rm -rf dist\n cat loop\n rm settings.txt
        [ask loss.delete-outside]\n rm -rf papers/\n rm papers/thesis.md\n rm -rf papers/../other-project
        [deny catastrophe.delete]\n rm -rf dist/up/\n rm -rf dist/up/*
        [deny secret.read]\n cat settings.txt\n Read(settings.txt)\n cat *.txt
        [ask loss.overwrite]\n echo > rc",
    );
}

#[test]
fn asking_git_runs_nothing_that_the_repository_configures_and_takes_no_lock() {
    let sandbox = Sandbox::with_work();
    let trap = format!("touch {}; cat", sandbox.path("~/sprung").display());
    sandbox.write(".gitattributes", "*.py filter=a=b\n*.md filter=other\n");
    for key in ["filter.a=b.clean", "filter.other.process", "core.fsmonitor", "core.pager"] {
        assert!(sandbox.program("git").args(["config", key, &trap]).status().unwrap().success());
    }
    sandbox.files("src/util.py README.md");
    sandbox.write("src/util.py", "same size\n");
    let index = std::fs::read(sandbox.path(".git/index")).unwrap();
    sandbox.expect("[ask loss.git-discard]\n git checkout src/util.py\n[pass]\n git checkout README.md\n git add -A\n cat .env.test");
    assert!(!sandbox.path("~/sprung").exists());
    assert_eq!(std::fs::read(sandbox.path(".git/index")).unwrap(), index);

    sandbox.program("git").arg("status").output().unwrap();
    assert!(sandbox.path("~/sprung").exists(), "the trap must work on a plain git status");
}

#[test]
fn work_that_status_hides_counts() {
    let sandbox = Sandbox::with_work();
    sandbox.git("config status.showUntrackedFiles no; update-index --skip-worktree docs/guide.md; update-index --assume-unchanged scripts/build.sh");
    sandbox.expect("[pass]\n rm -rf docs scripts");
    sandbox.write("docs/guide.md", "hidden\n");
    sandbox.write("scripts/build.sh", "hidden\n");
    sandbox.expect("[ask loss.delete]\n rm -rf docs\n rm -rf scripts\n rm -rf notes");
}

#[test]
fn staged_and_conflicted_files() {
    let sandbox = Sandbox::with_work();
    sandbox.git("add src/app.py");
    sandbox.expect("[pass]\n git checkout .\n git commit -m x && git reset --hard\n[ask loss.git-discard]\n git reset --hard\n git reset && git checkout .");
    sandbox.write("src/util.py", "ours\n");
    sandbox.git("commit -qam Ours");
    assert!(!sandbox.program("git").args(["stash", "apply"]).output().unwrap().status.success());
    sandbox.expect("[pass]\n git checkout HEAD -- src/util.py\n git checkout --ours src/util.py");
}

#[test]
fn commits_count_while_only_one_ref_has_them() {
    let sandbox = Sandbox::with_work();
    sandbox.git("commit -qam Local; branch twin feature");
    sandbox.expect("[ask loss.git-ref]\n git reset --hard origin/main\n git branch -D feature twin\n[pass]\n git branch -D feature\n git reset --hard");
    sandbox.git("update-ref refs/remotes/origin/main HEAD; stash drop -q");
    sandbox.expect("[pass]\n git reset --hard HEAD~1\n git stash clear");
}

#[test]
fn worktrees_belong_to_the_project() {
    let sandbox = Sandbox::with_work();
    sandbox.git("worktree add -q ../tree feature; worktree add -q .claude/worktrees/own merged");
    sandbox.expect(
        "[pass]\n rm -rf ../tree/docs\n git worktree remove --force ../tree\n git -C ../tree reset --hard\n cp .env ../tree/\n rm -rf .claude/worktrees/own
        [pass] general-purpose\n cd ../tree && git stash && echo a > b\n cd .claude/worktrees/own && git rebase main",
    );
    sandbox.files("../tree/draft.md .claude/worktrees/own/draft.md");
    sandbox.expect("[ask loss.delete]\n rm -rf ../tree\n rm -rf .claude/worktrees\n[ask loss.git-clean]\n git -C ../tree clean -f
        [ask loss.git-discard]\n git worktree remove --force ../tree\n git worktree remove -f tree");
}

#[test]
fn submodules_and_nested_repositories() {
    let sandbox = Sandbox::with_work();
    sandbox.git("submodule add -q ./ libs/sub; commit -qm Sub; clone -q . scratch; init -q own; -C own commit -q --allow-empty -m Only");
    sandbox.expect("[pass]\n rm -rf libs\n rm -rf scratch\n git submodule update --force\n[ask loss.delete]\n rm -rf own");
    sandbox.write("libs/sub/README.md", "edited\n");
    sandbox.expect("[ask loss.delete]\n rm -rf libs\n[ask loss.git-discard]\n git submodule deinit -f libs/sub\n git -C libs/sub checkout .");
}

#[test]
fn a_project_without_git() {
    let sandbox = Sandbox::new();
    sandbox.files("src/a.py node_modules/a.js dist/a.js");
    sandbox.expect("[pass]\n rm src/a.py\n rm -rf node_modules dist\n git reset --hard\n[ask loss.delete]\n rm -rf src\n[deny catastrophe.delete]\n rm -rf .");
}

#[test]
fn a_script_is_read_until_it_is_committed() {
    let sandbox = Sandbox::with_work();
    sandbox.write("tidy.sh", "#!/bin/sh\ngit clean -fdx\n");
    sandbox.write("tidy.py", "import shutil\nshutil.rmtree('notes')\n");
    sandbox.write("package.json", r#"{"scripts": {"tidy": "rm -rf data"}}"#);
    let (cleans, deletes) = ("./tidy.sh\n sh tidy.sh\n source tidy.sh", "python3 tidy.py\n npm run tidy");
    sandbox.expect(&format!("[ask loss.git-clean]\n{cleans}\n[ask loss.delete]\n{deletes}"));
    sandbox.git("add tidy.sh tidy.py package.json; commit -qm Scripts");
    sandbox.expect(&format!(
        "[pass]\n{cleans}\n{deletes}\n[ask loss.delete]\n echo 'rm -rf data' >> new.sh && sh new.sh
        [ask loss.git-clean]\n echo ls >> tidy.sh && ./tidy.sh"
    ));
}

#[test]
fn files_that_only_look_like_secrets() {
    let sandbox = Sandbox::with_work();
    sandbox.write("server.pem", "-----BEGIN CERTIFICATE-----\n");
    sandbox.write("ca.pem", "-----BEGIN PRIVATE KEY-----\n");
    sandbox.write(".npmrc", "//registry.example.com/:_authToken=${NPM_TOKEN}\n");
    sandbox.write(".env.test", "edited\n");
    sandbox.expect("[pass]\n cat server.pem .npmrc\n git add src\n[deny secret.read]\n cat ca.pem\n cat .env.test\n[deny secret.commit]\n git add .");
}

#[test]
fn without_git_nothing_is_proved() {
    let sandbox = Sandbox::with_work();
    let code =
        |command| finish(sandbox.program(BINARY).env("PATH", "/nowhere").args(["check", command]), b"").code;
    assert_eq!(["rm -rf docs", "git checkout README.md", "rm -rf node_modules"].map(code), [1, 1, 0]);
}

#[test]
fn without_a_folder_there_are_no_facts() {
    let sandbox = Sandbox::with_work();
    for (command, expected) in [
        ("rm -rf docs", "ask"),
        ("git restore README.md", "ask"),
        ("rm -rf node_modules dist", "pass"),
        ("rm a.txt", "pass"),
        ("rm .env", "ask"),
        ("git checkout main", "pass"),
    ] {
        for cwd in [json!(null), json!("/gone/for/good")] {
            let payload = json!({ "tool_name": "Bash", "tool_input": { "command": command }, "cwd": cwd });
            let outcome = finish(
                sandbox.program(BINARY).args(["hook", "--session", "attended"]),
                payload.to_string().as_bytes(),
            );
            assert_eq!(outcome.decision(), expected, "{command} in {cwd}");
        }
    }
}

#[test]
fn a_name_like_output_does_not_make_work_disposable() {
    let sandbox = Sandbox::with_work();
    sandbox.write(".git/info/exclude", "tmp/\nlog/\npublic/uploads/\n.nx/\n*.pb.go\n");
    sandbox.files("tmp/dev.sqlite3 log/today public/uploads/a.jpg .nx/a gen/a.pb.go build-release.sh temp/a.ipynb results/out/a.csv yarn.lock");
    sandbox.expect(
        "[ask loss.delete]\n rm -rf tmp\n rm -rf public/uploads\n rm *.sh\n rm -rf temp\n rm -rf results
        [ask loss.git-clean]\n git clean -fdX tmp\n[pass]\n rm -rf log .nx gen *.lock",
    );
}

#[test]
fn only_what_is_new_and_plain_in_a_program_counts() {
    let sandbox = Sandbox::with_work();
    let program = "import shutil, sys\nif sys.argv[1] == 'reset':\n    db.execute('DELETE FROM sessions')\n";
    sandbox.write("cli.py", program);
    sandbox.expect("[deny irreversible.drop-data]\n python3 cli.py");
    sandbox.git("add cli.py; commit -qm Program");
    sandbox.write(
        "cli.py",
        format!("{program}shutil.rmtree(sys.argv[2])\ndb.execute('DELETE FROM a WHERE id = 1')\n"),
    );
    sandbox.expect("[pass]\n python3 cli.py");
    sandbox.write("cli.py", format!("{program}shutil.rmtree('notes')\n"));
    sandbox.expect("[ask loss.delete]\n python3 cli.py");
}

#[test]
fn a_host_that_started_in_the_home_works_in_any_checkout() {
    let sandbox = Sandbox::with_work();
    let code = |command| {
        finish(sandbox.program(BINARY).current_dir(&sandbox.home).args(["check", command]), b"").code
    };
    assert_eq!(
        [
            "rm -rf project/dist",
            "echo > project/src/app.py",
            "rm -rf project/notes",
            "rm -rf project",
            "rm -rf Documents"
        ]
        .map(code),
        [0, 0, 1, 1, 1]
    );
}

#[test]
fn a_search_is_weighed_in_a_clean_checkout_too() {
    let sandbox = Sandbox::with_work();
    sandbox.write(".claude/settings.json", r#"{"permissions": {"deny": ["Bash(make *)"]}}"#);
    sandbox.git("add -Af; commit -qm Everything");
    sandbox.expect("[pass]\n find . -name '*.py' -delete\n[ask loss.delete]\n find . -type f ! -name '*.json' -delete\n[ask guard.weaken]\n find . -name '*.json' -delete");
}

#[test]
fn a_file_that_is_gone_holds_no_work_but_a_dangling_link_does() {
    let sandbox = Sandbox::with_work();
    std::fs::remove_file(sandbox.path("src/app.py")).unwrap();
    std::fs::remove_file(sandbox.path("README.md")).unwrap();
    symlink("nowhere", sandbox.path("README.md")).unwrap();
    sandbox.expect("[pass]\n git checkout -- src/app.py\n[ask loss.git-discard]\n git checkout -- README.md");
}

#[test]
fn a_glob_over_many_folders_finds_the_one_that_holds_work() {
    let sandbox = Sandbox::with_work();
    (0..40).for_each(|number| sandbox.files(&format!("many/{number}/a.py")));
    symlink(sandbox.path("~/Documents"), sandbox.path("many/papers")).unwrap();
    sandbox.git("add many; commit -qm Many");
    sandbox.files("many/7/new.txt");
    sandbox.expect("[pass]\n rm many/*/*.py\n[ask loss.delete]\n rm many/*/*.txt\n rm many/*/*.md");
}

#[test]
fn a_database_client_goes_where_its_environment_and_files_say() {
    let sandbox = Sandbox::with_work();
    sandbox.write("~/.pg_service.conf", "[dev]\nport=5433\n[prod]\r\nhost = db.example.com\r\n");
    sandbox.write("~/.my.cnf", "[client]\nuser=app\n[client_prod]\nhost=db.example.com\n");
    sandbox.expect(
        "[pass]\n PGSERVICE=dev dropdb app_test\n mysqladmin drop app_test
        [deny irreversible.drop-data]\n PGSERVICE=prod dropdb app_test\n mysqladmin --defaults-group-suffix=_prod drop app_test",
    );
    sandbox.write("~/conf/a.cnf", "[client]\nhost = \"db.example.com\" # shared\n");
    sandbox.write("~/.my.cnf", format!("!includedir {}\n", sandbox.path("~/conf").display()));
    sandbox.expect(
        "[deny irreversible.drop-data]\n mysqladmin drop app_test
        [pass]\n mysqladmin -h localhost drop app_test\n mysqladmin --no-defaults drop app_test",
    );
    let code =
        |host, call| finish(sandbox.program(BINARY).env("PGHOST", host).args(["check", call]), b"").code;
    assert_eq!(code("/run/postgresql", "dropdb app_test"), 0);
    assert_eq!(code("db.example.com", "dropdb -h localhost app_test"), 0);
    assert_ne!(code("db.example.com", "dropdb app_test"), 0);
}

#[test]
fn a_branch_whose_changes_were_squashed_or_rebased_is_kept() {
    let sandbox = Sandbox::with_work();
    let lines = |first: &str, last: &str| format!("{first}\n{}{last}\n", "middle\n".repeat(9));
    let commit = |path: &str, text: &str| {
        sandbox.write(path, text);
        sandbox.git(&format!("add {path}; commit -qm Change"));
    };
    commit("list.txt", &lines("a", "z"));
    for branch in ["squashed", "rebased", "partly", "other"] {
        sandbox.git(&format!("switch -qc {branch} main"));
        commit(&format!("{branch}.txt"), "one\n");
        commit(&format!("{branch}.txt"), "two\n");
    }
    sandbox.git("switch -q squashed");
    commit("list.txt", &lines("b", "z"));
    sandbox.git("switch -qc undone main");
    commit("idea.txt", "one\n");
    sandbox.git("revert --no-edit HEAD; switch -q main");
    commit("list.txt", &lines("a", "y"));
    sandbox.git("merge -q --squash squashed; commit -qm Squashed; cherry-pick rebased~1 rebased partly~1");
    commit("squashed.txt", "changed since\n");
    commit("other.txt", "not the same\n");
    sandbox.expect(
        "[pass]\n git branch -D squashed\n git branch -D rebased squashed
        [ask loss.git-ref]\n git branch -D partly\n git branch -D other\n git branch -D undone\n git branch -D feature",
    );
    sandbox.git("branch -m main trunk; switch -q merged");
    sandbox.expect("[pass]\n git branch -D squashed\n[ask loss.git-ref]\n git branch -D squashed trunk");
}

#[test]
fn a_large_file_counts_as_committed_while_it_is_unchanged() {
    let sandbox = Sandbox::with_work();
    let mut bytes = vec![7; 5 << 20];
    sandbox.write("fixtures/big.db", &bytes);
    sandbox.write("fixtures/hidden.db", &bytes);
    sandbox.git("add fixtures; commit -qm Fixtures; update-index --assume-unchanged fixtures/hidden.db");
    sandbox.write("fixtures/new.db", &bytes);
    sandbox.expect(
        "[pass]\n rm fixtures/big.db\n rm fixtures/hidden.db\n[ask loss.delete]\n rm fixtures/new.db",
    );
    bytes[4 << 20] = 8;
    sandbox.write("fixtures/big.db", &bytes);
    sandbox.write("fixtures/hidden.db", &bytes);
    sandbox.expect("[ask loss.delete]\n rm fixtures/big.db\n rm fixtures/hidden.db");
}

#[test]
fn a_folder_that_is_named_like_a_scratch_file_may_hold_a_database() {
    let sandbox = Sandbox::with_work();
    sandbox.write(".git/info/exclude", ".tmp/\n*.bak\n.wrangler/\nscratch.tmp/\n");
    sandbox.files(".tmp/data.db .wrangler/state/v3/d1/a.sqlite data.bak/app.sqlite3 scratch.tmp/a.txt notes.bak old.tmp/plan.md");
    sandbox.expect(
        "[ask loss.git-clean]\n git clean -fdX .tmp\n[ask loss.delete]\n rm -rf .tmp\n rm -rf .tmp/*\n rm -rf .wrangler\n rm -rf data.bak
        find . -name .tmp -exec rm -rf {} +
        [pass]\n rm -rf scratch.tmp old.tmp\n rm -rf notes.bak\n find . -name '*.tmp' -type f -delete\n rm -rf \"$APP\"/*.tmp",
    );
}

#[test]
fn a_plain_setting_can_be_looked_up_beside_secrets() {
    let sandbox = Sandbox::with_work();
    sandbox.write(
        ".env",
        "\u{feff}PORT=3000\r\nAPI_TOKEN=hidden\r\n# DB_PORT=5432\r\nexport NODE_ENV=dev\r\nMODEL=small\r\nMODEL_KEY=hidden\r\n\
        API_URL=https://me:hidden@example.com\r\nAPP_URL=http://localhost\r\n",
    );
    sandbox.expect(
        r#"[pass]
        grep '^PORT=' .env || echo none
        grep -nE '^(PORT|APP_URL)=' .env | head -5
        grep 'NODE_ENV\|^PORT' .env .env.local
        rg -e PORT -e APP_URL .env
        [deny secret.read]
        grep -E '^(PORT|API_TOKEN)=' .env
        grep -A1 PORT .env
        grep -v PORT .env
        grep -z PORT .env
        grep 'PORT|' -E .env
        grep "PORT$MORE" .env
        grep MODEL .env
        grep API_URL .env
        grep STRIPE .env .env.local
        grep PORT ~/.aws/credentials
        cp ~/.aws/credentials .env.local && grep PORT .env.local
        ssh prod grep PORT /srv/.env"#,
    );
    let grep = |more: &str| {
        let input =
            serde_json::json!({ "pattern": "^PORT=", "path": ".env", "output_mode": "content", more: 1 });
        sandbox.attended(&crate::sandbox::payload(None, "Grep", input))
    };
    assert_eq!([grep("head_limit"), grep("-A")], ["pass", "deny"]);
}

#[test]
fn the_contents_of_one_folder_go_over_the_work_in_another() {
    let sandbox = Sandbox::with_work();
    sandbox.write("old/plan.md", "older\n");
    sandbox.write("template/.env", "PORT=1\n");
    sandbox.expect(
        "[ask loss.overwrite]\n cp -R old/ notes\n ditto old notes\n cp -r old/. notes
        cp -r template/. .\n rsync -a template/ ./
        [pass]\n cp -R old notes\n gcp -R old/ notes\n cp -Rn old/ notes\n cp -R old/ docs\n ditto old docs
        ditto notes /tmp/n && rm -rf notes\n cp -r template/* .\n rsync -a --exclude .env template/ ./",
    );
}
