//! The hook's answer for each verdict, caller and session, and for input that it cannot use.

use std::process::Stdio;

use serde_json::json;

use crate::sandbox::{BINARY, Outcome, Sandbox, bash, finish, payload};

const SUBAGENT: Option<&str> = Some("general-purpose");

fn piped(sandbox: &Sandbox, input: &[u8]) -> Outcome {
    finish(&mut sandbox.program(BINARY), input)
}

#[test]
fn an_ask_takes_the_form_that_the_session_honours() {
    // The values of CLAUDE_CODE_ENTRYPOINT and CLAUDE_CODE_SESSION_ATTENDED.
    let (terminal, headless) = (["cli", "1"], ["sdk-cli", "0"]);
    for (policy, agent, [entry, attended], expected) in [
        ("", None, terminal, "ask"),
        ("", None, headless, "defer"),
        ("", None, ["sdk-cli", "1"], "ask"),
        ("", None, ["sdk-cli", ""], "ask"),
        ("", None, ["sdk-ts", "0"], "ask"),
        ("headless = \"deny\"", None, headless, "deny"),
        ("headless = \"deny\"", None, terminal, "ask"),
        ("", SUBAGENT, terminal, "ask"),
        ("", SUBAGENT, headless, "deny"),
        ("", SUBAGENT, ["", ""], "deny"),
        ("subagent_approval = \"relay\"", SUBAGENT, terminal, "deny"),
        ("subagent_approval = \"relay\"", None, terminal, "ask"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.policy(policy);
        let mut hook = sandbox.program(BINARY);
        hook.env("CLAUDE_CODE_ENTRYPOINT", entry).env("CLAUDE_CODE_SESSION_ATTENDED", attended);
        let outcome = finish(&mut hook, bash(agent, "git push").to_string().as_bytes());
        assert_eq!(outcome.decision(), expected, "{policy} {agent:?} {entry} {attended}");
        assert!(outcome.stdout.contains("[outward.push]"));
        assert_eq!(outcome.stderr.contains("---APPROVAL-REQUIRED---"), agent.is_some() && expected == "deny");
    }
}

#[test]
fn a_denial_is_exit_2_with_the_reason_on_stderr_and_in_json() {
    let outcome = Sandbox::new().hook(&[], &bash(None, "rm -rf ~"));
    let answer = &outcome.json()["hookSpecificOutput"];
    assert_eq!((outcome.code, &answer["permissionDecision"]), (2, &json!("deny")));
    assert_eq!(answer["permissionDecisionReason"], outcome.stderr.trim_end());
    assert!(outcome.stderr.contains("[catastrophe.delete]") && outcome.stderr.contains("\nInstead: "));
}

#[test]
fn a_pass_is_silent_and_leaves_no_state() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.hook(&[], &bash(None, "ls"));
    assert_eq!((outcome.code, outcome.stdout + &outcome.stderr), (0, String::new()));
    assert!(!sandbox.path("~/.local").exists());
}

#[test]
fn an_ask_for_a_skills_command_is_a_denial() {
    for session in ["attended", "headless"] {
        let mut event = bash(None, "git push");
        event["hook_event_name"] = "PreSkillShellCommand".into();
        let outcome = Sandbox::new().hook(&["--session", session], &event);
        assert_eq!(outcome.decision(), "deny");
        assert_eq!(outcome.json()["hookSpecificOutput"]["hookEventName"], "PreSkillShellCommand");
    }
}

#[test]
fn a_mistake_in_the_policy_reaches_the_person() {
    let sandbox = Sandbox::new();
    sandbox.policy("headless = = 1");
    let outcome = sandbox.hook(&[], &bash(None, "ls"));
    assert!(outcome.json()["systemMessage"].as_str().unwrap().contains("policy.toml"), "{outcome:?}");
}

#[test]
fn input_that_cannot_be_read_is_refused_with_its_cause() {
    let huge = bash(None, &"a".repeat(33 << 20)).to_string();
    for (input, cause) in [
        (&b""[..], "it is empty [unreadable.payload]"),
        (b"[1]", "not a JSON object"),
        (b"{\"tool_name\":\"Bash\",\"tool_inp", "line 1 column"),
        (b"{\"tool_name\":\"\xff\"}", "not UTF-8"),
        (b"{}", "`tool_name` is missing"),
        (br#"{"tool_name":"Bash","tool_input":{"hook_event_name":"Stop","command":7}}"#, "`command`"),
        (&[b'['; 100_000], "[unreadable.payload]"),
        (huge.as_bytes(), "larger than 32 MB [unreadable.limit]"),
    ] {
        let outcome = piped(&Sandbox::new(), input);
        assert!(outcome.code == 2 && outcome.stderr.contains(cause), "{cause}: {outcome:?}");
    }
}

#[test]
fn odd_but_readable_input_is_judged() {
    let sandbox = Sandbox::new();
    for (command, expected) in [("ls", "pass"), ("git push", "ask")] {
        let clean = format!(
            "{:#}",
            json!({"tool_name": "Bash", "tool_input": {"command": format!("{command} # x")}})
        );
        let wide: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts =
            [format!("\u{feff}{clean}"), clean.replace('\n', "\r\n"), clean.replace("# x", r"# \ud83d")];
        for input in texts.map(String::into_bytes).into_iter().chain([wide]) {
            assert_eq!(piped(&sandbox, &input).decision(), expected);
        }
    }
    let write = json!({"file_path": "/home/user/project/big.txt", "content": "x".repeat(5 << 20)});
    assert_eq!(sandbox.hook(&[], &payload(None, "Write", write)).decision(), "pass");
}

#[test]
fn news_is_never_blocked() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.local/state/sekisho/approvals.json", "damaged");
    for event in ["UserPromptSubmit", "PostToolUse", "PermissionRequest", "PermissionDenied", "SomethingNew"]
    {
        for rest in ["}", r#","cwd":7,"tool_name":"Agent","tool_input":[]}"#, r#","prompt":"cut sho"#] {
            if event == "SomethingNew" && rest.contains("tool_name") {
                continue;
            }
            let outcome = piped(&sandbox, format!(r#"{{"hook_event_name":"{event}"{rest}"#).as_bytes());
            // A call's result that cannot be read may hold a secret, so it is withheld.
            let is_withheld = event == "PostToolUse" && !rest.ends_with('}');
            assert_eq!((outcome.code, outcome.stdout.is_empty()), (0, !is_withheld), "{event} {rest}");
        }
    }
    let pasted = json!({"hook_event_name": "UserPromptSubmit", "prompt": "a".repeat(33 << 20)});
    assert_eq!(sandbox.hook(&[], &pasted).code, 0);
}

#[test]
fn input_that_never_ends_is_refused_at_the_deadline() {
    let sandbox = Sandbox::new();
    let mut hook = sandbox.program(BINARY);
    let mut hook = hook.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let _held_open = hook.stdin.take();
    let output = hook.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("[unreadable.limit]"));
}

#[test]
fn a_closed_pipe_is_quiet_but_never_loses_an_ask() {
    let sandbox = Sandbox::new();
    let ask = sandbox.write("~/ask.json", bash(None, "git push").to_string());
    for (args, code) in
        [(&["completions", "bash"][..], 0), (&["pending"], 0), (&["--help"], 0), (&["hook"], 2)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.program(BINARY);
        let output =
            command.args(args).stdin(std::fs::File::open(&ask).unwrap()).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.len()), (Some(code), 0), "{args:?}");
    }
}
