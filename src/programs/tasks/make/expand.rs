//! Expands variables and functions. What is not known becomes a hole.

use std::path::Path;

use super::super::files::{self, EnvironmentValue, Followed, Stopped, text_of};
use super::syntax::{bracketed, split_outside};
use super::{Make, Variable, words};
use crate::plumbing::set_of;
use crate::shell::syntax::is_name;
use crate::vocabulary::{HOLE, Place, Value, tidy};

/// The variables that make sets by itself.
const BUILT_IN: &[(&str, &str)] = &[
    ("AR", "ar"),
    ("AS", "as"),
    ("CC", "cc"),
    ("CPP", "cc -E"),
    ("CXX", "g++"),
    ("FC", "f77"),
    ("LD", "ld"),
    ("LEX", "lex"),
    ("MAKE", "make"),
    ("RM", "rm -f"),
    ("YACC", "yacc"),
    (".SHELLFLAGS", "-c"),
];

/// Who gets the result of an expansion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    Make,
    /// The shell can be left to work out what make would have: `$(TOKEN)` becomes `${TOKEN}`, and
    /// `$(shell find . -name '*.o')` becomes `$(find . -name '*.o')`. The tracer then knows what they stand for.
    Shell,
}

impl Make<'_> {
    pub(super) fn expand(&mut self, text: &str) -> Followed<String> {
        self.expand_for(Reader::Make, text)
    }

    pub(super) fn expand_for(&mut self, reader: Reader, text: &str) -> Followed<String> {
        self.budget.descend()?;
        self.budget.spend(self.run, 4 + text.len() / 4)?;
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            let (value, length) = match after.chars().next() {
                None => (String::new(), 0),
                Some('$') => ("$".into(), 1),
                Some('(' | '{') => {
                    let reference = bracketed(after).ok_or(Stopped)?;
                    (self.reference(reader, reference)?, reference.len() + 2)
                }
                Some(letter) => (self.value(reader, &letter.to_string())?, letter.len_utf8()),
            };
            self.budget.spend(self.run, 4 + value.len() / 4 + self.locals.len() / 16)?;
            expanded.push_str(&value);
            rest = &after[length..];
        }
        self.budget.ascend();
        Ok(expanded + rest)
    }

    /// Expands what stands inside `$(…)`.
    fn reference(&mut self, reader: Reader, text: &str) -> Followed<String> {
        if let Some((function, arguments)) = text.split_once([' ', '\t'])
            && function.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
        {
            // A backslash in a recipe is left for the shell, unless it stands inside a function.
            return self.function(reader, function, arguments.replace("\\\n", " ").trim_start());
        }
        let name = self.expand(text)?;
        let substitution = name.split_once(':').and_then(|(name, rest)| Some((name, rest.split_once('=')?)));
        let Some((name, (from, to))) = substitution else { return self.value(reader, &name) };
        let value = self.value(Reader::Make, name)?;
        self.budget.spend(self.run, words::cost(&[to, &value]))?;
        let start = if from.contains('%') { "" } else { "%" };
        Ok(words::replace_pattern(&format!("{start}{from}"), &format!("{start}{to}"), &value))
    }

    pub(super) fn value(&mut self, reader: Reader, name: &str) -> Followed<String> {
        let variable = self.variable(name);
        let is_from_environment = || !self.variables.contains_key(name) && self.local(name).is_none();
        if !variable.is_expanded {
            self.expand_for(reader, &variable.text)
        } else if reader == Reader::Shell
            && variable.text.contains(HOLE)
            && is_name(name)
            && is_from_environment()
        {
            Ok(format!("${{{name}}}"))
        } else {
            Ok(variable.text)
        }
    }

    /// Looks a variable up, and notes that it was used.
    pub(super) fn variable(&mut self, name: &str) -> Variable {
        self.used.insert(name.into());
        if let Some(variable) = self.defined(name) {
            return variable;
        }
        // `ifeq ($(OS),Windows_NT)` tests a variable that only the system sets.
        let may_be_set = name != "OS"
            && (self.may_lack_variables
                || matches!(files::environment_value(self.run, name), EnvironmentValue::MaybeSet));
        let is_makes_own = name.starts_with("MAKE") || name.starts_with('.');
        let is_unknown = may_be_set || is_makes_own || name.contains(HOLE);
        if is_unknown { Variable::expanded(HOLE) } else { Variable::expanded("") }
    }

    fn local(&self, name: &str) -> Option<&Variable> {
        self.locals.iter().rev().find(|(local, _)| local == name).map(|(_, variable)| variable)
    }

    /// A variable that is sure to be defined.
    pub(super) fn defined(&self, name: &str) -> Option<Variable> {
        if let Some(variable) = self.local(name).or(self.variables.get(name)) {
            return Some(variable.clone());
        }
        let text = match (name, files::environment_value(self.run, name)) {
            ("CURDIR", _) => text_of(&self.folder),
            ("MAKEFILE_LIST", _) => self.file_names.join(" "),
            // Make never takes its shell from the environment.
            ("SHELL", _) => "/bin/sh".into(),
            (_, EnvironmentValue::FromCaller(text) | EnvironmentValue::Inherited(text)) => text,
            _ => BUILT_IN.iter().find(|(built_in, _)| *built_in == name)?.1.into(),
        };
        Some(Variable::expanded(text))
    }

    fn function(&mut self, reader: Reader, function: &str, text: &str) -> Followed<String> {
        let count = match function {
            "call" | "and" | "or" => usize::MAX,
            "subst" | "patsubst" | "foreach" | "if" | "wordlist" => 3,
            "addprefix" | "addsuffix" | "filter" | "filter-out" | "findstring" | "word" => 2,
            _ => 1,
        };
        match (function, split_arguments(text, count).as_slice()) {
            ("if", [condition, branches @ ..]) => self.choose(reader, condition, branches),
            ("and" | "or", operands) => self.and_or(function, operands),
            ("foreach", [name, list, body]) => self.for_each(reader, name, list, body),
            ("call", [name, arguments @ ..]) => self.call(reader, name, arguments),
            (_, arguments) => {
                let arguments = arguments.iter().map(|it| self.expand(it)).collect::<Followed<Vec<_>>>()?;
                self.apply(reader, function, &Vec::from_iter(arguments.iter().map(String::as_str)))
            }
        }
    }

    /// Applies a function whose arguments are all expanded first.
    fn apply(&mut self, reader: Reader, function: &str, arguments: &[&str]) -> Followed<String> {
        self.budget.spend(self.run, words::cost(arguments))?;
        Ok(match (function, arguments) {
            ("shell", [command]) => match self.output_of(command)? {
                output if reader == Reader::Shell && output.contains(HOLE) => format!("$( {command} )"),
                output => output,
            },
            ("eval", [text]) => {
                self.load(text)?;
                String::new()
            }
            ("error", _) if self.is_sure => return Err(Stopped),
            ("error" | "warning" | "info" | "file", _) => String::new(),
            ("wildcard", [patterns]) => self.wildcard(patterns)?,
            ("abspath" | "realpath", [paths]) => {
                let absolute = |path: &str| {
                    if path.starts_with(HOLE) { path.into() } else { text_of(&tidy(&self.folder.join(path))) }
                };
                Vec::from_iter(paths.split_whitespace().map(absolute)).join(" ")
            }
            ("value", [name]) => self.variable(name).text,
            _ => words::apply(function, arguments).unwrap_or_else(|| HOLE.into()),
        })
    }

    /// Notes that a command runs, and gives what it prints.
    pub(super) fn output_of(&mut self, command: &str) -> Followed<String> {
        if command.trim() == "pwd" {
            return Ok(text_of(&self.folder));
        }
        self.add_shell_function(command)?;
        Ok(HOLE.into())
    }

    fn choose(&mut self, reader: Reader, condition: &str, branches: &[&str]) -> Followed<String> {
        let then = branches.first().copied().unwrap_or_default();
        let otherwise = branches.get(1).copied().unwrap_or_default();
        match is_true(&self.expand(condition.trim())?) {
            Some(true) => self.expand_for(reader, then),
            Some(false) => self.expand_for(reader, otherwise),
            None => {
                let was_sure = std::mem::replace(&mut self.is_sure, false);
                let then = self.expand_for(reader, then)?;
                let otherwise = self.expand_for(reader, otherwise)?;
                self.is_sure = was_sure;
                Ok(if then == otherwise { then } else { HOLE.into() })
            }
        }
    }

    fn and_or(&mut self, function: &str, operands: &[&str]) -> Followed<String> {
        let mut value = String::new();
        for operand in operands {
            value = self.expand(operand.trim())?;
            if is_true(&value).is_none_or(|is_true| is_true == (function == "or")) {
                break;
            }
        }
        Ok(value)
    }

    fn for_each(&mut self, reader: Reader, name: &str, list: &str, body: &str) -> Followed<String> {
        let name = self.expand(name.trim())?;
        let mut results = Vec::new();
        for word in self.expand(list)?.split_whitespace() {
            self.locals.push((name.clone(), Variable::expanded(word)));
            results.push(self.expand_for(reader, body)?);
            self.locals.pop();
        }
        Ok(results.join(" "))
    }

    fn call(&mut self, reader: Reader, name: &str, arguments: &[&str]) -> Followed<String> {
        const USUAL_ARGUMENTS: usize = 9;
        let name = self.expand(name.trim())?;
        let mut arguments = arguments.iter().map(|it| self.expand(it)).collect::<Followed<Vec<_>>>()?;
        // The arguments of an outer call must not show through.
        arguments.resize(arguments.len().max(USUAL_ARGUMENTS), String::new());
        let outer = self.locals.len();
        let numbered =
            (1..).zip(arguments).map(|(number, text)| (format!("{number}"), Variable::expanded(text)));
        self.locals.extend(numbered);
        let value = self.value(reader, &name)?;
        self.locals.truncate(outer);
        Ok(value)
    }

    /// The files that some patterns match, spelled as the patterns are.
    pub(super) fn wildcard(&mut self, patterns: &str) -> Followed<String> {
        const LOOKUP: usize = 256;
        let mut found = Vec::new();
        for pattern in patterns.split_whitespace() {
            self.budget.spend(self.run, LOOKUP)?;
            if pattern.contains(HOLE) || pattern.starts_with('~') {
                found.push(pattern.into());
            } else if pattern.contains(['*', '?', '[']) {
                let glob =
                    Value { is_glob: true, ..pattern.into() }.target(&text_of(&self.folder), &Place::Here);
                let base = if pattern.starts_with('/') { Path::new("") } else { &self.folder };
                let paths = set_of(self.run.world.find(&glob));
                self.budget.spend(self.run, 8 * paths.len())?;
                found.extend(paths.iter().map(|path| text_of(path.strip_prefix(base).unwrap_or(path))));
            } else if files::exists(self.run, &self.folder.join(pattern)) {
                found.push(pattern.into());
            }
        }
        Ok(found.join(" "))
    }
}

/// To make, any text is true. A hole may be empty.
fn is_true(text: &str) -> Option<bool> {
    let has_text = text.chars().any(|sign| sign != HOLE && !sign.is_whitespace());
    (has_text || !text.contains(HOLE)).then_some(has_text)
}

/// Splits at commas into at most `count` arguments. The last one keeps any further commas.
fn split_arguments(mut text: &str, count: usize) -> Vec<&str> {
    let mut arguments = Vec::new();
    while arguments.len() + 1 < count
        && let Some((argument, rest)) = split_outside(text, ',')
    {
        arguments.push(argument);
        text = rest;
    }
    arguments.push(text);
    arguments
}
