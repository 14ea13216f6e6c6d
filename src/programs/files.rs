//! Programs that create, move, change and remove files.

use super::options::{Means, Opt, Options, optional, switch, valued};
use super::readers::excerpt;
use super::table::Does::Then;
use super::table::{Program, bare, gnu};
use super::{Run, Transfer};
use crate::vocabulary::{Change, Effect, Origin, Target, Value};
use crate::workspace::Presence;

const RECURSIVE: Opt = switch("-r -R --recursive");
const PARENTS: Opt = switch("-p --parents");
const APPEND: Opt = switch("-a --append");
const REFERENCE: Opt = valued("--reference");
const INTO: Opt = valued("-t --target-directory");
const ONTO: Opt = switch("-T --no-target-directory");
const KEEP: Opt = switch("-n --no-clobber");
/// The backup takes the place of an earlier one, such as `.env~`.
pub const BACKUP: Opt = switch("-b --backup").means(Means::Change);
/// With GNU's programs, naming a suffix is enough to get a backup.
const SUFFIX: Opt = valued("-S --suffix").means(Means::Change);
/// `-S` takes a suffix to GNU's `cp` and `install` and no value to BSD's, so it is left to be read both ways.
const LONG_SUFFIX: Opt = valued("--suffix").means(Means::Change);
const WITH_PATH: Opt = switch("--parents");
const UPDATE: Opt = optional("--update");
const FOLDERS: Opt = switch("-d --directory");
const FORCE: Opt = switch("-f --force");
const SYMBOLIC: Opt = switch("-s --symbolic");
const AS_LINKS: Opt = switch("-s --symbolic-link");
const RELATIVE: Opt = switch("-r --relative");
const ONTO_LINK: Opt = switch("-n -h --no-dereference");
const PREFIX: Opt = valued("-f --prefix");
const SUFFIX_LENGTH: Opt = valued("-a --suffix-length");
const DIGITS: Opt = valued("-n --digits");
const PACKS: Opt = switch("-c");
const UNPACKS: Opt = switch("-x");
const COPIES: &str = "write b; read a; copy a to b";

pub const PROGRAMS: &[Program] = &[
    gnu("rm grm unlink srm", "--rec -f a", "delete a and all below it")
        .takes(&[RECURSIVE, switch("-f -i -I -d -v -P -x --force --dir --verbose --one-file-system")])
        .does(Then(|run, it| it.operands.iter().for_each(|path| run.delete(path, it.has(RECURSIVE))))),
    gnu("mkdir", "-pm 700 a", "create a")
        .takes(&[PARENTS, valued("-m --mode"), switch("-v --verbose")])
        .does(Then(make_folders)),
    gnu("touch mkfifo", "-d now a", "create a")
        .takes(&[valued("-d -r -t --date --reference --mode --time"), switch("-a -c -h")])
        .does(Then(|run, options| each(run, &options.operands, Change::Touch))),
    gnu("cp gcp", "-a a b", COPIES)
        .takes(&[
            INTO,
            ONTO,
            LONG_SUFFIX,
            KEEP,
            BACKUP,
            FORCE,
            UPDATE,
            // Writing through such a copy would change its source.
            switch("-l --link").means(Means::Change),
            AS_LINKS,
            WITH_PATH,
            switch("-a -c -d -i -H -L -p -P -r -R -u -v -x -X --archive --recursive --verbose"),
            optional("--dereference --one-file-system --preserve --reflink --remove-destination --sparse"),
        ])
        .does(Then(|run, it| if it.has(AS_LINKS) { link(run, it) } else { transfer(run, it, false) })),
    gnu("mv gmv", "-n a b", "write b unless it exists; read a; move a to b")
        .takes(&[INTO, ONTO, SUFFIX, KEEP, BACKUP, UPDATE, FORCE, switch("-h -i -u -v")])
        .does(Then(|run, options| transfer(run, options, true))),
    gnu("install ginstall", "--mode 600 a b", COPIES)
        .takes(&[
            INTO,
            ONTO,
            LONG_SUFFIX,
            BACKUP,
            FOLDERS,
            valued("-m -o -g --mode --owner --group"),
            switch("-c -C -D -p -s -v"),
        ])
        .does(Then(|run, options| {
            if options.has(FOLDERS) {
                each(run, &options.operands, Change::MakeFolder)
            } else {
                transfer(run, options, false)
            }
        })),
    gnu("ditto", "-v a b", COPIES)
        .takes(&[
            PACKS,
            UNPACKS,
            valued("--arch --bom"),
            switch("-k -v -V --keepParent --sequesterRsrc --rsrc"),
        ])
        .does(Then(ditto)),
    gnu("chmod", "-R -x a", "change who may use a").takes(&[TREE, REFERENCE, QUIET]).does(Then(change_mode)),
    gnu("chown chgrp chflags chattr", "-R x a", "change who may use a")
        .takes(&[TREE, REFERENCE, QUIET])
        .does(Then(change_mode)),
    gnu("setfacl", "-m u:x:r a", "change who may use a")
        .takes(&[TREE, valued("-m -M -x -X --modify --remove --set"), switch("-b -d -k -n")])
        .does(Then(|run, options| each(run, &options.operands, mode(options, "")))),
    gnu("tee gtee", "-a a", "add to a")
        .takes(&[APPEND, switch("-i -p --ignore-interrupts"), optional("--output-error")])
        .does(Then(tee)),
    gnu("sponge", "a", "write a").takes(&[APPEND]).does(Then(tee)),
    gnu("ln gln", "-sf a b", "delete b; link b to a")
        .takes(&[INTO, ONTO, SUFFIX, BACKUP, FORCE, SYMBOLIC, RELATIVE, ONTO_LINK, switch("-F -i -L -P -v")])
        .does(Then(link)),
    gnu("rimraf del-cli premove", "-g 'a/*'", "delete a/* and all below it")
        .takes(&[switch("-g -G -f -v --glob --force --verbose")])
        .does(Then(|run, options| {
            for path in &options.operands {
                run.delete(&Value { is_glob: path.is_glob || path.text.contains('*'), ..path.clone() }, true);
            }
        })),
    gnu("shred gshred wipe", "-n 3 -u a", "write a; delete a")
        .takes(&[RECURSIVE, valued("-n -s --iterations --size --random-source"), switch("-f -u -v -x -z")])
        .does(Then(|run, options| {
            for file in &options.operands {
                run.replace(file);
                run.delete(file, options.has(RECURSIVE));
            }
        })),
    gnu("truncate gtruncate fallocate", "-s 0 a", "write a")
        .takes(&[valued("-s -r -l --size --reference --length --offset"), switch("-c")])
        .does(Then(|run, options| each(run, &options.operands, Change::Replace(Value::default())))),
    // Files in the trash can be brought back, so this is a move.
    gnu("trash trash-put", "-v a", "move a to …").takes(&[switch("-f -F -r -v")]).does(Then(
        |run, options| {
            for path in &options.operands {
                run.effects.push(Effect::Move { from: run.target(path), to: run.target(&Value::unknown()) });
            }
        },
    )),
    bare("dd gdd dcfldd", "if=a of=b", "read a; write b").does(Then(dd)),
    gnu("split", "-a 3 a b", "read a; write b???")
        .takes(&[
            SUFFIX_LENGTH,
            valued("-b -C -l -n --bytes --lines --number"),
            valued("--filter").means(Means::Code),
            switch("-d"),
        ])
        .does(Then(|run, options| {
            let prefix = options.operands.get(1).map_or("x", |it| &it.text);
            write_pieces(run, options, prefix, options.value(SUFFIX_LENGTH));
        })),
    gnu("csplit", "-f b a 2", "read a; write b??")
        .takes(&[PREFIX, DIGITS, valued("-b").means(Means::Change), switch("-k -s -z")])
        .does(Then(|run, options| {
            let prefix = options.value(PREFIX).map_or("xx", |it| &it.text);
            write_pieces(run, options, prefix, options.value(DIGITS));
        })),
];

const TREE: Opt = switch("-R --recursive");
const QUIET: Opt = switch("-f -v -c -h -H -L -P --verbose --changes --quiet --preserve-root");

fn each(run: &mut Run, paths: &[Value], change: Change) {
    paths.iter().for_each(|path| run.write(path, change.clone()));
}

fn make_folders(run: &mut Run, options: &Options) {
    each(run, &options.operands, Change::MakeFolder);
    // In `mkdir -p /tmp/x && cd /tmp/x; rm -rf *`, the `mkdir` is taken to succeed, so the `rm` runs there.
    let is_sure = |path: Target| run.world.is_temp(&path) && run.world.presence(&path) != Presence::File;
    let all_sure = options.has(PARENTS)
        && !options.operands.is_empty()
        && options.operands.iter().map(|it| run.target(it)).all(is_sure);
    run.succeeds = all_sure.then_some(true);
}

/// What a mode such as `644` or `a-x` makes of a file.
fn mode(options: &Options, mode: &str) -> Change {
    let executable = match u32::from_str_radix(mode, 8) {
        Ok(bits) => Some(bits & 0o100 != 0),
        Err(_) => mode.split(',').rev().find_map(|clause| {
            let (who, rest) = clause.split_at(clause.find(['+', '-', '='])?);
            let says =
                (who.is_empty() || who.contains(['u', 'a'])) && (rest.starts_with('=') || rest.contains('x'));
            says.then(|| !rest.starts_with('-') && rest.contains(['x', 'X']))
        }),
    };
    Change::Mode { of_tree: options.has(TREE), executable }
}

fn change_mode(run: &mut Run, options: &Options) {
    // A mode such as `-x` reads as an option, which leaves only files as operands.
    let as_option = options.unlisted().last();
    let change = mode(options, as_option.unwrap_or(options.word(0)));
    let change = if run.name == "chmod" { change } else { mode(options, "") };
    each(run, options.operands_from(usize::from(options.only(&[TREE, QUIET]))), change);
}

fn tee(run: &mut Run, options: &Options) {
    let writing = if options.has(APPEND) { Change::Append } else { Change::Replace };
    let passes_on = run.name != "sponge" || options.operands.is_empty();
    run.output = if passes_on { run.input.clone() } else { Value::default() };
    let write = if run.name == "sponge" { Run::write } else { Run::stream };
    options.operands.iter().for_each(|file| write(run, file, writing(run.input.clone())));
}

/// The sources, the destination, and whether the sources go into it.
fn destination<'a>(run: &Run, options: &'a Options) -> Option<(&'a [Value], &'a Value, bool)> {
    if let Some(folder) = options.value(INTO) {
        return Some((&options.operands, folder, true));
    }
    let (last, sources) = options.operands.split_last()?;
    let many = sources.len() > 1 || sources.iter().any(|source| source.is_glob);
    Some((sources, last, !options.has(ONTO) && (many || run.is_folder(last))))
}

fn transfer(run: &mut Run, options: &Options, moves: bool) {
    let Some((sources, to, into_folder)) = destination(run, options) else { return };
    // The later of `-n` and `-f` holds, for `mv` and for BSD's `cp`.
    let keeps_existing = options.comes_after(KEEP, FORCE)
        || options.has(BACKUP)
        || options.value(UPDATE).is_some_and(|when| when.text.starts_with("none"));
    let is_device = |path: &Value| path.text.starts_with("/dev/") && !path.text.starts_with("/dev/shm");
    let into_folder = into_folder || options.has(WITH_PATH);
    for source in sources {
        let to = &if options.has(WITH_PATH) { with_folders_of(source, to) } else { to.clone() };
        if is_device(to) || is_device(source) {
            let copied = run.read(source);
            run.write(to, Change::Replace(copied));
            if moves {
                run.delete(source, true);
            }
        } else {
            let contents_meant = source.text.ends_with("/.") || source.text == ".";
            // `cp -R a/ b` makes `b/a` with GNU's `cp`, and puts the contents of `a` into `b` with that of macOS.
            let may_mean_contents = contents_meant || (run.name == "cp" && source.text.ends_with('/'));
            if may_mean_contents && !keeps_existing {
                run.merge_folder(source, &run.target(to));
            }
            let source = contents_of_folder(source, contents_meant);
            run.transfer(&source, &run.target(to), Transfer { moves, into_folder, keeps_existing });
        }
    }
    // A single operand may be an unknown word that stands for several, as in `cp $FILES`.
    run.unknown_unless(!sources.is_empty());
    run.unknown_unless(!options.unlisted().any(|option| option == "-S"));
}

/// The folder that a file lands in when it keeps its path: `cp --parents src/a.py backup` fills `backup/src`.
pub fn with_folders_of(source: &Value, destination: &Value) -> Value {
    let (folders, _) = source.text.rsplit_once('/').unwrap_or_default();
    let is_glob = source.is_glob && folders.contains(['*', '?', '[']);
    Value::joined([destination, &Value { is_glob, ..folders.into() }], "/")
}

/// `ditto a b` merges the contents of the folder `a` into `b`, and never makes `b/a`.
fn ditto(run: &mut Run, options: &Options) {
    let Some((sources, to, into_folder)) = destination(run, options) else { return };
    let to = run.target(to);
    for source in sources {
        if options.has(UNPACKS) {
            run.read(source);
            run.effects.extend([
                Effect::Write(to.clone(), Change::Touch),
                Effect::Fill(to.clone(), Origin::Archive),
            ]);
            continue;
        }
        let into_folder = into_folder && !options.has(PACKS) && !run.is_folder(source);
        if into_folder && run.world.presence(&run.target(source)) != Presence::File {
            run.merge_folder(source, &to);
        }
        run.transfer(source, &to, Transfer { into_folder, ..Transfer::default() });
    }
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

fn link(run: &mut Run, options: &Options) {
    let here = Value::from(".");
    let (sources, to, into_folder) = match destination(run, options) {
        Some(([], _, _)) | None => (options.operands.as_slice(), &here, true),
        Some((sources, to, into)) => {
            (sources, to, into && (to.text.ends_with('/') || !options.has(ONTO_LINK)))
        }
    };
    for source in sources {
        let name = if into_folder { run.target(source).inside(&run.target(to)) } else { run.target(to) };
        let folder =
            name.spelled().parent().map(|folder| folder.to_string_lossy().into_owned()).unwrap_or_default();
        let from_link = options.has(SYMBOLIC) && !options.has(RELATIVE) && !folder.is_empty();
        let linked = if from_link { source.target(&folder, &name.place) } else { run.target(source) };
        if options.has(FORCE) {
            run.effects.push(Effect::Delete(name.clone()));
        }
        run.effects.push(Effect::Write(name, Change::Link(linked)));
    }
}

/// The pieces of the first operand get names such as `xaa` and `xab`, and replace any files of those names.
fn write_pieces(run: &mut Run, options: &Options, prefix: &str, suffix_length: Option<&Value>) {
    let pieces = excerpt(run, &options.operands[..options.operands.len().min(1)]);
    let suffix_length = suffix_length.and_then(|it| it.text.parse::<u8>().ok()).unwrap_or(2);
    let names = Value { is_glob: true, ..format!("{prefix}{}", "?".repeat(suffix_length.into())).into() };
    run.write(&names, Change::Replace(pieces));
}

fn dd(run: &mut Run, _: &Options) {
    let operand =
        |name: &str| run.args.iter().find_map(|arg| Some(arg.with_text(arg.text.strip_prefix(name)?)));
    let from = operand("if=");
    let to = operand("of=");
    let copied = Value::mixed([&run.read_all(from.as_slice())]);
    match to {
        Some(to) if operand("conv=").is_some_and(|it| it.text.contains("notrunc")) => run.edit(&to),
        Some(to) => run.stream(&to, Change::Replace(copied)),
        None => run.output = copied,
    }
}
