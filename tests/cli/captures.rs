//! Payloads captured from the real hosts, and what each host's spelling means to the guard.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::{Outcome, Sandbox, payload};

fn folder(host: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/captures").join(host)
}

pub fn capture(host: &str, name: &str) -> Value {
    serde_json::from_slice(&fs::read(folder(host).join(name).with_extension("json")).unwrap()).unwrap()
}

pub fn names(host: &str, prefix: &str) -> Vec<String> {
    let files = fs::read_dir(folder(host)).unwrap().map(|entry| entry.unwrap().path());
    let names = files.map(|file| file.file_stem().unwrap().to_str().unwrap().to_owned());
    let names: Vec<_> = names.filter(|name| name.starts_with(prefix)).collect();
    assert!(!names.is_empty(), "no captures of {host} start with {prefix}");
    names
}

/// A captured event gets no output, except that the model hears of `undo` when a session starts.
#[track_caller]
pub fn assert_silent_unless_session_starts(name: &str, outcome: &Outcome) {
    if name.ends_with("session-start") {
        assert!(
            outcome.json()["hookSpecificOutput"]["additionalContext"].to_string().contains("`sekisho undo`"),
            "{outcome:?}"
        );
    } else {
        assert_eq!(outcome.stdout, "", "{name}");
    }
}

fn opencode(sandbox: &Sandbox, agents: &[&str], tool: &str, args: Value) -> Outcome {
    let name = if agents.len() > 1 { "call-bash-subagent-general" } else { "call-bash" };
    let mut payload = capture("opencode", name);
    payload["input"]["tool"] = tool.into();
    payload["output"]["args"] = args;
    payload["message_agent"] = agents[0].into();
    payload["ancestors"] = agents[1..].into();
    sandbox.hook(&["--host", "opencode"], &payload)
}

#[test]
fn of_claude_codes_captures_only_a_plan_agents_writes_are_stopped() {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.txt", "hello");
    sandbox.write(".claude/agents/p.md", "---\nname: p\ndescription: Plans\npermissionMode: plan\n---\n");
    for name in names("claude-code", "") {
        let expected = match name.as_str() {
            name if name.contains("plan-frontmatter") => "deny",
            _ => "pass",
        };
        assert_eq!(sandbox.attended(&capture("claude-code", &name)), expected, "{name}");
    }
}

#[test]
fn captured_news_is_met_with_silence_unless_there_is_something_to_tell() {
    let sandbox = Sandbox::new();
    for name in names("claude-code", "").into_iter().filter(|name| !name.starts_with("pre-")) {
        let said = sandbox.hook(&[], &capture("claude-code", &name)).stdout;
        match name.as_str() {
            "subagent-start" => assert!(said.contains("You are a subagent"), "{said}"),
            "session-start-headless" => assert!(said.contains("`sekisho undo`"), "{said}"),
            "permission-denied-auto" => assert!(said.contains(r#""retry":true"#), "{said}"),
            _ => assert_eq!(said, "", "{name}"),
        }
    }
}

#[test]
fn each_captured_caller_is_told_apart() {
    let sandbox = Sandbox::new();
    sandbox.policy("[[rule]]\nid = 'sub'\ncommand = 'true'\nlevel = 'deny'\nagents = ['subagent']\n");
    for name in names("claude-code", "pre-") {
        let mut payload = capture("claude-code", &name);
        payload["tool_name"] = "Bash".into();
        let is_subagent = name.contains("subagent") || name.contains("in-process");
        let is_reader = ["pre-subagent-explore-bash", "pre-subagent-plan-bash"].contains(&name.as_str());
        for (command, stopped) in [("true", is_subagent), ("touch x", is_reader), ("cat .env", true)] {
            payload["tool_input"] = json!({"command": command});
            assert_eq!(
                sandbox.attended(&payload),
                if stopped { "deny" } else { "pass" },
                "{name}: {command}"
            );
        }
    }
}

#[test]
fn every_tool_is_held_to_a_read_only_agents_limits() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "a");
    let records = "~/.claude/projects/p/s/subagents";
    sandbox.write(&format!("{records}/agent-a1111111111111111.meta.json"), r#"{"agentType":"Plan"}"#);
    sandbox.write(
        &format!("{records}/agent-a2222222222222222.meta.json"),
        r#"{"agentType":"claude","name":"fixer"}"#,
    );
    let edit = json!({"file_path": "/home/user/project/a.txt", "old_string": "a", "new_string": "b"});
    for (tool, input, expected) in [
        ("Read", json!({"file_path": "/home/user/project/a.txt"}), "pass"),
        ("Grep", json!({"pattern": "a"}), "pass"),
        ("Glob", json!({"pattern": "**/*"}), "pass"),
        ("WebFetch", json!({"url": "https://example.com"}), "pass"),
        ("TodoWrite", json!({"todos": []}), "pass"),
        ("mcp__github__list_issues", json!({}), "pass"),
        ("Agent", json!({"subagent_type": "Plan"}), "pass"),
        ("SendMessage", json!({"to": "team-lead"}), "pass"),
        ("SendMessage", json!({"to": "a1111111111111111"}), "pass"),
        ("Write", json!({"file_path": "/home/user/.claude/plans/idea.md", "content": ""}), "pass"),
        ("Write", json!({"file_path": "/home/user/project/idea.md", "content": ""}), "deny"),
        ("Edit", edit.clone(), "deny"),
        ("MultiEdit", json!({"file_path": edit["file_path"], "edits": [edit]}), "deny"),
        ("NotebookEdit", json!({"notebook_path": "/home/user/project/n.ipynb"}), "deny"),
        ("Monitor", json!({"command": "touch b"}), "deny"),
        ("PowerShell", json!({"command": "New-Item b"}), "deny"),
        ("mcp__github__create_issue", json!({}), "deny"),
        ("Agent", json!({}), "deny"),
        ("Task", json!({"subagent_type": "fork"}), "deny"),
        ("Agent", json!({"subagent_type": "Plan", "isolation": "remote"}), "deny"),
        ("SendMessage", json!({"to": "a2222222222222222"}), "deny"),
        ("SendMessage", json!({"to": "a3333333333333333"}), "deny"),
        ("SendMessage", json!({"to": "fixer"}), "deny"),
        ("Workflow", json!({"script": ""}), "deny"),
        ("CronCreate", json!({"prompt": "edit"}), "deny"),
        ("EnterWorktree", json!({}), "deny"),
        ("NotYetInvented", json!({}), "deny"),
    ] {
        let mut call = payload(Some("Explore"), tool, input.clone());
        call["transcript_path"] = "/home/user/.claude/projects/p/s.jsonl".into();
        assert_eq!(sandbox.attended(&call), expected, "{tool} {input}");
        assert_eq!(sandbox.attended(&payload(None, tool, input)), "pass", "the main agent's {tool}");
    }
}

#[test]
fn a_field_of_the_wrong_type_is_refused_by_name() {
    let sandbox = Sandbox::new();
    for (tool, input, cause) in [
        ("Bash", json!({"command": ["ls"]}), "`command` in `tool_input` is a list, not text"),
        ("Bash", json!("ls"), "`tool_input` is text, not an object"),
        ("Read", json!({}), "`file_path` is missing"),
        ("Grep", json!({"path": 1}), "`path` in `tool_input` is a number"),
        ("MultiEdit", json!({"file_path": "a", "edits": [1]}), "an entry of `edits` is a number"),
    ] {
        let outcome = sandbox.hook(&[], &payload(None, tool, input));
        assert!(outcome.code == 2 && outcome.stderr.contains(cause), "{outcome:?}");
    }
    let outcome = opencode(&sandbox, &["build"], "bash", json!({}));
    assert!(outcome.code == 2 && outcome.stderr.contains("`command` is missing"), "{outcome:?}");
}

#[test]
fn of_opencodes_captures_only_the_writes_of_plan_and_explore_are_stopped() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "hello\n");
    sandbox.write("sub/b.txt", "");
    let stopped = ["call-bash-plan", "call-bash-subagent-explore", "call-write-build-spawned-by-plan"];
    for name in names("opencode", "call-") {
        let mut payload = capture("opencode", &name);
        if name.ends_with("spawned-by-plan") {
            payload["ancestors"] = json!(["plan"]);
        }
        let outcome = sandbox.hook(&["--host", "opencode"], &payload);
        assert_eq!(outcome.code, if stopped.contains(&name.as_str()) { 2 } else { 0 }, "{name}: {outcome:?}");
    }
}

#[test]
fn opencodes_tools_meet_the_same_rules() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "KEY=1\n");
    sandbox.write("~/.ssh/id_rsa", "");
    let patch = |body: &str| json!({"patchText": format!("*** Begin Patch\n{body}\n*** End Patch")});
    let task = |prompt: &str| json!({"subagent_type": "general", "prompt": prompt});
    let off = "*** Add File: .claude/settings.json\n+{\"disableAllHooks\":\n+true}";
    for (agents, tool, args, expected) in [
        (&["build"][..], "read", json!({"filePath": ".env"}), 2),
        (&["build"], "grep", json!({"pattern": ".", "path": ".env"}), 2),
        (&["build"], "bash", json!({"command": "cat id_rsa", "workdir": "../.ssh"}), 2),
        (&["build"], "bash", json!({"command": "rm -rf project", "workdir": ".."}), 2),
        (&["build"], "task", task("Summarise @.env."), 2),
        (&["build"], "task", task("Compare @README.md,@~/.ssh/id_rsa"), 2),
        (&["build"], "task", task("Mail ops@.env about `@.env` and @README.md"), 0),
        (&["build"], "apply_patch", patch("*** Add File: a\n+*** Delete File: .env"), 0),
        (&["build"], "apply_patch", patch("*** Add File: a\n+x\n*** Delete File: .env"), 2),
        (
            &["build"],
            "apply_patch",
            patch("*** Update File: a\n*** Move to: .opencode/plugins/sekisho.js"),
            2,
        ),
        (&["build"], "apply_patch", patch(off), 2),
        (&["plan"], "apply_patch", patch("*** Add File: .opencode/plans/a.md\n+x"), 0),
        (&["plan"], "apply_patch", patch("*** Update File: .opencode/plans/a.md\n*** Move to: a.md"), 2),
        (&["plan"], "write", json!({"filePath": "/home/user/.local/share/opencode/plans/a.md"}), 0),
        (&["plan"], "write", json!({"filePath": ".opencode/plans/../../a.md"}), 2),
        (&["plan"], "notes_add_note", json!({}), 2),
        (&["plan"], "notes_list_notes", json!({}), 0),
        (&["plan"], "task", task("Look"), 0),
        (&["plan"], "task", json!({"subagent_type": "build", "task_id": "ses_1"}), 2),
        (&["plan"], "task", json!({"subagent_type": "explore", "task_id": "ses_1"}), 0),
        (&["general", "build", "plan"], "bash", json!({"command": "touch a"}), 2),
        (&["general", "build"], "bash", json!({"command": "touch a"}), 0),
    ] {
        let outcome = opencode(&sandbox, agents, tool, args.clone());
        assert_eq!(outcome.code, expected, "{agents:?} {tool} {args}: {outcome:?}");
    }
}
