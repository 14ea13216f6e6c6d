//! `sekisho install` and `uninstall`, with stand-ins for the hosts' programs.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::machine::{Machine, PLUGIN, SETTINGS};
use crate::sandbox::{BINARY, bash, definition, finish};

const THEIRS: &str = r#"{
    "zeta": "日本語",
    "hooks": {
        "Notification": [],
        "PreToolUse": [
            {
                "matcher": "Bash",
                "hooks": [
                    {
                        "type": "command",
                        "command": "~/bin/sekisho-notify.sh"
                    }
                ]
            }
        ]
    },
    "alpha": 1
}
"#;

#[test]
fn it_registers_with_every_host_and_only_calls_can_be_blocked() {
    let machine = Machine::with_hosts();
    machine.sandbox.write(".claude/agents/a.md", definition("reviewer", "permissionMode: plan"));
    let outcome = machine.run(&["install"]);
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
    assert!(outcome.stdout.contains("agent reviewer: read-only"), "{outcome:?}");

    let binary = fs::canonicalize(BINARY).unwrap();
    let hooks = &machine.json(SETTINGS)["hooks"];
    let handler =
        json!({"type": "command", "command": binary, "args": ["hook"], "timeout": 10, "onFailure": "block"});
    assert_eq!(hooks["PreToolUse"], json!([{"matcher": "*", "hooks": [handler]}]));
    let events = hooks.as_object().unwrap().iter();
    let blocking = events.filter(|(_, groups)| groups[0]["hooks"][0].get("onFailure").is_some());
    assert_eq!(blocking.map(|(event, _)| event).collect::<Vec<_>>(), ["PreToolUse", "PreSkillShellCommand"]);
    assert!(machine.read(PLUGIN).contains(&format!("const BINARY = {};", json!(binary))));
}

#[test]
fn all_else_survives_and_a_second_run_changes_nothing() {
    for theirs in [THEIRS.to_owned(), THEIRS.replace('\n', "\r\n").replace("    ", "\t")] {
        let machine = Machine::with_hosts();
        let real = machine.sandbox.write("~/dotfiles/claude.json", &theirs);
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        fs::create_dir(machine.sandbox.path("~/.claude")).unwrap();
        symlink("../dotfiles/claude.json", machine.sandbox.path(SETTINGS)).unwrap();

        assert_eq!(machine.run(&["install"]).code, 0);
        let installed = machine.read(SETTINGS);
        assert_eq!(machine.json(SETTINGS)["hooks"]["PreToolUse"].as_array().unwrap().len(), 2);
        assert!(machine.run(&["install"]).stdout.contains("already registered"));
        assert_eq!(machine.read(SETTINGS), installed);
        assert_eq!(machine.read("~/.claude/settings.json.sekisho.bak"), theirs);

        assert_eq!(machine.run(&["uninstall"]).code, 0);
        assert_eq!(fs::read_to_string(&real).unwrap(), theirs);
        assert!(machine.sandbox.path(SETTINGS).is_symlink() && !machine.has(PLUGIN));
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn half_an_emoji_and_a_big_integer_survive_and_the_deny_rules_hold() {
    let machine = Machine::with_hosts();
    let theirs = r#"{"account": 12345678901234567890123, "permissions": {"allow": ["Bash(echo \ud83d)"], "deny": ["Bash(make deploy *)"]}}"#;
    machine.sandbox.write(SETTINGS, theirs);
    assert_eq!(machine.sandbox.attended(&bash(None, "sh -c 'make deploy now'")), "deny");
    assert_eq!([machine.run(&["install"]).code, machine.run(&["doctor"]).code], [0, 0]);
    let installed = machine.read(SETTINGS);
    assert!(
        installed.contains(r"echo \ud83d)") && installed.contains("12345678901234567890123"),
        "{installed}"
    );
}

#[test]
fn an_earlier_registration_is_replaced_and_its_neighbour_kept() {
    let machine = Machine::with_hosts();
    let handlers =
        ["'/old place/sekisho' hook", "sekisho log"].map(|it| json!({"type": "command", "command": it}));
    machine
        .sandbox
        .write(SETTINGS, format!("\u{feff}{}", json!({"hooks": {"PreToolUse": [{"hooks": handlers}]}})));
    assert_eq!(machine.run(&["install"]).code, 0);
    let groups = &machine.json(SETTINGS)["hooks"]["PreToolUse"];
    assert_eq!(groups[0], json!({"hooks": [handlers[1]]}));
    assert_eq!(groups.as_array().unwrap().len(), 2);
}

#[test]
fn a_file_that_the_host_would_drop_is_left_alone() {
    for (text, cause) in [
        ("{\n  \"model\": \"opus\",\n}", "line 3 column 1"),
        ("[]", "not a JSON object"),
        (r#"{"hooks": []}"#, "`hooks` is not an object"),
        (r#"{"permissions": {"deny": "Bash"}}"#, "`permissions.deny` is text, not a list"),
    ] {
        let machine = Machine::with_hosts();
        machine.sandbox.write(SETTINGS, text);
        let outcome = machine.run(&["install"]);
        assert!(outcome.code == 2 && outcome.stderr.contains(cause), "{outcome:?}");
        assert_eq!(machine.read(SETTINGS), text);
        assert!(machine.has(PLUGIN), "the other host is still served");
    }
}

#[test]
fn an_old_claude_code_is_refused_and_an_unknown_one_is_taken_for_current() {
    let machine = Machine::bare();
    assert_eq!(machine.run(&["install", "--host", "claude"]).code, 0);
    assert_eq!(machine.json(SETTINGS)["hooks"]["PreSkillShellCommand"][0]["hooks"][0]["onFailure"], "block");

    let machine = Machine::bare();
    machine.claude("2.1.294");
    let outcome = machine.run(&["install"]);
    let expected = "error: Claude Code 2.1.294 is too old. sekisho needs 2.1.295 or later: update it, and run this again\n";
    assert_eq!((outcome.code, outcome.stderr.as_str(), machine.has(SETTINGS)), (2, expected, false));
}

#[test]
fn a_path_that_needs_quotes_is_started_and_a_missing_binary_refuses_only_calls() {
    let machine = Machine::bare();
    let copy = machine.sandbox.path("~/it's $here/sekisho");
    fs::create_dir(copy.parent().unwrap()).unwrap();
    assert_eq!(finish(machine.sandbox.program("cp").arg(BINARY).arg(&copy), b"").code, 0);
    assert_eq!(finish(machine.sandbox.program(&copy).args(["install", "--host", "qwen"]), b"").code, 0);
    let hooks = &machine.json("~/.qwen/settings.json")["hooks"];
    let run = |event: &str| {
        let command = hooks[event][0]["hooks"][0]["command"].as_str().unwrap();
        finish(machine.sandbox.program("sh").args(["-c", command]), bash(None, "ls").to_string().as_bytes())
            .code
    };
    assert_eq!(run("PreToolUse"), 0);
    fs::remove_file(&copy).unwrap();
    assert_eq!([run("PreToolUse"), run("UserPromptSubmit")], [2, 127]);
}

#[test]
fn a_byte_order_mark_is_kept_unless_the_host_would_ignore_the_file_for_it() {
    const THEIRS: &str = "\u{feff}{\n  \"model\": \"opus\"\n}\n";
    let machine = Machine::with_hosts();
    machine.sandbox.write(SETTINGS, THEIRS);
    assert_eq!(machine.run(&["install", "--host", "claude"]).code, 0);
    assert!(machine.read(SETTINGS).starts_with('\u{feff}'));
    assert!(machine.run(&["install", "--host", "claude"]).stdout.contains("already registered"));
    machine.run(&["uninstall"]);
    assert_eq!(machine.read(SETTINGS), THEIRS);

    const DROIDS: &str = "~/.factory/hooks.json";
    machine.run(&["install", "--host", "droid"]);
    let installed = machine.read(DROIDS);
    let marked = format!("\u{feff}{installed}");
    assert_eq!(machine.try_writing(DROIDS, &marked)[0], "deny");
    machine.sandbox.write(DROIDS, marked);
    assert!(machine.run(&["doctor", "--host", "droid"]).stdout.contains("it starts with a byte-order mark"));
    assert!(machine.run(&["install", "--host", "droid"]).stderr.contains("so the mark is removed"));
    assert_eq!(machine.read(DROIDS), installed);
}

#[test]
fn flags_and_variables_choose_the_files() {
    let machine = Machine::with_hosts();
    assert!(machine.run(&["install", "--dry-run"]).stdout.contains("would register"));
    assert!(!machine.has(SETTINGS) && !machine.has(PLUGIN));

    let moved = machine.sandbox.path("~/other");
    finish(machine.command(&["install", "--host", "claude"]).env("CLAUDE_CONFIG_DIR", moved), b"");
    assert!(machine.has("~/other/settings.json") && !machine.has(SETTINGS) && !machine.has(PLUGIN));

    machine.run(&["install", "--project"]);
    assert!(machine.has(".claude/settings.local.json") && machine.has(".opencode/plugins/sekisho.js"));
    assert!(machine.run(&["uninstall"]).stdout.contains("still loads sekisho through"));
    machine.run(&["uninstall", "--project"]);
    assert_eq!(machine.json(".claude/settings.local.json"), json!({}));
    assert!(!machine.has(".opencode/plugins/sekisho.js"));
}

#[test]
fn state_remains_until_it_is_purged() {
    let machine = Machine::with_hosts();
    machine.run(&["install"]);
    machine.sandbox.write("~/.local/state/sekisho/log", "");
    machine.sandbox.policy("");
    machine.run(&["uninstall", "--purge", "--dry-run"]);
    assert!(machine.has(PLUGIN));
    assert!(machine.run(&["uninstall"]).stdout.contains("remain in"));
    assert!(machine.has("~/.local/state/sekisho/log"));
    assert!(machine.run(&["uninstall", "--purge"]).stdout.contains("Your policy remains"));
    assert!(!machine.has("~/.local/state/sekisho") && machine.has("~/.config/sekisho/policy.toml"));
}

#[test]
fn the_script_puts_the_built_binary_in_place_and_shows_it_at_work() {
    let machine = Machine::with_hosts();
    let build = r#"mkdir -p "$CARGO_TARGET_DIR/some-triple/release" && cp "$BUILT" "$CARGO_TARGET_DIR/some-triple/release""#;
    machine.script(
        "~/bin/cargo",
        &format!("if [ \"$1\" = -vV ]; then echo 'host: some-triple'; else {build}; fi"),
    );
    let old = machine.script("my tools/bin/sekisho", "exit 2");
    let mut running = fs::File::open(&old).unwrap();

    let mut script = machine.sandbox.program(concat!(env!("CARGO_MANIFEST_DIR"), "/install.sh"));
    script.env("PATH", format!("{}:/usr/bin:/bin", machine.sandbox.path("~/bin").display()));
    script.env("CARGO_TARGET_DIR", machine.sandbox.path("~/build")).env("BUILT", BINARY);
    let outcome = finish(script.args(["--prefix", "my tools"]), b"");

    assert!(outcome.code == 0 && outcome.stdout.contains("(exit 2: denied)"), "{outcome:?}");
    assert!(outcome.stdout.contains("(exit 0: passed)"), "{outcome:?}");
    assert_eq!(machine.json(SETTINGS)["hooks"]["PreToolUse"][0]["hooks"][0]["command"], json!(old));
    assert!(std::io::read_to_string(&mut running).unwrap().contains("exit 2"), "replaced, not overwritten");
    assert_eq!(fs::read_dir(old.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn the_registration_names_each_event_once() {
    let text = include_str!("../../hooks/hooks.json");
    let events = serde_json::from_str::<Value>(text).unwrap()["hooks"].as_object().unwrap().len();
    assert_eq!(text.matches(r#""type": "command""#).count(), events);
}

#[test]
fn the_plugin_has_the_crates_version() {
    let manifest: Value = serde_json::from_str(include_str!("../../.claude-plugin/plugin.json")).unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_projects_private_settings_are_not_copied_into_its_tree() {
    let (machine, theirs) = (Machine::with_hosts(), r#"{"env": {"API_TOKEN": "private"}}"#);
    let file = machine.sandbox.write(".claude/settings.local.json", theirs);
    let stdout = machine.run(&["install", "--project"]).stdout;
    let backup = stdout.split("is kept as ").nth(1).unwrap().lines().next().unwrap();
    assert_eq!(fs::read_to_string(backup).unwrap(), theirs);
    assert_eq!(file.parent().unwrap().read_dir().unwrap().count(), 1);
}
