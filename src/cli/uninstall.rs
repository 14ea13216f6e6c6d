//! `sekisho uninstall`.

use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::install::{Target, Wording};
use super::output::{self, shown};
use crate::host::Host;
use crate::host::setup::Change;
use crate::plumbing::Machine;

/// Remove the guard from your agents
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sekisho uninstall
  sekisho uninstall --project
  sekisho uninstall --project --shared
  sekisho uninstall --purge")]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Also delete the copies, the log, the approvals and the record of trusted policies
    #[arg(long, conflicts_with_all = ["host", "project", "managed"])]
    purge: bool,
}

pub fn run(Args { target, purge }: Args, machine: &Machine) -> Result<ExitCode> {
    let start = std::env::current_dir()?;
    let scope = target.scope(&start);
    let mut failed = false;
    let mut still_used = false;
    for host in Host::all() {
        let mut removed = None;
        if target.host.is_none_or(|named| named == host) {
            let wording = Wording {
                done: "removed from",
                planned: "would be removed from",
                needless: "not registered in",
            };
            let remove = |change: Change| {
                let was_needed = target.carry_out(host, scope, &change, wording, machine)?;
                Ok(was_needed.then_some(change.file))
            };
            match host.unregister(scope, machine).and_then(remove) {
                Ok(file) => removed = file,
                Err(error) if target.skips(&error) => {}
                Err(error) => {
                    output::error(&error);
                    failed = true;
                }
            }
        }
        for place in
            host.registrations(machine, &start).into_iter().filter(|place| Some(place) != removed.as_ref())
        {
            output::line(format!("{} still loads sekisho through {}", host.title(), shown(&place)));
            still_used = true;
        }
    }

    if machine.state().exists() {
        deal_with_state(purge && !failed, target.dry_run, machine)?;
    }
    if machine.user_policy().exists() {
        output::line(format!("Your policy remains in {}", shown(&machine.user_policy())));
    }
    if !failed && !still_used && !target.dry_run {
        output::line(format!(
            "The binary remains as {}. Delete it once running sessions have ended and no other project is registered.",
            shown(&std::env::current_exe()?)
        ));
    }
    Ok(if failed { super::FAILED.into() } else { ExitCode::SUCCESS })
}

/// Deletes the guard's state folder, or says that it remains.
fn deal_with_state(purge: bool, is_dry_run: bool, machine: &Machine) -> Result<()> {
    let state = machine.state();
    if !purge {
        output::line(format!(
            "The copies, the log and approvals remain in {} (--purge deletes them).",
            shown(&state)
        ));
    } else if is_dry_run {
        output::line(format!("Would delete {}", shown(&state)));
    } else {
        fs::remove_dir_all(&state).with_context(|| format!("cannot delete {}", state.display()))?;
        output::line(format!("Deleted {}", shown(&state)));
    }
    Ok(())
}
