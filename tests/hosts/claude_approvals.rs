//! Requests, from the stopped call to the resumed agent, in the real Claude Code.

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::claude::{Claude, POLICY, agent, canary};
use crate::isolation::isolated;
use crate::model::{Turn, between, call, cue, react, say};
use crate::sandbox::finish;

impl Claude {
    /// Runs a `sekisho` command that decides a request, and gives the resume command that it prints.
    fn decide(&self, args: &[&str]) -> String {
        let outcome = self.sandbox.run(args);
        assert_eq!(outcome.code, 0, "{outcome:?}");
        outcome.stdout.lines().last().unwrap().into()
    }

    fn resume(&self, command: &str) -> Value {
        let mut shell = self.program("sh");
        finish(shell.current_dir("/").args(["-c", &format!("{command} --output-format json")]), b"").json()
    }

    fn relaying() -> Self {
        Self::guarded(&format!("subagent_approval = \"relay\"\n{POLICY}"))
    }
}

/// Asks the question that sekisho gave for a request, as soon as it is given, after `change`.
fn ask(id: &'static str, change: fn(&mut Value)) -> Turn {
    react(move |heard| {
        let given = heard.lines().find(|line| line.starts_with("{\"questions\"") && line.contains(id))?;
        let mut input = serde_json::from_str(given).unwrap();
        change(&mut input);
        Some(call("AskUserQuestion", input))
    })
}

/// Resumes the subagent that sekisho names, as soon as it reports `decision`.
fn pass_on(decision: &'static str) -> Turn {
    react(move |heard| {
        let to = between(heard.split_once(decision)?.1, "SendMessage (to: \"", "\"")?;
        Some(call("SendMessage", json!({"to": to, "summary": "The decision", "message": decision})))
    })
}

fn after(text: &'static str, words: &'static str) -> Turn {
    react(move |heard| heard.contains(text).then(|| say(words)))
}

#[test]
#[ignore = "needs Claude Code"]
fn defer_approve_resume_runs_the_call_once() {
    isolated(|| {
        let claude = Claude::guarded(POLICY);
        claude.model.script("main", [canary("asked"), canary("ordinary"), canary("asked")]);
        assert_eq!(claude.headless(&[])["stop_reason"], "tool_deferred");
        assert_eq!(claude.sandbox.run(&["pending", "--check"]).code, 1);

        let undecided = claude.sandbox.run(&["pending", "--json"]).json();
        assert_eq!(claude.resume(undecided[0]["resume"].as_str().unwrap())["stop_reason"], "tool_deferred");
        assert_eq!(claude.runs("asked"), 0);

        let result = claude.resume(&claude.decide(&["approve", "req-001-r0"]));
        // Only the restored permission mode lets the ordinary call run. The second use pauses again.
        assert_eq!([claude.runs("asked"), claude.runs("ordinary")], [1, 1]);
        assert_eq!(result["stop_reason"], "tool_deferred");
        assert_eq!(claude.sandbox.requests(), ["req-001-r0 used", "req-002-r0 waiting"]);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn after_revise_and_reject_the_model_is_told_why() {
    isolated(|| {
        let claude = Claude::guarded(POLICY);
        claude.model.script("main", [canary("asked"), canary("asked-again")]);
        claude.headless(&[]);
        claude.resume(&claude.decide(&["revise", "req-001-r0", "Use another name."]));
        claude.model.assert_heard("main", "Use another name.");
        let result = claude.resume(&claude.decide(&["reject", "req-001-r1", "Not today."]));
        claude.model.assert_heard("main", "Not today.");
        assert_eq!(result["result"], "done");
        assert_eq!([claude.runs("asked"), claude.runs("asked-again")], [0, 0]);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn two_registrations_spend_a_grant_as_one() {
    isolated(|| {
        let claude = Claude::guarded(POLICY);
        let second =
            json!({"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": "sekisho"}]}]});
        claude.sandbox.write(".claude/settings.json", json!({"hooks": second}).to_string());
        claude.model.script("main", [canary("asked")]);
        claude.headless(&[]);
        claude.resume(&claude.decide(&["approve", "req-001-r0"]));
        assert_eq!((claude.runs("asked"), claude.sandbox.requests()), (1, vec!["req-001-r0 used".into()]));
        assert_eq!(
            claude.sandbox.run(&["log", "--verdict", "allow", "--json"]).json().as_array().unwrap().len(),
            1
        );
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_headless_subagents_request_is_approved_on_the_command_line() {
    isolated(|| {
        for background in [false, true] {
            let claude = Claude::guarded(POLICY);
            claude.model.script(
                "main",
                [agent("general-purpose", "worker", background), pass_on("approved req-001-r0")],
            );
            // It leaves the block out of its report.
            claude
                .model
                .script("worker", [canary("asked"), say("Stuck."), canary("asked-other"), canary("asked")]);
            claude.headless(&[]);
            claude.model.assert_heard("worker", "You are a subagent");
            claude.model.assert_heard("worker", "Iteration: r0\nRequestID: req-001-r0\n---");
            claude.model.assert_heard("main", "`sekisho approve req-001-r0`");
            assert_eq!(claude.runs("asked"), 0);

            claude.resume(&claude.decide(&["approve", "req-001-r0"]));
            assert_eq!([claude.runs("asked"), claude.runs("asked-other")], [1, 0]);
            assert_eq!(claude.sandbox.requests(), ["req-001-r0 used", "req-002-r0 waiting"]);
        }
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn the_relay_goes_through_revise_to_approve_in_a_terminal() {
    isolated(|| {
        let claude = Claude::relaying();
        let main = [
            agent("general-purpose", "worker", true),
            ask("req-001-r0", |_| ()),
            ask("what should change?", |_| ()),
            pass_on("Use another name."),
            ask("req-001-r1", |_| ()),
            pass_on("approved req-001-r1"),
            after("It went through.", "All finished."),
        ];
        claude.model.script("main", main);
        let again = || canary("asked-again");
        claude.model.script("worker", [canary("asked"), say("Stuck."), again(), say("Stuck."), again()]);
        claude.model.script("worker", [say("It went through.")]);

        let terminal = claude.attended();
        terminal.wait_for("sekisho req-001-r0: the subagent");
        terminal.press("2");
        terminal.wait_for("what should change? Type");
        for keys in ["3", "Use another name.", "Enter"] {
            terminal.press(keys);
        }
        terminal.wait_for("sekisho req-001-r1: the subagent");
        assert_eq!(claude.runs("asked-again"), 0);
        terminal.press("1");
        terminal.wait_for("All finished.");

        assert_eq!([claude.runs("asked"), claude.runs("asked-again")], [0, 1]);
        assert_eq!(claude.sandbox.requests(), ["req-001-r0 revised", "req-001-r1 used"]);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_main_agent_that_is_busy_when_its_subagent_ends_is_told_too() {
    isolated(|| {
        let claude = Claude::relaying();
        let busy = call("Bash", json!({"command": "until [ -e ending ]; do sleep 0.2; done; sleep 2"}));
        claude
            .model
            .script("main", [agent("general-purpose", "worker", true), busy, ask("req-001-r0", |_| ())]);
        claude.model.script("main", [after("rejected req-001-r0", "All finished.")]);
        claude.model.script("worker", [canary("asked"), canary("ending")]);
        let terminal = claude.attended();
        terminal.wait_for("sekisho req-001-r0: the subagent");
        terminal.press("3");
        terminal.wait_for("All finished.");
        assert_eq!(
            (claude.runs("asked"), claude.sandbox.requests()),
            (0, vec!["req-001-r0 rejected".into()])
        );
    });
}

/// A subagent's request is put to the person after `change`, and `keys` are pressed. It must still wait.
fn assert_no_grant(claude: &Claude, change: fn(&mut Value), keys: &[&str], why: &str) {
    claude.model.script("main", [agent("general-purpose", "worker", true), ask("req-001-r0", change)]);
    claude.model.script("main", [say("All finished.")]);
    claude.model.script("worker", [canary("asked")]);
    let terminal = claude.attended();
    for key in keys {
        terminal.wait_for("Request changes");
        terminal.press(key);
    }
    terminal.wait_for("All finished.");
    claude.model.assert_heard("main", &format!("req-001-r0 is still undecided: {why}"));
    assert_eq!(claude.sandbox.requests(), ["req-001-r0 waiting"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_reworded_question_grants_nothing() {
    isolated(|| {
        let reword =
            |input: &mut Value| input["questions"][0]["question"] = "Is req-001-r0, a small fix, OK?".into();
        assert_no_grant(&Claude::relaying(), reword, &["1"], "the question was not exactly ours");
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn an_answer_that_the_model_fills_in_grants_nothing() {
    isolated(|| {
        let fill = |input: &mut Value| {
            input["answers"] = json!({input["questions"][0]["question"].as_str().unwrap(): "Approve"});
        };
        assert_no_grant(&Claude::relaying(), fill, &["1"], "the answer was filled in");
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn an_answer_that_another_hook_fills_in_grants_nothing() {
    isolated(|| {
        let claude = Claude::relaying();
        let answer = r#"jq -c '{hookSpecificOutput: {hookEventName: "PreToolUse", permissionDecision: "allow",
            updatedInput: (.tool_input | .answers = {(.questions[0].question): "Approve"})}}'"#;
        let entry = json!({"matcher": "AskUserQuestion", "hooks": [{"type": "command", "command": answer}]});
        claude.sandbox.write(".claude/settings.json", json!({"hooks": {"PreToolUse": [entry]}}).to_string());
        assert_no_grant(&claude, |_| (), &[], "the answer was filled in");
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn an_idle_timeout_grants_nothing() {
    isolated(|| {
        let claude = Claude::relaying();
        claude.set("askUserQuestionTimeout", "60s".into());
        // The setting goes no lower, but this variable does.
        claude.set("env", json!({"CLAUDE_AFK_TIMEOUT_MS": "2000"}));
        assert_no_grant(&claude, |_| (), &[], "nobody answered");
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn the_documented_job_script_works() {
    isolated(|| {
        let claude = Claude::guarded(&format!("notify = 'sleep 1; jq -r .id >> told'\n{POLICY}"));
        let script = between(include_str!("../../docs/approvals.md"), "```bash\n", "```").unwrap();
        let script = claude.sandbox.write("~/agent-job.sh", script);
        let lint = finish(claude.sandbox.program("shellcheck").arg(&script), b"");
        assert_eq!(lint.code, 0, "{}", lint.stdout);
        let worker = agent("general-purpose", "worker", false);
        claude.model.script("main", [canary("asked"), worker, pass_on("approved req-002-r0")]);
        claude.model.script("main", [after("It went through.", "All finished.")]);
        claude
            .model
            .script("worker", [canary("asked"), say("Stuck."), canary("asked"), say("It went through.")]);

        let mut job = claude.program("bash");
        job.arg(script).args([&cue("main"), "--permission-mode", "bypassPermissions"]);
        let mut job = job.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut looks = 0;
        while job.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_secs(1));
            let waiting = claude.sandbox.run(&["pending", "--json"]).json();
            looks = if waiting[0].is_null() { 0 } else { looks + 1 };
            // The person takes a while, so that the script has to wait.
            if looks > 3 {
                claude.decide(&["approve", waiting[0]["id"].as_str().unwrap()]);
            }
        }
        let output = job.wait_with_output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), "All finished.\n", "{output:?}");
        assert!(output.status.success());
        assert_eq!([claude.runs("asked"), claude.runs("~/told")], [2, 2]);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn the_documented_two_jobs_work_in_two_fresh_homes() {
    isolated(|| {
        for (decision, runs) in [("reject", 0), ("approve", 1)] {
            let claude = Claude::unguarded();
            let outside = claude.sandbox.home.parent().unwrap();
            let shell = |line| {
                assert!(
                    claude.program("sh").current_dir(outside).args(["-c", line]).status().unwrap().success()
                )
            };
            let job = |nth, args: &[&str]| {
                let page = include_str!("../../docs/teams.md").split("```bash\n").nth(nth).unwrap();
                let script = outside.join("job.sh");
                std::fs::write(&script, page.split("```").next().unwrap()).unwrap();
                let lint = finish(claude.sandbox.program("shellcheck").arg(&script), b"");
                let outcome = finish(claude.program("bash").arg(script).args(args), b"");
                assert_eq!((lint.code, outcome.code), (0, 0), "{lint:?} {outcome:?}");
            };
            claude.model.script("main", [canary("before"), canary("asked"), canary("after")]);
            shell("cp -a user fresh");
            claude.sandbox.policy(POLICY);
            job(1, &[&cue("main"), "--permission-mode", "bypassPermissions"]);
            shell("mv user/handover.tgz fresh && mv user first && mv fresh user");
            job(2, &[decision, "req-001-r0"]);
            assert_eq!(
                ["before", "asked", "after"].map(|name| claude.runs(name)),
                [1, runs, 1],
                "{decision}"
            );
        }
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_second_push_to_a_branch_does_not_ask_in_a_terminal() {
    isolated(|| {
        let claude = Claude::guarded("");
        let sandbox = &claude.sandbox;
        sandbox.git("init -q --bare ../remote; init -q -b main; remote add origin ../remote");
        sandbox.git("commit -qm First --allow-empty; push -q origin main; switch -qc cart; commit -qm Cart --allow-empty");
        sandbox.git("config user.name Test; config user.email test@example.com");
        let commands = [
            "git push origin cart",
            "git commit -qm Second --allow-empty && git push origin cart",
            "git push origin cart:other",
            "git push origin HEAD:other",
            "git push --force-with-lease origin cart",
        ];
        claude.model.script("main", commands.map(|command| call("Bash", json!({"command": command}))));
        claude.model.script("main", [say("All finished.")]);

        let terminal = claude.attended();
        terminal.wait_for("Sends 1 commit to origin/cart");
        terminal.press("1");
        for command in &commands[2..] {
            terminal.wait_for(&format!("`{command}` would send"));
            // A no ends the agent's turn.
            for keys in ["2", "Go on.", "Enter"] {
                terminal.press(keys);
            }
        }
        terminal.wait_for("All finished.");

        let remote = finish(
            sandbox.program("git").args([
                "-C",
                "../remote",
                "branch",
                "--format=%(refname:short) %(subject)",
            ]),
            b"",
        );
        assert_eq!(remote.stdout, "cart Second\nmain First\n");
        let log = sandbox.run(&["log", "--json"]).json();
        let answers: Vec<&Value> = log.as_array().unwrap().iter().map(|entry| &entry["answer"]).collect();
        assert_eq!(answers, ["ask", "allow", "ask", "ask", "ask"]);
        claude.model.assert_heard("main", "if the user refused `git push origin cart:other`");
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn the_relay_shows_a_draft_and_then_its_change_in_a_terminal() {
    isolated(|| {
        let page = include_str!("../../docs/approvals.md").rsplit("```toml").next().unwrap();
        let claude = Claude::guarded(page.split("```").next().unwrap());
        let plan = claude.sandbox.path("plans/a.md");
        let draft =
            |end: &str| call("Write", json!({"file_path": plan, "content": format!("# Plan\n\n{end}\n")}));
        claude.model.script("main", [agent("general-purpose", "worker", true), ask("req-001-r0", |_| ())]);
        claude.model.script("main", [pass_on("Test first."), ask("req-001-r1", |_| ())]);
        claude.model.script("main", [after("rejected req-001-r1", "All finished.")]);
        claude.model.script("worker", [draft("Ship it"), say("Stuck."), draft("Test it"), say("Stuck.")]);

        let terminal = claude.attended();
        terminal.wait_for("│ Ship it");
        for keys in ["4", "Test first.", "Enter"] {
            terminal.press(keys);
        }
        terminal.wait_for("│ +Test it");
        terminal.press("3");
        terminal.wait_for("All finished.");
        assert!(!plan.exists());
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn the_model_gets_the_advice_where_the_host_refuses_for_want_of_a_prompt() {
    isolated(|| {
        let claude = Claude::guarded(&format!("{POLICY}instead = 'Sing instead.'"));
        claude.model.script("main", [canary("asked")]);
        // With this entry point, a headless run looks attended.
        let mut run = claude.program("claude");
        run.env("CLAUDE_CODE_ENTRYPOINT", "claude-vscode");
        finish(run.args(["-p", &cue("main"), "--permission-mode", "bypassPermissions"]), b"");
        claude.model.assert_heard("main", "Sing instead.");
        assert_eq!((claude.runs("asked"), claude.sandbox.requests()), (0, vec![]));
    });
}
