//! The commands that are a part of cmd, and that act on files.

use super::{Switches, is_file, matching, wildcards};
use crate::programs::{Run, Transfer};
use crate::vocabulary::{Change, Filter, Search, Source, Value};

/// What describes a command of cmd's own, by its name in lower case.
pub fn cmd_builtin(name: &str) -> Option<fn(&mut Run)> {
    Some(match name {
        "rd" | "rmdir" => remove_folders,
        "del" | "erase" => delete,
        "md" | "mkdir" => |run| paths(run).iter().for_each(|path| run.write(path, Change::MakeFolder)),
        "copy" => |run| transfer(run, false),
        "move" => |run| transfer(run, true),
        "ren" | "rename" => rename,
        "mklink" => link,
        "type" | "more" | "sort" => |run| run.output = run.read_all(&paths(run)),
        "find" => |run| run.acts_as("findstr", run.args),
        "dir" => list,
        "cls" | "title" | "color" | "ver" | "vol" | "pause" | "timeout" | "shift" | "prompt" | "setlocal"
        | "endlocal" => |_| {},
        _ => return None,
    })
}

fn paths(run: &Run) -> Vec<Value> {
    Switches::of(run.args).operands.iter().flat_map(|path| wildcards(run, path)).collect()
}

fn remove_folders(run: &mut Run) {
    let descends = Switches::of(run.args).has("s");
    paths(run).iter().for_each(|path| run.delete(path, descends));
}

/// What `del` and `dir` mean by a path: all that is in a folder, or else the names that match in its folder.
fn entries(run: &Run, path: &Value, descends: bool, kind: Filter) -> Value {
    let path = run.world.respelled(path);
    // Without facts, a last name that has no dot is taken for a folder's.
    let is_unseen = run.world.presence(&run.target(&path)) != crate::workspace::Presence::File;
    let (folder, name) = match path.text.rsplit_once('/').unwrap_or((".", &path.text)) {
        (_, name) if run.is_folder(&path) || (is_unseen && !name.contains(['.', '*', '?'])) => {
            (path.text.as_str(), "*")
        }
        parts => parts,
    };
    let filter = Filter::All(vec![kind, matching(&name.into())]);
    let search = Search { depths: 1..=if descends { usize::MAX } else { 1 }, ..Search::new(".", filter) };
    Value::of(Source::Names(run.target(&path.with_text(&format!("{folder}/"))).searched(search)))
}

/// With `/s`, `del` takes the files of that name in every folder below.
fn delete(run: &mut Run) {
    let switches = Switches::of(run.args);
    for path in &switches.operands {
        let is_search = !path.is_opaque() && (switches.has("s") || run.is_folder(path));
        let files = if is_search {
            vec![entries(run, path, switches.has("s"), is_file())]
        } else {
            wildcards(run, path)
        };
        files.iter().for_each(|file| run.delete(file, false));
    }
}

fn list(run: &mut Run) {
    let mut switches = Switches::of(run.args);
    if switches.operands.is_empty() {
        switches.operands.push(".".into());
    }
    let kind = if switches.has("ad") || switches.given.contains(&"a:d".into()) {
        Filter::Folder
    } else {
        Filter::All(Vec::new())
    };
    for path in &switches.operands {
        run.output.add_sources(&entries(run, path, switches.has("s"), kind.clone()).sources);
    }
}

/// cmd asks before it overwrites only when a person has typed the command.
fn transfer(run: &mut Run, moves: bool) {
    let Switches { mut operands, given } = Switches::of(run.args);
    let to = if operands.len() > 1 { operands.pop() } else { None };
    let to = run.world.respelled(&to.unwrap_or_else(|| ".".into()));
    // `copy a+b c` joins files.
    let named = operands
        .iter()
        .flat_map(|it| it.text.split(|sign| sign == '+' && !moves).map(|part| it.with_text(part)));
    let sources = Vec::from_iter(named.filter(|it| !it.text.is_empty()).flat_map(|it| wildcards(run, &it)));
    for source in &sources {
        if source.text == "/dev/null" {
            run.write(&to, Change::Replace(Value::default()));
            continue;
        }
        // Of a folder, `copy` takes only the files directly in it.
        let is_folder = !moves && run.is_folder(source);
        let source = crate::programs::files::contents_of_folder(source, is_folder);
        let how =
            Transfer { moves, into_folder: run.is_folder(&to), keeps_existing: given.contains(&"-y".into()) };
        run.transfer(&source, &run.target(&to), how);
        run.is_ambiguous |= !moves && source.is_glob;
    }
}

fn rename(run: &mut Run) {
    let [from, name] = &Switches::of(run.args).operands[..] else { return };
    for file in wildcards(run, from) {
        let folder = file.text.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let to = run.target(&format!("{folder}/{}", name.text.replace(['*', '?'], "\0")).into());
        run.transfer(&file, &to, Transfer { moves: true, keeps_existing: true, into_folder: false });
    }
}

fn link(run: &mut Run) {
    if let [name, target] = &Switches::of(run.args).operands[..] {
        run.write(name, Change::Link(run.target(target)));
    }
}
