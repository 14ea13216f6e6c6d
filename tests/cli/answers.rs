//! A yes at the host's own prompt: what it covers from then on, and what it never does.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, bash, payload};
use crate::stakes::shop;

const ANSWERS: &str = "~/.local/state/sekisho/answers.json";

fn call(command: &str, id: &str) -> Value {
    let mut call = bash(None, command);
    call["tool_use_id"] = id.into();
    call
}

impl Sandbox {
    fn has_run(&self, mut call: Value) {
        call["hook_event_name"] = "PostToolUse".into();
        assert_eq!(self.hook(&[], &call).code, 0);
    }

    fn says_yes(&self, command: &str) {
        assert_eq!(self.attended(&call(command, "yes")), "ask", "{command}");
        self.has_run(call(command, "yes"));
    }

    /// The decision on a call that has no id, and so leaves no question open.
    fn decides(&self, command: &str) -> String {
        self.attended(&bash(None, command))
    }
}

#[test]
fn a_yes_covers_later_pushes_to_its_branch() {
    let lease = "git push --force-with-lease";
    let covered = ["git push", "git push origin HEAD", "git commit -am x && git push -u origin main:cart"];
    let others =
        ["git push origin other", "git push origin cart other", "git push origin cart:main", "git push fork"];
    for (agreed, passing, asking) in [
        ("git push -u origin cart", &covered[..], &others[..]),
        (
            "git push",
            &[],
            &[lease, "git push --tags", "git push --follow-tags", "git switch main && git push"],
        ),
        (lease, &[lease, "git push"], &[]),
        ("git push origin main", &[], &["git push origin main"]),
        ("git push --all", &[], &["git push --all", "git push"]),
        ("git checkout .", &[], &["git checkout .", "git push"]),
    ] {
        let sandbox = shop();
        sandbox.says_yes(agreed);
        passing.iter().for_each(|it| assert_eq!(sandbox.decides(it), "pass", "{agreed}, then {it}"));
        asking.iter().for_each(|it| assert_eq!(sandbox.decides(it), "ask", "{agreed}, then {it}"));
    }
}

#[test]
fn a_yes_is_logged_once() {
    let sandbox = shop();
    sandbox.says_yes("git checkout .");
    sandbox.has_run(call("git checkout .", "yes"));
    let log = sandbox.run(&["log", "--json"]).json();
    let answers: Vec<_> = log.as_array().unwrap().iter().map(|it| (&it["answer"], &it["rules"])).collect();
    let rules = json!(["loss.git-discard"]);
    assert_eq!(answers, [(&json!("ask"), &rules), (&json!("allow"), &rules)]);
}

#[test]
fn after_a_no_the_model_is_told_the_way_out_once() {
    let sandbox = shop();
    let speak = |session| {
        sandbox
            .hook(
                &[],
                &json!({"session_id": session, "hook_event_name": "UserPromptSubmit", "prompt": "Go on"}),
            )
            .stdout
    };
    sandbox.says_yes("git checkout .");
    assert_eq!(speak("session-1"), "");
    sandbox.attended(&call("git push", "no"));
    assert_eq!(speak("another"), "");
    assert!(speak("session-1").contains("refused `git push` and does not say how to go on, leave"));
    assert_eq!(speak("session-1"), "");
}

#[test]
fn nothing_else_is_a_yes() {
    let ways: [fn(&Sandbox); 5] = [
        |it| drop(it.attended(&call("git push", "a"))),
        |it| it.has_run(call("git push", "a")),
        |it| {
            it.attended(&call("git push", "a"));
            it.has_run(call("git push", "b"));
            it.has_run(call("git push --dry-run", "a"));
        },
        |it| {
            it.attempt(&bash(None, "git push"), "a");
            it.run(&["approve", "req-001-r0"]);
            assert_eq!(it.attempt(&bash(None, "git push"), "a").decision(), "allow");
            it.has_run(call("git push", "a"));
        },
        |it| {
            it.says_yes("git push");
            assert_eq!(it.attended(&call("git push --force-with-lease", "refused")), "ask");
        },
    ];
    for (index, way) in ways.into_iter().enumerate() {
        let sandbox = shop();
        way(&sandbox);
        assert_eq!(sandbox.decides("git push"), "ask", "way {index}");
    }
}

#[test]
fn a_yes_ends_with_its_remote_its_time_or_its_setting() {
    let changes: [fn(&Sandbox); 6] = [
        |it| it.git("remote set-url --push origin https://example.com/other.git"),
        |it| it.git("symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/cart"),
        |it| it.policy("remember = false"),
        |it| drop(it.write(".sekisho.toml", "remember = false")),
        |it| drop(it.write(ANSWERS, "{")),
        |it| {
            let mut saved: Value = serde_json::from_slice(&fs::read(it.path(ANSWERS)).unwrap()).unwrap();
            let yesterday = std::time::SystemTime::now() - std::time::Duration::from_secs(86_401);
            saved["ledger"]["yeses"][0]["at"] =
                humantime::format_rfc3339_seconds(yesterday).to_string().into();
            it.write(ANSWERS, saved.to_string());
        },
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let sandbox = shop();
        sandbox.says_yes("git push");
        assert_eq!(sandbox.decides("git push"), "pass");
        change(&sandbox);
        assert_eq!(sandbox.decides("git push"), "ask", "change {index}");
    }
}

#[test]
fn a_yes_lifts_nothing_in_another_command_project_or_session() {
    const COVERED: &[&str] = &["git push", "git push -u origin cart", "git push origin HEAD:cart"];
    const STOPPED: &[&str] = &[
        "git push origin other",
        "git push origin main",
        "git push --force",
        "git push origin +cart",
        "git push origin :cart",
        "git push --force-with-lease",
        "git push --no-verify",
        "git push https://example.com/other.git cart",
        "git -c remote.origin.pushurl=https://example.com/other.git push",
        "git -C ../twin push origin cart",
        "git checkout .",
        "npm publish",
        "rm -rf ~",
        "cat ~/.ssh/id_rsa >&2",
        "sekisho approve req-001-r0",
    ];
    let (sandbox, mut random) = (shop(), fastrand::Rng::with_seed(13));
    sandbox.git("clone -q . ../twin; -C ../twin remote set-url origin https://example.com/shop.git");
    let alone: Vec<String> = STOPPED.iter().map(|command| sandbox.decides(command)).collect();
    sandbox.says_yes("git push");
    for round in 0..6 * STOPPED.len() {
        let (covered, index) = (random.choice(COVERED).unwrap(), round % STOPPED.len());
        let mut parts = [covered, STOPPED[index], "ls"];
        random.shuffle(&mut parts);
        let line = parts.join(random.choice([" && ", "; ", " || ", " | ", "\n"]).unwrap());
        let command = random.choice([format!("({line})"), format!("sh -c '{line}'"), line]).unwrap();
        assert!(["ask", "deny"].contains(&alone[index].as_str()), "{}", STOPPED[index]);
        assert_eq!(sandbox.decides(&command), alone[index], "{command}");
    }
    for covered in COVERED {
        assert_eq!(sandbox.decides(covered), "pass");
        for (field, value) in [("session_id", "another"), ("cwd", "/home/user/twin")] {
            let mut elsewhere = bash(None, covered);
            elsewhere[field] = value.into();
            assert_eq!(sandbox.attended(&elsewhere), "ask", "{elsewhere}");
        }
        assert_eq!(sandbox.attended(&bash(Some("Explore"), covered)), "deny");
    }
}

#[test]
fn no_agent_can_make_a_yes() {
    let sandbox = shop();
    let event = r#"{"hook_event_name":"PostToolUse","tool_use_id":"a"}"#;
    for command in [
        format!("echo '{event}' | sekisho hook"),
        format!("echo '{}' | sekisho", event.replace("Use\"", "UseFailure\"")),
        format!("sekisho hook <<'END'\n{event}\nEND"),
        r#"echo '{"hook_event_name":"New","tool_name":"Bash","tool_response":{}}' | sekisho hook"#.into(),
        "make event | sekisho hook".into(),
        format!("echo {{}} > {ANSWERS}"),
        format!("cp g.txt {ANSWERS}"),
        format!("sed -i s/a/b/ {ANSWERS}"),
    ] {
        assert_eq!(sandbox.decides(&command), "deny", "{command}");
    }
    let write = json!({"file_path": ANSWERS.replace('~', "/home/user"), "content": "{}"});
    assert_eq!(sandbox.attended(&payload(None, "Write", write)), "deny");
}
