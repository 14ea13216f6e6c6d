//! The narrowest lines of policy that would quiet stopped calls, as `log --summary` and `replay` offer them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::json;

use super::output::{self, BOLD, count, paint};
use crate::plumbing::{Machine, text};
use crate::vocabulary::Remedy;

/// A call that was stopped, or that a person let through.
pub struct Met<'a> {
    pub rule: &'a str,
    pub piece: &'a str,
    pub remedies: &'a [Remedy],
    pub is_approved: bool,
}

#[derive(Serialize)]
pub struct Offer<'a> {
    rule: &'a str,
    command: &'a str,
    stops: usize,
    /// How often a person said yes, at the host's prompt or to a request.
    approved: usize,
    /// Lines for a policy.
    quiet: Option<String>,
}

/// Calls that the same lines would quiet count together. What interrupts most comes first.
pub fn tally<'a>(calls: impl Iterator<Item = Met<'a>>) -> Vec<Offer<'a>> {
    let mut groups = BTreeMap::new();
    for Met { rule, piece, remedies, is_approved } in calls {
        let offer =
            groups.entry((rule, remedies, remedies.is_empty().then_some(piece))).or_insert_with(|| {
                let quiet = (!remedies.is_empty()).then(|| lines(remedies));
                Offer { rule, command: piece, stops: 0, approved: 0, quiet }
            });
        *if is_approved { &mut offer.approved } else { &mut offer.stops } += 1;
    }
    let mut offers = Vec::from_iter(groups.into_values());
    offers.sort_by_key(|offer| std::cmp::Reverse(offer.stops));
    offers
}

/// The heading of an agent's table.
fn section(agent: &str) -> String {
    let is_bare =
        !agent.is_empty() && agent.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
    if is_bare { format!("[agents.{agent}]") } else { format!("[agents.{}]", json!(agent)) }
}

fn lines(remedies: &[Remedy]) -> String {
    let mut tables: BTreeMap<String, (&str, BTreeSet<&str>)> = BTreeMap::new();
    let rule = |subject: &str, conditions: String| {
        let words = subject.split(|next: char| !next.is_alphanumeric()).filter(|word| !word.is_empty());
        let id = Vec::from_iter(["pass"].into_iter().chain(words)).join("-");
        format!("[[rule]]\nid = {}\n{conditions}\nlevel = \"pass\"", json!(id))
    };
    for remedy in remedies {
        let (head, key, value) = match remedy {
            Remedy::Push { branch } => ("[branches]".into(), "pushable", Some(branch)),
            Remedy::Run { agent, command } => (section(agent), "run", Some(command)),
            Remedy::Pass { command, lifts } => {
                (rule(command, format!("command = {}", json!(command))), "lifts", lifts.as_ref())
            }
            Remedy::File { tool, path, lifts } => {
                let conditions = format!("tool = {}\npath = {}", json!(tool), json!(path));
                (rule(&format!("{tool} {path}"), conditions), "lifts", lifts.as_ref())
            }
        };
        tables.entry(head).or_insert((key, BTreeSet::new())).1.extend(value.map(String::as_str));
    }
    let table = |(head, (key, values)): (String, (&str, BTreeSet<&str>))| {
        if values.is_empty() { head } else { format!("{head}\n{key} = {}", json!(values)) }
    };
    Vec::from_iter(tables.into_iter().map(table)).join("\n")
}

pub fn show(offers: &[Offer], machine: &Machine) {
    const SHOWN: usize = 10;
    for Offer { rule, command, stops, approved, quiet } in offers.iter().take(SHOWN) {
        let approved = if *approved > 0 { format!(", {approved} approved") } else { String::new() };
        let command = paint(BOLD, text::line(command, 100));
        let rule = text::line(rule, 100);
        output::line(format!("{command}: {}{approved} [{rule}]", count(*stops, "stop")));
        let quiet = quiet.as_deref().unwrap_or("No narrow line quiets this.");
        quiet.lines().for_each(|line| output::line(format!("    {}", text::line(line, usize::MAX))));
        output::line("");
    }
    if offers.len() > SHOWN {
        output::line(format!(
            "{} came up less often: narrow it with --rule, or use --json.",
            count(offers.len() - SHOWN, "other command")
        ));
    }
    output::line(format!(
        "Such lines go in {}. Where it has that table already, add to its list.\n\
        `sekisho permit COMMAND` quiets a command in this project only.",
        output::shown(&machine.user_policy())
    ));
}
