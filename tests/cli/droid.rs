//! Factory Droid: its captured payloads, its tools, and its file of hooks.

use serde_json::json;

use crate::captures::{capture, names};
use crate::machine::Machine;
use crate::sandbox::Sandbox;

const HOOKS: &str = "~/.factory/hooks.json";

#[test]
fn droids_captures_pass_and_its_tools_are_read() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "hello\n");
    sandbox.write(".env", "TOKEN=abcdef0123456789\n");
    for name in names("droid", "") {
        let outcome = sandbox.hook(&["--host", "droid"], &capture("droid", &name));
        assert_eq!(outcome.code, 0, "{name}: {outcome:?}");
    }
    for (tool, input, expected) in [
        ("Grep", json!({"pattern": "TOKEN", "path": ".env", "output_mode": "content"}), "deny"),
        ("Grep", json!({"pattern": "TOKEN", "glob_pattern": ".env"}), "pass"),
        ("ApplyPatch", json!({"input": "*** Begin Patch\n*** Delete File: .env\n*** End Patch"}), "deny"),
        ("Edit", json!({"file_path": ".sekisho.toml", "old_str": "a", "new_str": "b"}), "deny"),
        ("notes___save", json!({"command": "rm -rf ~"}), "pass"),
    ] {
        let mut payload = capture("droid", "call-execute");
        (payload["tool_name"], payload["tool_input"]) = (tool.into(), input);
        let outcome = sandbox.hook(&["--host", "droid"], &payload);
        assert!(
            outcome.decision() == expected && !outcome.stderr.contains("unreadable"),
            "{payload}: {outcome:?}"
        );
    }
}

#[test]
fn droids_events_stand_at_the_top_of_its_file_and_cannot_be_turned_off() {
    let (machine, theirs) = (Machine::bare(), "{\n  // Mine.\n  \"showHookOutput\": false\n}\n");
    machine.sandbox.write(HOOKS, theirs);
    machine.sandbox.write(".factory/hooks.json", "{}");
    assert_eq!((machine.run(&["install"]).code, machine.problems().as_str()), (0, ""));
    let installed = machine.read(HOOKS);
    assert!(installed.contains("\n  \"PreToolUse\""), "{installed}");
    for (file, text, verdict, problems) in [
        (HOOKS, installed.replace("false", "true"), "pass", ""),
        (HOOKS, format!("{{\"hooks\": {installed}}}"), "deny", "unregistered"),
        (".factory/hooks.json", json!({"hooksDisabled": true}).to_string(), "deny", "hooks-off"),
    ] {
        assert_eq!(machine.try_writing(file, &text), [verdict, problems], "{file}: {text}");
    }
    assert_eq!((machine.run(&["uninstall"]).code, machine.read(HOOKS).as_str()), (0, theirs));
}

#[test]
fn droids_older_hooks_are_not_hidden() {
    let lint = json!({"PreToolUse": [{"hooks": [{"type": "command", "command": "lint"}]}]});
    for (file, text) in [
        ("~/.factory/hooks/hooks.json", lint.clone()),
        ("~/.factory/settings.json", json!({ "hooks": lint })),
    ] {
        let machine = Machine::bare();
        let path = machine.sandbox.write(file, text.to_string());
        let outcome = machine.run(&["install"]);
        assert!(
            outcome.stderr.contains(&format!("it would hide your hooks in {}", path.display())),
            "{outcome:?}"
        );
        assert_eq!((outcome.code, machine.has(HOOKS)), (2, false));
    }
}
