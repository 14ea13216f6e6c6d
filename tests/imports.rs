//! Imports point one way: down the list of folders, and in no circle among the modules of one folder.
#![allow(clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// Each may import only those before it.
const ORDER: &[&str] = &[
    "plumbing",
    "vocabulary",
    "catalogue",
    "shell",
    "workspace",
    "store",
    "recovery",
    "overlay",
    "programs",
    "trace",
    "policy",
    "stakes",
    "secrets",
    "rules",
    "copies",
    "approval",
    "host",
    "guard",
    "log",
    "settle",
    "cli",
    "fuzzing",
];

/// A module's path from the crate's root.
type Module = Vec<String>;

/// From each module to the siblings that it, or any module inside it, names. What a folder's `mod.rs`
/// holds or exports is the folder's own, and free to all inside.
type Imports = BTreeMap<Module, BTreeSet<Module>>;

fn sources() -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = glob::glob(&format!("{}/**/*.rs", glob::Pattern::escape(root.to_str().unwrap()))).unwrap();
    let read = |file: &Path| {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let names = path.iter().map(|name| name.to_str().unwrap().to_owned());
        let module = names.filter(|name| !["mod", "lib", "main"].contains(&name.as_str())).collect();
        (module, std::fs::read_to_string(file).unwrap())
    };
    files.map(|file| read(&file.unwrap())).collect()
}

/// Every path that starts at `crate` or `super`, with groups such as `a::{b, c::d}` spelled out.
fn paths(module: &[String], source: &str) -> Vec<Module> {
    let tokens = Regex::new(r"//.*|\w+|::|\S").unwrap();
    let (mut found, mut groups, mut path) = (Vec::new(), Vec::<Module>::new(), None::<Module>);
    let mut here = module.to_vec();
    let mut before = "";
    for token in tokens.find_iter(source).map(|token| token.as_str()).filter(|it| !it.starts_with("//")) {
        match (token, &mut path) {
            ("{", None) if before == "tests" => here.push(before.into()),
            ("crate", None) => path = Some(Vec::new()),
            ("super", _) => drop(path.get_or_insert(here.clone()).pop()),
            ("::", _) => {}
            ("{", Some(start)) if before == "::" => groups.push(start.clone()),
            (",", _) if !groups.is_empty() => {
                found.extend(std::mem::replace(&mut path, groups.last().cloned()))
            }
            (name, Some(path)) if name != "}" && ["::", "{", ","].contains(&before) => path.push(name.into()),
            _ => {
                found.extend(path.take());
                groups.truncate(groups.len().saturating_sub(usize::from(token == "}")));
            }
        }
        before = token;
    }
    found
}

fn imports(sources: &BTreeMap<Module, String>) -> Imports {
    let mut imports = Imports::new();
    for (module, source) in sources {
        for path in paths(module, source) {
            let shared = module.iter().zip(&path).take_while(|(one, other)| one == other).count();
            if let (Some(from), Some(to)) = (module.get(..=shared), path.get(..=shared))
                && sources.contains_key(to)
            {
                imports.entry(from.into()).or_default().insert(to.into());
            }
        }
    }
    imports
}

/// The modules whose imports lead back to them.
fn in_circles(imports: &Imports) -> Vec<String> {
    let comes_back = |start: &&Module| {
        let (mut reached, mut open) = (BTreeSet::new(), vec![*start]);
        while let Some(module) = open.pop() {
            open.extend(imports.get(module).into_iter().flatten().filter(|&next| reached.insert(next)));
        }
        reached.contains(start)
    };
    imports.keys().filter(comes_back).map(|module| module.join("::")).collect()
}

#[test]
fn folders_import_only_those_before_them() {
    let sources = sources();
    let rank = |module: &Module| ORDER.iter().position(|name| *name == module[0]);
    for module in sources.keys().filter(|module| module.len() == 1) {
        assert!(rank(module).is_some(), "give {module:?} its place in the order");
    }
    for (from, imported) in imports(&sources).iter().filter(|(from, _)| from.len() == 1) {
        for to in imported {
            assert!(rank(to) < rank(from), "{from:?} imports {to:?}, which comes after it");
        }
    }
}

#[test]
fn no_import_comes_back() {
    assert_eq!(in_circles(&imports(&sources())), [""; 0]);
}

#[test]
fn a_circle_is_found_however_it_is_spelled() {
    for (source, expected) in [
        ("use super::b::B;", "f::a f::b"),
        ("use super::{C, b};", "f::a f::b"),
        ("use crate::{f::{x::{Y, Z}, b::B}, other};", "f::a f::b"),
        ("fn run() { crate::f::b::run() }", "f::a f::b"),
        ("use super::super::g::G;", "f g"),
        ("mod tests { use super::super::b; }", "f::a f::b"),
        ("mod tests { use super::b; }", ""),
        ("pub(super) fn b() {} // super::b", ""),
    ] {
        let files = [("f", ""), ("f a", source), ("f b", "use super::a::A;"), ("g", "use crate::f::F;")];
        let sources = files.map(|(path, text)| (path.split(' ').map(Into::into).collect(), text.into()));
        assert_eq!(in_circles(&imports(&sources.into())).join(" "), expected, "{source}");
    }
}
