//! `sekisho replay`: what a policy would have stopped in past sessions.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::offers::{self, Offer, StoppedCall};
use super::output;
use crate::copies;
use crate::guard::TracedCall;
use crate::host::Incoming;
use crate::host::transcript::{self, Past};
use crate::log::{remedies, without_secrets};
use crate::plumbing::{Machine, sort, sort_by_key, text, time::Time};
use crate::policy::Policy;
use crate::vocabulary::{Remedy, Verdict};

/// Show what the policy would have stopped in past Claude Code sessions
#[derive(clap::Args)]
#[command(after_help = "\
No past call is run and no state changes. Calls are judged against today's disk, not the one they met.

Examples:
  sekisho replay --since 30d
  sekisho replay --policy trial.toml --rule 'loss.*'")]
pub struct Args {
    /// Transcripts, or folders of them [default: all of Claude Code's]
    paths: Vec<PathBuf>,
    /// Try this file in place of your own policy
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Only calls since then: 7d, 2026-03-01 or 2026-03-01T14:00:00Z
    #[arg(long, value_name = "WHEN", value_parser = Time::named)]
    since: Option<Time>,
    /// List each call that this rule would stop; `*` stands for any text
    #[arg(long, value_name = "ID")]
    rule: Option<String>,
    /// Print the counts and every stopped call as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    transcripts: usize,
    calls: usize,
    /// Calls whose folder is gone, so that nothing could be proved harmless there.
    without_folder: usize,
    unreadable: usize,
    stopped: Vec<Stop>,
}

#[derive(Serialize)]
struct Stop {
    time: Option<Time>,
    session: Option<String>,
    actor: String,
    call: String,
    piece: String,
    /// The most telling first.
    rules: Vec<String>,
    verdict: Verdict,
    /// The hook would have passed it if the agent had made that work itself.
    may_be_own_work: bool,
    #[serde(skip)]
    remedies: Vec<Remedy>,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    // A mistake in the policy under trial is an error even if there is nothing to judge.
    policy(&args, None, machine)?;
    let usual = transcript::folder(machine);
    let roots =
        if args.paths.is_empty() && usual.exists() { std::slice::from_ref(&usual) } else { &args.paths };
    let files = roots.iter().map(|root| transcript::find(root)).collect::<Result<Vec<_>>>()?.concat();
    let place = roots.first().unwrap_or(&usual).display();
    ensure!(!files.is_empty(), "there are no transcripts (*.jsonl) in {place}");

    let mut report = replay(&args, &files, machine);
    sort_by_key(&mut report.stopped, |stop| stop.time);
    super::log::warn_of_misspelling(args.rule.as_deref(), report.stopped.iter().flat_map(|stop| &stop.rules));
    if let Some(pattern) = &args.rule {
        report.stopped.retain(|stop| stop.rules.iter().any(|rule| super::log::names_rule(pattern, rule)));
    }
    if args.json {
        let mut json = serde_json::to_value(&report)?;
        json["offers"] = serde_json::to_value(report.offers())?;
        output::json(&json)?
    } else {
        show(&report, args.rule.is_some(), machine)?
    }
    Ok(ExitCode::SUCCESS)
}

fn policy(args: &Args, start: Option<&std::path::Path>, machine: &Machine) -> Result<Policy> {
    match &args.policy {
        Some(file) => Policy::trial(machine, start, file),
        None => Ok(Policy::load(machine, start)),
    }
}

fn replay(args: &Args, files: &[PathBuf], machine: &Machine) -> Report {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} transcripts, {msg} calls");
    let bar = ProgressBar::new(files.len() as u64).with_finish(ProgressFinish::AndClear).with_message("0");
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let mut report = Report::default();
    let mut policies = HashMap::new();
    let mut seen = HashSet::new();
    let mut warnings = Vec::new();
    for file in files {
        let read = transcript::read(file, machine, |past| {
            let Past::Call(incoming, time) = past else { return report.unreadable += 1 };
            // A forked session's transcript repeats the calls that came before the fork.
            let is_repeat = incoming.session.call_id.clone().is_some_and(|id| !seen.insert((id, time)));
            if is_repeat || time < args.since {
                return;
            }
            let start = &incoming.session.start;
            let policy = policies.entry(start.clone()).or_insert_with(|| {
                let loaded = policy(args, start.as_deref(), machine).map_err(|error| format!("{error:#}"));
                warnings.extend(
                    loaded.as_ref().map_or_else(|error| vec![error.clone()], |it| it.problems.clone()),
                );
                loaded
            });
            match policy {
                Ok(policy) => report.add(&incoming, time, policy, machine),
                Err(_) => report.unreadable += 1,
            }
            bar.set_message(report.calls.to_string());
        });
        report.transcripts += usize::from(read.is_ok());
        warnings.extend(read.err().map(|error| format!("{error:#}")));
        bar.inc(1);
    }
    drop(bar);
    sort(&mut warnings);
    warnings.dedup();
    warnings.iter().for_each(output::warning);
    report
}

impl Report {
    fn offers(&self) -> Vec<Offer<'_>> {
        offers::tally(self.stopped.iter().filter_map(|stop| {
            let piece = if stop.piece.is_empty() { &stop.call } else { &stop.piece };
            Some(StoppedCall {
                rule: stop.rules.first()?,
                piece,
                remedies: &stop.remedies,
                is_approved: false,
            })
        }))
    }

    fn add(&mut self, incoming: &Incoming, time: Option<Time>, policy: &Policy, machine: &Machine) {
        let traced = TracedCall::new(incoming, policy, machine);
        let (judgement, cases) = traced.judge();
        let judgement = copies::foresee(judgement, &cases);
        let secrets = &cases.strictest.secrets;
        self.calls += 1;
        self.without_folder += usize::from(!incoming.call.cwd.as_ref().is_some_and(|cwd| cwd.is_dir()));
        if let Some(first) = judgement.findings.first() {
            self.stopped.push(Stop {
                time,
                session: incoming.session.id.clone(),
                actor: incoming.actor.to_string(),
                call: without_secrets(&incoming.call.summary(), secrets),
                piece: without_secrets(&first.piece, secrets),
                rules: judgement.rules().into_iter().map(Into::into).collect(),
                verdict: judgement.verdict,
                may_be_own_work: copies::may_be_own_work(&judgement),
                remedies: remedies(&judgement),
            });
        }
    }
}

fn show(report: &Report, each_call: bool, machine: &Machine) -> Result<()> {
    let Report { transcripts, calls, without_folder, unreadable, stopped } = report;
    let denied = stopped.iter().filter(|stop| stop.verdict == Verdict::Deny).count();
    output::line(format!(
        "Of {} in {}, {} ({:.1}%) would be stopped{}: {} asked, {denied} denied.\n",
        output::count(*calls, "call"),
        output::count(*transcripts, "transcript"),
        stopped.len(),
        100.0 * stopped.len() as f64 / (*calls).max(1) as f64,
        if each_call { " by that rule" } else { "" },
        stopped.len() - denied,
    ));
    if each_call && !stopped.is_empty() {
        let row = |stop: &Stop| {
            let time = stop.time.map(String::from).unwrap_or_default();
            [time, stop.verdict.to_string(), stop.actor.clone(), stop.rules.join(" "), stop.call.clone()]
        };
        output::table(["TIME", "VERDICT", "AGENT", "RULES", "CALL"], stopped.iter().map(row))?;
        output::line("");
    } else if !stopped.is_empty() {
        let mut groups: BTreeMap<_, Vec<&Stop>> = BTreeMap::new();
        for stop in stopped {
            groups.entry((stop.rules.first(), &stop.actor, stop.verdict)).or_default().push(stop);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        sort_by_key(&mut groups, |(_, stops)| std::cmp::Reverse(stops.len()));
        let rows = groups.into_iter().map(|((rule, actor, verdict), stops)| {
            let latest =
                stops.last().map(|stop| if stop.piece.is_empty() { &stop.call } else { &stop.piece });
            let latest = text::line(latest.map_or("", String::as_str), 60);
            [
                stops.len().to_string(),
                rule.cloned().unwrap_or_default(),
                verdict.to_string(),
                actor.clone(),
                latest,
            ]
        });
        output::table(["CALLS", "RULE", "VERDICT", "AGENT", "LATEST"], rows)?;
        output::line("\n`sekisho replay --rule ID` lists a rule's calls.\n");
    }
    if !stopped.is_empty() {
        offers::show(&report.offers(), machine);
    }
    output::line("Calls were judged against today's disk, which may differ from the one they met.");
    let own = stopped.iter().filter(|stop| stop.may_be_own_work).count();
    if own > 0 {
        let calls = output::count(own, "call");
        output::line(format!(
            "The hook passes {calls} of those if the agent made that work itself, which a transcript does not prove."
        ));
    }
    if *without_folder > 0 {
        let calls = output::count(*without_folder, "call");
        output::line(format!("The folder of {calls} is gone, and what cannot be proved harmless asks."));
    }
    if *unreadable > 0 {
        output::line(format!("Left out as unreadable: {}.", output::count(*unreadable, "record")));
    }
    Ok(())
}
