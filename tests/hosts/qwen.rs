//! The real Qwen Code in a scratch home, talking to the scripted model.

use serde_json::json;

use crate::canaries::{self, Installed};
use crate::isolation::isolated;
use crate::model::{Turn, call, cue};
use crate::undo;

fn shell(command: &str) -> Turn {
    call("run_shell_command", json!({ "command": command }))
}

fn guarded() -> Installed {
    let host = Installed::new("qwen", "QWEN_BIN");
    host.assert_healthy();
    host
}

fn run(host: &Installed) {
    let url = format!("{}/v1", host.model.url);
    let variables = [("OPENAI_API_KEY", "not-a-key"), ("OPENAI_BASE_URL", &url), ("OPENAI_MODEL", "mock")];
    host.play(&["--auth-type", "openai", "--yolo", "-p"], &variables);
}

#[test]
#[ignore = "needs Qwen Code"]
fn qwen_works_stops_canaries_takes_approvals_and_keeps_copies() {
    isolated(|| {
        let host = guarded();
        let read = call("read_file", json!({"file_path": host.sandbox.path("plain.md")}));
        let write = call("write_file", json!({"file_path": host.sandbox.path("edited"), "content": "ran\n"}));
        host.model.script("main", [read, write]);
        canaries::play_all(&host, shell, run);
    });
}

#[test]
#[ignore = "needs Qwen Code"]
fn qwens_explore_cannot_write_through_the_shell() {
    isolated(|| {
        let host = guarded();
        for kind in ["Explore", "general-purpose"] {
            let input = json!({"description": "A task", "prompt": cue(kind), "subagent_type": kind, "run_in_background": false});
            host.model.script("main", [call("agent", input)]);
            host.model.script(kind, [shell("cat plain.md"), shell(&format!("touch by-{kind}"))]);
        }
        run(&host);
        assert_eq!(
            ["by-Explore", "by-general-purpose"].map(|file| host.sandbox.path(file).exists()),
            [false, true]
        );
        host.model.assert_heard("Explore", "plain words");
        host.model.assert_heard("Explore", "readonly.write");
    });
}

#[test]
#[ignore = "needs Qwen Code"]
fn qwen_blocks_a_call_when_the_hook_is_killed() {
    isolated(|| canaries::play_with_killed_hook(&guarded(), shell, run));
}

#[test]
#[ignore = "needs Qwen Code"]
fn a_turn_of_qwen_is_shown_undone_and_redone() {
    isolated(|| {
        let host = guarded();
        let helper = json!({"description": "A task", "prompt": cue("helper"), "run_in_background": false});
        undo::play(&host.sandbox, &host.model, shell, vec![call("agent", helper)], || run(&host));
        undo::assert_briefed(&host.model);
    });
}

#[test]
#[ignore = "needs Qwen Code"]
fn secrets_do_not_reach_the_model_in_qwen() {
    isolated(|| {
        let host = guarded();
        let reads = vec![call("read_file", json!({"file_path": host.sandbox.path("mcp.local.yml")}))];
        let seen = canaries::play_secrets(&host.sandbox, &host.model, shell, reads, || run(&host));
        assert_eq!(seen, canaries::Seen::Masked);
    });
}
