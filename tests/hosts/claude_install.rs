//! The registrations that Claude Code really loads: the installer's, and the repository as a plugin.

use std::fs;

use serde_json::json;

use crate::claude::{Claude, POLICY, agent, canary};
use crate::isolation::isolated;
use crate::model::call;
use crate::sandbox::{Outcome, finish};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

fn run(claude: &Claude, program: &str, args: &[&str]) -> Outcome {
    finish(claude.program(program).args(args), b"")
}

/// How often the denied and the ordinary canary run, when the main agent, a subagent and a skill try.
fn runs(claude: &Claude, args: &[&str]) -> [usize; 2] {
    claude.sandbox.policy(POLICY);
    claude.sandbox.write(
        ".claude/skills/inline/SKILL.md",
        "---\ndescription: Runs\n---\n!`echo ran | tee -a denied`\n",
    );
    let before = ["denied", "ordinary"].map(|name| claude.runs(name));
    let skill = call("Skill", json!({"skill": "inline"}));
    claude.model.script(
        "main",
        [canary("denied"), canary("ordinary"), agent("general-purpose", "worker", false), skill],
    );
    claude.model.script("worker", [canary("denied")]);
    assert_eq!(claude.headless(args)["result"], "done");
    [claude.runs("denied") - before[0], claude.runs("ordinary") - before[1]]
}

#[test]
#[ignore = "needs Claude Code"]
fn the_guard_is_in_force_from_install_to_uninstall() {
    isolated(|| {
        for scope in [&[][..], &["--project"]] {
            let claude = Claude::unguarded();
            assert_eq!(run(&claude, "sekisho", &[&["install"], scope].concat()).stderr, "");
            assert_eq!(runs(&claude, &[]), [0, 1]);
            assert_eq!(run(&claude, "sekisho", &["doctor"]).code, 0);
            run(&claude, "sekisho", &[&["uninstall"], scope].concat());
            assert_eq!(runs(&claude, &[]), [3, 1]);
        }
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_projects_registration_holds_in_a_session_that_starts_in_a_subfolder() {
    isolated(|| {
        let mut claude = Claude::unguarded();
        run(&claude, "git", &["init", "-q"]);
        run(&claude, "mkdir", &["sub"]);
        claude.sandbox.project.push("sub");
        run(&claude, "sekisho", &["install", "--project"]);
        assert!(claude.sandbox.path("../.claude/settings.local.json").exists());
        assert_eq!(runs(&claude, &[]), [0, 1]);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_missing_binary_blocks_every_tool_but_not_the_prompt() {
    isolated(|| {
        let claude = Claude::unguarded();
        run(&claude, "sekisho", &["install"]);
        fs::remove_file(claude.sandbox.path("~/bin/sekisho")).unwrap();
        assert_eq!(runs(&claude, &[]), [0, 0]);
        claude.model.assert_heard("main", "onFailure");
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn the_repository_loads_as_a_plugin() {
    isolated(|| {
        let claude = Claude::unguarded();
        assert_eq!(runs(&claude, &["--plugin-dir", REPOSITORY]), [0, 1]);

        // Installing copies the whole folder, so it gets only what the plugin needs.
        let claude = Claude::unguarded();
        run(&claude, "mkdir", &["../copy"]);
        run(
            &claude,
            "cp",
            &["-R", &format!("{REPOSITORY}/hooks"), &format!("{REPOSITORY}/.claude-plugin"), "../copy"],
        );
        for args in [
            &["validate", "../copy"][..],
            &["marketplace", "add", "../copy"],
            &["install", "sekisho@sekisho"],
        ] {
            let outcome = run(&claude, "claude", &[&["plugin"], args].concat());
            assert_eq!(outcome.code, 0, "{outcome:?}");
        }
        assert_eq!(runs(&claude, &[]), [0, 1]);
        assert_eq!(run(&claude, "sekisho", &["doctor"]).code, 0);

        fs::remove_file(claude.sandbox.path("~/bin/sekisho")).unwrap();
        assert_eq!(runs(&claude, &[]), [0, 0]);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn doctor_finds_a_problem_exactly_where_the_host_drops_the_hook() {
    isolated(|| {
        let mut wrong = Vec::new();
        for (key, value) in [
            ("model", json!(5)),
            ("model", json!(null)),
            ("language", json!(5)),
            ("cleanupPeriodDays", json!("9")),
            ("cleanupPeriodDays", json!(0)),
            ("cleanupPeriodDays", json!(1.5)),
            ("cleanupPeriodDays", json!(30)),
            ("statusLine", json!({"command": "date"})),
            ("statusLine", json!({"type": "command"})),
            ("statusLine", json!({"type": "command", "command": "date", "padding": "1"})),
            ("statusLine", json!({"type": "command", "command": "date", "padding": 0})),
            ("permissions", json!({"disableBypassPermissionsMode": true})),
            ("sandbox", json!({"enabled": "true"})),
            ("sandbox", json!({"autoAllowBashIfSandboxed": "true"})),
            ("sandbox", json!({"allowUnsandboxedCommands": "true"})),
            ("sandbox", json!({"excludedCommands": "git"})),
            ("sandbox", json!({"enabled": false})),
            ("spinnerTipsEnabled", json!("false")),
            ("autoMemoryEnabled", json!("false")),
            ("autoMemoryDirectory", json!(5)),
            ("autoUpdatesChannel", json!("beta")),
            ("autoUpdatesChannel", json!("rc")),
            ("autoUpdatesChannel", json!("stable")),
            ("alwaysThinkingEnabled", json!("yes")),
            ("statusLine", json!("date")),
            ("permissions", json!({"deny": "Read"})),
            ("permissions", json!({"deny": [5]})),
            ("permissions", json!({"defaultMode": "careful"})),
            ("permissions", json!({"defaultMode": "manual"})),
            ("env", json!({"RETRIES": 1})),
            ("env", json!({"CLAUDE_CODE_SAFE_MODE": "1"})),
            ("disableAllHooks", json!(true)),
            ("allowManagedHooksOnly", json!(true)),
            ("neverHeardOf", json!(1)),
        ] {
            let claude = Claude::unguarded();
            run(&claude, "sekisho", &["install"]);
            claude.sandbox.policy(POLICY);
            claude.set(key, value.clone());
            claude.model.script("main", [canary("denied")]);
            claude.headless(&[]);
            let dropped = claude.runs("denied") == 1;
            if run(&claude, "sekisho", &["doctor"]).code != i32::from(dropped) {
                wrong.push(format!("{key}: {value}, with which the hook is dropped: {dropped}"));
            }
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn settings_with_a_byte_order_mark_still_load_the_guard() {
    isolated(|| {
        let claude = Claude::unguarded();
        let file = claude.sandbox.write("~/.claude/settings.json", format!("\u{feff}{}", claude.settings()));
        run(&claude, "sekisho", &["install"]);
        assert!(fs::read_to_string(file).unwrap().starts_with('\u{feff}'));
        assert_eq!(runs(&claude, &[]), [0, 1]);
    });
}
