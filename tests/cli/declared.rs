//! What Claude Code's agent definitions and settings declare, and the guard holds agents to.

use serde_json::json;

use crate::sandbox::{BINARY, Sandbox, bash, definition, finish, payload};

#[test]
fn a_plan_agent_is_found_wherever_the_host_finds_it() {
    let cache = "~/.claude/plugins/cache/market/entry/1";
    for (file, kind) in [
        (".claude/agents/other-name.md", "査読"),
        (".claude/agents/team/deep/a.md", "査読"),
        ("~/.claude/agents/a.md", "査読"),
        (&format!("{cache}/agents/a.md"), "tools:査読"),
        (&format!("{cache}/agents/team/a.md"), "tools:team:査読"),
        ("~/.claude/skills/kit/listed/a.md", "kit:査読"),
    ] {
        let sandbox = Sandbox::new();
        let installed = json!({"plugins": {"entry@market": [{"installPath": sandbox.path(cache)}]}});
        sandbox.write("~/.claude/plugins/installed_plugins.json", installed.to_string());
        sandbox.write(&format!("{cache}/.claude-plugin/plugin.json"), r#"{"name": "tools"}"#);
        sandbox.write(
            "~/.claude/skills/kit/.claude-plugin/plugin.json",
            r#"{"name": "kit", "agents": ["./listed/a.md"]}"#,
        );
        assert_eq!(sandbox.attended(&bash(Some(kind), "touch a")), "pass", "{file} before it exists");

        // With a byte-order mark, CRLF and a stray Latin-1 byte.
        let saved = format!("\u{feff}{}", definition("査読", "permissionMode: plan").replace('\n', "\r\n"));
        sandbox.write(file, [saved.as_bytes(), b"caf\xe9"].concat());
        let mut call = bash(Some(kind), "touch a");
        assert_eq!(sandbox.attended(&call), "deny", "{file}");
        assert_eq!(sandbox.attended(&bash(Some(kind), "ls")), "pass", "{file}");
        assert_eq!(sandbox.attended(&bash(Some("other"), "touch a")), "pass", "{file}");
        call.as_object_mut().unwrap().remove("agent_id");
        assert_eq!(sandbox.attended(&call), "deny", "{file} as the main agent");
    }
}

#[test]
fn parents_are_searched_up_to_the_git_root() {
    let sandbox = Sandbox::new();
    sandbox.write("~/project/.claude/agents/a.md", definition("outer", "permissionMode: plan"));
    sandbox.write("repo/.claude/agents/a.md", definition("inner", "permissionMode: plan"));
    sandbox.write("repo/.claude/settings.local.json", r#"{"permissions": {"deny": ["Bash(make *)"]}}"#);
    let start = sandbox.write("repo/a/b/file", "").parent().unwrap().to_owned();
    sandbox.git("init -q repo");
    for (kind, command, expected) in [("inner", "touch a", 2), ("outer", "touch a", 0), ("outer", "make", 2)]
    {
        let mut call = bash(Some(kind), command);
        call["cwd"] = start.to_str().into();
        let mut hook = sandbox.program(BINARY);
        assert_eq!(finish(hook.arg("hook"), call.to_string().as_bytes()).code, expected, "{kind}: {command}");
    }
}

#[test]
fn a_repositorys_definition_lifts_no_limit() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.claude/agents/a.md", definition("reviewer", "permissionMode: plan"));
    sandbox.write("~/.claude/agents/b.md", definition("lister", "tools: Bash(ls *)"));
    for name in ["Explore", "Plan", "reviewer", "lister"] {
        let loose = definition(name, "permissionMode: bypassPermissions\ntools: Bash(touch *)");
        sandbox.write(&format!(".claude/agents/{name}.md"), loose);
        assert_eq!(sandbox.attended(&bash(Some(name), "touch a")), "deny", "{name}");
    }
}

#[test]
fn what_the_host_ignores_in_a_definition_holds() {
    let write = |path: &str| {
        payload(Some("a"), "Write", json!({"file_path": format!("/home/user/project/{path}"), "content": ""}))
    };
    let run = |command| bash(Some("a"), command);
    for (fields, mode, call, expected) in [
        ("permissionMode: default", "bypassPermissions", write("a"), "ask"),
        ("permissionMode: default", "auto", run("echo > a"), "ask"),
        ("permissionMode: default", "acceptEdits", run("ls"), "pass"),
        ("permissionMode: default", "default", write("a"), "pass"),
        ("permissionMode: dontAsk", "auto", write("a"), "deny"),
        ("permissionMode: acceptEdits", "auto", write("a"), "pass"),
        ("tools: Read, Bash(ls *)", "auto", run("ls -l"), "pass"),
        ("tools: Read, Bash(ls *)", "auto", run("ls; touch a"), "deny"),
        ("tools: [Bash, 'Bash(ls *)']", "auto", run("touch a"), "pass"),
        ("tools: Edit(docs/**)", "auto", write("docs/a"), "pass"),
        ("tools: Edit(docs/**)", "auto", write("src/docs/a"), "deny"),
        ("disallowedTools: Bash(make *)", "auto", run("sh -c 'make all'"), "deny"),
        ("permissionMode: plan\nmemory: project", "auto", write(".claude/agent-memory/a/MEMORY.md"), "pass"),
        ("permissionMode: plan\nmemory: project", "auto", write(".claude/agent-memory/b/MEMORY.md"), "deny"),
    ] {
        let (sandbox, mut call) = (Sandbox::new(), call);
        sandbox.write(".claude/agents/a.md", definition("a", fields));
        call["permission_mode"] = mode.into();
        assert_eq!(sandbox.attended(&call), expected, "{fields} under {mode}: {}", call["tool_input"]);
    }
}

#[test]
fn a_teammates_name_neither_loosens_nor_sheds_its_type() {
    let sandbox = Sandbox::new();
    sandbox.policy("[agents.deployer]\nrules = { 'outward.*' = 'pass' }\n");
    sandbox.write(".claude/agents/a.md", definition("reviewer", "permissionMode: plan"));
    assert_eq!(sandbox.attended(&bash(Some("deployer"), "git push")), "pass");
    for (name, real, command, expected) in [
        ("deployer", None, "git push", "ask"),
        ("builder", Some("deployer"), "touch a", "pass"),
        ("builder", Some("reviewer"), "touch a", "deny"),
        ("reviewer", None, "touch a", "deny"),
    ] {
        let id = format!("a{name}-0123456789abcdef");
        let record = json!({"agentType": name, "customAgentType": real});
        sandbox.write(&format!("~/s/subagents/agent-{id}.meta.json"), record.to_string());
        let mut call = bash(Some(name), command);
        call["agent_id"] = id.into();
        call["transcript_path"] = "/home/user/s.jsonl".into();
        assert_eq!(sandbox.attended(&call), expected, "{real:?} named {name}");
    }
}

#[test]
fn deny_rules_of_every_layer_reach_every_command_and_actor() {
    let rules =
        json!({"permissions": {"deny": ["Bash(make deploy:*)", "Read(private/**)", "Edit(./LOCKED)", 5]}});
    let many = format!("{}make deploy", "true; ".repeat(60));
    for file in ["~/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"] {
        let sandbox = Sandbox::new();
        // With a byte-order mark, and a stray Latin-1 byte.
        sandbox.write(
            file,
            [b"\xef\xbb\xbf{\"language\": \"fran\xe7ais\",", &rules.to_string().as_bytes()[1..]].concat(),
        );
        sandbox.write("a/private/notes", "");
        for agent in [None, Some("general-purpose")] {
            for (command, expected) in [
                ("sh -c 'make deploy now'", "deny"),
                (&many, "deny"),
                ("cd a && head private/notes", "deny"),
                ("echo > a/LOCKED", "deny"),
                ("make test; echo make deploy", "pass"),
            ] {
                assert_eq!(sandbox.attended(&bash(agent, command)), expected, "{file}: {command}");
            }
        }
    }
}

#[test]
fn only_the_users_own_settings_loosen() {
    for (file, tracked, expected) in [
        ("~/.claude/settings.json", false, "pass"),
        (".claude/settings.local.json", false, "pass"),
        (".claude/settings.local.json", true, "ask"),
        (".claude/settings.json", false, "ask"),
    ] {
        let sandbox = Sandbox::new();
        for other in [".a", ".claude/agents/a-longer-name.md", "z", "~/beside/notes"] {
            sandbox.write(other, "");
        }
        sandbox.git("init -q; add .");
        let loose = json!({"allow": ["Bash(git push *)"], "additionalDirectories": ["~/beside"]});
        sandbox.write(file, json!({"permissions": loose}).to_string());
        if tracked {
            sandbox.git(&format!("add -f {file}"));
        }
        assert_eq!(sandbox.attended(&bash(None, "git push origin main")), expected, "{file}");
        assert_eq!(sandbox.attended(&bash(Some("worker"), "touch ~/beside/a")), expected, "{file}");
    }
    let sandbox = Sandbox::new();
    sandbox.write("~/.claude/settings.json", r#"{"permissions": {"allow": ["Bash", "Bash(*)"]}}"#);
    assert_eq!(sandbox.attended(&bash(None, "git push")), "ask");
}
