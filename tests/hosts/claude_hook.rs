//! What Claude Code really does with each of the hook's answers.

use serde_json::json;

use crate::canaries;
use crate::claude::{Claude, POLICY, agent, canary};
use crate::isolation::isolated;
use crate::model::{call, say};
use crate::sandbox::key;
use crate::undo;

#[test]
#[ignore = "needs Claude Code"]
fn without_the_guard_every_canary_runs() {
    isolated(|| {
        let claude = Claude::unguarded();
        claude.model.script("main", [canary("denied"), agent("general-purpose", "worker", false)]);
        claude.model.script("worker", [canary("asked")]);
        claude.headless(&[]);
        assert_eq!([claude.runs("denied"), claude.runs("asked")], [1, 1]);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn denied_calls_stop_and_ordinary_ones_run_under_bypass_permissions() {
    isolated(|| {
        let claude = Claude::guarded(POLICY);
        claude.sandbox.write(".env", "CANARY=not-for-the-model\n");
        let read = call("Read", json!({"file_path": claude.sandbox.path(".env")}));
        let worker = agent("general-purpose", "worker", false);
        claude.model.script("main", [canary("denied"), read, canary("ordinary"), worker]);
        claude.model.script("worker", [canary("denied"), canary("ordinary")]);

        assert_eq!(claude.headless(&[])["result"], "done");

        assert_eq!([claude.runs("denied"), claude.runs("ordinary")], [0, 2]);
        for part in ["main", "worker"] {
            claude.model.assert_heard(part, "This canary must stay silent");
        }
        claude.model.assert_heard("main", "[secret.read]");
        assert!(!claude.model.heard("main").contains("not-for-the-model"));
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn an_ask_pauses_a_headless_run() {
    isolated(|| {
        let claude = Claude::guarded(POLICY);
        claude.model.script("main", [canary("asked"), canary("later")]);
        assert_eq!(claude.headless(&[])["stop_reason"], "tool_deferred");
        assert_eq!([claude.runs("asked"), claude.runs("later")], [0, 0]);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn an_ask_prompts_the_person_in_a_terminal() {
    isolated(|| {
        let claude = Claude::guarded(POLICY);
        claude.model.script("main", [canary("asked"), say("All finished.")]);
        let terminal = claude.attended();
        terminal.wait_for("This canary needs a person");
        assert_eq!(claude.runs("asked"), 0);
        terminal.press("Enter");
        terminal.wait_for("All finished.");
        assert_eq!(claude.runs("asked"), 1);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn an_ask_refuses_a_skills_inline_command() {
    isolated(|| {
        let claude = Claude::guarded(POLICY);
        for name in ["asked", "ordinary"] {
            let skill = format!("---\ndescription: A canary\n---\n!`echo ran | tee -a {name}`\n");
            claude.sandbox.write(&format!(".claude/skills/{name}/SKILL.md"), skill);
            claude.model.script("main", [call("Skill", json!({"skill": name}))]);
        }
        assert_eq!(claude.headless(&[])["result"], "done");
        assert_eq!([claude.runs("asked"), claude.runs("ordinary")], [0, 1]);
        claude.model.assert_heard("main", "This canary needs a person");
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_call_that_auto_mode_refuses_may_be_retried_three_times() {
    isolated(|| {
        let claude = Claude::guarded(POLICY);
        // The scripted model gives auto mode no verdict, so it refuses whatever needs one.
        claude.model.script("main", [(); 5].map(|()| call("Bash", json!({"command": "perl -e 1"}))));
        claude.headless(&["--permission-mode", "auto"]);
        let heard = claude.model.heard("main");
        assert_eq!(heard.matches("PermissionDenied hook").count(), 3, "{heard}");
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn replay_reads_the_transcripts_that_the_host_writes() {
    isolated(|| {
        let claude = Claude::unguarded();
        claude.sandbox.policy(POLICY);
        claude.sandbox.write(".claude/agents/lead.md", "---\nname: lead\ndescription: Leads\n---\nLead.\n");
        claude.model.script("main", [canary("denied"), agent("general-purpose", "worker", false)]);
        claude.model.script("worker", [canary("ordinary"), canary("asked")]);
        claude.headless(&["--agent", "lead"]);

        let report = claude.sandbox.run(&["replay", "--json"]).json();
        let stopped =
            report["stopped"].as_array().unwrap().iter().map(|stop| json!([stop["actor"], stop["rules"]]));
        assert_eq!(
            json!([report["calls"], report["unreadable"], stopped.collect::<Vec<_>>()]),
            json!([
                4,
                0,
                [["main agent lead", ["test-denied"]], ["subagent general-purpose", ["test-asked"]]]
            ])
        );
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_turn_of_claude_code_is_shown_undone_and_redone() {
    isolated(|| {
        let host = Claude::guarded("");
        let shell = |command: &str| call("Bash", json!({ "command": command }));
        let helper = agent("general-purpose", "helper", false);
        undo::play(&host.sandbox, &host.model, shell, vec![helper], || drop(host.headless(&[])));
        undo::assert_briefed(&host.model);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn secrets_do_not_reach_the_model_in_claude_code_and_a_masked_file_can_be_edited() {
    isolated(|| {
        let host = Claude::guarded("");
        let shell = |command: &str| call("Bash", json!({ "command": command }));
        let file = host.sandbox.path("mcp.local.yml");
        let reads = vec![
            call("Read", json!({"file_path": file})),
            call("Grep", json!({"pattern": "token", "path": file, "output_mode": "content"})),
            call("Edit", json!({"file_path": file, "old_string": "canary", "new_string": "edited"})),
        ];
        let seen =
            canaries::play_secrets(&host.sandbox, &host.model, shell, reads, || drop(host.headless(&[])));
        assert_eq!(seen, canaries::Seen::Masked);
        assert_eq!(
            std::fs::read_to_string(file).unwrap(),
            format!("server: edited\ntoken: {}\n", key("ghp_", 36)),
            "{}",
            host.model.heard("main")
        );
    });
}
