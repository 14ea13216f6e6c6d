//! Editors that a script can drive, and other programs that rewrite the files they are given.

use super::Run;
use super::readers::excerpt;
use crate::programs::old::{Options, Program, program};
use crate::vocabulary::Value;

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    program("vi vim nvim view ex ed nano emacs", |run| {
        let options = Options::parse(run.args, "c S u cmd eval");
        let files: Vec<Value> =
            options.operands.iter().filter(|operand| !operand.text.starts_with('+')).cloned().collect();
        run.output = excerpt(run, &files);
        edits(run, &files);
        let commands = options.values("c cmd").chain(&options.operands);
        for code in
            commands.filter_map(|command| command.text.trim_start_matches([':', '+']).strip_prefix('!'))
        {
            run.runs_shell(code.into());
        }
    }),
    program("sd", |run| {
        let options = Options::parse(run.args, "f n flags");
        if options.has("p preview") || options.from(2).is_empty() {
            run.output = excerpt(run, options.from(2));
        } else {
            edits(run, options.from(2));
        }
    }),
    program("dos2unix unix2dos", |run| edits(run, &Options::parse(run.args, "").operands)),
    program("patch", |run| {
        let options = Options::parse(run.args, "p i d o F strip input directory output");
        if !options.has("dry-run C check") || options.has("o output") {
            if options.has("R reverse") {
                super::git::undo_edits(run);
            }
            edits(
                run,
                &[options.operands.first().or(options.value("d directory")).cloned().unwrap_or(".".into())],
            );
        }
    }),
];

fn edits(run: &mut Run, files: &[Value]) {
    run.unknown();
    files.iter().for_each(|file| run.edit(file));
}
