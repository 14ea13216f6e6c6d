//! Gives a test a network with nothing on it but its own loopback, and ends every process it leaves behind.

use std::env;
use std::process::{Command, Stdio};

const INSIDE: &str = "SEKISHO_TEST_ISOLATED";

/// The variables that name the hosts' programs. No others but `PATH` reach the test.
const HOSTS: &[&str] = &[
    "CLAUDE_BIN",
    "CODEX_BIN",
    "COPILOT_BIN",
    "DROID_BIN",
    "GEMINI_BIN",
    "GROK_BIN",
    "OPENCODE_BIN",
    "PI_BIN",
    "PWSH_BIN",
    "QWEN_BIN",
    "WINE_FOLDER",
];

/// Runs the calling test again, alone, in private namespaces. There is no fallback without them.
///
/// The outer user namespace may bring the loopback up. The inner one makes the test an ordinary user,
/// since Claude Code refuses `bypassPermissions` to root.
pub fn isolated(test: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let output = Command::new("timeout")
        .args(["--signal=KILL", "300", "unshare", "--map-root-user", "--net", "--pid", "--kill-child"])
        .args(["--mount-proc", "sh", "-c"])
        .arg(r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && unshare --map-user=1000 --map-group=1000 "$@""#)
        .arg("sh")
        .arg(env::current_exe().unwrap())
        .args(["--ignored", "--exact", std::thread::current().name().unwrap()])
        .env_clear()
        .envs(env::vars_os().filter(|(name, _)| name == "PATH" || HOSTS.iter().any(|host| name == host)))
        .env(INSIDE, "1")
        .stdin(Stdio::null())
        .output()
        .expect("these tests need Linux, with `timeout` and `unshare`");
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains("1 passed"), "{}\n{said}", output.status);
}

/// The path of a host's program. Only an isolated test gets it.
pub fn host_program(variable: &str) -> String {
    assert!(env::var_os(INSIDE).is_some(), "wrap the test in `isolated`");
    env::var(variable).unwrap_or_else(|_| panic!("{variable} must name the host's program; .ci/run sets it"))
}
