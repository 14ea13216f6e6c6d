//! One registration for a whole team, or for a whole machine.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::machine::{Machine, SETTINGS};
use crate::sandbox::{BINARY, Outcome, bash, finish};

const SHARED: &str = ".claude/settings.json";

/// Runs a registered command as a host does, with none of the home on the `PATH`.
fn fire(machine: &Machine, handler: &Value, payload: &Value) -> Outcome {
    let payload = payload.to_string().replace("/home/user", machine.sandbox.home.to_str().unwrap());
    let mut process = machine.sandbox.program("/bin/sh");
    match handler["args"].as_array() {
        Some(args) => {
            process =
                machine.sandbox.program(handler["exec"].as_str().or(handler["command"].as_str()).unwrap());
            process.args(args.iter().filter_map(Value::as_str))
        }
        None => process.args(["-c", handler["command"].as_str().unwrap()]),
    };
    finish(process.env("PATH", "/usr/bin:/bin"), payload.as_bytes())
}

fn handler(machine: &Machine, file: &str, event: &str) -> Value {
    let item = machine.json(file)["hooks"][event][0].take();
    item["hooks"].get(0).unwrap_or(&item).clone()
}

fn put_binary(machine: &Machine, folder: &str) {
    fs::create_dir_all(machine.sandbox.path(folder)).unwrap();
    symlink(BINARY, machine.sandbox.path(folder).join("sekisho")).unwrap();
}

#[test]
fn a_committed_registration_works_on_a_teammates_machine() {
    let shell = |tool: &str, key: &str| json!({"tool_name": tool, "tool_input": {key: "rm -rf /"}});
    for (host, file, gate, after, payload) in [
        ("claude", SHARED, "PreToolUse", "PostToolUse", shell("Bash", "command")),
        ("cursor", ".cursor/hooks.json", "preToolUse", "postToolUse", shell("Shell", "command")),
    ] {
        let (lead, teammate) = (Machine::with_hosts(), Machine::with_hosts());
        assert_eq!(lead.run(&["install", "--project", "--shared", "--host", host]).code, 0);
        let text = lead.read(file);
        assert!(!text.contains(BINARY) && !text.contains(lead.sandbox.home.to_str().unwrap()), "{text}");
        teammate.sandbox.write(file, &text);

        let missing = fire(&teammate, &handler(&teammate, file, gate), &payload);
        assert!(missing.json().to_string().contains("run ./install.sh"), "{missing:?}");
        let news = fire(&teammate, &handler(&teammate, file, after), &json!({}));
        assert_eq!((news.code, news.stdout.as_str()), (0, ""));

        put_binary(&teammate, "~/.cargo/bin");
        let denied = fire(&teammate, &handler(&teammate, file, gate), &payload);
        assert!(denied.code == missing.code && denied.stdout.contains("catastrophe.delete"), "{denied:?}");
        let again = teammate.run(&["install", "--project", "--shared", "--host", host]);
        assert!(again.stdout.contains("already registered"), "{again:?}");
        teammate.run(&["uninstall", "--project", "--shared"]);
        assert!(!teammate.has(file) || !teammate.read(file).contains("sekisho"));
    }
}

#[test]
fn beside_a_personal_registration_it_is_healthy_and_asks_once() {
    let machine = Machine::installed();
    put_binary(&machine, "~/.local/bin");
    assert_eq!(machine.run(&["install", "--project", "--shared"]).stderr, "");
    // A host that only teammates have is not checked.
    machine.sandbox.write(".cursor/hooks.json", machine.read(SHARED).replace("PreToolUse", "preToolUse"));
    let report = machine.run(&["doctor"]);
    assert!(report.code == 0 && report.stdout.matches("denies `rm -rf /`").count() == 4, "{report:?}");

    let both = |id: &str| {
        let mut call = bash(Some("general-purpose"), "npm publish");
        call["tool_use_id"] = id.into();
        [SETTINGS, SHARED]
            .map(|file| fire(&machine, &handler(&machine, file, "PreToolUse"), &call).decision())
    };
    assert_eq!(both("first"), ["deny", "deny"]);
    assert_eq!(machine.sandbox.requests().len(), 1);
    assert_eq!(machine.run(&["log", "--json"]).json().as_array().unwrap().len(), 1);
    assert_eq!(machine.run(&["approve", "req-001-r0"]).code, 0);
    assert_eq!([both("second"), both("third")], [["allow", "allow"], ["deny", "deny"]]);
}

#[test]
fn only_the_shared_flag_changes_the_teams_files_and_no_agent_does() {
    let machine = Machine::with_hosts();
    fs::create_dir(machine.sandbox.path("~/.cursor")).unwrap();
    machine.run(&["install", "--project", "--shared"]);
    let files = [SHARED, ".cursor/hooks.json", ".opencode/plugins/sekisho.js"];
    let committed = files.map(|file| machine.read(file));
    for verb in ["install", "uninstall"] {
        assert!(machine.run(&[verb, "--project"]).stdout.contains("is your team's"));
        assert_eq!(files.map(|file| machine.read(file)), committed);
    }
    for file in files {
        assert_eq!(machine.sandbox.attended(&bash(None, &format!("rm {file}"))), "deny", "{file}");
    }
}

#[test]
fn the_machine_wide_registration_is_printed_until_it_is_to_be_written() {
    let machine = Machine::with_hosts();
    fs::create_dir(machine.sandbox.path("~/.cursor")).unwrap();
    let run = |more: &[&str]| machine.run(&[more, &["--managed", "--root", "image"]].concat());
    let printed = run(&["install", "--host", "claude"]);
    assert!(!machine.has("image"));
    assert_eq!(
        fire(&machine, &printed.json()["hooks"]["PreToolUse"][0]["hooks"][0], &bash(None, "rm -rf /")).code,
        2
    );

    let written = run(&["install", "--write"]);
    assert!(written.code == 0 && written.stderr.contains("OpenCode"), "{written:?}");
    let files =
        Vec::from_iter(written.stdout.lines().filter_map(|line| Some(line.split_once("registered in ")?.1)));
    assert!(files.len() == 2 && files.iter().all(|file| file.starts_with("image/")), "{written:?}");
    assert_eq!(machine.json(files[0]), printed.json());
    for file in &files {
        assert_eq!(machine.sandbox.path(file).metadata().unwrap().permissions().mode() & 0o777, 0o644);
    }
    assert!(!machine.has(SETTINGS));
    assert_eq!(run(&["install", "--write", "--host", "opencode"]).code, 2);
    assert_eq!(run(&["uninstall"]).code, 0);
    assert!(files.iter().all(|file| !machine.read(file).contains("sekisho")));
}
