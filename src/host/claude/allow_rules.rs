//! The guard does not ask about an outward command, such as `git push`, that the user's own settings allow. So an
//! agent that adds an allow rule may be answering for the user. Whether it is shows in the commands that the rule matches.

use std::collections::BTreeSet;

use super::permission;
use crate::catalogue::outward;
use crate::plumbing::Machine;
use crate::programs::Hosts;
use crate::vocabulary::{Action, Call, CommandPattern, Invocation, Step};
use crate::workspace::Workspace;
use crate::{rules, trace};

/// Whether an allow rule such as `Bash(git *)` would let through a command that the guard asks about.
pub fn ends_a_question(rule: &str) -> bool {
    let Some(pattern) = permission::command(rule) else { return false };
    let is_let_through = |step: &Step| {
        step.invocation == Invocation::Written
            && pattern.matches(&step.line())
            && step.effects.iter().any(rules::is_outward)
    };
    samples(&pattern).into_iter().any(|command| steps(command).iter().any(is_let_through))
}

/// Commands that the pattern matches. Its first `*` is tried as each ending of each outward rule's examples, so
/// `gh *` gives `gh pr merge 12 --squash` among others.
fn samples(pattern: &CommandPattern) -> BTreeSet<String> {
    let text = pattern.as_str();
    let mut lines = BTreeSet::from([text.replace('*', ""), text.replace('*', "any")]);
    if let Some((before, after)) = text.split_once('*') {
        let whole_words = before.trim_end_matches(|letter| letter != ' ');
        for example in outward::RULES.iter().flat_map(|rule| rule.stops.lines()) {
            let words = Vec::from_iter(example.split_whitespace());
            let endings = (0..words.len()).map(|start| words[start..].join(" "));
            lines.extend(endings.map(|ending| format!("{whole_words}{ending}{}", after.replace('*', ""))));
        }
    }
    let matching = lines.iter().map(|line| line.trim()).filter(|line| pattern.matches(line));
    matching.map(|line| shell_words::join(line.split_whitespace())).collect()
}

/// What a command does on a blank machine. No host is known there, so further allow rules in it are not looked into.
fn steps(command: String) -> Vec<Step> {
    let call = Call { tool: String::new(), action: Action::Shell(command), cwd: None };
    let machine = Machine::blank();
    trace::follow(&call, &Workspace::new(&machine, None, None), &[], Hosts::NONE).in_bash.steps
}
