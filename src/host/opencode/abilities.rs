//! What OpenCode lets each agent do, from the rule lists that it resolves itself: built-in rules, then
//! the global ones, then the agent's own. The last match wins.

use std::fmt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::charter;
use crate::host::abilities::{Access, Agent, Stage};
use crate::host::program;
use crate::plumbing::{Machine, Names, text, wildcard};
use crate::vocabulary::Actor;

pub const READ_ONLY: &str = "read-only, as are its subagents";

/// OpenCode runs these agents itself, and they have no tools.
const HIDDEN: Names = Names("compaction summary title");

#[derive(Debug, Deserialize)]
struct Rule {
    permission: String,
    pattern: String,
    action: String,
}

/// `agent list` prints the lists of `debug agent`, for all agents in one start of the host.
pub fn agents(machine: &Machine, start: &Path) -> Result<Vec<Agent>> {
    let program = super::HOST.find_program(machine).context("`opencode` is not on the PATH")?;
    let mut command = Command::new(program);
    // Looking at a repository must not run its plugins, nor wait for a network.
    command.args(["agent", "list", "--pure"]).current_dir(start);
    command.envs([("npm_config_offline", "true"), ("OPENCODE_DISABLE_MODELS_FETCH", "1")]);
    // OpenCode exits with a lock in its state still held, for which its next start would wait a minute.
    let state = tempfile::tempdir()?;
    let output = program::run(command.env("XDG_STATE_HOME", state.path()), "")?;
    ensure!(
        output.code == Some(0),
        "`opencode agent list` failed: {}",
        text::line(output.stderr.trim(), 400)
    );
    parse(&output.stdout).context("cannot read what `opencode agent list` printed")
}

/// Each agent is a line `name (mode)` and a JSON list.
fn parse(mut listing: &str) -> Result<Vec<Agent>> {
    let mut agents = Vec::new();
    while let Some((heading, rest)) = listing.trim_start().split_once('\n') {
        let heading = heading.trim_end().strip_suffix(')').and_then(|heading| heading.rsplit_once(" ("));
        let (name, mode) = heading.context("an agent's name is missing")?;
        let mut lists = serde_json::Deserializer::from_str(rest).into_iter::<Vec<Rule>>();
        let rules = lists.next().context("an agent's rules are missing")??;
        listing = &rest[lists.byte_offset()..];
        agents.extend((!HIDDEN.has(name)).then(|| agent(name, mode, &rules)));
    }
    ensure!(!agents.is_empty(), "it names no agent");
    Ok(agents)
}

fn agent(name: &str, mode: &str, rules: &[Rule]) -> Agent {
    let read_only = charter::READ_ONLY.has(name);
    let [(edit, by_edit), (shell, by_shell), (_, by_task)] =
        ["edit", "bash", "task"].map(|tool| access(tool, rules));
    let list = |rules: &[&Rule]| rules.iter().map(ToString::to_string).collect::<Vec<_>>().join(", then ");
    let was_denied = rules
        .iter()
        .any(|rule| wildcard(&rule.permission, "edit") && rule.pattern == "*" && rule.action == "deny");

    let mut warnings = Vec::new();
    let unlocking =
        by_edit.iter().find(|rule| rule.action != "deny" && !rule.pattern.ends_with("plans/*.md"));
    if let Some(rule) = unlocking.filter(|rule| read_only || (was_denied && rule.pattern == "*")) {
        warnings.push(format!("the later rule {rule} unlocks its edits"));
    }
    if (read_only || edit == Access::Closed) && shell != Access::Closed {
        warnings.push("the host lets it write through the shell".into());
    }
    let starts_build = by_task
        .iter()
        .rfind(|rule| wildcard(&rule.pattern, "build"))
        .is_some_and(|rule| rule.action != "deny");
    if (read_only || edit == Access::Closed) && starts_build && mode != "subagent" {
        warnings.push("the host lets it write through a `build` subagent".into());
    }

    let actor = match mode {
        "subagent" => Actor::subagent(name, Some(name)),
        _ => Actor { kind: Some(name.into()), ..Actor::default() },
    };
    let intent = if read_only { Some("read-only") } else { was_denied.then_some("edit: deny") };
    let layers = [("edit", by_edit), ("bash", by_shell), ("task", by_task)];
    Agent {
        host: super::HOST,
        name: name.into(),
        file: None,
        declares: [format!("mode: {mode}")].into_iter().chain(intent.map(Into::into)).collect(),
        edit,
        shell,
        layers: layers.map(|(name, rules)| Stage { name, effect: list(&rules) }).into(),
        sekisho_adds: read_only.then(|| READ_ONLY.into()).into_iter().collect(),
        warnings,
        slips: Vec::new(),
        actor,
    }
}

/// How far an agent may use a tool, and the rules that decide that: the last rule for `*`, and those after it.
fn access<'a>(tool: &str, rules: &'a [Rule]) -> (Access, Vec<&'a Rule>) {
    let mut deciding: Vec<_> = rules.iter().filter(|rule| wildcard(&rule.permission, tool)).collect();
    deciding.drain(..deciding.iter().rposition(|rule| rule.pattern == "*").unwrap_or(0));
    let access = match deciding.first().filter(|rule| rule.pattern == "*").map(|rule| rule.action.as_str()) {
        Some("allow") => Access::Open,
        Some("deny") if deciding.iter().all(|rule| rule.action == "deny") => Access::Closed,
        Some("deny") => Access::Limited,
        _ => Access::Asks,
    };
    (access, deciding)
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{} {} {}`", self.permission, self.pattern, self.action)
    }
}
