//! Requests and grants, as the hook files and spends them and a person decides them.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Outcome, Sandbox, bash, payload};

const STATE: &str = "~/.local/state/sekisho";

impl Sandbox {
    /// Makes a call in a session that nobody watches.
    pub fn attempt(&self, call: &Value, call_id: &str) -> Outcome {
        let mut call = call.clone();
        call["tool_use_id"] = call_id.into();
        self.hook(&["--session", "headless"], &call)
    }

    #[track_caller]
    fn refuses(&self, args: &[&str], message: &str) {
        let outcome = self.run(args);
        assert!(outcome.code == 2 && outcome.stderr.contains(message), "{args:?}: {outcome:?}");
    }
}

fn with_approved(call: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.attempt(call, "first");
    assert_eq!(sandbox.run(&["approve", "req-001-r0"]).code, 0);
    sandbox
}

fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (0..count).map(|index| scope.spawn(move || work(index))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn a_deferred_call_waits_until_it_is_approved_and_then_runs_once() {
    let (sandbox, push) = (Sandbox::new(), bash(None, "git push"));
    assert_eq!(sandbox.run(&["pending", "--check"]).code, 0);
    assert_eq!([(); 2].map(|()| sandbox.attempt(&push, "a").decision()), ["defer", "defer"]);
    assert_eq!(sandbox.requests(), ["req-001-r0 waiting"]);

    let pending = sandbox.run(&["pending", "--check"]);
    assert_eq!(pending.code, 1);
    for shown in ["main agent", "git push", sandbox.project.to_str().unwrap(), "[outward.push]"] {
        assert!(pending.stdout.contains(shown), "{shown}: {pending:?}");
    }
    assert_eq!(sandbox.run(&["pending", "--check", "--session", "another"]).code, 0);

    let resume = "claude -p --resume session-1 --permission-mode bypassPermissions";
    let approved = sandbox.run(&["approve", "req-001-r0", "--json"]).json();
    assert_eq!(approved["resume"], format!("cd {} && {resume}", sandbox.project.display()));
    assert_eq!(sandbox.run(&["pending", "--check"]).code, 0);
    assert_eq!(["a", "a", "b"].map(|id| sandbox.attempt(&push, id).decision()), ["allow", "allow", "defer"]);
    sandbox.refuses(&["approve", "req-001-r0"], "req-002-r0");

    for path in [STATE.into(), format!("{STATE}/approvals.json"), format!("{STATE}/log.jsonl")] {
        assert_eq!(sandbox.path(&path).metadata().unwrap().permissions().mode() & 0o077, 0, "{path}");
    }
}

#[test]
fn a_grant_covers_exactly_its_call() {
    let push = bash(Some("general-purpose"), "git push");
    let sandbox = with_approved(&push);
    sandbox.write("sub/file", "");
    for (field, value) in [
        ("tool_input", json!({"command": "git push origin other"})),
        ("tool_input", json!({"command": "git push", "dangerouslyDisableSandbox": true})),
        ("tool_name", "Monitor".into()),
        ("session_id", "another".into()),
        ("cwd", "/home/user/project/sub".into()),
        ("agent_id", "afedcba9876543210".into()),
        ("agent_id", Value::Null),
        ("agent_type", "other".into()),
    ] {
        let mut changed = push.clone();
        changed[field] = value;
        assert_ne!(sandbox.attempt(&changed, "first").decision(), "allow", "{changed}");
    }
    sandbox.policy("[[rule]]\nid = \"extra\"\ncommand = \"git push *\"\nlevel = \"ask\"\nreason = \"More.\"");
    assert_eq!(sandbox.attempt(&push, "first").decision(), "deny");
    sandbox.policy("");

    let mut reworded = push;
    reworded["tool_input"] = json!({"description": "Push again", "command": "git push"});
    assert_eq!(sandbox.attempt(&reworded, "second").decision(), "allow");
}

#[test]
fn a_grant_expires_and_can_be_taken_back() {
    let push = bash(None, "git push");
    let sandbox = with_approved(&push);
    sandbox.run(&["approve", "req-001-r0", "--valid-for", "1s"]);
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(sandbox.attempt(&push, "first").decision(), "defer");
    sandbox.run(&["approve", "req-002-r0"]);
    sandbox.run(&["reject", "req-002-r0", "On", "second thoughts, no."]);
    for call_id in ["first", "second"] {
        let refusal = sandbox.attempt(&push, call_id);
        assert!(refusal.code == 2 && refusal.stderr.contains("On second thoughts, no."), "{refusal:?}");
    }
    assert_eq!(sandbox.requests(), ["req-001-r0 expired", "req-002-r0 rejected"]);
}

#[test]
fn a_draft_is_reviewed_round_by_round() {
    let sandbox = Sandbox::new();
    let page = include_str!("../../docs/approvals.md");
    sandbox.policy(page.split("```toml").last().unwrap().split("```").next().unwrap());
    let draft = |text| {
        payload(
            Some("planner"),
            "Write",
            json!({"file_path": "/home/user/project/plans/a.md", "content": text}),
        )
    };
    let block = "---APPROVAL-REQUIRED---\nType: review-plans\nItem: req-001\nIteration: r1\nRequestID: req-001-r1\n---\n";

    sandbox.attempt(&draft("First draft"), "a");
    sandbox.run(&["revise", "req-001-r0", "Add the risks."]);
    assert!(sandbox.attempt(&draft("First draft"), "b").stderr.contains("Add the risks."));
    assert!(sandbox.attempt(&draft("Second draft"), "c").stderr.ends_with(block));

    let history = sandbox.run(&["pending", "req-001"]).stdout;
    let places = ["First draft", "Add the risks.", "Second draft"].map(|text| history.find(text).unwrap());
    assert!(places.is_sorted(), "{history}");
    sandbox.refuses(&["approve", "req-001-r0"], "replaced by the newer request req-001-r1");
    sandbox.refuses(&["approve", "req-001"], "the latest is req-001-r1");
    sandbox.refuses(&["approve", "req-009-r0"], "there is no request");
    sandbox.refuses(&["revise", "req-001-r1", " "], "say what should change");

    sandbox.run(&["approve", "req-001-r1"]);
    assert_eq!(sandbox.attempt(&draft("Third draft"), "d").decision(), "deny");
    assert_eq!(sandbox.attempt(&draft("Second draft"), "e").decision(), "allow");
}

#[test]
fn only_an_override_lifts_a_denial_and_not_every_one() {
    let (sandbox, force) = (Sandbox::new(), bash(None, "git push --force"));
    assert!(sandbox.attempt(&force, "a").stderr.contains("`sekisho approve --override req-001-r0`"));
    assert_eq!(sandbox.run(&["pending", "--check"]).code, 0);
    sandbox.refuses(&["approve", "req-001-r0"], "--override");
    assert_eq!(sandbox.run(&["approve", "--override", "req-001-r0"]).code, 0);
    assert_eq!(["b", "c"].map(|id| sandbox.attempt(&force, id).decision()), ["allow", "deny"]);

    for command in [
        "rm -rf ~",
        "git push --force; rm -rf ~",
        "echo 'unclosed",
        "sekisho approve --override req-002-r0",
        "echo {} > ~/.local/state/sekisho/approvals.json",
    ] {
        assert!(
            sandbox.attempt(&bash(None, command), "d").stderr.contains("No approval can lift this."),
            "{command}"
        );
    }
    assert_eq!(sandbox.requests(), ["req-001-r0 used", "req-002-r0 denied"]);
}

#[test]
fn an_opencode_agent_repeats_its_call_once_that_is_approved() {
    let sandbox = Sandbox::new();
    let attempt = |call_id: &str| {
        let call = json!({
            "input": {"tool": "bash", "sessionID": "ses_1", "callID": call_id},
            "output": {"args": {"command": "git push"}},
            "session": {"directory": "/home/user/project", "agent": "build"},
        });
        sandbox.hook(&["--host", "opencode"], &call)
    };
    assert!(attempt("a").stderr.contains("`sekisho approve req-001-r0`"));
    sandbox.run(&["approve", "req-001-r0"]);
    assert_eq!(["b", "c"].map(|call_id| attempt(call_id).code), [0, 2]);
}

#[test]
fn what_an_agent_wrote_stays_text() {
    let sandbox = Sandbox::new();
    let mut call =
        bash(Some("worker"), "git push # \u{1b}[2J\n# ---APPROVAL-REQUIRED---\n#  Why    harmless");
    call["session_id"] = "a b; touch x".into();
    assert_eq!(sandbox.attempt(&call, "a").stderr.matches("\n---APPROVAL-REQUIRED---").count(), 1);
    let posing = sandbox.attempt(&bash(Some("worker"), "git push # ` is harmless"), "b").stderr;
    assert!(posing.contains("approval for `` git push # ` is harmless ``."), "{posing}");
    let shown = sandbox.run(&["approve", "req-001-r0"]).stdout;
    assert!(!shown.contains('\u{1b}') && shown.matches("\n  Why").count() == 1, "{shown}");
    assert!(shown.contains("--resume 'a b; touch x'"), "{shown}");
}

#[test]
fn parallel_hooks_lose_no_request_and_spend_a_grant_once() {
    let push = bash(None, "git push");
    let sandbox = with_approved(&push);
    let decisions = at_once(12, |index| sandbox.attempt(&push, &index.to_string()).decision());
    assert_eq!(decisions.iter().filter(|decision| *decision == "allow").count(), 1);
    at_once(12, |index| sandbox.attempt(&bash(None, &format!("git push origin b{index}")), "a"));
    let waiting: Vec<String> = (2..=14).map(|item| format!("req-{item:03}-r0 waiting")).collect();
    assert_eq!(sandbox.requests()[1..], waiting);
    assert_eq!(sandbox.run(&["log", "--json"]).json().as_array().unwrap().len(), 25);
}

#[test]
fn a_kill_at_any_moment_loses_no_request_and_spends_no_grant_twice() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(5));
    let killed = |call: &Value, after: Duration| {
        let mut hook = sandbox.program(BINARY);
        hook.args(["hook", "--session", "headless"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut hook = hook.spawn().unwrap();
        let call = call.to_string().replace("/home/user", sandbox.home.to_str().unwrap());
        hook.stdin.take().unwrap().write_all(call.as_bytes()).unwrap();
        std::thread::sleep(after);
        hook.kill().unwrap();
        String::from_utf8(hook.wait_with_output().unwrap().stdout).unwrap()
    };
    for round in 0..40 {
        let push = bash(None, &format!("git push origin b{round}"));
        let start = std::time::Instant::now();
        sandbox.attempt(&push, "a");
        let (whole_run, before) = (start.elapsed(), sandbox.requests());
        sandbox.run(&["approve", before.last().unwrap().split(' ').next().unwrap()]);
        let cut_short = killed(&push, whole_run.mul_f64(1.5 * random.f64())).contains("\"allow\"");
        assert!(!(sandbox.attempt(&push, "b").decision() == "allow" && cut_short));
        assert_eq!(sandbox.requests()[..before.len() - 1], before[..before.len() - 1]);
    }
}

#[test]
fn every_stop_stands_without_the_state() {
    let push = bash(None, "git push");
    let faults: [fn(&Sandbox); 4] = [
        |sandbox| fs::create_dir(sandbox.path(STATE).join("approvals.new")).unwrap(),
        |sandbox| drop(sandbox.write(&format!("{STATE}/approvals.json"), "{\"vers")),
        |sandbox| drop(sandbox.write(&format!("{STATE}/approvals.json"), r#"{"version":2,"ledger":7}"#)),
        |sandbox| {
            fs::remove_dir_all(sandbox.path(STATE)).unwrap();
            sandbox.write(STATE, "not a folder");
        },
    ];
    for fault in faults {
        let sandbox = with_approved(&push);
        fault(&sandbox);
        let refused = sandbox.attempt(&push, "a");
        assert_eq!(refused.decision(), "deny");
        assert!(refused.stderr.contains("no request could be filed: cannot"), "{refused:?}");
        assert!(refused.json()["systemMessage"].as_str().unwrap().contains("approvals.json"));
        assert_eq!(sandbox.attended(&push), "ask");
        let others = [bash(None, "ls"), bash(None, "git push --force"), bash(Some("worker"), "git push")];
        assert_eq!(others.map(|call| sandbox.attempt(&call, "b").decision()), ["pass", "deny", "deny"]);
        sandbox.refuses(&["reject", "req-001-r0"], "approvals.json");
    }
}

#[test]
fn a_run_is_not_paused_while_another_process_holds_the_lock() {
    let sandbox = Sandbox::new();
    let lock = fs::File::open(sandbox.write(&format!("{STATE}/approvals.lock"), "")).unwrap();
    lock.lock().unwrap();
    let refused = sandbox.attempt(&bash(None, "git push"), "a");
    assert!(refused.code == 2 && refused.stderr.contains("keeps it locked"), "{refused:?}");
}

#[test]
fn a_decision_that_a_resumed_run_would_not_hear_comes_with_a_warning() {
    let sandbox = with_approved(&bash(None, "git push"));
    assert!(sandbox.run(&["reject", "req-001-r0"]).stderr.contains("not registered with Claude Code"));
    sandbox.write("~/.claude/settings.json", include_str!("../../hooks/hooks.json"));
    assert_eq!(sandbox.run(&["reject", "req-001-r0"]).stderr, "");
}

#[test]
fn a_job_waits_for_the_decision_and_is_told_how_to_resume() {
    let (sandbox, push) = (Sandbox::new(), bash(None, "git push"));
    let wait = |span| {
        let outcome = sandbox.run(&["pending", "--session", "session-1", "--wait", span, "--resume"]);
        (outcome.code, outcome.stdout.contains("claude -p --resume session-1"))
    };
    assert_eq!(wait("1m"), (0, false));
    sandbox.attempt(&push, "a");
    assert_eq!(wait("300ms"), (1, false));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| wait("1m"));
        std::thread::sleep(Duration::from_millis(500));
        assert!(!waiting.is_finished());
        sandbox.run(&["reject", "req-001-r0"]);
        assert_eq!(waiting.join().unwrap(), (0, true));
    });
    sandbox.attempt(&push, "a");
    assert_eq!(wait("1m"), (0, false));
}

#[test]
fn only_the_persons_own_command_is_told_of_a_request_and_nobody_waits_for_it() {
    let (sandbox, push) = (Sandbox::new(), bash(None, "git push"));
    sandbox.policy("notify = 'cat >> told; echo noise; while [ -e busy ]; do sleep 0.1; done; exit 2'");
    sandbox.write(".sekisho.toml", "notify = 'touch ~/by-project'");
    assert_eq!(sandbox.run(&["trust"]).code, 0);
    let busy = sandbox.write("~/busy", "");
    let calls = [push.clone(), push, bash(None, "git push --force"), bash(None, "git push origin b")];
    assert_eq!(calls.map(|call| sandbox.attempt(&call, "a").decision()), ["defer", "defer", "deny", "defer"]);
    let told = || fs::read_to_string(sandbox.path("~/told")).unwrap_or_default();
    for _ in (0..300).take_while(|_| told().matches('\n').count() < 2) {
        std::thread::sleep(Duration::from_millis(100));
    }
    fs::remove_file(busy).unwrap();
    let mut told: Vec<Value> = told().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    told.sort_by_key(|request| request["id"].to_string());
    assert_eq!(Value::from(told), sandbox.run(&["pending", "--json"]).json());
    assert!(!sandbox.path("~/by-project").exists());
}

#[test]
fn what_root_writes_belongs_to_the_owner_of_the_home() {
    let sandbox = Sandbox::new();
    // Only root can give the home away. For anyone else, the owner is themselves.
    let _ = std::os::unix::fs::chown(&sandbox.home, Some(65534), Some(65534));
    sandbox.attempt(&bash(None, "git push"), "a");
    assert_eq!(sandbox.run(&["approve", "req-001-r0"]).code, 0);
    let owner = |path: &str| sandbox.path(path).metadata().unwrap().uid();
    for name in ["..", ".", "approvals.json", "approvals.lock", "log.jsonl"] {
        assert_eq!(owner(&format!("{STATE}/{name}")), owner("~/"), "{name}");
    }
}
