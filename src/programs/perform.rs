//! From a program's entry and its arguments to its effects.

use super::Run;
use super::options::{Means, Options};
use super::table::{ANY_HELP, Does, Program};
use crate::plumbing::Names;
use crate::vocabulary::{Effect, HOLE, Source, Value};

/// A program that is given one of these options leaves a file behind, even if it otherwise only reads.
const WRITING: Names =
    Names("--log-file --logfile --logs-dir --cache --cache-dir --output-dir --output-file");
/// Two readings are merged without duplicates only up to this many effects, since that takes quadratic time.
const FEW_EFFECTS: usize = 256;

impl Program {
    /// Fills in what the program would do. Where its arguments can be read in several ways, the run gets the
    /// effects of each.
    pub fn describe(&self, run: &mut Run, args: &[Value]) {
        let before = run.clone();
        for (index, mut options) in Options::readings(args, self).into_iter().enumerate() {
            let mut reading = before.clone();
            let does = self.select(&mut options);
            if !self.rows.is_empty() && options.before_operands > 0 {
                reading.note_subcommand(&args[options.before_operands..]);
            }
            (self.first)(&mut reading, &options);
            reading.perform(does, &options);
            // An option that is not known may leave files out of a copy, or their contents.
            reading.is_ambiguous |= (!options.are_all_listed() || options.any_means(Means::DryRun))
                && reading.effects.iter().any(|effect| matches!(effect, Effect::Copy { .. }));
            if !self.rows.is_empty() && reading.nested.is_empty() {
                reading.note_shell_setup();
            }
            if index == 0 { *run = reading } else { run.add_reading(reading) }
        }
    }
}

impl<'a> Run<'a> {
    /// Acts on the options that mean the same in every program, such as `-C` and `--help`, and then on `does`.
    pub fn perform(&mut self, does: Does, options: &Options) {
        if options.any_means(Means::Help) {
            return;
        }
        for folder in options.values_meaning(Means::Folder) {
            self.folder = Some(self.path(folder));
        }
        self.unknown_unless(!options.any_means(Means::Change));
        for file in options.values_meaning(Means::Output).filter(|file| file.text != "-") {
            self.replace(file);
        }
        for code in options.values_meaning(Means::Code) {
            self.unknown();
            self.runs_shell(code.clone());
        }
        self.perform_row(does, options);
    }

    /// Acts only on `does`, for a caller that has dealt with those options.
    pub fn perform_row(&mut self, does: Does, options: &Options) {
        match does {
            Does::Reads => self.unknown_unless(!options.unlisted().any(|option| WRITING.has(option))),
            Does::ReadsAsListed => self.unknown_unless(options.are_all_listed()),
            Does::Risks(hazard, what) if !options.any_means(Means::DryRun) => self.hazard(hazard, what),
            Does::Changes | Does::Risks(..) => self.unknown(),
            Does::Reveals if options.has(ANY_HELP) => self.unknown(),
            Does::Reveals => self.output = Value::of(Source::Credential("a stored credential".into())),
            Does::PrintsSettings(what) => {
                self.perform_row(Does::Reads, options);
                self.output.add_sources(&[Source::Settings(what)]);
            }
            Does::Runs => _ = self.runs(&options.operands),
            Does::RunsInProject => self.runs_in_project(&options.operands),
            Does::Then(describe) | Does::Wraps(describe) => describe(self, options),
        }
    }

    /// Runs a command in the project's own environment, as `uv run` and `npx` do.
    pub fn runs_in_project(&mut self, command: &[Value]) {
        self.unknown();
        let Some((program, args)) = command.split_first() else { return };
        let nested = if program.text.ends_with(".py") {
            self.runs_as("python", command)
        } else {
            self.runs(&[&[program.with_text(without_version(&program.text))], args].concat())
        };
        nested.variables.push(("VIRTUAL_ENV".into(), Value::unknown()));
        nested.loads_variables = true;
    }

    /// Adds what another reading of the same arguments would do.
    fn add_reading(&mut self, other: Run<'a>) {
        self.is_ambiguous |= self.effects != other.effects;
        add_new(&mut self.effects, other.effects);
        add_new(&mut self.nested, other.nested);
        add_new(&mut self.recipe_commands, other.recipe_commands);
        if self.output.text != other.output.text {
            self.output.text = HOLE.into();
        }
        self.output.add_sources(&other.output.sources);
        self.succeeds = self.succeeds.filter(|_| self.succeeds == other.succeeds);
        // The last reading takes the most for values, and so leaves the subcommand first.
        if !other.plain_words.is_empty() && other.plain_words.len() < self.plain_words.len() {
            self.plain_words = other.plain_words;
        }
    }
}

fn add_new<T: PartialEq>(all: &mut Vec<T>, mut more: Vec<T>) {
    if *all != more {
        more.retain(|item| all.len() > FEW_EFFECTS || !all.contains(item));
        all.append(&mut more);
    }
}

/// A package may be named with its version: `prisma@6`, `@scope/name@latest`.
pub fn without_version(package: &str) -> &str {
    package.rfind('@').filter(|&at| at > 0).map_or(package, |at| &package[..at])
}
