//! `check`, `rules`, `init` and `test`, as people see them.

use serde_json::Value;

use crate::sandbox::Sandbox;

#[test]
fn check_shows_effects_and_underlines_the_piece() {
    let outcome = Sandbox::with_work().run(&["check", "ls && git checkout . # \u{1b}[2J"]);
    assert_eq!(outcome.code, 1);
    let expected = "ask: `git checkout .` would discard uncommitted changes in src/app.py [loss.git-discard]\n  \
        | ls && git checkout . # \u{fffd}[2J\n  |       ^^^^^^^^^^^^^^\n";
    assert!(
        outcome.stdout.contains(expected) && outcome.stdout.contains("would check out"),
        "{}",
        outcome.stdout
    );
}

#[test]
fn rules_explains_one_and_suggests_another() {
    let sandbox = Sandbox::new();
    sandbox.policy("rules = { 'outward.push' = 'pass' }");
    assert!(
        sandbox.run(&["rules", "outward.push"]).stdout.starts_with("outward.push: pass (the default is ask)")
    );
    assert!(sandbox.run(&["rules", "secret.raed"]).stderr.contains("did you mean `secret.read`?"));
}

#[test]
fn init_writes_a_policy_whose_examples_hold_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["init"]).code, 0);
    let starter = std::fs::read_to_string(sandbox.path(".sekisho.toml")).unwrap();
    let is_setting = |line: &&str| line.contains(" = ") || line.starts_with('[');
    let lines: Vec<&str> =
        starter.lines().map(|line| line.trim_start_matches("# ")).filter(is_setting).collect();
    sandbox.write(".sekisho.toml", lines.join("\n"));
    assert!(sandbox.run(&["test"]).stdout.starts_with("2 of 2 cases held"));
    assert!(sandbox.run(&["init"]).stderr.contains("exists already"));
    assert_eq!(std::fs::read_to_string(sandbox.path(".sekisho.toml")).unwrap(), lines.join("\n"));
}

#[test]
fn init_prints_the_published_schema() {
    let printed = Sandbox::new().run(&["init", "--schema"]).stdout;
    assert_eq!(printed.trim(), include_str!("../../schema/policy.schema.json").trim());
}

#[test]
fn test_ignores_this_machine_and_fails_on_a_mismatch() {
    let sandbox = Sandbox::with_work();
    sandbox.policy("rules = { 'outward.*' = 'deny' }");
    sandbox.write(".sekisho.toml", "rules = { 'risky.kill' = 'pass' }\n[[rule]]\nid = 'a'\npath = 'docs/'\nlevel = 'ask'\nmatch = ['Write(docs/a)']\nno_match = ['ls docs']");
    let cases = r#"{"command": "git push", "expect": "ask", "rule": "outward.push"}
        # A clean file here, but nothing is known of the disk.
        {"command": "git restore README.md", "expect": "stop"}
        {"command": "pkill node", "expect": "pass"}
        {"tool": "Write", "input": {"file_path": "a"}, "agent": "Explore", "expect": "deny"}
        {"payload": {"cwd": "/a/b", "tool_name": "Edit", "tool_input": {"file_path": "/a/b/docs/c"}}, "expect": "ask"}"#;
    sandbox.write("cases.jsonl", format!("\u{feff}{}", cases.replace('\n', "\r\n")));
    let outcome = sandbox.run(&["test", "cases.jsonl"]);
    assert!(outcome.code == 0 && outcome.stdout.starts_with("7 of 7"), "{outcome:?}");

    sandbox.write("cases.jsonl", "\n{\"command\": \"ls\", \"expect\": \"deny\"}");
    let outcome = sandbox.run(&["test", "--json", "cases.jsonl"]);
    assert_eq!((outcome.code, &outcome.json()["failures"][0]["place"]), (1, &Value::from("cases.jsonl:2")));
    sandbox.write("cases.jsonl", "{\"command\": \"ls\"}");
    let outcome = sandbox.run(&["test", "cases.jsonl"]);
    assert!(
        outcome.code == 2 && outcome.stderr.contains("cases.jsonl:1: missing field `expect`"),
        "{outcome:?}"
    );
}

#[test]
fn check_and_rules_answer_for_the_agent_and_host_that_are_named() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["check", "--host", "opencode", "--agent", "plan", "touch a"]).code, 2);
    let misspelt = sandbox.run(&["check", "--agent", "plan", "touch a"]);
    assert!(misspelt.code == 0 && misspelt.stderr.contains("did you mean `Plan`?"), "{misspelt:?}");
    let level = |agent| {
        sandbox.run(&["rules", "--json", "--agent", agent, "outward.push"]).json()[0]["level"].clone()
    };
    assert_eq!(["Explore", "helper"].map(level), ["deny", "ask"]);
}

#[test]
fn slips_on_the_command_line_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("cases.json", "[{}]");
    sandbox.write(".claude/agents/late.md", "\n---\nname: late\n---\n");
    sandbox.write(".claude/agents/nameless.md", "---\ntools: Read\n---\n");
    for (line, expected) in [
        ("check rm -rf a", "Put the command in quotes"),
        ("log --rule outward.psh", "did you mean `outward.push`?"),
        ("test cases.json", "JSON Lines"),
        ("agents --host claude", "late.md defines no agent: its front matter must open with `---`"),
        ("agents --host claude", "nameless.md defines no agent: its front matter has no `name`"),
    ] {
        let outcome = sandbox.run(&line.split(' ').collect::<Vec<_>>());
        assert!(outcome.stderr.contains(expected), "{line}: {outcome:?}");
    }
}
