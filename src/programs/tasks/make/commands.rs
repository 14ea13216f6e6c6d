//! Turns the lines of a recipe into commands for the tracer.

use std::rc::Rc;

use super::super::files::{self, EnvironmentValue, Followed};
use super::expand::Reader;
use super::{Make, syntax, words};
use crate::plumbing::Names;
use crate::programs::{Language, RecipeCommand};
use crate::shell::syntax::is_name;
use crate::vocabulary::{DefinedNames, Recipe, TaskFile, Value};

const MAX_EXPORTED: usize = 32;
/// The automatic variables that hold a target's name, and those that hold its prerequisites.
const OF_TARGET: [&str; 6] = ["@", "@D", "@F", "*", "*D", "*F"];
const OF_PREREQUISITES: [&str; 7] = ["<", "<D", "<F", "^", "+", "?", "|"];

/// A line of a recipe, less the `@`, `-` and `+` in front of it.
struct Line<'a> {
    text: &'a str,
    ignores_failure: bool,
    runs_in_dry_run: bool,
}

impl<'a> Line<'a> {
    fn new(line: &'a str) -> Self {
        let text = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
        let prefix = &line[..line.len() - text.len()];
        Self { text, ignores_failure: prefix.contains('-'), runs_in_dry_run: prefix.contains('+') }
    }
}

/// Splits at the line ends that have no backslash. A variable made with `define` may hold several commands.
fn logical_lines(text: &str) -> Vec<String> {
    let mut lines = vec![String::new()];
    for piece in text.split_inclusive('\n') {
        lines.last_mut().into_iter().for_each(|line| line.push_str(piece));
        if !piece.ends_with("\\\n") {
            lines.push(String::new());
        }
    }
    lines
}

impl Make<'_> {
    pub(super) fn add_recipe(&mut self, index: usize, wanted_by: &DefinedNames) -> Followed {
        let rule = &self.rules[index];
        let file = Rc::clone(&rule.file);
        let prerequisites_name = rule.prerequisites_name.clone();
        self.is_sure = rule.is_sure;
        self.used = DefinedNames::from([rule.recipe_name.clone()]);
        self.current_file = Rc::clone(&file);
        let is_one_shell = self.rules_by_target.contains_key(".ONESHELL");
        let written_lines = if is_one_shell { vec![rule.lines.join("\n")] } else { rule.lines.clone() };
        let recipe_name = self.used.clone();

        for written in written_lines {
            self.used = recipe_name.clone();
            let expanded = self.expand_for(Reader::Shell, &written)?;
            let uses_any = |names: &[&str]| names.iter().any(|name| self.used.contains(*name));
            let uses_target = uses_any(&OF_TARGET);
            if uses_any(&OF_PREREQUISITES) {
                self.used.insert(prerequisites_name.clone());
            }
            if uses_target {
                self.used.extend(wanted_by.iter().cloned());
            }
            // In `make remove-notes`, it is the caller who fills in the rule `remove-%`.
            let stem = self.defined("*").filter(|_| uses_target && wanted_by.is_empty()).map(|it| it.text);

            let is_recursive = written.contains("$(MAKE)") || written.contains("${MAKE}");
            let first = Line::new(&expanded);
            let mut lines = logical_lines(&expanded);
            if is_one_shell {
                lines = vec![lines.iter().map(|line| Line::new(line).text).collect()];
            }
            for line in lines.iter().map(|line| Line::new(line)).filter(|line| !line.text.trim().is_empty()) {
                if self.is_dry_run && !(is_recursive || first.runs_in_dry_run || line.runs_in_dry_run) {
                    continue;
                }
                let Some(mut command) = self.command(line.text, &file)? else { continue };
                command.callers_arguments.extend(stem.clone());
                command.must_succeed = self.stops_on_failure
                    && self.is_sure
                    && !(is_one_shell || first.ignores_failure || line.ignores_failure);
                self.commands.push(command);
            }
        }
        Ok(())
    }

    /// Adds the command of a `$(shell …)`, which runs even in a dry run.
    pub(super) fn add_shell_function(&mut self, text: &str) -> Followed {
        self.budget.spend(self.run, 64 + self.used.len() + self.influences.len())?;
        let command = self.bare_command(text, &self.current_file);
        self.commands.push(command);
        Ok(())
    }

    /// A command with its environment. Nothing if `SHELL` is a program whose language is not read.
    fn command(&mut self, text: &str, file: &Rc<TaskFile>) -> Followed<Option<RecipeCommand>> {
        let shell = self.value(Reader::Make, "SHELL")?;
        let flags = format!("{shell} {}", self.value(Reader::Make, ".SHELLFLAGS")?);
        // A shell that is not known, as in `SHELL := $(shell which bash)`, is nearly always one like sh.
        let is_unknown = !Value::from(shell.as_str()).is_known();
        let named = shell.split_whitespace().find_map(|word| Language::named(words::name_of(word)));
        let Some(language) = named.or(is_unknown.then_some(Language::Shell)) else { return Ok(None) };

        // The shell gets these too, so a command that mentions one depends on it.
        let is_mentioned =
            |name: &&String| text.contains(&format!("${name}")) || text.contains(&format!("${{{name}"));
        self.budget.spend(self.run, (self.variables.len() + self.exported.len()) * (1 + text.len() / 256))?;
        let is_exported = |name: &&String| {
            self.exports_all || self.exported.contains(*name) || self.overrides.contains_key(*name)
        };
        let known_names = self.variables.keys().chain(&self.exported);
        let mentioned =
            DefinedNames::from_iter(known_names.filter(is_exported).filter(is_mentioned).cloned());
        let others = self.overrides.keys().chain(&self.exported).filter(|name| !mentioned.contains(*name));
        let names = mentioned.iter().chain(others).filter(|name| is_name(name)).take(MAX_EXPORTED);
        let mut variables = vec![("MAKEFLAGS".to_owned(), self.flags_for_inner_make().into())];
        for name in Vec::from_iter(names.cloned()) {
            let used = (!mentioned.contains(&name)).then(|| self.used.clone());
            let commands = self.commands.len();
            let value = self.value(Reader::Make, &name)?;
            variables.push((name, value.into()));
            if let Some(used) = used {
                self.used = used;
                self.commands.truncate(commands);
            }
        }
        self.budget.spend(self.run, 64 + self.used.len() + self.influences.len())?;
        Ok(Some(RecipeCommand {
            language,
            variables,
            exits_on_unset: flags.split_whitespace().any(|flag| Names("-*u*").has(flag)),
            ..self.bare_command(text, file)
        }))
    }

    fn bare_command(&self, text: &str, file: &Rc<TaskFile>) -> RecipeCommand {
        let names = self.with_influences(&self.used);
        let runs_make = names.contains("MAKE") || text.split_whitespace().any(|word| word == "make");
        let overrides = self.overrides.iter().filter(|(name, _)| runs_make || names.contains(*name));
        let from_environment = |name: &String| match files::environment_value(self.run, name) {
            EnvironmentValue::FromCaller(text) => Some(text),
            _ => None,
        };
        let mut callers_arguments = Vec::from_iter(overrides.map(|(_, value)| value.clone()));
        callers_arguments.extend(names.iter().filter_map(from_environment));
        if names.contains("MAKECMDGOALS") {
            callers_arguments.extend(self.variables.get("MAKECMDGOALS").map(|goals| goals.text.clone()));
        }
        let recipe =
            Recipe { file: Rc::clone(file), all_files: Vec::new(), names, definitions: syntax::definitions };
        RecipeCommand {
            callers_arguments,
            loads_variables: self.may_lack_variables,
            ..RecipeCommand::new(text.trim_end(), recipe, &self.folder)
        }
    }

    /// Some names, and all the others that went into their definitions.
    fn with_influences(&self, names: &DefinedNames) -> DefinedNames {
        let mut all = DefinedNames::new();
        let mut open = Vec::from_iter(names);
        while let Some(name) = open.pop() {
            if all.insert(name.clone()) {
                open.extend(self.influences.get(name).into_iter().flatten());
            }
        }
        all
    }

    /// Make hands its options and the caller's variables down in `MAKEFLAGS`, as in `n -- OUT=dist`.
    fn flags_for_inner_make(&self) -> String {
        let letters = if self.is_dry_run { "n" } else { "" };
        let spell = |(name, value): (&String, &String)| format!(" {name}={}", value.replace(' ', "\\ "));
        format!("{letters} --{}", String::from_iter(self.overrides.iter().map(spell)))
    }
}
