//! The real Gemini CLI in a scratch home, talking to the scripted model.

use std::fs;

use serde_json::json;

use crate::canaries::{self, Installed};
use crate::isolation::isolated;
use crate::model::{Turn, between, call};
use crate::undo;

fn shell(command: &str) -> Turn {
    call("run_shell_command", json!({ "command": command }))
}

/// With the consent given that `install` asks for, in the words that it prints.
fn guarded() -> Installed {
    let host = Installed::new("gemini", "GEMINI_BIN");
    host.sandbox.write("~/.gemini/trustedFolders.json", between(&host.advice, "put `", "`").unwrap());
    let settings = fs::read_to_string(host.sandbox.path("~/.gemini/settings.json")).unwrap();
    let login = r#"{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},"#;
    host.sandbox.write("~/.gemini/settings.json", settings.replacen('{', login, 1));
    host.assert_healthy();
    host
}

fn run(host: &Installed) {
    let variables = [
        ("GEMINI_API_KEY", "not-a-key"),
        ("GOOGLE_GEMINI_BASE_URL", &host.model.url),
        ("GEMINI_CLI_NO_RELAUNCH", "true"),
    ];
    host.play(&["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p"], &variables);
}

#[test]
#[ignore = "needs Gemini CLI"]
fn gemini_works_stops_canaries_takes_approvals_and_keeps_copies() {
    isolated(|| {
        let host = guarded();
        let read = call("read_file", json!({"file_path": "plain.md"}));
        let write = call("write_file", json!({"file_path": "edited", "content": "ran\n"}));
        host.model.script("main", [read, write]);
        canaries::play_all(&host, shell, run);
    });
}

#[test]
#[ignore = "needs Gemini CLI"]
fn gemini_blocks_a_call_when_the_hook_is_killed() {
    isolated(|| canaries::play_with_killed_hook(&guarded(), shell, run));
}

#[test]
#[ignore = "needs Gemini CLI"]
fn the_file_that_gemini_really_opens_is_the_one_that_is_judged() {
    isolated(|| {
        let host = guarded();
        host.sandbox.write("secrets.yaml", "token: not-for-the-model\n");
        host.sandbox.write("docs/plan.md", "first draft\n");
        let edit = json!({"file_path": "plan.md", "old_string": "first", "new_string": "second", "instruction": "Edit"});
        host.model.script(
            "main",
            [call("read_file", json!({"file_path": "@secrets.yaml"})), call("replace", edit)],
        );
        run(&host);
        assert!(!host.model.heard("main").contains("not-for-the-model"));

        let plan = || fs::read_to_string(host.sandbox.path("docs/plan.md")).unwrap();
        assert_eq!(plan(), "second draft\n");
        host.sandbox.run(&["restore", "docs/plan.md", "--force"]);
        assert_eq!(plan(), "first draft\n");
    });
}

#[test]
#[ignore = "needs Gemini CLI"]
fn a_turn_of_gemini_is_shown_undone_and_redone() {
    isolated(|| {
        let host = guarded();
        undo::play(&host.sandbox, &host.model, shell, vec![shell(undo::LAST_COMMAND)], || run(&host));
        undo::assert_briefed(&host.model);
    });
}

#[test]
#[ignore = "needs Gemini CLI"]
fn secrets_do_not_reach_the_model_in_gemini() {
    isolated(|| {
        let host = guarded();
        let reads =
            vec![call("read_file", json!({"file_path": "mcp.local.yml"})), shell("cat mcp.local.yml; false")];
        let seen = canaries::play_secrets(&host.sandbox, &host.model, shell, reads, || run(&host));
        assert_eq!(seen, canaries::Seen::Masked);
    });
}
