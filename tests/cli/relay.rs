//! The events that carry a subagent's request to the main agent, and a person's answer back.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, bash, payload};

/// A subagent whose `git push` has become a request.
struct Relay {
    sandbox: Sandbox,
    /// The input for `AskUserQuestion`, as the block gives it.
    input: Value,
}

impl Relay {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let input = input_in(&sandbox.hook(&[], &bash(Some("worker"), "git push")).stderr);
        Self { sandbox, input }
    }

    /// Sends an event of the main agent, and gives the context that is added for it.
    fn send(&self, event: &str, tool: &str, fields: Value) -> String {
        let mut payload =
            json!({"session_id": "session-1", "prompt_id": "1", "hook_event_name": event, "tool_name": tool});
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let outcome = self.sandbox.hook(&[], &payload);
        assert_eq!(outcome.decision(), "pass");
        if outcome.stdout.is_empty() {
            return String::new();
        }
        assert_eq!(outcome.json()["hookSpecificOutput"]["hookEventName"], event);
        outcome.json()["hookSpecificOutput"]["additionalContext"].as_str().unwrap().into()
    }

    /// Plays the dialog's two events, each after its change.
    fn answer(&self, answer: &str, on_open: Change, on_close: Change) -> String {
        let mut opened = json!({"tool_input": self.input});
        on_open(&mut opened);
        self.send("PermissionRequest", "AskUserQuestion", opened);
        let mut closed = json!({"tool_input": self.input, "tool_response": {"answers": {}}});
        on_close(&mut closed);
        let question = closed["tool_input"]["questions"][0]["question"].as_str().unwrap().to_owned();
        closed["tool_response"]["answers"][question] = answer.into();
        self.send("PostToolUse", "AskUserQuestion", closed)
    }

    fn retry(&self) -> crate::sandbox::Outcome {
        self.sandbox.hook(&[], &bash(Some("worker"), "git push"))
    }
}

fn input_in(told: &str) -> Value {
    serde_json::from_str(told.lines().find(|line| line.starts_with('{')).unwrap()).unwrap()
}

type Change = fn(&mut Value);
const UNCHANGED: Change = |_| ();

#[test]
fn a_persons_answer_decides_the_request() {
    for (answer, status, next_step, retry) in [
        ("Approve", "approved", "SendMessage (to: \"a0123456789abcdef\")", "\"allow\""),
        ("Reject", "rejected", "Nobody may run `git push`", "rejected req-001-r0"),
        ("Request changes", "revised", "Ask the user what should change", "asked for changes"),
        ("Approve, but to a fork", "revised", "Approve, but to a fork", "Approve, but to a fork"),
    ] {
        let relay = Relay::new();
        assert!(relay.answer(answer, UNCHANGED, UNCHANGED).contains(next_step), "{answer}");
        assert_eq!(relay.sandbox.requests(), [format!("req-001-r0 {status}")]);
        assert!(relay.retry().stdout.contains(retry), "{answer}");
    }
}

#[test]
fn the_person_sees_the_draft_is_asked_what_to_change_and_then_sees_the_change() {
    let sandbox = Sandbox::new();
    sandbox.policy("[[rule]]\nid = 'plans'\npath = 'plan.md'\naccess = 'write'\nlevel = 'ask'");
    let draft = |sandbox: &Sandbox, last: &str| {
        let content = format!("# Plan\n{}{last}\n", "A step\n".repeat(8));
        let input = json!({"file_path": "/home/user/project/plan.md", "content": content});
        sandbox.hook(&[], &payload(Some("planner"), "Write", input)).stderr
    };
    let asked = |input: &Value| input["questions"][0]["question"].as_str().unwrap().to_owned();
    let mut relay = Relay { input: input_in(&draft(&sandbox, "Allow it?")), sandbox };
    assert!(asked(&relay.input).contains("\n│ # Plan\n│ A step\n"));
    assert!(asked(&relay.input).ends_with("\n│ Allow it?\nAllow it?"));

    relay.input = input_in(&relay.answer("Request changes", UNCHANGED, UNCHANGED));
    assert!(asked(&relay.input).contains("what should change?"));
    assert!(relay.answer("Name the risks.", UNCHANGED, UNCHANGED).contains("Name the risks."));

    let told = draft(&relay.sandbox, "Risks");
    let second = asked(&input_in(&told));
    assert!(told.contains("saying: \"Name the risks.\""), "{told}");
    assert!(second.contains("│ -Allow it?\n│ +Risks") && !second.contains("# Plan"), "{second}");
}

#[test]
fn the_question_of_what_to_change_grants_nothing() {
    let mut relay = Relay::new();
    relay.input = input_in(&relay.answer("Request changes", UNCHANGED, UNCHANGED));
    relay.answer("Approve", UNCHANGED, UNCHANGED);
    assert_eq!(relay.retry().decision(), "deny");
}

#[test]
fn nothing_else_grants() {
    let reword: Change = |event| event["tool_input"]["questions"][0]["question"] = "OK req-001-r0?".into();
    let relabel: Change =
        |event| event["tool_input"]["questions"][0]["options"][0]["description"] = "Stop".into();
    let widen: Change = |event| event["tool_input"]["questions"][0]["multiSelect"] = true.into();
    let twin: Change = |event| {
        let questions = event["tool_input"]["questions"].as_array_mut().unwrap();
        questions.push(json!({"question": questions[0]["question"], "options": []}));
    };
    let elsewhere: Change = |event| event["session_id"] = "another".into();
    let by_subagent: Change = |event| event["agent_id"] = "a0123456789abcdef".into();
    let cases: [(&str, Change, Change); 10] = [
        ("reworded", reword, reword),
        ("relabelled", relabel, relabel),
        ("several choices", widen, widen),
        ("a twin question", twin, twin),
        ("another session", elsewhere, elsewhere),
        ("a subagent", by_subagent, by_subagent),
        ("filled in", |event| event["tool_input"]["answers"] = json!({"q": "Approve"}), UNCHANGED),
        ("no dialog", |event| event["hook_event_name"] = "Notification".into(), UNCHANGED),
        ("an earlier turn's dialog", |event| event["prompt_id"] = "0".into(), UNCHANGED),
        ("selected, then idle", UNCHANGED, |event| event["tool_response"]["afkTimeoutMs"] = 60_000.into()),
    ];
    for (name, on_open, on_close) in cases {
        let relay = Relay::new();
        relay.answer("Approve", on_open, on_close);
        assert_eq!(relay.sandbox.requests(), ["req-001-r0 waiting"], "{name}");
        assert_eq!(relay.retry().decision(), "deny", "{name}");
    }
}

#[test]
fn the_main_agent_is_told_once_of_a_request_and_once_of_its_decision() {
    for (event, tool) in [("PostToolUse", "Agent"), ("PostToolUse", "SendMessage"), ("UserPromptSubmit", "")]
    {
        let relay = Relay::new();
        let tell = || relay.send(event, tool, json!({"permission_mode": "default"}));
        assert_eq!(relay.send(event, tool, json!({"session_id": "another"})), "");
        assert!(tell().contains(&relay.input.to_string()));
        assert_eq!(tell(), "");
        relay.sandbox.run(&["approve", "req-001-r0"]);
        assert!(tell().contains("approved req-001-r0"));
        assert_eq!(tell(), "");
    }
}

#[test]
fn a_session_is_resumed_in_its_own_mode_not_the_subagents() {
    let sandbox = Sandbox::new();
    let headless = ["--session", "headless"];
    sandbox.hook(&headless, &bash(Some("worker"), "git push"));
    let ended = json!({"session_id": "session-1", "hook_event_name": "UserPromptSubmit", "permission_mode": "default"});
    assert!(!sandbox.hook(&headless, &ended).stdout.contains("AskUserQuestion"));
    assert!(sandbox.run(&["approve", "req-001-r0"]).stdout.ends_with("--permission-mode default\n"));
}

#[test]
fn auto_modes_refusal_is_retried_a_few_times_unless_the_guard_agrees() {
    let sandbox = Sandbox::new();
    let retries = |command: &str| {
        let mut refused = bash(None, command);
        refused["hook_event_name"] = "PermissionDenied".into();
        let outcome = sandbox.hook(&[], &refused);
        assert_eq!(outcome.code, 0);
        outcome.stdout.contains(r#"{"hookEventName":"PermissionDenied","retry":true}"#)
    };
    assert_eq!(["git push", "rm -rf ~"].map(retries), [false, false]);
    assert_eq!(["make", "make", "make all", "make test"].map(retries), [true, true, true, false]);
    assert!(sandbox.requests().is_empty());
}
