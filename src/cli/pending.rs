//! `sekisho pending`, and how a request is shown to people and to programs.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::output::{self, BAD, BOLD, CAUTION, DIM, GOOD, paint};
use crate::approval::{Request, Status, Store};
use crate::host::resume_command;
use crate::plumbing::{Machine, text, time::Time};

/// How many lines of a call the list shows.
const LISTED_LINES: usize = 12;

/// Show the calls that wait for a person's decision
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sekisho pending                         What waits
  sekisho pending req-001                 Every round of one item, in full
  sekisho pending --check --session ID    Exit with 1 while that session waits")]
pub struct Args {
    /// Show all rounds of this item in full, such as req-001
    id: Option<String>,
    /// Also show what was decided, and denied calls that can be overridden
    #[arg(long)]
    all: bool,
    /// Only the requests of this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Exit with 1 if a request waits
    #[arg(long)]
    check: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let store = Store::new(machine);
    let (ledger, now) = (store.read()?, store.now);
    let mut requests = match &args.id {
        Some(id) => ledger.history(id)?,
        None => ledger.requests.iter().collect(),
    };
    requests.retain(|request| args.session.is_none() || request.subject.session == args.session);
    let count = |status| requests.iter().filter(|request| request.status(now) == status).count();
    let (waiting, denied) = (count(Status::Waiting), count(Status::Denied));
    let everything = args.all || args.id.is_some();
    requests.retain(|request| everything || request.status(now) == Status::Waiting);

    if args.json {
        output::json(&requests.iter().map(|request| view(request, now)).collect::<Vec<_>>())?;
    } else {
        for request in &requests {
            show(request, now, if args.id.is_some() { usize::MAX } else { LISTED_LINES });
            output::line("");
        }
        match requests.iter().rfind(|request| request.status(now) == Status::Waiting) {
            Some(request) => output::line(format!("Decide with {}.", request.commands())),
            None => output::line("Nothing waits for a decision."),
        }
        if denied > 0 && !everything {
            output::line(format!(
                "Denied calls that can be overridden: {denied}. See `sekisho pending --all`."
            ));
        }
    }
    Ok(u8::from(args.check && waiting > 0).into())
}

pub fn view(request: &Request, now: Time) -> Value {
    let (subject, decision) = (&request.subject, request.decision.as_ref());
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
        "findings": subject.findings,
        "decided": decision.map(|decision| decision.at),
        "decided_by": decision.map(|decision| decision.by),
        "note": request.note(),
        "expires": request.expires(),
        "resume": resume_command(request),
    })
}

pub fn show(request: &Request, now: Time, most_lines: usize) {
    let (id, subject, status) = (request.id(), &request.subject, request.status(now));
    let style = match status {
        Status::Waiting | Status::Revised => CAUTION,
        Status::Approved | Status::Used => GOOD,
        Status::Denied | Status::Rejected | Status::Expired => BAD,
    };
    output::line(format!(
        "{}  {}  {}",
        paint(BOLD, &id),
        paint(style, status),
        paint(DIM, request.filed.ago(now))
    ));
    let field = |label: &str, value: &str| {
        for (index, line) in value.lines().enumerate() {
            let label = paint(DIM, format!("{:<7}", if index == 0 { label } else { "|" }));
            if index == most_lines {
                let more = value.lines().count() - index;
                return output::line(format!(
                    "  {label}… {more} more lines: `sekisho pending {id}` shows them"
                ));
            }
            output::line(format!("  {label}{}", text::line(line, usize::MAX)));
        }
    };
    let session = subject.session.as_ref().map(|session| format!(", in session {session}"));
    field("Who", &format!("{}{}", subject.actor, session.unwrap_or_default()));
    field("Where", subject.cwd.as_deref().unwrap_or_default());
    field("What", &subject.call);
    field("With", subject.detail.as_deref().unwrap_or_default());
    for ground in &subject.findings {
        field("Why", &format!("{} [{}]", ground.reason, ground.rule));
    }
    field("Note", request.note().unwrap_or_default());
    if let (Status::Approved, Some(until)) = (status, request.expires()) {
        field("Until", &until.to_string());
    }
}
