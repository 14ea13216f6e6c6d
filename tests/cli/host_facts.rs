//! Claude Code's own ways: its worktrees, its search tool, its flags and the folders that it hands out.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Sandbox, bash, finish, payload};

const SHARED: &str = ".claude/worktrees/feature";
const OWN: &str = ".claude/worktrees/agent-a0123456789abcdef";

fn with_worktrees() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("README.md", "text\n");
    sandbox.git("init -q; add .; commit -qm Start");
    for folder in [SHARED, OWN] {
        sandbox.git(&format!("worktree add -q {folder}"));
    }
    sandbox
}

fn in_folder(folder: &str, mut payload: Value) -> Value {
    payload["cwd"] = format!("/home/user/project/{folder}").into();
    payload
}

#[test]
fn leaving_a_worktree_asks_only_if_work_would_go_with_it() {
    let sandbox = with_worktrees();
    let exit = |input| sandbox.attended(&in_folder(SHARED, payload(None, "ExitWorktree", input)));
    let discard = || exit(json!({"action": "remove", "discard_changes": true}));
    assert_eq!(discard(), "pass");
    sandbox.write(&format!("{SHARED}/draft.md"), "text\n");
    assert_eq!(
        [discard(), exit(json!({"action": "remove"})), exit(json!({"action": "keep"}))],
        ["ask", "pass", "pass"]
    );
    sandbox.git(&format!("-C {SHARED} add ."));
    sandbox.git(&format!("-C {SHARED} commit -qm Draft"));
    assert_eq!(discard(), "ask");
    sandbox.git("merge -q feature");
    assert_eq!(discard(), "pass");
}

#[test]
fn a_subagent_shares_the_worktree_that_the_main_agent_entered_but_not_its_own() {
    let sandbox = with_worktrees();
    for (folder, command, expected) in [
        (SHARED, "git stash", "deny"),
        (SHARED, "echo a > new.txt", "pass"),
        (OWN, "git stash && git checkout -b other", "pass"),
        (OWN, "echo a > new.txt; git commit -am Done; cat ../../../README.md", "pass"),
        (OWN, "echo a > /home/user/project/new.txt", "ask"),
        (OWN, "cd /home/user/project && git commit -am Done", "ask"),
        (OWN, "git -C /home/user/project stash", "deny"),
    ] {
        assert_eq!(
            sandbox.attended(&in_folder(folder, bash(Some("worker"), command))),
            expected,
            "{command} in {folder}"
        );
    }
}

#[test]
fn a_worktree_has_the_main_checkouts_local_settings() {
    let sandbox = with_worktrees();
    sandbox.write(
        ".claude/settings.local.json",
        r#"{"permissions": {"deny": ["Bash(make *)"], "allow": ["Bash(git push *)"]}}"#,
    );
    let code = |call| {
        finish(sandbox.program(BINARY).current_dir(sandbox.path(SHARED)).args(["check", call]), b"").code
    };
    assert_eq!((code("make all") != 0, code("git push")), (true, 0));
}

#[test]
fn an_exception_lifts_the_earlier_deny_rules_of_its_own_file() {
    let sandbox = Sandbox::new();
    let deny = |rules: &[&str]| json!({"permissions": {"deny": rules}}).to_string();
    let rules = ["Read(!early.a)", "Read(*.a)", "Read(*.b)", "Read(dir/**)", "Read(!open.*)", "Edit(*.a)"];
    sandbox.write("~/.claude/settings.json", deny(&rules));
    sandbox.write(".claude/settings.json", deny(&["Read(open.b)", "Read(!other.a)"]));
    for (command, expected) in [
        ("cat open.a sub/open.a", "pass"),
        ("cat closed.a", "deny"),
        ("cat early.a", "deny"),
        ("cat other.a", "deny"),
        ("cat open.b", "deny"),
        ("cat dir/open.c", "deny"),
        ("touch open.a", "deny"),
    ] {
        assert_eq!(sandbox.attended(&bash(None, command)), expected, "{command}");
    }
    let write = |rules: &[&str]| {
        sandbox.attended(&payload(
            None,
            "Write",
            json!({"file_path": ".claude/settings.json", "content": deny(rules)}),
        ))
    };
    assert_eq!([write(&["Read(open.b)"]), write(&["Read(open.b)", "Read(!*.b)"])], ["pass", "ask"]);
}

#[test]
fn tools_that_show_or_upload_a_secret() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "TOKEN=1\n");
    let grep = |glob| json!({"pattern": "TOKEN", "glob": glob, "output_mode": "content"});
    for (tool, input, expected) in [
        ("Grep", grep("*.{js,env}"), "deny"),
        ("Grep", grep("*.js,.env"), "deny"),
        ("Grep", grep("*.{js,ts} **/.env*"), "deny"),
        ("Grep", grep("*.{js,py} !.env"), "pass"),
        ("Grep", json!({"pattern": "TOKEN", "path": ".env"}), "pass"),
        ("Grep", json!({"pattern": "TOKEN", "path": ".env", "output_mode": "count"}), "pass"),
        ("Bash", json!({"command": "rg -uu -g '*.{js,env}' TOKEN"}), "deny"),
        ("Artifact", json!({"file_path": ".env"}), "deny"),
        ("Artifact", json!({"file_path": "report.html"}), "pass"),
        ("Projects", json!({"local_path": ".env"}), "deny"),
    ] {
        assert_eq!(sandbox.attended(&payload(None, tool, input.clone())), expected, "{tool} {input}");
    }
}

#[test]
fn the_folders_that_the_host_hands_out_are_the_agents_to_use() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.claude/jobs/99f2ba8e/tmp/out/a.txt", "text\n");
    sandbox.write("~/notes/MEMORY.md", "text\n");
    let stops = |agent: &str, call: &str| {
        let mut check = sandbox.program(BINARY);
        check.env("CLAUDE_JOB_DIR", sandbox.path("~/.claude/jobs/99f2ba8e"));
        finish(check.args(["check", "--agent", agent, call]), b"").code != 0
    };
    assert!(!stops("Explore", "ls > \"$CLAUDE_JOB_DIR/tmp/list\"; rm -rf ~/.claude/jobs/99f2ba8e/tmp/out"));
    assert!(stops("Explore", "ls > $CLAUDE_JOB_DIR/state.json") && stops("main", "rm -rf ~/.claude/jobs"));

    let moved = r#"{"autoMemoryDirectory": "~/notes"}"#;
    sandbox.write(".claude/settings.json", moved);
    assert!(stops("main", "Write(~/notes/MEMORY.md)"));
    assert!(stops("main", &format!("echo '{moved}' > ~/.claude/settings.json")));
    sandbox.write("~/.claude/settings.json", moved);
    assert!(!stops("main", "Write(~/notes/MEMORY.md)"));
}

#[test]
fn fetched_settings_bind_and_are_guarded() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.claude/remote-settings.json", r#"{"permissions": {"deny": ["Bash(make *)"]}}"#);
    assert_eq!(sandbox.attended(&bash(None, "ls && make all")), "deny");
    assert_eq!(sandbox.attended(&bash(None, "echo '{}' > ~/.claude/remote-settings.json")), "ask");
}

#[test]
#[cfg(target_os = "linux")]
fn the_hosts_flags_are_rules_and_decide_who_is_asked() {
    let sandbox = Sandbox::new();
    let decide = |flags: &[&str], command| {
        // It stands in for the host, and waits until its input ends.
        let mut host = sandbox.program("sh");
        host.args(["-c", "echo; read -r line", "claude"])
            .args(flags)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut host = host.spawn().unwrap();
        std::io::Read::read_exact(host.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        let mut hook = sandbox.program(BINARY);
        hook.args(["hook", "--session", "headless"]).env("CLAUDE_PID", host.id().to_string());
        let decision = finish(&mut hook, bash(None, command).to_string().as_bytes()).decision();
        host.wait().unwrap();
        decision
    };
    assert_eq!(decide(&[], "git push"), "defer");
    assert_eq!(decide(&["--allowedTools", "Read", "Bash(git push *)", "-p"], "git push origin a"), "pass");
    assert_eq!(decide(&["--disallowed-tools=Edit,Bash(make *)"], "nice make all"), "deny");
    assert_eq!(
        decide(&["--managed-settings", r#"{"permissions": {"deny": ["Bash(make *)"]}}"#], "make"),
        "deny"
    );
    assert_eq!(decide(&["--permission-prompt-tool", "mcp__gate__ask"], "git push origin b"), "ask");
}
