//! Whether a command is the one that a pattern names, however its options are ordered, clustered or
//! spelled out. Only what stops a call may match so freely.

use super::options::{Options, Style};
use super::{lookup, usual_name};
use crate::plumbing::wildcard;
use crate::vocabulary::Value;

fn readings(program: &str, args: &[&str]) -> Vec<Options> {
    let values: Vec<Value> = args.iter().map(|&arg| arg.into()).collect();
    // Of a program that is not listed, `-rf` is taken for two options and `-force` for one.
    let is_word = |arg: &&str| arg.len() > 4 && arg.starts_with('-') && !arg.starts_with("--");
    let style = if args.iter().any(is_word) { Style::Go } else { Style::Exact };
    match lookup(program) {
        Some(program) => Options::readings(&values, program),
        None => Options::readings(&values, &(style, &[][..])),
    }
}

/// Whether a command is the one that a pattern names: `rm -rf *` names `rm --force -r dist`. A pattern with a `*`
/// in it leaves room for further options.
pub fn is_spelling_of(pattern: &str, words: &[String]) -> bool {
    let Some((wanted, rest)) = pattern.split_once(' ') else { return false };
    let Some((path, args)) = words.split_first() else { return false };
    let program = usual_name(path.rsplit('/').next().unwrap_or(path));
    if wanted == "*" || !(wildcard(wanted, path) || wildcard(wanted, &program)) {
        return false;
    }
    let mut rest: Vec<&str> = rest.split(' ').collect();
    if let Some(last) = rest.last_mut().filter(|last| last.starts_with('-') && !last.starts_with("--")) {
        *last = last.trim_end_matches('*');
    }
    rest.extend((pattern.ends_with('*') && !pattern.ends_with(" *")).then_some("*"));
    let given = readings(&program, &Vec::from_iter(args.iter().map(String::as_str)));
    readings(&program, &rest).iter().any(|wanted| given.iter().any(|given| fits(wanted, given, pattern)))
}

fn fits(wanted: &Options, given: &Options, pattern: &str) -> bool {
    let mut operands: Vec<&str> = wanted.operands.iter().map(|it| it.text.as_str()).collect();
    operands.extend(pattern.ends_with('*').then_some("*"));
    operands.dedup_by(|one, other| *one == "*" && *other == "*");
    let operands = operands.join(" ");
    let line = Value::joined(&given.operands, " ").text;
    let wanted = wanted.by_long_name();
    let given = given.by_long_name();
    let is = |(name, value): &(&str, String), other: &(&str, String)| {
        wildcard(name, other.0) && (value.is_empty() || wildcard(value, &other.1))
    };
    (wildcard(&operands, &line) || operands.strip_suffix(" *").is_some_and(|bare| wildcard(bare, &line)))
        && wanted.iter().all(|wanted| given.iter().any(|given| is(wanted, given)))
        && (pattern.contains('*') || given.iter().all(|given| wanted.iter().any(|wanted| is(wanted, given))))
}

/// Whether a line has only a program, its subcommand and options, with nothing for them to work on.
pub fn lacks_operands(line: &str) -> bool {
    let words: Vec<&str> = line.split(' ').collect();
    readings(words[0], &words[1..]).into_iter().next().is_some_and(|mut options| {
        let _ = lookup(words[0]).map(|program| program.select(&mut options));
        options.operands.is_empty()
    })
}
