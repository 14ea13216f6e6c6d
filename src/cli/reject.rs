//! `sekisho reject`.

use std::process::ExitCode;

use anyhow::Result;

use super::decision::{Target, decide};
use crate::approval::Ruling;
use crate::plumbing::Machine;

/// Refuse a waiting call, or take back a grant that is still unused
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sekisho reject req-001-r0 'We release on Monday.'")]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// The reason that the agent gets
    text: Vec<String>,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let note = Some(args.text.join(" ")).filter(|note| !note.trim().is_empty());
    decide(args.target, Ruling::Reject { note }, machine)
}
