//! `sekisho rules`: the rules in force, and what each one means.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::check::Caller;
use super::output::{self, BOLD, paint, verdict_style};
use crate::catalogue;
use crate::plumbing::{Machine, text};
use crate::policy::{Grade, Level, Limit, PassesWithCopy, Policy};
use crate::vocabulary::Verdict;

/// List the rules with their levels, or explain one
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sekisho rules\n  sekisho rules loss.git-discard\n  sekisho rules secret"
)]
pub struct Args {
    /// A rule or a group
    id: Option<String>,
    #[command(flatten)]
    caller: Caller,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    level: Grade,
    default: Grade,
    covers: &'a str,
    instead: &'a str,
    agent: Option<&'a str>,
    stops: Vec<&'a str>,
    passes: Vec<&'a str>,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let policy = Policy::load(machine, std::env::current_dir().ok().as_deref());
    policy.warnings().for_each(output::warning);
    let incoming = args.caller.makes("true", machine)?;
    let profile = policy.profile(&incoming.actor);
    let limits = profile.limits(incoming.charter(machine).read_only);
    let lines = |examples: &'static str| examples.lines().map(str::trim).collect();
    let grade = |level: Level| match Limit::bind(&limits, level.verdict) {
        Verdict::Ask if level.passes_with_copy == PassesWithCopy::Always => Grade::Keep,
        verdict => verdict.into(),
    };
    let built_in = catalogue::all().map(|rule| Row {
        id: rule.id,
        level: grade(profile.level(rule.id, rule.level)),
        default: rule.level.into(),
        covers: rule.covers,
        instead: rule.instead,
        agent: rule.agent,
        stops: lines(rule.stops),
        passes: lines(rule.passes),
    });
    let users = policy.user_rules().map(|rule| Row {
        id: &rule.id.value,
        level: profile.level(&rule.id.value, rule.level).verdict.into(),
        default: rule.level.into(),
        covers: rule.reason.as_deref().unwrap_or("A rule of your policy."),
        instead: rule.instead.as_deref().unwrap_or_default(),
        agent: None,
        stops: rule.matches.iter().map(String::as_str).collect(),
        passes: rule.no_match.iter().map(String::as_str).collect(),
    });
    let mut rows: Vec<Row> = built_in.chain(users).collect();
    if let Some(id) = &args.id {
        let hint = text::suggestion(id, rows.iter().map(|row| row.id));
        rows.retain(|row| row.id == id || row.id.split('.').next() == Some(id.trim_end_matches(".*")));
        ensure!(
            !rows.is_empty(),
            "there is no rule `{id}`{}",
            if hint.is_empty() { "; `sekisho rules` lists them" } else { &hint }
        );
    }
    match args {
        Args { json: true, .. } => output::json(&rows)?,
        Args { id: None, .. } => output::table(
            ["RULE", "LEVEL", "COVERS"],
            rows.iter().map(|row| [row.id.into(), row.level.to_string(), row.covers.into()]),
        )?,
        _ => rows.iter().for_each(explain),
    }
    Ok(ExitCode::SUCCESS)
}

fn explain(row: &Row) {
    let plain = |text| text::line(text, 400);
    let changed =
        if row.level == row.default { String::new() } else { format!(" (the default is {})", row.default) };
    output::line(format!(
        "{}: {}{changed}\n  {}",
        paint(BOLD, plain(row.id)),
        paint(verdict_style(row.level.verdict()), row.level),
        plain(row.covers)
    ));
    if !row.instead.is_empty() {
        output::line(format!("  Instead: {}", plain(row.instead)));
    }
    let by = row.agent.map_or(String::new(), |agent| format!(", from {agent}"));
    for (title, examples) in [("Matches", &row.stops), ("Does not match", &row.passes)]
        .into_iter()
        .filter(|(_, examples)| !examples.is_empty())
    {
        output::line(format!("  {title}{by}:"));
        examples.iter().for_each(|example| output::line(format!("    {}", plain(example))));
    }
    output::line("");
}
