//! A scratch home with a project in it, and ways to run the binary there with an emptied environment.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

/// To test an installed binary, run `SEKISHO_UNDER_TEST=~/.local/bin/sekisho cargo test`.
pub const BINARY: &str = match option_env!("SEKISHO_UNDER_TEST") {
    Some(installed) => installed,
    None => env!("CARGO_BIN_EXE_sekisho"),
};

/// It lies in the temp folder, which the guard treats as disposable except for the home and the project.
pub struct Sandbox {
    _root: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().canonicalize().unwrap().join("user");
        let project = home.join("project");
        fs::create_dir_all(&project).unwrap();
        Self { _root: root, home, project }
    }

    /// Relative paths start at the project, and `~/` at the home.
    pub fn path(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/").map_or_else(|| self.project.join(path), |rest| self.home.join(rest))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn policy(&self, text: &str) {
        self.write("~/.config/sekisho/policy.toml", text);
    }

    /// Any program, in the project, with nothing of this machine's environment but `PATH`.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.home);
        command.current_dir(&self.project);
        command
    }

    /// Runs git commands, separated by `;`, in the project.
    pub fn git(&self, commands: &str) {
        for command in commands.split(';') {
            let settings = [
                "-c",
                "user.name=Test",
                "-c",
                "user.email=test@example.com",
                "-c",
                "protocol.file.allow=always",
            ];
            let output =
                self.program("git").args(settings).args(command.split_whitespace()).output().unwrap();
            assert!(output.status.success(), "git {command}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        finish(self.program(BINARY).args(args), b"")
    }

    /// Every approval request, as its id and status.
    pub fn requests(&self) -> Vec<String> {
        let requests = self.run(&["pending", "--all", "--json"]).json();
        let status =
            |it: &Value| format!("{} {}", it["id"].as_str().unwrap(), it["status"].as_str().unwrap());
        requests.as_array().unwrap().iter().map(status).collect()
    }

    /// Pipes a payload to `sekisho hook`. `/home/user` in it stands for the scratch home.
    pub fn hook(&self, args: &[&str], payload: &Value) -> Outcome {
        let payload = payload.to_string().replace("/home/user", self.home.to_str().unwrap());
        let mut command = self.program(BINARY);
        finish(command.arg("hook").args(args).env("CLAUDE_PROJECT_DIR", &self.project), payload.as_bytes())
    }

    /// The hook's decision on a call in a session that a person watches.
    pub fn attended(&self, payload: &Value) -> String {
        self.hook(&["--session", "attended"], payload).decision()
    }
}

/// A `PreToolUse` payload from the main agent, or from a subagent of the given type.
pub fn payload(agent: Option<&str>, tool: &str, input: Value) -> Value {
    let mut payload = json!({
        "session_id": "session-1",
        "cwd": "/home/user/project",
        "permission_mode": "bypassPermissions",
        "hook_event_name": "PreToolUse",
        "tool_name": tool,
        "tool_input": input,
    });
    if let Some(kind) = agent {
        payload["agent_id"] = "a0123456789abcdef".into();
        payload["agent_type"] = kind.into();
    }
    payload
}

pub fn bash(agent: Option<&str>, command: &str) -> Value {
    payload(agent, "Bash", json!({ "command": command }))
}

/// A made-up secret, so that the repository holds nothing that looks like one. Equal arguments give the same.
pub fn key(prefix: &str, length: usize) -> String {
    let mut random =
        fastrand::Rng::with_seed(prefix.bytes().map(u64::from).sum::<u64>() * 1_000 + length as u64);
    prefix.chars().chain((0..length).map(|_| random.alphanumeric())).collect()
}

/// The text of an agent's file. As people's often are, its description is not YAML.
pub fn definition(name: &str, fields: &str) -> String {
    format!("---\nname: {name}\ndescription: Use when: asked\n{fields}\n---\nDo it.\n")
}

pub fn finish(command: &mut Command, input: &[u8]) -> Outcome {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The program may answer without reading all of its input.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    Outcome {
        code: output.status.code().expect("ended by a signal"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

impl Outcome {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// What a hook answered: pass, allow, ask, defer or deny.
    pub fn decision(&self) -> String {
        match self.code {
            2 => "deny".into(),
            0 if self.stdout.is_empty() => "pass".into(),
            0 => self.json()["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or("pass").into(),
            _ => panic!("a host would run this call: {self:?}"),
        }
    }
}
