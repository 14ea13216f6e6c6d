//! A JavaScript package as its manifests describe it: its scripts, and the other packages of its workspace.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use yaml_rust2::YamlLoader;

use crate::plumbing::{sort, wildcard};
use crate::programs::Run;
use crate::shell::braces;
use crate::vocabulary::{HOLE, PathPattern, Pick, Script, Target, tidy};
use crate::workspace::Presence;

pub struct Package {
    pub folder: PathBuf,
    manifests: Vec<Manifest>,
}

struct Manifest {
    json: Json,
    /// The manifest's path. Nothing if the call itself writes the manifest.
    on_disk: Option<PathBuf>,
}

/// A script in `package.json`, or a task in `deno.json`.
pub struct Task {
    pub name: String,
    pub text: String,
    pub script: Option<Script>,
    /// The tasks that run before it.
    pub needs: Vec<String>,
}

fn manifest_names(run: &Run) -> &'static [&'static str] {
    if run.name == "deno" { &["deno.json", "deno.jsonc", "package.json"] } else { &["package.json"] }
}

/// A file's text as the call would find it, and whether that is the text on disk.
fn read(run: &Run, file: &Path) -> Option<(String, bool)> {
    let file = Target::local(file);
    let contents = run.world.contents(&file);
    let exists = !contents.is_opaque() || run.world.presence(&file) != Presence::Absent;
    exists.then(|| (run.text(&contents), contents.is_opaque()))
}

fn strings(list: &Json) -> impl Iterator<Item = String> {
    list.as_array().into_iter().flatten().filter_map(|item| Some(item.as_str()?.to_owned()))
}

impl Package {
    fn at(run: &Run, folder: &Path) -> Option<Self> {
        let manifest = |name: &&str| {
            let file = folder.join(name);
            let (text, is_on_disk) = read(run, &file)?;
            let json = crate::plumbing::json::lenient(&text);
            Some(Manifest { json: json.unwrap_or_default(), on_disk: is_on_disk.then_some(file) })
        };
        let manifests: Vec<_> = manifest_names(run).iter().filter_map(manifest).collect();
        (!manifests.is_empty()).then(|| Self { folder: folder.into(), manifests })
    }

    /// The package that a folder belongs to.
    pub fn around(run: &Run, folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(|folder| Self::at(run, folder))
    }

    /// The tasks whose names match a pattern.
    pub fn tasks(&self, pattern: &str) -> Vec<Task> {
        let mut tasks: Vec<Task> = Vec::new();
        for Manifest { json, on_disk } in &self.manifests {
            let entries = ["tasks", "scripts"].into_iter().filter_map(|key| json[key].as_object()).flatten();
            for (name, entry) in entries.filter(|(name, _)| wildcard(pattern, name)).take(64) {
                let text = entry.get("command").unwrap_or(entry);
                if tasks.iter().all(|task| task.name != *name) {
                    tasks.push(Task {
                        name: name.clone(),
                        text: text.as_str().unwrap_or_default().into(),
                        script: on_disk.clone().map(|file| Script { file, part: Some(text.to_string()) }),
                        needs: strings(&entry["dependencies"]).collect(),
                    });
                }
            }
        }
        tasks
    }

    /// Whether a filter that is given in `folder` means this package, by its name or by its place.
    /// Which packages have changed, or depend on each other, is not worked out.
    pub fn is_meant_by(&self, filter: &str, folder: &Path) -> Option<bool> {
        if filter.contains(['[', HOLE]) || filter.contains("...") {
            return None;
        }
        let mut names = self.manifests.iter().filter_map(|manifest| manifest.json["name"].as_str());
        let is_named = |name: &str| wildcard(filter, name) || wildcard(&format!("@*/{filter}"), name);
        let place = filter.trim_matches(['{', '}']);
        let base = if place.starts_with('/') { Path::new("/") } else { folder };
        let is_there = || PathPattern::under(base, place).is_ok_and(|place| place.matches(&self.folder));
        Some(names.any(is_named) || is_there())
    }
}

/// The packages that are managed together.
pub struct Monorepo {
    pub root: Option<Package>,
    pub members: Vec<Package>,
}

impl Monorepo {
    /// The workspace that a folder belongs to. Without one, it has no packages.
    pub fn around(run: &Run, folder: &Path) -> Self {
        for folder in folder.ancestors() {
            let root = Package::at(run, folder);
            if let Some(globs) = member_globs(run, folder, root.as_ref()) {
                return Self { root, members: members(run, folder, &globs) };
            }
        }
        Self { root: None, members: Vec::new() }
    }
}

fn member_globs(run: &Run, folder: &Path, package: Option<&Package>) -> Option<Vec<String>> {
    if let Some((text, _)) =
        (run.name == "pnpm").then(|| read(run, &folder.join("pnpm-workspace.yaml"))).flatten()
    {
        // Aliases can make a small file grow without end, and a list of folders has no use for them.
        let documents = (!text.contains(" &")).then(|| YamlLoader::load_from_str(&text).ok()).flatten();
        let globs = documents.iter().flatten().filter_map(|document| document["packages"].as_vec()).flatten();
        return Some(globs.filter_map(|glob| Some(glob.as_str()?.to_owned())).collect());
    }
    let places = ["/workspaces", "/workspaces/packages", "/workspace", "/workspace/members"];
    let lists =
        package?.manifests.iter().flat_map(|manifest| places.map(|place| manifest.json.pointer(place)));
    let globs: Vec<String> = lists.flatten().flat_map(strings).collect();
    (!globs.is_empty()).then_some(globs)
}

fn members(run: &Run, root: &Path, globs: &[String]) -> Vec<Package> {
    let globs: Vec<String> =
        globs.iter().take(256).flat_map(|glob| braces::choices(glob)).take(256).collect();
    let left_out: Vec<PathPattern> =
        globs.iter().filter_map(|glob| PathPattern::under(root, glob.strip_prefix('!')?).ok()).collect();
    let mut folders = Vec::new();
    for glob in globs.iter().filter(|glob| !glob.starts_with('!')) {
        for name in manifest_names(run) {
            let pattern = format!("{}/{name}", glob.trim_start_matches("./").trim_end_matches('/'));
            let files = run.world.find(&Target::local(root).picking(Pick::Glob(pattern)));
            folders.extend(files.iter().filter_map(|file| file.parent()).map(tidy));
        }
    }
    sort(&mut folders);
    folders.dedup();
    folders.retain(|folder| folder != root && !left_out.iter().any(|pattern| pattern.matches(folder)));
    folders.iter().filter_map(|folder| Package::at(run, folder)).collect()
}
