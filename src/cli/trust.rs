//! `sekisho trust`: pins the content of a project's policy, so that it may loosen the guard too.

use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;

use super::output;
use crate::plumbing::{Machine, text};
use crate::policy::{self, PolicyCopy};

/// Accept this project's .sekisho.toml as it is now, with what it loosens
#[derive(clap::Args)]
#[command(
    after_help = "It asks nothing, so it also works in CI.\n\nExamples:\n  sekisho trust --dry-run\n  sekisho trust"
)]
pub struct Args {
    /// Only show what the file loosens
    #[arg(long)]
    dry_run: bool,
    /// Take the trust back
    #[arg(long, conflicts_with = "dry_run")]
    revoke: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let path = policy::project_file(machine, &std::env::current_dir()?);
    let mut loosens = Vec::new();
    let shown = text::line(&path.to_string_lossy(), 400);
    let outcome = if args.revoke {
        if PolicyCopy::Trusted.read(&path, machine).is_some() {
            PolicyCopy::Trusted.remove(&path, machine).context("cannot remove the record of trust")?;
        }
        format!("{shown} is no longer trusted, so it can only make the guard stricter.")
    } else {
        anyhow::ensure!(path.exists(), "there is no {shown}; `sekisho init` writes one");
        let (file, source) = policy::read(&path)?;
        loosens = [file.loosenings(), file.overrides()].concat();
        if !args.dry_run {
            PolicyCopy::Trusted.write(&path, &source, machine)?;
        }
        let verb = if args.dry_run { "Would trust" } else { "Trusted" };
        format!(
            "{verb} {shown}, which {}",
            if loosens.is_empty() {
                "only makes the guard stricter."
            } else {
                "loosens the guard in these ways:"
            }
        )
    };
    if args.json {
        let is_trusted = PolicyCopy::Trusted
            .read(&path, machine)
            .is_some_and(|pinned| text::read(&path).is_ok_and(|now| now == pinned));
        output::json(&json!({ "file": path.to_string_lossy(), "trusted": is_trusted, "loosens": loosens }))?;
    } else {
        output::line(outcome);
        loosens.iter().for_each(|phrase| output::line(format!("  {}", text::line(phrase, 200))));
    }
    Ok(ExitCode::SUCCESS)
}
