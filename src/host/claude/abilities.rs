//! What Claude Code lets each agent do, layer by layer, and where that is not what its definition says.

use std::path::Path;

use super::catalogue::Catalogue;
use super::charter::{self, READ_ONLY};
use super::definition::{self, Definition, Mode};
use super::permission::{self, WRITING_TOOLS};
use super::settings;
use crate::host::abilities::{Access, Agent, Stage};
use crate::plumbing::{Machine, Names, sort_by, text};
use crate::vocabulary::{Actor, Verdict};

const NEVER_IN_SUBAGENTS: Names = Names("AskUserQuestion EnterPlanMode ExitPlanMode ScheduleWakeup Workflow");
const NOT_IN_BACKGROUND: &str = "CronCreate CronDelete CronList ListAgents ReportFindings";
const READERS_LACK: &str = "Agent Edit NotebookEdit Write";

/// The settings that hold for every agent of a session.
struct SessionRules {
    parent: Mode,
    /// Where that mode comes from.
    origin: &'static str,
    deny: Vec<String>,
    ask: Vec<String>,
}

pub fn agents(machine: &Machine, start: &Path, parent: Option<Mode>) -> Vec<Agent> {
    let catalogue = Catalogue::at(machine, Some(start));
    let layers = settings::layers(machine, Some(start), &catalogue.flags);
    let rules = |list| {
        layers.iter().flat_map(|layer| settings::permissions(&layer.value, list)).map(Into::into).collect()
    };
    let configured =
        layers.iter().find_map(|layer| Mode::named(layer.value["permissions"]["defaultMode"].as_str()?));
    let (parent, origin) = match (parent, configured) {
        (Some(mode), _) => (mode, "from --mode"),
        (None, Some(mode)) => (mode, "the settings' defaultMode"),
        (None, None) => (Mode::Auto, "in which interactive sessions start"),
    };
    let session = SessionRules { parent, origin, deny: rules("deny"), ask: rules("ask") };

    let mut definitions = catalogue.definitions(None);
    let is_on = |id: &str| {
        layers.iter().find_map(|layer| layer.value["enabledPlugins"].get(id)).is_some_and(|on| *on != false)
    };
    let off: Vec<_> =
        catalogue.plugins().into_iter().filter(|plugin| !plugin.id.as_deref().is_none_or(is_on)).collect();
    definitions.retain(|definition| off.iter().all(|plugin| !definition.file.starts_with(&plugin.root)));
    definitions.extend(["Explore", "Plan", "general-purpose"].map(|name| Definition {
        name: name.into(),
        disallowed: READERS_LACK.split(' ').filter(|_| READ_ONLY.has(name)).map(Into::into).collect(),
        ..Definition::default()
    }));
    sort_by(&mut definitions, |one, other| one.name.cmp(&other.name));
    definitions.chunk_by(|one, other| one.name == other.name).map(|same| agent(same, &session)).collect()
}

/// `definitions` share one name, and the host uses the first of them.
fn agent(definitions: &[Definition], session: &SessionRules) -> Agent {
    let used = &definitions[0];
    let mut warnings = Vec::new();
    let (mode, ignored) = mode(used, session.parent);
    let declared_mode = used.mode.map(|mode| format!("permissionMode: {}", mode.name()));
    warnings.extend(
        declared_mode.iter().zip(ignored).map(|(declared, why)| format!("`{declared}` is ignored {why}")),
    );
    for (field, effect, rules) in [
        ("disallowedTools", "removes", used.disallowed.iter().map(String::as_str).collect::<Vec<_>>()),
        ("tools", "grants", charter::narrowed(used).collect()),
    ] {
        let partial = rules
            .into_iter()
            .map(|rule| (rule, permission::split(rule)))
            .filter(|(_, (_, part))| part.is_some());
        warnings.extend(partial.map(|(rule, (tool, _))| format!("`{field}: {rule}` {effect} all of {tool}")));
    }
    for other in &definitions[1..] {
        let what =
            if is_built_in(other) { "the built-in agent".into() } else { other.file.display().to_string() };
        warnings.push(format!("it replaces {what}"));
    }
    let unavailable = used.tools.iter().flatten().filter(|tool| NEVER_IN_SUBAGENTS.has(tool));
    warnings.extend(unavailable.map(|tool| format!("`tools` lists {tool}, which no subagent gets")));

    let [edit, shell] =
        [WRITING_TOOLS.0, "Bash Monitor PowerShell"].map(|tools| access(tools, used, mode, session));
    let sekisho_adds = added_limits(definitions, mode);
    if edit == Access::Closed && shell == Access::Open {
        warnings.push("the host lets it write through the shell".into());
    }

    let list = |rules: &[String]| if rules.is_empty() { "none".into() } else { rules.join(", ") };
    let tools = used.tools.as_deref().map(list);
    let mut declares: Vec<_> =
        declared_mode.into_iter().chain(tools.iter().map(|tools| format!("tools: {tools}"))).collect();
    match (is_built_in(used), used.disallowed.is_empty()) {
        (_, true) => {}
        (true, _) => declares.push("read-only".into()),
        (false, _) => declares.push(format!("disallowedTools: {}", list(&used.disallowed))),
    }
    let own_mode = match (used.mode, ignored) {
        (None, _) => "none, so the parent's".into(),
        (Some(mode), Some(why)) => format!("{}, ignored {why}", mode.name()),
        (Some(mode), None) => mode.name(),
    };
    let when = if used.background { "always" } else { "in an interactive session" };
    let layers = [
        (Agent::PARENT, format!("{} ({})", session.parent.name(), session.origin)),
        ("permissionMode", own_mode),
        ("disallowedTools", list(&used.disallowed)),
        ("tools", tools.unwrap_or_else(|| "omitted, so all".into())),
        ("as a subagent", format!("never {}", NEVER_IN_SUBAGENTS.0.replace(' ', ", "))),
        ("in the background", format!("{when}; then also without {}", NOT_IN_BACKGROUND.replace(' ', ", "))),
        ("deny rules", list(&session.deny)),
        ("ask rules", list(&session.ask)),
    ];
    let source = text::read_lossy(&used.file).unwrap_or_default();
    let front = definition::front_matter(&source).unwrap_or_default();
    Agent {
        host: super::HOST,
        name: used.name.clone(),
        file: (!is_built_in(used)).then(|| used.file.clone()),
        declares,
        edit,
        shell,
        layers: layers.map(|(name, effect)| Stage { name, effect }).into(),
        sekisho_adds,
        warnings,
        slips: definition::misspellings(&front),
        actor: Actor::subagent(&used.name, Some(&used.name)),
    }
}

fn is_built_in(definition: &Definition) -> bool {
    definition.file.as_os_str().is_empty()
}

/// The mode in force, and why it is not the declared one.
fn mode(definition: &Definition, parent: Mode) -> (Mode, Option<&'static str>) {
    match definition.mode {
        None => (parent, None),
        Some(_) if definition.name.contains(':') => {
            (parent, Some("in a plugin's agent, as are `hooks` and `mcpServers`"))
        }
        Some(mode) if mode == parent => (parent, None),
        Some(_) if parent.is_loose() => {
            (parent, Some("under a parent in auto, acceptEdits or bypassPermissions"))
        }
        Some(Mode::BypassPermissions) => (parent, Some("unless the parent has it too")),
        Some(mode) => (mode, None),
    }
}

/// How far the host lets an agent use `tools`, which are the editing tools or the shells.
fn access(tools: &str, definition: &Definition, mode: Mode, session: &SessionRules) -> Access {
    let names = |rules: &[String], tool| rules.iter().any(|rule| permission::split(rule).0 == tool);
    let covers = |rules: &[String], tool| rules.iter().any(|rule| permission::split(rule) == (tool, None));
    let edits = tools == WRITING_TOOLS.0;
    // Only the usual tools count where `tools` is omitted, and `memory` adds `Edit` and `Write`.
    let granted = |tool| match &definition.tools {
        Some(listed) => names(listed, tool) || (definition.memory.is_some() && Names("Edit Write").has(tool)),
        None => Names("Bash Edit Write").has(tool),
    };
    let mut usable = tools
        .split(' ')
        .filter(|&tool| granted(tool) && !names(&definition.disallowed, tool) && !covers(&session.deny, tool))
        .peekable();
    if usable.peek().is_none() {
        return Access::Closed;
    }
    match mode {
        Mode::Plan if edits => Access::Closed,
        Mode::Plan | Mode::DontAsk => Access::Limited,
        _ if usable.all(|tool| covers(&session.ask, tool)) => Access::Asks,
        Mode::BypassPermissions | Mode::Auto => Access::Open,
        Mode::AcceptEdits if edits => Access::Open,
        Mode::AcceptEdits | Mode::Default => Access::Asks,
    }
}

/// The limits that the guard enforces because the host does not, in words.
fn added_limits(definitions: &[Definition], in_force: Mode) -> Vec<String> {
    let strictest = definitions.iter().filter_map(|definition| definition.mode).max();
    let mut adds = Vec::new();
    if strictest == Some(Mode::Plan) || READ_ONLY.has(&definitions[0].name) {
        adds.push("read-only".into());
    } else if let Some(verdict) = strictest.and_then(|mode| charter::edit_verdict(mode, Some(in_force))) {
        adds.push(if verdict == Verdict::Ask { "asks before edits" } else { "refuses edits" }.into());
    }
    let only = definitions.iter().rev().map(|definition| charter::narrowed(definition).collect::<Vec<_>>());
    adds.extend(
        only.filter(|rules| !rules.is_empty()).take(1).map(|rules| format!("only {}", rules.join(", "))),
    );
    adds
}
