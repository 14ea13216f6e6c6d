//! `sekisho log`: what was stopped, allowed or approved.

use std::process::ExitCode;

use anyhow::Result;

use super::offers::{self, Offer, StoppedCall};
use super::output;
use crate::catalogue;
use crate::log::{self, Entry};
use crate::plumbing::{Machine, set_of, text, time::Time, wildcard};

/// How many entries the table shows unless told otherwise.
const SHOWN: usize = 50;

/// Show the calls that were stopped, allowed or approved, or that destroyed work
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sekisho log --since 2h
  sekisho log --agent subagent --verdict deny
  sekisho log --rule 'loss.*' --json
  sekisho log --summary")]
pub struct Args {
    /// Only calls by `main`, by any `subagent`, or by this type of agent
    #[arg(long, value_name = "TYPE")]
    agent: Option<String>,
    /// Only calls with this verdict, or this answer to the host
    #[arg(long, value_parser = ["allow", "ask", "defer", "deny", log::LOSS, log::LEAK])]
    verdict: Option<String>,
    /// Only calls that met this rule or group; `*` stands for any text
    #[arg(long, value_name = "ID")]
    rule: Option<String>,
    /// Only calls since then: 2h, 2026-03-01 or 2026-03-01T14:00:00Z
    #[arg(long, value_name = "WHEN", value_parser = Time::named)]
    since: Option<Time>,
    /// Only calls before then
    #[arg(long, value_name = "WHEN", value_parser = Time::named)]
    until: Option<Time>,
    /// Only the latest N [default: 50 in the table, otherwise all]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Count by command, each with the narrowest lines of policy that would quiet it
    #[arg(long)]
    summary: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let (all, damaged) = log::read(machine)?;
    if damaged > 0 {
        output::warning(format!("left out {} of the log", output::count(damaged, "damaged line")));
    }
    warn_of_misspelling(args.rule.as_deref(), all.iter().flat_map(|entry| &entry.rules));
    let matching: Vec<&Entry> = all.iter().filter(|entry| args.admits(entry)).collect();
    let limit = args.limit.unwrap_or(if args.json || args.summary { usize::MAX } else { SHOWN });
    let (earlier, entries) = matching.split_at(matching.len().saturating_sub(limit));
    match (args.summary, args.json) {
        (true, true) => output::json(&tally(entries))?,
        (false, true) => output::json(&entries)?,
        _ if all.is_empty() => output::line(
            "The log is empty: no call has been stopped, or has destroyed work.\nTo see what the agent has changed: sekisho history",
        ),
        _ if entries.is_empty() => output::line("No entry of the log matches."),
        (true, false) => offers::show(&tally(entries), machine),
        (false, false) => {
            output::table(
                ["TIME", "VERDICT", "AGENT", "RULES", "CALL"],
                entries.iter().map(|entry| row(entry)),
            )?;
            if !earlier.is_empty() {
                output::line(format!("\n{} more came earlier: raise --limit to see them.", earlier.len()));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Whether what a person typed names this rule: by its id, its group or a pattern.
pub fn names_rule(typed: &str, rule: &str) -> bool {
    wildcard(typed, rule) || rule.split_once('.').is_some_and(|(group, _)| group == typed)
}

/// `met` are the rules that calls have met, among which are users' own.
pub fn warn_of_misspelling<'a>(typed: Option<&str>, met: impl Iterator<Item = &'a String>) {
    let known = set_of(catalogue::all().map(|rule| rule.id).chain(met.map(String::as_str)));
    if let Some(typed) = typed.filter(|typed| !known.iter().any(|rule| names_rule(typed, rule))) {
        output::warning(format!(
            "`{typed}` is no built-in rule, and no call met it{}",
            text::suggestion(typed, known.into_iter())
        ));
    }
}

impl Args {
    fn admits(&self, entry: &Entry) -> bool {
        let mut names = entry.actor.iter().chain(&entry.agent_type);
        self.agent.as_ref().is_none_or(|typed| names.any(|name| wildcard(typed, name)))
            && self.verdict.as_ref().is_none_or(|it| *it == entry.answer || *it == entry.verdict.to_string())
            && self.rule.as_ref().is_none_or(|typed| entry.rules.iter().any(|rule| names_rule(typed, rule)))
            && self.since.is_none_or(|since| entry.time >= since)
            && self.until.is_none_or(|until| entry.time < until)
    }
}

fn row(entry: &Entry) -> [String; 5] {
    let mut verdict = entry.verdict.to_string();
    let call = if [log::LOSS, log::LEAK].contains(&&*entry.answer) { &entry.piece } else { &entry.call };
    if entry.answer != verdict {
        verdict = format!("{verdict} → {}", entry.answer);
    }
    let agent: Vec<&str> = entry.actor.iter().chain(&entry.agent_type).map(String::as_str).collect();
    [
        entry.time.to_string(),
        verdict,
        agent.join(" "),
        entry.rules.join(" "),
        call.clone().unwrap_or_default(),
    ]
}

fn tally<'a>(entries: &[&'a Entry]) -> Vec<Offer<'a>> {
    offers::tally(entries.iter().filter_map(|entry| {
        Some(StoppedCall {
            rule: entry.rules.first()?,
            piece: entry.piece.as_ref().or(entry.call.as_ref()).map_or("", String::as_str),
            remedies: &entry.remedies,
            is_approved: entry.answer == "allow",
        })
    }))
}
