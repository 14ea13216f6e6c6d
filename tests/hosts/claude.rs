//! The real Claude Code in a scratch home, talking to the scripted model.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::isolation::host_program;
use crate::model::{Model, Turn, call, cue};
use crate::sandbox::{BINARY, Sandbox, finish};
use crate::terminal::Terminal;

/// Claude Code remembers a key by its last 20 characters.
const KEY: &str = "not-a-key-0123456789";

/// Rules that make harmless commands stand in for dangerous ones. See [`canary`].
pub const POLICY: &str = r#"
[[rule]]
id = "test-denied"
command = "tee -a denied*"
level = "deny"
reason = "This canary must stay silent."

[[rule]]
id = "test-asked"
command = "tee -a asked*"
level = "ask"
reason = "This canary needs a person."
"#;

pub struct Claude {
    pub sandbox: Sandbox,
    pub model: Model,
}

/// A call that adds a line to the file `name` each time that it runs.
pub fn canary(name: &str) -> Turn {
    call("Bash", json!({"command": format!("echo ran | tee -a {name}")}))
}

/// Starts a subagent that plays `part`.
pub fn agent(kind: &str, part: &str, background: bool) -> Turn {
    let input = json!({"description": "A task", "prompt": cue(part), "subagent_type": kind, "run_in_background": background});
    call("Agent", input)
}

impl Claude {
    /// With the guard registered, and `policy` as the user's.
    pub fn guarded(policy: &str) -> Self {
        let claude = Self::unguarded();
        claude.sandbox.policy(policy);
        let installed = finish(claude.program(BINARY).args(["install", "--host", "claude"]), b"");
        assert_eq!(installed.code, 0, "{installed:?}");
        claude
    }

    /// Past its first-run dialogs, with `claude` and `sekisho` on its `PATH`.
    pub fn unguarded() -> Self {
        let claude = Self { sandbox: Sandbox::new(), model: Model::start() };
        let Sandbox { home, project, .. } = &claude.sandbox;
        let state = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": [KEY]},
            "projects": {project.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        claude.sandbox.write("~/.claude.json", state.to_string());
        claude.set("skipDangerousModePermissionPrompt", true.into());
        for folder in ["bin", "../tmp"] {
            fs::create_dir(home.join(folder)).unwrap();
        }
        symlink(host_program("CLAUDE_BIN"), home.join("bin/claude")).unwrap();
        symlink(BINARY, home.join("bin/sekisho")).unwrap();
        claude
    }

    pub fn settings(&self) -> Value {
        let text = fs::read_to_string(self.sandbox.path("~/.claude/settings.json"));
        text.map_or(json!({}), |text| serde_json::from_str(&text).unwrap())
    }

    /// Sets one key of the user's settings.
    pub fn set(&self, key: &str, value: Value) {
        let mut settings = self.settings();
        settings[key] = value;
        self.sandbox.write("~/.claude/settings.json", settings.to_string());
    }

    /// Any program, in the environment in which Claude Code reaches the scripted model.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let home = &self.sandbox.home;
        let mut command = self.sandbox.program(program);
        command.env("PATH", format!("{}/bin:/usr/local/bin:/usr/bin:/bin", home.display()));
        command.env("TMPDIR", home.with_file_name("tmp")).env("ANTHROPIC_BASE_URL", &self.model.url).envs([
            ("ANTHROPIC_API_KEY", KEY),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "false"),
            ("CLAUDE_CODE_MAX_RETRIES", "0"),
            ("DISABLE_AUTOUPDATER", "1"),
            ("LANG", "C.UTF-8"),
            ("SHELL", "/bin/bash"),
        ]);
        command
    }

    /// Plays the part `main` under `claude -p` and `bypassPermissions`, and gives the result object.
    pub fn headless(&self, more: &[&str]) -> Value {
        let mut command = self.program("claude");
        command.args([
            "-p",
            &cue("main"),
            "--output-format",
            "json",
            "--permission-mode",
            "bypassPermissions",
        ]);
        finish(command.args(more), b"").json()
    }

    /// Plays the part `main` in a terminal, under `bypassPermissions`.
    pub fn attended(&self) -> Terminal {
        Terminal::open(self.program("claude").args([&cue("main"), "--permission-mode", "bypassPermissions"]))
    }

    /// How often a [`canary`] has run.
    pub fn runs(&self, name: &str) -> usize {
        fs::read_to_string(self.sandbox.path(name)).map_or(0, |text| text.lines().count())
    }
}
