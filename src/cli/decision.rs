//! What `approve`, `revise` and `reject` share.

use std::process::ExitCode;

use anyhow::Result;

use super::{output, pending};
use crate::approval::{Decider, Ruling, Status, Store};
use crate::host::resume_command;
use crate::plumbing::{Machine, text};

#[derive(clap::Args)]
pub struct Target {
    /// The request, with its round, such as req-001-r0
    id: String,
    /// Print the decided request as JSON
    #[arg(long)]
    json: bool,
}

pub fn decide(target: Target, ruling: Ruling, machine: &Machine) -> Result<ExitCode> {
    let store = Store::new(machine);
    let request =
        store.update(|ledger| ledger.decide(&target.id, ruling.clone(), Decider::Cli, store.now))??;
    if target.json {
        output::json(&pending::view(&request, store.now))?;
        return Ok(ExitCode::SUCCESS);
    }
    pending::show(&request, store.now, usize::MAX);
    output::line(match (resume_command(&request), request.status(store.now)) {
        (Some(command), _) => format!("\nResume the session with:\n  {}", text::line(&command, usize::MAX)),
        (None, Status::Approved) => {
            "\nTell the agent to make exactly that call again. It is allowed once.".into()
        }
        (None, _) => "\nThe agent is told at its next attempt.".into(),
    });
    Ok(ExitCode::SUCCESS)
}
