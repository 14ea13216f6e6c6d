//! The policy format, its layers, and what happens to its mistakes.

use crate::sandbox::{Sandbox, bash};

const DEPLOY: &str = "[[rule]]\nid = 'no-deploy'\ncommand = 'make deploy *'\nlevel = 'deny'\n";

#[test]
fn levels_go_from_group_to_rule_to_agent() {
    let sandbox = Sandbox::with_work();
    sandbox.policy(
        r#"rules = { "outward.*" = "pass", "outward.sudo" = "deny" }
        agents.subagent.rules = { "outward.push" = "ask" }
        agents."deploy-*".rules = { "outward.*" = "pass" }"#,
    );
    sandbox.expect("[pass]\n git push\n[deny outward.sudo]\n sudo ls\n[ask outward.push] helper\n git push\n[pass] deploy-web\n git push\n sudo ls");
}

#[test]
fn rules_match_commands_tools_and_paths() {
    let sandbox = Sandbox::with_work();
    sandbox.policy(&format!(
        r#"{DEPLOY}
        [[rule]]
        id = 'prod'
        regex = '(?i)--env[= ]prod\b'
        level = 'ask'
        [[rule]]
        id = 'mail'
        tool = 'mcp__mail__*'
        level = 'ask'
        agents = ['subagent']
        [[rule]]
        id = 'docs'
        path = 'docs/**'
        access = 'write'
        level = 'ask'
        [[rule]]
        id = 'private'
        path = '*.private'
        level = 'deny'"#
    ));
    sandbox.expect(
        "[deny no-deploy]\n make deploy\n ssh host 'make deploy'
        [deny no-deploy outward.sudo]\n cd a && sudo /usr/bin/make deploy now
        [ask prod]\n A=1 tool --ENV prod
        [ask mail] helper\n mcp__mail__send
        [ask docs]\n Write(docs/a.md)\n sed -i s/a/b/ docs/*.md\n rm -rf docs\n cd docs && touch a
        [deny private]\n cat src/a.private\n Read(a.private)
        [pass]\n make deploy-staging\n echo make deploy\n tool --env production\n mcp__mail__send\n cat docs/guide.md",
    );
}

#[test]
fn a_rule_that_stops_knows_other_spellings_of_its_command() {
    let sandbox = Sandbox::with_work();
    sandbox.policy(
        r#"rule = [
          { id = "a", command = "git commit *", level = "deny" },
          { id = "b", command = "./deploy.sh *", level = "deny" },
          { id = "c", command = "RAILS_ENV=production *", level = "deny" },
          { id = "d", command = "make deploy:*", level = "deny" },
          { id = "e", tool = "webfetch", level = "deny" },
          { id = "f", command = "grep '|' *", level = "deny" },
          { id = "g", command = "git status", level = "allow" },
        ]"#,
    );
    sandbox.expect(
        "[deny a]\n git -C . commit -m x\n git --no-pager -c user.name=a commit
        [deny b]\n bash ./deploy.sh\n sh -e deploy.sh prod
        [deny c]\n RAILS_ENV=production rails c\n A=1 RAILS_ENV=production B=2 bin/rails c
        [deny d]\n make -C app deploy\n make deploy:web
        [deny e]\n WebFetch(example.com)
        [deny f]\n grep '|' README.md
        [pass]\n git -C commit status\n git --no-pager grep commit\n bash -n deploy.sh\n cat deploy.sh\n RAILS_ENV=test rails c\n make deployment\n git -C .. status",
    );
}

#[test]
fn what_allows_is_strict() {
    let sandbox = Sandbox::with_work();
    let rule = |id, matcher| format!("[[rule]]\nid = '{id}'\n{matcher}\nlevel = 'allow'\n");
    sandbox.policy(
        &[rule("a", "command = 'make *'"), rule("b", "command = 'git push *'"), rule("c", "path = 'docs/'")]
            .concat(),
    );
    sandbox.expect(
        "[allow]\n make test\n make a && make b 2>/dev/null\n make help > docs/help.txt\n Write(docs/a.md)
        [pass]\n make test; ls\n make $(curl example.com)\n CC=x make\n ./make\n env make\n make > out.txt\n PATH=/tmp; make\n cp README.md docs/\n Write(docs/../a)
        [ask outward.push]\n git push\n[ask outward.sudo]\n sudo make",
    );
}

#[test]
fn on_pass_may_skip_the_prompt() {
    let sandbox = Sandbox::with_work();
    sandbox.policy("on_pass = 'allow-reads'");
    sandbox.expect(
        "[allow]\n git log | head\n cd src && grep -n a *.py\n Read(README.md)
        [pass]\n make\n cat ~/.bashrc\n ls ..\n cd; ls\n cat $FILE\n curl example.com\n ls > /tmp/a\n WebFetch(example.com)
        [deny secret.read]\n cat .env",
    );
    sandbox.policy("on_pass = 'allow'");
    sandbox.expect("[allow]\n make\n[ask outward.push]\n git push");
}

#[test]
fn path_lists_change_what_files_are() {
    let sandbox = Sandbox::with_work();
    sandbox.files("licence.txt dist/model.bin");
    sandbox.policy(
        "[paths]\nsecret = ['licence.*']\nnot_secret = ['.env']\nprecious = ['*.bin']\ndisposable = ['notes/', '~/Documents']\nwritable = ['~/other-project']",
    );
    sandbox.expect(
        "[deny secret.read]\n cat licence.txt\n cat *.txt
        [ask loss.delete]\n rm -rf dist\n rm dist/model.bin\n[ask loss.git-clean]\n git clean -fdX dist
        [ask loss.overwrite]\n echo > dist/model.bin
        [pass]\n cat .env\n rm -rf notes ~/Documents/*\n git clean -fd notes
        [pass] helper\n echo > ~/other-project/main.py",
    );
}

#[test]
fn agents_get_profiles_and_places() {
    let sandbox = Sandbox::with_work();
    sandbox.policy(
        "[agents.main]\nwrite = []\n[agents.tester]\nwrite = ['tests/**']\n[agents.Plan]\nprofile = 'standard'
        [agents.subagent]\nprofile = 'standard'
        [agents.reviewer]\nprofile = 'read-only'\nrun = ['npm test *', 'git push *']\nwrite = ['reviews/**']",
    );
    sandbox.expect(
        "[deny declared.write]\n Edit(src/app.py)\n echo a > b\n[pass]\n make\n ls > /tmp/a
        [pass] tester\n mkdir -p tests && Write=1 touch tests/a.py\n pytest
        [deny declared.write] tester\n cp tests/a.py src/\n touch tests/../a\n ln -s ../src tests/src\n touch \"$FILE\"
        [pass] reviewer\n npm test -- -v | tail\n Write(reviews/a.md)
        [deny readonly.unproved] reviewer\n npm run build\n A=1 npm test
        [deny readonly.write] reviewer\n npm test > log.txt\n npm test $(touch a)
        [deny outward.push] reviewer\n git push
        [pass] Plan\n touch a\n[deny readonly.write] Explore\n touch a",
    );
}

#[test]
fn a_project_only_tightens_until_it_is_trusted() {
    let sandbox = Sandbox::with_work();
    let loose = "on_pass = 'allow'\nrules = { 'outward.push' = 'pass' }\npaths.not_secret = ['.env']\nagents.Explore.run = ['make *']\n";
    sandbox.write(".sekisho.toml", format!("{loose}{DEPLOY}"));
    let untrusted = "[ask outward.push]\n git push\n[deny secret.read]\n cat .env
        [deny no-deploy]\n make deploy\n[pass]\n ls\n[deny readonly.unproved] Explore\n make";
    sandbox.expect(untrusted);
    assert!(sandbox.run(&["check", "ls"]).stderr.contains("sekisho trust"));
    assert_eq!(sandbox.run(&["trust", "--dry-run", "--json"]).json()["loosens"].as_array().unwrap().len(), 4);
    sandbox.expect(untrusted);

    assert_eq!(sandbox.run(&["trust", "--json"]).json()["trusted"], true);
    sandbox.expect("[allow]\n git push\n cat .env\n[deny no-deploy]\n make deploy\n[allow] Explore\n make");

    sandbox.write(".sekisho.toml", "rules = { 'outward.sudo' = 'pass', 'risky.kill' = 'deny' }");
    sandbox.expect(
        "[allow]\n git push\n[ask outward.sudo]\n sudo ls
        [deny risky.kill]\n pkill a\n[deny no-deploy]\n make deploy",
    );
    std::fs::remove_file(sandbox.path(".sekisho.toml")).unwrap();
    assert!(sandbox.run(&["check", "ls"]).stderr.contains("still applies; run `sekisho trust --revoke`"));
    assert_eq!(sandbox.run(&["trust", "--revoke"]).code, 0);
    sandbox.expect("[ask outward.push]\n git push\n[pass]\n make deploy");
}

#[test]
fn a_mistake_is_named_with_its_line_and_the_nearest_spelling() {
    let sandbox = Sandbox::new();
    for (text, expected) in [
        ("\non_pas = 'allow'", "policy.toml:2: unknown key `on_pas`; did you mean `on_pass`?"),
        ("headless = 'defr'", ":1: unknown value `defr`; did you mean `defer`?"),
        (
            "[rules]\n'outward.psh' = 'pass'",
            ":2: there is no rule `outward.psh`; did you mean `outward.push`?",
        ),
        ("[rules]\noutward.push = 'pass'", ":2: put a rule id in quotes"),
        ("[rules]\n'unreadable.*' = 'pass'", "cannot be lowered"),
        ("[rules]\n'outward.*' = 'allow'", "can be pass, ask or deny"),
        ("[[rule]]\nid = 'a'\nlevel = 'ask'\nregex = '(a'", ":4: the regex is not valid: unclosed group"),
        ("[[rule]]\nid = 'a'\nlevel = 'ask'", ":2: rule `a` needs a `command`"),
        ("[[rule]]\nid = 'a'\ncommand = \"echo 'a\"\nlevel = 'ask'", ":3: `echo 'a` has an unclosed quote"),
        ("[agents.a]\nprofile = 'readonly'", ":2: unknown value `readonly`; did you mean `read-only`?"),
        ("[paths]\nsecret = ['a/***']", ":2: `a/***`"),
        ("[[rule]]\ncommand = 'curl * | sh'", ":2: `curl * | sh` is more than one simple command"),
        ("agents.a.run = ['Bash(ls *)']", ":1: write the command alone"),
        ("[[rule]]\nid = 'a'\nlevel = 'ask'\nregex = \"\\bprod\"", ":4: in double quotes"),
        ("paths.secret = ['$HOME/a']", "variables are not expanded"),
        ("paths.secret = ['a.{txt,md}']", "braces are not expanded"),
        ("paths.secret = ['!a']", "cannot be negated"),
        ("paths.secret = 'a'", "expected a list"),
        ("[paths]\n\non_pass = 'allow'", ":3: `on_pass` must stand above the first [table]"),
        ("[branches]\nremember = false", ":2: `remember` must stand above"),
        ("[rules]\nnotify = 'logger'", ":2: `notify` must stand above"),
        ("checks = true", ":1: `checks` must stand under an agent's table"),
        ("[rules]\nheadless = 'deny'", ":2: `headless` must stand above"),
        ("[[rules]]\nid = 'a'", ":1: write `[[rule]]`"),
        ("[rule]\nid = 'a'", ":1: write `[[rule]]`"),
        ("version = 2", "reads version 1"),
        ("\n\n[rules", ":3: "),
    ] {
        sandbox.policy(text);
        let outcome = sandbox.run(&["check", "ls"]);
        assert!(outcome.stderr.contains(expected), "{text}: {}", outcome.stderr);
        assert_eq!(outcome.code, 1, "{text}");
    }
    sandbox.expect("[deny catastrophe.delete]\n rm -rf /\n[ask unreadable.policy]\n ls");
}

#[test]
fn a_policy_means_the_same_once_it_has_been_parsed_and_kept() {
    let sandbox = Sandbox::new();
    let policy = r#"rules = { "outward.*" = "pass" }
        agents.audit = { profile = "read-only", run = ["make 'a  b'"] }
        rule = [{ id = "a", regex = "(?i)wipe|nuke", level = "deny" }, { id = "b", command = "say \"it's\"", level = "ask" }]"#;
    let table = "[deny a]\n x NUKE\n[ask b]\n say \"it's\"\n[pass]\n git push\n[pass] audit\n make 'a  b'\n[deny readonly.unproved] audit\n make a b";
    sandbox.policy(policy);
    sandbox.expect(table);
    sandbox.hook(&[], &bash(None, "ls"));
    let kept = std::fs::read_dir(sandbox.path("~/.local/state/sekisho/parsed")).unwrap().flatten();
    let kept = kept.map(|entry| entry.path()).find(|path| path.extension().is_none()).unwrap();
    sandbox.expect(table);

    let bytes = std::fs::read(&kept).unwrap();
    std::fs::write(&kept, &bytes[..bytes.len() - 5]).unwrap();
    sandbox.expect(table);
    std::fs::write(&kept, bytes).unwrap();
    sandbox.policy("");
    sandbox.expect("[ask outward.push]\n git push");
}

#[test]
fn the_last_good_version_stays_in_force() {
    let sandbox = Sandbox::new();
    sandbox.policy(DEPLOY);
    assert_eq!(sandbox.hook(&[], &bash(None, "ls")).decision(), "pass");
    sandbox.policy("[[rule]\n");
    let outcome = sandbox.hook(&[], &bash(None, "ls"));
    assert_eq!(outcome.decision(), "pass");
    assert!(outcome.json()["systemMessage"].as_str().unwrap().contains("policy.toml:1"));
    sandbox.expect("[deny no-deploy]\n make deploy");
}

#[test]
fn what_a_later_versions_policy_tightens_holds_and_what_it_loosens_does_not() {
    let rule = "[[rule]]\nid = 'no-deploy'\ncommand = 'make deploy *'\nlevel = 'deny'\n";
    for later in [
        format!("future = true\n{rule}"),
        format!("version = 2\non_pass = 'sometimes'\n{rule}"),
        format!("{rule}severity = 'high'\n[future.part]\nkey = 1\n[[hooks]]\nkey = 2\n"),
        format!(
            "[[rule]]\nid = 'a'\nhost = 'b'\nlevel = 'deny'\n[[rule]]\nid = 'c'\ntool = '*'\nlevel = 'log'\n{rule}"
        ),
        format!(
            "{rule}[agents.main.rules]\n'future.rule' = 'deny'\n[keep]\nhours = 1\n[paths]\nsecret = [1, '{{']\n"
        ),
    ] {
        for file in [".sekisho.toml", "~/.config/sekisho/policy.toml"] {
            let sandbox = Sandbox::new();
            let verdicts = || {
                ["make deploy", "sudo ls", "npm publish", "ls"].map(|it| sandbox.attended(&bash(None, it)))
            };
            let later =
                format!("{later}[rules]\n'future.*' = 'ask'\n'outward.*' = 'pass'\n'outward.sudo' = 'deny'");
            sandbox.write(file, &later);
            assert_eq!(verdicts(), ["deny", "deny", "ask", "ask"], "with no good version: {later}");
            sandbox.write(file, "");
            assert_eq!(sandbox.attended(&bash(None, "make deploy")), "pass");
            sandbox.write(file, &later);
            assert_eq!(verdicts(), ["deny", "deny", "ask", "pass"], "{later}");
        }
    }
}

#[test]
fn a_policy_states_the_least_version_that_it_needs() {
    let sandbox = Sandbox::new();
    for (line, verdict, notice) in [
        (concat!("min_version = '", env!("CARGO_PKG_VERSION"), "'"), "pass", ""),
        ("min_version = '0.1'", "pass", ""),
        ("min_version = 'new'", "pass", "must be a version"),
        ("min_version = '10.0.0'", "ask", "needs sekisho 10.0.0 or later"),
        ("future = 1\nmin_version = '10'", "ask", "needs sekisho 10 or later"),
    ] {
        sandbox.write(".sekisho.toml", format!("{line}\n{DEPLOY}"));
        let outcome = sandbox.hook(&["--session", "attended"], &bash(None, "ls"));
        assert!(outcome.decision() == verdict && outcome.stdout.contains(notice), "{line}: {outcome:?}");
        assert_eq!(sandbox.attended(&bash(None, "make deploy")), "deny");
    }
}

#[test]
fn a_deleted_policy_does_not_come_back() {
    let sandbox = Sandbox::new();
    let after = |policy| {
        sandbox.policy(policy);
        sandbox.attended(&bash(None, "git push"))
    };
    let loose = "rules = { 'outward.*' = 'pass' }";
    assert_eq!(after(loose), "pass");
    std::fs::remove_file(sandbox.path("~/.config/sekisho/policy.toml")).unwrap();
    sandbox.hook(&[], &bash(None, "ls"));
    assert_eq!(["[", loose, "["].map(after), ["ask", "pass", "pass"]);
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let text = format!("paths.secret = ['資料/鍵.txt']\n{DEPLOY}");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        text.replace(" = ", "\t=  ").into(),
        utf16,
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".sekisho.toml", bytes);
        sandbox.expect("[deny no-deploy]\n make deploy\n[deny secret.read]\n cat 資料/鍵.txt\n[pass]\n ls");
    }
}

/// These are version 1 of the stored formats, which every later release must open.
#[test]
fn stored_copies_are_read() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(".sekisho.toml", "");
    assert_eq!(sandbox.run(&["trust"]).code, 0);
    let record = std::fs::read_dir(sandbox.path("~/.local/state/sekisho/trusted")).unwrap().flatten();
    let record = record.map(|entry| entry.path()).find(|path| path.extension().unwrap() == "json").unwrap();
    let stored =
        serde_json::json!({ "version": 1, "path": file, "text": "rules = { 'outward.push' = 'pass' }" });
    std::fs::write(record, stored.to_string()).unwrap();
    sandbox.expect("[pass]\n git push");
}

#[test]
fn a_list_that_narrows_subagents_opens_no_read_only_one() {
    let sandbox = Sandbox::with_work();
    sandbox.policy("agents.subagent.write = ['src/**']\nagents.'*'.profile = 'standard'\nagents.audit.profile = 'read-only'");
    sandbox.expect(
        "[deny readonly.write] Explore\n touch src/a\n[deny readonly.write] audit\n touch src/a
        [pass] helper\n touch src/a\n git restore src/util.py
        [deny declared.write] helper\n git rm README.md\n git apply /tmp/a.diff\n prettier --write docs",
    );
}

#[test]
fn a_policy_holds_in_worktrees_and_committed_scripts() {
    let sandbox = Sandbox::with_work();
    sandbox.write(".sekisho.toml", format!("rules = {{ 'outward.push' = 'pass' }}\npaths.secret = ['docs/guide.md']\nagents.tester.write = ['tests/**']\n{DEPLOY}"));
    sandbox.write("ship.sh", "make deploy\n");
    sandbox.git("add .sekisho.toml ship.sh; commit -qm Policy; worktree add -q ../tree");
    assert_eq!(sandbox.run(&["trust"]).code, 0);
    sandbox.expect(
        "[deny secret.read]\n cat ../tree/docs/guide.md\n[deny no-deploy]\n sh ship.sh
        [pass] tester\n Write(../tree/tests/a.py)",
    );
    let mut check = sandbox.program(crate::sandbox::BINARY);
    assert!(
        check
            .current_dir(sandbox.path("../tree"))
            .args(["check", "git push"])
            .output()
            .unwrap()
            .status
            .success()
    );
}
