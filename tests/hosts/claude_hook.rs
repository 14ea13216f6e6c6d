//! What Claude Code really does with each of the hook's answers.

use serde_json::json;

use crate::claude::{Claude, POLICY, agent, canary};
use crate::isolation::isolated;
use crate::model::{call, say};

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
