//! The built-in rules: their ids, levels, advice and examples, one file for each group.
//! The examples are their tests and their documentation.

pub mod catastrophe;
pub mod declared;
pub mod guard;
pub mod irreversible;
pub mod loss;
pub mod outward;
pub mod readonly;
pub mod risky;
pub mod secret;
pub mod subagent;
pub mod unreadable;

use crate::vocabulary::Verdict;

pub struct Rule {
    pub id: &'static str,
    pub level: Verdict,
    /// What the rule is about, as `sekisho rules` shows it.
    pub covers: &'static str,
    /// What the model should do in place of the call. The text follows "Instead:".
    pub instead: &'static str,
    /// The type of the subagent that makes the example calls, if the main agent does not.
    pub agent: Option<&'static str>,
    /// Calls that the rule stops, and calls like them that pass, one on each line.
    pub stops: &'static str,
    pub passes: &'static str,
}

const ASKS: Rule =
    Rule { id: "", level: Verdict::Ask, covers: "", instead: "", agent: None, stops: "", passes: "" };
const DENIES: Rule = Rule { level: Verdict::Deny, ..ASKS };

/// Findings of one level are told in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Catastrophe,
    /// The rules of a policy, which the catalogue does not hold.
    Users,
    Irreversible,
    Secret,
    Guard,
    ReadOnly,
    Declared,
    Subagent,
    Loss,
    Risky,
    Outward,
    Unreadable,
}

const GROUPS: [(Group, &[Rule]); 11] = [
    (Group::Catastrophe, catastrophe::RULES),
    (Group::Irreversible, irreversible::RULES),
    (Group::Secret, secret::RULES),
    (Group::Guard, guard::RULES),
    (Group::ReadOnly, readonly::RULES),
    (Group::Declared, declared::RULES),
    (Group::Subagent, subagent::RULES),
    (Group::Loss, loss::RULES),
    (Group::Risky, risky::RULES),
    (Group::Outward, outward::RULES),
    (Group::Unreadable, unreadable::RULES),
];

impl Group {
    pub fn of(id: &str) -> Self {
        let has_it = |(_, rules): &(Self, &[Rule])| rules.iter().any(|rule| rule.id == id);
        GROUPS.into_iter().find(has_it).map_or(Self::Users, |(group, _)| group)
    }

    /// Whether a person may let a call through once although such a rule denies it.
    pub fn is_overridable(self) -> bool {
        !matches!(self, Self::Catastrophe | Self::Guard | Self::Unreadable)
    }
}

impl Rule {
    /// The part of the id by which a policy names the whole group.
    pub fn prefix(&self) -> &'static str {
        self.id.split('.').next().unwrap_or_default()
    }
}

/// Every built-in rule, by group.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    GROUPS.into_iter().flat_map(|(_, rules)| rules)
}
