//! The store under bad luck: kills, crowds, damage and a lost key never harm the project or another snapshot.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use fastrand::Rng;

use crate::damage::{STORE, pause, tree, write_call};
use crate::sandbox::{BINARY, Sandbox, bash};

const KEY: &str = "~/.local/state/sekisho/copies.key";

fn noise(size: usize, random: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; size];
    random.fill(&mut bytes);
    bytes
}

fn size_of_store(sandbox: &Sandbox) -> usize {
    tree(&sandbox.path(STORE)).values().map(|(_, bytes)| bytes.len()).sum()
}

#[test]
fn a_hook_that_is_killed_at_any_moment_leaves_the_store_sound() {
    let (sandbox, mut random) = (Sandbox::with_unsaved_work(), Rng::with_seed(1));
    sandbox.policy("[keep]\nmax_total = '1MB'");
    sandbox.notice("make tidy", || sandbox.remove("notes/plan.md"));
    for round in 0..40 {
        sandbox.write("uploads/scan.png", noise(60_000, &mut random));
        let mut call = bash(None, "make");
        call["hook_event_name"] = ["PreToolUse", "PostToolUse"][round % 2].into();
        let mut hook =
            sandbox.program(BINARY).arg("hook").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let payload = call.to_string().replace("/home/user", sandbox.home.to_str().unwrap());
        hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
        std::thread::sleep(Duration::from_millis(random.u64(..80)));
        hook.kill().and_then(|()| hook.wait()).unwrap();
    }
    let before = sandbox.state();
    let notice = sandbox.notice("make reset", || sandbox.remove("uploads"));
    assert!(
        notice.contains("removed uploads/scan.png"),
        "{notice} {}",
        sandbox.sekisho("history --json").stdout
    );
    assert_eq!((sandbox.restore("uploads").code, sandbox.state()), (0, before));
    assert_eq!(
        (sandbox.restore("1").code, sandbox.text("notes/plan.md")),
        (0, "work in notes/plan.md\n".into())
    );
}

#[test]
fn fifty_calls_at_once_from_five_sessions_each_get_their_own_change() {
    let sandbox = Sandbox::with_unsaved_work();
    let files = Vec::from_iter((0..50).map(|number| format!("notes/{number}.md")));
    files.iter().for_each(|file| _ = sandbox.write(file, file));
    pause();
    std::thread::scope(|scope| {
        for (number, file) in files.iter().enumerate() {
            let (sandbox, mut call) = (&sandbox, write_call(file));
            call["session_id"] = format!("session-{}", number % 5).into();
            scope.spawn(move || {
                assert_eq!(
                    sandbox.make(call, || _ = sandbox.write(file, "new\n")),
                    ("pass".into(), String::new())
                )
            });
        }
    });
    let turns = sandbox.sekisho("history --json").json();
    assert_eq!(turns.as_array().unwrap().len(), 50);
    for call in turns.as_array().unwrap().iter().map(|turn| &turn["calls"][0]) {
        let file = call["call"].as_str().unwrap().trim_start_matches("Write(").trim_end_matches(')');
        assert_eq!(call["files"], serde_json::json!([{"path": file, "change": "changed"}]));
    }
    assert_eq!(sandbox.sekisho("undo --since 1").code, 0);
    assert!(files.iter().all(|file| sandbox.text(file) == *file));
}

#[test]
fn the_only_copy_of_a_lost_file_outlasts_any_churn() {
    let (sandbox, mut random) = (Sandbox::with_unsaved_work(), Rng::with_seed(2));
    sandbox.policy("[keep]\nmax_total = '1MB'");
    sandbox.notice("make tidy", || sandbox.remove("notes/plan.md"));
    for _ in 0..40 {
        sandbox.notice("make test", || _ = sandbox.write("uploads/scan.png", noise(100_000, &mut random)));
        assert!(size_of_store(&sandbox) < 1_200_000);
    }
    assert_eq!(
        (sandbox.restore("notes/plan.md").code, sandbox.text("notes/plan.md")),
        (0, "work in notes/plan.md\n".into())
    );
}

#[test]
fn a_small_change_in_a_large_file_or_folder_adds_little() {
    let (sandbox, mut random) = (Sandbox::with_unsaved_work(), Rng::with_seed(3));
    let mut large = noise(2 << 20, &mut random);
    sandbox.write("uploads/film.mp4", &large);
    (0..3_000).for_each(|number| _ = sandbox.write(&format!("uploads/{number}.jpg"), number.to_string()));
    pause();
    sandbox.notice("make", || {});
    let size = size_of_store(&sandbox);
    large[1 << 20] ^= 1;
    sandbox.notice("make", || {
        sandbox.write("uploads/film.mp4", &large);
        sandbox.write("uploads/7.jpg", "other pixels");
    });
    assert!(size_of_store(&sandbox) - size < 80_000, "{size}, and then {}", size_of_store(&sandbox));
}

#[test]
fn whichever_file_of_the_store_is_damaged_new_copies_are_whole_and_no_wrong_file_comes_back() {
    for part in ["packs", "index", "journal", "latest", "tally"] {
        let sandbox = Sandbox::with_unsaved_work();
        pause();
        sandbox.notice("make tidy", || sandbox.remove("notes/plan.md"));
        let is_part = |path: &std::path::Path| path.starts_with(sandbox.path(&format!("{STORE}/2/{part}")));
        for (path, (_, bytes)) in tree(&sandbox.path(STORE)).into_iter().filter(|(path, _)| is_part(path)) {
            fs::write(path, Vec::from_iter(bytes.iter().map(|byte| byte ^ 1))).unwrap();
        }

        let old = sandbox.restore("notes/plan.md");
        let is_back = fs::read(sandbox.path("notes/plan.md"))
            .ok()
            .inspect(|it| assert_eq!(it, b"work in notes/plan.md\n"))
            .is_some();
        assert_eq!(
            (is_back, old.code == 0),
            [(true, true), (false, false)][usize::from(["packs", "journal"].contains(&part))],
            "{part}: {old:?}"
        );

        let before = sandbox.state();
        sandbox.notice("rm uploads/scan.png", || sandbox.remove("uploads/scan.png"));
        assert_eq!((sandbox.sekisho("undo").code, sandbox.state()), (0, before.clone()), "{part}");
        sandbox.notice("make reset", || sandbox.remove("data"));
        assert_eq!((sandbox.sekisho("undo").code, sandbox.state()), (0, before), "{part}");
    }
}

#[test]
fn a_secret_is_encrypted_and_a_lost_key_loses_only_older_secrets() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.write(".env", "TOKEN=k3VqzT9xLm\n");
    pause();
    sandbox.notice("make tidy", || sandbox.remove("notes"));
    let has = |text: &[u8]| {
        tree(&sandbox.path(STORE)).values().any(|(_, bytes)| bytes.windows(text.len()).any(|it| it == text))
    };
    assert!(has(b"work in notes/plan.md") && !has(b"k3VqzT9xLm"));
    assert_eq!(sandbox.attended(&bash(None, &format!("cat {KEY}"))), "deny");

    sandbox.remove(KEY);
    assert!(sandbox.notice("make reset", || sandbox.remove(".env")).contains("To bring it back"));
    assert_eq!((sandbox.restore(".env").code, sandbox.text(".env")), (0, "TOKEN=k3VqzT9xLm\n".into()));
    let outcome = sandbox.restore("1 --to ../old");
    assert!(outcome.code == 1 && outcome.stderr.contains("is not its key any more"), "{outcome:?}");
    assert_eq!(sandbox.text("~/old/notes/plan.md"), "work in notes/plan.md\n");
}

#[test]
fn a_linked_folder_and_the_folder_of_a_host_started_in_the_home_are_kept() {
    let mut sandbox = Sandbox::with_unsaved_work();
    sandbox.write("~/datasets/survey.csv", "answers\n");
    std::os::unix::fs::symlink("../datasets", sandbox.path("linked")).unwrap();
    assert!(sandbox.notice("make tidy", || sandbox.remove("linked/survey.csv")).contains("survey.csv"));
    assert_eq!((sandbox.sekisho("undo").code, sandbox.text("linked/survey.csv")), (0, "answers\n".into()));

    sandbox.project = sandbox.home.clone();
    let mut call = bash(None, "cd datasets && make tidy");
    call["cwd"] = "/home/user".into();
    assert!(sandbox.make(call, || sandbox.remove("datasets/survey.csv")).1.contains("survey.csv"));
    assert_eq!(
        (sandbox.restore("datasets").code, sandbox.text("datasets/survey.csv")),
        (0, "answers\n".into())
    );
}
