//! Kills by a pattern, judged against processes that the test has started. No kill is ever run.

use std::process::{Child, Stdio};

use crate::sandbox::{Sandbox, bash};

/// A process that waits, with a word in its command line that no other has.
struct Job(Child);

impl Job {
    fn start(sandbox: &Sandbox, folder: &str, word: &str, session: &str) -> Self {
        let mut shell = sandbox.program("sh");
        shell
            .args(["-c", "read line", word])
            .current_dir(sandbox.path(folder))
            .env("HOST_SESSION_ID", session);
        Self(shell.stdin(Stdio::piped()).spawn().unwrap())
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn a_kill_passes_while_all_that_it_would_hit_runs_in_the_project() {
    let sandbox = Sandbox::with_work();
    let word = format!("canary-server-{}", std::process::id());
    let kills =
        "pkill -f WORD\n pkill -9 -if 'CANARY.*ID'\n kill $(pgrep -f WORD)\n pgrep -f WORD | xargs kill -9
        ps aux | grep WORD | grep -v grep | awk '{print $2}' | xargs kill";
    let kills = kills.replace("WORD", &word).replace("ID", &format!("server-{}", std::process::id()));
    sandbox.expect(&format!("[pass]\n{kills}"));

    let _ours = Job::start(&sandbox, "src", &word, "");
    sandbox.expect(&format!("[pass]\n{kills}"));
    sandbox.expect(&format!(
        "[ask risky.kill]\n pkill -v -f {word}\n pkill -f \"{word}$MORE\"\n ssh build pkill -f {word}\n pkill -f ."
    ));

    let other = Job::start(&sandbox, "~/other-project", &word, "");
    sandbox.expect(&format!("[ask risky.kill]\n{kills}"));
    let report = sandbox.run(&["check", &format!("pkill -f {word}")]).stdout;
    assert!(report.contains(&format!("(process {})", other.0.id())), "{report}");
}

#[test]
fn a_job_of_this_session_may_run_anywhere() {
    let sandbox = Sandbox::with_work();
    let word = format!("canary-worker-{}", std::process::id());
    let call = bash(None, &format!("pkill -f {word}"));
    let _ours = Job::start(&sandbox, "~/other-project", &word, "session-1");
    assert_eq!(sandbox.attended(&call), "pass");
    let _theirs = Job::start(&sandbox, "~/other-project", &word, "session-2");
    assert_eq!(sandbox.attended(&call), "ask");
}

#[test]
fn an_open_prompt_in_the_project_is_the_persons() {
    let sandbox = Sandbox::with_work();
    let name = format!("canary{}", std::process::id());
    let link = sandbox.path(&format!("~/{name}/sh"));
    std::fs::create_dir(link.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink("/bin/sh", &link).unwrap();
    let _prompt = Job(sandbox.program(link).stdin(Stdio::piped()).spawn().unwrap());
    sandbox.expect(&format!("[ask risky.kill]\n pkill -f {name}"));
}
