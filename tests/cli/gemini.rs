//! Gemini CLI: its captured payloads, its tools, and the ways in which its hook can be switched off.

use serde_json::json;

use crate::captures::{assert_silent_unless_session_starts, capture, names};
use crate::machine::Machine;
use crate::sandbox::Sandbox;

const SETTINGS: &str = "~/.gemini/settings.json";
const TRUSTED: &str = "~/.gemini/trustedFolders.json";

#[test]
fn geminis_captures_pass_and_its_tools_are_read() {
    let sandbox = Sandbox::new();
    sandbox.write("sub/.env", "TOKEN=abcdef0123456789\n");
    sandbox.write("a.txt", "hello");
    sandbox.write(".claude/settings.json", "{}");
    let off = r#"{"disableAllHooks": true"#;
    for name in names("gemini", "") {
        let outcome = sandbox.hook(&["--host", "gemini"], &capture("gemini", &name));
        assert_eq!(outcome.code, 0, "{name}: {outcome:?}");
        assert_silent_unless_session_starts(&name, &outcome);
    }
    for (tool, input, is_denied) in [
        ("run_shell_command", json!({"command": "cat .e*", "dir_path": "sub"}), true),
        ("grep_search", json!({"pattern": "TOKEN", "dir_path": "sub", "include_pattern": ".env"}), true),
        ("grep_search", json!({"pattern": "TOKEN", "dir_path": "sub", "names_only": true}), false),
        ("grep_search", json!({"pattern": "hello"}), false),
        ("read_many_files", json!({"include": ["a.txt", "sub/.env*"]}), true),
        ("read_many_files", json!({"include": ["sub/.env"]}), true),
        ("read_many_files", json!({"include": ["*.txt"]}), false),
        ("replace", json!({"file_path": ".sekisho.toml", "old_string": "a", "new_string": "b"}), true),
        (
            "write_file",
            json!({"file_path": "/home/user/.gemini/tmp/project/s/plans/a.md", "content": "a"}),
            false,
        ),
        ("read_file", json!({"file_path": "@sub/.env"}), true),
        ("read_file", json!({"file_path": "@/sub/.env"}), true),
        ("read_file", json!({"file_path": "@a.txt"}), false),
        ("replace", json!({"file_path": "settings.json", "old_string": "{", "new_string": off}), true),
        ("mcp_notes_save", json!({"command": "rm -rf ~"}), false),
    ] {
        let mut payload = capture("gemini", "call-shell");
        (payload["tool_name"], payload["tool_input"]) = (tool.into(), input);
        let outcome = sandbox.hook(&["--host", "gemini"], &payload);
        assert!(
            outcome.stdout.contains(r#""decision":"deny""#) == is_denied
                && !outcome.stdout.contains("unreadable"),
            "{payload}: {outcome:?}"
        );
    }
    assert!(sandbox.run(&["agents", "--host", "gemini"]).stderr.contains("does not say which agent calls"));
}

#[test]
fn geminis_hook_needs_a_trusted_folder_and_cannot_be_switched_off() {
    let (machine, theirs) = (Machine::bare(), "{\n  // Mine.\n  \"ui\": {}\n}\n");
    machine.sandbox.write(SETTINGS, theirs);
    machine.sandbox.write(".gemini/settings.json", "{}");
    assert!(machine.run(&["install"]).stderr.contains("TRUST_FOLDER"));
    assert_eq!(machine.problems(), "consent");
    let (home, project) = (machine.sandbox.home.to_str().unwrap(), machine.sandbox.project.to_str().unwrap());
    machine.sandbox.write(TRUSTED, json!({ home: "TRUST_FOLDER" }).to_string());
    assert_eq!(machine.problems(), "");

    let in_container =
        crate::sandbox::finish(machine.command(&["doctor"]).env("GEMINI_SANDBOX", "podman"), b"");
    assert!(
        in_container.code == 1 && in_container.stdout.contains("unset GEMINI_SANDBOX"),
        "{in_container:?}"
    );

    let hooks_config = |config| json!({ "hooksConfig": config }).to_string();
    for (file, text, verdict, problems) in [
        (".gemini/settings.json", hooks_config(json!({"disabled": ["lint"]})), "pass", ""),
        (".gemini/settings.json", hooks_config(json!({"disabled": ["sekisho"]})), "deny", "hooks-off"),
        (".gemini/settings.json", hooks_config(json!({"enabled": false})), "deny", "hooks-off"),
        (SETTINGS, machine.read(SETTINGS).replace(" || exit 2", ""), "deny", "fails-open"),
        (".gemini/settings.json", json!({"tools": {"sandbox": "docker"}}).to_string(), "deny", "hooks-off"),
        (".gemini/settings.json", json!({"tools": {"sandbox": false}}).to_string(), "pass", ""),
        (TRUSTED, json!({home: "TRUST_FOLDER", project: "DO_NOT_TRUST"}).to_string(), "deny", "consent"),
        (TRUSTED, json!({format!("{home}/other"): "TRUST_PARENT"}).to_string(), "deny", ""),
    ] {
        assert_eq!(machine.try_writing(file, &text), [verdict, problems], "{file}: {text}");
    }
    assert_eq!((machine.run(&["uninstall"]).code, machine.read(SETTINGS).as_str()), (0, theirs));
}
