//! How a program is described: its names, its options, and a row for each of its subcommands.
//!
//! A row's words match the operands in order, and more operands may follow. `a|b` is a choice, `*` any
//! text, and `$` the end of the operands. A leading `..` passes over the names of resources, up to the first
//! operand that any such row has for its verb. The first row that matches decides.

use super::Run;
use super::options::{Grammar, Means, Opt, Options, Style, optional, switch};
use crate::plumbing::{Names, sort_by_key, wildcard};
use crate::vocabulary::{Hazard, Value};

/// A subcommand is looked for among this many of the first operands.
const MAX_WORDS: usize = 8;
/// What is written to one of these is shown.
const SCREEN: Names = Names("- /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2");

/// A program's entry in the table.
pub struct Program {
    pub names: Names<'static>,
    /// Arguments, and the effects that they have under each of the names.
    #[cfg(test)]
    pub example: (&'static str, &'static str),
    style: Style,
    leading: &'static [Opt],
    options: &'static [Opt],
    pub rows: &'static [Row],
    otherwise: Does,
    pub first: fn(&mut Run, &Options),
    pub is_transparent: bool,
}

/// What one subcommand does.
pub struct Row {
    words: &'static str,
    /// Nothing in a row made by `below`, which only lends its options to the subcommands below it.
    does: Option<Does>,
    options: &'static [Opt],
    /// The row matches only if this option is given, with one of these values if any are listed.
    with: Option<(Opt, Option<Names<'static>>)>,
    /// The row matches only if this option is not given.
    without: Option<Opt>,
    /// The row matches only if this option does not send the output to a file.
    saved_by: Option<Opt>,
}

/// What a program or one of its subcommands does.
#[derive(Clone, Copy)]
pub enum Does {
    Reads,
    /// Only reads, unless it is given an option that is not listed.
    ReadsAsListed,
    /// Has side effects that stop only a read-only actor.
    Changes,
    /// Is a hazard. The text follows "would", as in "would publish".
    Risks(Hazard, &'static str),
    /// Prints a credential.
    Reveals,
    /// Only reads, and prints settings that often hold passwords. The text says whose, as in "a container's settings".
    PrintsSettings(&'static str),
    /// Runs the command that follows the row's words, and does nothing else.
    Runs,
    /// Runs it in the project's environment, which it may install first.
    RunsInProject,
    /// This function works out the effects.
    Then(fn(&mut Run, &Options)),
    /// Like `Then`, for operands that are a command. In `sudo rm -f a`, the `-f` then stays with `rm`.
    Wraps(fn(&mut Run, &Options)),
}

pub const DESTROYS: Does =
    Does::Risks(Hazard::DestroyResource, "destroy hosted resources, and any data in them");
pub const DROPS_VOLUMES: Does = Does::Risks(Hazard::DestroyVolume, "delete volumes, and the data in them");
pub const RESETS: Does =
    Does::Risks(Hazard::ResetDatabase, "destroy data in whichever database is configured");
pub const INSTALLS: Does = Does::Risks(Hazard::Install, "change the software installed outside the project");
pub const DEPLOYS: Does = Does::Risks(Hazard::Publish, "deploy");
pub const PUBLISHES: Does = Does::Risks(Hazard::Publish, "publish, which cannot be taken back");

pub const HELP: Opt = switch("-h --help").means(Means::Help);
/// `-h` for a program that loads the project's own code first, or may pass the option on. It rules out hazards, but
/// proves no reading.
pub const USAGE: Opt = switch("-h").means(Means::DryRun);
/// Every program gets these. One that does not know them refuses to start, so either way it risks nothing.
const ANY_DRY_RUN: Opt = optional("--dry-run -dry-run").means(Means::DryRun);
pub const ANY_HELP: Opt = optional("--help -help").means(Means::DryRun);

/// A program whose effects are not known until more is said of it. A test runs the `example` arguments
/// under each of the names, and wants these `effects`.
#[cfg_attr(not(test), expect(unused_variables))]
pub const fn program(names: &'static str, example: &'static str, effects: &'static str) -> Program {
    Program {
        names: Names(names),
        #[cfg(test)]
        example: (example, effects),
        style: Style::Exact,
        leading: &[],
        options: &[],
        rows: &[],
        otherwise: Does::Changes,
        first: |_, _| {},
        is_transparent: false,
    }
}

/// Like `program`, for one that accepts abbreviated long options.
pub const fn gnu(names: &'static str, example: &'static str, effects: &'static str) -> Program {
    Program { style: Style::Gnu, ..program(names, example, effects) }
}

/// Like `program`, for one that takes `-word` and `--word` as one option.
pub const fn go(names: &'static str, example: &'static str, effects: &'static str) -> Program {
    Program { style: Style::Go, ..program(names, example, effects) }
}

/// Like `program`, for one whose arguments are all operands.
pub const fn bare(names: &'static str, example: &'static str, effects: &'static str) -> Program {
    Program { style: Style::Bare, ..program(names, example, effects) }
}

impl Program {
    /// The options that count anywhere among its arguments.
    pub const fn takes(self, options: &'static [Opt]) -> Self {
        Self { options, ..self }
    }

    /// The options that count only before a subcommand, as `-C` does in `git -C app push`.
    pub const fn leading(self, leading: &'static [Opt]) -> Self {
        Self { leading, ..self }
    }

    pub const fn rows(self, rows: &'static [Row]) -> Self {
        Self { rows, ..self }
    }

    /// A function that runs before whichever row matches.
    pub const fn first(self, first: fn(&mut Run, &Options)) -> Self {
        Self { first, ..self }
    }

    /// Marks a wrapper that changes nothing about what its command does. A `pass` rule for `npm test` then
    /// also covers `timeout 60 npm test`.
    pub const fn transparent(self) -> Self {
        Self { is_transparent: true, ..self }
    }

    /// What the program does if no row matches.
    pub const fn does(self, otherwise: Does) -> Self {
        Self { otherwise, ..self }
    }

    /// Finds the first row that matches, and moves the operands that it matches to the reading's `subcommand`.
    pub fn select(&self, options: &mut Options) -> Does {
        let holds = |row: &Row| {
            let is_given = |(option, values): (Opt, Option<Names>)| match values {
                Some(values) => options.values(option).any(|value| values.has(&value.text)),
                None => options.has(option),
            };
            let is_saved = |option| options.value(option).is_some_and(|file| !SCREEN.has(&file.text));
            row.with.is_none_or(is_given)
                && !row.without.is_some_and(|option| options.has(option))
                && !row.saved_by.is_some_and(is_saved)
        };
        let found = self.rows.iter().find_map(|row| {
            let length = self.matched(row, &options.operands).filter(|_| holds(row))?;
            Some((row.does?, length))
                .filter(|_| !row.words.ends_with('$') || length == options.operands.len())
        });
        let (does, length) = found.unwrap_or((self.otherwise, 0));
        options.subcommand = options.operands.drain(..length).collect();
        options.dashes = options.dashes.map(|dashes| dashes.saturating_sub(length));
        does
    }

    /// How many of the first operands a row's words stand for, if they match.
    fn matched(&self, row: &Row, operands: &[Value]) -> Option<usize> {
        let is_verb = |operand: &Value| {
            let mut verbs =
                self.rows.iter().filter_map(|row| row.words.strip_prefix(".. ")?.split(' ').next());
            verbs.any(|verb| is_one_of(verb, operand))
        };
        let start =
            if row.words.starts_with("..") { operands.iter().take(MAX_WORDS).position(is_verb)? } else { 0 };
        row.words().try_fold(start, |at, word| is_one_of(word, operands.get(at)?).then_some(at + 1))
    }
}

impl Grammar for Program {
    fn style(&self) -> Style {
        self.style
    }

    fn options(&self, operands: &[Value]) -> Vec<Opt> {
        let mut rows: Vec<(usize, &Row)> =
            self.rows.iter().filter_map(|row| Some((self.matched(row, operands)?, row))).collect();
        sort_by_key(&mut rows, |(length, _)| std::cmp::Reverse(*length));
        let own = rows.iter().flat_map(|(_, row)| row.own_options());
        let leading = if operands.is_empty() { self.leading } else { &[] };
        own.chain([leading, self.options, &[ANY_DRY_RUN, ANY_HELP]].concat()).collect()
    }

    fn starts_command(&self, operands: &[Value]) -> bool {
        let Some((_, before)) = operands.split_last().filter(|_| operands.len() <= MAX_WORDS) else {
            return false;
        };
        let wraps = |does| matches!(does, Does::Runs | Does::RunsInProject | Does::Wraps(_));
        let is_open = |row: &&Row| {
            let is_past = row.words.ends_with('$') && row.words().count() < operands.len();
            !is_past
                && !row.words.starts_with("..")
                && row.words().zip(operands).all(|(word, it)| is_one_of(word, it))
        };
        let open = || self.rows.iter().filter(is_open);
        open().all(|row| row.words().count() <= before.len())
            && open()
                .find(|row| row.with.is_none() && row.does.is_some() && !row.words.ends_with('$'))
                .map_or(Some(self.otherwise), |row| row.does)
                .is_some_and(wraps)
    }
}

/// A row for the subcommand with these words.
pub const fn on(words: &'static str, does: Does) -> Row {
    Row { does: Some(does), ..below(words, &[]) }
}

/// Options for every subcommand that starts with these words.
pub const fn below(words: &'static str, options: &'static [Opt]) -> Row {
    Row { words, does: None, options, with: None, without: None, saved_by: None }
}

impl Row {
    /// The options that count once its words have been given.
    pub const fn takes(self, options: &'static [Opt]) -> Self {
        Self { options, ..self }
    }

    pub const fn with(self, option: Opt) -> Self {
        Self { with: Some((option, None)), ..self }
    }

    pub const fn with_value(self, option: Opt, values: &'static str) -> Self {
        Self { with: Some((option, Some(Names(values)))), ..self }
    }

    pub const fn without(self, option: Opt) -> Self {
        Self { without: Some(option), ..self }
    }

    /// The row does not match if this option names a file for the output. `-o -` names none.
    pub const fn unless_saved_by(self, option: Opt) -> Self {
        Self { saved_by: Some(option), ..self }
    }

    /// The options that the row lists, and those that it asks about.
    fn own_options(&self) -> impl Iterator<Item = Opt> {
        let asked = [self.with.map(|(option, _)| option), self.without, self.saved_by];
        self.options.iter().copied().chain(asked.into_iter().flatten())
    }

    fn words(&self) -> impl Iterator<Item = &'static str> {
        self.words.split_ascii_whitespace().filter(|word| !matches!(*word, ".." | "$"))
    }
}

fn is_one_of(choices: &str, operand: &Value) -> bool {
    choices.split('|').any(|choice| wildcard(choice, &operand.text))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A spelling that two options of one subcommand share would hide the second from whatever asks for it.
    #[test]
    fn each_spelling_means_one_thing_in_each_subcommand() {
        let mut clashes = Vec::new();
        for program in crate::programs::FAMILIES.into_iter().flatten() {
            for row in program.rows.iter().chain([&below("", &[])]) {
                let first = |word: &str| word.split('|').next().unwrap().replace('*', "x").into();
                let options = program.options(&Vec::from_iter(row.words().map(first)));
                let asked = Vec::from_iter(row.own_options());
                let own = if row.words.is_empty() {
                    [program.leading, program.options].concat()
                } else {
                    Vec::new()
                };
                for option in asked.iter().chain(&own) {
                    for spelling in option.spellings.each() {
                        let found = options.iter().find(|it| it.spellings.has(spelling)).unwrap();
                        let is_misspelled = !spelling.starts_with('-')
                            || (program.style == Style::Go && spelling.starts_with("--"));
                        if is_misspelled || (found.spellings != option.spellings && !spelling.contains('*')) {
                            clashes.push(format!("{} {}: {spelling}", program.names.0, row.words));
                        }
                    }
                }
            }
        }
        assert!(clashes.is_empty(), "{clashes:#?}");
    }
}
