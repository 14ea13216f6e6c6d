//! robocopy and xcopy.

use super::{Switches, switches_in, wildcards};
use crate::plumbing::Names;
use crate::programs::archives::is_whole;
use crate::programs::files::contents_of_folder;
use crate::programs::options::Options;
use crate::programs::table::Does::Then;
use crate::programs::table::{Program, bare};
use crate::programs::{Run, Transfer};
use crate::vocabulary::{Effect, Filter, Search, Value};

pub const PROGRAMS: &[Program] = &[
    bare(
        "robocopy",
        "a b /purge /xd c",
        "delete b (what a search finds) and all below it; write b/*; read a/*; copy a/* to b/*",
    )
    .does(Then(robocopy)),
    bare("xcopy", "a.txt b.txt /y", "write b.txt; read a.txt; copy a.txt to b.txt").does(Then(xcopy)),
];

/// With only these, all of a tree is copied.
const LEAVES_NOTHING_OUT: Names = Names(
    "e s mir purge move copy:* dcopy:* copyall sec r:* w:* mt mt:* z zb b n* v ts fp eta tee xd xf i y h k q c f r",
);

fn robocopy(run: &mut Run, _: &Options) {
    let switches = Switches::of(run.args);
    // The names after `/XD` and `/XF` are left out. All other operands come before the first option.
    let (operands, options) =
        run.args.split_at(run.args.iter().position(|it| switches_in(it).is_some()).unwrap_or(run.args.len()));
    let left_out = Vec::from_iter(options.iter().filter(|it| switches_in(it).is_none()));
    let ([from, to, patterns @ ..], false) =
        (if operands.len() < 2 { &switches.operands[..] } else { operands }, switches.has("l ?"))
    else {
        return;
    };
    let from = run.world.respelled(from);
    let destination = run.target(to);
    if switches.has("mir purge") {
        let spared = Filter::Any(left_out.iter().map(|it| Filter::NameInAnyCase(it.text.clone())).collect());
        let mut filters = Vec::from_iter((!left_out.is_empty()).then(|| Filter::Not(Box::new(spared))));
        filters.extend(
            (!patterns.is_empty()).then(|| Filter::Any(patterns.iter().map(super::matching).collect())),
        );
        let depths = if patterns.is_empty() { 1..=1 } else { 1..=usize::MAX };
        run.effects.push(Effect::DeleteTree(
            destination.searched(Search { depths, ..Search::new(".", Filter::All(filters)) }),
        ));
    }
    let how = Transfer { moves: switches.has("mov move"), into_folder: true, keeps_existing: false };
    if patterns.is_empty() {
        run.merge_folder(&from, &destination);
        run.transfer(&contents_of_folder(&from, true), &destination, how);
    }
    for file in
        Vec::from_iter(patterns.iter().flat_map(|name| wildcards(run, &Value::joined([&from, name], "/"))))
    {
        run.transfer(&file, &destination, how);
    }
    for log in switches.given.iter().filter_map(|it| it.strip_prefix("log:")) {
        run.replace(&log.into());
    }
    run.is_ambiguous |= !copies_all(&switches) || !is_whole(left_out.into_iter());
}

fn copies_all(switches: &Switches) -> bool {
    switches.has("e s mir") && switches.given.iter().all(|it| LEAVES_NOTHING_OUT.has(it))
}

fn xcopy(run: &mut Run, _: &Options) {
    let switches = Switches::of(run.args);
    let Some(from) = switches.operands.first().filter(|_| !switches.has("l ?")) else { return };
    let to = switches.operands.get(1).cloned().unwrap_or_else(|| ".".into());
    for source in wildcards(run, from) {
        let is_folder = run.is_folder(&source);
        if is_folder {
            run.merge_folder(&source, &run.target(&to));
        }
        let how = Transfer {
            into_folder: is_folder || source.is_glob || run.is_folder(&to),
            ..Transfer::default()
        };
        run.transfer(&contents_of_folder(&source, is_folder), &run.target(&to), how);
        run.is_ambiguous |= (is_folder || source.is_glob) && !copies_all(&switches);
    }
}
