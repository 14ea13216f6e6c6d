//! A sandbox with stand-ins for the hosts' programs.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::sandbox::{BINARY, Outcome, Sandbox, finish};

pub const SETTINGS: &str = "~/.claude/settings.json";
pub const PLUGIN: &str = "~/.config/opencode/plugins/sekisho.js";

/// A sandbox with nothing on its `PATH` but the scripts that a test puts there.
pub struct Machine {
    pub sandbox: Sandbox,
}

impl Machine {
    pub fn bare() -> Self {
        Self { sandbox: Sandbox::new() }
    }

    pub fn with_hosts() -> Self {
        let machine = Self::bare();
        machine.claude("2.1.358");
        machine.script("~/bin/opencode", "echo 1.19.5");
        machine
    }

    /// With both hosts, and the guard registered.
    pub fn installed() -> Self {
        let machine = Self::with_hosts();
        assert_eq!(machine.run(&["install"]).code, 0);
        machine
    }

    pub fn claude(&self, version: &str) {
        self.script("~/bin/claude", &format!("echo '{version} (Claude Code)'"));
    }

    /// A child process writes it. A file that this process had open for writing could still be open in
    /// another test's fork, and would then refuse to run.
    pub fn script(&self, path: &str, body: &str) -> PathBuf {
        let path = self.sandbox.path(path);
        let mut writer = self.sandbox.program("sh");
        writer.args(["-c", r#"mkdir -p "${0%/*}" && cat > "$0" && chmod +x "$0""#]).arg(&path);
        assert_eq!(finish(&mut writer, format!("#!/bin/sh\n{body}\n").as_bytes()).code, 0);
        path
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.sandbox.program(BINARY);
        command.args(args).env("PATH", self.sandbox.path("~/bin"));
        command
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        finish(&mut self.command(args), b"")
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.sandbox.path(path)).unwrap()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(self.read(path).trim_start_matches('\u{feff}')).unwrap()
    }

    /// The ids of what `doctor` finds.
    pub fn problems(&self) -> String {
        let report = self.run(&["doctor", "--json"]).json();
        let found = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "problem");
        Vec::from_iter(found.map(|check| check["id"].as_str().unwrap())).join(" ")
    }

    /// The verdict on an agent's writing this text, and what `doctor` would find after it.
    pub fn try_writing(&self, path: &str, text: &str) -> [String; 2] {
        let (before, input) =
            (self.read(path), serde_json::json!({"file_path": self.sandbox.path(path), "content": text}));
        let verdict = self.sandbox.attended(&crate::sandbox::payload(None, "Write", input));
        self.sandbox.write(path, text);
        let problems = self.problems();
        self.sandbox.write(path, before);
        [verdict, problems]
    }

    pub fn has(&self, path: &str) -> bool {
        self.sandbox.path(path).exists()
    }
}
