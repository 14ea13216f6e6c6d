//! The real Codex in a scratch home, talking to the scripted model.

use serde_json::json;

use crate::canaries::{self, Installed};
use crate::isolation::isolated;
use crate::model::{Turn, between, call, cue, react};
use crate::undo;

fn shell(command: &str) -> Turn {
    call("exec_command", json!({ "cmd": command }))
}

/// Waits for the `nth` subagent that the main agent has started.
fn wait_for_agent(nth: usize) -> Turn {
    react(move |heard| {
        let id = between(heard.split("{\"agent_id\"").nth(nth + 1)?, "\"", "\"")?;
        Some(call("multi_agent_v1/wait_agent", json!({"targets": [id], "timeout_ms": 120_000})))
    })
}

/// With the consent given that `install` asks for, in the words that it prints.
fn guarded() -> Installed {
    let host = Installed::new("codex", "CODEX_BIN");
    let records = host.advice.split("`trusted_hash").skip(1).map(|rest| {
        format!(
            "{}\ntrusted_hash{}\n",
            between(rest, "under `", "`").unwrap(),
            between(rest, "", "`").unwrap()
        )
    });
    host.sandbox.write("~/.codex/config.toml", records.collect::<String>());
    host.assert_healthy();
    host
}

fn run(host: &Installed) {
    let provider = format!(
        r#"model_providers.mock={{name="mock",base_url="{}/v1",wire_api="responses",env_key="MOCK_API_KEY"}}"#,
        host.model.url
    );
    let args =
        ["exec", "-m", "gpt-5.5", "-s", "danger-full-access", "-c", "model_provider=mock", "-c", &provider];
    let outcome = host.play(&args, &[("MOCK_API_KEY", "not-a-key")]);
    assert!(
        outcome.stderr.contains("PreToolUse Blocked") && !outcome.stderr.contains(" Failed"),
        "{outcome:?}"
    );
}

#[test]
#[ignore = "needs Codex"]
fn codex_works_stops_canaries_takes_approvals_and_keeps_copies() {
    isolated(|| {
        let host = guarded();
        let patch = |file: &str| {
            call(
                "apply_patch",
                format!("*** Begin Patch\n*** Add File: {file}\n+ran\n*** End Patch\n").into(),
            )
        };
        // The project's policy holds wherever the model sends a command.
        host.sandbox.write(
            ".sekisho.toml",
            "[[rule]]\nid = 'near'\ncommand = 'touch far'\nlevel = 'deny'\nreason = 'Not even there.'\n",
        );
        let elsewhere =
            call("exec_command", json!({"cmd": "touch far", "workdir": host.sandbox.path("~/bin")}));
        let terminal = call("exec_command", json!({"cmd": "sh", "tty": true}));
        host.model.script("main", [shell("cat plain.md"), patch("edited"), elsewhere, terminal]);
        canaries::play_all(&host, shell, run);
        host.model.assert_heard("main", "Not even there");
        host.model.assert_heard("main", "guard.open-terminal");
    });
}

#[test]
#[ignore = "needs Codex"]
fn codex_roles_that_are_read_only_cannot_write_through_the_shell() {
    isolated(|| {
        let host = guarded();
        host.sandbox.write(
            "~/.codex/agents/r.toml",
            "name = 'reviewer'\ndescription = 'Reviews'\ndeveloper_instructions = 'Review.'\nsandbox_mode = 'read-only'\n",
        );
        let roles = ["explorer", "reviewer", "worker"];
        for (nth, role) in roles.into_iter().enumerate() {
            host.model.script(role, [shell("cat plain.md"), shell(&format!("touch by-{role}"))]);
            let spawn = call("multi_agent_v1/spawn_agent", json!({"message": cue(role), "agent_type": role}));
            host.model.script("main", [spawn, wait_for_agent(nth)]);
        }
        host.model.script("main", [shell("touch denied")]);
        run(&host);
        assert_eq!(roles.map(|role| host.sandbox.path(&format!("by-{role}")).exists()), [false, false, true]);
        for role in &roles[..2] {
            host.model.assert_heard(role, "plain words");
            host.model.assert_heard(role, "readonly.write");
        }
    });
}

#[test]
#[ignore = "needs Codex"]
fn a_turn_of_codex_is_shown_undone_and_redone() {
    isolated(|| {
        let host = guarded();
        let spawn = call("multi_agent_v1/spawn_agent", json!({ "message": cue("helper") }));
        let last = vec![spawn, wait_for_agent(0), shell("touch denied")];
        undo::play(&host.sandbox, &host.model, shell, last, || run(&host));
        undo::assert_briefed(&host.model);
    });
}

#[test]
#[ignore = "needs Codex"]
fn secrets_do_not_reach_the_model_in_codex() {
    isolated(|| {
        let host = guarded();
        let reads = vec![shell("cat mcp.local.yml; false")];
        let seen = canaries::play_secrets(&host.sandbox, &host.model, shell, reads, || {
            // `run` wants to see a call blocked.
            host.model.script("main", [shell("touch denied")]);
            run(&host);
        });
        assert_eq!(seen, canaries::Seen::Masked);
    });
}
