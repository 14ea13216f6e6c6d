//! `sekisho install`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use super::output::{self, BOLD, GOOD, shown};
use crate::host::Host;
use crate::host::health::Status;
use crate::host::setup::{self, Change, NoPlace, Scope};
use crate::plumbing::{Machine, text};

/// Register the guard with your agents
#[derive(clap::Args)]
#[command(after_help = "\
Only sekisho's own entries are touched, and a changed settings file is backed up first.

Examples:
  sekisho install
  sekisho install --host claude --project --dry-run
  sekisho install --project --shared
  sudo sekisho install --managed --write")]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Write the machine-wide registration, in place of printing it
    #[arg(long, requires = "managed")]
    write: bool,
}

// The flags that `install` and `uninstall` share.
#[derive(clap::Args)]
pub struct Target {
    /// Only this host, in place of every host that is found
    #[arg(long, value_enum)]
    pub host: Option<Host>,
    /// For the project in this folder, in place of for the user
    #[arg(long)]
    pub project: bool,
    /// In a form that can be committed, and works on every teammate's machine
    #[arg(long, requires = "project")]
    shared: bool,
    /// For every user of this machine, in the files that only an administrator can change
    #[arg(long, conflicts_with_all = ["project", "shared"])]
    managed: bool,
    /// Take this folder for the root of the file system, as when building an image or a package
    #[arg(long, requires = "managed", conflicts_with = "project", value_name = "DIR")]
    root: Option<PathBuf>,
    /// Say what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

/// What is said of a change, ahead of the file's name.
pub struct Wording {
    pub done: &'static str,
    /// For `--dry-run`.
    pub planned: &'static str,
    /// For a file that is already right.
    pub needless: &'static str,
}

pub fn run(Args { target, write }: Args, machine: &Machine) -> Result<ExitCode> {
    let binary = setup::own_binary(machine)?;
    let start = std::env::current_dir()?;
    let scope = target.scope(&start);
    let mut hosts: Vec<_> = target.host.into_iter().collect();
    if hosts.is_empty() {
        hosts.extend(Host::all().filter(|host| host.is_present(machine)));
    }
    if hosts.is_empty() {
        output::warning(format!("no host was found, so sekisho registers with {}", Host::default().title()));
        hosts.push(Host::default());
    }

    if target.managed && Path::new(&binary).starts_with(&machine.home) {
        output::warning(format!(
            "other users may not reach {binary}. Put it in /usr/local/bin, and run it from there."
        ));
    }

    let mut code = ExitCode::SUCCESS;
    let mut changed = false;
    for host in hosts {
        let wording = Wording {
            done: "registered in",
            planned: "would register in",
            needless: "already registered in",
        };
        let change = host.register(scope, &binary, machine);
        if let Ok(change) = &change
            && target.managed
            && !write
        {
            anstream::eprintln!("{} reads this from {}:", host.title(), shown(&change.file));
            output::line(change.after.as_deref().unwrap_or_default().trim_end());
            continue;
        }
        match change.and_then(|change| target.carry_out(host, scope, &change, wording, machine)) {
            Ok(needed) => changed |= needed,
            Err(error) if target.skips(&error) => {
                output::warning(error.to_string());
                continue;
            }
            Err(error) => {
                output::error(&error);
                code = super::FAILED.into();
                continue;
            }
        }
        if !target.managed {
            tell_what_is_left(host, target.dry_run, &start, machine)?;
        }
    }
    if changed && !target.dry_run {
        if target.shared {
            output::line("Commit these files. A teammate without sekisho is told how to install it.");
        } else if target.project {
            output::line("The registration holds a path on this machine, so keep it out of git.");
        }
        output::line(
            "Restart the sessions that are running. `sekisho doctor` shows whether the guard is in force.",
        );
    }
    Ok(code)
}

/// Names the agents that are now limited, and whatever still keeps the host from running the hooks.
fn tell_what_is_left(host: Host, is_dry_run: bool, start: &Path, machine: &Machine) -> Result<()> {
    for (name, limits) in host.limited_agents(machine, start) {
        output::line(format!("  agent {}", text::line(&format!("{name}: {}", limits.join("; ")), 200)));
    }
    let checks = if is_dry_run { Vec::new() } else { host.checks(machine, start, true)? };
    for check in checks.into_iter().filter(|check| check.status == Status::Problem || check.id == "turns") {
        output::warning(format!("{}\n  To fix: {}", check.message, check.fix.unwrap_or_default()));
    }
    Ok(())
}

impl Target {
    pub fn scope<'a>(&'a self, start: &'a Path) -> Scope<'a> {
        match self {
            Self { managed: true, root, .. } => Scope::Managed(root.as_deref().unwrap_or(Path::new("/"))),
            Self { shared: true, .. } => Scope::Shared(start),
            Self { project: true, .. } => Scope::Project(start),
            _ => Scope::User,
        }
    }

    /// A host that has no file for the scope is a failure only if it was named.
    pub fn skips(&self, error: &anyhow::Error) -> bool {
        self.host.is_none() && error.is::<NoPlace>()
    }

    /// Applies a change and reports it as done, as planned or as needless. Returns whether it was needed.
    pub fn carry_out(
        &self,
        host: Host,
        scope: Scope,
        change: &Change,
        Wording { done, planned, needless }: Wording,
        machine: &Machine,
    ) -> Result<bool> {
        if matches!(scope, Scope::Project(_)) && change.was_shared() {
            let host = output::paint(BOLD, host.title());
            let file = shown(&change.file);
            output::line(format!("{host}: {file} is your team's, and only --shared changes it"));
            return Ok(false);
        }
        let (outcome, backup) = match (change.is_needed(), self.dry_run) {
            (false, _) => (needless.into(), None),
            (true, true) => (planned.into(), None),
            (true, false) => (output::paint(GOOD, done), change.apply(scope, machine)?),
        };
        output::line(format!("{}: {outcome} {}", output::paint(BOLD, host.title()), shown(&change.file)));
        if let Some(backup) = backup {
            output::line(format!("  The old file is kept as {}", shown(&backup)));
        }
        change.notes.iter().for_each(output::warning);
        Ok(change.is_needed())
    }
}
