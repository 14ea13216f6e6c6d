//! `sekisho doctor`.

use std::process::ExitCode;

use anyhow::{Context, Result};
use bytesize::ByteSize;
use serde_json::json;

use super::cautions::{self, Caution};
use super::output::{self, BAD, BOLD, CAUTION, GOOD};
use crate::approval::LedgerFile;
use crate::copies::{self, Coverage, Plan};
use crate::host::health::{Check, Checkup, Status};
use crate::host::{self, Host};
use crate::plumbing::{Machine, text};
use crate::policy::{Permits, Policy};
use crate::stakes::Worth;
use crate::vocabulary::Actor;
use crate::workspace::Workspace;

/// Check that the guard is in force in this folder
#[derive(clap::Args)]
#[command(after_help = "\
Exit code 0 means protected, and 1 that there is a problem.

Examples:
  sekisho doctor
  sekisho doctor --host claude --json")]
pub struct Args {
    /// Only this host, in place of every host that is found
    #[arg(long, value_enum)]
    host: Option<Host>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let start = std::env::current_dir()?;
    let mut checkup = Checkup { machine, start: &start, host: None, checks: Vec::new() };
    for host in Host::all().filter(|&host| args.host.is_none_or(|named| named == host)) {
        checkup.checks.extend(host.checks(machine, &start, args.host.is_some())?);
    }
    if checkup.checks.is_empty() {
        checkup.problem(
            "unregistered",
            "no host was found, and sekisho is registered with none".into(),
            checkup.install(),
        );
    }
    policy(&mut checkup);
    state(&mut checkup);
    copies(&mut checkup);
    work_without_copy(&mut checkup);

    let problems = checkup.checks.iter().filter(|check| check.status == Status::Problem).count();
    if args.json {
        output::json(&json!({"protected": problems == 0, "checks": checkup.checks}))?;
    } else {
        show(&checkup.checks, problems);
    }
    Ok(u8::from(problems > 0).into())
}

fn policy(checkup: &mut Checkup) {
    let policy = Policy::load(checkup.machine, Some(checkup.start));
    for problem in &policy.problems {
        checkup.problem(
            "policy-broken",
            problem.clone(),
            "mend the file, and try it with `sekisho test`, or update sekisho if it is written for a later one".into(),
        );
    }
    if let Some((state, fix)) = policy.untrusted() {
        // A file that was never trusted loosens nothing, so the guard is in force. An outdated version may loosen it.
        let status = if policy.has_outdated_trust { Status::Problem } else { Status::Warning };
        checkup.add(status, "policy-untrusted", state, Some(fix.into()));
    } else if policy.problems.is_empty() {
        checkup.add(Status::Ok, "policy", "no mistakes".into(), None);
    }
    let Checkup { machine, start, .. } = *checkup;
    let agents = Host::default().agents(machine, start, None).unwrap_or_default();
    let mut names = cautions::of_names(&policy, &agents);
    // Other hosts must be run to list their agents, and one of those may have the name.
    if !names.is_empty() {
        let hosts = Host::all().filter(|host| *host == Host::default() || host.is_present(machine));
        let all = hosts.flat_map(|host| host.agents(machine, start, None).unwrap_or_default());
        names = cautions::of_names(&policy, &Vec::from_iter(all));
    }
    for Caution { message, fix } in cautions::of_rules(&policy, machine).into_iter().chain(names) {
        checkup.add(Status::Warning, "policy-doubtful", message, Some(fix));
    }
    for agent in &agents {
        for Caution { message, fix } in cautions::of_agent(agent) {
            checkup.add(Status::Warning, "agent-doubtful", format!("{}: {message}", agent.name), Some(fix));
        }
    }
    if let Err(error) = Permits::read(machine) {
        let fix = Some("move that file away".into());
        checkup.add(Status::Warning, "permits", format!("no permit holds: {error:#}"), fix);
    }
}

/// Verdicts do not depend on the state, so a fault in it is only a warning.
fn state(checkup: &mut Checkup) {
    let folder = checkup.machine.state();
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(&folder);
    let writable =
        tempfile::tempfile_in(nearest).with_context(|| format!("cannot write in {}", nearest.display()));
    if let Err(error) = writable.and_then(|_| LedgerFile::new(checkup.machine).read()) {
        let fix =
            format!("make {} a folder that you can write, and move a damaged file away", folder.display());
        checkup.add(Status::Warning, "state", format!("approvals do not work: {error:#}"), Some(fix));
    }
}

fn copies(checkup: &mut Checkup) {
    let Checkup { machine, start, .. } = *checkup;
    let limits = Policy::load(machine, Some(start)).keep;
    let store = crate::store::Store::new(machine);
    let size = |bytes| ByteSize(bytes).display().si();
    let folder = machine.copies();
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(&folder);
    let usable = || {
        if folder.exists() {
            store.enter().and_then(|_| store.count(|_| Ok(())))
        } else {
            tempfile::tempfile_in(nearest).map(drop)
        }
    };
    let (warning, fix) = match usable().and_then(|()| Ok((store.size(), store.free_space()?))) {
        _ if !limits.enabled => {
            ("copies are off".into(), "remove `enabled = false` under [keep] in the policy".into())
        }
        Err(error) => (
            format!("copies are failing: {error}"),
            format!("make {} a folder that you can write", folder.display()),
        ),
        Ok((used, free)) if (used + free) / 10 <= used => (
            "copies of large files are failing: the disk is nearly full".into(),
            format!("free some space where {} is", folder.display()),
        ),
        Ok((used, free)) => {
            let message = format!(
                "copies take {} of at most {}, in {}",
                size(used),
                size(limits.store_total.min((used + free) / 10)),
                folder.display()
            );
            return checkup.add(Status::Ok, "copies", message, None);
        }
    };
    checkup.add(Status::Warning, "copies", warning, Some(fix));
}

/// Says what a program that runs in this folder could destroy for good.
fn work_without_copy(checkup: &mut Checkup) {
    let Checkup { machine, start, .. } = *checkup;
    let policy = Policy::load(machine, Some(start));
    let actor = Actor::default();
    let workspace = Workspace::new(machine, Some(start), None);
    let profile = policy.profile(&actor);
    let worth =
        Worth { workspace: &workspace, profile: &profile, host_secrets: host::secret_files(), plans: &[] };
    let copy = Coverage::foreseen(&Plan::of_program_in(&workspace.resolve(start), &workspace), &worth);

    for (checkout, cause) in &copy.git_failures {
        let message = format!(
            "git cannot be asked about {}{cause}, so its files are copied as if it were no checkout, and more calls ask",
            workspace.shown(checkout)
        );
        let fix = "put a git on the PATH with which `git status` works there".into();
        checkup.add(Status::Warning, "copies", message, Some(fix));
    }
    for files in copies::in_words(copy.work_left_out().filter(|_| policy.keep.enabled), &workspace) {
        let fix = "back that up or commit it, or change the limits under [keep] in the policy".into();
        checkup.add(Status::Warning, "no-copy", format!("no copy is kept of {files}"), Some(fix));
    }
}

fn show(checks: &[Check], problems: usize) {
    for group in checks.chunk_by(|one, other| one.host == other.host) {
        output::line(output::paint(BOLD, group[0].host.map_or("Policy and set-up", Host::title)));
        for check in group {
            let label = match check.status {
                Status::Ok => output::paint(GOOD, "ok     "),
                Status::Warning => output::paint(CAUTION, "warning"),
                Status::Problem => output::paint(BAD, "problem"),
            };
            output::line(format!("  {label}  {}", text::line(&check.message, usize::MAX)));
            if let Some(fix) = &check.fix {
                output::line(format!("           To fix: {}", text::line(fix, usize::MAX)));
            }
        }
    }
    output::line(match problems {
        0 => output::paint(GOOD, "\nThe guard is in force."),
        1 => output::paint(BAD, "\n1 problem."),
        _ => output::paint(BAD, format!("\n{problems} problems.")),
    });
}
