//! Programs that are described by rows of subcommands rather than by a function.
//!
//! A row's words match the operands in order, and more operands may follow. `a|b` is a choice, `*` any
//! text, `..` any number of operands, and `$` their end. `-f|--force` needs an option, `--opt=x|y` one
//! with such a value, and `!-n` its absence. With no matching row, the effect is unknown.

use super::{Options, Run};
use crate::plumbing::wildcard;
use crate::vocabulary::{Hazard, Source, Value};

#[derive(Clone, Copy)]
pub enum Does {
    Reads,
    /// Has side effects that stop only a read-only actor.
    Changes,
    /// The text follows "would".
    Risks(Hazard, &'static str),
    /// Prints a credential.
    Reveals,
    /// Runs the command that follows the row's words, and does nothing else.
    Runs,
    /// Runs it in the project's environment, which it may install first.
    RunsInProject,
    Then(fn(&mut Run, &Options)),
}

pub const DESTROYS: Does =
    Does::Risks(Hazard::DestroyResource, "destroy hosted resources, and any data in them");
pub const DROPS_VOLUMES: Does = Does::Risks(Hazard::DestroyVolume, "delete volumes, and the data in them");
pub const RESETS: Does =
    Does::Risks(Hazard::ResetDatabase, "destroy data in whichever database is configured");
pub const INSTALLS: Does = Does::Risks(Hazard::Install, "change the software installed outside the project");
pub const PUBLISHES: Does = Does::Risks(Hazard::Publish, "publish, which cannot be taken back");

/// With one of these, a subcommand that only reads leaves a file behind.
const WRITING_OPTIONS: &str = "log-file logfile cache cache-dir output-dir output-file";

pub fn describe(run: &mut Run, valued: &str, rows: &[(&str, Does)]) {
    if run.args.first().is_some_and(|first| first.text.starts_with('-')) {
        run.has_subcommand(&Options::leading(run.args, valued, 0).operands);
    }
    let options = Options::parse(run.args, valued);
    for &(row, does) in rows {
        if matches!(does, Does::Runs | Does::RunsInProject) {
            let own = row.split_ascii_whitespace().filter(|word| !word.starts_with(['-', '!'])).count();
            let options = Options::leading(run.args, valued, own);
            if matches(row, &options) {
                return wraps(run, &options, own, matches!(does, Does::RunsInProject));
            }
        } else if matches(row, &options) {
            return perform(run, does, &options);
        }
    }
    perform(run, Does::Changes, &options);
}

fn wraps(run: &mut Run, options: &Options, own: usize, in_project: bool) {
    let mut command = options.from(own).to_vec();
    if !in_project {
        run.runs(&command);
        return;
    }
    run.unknown();
    if let Some(program) = command.first_mut() {
        program.text = without_version(&program.text).into();
    }
    let nested = match options.value("call") {
        Some(code) => run.runs_shell(code.clone()),
        None if command.first().is_some_and(|program| program.text.ends_with(".py")) => {
            run.runs(&[&["python".into()], command.as_slice()].concat())
        }
        None => run.runs(&command),
    };
    nested.variables.push(("VIRTUAL_ENV".into(), Value::unknown()));
    nested.loads_variables = true;
    nested.folder = options.value("directory cwd dir").cloned();
}

/// A package may be named with its version: `prisma@6`, `@scope/name@latest`.
pub fn without_version(package: &str) -> &str {
    package.rfind('@').filter(|&at| at > 0).map_or(package, |at| &package[..at])
}

pub fn is_dry_run(options: &Options) -> bool {
    const NAMES: &str = "dry-run dryrun dry_run dry what-if pretend preview-only simulate";
    options.has(NAMES)
        && !options.values(NAMES).any(|value| matches!(value.text.as_str(), "false" | "none" | "0"))
}

pub fn perform(run: &mut Run, does: Does, options: &Options) {
    match does {
        Does::Reads => run.unknown_unless(!options.has(WRITING_OPTIONS)),
        Does::Runs | Does::RunsInProject => {}
        Does::Risks(hazard, what) if !is_dry_run(options) && !options.has("help") => run.hazard(hazard, what),
        Does::Changes | Does::Risks(..) => run.unknown(),
        Does::Reveals => run.output = Value::of(Source::Credential("a stored credential".into())),
        Does::Then(describe) => describe(run, options),
    }
    if !matches!(does, Does::Reveals) {
        run.note_shell_setup();
    }
}

pub fn matches(row: &str, options: &Options) -> bool {
    let is_flag = |word: &&str| word.starts_with(['-', '!']);
    let flags_hold = row.split_ascii_whitespace().filter(is_flag).all(|word| match word.strip_prefix('!') {
        Some(absent) => !has_flag(absent, options),
        None => has_flag(word, options),
    });
    flags_hold && {
        let words: Vec<&str> = row.split_ascii_whitespace().filter(|word| !is_flag(word)).collect();
        operands_match(&words, &options.operands[..options.operands.len().min(64)])
    }
}

fn one_of(choices: &str, text: &str) -> bool {
    choices.split('|').any(|choice| wildcard(choice, text))
}

fn has_flag(word: &str, options: &Options) -> bool {
    let (names, values) = word.split_once('=').map_or((word, None), |(names, values)| (names, Some(values)));
    options.flags.iter().any(|(name, value)| {
        names.split('|').any(|wanted| wildcard(wanted.trim_start_matches('-'), name))
            && values.is_none_or(|values| value.as_ref().is_some_and(|value| one_of(values, &value.text)))
    })
}

fn operands_match(words: &[&str], operands: &[Value]) -> bool {
    match words {
        [] => true,
        ["$", ..] => operands.is_empty(),
        ["..", rest @ ..] => (0..=operands.len()).any(|skipped| operands_match(rest, &operands[skipped..])),
        [word, rest @ ..] => operands
            .split_first()
            .is_some_and(|(first, others)| one_of(word, &first.text) && operands_match(rest, others)),
    }
}
