//! `sekisho doctor` finds each fault that it knows.

use std::fs;

use serde_json::{Value, json};

use crate::machine::{Machine, PLUGIN, SETTINGS};
use crate::sandbox::{BINARY, Outcome, finish};

/// The ids of the problems, each of which must come with a fix.
fn problems(outcome: &Outcome) -> Vec<String> {
    let report = outcome.json();
    let checks = report["checks"].as_array().unwrap().iter();
    let found: Vec<_> = checks.filter(|check| check["status"] == "problem").collect();
    assert!(found.iter().all(|check| check["fix"].is_string()), "{report}");
    assert_eq!(
        (outcome.code, &report["protected"]),
        (i32::from(!found.is_empty()), &json!(found.is_empty()))
    );
    found.iter().map(|check| check["id"].as_str().unwrap().into()).collect()
}

fn set(machine: &Machine, pointer: &str, value: Value) {
    let mut settings = machine.json(SETTINGS);
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    let object = settings.pointer_mut(parent).unwrap().as_object_mut().unwrap();
    if value.is_null() {
        object.remove(key)
    } else {
        object.insert(key.into(), value)
    };
    machine.sandbox.write(SETTINGS, settings.to_string());
}

fn handler(machine: &Machine, key: &str, value: Value) {
    set(machine, &format!("/hooks/PreToolUse/0/hooks/0/{key}"), value);
}

fn write(machine: &Machine, path: &str, text: &str) {
    machine.sandbox.write(path, text);
}

/// Installs this repository as a Claude Code plugin.
fn add_plugin(machine: &Machine) {
    let list = json!({"plugins": {"sekisho@sekisho": [{"installPath": env!("CARGO_MANIFEST_DIR")}]}});
    write(machine, "~/.claude/plugins/installed_plugins.json", &list.to_string());
    set(machine, "/enabledPlugins", json!({"sekisho@sekisho": true}));
    machine.script("~/bin/sekisho", &format!("exec '{BINARY}' \"$@\""));
}

fn share(machine: &Machine) {
    machine.run(&["install", "--project", "--shared", "--host", "claude"]);
}

/// Does what a problem's fix says, by its words alone. `sound` is the user's settings before the fault.
fn follow(machine: &Machine, check: &Value, sound: &str) {
    let [message, fix] = ["message", "fix"].map(|key| check[key].as_str().unwrap());
    let file_in = |text: &str| {
        let path = text.split([' ', ':']).find(|word| word.starts_with('/'));
        path.unwrap_or_else(|| panic!("no file is named in: {text}")).to_owned()
    };
    let without = |file: &str, pointer: &str| {
        let (mut settings, (parent, key)) = (machine.json(file), pointer.rsplit_once('/').unwrap());
        settings.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(key).unwrap();
        write(machine, file, &settings.to_string());
    };
    for step in fix.split(", ").take_while(|step| !step.starts_with("or ")) {
        let step = step.trim_start_matches("and ").trim_start_matches("then ").trim_start_matches("run ");
        let quoted = step.split('`').nth(1).unwrap_or_default();
        match Vec::from_iter(step.trim_matches('`').split(' '))[..] {
            ["sekisho", ref args @ ..] => assert_eq!(machine.run(args).code, 0, "{step}"),
            ["claude", "update"] => machine.claude("2.1.358"),
            ["claude", "plugin", "disable", id] => {
                set(machine, &format!("/enabledPlugins/{id}"), json!(false))
            }
            ["copy", from, "to", to] => drop(machine.script(to, &format!("exec '{from}' \"$@\""))),
            ["delete", file] => fs::remove_file(file).unwrap(),
            ["remove", "the", "entries", .., file] => without(file, "/hooks"),
            ["remove", _, "from", "that", "file"] => {
                without(&file_in(message), &format!("/{}", quoted.replace('.', "/")))
            }
            ["remove", _, "from", "`env`", ..] => without(&file_in(message), &format!("/env/{quoted}")),
            ["fix" | "mend", ..] => {
                let file = file_in(message);
                write(machine, &file, if machine.sandbox.path(SETTINGS) == *file { sound } else { "" });
            }
            ["read" | "see" | "try", ..] => {}
            _ => panic!("cannot follow: {step}"),
        }
    }
}

#[test]
fn a_fresh_installation_is_healthy_and_the_check_leaves_no_trace() {
    let machine = Machine::installed();
    let outcome = machine.run(&["doctor"]);
    assert!(outcome.code == 0 && outcome.stdout.matches("denies `rm -rf /`").count() == 2, "{outcome:?}");
    assert!(!machine.sandbox.path("~/.local/state").exists());
}

#[test]
fn each_planted_fault_is_found_and_its_advice_ends_in_a_clean_report() {
    type Fault = fn(&Machine);
    let faults: &[(&[&str], Fault)] = &[
        (&["unregistered"], |it| write(it, SETTINGS, "{}")),
        (&["unregistered"], |it| fs::remove_file(it.sandbox.path(PLUGIN)).unwrap()),
        (&["binary-missing"], |it| handler(it, "command", json!("/gone/sekisho"))),
        (&["binary-missing"], |it| {
            let binary = fs::canonicalize(BINARY).unwrap();
            write(it, PLUGIN, &it.read(PLUGIN).replace(binary.to_str().unwrap(), "/gone/sekisho"));
        }),
        (&["binary-stale"], |it| {
            let old = format!("[ \"$1\" = hook ] && exec '{BINARY}' hook; echo sekisho 0.0.1");
            handler(it, "command", json!(it.script("~/old/sekisho", &old)));
        }),
        (&["probe"], |it| {
            let mute = format!("[ \"$1\" = hook ] || exec '{BINARY}' --version");
            handler(it, "command", json!(it.script("~/mute/sekisho", &mute)));
        }),
        (&["settings-void", "unregistered"], |it| {
            write(it, SETTINGS, &format!("// mine\n{}", it.read(SETTINGS)))
        }),
        (&["settings-void"], |it| handler(it, "timeout", json!("5"))),
        (&["settings-void"], |it| write(it, ".claude/settings.json", r#"{"env": []}"#)),
        (&["hooks-off"], |it| set(it, "/disableAllHooks", json!(true))),
        (&["hooks-off"], |it| write(it, ".claude/settings.local.json", r#"{"disableAllHooks": true}"#)),
        (&["hooks-off"], |it| write(it, ".claude/settings.json", r#"{"env": {"CLAUDE_CODE_SIMPLE": "1"}}"#)),
        (&["env-moved"], |it| write(it, ".claude/settings.json", r#"{"env": {"XDG_STATE_HOME": "/tmp"}}"#)),
        (&["double"], |it| write(it, ".claude/settings.local.json", &it.read(SETTINGS))),
        (&["double"], |it| write(it, ".opencode/plugin/sekisho.js", &it.read(PLUGIN))),
        (&["double"], add_plugin),
        (&["narrow"], |it| set(it, "/hooks/PreToolUse/0/matcher", json!("Bash"))),
        (&["fails-open"], |it| handler(it, "onFailure", Value::Null)),
        (&["fails-open"], |it| handler(it, "async", json!(true))),
        (&["host-old"], |it| it.claude("2.1.206")),
        (&["outdated"], |it| set(it, "/hooks/PreSkillShellCommand", Value::Null)),
        (&["outdated"], |it| write(it, PLUGIN, &(it.read(PLUGIN) + "export const VERSION = 1;\n"))),
        (&["hooks-off"], |it| {
            write(it, "~/.claude/remote-settings.json", r#"{"allowManagedHooksOnly": true}"#)
        }),
        (&["outdated"], |it| {
            it.script("~/bin/sekisho", &format!("exec '{BINARY}' \"$@\""));
            handler(it, "command", json!("~/bin/sekisho"));
        }),
        (&["double"], |it| {
            let group = it.json(SETTINGS)["hooks"]["PreToolUse"][0].take();
            set(it, "/hooks/PreToolUse", json!([group, group]));
        }),
        (&["double"], |it| write(it, ".claude/settings.json", &it.read(SETTINGS))),
        (&["double"], |it| write(it, "~/.opencode/plugin/sekisho.js", &it.read(PLUGIN))),
        (&["outdated"], |it| set(it, "/hooks/PostToolUse/0/matcher", json!("Agent"))),
        (&["outdated"], |it| set(it, "/hooks/PostToolUse/0/hooks/0/command", json!("/gone/sekisho"))),
        (&["binary-in-project", "double"], |it| {
            let own = json!(fs::canonicalize(BINARY).unwrap()).to_string();
            let theirs = json!(it.script("tools/sekisho", "exit 0")).to_string();
            write(it, ".claude/settings.json", &it.read(SETTINGS).replace(&own, &theirs));
        }),
        (&["binary-missing"], share),
        (&["binary-stale"], |it| {
            share(it);
            it.script(
                "~/bin/sekisho",
                &format!("[ \"$1\" = hook ] && exec '{BINARY}' hook; echo sekisho 0.0.1"),
            );
        }),
        (&["outdated", "binary-missing"], |it| {
            share(it);
            write(it, ".claude/settings.json", &it.read(".claude/settings.json").replace("exec $0", "true"));
        }),
        (&["policy-broken"], |it| it.sandbox.policy("on_pas = 'silent'")),
        (&["policy-untrusted"], |it| {
            write(it, ".sekisho.toml", "[rules]\n'outward.*' = 'pass'");
            it.run(&["trust"]);
            write(it, ".sekisho.toml", "[rules]\n'outward.push' = 'pass'");
        }),
    ];
    for (row, (expected, plant)) in faults.iter().enumerate() {
        let machine = Machine::installed();
        let sound = machine.read(SETTINGS);
        plant(&machine);
        let outcome = machine.run(&["doctor", "--json"]);
        assert_eq!(problems(&outcome), *expected, "row {row}: {}", outcome.stdout);
        let report = outcome.json();
        for check in report["checks"].as_array().unwrap().iter().filter(|it| it["status"] == "problem") {
            follow(&machine, check, &sound);
        }
        let after = machine.run(&["doctor"]);
        assert_eq!(after.code, 0, "row {row}: after the advice in {report}\n{}", after.stdout);
    }
}

#[test]
fn variables_that_switch_hooks_off_are_found() {
    let machine = Machine::installed();
    for name in ["CLAUDE_CODE_SIMPLE", "OPENCODE_PURE"] {
        let outcome = finish(machine.command(&["doctor", "--json"]).env(name, "1"), b"");
        assert_eq!(problems(&outcome), ["hooks-off"], "{name}");
    }
}

#[test]
fn the_plugin_needs_a_host_that_blocks_when_it_fails() {
    for (version, expected) in [("2.1.295", &[][..]), ("2.1.294", &["host-old"])] {
        let machine = Machine::bare();
        machine.claude(version);
        write(&machine, SETTINGS, "{}");
        add_plugin(&machine);
        assert_eq!(problems(&machine.run(&["doctor", "--json"])), expected, "{version}");
    }
}

#[test]
fn a_host_of_unknown_age_is_only_a_warning() {
    let machine = Machine::installed();
    fs::remove_file(machine.sandbox.path("~/bin/claude")).unwrap();
    machine.run(&["install"]);
    let outcome = machine.run(&["doctor"]);
    assert!(outcome.code == 0 && outcome.stdout.contains("warning  `claude --version`"), "{outcome:?}");
}

#[test]
fn a_machine_without_hosts_is_not_protected() {
    assert_eq!(problems(&Machine::bare().run(&["doctor", "--json"])), ["unregistered"]);
}

#[test]
fn nothing_that_came_with_a_repository_is_run() {
    let machine = Machine::with_hosts();
    machine.script("tools/sekisho", ": > ran");
    let commands = ["./tools/sekisho hook".into(), format!("'{BINARY}' hook $(: > ran)")];
    let handlers = commands.map(|command: String| json!({"type": "command", "command": command}));
    write(
        &machine,
        ".claude/settings.json",
        &json!({"hooks": {"PreToolUse": [{"hooks": handlers}]}}).to_string(),
    );
    assert!(problems(&machine.run(&["doctor", "--json"])).contains(&"binary-in-project".into()));
    assert!(!machine.sandbox.path("ran").exists());
}

#[test]
fn a_state_in_which_approvals_fail_is_a_warning() {
    for damaged in ["~/.local/state/sekisho", "~/.local/state/sekisho/approvals.json"] {
        let machine = Machine::with_hosts();
        machine.run(&["install"]);
        let _ = fs::remove_dir_all(machine.sandbox.path("~/.local/state/sekisho"));
        write(&machine, damaged, "damaged");
        let outcome = machine.run(&["doctor"]);
        assert!(outcome.code == 0 && outcome.stdout.contains("approvals do not work"), "{outcome:?}");
    }
}

#[test]
fn an_administrator_who_allows_only_plugins_hooks_turns_the_users_off() {
    let machine = Machine::installed();
    write(&machine, "~/.claude/remote-settings.json", r#"{"strictPluginOnlyCustomization": ["hooks"]}"#);
    assert_eq!(problems(&machine.run(&["doctor", "--json"])), ["hooks-off"]);
}

#[test]
fn it_notes_whether_each_hosts_own_sandbox_is_on() {
    const OFF: &str = "so a program can destroy files outside the project, where sekisho keeps no copy";
    for (host, file, text, expected) in [
        (
            "claude",
            ".claude/settings.json",
            "{}",
            format!("its own sandbox is off (`sandbox.enabled`), {OFF}"),
        ),
        (
            "claude",
            ".claude/settings.json",
            r#"{"sandbox": {"enabled": true}}"#,
            "its own sandbox is on".into(),
        ),
        ("codex", "~/.codex/config.toml", "", "its own sandbox is on".into()),
        (
            "codex",
            "~/.codex/config.toml",
            "sandbox_mode = 'danger-full-access'",
            format!("its own sandbox is off (`sandbox_mode`), {OFF}"),
        ),
        (
            "droid",
            "~/.factory/settings.json",
            r#"{"sandbox": {"enabled": true}}"#,
            "its own sandbox is on".into(),
        ),
        (
            "pi",
            "~/.pi/agent/settings.json",
            "{}",
            format!("it has no sandbox that works with the guard, {OFF}"),
        ),
    ] {
        let machine = Machine::with_hosts();
        write(&machine, file, text);
        let report = machine.run(&["doctor", "--host", host, "--json"]).json();
        let note =
            report["checks"].as_array().unwrap().iter().find(|check| check["id"] == "sandbox").unwrap();
        assert_eq!([&note["status"], &note["message"]], ["ok", &expected]);
    }
}
