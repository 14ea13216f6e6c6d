//! What is valid in a policy or a definition, but unlikely to do what its writer meant.

use serde::Serialize;
use serde_json::json;

use super::offers::section;
use crate::catalogue::Group;
use crate::guard;
use crate::host::abilities::{Access, Agent};
use crate::host::{Host, Incoming, Session};
use crate::plumbing::{Machine, Names, text};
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

/// A description may also speak of things that are read-only, or of one place that the agent leaves alone.
fn claims_to_only_read(description: &str) -> bool {
    const THINGS: Names =
        Names("file* field* propert* replica* database* volume* mount* attribute* endpoint* view*");
    let text = description.to_lowercase().replace("read only", "readonly").replace("read-only", "readonly");
    let words = Vec::from_iter(["", ""].into_iter().chain(text.split_whitespace()).chain([""]));
    let bare = |word: &'_ str| word.trim_matches(|it: char| !it.is_alphabetic()).to_owned();
    words.windows(3).any(|it| {
        let [before, word, after] = [it[0], it[1], it[2]].map(bare);
        let is_last = after.is_empty() || !it[1].ends_with(char::is_alphabetic);
        let changes = Names("modif* edit* write* change*").has(&word)
            && (is_last || Names("any* file* code or").has(&after));
        (word == "readonly" && before != "not" && (is_last || !THINGS.has(&after)))
            || (changes && Names("never not cannot without doesn't").has(&before))
    })
}

pub fn of_agent(agent: &Agent, policy: &Policy) -> Vec<Caution> {
    let place = agent.file.as_ref().map_or("its definition".into(), |file| file.display().to_string());
    let slips = agent.slips.iter().map(|(written, meant)| Caution {
        message: format!("`{written}` is ignored"),
        fix: format!("write `{meant}` in {place}"),
    });
    let mut cautions = Vec::from_iter(slips);
    let by_nature = agent.sekisho_adds.iter().any(|it| it == "read-only");
    let is_read_only = policy.profile(&agent.actor).limits(by_nature).iter().any(|limit| limit.read_only);
    if claims_to_only_read(&agent.description)
        && !is_read_only
        && (agent.edit, agent.shell) != (Access::Closed, Access::Closed)
    {
        cautions.push(Caution {
            message: "it describes itself as read-only, and is not".into(),
            fix: format!(
                "add the lines `{}` and `profile = \"read-only\"` to the policy",
                section(&agent.name)
            ),
        });
    }
    cautions
}
