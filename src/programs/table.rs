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
    conditions: &'static [Condition],
}

/// What must hold of the options for a row to match.
#[derive(Clone, Copy)]
pub enum Condition {
    With(Opt),
    /// The option is given with one of these values, which have spaces between them.
    WithValue(Opt, &'static str),
    Without(Opt),
    /// The option does not name a file for the output. `-o -` names none.
    NotSavedBy(Opt),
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
        let holds = |row: &Row| row.conditions.iter().all(|it| it.holds(options));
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
                .find(|row| !row.needs_an_option() && row.does.is_some() && !row.words.ends_with('$'))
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
    Row { words, does: None, options, conditions: &[] }
}

impl Row {
    /// The options that count once its words have been given.
    pub const fn takes(self, options: &'static [Opt]) -> Self {
        Self { options, ..self }
    }

    /// The row matches only if all of these hold.
    pub const fn when(self, conditions: &'static [Condition]) -> Self {
        Self { conditions, ..self }
    }

    fn needs_an_option(&self) -> bool {
        self.conditions.iter().any(|it| matches!(it, Condition::With(_) | Condition::WithValue(..)))
    }

    /// The options that the row lists, and those that it asks about.
    fn own_options(&self) -> impl Iterator<Item = Opt> {
        self.options.iter().copied().chain(self.conditions.iter().map(|it| it.option()))
    }

    fn words(&self) -> impl Iterator<Item = &'static str> {
        self.words.split_ascii_whitespace().filter(|word| !matches!(*word, ".." | "$"))
    }
}

impl Condition {
    fn option(self) -> Opt {
        let (Self::With(option)
        | Self::WithValue(option, _)
        | Self::Without(option)
        | Self::NotSavedBy(option)) = self;
        option
    }

    fn holds(self, given: &Options) -> bool {
        match self {
            Self::With(option) => given.has(option),
            Self::WithValue(option, values) => given.values(option).any(|it| Names(values).has(&it.text)),
            Self::Without(option) => !given.has(option),
            Self::NotSavedBy(option) => given.value(option).is_none_or(|file| SCREEN.has(&file.text)),
        }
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
