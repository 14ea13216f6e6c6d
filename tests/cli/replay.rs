//! Past sessions, judged again.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const SESSION: &str = "~/.claude/projects/-project/session-1";

fn line(sandbox: &Sandbox, agent: Option<&str>, day: u8, command: Value) -> String {
    let call = json!({"type": "tool_use", "id": format!("toolu_{day}"), "name": "Bash", "input": {"command": command}});
    let line = json!({
        "type": "assistant", "message": {"content": [call]}, "agentId": agent, "sessionId": "session-1",
        "cwd": sandbox.project, "timestamp": format!("2026-03-{day:02}T10:00:00.123Z"),
    });
    format!("{line}\n")
}

fn with_transcripts() -> Sandbox {
    let sandbox = Sandbox::new();
    let main = [
        line(&sandbox, None, 1, "touch canary".into()),
        line(&sandbox, None, 2, "TOKEN=hunter2 git push".into()),
        line(&sandbox, None, 3, 7.into()),
        "{\"type\":\"tool_use\", cut sho".into(),
    ];
    sandbox.write(&format!("{SESSION}.jsonl"), main.concat());
    sandbox.write(&format!("{SESSION}-fork.jsonl"), format!("\u{feff}{}", main[1].replace('\n', "\r\n")));
    let subagent = format!("{SESSION}/subagents/agent-a0123456789abcdef");
    sandbox.write(
        &format!("{subagent}.jsonl"),
        line(&sandbox, Some("a0123456789abcdef"), 4, "git push --force".into()),
    );
    sandbox.write(&format!("{subagent}.meta.json"), r#"{"agentType":"worker"}"#);
    sandbox
}

fn stopped(sandbox: &Sandbox, args: &[&str]) -> Value {
    let report = sandbox.run(&[&["replay", "--json"], args].concat()).json();
    report["stopped"]
        .as_array()
        .unwrap()
        .iter()
        .map(|stop| json!([stop["actor"], stop["rules"][0]]))
        .collect()
}

#[test]
fn past_calls_are_judged_and_nothing_is_run_or_written() {
    let sandbox = with_transcripts();
    sandbox.policy("version = 1");
    let both = json!([["main agent", "outward.push"], ["subagent worker", "irreversible.force-push"]]);
    assert_eq!(stopped(&sandbox, &[]), both);
    assert_eq!(stopped(&sandbox, &[sandbox.path(&format!("{SESSION}.jsonl")).to_str().unwrap()]), both);
    assert_eq!(stopped(&sandbox, &["--since", "2026-03-03"]), json!([both[1]]));
    assert_eq!(stopped(&sandbox, &["--rule", "irreversible"]), json!([both[1]]));

    let shown = sandbox.run(&["replay"]);
    for text in ["Of 3 calls in 3 transcripts, 2 (66.7%)", "outward.push", "today's disk", "unreadable: 2"] {
        assert!(shown.stdout.contains(text), "{text}: {shown:?}");
    }
    assert!(!sandbox.run(&["replay", "--rule", "*"]).stdout.contains("hunter2"));
    assert!(!sandbox.path("canary").exists() && !sandbox.path("~/.local").exists());
}

#[test]
fn subagents_calls_in_progress_lines_are_judged_once_and_strange_lines_are_counted() {
    let sandbox = Sandbox::new();
    let task = json!({"type": "tool_use", "id": "toolu_task", "name": "Task", "input": {"subagent_type": "Explore", "prompt": "Look."}});
    let turn = |day, command: &str| line(&sandbox, None, day, command.into()).parse::<Value>().unwrap();
    let progress = |turn: Value| {
        let data = json!({"type": "agent_progress", "agentId": "a1b2c3d", "prompt": "", "message": turn});
        json!({"type": "progress", "data": data, "parentToolUseID": "toolu_task", "cwd": sandbox.project, "sessionId": "session-1"})
    };
    let lines = [
        json!({"type": "assistant", "message": {"content": [task]}, "cwd": sandbox.project}),
        progress(turn(1, "ls")),
        progress(turn(2, "touch canary")),
        progress(turn(2, "touch canary")),
        json!({"type": "progress", "data": {"type": "hook_progress"}}),
        json!({"type": "novelty", "turns": [turn(3, "git push")]}),
    ];
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    sandbox.write(&format!("{SESSION}.jsonl"), format!("{text}\nnot JSON\n"));
    assert_eq!(stopped(&sandbox, &[]), json!([["subagent Explore", "readonly.write"]]));
    let report = sandbox.run(&["replay", "--json"]).json();
    assert_eq!((&report["calls"], &report["unreadable"]), (&json!(3), &json!(2)));
}

#[test]
fn a_policy_can_be_tried_first() {
    let sandbox = with_transcripts();
    let rule = "[[rule]]\nid = \"no-canary\"\ncommand = \"touch canary\"\nlevel = \"deny\"\nreason = \"No.\"";
    sandbox.write("trial.toml", format!("[rules]\n\"outward.*\" = \"pass\"\n{rule}"));
    let expected = json!([["main agent", "no-canary"], ["subagent worker", "irreversible.force-push"]]);
    assert_eq!(stopped(&sandbox, &["--policy", "trial.toml"]), expected);
}

#[test]
fn what_is_missing_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("broken.toml", "[rules");
    for (args, named) in [
        (&["replay"][..], ".claude/projects"),
        (&["replay", "gone.jsonl"], "gone.jsonl"),
        (&["replay", "--policy", "broken.toml"], "broken.toml"),
    ] {
        let outcome = sandbox.run(args);
        assert!(outcome.code == 2 && outcome.stderr.contains(named), "{outcome:?}");
    }
}
