//! Pi: what its extension sends, and the ways in which the extension can be turned off.

use serde_json::json;

use crate::captures::{capture, names};
use crate::machine::Machine;
use crate::sandbox::Sandbox;

const EXTENSION: &str = "~/.pi/agent/extensions/sekisho.js";

#[test]
fn pis_captures_pass_and_its_paths_are_read_as_it_reads_them() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "TOKEN=abcdef0123456789\n");
    sandbox.write(".claude/settings.json", "{}");
    for name in names("pi", "") {
        let outcome = sandbox.hook(&["--host", "pi"], &capture("pi", &name));
        assert_eq!(outcome.code, 0, "{name}: {outcome:?}");
    }
    let edit =
        |new: &str| json!({"path": ".claude/settings.json", "edits": [{"oldText": "{", "newText": new}]});
    for (tool, input, expected) in [
        ("read", json!({"path": "@.env"}), "deny"),
        ("read", json!({"path": "file:///home/user/project/.env"}), "deny"),
        ("grep", json!({"pattern": "TOKEN", "path": ".env"}), "deny"),
        ("edit", edit(r#"{"disableAllHooks": true"#), "deny"),
        ("edit", edit(r#"{"model": "opus""#), "pass"),
        ("ls", json!({"path": "."}), "pass"),
    ] {
        let mut payload = capture("pi", "call-bash");
        (payload["tool_name"], payload["tool_input"]) = (tool.into(), input);
        let outcome = sandbox.hook(&["--host", "pi"], &payload);
        assert!(
            outcome.decision() == expected && !outcome.stderr.contains("unreadable"),
            "{payload}: {outcome:?}"
        );
    }
}

#[test]
fn pis_extension_cannot_be_turned_off_and_a_projects_needs_trust() {
    const SETTINGS: &str = "~/.pi/agent/settings.json";
    let machine = Machine::bare();
    machine.sandbox.write(SETTINGS, "{}");
    assert_eq!((machine.run(&["install"]).code, machine.problems().as_str()), (0, ""));
    let listing = |entry: &str| json!({ "extensions": [entry] }).to_string();
    for (file, text, verdict, problems) in [
        (SETTINGS, listing("-builtin:mcp"), "pass", ""),
        (SETTINGS, listing("-extensions/sekisho.js"), "deny", "hooks-off"),
        (SETTINGS, listing("!**/*.js"), "deny", "hooks-off"),
        (EXTENSION, machine.read(EXTENSION).replace("block: true", "block: false"), "deny", "outdated"),
    ] {
        assert_eq!(machine.try_writing(file, &text), [verdict, problems], "{file}: {text}");
    }
    assert_eq!((machine.run(&["uninstall"]).code, machine.has(EXTENSION)), (0, false));

    machine.run(&["install", "--project"]);
    assert_eq!(machine.problems(), "consent");
    machine
        .sandbox
        .write("~/.pi/agent/trust.json", json!({machine.sandbox.home.to_str().unwrap(): true}).to_string());
    assert_eq!(machine.problems(), "");
}
