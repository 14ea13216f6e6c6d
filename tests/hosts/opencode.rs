//! The real OpenCode in a scratch home, talking to the scripted model.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use crate::isolation::host_program;
use crate::model::{Model, Turn, call, cue};
use crate::sandbox::{BINARY, Sandbox, finish};

pub struct OpenCode {
    pub sandbox: Sandbox,
    pub model: Model,
}

pub fn shell(command: &str) -> Turn {
    call("bash", json!({"command": command, "description": "A canary"}))
}

pub fn write(path: &str) -> Turn {
    call("write", json!({"filePath": path, "content": "ran\n"}))
}

/// Starts a subagent that plays `part`.
pub fn task(kind: &str, part: &str) -> Turn {
    call("task", json!({"description": "A task", "prompt": cue(part), "subagent_type": kind}))
}

impl OpenCode {
    /// With the guard installed by a copy of the binary in `~/bin`, and `policy` as the user's.
    pub fn guarded(policy: &str) -> Self {
        let host = Self::unguarded();
        host.sandbox.policy(policy);
        fs::copy(BINARY, host.sandbox.path("~/bin/sekisho")).unwrap();
        let outcome = finish(host.program("sekisho").args(["install", "--host", "opencode"]), b"");
        assert_eq!(outcome.code, 0, "{outcome:?}");
        host
    }

    pub fn unguarded() -> Self {
        let host = Self { sandbox: Sandbox::new(), model: Model::start() };
        for folder in ["~/bin", "~/../tmp"] {
            fs::create_dir(host.sandbox.path(folder)).unwrap();
        }
        symlink(host_program("OPENCODE_BIN"), host.sandbox.path("~/bin/opencode")).unwrap();
        assert_eq!(finish(host.program("git").args(["init", "-q"]), b"").code, 0);
        host
    }

    /// Any program, in the environment in which OpenCode reaches the scripted model.
    pub fn program(&self, program: &str) -> Command {
        let home = &self.sandbox.home;
        let options = json!({"baseURL": format!("{}/v1", self.model.url), "apiKey": "not-a-key"});
        // A model named gpt-5 gets `apply_patch` in place of `write` and `edit`.
        let provider = json!({"npm": "@ai-sdk/openai-compatible", "models": {"mock": {}, "gpt-5": {}}, "options": options});
        let config = json!({"model": "mock/mock", "provider": {"mock": provider}});
        let mut command = self.sandbox.program(program);
        command.env("PATH", format!("{}/bin:/usr/local/bin:/usr/bin:/bin", home.display()));
        command.env("TMPDIR", home.with_file_name("tmp")).env("OPENCODE_CONFIG_CONTENT", config.to_string());
        command.envs([
            ("npm_config_offline", "true"),
            ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
            ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        ]);
        command
    }

    pub fn configure(&self, config: &Value) {
        self.sandbox.write("opencode.json", config.to_string());
    }

    /// Plays the part `main` as this agent.
    pub fn run(&self, agent: &str, more: &[&str]) {
        let mut command = self.program("opencode");
        command.args(["run", "--title", "test", "--agent", agent]).args(more).arg(cue("main"));
        let outcome = finish(&mut command, b"");
        assert!(outcome.code == 0 && outcome.stdout.contains("done"), "{outcome:?}");
    }

    /// Those of the files that exist.
    pub fn made<'a>(&self, files: &[&'a str]) -> Vec<&'a str> {
        files.iter().copied().filter(|file| self.sandbox.path(file).exists()).collect()
    }
}
