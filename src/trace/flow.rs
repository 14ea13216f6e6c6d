//! Control flow. Each command leaves the scope in which it succeeded, and returns the one in which it failed.

use std::rc::Rc;

use super::command::FunctionCall;
use super::loops::Jump;
use super::nested::Trap;
use super::scope::{Function, Scope};
use super::{Traced, Tracer};
use crate::shell::expand;
use crate::shell::syntax::{AndOr, Command, CommandKind, Connector, List, Pipeline};

/// Where the tracer is in the control flow, and what earlier commands have left for later.
#[derive(Default)]
pub struct FlowState {
    /// Each `break`, `continue` or `return` that has yet to land, with the scope in which it ran.
    pub jumps: Vec<(Jump, Scope)>,
    pub traps: Vec<Trap>,
    /// The functions that are running, the outermost first.
    pub calls: Vec<FunctionCall>,
    /// How many pipelines and background jobs enclose this point.
    pub forks: usize,
    /// How many conditions enclose this point. In one, `set -e` does nothing.
    conditions: usize,
    /// How many loops enclose this point, inside the present function or subshell.
    pub loops: usize,
    /// How many rounds the enclosing `for` loops make in all.
    pub rounds: usize,
    /// How many loops enclose this point, with those around its function or subshell.
    pub all_loops: usize,
    /// The words that are being expanded choose a branch, as in `[ "$a" = b ]`.
    pub is_deciding: bool,
    /// The most choices of any variable that the current command has read.
    pub choices: usize,
    /// Whether the first variable that the current command has read is sure to have one of its choices. Nothing if
    /// the command has read none.
    pub first_has_only_choices: Option<bool>,
}

impl FlowState {
    /// Starts afresh for stored code, and returns the state to go back to. Only being inside a condition carries
    /// over.
    pub fn set_aside(&mut self) -> Self {
        std::mem::replace(self, Self { conditions: self.conditions, ..Self::default() })
    }
}

impl Tracer<'_> {
    pub(super) fn list(&mut self, list: &List) -> Traced<Scope> {
        let mut failed = self.scope.unreached();
        for item in list {
            self.join(failed)?;
            failed = if item.background {
                self.flow.forks += 1;
                self.subshell(|tracer| tracer.and_or(item))?;
                self.flow.forks -= 1;
                self.scope.unreached()
            } else {
                self.and_or(item)?
            };
        }
        Ok(failed)
    }

    fn and_or(&mut self, item: &AndOr) -> Traced<Scope> {
        let mut failed = self.list_member(&item.first, !item.rest.is_empty())?;
        for (index, (connector, pipeline)) in item.rest.iter().enumerate() {
            let is_condition = index + 1 < item.rest.len();
            if *connector == Connector::And {
                let failed_now = self.list_member(pipeline, is_condition)?;
                if failed_now.is_reached {
                    failed = self.joined(failed, failed_now)?;
                }
            } else {
                let succeeded = std::mem::replace(&mut self.scope, failed);
                failed = self.list_member(pipeline, is_condition)?;
                self.join(succeeded)?;
            }
        }
        Ok(failed)
    }

    /// Follows one pipeline of `a && b || c`. All but the last are conditions, to which `set -e` does not apply.
    fn list_member(&mut self, pipeline: &Pipeline, is_condition: bool) -> Traced<Scope> {
        let is_condition = usize::from(is_condition || pipeline.negated);
        self.flow.conditions += is_condition;
        let outer_reads = std::mem::replace(&mut self.pipeline_reads, self.reads.len());
        let mut failed = self.pipeline(pipeline)?;
        self.pipeline_reads = outer_reads;
        // `set -e` has been applied inside a group, which a failed condition at its end gets past.
        let is_group = matches!(pipeline.commands.as_slice(), [Command { kind: CommandKind::Group(_), .. }]);
        failed.is_reached &= !failed.exits_on_failure || self.flow.conditions > 0 || is_group;
        self.flow.conditions -= is_condition;
        if pipeline.negated {
            std::mem::swap(&mut self.scope, &mut failed);
        }
        Ok(failed)
    }

    pub(super) fn joined(&mut self, a: Scope, b: Scope) -> Traced<Scope> {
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
        self.flow.forks += 1;
        for command in earlier {
            self.input = self.capture(|tracer| tracer.subshell(|tracer| tracer.command(command)))?.1;
        }
        let (failed, output) =
            self.capture(|tracer| tracer.awaited_subshell(|tracer| tracer.command(last)))?;
        // What comes out is the doing of the whole pipeline.
        let whole = earlier[0].span.start..last.span.end;
        let outer_span = std::mem::replace(&mut self.span, whole);
        let step = self.step(&[])?;
        self.output(step, output)?;
        self.span = outer_span;
        self.flow.forks -= 1;
        self.input = outer;
        Ok(failed)
    }

    /// Follows a subshell whose exit status counts. In `(cp -r a b) && rm -r a`, the `rm` can rely on the `cp`,
    /// unless an `exit` may end the subshell before it.
    fn awaited_subshell(&mut self, follow: impl FnOnce(&mut Self) -> Traced<Scope>) -> Traced<Scope> {
        let failed = self.scope.clone();
        let ends = self.exit_count;
        let depends_on = self.subshell(|tracer| follow(tracer).map(|_| tracer.scope.depends_on))?;
        if self.exit_count == ends {
            self.scope.depends_on = depends_on;
        }
        Ok(failed)
    }

    /// Follows code whose changes to the scope end with it, and then the traps that it set.
    pub(super) fn subshell<T>(&mut self, follow: impl FnOnce(&mut Self) -> Traced<T>) -> Traced<T> {
        let outer = self.scope.clone();
        let jumps = self.flow.jumps.len();
        let traps = self.flow.traps.len();
        let loops = std::mem::take(&mut self.flow.loops);
        let followed = follow(self)?;
        self.traps(traps)?;
        self.flow.loops = loops;
        self.flow.jumps.truncate(jumps);
        self.scope = outer;
        Ok(followed)
    }

    pub(super) fn command(&mut self, command: &Command) -> Traced<Scope> {
        self.charge(4)?;
        if !self.scope.is_reached {
            self.skipped_count += 1;
            // A script serves many calls, but what a call spells out is meant to run, and is judged even so.
            if self.frame.is_stored {
                return Ok(self.scope.clone());
            }
        }
        let outer = std::mem::replace(&mut self.span, command.span.clone());
        let has_words = matches!(&command.kind, CommandKind::Simple { words, .. } if !words.is_empty());
        let before = has_words.then(|| self.scope.clone());
        let outer_choices = std::mem::take(&mut self.flow.choices);
        self.flow.first_has_only_choices = None;
        let failed = self.deeper(|tracer| tracer.redirected(command))?;
        if let Some(before) = before {
            self.for_each_choice(&before, self.flow.choices, |tracer| {
                tracer.deeper(|tracer| tracer.redirected(command))
            })?;
        }
        self.exit_count += usize::from(!self.scope.is_reached);
        self.flow.choices = outer_choices;
        self.span = outer;
        Ok(failed)
    }

    pub(super) fn kind(&mut self, kind: &CommandKind) -> Traced<Scope> {
        match kind {
            CommandKind::Simple { assignments, words } => return self.simple(assignments, words),
            CommandKind::Group(list) => return self.list(list),
            CommandKind::Subshell(list) => return self.awaited_subshell(|tracer| tracer.list(list)),
            CommandKind::If { arms, otherwise } => self.conditional(arms, otherwise)?,
            CommandKind::Loop { condition, until, body } => self.while_loop(condition, *until, body)?,
            CommandKind::For { names, words, body } => self.for_loop(names, words.as_deref(), body)?,
            CommandKind::Case { subject, arms } => self.case(subject, arms)?,
            CommandKind::Test(words) => return self.double_brackets(words),
            CommandKind::Arithmetic(expression) => {
                let value = self.deciding(|tracer| expand::arithmetic(expression, tracer))?;
                return Ok(self.outcome(value.map(|value| value != 0)));
            }
            CommandKind::Function { name, body } => {
                let function =
                    Function { body: Rc::clone(body), frame: self.frame.clone(), is_certain: true };
                self.functions()?.insert(name.clone(), function);
                // The shell calls this one by itself.
                if name.starts_with("command_not_found_handle") {
                    self.subshell(|tracer| tracer.command(body))?;
                }
            }
        }
        Ok(self.scope.clone())
    }

    pub(super) fn condition(&mut self, list: &List) -> Traced<Scope> {
        self.flow.conditions += 1;
        let failed = self.list(list);
        self.flow.conditions -= 1;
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
}
