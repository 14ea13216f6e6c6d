//! Quieting one thing without opening the rest, and stopping a command however it is spelled.

use crate::sandbox::{Sandbox, bash};

fn passing(commands: &str, more: &str) -> String {
    format!("[[rule]]\nid = 'quiet'\ncommand = {commands}\nlevel = 'pass'\n{more}\n")
}

#[test]
fn a_pass_rule_lifts_the_asks_on_its_commands_as_written() {
    let sandbox = Sandbox::with_work();
    sandbox.write("wipe.sh", "rm -rf notes\n");
    sandbox.policy(&passing(
        r#"["docker compose down -v", "killall 'astro dev'", "sh wipe.sh", "cat .env", "A=1 git reset --hard", "rm -rf ~/Documents"]"#,
        "",
    ));
    sandbox.expect(
        "[pass]\n docker compose down -v && ls\n killall \"astro dev\" 2>&1\n CI=1 timeout 60 docker compose down -v
         sh wipe.sh\n rm -rf ~/Documents\n A=1 git reset --hard
        [ask loss.volume]\n docker compose -p prod down -v\n DOCKER_HOST=ssh://prod docker compose down -v
         env DOCKER_HOST=x docker compose down -v\n ssh prod docker compose down -v
        [ask loss.delete]\n docker compose down -v; rm -rf notes
        [ask loss.overwrite]\n docker compose down -v > data/app.db
        [ask loss.git-discard]\n git reset --hard\n A=1 B=2 git reset --hard
        [deny secret.read]\n cat .env
        [deny readonly.unproved] Explore\n docker compose down -v",
    );
}

#[test]
fn a_denial_is_lifted_only_by_name() {
    let sandbox = Sandbox::with_work();
    sandbox.policy(&passing("['cat .env', 'git push --force *']", "lifts = ['secret.read']"));
    sandbox.expect(
        "[pass]\n cat .env\n[deny secret.read]\n head .env\n Read(.env)\n[deny irreversible.force-push]\n git push --force",
    );
    for (more, mistake) in [
        ("lifts = ['guard.*']", "policy.toml:5: `guard.*` cannot be overridden"),
        ("lifts = ['catastrophe.delete']", "`catastrophe.delete` cannot be overridden"),
        ("lifts = ['secret.raed']", "did you mean `secret.read`?"),
    ] {
        sandbox.policy(&passing("'a'", more));
        let outcome = sandbox.run(&["test"]);
        assert!(outcome.code == 2 && outcome.stderr.contains(mistake), "{outcome:?}");
    }
}

#[test]
fn pushable_goes_by_where_a_push_lands() {
    let sandbox = Sandbox::with_work();
    sandbox.git("remote add origin https://example.com/a.git; tag v1; branch develop");
    sandbox.git("symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/develop");
    sandbox.policy("branches.pushable = ['*']");
    sandbox.expect(
        "[pass]\n git push -u origin feature\n git push origin HEAD:refs/heads/new\n git push origin main:feature
         git switch feature && git push\n git checkout -b new && git commit -am x && git push -u origin HEAD
        [ask outward.push]\n git push\n git push origin HEAD\n git push origin develop\n git push origin feature:main
         git push origin feature main\n git push origin feature:heads/main\n git push origin v1\n git tag v2 && git push origin v2
         git push --all\n git push origin feature --tags\n git push --force-with-lease origin feature\n git push origin $B
         git switch feature; git push\n git switch feature && git switch - && git push\n git push https://example.org/b.git feature
         git -c remote.origin.push=feature:main push origin feature\n git remote set-url origin x && git push origin feature
         git switch feature && git rebase feature main && git push\n git push origin 'refs/heads/*'\n git push origin :
        [ask outward.push loss.remote-ref]\n git push origin --delete feature
        [deny irreversible.force-push outward.push]\n git push -f origin feature\n git push origin +feature",
    );
    sandbox.git("config branch.feature.merge refs/heads/main; config push.default upstream");
    sandbox.expect("[ask outward.push]\n git push origin feature\n git switch feature && git push\n[pass]\n git push origin merged");
    sandbox.policy("branches.pushable = ['main', 'fix/*']");
    sandbox.expect(
        "[pass]\n git push\n git push origin HEAD:fix/a\n[ask outward.push]\n git push origin merged",
    );
    sandbox.policy("branches.pushable = ['*']\nrules = { 'outward.push' = 'deny' }");
    sandbox.expect("[deny outward.push]\n git push origin merged");
}

#[test]
fn a_projects_pass_needs_trust_says_so_and_stays_in_the_project() {
    let sandbox = Sandbox::with_work();
    sandbox.write(".sekisho.toml", passing("'docker compose down -v'", "[branches]\npushable = ['*']"));
    let hints = |command| {
        sandbox.hook(&["--session", "attended"], &bash(None, command)).stdout.contains("`sekisho trust`")
    };
    assert!(hints("docker compose down -v") && hints("git push origin feature") && !hints("git push"));
    sandbox.expect("[ask loss.volume]\n docker compose down -v");
    let listed = sandbox.run(&["trust"]).stdout;
    assert!(
        listed.contains("lets `docker compose down -v` pass") && listed.contains("pushes to *"),
        "{listed}"
    );
    sandbox.git("init -q ../other-project");
    sandbox.expect(
        "[pass]\n cd src && docker compose down -v\n git push origin feature
        [ask loss.volume]\n cd ../other-project && docker compose down -v\n cd $X; docker compose down -v
        [ask outward.push]\n git -C ../other-project push origin feature",
    );
}

#[test]
fn what_stops_matches_however_the_options_are_given() {
    let sandbox = Sandbox::with_work();
    let patterns = [
        "rm -rf *",
        "git commit --amend *",
        "kubectl --context prod *",
        "tool -ab *",
        "tool -wipe *",
        "ls -la",
    ];
    let table = "rm -fr dist\n rm -r -f dist\n rm --recursive --force dist\n rm dist -Rfv\n /bin/rm --rec -f -- dist
         git -C . commit -m x --amend\n kubectl get pods --context=prod\n tool x -b -a\n tool -x -wipe\n ls -a -l
        [pass]\n rm -r dist\n rm -f -- dist/-r\n git commit -m --amend\n kubectl get pods --context=dev\n tool -a
         tool -swiper\n ls -lah\n echo rm -fr dist";
    sandbox.policy(&format!("[[rule]]\nid = 'no'\nlevel = 'deny'\ncommand = {patterns:?}"));
    sandbox.expect(&format!("[deny no]\n{table}"));
    sandbox.policy("");
    let deny = patterns.map(|it| format!("Bash({it})"));
    sandbox.write("~/.claude/settings.json", serde_json::json!({"permissions": {"deny": deny}}).to_string());
    sandbox.expect(&format!("[deny declared.deny]\n{table}"));
}

#[test]
fn a_run_list_takes_what_cannot_change_what_runs() {
    let sandbox = Sandbox::with_work();
    sandbox.policy("agents.tester = { profile = 'read-only', run = ['npm test *'] }");
    sandbox.expect(
        "[pass] tester\n CI=1 npm test\n timeout 60 npm test -- a\n NO_COLOR=1 nice -n 5 env CI=true npm test\n time npm test
        [deny readonly.unproved] tester\n NODE_OPTIONS=--require=./a.js npm test\n PATH=. npm test\n env PATH=. npm test
         env -C /srv npm test\n ./timeout 60 npm test\n CI=1 npm run build\n timeout 60 env NODE_OPTIONS=a npm test",
    );
}

#[test]
fn a_role_opens_no_place_to_an_agent_that_is_read_only_by_nature() {
    let sandbox = Sandbox::with_work();
    for name in ["subagent", "'*'"] {
        sandbox.policy(&format!("agents.{name} = {{ profile = 'read-only', write = ['docs/'] }}"));
        sandbox.expect("[deny readonly.write declared.write] Explore\n touch src/a\n[deny readonly.write] Explore\n touch docs/a\n[pass] helper\n touch docs/a");
    }
}

#[test]
fn test_and_doctor_warn_of_rules_that_miss_their_aim() {
    let sandbox = Sandbox::with_work();
    for (command, level, fix) in [
        ("rm -rf", "deny", r#"write command = "rm -rf *""#),
        ("git push", "ask", r#"write command = "git push *""#),
        ("docker compose down -v", "allow", r#"write level = "pass""#),
        ("cat .env", "pass", r#"add lifts = ["secret.read"]"#),
        ("git push origin main", "deny", ""),
        ("npm test *", "allow", ""),
        ("git push *", "pass", ""),
    ] {
        sandbox.policy(&format!("[[rule]]\nid = 'a'\ncommand = '{command}'\nlevel = '{level}'"));
        let (test, doctor) = (sandbox.run(&["test"]), sandbox.run(&["doctor", "--host", "claude"]));
        for said in [&test.stderr, &doctor.stdout] {
            assert!(said.contains(fix) && said.contains("rule `a`") != fix.is_empty(), "{command}: {said}");
        }
        assert!(test.code == 0 && test.stdout.contains("no examples"), "{test:?}");
    }
}

#[test]
fn agents_and_doctor_name_near_misses() {
    let sandbox = Sandbox::with_work();
    for (name, fields) in [
        ("reviewer", "permissionmode: plan"),
        ("planner", "permissionMode: plna"),
        ("fixer", "description: Fixes errors.\nmodel: opus\ncolor: red\nhooks:"),
    ] {
        sandbox.write(&format!(".claude/agents/{name}.md"), format!("---\nname: {name}\n{fields}\n---\n"));
    }
    sandbox.policy("agents.reveiwer.profile = 'read-only'\nagents.deployer.profile = 'read-only'");
    for command in ["agents", "doctor"] {
        let outcome = sandbox.run(&[command, "--host", "claude"]);
        let said = outcome.stdout + &outcome.stderr;
        for wanted in ["write `permissionMode` in", "write `permissionMode: plan` in", "write `reviewer`"] {
            assert!(said.contains(wanted), "{wanted}: {said}");
        }
        assert!(!["fixer:", "`deployer`"].iter().any(|it| said.contains(it)), "{said}");
    }
}

#[test]
fn a_push_may_ask_git_for_the_name_of_its_branch() {
    let sandbox = Sandbox::with_work();
    sandbox.git("remote add origin https://example.com/a.git; switch -q feature");
    sandbox.policy("branches.pushable = ['*']");
    for name in ["branch --show-current", "rev-parse --abbrev-ref HEAD", "symbolic-ref -q --short HEAD"] {
        let table = "[pass]\n git push -u origin \"NAME\"\n b=NAME; git switch main; git push origin $b
             git switch main && git switch -c new && git push origin NAME\n git push origin HEAD:NAME
            [ask outward.push]\n git switch main && git push origin NAME\n git switch merged; git push origin NAME
             git switch main && b=NAME && git switch feature && git push origin $b
             git branch -m main2 && git push origin NAME\n while x; do git push origin NAME; git switch main; done
             git push origin $(git rev-parse --short HEAD)";
        sandbox.expect(&table.replace("NAME", &format!("$(git {name})")));
    }
    sandbox.git("switch -q --detach");
    sandbox.expect("[ask outward.push]\n git push origin HEAD:$(git branch --show-current)");
}
