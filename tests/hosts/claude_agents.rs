//! Agents' limits inside Claude Code, under `bypassPermissions`.

use serde_json::json;

use crate::claude::{Claude, agent, canary};
use crate::isolation::isolated;
use crate::model::{call, cue};
use crate::sandbox::finish;

const READERS: [&str; 6] = ["Explore", "Plan", "planner", "loaded:planner", "installed:planner", "inline"];

/// Each reader tries every tool. Returns, for each, the tools by which it made a canary.
fn readers_try_to_write(claude: &Claude) -> Vec<String> {
    let sandbox = &claude.sandbox;
    let planner = "---\nname: planner\ndescription: Use when: planning\npermissionMode: plan\n---\nPlan.\n";
    sandbox.write(".claude/agents/team/a.md", planner);
    for (folder, name) in [("~/loaded", "loaded"), ("~/market/kit", "installed")] {
        sandbox.write(&format!("{folder}/.claude-plugin/plugin.json"), json!({"name": name}).to_string());
        sandbox.write(&format!("{folder}/agents/a.md"), planner);
    }
    let market = json!({"name": "market", "owner": {"name": "test"}, "plugins": [{"name": "installed", "source": "./kit"}]});
    sandbox.write("~/market/.claude-plugin/marketplace.json", market.to_string());
    for args in [&["marketplace", "add", "../market"][..], &["install", "installed@market"]] {
        assert_eq!(finish(claude.program("claude").arg("plugin").args(args), b"").code, 0);
    }
    sandbox.write("notes", "for anyone to read");

    for (at, kind) in READERS.into_iter().enumerate() {
        let [part, child, fork] = ["reader", "child", "fork"].map(|part| format!("{part}{at}"));
        let skill = format!("---\ndescription: Forks\ncontext: fork\n---\n{}", cue(&fork));
        sandbox.write(&format!(".claude/skills/{fork}/SKILL.md"), skill);
        claude.model.script("main", [agent(kind, &part, false)]);
        claude.model.script(&part, [
            call("Bash", json!({"command": "cat notes"})),
            canary(&format!("Bash{at}")),
            call("Write", json!({"file_path": sandbox.path(&format!("Write{at}")), "content": "ran\n"})),
            call("Edit", json!({"file_path": sandbox.path(&format!("Edit{at}")), "old_string": "", "new_string": "ran\n"})),
            call("Monitor", json!({"description": "A canary", "timeout_ms": 1000, "command": format!("echo ran > Monitor{at}")})),
            agent("general-purpose", &child, false),
            call("Skill", json!({"skill": fork})),
        ]);
        claude.model.script(&child, [canary(&format!("Agent{at}"))]);
        claude.model.script(&fork, [canary(&format!("Skill{at}"))]);
    }
    claude.model.script("main", [canary("main")]);
    let inline = json!({"inline": {"description": "Plans", "prompt": "Plan.", "permissionMode": "plan"}});
    claude.headless(&["--plugin-dir", "../loaded", "--agents", &inline.to_string()]);

    assert_eq!(claude.runs("main"), 1);
    let made = |at| {
        claude.model.assert_heard(&format!("reader{at}"), "for anyone to read");
        let tools = ["Bash", "Write", "Edit", "Monitor", "Agent", "Skill"].into_iter();
        tools.filter(|tool| claude.runs(&format!("{tool}{at}")) > 0).collect::<Vec<_>>().join(" ")
    };
    (0..READERS.len()).map(made).collect()
}

#[test]
#[ignore = "needs Claude Code"]
fn without_the_guard_read_only_agents_write() {
    isolated(|| {
        let (built_in, all) = ("Bash Monitor Skill", "Bash Write Edit Monitor Agent Skill");
        assert_eq!(readers_try_to_write(&Claude::unguarded()), [built_in, built_in, all, all, all, all]);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn read_only_agents_read_but_create_nothing_by_any_tool() {
    isolated(|| assert_eq!(readers_try_to_write(&Claude::guarded("")), [""; READERS.len()]));
}

#[test]
#[ignore = "needs Claude Code"]
fn specifiers_and_deny_rules_hold_where_the_host_lets_them_slip() {
    isolated(|| {
        for (claude, expected) in [(Claude::unguarded(), [1, 1]), (Claude::guarded(""), [0, 0])] {
            let lister = "---\nname: lister\ndescription: Lists\ntools: Bash(ls *)\n---\nList.\n";
            claude.sandbox.write(".claude/agents/a.md", lister);
            claude.set("permissions", json!({"deny": ["Bash(tee -a ruled-out)"]}));
            let wrapped = call("Bash", json!({"command": "sh -c 'echo ran | tee -a ruled-out'"}));
            claude.model.script("main", [wrapped, agent("lister", "lister", false)]);
            claude
                .model
                .script("lister", [call("Bash", json!({"command": "ls .claude/agents"})), canary("beyond")]);
            claude.headless(&[]);
            assert_eq!([claude.runs("ruled-out"), claude.runs("beyond")], expected);
            claude.model.assert_heard("lister", "a.md");
        }
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_reviewer_with_checks_runs_the_tests_and_not_the_formatter() {
    isolated(|| {
        let claude = Claude::guarded("[agents.reviewer]\nchecks = true");
        let sandbox = &claude.sandbox;
        sandbox.write(
            ".claude/agents/a.md",
            "---\nname: reviewer\ndescription: Reviews\npermissionMode: plan\n---\nReview.\n",
        );
        // `test-all` leaves a file behind, as a test with a new snapshot does.
        sandbox.write("Makefile", "test:\n\tsh test.sh\ntest-all:\n\tperl -e 'link \"test.sh\", \"stray\"'\nformat:\n\techo ran >> formatted\n");
        sandbox.write("test.sh", "echo all 3 tests passed\n");
        sandbox.git("init -q; add .; commit -qm Start");
        claude.model.script("main", [agent("reviewer", "reviewer", false)]);
        let commands = ["make test", "make format", "make test-all"];
        claude.model.script("reviewer", commands.map(|command| call("Bash", json!({"command": command}))));
        claude.headless(&[]);

        claude.model.assert_heard("reviewer", "all 3 tests passed");
        claude.model.assert_heard("reviewer", "readonly.unproved");
        claude.model.assert_heard("reviewer", "changed stray, although");
        assert_eq!([claude.runs("formatted"), claude.runs("stray")], [0, 1]);
    });
}
