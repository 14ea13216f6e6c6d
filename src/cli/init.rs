//! `sekisho init`: writes a starter policy.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::output;
use crate::plumbing::{Machine, text};
use crate::policy;

const STARTER: &str = include_str!("../../schema/starter.toml");
const SCHEMA: &str = include_str!("../../schema/policy.schema.json");

/// Write a starter policy for this project, or for yourself
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sekisho init\n  sekisho init --user\n  sekisho init --schema > policy.schema.json"
)]
pub struct Args {
    /// Write your own policy, for all projects
    #[arg(long)]
    user: bool,
    /// Print the JSON Schema of a policy instead, for your editor
    #[arg(long, conflicts_with = "user")]
    schema: bool,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    if args.schema {
        output::line(SCHEMA.trim_end());
        return Ok(ExitCode::SUCCESS);
    }
    let path = if args.user {
        machine.user_policy()
    } else {
        policy::project_file(machine, &std::env::current_dir()?)
    };
    anyhow::ensure!(
        path.symlink_metadata().is_err(),
        "{} exists already, and was left as it is",
        path.display()
    );
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::File::create_new(&path)?.write_all(STARTER.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))?;
    let next = if args.user { "" } else { ", and `sekisho trust` if it loosens anything" };
    output::line(format!(
        "Wrote {}\nEdit it, then run `sekisho test`{next}.",
        text::line(&path.to_string_lossy(), 400)
    ));
    Ok(ExitCode::SUCCESS)
}
