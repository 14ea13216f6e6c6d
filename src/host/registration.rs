//! How a host comes to run the guard: installing it, finding it, and checking that nothing turns it off.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::health::{Check, Checkup, Status, is_shared};
use super::hooks::HooksFile;
use super::plugin::Plugin;
use super::sandbox::Sandbox;
use super::setup::{Change, NoPlace, Scope};
use super::switch::{Switch, is_on};
use super::{Files, Host};
use crate::plumbing::{Machine, Names};
use crate::vocabulary::{After, Tampering};

pub struct Registration {
    pub loader: Loader,
    /// The settings that turn the hook off. Agents may not set them, and `doctor` finds them.
    pub switches: &'static [Switch],
    /// The variables that turn the hook off while they are set to `1` or `true`.
    pub off_variables: Names<'static>,
    pub sandbox: Sandbox,
    /// Checks what only this host needs, such as the user's consent. Gets the files that register the guard.
    pub check: fn(&mut Checkup, &[PathBuf]) -> Result<()>,
    /// Finds a registration that is in none of the host's files of hooks, such as our Claude Code plugin.
    pub elsewhere: fn(&Machine, &Path) -> Option<PathBuf>,
    pub further_files: FurtherFiles,
}

/// The kind of file through which a host loads the guard.
pub enum Loader {
    Hooks(&'static HooksFile),
    Plugin(&'static Plugin),
    /// The host runs the hooks in another host's settings.
    Borrowed,
}

/// The files that bear on the guard or on an agent's limits, besides the loader's and the switches'.
pub struct FurtherFiles {
    /// The files that may exist now.
    pub known: fn(&Files) -> Vec<PathBuf>,
    /// Whether a path is such a file. This must be cheap, since it runs for every write.
    pub include: fn(&Files, &Path) -> bool,
    /// What a change to any path would do. The text before the change is absent for a new file.
    pub review: fn(&Files, &Path, Option<&str>, After) -> Option<Tampering>,
}

impl Registration {
    /// A registration with nothing but its file.
    pub const fn by(loader: Loader) -> Self {
        Self {
            loader,
            switches: &[],
            off_variables: Names(""),
            sandbox: Sandbox::Unknown,
            check: |_, _| Ok(()),
            elsewhere: |_, _| None,
            further_files: FurtherFiles::NONE,
        }
    }
}

impl FurtherFiles {
    pub const NONE: Self = Self { known: |_| Vec::new(), include: |_, _| false, review: |_, _, _, _| None };
}

impl Host {
    /// The change that registers `binary`.
    pub fn register(self, scope: Scope, binary: &str, machine: &Machine) -> Result<Change> {
        // A team's and an administrator's registration is for other machines, whatever this one has.
        if matches!(scope, Scope::User | Scope::Project(_))
            && let Some(oldest) = self.command.oldest_version
            && let Some(version) = self.version(machine).filter(|&version| version < oldest)
        {
            bail!(
                "{} {version} is too old. sekisho needs {oldest} or later: update it, and run this again",
                self.title()
            );
        }
        self.change(scope, Some(binary), machine)
    }

    pub fn unregister(self, scope: Scope, machine: &Machine) -> Result<Change> {
        self.change(scope, None, machine)
    }

    fn change(self, scope: Scope, binary: Option<&str>, machine: &Machine) -> Result<Change> {
        match self.registration.loader {
            Loader::Hooks(hooks) => hooks.change(self, scope, binary, machine),
            Loader::Plugin(plugin) => plugin.change(self, scope, binary, machine),
            Loader::Borrowed => Err(NoPlace(self.title()).into()),
        }
    }

    /// The files through which a host started in `start` would load the guard.
    pub fn registrations(self, machine: &Machine, start: &Path) -> Vec<PathBuf> {
        let mut files = match self.registration.loader {
            Loader::Hooks(hooks) => hooks.holding_ours(self, machine, start),
            Loader::Plugin(plugin) => plugin.installed(self, machine, start),
            Loader::Borrowed => Vec::new(),
        };
        files.extend((self.registration.elsewhere)(machine, start));
        files
    }

    /// What `doctor` reports. Unless the host is `required`, nothing is reported for one that only teammates use.
    pub fn checks(self, machine: &Machine, start: &Path, required: bool) -> Result<Vec<Check>> {
        let is_teams = self.registrations(machine, start).iter().all(|file| is_shared(file));
        if is_teams && !required && !self.is_present(machine) {
            return Ok(Vec::new());
        }
        let mut checkup = Checkup { machine, start, host: Some(self), checks: Vec::new() };
        self.check_version(&mut checkup);
        let mut registered = match self.registration.loader {
            Loader::Hooks(hooks) => hooks.check(self, &mut checkup)?,
            Loader::Plugin(plugin) => plugin.check(self, &mut checkup)?,
            Loader::Borrowed => Vec::new(),
        };
        registered.extend((self.registration.elsewhere)(machine, start));
        (self.registration.check)(&mut checkup, &registered)?;
        self.registration.switches.iter().for_each(|switch| switch.check(self, &mut checkup));
        for name in self.registration.off_variables.each() {
            if machine.var(name).is_some_and(|value| is_on(&value)) {
                let message = format!("{name} is set, so {} does not run the guard", self.title());
                checkup.problem("hooks-off", message, format!("unset {name}"));
            }
        }
        if registered.is_empty() {
            checkup.problem("unregistered", "sekisho is not registered".into(), checkup.install());
        }
        checkup.report_doubles(&registered);
        self.registration.sandbox.report(self, &mut checkup);
        Ok(checkup.checks)
    }

    fn check_version(self, checkup: &mut Checkup) {
        let Some(oldest) = self.command.oldest_version else { return };
        let command = self.command.name();
        match self.version(checkup.machine) {
            Some(version) if version < oldest => {
                let message = format!("version {version} is too old: sekisho needs {oldest} or later");
                checkup.problem("host-old", message, format!("run `{command} update`"));
            }
            Some(version) => checkup.add(Status::Ok, "host", format!("version {version}"), None),
            None => {
                let message = format!("`{command} --version` gave no answer, so the version is not known");
                let fix = format!("make sure that it is {oldest} or later");
                checkup.add(Status::Warning, "host", message, Some(fix));
            }
        }
    }
}
