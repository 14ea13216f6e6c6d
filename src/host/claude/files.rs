//! The files through which Claude Code loads the guard and limits its agents.

use std::path::{Path, PathBuf};

use super::catalogue::Catalogue;
use super::{review, settings};
use crate::host::Files;
use crate::host::definitions::below;
use crate::host::place::is_same_file;
use crate::plumbing::Names;
use crate::vocabulary::{After, Tampering};

pub enum Kind {
    Settings,
    Agent,
    PluginList,
    /// A `.meta.json`, which says which type a subagent really has.
    SubagentRecord,
    /// A part of our own plugin.
    Plugin,
}

/// Which of Claude Code's files a path is. The name is checked first, so an ordinary file costs no look at the disk.
pub fn kind(files: &Files, path: &Path) -> Option<Kind> {
    let folded = path.file_name()?.to_str()?.to_ascii_lowercase();
    let name = folded.as_str();
    let folder = path.parent()?;
    let config = || settings::config_folder(files.machine);
    let is_claudes = |folder: &Path| folder.ends_with(".claude") || is_same_file(folder, &config());
    let mut owners = folder.ancestors().filter(|at| at.ends_with("agents")).filter_map(Path::parent);
    Some(match name.rsplit('.').next()? {
        "json" | "sh" if Names("hooks.json plugin.json sekisho.sh").has(name) => folder
            .parent()
            .filter(|root| plugin_roots(files).any(|ours| is_same_file(&ours, root)))
            .map(|_| Kind::Plugin)?,
        "json" if name == "installed_plugins.json" => Kind::PluginList,
        "json" if name.ends_with(".meta.json") && folder.ends_with("subagents") => Kind::SubagentRecord,
        "json" if Names("settings.json settings.local.json").has(name) && is_claudes(folder) => {
            Kind::Settings
        }
        "json" if name == settings::REMOTE && is_claudes(folder) => Kind::Settings,
        "json" if path.starts_with(settings::managed_folder(files.machine)) => Kind::Settings,
        // Dotfile managers make the user's settings a link.
        "json" if is_same_file(path, &config().join("settings.json")) => Kind::Settings,
        "md" if owners.any(|owner| {
            is_claudes(owner)
                || owner.starts_with(config())
                || owner.join(".claude-plugin").is_dir()
                || is_same_file(&owner.join("agents"), &config().join("agents"))
        }) =>
        {
            Kind::Agent
        }
        _ => return None,
    })
}

/// Where the host has loaded, or would load, our plugin from.
fn plugin_roots(files: &Files) -> impl Iterator<Item = PathBuf> {
    let plugins = Catalogue::at(files.machine, files.project).plugins();
    let installed = plugins.into_iter().filter(|plugin| plugin.name == "sekisho");
    installed.map(|plugin| plugin.root).chain(files.machine.var("CLAUDE_PLUGIN_ROOT").map(Into::into))
}

pub fn known(files: &Files) -> Vec<PathBuf> {
    let mut known: Vec<_> =
        settings::files(files.machine, files.project).into_iter().map(|(_, file)| file).collect();
    known.push(settings::config_folder(files.machine).join("plugins/installed_plugins.json"));
    known.extend(plugin_roots(files).map(|root| root.join("hooks/hooks.json")));
    for folder in Catalogue::at(files.machine, files.project).folders() {
        known.extend(below(&folder, "md"));
    }
    known
}

pub fn review(files: &Files, path: &Path, before: Option<&str>, after: After) -> Option<Tampering> {
    match kind(files, path)? {
        Kind::Settings => review::settings(before, after),
        Kind::Agent => review::definition(before, after),
        Kind::PluginList => review::installed_plugins(before, after),
        Kind::SubagentRecord => Some(Tampering::Weakens("change the record of a subagent's type".into())),
        Kind::Plugin => Some(Tampering::Disables("remove or change the sekisho plugin".into())),
    }
}
