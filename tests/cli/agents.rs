//! `sekisho agents`.

use serde_json::{Value, json};

use crate::captures::capture;
use crate::machine::{Machine, SETTINGS};
use crate::sandbox::definition;

fn agent(machine: &Machine, args: &[&str]) -> Value {
    machine.run(&[&["agents", "--json"], args].concat()).json()["agents"][0].take()
}

/// Asserts the host's limits on edits and the shell, what the guard adds, and a part of each warning.
#[track_caller]
fn assert_row(row: &Value, [edit, shell, adds]: [&str; 3], warnings: &[&str]) {
    let texts =
        |key: &str| row[key].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect::<Vec<_>>();
    assert_eq!(
        (&row["edit"], &row["shell"], texts("sekisho_adds").join("; ")),
        (&json!(edit), &json!(shell), adds.into()),
        "{row}"
    );
    assert_eq!(texts("warnings").len(), warnings.len(), "{row}");
    assert!(texts("warnings").iter().zip(warnings).all(|(warning, part)| warning.contains(part)), "{row}");
}

#[test]
fn claude_codes_layers_and_traps() {
    for (fields, mode, expected, warnings) in [
        ("", "auto", ["open", "open", ""], &[][..]),
        ("", "manual", ["asks", "asks", ""], &[]),
        ("permissionMode: plan", "default", ["closed", "limited", "read-only"], &[]),
        (
            "permissionMode: plan",
            "auto",
            ["open", "open", "read-only"],
            &["`permissionMode: plan` is ignored"],
        ),
        ("permissionMode: default", "acceptEdits", ["open", "asks", "asks before edits"], &["is ignored"]),
        ("permissionMode: dontAsk", "default", ["limited", "limited", ""], &[]),
        ("permissionMode: bypassPermissions", "default", ["asks", "asks", ""], &["unless the parent"]),
        ("tools: Edit, Bash(ls *)", "auto", ["open", "open", "only Bash(ls *)"], &["grants all of Bash"]),
        ("tools: Read, AskUserQuestion", "auto", ["closed", "closed", ""], &["which no subagent gets"]),
        (
            "tools: Bash\ndisallowedTools: Bash(git push *)",
            "auto",
            ["closed", "closed", ""],
            &["removes all of Bash"],
        ),
        ("disallowedTools: Edit, Write", "auto", ["closed", "open", ""], &["write through the shell"]),
    ] {
        let machine = Machine::bare();
        machine.sandbox.write(".claude/agents/a.md", definition("a", fields));
        assert_row(&agent(&machine, &["a", "--mode", mode]), expected, warnings);
    }
}

#[test]
fn plugins_settings_replacements_and_the_policy_show() {
    let machine = Machine::bare();
    machine.sandbox.write("~/.claude/skills/kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    machine.sandbox.write("~/.claude/skills/kit/agents/a.md", definition("a", "permissionMode: plan"));
    machine.sandbox.write(".claude/agents/a.md", definition("Explore", ""));
    machine.sandbox.write(SETTINGS, r#"{"permissions": {"defaultMode": "acceptEdits", "deny": ["Bash"]}}"#);
    machine.sandbox.policy("[agents.general-purpose]\nwrite = ['tests/**']\n");

    assert_row(&agent(&machine, &["kit:a"]), ["open", "closed", "read-only"], &["in a plugin's agent"]);
    assert_row(&agent(&machine, &["Explore"]), ["open", "closed", "read-only"], &["replaces the built-in"]);
    let table = machine.run(&["agents"]).stdout;
    assert!(table.contains("under a main agent in acceptEdits"), "{table}");
    assert!(
        table.lines().any(|row| row.starts_with("general-purpose") && row.contains("tests/**")),
        "{table}"
    );
    assert!(machine.run(&["agents", "nobody"]).stderr.contains("There are: Explore, Plan"));
}

#[test]
fn opencodes_last_matching_rule_decides() {
    let read_only = "read-only, as are its subagents";
    let unlocked = "`edit * allow` unlocks";
    for (name, expected, warnings) in [
        ("agent-build", ["open", "open", ""], &[][..]),
        ("agent-plan", ["limited", "open", read_only], &["the shell", "`build` subagent"]),
        (
            "agent-plan-overridden",
            ["open", "limited", read_only],
            &[unlocked, "the shell", "`build` subagent"],
        ),
        ("agent-explore", ["closed", "open", read_only], &["the shell"]),
        ("agent-explore-global-edit-allow", ["open", "open", read_only], &[unlocked, "the shell"]),
    ] {
        let (machine, it) = (Machine::bare(), capture("opencode", name));
        let text = |key: &str| it[key].as_str().unwrap();
        let listing =
            format!("title (primary)\n  []\n{} ({})\n  {:#}", text("name"), text("mode"), it["permission"]);
        machine.script("~/bin/opencode", &format!("echo '{listing}'"));
        assert_row(&agent(&machine, &["--host", "opencode"]), expected, warnings);
    }
}

#[test]
fn a_host_that_fails_is_named_and_the_other_still_shown() {
    let machine = Machine::bare();
    machine.script("~/bin/opencode", "echo 'bad opencode.json' >&2; exit 1");
    let outcome = machine.run(&["agents"]);
    assert!(
        outcome.stdout.contains("Explore") && outcome.stderr.contains("bad opencode.json"),
        "{outcome:?}"
    );
    assert_eq!(machine.run(&["agents", "--host", "opencode"]).code, 2);
}
