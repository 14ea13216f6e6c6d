//! `sekisho test`: holds a policy to its examples and to files of expected verdicts. It judges in a
//! project that does not exist, with that one policy, so every machine gets the same result.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::cautions;
use super::output::{self, BAD, GOOD, count, paint};
use crate::guard;
use crate::host::{Can, Event, Host, Incoming, Session, typed};
use crate::plumbing::{Machine, text};
use crate::policy::{self, File, Policy, UserRule};
use crate::vocabulary::{Judgement, Verdict};
use crate::workspace::NO_PROJECT;

/// Test a policy against its rules' examples and files of expected verdicts
#[derive(clap::Args)]
#[command(
    after_help = r#"A file holds one case on each line, with a "command", a "tool" and its "input", or a whole "payload":
  {"command": "make deploy-prod", "expect": "deny", "rule": "no-prod-deploy"}
  {"command": "git stash", "agent": "general-purpose", "expect": "stop"}

Exit code 0 means that all hold, 1 that some do not, and 2 that a file cannot be read.

Examples:
  sekisho test
  sekisho test --policy team.toml cases.jsonl"#
)]
pub struct Args {
    /// Files of cases, as JSON Lines
    files: Vec<PathBuf>,
    /// The policy to test [default: the project's .sekisho.toml; with neither that nor FILES, your own]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// One line of a file of cases. Other keys are ignored, so that a case can have notes.
#[derive(Deserialize)]
struct Case {
    command: Option<String>,
    tool: Option<String>,
    input: Option<Value>,
    payload: Option<Value>,
    #[serde(default)]
    host: Host,
    agent: Option<String>,
    expect: Expected,
    rule: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Expected {
    Allow,
    Pass,
    Ask,
    Deny,
    Stop,
}

#[derive(Serialize)]
struct Outcome {
    place: String,
    call: String,
    expected: String,
    got: String,
    holds: bool,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let (policies, files): (Vec<_>, Vec<_>) =
        args.files.into_iter().partition(|file| file.extension().is_some_and(|it| it == "toml"));
    ensure!(policies.len() + usize::from(args.policy.is_some()) <= 1, "name one policy at a time");
    let mut defaults = vec![policy::project_file(machine, &std::env::current_dir()?)];
    defaults.extend(files.is_empty().then(|| machine.user_policy()));
    let named = args.policy.or(policies.into_iter().next());
    let path = named.or_else(|| defaults.into_iter().find(|file| file.exists()));
    ensure!(path.is_some() || !files.is_empty(), "there is no policy to test; `sekisho init` writes one");
    let file = match &path {
        Some(path) => policy::read(path)?.0,
        None => File::default(),
    };
    let policy = Policy::of(file, &Machine::blank());

    let mut outcomes = Vec::new();
    for rule in policy.user_rules() {
        examples(rule, &policy, &mut outcomes)?;
    }
    for file in &files {
        cases(file, &policy, &mut outcomes)?;
    }
    let failures: Vec<&Outcome> = outcomes.iter().filter(|outcome| !outcome.holds).collect();
    let warnings = cautions::of_rules(&policy, &Machine::blank());
    if args.json {
        output::json(
            &json!({ "policy": path.map(|it| it.display().to_string()), "cases": outcomes.len(), "failures": failures, "warnings": warnings }),
        )?;
    } else {
        warnings.iter().for_each(output::warning);
        for Outcome { place, call, expected, got, .. } in &failures {
            let line = text::line(&format!("{place}: expected {expected}, got {got}"), 400);
            output::line(format!("{} {line}\n       {}", paint(BAD, "failed"), text::line(call, 200)));
        }
        let under =
            text::line(&path.map_or("the built-in rules".into(), |path| path.display().to_string()), 400);
        let tally = format!("{} of {} held", outcomes.len() - failures.len(), count(outcomes.len(), "case"));
        output::line(match outcomes.len() {
            0 => format!(
                "{under} is valid, but has no examples to test. Give a rule some with match = [\"…\"]."
            ),
            _ => format!("{} under {under}", paint(if failures.is_empty() { GOOD } else { BAD }, tally)),
        });
    }
    Ok(u8::from(!failures.is_empty()).into())
}

fn judge(incoming: &Incoming, policy: &Policy) -> (String, Judgement) {
    (incoming.call.summary(), guard::judge(incoming, policy, &Machine::blank()))
}

fn in_words(judgement: &Judgement) -> String {
    judgement.rules().iter().fold(judgement.verdict.to_string(), |words, rule| format!("{words} [{rule}]"))
}

fn examples(rule: &UserRule, policy: &Policy, outcomes: &mut Vec<Outcome>) -> Result<()> {
    let id = &rule.id.value;
    let agent = rule.agents.iter().flatten().next().map(|name| name.replace('*', "any"));
    for (example, wanted) in
        rule.matches.iter().map(|it| (it, true)).chain(rule.no_match.iter().map(|it| (it, false)))
    {
        let incoming =
            typed::call(Host::default(), example, agent.as_deref(), Session::default(), &Machine::blank());
        let (call, judgement) = judge(&incoming.with_context(|| format!("rule `{id}`"))?, policy);
        let does_match = match rule.level {
            Verdict::Allow => judgement.verdict == Verdict::Allow,
            Verdict::Pass => !judgement.verdict.stops(),
            _ => judgement.rules().contains(&id.as_str()),
        };
        let expected = if wanted { "a match" } else { "no match" }.into();
        outcomes.push(Outcome {
            place: format!("rule {id}"),
            call,
            expected,
            got: in_words(&judgement),
            holds: does_match == wanted,
        });
    }
    Ok(())
}

fn cases(file: &Path, policy: &Policy, outcomes: &mut Vec<Outcome>) -> Result<()> {
    let source = text::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let lines =
        source.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    let before = outcomes.len();
    for (line, number) in lines {
        let place = format!("{}:{number}", file.display());
        outcomes.push(case(line, place.clone(), policy).context(place)?);
    }
    ensure!(outcomes.len() > before, "{} holds no case", file.display());
    Ok(())
}

fn case(line: &str, place: String, policy: &Policy) -> Result<Outcome> {
    ensure!(line.starts_with('{'), "a file of cases is JSON Lines: one whole {{…}} object on each line");
    let case: Case = serde_json::from_str(line)?;
    let host = case.host;
    let machine = &Machine::blank();
    let agent = case.agent.as_deref().filter(|_| host.can(Can::NameCaller));
    let incoming = match (case.command, case.tool.zip(case.input), case.payload) {
        (Some(command), None, None) => typed::call(host, &command, agent, Session::default(), machine)?,
        (None, Some((tool, input)), None) => typed::with_input(host, &tool, &input, agent, machine)?,
        (None, None, Some(payload)) => {
            let host = host.sender(&payload, machine);
            ensure!(
                host.event(&payload) == Event::Question,
                "that payload is not for a tool call that is about to run, so it has no verdict"
            );
            host.read(&typed::detached(&payload, NO_PROJECT), machine)?
        }
        _ => bail!("a case needs just one of `command`, `tool` with `input`, and `payload`"),
    };
    let (call, judgement) = judge(&incoming, policy);
    let verdicts: &[Verdict] = match case.expect {
        Expected::Allow => &[Verdict::Allow],
        Expected::Pass => &[Verdict::Pass],
        Expected::Ask => &[Verdict::Ask],
        Expected::Deny => &[Verdict::Deny],
        Expected::Stop => &[Verdict::Ask, Verdict::Deny],
    };
    let holds = verdicts.contains(&judgement.verdict)
        && case.rule.as_deref().is_none_or(|rule| judgement.rules().contains(&rule));
    let verdicts: Vec<String> = verdicts.iter().map(Verdict::to_string).collect();
    let expected =
        format!("{}{}", verdicts.join(" or "), case.rule.map_or(String::new(), |rule| format!(" [{rule}]")));
    Ok(Outcome { place, call, expected, got: in_words(&judgement), holds })
}
