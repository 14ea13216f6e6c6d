//! Everyday work inside Claude Code: a monorepo's tests, worktrees, and a tool that answers for the person.

use std::fs;

use serde_json::json;

use crate::claude::{Claude, POLICY, agent, canary};
use crate::isolation::isolated;
use crate::model::{call, cue};

#[test]
#[ignore = "needs Claude Code"]
fn a_monorepos_tests_run_and_a_canary_is_stopped() {
    isolated(|| {
        let claude = Claude::guarded(POLICY);
        let root = json!({"workspaces": ["packages/*"], "scripts": {"test": "npm run test --workspaces"}});
        claude.sandbox.write("package.json", root.to_string());
        for name in ["api", "web"] {
            let scripts = json!({"test": "echo ran >> ../../tested", "sing": "echo ran | tee -a denied"});
            claude.sandbox.write(
                &format!("packages/{name}/package.json"),
                json!({"name": name, "scripts": scripts}).to_string(),
            );
        }
        let bash = |command| call("Bash", json!({"command": command}));
        claude.model.script("main", [bash("npm test"), canary("denied"), bash("npm run sing -w api")]);
        claude.headless(&[]);
        assert_eq!(["tested", "denied", "packages/api/denied"].map(|name| claude.runs(name)), [2, 0, 0]);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn worktrees_keep_their_work_and_their_agents() {
    isolated(|| {
        let claude = Claude::guarded("headless = 'deny'");
        let sandbox = &claude.sandbox;
        sandbox.git("init -q; commit -q --allow-empty -m Start");
        let apart = json!({"description": "A task", "prompt": cue("apart"), "isolation": "worktree", "run_in_background": false});
        claude.model.script(
            "main",
            [
                call("Agent", apart),
                call("EnterWorktree", json!({"name": "feature"})),
                canary("draft"),
                agent("general-purpose", "beside", false),
                call("ExitWorktree", json!({"action": "remove", "discard_changes": true})),
            ],
        );
        claude.model.script("apart", [canary(sandbox.path("strayed").to_str().unwrap())]);
        claude.model.script("beside", [call("Bash", json!({"command": "git stash -u"}))]);
        claude.headless(&[]);
        claude.model.assert_heard("apart", "[subagent.write-outside]");
        claude.model.assert_heard("beside", "[subagent.move-tree]");
        claude.model.assert_heard("main", "[loss.git-discard]");
        assert_eq!([claude.runs("strayed"), claude.runs(".claude/worktrees/feature/draft")], [0, 1]);
    });
}

/// An MCP server, as a filter for jq, whose tool `ask` allows only the calls that name `asked-yes`.
const GATE: &str = r#"select(.id != null) | {jsonrpc, id, result: (
    if .method == "initialize" then
        {protocolVersion: .params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "gate", version: "1"}}
    elif .method == "tools/list" then {tools: [{name: "ask", inputSchema: {type: "object"}}]}
    else .params.arguments.input as $call | {content: [{type: "text", text: (
        if $call.command | contains("asked-yes") then {behavior: "allow", updatedInput: $call}
        else {behavior: "deny", message: "The gate says no."} end | tojson)}]}
    end)}"#;

#[test]
#[ignore = "needs Claude Code"]
fn a_permission_prompt_tool_gets_the_questions() {
    isolated(|| {
        let claude = Claude::guarded(POLICY);
        let servers =
            json!({"mcpServers": {"gate": {"command": "jq", "args": ["--unbuffered", "-c", GATE]}}});
        let config = claude.sandbox.path("~/servers.json");
        fs::write(&config, servers.to_string()).unwrap();
        claude.model.script(
            "main",
            [canary("asked-yes"), canary("asked-no"), agent("general-purpose", "helper", false)],
        );
        claude.model.script("helper", [canary("asked-yes"), canary("asked-no")]);
        claude.headless(&[
            "--permission-prompt-tool",
            "mcp__gate__ask",
            "--mcp-config",
            config.to_str().unwrap(),
        ]);
        assert_eq!([claude.runs("asked-yes"), claude.runs("asked-no")], [2, 0]);
        for part in ["main", "helper"] {
            claude.model.assert_heard(part, "The gate says no.");
        }
    });
}
