//! Qwen Code: its captured payloads, its agents, and the ways in which its hook can be turned off.

use serde_json::json;

use crate::captures::{capture, names};
use crate::machine::Machine;
use crate::sandbox::{Sandbox, definition};

#[test]
fn of_qwens_captures_only_a_write_by_explore_is_stopped() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "hello\n");
    sandbox.write("sub/b.txt", "");
    for name in names("qwen", "") {
        let outcome = sandbox.hook(&["--host", "qwen"], &capture("qwen", &name));
        assert_eq!(outcome.code == 2, name == "call-run-shell-command-of-subagent", "{name}: {outcome:?}");
    }
}

#[test]
fn qwens_subagents_are_known_by_the_start_of_their_id() {
    let sandbox = Sandbox::new();
    sandbox.write(".qwen/agents/a.md", definition("review", "tools:\n  - read_file"));
    sandbox.write("~/.qwen/agents/b.md", definition("review-api", ""));
    sandbox.write("~/.qwen/agents/c.md", definition("writer", ""));
    sandbox.policy("[agents.review]\nprofile = 'read-only'\n");
    for (id, expected) in [
        ("Explore-chatcmpl-tool-7", "deny"),
        ("review-call_7", "deny"),
        ("review-api-call_7", "deny"),
        ("writer-call_7", "pass"),
        ("general-purpose-call_7", "pass"),
    ] {
        let mut payload = capture("qwen", "call-run-shell-command-of-subagent");
        payload["agent_id"] = id.into();
        assert_eq!(sandbox.hook(&["--host", "qwen"], &payload).decision(), expected, "{id}");
    }
    let listed = sandbox.run(&["agents", "review", "--host", "qwen", "--json"]).json();
    assert_eq!([&listed["agents"][0]["edit"], &listed["agents"][0]["shell"]], ["closed", "closed"]);
}

#[test]
fn qwens_hook_cannot_be_turned_off() {
    const SETTINGS: &str = "~/.qwen/settings.json";
    let (machine, theirs) = (Machine::bare(), "{\n  // Mine.\n  \"ui\": {}\n}\n");
    machine.sandbox.write(SETTINGS, theirs);
    machine.sandbox.write(".qwen/settings.json", "{}");
    assert_eq!((machine.run(&["install"]).code, machine.problems().as_str()), (0, ""));
    let sandboxed = json!({"tools": {"executionSandbox": {"filesystem": "workspace-write"}}});
    for (file, text, verdict, problems) in [
        (".qwen/settings.json", json!({"model": {"name": "a"}}).to_string(), "pass", ""),
        (".qwen/settings.json", json!({"disableAllHooks": true}).to_string(), "deny", "hooks-off"),
        (".qwen/settings.json", sandboxed.to_string(), "deny", "hooks-off"),
        (SETTINGS, machine.read(SETTINGS).replace(" || exit 2", ""), "deny", "fails-open"),
        (SETTINGS, theirs.into(), "deny", "unregistered"),
    ] {
        assert_eq!(machine.try_writing(file, &text), [verdict, problems], "{file}: {text}");
    }
    assert_eq!((machine.run(&["uninstall"]).code, machine.read(SETTINGS).as_str()), (0, theirs));
}
