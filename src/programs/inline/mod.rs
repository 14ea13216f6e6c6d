//! Inline Python, JavaScript and their kin: a recogniser of code that plainly deletes, overwrites, reads
//! or shells out. It is no interpreter, so what it cannot prove to only read has an unknown effect too.

mod calls;
mod connections;
mod consoles;
mod mongo;
mod orms;
mod outline;
mod proof;
mod tokens;
mod values;

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{Code, Language, Run};
use crate::plumbing::sort_by_cached_key;
use crate::vocabulary::{Change, Database, Effect, Extent, Hazard, Source, Value};
use connections::{Connection, Parts};
pub use consoles::read_console;
pub use mongo::read_mongo;
use tokens::{Token, arguments, receiver, until};
use values::Values;

struct CodeReader<'r, 'a> {
    run: &'r mut Run<'a>,
    language: Language,
    values: Values<'a>,
    /// The module that each imported name stands for, or comes from.
    modules: BTreeMap<String, String>,
    /// For each variable, the files and downloads that went into it.
    variable_sources: BTreeMap<String, Value>,
    /// The files and downloads that the current statement has touched so far.
    statement_sources: Value,
    origin: Origin,
    /// The database that the code has last connected to.
    connection: Connection,
    /// The parts of a connection in the settings that are being read.
    settings: Parts,
    /// The code names a driver or an ORM, so that even a call such as `truncate()` is about tables.
    uses_database: bool,
    /// The code is a file of tests, whose settings lead to a database of their own unless it says otherwise.
    is_test: bool,
    /// Where the code has changed folder to.
    folder: Option<Value>,
}

/// Gives the text of a file as it was last committed.
pub type Committed<'a> = &'a dyn Fn() -> Option<String>;

/// Where code stands, which decides how much of it counts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// The call spells it out, so all of it is meant to run.
    Call,
    /// The call gives it to a framework's console, as with `rails runner`.
    Console,
    /// Much of a file may never run, so only statements count that are not committed and whose targets are written out.
    File,
    /// Tests make and remove things of their own. Only what they do to a database that they name counts.
    Tests,
}

/// Fills in what some code would do: that of the call itself, or that of a `file`.
pub fn read_code(run: &mut Run, language: Language, code: &str, file: Option<Committed>) {
    read(
        run,
        language,
        code,
        if file.is_some() { Origin::File } else { Origin::Call },
        file,
        Connection::Configured,
    );
}

/// Fills in what a file of tests would do to a database.
pub fn read_tests(run: &mut Run, language: Language, code: &str, file: Committed) {
    read(run, language, code, Origin::Tests, Some(file), Connection::Configured);
}

fn read(
    run: &mut Run,
    language: Language,
    code: &str,
    origin: Origin,
    file: Option<Committed>,
    connection: Connection,
) {
    // A test runner finds functions that nothing names.
    let reachable =
        if origin == Origin::Tests { code.into() } else { outline::without_unused_functions(code, language) };
    let tokens = tokens::split(&reachable, language, 0);
    let committed_statements = LazyCell::new(|| {
        let text = file.and_then(|committed| committed()).unwrap_or_default();
        tokens::split(&text, language, 0)
            .split(|token| token.is(";"))
            .map(|statement| format!("{statement:?}"))
            .collect::<BTreeSet<_>>()
    });
    let values = Values { world: run.world, variables: BTreeMap::new() };
    let modules = outline::modules(&tokens);
    let variable_sources = BTreeMap::new();
    let mut reader = CodeReader {
        run,
        language,
        values,
        modules,
        variable_sources,
        statement_sources: Value::unknown(),
        origin,
        connection,
        settings: Parts::default(),
        is_test: origin == Origin::Tests || (origin == Origin::File && outline::has_tests(&tokens)),
        uses_database: origin == Origin::Console || orms::names_a_library(&tokens),
        folder: None,
    };
    let whole_code = LazyCell::new(|| Rc::<str>::from(code));
    let mut only_reads = reachable.len() == code.len() && proof::only_reads(&tokens, language);
    for statement in tokens.split(|token| token.is(";")) {
        let effect_count = reader.run.effects.len();
        let nested_count = reader.run.nested.len();
        reader.statement(statement);
        let mut effects = reader.run.effects.split_off(effect_count);
        let mut nested = reader.run.nested.split_off(nested_count);
        only_reads &= nested.is_empty() && effects.iter().all(Effect::only_reads);
        for effect in effects.iter_mut().filter(|_| file.is_none()) {
            if let Effect::Write(_, Change::Replace(text) | Change::Append(text)) = effect
                && !text.is_known()
            {
                text.add_sources(&[Source::Code(Rc::clone(&whole_code))]);
            }
        }
        if origin == Origin::Tests {
            effects.retain(|effect| matches!(effect, Effect::Data { .. } | Effect::Hazard(..)));
            nested.clear();
        } else if origin == Origin::File {
            effects.retain(|effect| match effect {
                Effect::Data { extent: Extent::Whole, .. }
                | Effect::Data { database: Database::Production { .. }, .. }
                | Effect::Hazard(Hazard::ResetDatabase, _) => true,
                Effect::Data { .. } => reader.connection == Connection::To(Database::Server),
                other => {
                    other.changed().is_some_and(|target| target.path.has_root())
                        || matches!(other, Effect::Send(sent) if !sent.sources.is_empty())
                }
            });
            nested.retain(|it| match &it.code {
                Code::Command(words) => words.iter().all(Value::is_known),
                Code::Script { source, .. } => source.is_known() || !source.sources.is_empty(),
                Code::Task { .. } => true,
            });
        }
        if !(effects.is_empty() && nested.is_empty()
            || committed_statements.contains(&format!("{statement:?}")))
        {
            reader.run.effects.append(&mut effects);
            reader.run.nested.append(&mut nested);
        }
    }
    run.unknown_unless(only_reads);
}

impl CodeReader<'_, '_> {
    fn statement(&mut self, tokens: &[Token]) {
        self.statement_sources = Value::unknown();
        let mut bound = Vec::new();
        self.notes_settings(tokens);
        for (at, token) in tokens.iter().enumerate() {
            let after = &tokens[at + 1..];
            let binding = match (&tokens[..at], after) {
                ([.., Token::Name("for")], [Token::Name("in"), rest @ ..])
                | (_, [Token::Name("of"), rest @ ..]) => Some(until(rest, ":")),
                // In `for root, dirs, files in os.walk(…)`, the last name gets the values.
                ([Token::Name("for"), .., Token::Sign(',')], [Token::Name("in"), rest @ ..]) => Some(rest),
                (
                    [] | [.., Token::Name("const" | "let" | "var" | "my") | Token::Sign(':')],
                    [Token::Sign('='), rest @ ..],
                ) => Some(rest),
                ([before @ .., Token::Name("as")], _) => Some(receiver(before)),
                _ => None,
            };
            if let Some(expression) = binding {
                let values = self.values.of(expression);
                self.values.variables.insert(token.name().into(), values);
                bound.push(token.name());
            }
        }
        // A call happens once its arguments have been worked out.
        let mut names: Vec<_> =
            tokens.iter().enumerate().filter(|(_, token)| !token.name().is_empty()).collect();
        sort_by_cached_key(&mut names, |&(at, _)| match &tokens[at + 1..] {
            [Token::Sign('('), inside @ ..] => at + 2 + until(inside, "").len(),
            [Token::Text(_) | Token::Name(_), ..] if self.language == Language::PerlLike => {
                2 * tokens.len() - at
            }
            _ => at,
        });
        for (at, token) in names {
            let name = token.name();
            self.note_name(name);
            let before = &tokens[..at];
            let after = &tokens[at + 1..];
            let owner = before.strip_suffix(&[Token::Sign('.')]).map_or(&[][..], receiver);
            self.acts_on_database(name, owner, after);
            match after {
                [Token::Sign('('), inside @ ..] => self.call(name, owner, &arguments(inside)),
                [Token::Text(_) | Token::Name(_), ..] if self.language == Language::PerlLike => {
                    self.call(name, owner, &arguments(after))
                }
                _ => {}
            }
        }
        // In `client = connect(key)`, a library was handed the key, but `client` does not show it.
        if proof::only_reads(tokens, self.language)
            || self.statement_sources.sources.contains(&Source::Download)
        {
            self.variable_sources
                .extend(bound.into_iter().map(|name| (name.into(), self.statement_sources.clone())));
        }
    }

    fn note_name(&mut self, name: &str) {
        match self.variable_sources.get(name) {
            Some(origin) => self.statement_sources.add_sources(&origin.sources),
            None if name == "stdin" => {
                self.statement_sources.add_sources(&Value::mixed([self.run.input]).sources)
            }
            None => {}
        }
    }
}
