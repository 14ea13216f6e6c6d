//! `sekisho install`.

use std::process::ExitCode;

use anyhow::Result;

use super::output::{self, BOLD, GOOD, shown};
use crate::host::Host;
use crate::host::health::Status;
use crate::host::setup::{self, Change, Scope};
use crate::plumbing::{Machine, text};

/// Register the guard with your agents
#[derive(clap::Args)]
#[command(after_help = "\
Only sekisho's own entries are touched, and a changed settings file is backed up first.

Examples:
  sekisho install
  sekisho install --host claude --project --dry-run")]
pub struct Args {
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub struct Target {
    /// Only this host, in place of every host that is found
    #[arg(long, value_enum)]
    pub host: Option<Host>,
    /// For the project in this folder, in place of for the user
    #[arg(long)]
    pub project: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

pub fn run(Args { target }: Args, machine: &Machine) -> Result<ExitCode> {
    let (binary, start) = (setup::own_binary(machine)?, std::env::current_dir()?);
    let scope = if target.project { Scope::Project(&start) } else { Scope::User };
    let mut hosts: Vec<_> = target.host.into_iter().collect();
    if hosts.is_empty() {
        hosts.extend(Host::all().filter(|host| host.is_present(machine)));
    }
    if hosts.is_empty() {
        output::warning(format!("no host was found, so sekisho registers with {}", Host::default().title()));
        hosts.push(Host::default());
    }

    let mut code = ExitCode::SUCCESS;
    let mut changed = false;
    for host in hosts {
        let outcomes = ["registered in", "would register in", "already registered in"];
        let change = host.register(scope, &binary, machine);
        match change.and_then(|change| target.carry_out(host, &change, outcomes, machine)) {
            Ok(needed) => changed |= needed,
            Err(error) => {
                output::error(&error);
                code = super::FAILED.into();
                continue;
            }
        }
        for (name, limits) in host.limited_agents(machine, &start) {
            output::line(format!("  agent {}", text::line(&format!("{name}: {}", limits.join("; ")), 200)));
        }
        let checks = if target.dry_run { Vec::new() } else { host.checks(machine, &start, true)? };
        for check in checks.into_iter().filter(|check| check.status == Status::Problem) {
            output::warning(format!("{}\n  To fix: {}", check.message, check.fix.unwrap_or_default()));
        }
    }
    if changed && !target.dry_run {
        if target.project {
            output::line("The registration holds a path on this machine, so keep it out of git.");
        }
        output::line(
            "Restart the sessions that are running. `sekisho doctor` shows whether the guard is in force.",
        );
    }
    Ok(code)
}

impl Target {
    /// Applies a change and reports it as done, as planned or as needless. Returns whether it was needed.
    pub fn carry_out(
        &self,
        host: Host,
        change: &Change,
        [done, planned, needless]: [&str; 3],
        machine: &Machine,
    ) -> Result<bool> {
        let (outcome, backup) = match (change.is_needed(), self.dry_run) {
            (false, _) => (needless.into(), None),
            (true, true) => (planned.into(), None),
            (true, false) => (output::paint(GOOD, done), change.apply(self.project, machine)?),
        };
        output::line(format!("{}: {outcome} {}", output::paint(BOLD, host.title()), shown(&change.file)));
        if let Some(backup) = backup {
            output::line(format!("  The old file is kept as {}", shown(&backup)));
        }
        change.notes.iter().for_each(output::warning);
        Ok(change.is_needed())
    }
}
