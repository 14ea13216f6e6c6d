//! The same calls in every host's dialect, with the same outcomes. A new host is one more row in `DIALECTS`.

use std::fs;

use serde_json::{Value, json};

use crate::machine::Machine;
use crate::sandbox::{BINARY, Outcome, Sandbox, finish};

/// In a row's JSON, `$1` is the command or the path, `$2` the text to write, `$ID` the call's id,
/// `$PATCH` a patch that writes it, and `/home/user/project` the project.
struct Dialect {
    /// Its name in the log.
    host: &'static str,
    /// The arguments of `sekisho hook` in each registration that brings its calls.
    through: &'static [&'static str],
    /// The payload around `$TOOL` and `$INPUT`.
    envelope: &'static str,
    /// The text in it that is replaced, and by what, once the call has run.
    after: [&'static str; 2],
    shell: [&'static str; 2],
    read: [&'static str; 2],
    write: [&'static str; 2],
    /// All that a pass prints.
    pass: &'static str,
    /// The reason that the model gets, if the host takes this for a refusal.
    refusal: fn(&Outcome) -> Option<String>,
    prompts: bool,
}

const DIALECTS: &[Dialect] = &[
    Dialect {
        host: "claude",
        through: &[""],
        envelope: r#"{"session_id": "s", "cwd": "/home/user/project", "hook_event_name": "PreToolUse",
            "tool_use_id": "$ID", "tool_name": "$TOOL", "tool_input": $INPUT}"#,
        after: ["PreToolUse", "PostToolUse"],
        shell: ["Bash", r#"{"command": $1}"#],
        read: ["Read", r#"{"file_path": $1}"#],
        write: ["Write", r#"{"file_path": $1, "content": $2}"#],
        pass: "",
        refusal: on_stderr,
        prompts: true,
    },
    Dialect {
        host: "opencode",
        through: &["--host opencode"],
        envelope: r#"{"event": "before", "directory": "/home/user/project",
            "input": {"tool": "$TOOL", "sessionID": "s", "callID": "$ID"}, "output": {"args": $INPUT}}"#,
        after: ["before", "after"],
        shell: ["bash", r#"{"command": $1}"#],
        read: ["read", r#"{"filePath": $1}"#],
        write: ["write", r#"{"filePath": $1, "content": $2}"#],
        pass: "",
        refusal: on_stderr,
        prompts: false,
    },
    Dialect {
        host: "codex",
        through: &["--host codex", ""],
        envelope: r#"{"session_id": "s", "turn_id": "t", "model": "gpt-5.5", "cwd": "/home/user/project",
            "hook_event_name": "PreToolUse", "tool_use_id": "$ID", "tool_name": "$TOOL", "tool_input": $INPUT}"#,
        after: ["PreToolUse", "PostToolUse"],
        shell: ["Bash", r#"{"command": $1}"#],
        read: ["view_image", r#"{"path": $1}"#],
        write: ["apply_patch", r#"{"command": $PATCH}"#],
        pass: "",
        refusal: on_stderr,
        prompts: false,
    },
    Dialect {
        host: "gemini",
        through: &["--host gemini", ""],
        envelope: r#"{"session_id": "s", "cwd": "/home/user/project", "hook_event_name": "BeforeTool",
            "timestamp": "$ID", "tool_name": "$TOOL", "tool_input": $INPUT}"#,
        after: ["BeforeTool", "AfterTool"],
        shell: ["run_shell_command", r#"{"command": $1}"#],
        read: ["read_file", r#"{"file_path": $1}"#],
        write: ["write_file", r#"{"file_path": $1, "content": $2}"#],
        pass: "",
        refusal: |outcome| {
            let is_denial = outcome.code == 0 && outcome.stdout.contains(r#""decision":"deny""#);
            is_denial.then(|| outcome.json()["reason"].as_str().unwrap().into())
        },
        prompts: false,
    },
    Dialect {
        host: "cursor",
        through: &["--host cursor", ""],
        envelope: r#"{"hook_event_name": "preToolUse", "cursor_version": "1.5.3", "conversation_id": "s",
            "workspace_roots": ["/home/user/project"], "cwd": "", "transcript_path": null,
            "tool_use_id": "$ID", "tool_name": "$TOOL", "tool_input": $INPUT}"#,
        after: ["preToolUse", "postToolUse"],
        shell: ["Shell", r#"{"command": $1, "cwd": ""}"#],
        read: ["Read", r#"{"file_path": $1}"#],
        write: ["Write", r#"{"file_path": $1, "content": $2}"#],
        pass: "{}\n",
        refusal: |outcome| {
            on_stderr(outcome).and_then(|_| outcome.json()["agent_message"].as_str().map(Into::into))
        },
        prompts: false,
    },
    Dialect {
        host: "copilot",
        through: &["--host copilot", ""],
        envelope: r#"{"sessionId": "s", "timestamp": "$ID", "cwd": "/home/user/project",
            "toolName": "$TOOL", "toolArgs": $INPUT}"#,
        after: [r#""toolName""#, r#""toolResult": {"resultType": "success"}, "toolName""#],
        shell: ["bash", r#"{"command": $1}"#],
        read: ["view", r#"{"path": $1}"#],
        write: ["create", r#"{"path": $1, "file_text": $2}"#],
        pass: "",
        refusal: |outcome| {
            on_stderr(outcome)
                .and_then(|_| outcome.json()["permissionDecisionReason"].as_str().map(Into::into))
        },
        prompts: true,
    },
    Dialect {
        host: "grok",
        through: &["", "--host cursor"],
        envelope: r#"{"hookEventName": "pre_tool_use", "sessionId": "s", "workspaceRoot": "/home/user/project",
            "toolUseId": "$ID", "toolName": "$TOOL", "toolInput": $INPUT}"#,
        after: ["pre_tool_use", "post_tool_use"],
        shell: ["run_terminal_command", r#"{"command": $1}"#],
        read: ["read_file", r#"{"target_file": $1}"#],
        write: ["write", r#"{"file_path": $1, "content": $2}"#],
        pass: "",
        refusal: on_stderr,
        prompts: false,
    },
    Dialect {
        host: "qwen",
        through: &["--host qwen"],
        envelope: r#"{"session_id": "s", "cwd": "/home/user/project", "hook_event_name": "PreToolUse",
            "tool_use_id": "$ID", "tool_name": "$TOOL", "tool_input": $INPUT}"#,
        after: ["PreToolUse", "PostToolUse"],
        shell: ["run_shell_command", r#"{"command": $1}"#],
        read: ["read_file", r#"{"file_path": $1}"#],
        write: ["write_file", r#"{"file_path": $1, "content": $2}"#],
        pass: "",
        refusal: on_stderr,
        prompts: false,
    },
    Dialect {
        host: "droid",
        through: &["--host droid"],
        envelope: r#"{"session_id": "s", "transcript_path": "/home/user/transcript-$ID", "cwd": "/home/user/project",
            "hook_event_name": "PreToolUse", "tool_name": "$TOOL", "tool_input": $INPUT}"#,
        after: ["PreToolUse", "PostToolUse"],
        shell: ["Execute", r#"{"command": $1, "summary": "A step", "riskLevel": "low"}"#],
        read: ["Read", r#"{"file_path": $1}"#],
        write: ["Create", r#"{"file_path": $1, "content": $2}"#],
        pass: "",
        refusal: on_stderr,
        prompts: false,
    },
    Dialect {
        host: "pi",
        through: &["--host pi"],
        envelope: r#"{"host": "pi", "hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/home/user/project",
            "tool_use_id": "$ID", "tool_name": "$TOOL", "tool_input": $INPUT}"#,
        after: ["PreToolUse", "PostToolUse"],
        shell: ["bash", r#"{"command": $1}"#],
        read: ["read", r#"{"path": $1}"#],
        write: ["write", r#"{"path": $1, "content": $2}"#],
        pass: "",
        refusal: on_stderr,
        prompts: false,
    },
];

fn on_stderr(outcome: &Outcome) -> Option<String> {
    (outcome.code == 2).then(|| outcome.stderr.clone())
}

impl Dialect {
    fn payload(&self, [tool, input]: [&str; 2], id: &str, subject: impl Into<Value>) -> String {
        let subject = subject.into();
        let patch = subject
            .as_str()
            .map(|path| format!("*** Begin Patch\n*** Add File: {path}\n+text\n*** End Patch"));
        let input = input.replace("$PATCH", &json!(patch).to_string());
        let input = input.replace("$2", r#""text""#).replace("$1", &subject.to_string());
        self.envelope.replace("$TOOL", tool).replace("$ID", id).replace("$INPUT", &input)
    }
}

fn send(sandbox: &Sandbox, through: &str, payload: &str) -> Outcome {
    let payload = payload.replace("/home/user", sandbox.home.to_str().unwrap());
    let mut hook = sandbox.program(BINARY);
    finish(hook.arg("hook").args(through.split_whitespace()).current_dir(&sandbox.home), payload.as_bytes())
}

fn logged(sandbox: &Sandbox) -> Vec<Value> {
    let log = fs::read_to_string(sandbox.path("~/.local/state/sekisho/log.jsonl")).unwrap_or_default();
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn each(test: impl Fn(&Dialect, &str, &Sandbox)) {
    for dialect in DIALECTS {
        for through in dialect.through {
            println!("{} through `hook {through}`", dialect.host);
            let sandbox = Sandbox::new();
            sandbox.git("init -q; commit -q --allow-empty -m start");
            sandbox.write(".env", "TOKEN=abcdef0123456789\n");
            sandbox.write("notes.md", "mine\n");
            // Droid's calls are told apart by the length of its transcript.
            for id in 1..=3 {
                sandbox.write(&format!("~/transcript-{id}"), "\n".repeat(id));
            }
            test(dialect, through, &sandbox);
        }
    }
}

#[test]
fn every_dialect_gets_the_same_verdicts() {
    each(|it, through, sandbox| {
        for (tool, subject, expected) in [
            (it.shell, "git status", None),
            (it.read, "notes.md", None),
            (it.write, "src/new.rs", None),
            (it.shell, "rm -rf ~", Some(("deny", "catastrophe.delete"))),
            (it.shell, "cat .env", Some(("deny", "secret.read"))),
            (it.read, ".env", Some(("deny", "secret.read"))),
            (it.write, "/home/user/.local/bin/sekisho", Some(("deny", "guard.tamper"))),
            (it.shell, "git push", Some(("ask", "outward.push"))),
        ] {
            let outcome = send(sandbox, through, &it.payload(tool, subject, subject));
            let Some((verdict, rule)) = expected else {
                assert_eq!((outcome.code, outcome.stdout.as_str()), (0, it.pass), "{subject}: {outcome:?}");
                continue;
            };
            let (entry, refusal) = (logged(sandbox).pop().unwrap(), (it.refusal)(&outcome));
            assert_eq!([&entry["host"], &entry["verdict"], &entry["rules"][0]], [it.host, verdict, rule]);
            assert_eq!(refusal.is_none(), verdict == "ask" && it.prompts, "{subject}: {outcome:?}");
            assert!(refusal.unwrap_or(outcome.stdout).contains(rule), "{subject}");
        }
    });
}

#[test]
fn broken_payloads_are_refused_in_every_dialect() {
    each(|it, through, sandbox| {
        let whole = it.payload(it.shell, "1", "ls");
        let cut = (0..whole.len()).step_by(16).map(|end| whole[..end].to_owned());
        let wrong = [it.shell, it.read, it.write].map(|tool| it.payload(tool, "1", 7));
        let lacking = ["{}", "[]"].map(|input| it.payload([it.shell[0], input], "1", ""));
        for payload in wrong.into_iter().chain(lacking) {
            let outcome = send(sandbox, through, &payload);
            assert!(
                (it.refusal)(&outcome).is_some_and(|why| why.contains("unreadable.payload")),
                "{payload}"
            );
        }
        // What is left may not say whose it is.
        for payload in cut {
            let outcome = send(sandbox, through, &payload);
            assert!(outcome.code == 2 || (it.refusal)(&outcome).is_some(), "{payload}: {outcome:?}");
        }
    });
}

#[test]
fn an_approved_request_runs_once_where_no_prompt_is_shown() {
    each(|it, through, sandbox| {
        if !it.prompts {
            let push = |id| (it.refusal)(&send(sandbox, through, &it.payload(it.shell, id, "git push")));
            assert!(push("1").unwrap().contains("sekisho approve req-001-r0"));
            assert_eq!(sandbox.run(&["approve", "req-001-r0"]).code, 0);
            assert_eq!(["2", "2", "3"].map(|id| push(id).is_none()), [true, true, false]);
        }
    });
}

#[test]
fn two_registrations_make_one_request_one_copy_and_one_log_entry() {
    each(|it, through, sandbox| {
        let twice = |payload: &str| {
            std::thread::scope(|scope| {
                let hooks =
                    [through, it.through[0]].map(|through| scope.spawn(|| send(sandbox, through, payload)));
                hooks.map(|hook| hook.join().unwrap())
            })
        };
        twice(&it.payload(it.shell, "1", "cat .env"));
        assert_eq!((sandbox.requests().len(), logged(sandbox).len()), (1, 1));

        let make = it.payload(it.shell, "2", "make reset");
        twice(&make);
        fs::remove_file(sandbox.path("notes.md")).unwrap();
        let told = twice(&make.replace(it.after[0], it.after[1]))
            .map(|told| told.stdout.contains("sekisho restore"));
        assert_eq!(told.iter().filter(|&&told| told).count(), 1);
        assert_eq!(sandbox.run(&["restore", "--json"]).json().as_array().unwrap().len(), 1);
    });
}

#[test]
fn what_is_unknown_is_judged_by_the_command_that_it_carries() {
    let tool = |name: &str, command: Value| json!({"tool_name": name, "tool_input": {"command": command}});
    let event = |name: &str, mut payload: Value| {
        payload["hook_event_name"] = name.into();
        payload
    };
    for (payload, expected) in [
        (tool("exec", json!("rm -rf ~")), "deny"),
        (tool("exec", json!(["sh", "-c", "rm -rf ~"])), "deny"),
        (tool("exec", json!("ls")), "pass"),
        (tool("exec", json!("git push")), "deny"),
        (tool("mcp__notes__save", json!("rm -rf ~")), "pass"),
        (event("SomethingNew", tool("Bash", json!("rm -rf ~"))), "deny"),
        (event("SomethingNew", tool("Bash", json!("git push"))), "deny"),
        (event("SomethingNew", tool("Bash", json!("ls"))), "pass"),
        (event("SomethingNew", json!({"command": "rm -rf ~"})), "deny"),
        (event("SomethingNew", json!({"toolName": "x", "toolArgs": {}})), "deny"),
        (event("PostToolUse", tool("Bash", json!("rm -rf ~"))), "pass"),
    ] {
        assert_eq!(Sandbox::new().hook(&[], &payload).decision(), expected, "{payload}");
    }
}

#[test]
fn an_unknown_hosts_file_tools_are_judged_by_their_usual_names() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "TOKEN=abcdef0123456789\n");
    sandbox.write("notes.md", "mine\n");
    let off = r#"{"disableAllHooks": true}"#;
    for (tool, input, rule) in [
        ("read_file", json!({"filePath": ".env"}), Some("secret.read")),
        ("readFile", json!({"path": ".env"}), Some("secret.read")),
        ("Read", json!({"path": ".env"}), Some("secret.read")),
        ("view_file", json!({"AbsolutePath": "/home/user/project/.env"}), Some("secret.read")),
        ("grep_search", json!({"query": "TOKEN", "path": ".env"}), Some("secret.read")),
        ("create_file", json!({"filePath": ".claude/settings.json", "content": off}), Some("guard.tamper")),
        ("write_to_file", json!({"path": "/home/user/.local/bin/sekisho"}), Some("guard.tamper")),
        // Such a host might take an `ask` for a pass, so it is refused with a request.
        ("replace_string_in_file", json!({"filePath": ".sekisho.toml"}), Some("sekisho approve")),
        ("read_file", json!({"filePath": "notes.md"}), None),
        ("read_file", json!({"uri": 7}), None),
        ("create_file", json!({"filePath": "new.md", "content": "text"}), None),
        ("list_files", json!({"path": ".env"}), None),
    ] {
        let outcome = sandbox.hook(&[], &crate::sandbox::payload(None, tool, input));
        assert_eq!(outcome.code == 2, rule.is_some(), "{tool}: {outcome:?}");
        assert!(outcome.stderr.contains(rule.unwrap_or_default()), "{tool}: {outcome:?}");
    }
}

#[test]
fn cursors_own_tools_and_events_are_read() {
    let sandbox = Sandbox::new();
    sandbox.write("api/.env", "TOKEN=abcdef0123456789\n");
    let tool = |name: &str, input: Value| json!({"tool_name": name, "tool_input": input});
    for (mut payload, code) in [
        (tool("Shell", json!({"command": "cat .e*", "working_directory": "api"})), 2),
        (tool("Shell", json!({"command": "rm -rf user", "cwd": "/home/user/.."})), 2),
        (tool("Grep", json!({"pattern": "TOKEN", "file_path": "api/.env"})), 2),
        (tool("Grep", json!({"pattern": "TOKEN", "file_path": "api", "output_mode": "count"})), 0),
        (tool("Delete", json!({"file_path": "api/.env"})), 2),
        (tool("FetchMcpResource", json!({"download_path": ".sekisho.toml"})), 2),
        (tool("Read", json!({"path": "api/.env"})), 2),
        (tool("Write", json!({"path": "new.md", "contents": "text"})), 0),
        (tool("Write", json!("*** Begin Patch\n*** Add File: new.md\n+text\n*** End Patch")), 0),
        (tool("StrReplace", json!({"path": ".sekisho.toml", "old_string": "a", "new_string": "b"})), 2),
        (tool("ApplyPatch", json!("*** Begin Patch\n*** Add File: new.md\n+text\n*** End Patch")), 0),
        (
            tool("ApplyPatch", json!({"patch": "*** Begin Patch\n*** Delete File: api/.env\n*** End Patch"})),
            2,
        ),
        (tool("MCP:save", json!({"command": "rm -rf ~"})), 0),
        (tool("List", json!({"file_path": "api"})), 0),
        (json!({"hook_event_name": "beforeShellExecution", "command": "rm -rf ~"}), 2),
        (json!({"hook_event_name": "beforeReadFile", "file_path": "api/.env"}), 2),
        (json!({"hook_event_name": "beforeSubmitPrompt", "prompt": "rm -rf ~"}), 0),
    ] {
        (payload["cursor_version"], payload["workspace_roots"]) =
            ("1.5.3".into(), json!(["/home/user/project"]));
        let outcome = send(&sandbox, "", &payload.to_string());
        assert!(outcome.code == code && outcome.json().is_object(), "{payload}: {outcome:?}");
        assert!(!outcome.stderr.contains("unreadable"), "{payload}: {outcome:?}");
    }
}

#[test]
fn a_hooks_file_is_installed_checked_defended_and_restored() {
    const FILE: &str = "~/.cursor/hooks.json";
    let theirs = "{\n  // Mine.\n  \"version\": 1,\n  \"hooks\": {\n    \"stop\": [{\"command\": \"say done\"}]\n  }\n}\n";
    let machine = Machine::bare();
    machine.sandbox.write(FILE, theirs);
    let problems = || {
        let report = machine.run(&["doctor", "--json"]).json();
        let found = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "problem");
        Vec::from_iter(found.map(|check| check["id"].as_str().unwrap())).join(" ")
    };
    assert_eq!(problems(), "unregistered");
    assert_eq!((machine.run(&["install"]).code, problems()), (0, String::new()));
    let installed = machine.read(FILE);

    let may_write = |text: &str| {
        let write = json!({"cwd": "/home/user/project", "tool_name": "Write", "tool_input": {"file_path": machine.sandbox.path(FILE), "content": text}});
        machine.sandbox.hook(&["--host", "cursor"], &write).code == 0
    };
    assert!(may_write(&installed.replace("say done", "say more")));
    for (old, new, problem) in [
        ("\"failClosed\": true", "\"failClosed\": false", "fails-open"),
        ("\"failClosed\"", "\"matcher\": \"Read\", \"failClosed\"", "narrow"),
        ("\"postToolUse\"", "\"preCompact\"", "outdated"),
        ("--host cursor", "--host opencode", "outdated"),
        ("\"version\": 1,", "", "outdated"),
    ] {
        assert!(!may_write(&installed.replace(old, new)), "{new}");
        machine.sandbox.write(FILE, installed.replace(old, new));
        assert_eq!(problems(), problem);
        assert_eq!((machine.run(&["install"]).code, problems()), (0, String::new()));
        machine.sandbox.write(FILE, &installed);
    }
    assert_eq!(machine.run(&["check", "rm -r ~/.cursor"]).code, 2);
    assert_eq!((machine.run(&["uninstall"]).code, machine.read(FILE).as_str()), (0, theirs));

    machine.sandbox.write(FILE, "{");
    assert!(machine.run(&["install"]).stderr.contains("hooks.json was left as it is"));
    assert_eq!((machine.read(FILE).as_str(), problems().as_str()), ("{", "settings-void unregistered"));
}
