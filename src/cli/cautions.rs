//! What is valid in a policy or a definition, but unlikely to do what its writer meant.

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

/// What the main agent would meet with the plainest command that a pattern matches.
pub fn findings(pattern: &str, policy: &Policy, machine: &Machine) -> Vec<Finding> {
    let folder = Some(policy.project().to_path_buf());
    let command = pattern.trim_end_matches(" *").replace('*', "any");
    let call = Call { tool: "Bash".into(), action: Action::Shell(command), cwd: folder.clone() };
    let session = Session { start: folder, ..Session::default() };
    guard::judge(&Incoming { host: Host::default(), call, actor: Actor::default(), session }, policy, machine)
        .findings
}

pub fn of_rules(policy: &Policy, machine: &Machine) -> Vec<Caution> {
    let of_command = |rule: &UserRule, pattern: &str| {
        let (message, fix) = if rule.level.stops() {
            let is_meant = rule.commands().iter().any(|it| it.as_str() == format!("{pattern} *"))
                || rule.no_match.iter().any(|it| it.starts_with(&format!("{pattern} ")));
            if pattern.contains('*') || is_meant || !programs::lacks_operands(pattern) {
                return None;
            }
            let line = format!("write command = {}", json!(format!("{pattern} *")));
            (format!("matches `{pattern}` only with nothing after it"), line)
        } else {
            let mut met = findings(pattern, policy, machine).into_iter();
            let Finding { rule: id, level, overridable, .. } = met.find(|it| {
                Group::of(&it.rule) != Group::Unreadable
                    && (rule.level == Verdict::Allow || it.level == Verdict::Deny)
            })?;
            let lifts = format!("lifts = [{}]", json!(id));
            let fix = match (rule.level, level) {
                _ if !overridable => "take that command out, since nothing lifts that rule".into(),
                (Verdict::Allow, Verdict::Deny) => format!("write level = \"pass\" and {lifts}"),
                (Verdict::Allow, _) => "write level = \"pass\"".into(),
                _ => format!("add {lifts}"),
            };
            let limit = if rule.level == Verdict::Allow {
                "only skips the host's prompt and lifts nothing"
            } else {
                "lifts only asks"
            };
            (format!("{limit}, so `{pattern}` still meets {id}"), fix)
        };
        Some(Caution { message: format!("rule `{}` {message}", rule.id), fix })
    };
    let commands = policy
        .user_rules()
        .flat_map(|rule| rule.commands().iter().map(Command::as_str).map(move |it| (rule, it)));
    commands.filter_map(|(rule, pattern)| of_command(rule, pattern)).collect()
}

/// A name that is near no agent's may be meant for another project.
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
