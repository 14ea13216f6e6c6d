//! `sekisho revise`.

use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::decision::{Target, decide};
use crate::approval::Ruling;
use crate::plumbing::Machine;

/// Send a waiting call back, with what should change
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sekisho revise req-001-r0 'Push to a new branch, not to main.'")]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// The instructions that the agent gets
    #[arg(required = true)]
    text: Vec<String>,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let note = args.text.join(" ");
    ensure!(!note.trim().is_empty(), "say what should change, or use `sekisho reject`");
    decide(args.target, Ruling::Revise { note: Some(note) }, machine)
}
