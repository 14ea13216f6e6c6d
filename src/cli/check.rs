//! `sekisho check`: the verdict on one call, and how it came about.

use std::io::Read;
use std::ops::Range;
use std::process::ExitCode;

use anstyle::Style;
use anyhow::{Context, Result};
use serde_json::json;

use super::output::{self, BOLD, DIM, paint, verdict_style};
use crate::copies::{self, Coverage, Plan};
use crate::guard::TracedCall;
use crate::host::{Can, Host, Incoming, Session, typed};
use crate::plumbing::{Machine, text};
use crate::policy::Policy;
use crate::rules::Case;
use crate::vocabulary::{Invocation, Judgement, Step, Verdict};
use crate::workspace::Workspace;

const MAX_STEPS: usize = 40;
const WIDTH: usize = 160;

/// Explain the verdict on a command, without running it
#[derive(clap::Args)]
#[command(after_help = "\
Exit code 0 means pass or allow, 1 ask, and 2 deny.

Examples:
  sekisho check 'git stash && git clean -fd'
  sekisho check --agent Explore 'sed -i s/a/b/ README.md'
  sekisho check 'Read(.env)'")]
pub struct Args {
    #[command(flatten)]
    caller: Caller,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The command in quotes, a tool call such as 'Write(notes.md)', or - to read it from standard input
    #[arg(required = true, num_args = 1..)]
    command: Vec<String>,
}

#[derive(clap::Args)]
pub struct Caller {
    /// For a subagent of this type
    #[arg(long, value_name = "TYPE")]
    agent: Option<String>,
    /// For this host's agents
    #[arg(long, value_enum, default_value_t)]
    host: Host,
}

impl Caller {
    /// The call as it would come from this caller in the current folder.
    pub fn makes(&self, command: &str, machine: &Machine) -> Result<Incoming> {
        let cwd = std::env::current_dir().ok();
        let agent = self.agent.as_deref();
        if agent.is_some() && !self.host.can(Can::NameCaller) {
            output::warning(self.host.blind_spot());
        }
        let agent = agent.filter(|_| self.host.can(Can::NameCaller));
        let session = Session { start: self.host.project(machine).or(cwd.clone()), ..Session::default() };
        let mut incoming = typed::call(self.host, command, agent, session, machine)?;
        incoming.call.cwd = cwd;
        if let Some((agent, start)) = agent.zip(incoming.session.start.as_deref()) {
            let limited = self.host.limited_agents(machine, start);
            let mut names = limited.iter().map(|(name, _)| name.as_str());
            let hint = text::suggestion(agent, names.clone());
            if !hint.is_empty() && !names.any(|name| name == agent) {
                output::warning(format!("{} sets `{agent}` no limits{hint}", self.host.title()));
            }
        }
        Ok(incoming)
    }
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let command = match args.command.as_slice() {
        [dash] if dash == "-" => {
            let mut bytes = Vec::new();
            std::io::stdin()
                .read_to_end(&mut bytes)
                .and_then(|_| text::decode(&bytes))
                .context("cannot read the command")?
        }
        [whole] => whole.clone(),
        words => shell_words::join(words),
    };
    let incoming = args.caller.makes(&command, machine)?;
    let policy = Policy::load(machine, incoming.session.start.as_deref());
    let traced = TracedCall::new(&incoming, &policy, machine);
    let (judgement, cases) = traced.judge();
    let plan = if judgement.verdict == Verdict::Deny { Plan::default() } else { Plan::of(&cases) };
    let copy = Coverage::foreseen(&plan, &cases.strictest.worth);
    let about_copy = describe_copy(&copy, cases.strictest.workspace);
    let may_disturb_others = cases.iter().any(Case::may_disturb_others);
    let judgement = copies::foresee(judgement, &cases);
    let mut steps = cases.strictest.steps.to_vec();
    steps.retain(|step| !step.words.is_empty() || !step.effects.is_empty());

    policy.warnings().for_each(output::warning);
    if args.json {
        let step = |step: &Step| {
            let effects: Vec<String> =
                step.effects.iter().map(|effect| effect.to_string().replace('\0', "…")).collect();
            let words: Vec<String> = step.words.iter().map(|word| word.replace('\0', "…")).collect();
            json!({ "words": words, "piece": step.piece, "span": step.span, "effects": effects })
        };
        let commands: Vec<_> = steps.iter().map(step).collect();
        let left_out = copy
            .work_left_out()
            .map(|(path, why)| json!({ "path": path.to_string_lossy(), "why": why.to_string() }));
        output::json(&json!({
            "verdict": judgement.verdict,
            "actor": incoming.actor.to_string(),
            "findings": judgement.findings,
            "commands": commands,
            "kept": Vec::from_iter(copy.kept.iter().map(|path| path.to_string_lossy())),
            "left_out": Vec::from_iter(left_out),
        }))?;
    } else {
        show_steps(&steps);
        show_findings(&judgement, &incoming.call.summary());
        about_copy.iter().for_each(output::line);
        let why = match judgement.verdict {
            _ if copies::may_be_own_work(&judgement) => {
                ", unless it has made that work itself, which only the hook can know"
            }
            Verdict::Pass if may_disturb_others => {
                ", unless another session is working on those files, which only the hook can know"
            }
            Verdict::Pass => ": no rule stops it, so the host's own permissions decide",
            Verdict::Allow => ": the policy lets it skip the host's prompt",
            _ => "",
        };
        let actor = text::line(&incoming.actor.to_string(), 80);
        output::line(format!(
            "{} for the {actor}{why}",
            paint(verdict_style(judgement.verdict), judgement.verdict)
        ));
    }
    Ok(match judgement.verdict {
        Verdict::Allow | Verdict::Pass => 0,
        Verdict::Ask => 1,
        Verdict::Deny => 2,
    }
    .into())
}

fn describe_copy(copy: &Coverage, workspace: &Workspace) -> Vec<String> {
    let mut lines = Vec::from_iter(copy.git_failures.iter().map(|(checkout, cause)| {
        format!(
            "Git cannot be asked about {}{cause}, so all of its files count as work.",
            workspace.shown(checkout)
        )
    }));
    if !copy.kept.is_empty() {
        lines.push(format!("A copy would be kept of {}.", workspace.listed(copy.kept.iter())));
    }
    let left_out = copies::in_words(copy.work_left_out(), workspace);
    lines.extend(left_out.iter().map(|files| format!("No copy would be kept of {files}.")));
    lines
}

fn show_steps(steps: &[Step]) {
    for step in steps.iter().take(MAX_STEPS) {
        let indent = if matches!(step.invocation, Invocation::RunBy(_)) { "    " } else { "" };
        let quoted = step.words.iter().map(|word| {
            if word.contains(' ') || word.is_empty() { shell_words::quote(word) } else { word.into() }
        });
        let line =
            if step.words.is_empty() { step.piece.clone() } else { quoted.collect::<Vec<_>>().join(" ") };
        let note = if step.is_skipped { paint(DIM, "  (not reached)") } else { String::new() };
        output::line(format!("{indent}{}{note}", paint(BOLD, text::line(&line, WIDTH))));
        for effect in step.effects.iter().take(8) {
            output::line(format!(
                "{indent}  {}",
                paint(DIM, format!("would {}", text::line(&effect.to_string(), WIDTH)))
            ));
        }
    }
    if steps.len() > MAX_STEPS {
        output::line(format!("… and {} more; --json lists them all", steps.len() - MAX_STEPS));
    }
    output::line("");
}

fn show_findings(judgement: &Judgement, command: &str) {
    for finding in &judgement.findings {
        let style = verdict_style(finding.level);
        output::line(format!(
            "{} {} [{}]",
            paint(style, format!("{}:", finding.level)),
            finding.reason,
            finding.rule
        ));
        if let Some(span) = finding.span.clone() {
            underline(command, span, style);
        }
        output::line(format!("  Instead: {}\n", finding.instead));
    }
}

/// Shows the line on which a span starts, with marks under its part of it.
fn underline(command: &str, span: Range<usize>, style: Style) {
    const LEAD: usize = 60;
    let Some((before, rest)) = command.split_at_checked(span.start) else { return };
    let before = before.rsplit('\n').next().unwrap_or_default();
    let rest = rest.split('\n').next().unwrap_or_default();
    let before = &before[before.floor_char_boundary(before.len().saturating_sub(LEAD))..];
    let width = |text: &str| unicode_width::UnicodeWidthStr::width(text::line(text, WIDTH - LEAD).as_str());
    let marks = "^".repeat(width(rest.get(..span.len()).unwrap_or(rest)).max(1));
    output::line(format!("  | {}{}", text::line(before, LEAD), text::line(rest, WIDTH - LEAD)));
    output::line(format!("  | {}{}", " ".repeat(width(before)), paint(style, marks)));
}
