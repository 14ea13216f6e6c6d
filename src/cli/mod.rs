//! The command line: one file per subcommand.

mod agents;
mod approve;
mod check;
mod completions;
mod decision;
mod doctor;
mod hook;
mod init;
mod install;
mod log;
mod output;
mod pending;
mod reject;
mod replay;
mod revise;
mod rules;
mod test;
mod trust;
mod uninstall;

use std::process::ExitCode;

use anyhow::Result;
use clap::error::{ContextKind, ErrorKind};
use clap::{Parser, Subcommand};

use crate::plumbing::Machine;

/// The exit code of a command that could not do its job. Hosts read it as a refusal.
const FAILED: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  sekisho install                      Register the guard with your agents
  sekisho check 'git push --force'     See the verdict on a command, and why
  sekisho replay                       See what it would have stopped in your past sessions
  sekisho pending                      See what waits for your approval
  sekisho approve req-001-r0           Let that call run, once
  sekisho log --summary                See which rules interrupt most

With a hook payload piped in and no arguments, sekisho runs as `sekisho hook`.";

/// A guard that coding agents run before every tool call.
#[derive(Parser)]
#[command(name = "sekisho", version, after_help = EXAMPLES, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Lists each subcommand once, as `Variant => module`. Its help is the doc comment on the module's `Args`.
macro_rules! subcommands {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(Subcommand)]
        enum Command {
            $($variant($module::Args),)*
        }

        impl Command {
            fn run(self, machine: &Machine) -> Result<ExitCode> {
                match self {
                    $(Self::$variant(args) => $module::run(args, machine),)*
                }
            }
        }
    };
}

subcommands! {
    // Setting up
    Install => install,
    Uninstall => uninstall,
    Doctor => doctor,
    Agents => agents,

    // Verdicts and policy
    Check => check,
    Rules => rules,
    Init => init,
    Trust => trust,
    Test => test,

    // Approvals and history
    Pending => pending,
    Approve => approve,
    Revise => revise,
    Reject => reject,
    Log => log,
    Replay => replay,

    // For other programs
    Hook => hook,
    Completions => completions,
}

/// Runs the `sekisho` command with this process's arguments.
pub fn run() -> ExitCode {
    std::panic::set_hook(Box::new(|panic| {
        output::error(&anyhow::anyhow!("an internal error, which is worth reporting: {panic}"));
        std::process::exit(FAILED.into());
    }));
    let machine = Machine::current();
    let outcome = match hook::Args::recognise() {
        Some(args) => hook::run(args, &machine),
        None => parse().and_then(|cli| cli.command.run(&machine)),
    };
    outcome.unwrap_or_else(|error| {
        output::error(&error);
        FAILED.into()
    })
}

fn parse() -> Result<Cli> {
    Cli::try_parse().map_err(|error| {
        let is_check = std::env::args_os().nth(1).is_some_and(|word| word == "check");
        match error.get(ContextKind::InvalidArg) {
            Some(option) if is_check && error.kind() == ErrorKind::UnknownArgument => anyhow::anyhow!(
                "`{option}` is no option of `sekisho check`. Put the command in quotes: sekisho check 'rm -rf notes'"
            ),
            _ => error.exit(),
        }
    })
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_arguments_are_consistent() {
        super::Cli::command().debug_assert();
    }
}
