//! The git subcommands that print files, or their names.

use std::path::Path;

use super::QUIET;
use super::paths::{pathspec, pathspec_from_here};
use super::settings::{FOLDER, NO_PAGER, SETTING};
use super::tree::PREFIX;
use crate::plumbing::Names;
use crate::programs::Run;
use crate::programs::options::{Means, Opt, Options, optional, switch, valued};
use crate::programs::readers::output_to_file;
use crate::vocabulary::{Effect, Filter, Pathspec, Search, Source, Value};

const SUMMARY: Opt = optional("-s -q --stat --numstat --shortstat --name-status --quiet");
const NAMES: Opt = switch("--name-only");
const PATCH: Opt = switch("-p -u --patch");
const LINES: Opt = valued("-L");
const UNTRACKED: Opt = switch("--no-index --untracked");
const SAVED: Opt = valued("--output");
const RELATIVE: Opt = optional("--relative");
const KINDS: Opt = valued("--diff-filter");
/// With these, a diff still holds every edit.
const WHOLE: Opt = optional(
    "-a -M -U --binary --color --exit-code --find-renames --full-index --histogram --minimal --no-color --no-ext-diff \
    --no-renames --no-textconv --patch-with-stat --patience --text --unified --*-prefix",
);
pub const DIFF: &[Opt] = &[
    SUMMARY,
    NAMES,
    PATCH,
    LINES,
    UNTRACKED,
    SAVED,
    RELATIVE,
    KINDS,
    switch("--ext-diff").means(Means::Change),
    valued("-n -G -S --author --grep --max-count --since --until"),
    optional("-w --all --cached --decorate --format --graph --oneline --pretty --staged"),
    WHOLE,
];

const PATTERN: Opt = valued("-e -f");
const COUNTS: Opt = switch("-c -l -L -q --count --files-with-matches --name-only --quiet");
pub const GREP: &[Opt] = &[
    PATTERN,
    COUNTS,
    UNTRACKED,
    optional("-O --open-files-in-pager").means(Means::Change),
    valued("-A -B -C -m"),
    switch("-E -F -h -i -I -n -P -w"),
];
const OTHERS: Opt = switch("-o --others");
const IGNORED: Opt = switch("-i --ignored");
const STANDARD: Opt = switch("--exclude-standard");
const TRACKED: Opt = switch("-c -m --cached --modified");
const GONE: Opt = switch("-d --deleted");
/// Selects nothing, since a file that git lists as deleted is not on the disk.
const DELETED: Filter = Filter::Any(Vec::new());
pub const FILES: &[Opt] =
    &[OTHERS, IGNORED, STANDARD, TRACKED, GONE, valued("-x -X --exclude"), switch("-z")];
pub const CURRENT: Opt = switch("--show-current");
pub const SHORT: Opt = switch("--short --abbrev-ref");
pub const ARCHIVE: Opt = valued("-o --output");

pub fn contents(run: &mut Run, options: &Options) {
    print(run, options);
    output_to_file(run, options.value(SAVED));
}

fn print(run: &mut Run, options: &Options) {
    let name = options.subcommand[0].text.as_str();
    if name == "diff" && options.has(NAMES) {
        let is_of_disk =
            options.dashes.unwrap_or(options.operands.len()) == 0 && options.only(&[NAMES, KINDS]);
        let kind = match options.value(KINDS).filter(|_| options.count(KINDS) == 1).map(|it| it.text.as_str())
        {
            Some("U") => Filter::Unmerged,
            Some("D") if is_of_disk => DELETED,
            _ => tracked(),
        };
        return print_names(run, pathspec(run, options.after_dashes()), kind);
    }
    let sums_up = options.has(SUMMARY) || (name == "log" && !options.has(LINES));
    if options.has(NAMES) || (sums_up && !options.has(PATCH)) {
        return;
    }
    show(run, options, &options.operands, Names("diff* blame annotate").has(name));
    if name == "diff" && !options.operands.iter().any(|operand| operand.text.contains("..")) {
        let specs = options.operands_from(options.dashes.unwrap_or(usize::from(options.word(0) == "HEAD")));
        let here = run.here();
        let is_at_root = || run.world.checkout(&here).is_some_and(|root| here.spelled() == Path::new(&root));
        let is_whole = options.only(&[PATCH, SUMMARY, WHOLE, SAVED, RELATIVE, FOLDER, NO_PAGER, SETTING])
            && (!options.has(RELATIVE) || (options.value(RELATIVE).is_none() && is_at_root()))
            && options.dashes.is_none_or(|revisions| revisions < 2);
        let edits = if is_whole { Source::Edits } else { Source::SomeEdits };
        run.output.add_sources(&[edits(pathspec(run, specs))]);
    } else if Names("show cat-file").has(name) && options.operands.iter().any(|it| it.text.contains(':')) {
        run.output.add_sources(&[Source::Committed]);
    }
}

pub fn grep(run: &mut Run, options: &Options) {
    if !options.has(COUNTS) {
        show(run, options, options.operands_from(usize::from(!options.has(PATTERN))), true);
    }
}

/// Says that git prints these files. A tracked file as it is now is left out, since what is committed is no secret.
/// An older version may be one.
fn show(run: &mut Run, options: &Options, operands: &[Value], is_present_version: bool) {
    let is_tracked = |text: &str| {
        is_present_version && !options.has(UNTRACKED) && !text.contains(':') && !text.starts_with(['/', '~'])
    };
    for operand in operands.iter().filter(|it| !Names(":!* :^* :(*").has(&it.text) && !is_tracked(&it.text)) {
        let path = operand.with_text(operand.text.rsplit(':').next().unwrap_or_default());
        let is_on_disk = is_present_version && !operand.text.contains(':');
        let shown = if is_on_disk { run.read(&path) } else { run.read_committed(&path) };
        run.output.add_sources(&Value::mixed([&shown]).sources);
    }
}

pub fn files(run: &mut Run, options: &Options) {
    let others = match (options.has(IGNORED), options.has(STANDARD)) {
        (true, _) => vec![Filter::Ignored],
        (false, true) => vec![Filter::Untracked],
        (false, false) => vec![Filter::Untracked, Filter::Ignored],
    };
    let kinds = [
        (options.has(OTHERS), Filter::Any(others)),
        (options.has(TRACKED) || !(options.has(OTHERS) || options.has(GONE)), tracked()),
    ];
    let kinds = kinds.into_iter().filter_map(|(is_listed, kind)| is_listed.then_some(kind)).collect();
    print_names(run, pathspec_from_here(run, &options.operands), Filter::Any(kinds));
}

fn tracked() -> Filter {
    Filter::Not(Box::new(Filter::Any(vec![Filter::Untracked, Filter::Ignored])))
}

/// Prints the names of some of these files.
fn print_names(run: &mut Run, paths: Pathspec, kind: Filter) {
    let some = Filter::All(vec![Filter::Maybe, kind, Filter::Not(Box::new(Filter::Folder))]);
    let search =
        Search { depths: 0..=usize::MAX, pruned: Filter::Name(".git".into()), ..Search::new(".", some) };
    for target in paths.only.unwrap_or_else(|| vec![run.here()]) {
        let names = if target.exact().is_some() { target.searched(search.clone()) } else { target };
        run.output.add_sources(&[Source::Names(names)]);
    }
}

pub fn top_level(run: &mut Run, _: &Options) {
    run.output = run.world.checkout(&run.here()).map_or_else(Value::unknown, Value::from);
}

pub fn branch(run: &mut Run, options: &Options) {
    // To `rev-parse`, `--short` asks for the commit's id.
    let is_id =
        options.subcommand[0].text == "rev-parse" && run.args.iter().any(|it| it.text.starts_with("--sh"));
    if !is_id && options.only(&[SHORT, CURRENT, QUIET, FOLDER, NO_PAGER]) {
        run.output = run.world.branch(&run.here()).map_or_else(Value::unknown, |name| (name + "\n").into());
    }
}

pub fn remote(run: &mut Run, _: &Options) {
    run.effects.push(Effect::Query);
}

pub fn archive(run: &mut Run, options: &Options) {
    if !options.has(PREFIX) {
        run.output = Value::of(Source::CommitArchive(pathspec(run, options.operands_from(1))));
    }
    output_to_file(run, options.value(ARCHIVE));
}
