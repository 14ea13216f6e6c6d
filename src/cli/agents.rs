//! `sekisho agents`.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::json;

use super::cautions;
use super::output::{self, BOLD, CAUTION, DIM};
use crate::host::abilities::Agent;
use crate::host::{Can, Host, Mode};
use crate::plumbing::{Machine, text};
use crate::policy::Policy;

/// Show what each agent declares, what its host enforces and what sekisho adds
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sekisho agents
  sekisho agents --mode default
  sekisho agents Explore")]
pub struct Args {
    /// Show this agent layer by layer
    name: Option<String>,
    /// Only this host, in place of every host that is found
    #[arg(long, value_enum)]
    host: Option<Host>,
    /// The permission mode of Claude Code's main agent [default: the one that it starts in]
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// Print JSON, with every layer
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, machine: &Machine) -> Result<ExitCode> {
    let start = std::env::current_dir()?;
    let policy = Policy::load(machine, Some(&start));
    policy.problems.iter().for_each(output::warning);
    let is_wanted = |&host: &Host| {
        args.host.map_or(host == Host::default() || host.is_present(machine), |named| named == host)
    };
    let mut agents = Vec::new();
    for host in Host::all().filter(is_wanted) {
        if !host.can(Can::NameCaller) {
            output::warning(host.blind_spot());
        }
        host.skipped_definitions(machine, &start).iter().for_each(output::warning);
        match host.agents(machine, &start, args.mode) {
            Ok(found) => agents.extend(found),
            Err(error) if args.host.is_some() => return Err(error),
            Err(error) => output::warning(format!("{}'s agents are left out: {error:#}", host.title())),
        }
    }
    cautions::of_names(&policy, &agents).iter().for_each(output::warning);
    if let Some(name) = &args.name {
        let known = agents.iter().map(|agent| agent.name.as_str()).collect::<Vec<_>>().join(", ");
        agents.retain(|agent| agent.name == *name);
        ensure!(!agents.is_empty(), "no agent is named `{name}`. There are: {known}");
    }
    for agent in &mut agents {
        agent.warnings.extend(cautions::of_agent(agent).iter().map(ToString::to_string));
        agent.sekisho_adds.extend(policy.describe(&agent.actor));
    }

    if args.json {
        output::json(&json!({"agents": agents}))?;
    } else if args.name.is_some() {
        agents.iter().for_each(print_layers);
    } else {
        print_overview(&agents)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Joins phrases for one cell of the table.
fn phrases(phrases: &[String]) -> String {
    if phrases.is_empty() { "-".into() } else { phrases.join("; ") }
}

fn enforced(agent: &Agent) -> String {
    format!("edit {}, shell {}", agent.edit.word(), agent.shell.word())
}

fn print_overview(agents: &[Agent]) -> Result<()> {
    for host in Host::all() {
        let agents: Vec<_> = agents.iter().filter(|agent| agent.host == host).collect();
        let Some(first) = agents.first() else { continue };
        let parent = first.layers.iter().find(|layer| layer.name == Agent::PARENT);
        let parent =
            parent.map(|layer| format!(", under a main agent in {}", layer.effect)).unwrap_or_default();
        output::line(format!("{}{parent}", output::paint(BOLD, host.title())));
        let row = |agent: &&Agent| {
            [
                agent.name.clone(),
                text::line(&phrases(&agent.declares), 48),
                enforced(agent),
                phrases(&agent.sekisho_adds),
            ]
        };
        output::table(["AGENT", "DECLARES", "HOST ENFORCES", "SEKISHO ADDS"], agents.iter().map(row))?;
        output::line("");
        agents.iter().copied().for_each(print_warnings);
        output::line("");
    }
    output::line(output::paint(
        DIM,
        "The default rules apply to every agent. `sekisho agents NAME` shows the layers.",
    ));
    Ok(())
}

fn print_layers(agent: &Agent) {
    let file = agent.file.as_ref().map(|file| format!(", {}", file.display())).unwrap_or_default();
    output::line(output::paint(
        BOLD,
        text::line(&format!("{} ({}{file})", agent.name, agent.host.title()), usize::MAX),
    ));
    let layers = agent.layers.iter().map(|layer| (layer.name, layer.effect.clone()));
    let outcome = [("host enforces", enforced(agent)), ("sekisho adds", phrases(&agent.sekisho_adds))];
    for (name, effect) in [("declares", phrases(&agent.declares))].into_iter().chain(layers).chain(outcome) {
        output::line(format!("  {name:18} {}", text::line(&effect, usize::MAX)));
    }
    print_warnings(agent);
}

fn print_warnings(agent: &Agent) {
    for warning in &agent.warnings {
        let warning = text::line(&format!("{}: {warning}", agent.name), usize::MAX);
        output::line(format!("{} {warning}", output::paint(CAUTION, "!")));
    }
}
