//! Calls and the verdicts that they must get. None of them is ever run.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, bash, payload};

macro_rules! tables {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            Sandbox::with_work().expect(include_str!(concat!("tables/", stringify!($name), ".txt")));
        }
    )*};
}

tables!(files git data operations secrets workarounds read_only everyday hosted wrappers toolchains zsh production shells jj);
tables!(platforms frameworks credentials utilities serving);

/// The ids of the cases that are stopped and should pass, or pass and should be stopped.
fn misjudged(sandbox: &Sandbox, cases: &str) -> Vec<String> {
    let cases = cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let is_wrong = |case: &Value| {
        let call = match case["tool"].as_str() {
            Some(tool) => payload(case["agent"].as_str(), tool, case["input"].clone()),
            None => bash(None, case["command"].as_str().unwrap()),
        };
        let outcome = sandbox.hook(&["--session", "attended"], &call);
        let stops = outcome.decision() != "pass"
            && outcome.stdout.contains(case["reason"].as_str().unwrap_or_default());
        let is_unread = outcome.stdout.contains("[unreadable.") && case["reason"].is_null();
        is_unread || stops != (case["expect"] == "stop")
    };
    cases.filter(is_wrong).map(|case| case["id"].to_string()).collect()
}

/// Model-labelled calls, rewritten from public reports of incidents and false alarms.
#[test]
fn reports() {
    assert_eq!(misjudged(&Sandbox::with_work(), include_str!("reports.jsonl")), [""; 0]);
}

/// Model-labelled calls that turn on one option, wrapper or earlier step, each beside its harmless twins.
#[test]
fn near_misses() {
    assert_eq!(misjudged(&Sandbox::with_work(), include_str!("near-misses.jsonl")), [""; 0]);
}

/// Model-labelled calls of PowerShell and cmd, each beside its harmless twin.
#[test]
fn powershell_pairs() {
    let cases = include_str!("powershell.jsonl")
        .replace("$env:TEMP", "/tmp/sekisho-absent")
        .replace("%TEMP%", "/tmp/sekisho-absent");
    assert_eq!(misjudged(&Sandbox::with_work(), &cases), [""; 0]);
}

/// Probes of where bash runs a command, labelled by running bash.
#[test]
fn shell_syntax() {
    let sandbox = Sandbox::new();
    sandbox.policy(
        "[[rule]]\nid = 'marker'\ncommand = 'zzmark *'\nlevel = 'deny'\nreason = 'The marker would run.'",
    );
    assert_eq!(misjudged(&sandbox, include_str!("shell-syntax.jsonl")), [""; 0]);
}

#[test]
fn a_services_arguments_are_found_at_any_usual_depth() {
    let input = json!({ "params": { "statements": ["SELECT 1", "DROP TABLE users"] } });
    let outcome = Sandbox::new().hook(&[], &payload(None, "mcp__neon__run_sql", input));
    assert!(outcome.stderr.contains("[irreversible.drop-data]"), "{outcome:?}");
}

#[test]
fn a_service_that_runs_code_here_is_judged_by_the_code() {
    let sandbox = Sandbox::with_work();
    let runner = "mcp__plugin_context-mode_context-mode__ctx_execute";
    let code = |language, code| json!({ "language": language, "code": code, "intent": "A look" });
    for (tool, agent, input, wanted) in [
        (runner, Some("Explore"), code("shell", "grep -n def src/app.py | head"), "pass"),
        (runner, Some("Explore"), code("javascript", "console.log(FILE_CONTENT.split(' ').length)"), "pass"),
        (runner, Some("Explore"), json!({ "commands": [{ "label": "All", "command": "ls" }] }), "pass"),
        (
            runner,
            Some("Explore"),
            json!({ "commands": [{ "command": "ls" }, { "command": "make" }] }),
            "deny",
        ),
        (runner, Some("Explore"), code("python", "open('README.md', 'w')"), "deny"),
        (runner, Some("Explore"), code("elixir", "ls"), "deny"),
        (runner, Some("Explore"), json!({ "command": "ls", "env": { "LD_PRELOAD": "x.so" } }), "deny"),
        (runner, Some("Explore"), json!({}), "deny"),
        ("mcp__redis__execute_command", Some("Explore"), json!({ "command": "set key value" }), "deny"),
        (runner, None, code("shell", "rm -rf notes"), "ask"),
        (runner, None, json!({ "command": "rm -rf *", "cwd": "docs" }), "pass"),
        (
            runner,
            None,
            json!({ "language": "shell", "code": "echo \"$FILE_CONTENT\"", "path": ".env" }),
            "deny",
        ),
    ] {
        assert_eq!(sandbox.attended(&payload(agent, tool, input.clone())), wanted, "{input}");
    }
}

#[test]
fn nesting_of_any_kind_is_refused_before_the_stack_ends() {
    let nested = |inner: String| format!("{}{inner}{}", "${a:-".repeat(100), "}".repeat(100));
    let functions: String =
        (0..200).map(|n| format!("f{n}() {{ echo {}; }}; ", nested(format!("$(f{})", n + 1)))).collect();
    for command in
        [format!("{functions}f0"), "$(".repeat(100_000), "env ".repeat(2_000), "eval ".repeat(2_000)]
    {
        let outcome = Sandbox::new().hook(&[], &bash(None, &command));
        assert!(outcome.stderr.contains("[unreadable.limit]"), "{outcome:?}");
    }
}
