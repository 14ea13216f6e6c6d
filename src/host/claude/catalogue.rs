//! Finds agent definitions where the host does: in `--agents`, the project and its parents, the user's
//! folder and plugins.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::definition::{Definition, front_matter};
use super::flags::{ADD_DIR, AGENTS, Flags, PLUGIN_DIR};
use super::settings;
use crate::host::checkout;
use crate::host::definitions::below;
use crate::plumbing::{Machine, text};

pub struct Catalogue<'a> {
    pub machine: &'a Machine,
    pub start: Option<&'a Path>,
    pub flags: Flags,
}

#[derive(Debug)]
pub struct Plugin {
    pub name: String,
    /// The plugin's key in `enabledPlugins`, such as `sekisho@sekisho`, if it was installed from a marketplace.
    pub id: Option<String>,
    pub root: PathBuf,
    manifest: Value,
}

impl<'a> Catalogue<'a> {
    /// The agents and plugins of a host that is started without flags.
    pub fn at(machine: &'a Machine, start: Option<&'a Path>) -> Self {
        Self { machine, start, flags: Flags::default() }
    }

    /// Every definition of one agent, or of all. Of several with one name, the host uses the first.
    pub fn definitions(&self, wanted: Option<&str>) -> Vec<Definition> {
        let mut found = Vec::new();
        for (file, agents) in settings::given(&self.flags, AGENTS) {
            let agents = agents.as_object().into_iter().flatten();
            found.extend(agents.map(|(name, fields)| Definition {
                name: name.clone(),
                ..Definition::from_fields(fields, &file)
            }));
        }
        for folder in self.folders() {
            found.extend(below(&folder, "md").filter_map(|file| load(&file, wanted)));
        }
        if wanted.is_none_or(|name| name.contains(':')) {
            let owner = wanted.and_then(|name| name.split(':').next());
            let plugins =
                self.plugins().into_iter().filter(|plugin| owner.is_none_or(|name| name == plugin.name));
            found.extend(plugins.flat_map(|plugin| plugin.definitions()));
        }
        found.retain(|definition| wanted.map_or(!definition.name.is_empty(), |name| name == definition.name));
        found
    }

    /// The files that seem meant as definitions, but that the host skips, each with the reason.
    pub fn skipped(&self) -> Vec<String> {
        let mut found = Vec::new();
        let mut visit = |file: &Path| {
            let why = match load(file, None) {
                Some(definition) if definition.name.is_empty() => "its front matter has no `name`",
                None if text::read_lossy(file).is_ok_and(|text| text.contains("name:")) => {
                    "its front matter must open with `---` on the first line, and close with another"
                }
                _ => return,
            };
            found.push(format!("{} defines no agent: {why}", file.display()));
        };
        self.folders().iter().flat_map(|folder| below(folder, "md")).for_each(|file| visit(&file));
        found
    }

    /// The folders that hold agents, the nearest first.
    pub fn folders(&self) -> Vec<PathBuf> {
        let root = self.start.and_then(checkout::enclosing);
        let above = self.start.into_iter().flat_map(Path::ancestors);
        let project =
            above.take_while(|&at| at != self.machine.home && root.is_none_or(|root| at.starts_with(root)));
        let folders = project.map(Path::to_path_buf).chain(self.flags.folders(ADD_DIR));
        let user = settings::config_folder(self.machine).join("agents");
        folders.map(|folder| folder.join(".claude/agents")).chain([user]).collect()
    }

    /// The plugins that are given by `--plugin-dir`, kept among the skills, or installed. They need not be turned on.
    pub fn plugins(&self) -> Vec<Plugin> {
        let config = settings::config_folder(self.machine);
        let children =
            |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut plugins = Vec::new();
        // These folders may hold a plugin in each of their subfolders.
        let mut collections = vec![config.join("skills")];
        collections.extend(self.start.map(|start| start.join(".claude/skills")));
        for folder in self.flags.folders(PLUGIN_DIR) {
            let plugin = Plugin::at(folder.clone(), None);
            collections.extend(plugin.manifest.is_null().then_some(folder));
            plugins.push(plugin);
        }
        let collected =
            collections.iter().flat_map(|folder| children(folder)).map(|root| Plugin::at(root, None));
        plugins.extend(collected.filter(|plugin| !plugin.manifest.is_null()));

        let installed = settings::json(&config.join("plugins/installed_plugins.json")).unwrap_or_default();
        for (id, copies) in installed["plugins"].as_object().into_iter().flatten() {
            let copies = copies.as_array().map_or(std::slice::from_ref(copies), Vec::as_slice);
            let roots = copies.iter().filter_map(|copy| copy["installPath"].as_str());
            plugins.extend(roots.map(|root| Plugin::at(root.into(), Some(id))));
        }
        plugins
    }
}

impl Plugin {
    fn at(root: PathBuf, id: Option<&str>) -> Self {
        let manifest = settings::json(&root.join(".claude-plugin/plugin.json")).unwrap_or_default();
        let name = manifest["name"]
            .as_str()
            .or_else(|| id?.split('@').next())
            .or_else(|| root.file_name()?.to_str());
        Self { name: name.unwrap_or_default().into(), id: id.map(Into::into), root, manifest }
    }

    /// A plugin's agent is named `plugin:folder:name`. If its file gives no `name`, the file's own name is used.
    pub fn definitions(&self) -> Vec<Definition> {
        let listed = &self.manifest["agents"];
        let places = match listed {
            Value::Array(places) => places.iter().filter_map(Value::as_str).collect(),
            _ => vec![listed.as_str().unwrap_or("agents")],
        };
        let mut found = Vec::new();
        for place in places.into_iter().map(|place| self.root.join(place)) {
            let mut add = |file: &Path| {
                let Some(mut definition) = load(file, None) else { return };
                let folders =
                    file.parent().and_then(|folder| folder.strip_prefix(&place).ok()).into_iter().flatten();
                let own = if definition.name.is_empty() {
                    file.file_stem()
                } else {
                    Some(definition.name.as_ref())
                };
                let parts = folders.chain(own).map(|part| part.to_string_lossy());
                definition.name = parts.fold(self.name.clone(), |name, part| format!("{name}:{part}"));
                found.push(definition);
            };
            below(&place, "md").for_each(|file| add(&file));
        }
        found
    }
}

/// To save time, a file is parsed only if it mentions the `wanted` name.
fn load(file: &Path, wanted: Option<&str>) -> Option<Definition> {
    let text = text::read_lossy(file).ok()?;
    let front = front_matter(&text).filter(|front| wanted.is_none_or(|name| front.contains(name)))?;
    Some(Definition::parse(&front, file))
}
