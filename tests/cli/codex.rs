//! Codex: its captured payloads, its roles, and the ways in which its hook can be switched off.

use serde_json::{Value, json};

use crate::captures::{assert_silent_unless_session_starts, capture, names};
use crate::machine::Machine;
use crate::sandbox::Sandbox;

const HOOKS: &str = "~/.codex/hooks.json";
const CONFIG: &str = "~/.codex/config.toml";
const REVIEWER: &str = "name = 'reviewer'\nsandbox_mode = 'read-only'\n";

fn call(sandbox: &Sandbox, role: Option<&str>, tool: &str, input: Value) -> String {
    let mut payload = capture("codex", "call-bash");
    (payload["tool_name"], payload["tool_input"]) = (tool.into(), input);
    (payload["agent_id"], payload["agent_type"]) = (role.into(), role.into());
    sandbox.hook(&["--host", "codex"], &payload).decision()
}

#[test]
fn of_codexs_captures_only_a_readers_writes_and_a_bare_shell_are_stopped() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.codex/agents/r.toml", REVIEWER);
    sandbox.write("sub/a.txt", "hello");
    for name in names("codex", "") {
        let is_stopped = ["explorer", "custom", "mode-subagent", "tty"].iter().any(|end| name.ends_with(end));
        for through in [&["--host", "codex"][..], &[]] {
            let outcome = sandbox.hook(through, &capture("codex", &name));
            assert_eq!(outcome.code, i32::from(is_stopped) * 2, "{name}: {outcome:?}");
            assert_silent_unless_session_starts(&name, &outcome);
        }
    }
}

#[test]
fn codexs_readers_neither_write_nor_hand_the_writing_on() {
    let sandbox = Sandbox::new();
    sandbox.write(".codex/agents/deep/r.toml", REVIEWER);
    sandbox.write(CONFIG, "[agents.auditor]\nconfig_file = 'a.toml'\n");
    sandbox.write("~/.codex/a.toml", "sandbox_mode = 'read-only'\n");
    for (tool, input, for_readers) in [
        ("Bash", json!({"command": "rg TODO"}), "pass"),
        ("Bash", json!({"command": "echo a > b"}), "deny"),
        ("apply_patch", json!({"command": "*** Begin Patch\n*** Add File: b\n+a\n*** End Patch"}), "deny"),
        ("spawn_agent", json!({"agent_type": "reviewer"}), "pass"),
        ("collaborationspawn_agent", json!({}), "deny"),
        ("send_input", json!({"target": "a"}), "deny"),
        ("update_plan", json!({}), "pass"),
        ("clocksleep", json!({}), "pass"),
        ("clockcurr_time", json!({}), "pass"),
        ("goalsget_goal", json!({}), "pass"),
        ("message_userrequest_user_input", json!({}), "pass"),
    ] {
        for role in ["explorer", "reviewer", "auditor"] {
            assert_eq!(call(&sandbox, Some(role), tool, input.clone()), for_readers, "{role} {input}");
        }
        assert_eq!(call(&sandbox, Some("worker"), tool, input.clone()), "pass", "{input}");
    }
    let report = sandbox.run(&["agents", "--host", "codex", "--json"]).json();
    let limited =
        report["agents"].as_array().unwrap().iter().filter(|it| it["sekisho_adds"][0] == "read-only");
    assert_eq!(Vec::from_iter(limited.map(|it| &it["name"])), ["auditor", "explorer", "reviewer"]);
}

#[test]
fn codex_starts_nothing_that_waits_for_commands_while_its_terminal_is_open() {
    let sandbox = Sandbox::new();
    let decide = |command| call(&sandbox, None, "Bash", json!({ "command": command }));
    for command in
        ["sh", "ls; /bin/bash -il", "env A=1 python3", "cat | sh", "vim a", "psql app", "sqlite3 a.db"]
    {
        assert_eq!(decide(command), "deny", "{command}");
    }
    for command in [
        "bash -c ls",
        "python3 - <<E\nprint(1)\nE",
        "echo ls | sh",
        "node -v",
        "psql -Atc 'select 1'",
        "which sh",
    ] {
        assert_eq!(decide(command), "pass", "{command}");
    }
    sandbox.write(CONFIG, "features.unified_exec_tty = false");
    assert_eq!(decide("sh"), "pass");
}

#[test]
fn codexs_hook_needs_consent_and_cannot_be_switched_off() {
    let machine = Machine::bare();
    machine.script("~/bin/codex", "echo 0.177.3");
    let advice = machine.run(&["install"]).stderr;
    assert_eq!(machine.problems(), "consent");
    let records = advice.split("`trusted_hash").skip(1).map(|rest| {
        let quoted = Vec::from_iter(rest.split('`'));
        format!("{}\ntrusted_hash{}\n", quoted[2], quoted[0])
    });
    let trusted = format!("features.unified_exec_tty = false\n{}", records.collect::<String>());
    machine.sandbox.write(CONFIG, &trusted);
    machine.sandbox.write(".codex/config.toml", "");
    machine.sandbox.write(".codex/agents/r.toml", REVIEWER);
    machine.sandbox.write("~/.codex/fast.config.toml", "");
    assert_eq!(machine.problems(), "");

    let (hooks, other) = (machine.json(HOOKS), json!({"hooks": [{"type": "command", "command": "lint"}]}));
    let with_other_at = |index| {
        let mut hooks = hooks.clone();
        hooks["hooks"]["PreToolUse"].as_array_mut().unwrap().insert(index, other.clone());
        hooks.to_string()
    };
    for (file, text, verdict, problems) in [
        (HOOKS, with_other_at(1), "pass", ""),
        (HOOKS, with_other_at(0), "deny", "consent"),
        (HOOKS, hooks.to_string().replace(":10", ":11"), "deny", "consent"),
        (HOOKS, format!("// Mine.\n{hooks}"), "deny", "settings-void unregistered"),
        (CONFIG, format!("{trusted}enabled = false\n"), "deny", "hooks-off"),
        (CONFIG, trusted.replace("sha256:", "sha256:0"), "deny", "consent"),
        (CONFIG, trusted.replace("tty = false", "tty = true"), "deny", ""),
        (CONFIG, format!("features.hooks = false\n{trusted}"), "deny", "hooks-off"),
        (".codex/config.toml", "[features]\nhooks = false".into(), "deny", "hooks-off"),
        (".codex/config.toml", "model = 'gpt-5.5'".into(), "pass", ""),
        ("~/.codex/fast.config.toml", "features.hooks = false".into(), "deny", ""),
        (".codex/agents/r.toml", "name = 'reviewer'".into(), "ask", ""),
    ] {
        assert_eq!(machine.try_writing(file, &text), [verdict, problems], "{file}: {text}");
    }
    assert_eq!(machine.run(&["uninstall"]).code, 0);
    assert!(!machine.read(HOOKS).contains("sekisho"));
}
