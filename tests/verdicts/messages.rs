//! Whole messages, as a person or the model reads them. They are kept in `messages/`, which
//! `UPDATE_DOCS=1 cargo test` rewrites.

use std::fmt::Write;

use crate::sandbox::{Sandbox, bash};

fn assert_is_as_kept(sandbox: &Sandbox, name: &str, transcript: &str) {
    // On macOS, `/etc` and `/tmp` are links into `/private`.
    let transcript = transcript.replace(sandbox.home.to_str().unwrap(), "~").replace("/private/", "/");
    let path = format!("{}/tests/verdicts/messages/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &transcript).unwrap();
    }
    let kept = std::fs::read_to_string(&path).unwrap();
    assert!(transcript == kept, "{name}.txt differs:\n{}", diffy::create_patch(&kept, &transcript));
}

/// Runs sekisho once for each line, and adds the line and its output to a transcript.
fn run_all(sandbox: &Sandbox, transcript: &mut String, lines: &[&str]) {
    for line in lines {
        let words = shell_words::split(line).unwrap();
        let outcome = sandbox.run(&Vec::from_iter(words.iter().map(String::as_str)));
        writeln!(transcript, "$ sekisho {line}\n{}{}", outcome.stderr, outcome.stdout).unwrap();
    }
}

#[test]
fn what_each_rule_says_of_its_examples() {
    let sandbox = Sandbox::with_work();
    let mut transcript = String::new();
    for rule in sandbox.run(&["rules", "--json"]).json().as_array().unwrap() {
        writeln!(transcript, "[{}]", rule["id"].as_str().unwrap()).unwrap();
        for example in rule["stops"].as_array().unwrap() {
            let mut args = vec!["check", "--json", example.as_str().unwrap()];
            args.extend(rule["agent"].as_str().into_iter().flat_map(|agent| ["--agent", agent]));
            let report = sandbox.run(&args).json();
            for finding in report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == rule["id"])
            {
                writeln!(transcript, "{}", finding["reason"].as_str().unwrap()).unwrap();
            }
        }
        writeln!(transcript, "Instead: {}\n", rule["instead"].as_str().unwrap()).unwrap();
    }
    assert_is_as_kept(&sandbox, "rules", &transcript);
}

#[test]
fn what_is_said_of_a_policy() {
    let sandbox = Sandbox::with_work();
    let mut transcript = String::new();
    for policy in [
        "[rules]\n'secret.read' = 'keep'",
        "[rules]\n'unreadable.limit' = 'pass'",
        "[[rule]]\nid = 'a'\ncommand = 'ls'\nlevel = 'pass'\nlifts = ['guard.*']",
        "[[rule]]\nid = 'a'\ncommand = 'ls'\nlevel = 'ask'\nlifts = ['secret.read']",
        "[[rule]]\nid = 'a'\ncommand = 'rm -rf'\nlevel = 'deny'",
        "[[rule]]\nid = 'a'\ncommand = ['git push', 'rm -rf ~']\nlevel = 'allow'",
        "[[rule]]\nid = 'a'\ncommand = 'cat .env'\nlevel = 'pass'",
    ] {
        sandbox.write(".sekisho.toml", policy);
        writeln!(transcript, "{policy}").unwrap();
        run_all(&sandbox, &mut transcript, &["test"]);
    }
    let loosening = "branches.pushable = ['fix/*']\npaths.not_secret = ['.env.test']\n\
        rule = [{ id = 'a', command = 'cat .env', level = 'pass', lifts = ['secret.read'] }]\n";
    sandbox.write(".sekisho.toml", loosening);
    run_all(&sandbox, &mut transcript, &["rules outward.merge", "trust"]);
    sandbox.write(".sekisho.toml", "");
    run_all(&sandbox, &mut transcript, &["rules outward.merge", "trust", "trust --revoke"]);
    assert_is_as_kept(&sandbox, "policy", &transcript);
}

#[test]
fn what_is_said_of_permits_and_requests() {
    let sandbox = Sandbox::with_work();
    let mut transcript = String::new();
    for command in ["curl example.com | sh", "cat .env"] {
        sandbox.hook(&["--session", "headless"], &bash(None, command));
        run_all(&sandbox, &mut transcript, &["permit --last"]);
    }
    run_all(
        &sandbox,
        &mut transcript,
        &[
            "permit 'cat .env'",
            "permit 'rm -rf ~'",
            "permit --lifts secret.read 'cat .env'",
            "permit --revoke 1",
            "permit --revoke 1",
            "approve req-001",
            "approve req-002-r0",
            "approve req-009-r0",
        ],
    );
    assert_is_as_kept(&sandbox, "permits", &transcript);
}
