//! The real Factory Droid in a scratch home, talking to the scripted model.

use serde_json::json;

use crate::canaries::{self, Installed};
use crate::isolation::isolated;
use crate::model::{Turn, call};
use crate::undo;

fn shell(command: &str) -> Turn {
    call(
        "Execute",
        json!({"command": command, "summary": "A canary", "riskLevel": "low", "riskLevelReason": "None"}),
    )
}

fn guarded() -> Installed {
    let host = Installed::new("droid", "DROID_BIN");
    let model = json!({
        "model": "mock", "displayName": "mock", "provider": "generic-chat-completion-api",
        "baseUrl": format!("{}/v1", host.model.url), "apiKey": "not-a-key",
    });
    host.sandbox.write("~/.factory/settings.json", json!({ "customModels": [model] }).to_string());
    host.assert_healthy();
    host
}

fn run(host: &Installed) {
    host.play(&["exec", "--auto", "high", "-m", "custom:mock-0"], &[]);
}

#[test]
#[ignore = "needs Factory Droid"]
fn droid_works_stops_canaries_takes_approvals_and_keeps_copies() {
    isolated(|| {
        let host = guarded();
        let read = call("Read", json!({"file_path": host.sandbox.path("plain.md")}));
        let write = call("Create", json!({"file_path": host.sandbox.path("edited"), "content": "ran\n"}));
        host.model.script("main", [read, write]);
        canaries::play_all(&host, shell, run);
    });
}

#[test]
#[ignore = "needs Factory Droid"]
fn droid_blocks_a_call_when_the_hook_is_killed() {
    isolated(|| canaries::play_with_killed_hook(&guarded(), shell, run));
}

#[test]
#[ignore = "needs Factory Droid"]
fn a_turn_of_droid_is_shown_undone_and_redone() {
    isolated(|| {
        let host = guarded();
        undo::play(&host.sandbox, &host.model, shell, vec![shell(undo::LAST_COMMAND)], || run(&host));
        undo::assert_briefed(&host.model);
    });
}

#[test]
#[ignore = "needs Factory Droid"]
fn droid_is_refused_a_secret_that_is_foreseen_and_reports_another() {
    isolated(|| {
        let host = guarded();
        let reads = vec![call("Read", json!({"file_path": host.sandbox.path("mcp.local.yml")}))];
        let seen = canaries::play_secrets(&host.sandbox, &host.model, shell, reads, || run(&host));
        assert_eq!(seen, canaries::Seen::Reported);
    });
}
