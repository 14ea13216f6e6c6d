//! The git subcommands that print files, or their names.

use super::OUTPUT;
use super::paths::{pathspec, pathspec_from_here};
use super::settings::{FOLDER, NO_PAGER, SETTING};
use super::tree::PREFIX;
use crate::plumbing::Names;
use crate::programs::Run;
use crate::programs::options::{Means, Opt, Options, optional, switch, valued};
use crate::programs::readers::to_file;
use crate::vocabulary::{Effect, Filter, Pathspec, Search, Source, Value};

const SUMMARY: Opt = optional("-s -q --stat --numstat --shortstat --name-status --quiet");
const NAMES: Opt = switch("--name-only");
const PATCH: Opt = switch("-p -u --patch");
const LINES: Opt = valued("-L");
const UNTRACKED: Opt = switch("--no-index --untracked");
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
    OUTPUT,
    switch("--ext-diff").means(Means::Change),
    valued("-n -G -S --author --diff-filter --grep --max-count --since --until"),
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
const TRACKED: Opt = switch("-c -d -m --cached --deleted --modified");
pub const FILES: &[Opt] = &[OTHERS, IGNORED, STANDARD, TRACKED, valued("-x -X --exclude"), switch("-z")];
pub const ARCHIVE: Opt = valued("-o --output");

pub fn contents(run: &mut Run, options: &Options) {
    let name = options.words[0].text.as_str();
    if name == "diff" && options.has(NAMES) {
        return names(run, pathspec(run, options.from(options.dashes.unwrap_or(usize::MAX))), tracked());
    }
    let sums_up = options.has(SUMMARY) || (name == "log" && !options.has(LINES));
    if options.has(NAMES) || (sums_up && !options.has(PATCH)) {
        return;
    }
    show(run, options, &options.operands, Names("diff* blame annotate").has(name));
    if name == "diff" && !options.operands.iter().any(|operand| operand.text.contains("..")) {
        let specs = options.from(options.dashes.unwrap_or(usize::from(options.word(0) == "HEAD")));
        let is_whole = options.only(&[PATCH, SUMMARY, WHOLE, FOLDER, NO_PAGER, SETTING])
            && options.dashes.is_none_or(|revisions| revisions < 2);
        let edits = if is_whole { Source::Edits } else { Source::SomeEdits };
        run.output.add_sources(&[edits(pathspec(run, specs))]);
    } else if Names("show cat-file").has(name) && options.operands.iter().any(|it| it.text.contains(':')) {
        run.output.add_sources(&[Source::Committed]);
    }
}

pub fn grep(run: &mut Run, options: &Options) {
    if !options.has(COUNTS) {
        show(run, options, options.from(usize::from(!options.has(PATTERN))), true);
    }
}

/// Short of history, git shows only what it tracks, which is no secret.
fn show(run: &mut Run, options: &Options, operands: &[Value], is_of_the_present: bool) {
    let is_tracked = |text: &str| {
        is_of_the_present && !options.has(UNTRACKED) && !text.contains(':') && !text.starts_with(['/', '~'])
    };
    for operand in operands.iter().filter(|it| !Names(":!* :^* :(*").has(&it.text) && !is_tracked(&it.text)) {
        let shown = run.read(&operand.with_text(operand.text.rsplit(':').next().unwrap_or_default()));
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
        (options.has(TRACKED) || !options.has(OTHERS), tracked()),
    ];
    let kinds = kinds.into_iter().filter_map(|(is_listed, kind)| is_listed.then_some(kind)).collect();
    names(run, pathspec_from_here(run, &options.operands), Filter::Any(kinds));
}

fn tracked() -> Filter {
    Filter::Not(Box::new(Filter::Any(vec![Filter::Untracked, Filter::Ignored])))
}

/// Prints the names of some of these files.
fn names(run: &mut Run, paths: Pathspec, kind: Filter) {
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

pub fn remote(run: &mut Run, _: &Options) {
    run.effects.push(Effect::Query);
}

pub fn archive(run: &mut Run, options: &Options) {
    if !options.has(PREFIX) {
        run.output = Value::of(Source::CommitArchive(pathspec(run, options.from(1))));
    }
    to_file(run, options.value(ARCHIVE));
}
