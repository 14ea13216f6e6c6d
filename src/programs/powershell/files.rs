//! The cmdlets that read, write, copy and remove files.

use super::listing::{environment, joined, parent, split_wildcard};
use super::object::Object;
use super::paths::{Item, file_object};
use super::table::{Cmdlet, Use, cmdlet};
use crate::programs::archives::skips_folders;
use crate::programs::windows::{registry, wildcards};
use crate::programs::{Run, Transfer};
use crate::vocabulary::{Change, Effect, Origin, Value};

const PATHS: &str = "LiteralPath|PSPath|LP Filter Include Exclude Credential Stream";
const CONTENT: &str = "LiteralPath|PSPath|LP Filter Include Exclude Credential Stream Encoding";
const SHOWS: &str = "read a; show what is in a";

pub const CMDLETS: &[Cmdlet] = &[
    cmdlet("Get-Content gc cat type", "-Tail 3 a", SHOWS)
        .positional("Path")
        .valued("LiteralPath|PSPath|LP Filter Include Exclude Credential Stream Encoding ReadCount TotalCount|First|Head Tail|Last Delimiter")
        .switches("Force Wait Raw AsByteStream")
        .then(|it| {
            let contents = read(it);
            let is_part = it.bound.has("TotalCount") || it.bound.has("Tail");
            let contents = if is_part { Value::mixed([&contents]) } else { contents };
            if it.bound.is_on("Raw") { Object::Text(contents) } else { Object::Lines(contents) }
        }),
    cmdlet("Import-Csv ipcsv Import-Clixml Import-PowerShellDataFile Format-Hex fhx", "a", SHOWS)
        .positional("Path Delimiter")
        .valued("LiteralPath|PSPath|LP Header Encoding InputObject Count Offset First Skip")
        .then(|it| {
            let is_text = !it.has_path() && !matches!(it.input, Object::File(_));
            Object::Lines(Value::mixed([&if is_text { it.input.value() } else { read(it) }]))
        }),
    cmdlet("Remove-Item ri rm del erase rd rmdir", "-lp a -r -fo", "delete a and all below it")
        .positional("Path")
        .valued(PATHS)
        .switches("Recurse Force")
        .then(remove),
    cmdlet("Set-Content", "a -Value b", "write a")
        .positional("Path Value")
        .valued(CONTENT)
        .switches("PassThru Force NoNewline AsByteStream")
        .then(|it| write_content(it, Change::Replace)),
    cmdlet("Add-Content ac", "a b", "add to a")
        .positional("Path Value")
        .valued(CONTENT)
        .switches("PassThru Force NoNewline AsByteStream")
        .then(|it| write_content(it, Change::Append)),
    cmdlet("Clear-Content clc", "a", "write a")
        .positional("Path")
        .valued(PATHS)
        .switches("Force")
        .then(|it| write_content(it, |_| Change::Replace(Value::default()))),
    cmdlet("Out-File", "-FilePath a -Append", "add to a")
        .positional("Path|FilePath Encoding")
        .valued("LiteralPath|PSPath|LP Width InputObject")
        .switches("Append Force NoClobber|NoOverwrite NoNewline")
        .then(|it| stream(it, it.input.lines())),
    cmdlet("Export-Csv epcsv Export-Clixml Start-Transcript", "a -NoClobber", "write a unless it exists")
        .positional("Path Delimiter")
        .valued("LiteralPath|PSPath|LP InputObject Encoding Depth QuoteFields|QF UseQuotes|UQ")
        .switches("Append Force NoClobber|NoOverwrite UseCulture NoTypeInformation|NTI NoHeader")
        .then(|it| stream(it, Value::mixed([&it.input.value()]))),
    cmdlet("Tee-Object tee", "a", "write a")
        .positional("Path|FilePath")
        .valued("LiteralPath|PSPath|LP InputObject Encoding Variable")
        .switches("Append")
        .then(|it| {
            it.assigned.extend(it.bound.get("Variable").map(|name| (name.value().text, it.input.clone())));
            stream(it, it.input.lines());
            it.input.clone()
        }),
    cmdlet("New-Item ni", "a -Name b -Force", "write a/b")
        .positional("Path")
        .valued("Name ItemType|Type Value|Target Credential")
        .switches("Force")
        .then(|it| new_item(it, &it.bound.word("ItemType"))),
    cmdlet("mkdir md", "a, b -Force", "create a; create b")
        .positional("Path")
        .valued("Name Value Credential")
        .switches("Force")
        .then(|it| new_item(it, "directory")),
    cmdlet("New-TemporaryFile", "| Out-Null", "create /tmp/tmp.new-1").then(|it| temporary_file(it.run)),
    cmdlet("Copy-Item cpi copy cp", "a -Dest b", "write b; read a; copy a to b")
        .positional("Path Destination")
        .valued("LiteralPath|PSPath|LP Filter Include Exclude Credential FromSession ToSession")
        .switches("Container Force Recurse PassThru")
        .then(|it| transfer(it, Transfer::default())),
    cmdlet("Move-Item mi move mv", "a -Dest b", "write b unless it exists; read a; move a to b")
        .positional("Path Destination")
        .valued("LiteralPath|PSPath|LP Filter Include Exclude Credential")
        .switches("Force PassThru")
        .then(|it| transfer(it, Transfer { moves: true, keeps_existing: !it.bound.may_be_on("Force"), into_folder: false })),
    cmdlet("Rename-Item rni ren", r"a\b c", "write a/c unless it exists; read a/b; move a/b to a/c")
        .positional("Path NewName")
        .valued("LiteralPath|PSPath|LP Credential")
        .switches("Force PassThru")
        .then(|it| {
            let name = it.path("NewName").unwrap_or_else(Value::unknown);
            it.files_to_change().iter().for_each(|file| rename(it.run, file, &name));
            Object::Null
        }),
    cmdlet("Compress-Archive", "a b.zip", "read a; add to b.zip; copy a to b.zip")
        .positional("Path DestinationPath")
        .valued("LiteralPath|PSPath CompressionLevel")
        .switches("Update Force PassThru")
        .then(compress),
    cmdlet("Expand-Archive", "a.zip b -Force", "read a.zip; create b; overwrite files in b")
        .positional("Path DestinationPath")
        .valued("LiteralPath|PSPath")
        .switches("Force PassThru")
        .then(|it| {
            read(it);
            let folder = it.path("DestinationPath").unwrap_or_else(Value::unknown);
            it.run.write(&folder, Change::Touch);
            let origin = if it.bound.may_be_on("Force") { Origin::Archive } else { Origin::OnlyNewFiles };
            it.run.effects.push(Effect::Fill(it.run.target(&folder), origin));
            Object::Null
        }),
];

fn read(it: &mut Use) -> Value {
    let mut contents = Value::default();
    for item in it.items() {
        contents.push(&match item {
            Item::File(file) => it.run.read(&file),
            Item::Session { drive, name } if drive == "env" => environment(it.run, &name).value(),
            _ => Value::unknown(),
        });
    }
    contents
}

impl Use<'_, '_> {
    /// The items that the paths name, less the files that `-Filter`, `-Include` and `-Exclude` leave out.
    fn selected(&self) -> Vec<Item> {
        let filters = self.name_filters();
        if filters.is_empty() {
            return self.items();
        }
        let descends = self.bound.may_be_on("Recurse");
        let mut items = Vec::new();
        for (path, has_wildcards) in self.given_paths() {
            let is_narrow = self.bound.has("Include") || self.bound.has("Filter");
            match split_wildcard(self.run, &path).filter(|_| has_wildcards) {
                Some((folder, _)) if descends && is_narrow => {
                    items.push(Item::File(self.search(&folder, filters.clone(), usize::MAX)))
                }
                Some((folder, name)) => {
                    items.push(Item::File(self.search(&folder, [filters.clone(), vec![name]].concat(), 1)))
                }
                None if descends && path.is_known() && self.run.is_folder(&path) => {
                    let depth = if is_narrow { usize::MAX } else { 1 };
                    items.push(Item::File(self.search(&path, filters.clone(), depth)));
                }
                None => items.extend(Item::named(self.run, &path, has_wildcards)),
            }
        }
        items
    }
}

fn remove(it: &mut Use) -> Object {
    for item in it.selected() {
        match item {
            // `-Stream` removes only what is attached to a file.
            Item::File(_) if it.bound.has("Stream") => it.run.unknown(),
            Item::File(file) => it.run.delete(&file, it.bound.may_be_on("Recurse")),
            Item::Session { drive, name } => {
                it.assigned.push((format!("{drive}:{}", name.text), Object::Null))
            }
            Item::RegistryKey(key) => registry::delete(it.run, &key),
            Item::Other => it.run.unknown(),
        }
    }
    Object::Null
}

fn write_content(it: &mut Use, writing: fn(Value) -> Change) -> Object {
    let content = it.bound.get("Value").unwrap_or(it.input);
    for item in it.selected() {
        match item {
            Item::File(file) => it.run.write(&file, writing(content.lines())),
            Item::Session { drive, name } => {
                it.assigned.push((format!("{drive}:{}", name.text), content.clone()))
            }
            _ => it.run.unknown(),
        }
    }
    if it.bound.may_be_on("PassThru") { content.clone() } else { Object::Null }
}

/// Writes to a file that is opened before the pipeline has read anything.
fn stream(it: &mut Use, content: Value) -> Object {
    let writing = if it.bound.is_on("Append") {
        Change::Append
    } else if it.bound.is_on("NoClobber") {
        Change::Create
    } else {
        Change::Replace
    };
    if it.has_path() {
        it.files_to_change().iter().for_each(|file| it.run.stream(file, writing(content.clone())));
    }
    Object::Null
}

fn new_item(it: &mut Use, kind: &str) -> Object {
    let folders = if it.bound.has("Path") || !it.bound.has("Name") {
        it.given_paths()
    } else {
        vec![(".".into(), false)]
    };
    let content = it.bound.get("Value").unwrap_or(it.input);
    let mut made = Vec::new();
    for (path, _) in folders {
        for item in Item::named(it.run, &joined(&path, &it.bound.values("Name")), false) {
            match item {
                Item::File(path) => {
                    make(it, &path, kind, content);
                    made.push(file_object(it.run, &path));
                }
                Item::Session { drive, name } => {
                    it.assigned.push((format!("{drive}:{}", name.text), content.clone()))
                }
                Item::RegistryKey(key) => registry::write(it.run, &key, "", &content.value()),
                Item::Other => it.run.unknown(),
            }
        }
    }
    Object::from_items(made)
}

/// The kind of item may be cut short, as in `-Type dir`.
fn make(it: &mut Use, path: &Value, kind: &str, content: &Object) {
    let overwrites = it.bound.may_be_on("Force");
    match kind.chars().next() {
        Some('d' | 'c') => {
            it.run.acts_as("mkdir", &[if overwrites { "-p" } else { "-v" }.into(), "--".into(), path.clone()])
        }
        Some('s' | 'j' | 'h') => {
            if overwrites {
                it.run.delete(path, false);
            }
            it.run.write(path, Change::Link(it.run.target(&content.value())));
        }
        _ if overwrites => it.run.write(path, Change::Replace(content.lines())),
        _ => it.run.write(path, Change::Create(content.lines())),
    }
}

pub fn temporary_file(run: &mut Run) -> Object {
    run.acts_as("mktemp", &[]);
    Object::File(run.output.clone())
}

fn transfer(it: &mut Use, how: Transfer) -> Object {
    let destination = it.path("Destination").unwrap_or_else(|| ".".into());
    let items = it.selected();
    for item in &items {
        let Item::File(source) = item else {
            it.run.unknown();
            continue;
        };
        if it.bound.has("ToSession") {
            it.run.send_file(source);
            continue;
        }
        let into_folder = it.run.is_folder(&destination) || items.len() > 1;
        it.run.transfer(source, &it.run.target(&destination), Transfer { into_folder, ..how });
        // Without `-Recurse`, the copy of a folder is empty.
        let is_shallow =
            skips_folders(it.run, std::slice::from_ref(source), how.moves || it.bound.is_on("Recurse"));
        it.run.is_ambiguous |= is_shallow || source.is_opaque() || !it.bound.rest.is_empty();
    }
    if it.bound.may_be_on("PassThru") { file_object(it.run, &destination) } else { Object::Null }
}

/// Gives a file another name in its own folder. A file that has that name already is kept.
fn rename(run: &mut Run, file: &Value, name: &Value) {
    let folder = match run.targets(file).first() {
        Some(found) if found.exact().is_none() => format!("{}/", found.path.display()).into(),
        _ => parent(&file_object(run, file).value()),
    };
    let renamed =
        if name.text.contains('/') { name.clone() } else { joined(&folder, std::slice::from_ref(name)) };
    run.transfer(
        file,
        &run.target(&renamed),
        Transfer { moves: true, keeps_existing: true, into_folder: false },
    );
}

fn compress(it: &mut Use) -> Object {
    let Some(archive) = it.path("DestinationPath") else { return Object::Null };
    let paths = it.given_paths().into_iter();
    let files = paths
        .flat_map(|(path, has_wildcards)| if has_wildcards { wildcards(it.run, &path) } else { vec![path] });
    let args = Vec::from_iter(["-r".into(), archive.clone()].into_iter().chain(files));
    if it.bound.may_be_on("Force") {
        it.run.replace(&archive);
    }
    it.run.acts_as("zip", &args);
    Object::Null
}
