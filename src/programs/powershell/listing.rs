//! The cmdlets that find files and work on paths, and how a test on a name narrows what was found.

use std::rc::Rc;

use super::object::Object;
use super::paths::{Item, file_object};
use super::table::{Cmdlet, Use, cmdlet};
use crate::plumbing::Names;
use crate::programs::Run;
use crate::programs::windows::{is_file, matching};
use crate::vocabulary::{Filter, HOLE, Pick, Search, Source, Target, Value};
use crate::workspace::{Presence, Zone};

/// A search keeps this many tests. Leaving out a further one only makes it wider.
const MAX_TESTS: usize = 32;

pub const CMDLETS: &[Cmdlet] = &[
    cmdlet("Get-ChildItem gci dir ls", "a -r -fi *.md | ri", "delete a (what a search finds)")
        .positional("Path Filter|fi|fil")
        .valued("LiteralPath|PSPath|LP Include Exclude Depth|d Attributes")
        .switches(
            "Recurse|s|r Force Name FollowSymlink Directory|ad|Dir File|af Hidden|ah|h ReadOnly|ar System|as",
        )
        .then(children),
    cmdlet("Get-Item gi Resolve-Path rvpa Convert-Path cvpa", "a | ri", "delete a")
        .positional("Path")
        .valued("LiteralPath|PSPath|LP Filter Include Exclude Credential Stream RelativeBasePath")
        .switches("Force Relative")
        .then(|it| Object::from_items(it.items().iter().map(|item| object_for(it.run, item)).collect())),
    cmdlet("Get-Location gl pwd", "| ri", "delete .").then(|it| file_object(it.run, &".".into())),
    cmdlet("Test-Path", "a", "nothing")
        .positional("Path")
        .valued("LiteralPath|PSPath|LP Filter Include Exclude PathType|Type Credential OlderThan NewerThan")
        .switches("IsValid")
        .then(test_path),
    cmdlet("Join-Path", r"a b\ c | ri", "delete a/b/c")
        .positional("Path|PSPath ChildPath AdditionalChildPath")
        .valued("Credential")
        .switches("Resolve")
        .then(|it| {
            let below = [it.bound.values("ChildPath"), it.bound.with_surplus("AdditionalChildPath").values()]
                .concat();
            // An empty path is an error, and gives nothing.
            let mut parents = it.bound.get("Path").unwrap_or(it.input).values();
            parents.retain(|parent| !parent.text.is_empty());
            Object::from_items(parents.iter().map(|parent| Object::Text(joined(parent, &below))).collect())
        }),
    cmdlet("Split-Path", r"a\b\c -Parent | ri", "delete a/b")
        .positional("Path")
        .valued("LiteralPath|PSPath|LP Credential")
        .switches("Qualifier NoQualifier Parent Leaf LeafBase Extension Resolve IsAbsolute")
        .then(|it| {
            let part = |(path, _): &(Value, bool)| match it
                .bound
                .names()
                .find(|name| Names("Leaf* *Qualifier Extension IsAbsolute").has(name))
            {
                None => Object::Text(parent(path)),
                Some("Leaf") => Object::Text(leaf(path)),
                Some(_) => Object::unknown(),
            };
            Object::from_items(it.given_paths().iter().map(part).collect())
        }),
];

pub fn joined(parent: &Value, children: &[Value]) -> Value {
    let mut path = parent.clone();
    for child in children {
        path.text.truncate(path.text.trim_end_matches(['/', '\\']).len());
        path.text.push('/');
        path.push(&child.with_text(child.text.trim_start_matches(['/', '\\'])));
    }
    path
}

fn split(path: &Value) -> Option<(&str, &str)> {
    let text = path.text.trim_end_matches(['/', '\\']);
    text.rsplit_once(['/', '\\']).or(path.is_known().then_some(("", text)))
}

pub fn parent(path: &Value) -> Value {
    match split(path).filter(|(_, name)| !name.contains(HOLE)) {
        Some((folder, _)) if folder.ends_with(':') || (folder.is_empty() && path.text.starts_with('/')) => {
            format!("{folder}/").into()
        }
        Some((folder, _)) => folder.into(),
        None => Value::unknown(),
    }
}

/// The last name. For what a search finds, the names stand for the same files.
pub fn leaf(path: &Value) -> Value {
    split(path).map_or_else(|| path.clone(), |(_, name)| name.into())
}

fn object_for(run: &Run, item: &Item) -> Object {
    match item {
        Item::File(path) => file_object(run, path),
        Item::Session { drive, name } if drive == "env" => environment(run, name),
        _ => Object::unknown(),
    }
}

/// What `Env:NAME` holds. A wildcard picks variables as a search of the environment would.
pub fn environment(run: &Run, name: &Value) -> Object {
    let upper = name.text.to_uppercase();
    if name.is_known() && !upper.is_empty() && !upper.contains(['*', '?']) {
        return Object::Text(run.world.variable(&upper).unwrap_or_else(|| run.world.inherited(&upper)));
    }
    Object::Lines(variables_named(&Value::of(Source::Environment), name))
}

/// What is left of a value that holds the environment, once only the names that match a pattern are kept.
pub fn variables_named(value: &Value, pattern: &Value) -> Value {
    let mut kept = value.clone();
    let may_hold_secrets = !pattern.is_known() || crate::programs::grep::may_select_secrets(&pattern.text);
    kept.sources.retain(|source| may_hold_secrets || *source != Source::Environment);
    kept
}

fn test_path(it: &mut Use) -> Object {
    let is_plain = it.bound.names().all(|name| Names("*Path PathType ErrorAction").has(name));
    let operator = match it.bound.word("PathType").chars().next() {
        Some('c') => "-d",
        Some('l') => "-f",
        _ => "-e",
    };
    match it.items().as_slice() {
        [Item::File(path)] if is_plain && path.is_known() && !path.is_glob => {
            Object::Test(Rc::new([operator.into(), path.clone()]))
        }
        _ => Object::unknown(),
    }
}

impl Use<'_, '_> {
    /// What `-Filter`, `-Include` and `-Exclude` ask of a name.
    pub fn name_filters(&self) -> Vec<Filter> {
        let any = |parameter| {
            let patterns = self.bound.values(parameter);
            (!patterns.is_empty()).then(|| Filter::Any(patterns.iter().map(matching).collect()))
        };
        let excluded = any("Exclude").map(|filter| Filter::Not(Box::new(filter)));
        [any("Filter"), any("Include"), excluded].into_iter().flatten().collect()
    }

    /// What a search below a folder finds. Without `-Force` it passes over `.git`, which Windows hides.
    pub fn search(&self, folder: &Value, mut filters: Vec<Filter>, depth: usize) -> Value {
        let sees_hidden = ["Force", "Hidden", "Attributes"].iter().any(|name| self.bound.may_be_on(name));
        let mut found = Value::unknown();
        for folder in self.run.targets(folder) {
            let mut search =
                Search { depths: 1..=depth, ..Search::new(&folder.spelled_text(), Filter::Maybe) };
            if !sees_hidden && self.run.world.workspace().zone_of(&folder) == Some(Zone::Project) {
                search.pruned = Filter::Name(".git".into());
                filters.push(Filter::Not(Box::new(search.pruned.clone())));
            }
            search.filter = Filter::All(filters.clone());
            found.add_sources(&[Source::Names(below(&folder, search))]);
        }
        found
    }
}

/// What a search finds below some folders. Below those that another search has found, that may be any of their files.
fn below(folders: &Target, search: Search) -> Target {
    let Pick::Found(outer) = &folders.pick else { return folders.searched(search) };
    let inside = |name: &&str| Filter::Path(format!("*/{name}/*"));
    let has_names = outer.filter.needs_name(&|_| true);
    let place =
        if has_names { Filter::Any(outer.names().iter().map(inside).collect()) } else { Filter::Maybe };
    folders.picking(Pick::Found(Rc::new(Search::new(".", Filter::All(vec![place, search.filter])))))
}

/// A path with a wildcard in its last name, as its folder and a test for that name.
pub fn split_wildcard(run: &Run, path: &Value) -> Option<(Value, Filter)> {
    let path = run.world.respelled(path);
    let (folder, name) = path.text.rsplit_once('/').unwrap_or((".", &path.text));
    let folder = Value { is_glob: folder.contains(['*', '?']), ..path.with_text(&format!("{folder}/")) };
    name.contains(['*', '?']).then(|| (folder, matching(&name.into())))
}

fn children(it: &mut Use) -> Object {
    let depth = match it.bound.get("Depth").map(|depth| depth.value().text.parse::<u16>()) {
        Some(Ok(depth)) => usize::from(depth) + 1,
        _ if it.bound.may_be_on("Recurse") || it.bound.has("Depth") => usize::MAX,
        _ => 1,
    };
    let mut filters = it.name_filters();
    filters.extend(it.bound.is_on("Directory").then_some(Filter::Folder));
    filters.extend(it.bound.is_on("File").then(is_file));
    filters.extend(
        ["Attributes", "Hidden", "ReadOnly", "System"]
            .iter()
            .any(|name| it.bound.has(name))
            .then_some(Filter::Maybe),
    );

    let mut paths = it.given_paths();
    if paths.is_empty() {
        paths.push((".".into(), false));
    }
    let mut found = Vec::new();
    for (path, has_wildcards) in &paths {
        let wildcard = split_wildcard(it.run, path).filter(|_| *has_wildcards);
        for item in Item::named(it.run, path, *has_wildcards && wildcard.is_none()) {
            found.push(match (&item, &wildcard) {
                (Item::File(_), Some((folder, name))) => {
                    Object::File(it.search(folder, [&filters, std::slice::from_ref(name)].concat(), depth))
                }
                (Item::File(path), None) if it.run.world.presence(&it.run.target(path)) != Presence::File => {
                    Object::File(it.search(path, filters.clone(), depth))
                }
                _ => object_for(it.run, &item),
            });
        }
    }
    Object::from_items(found)
}

/// What a test such as `$_.Extension -eq '.md'` asks of a file, if that can be told. A method such as `EndsWith`
/// counts as an operator.
pub fn name_test(property: &str, operator: &str, operand: &Object) -> Option<Filter> {
    // On one name, the operator `-contains` is `-eq`.
    let operator = operator.strip_prefix('-').map_or(operator.into(), |it| it.replace("contains", "eq"));
    let operator = operator.as_str();
    let negated = if operator == "ne" { Some("eq") } else { operator.strip_prefix("not") };
    if let Some(operator) = negated {
        return Some(Filter::Not(Box::new(name_test(property, operator, operand)?)));
    }
    if property == "psiscontainer" && operator == "eq" {
        return Some(if operand.truth()? { Filter::Folder } else { Filter::Not(Box::new(Filter::Folder)) });
    }
    if property == "length" && operator == "eq" && operand.value().text == "0" {
        return Some(Filter::All(vec![is_file(), Filter::Empty]));
    }
    let mut patterns = Vec::new();
    for text in operand.values() {
        let plain = glob::Pattern::escape(text.known()?);
        match operator {
            "eq" | "in" | "equals" => patterns.push(plain),
            "like" => patterns.push(text.text),
            "startswith" => patterns.push(format!("{plain}*")),
            "endswith" => patterns.push(format!("*{plain}")),
            "contains" => patterns.push(format!("*{plain}*")),
            "match" => patterns.extend(regex_as_wildcards(&text.text)?),
            _ => return None,
        }
    }
    let filter = |pattern: String| match property {
        "name" => Some(Filter::NameInAnyCase(pattern)),
        "extension" if pattern.trim_start_matches('*').starts_with('.') => {
            Some(Filter::NameInAnyCase(format!("*{pattern}")))
        }
        "fullname" if pattern.starts_with('*') => Some(Filter::Path(pattern.replace('\\', "/"))),
        _ => None,
    };
    patterns.into_iter().map(filter).collect::<Option<_>>().map(Filter::Any)
}

/// The wildcards that say the same as a simple regular expression, such as `\.(log|tmp)$` or `^bin$|^obj$`.
fn regex_as_wildcards(regex: &str) -> Option<Vec<String>> {
    let (start, rest) = regex.split_once('(').unwrap_or(("", regex));
    let (choices, end) = rest.split_once(')').unwrap_or((rest, ""));
    let as_wildcard = |choice: &str| {
        let whole = format!("{start}{choice}{end}");
        let text = whole.strip_prefix('^').map_or(format!("*{whole}"), Into::into);
        let text = text.strip_suffix('$').map_or(format!("{text}*"), Into::into);
        let is_plain = |next: char| next.is_alphanumeric() || "_-/ ".contains(next);
        let has_only_text =
            whole.replace(r"\\", "").replace(r"\.", "").trim_matches(['^', '$']).chars().all(is_plain);
        has_only_text.then(|| text.replace(r"\\", "/").replace(r"\.", "."))
    };
    choices.split('|').map(as_wildcard).collect()
}

/// The same object, with only those of its found files that pass a test.
pub fn narrowed(object: &Object, test: &Filter) -> Object {
    let narrow = |source: &Source| match source {
        Source::Names(target @ Target { pick: Pick::Found(search), .. }) => {
            let mut tests = if let Filter::All(tests) = &search.filter {
                tests.clone()
            } else {
                vec![search.filter.clone()]
            };
            tests.extend((tests.len() < MAX_TESTS && !tests.contains(test)).then(|| test.clone()));
            let search = Search { filter: Filter::All(tests), ..Search::clone(search) };
            Source::Names(target.picking(Pick::Found(Rc::new(search))))
        }
        other => other.clone(),
    };
    match object {
        Object::File(found) => {
            Object::File(Value { sources: found.sources.iter().map(narrow).collect(), ..found.clone() })
        }
        Object::List(items) => Object::List(items.iter().map(|item| narrowed(item, test)).collect()),
        other => other.clone(),
    }
}
