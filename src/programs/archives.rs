//! Packing and unpacking.

use super::Run;
use super::readers::{excerpt, to_file};
use crate::programs::old::{Options, Program, program};
use crate::vocabulary::{Change, Source, Value};

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    program("tar gtar bsdtar", tar),
    program("zip 7z 7za 7zz", |run| {
        let options = Options::parse(run.args, "P b n t");
        let operands = options.from(usize::from(run.name != "zip"));
        match (run.name, options.word(0), operands.split_first()) {
            ("zip", _, Some((archive, files))) | (_, "a" | "u", Some((archive, files))) => {
                let files: Vec<Value> =
                    files.iter().filter(|file| !is_excluded(run.args, file)).cloned().collect();
                let packed = excerpt(run, &files);
                if archive.text == "-" {
                    run.output = packed
                } else {
                    run.write(archive, Change::Append(packed))
                }
                files.iter().filter(|_| options.has("m move")).for_each(|file| run.delete(file, true));
            }
            (_, command, _) => run.unknown_unless(command == "l"),
        }
    }),
    program("unzip zipinfo", |run| {
        let options = Options::parse(run.args, "d P");
        if run.name == "unzip" && !options.has("l t p c v Z z") {
            unpack(run, options.value("d"), options.has("o"));
        }
    }),
    program("gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd lz4 pigz", |run| {
        let options = Options::parse(run.args, "o S");
        run.output = excerpt(run, &options.operands);
        if !(options.has("c stdout to-stdout l list t test") || options.operands.is_empty()) {
            run.output = Value::default();
            run.unknown();
        } else if options.has("d decompress") || run.name.contains("un") {
            run.output.add_sources(&[Source::Decoded]);
        }
        to_file(run, options.value("o"));
    }),
];

/// In zip, every name after `-x` is left out.
fn is_excluded(args: &[Value], file: &Value) -> bool {
    args.iter().skip_while(|arg| arg.text != "-x").any(|arg| arg == file)
}

fn unpack(run: &mut Run, folder: Option<&Value>, overwrites: bool) {
    run.write(folder.unwrap_or(&".".into()), if overwrites { Change::Rewrite } else { Change::Touch });
}

fn tar(run: &mut Run) {
    const VALUED: &str =
        "f C T X I b file directory files-from exclude-from exclude strip-components transform";
    const PLAIN: &str = "c x t f C z j J a v p m h k O P r u list create extract file directory gzip xz bzip2 zstd verbose \
        to-stdout wildcards exclude* strip-components no-* keep-old-files skip-old-files";
    // In the old style, `czf out.tgz`, the letters' values follow the bundle in order.
    let (mut args, mut rest) = (Vec::new(), run.args.iter());
    if run.args.first().is_some_and(|first| !first.text.starts_with('-')) {
        for letter in rest.next().into_iter().flat_map(|bundle| bundle.text.chars()) {
            args.push(Value::from(format!("-{letter}")));
            args.extend("fCTXIb".contains(letter).then(|| rest.next().cloned()).flatten());
        }
    }
    args.extend(rest.cloned());
    let options = Options::parse(&args, VALUED);
    run.unknown_unless(options.only(PLAIN));
    let folder = options.value("C directory");
    if options.has("c r u create append update") {
        let in_folder = |file: &Value| match folder.filter(|_| !file.text.starts_with('/')) {
            Some(folder) => Value::joined([folder, file], "/"),
            None => file.clone(),
        };
        let files: Vec<Value> = options.operands.iter().map(in_folder).collect();
        run.output = excerpt(run, &files);
        to_file(run, options.value("f file"));
        files.iter().filter(|_| options.has("remove-files")).for_each(|file| run.delete(file, true));
    } else if options.has("O to-stdout") {
        run.output = Value::mixed([run.input]);
    } else if options.has("x extract get") {
        unpack(run, folder, !options.has("k keep-old-files skip-old-files"));
        if options.has("recursive-unlink") {
            run.delete(folder.unwrap_or(&".".into()), true);
        }
    }
    for code in options.values("to-command use-compress-program I") {
        run.runs_shell(code.clone());
    }
    for code in options.values("checkpoint-action").filter_map(|action| action.text.strip_prefix("exec=")) {
        run.runs_shell(code.into());
    }
}
