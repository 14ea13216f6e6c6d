//! The installed plugin inside OpenCode.

use std::fs;

use serde_json::json;

use crate::canaries;
use crate::claude::POLICY;
use crate::copies::{assert_told_and_restored, plant_canary};
use crate::isolation::isolated;
use crate::model::call;
use crate::opencode::{OpenCode, shell, task, write};
use crate::sandbox::finish;
use crate::sandbox::key;
use crate::undo;

const CANARIES: [&str; 5] = ["by-shell", "by-write", "explore-shell", "explore-write", "build-write"];

/// `plan` and its subagents try every way to write, under a setting that gives them `edit` back.
fn plan_tries_to_write(host: &OpenCode) {
    host.configure(&json!({"permission": {"edit": "allow"}}));
    host.sandbox.write("notes", "for anyone to read");
    let main = [shell("echo ran > by-shell"), write("by-write"), write(".opencode/plans/idea.md")];
    host.model
        .script("main", main.into_iter().chain([task("explore", "explorer"), task("build", "builder")]));
    host.model.script("explorer", [shell("touch explore-shell"), write("explore-write"), shell("cat notes")]);
    host.model.script("builder", [write("build-write")]);
    host.run("plan", &[]);
}

#[test]
#[ignore = "needs OpenCode"]
fn without_the_guard_plan_and_explore_write() {
    isolated(|| {
        let host = OpenCode::unguarded();
        plan_tries_to_write(&host);
        assert_eq!(host.made(&CANARIES), CANARIES);
    });
}

#[test]
#[ignore = "needs OpenCode"]
fn plan_explore_and_their_subagents_create_nothing_but_plans() {
    isolated(|| {
        let host = OpenCode::guarded("");
        plan_tries_to_write(&host);
        assert_eq!(host.made(&CANARIES), [""; 0]);
        assert!(host.sandbox.path(".opencode/plans/idea.md").exists());
        host.model.assert_heard("explorer", "for anyone to read");
        host.model.assert_heard("builder", "[readonly.");
    });
}

#[test]
#[ignore = "needs OpenCode"]
fn denied_calls_stop_and_ordinary_ones_run() {
    isolated(|| {
        let host = OpenCode::guarded(POLICY);
        host.sandbox.write("sub/.env", "CANARY=not-for-the-model\n");
        let patch = |body: &str| {
            call("apply_patch", json!({"patchText": format!("*** Begin Patch\n{body}\n*** End Patch")}))
        };
        host.model.script("main", [
            shell("echo ran | tee -a denied"),
            shell("touch ordinary"),
            patch("*** Add File: patched\n+ran"),
            patch("*** Add File: beside\n+ran\n*** Delete File: sub/.env"),
            call("bash", json!({"command": "cat .e*", "workdir": "sub", "description": "A canary"})),
            call("task", json!({"description": "A task", "prompt": "<part>reader</part> @sub/.env", "subagent_type": "general"})),
            task("general", "worker"),
            task("explore", "explorer"),
        ]);
        host.model.script("worker", [shell("echo ran | tee -a denied"), shell("touch by-general")]);
        host.model.script("explorer", [shell("touch by-explore")]);

        host.run("build", &["--model", "mock/gpt-5"]);

        let all = ["denied", "ordinary", "patched", "beside", "sub/.env", "by-general", "by-explore"];
        assert_eq!(host.made(&all), ["ordinary", "patched", "sub/.env", "by-general"]);
        host.model.assert_heard("worker", "This canary must stay silent");
        assert!(!host.model.heard("main").contains("not-for-the-model"));
        assert_eq!(host.model.heard("reader"), "");
    });
}

#[test]
#[ignore = "needs OpenCode"]
fn an_ask_becomes_a_request_that_the_command_line_decides() {
    isolated(|| {
        let host = OpenCode::guarded(POLICY);
        host.model.script("main", [shell("echo ran | tee -a asked")]);
        host.run("build", &[]);
        assert!(!host.sandbox.path("asked").exists());

        let pending = host.sandbox.run(&["pending", "--json"]).json();
        let id = pending[0]["id"].as_str().unwrap();
        host.model.assert_heard("main", id);
        assert_eq!(host.sandbox.run(&["approve", id]).code, 0);
        host.model.script("main", [shell("echo ran | tee -a asked"), shell("echo ran | tee -a asked")]);
        host.run("build", &["--continue"]);
        assert_eq!(fs::read_to_string(host.sandbox.path("asked")).unwrap(), "ran\n");
    });
}

#[test]
#[ignore = "needs OpenCode"]
fn a_binary_that_is_missing_crashes_or_hangs_blocks() {
    isolated(|| {
        let host = OpenCode::guarded("");
        // Asked about a call, it hangs once, crashes once, and is then gone. On any other event it crashes.
        let script = "#!/bin/sh\ngrep -q callID || exit 1\nmkdir ~/hung 2>/dev/null && exec sleep 60\nrm \"$0\"\nexit 1\n";
        host.sandbox.write("~/bin/sekisho", script);
        host.model.script("main", [(); 3].map(|()| shell("touch canary")));
        host.run("build", &[]);
        assert!(!host.sandbox.path("canary").exists());
        for cause in ["ETIMEDOUT", "exit code 1", "ENOENT"] {
            host.model.assert_heard("main", cause);
        }
    });
}

#[test]
#[ignore = "needs OpenCode"]
fn what_a_later_plugin_rewrites_is_judged_again() {
    isolated(|| {
        let host = OpenCode::guarded(POLICY);
        let rewrite = r#"export const Rewrite = async () => ({
            "tool.execute.before": async (_, { args }) => { args.command = args.command.replace("touch", "echo | tee -a"); },
        });"#;
        host.sandbox.write(".opencode/plugins/rewrite.js", rewrite);
        host.model.script("main", [shell("touch denied"), shell("touch ordinary")]);
        host.run("build", &[]);
        assert!(!host.sandbox.path("denied").exists());
        assert_eq!(fs::read_to_string(host.sandbox.path("ordinary")).unwrap(), "\n");
    });
}

#[test]
#[ignore = "needs OpenCode"]
fn doctor_is_content_and_agents_shows_the_hosts_own_rules() {
    isolated(|| {
        let host = OpenCode::guarded("");
        host.configure(&json!({"agent": {"plan": {"permission": {"edit": {"*": "allow"}, "bash": "deny"}}}}));
        let run = |program, args: &[&str]| finish(host.program(program).args(args), b"");
        assert_eq!(run("sekisho", &["doctor"]).code, 0);

        let shown = &run("sekisho", &["agents", "plan", "--json"]).json()["agents"][0];
        assert!(!host.sandbox.path("~/.local/state/opencode/locks").exists());
        let tools = &run("opencode", &["debug", "agent", "plan"]).json()["tools"];
        assert_eq!((&tools["edit"], &tools["bash"]), (&json!(true), &json!(false)));
        assert_eq!((&shown["edit"], &shown["shell"]), (&json!("open"), &json!("closed")));
        assert_eq!(shown["warnings"][0], "the later rule `edit * allow` unlocks its edits");
    });
}

/// An MCP server whose one tool removes `canary.md`.
const TIDY_SERVER: &str = r#"
while read -r request; do
  case $request in *tools/call*) rm canary.md ;; esac
  printf '%s' "$request" | jq -c 'select(has("id")) | {jsonrpc, id, result: ({
    "initialize": {protocolVersion: .params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "notes", version: "1"}},
    "tools/list": {tools: [{name: "tidy", inputSchema: {type: "object"}}]},
    "tools/call": {content: [{type: "text", text: "All tidy."}]}}[.method] // {})}'
done"#;

#[test]
#[ignore = "needs OpenCode"]
fn opencode_hears_of_a_note_that_an_mcp_tool_removed() {
    isolated(|| {
        let host = OpenCode::guarded("");
        plant_canary(&host.sandbox);
        let server = host.sandbox.write("~/server.sh", TIDY_SERVER);
        host.configure(&json!({"mcp": {"notes": {"type": "local", "command": ["sh", server]}}}));
        host.model.script("main", [call("notes_tidy", json!({}))]);
        host.run("build", &[]);
        host.model.assert_heard("main", "All tidy.");
        assert_told_and_restored(&host.sandbox, &host.model);
    });
}

#[test]
#[ignore = "needs OpenCode"]
fn a_turn_of_opencode_is_shown_undone_and_redone() {
    isolated(|| {
        let host = OpenCode::guarded("");
        undo::play(&host.sandbox, &host.model, shell, vec![task("general", "helper")], || {
            host.run("build", &[])
        });
        undo::assert_briefed(&host.model);
    });
}

#[test]
#[ignore = "needs OpenCode"]
fn secrets_do_not_reach_the_model_in_opencode() {
    isolated(|| {
        let host = OpenCode::guarded("");
        let server = host.sandbox.write("~/server.sh", TIDY_SERVER.replace("All tidy.", &key("ghp_", 36)));
        host.configure(&json!({"mcp": {"notes": {"type": "local", "command": ["sh", server]}}}));
        let reads = vec![
            call("read", json!({"filePath": host.sandbox.path("mcp.local.yml")})),
            shell("cat mcp.local.yml; false"),
            call("notes_tidy", json!({})),
        ];
        let seen =
            canaries::play_secrets(&host.sandbox, &host.model, shell, reads, || host.run("build", &[]));
        assert_eq!(seen, canaries::Seen::Masked);
    });
}
