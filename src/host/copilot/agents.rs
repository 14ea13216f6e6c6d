//! Copilot's agents. It calls some of them read-only, and lets each of those write through the shell.

use std::path::Path;

use super::HOST;
use crate::host::abilities::{Access, Agent, Stage};
use crate::host::claude::catalogue::Catalogue;
use crate::host::claude::definition::{Definition, front_matter};
use crate::host::definitions::below;
use crate::host::{Incoming, Mode, Session, checkout, claude};
use crate::plumbing::{Machine, Names, sort_by, text};
use crate::vocabulary::{Actor, Charter, PathPattern};

const READ_ONLY: Names = Names("explore code-review security-review rubber-duck");
const FREE: Names = Names("general-purpose research task");

/// The names in `tools` that offer each kind of tool.
const EDITING: Names = Names("edit create write multiedit notebookedit apply_patch");
const SHELLS: Names = Names("execute shell bash* powershell");

/// The model is told to keep its plan and its working files in the session's folder.
const NOTES: Names = Names("session-state/*/plan.md session-state/*/files session-state/*/research");

pub fn charter(incoming: &Incoming, machine: &Machine) -> Charter {
    let config = HOST.config_folder(machine);
    Charter {
        read_only: incoming.is_from_read_only_agent(machine),
        temp_folders: NOTES.each().filter_map(|notes| PathPattern::under(&config, notes).ok()).collect(),
        ..Charter::default()
    }
}

pub fn is_read_only(kind: &str, session: &Session, machine: &Machine) -> bool {
    READ_ONLY.has(kind)
        || borrowed(machine, session.start.as_deref(), Some(kind))
            .iter()
            .any(|it| it.mode == Some(Mode::Plan))
}

/// The project's definitions for Claude Code, which Copilot reads too.
fn borrowed(machine: &Machine, start: Option<&Path>, wanted: Option<&str>) -> Vec<Definition> {
    let users = claude::HOST.config_folder(machine);
    let mut found = Catalogue::at(machine, start).definitions(wanted);
    found.retain(|definition| !definition.file.starts_with(&users));
    found
}

pub fn all(machine: &Machine, start: &Path) -> Vec<Agent> {
    let mut definitions = Vec::new();
    for folder in [HOST.config_folder(machine), checkout::root(start).join(".github")] {
        definitions.extend(below(&folder.join("agents"), "md").filter_map(|file| load(&file)));
    }
    definitions.extend(borrowed(machine, Some(start), None));
    let built_in = READ_ONLY.each().chain(FREE.each());
    definitions.extend(built_in.map(|name| Definition { name: name.into(), ..Definition::default() }));
    sort_by(&mut definitions, |one, other| one.name.cmp(&other.name));
    definitions.dedup_by(|one, other| one.name == other.name);
    let session = Session { start: Some(start.into()), ..Session::default() };
    definitions.iter().map(|it| agent(it, is_read_only(&it.name, &session, machine))).collect()
}

/// An agent without a `name` is named after its file.
fn load(file: &Path) -> Option<Definition> {
    let mut definition = Definition::parse(&front_matter(&text::read_lossy(file).ok()?)?, file);
    if definition.name.is_empty() {
        definition.name = file.file_stem()?.to_str()?.trim_end_matches(".agent").into();
    }
    Some(definition)
}

fn agent(Definition { name, file, tools, .. }: &Definition, is_read_only: bool) -> Agent {
    let file = Some(file.clone()).filter(|file| !file.as_os_str().is_empty());
    let is_explorer = file.is_none() && name == "explore";
    let access = |kind: Names| match tools {
        Some(tools) if !tools.iter().any(|tool| kind.has(&tool.to_lowercase())) => Access::Closed,
        _ => Access::Open,
    };
    let edit = if is_explorer { Access::Closed } else { access(EDITING) };
    let shell = access(SHELLS);
    let listed = tools.as_ref().map(|tools| format!("tools: {}", tools.join(", ")));
    let read_only = || is_read_only.then(|| "read-only".to_owned());
    let can_write_by_shell = shell == Access::Open && (is_read_only || edit == Access::Closed);
    Agent {
        host: HOST,
        name: name.clone(),
        file,
        declares: read_only().into_iter().chain(listed.clone()).collect(),
        edit,
        shell,
        layers: Vec::from_iter(listed.map(|effect| Stage { name: "offered", effect })),
        sekisho_adds: Vec::from_iter(read_only()),
        warnings: Vec::from_iter(
            can_write_by_shell.then(|| "the host lets it write through the shell".into()),
        ),
        slips: Vec::new(),
        actor: Actor::subagent("", Some(name)),
    }
}
