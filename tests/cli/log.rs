//! What the log keeps, what it leaves out, and how it is read.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Sandbox, bash, finish, payload};

const LOG: &str = "~/.local/state/sekisho/log.jsonl";

fn with_history() -> Sandbox {
    let sandbox = Sandbox::new();
    for (agent, command) in
        [(None, "ls"), (None, "git push"), (Some("worker"), "git push a"), (None, "rm -rf ~")]
    {
        sandbox.hook(&["--session", "headless"], &bash(agent, command));
    }
    sandbox.run(&["approve", "req-001-r0"]);
    sandbox.hook(&[], &bash(None, "git push"));
    sandbox
}

fn calls(sandbox: &Sandbox, filter: &str) -> Vec<String> {
    let args: Vec<&str> = ["log", "--json"].into_iter().chain(filter.split_whitespace()).collect();
    let entries = sandbox.run(&args).json();
    entries.as_array().unwrap().iter().map(|entry| entry["call"].as_str().unwrap().into()).collect()
}

#[test]
fn entries_are_filtered() {
    let sandbox = with_history();
    for (filter, expected) in [
        ("", &["git push", "git push a", "rm -rf ~", "git push"][..]),
        ("--agent subagent", &["git push a"]),
        ("--agent work*", &["git push a"]),
        ("--agent main --verdict deny", &["rm -rf ~"]),
        ("--verdict allow", &["git push"]),
        ("--rule catastrophe", &["rm -rf ~"]),
        ("--rule outward.* --since 1h -n 2", &["git push a", "git push"]),
        ("--since 2999-01-01", &[]),
        ("--until 1h", &[]),
    ] {
        assert_eq!(calls(&sandbox, filter), expected, "{filter}");
    }
    assert!(sandbox.run(&["log", "--since", "whenever"]).stderr.contains("give a span"));

    let entry = &sandbox.run(&["log", "--json", "--verdict", "allow"]).json()[0];
    let fields =
        ["host", "project", "actor", "rules", "verdict", "answer", "request"].map(|name| &entry[name]);
    assert_eq!(
        json!(fields),
        json!(["claude", sandbox.project, "main", ["outward.push"], "ask", "allow", "req-001-r0"])
    );
}

#[test]
fn the_summary_counts_by_command() {
    let sandbox = with_history();
    let summary = sandbox.run(&["log", "--summary", "--json"]).json();
    let row = |it: &Value| json!([it["command"], it["stops"], it["approved"], it["quiet"].is_string()]);
    assert_eq!(
        Value::from_iter(summary.as_array().unwrap().iter().map(row)),
        json!([["rm -rf ~", 1, 0, false], ["git push", 1, 1, true], ["git push a", 1, 0, true]])
    );
    assert!(sandbox.run(&["log", "--summary"]).stdout.contains("command = \"git push a\""));
}

#[test]
fn the_lines_that_it_offers_quiet_that_call_and_not_its_neighbour() {
    let read = |file: &str| payload(None, "Read", json!({"file_path": format!("/home/user/project/{file}")}));
    let own = "[[rule]]\nid = 'no-deploy'\ncommand = 'make deploy *'\nlevel = 'deny'\n";
    for (call, neighbour) in [
        (bash(None, "make deploy"), bash(None, "make deploy prod")),
        (bash(None, "git push origin fix"), bash(None, "git push origin other")),
        (bash(None, "sudo pkill -f 'a b'; npm publish"), bash(None, "sudo pkill node")),
        (bash(Some("Explore"), "CI=1 npm test"), bash(Some("Explore"), "npm install")),
        (read(".env"), read("app/.env")),
    ] {
        let sandbox = Sandbox::new();
        sandbox.git("init -q");
        sandbox.write(".env", "A=1");
        sandbox.write("app/.env", "A=1");
        sandbox.policy(own);
        assert_ne!(sandbox.attended(&call), "pass");
        let summary = sandbox.run(&["log", "--summary", "--json"]).json();
        sandbox.policy(&format!("{own}{}", summary[0]["quiet"].as_str().unwrap()));
        assert_eq!(sandbox.attended(&call), "pass", "{summary}");
        assert_ne!(sandbox.attended(&neighbour), "pass", "{summary}");
    }
}

#[test]
fn secrets_and_contents_are_never_stored() {
    let sandbox = Sandbox::new();
    sandbox.policy("on_pass = \"allow\"");
    for call in [
        bash(None, "GITHUB_TOKEN=hunter2 git push https://me:hunter2@example.com/a.git"),
        bash(None, "cat > notes.txt <<EOF\nhunter2\nEOF"),
        payload(None, "Write", json!({"file_path": "/home/user/project/notes.txt", "content": "hunter2"})),
    ] {
        sandbox.hook(&[], &call);
    }
    let log = fs::read_to_string(sandbox.path(LOG)).unwrap();
    assert!(log.lines().count() == 3 && !log.contains("hunter2"), "{log}");
}

#[test]
fn the_log_is_bounded_and_outlives_damage() {
    let sandbox = with_history();
    let entries = fs::read_to_string(sandbox.path(LOG)).unwrap();
    let older = sandbox.write("~/.local/state/sekisho/log.1.jsonl", &entries);
    sandbox.write(LOG, format!("{{\"version\":1,\"time\":\"{}", "cut short ".repeat(450_000)));
    sandbox.hook(&[], &bash(None, "git push b"));
    sandbox.hook(&[], &bash(None, "git push c"));

    assert!(older.metadata().unwrap().len() > 4 << 20);
    assert!(serde_json::from_slice::<Value>(&fs::read(sandbox.path(LOG)).unwrap()).is_ok());
    assert_eq!(calls(&sandbox, ""), ["git push b", "git push c"]);
    assert!(sandbox.run(&["log"]).stderr.contains("1 damaged line"));
}

#[test]
fn colour_is_only_for_those_who_want_it() {
    let sandbox = with_history();
    let force = ("CLICOLOR_FORCE", "1");
    for (vars, expected) in [(&[][..], false), (&[force], true), (&[force, ("NO_COLOR", "1")], false)] {
        let shown = finish(sandbox.program(BINARY).arg("log").envs(vars.iter().copied()), b"").stdout;
        assert_eq!(shown.contains('\u{1b}'), expected, "{vars:?}");
    }
}
