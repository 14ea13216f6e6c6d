//! The lines of policy that would let stopped calls pass, as `log --summary` and `replay` offer them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::json;

use super::output::{self, BOLD, count, paint};
use crate::catalogue::Group;
use crate::plumbing::{Machine, sort_by_key, text};
use crate::vocabulary::{Remedy, table_of_agent};

/// A call that was stopped, or that a person let through.
pub struct StoppedCall<'a> {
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
    /// The lines to add to a policy so that the command passes.
    #[serde(rename = "quiet")]
    policy_lines: Option<String>,
}

/// Groups the calls that the same lines would let pass. The group that was stopped most often comes first.
pub fn tally<'a>(calls: impl Iterator<Item = StoppedCall<'a>>) -> Vec<Offer<'a>> {
    let mut groups = BTreeMap::new();
    for StoppedCall { rule, piece, remedies, is_approved } in calls {
        let offer =
            groups.entry((rule, remedies, remedies.is_empty().then_some(piece))).or_insert_with(|| {
                let policy_lines = (!remedies.is_empty()).then(|| lines(remedies));
                Offer { rule, command: piece, stops: 0, approved: 0, policy_lines }
            });
        *if is_approved { &mut offer.approved } else { &mut offer.stops } += 1;
    }
    let mut offers = Vec::from_iter(groups.into_values());
    sort_by_key(&mut offers, |offer| std::cmp::Reverse(offer.stops));
    offers
}

/// One table of a policy: its first lines, and the list that ends it.
#[derive(Default)]
struct Table<'a> {
    list_key: &'a str,
    list: BTreeSet<&'a str>,
}

/// The policy that holds all of some remedies. Two pushes share one `[branches]` table.
fn lines(remedies: &[Remedy]) -> String {
    let mut tables: BTreeMap<String, Table> = BTreeMap::new();
    let agent_table = |agent: &String| {
        let checks = remedies.contains(&Remedy::Checks { agent: agent.clone() });
        table_of_agent(agent) + if checks { "\nchecks = true" } else { "" }
    };
    for remedy in remedies {
        let (start, list_key, item) = match remedy {
            Remedy::Push { branch } => ("[branches]".into(), "pushable", Some(branch)),
            Remedy::Run { agent, command } => (agent_table(agent), "run", Some(command)),
            Remedy::Checks { agent } => (agent_table(agent), "run", None),
            Remedy::Pass { command, lifts } => {
                (pass_rule(command, &format!("command = {}", json!(command))), "lifts", lifts.as_ref())
            }
            Remedy::File { tool, path, lifts } => {
                let conditions = format!("tool = {}\npath = {}", json!(tool), json!(path));
                (pass_rule(&format!("{tool} {path}"), &conditions), "lifts", lifts.as_ref())
            }
        };
        let table = tables.entry(start).or_default();
        table.list_key = list_key;
        table.list.extend(item.map(String::as_str));
    }
    let spell = |(start, table): (String, Table)| {
        if table.list.is_empty() {
            start
        } else {
            format!("{start}\n{} = {}", table.list_key, json!(table.list))
        }
    };
    Vec::from_iter(tables.into_iter().map(spell)).join("\n")
}

/// A `pass` rule whose id is made from its subject: `pass-git-push`.
fn pass_rule(subject: &str, conditions: &str) -> String {
    let words = subject.split(|next: char| !next.is_alphanumeric()).filter(|word| !word.is_empty());
    let id = Vec::from_iter(["pass"].into_iter().chain(words)).join("-");
    format!("[[rule]]\nid = {}\n{conditions}\nlevel = \"pass\"", json!(id))
}

pub fn show(offers: &[Offer], machine: &Machine) {
    const SHOWN: usize = 10;
    for offer in offers.iter().take(SHOWN) {
        let command = paint(BOLD, text::line(offer.command, 100));
        let rule = text::line(offer.rule, 100);
        let approved =
            if offer.approved > 0 { format!(", {} approved", offer.approved) } else { String::new() };
        output::line(format!("{command}: {}{approved} [{rule}]", count(offer.stops, "stop")));
        let advice = offer.policy_lines.clone().unwrap_or_else(|| advice_without_remedy(&rule));
        advice.lines().for_each(|line| output::line(format!("    {}", text::line(line, usize::MAX))));
        output::line("");
    }
    if offers.len() > SHOWN {
        let others = count(offers.len() - SHOWN, "other command");
        output::line(format!("{others} came up less often. To see them, use --rule or --json."));
    }
    let policy = output::shown(&machine.user_policy());
    output::line(format!(
        "Add these lines to {policy}. If it already has that table, add to the list there."
    ));
    output::line("To allow a command in this project only, run `sekisho permit COMMAND`.");
}

fn advice_without_remedy(rule: &str) -> String {
    if Group::of(rule).is_overridable() {
        format!(
            "No rule can allow only this command. To allow all of its kind, add {} = \"pass\" under [rules].",
            json!(rule)
        )
    } else {
        "No `pass` rule or permit can allow this command.".into()
    }
}
