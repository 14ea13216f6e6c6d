//! The real Grok Build in a scratch home, talking to the scripted model. It runs Claude Code's registration.

use serde_json::json;

use crate::canaries::{self, Installed};
use crate::isolation::isolated;
use crate::model::{Turn, call, cue};
use crate::sandbox::finish;
use crate::undo;

fn shell(command: &str) -> Turn {
    call("run_terminal_command", json!({"command": command, "description": "A canary"}))
}

fn guarded() -> Installed {
    let host = Installed::new("grok", "GROK_BIN");
    let model =
        format!("[model.mock]\nmodel = 'mock'\nbase_url = '{}/v1'\napi_key = 'not-a-key'\n", host.model.url);
    host.sandbox.write("~/.grok/config.toml", model);
    host
}

fn run(host: &Installed) {
    host.play(&["--no-auto-update", "--always-approve", "--trust", "-m", "mock", "-p"], &[]);
}

fn play_all(host: &Installed) {
    let read = call("read_file", json!({"target_file": "plain.md"}));
    let write = call("write", json!({"file_path": host.sandbox.path("edited"), "content": "ran\n"}));
    host.model.script("main", [read, write]);
    canaries::play_all(host, shell, run);
}

#[test]
#[ignore = "needs Grok Build"]
fn grok_works_stops_canaries_takes_approvals_and_keeps_copies() {
    isolated(|| play_all(&guarded()));
}

#[test]
#[ignore = "needs Grok Build"]
fn grok_is_guarded_by_a_teams_registration_for_claude_code() {
    isolated(|| {
        let host = guarded();
        for args in [&["uninstall"][..], &["install", "--project", "--shared", "--host", "claude"]] {
            assert_eq!(finish(host.program("sekisho").args(args), b"").code, 0);
        }
        play_all(&host);
    });
}

#[test]
#[ignore = "needs Grok Build"]
fn a_turn_of_grok_is_shown_undone_and_redone() {
    isolated(|| {
        let host = guarded();
        let helper = json!({"description": "A task", "prompt": cue("helper"), "background": false});
        undo::play(&host.sandbox, &host.model, shell, vec![call("spawn_subagent", helper)], || run(&host));
    });
}

#[test]
#[ignore = "needs Grok Build"]
fn secrets_do_not_reach_the_model_in_grok() {
    isolated(|| {
        let host = guarded();
        let reads = vec![
            call("read_file", json!({"target_file": "mcp.local.yml"})),
            call("grep", json!({"pattern": "token", "path": "mcp.local.yml"})),
            shell("cat mcp.local.yml; false"),
        ];
        let seen = canaries::play_secrets(&host.sandbox, &host.model, shell, reads, || run(&host));
        assert_eq!(seen, canaries::Seen::Masked);
    });
}
