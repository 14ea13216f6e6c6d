//! The registrations that 0.2.0 wrote, which lack the events around a turn.

use std::fs;

use serde_json::json;

use crate::machine::{Machine, PLUGIN, SETTINGS};
use crate::sandbox::BINARY;

const CODEX_HOOKS: &str = "~/.codex/hooks.json";

fn registered_by_old_version(host: &str, stored: &str, file: &str) -> Machine {
    let machine = Machine::with_hosts();
    machine.script("~/bin/sekisho", &format!("exec '{BINARY}' \"$@\""));
    let stored = format!("{}/tests/stored/0.2.0/registrations/{host}.{stored}", env!("CARGO_MANIFEST_DIR"));
    let text = fs::read_to_string(stored).unwrap();
    machine.sandbox.write(file, text.replace("/home/user", machine.sandbox.home.to_str().unwrap()));
    machine
}

/// What `doctor` has against a host's registration, each as `status id: message`.
fn complaints(machine: &Machine, host: &str) -> Vec<String> {
    let report = machine.run(&["doctor", "--host", host, "--json"]).json();
    let checks = report["checks"].as_array().unwrap().iter();
    let found = checks.filter(|check| check["status"] == "problem" || check["id"] == "turns");
    let line =
        |check: &serde_json::Value| format!("{} {}: {}", check["status"], check["id"], check["message"]);
    found.filter(|check| check["id"] != "consent").map(|check| line(check).replace('"', "")).collect()
}

#[test]
fn an_old_registration_guards_and_doctor_warns_of_the_events_that_it_lacks() {
    for (host, stored, file, lacking) in [
        ("claude", "json", SETTINGS, "SessionStart, Stop, StopFailure, SubagentStop, SessionEnd"),
        ("codex", "json", CODEX_HOOKS, "SessionStart, UserPromptSubmit, Stop, SubagentStop"),
        ("gemini", "json", "~/.gemini/settings.json", "SessionStart, BeforeAgent, AfterAgent, SessionEnd"),
        ("copilot", "json", "~/.copilot/hooks/sekisho.json", "postToolUseFailure, sessionStart"),
        ("cursor", "json", "~/.cursor/hooks.json", "sessionStart, beforeSubmitPrompt, stop, sessionEnd"),
        ("opencode", "js", PLUGIN, "does not report prompts"),
    ] {
        let machine = registered_by_old_version(host, stored, file);
        let found = complaints(&machine, host);
        let [warning] = &found[..] else { panic!("{host}: {found:?}") };
        assert!(warning.starts_with("warning turns") && warning.contains(lacking), "{warning}");
        assert!(warning.contains("may take each call for a turn of its own"), "{warning}");
        assert!(machine.run(&["doctor", "--host", host]).stdout.contains("denies `rm -rf /`"), "{host}");

        assert_eq!(machine.run(&["install", "--host", host]).code, 0);
        assert_eq!(complaints(&machine, host), [""; 0]);
    }
}

#[test]
fn a_teams_old_registration_lacks_only_the_new_events() {
    let machine = registered_by_old_version("claude", "shared.json", ".claude/settings.json");
    let found = complaints(&machine, "claude");
    assert!(matches!(&found[..], [warning] if warning.starts_with("warning turns")), "{found:?}");
    let gate = || machine.json(".claude/settings.json")["hooks"]["PreToolUse"].take();
    let old_gate = gate();
    assert_eq!(machine.run(&["install", "--project", "--shared", "--host", "claude"]).code, 0);
    assert_eq!((gate(), complaints(&machine, "claude")), (old_gate, Vec::new()));
}

#[test]
fn a_teams_old_registration_with_each_other_host_guards_until_it_is_updated() {
    for (host, stored, file) in [
        ("codex", "shared.json", ".codex/hooks.json"),
        ("gemini", "shared.json", ".gemini/settings.json"),
        ("copilot", "shared.json", ".github/hooks/sekisho.json"),
        ("cursor", "shared.json", ".cursor/hooks.json"),
        ("opencode", "shared.js", ".opencode/plugins/sekisho.js"),
    ] {
        let machine = registered_by_old_version(host, stored, file);
        let found = complaints(&machine, host);
        assert!(matches!(&found[..], [warning] if warning.starts_with("warning turns")), "{host}: {found:?}");
        assert!(machine.run(&["doctor", "--host", host]).stdout.contains("denies `rm -rf /`"), "{host}");

        assert_eq!(machine.run(&["install", "--project", "--shared", "--host", host]).code, 0);
        assert_eq!(complaints(&machine, host), [""; 0]);
    }
}

/// For a Claude Code that was old or not on the `PATH`, 0.2.0 wrote a shell command and fewer events.
#[test]
fn the_registration_for_an_older_claude_code_guards_and_is_replaced_whole() {
    let machine = registered_by_old_version("claude", "older.json", SETTINGS);
    assert!(machine.run(&["doctor", "--host", "claude"]).stdout.contains("denies `rm -rf /`"));
    assert!(complaints(&machine, "claude")[0].starts_with("problem outdated"));

    assert_eq!(machine.run(&["install", "--host", "claude"]).code, 0);
    assert_eq!(machine.json(SETTINGS)["hooks"], Machine::installed().json(SETTINGS)["hooks"]);
}

#[test]
fn an_old_machine_wide_registration_is_replaced_whole() {
    let file = if cfg!(target_os = "macos") {
        "image/Library/Application Support/ClaudeCode/managed-settings.json"
    } else {
        "image/etc/claude-code/managed-settings.json"
    };
    let machines = [registered_by_old_version("claude", "managed.json", file), Machine::with_hosts()];
    let [updated, fresh] = machines.map(|machine| {
        assert_eq!(
            machine.run(&["install", "--managed", "--write", "--root", "image", "--host", "claude"]).code,
            0
        );
        machine.json(file)
    });
    assert_eq!(updated, fresh);
}

#[test]
fn codex_keeps_trusting_the_handlers_that_it_already_has() {
    let machine = registered_by_old_version("codex", "json", CODEX_HOOKS);
    // `install` names the binary by its real path.
    let binary = fs::canonicalize(BINARY).unwrap();
    let link = machine.sandbox.path("~/bin/sekisho");
    let old = machine.read(CODEX_HOOKS).replace(link.to_str().unwrap(), binary.to_str().unwrap());
    let mut old: serde_json::Value = serde_json::from_str(&old).unwrap();
    let theirs = json!({"hooks": [{"type": "command", "command": "lint"}]});
    old["hooks"]["PreToolUse"].as_array_mut().unwrap().push(theirs);
    machine.sandbox.write(CODEX_HOOKS, old.to_string());
    let advice = machine.run(&["doctor", "--host", "codex"]).stdout;
    let records = advice.split("`trusted_hash").skip(1).map(|rest| {
        let quoted = Vec::from_iter(rest.split('`'));
        format!("{}\ntrusted_hash{}\n", quoted[2], quoted[0])
    });
    machine.sandbox.write("~/.codex/config.toml", records.collect::<String>());

    let said = machine.run(&["install", "--host", "codex"]).stderr;
    assert!(said.contains("Codex skips some hooks"), "{said}");
    for event in ["PreToolUse", "PostToolUse"] {
        assert_eq!(machine.json(CODEX_HOOKS)["hooks"][event], old["hooks"][event]);
    }
    assert_eq!(machine.run(&["doctor", "--host", "codex"]).code, 0);
}
