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
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.sandbox.path(path).exists()
    }
}
