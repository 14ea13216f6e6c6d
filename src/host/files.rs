//! The files of every host through which the guard is loaded and agents are limited.

use std::path::{Path, PathBuf};

use super::claude::catalogue::Catalogue;
use super::{claude, opencode};
use crate::plumbing::{Machine, Names};
use crate::vocabulary::{After, HostFiles, Lifts, Tampering};

/// The files of all hosts, whichever is calling.
pub struct Files<'a> {
    pub machine: &'a Machine,
    pub project: Option<&'a Path>,
    pub lifts: Lifts,
}

enum Kind {
    ClaudeSettings,
    ClaudeAgent,
    ClaudePluginList,
    /// Says which type a subagent really has.
    ClaudeSubagentRecord,
    OpenCodeRules,
    /// A part of our own plugin for either host.
    Plugin,
}

impl Files<'_> {
    /// Goes by the name first, so that an ordinary file costs no look at the disk.
    fn kind(&self, path: &Path) -> Option<Kind> {
        let folded = path.file_name()?.to_str()?.to_ascii_lowercase();
        let (name, folder) = (folded.as_str(), path.parent()?);
        let config = || claude::settings::config_folder(self.machine);
        let is_claudes = |folder: &Path| folder.ends_with(".claude") || same(folder, &config());
        let is_opencodes = |folder: &Path| {
            folder.ends_with(".opencode") || same(folder, &opencode::config_folder(self.machine))
        };
        let owner = |names| {
            let is_named = move |at: &&Path| {
                at.file_name().is_some_and(|name| Names(names).has(&name.to_string_lossy()))
            };
            folder.ancestors().filter(is_named).filter_map(Path::parent)
        };
        Some(match name.rsplit('.').next()? {
            "json" | "sh" if Names("hooks.json plugin.json sekisho.sh").has(name) => folder
                .parent()
                .filter(|root| self.plugin_roots().any(|ours| same(&ours, root)))
                .map(|_| Kind::Plugin)?,
            "js" if name == opencode::registration::FILE && folder.parent().is_some_and(is_opencodes) => {
                Kind::Plugin
            }
            "json" | "jsonc" if name.starts_with("opencode.") => Kind::OpenCodeRules,
            "json" if name == "installed_plugins.json" => Kind::ClaudePluginList,
            "json" if name.ends_with(".meta.json") && folder.ends_with("subagents") => {
                Kind::ClaudeSubagentRecord
            }
            "json" if Names("settings.json settings.local.json").has(name) && is_claudes(folder) => {
                Kind::ClaudeSettings
            }
            "json" if name == claude::settings::REMOTE && is_claudes(folder) => Kind::ClaudeSettings,
            "json" if path.starts_with(claude::settings::managed_folder(self.machine)) => {
                Kind::ClaudeSettings
            }
            // Dotfile managers make the user's settings a link.
            "json" if same(path, &config().join("settings.json")) => Kind::ClaudeSettings,
            "md" if owner("agent agents").any(is_opencodes) => Kind::OpenCodeRules,
            "md" if owner("agents").any(|owner| {
                is_claudes(owner)
                    || owner.starts_with(config())
                    || owner.join(".claude-plugin").is_dir()
                    || same(&owner.join("agents"), &config().join("agents"))
            }) =>
            {
                Kind::ClaudeAgent
            }
            _ => return None,
        })
    }

    /// Where the host has loaded, or would load, our Claude Code plugin from.
    fn plugin_roots(&self) -> impl Iterator<Item = PathBuf> {
        let plugins = Catalogue::at(self.machine, self.project).plugins();
        let installed = plugins.into_iter().filter(|plugin| plugin.name == "sekisho");
        installed.map(|plugin| plugin.root).chain(self.machine.var("CLAUDE_PLUGIN_ROOT").map(Into::into))
    }
}

fn same(one: &Path, other: &Path) -> bool {
    one == other || other.canonicalize().is_ok_and(|real| real == one)
}

impl HostFiles for Files<'_> {
    fn known(&self) -> Vec<PathBuf> {
        let mut known: Vec<_> =
            claude::settings::files(self.machine, self.project).into_iter().map(|(_, file)| file).collect();
        known.push(claude::settings::config_folder(self.machine).join("plugins/installed_plugins.json"));
        known.extend(self.plugin_roots().map(|root| root.join("hooks/hooks.json")));
        known.extend(opencode::registration::places(self.machine, self.project));
        for folder in Catalogue::at(self.machine, self.project).folders() {
            claude::catalogue::walk(&folder, &mut |file| known.push(file.into()));
        }
        known
    }

    fn owns(&self, path: &Path) -> bool {
        self.kind(path).is_some()
    }

    fn review(&self, path: &Path, before: Option<&str>, after: After) -> Option<Tampering> {
        match (before, after) {
            (None, After::Gone) => return None,
            (Some(before), After::Text(after)) if before == after => return None,
            _ => {}
        }
        match self.kind(path)? {
            Kind::ClaudeSettings => claude::review::settings(before, after, self.lifts),
            Kind::ClaudeAgent => claude::review::definition(before, after),
            Kind::ClaudePluginList => claude::review::installed_plugins(before, after),
            Kind::ClaudeSubagentRecord => {
                Some(Tampering::Weakens("change the record of a subagent's type".into()))
            }
            Kind::OpenCodeRules => opencode::review::rules(before?, after),
            Kind::Plugin => Some(Tampering::Disables("remove or change the sekisho plugin".into())),
        }
    }
}
