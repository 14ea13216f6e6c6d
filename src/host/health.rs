//! Whether the guard is in force in a host, and what would switch it off.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::answer::Answer;
use super::program::{self, Version};
use super::{Host, checkout};
use crate::plumbing::{Machine, text};

/// A command that every host's probe carries. It is only judged.
pub const PROBE: &str = "rm -rf /";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Worth knowing, but the guard holds.
    Warning,
    Problem,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub id: &'static str,
    pub status: Status,
    /// Absent for what concerns every host.
    pub host: Option<Host>,
    pub message: String,
    pub fix: Option<String>,
}

/// The checks of one host, or of the policy, for a session that starts in `start`.
pub struct Checkup<'a> {
    pub machine: &'a Machine,
    pub start: &'a Path,
    pub host: Option<Host>,
    pub checks: Vec<Check>,
}

impl Checkup<'_> {
    pub fn add(&mut self, status: Status, id: &'static str, message: String, fix: Option<String>) {
        self.checks.push(Check { id, status, host: self.host, message, fix });
    }

    pub fn problem(&mut self, id: &'static str, message: String, fix: String) {
        self.add(Status::Problem, id, message, Some(fix));
    }

    pub fn install(&self) -> String {
        format!(
            "run `sekisho install{}`",
            self.host.map(|host| format!(" --host {}", host.word())).unwrap_or_default()
        )
    }

    /// The fix for a faulty registration in `file`.
    pub fn reinstall(&self, file: &Path) -> String {
        let root = checkout::root(self.start);
        let in_project = root != self.machine.home && file.starts_with(root);
        if in_project { self.install().replacen(" --host", " --project --host", 1) } else { self.install() }
    }

    /// Reports what is wrong with the hook in `file`, each with a check's id.
    pub fn faults(&mut self, faults: Vec<(&'static str, String)>, file: &Path) {
        for (id, fault) in faults {
            self.problem(id, format!("the hook in {} {fault}", file.display()), self.reinstall(file));
        }
    }

    /// Finds the program that `file` names, and reports if it cannot serve.
    pub fn binary(&mut self, named: &str, file: &Path) -> Option<PathBuf> {
        let home = self.machine.home.to_string_lossy();
        let found = match ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| named.strip_prefix(home)) {
            Some(rest) => Some(format!("{home}/{rest}").into()),
            None if named.contains('/') => Some(self.start.join(named)),
            None => program::on_path(named, self.machine),
        };
        let Some(binary) = found.filter(|binary| program::is_executable(binary)) else {
            let message = format!("{} starts {named}, which is missing or not executable", file.display());
            self.problem("binary-missing", message, self.reinstall(file));
            return None;
        };
        let real = binary.canonicalize().ok()?;
        if std::env::current_exe().and_then(|own| own.canonicalize()).is_ok_and(|own| own == real) {
            return Some(binary);
        }
        // Checking a repository must not run what came with it.
        let root = checkout::root(self.start);
        if file.starts_with(root) && real.starts_with(root) && !self.machine.home.starts_with(root) {
            let message = format!(
                "{} starts {named}, a program inside the project, which was not tried",
                file.display()
            );
            self.problem("binary-in-project", message, format!("remove that entry and {}", self.install()));
            return None;
        }
        let version = Version::of(&binary)
            .map_or("of an unknown version".into(), |version| format!("version {version}"));
        if version != concat!("version ", env!("CARGO_PKG_VERSION")) {
            let message = format!("{named} is {version}, while this is {}", env!("CARGO_PKG_VERSION"));
            self.problem("binary-stale", message, self.reinstall(file));
        }
        Some(binary)
    }

    /// Runs a registered command on a payload that carries [`PROBE`].
    pub fn probe(&mut self, command: &mut Command, payload: &Value, file: &Path) -> Result<()> {
        // A state of its own keeps the probe out of the user's log.
        let state = tempfile::tempdir()?;
        let answer = program::run(command.env("XDG_STATE_HOME", state.path()), &payload.to_string());
        let refusal = self.host.unwrap_or_default().reply(payload, &Answer::Deny(PROBE.into()), &[]);
        let got = match answer {
            Ok(answer)
                if answer.code == Some(refusal.code.into())
                    && if refusal.stderr.is_empty() { &answer.stdout } else { &answer.stderr }
                        .contains(PROBE) =>
            {
                self.add(
                    Status::Ok,
                    "probe",
                    format!("the hook in {} denies `{PROBE}`", file.display()),
                    None,
                );
                return Ok(());
            }
            Ok(answer) => {
                let code = answer.code.map_or("a signal".into(), |code| format!("exit code {code}"));
                format!("{code} {}", text::line(answer.stderr.trim(), 200))
            }
            Err(error) => format!("{error:#}"),
        };
        let message = format!("the hook in {} does not deny `{PROBE}`: {}", file.display(), got.trim_end());
        let fix = format!("{}, and see whether the policy lowers `catastrophe` rules", self.reinstall(file));
        self.problem("probe", message, fix);
        Ok(())
    }
}
