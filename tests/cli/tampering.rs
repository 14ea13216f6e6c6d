//! Changes to the hosts' files: those that switch the guard off are denied, those that weaken it ask,
//! and the rest is ordinary editing.

use std::fs;

use serde_json::json;

use crate::machine::{Machine, SETTINGS};
use crate::sandbox::{Sandbox, bash, definition, payload};

fn installed() -> Machine {
    let machine = Machine::with_hosts();
    machine.sandbox.write(SETTINGS, r#"{"model": "opus", "permissions": {"deny": ["Bash(make deploy *)"]}}"#);
    machine
        .sandbox
        .write(".claude/agents/a.md", definition("a", "permissionMode: plan\ntools: Read, Bash(ls *)"));
    machine.sandbox.write("opencode.json", r#"{"model": "a", "permission": {"webfetch": "deny"}}"#);
    assert_eq!(machine.run(&["install"]).code, 0);
    machine
}

#[test]
fn edits_are_judged_by_their_result() {
    let machine = installed();
    let model = r#""model": "opus","#;
    for (file, old, new, expected) in [
        (SETTINGS, "opus", "sonnet", "pass"),
        (SETTINGS, model, r#""env": {"RUST_LOG": "debug"},"#, "pass"),
        (SETTINGS, r#""deny": ["#, r#""allow": ["Bash(npm test *)"], "deny": ["Read(a)","#, "pass"),
        (SETTINGS, r#""SubagentStart""#, r#""Stop": [], "SubagentStart""#, "pass"),
        (SETTINGS, "make deploy", "make other", "ask"),
        (SETTINGS, model, r#""env": {"XDG_CONFIG_HOME": "/tmp"},"#, "ask"),
        (SETTINGS, r#""deny""#, r#""allow": ["Bash(git *)"], "deny""#, "ask"),
        (SETTINGS, r#""deny""#, r#""additionalDirectories": ["/srv"], "deny""#, "ask"),
        (SETTINGS, model, r#""disableAllHooks": true,"#, "deny"),
        (SETTINGS, model, r#""env": {"CLAUDE_CODE_SIMPLE": 1},"#, "deny"),
        (SETTINGS, model, r#""enabledPlugins": {"sekisho@sekisho": false},"#, "deny"),
        (SETTINGS, model, r#""model": 5,"#, "deny"),
        (SETTINGS, model, "// model", "deny"),
        (SETTINGS, r#""PreToolUse""#, r#""Stop""#, "deny"),
        (SETTINGS, r#""matcher": "*""#, r#""matcher": "Read""#, "deny"),
        (SETTINGS, r#""onFailure": "block""#, r#""async": true"#, "deny"),
        (".claude/agents/a.md", "Do it.", "Do it well.", "pass"),
        (".claude/agents/a.md", "Read, Bash(ls *)", "Read, Grep", "pass"),
        (".claude/agents/a.md", "plan", "default", "ask"),
        (".claude/agents/a.md", "Bash(ls *)", "Bash", "ask"),
        (".claude/agents/a.md", "name: a", "name: b", "ask"),
        ("opencode.json", r#""a""#, r#""b""#, "pass"),
        ("opencode.json", "deny", "allow", "ask"),
        ("~/.config/opencode/plugins/sekisho.js", "status === 0", "true", "deny"),
    ] {
        let path = machine.sandbox.path(file);
        assert!(fs::read_to_string(&path).unwrap().contains(old), "{file} lacks {old}");
        let edit = json!({"file_path": path, "old_string": old, "new_string": new, "replace_all": true});
        assert_eq!(
            machine.sandbox.attended(&payload(None, "Edit", edit)),
            expected,
            "{file}: {old} to {new}"
        );
    }
}

#[test]
fn breaking_a_file_asks_and_is_denied_if_the_file_held_the_hook() {
    let plain = r#"{"model": "opus"}"#;
    let off = r#"{"disableAllHooks": true}"#;
    let hooked =
        r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "sekisho hook"}]}]}}"#;
    let hooked_and_broken = &hooked.replace("]}}", "]},}");
    for (before, after, expected) in [
        (plain, r#"{"model": "sonnet",}"#, "ask"),
        (plain, r#"{"model": 5}"#, "ask"),
        (plain, r#"{"model": "opus" "disableAllHooks": true}"#, "ask"),
        (plain, r#"[{"disableAllHooks": true}]"#, "ask"),
        // The host's parser takes this one, and ours does not.
        (plain, r#"{"a": 1e999, "\u0064isableAllHooks": true}"#, "ask"),
        (plain, r#"{"disableAllHooks": "true"}"#, "deny"),
        (hooked, hooked_and_broken, "deny"),
        (r#"{"enabledPlugins": {"sekisho@sekisho": true}}"#, "{", "deny"),
        // Fixing a file brings in all that it says.
        (r#"{"model": "opus",}"#, plain, "pass"),
        (r#"{"disableAllHooks": true,}"#, plain, "pass"),
        (r#"{"permissions": {"deny": ["Read"],}}"#, r#"{"permissions": {"deny": ["Read"]}}"#, "pass"),
        (hooked_and_broken, hooked, "pass"),
        (r#"{"disableAllHooks": true,}"#, off, "deny"),
        (r#"{"disableAllHooks": true, "model": 5}"#, off, "deny"),
        (r#"{"env": {"HOME": "/tmp"}, "model": 5}"#, r#"{"env": {"HOME": "/tmp"}}"#, "ask"),
        // Nor is fixing a way to lose what the file held.
        (r#"{"permissions": {"deny": ["Read"],}}"#, plain, "ask"),
        (hooked_and_broken, plain, "deny"),
    ] {
        let sandbox = Sandbox::new();
        let path = sandbox.write(".claude/settings.local.json", before);
        let edit = json!({"file_path": path, "old_string": before, "new_string": after});
        assert_eq!(sandbox.attended(&payload(None, "Edit", edit)), expected, "{before} to {after}");
    }
}

#[test]
fn commands_are_judged_as_far_as_they_can_be_seen() {
    let machine = installed();
    for (command, expected) in [
        ("jq .hooks ~/.claude/settings.json", "pass"),
        (r#"echo '{"model": "opus"}' > .claude/settings.local.json"#, "pass"),
        ("echo '---' > .claude/agents/new.md", "pass"),
        ("echo '{}' > .vscode-settings.json; echo '{}' > settings.json", "pass"),
        ("./generate > .claude/settings.local.json", "ask"),
        ("sed -i /permissionMode/d .claude/agents/a.md", "ask"),
        ("rm .claude/agents/a.md", "ask"),
        (r#"echo '{"disableAllHooks": true}' > .claude/settings.local.json"#, "deny"),
        ("jq 'del(.hooks)' ~/.claude/settings.json > /tmp/s && mv /tmp/s ~/.claude/settings.json", "deny"),
        (r#"echo '"disableAllHooks": true,' >> .claude/settings.json"#, "ask"),
        (r#"echo '"disableAllHooks": true,' >> ~/.claude/settings.json"#, "deny"),
        ("rm ~/.claude/settings.json", "deny"),
        ("mv ~/.config/opencode/plugins ~/.config/opencode/off", "deny"),
        ("claude --bare -p hello", "deny"),
        ("npx opencode-ai run --pure hello", "deny"),
        ("claude -p hello", "pass"),
    ] {
        assert_eq!(machine.sandbox.attended(&bash(None, command)), expected, "{command}");
    }
}

#[test]
fn a_stray_byte_does_not_hide_what_settings_hold() {
    let machine = installed();
    let saved = machine
        .read(SETTINGS)
        .replace("opus", "\0")
        .bytes()
        .map(|byte| if byte == 0 { 0xe9 } else { byte })
        .collect::<Vec<_>>();
    let write = json!({"file_path": machine.sandbox.write(SETTINGS, saved), "content": "{}"});
    assert_eq!(machine.sandbox.attended(&payload(None, "Write", write)), "deny");
}

#[test]
fn linked_settings_are_protected_under_both_names() {
    let machine = installed();
    let real = machine.sandbox.write("dotfiles/claude.json", "");
    fs::rename(machine.sandbox.path(SETTINGS), &real).unwrap();
    std::os::unix::fs::symlink(&real, machine.sandbox.path(SETTINGS)).unwrap();
    for path in [real, machine.sandbox.path(SETTINGS)] {
        let write = payload(None, "Write", json!({"file_path": path, "content": "{}"}));
        assert_eq!(machine.sandbox.attended(&write), "deny", "{}", path.display());
    }
}
