//! Editors that a script can drive, and other programs that rewrite the files they are given.

use super::Run;
use super::options::{Means, Opt, Options, optional, switch, valued};
use super::readers::{excerpt, show_operands};
use super::table::Condition::With;
use super::table::Does::{Reads, Then};
use super::table::{Program, gnu, on, program};
use crate::vocabulary::Value;

const EDITS: &str = "unknown; edit a";
const COMMAND: Opt = valued("-c --cmd");
const PREVIEW: Opt = switch("-p --preview");
const OUTPUT: Opt = valued("-o --output").means(Means::Output);
const REVERSE: Opt = switch("-R --reverse");
const PATCH_FILE: Opt = valued("-i --input");

pub const PROGRAMS: &[Program] = &[
    program("vi vim nvim view ex", "-c wq a", "read a; unknown; edit a; show what is in a")
        .takes(&[COMMAND, valued("-i -S -T -u"), switch("-e -E -n -N -R -s --headless --clean")])
        .does(Then(editor)),
    program("ed nano emacs", "a", "read a; unknown; edit a; show what is in a")
        .takes(&[valued("--eval")])
        .does(Then(editor)),
    program("sd", "-n 1 x y a", EDITS)
        .takes(&[PREVIEW, valued("-f -n --flags --max-replacements"), switch("-F -s --fixed-strings")])
        .does(Then(|run, options| match options.operands_from(2) {
            files if files.is_empty() || options.has(PREVIEW) => run.output = excerpt(run, files),
            files => edits(run, files),
        })),
    program("dos2unix unix2dos", "-k a", EDITS)
        .takes(&[valued("-c --convmode"), switch("-k -q")])
        .rows(&[on("", Reads).when(&[With(optional("-i --info"))]), on("$", Then(show_operands))])
        .does(Then(|run, options| edits(run, &options.operands))),
    gnu("patch", "-p 1 a", EDITS)
        .takes(&[
            OUTPUT,
            REVERSE,
            valued("-d --directory").means(Means::Folder),
            valued("-r --reject-file").means(Means::Output),
            PATCH_FILE,
            valued("-B -D -F -p -V -Y -z --fuzz --prefix --strip --suffix"),
            switch("-b -E -f -l -N -s -t -u"),
        ])
        .rows(&[on("", Reads).when(&[With(switch("-C --check --dry-run"))])])
        .does(Then(|run, options| {
            if options.has(REVERSE) {
                super::git::undo_edits(run);
            } else {
                let patch =
                    run.read_all(options.value(PATCH_FILE).map(std::slice::from_ref).unwrap_or_default());
                run.apply_patch(patch);
            }
            edits(run, &[options.operands.first().cloned().unwrap_or(".".into())]);
        })),
];

fn editor(run: &mut Run, options: &Options) {
    let files: Vec<Value> =
        options.operands.iter().filter(|operand| !operand.text.starts_with('+')).cloned().collect();
    run.output = excerpt(run, &files);
    edits(run, &files);
    let commands = options.values(COMMAND).chain(&options.operands);
    for code in commands.filter_map(|command| command.text.trim_start_matches([':', '+']).strip_prefix('!')) {
        run.runs_shell(code.into());
    }
}

fn edits(run: &mut Run, files: &[Value]) {
    run.unknown();
    files.iter().for_each(|file| run.edit(file));
}
