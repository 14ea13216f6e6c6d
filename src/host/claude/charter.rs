//! What the settings and an agent's definition say about an actor.
//!
//! The host uses one definition for each name. Here the limits of all of them apply, so that a file in a
//! cloned repository cannot remove the limits of a built-in agent or of the user's own.

use std::mem::discriminant;
use std::path::{Path, PathBuf};

use super::catalogue::Catalogue;
use super::definition::{Definition, Mode};
use super::flags::{ADD_DIR, ALLOWED_TOOLS, DISALLOWED_TOOLS, Flags};
use super::permission::{self, Origin, Purpose, WRITING_TOOLS};
use super::settings::{self, Settings, Source};
use super::subagent;
use crate::host::{Incoming, Session};
use crate::plumbing::{Machine, Names, sort_by_key, system};
use crate::vocabulary::{Charter, CommandPattern, PathPattern, Permission, Subject, Verdict};

pub const READ_ONLY: Names = Names("Explore Plan");

/// Under `claude --bg`, the model is told to use the `tmp` in this folder.
const JOB_FOLDER: &str = "CLAUDE_JOB_DIR";

pub fn is_read_only(kind: &str, session: &Session, machine: &Machine) -> bool {
    let start = session.start.as_deref();
    READ_ONLY.has(kind) || {
        let flags = Flags::of_host(machine, start, kind.contains(':'));
        let definitions = Catalogue { machine, start, flags }.definitions(Some(kind));
        definitions.iter().any(|definition| definition.mode == Some(Mode::Plan))
    }
}

pub fn read(incoming: &Incoming, machine: &Machine) -> Charter {
    let kinds = || incoming.actor.kind.iter().chain(&incoming.actor.bound_by);
    let start = incoming.session.start.as_deref();
    let flags = Flags::of_host(machine, start, kinds().any(|kind| kind.contains(':')));
    let layers = settings::layers(machine, start, &flags);
    let config = settings::config_folder(machine);
    let project = start.unwrap_or(Path::new("/"));
    let origin = Origin { file: &config, anchor: project, start: project, home: &machine.home };

    let mut charter =
        Charter { folders: flags.folders(ADD_DIR).filter_map(real).collect(), ..Charter::default() };
    // The host has the main agent keep its notes beside the transcripts.
    let notes =
        incoming.session.transcript.as_deref().and_then(Path::parent).filter(|it| it.starts_with(&config));
    charter.folders.extend(notes.map(|folder| folder.join("memory")));
    charter.temp_folders.extend(PathPattern::under(&config, "jobs/*/tmp"));
    charter.variables.push((JOB_FOLDER, machine.var(JOB_FOLDER).unwrap_or_default()));
    if let (Some(id), Some(cwd)) = (incoming.actor.id(), &incoming.call.cwd) {
        charter.worktree = subagent::worktree(&incoming.session, id, cwd);
    }
    let allowed = flags.rules(ALLOWED_TOOLS);
    let denied = flags.rules(DISALLOWED_TOOLS);
    let on_command_line = Origin { file: Path::new("Claude Code's command line"), ..origin };
    charter.denied.extend(permission::forbidden(permission::list(&denied), on_command_line));
    add_allowed(&mut charter, permission::list(&allowed), on_command_line);
    for layer in &layers {
        let anchor = if layer.source == Source::User { &config } else { project };
        add_settings(&mut charter, layer, Origin { file: &layer.file, anchor, ..origin });
    }

    let catalogue = Catalogue { machine, start, flags };
    // For each thing that makes the agent read-only, the commands that it grants.
    let mut grants = Vec::new();
    for kind in kinds() {
        charter.read_only |= READ_ONLY.has(kind);
        grants.extend(READ_ONLY.has(kind).then(Vec::new));
        let mut definitions = catalogue.definitions(Some(kind));
        sort_by_key(&mut definitions, |definition| !definition.file.starts_with(&config));
        let mode = incoming.session.mode.as_deref().and_then(Mode::named);
        for definition in &definitions {
            add_definition(&mut charter, definition, mode, Origin { file: &definition.file, ..origin });
            charter.plan_files.extend(memory(definition, &config, project));
            grants
                .extend((definition.mode == Some(Mode::Plan)).then(|| granted_commands(definition, origin)));
        }
    }
    charter.granted = grants.first().cloned().unwrap_or_default();
    charter.granted.retain(|command| grants.iter().all(|granted| granted.contains(command)));

    let chosen =
        layers.iter().filter_map(|layer| layer.value["plansDirectory"].as_str().filter(|_| layer.is_own()));
    charter
        .plan_files
        .extend(chosen.filter_map(|folder| PathPattern::under(project, &format!("{folder}/*.md")).ok()));
    charter.plan_files.extend(PathPattern::under(&config, "plans/*.md"));
    charter
}

fn real(folder: PathBuf) -> Option<PathBuf> {
    system::real_path(folder).ok()
}

fn add_settings(charter: &mut Charter, layer: &Settings, origin: Origin) {
    let entries = |list| settings::permissions(&layer.value, list);
    charter.denied.extend(permission::forbidden(entries("deny"), origin));
    let notes = layer.value["autoMemoryDirectory"].as_str();
    if entries("allow").chain(entries("additionalDirectories")).chain(notes).next().is_none()
        || !layer.is_own()
    {
        return;
    }
    add_allowed(charter, entries("allow"), origin);
    let named = |folder: &str| {
        folder.strip_prefix("~/").map_or_else(|| origin.start.join(folder), |rest| origin.home.join(rest))
    };
    charter.folders.extend(entries("additionalDirectories").map(named).filter_map(real));
    // The memory folder need not exist before the first note.
    charter.folders.extend(notes.map(named).map(|folder| real(folder.clone()).unwrap_or(folder)));
}

fn add_allowed<'a>(charter: &mut Charter, rules: impl Iterator<Item = &'a str>, origin: Origin) {
    // A bare `Bash` says nothing about any one command.
    let rules = rules.filter(|rule| permission::split(rule) != ("Bash", None));
    charter.allowed.extend(rules.filter_map(|rule| permission::read(rule, origin, Purpose::Grant)));
}

/// Adds one definition's limits. `in_force` is the mode that the host applies to the call, if that is known.
fn add_definition(charter: &mut Charter, definition: &Definition, in_force: Option<Mode>, origin: Origin) {
    charter.read_only |= definition.mode == Some(Mode::Plan);
    let edits = definition
        .mode
        .and_then(|mode| Some((edit_verdict(mode, in_force)?, format!("permissionMode: {}", mode.name()))));
    charter.edits = charter.edits.take().max(edits);

    charter.denied.extend(permission::forbidden(definition.disallowed.iter().map(String::as_str), origin));

    // If one definition allows only `Bash(ls *)`, a second one of the same name must not add `Bash(rm *)`.
    let limited: Vec<_> = charter.only.iter().map(|permission| discriminant(&permission.subject)).collect();
    let only = narrowed(definition).filter_map(|rule| permission::read(rule, origin, Purpose::Grant));
    charter.only.extend(only.filter(|Permission { subject, .. }| {
        !matches!(subject, Subject::Tool(_)) && !limited.contains(&discriminant(subject))
    }));
}

/// The commands that a definition lists in `tools`, such as `bun test *` for `Bash(bun test *)`.
fn granted_commands(definition: &Definition, origin: Origin) -> Vec<CommandPattern> {
    let rules = definition.tools.iter().flatten().filter(|rule| permission::split(rule).1.is_some());
    let commands = rules.filter_map(|rule| match permission::read(rule, origin, Purpose::Grant)?.subject {
        Subject::Command(pattern) => Some(pattern),
        _ => None,
    });
    commands.collect()
}

/// What the guard must do about edits so that the declared mode holds, given the mode that the host applies.
pub fn edit_verdict(declared: Mode, in_force: Option<Mode>) -> Option<Verdict> {
    match declared {
        Mode::Default if in_force.is_none_or(Mode::is_loose) => Some(Verdict::Ask),
        Mode::DontAsk if in_force.is_none_or(|mode| mode < declared) => Some(Verdict::Deny),
        _ => None,
    }
}

/// The entries of `tools` that grant only a part of a tool, such as `Bash(ls *)` where there is no plain `Bash`.
pub fn narrowed(definition: &Definition) -> impl Iterator<Item = &str> {
    let family = |tool| if WRITING_TOOLS.has(tool) { "Edit" } else { tool };
    let rules = || definition.tools.iter().flatten().map(String::as_str);
    rules().filter(move |rule| {
        let (tool, specifier) = permission::split(rule);
        let whole = |(other, specifier): (_, Option<_>)| specifier.is_none() && family(other) == family(tool);
        specifier.is_some()
            && Names("Bash Read Edit").has(family(tool))
            && !rules().map(permission::split).any(whole)
    })
}

/// The files in which an agent with `memory` keeps its notes. The host has even a read-only agent write those.
fn memory(definition: &Definition, config: &Path, project: &Path) -> Option<PathPattern> {
    let folder = match definition.memory.as_deref()? {
        "user" => config.join("agent-memory"),
        "project" => project.join(".claude/agent-memory"),
        "local" => project.join(".claude/agent-memory-local"),
        _ => return None,
    };
    PathPattern::under(&folder.join(definition.name.replace([':', '/', '.'], "-")), "**/*.md").ok()
}
