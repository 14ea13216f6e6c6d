//! Copilot CLI, on the payloads that it was seen to send and on its settings.

use std::fs;

use serde_json::{Value, json};

use crate::machine::Machine;
use crate::sandbox::{BINARY, Outcome, Sandbox, finish};

const CAPTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/captures/copilot");
const HOOKS: &str = "~/.copilot/hooks/sekisho.json";

/// A capture in Copilot's own form and its twin in the Claude-like one, with other arguments.
fn both(own: &str, claude_like: &str, input: &Value) -> [Value; 2] {
    [(format!("call-{own}"), "toolArgs"), (format!("claude-form-{claude_like}"), "tool_input")].map(
        |(name, key)| {
            let mut payload: Value =
                serde_json::from_slice(&fs::read(format!("{CAPTURES}/{name}.json")).unwrap()).unwrap();
            payload[key] = input.clone();
            payload
        },
    )
}

/// Each form comes through the registration that asks for it.
fn send(sandbox: &Sandbox, more: &[&str], payload: &Value) -> Outcome {
    let mut hook = sandbox.program(BINARY);
    hook.arg("hook").args(more).env("COPILOT_CLI", "1");
    if !payload["toolName"].is_null() {
        hook.args(["--host", "copilot"]);
    }
    finish(&mut hook, payload.to_string().replace("/home/user", sandbox.home.to_str().unwrap()).as_bytes())
}

fn decision(outcome: &Outcome) -> String {
    assert!(!outcome.stderr.contains("unreadable"), "{outcome:?}");
    if outcome.stdout.is_empty() {
        outcome.decision()
    } else {
        outcome.json()["permissionDecision"].as_str().unwrap().into()
    }
}

#[test]
fn every_capture_is_read_and_only_the_harmful_ones_are_stopped() {
    let sandbox = Sandbox::new();
    for file in fs::read_dir(CAPTURES).unwrap().map(Result::unwrap) {
        let payload = serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
        let expected = match file.file_name().to_str().unwrap() {
            "event-session-start.json" | "claude-form-session-start.json" => {
                let context = send(&sandbox, &[], &payload).json()["additionalContext"].take();
                assert!(context.to_string().contains("`sekisho undo`"), "{file:?}");
                continue;
            }
            "call-bash-subagent-nested.json" => "deny",
            "call-mcp.json" | "claude-form-mcp.json" => "ask",
            _ => "pass",
        };
        assert_eq!(decision(&send(&sandbox, &[], &payload)), expected, "{file:?}");
    }
}

#[test]
fn its_tools_get_the_same_verdicts_in_both_forms() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "TOKEN=abcdef0123456789\n");
    sandbox.write("src/a.rs", "");
    let off = r#"{"disableAllHooks": true}"#;
    let patch = |path| json!(format!("*** Begin Patch\n*** Add File: {path}\n+{off}\n*** End Patch\n"));
    let lines = |paths: Value| json!({"pattern": "TOKEN", "paths": paths, "output_mode": "content"});
    let create = |path| json!({"path": path, "file_text": off});
    let shell = |command| json!({ "command": command });
    for (tool, input, expected) in [
        ("view", json!({"path": ".env"}), "deny"),
        ("view", json!(r#"{"path": ".env"}"#), "deny"),
        ("edit", json!({"command": "view", "path": ".env"}), "deny"),
        ("grep", lines(json!(["src", ".env"])), "deny"),
        ("grep", lines(json!(".env")), "deny"),
        ("grep", lines(json!("src")), "pass"),
        ("grep", json!({"pattern": "TOKEN", "paths": ".env"}), "pass"),
        ("apply-patch", patch("a.json"), "pass"),
        ("apply-patch", patch(".github/copilot/settings.json"), "deny"),
        ("create", create(".github/copilot/settings.local.json"), "deny"),
        ("create", create("~/../.github/copilot/settings.json"), "deny"),
        ("create", create(".claude/settings.local.json"), "deny"),
        ("create", create("/home/user/.copilot/settings.json"), "deny"),
        ("create", json!({"path": ".github/copilot/settings.json", "file_text": "{}"}), "pass"),
        ("create", create("/home/user/.copilot/session-state/1/plan.md"), "pass"),
        ("create", create("/home/user/.copilot/session-state/1/files/a.json"), "pass"),
        ("bash", shell("git push"), "ask"),
        ("bash", shell("copilot config --repo disableAllHooks on"), "deny"),
        ("bash", shell("copilot config disabledHooks 0a1b"), "deny"),
        ("bash", shell("copilot config disableAllHooks"), "pass"),
        ("bash", shell("copilot config --rm disableAllHooks"), "pass"),
        ("bash", shell("COPILOT_HOME=/tmp/a copilot -p hello"), "deny"),
        ("bash", shell("npx @github/copilot --config-dir /tmp/a -p hello"), "deny"),
        ("bash", shell("copilot -p hello"), "pass"),
        ("bash", shell("copilot svc deploy"), "ask"),
    ] {
        for payload in both(tool, tool, &input) {
            assert_eq!(decision(&send(&sandbox, &[], &payload)), expected, "{payload}");
        }
    }
}

#[test]
fn the_agents_that_are_meant_to_read_only_read() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/agents/a.md", crate::sandbox::definition("auditor", "permissionMode: plan"));
    sandbox.write(".github/agents/writer.agent.md", "---\ntools: [read, edit]\n---\n");
    let listed = sandbox.run(&["agents", "--host", "copilot", "--json"]).json();
    for (kind, expected) in [
        ("explore", "deny"),
        ("code-review", "deny"),
        ("security-review", "deny"),
        ("auditor", "deny"),
        ("task", "pass"),
        ("writer", "pass"),
    ] {
        let agent = listed["agents"].as_array().unwrap().iter().find(|it| it["name"] == kind).unwrap();
        assert_eq!(agent["sekisho_adds"][0] == "read-only", expected == "deny", "{agent}");
        for (tool, input, expected) in [
            ("bash", json!({"command": "touch a"}), expected),
            ("bash", json!({"command": "git log"}), "pass"),
            ("task", json!({"agent_type": "general-purpose"}), expected),
            ("task", json!({"agent_type": "explore"}), "pass"),
        ] {
            let keys = [["agentId", "agentType"], ["agent_id", "agent_type"]];
            for (mut payload, [id, named]) in both(tool, tool, &input).into_iter().zip(keys) {
                (payload[id], payload[named]) = ("1".into(), kind.into());
                assert_eq!(decision(&send(&sandbox, &[], &payload)), expected, "{payload}");
            }
        }
    }
}

#[test]
fn the_two_forms_of_a_call_share_a_request_and_an_equal_call_in_that_turn_does_not() {
    let sandbox = Sandbox::new();
    let mut push = both("bash", "bash", &json!({"command": "git push"}));
    let turn = |push: &[Value; 2]| {
        push.each_ref().map(|it| decision(&send(&sandbox, &["--session", "headless"], it)))
    };
    assert_eq!(turn(&push), ["deny", "deny"]);
    let log = fs::read_to_string(sandbox.path("~/.local/state/sekisho/log.jsonl")).unwrap();
    assert_eq!((sandbox.requests().len(), log.lines().count()), (1, 1));

    assert_eq!(sandbox.run(&["approve", "req-001-r0"]).code, 0);
    (push[0]["timestamp"], push[1]["timestamp"]) =
        (1_798_199_770_000_u64.into(), "2026-12-25T11:56:10.000Z".into());
    assert_eq!([turn(&push), turn(&push)], [["allow", "allow"], ["deny", "deny"]]);
}

#[test]
fn a_host_that_only_resembles_it_is_not_told_to_ask() {
    let [_, payload] = both("bash", "bash", &json!({"command": "git push"}));
    let outcome = Sandbox::new().hook(&[], &payload);
    assert!(outcome.code == 2 && outcome.stderr.contains("sekisho approve"), "{outcome:?}");
}

#[test]
fn each_way_to_switch_it_off_is_denied_and_found() {
    let machine = Machine::bare();
    machine.script("~/bin/copilot", "echo 1.0.102");
    let problems = || {
        let report = machine.run(&["doctor", "--json"]).json();
        let checks = report["checks"].as_array().unwrap().iter();
        let found = checks.filter(|check| check["status"] == "problem" && check["host"] == "copilot");
        Vec::from_iter(found.map(|check| check["id"].as_str().unwrap())).join(" ")
    };
    assert_eq!(problems(), "unregistered");
    assert_eq!((machine.run(&["install"]).code, problems()), (0, String::new()));
    let (installed, off) = (machine.read(HOOKS), r#"{"disableAllHooks": true}"#);
    for (file, text, problem) in [
        ("~/.copilot/settings.json", off, "hooks-off"),
        ("~/.copilot/config.json", off, "hooks-off"),
        (".github/copilot/settings.json", off, "hooks-off"),
        (".github/copilot/settings.local.json", off, "hooks-off"),
        (".claude/settings.json", off, "hooks-off"),
        (".claude/settings.local.json", off, "hooks-off"),
        (HOOKS, &installed.replacen('{', r#"{"disableAllHooks": true,"#, 1), "hooks-off"),
        (HOOKS, &installed.replace(r#""timeoutSec": 10"#, r#""timeoutSec": 1"#), "fails-open"),
        (HOOKS, "{}", "unregistered"),
    ] {
        let input = json!({"path": machine.sandbox.path(file), "file_text": text});
        assert_eq!(
            decision(&send(&machine.sandbox, &[], &both("create", "create", &input)[0])),
            "deny",
            "{file}"
        );
        let written = machine.sandbox.write(file, text);
        assert_eq!(problems(), problem, "{file}");
        fs::remove_file(written).unwrap();
        machine.sandbox.write(HOOKS, &installed);
    }
    assert_eq!(machine.run(&["check", "rm -r ~/.copilot"]).code, 2);
    assert_eq!((machine.run(&["uninstall"]).code, machine.has(HOOKS)), (0, false));

    assert!(
        machine.run(&["install", "--project", "--host", "copilot"]).stderr.contains("choose to trust it")
    );
    assert_eq!(problems(), "consent");
    machine
        .sandbox
        .write("~/.copilot/config.json", json!({"trustedFolders": [machine.sandbox.project]}).to_string());
    assert_eq!(problems(), "");
}
