//! What each release has written still opens whole. `tests/stored/VERSION` holds files as that binary left
//! them, with `/home/user` for the home and the start of 2026 for the time. They are never to be rewritten.
//! `0.2.0-in-use` is a second home of that release, whose policy has every key that it knew.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::machine::{Machine, SETTINGS};
use crate::sandbox::{BINARY, bash, finish, payload};

const STATE: &str = "~/.local/state/sekisho";
const USER_POLICY: &str = "~/.config/sekisho/policy.toml";

fn home_of(version: &str) -> Machine {
    let machine = Machine::with_hosts();
    machine.script("~/.local/bin/sekisho", &format!("exec '{BINARY}' \"$@\""));
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(version);
    for (from, to) in [
        ("state", STATE),
        ("config", "~/.config"),
        ("claude", "~/.claude"),
        ("project.toml", ".sekisho.toml"),
    ] {
        unpack(&machine, &stored.join(from), to);
    }
    machine
}

fn unpack(machine: &Machine, from: &Path, to: &str) {
    for entry in from.read_dir().into_iter().flatten().map(Result::unwrap) {
        unpack(machine, &entry.path(), &format!("{to}/{}", entry.file_name().display()));
    }
    let Ok(bytes) = fs::read(from) else { return };
    let Ok(text) = str::from_utf8(&bytes) else { return drop(machine.sandbox.write(to, bytes)) };
    let after = |seconds| {
        humantime::format_rfc3339_seconds(SystemTime::now() + Duration::from_secs(seconds)).to_string()
    };
    let text = text.replace("2026-01-01T00:00:00Z", &after(0)).replace("2026-01-01T01:00:00Z", &after(3600));
    let home = machine.sandbox.home.to_str().unwrap();
    // A path that is not UTF-8 is stored as an array of its bytes.
    let as_array = |path: &str| json!(path.as_bytes()).to_string().replace(']', ",");
    let text = text.replace("/home/user", home).replace(&as_array("/home/user"), &as_array(home));
    // The copy of a policy is named after the policy's path.
    let name = serde_json::from_str::<Value>(&text).unwrap_or_default()["path"].as_str().map(|path| {
        let hex: String = Sha256::digest(path)[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{}/{hex}.json", to.rsplit_once('/').unwrap().0)
    });
    machine.sandbox.write(name.as_deref().unwrap_or(to), text);
}

#[test]
fn the_first_releases_policies_and_their_copies() {
    let machine = home_of("0.1.0");
    let verdicts = || {
        [
            "git push",
            "make deploy-prod",
            "sudo ls",
            "cat config/licence.txt",
            "kubectl --context prod get pods",
            "ls",
        ]
        .map(|command| machine.sandbox.attended(&bash(None, command)))
    };
    // First with a mistake in each, so that only the stored copies can speak.
    let files = [".sekisho.toml", USER_POLICY].map(|file| (file, machine.read(file)));
    files.iter().for_each(|(file, _)| drop(machine.sandbox.write(file, "[")));
    assert_eq!(verdicts(), ["pass", "deny", "deny", "deny", "ask", "pass"]);
    files.iter().for_each(|(file, text)| drop(machine.sandbox.write(file, text)));
    assert_eq!(verdicts(), ["pass", "deny", "deny", "deny", "ask", "pass"]);
    assert_eq!(machine.run(&["trust", "--dry-run", "--json"]).json()["trusted"], true);
    assert_eq!(machine.run(&["test", "--policy", "../.config/sekisho/policy.toml"]).code, 0);
}

#[test]
fn the_first_releases_approvals_and_log() {
    let machine = home_of("0.1.0");
    let log = machine.run(&["log", "--json"]);
    assert_eq!((log.json().as_array().unwrap().len(), log.stderr.as_str()), (4, ""));
    assert_eq!(machine.run(&["approve", "req-003-r0"]).code, 0);
    assert_eq!(
        machine.sandbox.requests(),
        ["req-001-r0 rejected", "req-002-r0 approved", "req-003-r0 approved", "req-004-r0 denied"]
    );
    assert!(machine.run(&["pending", "req-001"]).stdout.contains("Not today."));
}

#[test]
fn the_first_releases_registration_works_and_doctor_says_what_it_lacks() {
    let machine = home_of("0.1.0");
    let handler = &machine.json(SETTINGS)["hooks"]["PreToolUse"][0]["hooks"][0];
    let mut hook = machine.sandbox.program(handler["command"].as_str().unwrap());
    hook.args(handler["args"].as_array().unwrap().iter().filter_map(Value::as_str));
    assert_eq!(finish(&mut hook, bash(None, "rm -rf /").to_string().as_bytes()).decision(), "deny");

    let report = machine.run(&["doctor"]).stdout;
    assert!(
        report.contains("is not registered for PostToolUse of some tools, PostToolUseFailure"),
        "{report}"
    );
    assert!(report.matches("denies `rm -rf /`").count() == 2 && report.contains("2 problems"), "{report}");
    assert_eq!([machine.run(&["install"]).code, machine.run(&["doctor"]).code], [0, 0]);
}

#[test]
fn the_second_releases_copies() {
    let machine = home_of("0.2.0");
    assert_eq!(machine.run(&["restore", "--json"]).json().as_array().unwrap().len(), 1);
    let outcome = machine.run(&["restore", "1"]);
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
    assert_eq!(machine.read("notes/plan.txt"), "Step one.\n".repeat(1000));
    assert_eq!(machine.read("notes/run.sh"), "echo hello\n");
    assert_eq!(machine.sandbox.path("notes/latest").read_link().unwrap(), Path::new("plan.txt"));
}

#[test]
fn copies_in_format_1_keep_their_ids_beside_new_ones() {
    let machine = home_of("0.2.0");
    let sandbox = &machine.sandbox;
    sandbox.write("draft.md", "work\n");
    assert!(sandbox.notice("make tidy", || sandbox.remove("draft.md")).ends_with("sekisho restore 2"));
    assert!(!sandbox.path(&format!("{STATE}/copies/1")).exists());
    assert_eq!([sandbox.restore("1").code, sandbox.restore("2").code], [0, 0]);
    assert_eq!([sandbox.text("notes/run.sh"), sandbox.text("draft.md")], ["echo hello\n", "work\n"]);
}

#[test]
fn the_second_releases_permits_and_answers() {
    let machine = home_of("0.2.0");
    let verdicts = ["npm publish", "cat .env.local", "cargo publish"]
        .map(|it| machine.sandbox.attended(&bash(None, it)));
    assert_eq!(verdicts, ["pass", "pass", "ask"]);

    let answers = || machine.json(&format!("{STATE}/answers.json"))["ledger"]["yeses"].take();
    let first = answers()[0].take();
    let mut ran = bash(None, "git push origin second");
    (ran["hook_event_name"], ran["tool_use_id"]) = (json!("PostToolUse"), json!("second"));
    machine.sandbox.hook(&[], &ran);
    assert_eq!((&answers()[0], &answers()[1]["branch"]["name"]), (&first, &json!("origin/second")));
}

#[test]
fn every_key_of_the_second_release_holds_from_the_file_and_from_its_copy() {
    let machine = home_of("0.2.0-in-use");
    let sandbox = &machine.sandbox;
    for file in ["models/a.bin", ".env.development", "~/Downloads/old/a.zip"] {
        sandbox.write(file, "text\n");
    }
    sandbox
        .git("init -q; commit -q --allow-empty -m First; branch fix/login; remote add origin ../remote.git");
    let write = |agent, path| payload(Some(agent), "Write", json!({"file_path": path, "content": ""}));
    let cases = [
        (bash(None, "ls"), "allow"),
        (bash(None, "sudo ls"), "deny"),
        (bash(None, "gh pr merge 12"), "pass"),
        (bash(None, "git push origin fix/login"), "pass"),
        (bash(None, "cat config/licence.txt"), "deny"),
        (bash(None, "cat .env.development"), "allow"),
        (bash(None, "rm models/a.bin"), "ask"),
        (bash(None, "rm -rf ~/Downloads/old"), "pass"),
        (bash(None, "make deploy-prod"), "deny"),
        (bash(None, "cat .env.local"), "allow"),
        (bash(None, "kubectl --context prod get pods"), "ask"),
        (payload(None, "mcp__mail__send", json!({})), "deny"),
        (write("builder", "/home/user/notes/a.md"), "pass"),
        // With `subagent_approval = "relay"`, a subagent's ask is a refusal with a request.
        (write("builder", "/home/user/project/plans/a.md"), "deny"),
        (bash(Some("builder"), "eval \"$CMD\""), "deny"),
        (bash(Some("reviewer"), "npm test"), "pass"),
        (write("reviewer", "/home/user/project/reviews/a.md"), "pass"),
        (write("reviewer", "/home/user/project/app.py"), "deny"),
    ];
    let check = || {
        for (call, verdict) in &cases {
            assert_eq!(sandbox.attended(call), *verdict, "{call}");
        }
    };
    // First with a mistake in each, so that only the stored copies can speak.
    let files = [".sekisho.toml", USER_POLICY].map(|file| (file, machine.read(file)));
    files.iter().for_each(|(file, _)| drop(sandbox.write(file, "[")));
    check();
    files.iter().for_each(|(file, text)| drop(sandbox.write(file, text)));
    check();
    assert_eq!(machine.run(&["trust", "--dry-run", "--json"]).json()["trusted"], true);
    let outcome = machine.run(&["test", "--policy", sandbox.path(USER_POLICY).to_str().unwrap()]);
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
}

#[test]
fn the_second_releases_approvals_and_log() {
    let machine = home_of("0.2.0-in-use");
    let log = machine.run(&["log", "--json"]);
    assert_eq!((log.json().as_array().unwrap().len(), log.stderr.as_str()), (7, ""));
    assert_eq!(machine.run(&["permit", "--last"]).code, 0);
    assert_eq!(machine.sandbox.attended(&bash(None, "docker compose down -v")), "pass");

    let shown = machine.run(&["pending", "--all"]).stdout;
    for text in ["Sends 1 commit to origin/main", "Not today.", "Add the risks.", "+Second draft"] {
        assert!(shown.contains(text), "{shown}");
    }
    // A grant is bound to its folder. This one is for `/`, which is the same on every machine.
    let mut granted = bash(None, "npm publish");
    granted["session_id"] = json!("session-2");
    granted["cwd"] = json!("/");
    assert_eq!(machine.sandbox.hook(&["--session", "headless"], &granted).decision(), "allow");
    assert_eq!(machine.run(&["approve", "req-004-r1"]).code, 0);
    assert_eq!(
        machine.sandbox.requests(),
        [
            "req-001-r0 waiting",
            "req-002-r0 used",
            "req-003-r0 rejected",
            "req-004-r0 revised",
            "req-004-r1 approved",
            "req-005-r0 denied"
        ]
    );
}

/// Copy 1 is of a `make reset`, which also removed a `survey.csv` that was too large. Copy 2 is of a `Write` in the home.
#[test]
#[cfg(target_os = "linux")]
fn every_kind_of_file_in_the_second_releases_copies() {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::MetadataExt;

    let machine = home_of("0.2.0-in-use");
    machine.sandbox.write("app.py", "committed\n");
    let outcome = machine.run(&["restore", "1", "--force"]);
    assert_eq!(
        (outcome.code, outcome.stderr.as_str()),
        (1, "warning: survey.csv is not in the copy: it is larger than 5.0 kB\n")
    );
    assert_eq!(machine.run(&["restore", "2"]).code, 0);
    for (file, text) in [
        (".env", "GREETING=hello\n"),
        ("app.py", "edited\n"),
        ("app.py.staged", "staged\n"),
        ("data/app.db", "SQLite format 3\0rows\n"),
        ("data/app.db-wal", "newer rows\n"),
        ("notes/設計.md", "design\n"),
        ("~/notes/todo.md", "outside\n"),
    ] {
        assert_eq!(machine.read(file), text);
    }
    let not_utf8 = machine.sandbox.path("notes").join(std::ffi::OsStr::from_bytes(b"caf\xe9.txt"));
    assert_eq!(fs::read_to_string(not_utf8).unwrap(), "latin\n");
    assert_eq!(machine.sandbox.path(".env").metadata().unwrap().mode() & 0o777, 0o600);
    assert!(!machine.run(&["history", "1"]).stdout.contains("survey.csv"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_the_second_release_left_out_is_not_missed_while_it_is_there() {
    let machine = home_of("0.2.0-in-use");
    machine.sandbox.write("survey.csv", "1,2\n");
    let outcome = machine.run(&["undo", "1"]);
    assert!(machine.has("data/app.db") && !outcome.stderr.contains("survey.csv"), "{outcome:?}");
}
