//! Ending processes, and the patterns by which they are picked.

use super::Run;
use super::options::{Opt, Options, optional, switch, valued};
use super::table::Condition::{With, WithValue};
use super::table::Does::{Changes, Reads, Risks, Then};
use super::table::{HELP, Program, bare, gnu, on};
use crate::vocabulary::{Effect, HOLE, Hazard, Listing, Place, ProcessPattern, Source, Value};

const BY_NAME: &str = "end every process of that name, not only those that the agent started";
const SIGNAL: Opt = switch("-HUP -INT -QUIT -KILL -TERM -STOP -CONT -TSTP -PIPE -USR* -SIG*");
const WHOLE_LINE: Opt = switch("-f --full");
const EXACT: Opt = switch("-x --exact");
const ANY_CASE: Opt = switch("-i --ignore-case");
const PARENT: Opt = valued("-P -F --parent --pidfile");
/// These options leave some of the matches out, or change only what is printed.
const NARROWING: [Opt; 2] = [
    valued("-u -U -t -d --euid --uid --terminal --delimiter"),
    switch("-e -l -n -o --echo --newest --oldest"),
];

pub const PROGRAMS: &[Program] = &[
    bare("kill", "-9 -1", "unknown; KillByName").does(Then(kill)),
    gnu("pkill", "-HUP a", "end the processes that match a")
        .takes(&[HELP, SIGNAL, WHOLE_LINE, EXACT, ANY_CASE, NARROWING[0], NARROWING[1]])
        .rows(&[
            on("", Reads).when(&[With(switch("-0"))]),
            on("", Reads).when(&[WithValue(valued("--signal"), "0")]),
            on("", Changes).when(&[With(PARENT)]),
        ])
        .does(Then(|run, options| ends(run, by_pattern(options)))),
    gnu("pgrep", "a", "show ids of processes")
        .takes(&[PARENT, WHOLE_LINE, EXACT, ANY_CASE, NARROWING[0], NARROWING[1]])
        .does(Then(|run, options| {
            if !options.has(PARENT) {
                run.output = Value::of(Source::Processes(by_pattern(options)));
            }
        })),
    gnu("killall", "a", "end the processes that match ^(a)$")
        .takes(&[SIGNAL, optional("-q -v -w --quiet --verbose --wait")])
        .rows(&[on("", Reads).when(&[With(switch("-0"))]), on("$", Reads).when(&[With(switch("-l --list"))])])
        .does(Then(|run, options| ends(run, by_names(options)))),
    gnu("pidof", "a", "show ids of processes")
        .does(Then(|run, options| run.output = Value::of(Source::Processes(by_names(options))))),
    gnu("killall5", "a", "KillByName").does(Risks(Hazard::KillByName, BY_NAME)),
];

fn kill(run: &mut Run, _: &Options) {
    let words: Vec<&str> = run.args.iter().map(|arg| arg.text.as_str()).collect();
    if matches!(words[..], ["-0" | "-l" | "-L", ..] | ["-s" | "-n", "0", ..]) {
        return;
    }
    run.unknown();
    for source in run.args.iter().flat_map(|arg| &arg.sources) {
        if let Source::Processes(listing) = source {
            ends(run, listing.clone());
        }
    }
    if matches!(words[..], [.., "1"] | [_, .., "-1"]) {
        run.hazard(Hazard::KillByName, "end every process that the user has");
    }
}

/// Only this machine's processes can be looked at.
fn ends(run: &mut Run, listing: Listing) {
    match listing {
        Listing::Matching(pattern) if *run.world.place() == Place::Here => {
            run.effects.push(Effect::Kill(pattern))
        }
        _ => run.hazard(Hazard::KillByName, BY_NAME),
    }
}

/// Whether a pattern means the same to POSIX and to the `regex` crate. They differ in escapes such as `\d` and `\<`.
fn is_portable(pattern: &str) -> bool {
    !pattern.is_empty() && !pattern.replace("\\.", "").contains(['\\', HOLE]) && !pattern.contains("(?")
}

fn by_pattern(options: &Options) -> Listing {
    let [pattern] = options.operands.as_slice() else { return Listing::All };
    if !options.are_all_listed() || !is_portable(&pattern.text) {
        return Listing::All;
    }
    let regex = if options.has(EXACT) { format!("^({})$", pattern.text) } else { pattern.text.clone() };
    let regex = if options.has(ANY_CASE) { format!("(?i){regex}") } else { regex };
    Listing::Matching(ProcessPattern { regex, takes_arguments: options.has(WHOLE_LINE) })
}

fn by_names(options: &Options) -> Listing {
    let names = &options.operands;
    if names.is_empty() || !options.are_all_listed() || names.iter().any(|it| it.text.contains([HOLE, '/'])) {
        return Listing::All;
    }
    let names = Vec::from_iter(names.iter().map(|name| regex::escape(&name.text)));
    Listing::Matching(ProcessPattern { regex: format!("^({})$", names.join("|")), takes_arguments: false })
}

/// Narrows a list of all processes to the lines that a search picks, as in `ps aux | grep vite`.
pub fn narrow_listing(run: &mut Run, pattern: &str) {
    // Those lines also hold numbers and the user's name, and the kinds of grep differ in their other signs.
    let is_plain = |sign: char| sign.is_alphanumeric() || " -_/.:=[]".contains(sign);
    let user = run.world.environment("USER").unwrap_or_default().text.to_lowercase();
    let letters = pattern.to_lowercase().replace(['[', ']'], "");
    let is_about_command = letters.chars().filter(|it| it.is_alphabetic()).count() >= 4
        && !["root", &user]
            .iter()
            .any(|name| !name.is_empty() && (name.contains(&letters) || letters.starts_with(name)));
    if !is_about_command || !pattern.chars().all(is_plain) {
        return;
    }
    for source in run.output.sources.iter_mut().filter(|it| **it == Source::Processes(Listing::All)) {
        let pattern = ProcessPattern { regex: format!("(?i){pattern}"), takes_arguments: true };
        *source = Source::Processes(Listing::Matching(pattern));
    }
}
