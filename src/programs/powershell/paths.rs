//! The paths that a cmdlet is given: by `-Path` with wildcards, by `-LiteralPath`, or through the pipeline.

use super::object::Object;
use super::table::Use;
use crate::programs::Run;
use crate::programs::windows::wildcards;
use crate::vocabulary::{Source, Value};

/// What a path names. PowerShell shows more than files as drives.
pub enum Item {
    File(Value),
    /// `Env:NAME`, `Variable:name`, `Function:name` or `Alias:name`, with the drive in lower case.
    Session {
        drive: String,
        name: Value,
    },
    RegistryKey(Value),
    /// Something on another drive, such as `Cert:`.
    Other,
}

impl Item {
    /// What a path stands for, which with wildcards may be several things.
    pub fn named(run: &Run, path: &Value, has_wildcards: bool) -> Vec<Self> {
        let path = path.with_text(path.text.rsplit("FileSystem::").next().unwrap_or_default());
        let is_drive = |(drive, _): &(&str, &str)| drive.len() > 1 && drive.chars().all(char::is_alphabetic);
        let Some((drive, rest)) = path.text.split_once(':').filter(is_drive) else {
            let paths = if has_wildcards { wildcards(run, &path) } else { vec![run.world.respelled(&path)] };
            return paths.into_iter().map(Self::File).collect();
        };
        let drive = drive.to_lowercase();
        let name = path.with_text(rest.trim_start_matches(['\\', '/']));
        vec![match drive.as_str() {
            "env" | "variable" | "function" | "alias" => Self::Session { drive, name },
            "hklm" | "hkcu" | "hkcr" | "hku" | "registry" => Self::RegistryKey(path),
            "temp" => {
                let path = Value::joined([&run.world.inherited("TEMP"), &name], "/");
                return Self::named(run, &path, has_wildcards);
            }
            _ => Self::Other,
        }]
    }
}

/// The path that an object binds to. A custom object has one if it has a property of that name.
fn path_in(object: &Object) -> Value {
    let property = ["Path", "LiteralPath", "PSPath"].into_iter().find_map(|name| object.entry(name));
    property.unwrap_or(object).value()
}

impl Use<'_, '_> {
    pub fn has_path(&self) -> bool {
        self.bound.has("Path") || self.bound.has("LiteralPath")
    }

    /// Each path as it was given, and whether wildcards count in it. Without one, the input is the paths.
    pub fn given_paths(&self) -> Vec<(Value, bool)> {
        let (given, has_wildcards) = match (self.bound.get("LiteralPath"), self.bound.get("Path")) {
            (Some(literal), _) => (literal, false),
            (None, Some(path)) => (path, true),
            (None, None) => (self.input, true),
        };
        // A block is run for each item of the input, as in `-Path { $_.FullName }`.
        let path = |it: &Object| if let Object::Block(_) = it { Value::unknown() } else { path_in(it) };
        let with_meaning = |it: &Object| (path(it), has_wildcards && !matches!(it, Object::File(_)));
        given.items().iter().map(with_meaning).filter(|(path, _)| !path.text.is_empty()).collect()
    }

    pub fn items(&self) -> Vec<Item> {
        self.given_paths()
            .iter()
            .flat_map(|(path, has_wildcards)| Item::named(self.run, path, *has_wildcards))
            .collect()
    }

    /// The files among the items. Changing anything else is an unknown effect.
    pub fn files_to_change(&mut self) -> Vec<Value> {
        let mut files = Vec::new();
        for item in self.items() {
            if let Item::File(file) = item { files.push(file) } else { self.run.unknown() }
        }
        files
    }

    /// A path that a parameter such as `-Destination` is given.
    pub fn path(&self, parameter: &str) -> Option<Value> {
        let given = self.bound.get(parameter)?;
        Some(if let Object::Block(_) = given {
            Value::unknown()
        } else {
            self.run.world.respelled(&given.value())
        })
    }
}

/// The object for a file, which keeps its meaning when the shell moves to another folder.
pub fn file_object(run: &Run, path: &Value) -> Object {
    let targets = run.targets(path);
    match targets.as_slice() {
        [only] if only.exact().is_some() => Object::File(only.spelled_text().into()),
        _ => Object::File(Value {
            sources: targets.into_iter().map(Source::Names).collect(),
            ..Value::unknown()
        }),
    }
}
