//! Programs that create, move, change and remove files.

use super::readers::excerpt;
use super::{Options, Program, Run, Transfer, program};
use crate::vocabulary::{Change, Effect, HOLE, Target, Value};
use crate::workspace::Presence;

pub const PROGRAMS: &[Program] = &[
    program("rm grm unlink srm", |run| {
        let options = Options::parse(run.args, "");
        options.operands.iter().for_each(|path| run.delete(path, options.has("r R rec*")));
    }),
    program("mkdir", |run| {
        each(run, "m mode", Change::MakeFolder);
        // Scratch work begins with `mkdir -p /tmp/x && cd /tmp/x`, and goes on there.
        let options = Options::parse(run.args, "m mode");
        let is_sure = |path: Target| run.world.is_temp(&path) && run.world.presence(&path) != Presence::File;
        let all_sure = options.has("p parents")
            && !options.operands.is_empty()
            && options.operands.iter().map(|it| run.target(it)).all(is_sure);
        run.succeeds = all_sure.then_some(true);
    }),
    program("touch mkfifo", |run| each(run, "d r t m date reference", Change::Touch)),
    program("cp gcp mv gmv install ditto", copy),
    program("chmod chown chgrp chattr chflags setfacl", |run| {
        let options = Options::parse(run.args, "m");
        let change = if options.has("R rec*") { Change::ModeOfTree } else { Change::Mode };
        // A mode such as `-x` reads as an option, which leaves only files as operands.
        let has_mode =
            options.only("R rec* f v c h H L P verbose changes quiet no-preserve-root preserve-root");
        options.from(usize::from(has_mode)).iter().for_each(|path| run.write(path, change.clone()));
    }),
    program("tee sponge", |run| {
        let options = Options::parse(run.args, "");
        let writing = if options.has("a append") { Change::Append } else { Change::Replace };
        run.output = if run.name == "tee" || options.operands.is_empty() {
            run.input.clone()
        } else {
            Value::default()
        };
        options.operands.iter().for_each(|file| run.write(file, writing(run.input.clone())));
    }),
    program("ln", link),
    program("rimraf del-cli premove", |run| {
        for mut path in Options::parse(run.args, "").operands {
            path.is_glob |= path.text.contains('*');
            run.delete(&path, true);
        }
    }),
    program("shred wipe", |run| {
        let options = Options::parse(run.args, "n s iterations size");
        for file in &options.operands {
            run.replace(file);
            run.delete(file, options.has("r"));
        }
    }),
    program("truncate fallocate", |run| {
        each(run, "s r l o size reference length", Change::Replace(Value::default()))
    }),
    // What is in the trash can be had again.
    program("trash trash-put", |run| {
        let to = run.target(&Value::unknown());
        for path in Options::parse(run.args, "").operands {
            run.effects.push(Effect::Move { from: run.target(&path), to: to.clone() });
        }
    }),
    program("dd dcfldd", dd),
    program("split csplit", |run| {
        let options = Options::parse(run.args, "a b C l n f");
        let pieces = excerpt(run, &options.operands[..options.operands.len().min(1)]);
        run.write(&format!("{}{HOLE}", options.word(1)).into(), Change::Append(pieces));
    }),
];

fn each(run: &mut Run, valued: &str, change: Change) {
    Options::parse(run.args, valued).operands.iter().for_each(|path| run.write(path, change.clone()));
}

/// The sources, the destination, and whether the sources go into it.
fn destination(run: &Run, options: &Options) -> Option<(Vec<Value>, Value, bool)> {
    if let Some(folder) = options.value("t target-directory") {
        return Some((options.operands.clone(), folder.clone(), true));
    }
    let (last, sources) = options.operands.split_last()?;
    let many = sources.len() > 1 || sources.iter().any(|source| source.is_glob);
    Some((
        sources.to_vec(),
        last.clone(),
        !options.has("T no-target-directory") && (many || run.is_folder(last)),
    ))
}

fn copy(run: &mut Run) {
    let options = Options::parse(
        run.args,
        if run.name == "install" { "t m o g S target-directory" } else { "t S target-directory" },
    );
    if run.name == "install" && options.has("d directory") {
        return each(run, "m o g", Change::MakeFolder);
    }
    // Writing through such a copy would change its source.
    run.unknown_unless(!options.has("l s link symbolic-link"));
    let Some((sources, to, into_folder)) = destination(run, &options) else { return };
    let moves = run.name.ends_with("mv");
    let keeps_existing = options.has("n b no-clobber backup")
        || options.value("update").is_some_and(|when| when.text.starts_with("none"));
    for source in &sources {
        if to.text.starts_with("/dev/") && !to.text.starts_with("/dev/shm")
            || source.text.starts_with("/dev/")
        {
            let copied = run.read(source);
            run.write(&to, Change::Replace(copied));
            if moves {
                run.delete(source, true);
            }
        } else {
            let source = contents_of_folder(source, source.text.ends_with("/.") || source.text == ".");
            run.transfer(&source, &run.target(&to), Transfer { moves, into_folder, keeps_existing });
        }
    }
    // One unknown word may stand for several.
    run.unknown_unless(!sources.is_empty());
}

/// `folder/*` if the folder's contents are `meant` rather than the folder itself.
pub fn contents_of_folder(folder: &Value, meant: bool) -> Value {
    if meant {
        Value { is_glob: true, ..folder.with_text(&format!("{}/*", folder.text)) }
    } else {
        folder.clone()
    }
}

fn link(run: &mut Run) {
    let mut options = Options::parse(run.args, "t S target-directory");
    if options.operands.len() == 1 && !options.has("t target-directory") {
        options.operands.push(".".into());
    }
    let Some((sources, to, into_folder)) = destination(run, &options) else { return };
    let into_folder = into_folder && (to.text.ends_with('/') || !options.has("n h no-dereference"));
    for source in sources {
        let name = if into_folder { run.target(&source).inside(&run.target(&to)) } else { run.target(&to) };
        let folder =
            name.spelled().parent().map(|folder| folder.to_string_lossy().into_owned()).unwrap_or_default();
        let from_link = options.has("s symbolic") && !options.has("r relative") && !folder.is_empty();
        let linked = if from_link { source.target(&folder, &name.place) } else { run.target(&source) };
        if options.has("f force") {
            run.effects.push(Effect::Delete(name.clone()));
        }
        run.effects.push(Effect::Write(name, Change::Link(linked)));
    }
}

fn dd(run: &mut Run) {
    let operand =
        |name: &str| run.args.iter().find_map(|arg| Some(arg.with_text(arg.text.strip_prefix(name)?)));
    let (from, to) = (operand("if="), operand("of="));
    let copied = Value::mixed([&run.read_all(from.as_slice())]);
    match to {
        Some(to) => run.write(&to, Change::Replace(copied)),
        None => run.output = copied,
    }
}
