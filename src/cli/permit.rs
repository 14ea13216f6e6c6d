//! `sekisho permit`: a pass rule for this person, made without editing a policy.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{cautions, output};
use crate::log;
use crate::plumbing::{Machine, text, time::Time};
use crate::policy::{self, Permit, Permits, Permitted, Policy, project_name};
use crate::vocabulary::{Remedy, Verdict};

/// Stop being asked about one command in this project
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("job").required(true).args(["command", "last", "list", "revoke"]),
    after_help = "\
Examples:
  sekisho permit 'docker compose down -v'
  sekisho permit --last --for 30m
  sekisho permit --lifts secret.read 'cat .env.local'
  sekisho permit --list
  sekisho permit --revoke 1"
)]
pub struct Args {
    /// One simple command in quotes, in which `*` stands for any text
    command: Vec<String>,
    /// Permit whatever the latest call in this project was stopped for
    #[arg(long)]
    last: bool,
    /// Only for this long, such as 30m or 7d
    #[arg(long = "for", value_name = "SPAN", value_parser = humantime::parse_duration, conflicts_with_all = ["list", "revoke"])]
    span: Option<Duration>,
    /// In every project
    #[arg(long, conflicts_with_all = ["list", "revoke"])]
    everywhere: bool,
    /// Allow the command even if this rule denies it
    #[arg(long, value_name = "RULE", conflicts_with_all = ["list", "revoke"])]
    lifts: Vec<String>,
    /// Show the permits of all projects
    #[arg(long)]
    list: bool,
    /// Take one back, by its id or its command
    #[arg(long, value_name = "ID")]
    revoke: Option<String>,
    /// Print the permits as a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let policy = Policy::load(machine, Some(&std::env::current_dir()?));
    let permits = match &args.revoke {
        Some(which) => revoke(which, &project_name(policy.project()), machine)?,
        None if args.list => Permits::read(machine)?.permits,
        None => make(&args, policy, machine)?,
    };
    if args.json {
        output::json(&permits)?;
    } else if permits.is_empty() {
        output::line("There are no permits.");
    } else if args.list {
        output::table(["ID", "PASSES", "IN", "UNTIL"], permits.iter().map(cells))?;
    } else {
        for [id, what, place, until] in permits.iter().map(cells) {
            let message = if args.revoke.is_some() {
                format!("Revoked {what} in {place}.")
            } else {
                format!(
                    "Permitted {what} in {place} until {until}. To take it back: sekisho permit --revoke {id}"
                )
            };
            output::line(text::line(&message, usize::MAX));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// A permit's id, what it lets pass, where, and until when.
fn cells(permit: &Permit) -> [String; 4] {
    let mut what = match &permit.what {
        Permitted::Command(command) => format!("`{command}`"),
        Permitted::Branch(name) => format!("plain pushes to {name}"),
    };
    if !permit.lifts.is_empty() {
        what += &format!(" (overriding {})", permit.lifts.join(", "));
    }
    [
        permit.id.to_string(),
        what,
        permit.project.clone().unwrap_or_else(|| "every project".into()),
        permit.until.map_or("you revoke it".into(), String::from),
    ]
}

fn revoke(which: &str, here: &str, machine: &Machine) -> Result<Vec<Permit>> {
    let is_meant = |permit: &mut Permit| {
        let (Permitted::Command(text) | Permitted::Branch(text)) = &permit.what;
        permit.id.to_string() == which
            || (text == which && permit.project.as_ref().is_none_or(|it| it == here))
    };
    Permits::update(machine, |stored| {
        let revoked = Vec::from_iter(stored.permits.extract_if(.., is_meant));
        ensure!(!revoked.is_empty(), "there is no permit `{which}`; `sekisho permit --list` shows them");
        Ok(revoked)
    })
}

fn make(args: &Args, mut policy: Policy, machine: &Machine) -> Result<Vec<Permit>> {
    for id in &args.lifts {
        policy::check_lift(id, policy.user_rules()).map_err(|mistake| anyhow!(mistake))?;
    }
    let here = project_name(policy.project());
    let wanted = match args.command.as_slice() {
        [] => last(&here, &args.lifts, machine)?,
        [whole] => vec![Permitted::Command(whole.clone())],
        words => vec![Permitted::Command(shell_words::join(words))],
    };
    let project = (!args.everywhere).then_some(here);
    let until = args.span.map(|it| Time::now().plus(it));
    let permit = |what| Permit { id: 0, what, lifts: args.lifts.clone(), project: project.clone(), until };
    let mut permits = Vec::from_iter(wanted.into_iter().map(permit));
    for permit in &permits {
        permit.file()?;
        if let Permitted::Command(command) = &permit.what
            && args.lifts.is_empty()
            && !args.last
            && cautions::always_passes(command, &policy, machine)
        {
            output::warning(format!(
                "`{command}` passes already, so this permit changes nothing. If a read-only agent is refused it, add \
                 `checks = true` or a `run` list under that agent's [agents.NAME] in the policy"
            ));
        }
        policy.add_permit(permit);
        let Permitted::Command(command) = &permit.what else { continue };
        let Some(finding) = cautions::findings(command, &policy, machine).into_iter().next() else {
            continue;
        };
        let advice = match finding.level {
            Verdict::Deny if finding.overridable => {
                format!("To allow it anyway, add --lifts {}", finding.rule)
            }
            _ => "No permit can allow that here".into(),
        };
        let message = format!("{} [{}]. {advice}.", finding.reason, finding.rule);
        // A pattern with a `*` is still of use, since other commands that it matches may pass.
        ensure!(command.contains('*'), message);
        output::warning(message);
    }
    Permits::update(machine, |stored| {
        for permit in &mut permits {
            stored.last_id = stored.last_id.saturating_add(1);
            permit.id = stored.last_id;
            stored.permits.retain(|old| (&old.what, &old.project) != (&permit.what, &permit.project));
            stored.permits.push(permit.clone());
        }
        Ok(permits)
    })
}

/// What would let the latest stopped call of this project pass.
fn last(here: &str, lifted: &[String], machine: &Machine) -> Result<Vec<Permitted>> {
    let is_here = |start: &String| {
        policy::project_file(machine, start.as_ref()).parent().is_some_and(|root| project_name(root) == here)
    };
    let (entries, _) = log::read(machine)?;
    let entry =
        entries.into_iter().rev().find(|it| it.verdict.stops() && it.project.as_ref().is_some_and(is_here));
    let entry = entry.context("no call has been stopped in this project")?;
    let call = format!("the last call, `{}`,", entry.call.unwrap_or_default());
    let mut wanted = Vec::new();
    for remedy in entry.remedies {
        if let Some(line) = remedy.line_for_agent() {
            bail!(
                "{call} was a read-only agent's, so a permit would change nothing. Add {line} in your policy"
            );
        }
        wanted.push(match remedy {
            Remedy::Pass { lifts: Some(id), .. } if lifted.is_empty() => {
                bail!("{call} was denied. To allow it anyway, add --lifts {id}")
            }
            Remedy::Pass { command, .. } => Permitted::Command(command),
            Remedy::Push { branch } => Permitted::Branch(branch),
            _ => bail!("{call} cannot be allowed by a permit. Run `sekisho log --summary` for the lines to add to your policy"),
        });
    }
    wanted.dedup();
    ensure!(
        !wanted.is_empty(),
        "{call} was stopped by {}, and no permit can allow only that command. See `sekisho log --summary`",
        entry.rules.join(" and ")
    );
    Ok(wanted)
}
