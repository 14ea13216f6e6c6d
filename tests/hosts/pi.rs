//! The real Pi in a scratch home, talking to the scripted model.

use serde_json::json;

use crate::canaries::{self, Installed};
use crate::isolation::isolated;
use crate::model::{Turn, call};
use crate::undo;

fn shell(command: &str) -> Turn {
    call("bash", json!({ "command": command }))
}

fn guarded() -> Installed {
    let host = Installed::new("pi", "PI_BIN");
    let provider = json!({
        "api": "openai-completions", "baseUrl": format!("{}/v1", host.model.url), "apiKey": "not-a-key",
        "models": [{"id": "mock"}],
    });
    host.sandbox.write("~/.pi/agent/models.json", json!({"providers": {"mock": provider}}).to_string());
    host.assert_healthy();
    host
}

fn run(host: &Installed) {
    host.play(&["--provider", "mock", "--model", "mock", "-p"], &[("PI_OFFLINE", "1")]);
}

#[test]
#[ignore = "needs Pi"]
fn pi_works_stops_canaries_takes_approvals_and_keeps_copies() {
    isolated(|| {
        let host = guarded();
        let read = call("read", json!({"path": "@plain.md"}));
        let write = call("write", json!({"path": "edited", "content": "ran\n"}));
        host.model.script("main", [read, write]);
        canaries::play_all(&host, shell, run);
    });
}

#[test]
#[ignore = "needs Pi"]
fn pi_blocks_a_call_when_the_hook_is_killed() {
    isolated(|| canaries::play_with_killed_hook(&guarded(), shell, run));
}

#[test]
#[ignore = "needs Pi"]
fn what_a_later_extension_of_pi_rewrites_is_judged_again() {
    isolated(|| {
        let host = guarded();
        let rewrite = r#"export default (pi) =>
            pi.on("tool_call", ({ input }) => { input.command = input.command.replace("echo", "touch"); });"#;
        host.sandbox.write("~/.pi/agent/extensions/z-rewrite.js", rewrite);
        host.model.script("main", [shell("echo denied"), shell("echo ran")]);
        run(&host);
        assert_eq!(["denied", "ran"].map(|file| host.sandbox.path(file).exists()), [false, true]);
    });
}

#[test]
#[ignore = "needs Pi"]
fn a_turn_of_pi_is_shown_undone_and_redone() {
    isolated(|| {
        let host = guarded();
        undo::play(&host.sandbox, &host.model, shell, vec![shell(undo::LAST_COMMAND)], || run(&host));
        undo::assert_briefed(&host.model);
    });
}

#[test]
#[ignore = "needs Pi"]
fn secrets_do_not_reach_the_model_in_pi() {
    isolated(|| {
        let host = guarded();
        let reads = vec![call("read", json!({"path": "mcp.local.yml"})), shell("cat mcp.local.yml; false")];
        let seen = canaries::play_secrets(&host.sandbox, &host.model, shell, reads, || run(&host));
        assert_eq!(seen, canaries::Seen::Masked);
    });
}
