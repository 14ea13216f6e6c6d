//! `sekisho completions`.

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use super::{Cli, output};
use crate::plumbing::Machine;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(sekisho completions bash)    In ~/.bashrc
  source <(sekisho completions zsh)     In ~/.zshrc, after compinit
  sekisho completions fish | source     In config.fish")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, _: &Machine) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "sekisho", &mut script);
    output::line(String::from_utf8(script)?.trim_end());
    Ok(ExitCode::SUCCESS)
}
