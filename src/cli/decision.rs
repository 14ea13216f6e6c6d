//! `sekisho approve`, `revise` and `reject`.

use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::{output, pending};
use crate::approval::{Decider, GRANT_LIFE, LedgerFile, Request, Ruling, Status};
use crate::host::{Host, resume_command};
use crate::plumbing::{Machine, text, time::Time};
use crate::settle::view;

/// Let a waiting call run, once
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sekisho approve req-001-r0
  sekisho approve req-001-r0 --valid-for 12h
  sekisho approve req-002-r0 --override")]
pub struct Approve {
    #[command(flatten)]
    target: Target,
    /// Let a denied call through. Denials by the catastrophe, guard and unreadable rules, or by the system's policy, are final
    #[arg(long = "override")]
    overriding: bool,
    /// How long the agent has to make the call
    #[arg(long, value_name = "SPAN", default_value_t = GRANT_LIFE.into())]
    valid_for: humantime::Duration,
}

pub fn approve(args: Approve, machine: &Machine) -> Result<ExitCode> {
    ensure!(args.valid_for.as_secs() > 0, "--valid-for must be at least one second");
    let until = Time::now().plus(args.valid_for.into());
    let ruling = if args.overriding { Ruling::Override { until } } else { Ruling::Approve { until } };
    decide(args.target, ruling, machine)
}

/// Send a waiting call back, with what should change
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sekisho revise req-001-r0 'Push to a new branch, not to main.'")]
pub struct Revise {
    #[command(flatten)]
    target: Target,
    /// The instructions that the agent gets
    #[arg(required = true)]
    text: Vec<String>,
}

pub fn revise(args: Revise, machine: &Machine) -> Result<ExitCode> {
    let note = args.text.join(" ");
    ensure!(!note.trim().is_empty(), "say what should change, or use `sekisho reject`");
    decide(args.target, Ruling::Revise { note: Some(note) }, machine)
}

/// Refuse a waiting call, or take back an approval that is still unused
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sekisho reject req-001-r0 'We release on Monday.'")]
pub struct Reject {
    #[command(flatten)]
    target: Target,
    /// The reason that the agent gets
    text: Vec<String>,
}

pub fn reject(args: Reject, machine: &Machine) -> Result<ExitCode> {
    let note = Some(args.text.join(" ")).filter(|note| !note.trim().is_empty());
    decide(args.target, Ruling::Reject { note }, machine)
}

#[derive(clap::Args)]
struct Target {
    /// The request, with its round, such as req-001-r0
    id: String,
    /// Print the decided request as JSON
    #[arg(long)]
    json: bool,
}

fn decide(target: Target, ruling: Ruling, machine: &Machine) -> Result<ExitCode> {
    let file = LedgerFile::new(machine);
    let request =
        file.update(|ledger| ledger.decide(&target.id, ruling.clone(), Decider::Cli, file.now))??;
    warn_if_unguarded(&request, machine);
    if target.json {
        output::json(&view(&request, file.now))?;
        return Ok(ExitCode::SUCCESS);
    }
    pending::show(&request, file.now, usize::MAX);
    output::line(match (resume_command(&request), request.status(file.now)) {
        (Some(command), _) => format!("\nResume the session with:\n  {}", text::line(&command, usize::MAX)),
        (None, Status::Approved) => {
            "\nTell the agent to make exactly that call again. It is allowed once.".into()
        }
        (None, _) => "\nThe agent is told at its next attempt.".into(),
    });
    Ok(ExitCode::SUCCESS)
}

/// A CI job may copy the requests to a new home and forget to register the hook there.
fn warn_if_unguarded(request: &Request, machine: &Machine) {
    let subject = &request.subject;
    if let Some(host) = Host::named(&subject.host)
        && let Some(project) = &subject.project
        && resume_command(request).is_some()
        && host.registrations(machine, project.as_ref()).is_empty()
    {
        output::warning(format!(
            "sekisho is not registered with {} here, so a resumed run would ignore this decision. \
             Run `sekisho install` first, unless the run loads the hook by a flag.",
            host.title()
        ));
    }
}
