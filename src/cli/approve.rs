//! `sekisho approve`.

use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::decision::{Target, decide};
use crate::approval::{GRANT_LIFE, Ruling};
use crate::plumbing::{Machine, time::Time};

/// Let a waiting call run, once
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sekisho approve req-001-r0
  sekisho approve req-001-r0 --valid-for 12h
  sekisho approve req-002-r0 --override")]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Let a denied call through. Denials by catastrophe, guard, unreadable or the system's policy are final
    #[arg(long = "override")]
    overriding: bool,
    /// How long the grant waits to be used
    #[arg(long, value_name = "SPAN", default_value_t = GRANT_LIFE.into())]
    valid_for: humantime::Duration,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    ensure!(args.valid_for.as_secs() > 0, "--valid-for must be at least one second");
    let until = Time::now().plus(args.valid_for.into());
    decide(
        args.target,
        if args.overriding { Ruling::Override { until } } else { Ruling::Approve { until } },
        machine,
    )
}
