//! Tells other programs of a request.

use std::io::{self, Seek, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::approval::Request;
use crate::host::resume_command;
use crate::plumbing::{Machine, system, time::Time};

/// Starts the person's command and leaves it to itself. Its input is a file, which never fills up as a pipe
/// does, and it holds none of the hook's own streams, whose end the host waits for.
pub fn notify(command: &str, request: &Request, machine: &Machine) -> io::Result<()> {
    let mut input = tempfile::tempfile_in(machine.state())?;
    input.write_all(format!("{}\n", view(request, request.filed)).as_bytes())?;
    input.rewind()?;
    let mut shell = system::shell(command);
    // In the project, a relative name could mean a program that the agent wrote.
    system::detach(&mut shell).current_dir(&machine.home);
    shell.stdin(input).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
}

/// The JSON form of a request.
pub fn view(request: &Request, now: Time) -> Value {
    let subject = &request.subject;
    let decision = request.decision.as_ref();
    json!({
        "id": request.id(),
        "item": request.item_id(),
        "round": request.round,
        "status": request.status(now).to_string(),
        "filed": request.filed,
        "host": subject.host,
        "session": subject.session,
        "project": subject.project,
        "cwd": subject.cwd,
        "actor": subject.actor,
        "agent_id": subject.agent_id,
        "call": subject.call,
        "detail": subject.detail,
        "change": request.change,
        "stake": subject.stake.as_ref().map_or(&[][..], |stake| &stake.lists),
        "copied": subject.stake.as_ref().and_then(|stake| stake.is_copied),
        "findings": subject.findings,
        "decided": decision.map(|decision| decision.at),
        "decided_by": decision.map(|decision| decision.by),
        "note": request.note(),
        "expires": request.expires(),
        "resume": resume_command(request),
    })
}
