//! Control flow. Each command leaves the scope in which it succeeded, and returns the one in which it failed.

use std::rc::Rc;

use super::scope::{Function, Scope, either};
use super::variables::hides_a_command;
use super::{Frame, Traced, Tracer};
use crate::shell::expand::{self, Shell};
use crate::shell::syntax::{AndOr, Command, Connector, Kind, List, Pipeline, Word, bare};
use crate::value::Value;

/// Nested `for` loops are followed round by round up to this many rounds in all.
const MAX_ROUNDS: usize = 256;

/// What the commands so far have left for later.
#[derive(Default)]
pub struct Pending {
    /// The scopes in which a `break`, `continue` or `return` ran.
    pub jumps: Vec<Scope>,
    /// Code for when the shell ends, with the scope, frame and step that set it.
    pub traps: Vec<(Value, Scope, Frame, usize)>,
    /// The functions that are running, each with how many forks were open when it started.
    pub calls: Vec<(String, usize)>,
    pub forks: usize,
    /// How many conditions enclose this point. In one, `set -e` does nothing.
    conditions: usize,
    rounds: usize,
    /// The most choices of any variable that the current command has read.
    pub choices: usize,
    /// Whether the first variable that it has read is sure to have one of its choices.
    pub is_covered: Option<bool>,
}

impl Tracer<'_> {
    pub(super) fn list(&mut self, list: &List) -> Traced<Scope> {
        let mut failed = self.scope.unreached();
        for item in list {
            self.join(failed)?;
            failed = if item.background {
                self.pending.forks += 1;
                self.subshell(|tracer| tracer.and_or(item))?;
                self.pending.forks -= 1;
                self.scope.unreached()
            } else {
                self.and_or(item)?
            };
        }
        Ok(failed)
    }

    fn and_or(&mut self, item: &AndOr) -> Traced<Scope> {
        let mut failed = self.member(&item.first, !item.rest.is_empty())?;
        for (index, (connector, pipeline)) in item.rest.iter().enumerate() {
            let is_condition = index + 1 < item.rest.len();
            if *connector == Connector::And {
                let failed_now = self.member(pipeline, is_condition)?;
                failed = self.joined(failed, failed_now)?;
            } else {
                let succeeded = std::mem::replace(&mut self.scope, failed);
                failed = self.member(pipeline, is_condition)?;
                self.join(succeeded)?;
            }
        }
        Ok(failed)
    }

    fn member(&mut self, pipeline: &Pipeline, is_condition: bool) -> Traced<Scope> {
        let is_condition = usize::from(is_condition || pipeline.negated);
        self.pending.conditions += is_condition;
        let mut failed = self.pipeline(pipeline)?;
        failed.reached &= !failed.exits_on_failure || self.pending.conditions > 0;
        self.pending.conditions -= is_condition;
        if pipeline.negated {
            std::mem::swap(&mut self.scope, &mut failed);
        }
        Ok(failed)
    }

    fn joined(&mut self, a: Scope, b: Scope) -> Traced<Scope> {
        let current = std::mem::replace(&mut self.scope, a);
        self.join(b)?;
        Ok(std::mem::replace(&mut self.scope, current))
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Traced<Scope> {
        let Some((last, earlier)) = pipeline.commands.split_last() else { return Ok(self.scope.clone()) };
        if earlier.is_empty() {
            return self.command(last);
        }
        let outer = self.input.clone();
        self.charge(outer.weight())?;
        self.pending.forks += 1;
        for command in earlier {
            self.input = self.capture(|tracer| tracer.subshell(|tracer| tracer.command(command)))?.1;
        }
        let (_, output) = self.capture(|tracer| tracer.subshell(|tracer| tracer.command(last)))?;
        // What comes out is the doing of the whole pipeline.
        let whole = earlier[0].span.start..last.span.end;
        let outer_span = std::mem::replace(&mut self.span, whole);
        let step = self.step(&[])?;
        self.output(step, output)?;
        self.span = outer_span;
        self.pending.forks -= 1;
        self.input = outer;
        Ok(self.scope.clone())
    }

    /// Follows code whose changes to the scope end with it, and then the traps that it set.
    pub(super) fn subshell<T>(&mut self, follow: impl FnOnce(&mut Self) -> Traced<T>) -> Traced {
        let outer = self.scope.clone();
        let (jumps, traps) = (self.pending.jumps.len(), self.pending.traps.len());
        follow(self)?;
        self.traps(traps)?;
        self.pending.jumps.truncate(jumps);
        self.scope = outer;
        Ok(())
    }

    /// Follows a loop's or a function's body, where its jumps land.
    pub(super) fn landing(&mut self, follow: impl FnOnce(&mut Self) -> Traced<Scope>) -> Traced {
        let jumps = self.pending.jumps.len();
        let failed = follow(self)?;
        self.join(failed)?;
        self.pending.jumps.split_off(jumps).into_iter().try_for_each(|scope| self.join(scope))
    }

    pub(super) fn command(&mut self, command: &Command) -> Traced<Scope> {
        let outer = std::mem::replace(&mut self.span, command.span.clone());
        self.charge(4)?;
        let has_words = matches!(&command.kind, Kind::Simple { words, .. } if !words.is_empty());
        let (before, outer_choices) =
            (has_words.then(|| self.scope.clone()), std::mem::take(&mut self.pending.choices));
        self.pending.is_covered = None;
        let failed = self.deeper(|tracer| tracer.redirected(command))?;
        if let Some(before) = before {
            self.for_each_choice(&before, self.pending.choices, |tracer| {
                tracer.deeper(|tracer| tracer.redirected(command))
            })?;
        }
        self.pending.choices = outer_choices;
        self.span = outer;
        Ok(failed)
    }

    pub(super) fn kind(&mut self, kind: &Kind) -> Traced<Scope> {
        match kind {
            Kind::Simple { assignments, words } => return self.simple(assignments, words),
            Kind::Group(list) => return self.list(list),
            Kind::Subshell(list) => self.subshell(|tracer| tracer.list(list))?,
            Kind::If { arms, otherwise } => self.conditional(arms, otherwise)?,
            Kind::Loop { condition, body } => self.repeat(|tracer| {
                let ended = tracer.condition(condition)?;
                // It may be an `until`, so the body follows either outcome.
                tracer.join(ended)?;
                tracer.list(body)
            })?,
            Kind::For { name, words, body } => self.for_loop(name, words.as_deref(), body)?,
            Kind::Case { subject, arms } => self.case(subject, arms)?,
            Kind::Test(words) => {
                let words =
                    words.iter().map(|word| expand::single(word, self)).collect::<Traced<Vec<_>>>()?;
                if words.iter().any(|word| hides_a_command(&word.text)) {
                    self.reevaluate()?;
                }
                return Ok(self.test(&words));
            }
            Kind::Arithmetic(expression) => expand::arithmetic(expression, self)?,
            Kind::Function { name, body } => {
                let function = Function { body: Rc::clone(body), frame: self.frame.clone(), certain: true };
                self.functions()?.insert(name.clone(), function);
                // The shell calls this one by itself.
                if name.starts_with("command_not_found_handle") {
                    self.subshell(|tracer| tracer.command(body))?;
                }
            }
        }
        Ok(self.scope.clone())
    }

    fn condition(&mut self, list: &List) -> Traced<Scope> {
        self.pending.conditions += 1;
        let failed = self.list(list);
        self.pending.conditions -= 1;
        failed
    }

    fn conditional(&mut self, arms: &[(List, List)], otherwise: &List) -> Traced {
        let mut ends = Vec::new();
        for (condition, body) in arms {
            let not_taken = self.condition(condition)?;
            ends.push(self.list(body)?);
            ends.push(std::mem::replace(&mut self.scope, not_taken));
        }
        ends.push(self.list(otherwise)?);
        ends.into_iter().try_for_each(|end| self.join(end))
    }

    fn case(&mut self, subject: &Word, arms: &[(Vec<Word>, List)]) -> Traced {
        expand::single(subject, self)?;
        let mut ends = Vec::new();
        for (patterns, body) in arms {
            for pattern in patterns {
                expand::single(pattern, self)?;
            }
            let takes_all = patterns.iter().any(|pattern| bare(pattern) == Some("*"));
            let not_taken = if takes_all { self.scope.unreached() } else { self.scope.clone() };
            ends.push(self.list(body)?);
            ends.push(std::mem::replace(&mut self.scope, not_taken));
        }
        ends.into_iter().try_for_each(|end| self.join(end))
    }

    /// Follows a body that runs any number of times: once, and once more if that changed the scope.
    fn repeat(&mut self, round: impl Fn(&mut Self) -> Traced<Scope>) -> Traced {
        for _ in 0..2 {
            let before = self.scope.clone();
            self.landing(&round)?;
            self.join(before.clone())?;
            if self.scope.same_as(&before) {
                break;
            }
        }
        Ok(())
    }

    fn for_loop(&mut self, name: &str, words: Option<&[Word]>, body: &List) -> Traced {
        let mut items = match words {
            Some(words) => expand::fields(words, self)?,
            None => self.variable("@"),
        };
        let outer = self.pending.rounds;
        if items.is_empty() || items.len() * outer.max(1) > MAX_ROUNDS {
            items = vec![items.into_iter().reduce(|a, b| either(&a, &b)).unwrap_or_else(Value::unknown)];
        }
        self.pending.rounds = items.len() * outer.max(1);
        for item in items {
            let many = item.is_glob || !item.is_known();
            self.assign(name, item)?;
            if many {
                self.repeat(|tracer| tracer.list(body))?
            } else {
                self.landing(|tracer| tracer.list(body))?
            }
        }
        self.pending.rounds = outer;
        Ok(())
    }
}
