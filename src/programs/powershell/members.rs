//! The properties and methods of objects. An object's type is seldom known, so a member counts by its name.

use super::listing::{leaf, parent};
use super::object::Object;
use super::operators::{replace, split};
use super::paths::file_object;
use crate::plumbing::Names;
use crate::programs::http::Request;
use crate::programs::readers::some_lines;
use crate::programs::windows::{self, is_file, matching};
use crate::programs::{Run, Transfer};
use crate::vocabulary::{Change, Filter, Search, Source, Value};

/// These say nothing of what is in a text.
const MEASURES: Names = Names("count length linenumber filename success index statuscode statusdescription");
/// These change nothing, and give only a truth or a number.
const TESTS: Names = Names(
    "contains* startswith endswith equals indexof* lastindexof* compareto ismatch gettype gethashcode computehash \
    waitforexit refresh",
);
/// These change nothing outside the shell, and give something that is made from their object.
const PURE: Names = Names(
    "to* trim* substring pad* insert remove* normalize add* subtract clear clone sort reverse push pop peek enqueue \
    dequeue append appendline appendformat format match matches nextmatch getbytes getstring getenumerator getvalue* \
    getproperty getproperties getmethods getattribute getelementsbytagname select*node* trygetvalue movenext readline \
    readtoend next close dispose flush getnetworkcredential getaccesscontrol isinrole",
);

/// A property by its name in lower case.
pub fn property(object: &Object, name: &str) -> Object {
    match object {
        _ if let Some(entry) = object.entry(name) => entry.clone(),
        _ if MEASURES.has(name) => Object::unknown(),
        Object::Null => Object::Null,
        Object::List(items) => Object::from_items(items.iter().map(|item| property(item, name)).collect()),
        Object::SomeOf(items) => Object::SomeOf(items.iter().map(|item| property(item, name)).collect()),
        Object::Table(entries) if name == "keys" => {
            Object::List(entries.iter().map(|(key, _)| Object::text(key)).collect())
        }
        Object::Table(entries) if name == "values" => {
            Object::List(entries.iter().map(|(_, it)| it.clone()).collect())
        }
        Object::File(path) => match name {
            "fullname" | "path" | "pspath" | "providerpath" | "fullpath" => Object::Text(path.clone()),
            "name" | "pschildname" => Object::Text(leaf(path)),
            "directory" | "parent" => Object::File(parent(path)),
            "directoryname" | "psparentpath" => Object::Text(parent(path)),
            _ => Object::unknown(),
        },
        Object::Text(command)
            if command.text.starts_with("\0/") && Names("source path definition").has(name) =>
        {
            object.clone()
        }
        // The names of variables and of matching files are no secrets.
        _ if name == "path"
            || (Names("name key keys").has(name) && object.has_source(&Source::Environment)) =>
        {
            Object::unknown()
        }
        _ => Object::made_from([object]),
    }
}

/// Whether `ForEach-Object NAME` calls a method, and does not only read a property.
pub fn is_method(object: &Object, name: &str) -> bool {
    const OF_FILES: Names = Names(
        "*name *path *time *timeutc length extension directory parent root mode attributes exists is* psiscontainer *target linktype versioninfo",
    );
    let is_on_files = object.items().iter().any(|item| matches!(item, Object::File(_)));
    if is_on_files {
        !OF_FILES.has(name)
    } else {
        Names("delete kill stop start trim* tolower toupper tostring").has(name)
    }
}

pub fn index(object: &Object, at: &Object) -> Object {
    let key = at.value();
    match object {
        _ if let Some(entry) = object.entry(&key.text) => entry.clone(),
        Object::List(items) => {
            let position = key
                .text
                .parse::<isize>()
                .ok()
                .filter(|_| !items.iter().skip(1).rev().skip(1).any(Object::is_many));
            let item = position
                .and_then(|at| items.get(usize::try_from(at).ok().or(items.len().checked_add_signed(at))?));
            item.cloned().unwrap_or_else(|| Object::SomeOf(items.clone()))
        }
        Object::File(_) => object.clone(),
        Object::Lines(lines) if matches!(at, Object::Text(_)) => Object::Text(some_lines(lines)),
        _ => Object::made_from([object]),
    }
}

/// Calls a method by its name in lower case. One that is not listed has an unknown effect.
pub fn call_method(run: &mut Run, object: &Object, name: &str, args: &[Object]) -> Object {
    if let Object::List(items) | Object::SomeOf(items) = object
        && Names("delete moveto copyto kill trim* tolower toupper tostring getfiles").has(name)
    {
        return Object::from_items(items.iter().map(|item| call_method(run, item, name, args)).collect());
    }
    let subject = object.value();
    let first = args.first().map(Object::value).unwrap_or_default();
    let second = args.get(1).map(Object::value).unwrap_or_default();
    // A file's `Replace` puts it in another's place.
    let is_on_disk = name == "replace" && matches!(object, Object::File(_));
    if let Some(text) = text_method(&subject, name, args.len(), &first, &second).filter(|_| !is_on_disk) {
        return text;
    }
    match name {
        "delete" if subject.is_opaque() && !matches!(object, Object::File(_)) && args.is_empty() => {
            run.unknown()
        }
        "delete" => {
            run.delete(&subject, args.first().is_some_and(|recursive| recursive.truth() != Some(false)))
        }
        "moveto" | "copyto" if matches!(object, Object::File(_)) => {
            let keeps_existing = args.get(1).is_none_or(|overwrites| overwrites.truth() == Some(false));
            run.transfer(
                &subject,
                &run.target(&first),
                Transfer { moves: name == "moveto", keeps_existing, into_folder: false },
            );
        }
        "replace" => {
            run.transfer(&subject, &run.target(&first), Transfer { moves: true, ..Transfer::default() })
        }
        // These belong to `Scripting.FileSystemObject`.
        "deletefolder" | "deletefile" => {
            windows::wildcards(run, &first).iter().for_each(|path| run.delete(path, name == "deletefolder"))
        }
        "getfiles" | "enumeratefiles" | "getdirectories" | "enumeratedirectories" | "getfilesysteminfos" => {
            return entries(run, &subject, name, args);
        }
        "getenumerator" if let Object::Table(entries) = object => {
            let pair = |(key, value): &(String, Object)| {
                Object::Table(
                    [
                        ("Key".into(), Object::text(key)),
                        ("Name".into(), Object::text(key)),
                        ("Value".into(), value.clone()),
                    ]
                    .into(),
                )
            };
            return Object::List(entries.iter().map(pair).collect());
        }
        "opentext" | "openread" => return Object::Text(Value::mixed([&run.read(&subject)])),
        "save" | "createtext" | "create" if name == "save" || matches!(object, Object::File(_)) => {
            run.write(if name == "save" { &first } else { &subject }, Change::Replace(Value::unknown()));
        }
        "kill" | "terminate" => windows::kill(run, windows::is_from_listing(&subject)),
        _ if name.starts_with("download") || name.starts_with("upload") => {
            return web_client(run, name, args);
        }
        _ if TESTS.has(name) => return Object::unknown(),
        _ => {
            run.unknown_unless(PURE.has(name));
            // Adding to a list prints nothing.
            return if name.starts_with("add") {
                Object::unknown()
            } else {
                Object::made_from(args.iter().chain([object]))
            };
        }
    }
    Object::Null
}

/// The methods of a string whose result may become a path.
fn text_method(text: &Value, name: &str, count: usize, first: &Value, second: &Value) -> Option<Object> {
    let is_trimmed = |next: char| {
        if count == 0 {
            next.is_whitespace()
        } else {
            first.text.contains(next) || second.text.contains(next)
        }
    };
    Some(Object::Text(match name {
        "tostring" if count == 0 => text.clone(),
        "tolower" | "tolowerinvariant" if text.is_known() => text.with_text(&text.text.to_lowercase()),
        "toupper" | "toupperinvariant" if text.is_known() => text.with_text(&text.text.to_uppercase()),
        "trim" | "trimstart" | "trimend" if text.is_opaque() => some_lines(text),
        "trim" if first.is_known() => text.with_text(text.text.trim_matches(is_trimmed)),
        "trimstart" if first.is_known() => text.with_text(text.text.trim_start_matches(is_trimmed)),
        "trimend" if first.is_known() => text.with_text(text.text.trim_end_matches(is_trimmed)),
        "replace" => replace(text, first, second),
        "split" => return Some(split(text, first)),
        _ => return None,
    }))
}

/// `GetFiles` and its kin, whose arguments are a pattern and whether to descend.
pub fn entries(run: &Run, folder: &Value, method: &str, args: &[Object]) -> Object {
    let mut filters = Vec::from_iter(args.first().map(|pattern| matching(&pattern.value())));
    filters.extend(method.ends_with("files").then(is_file));
    filters.extend(method.ends_with("directories").then_some(Filter::Folder));
    let depths = if args.len() > 1 { 1..=usize::MAX } else { 1..=1 };
    let search = Search { depths, ..Search::new(".", Filter::All(filters)) };
    file_object(run, &Value::of(Source::Names(run.target(folder).searched(search))))
}

/// The methods of `Net.WebClient`, such as `DownloadString` and `UploadFile`.
fn web_client(run: &mut Run, method: &str, args: &[Object]) -> Object {
    let url = args.first().map(Object::value).unwrap_or_default();
    let last = args.last().map(Object::value).unwrap_or_default();
    let body = match method {
        "uploadfile" => run.read(&last),
        _ if method.starts_with("upload") => last.clone(),
        _ => Value::default(),
    };
    Request { method: if method.starts_with("upload") { "POST" } else { "GET" }.into(), url, body }
        .describe(run);
    if method == "downloadfile" {
        run.write(&last, Change::Replace(Value::of(Source::Download)));
        return Object::Null;
    }
    Object::Text(Value::of(Source::Download))
}
