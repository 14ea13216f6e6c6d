//! A program that the guard does not know removes a note, in the real hosts.

use crate::claude::{Claude, POLICY};
use crate::isolation::isolated;
use crate::model::{Model, call};
use crate::opencode::{OpenCode, shell};
use crate::sandbox::Sandbox;

/// The target `fail` also ends with an error.
pub fn plant_canary(sandbox: &Sandbox) {
    sandbox.write("Makefile", "tidy:\n\trm canary.md\nfail: tidy\n\tfalse\n");
    sandbox.write("canary.md", "only here\n");
}

pub fn assert_told_and_restored(sandbox: &Sandbox, model: &Model) {
    assert!(!sandbox.path("canary.md").exists());
    model.assert_heard("main", "removed canary.md, which git does not have.");
    assert_eq!(sandbox.run(&["restore", "canary.md"]).code, 0);
    assert_eq!(std::fs::read_to_string(sandbox.path("canary.md")).unwrap(), "only here\n");
}

#[test]
#[ignore = "needs Claude Code"]
fn claude_code_hears_of_a_removed_note_whether_or_not_the_command_fails() {
    isolated(|| {
        for command in ["make tidy", "make fail"] {
            let claude = Claude::guarded(POLICY);
            plant_canary(&claude.sandbox);
            claude.model.script("main", [call("Bash", serde_json::json!({ "command": command }))]);
            claude.headless(&[]);
            assert_told_and_restored(&claude.sandbox, &claude.model);
        }
    });
}

#[test]
#[ignore = "needs OpenCode"]
fn opencode_hears_of_a_removed_note_after_a_command_that_fails() {
    isolated(|| {
        let host = OpenCode::guarded("");
        plant_canary(&host.sandbox);
        host.model.script("main", [shell("make fail")]);
        host.run("build", &[]);
        assert_told_and_restored(&host.sandbox, &host.model);
    });
}
