//! `sekisho pending`, and how a request is shown to people and to programs.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::output::{self, BAD, BOLD, CAUTION, DIM, GOOD, paint};
use crate::approval::{Ledger, LedgerFile, Request, Status};
use crate::host::resume_command;
use crate::plumbing::{Machine, text, time::Time};
use crate::policy::Policy;
use crate::secrets::Secrets;
use crate::settle::{Site, view, without_secrets};
use crate::store::{SessionKey, Store};
use crate::vocabulary::Actor;

/// How many lines of a call the list shows.
const LISTED_LINES: usize = 12;

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Show the calls that wait for a person's decision
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sekisho pending                         What waits
  sekisho pending req-001                 Every round of one item, in full
  sekisho pending --check --session ID    Exit with 1 while that session waits
  sekisho pending --wait 2h --session ID  Return once its requests are decided")]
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
    /// Wait until no request waits, or exit with 1 after this long [default: 1h]
    #[arg(long, value_name = "SPAN", num_args = 0..=1, default_missing_value = "1h")]
    wait: Option<humantime::Duration>,
    /// Print only the command that resumes the session, if a decision is ready for it
    #[arg(long, requires = "session", conflicts_with_all = ["json", "all", "id"])]
    resume: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

impl Args {
    fn select<'l>(&self, ledger: &'l Ledger) -> Result<Vec<&'l Request>> {
        let mut requests = match &self.id {
            Some(id) => ledger.history(id)?,
            None => ledger.requests.iter().collect(),
        };
        requests.retain(|request| self.session.is_none() || request.subject.session == self.session);
        Ok(requests)
    }

    /// The ledger as it is once nothing waits or the time is up, and that moment.
    fn wait(&self, machine: &Machine) -> Result<(Ledger, Time)> {
        let start = Instant::now();
        let mut last_announced = None;
        loop {
            let file = LedgerFile::new(machine);
            let ledger = file.read()?;
            let waiting =
                self.select(&ledger)?.into_iter().rfind(|it| it.status(file.now) == Status::Waiting);
            let Some(request) = waiting.filter(|_| self.wait.is_some_and(|span| start.elapsed() < *span))
            else {
                return Ok((ledger, file.now));
            };
            if last_announced.replace(request.id()) != Some(request.id()) {
                let call = text::line(&request.subject.call, 100);
                output::warning(format!("waiting for a decision on `{call}`: {}", request.commands()));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let (mut ledger, now) = args.wait(machine)?;
    hide_secrets(&mut ledger, machine);
    let mut requests = args.select(&ledger)?;
    let count = |status| requests.iter().filter(|request| request.status(now) == status).count();
    let waiting = count(Status::Waiting);
    let denied = count(Status::Denied);
    let code = u8::from((args.check || args.wait.is_some()) && waiting > 0).into();
    if args.resume {
        let latest = requests.iter().rev().find_map(|request| Some((request, resume_command(request)?)));
        if let Some((_, command)) = latest.filter(|(request, _)| waiting == 0 && request.holds_up_run(now)) {
            output::line(command);
        }
        return Ok(code);
    }
    let shows_all = args.all || args.id.is_some();
    requests.retain(|request| shows_all || request.status(now) == Status::Waiting);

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
        if denied > 0 && !shows_all {
            output::line(format!(
                "Denied calls that can be overridden: {denied}. See `sekisho pending --all`."
            ));
        }
    }
    Ok(code)
}

/// A value may have become a secret since its request was filed.
fn hide_secrets(ledger: &mut Ledger, machine: &Machine) {
    let here = std::env::current_dir().ok();
    let site = Site {
        machine,
        policy: &Policy::load(machine, here.as_deref()),
        store: &Store::new(machine),
        session: SessionKey::default(),
        actor: &Actor::default(),
        cwd: here.as_deref(),
        start: here.as_deref(),
        is_patient: false,
    };
    site.record(|recorder| {
        let secrets = Secrets::new(*recorder.worth);
        for request in &mut ledger.requests {
            request.subject = without_secrets(std::mem::take(&mut request.subject), &secrets);
            request.change = request.change.as_deref().map(|change| secrets.redact(change));
        }
    });
}

pub fn show(request: &Request, now: Time, most_lines: usize) {
    let id = request.id();
    let subject = &request.subject;
    let status = request.status(now);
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
    field("Change", request.change.as_deref().unwrap_or_default());
    let stake = subject.stake.as_ref().map(|stake| stake.lines(most_lines / 2));
    field("Stake", &stake.unwrap_or_default().join("\n"));
    for ground in &subject.findings {
        field("Why", &format!("{} [{}]", ground.reason, ground.rule));
    }
    field("Note", request.note().unwrap_or_default());
    if status == Status::Approved
        && let Some(until) = request.expires()
    {
        field("Until", &until.to_string());
    }
}
