//! What is valid in a policy or a definition, but unlikely to do what its writer meant.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;

use crate::catalogue::Group;
use crate::guard;
use crate::host::abilities::Agent;
use crate::host::{Host, Incoming, Session};
use crate::plumbing::{Machine, text};
use crate::policy::{Command, Policy, UserRule};
use crate::programs;
use crate::vocabulary::{Action, Actor, Call, Finding, Verdict};

#[derive(Serialize)]
pub struct Caution {
    pub message: String,
    pub fix: String,
}

impl std::fmt::Display for Caution {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}. To fix: {}", self.message, self.fix)
    }
}

/// The findings for the plainest command that a pattern matches, if the main agent ran it.
pub fn findings(pattern: &str, policy: &Policy, machine: &Machine) -> Vec<Finding> {
    findings_in(Some(policy.project().into()), Actor::default(), pattern, policy, machine)
}

/// Whether a pattern's commands pass whatever state the project is in, so that a permit has nothing to allow.
pub fn always_passes(pattern: &str, policy: &Policy, machine: &Machine) -> bool {
    // A `*` may stand for a risky option or subcommand, unless the command is a check such as `npm test *`.
    let words = Vec::from_iter(pattern.trim_end_matches(" *").split(' '));
    let is_fixed = !pattern.contains('*') || programs::checks::kind(&words).is_some();
    let without_facts = |actor| findings_in(None, actor, pattern, policy, machine).is_empty();
    is_fixed
        && findings(pattern, policy, machine).is_empty()
        && [Actor::default(), Actor::subagent("any", None)].into_iter().all(without_facts)
}

fn findings_in(
    folder: Option<PathBuf>,
    actor: Actor,
    pattern: &str,
    policy: &Policy,
    machine: &Machine,
) -> Vec<Finding> {
    let command = pattern.trim_end_matches(" *").replace('*', "any");
    let call = Call { tool: "Bash".into(), action: Action::Shell(command), cwd: folder.clone() };
    let session = Session { start: folder, ..Session::default() };
    guard::judge(&Incoming { host: Host::default(), call, actor, session }, policy, machine).findings
}

/// The commands in users' rules that will not be matched or allowed as their writer expects.
pub fn of_rules(policy: &Policy, machine: &Machine) -> Vec<Caution> {
    let mut cautions = Vec::new();
    for rule in policy.user_rules() {
        for pattern in rule.commands().iter().map(Command::as_str) {
            cautions.extend(if rule.level.stops() {
                lacks_wildcard(rule, pattern)
            } else {
                is_still_stopped(rule, pattern, policy, machine)
            });
        }
    }
    cautions
}

/// A rule that denies `rm -rf` does not match `rm -rf dist`.
fn lacks_wildcard(rule: &UserRule, pattern: &str) -> Option<Caution> {
    let with_wildcard = format!("{pattern} *");
    let is_intended = rule.commands().iter().any(|other| other.as_str() == with_wildcard)
        || rule.no_match.iter().any(|example| example.starts_with(&format!("{pattern} ")));
    (!pattern.contains('*') && !is_intended && programs::lacks_operands(pattern)).then(|| Caution {
        message: format!("rule `{}` matches `{pattern}` only with nothing after it", rule.id),
        fix: format!("write command = {}", json!(with_wildcard)),
    })
}

/// A rule that allows `git push` does not stop sekisho from asking about it.
fn is_still_stopped(rule: &UserRule, pattern: &str, policy: &Policy, machine: &Machine) -> Option<Caution> {
    let is_allow_rule = rule.level == Verdict::Allow;
    let counts = |finding: &Finding| {
        Group::of(&finding.rule) != Group::Unreadable && (is_allow_rule || finding.level == Verdict::Deny)
    };
    let Finding { rule: id, level, overridable, .. } =
        findings(pattern, policy, machine).into_iter().find(counts)?;
    let lifts = format!("lifts = [{}]", json!(id));
    let fix = match (is_allow_rule, level) {
        _ if !overridable => format!("take that command out, since {id} cannot be overridden"),
        (true, Verdict::Deny) => format!("write level = \"pass\" and {lifts}"),
        (true, _) => "write level = \"pass\"".into(),
        (false, _) => format!("add {lifts}"),
    };
    let problem = if is_allow_rule { "only skips the host's prompt" } else { "does not override denials" };
    Some(Caution { message: format!("rule `{}` {problem}, so {id} still stops `{pattern}`", rule.id), fix })
}

/// The agents' names in a policy that look like misspellings. A name that is like no agent's may be meant for
/// another project.
pub fn of_names(policy: &Policy, agents: &[Agent]) -> Vec<Caution> {
    let known = || agents.iter().map(|agent| agent.name.as_str()).chain(["main", "subagent"]);
    let of_name = |name: &String| {
        let meant = text::near_miss(name, known())?;
        let message =
            format!("the policy names the agent `{name}`, and there is none, so that part does nothing");
        Some(Caution { message, fix: format!("write `{meant}`") })
    };
    policy.agent_names().filter(|name| !name.contains('*')).filter_map(of_name).collect()
}

/// The keys and values in an agent's definition that the host ignores because they are misspelled.
pub fn of_agent(agent: &Agent) -> Vec<Caution> {
    let place = agent.file.as_ref().map_or("its definition".into(), |file| file.display().to_string());
    let caution = |(written, meant): &(String, String)| Caution {
        message: format!("`{written}` is ignored"),
        fix: format!("write `{meant}` in {place}"),
    };
    agent.slips.iter().map(caution).collect()
}
