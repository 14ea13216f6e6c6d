//! Packing and unpacking.

use std::path::Path;

use super::Run;
use super::options::{Means, Opt, Options, list, optional, switch, valued};
use super::readers::{excerpt, output_to_file};
use super::table::Condition::With;
use super::table::Does::{Reads, Then};
use super::table::{Program, bare, gnu, on, program};
use crate::vocabulary::{Change, Effect, Origin, Source, Target, Value};
use crate::workspace::{Presence, is_output};

const FILE: Opt = valued("-f --file");
const FOLDER: Opt = valued("-C --directory");
const PACK: Opt = switch("-c -r -u --create --append --update");
const UNPACK: Opt = switch("-x --extract --get");
const TO_OUTPUT: Opt = switch("-O --to-stdout");
const KEEP: Opt = switch("-k --keep-old-files --skip-old-files --keep-newer-files");
const REMOVE: Opt = switch("--remove-files");
const UNLINK: Opt = switch("--recursive-unlink");
const EXCLUDE: Opt = valued("-X --exclude --exclude-from");
const SHALLOW: Opt = switch("--no-recursion");
const ACTION: Opt = valued("--checkpoint-action");
const TAR: Program = gnu("tar", "", "")
    .takes(&[
        FILE,
        FOLDER,
        PACK,
        UNPACK,
        TO_OUTPUT,
        KEEP,
        REMOVE,
        UNLINK,
        EXCLUDE,
        SHALLOW,
        ACTION,
        valued("-F -I --info-script --to-command --use-compress-program").means(Means::Code),
        valued("--index-file").means(Means::Output),
        valued("-b -T --format --group --owner --sort --files-from --strip-components --transform"),
        switch("-a -h -j -J -m -p -P -S -t -v -W -z --bzip2 --gzip --list --verbose --wildcards --xz --zstd"),
        optional("--acls --dereference --full-time --numeric-owner --preserve-permissions --totals --xattrs"),
    ])
    .does(Then(tar));

const MOVE: Opt = switch("-m --move");
const DELETES: Opt = switch("-sdel");
const LEFT_OUT: Opt = list("-x --exclude");
const TREE: Opt = switch("-r --recurse-paths");
const INTO: Opt = valued("-d");
const OVERWRITE: Opt = switch("-o");
const ATTACHED_FOLDER: Opt = optional("-o");
/// With one of these, 7-Zip overwrites files without asking.
const UNASKED: Opt = switch("-y -aoa");
const ONLY_SHOWS: Opt = switch("-c -l -t --stdout --to-stdout --list --test");
const DECOMPRESS: Opt = switch("-d --decompress");
const OUT: Opt = valued("-o");

pub const PROGRAMS: &[Program] = &[
    bare("tar gtar bsdtar", "czf b a", "read a; write b; copy a to b").does(Then(|run, _| {
        // In the old style, `czf out.tgz`, the letters' values follow the bundle in order.
        let mut args = Vec::new();
        let mut rest = run.args.iter();
        if run.args.first().is_some_and(|first| !first.text.starts_with('-')) {
            for letter in rest.next().into_iter().flat_map(|bundle| bundle.text.chars()) {
                args.push(Value::from(format!("-{letter}")));
                args.extend("fCTXIbFg".contains(letter).then(|| rest.next().cloned()).flatten());
            }
        }
        args.extend(rest.cloned());
        TAR.describe(run, &args);
    })),
    program("zip", "-r b a", "read a; add to b; copy a to b")
        .takes(&[
            MOVE,
            LEFT_OUT,
            TREE,
            valued("-b -n -P"),
            switch("-0 -1 -6 -9 -e -j -q -T -u -v -X -y --quiet"),
        ])
        .rows(&[on("", Reads).when(&[With(switch("-sf --show-files"))])])
        .does(Then(zip)),
    program("7z 7za 7zz", "a b a", "read a; add to b; copy a to b")
        .takes(&[DELETES, ATTACHED_FOLDER, UNASKED, optional("-b -m -p -t -r")])
        .rows(&[
            on("a|u", Then(zip)),
            on("l", Reads),
            on(
                "x|e *",
                Then(|run, options| {
                    run.unknown();
                    unpack(run, options.value(ATTACHED_FOLDER), Some(Origin::Archive));
                }),
            )
            .when(&[With(UNASKED)]),
        ]),
    program("zipinfo", "a", "nothing").does(Reads),
    program("unzip", "-o a -d b", "read a; create b; overwrite files in b")
        .takes(&[INTO, OVERWRITE, valued("-P"), list("-x"), switch("-j -n -q")])
        .rows(&[on("", Reads).when(&[With(switch("-c -l -p -t -v -z -Z"))])])
        .does(Then(|run, options| {
            let origin =
                options.operands.split_first().map(|(archive, members)| origin(run, archive, members));
            // Without `-o`, unzip asks before it overwrites a file, and `yes | unzip` answers.
            let overwrites = options.has(OVERWRITE) || *run.input != Value::default();
            unpack(run, options.value(INTO), origin.filter(|_| overwrites));
        })),
    gnu("gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd lz4 pigz", "-c a -o b", "read a; write b")
        .takes(&[
            ONLY_SHOWS,
            DECOMPRESS,
            OUT,
            valued("-S --suffix"),
            optional("--files --files0 --trace --train*").means(Means::Change),
            switch("-f -k -q -r -v"),
        ])
        .does(Then(|run, options| {
            run.output = excerpt(run, &options.operands);
            if !(options.has(ONLY_SHOWS) || options.operands.is_empty()) {
                run.output = Value::default();
                run.unknown();
            } else if options.has(DECOMPRESS) || run.name.contains("un") {
                run.output.add_sources(&[Source::Decoded]);
            }
            output_to_file(run, options.value(OUT));
        })),
];

/// Whether a copy leaves out no more than what tools make again.
pub fn is_whole<'a>(mut left_out: impl Iterator<Item = &'a Value>) -> bool {
    left_out.all(|it| it.text.split('/').any(|part| part == ".git" || is_output(Path::new(part))))
}

/// Whether some of the files are folders that would be left out. Without an option such as `-r`, rsync, tar and zip
/// skip what is in a folder, and still succeed.
pub fn skips_folders(run: &Run, files: &[Value], descends: bool) -> bool {
    let is_folder = |file: &Target| run.world.presence(file) == Presence::Folder;
    let mut targets = files.iter().map(|file| run.target(file));
    !descends && targets.any(|it| run.world.matches(&it).unwrap_or(vec![it]).iter().any(is_folder))
}

/// Records an archive as a copy of its files if it holds all of them, and deletes the files if the program
/// `removes` them.
fn note_packed(run: &mut Run, archive: &Value, files: &[Value], is_whole: bool, removes: bool) {
    for file in files {
        if is_whole && archive.text != "-" && !archive.text.starts_with("/dev/") {
            run.effects.push(Effect::Copy { from: run.target(file), to: run.target(archive) });
        }
        if removes {
            run.delete(file, true);
        }
    }
}

fn zip(run: &mut Run, options: &Options) {
    let Some((archive, files)) = options.operands.split_first() else { return run.unknown() };
    let contents = excerpt(run, files);
    if archive.text == "-" {
        run.output = contents
    } else {
        run.write(archive, Change::Append(contents))
    }
    let descends = options.has(TREE) || run.name != "zip";
    let is_whole = is_whole(options.values(LEFT_OUT)) && !skips_folders(run, files, descends);
    note_packed(run, archive, files, is_whole, options.has(MOVE) || options.has(DELETES));
}

/// What comes out of an archive, of which only some `members` may be asked for.
fn origin(run: &mut Run, archive: &Value, members: &[Value]) -> Origin {
    let from_commit = |source| match source {
        Source::CommitArchive(paths) if members.is_empty() => Some(Origin::Commit(paths)),
        _ => None,
    };
    run.read(archive).sources.into_iter().find_map(from_commit).unwrap_or(Origin::Archive)
}

fn unpack(run: &mut Run, folder: Option<&Value>, overwrites: Option<Origin>) {
    let folder = folder.cloned().unwrap_or(".".into());
    run.write(&folder, Change::Touch);
    run.effects.push(Effect::Fill(run.target(&folder), overwrites.unwrap_or(Origin::OnlyNewFiles)));
}

fn tar(run: &mut Run, options: &Options) {
    run.unknown_unless(options.are_all_listed() && !options.has(ACTION));
    let folder = options.value(FOLDER);
    let archive = options.value(FILE).cloned().unwrap_or("-".into());
    if options.has(PACK) {
        let in_folder = |file: &Value| match folder.filter(|_| !run.world.respelled(file).is_absolute()) {
            Some(folder) => Value::joined([folder, file], "/"),
            None => file.clone(),
        };
        let files: Vec<Value> = options.operands.iter().map(in_folder).collect();
        run.output = excerpt(run, &files);
        output_to_file(run, Some(&archive));
        let is_whole =
            is_whole(options.values(EXCLUDE)) && !skips_folders(run, &files, !options.has(SHALLOW));
        note_packed(run, &archive, &files, is_whole, options.has(REMOVE));
    } else if options.has(TO_OUTPUT) {
        run.output = Value::mixed([run.input]);
    } else if options.has(UNPACK) {
        let origin = origin(run, &archive, &options.operands);
        unpack(run, folder, (!options.has(KEEP)).then_some(origin));
        if options.has(UNLINK) {
            run.delete(folder.unwrap_or(&".".into()), true);
        }
    }
    for code in options.values(ACTION).filter_map(|action| action.text.strip_prefix("exec=")) {
        run.runs_shell(code.into());
    }
}
