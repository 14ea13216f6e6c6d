//! The guard does not ask about an outward command that the user's own settings allow, so an agent that adds
//! an allow rule may be answering for the user. Whether it is, the guard finds out by trying the rule.

use std::collections::BTreeSet;

use crate::catalogue::outward;
use crate::host::{Files, Host, Incoming, Session};
use crate::plumbing::Machine;
use crate::policy::Policy;
use crate::programs::Hosts;
use crate::vocabulary::{Action, Actor, Call, Charter, CommandPattern, Permission, Subject};

/// Whether some command meets fewer rules once the pattern is allowed.
pub fn lifts(pattern: &CommandPattern) -> bool {
    let rule =
        Permission { subject: Subject::Command(pattern.clone()), text: String::new(), source: "".into() };
    let (plain, allowing) = (Charter::default(), Charter { allowed: vec![rule], ..Charter::default() });
    samples(pattern).iter().any(|command| {
        let met = findings(command, &plain);
        met > 0 && findings(command, &allowing) < met
    })
}

/// Commands that the pattern matches. Its first `*` is tried as each ending of each outward rule's examples.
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

/// On a blank machine, and with no look into further allow rules that the command itself holds.
fn findings(command: &str, charter: &Charter) -> usize {
    let call = Call { tool: String::new(), action: Action::Shell(command.into()), cwd: None };
    let incoming =
        Incoming { host: Host::default(), call, actor: Actor::default(), session: Session::default() };
    let files = Files { machine: &Machine::blank(), project: None, lifts: |_| false };
    super::decide(
        &incoming,
        charter,
        Hosts { launch: |_, _, _| None, may_answer: crate::host::may_answer },
        &files,
        &Policy::default(),
        |judgement, _| judgement.findings.len(),
    )
}
