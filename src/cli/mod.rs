//! The command line: one file for each job.

mod agents;
mod cautions;
mod check;
mod completions;
mod decision;
mod diff;
mod doctor;
mod history;
mod hook;
mod init;
mod install;
mod log;
mod offers;
mod output;
mod pending;
mod permit;
mod progress;
mod project;
mod replay;
mod restore;
mod rules;
mod test;
mod trust;
mod undo;
mod uninstall;

use std::process::ExitCode;

use anyhow::Result;
use clap::error::{ContextKind, ErrorKind};
use clap::{Parser, Subcommand};

use crate::plumbing::{Machine, system};
use crate::policy::Policy;
use crate::settle;
use crate::store::{Pause, Store};

/// The exit code of a command that could not do its job. Hosts read it as a refusal.
const FAILED: u8 = 2;

/// Enough for the deepest code that is followed, and less than systems give by default.
const STACK: usize = 7 << 20;

const EXAMPLES: &str = "\
Examples:
  sekisho install                      Register the guard with your agents
  sekisho check 'git push --force'     See the verdict on a command, and why
  sekisho history                      See what each prompt has changed
  sekisho undo                         Take back the latest one
  sekisho restore                      Bring back files that a call destroyed
  sekisho replay                       See what it would have stopped in your past sessions
  sekisho pending                      See what waits for your approval
  sekisho approve req-001-r0           Let that call run, once
  sekisho permit --last                Stop being asked about the last command
  sekisho log --summary                See which commands interrupt most

With a hook payload piped in and no arguments, sekisho runs as `sekisho hook`.";

/// A guard that coding agents run before every tool call.
#[derive(Parser)]
#[command(name = "sekisho", version, after_help = EXAMPLES, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Each one's help is the doc comment on its arguments.
#[derive(Subcommand)]
enum Command {
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Agents(agents::Args),
    Check(check::Args),
    Rules(rules::Args),
    Init(init::Args),
    Trust(trust::Args),
    Permit(permit::Args),
    Test(test::Args),
    History(history::Args),
    Undo(undo::Undo),
    Redo(undo::Redo),
    Restore(restore::Args),
    Pending(pending::Args),
    Approve(decision::Approve),
    Revise(decision::Revise),
    Reject(decision::Reject),
    Log(log::Args),
    Replay(replay::Args),
    Hook(hook::Args),
    Completions(completions::Args),
}

impl Command {
    fn run(self, machine: &Machine) -> Result<ExitCode> {
        match self {
            Self::Install(args) => install::run(args, machine),
            Self::Uninstall(args) => uninstall::run(args, machine),
            Self::Doctor(args) => doctor::run(args, machine),
            Self::Agents(args) => agents::run(args, machine),
            Self::Check(args) => check::run(args, machine),
            Self::Rules(args) => rules::run(args, machine),
            Self::Init(args) => init::run(args, machine),
            Self::Trust(args) => trust::run(args, machine),
            Self::Permit(args) => permit::run(args, machine),
            Self::Test(args) => test::run(args, machine),
            Self::History(args) => history::run(args, machine),
            Self::Undo(args) => undo::undo(args, machine),
            Self::Redo(args) => undo::redo(args, machine),
            Self::Restore(args) => restore::run(args, machine),
            Self::Pending(args) => pending::run(args, machine),
            Self::Approve(args) => decision::approve(args, machine),
            Self::Revise(args) => decision::revise(args, machine),
            Self::Reject(args) => decision::reject(args, machine),
            Self::Log(args) => log::run(args, machine),
            Self::Replay(args) => replay::run(args, machine),
            Self::Hook(args) => hook::run(args, machine),
            Self::Completions(args) => completions::run(args, machine),
        }
    }
}

/// Runs the `sekisho` command with this process's arguments.
pub fn run() -> ExitCode {
    // A host takes a hook that a signal has ended for one that had nothing to say.
    system::survive_limit_on_files();
    if system::limit_on_stack().is_none_or(|size| size >= STACK as u64) {
        return start();
    }
    let roomy = std::thread::Builder::new().stack_size(STACK).spawn(start);
    roomy.ok().and_then(|thread| thread.join().ok()).unwrap_or(FAILED.into())
}

fn start() -> ExitCode {
    std::panic::set_hook(Box::new(|panic| {
        output::error(&anyhow::anyhow!("an internal error, which is worth reporting: {panic}"));
        std::process::exit(FAILED.into());
    }));
    let machine = Machine::current();
    let outcome = match hook::Args::recognise() {
        Some(args) => hook::run(args, &machine),
        None => parse().and_then(|cli| {
            // Without this, the copies of a person who has stopped using agents would never expire.
            let may_tidy =
                !matches!(cli.command, Command::Hook(_) | Command::Uninstall(_) | Command::Completions(_));
            let outcome = cli.command.run(&machine);
            if may_tidy && Store::new(&machine).exists() {
                let here = std::env::current_dir().ok();
                settle::tidy(&Policy::load(&machine, here.as_deref()), Pause::Idle, &machine);
            }
            outcome
        }),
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
