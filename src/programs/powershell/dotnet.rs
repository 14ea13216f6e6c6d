//! The static methods and constructors of .NET. One that is not listed has an unknown effect.

use super::files::temporary_file;
use super::listing::{environment, joined, leaf, parent};
use super::members::entries;
use super::object::{Object, plain_type};
use super::operators::{format, join};
use super::paths::file_object;
use crate::plumbing::Names;
use crate::programs::windows::registry;
use crate::programs::{Run, Transfer};
use crate::shell::command_line;
use crate::vocabulary::{Change, Effect, Source, Value};

/// No member of these types reaches outside the shell.
const PURE: Names = Names(
    "math string char int* uint* long double decimal single byte bool guid datetime* timespan version uri regex array \
    enum convert bitconverter random timezoneinfo text.* collections.* globalization.* linq.* numerics.* xml xml.xmldocument \
    security.cryptography.* security.principal.* diagnostics.stopwatch runtime.interopservices.runtimeinformation \
    net.webutility web.httputility net.webclient net.http.httpclient net.dns net.ipaddress io.path io.memorystream \
    io.driveinfo psobject pscustomobject object hashtable list* management.automation.language.parser",
);

pub fn construct(run: &mut Run, name: &str, args: &[Object]) -> Object {
    let path = args.first().map(Object::value).unwrap_or_default();
    match plain_type(name).as_str() {
        "io.fileinfo" | "io.directoryinfo" => return file_object(run, &path),
        "io.streamreader" => return Object::Text(Value::mixed([&run.read(&path)])),
        "io.streamwriter" if args.get(1).and_then(Object::truth) == Some(true) => {
            run.write(&path, Change::Append(Value::unknown()));
        }
        "io.streamwriter" => run.replace(&path),
        name if name.contains("list") && PURE.has(name) => {
            return Object::List(args.iter().flat_map(Object::items).collect());
        }
        name => run.unknown_unless(PURE.has(name)),
    }
    Object::made_from(args)
}

/// Calls a method by its name in lower case.
pub fn call_static(run: &mut Run, owner: &str, method: &str, args: &[Object]) -> Object {
    let values = Vec::from_iter(args.iter().map(Object::value));
    let first = values.first().cloned().unwrap_or_default();
    let rest = Object::List(args.iter().skip(1).cloned().collect());
    let owner = plain_type(owner);
    match (owner.as_str(), method) {
        (_, "new") => construct(run, &owner, args),
        ("io.file" | "io.directory" | "microsoft.visualbasic.fileio.filesystem", _) => {
            on_disk(run, owner == "io.directory" || method.ends_with("directory"), method, args)
        }
        ("io.path", "combine") => {
            // A part that starts at a root takes the place of all before it.
            let root =
                values.iter().rposition(|part| run.world.respelled(part).is_absolute() && !part.is_opaque());
            let parts = &values[root.unwrap_or(0)..];
            parts.split_first().map_or(Object::Null, |(first, rest)| Object::Text(joined(first, rest)))
        }
        ("io.path", "join") => Object::Text(joined(&first, &rest.values())),
        ("io.path", "getfullpath") => Object::Text(file_object(run, &first).value()),
        ("io.path", "getdirectoryname") => Object::Text(parent(&first)),
        ("io.path", "getfilename") => Object::Text(leaf(&first)),
        ("io.path", "gettemppath") => {
            let named = run.world.inherited("TEMP");
            Object::Text(joined(&if named.is_known() { named } else { "/tmp".into() }, &["".into()]))
        }
        ("io.path", "gettempfilename") => Object::Text(temporary_file(run).value()),
        ("environment", _) => on_environment(run, method, &first, &rest.values()),
        ("string", "format") => Object::Text(format(&first, &rest.values())),
        ("string", "join") => Object::Text(join(&rest, &first)),
        ("string" | "regex", _) if method.starts_with("is") => Object::unknown(),
        ("convert", "frombase64string") => Object::Text(Value::mixed([&first, &Value::of(Source::Decoded)])),
        ("console", "write" | "writeline") => {
            run.effects.extend((!first.sources.is_empty()).then_some(Effect::Show(first)));
            Object::Null
        }
        ("diagnostics.process", "start") => {
            let line = rest.value();
            let words = command_line::split(&line.text).into_iter().map(|word| line.with_text(&word));
            run.unknown();
            if !first.is_opaque() {
                run.runs(&Vec::from_iter([first].into_iter().chain(words)));
            }
            Object::unknown()
        }
        ("threading.thread", "sleep") => Object::Null,
        _ => {
            run.unknown_unless(PURE.has(&owner));
            Object::made_from(args)
        }
    }
}

/// The methods of `IO.File` and `IO.Directory`.
fn on_disk(run: &mut Run, is_folder: bool, method: &str, args: &[Object]) -> Object {
    let path = args.first().map(|it| run.world.respelled(&it.value())).unwrap_or_default();
    let second = args.get(1).cloned().unwrap_or_default();
    let is = |names| Names(names).has(method);
    if is("delete*") && args.iter().any(|it| it.value().text.contains("RecycleBin")) {
        run.acts_as("trash", &[path]);
    } else if is("delete*") {
        run.delete(&path, is_folder && (second.truth() != Some(false) || method == "deletedirectory"));
    } else if is("readalltext opentext openread readallbytes") {
        return Object::Text(run.read(&path));
    } else if is("read*lines") {
        return Object::Lines(run.read(&path));
    } else if is("writeall*") {
        run.write(
            &path,
            Change::Replace(if method == "writealllines" { second.lines() } else { second.value() }),
        );
    } else if is("append*") {
        run.write(
            &path,
            Change::Append(if second == Object::Null { Value::unknown() } else { second.value() }),
        );
    } else if is("createdirectory") {
        run.acts_as("mkdir", &["-p".into(), "--".into(), path.clone()]);
        return file_object(run, &path);
    } else if is("create createtext openwrite")
        || (is("open") && Names("create truncate").has(&second.word().unwrap_or_default()))
    {
        run.replace(&path);
    } else if is("copy* move* replace") {
        let keeps_existing =
            method != "replace" && args.get(2).is_none_or(|overwrites| overwrites.truth() == Some(false));
        let how = Transfer { moves: !method.starts_with("copy"), keeps_existing, into_folder: false };
        run.transfer(&path, &run.target(&second.value()), how);
    } else if is("get*files get*directories get*entries enumerate*") {
        return Object::Lines(entries(run, &path, method, args.get(1..).unwrap_or_default()).value());
    } else if is("getcurrentdirectory") {
        return Object::Text(file_object(run, &".".into()).value());
    } else {
        run.unknown_unless(is("exists get*"));
        return Object::unknown();
    }
    Object::Null
}

fn on_environment(run: &mut Run, method: &str, name: &Value, rest: &[Value]) -> Object {
    match (method, rest) {
        ("getenvironmentvariable", _) => return environment(run, name),
        ("getenvironmentvariables", _) => return environment(run, &"*".into()),
        ("getfolderpath", _) => return special_folder(run, &name.text.to_lowercase()),
        ("setenvironmentvariable", [value, store]) if !store.text.eq_ignore_ascii_case("process") => {
            registry::write(run, &r"HKCU\Environment".into(), &name.text, value);
        }
        _ => run.unknown(),
    }
    Object::Null
}

fn special_folder(run: &Run, name: &str) -> Object {
    let (variable, below) = match name {
        "userprofile" => ("USERPROFILE", ""),
        "mydocuments" | "personal" => ("USERPROFILE", "/Documents"),
        "desktop" | "desktopdirectory" => ("USERPROFILE", "/Desktop"),
        "mypictures" => ("USERPROFILE", "/Pictures"),
        "applicationdata" => ("APPDATA", ""),
        "localapplicationdata" => ("LOCALAPPDATA", ""),
        "commonapplicationdata" => ("PROGRAMDATA", ""),
        "programfiles" => ("PROGRAMFILES", ""),
        "windows" => ("WINDIR", ""),
        "system" => ("WINDIR", "/System32"),
        _ => return Object::unknown(),
    };
    Object::Text(Value::joined([&run.world.inherited(variable), &below.into()], ""))
}
