//! Whether the guard is in force in a host, and what would switch it off.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::answer::Answer;
use super::program::{self, Version};
use super::setup::Scope;
use super::{Host, checkout, shared};
use crate::plumbing::{Machine, executable, text};

/// A command that every host's probe carries. It is only judged.
pub const PROBE: &str = "rm -rf /";

/// What it costs when the events around a turn do not reach the guard.
pub const WITHOUT_TURNS: &str = "Calls are still guarded, but `sekisho history` and `sekisho undo` may take each \
    call for a turn of its own, and the model is not told of them";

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

pub(super) fn is_shared(file: &Path) -> bool {
    text::read(file).is_ok_and(|text| shared::is_in(&text))
}

/// How to end a registration that no command of ours ends. It is a file, or else a plugin.
fn by_hand(place: &Path) -> String {
    match place.extension() {
        _ if !place.is_file() => "run `claude plugin disable sekisho@sekisho`".into(),
        Some(end) if end == "js" => format!("delete {}", place.display()),
        _ => format!("remove the entries that name sekisho from {}", place.display()),
    }
}

impl Checkup<'_> {
    pub fn add(&mut self, status: Status, id: &'static str, message: String, fix: Option<String>) {
        self.checks.push(Check { id, status, host: self.host, message, fix });
    }

    pub fn problem(&mut self, id: &'static str, message: String, fix: String) {
        self.add(Status::Problem, id, message, Some(fix));
    }

    fn command(&self, verb: &str, scope: Scope) -> String {
        let host = self.host.map(|host| format!(" --host {}", host.word())).unwrap_or_default();
        match scope {
            Scope::Managed(_) => {
                format!("have an administrator run `sekisho {verb}{} --write{host}`", scope.flags())
            }
            _ => format!("run `sekisho {verb}{}{host}`", scope.flags()),
        }
    }

    pub fn install(&self) -> String {
        self.command("install", Scope::User)
    }

    /// The scope in which `install` writes to this file, if there is one.
    fn scope_of(&self, file: &Path) -> Option<Scope<'_>> {
        let mut scopes = [Scope::Project(self.start), Scope::Shared(self.start)];
        if is_shared(file) {
            scopes.reverse();
        }
        let mut scopes = [Scope::User].into_iter().chain(scopes).chain([Scope::Managed(Path::new("/"))]);
        let host = self.host?;
        scopes.find(|&scope| host.unregister(scope, self.machine).is_ok_and(|change| change.file == file))
    }

    /// The fix for a faulty registration in `file`.
    pub fn reinstall(&self, file: &Path) -> String {
        match self.scope_of(file) {
            Some(scope) => self.command("install", scope),
            None => format!("{}, and {}", by_hand(file), self.install()),
        }
    }

    /// A person needs one registration of their own. A team's and an administrator's may stand beside it.
    pub(super) fn doubles(&mut self, registrations: &[String]) {
        let places = registrations.iter().map(Path::new).map(|place| (place, self.scope_of(place)));
        let mut own = Vec::from_iter(
            places.filter(|(place, scope)| !is_shared(place) && !matches!(scope, Some(Scope::Managed(_)))),
        );
        own.sort_by_key(|(_, scope)| !matches!(scope, Some(Scope::User)));
        let [(kept, _), others @ ..] = &own[..] else { return };
        let mut steps = Vec::from_iter(others.iter().map(|&(place, scope)| match scope {
            _ if place == *kept => self.reinstall(place),
            Some(scope) => self.command("uninstall", scope),
            None => by_hand(place),
        }));
        steps.dedup();
        if !steps.is_empty() {
            let all = Vec::from_iter(own.iter().map(|(place, _)| place.display().to_string())).join(", ");
            self.problem(
                "double",
                format!("sekisho is registered more than once: {all}"),
                steps.join(", and "),
            );
        }
    }

    /// Reports what is wrong with the hook in `file`, each with a check's id.
    pub fn faults(&mut self, faults: Vec<(&'static str, String)>, file: &Path) {
        for (id, fault) in faults {
            let status = if id == "turns" { Status::Warning } else { Status::Problem };
            let message = format!("the hook in {} {fault}", file.display());
            self.add(status, id, message, Some(self.reinstall(file)));
        }
    }

    /// Finds the program that `file` names, and reports if it cannot serve.
    pub fn binary(&mut self, named: &str, file: &Path) -> Option<PathBuf> {
        let home = self.machine.home.to_string_lossy();
        let found = match ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| named.strip_prefix(home)) {
            Some(rest) => Some(format!("{home}/{rest}").into()),
            None if named.contains('/') => Some(self.start.join(named)),
            None if is_shared(file) => executable::on_path(named, self.machine).or_else(|| {
                executable::find(named, shared::FOLDERS.map(|folder| self.machine.home.join(folder)))
            }),
            None => executable::on_path(named, self.machine),
        };
        // A shared registration names no path, so writing it again mends nothing.
        let fix = |place: &Path| match std::env::current_exe() {
            Ok(own) if is_shared(file) => format!("copy {} to {}", own.display(), place.display()),
            _ => self.reinstall(file),
        };
        let Some(binary) = found.filter(|binary| executable::is_executable(binary)) else {
            let message = format!("{} starts {named}, which is missing or not executable", file.display());
            let fix = fix(&self.machine.home.join(shared::FOLDERS[0]).join(shared::NAME));
            self.problem("binary-missing", message, fix);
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
            self.problem("binary-in-project", message, format!("{}, and {}", by_hand(file), self.install()));
            return None;
        }
        let version = Version::of(&binary)
            .map_or("of an unknown version".into(), |version| format!("version {version}"));
        if version != concat!("version ", env!("CARGO_PKG_VERSION")) {
            let message = format!("{named} is {version}, while this is {}", env!("CARGO_PKG_VERSION"));
            let fix = fix(&binary);
            self.problem("binary-stale", message, fix);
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
