//! The command line: one file per subcommand.

use std::process::ExitCode;

/// Runs the `sekisho` command with this process's arguments.
pub fn run() -> ExitCode {
    ExitCode::from(2)
}
