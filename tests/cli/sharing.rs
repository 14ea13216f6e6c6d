//! Agents and sessions that share a checkout: whose work each file is.

use serde_json::{Value, json};

use crate::damage::{pause, write_call};
use crate::sandbox::{Sandbox, bash};

fn by_subagent(id: &str, mut call: Value) -> Value {
    (call["agent_id"], call["agent_type"]) = (id.into(), "general-purpose".into());
    call
}

fn in_other_session(mut call: Value) -> Value {
    call["session_id"] = "0ther-session".into();
    call
}

#[test]
fn work_is_an_agents_own_only_if_that_agent_made_it() {
    let sandbox = Sandbox::with_unsaved_work();
    pause();
    sandbox.make(by_subagent("a", write_call("alpha/new.py")), || _ = sandbox.write("alpha/new.py", "new\n"));
    let removal = || bash(None, "rm -rf alpha");
    let decision = |call| sandbox.make(call, || {}).0;
    assert_eq!(
        [by_subagent("a", removal()), by_subagent("b", removal()), removal()].map(decision),
        ["pass", "ask", "ask"]
    );

    sandbox.event("SubagentStop", json!({"agent_id": "a", "agent_type": "general-purpose"}));
    assert_eq!([by_subagent("b", removal()), removal()].map(decision), ["ask", "pass"]);
}

#[test]
fn what_an_agent_unpacks_is_its_own_work() {
    let sandbox = Sandbox::with_unsaved_work();
    pause();
    sandbox.make(bash(None, "unzip -q docs.zip -d unpacked"), || {
        _ = sandbox.write("unpacked/guide.md", "text\n")
    });
    assert!(sandbox.sekisho("undo --dry-run").stdout.contains("unpacked/guide.md"));
    assert_eq!(sandbox.make(bash(None, "rm -rf unpacked"), || {}).0, "pass");
}

#[test]
fn a_worktree_with_a_subagents_only_work_is_not_cleared_away() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("worktree add -q trees/a");
    pause();
    let file = "trees/a/feature.py";
    sandbox.make(by_subagent("a", write_call(file)), || _ = sandbox.write(file, "a feature\n"));
    sandbox.event("SubagentStop", json!({"agent_id": "a", "agent_type": "general-purpose"}));
    let removals = || {
        ["git worktree remove --force trees/a", "rm -rf trees/a"]
            .map(|it| sandbox.make(bash(None, it), || {}).0)
    };
    assert_eq!(removals(), ["ask"; 2]);
    sandbox.write("feature.py", "a feature\n");
    assert_eq!(removals(), ["pass"; 2], "the main checkout has that work now");
}

#[test]
fn another_sessions_open_turn_is_not_stashed_or_switched_away() {
    let sandbox = Sandbox::new();
    sandbox.write("app.py", "committed\n");
    sandbox.git("init -q -b main; add .; commit -qm Start; branch topic");
    let other = |event, fields| sandbox.event(event, in_other_session(fields));
    other("UserPromptSubmit", json!({"prompt": "Add a login page"}));
    for file in ["app.py", "login.py"] {
        sandbox.make(in_other_session(write_call(file)), || _ = sandbox.write(file, "half done\n"));
    }

    let question = sandbox.said_before(&bash(None, "git stash -u"));
    assert!(
        question.contains("claude session 0ther-session (\"Add a login page\")")
            && question.contains("[loss.other-session]"),
        "{question}"
    );
    let decisions = |commands: [&str; 3]| commands.map(|it| sandbox.make(bash(None, it), || {}).0);
    let disturbing = ["git stash", "git switch topic", "git checkout topic"];
    assert_eq!(decisions(disturbing), ["ask"; 3]);
    assert_eq!(decisions(["git status", "git stash list", "make test"]), ["pass"; 3]);
    assert_eq!(sandbox.make(in_other_session(bash(None, "git stash -u")), || {}).0, "pass");

    other("Stop", json!({}));
    assert_eq!(decisions(disturbing), ["pass"; 3]);
}

#[test]
fn check_says_what_only_the_hook_can_know() {
    let sandbox = Sandbox::with_unsaved_work();
    let last_line = |command| sandbox.run(&["check", command]).stdout.lines().last().unwrap().to_owned();
    assert_eq!(
        last_line("rm -r notes"),
        "ask for the main agent, unless it has made that work itself, which only the hook can know"
    );
    assert_eq!(
        last_line("git stash"),
        "pass for the main agent, unless another session is working on those files, which only the hook can know"
    );
}

#[test]
fn an_agent_may_discard_its_own_edit_of_a_file_that_it_has_committed() {
    for (persons_edit, decision) in [(None, "pass"), (Some("mine\n"), "ask")] {
        let sandbox = Sandbox::with_unsaved_work();
        pause();
        sandbox.rewrite("src/util.py", "first\n");
        sandbox.notice("git commit -m First src/util.py", || sandbox.git("commit -qm First src/util.py"));
        persons_edit.iter().for_each(|text| _ = sandbox.write("src/util.py", text));
        sandbox.rewrite("src/util.py", "an experiment\n");
        assert_eq!(sandbox.make(bash(None, "git restore src/util.py"), || {}).0, decision);
    }
}
