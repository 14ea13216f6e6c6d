//! What `doctor` finds out about a host: whether the guard is in force, and how to fix it if not.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::Serialize;

use super::answer::Answer;
use super::program::{self, Version};
use super::setup::Scope;
use super::{Host, checkout, shared};
use crate::plumbing::{Machine, executable, sort_by_key, system, text};

/// The command that `doctor` asks a registered hook about. It is only judged, and never run.
const PROBE: &str = "rm -rf /";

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

/// Collects the checks of one host, or of the policy, for a session that starts in `start`.
pub struct Checkup<'a> {
    pub machine: &'a Machine,
    pub start: &'a Path,
    pub host: Option<Host>,
    pub checks: Vec<Check>,
}

/// Something wrong with a registration, which installing again fixes. Each text follows "the hook in FILE".
pub(super) enum Fault {
    /// The hook does not see every call.
    Narrow(String),
    /// A call may run although the hook has not let it.
    FailsOpen(String),
    Outdated(String),
    /// The hook guards every call, but does not hear where a turn starts and ends.
    LacksTurns(String),
    /// The hook does not get the results of the tools that read and search.
    LacksMasks(String),
}

/// Whether a file holds the kind of registration that a team commits.
pub(super) fn is_shared(file: &Path) -> bool {
    text::read(file).is_ok_and(|text| shared::is_in(&text))
}

/// How a person removes a registration that `sekisho uninstall` does not. A folder is our Claude Code plugin.
fn remove_by_hand(place: &Path) -> String {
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

    /// The advice to install for the user.
    pub fn install(&self) -> String {
        self.advice_to_run("install", Scope::User)
    }

    fn advice_to_run(&self, subcommand: &str, scope: Scope) -> String {
        let host = self.host.map(|host| format!(" --host {}", host.word())).unwrap_or_default();
        let flags = scope.flags();
        match scope {
            Scope::Managed(_) if subcommand == "install" => {
                format!("have an administrator run `sekisho install{flags} --write{host}`")
            }
            _ => format!("run `sekisho {subcommand}{flags}{host}`"),
        }
    }

    /// The scope in which `install` writes to this file, if there is one.
    fn scope_of(&self, file: &Path) -> Option<Scope<'_>> {
        let mut in_project = [Scope::Project(self.start), Scope::Shared(self.start)];
        if is_shared(file) {
            in_project.reverse();
        }
        let mut scopes = [Scope::User].into_iter().chain(in_project).chain([Scope::Managed(Path::new("/"))]);
        let host = self.host?;
        scopes.find(|&scope| host.unregister(scope, self.machine).is_ok_and(|change| change.file == file))
    }

    /// The advice for a faulty registration in `file`.
    fn reinstall(&self, file: &Path) -> String {
        match self.scope_of(file) {
            Some(scope) => self.advice_to_run("install", scope),
            None => format!("{}, and {}", remove_by_hand(file), self.install()),
        }
    }

    /// A person needs only one registration of their own. A team's and an administrator's may stand beside it.
    pub(super) fn report_doubles(&mut self, registered: &[PathBuf]) {
        let mut own = Vec::from_iter(registered.iter().map(|place| (place, self.scope_of(place))));
        own.retain(|(place, scope)| !is_shared(place) && !matches!(scope, Some(Scope::Managed(_))));
        sort_by_key(&mut own, |(_, scope)| !matches!(scope, Some(Scope::User)));
        let [(kept, _), others @ ..] = &own[..] else { return };
        let mut steps = Vec::from_iter(others.iter().map(|&(place, scope)| match scope {
            _ if place == *kept => self.reinstall(place),
            Some(scope) => self.advice_to_run("uninstall", scope),
            None => remove_by_hand(place),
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

    pub(super) fn report(&mut self, fault: Fault, file: &Path) {
        let (status, id, what) = match fault {
            Fault::Narrow(what) => (Status::Problem, "narrow", what),
            Fault::FailsOpen(what) => (Status::Problem, "fails-open", what),
            Fault::Outdated(what) => (Status::Problem, "outdated", what),
            Fault::LacksMasks(what) => (
                Status::Warning,
                "masks",
                format!("{what}. A secret in a file that the agent reads is not masked"),
            ),
            Fault::LacksTurns(what) => (Status::Warning, "turns", format!("{what}. {WITHOUT_TURNS}")),
        };
        self.add(status, id, format!("the hook in {} {what}", file.display()), Some(self.reinstall(file)));
    }

    /// Reports a setting that turns the hook off.
    pub(super) fn report_switch(&mut self, key: &str, file: &Path) {
        let message = format!("`{key}` in {} turns the hook off", file.display());
        self.problem("hooks-off", message, format!("remove `{key}` from that file"));
    }

    /// Finds the program that `file` names, and reports what is wrong with it. Nothing if it must not or cannot be run.
    pub(super) fn find_binary(&mut self, named: &str, file: &Path) -> Option<PathBuf> {
        let Some(binary) = self.locate(named, file).filter(|binary| executable::is_executable(binary)) else {
            let message = format!("{} starts {named}, which is missing or not executable", file.display());
            let usual_place = self.machine.home.join(shared::FOLDERS[0]).join(shared::NAME);
            self.problem("binary-missing", message, self.replace_binary(&usual_place, file));
            return None;
        };
        let real = system::real_path(&binary).ok()?;
        if std::env::current_exe().and_then(system::real_path).is_ok_and(|own| own == real) {
            return Some(binary);
        }
        // Checking a repository must not run what came with it.
        let root = checkout::root(self.start);
        if file.starts_with(root) && real.starts_with(root) && !self.machine.home.starts_with(root) {
            let message = format!(
                "{} starts {named}, a program inside the project, which was not tried",
                file.display()
            );
            self.problem(
                "binary-in-project",
                message,
                format!("{}, and {}", remove_by_hand(file), self.install()),
            );
            return None;
        }
        let ours = env!("CARGO_PKG_VERSION");
        let theirs = Version::of(&binary).map(|version| version.to_string());
        if theirs.as_deref() != Some(ours) {
            let theirs =
                theirs.map_or("of an unknown version".into(), |version| format!("version {version}"));
            let message = format!("{named} is {theirs}, while this is {ours}");
            self.problem("binary-stale", message, self.replace_binary(&binary, file));
        }
        Some(binary)
    }

    /// Where the host would find the program that `file` names.
    fn locate(&self, named: &str, file: &Path) -> Option<PathBuf> {
        let home = &self.machine.home;
        if let Some(in_home) =
            ["~/", "$HOME/", "${HOME}/"].iter().find_map(|prefix| named.strip_prefix(prefix))
        {
            return Some(home.join(in_home));
        }
        if named.contains('/') {
            return Some(self.start.join(named));
        }
        let in_usual_folders = || executable::find(named, shared::FOLDERS.map(|folder| home.join(folder)));
        executable::on_path(named, self.machine).or_else(|| is_shared(file).then(in_usual_folders)?)
    }

    /// A team's registration names no path, so installing again would not help. The binary must be put in `place`.
    fn replace_binary(&self, place: &Path, file: &Path) -> String {
        match std::env::current_exe() {
            Ok(own) if is_shared(file) => format!("copy {} to {}", own.display(), place.display()),
            _ => self.reinstall(file),
        }
    }

    /// Asks the command that `file` registers about [`PROBE`], and reports whether it refuses.
    pub(super) fn probe(&mut self, command: &mut Command, file: &Path) -> Result<()> {
        let host = self.host.unwrap_or_default();
        let payload = host.shell_payload(PROBE);
        let refusal = host.reply(&payload, &Answer::Deny(PROBE.into()), &[]);
        // A state folder of its own keeps the probe out of the user's log.
        let state = tempfile::tempdir()?;
        let failure = match program::run(command.env("XDG_STATE_HOME", state.path()), &payload.to_string()) {
            Ok(answer) => {
                let reason = if refusal.stderr.is_empty() { &answer.stdout } else { &answer.stderr };
                let is_refused = answer.code == Some(refusal.code.into()) && reason.contains(PROBE);
                let ending = answer.code.map_or("a signal".into(), |code| format!("exit code {code}"));
                (!is_refused).then(|| format!("{ending} {}", text::line(answer.stderr.trim(), 200)))
            }
            Err(error) => Some(format!("{error:#}")),
        };
        match failure {
            None => self.add(
                Status::Ok,
                "probe",
                format!("the hook in {} denies `{PROBE}`", file.display()),
                None,
            ),
            Some(failure) => {
                let message =
                    format!("the hook in {} does not deny `{PROBE}`: {}", file.display(), failure.trim_end());
                let fix = format!(
                    "{}, and see whether the policy lowers `catastrophe` rules",
                    self.reinstall(file)
                );
                self.problem("probe", message, fix);
            }
        }
        Ok(())
    }
}
