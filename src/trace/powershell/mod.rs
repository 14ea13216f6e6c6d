//! Follows PowerShell. It shares the tracer's scopes, steps and effects with bash, and adds objects.

mod command;
mod control;
mod expression;
mod statement;
mod variables;

use std::rc::Rc;

use super::scope::Scope;
use super::{Traced, Tracer};
use crate::plumbing::text;
use crate::programs::PathStyle;
use crate::programs::powershell::{Argument, Bound, Object};
use crate::shell::expand::Shell;
use crate::shell::powershell::syntax::Block;
use crate::shell::{Error, powershell};
use crate::vocabulary::{Effect, Hazard, Value};

const MAX_CODE: usize = 4 << 20;

/// What following PowerShell needs besides the scope.
#[derive(Default)]
pub struct Session {
    /// The output so far, if a pipeline or an expression takes it.
    collected: Option<Vec<Object>>,
    /// The arguments for the script that is about to be read, if PowerShell itself runs that script.
    handed_over: Option<Vec<Argument>>,
    /// Where PowerShell was started. .NET resolves relative paths from there, whatever `Set-Location` has done.
    start: Option<Rc<[String]>>,
    /// The blocks that are running, the outermost first.
    running: Vec<Rc<Block>>,
    /// The variables that were set as `$script:name` or `$global:name`, and so outlast their function.
    shared: Vec<String>,
    /// The scopes in which an error has ended the code, for a `catch` to go on from.
    thrown: Vec<Scope>,
    /// The scope in which the test of the next `if` does not hold, if that test is on how the last command went.
    not_taken: Option<Scope>,
    /// The last command was a program, so `$LASTEXITCODE` is about it.
    has_run_program_last: bool,
    /// The code has something that only PowerShell gives a meaning to, such as a cmdlet.
    pub has_own_words: bool,
    /// The code has something that only bash gives a meaning to, such as `NAME=value`.
    pub has_bash_words: bool,
    /// The call is also followed as bash.
    pub may_be_bash: bool,
}

/// Whether code gets variables of its own, as a function does, or shares its caller's, as after a dot.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Variables {
    Own,
    Shared,
}

impl Tracer<'_> {
    /// Follows a script, or the code of a call.
    pub(super) fn powershell(&mut self, code: &str) -> Traced<Scope> {
        if code.len() > MAX_CODE {
            return Err(Error::Limit("it is longer than 4 MB"));
        }
        self.charge(code.len() / 4)?;
        let handed_over = self.session.handed_over.take();
        let script = match powershell::parse(code) {
            Ok(script) => Rc::new(script),
            Err(Error::Syntax { message, at }) => return self.unreadable_powershell(code, &message, at),
            Err(limit) => return Err(limit),
        };
        self.frame.paths = PathStyle::Windows;
        let start = self.session.start.clone();
        let is_new_process = handed_over.is_none();
        let arguments = handed_over.unwrap_or_else(|| {
            self.session.start = Some(Rc::clone(&self.scope.folders));
            let words = if self.scope.variables.contains_key("@") { self.variable("@") } else { Vec::new() };
            words.iter().map(Argument::from_word).collect()
        });
        let input = if is_new_process && self.input != Value::default() {
            Object::Lines(self.input.clone())
        } else {
            Object::Null
        };
        // A limit may end the script anywhere, and the caller then goes on from where it was.
        let collected = self.session.collected.take();
        let running = self.session.running.len();
        let followed = self.run_block(&script, &arguments, &input, Variables::Shared);
        self.session.collected = collected;
        self.session.running.truncate(running);
        self.session.start = start;
        followed.map(|()| self.scope.clone())
    }

    fn unreadable_powershell(&mut self, code: &str, message: &str, at: usize) -> Traced<Scope> {
        let step = match self.frame.parent {
            Some(parent) => parent,
            None => {
                self.frame.text = code.into();
                self.span = 0..code.len();
                self.step(&[])?
            }
        };
        let line = code[..code.floor_char_boundary(at)].matches('\n').count() + 1;
        let what =
            format!("run PowerShell that cannot be read: on line {line}, {}", text::line(message, 100));
        self.record(
            step,
            if self.frame.is_stored { Effect::Unknown } else { Effect::Hazard(Hazard::ForeignShell, what) },
        )?;
        Ok(self.scope.clone())
    }

    /// Runs a function, a script or a block with its arguments, and with what comes through the pipeline.
    fn run_block(
        &mut self,
        block: &Rc<Block>,
        arguments: &[Argument],
        input: &Object,
        variables: Variables,
    ) -> Traced {
        // One round of recursion shows what all the others do.
        if self.session.running.iter().filter(|running| Rc::ptr_eq(running, block)).count() > 1 {
            return Ok(());
        }
        let outer = Rc::clone(&self.scope.variables);
        self.session.running.push(Rc::clone(block));
        self.inside(block, |tracer| {
            tracer.take_arguments(block, arguments, input)?;
            tracer.body(|tracer| tracer.ps_statements(&block.begin))?;
            if !block.process.is_empty() {
                let items = if *input == Object::Null { vec![Object::Null] } else { input.items() };
                tracer.for_each_item("_", &items, |tracer| {
                    tracer.body(|tracer| tracer.ps_statements(&block.process))
                })?;
            }
            tracer.body(|tracer| tracer.ps_statements(&block.end))
        })?;
        self.session.running.pop();
        if variables == Variables::Own { self.end_own_variables(&outer) } else { Ok(()) }
    }

    /// Follows something with the text of a block as the present code.
    fn inside<T>(&mut self, block: &Block, follow: impl FnOnce(&mut Self) -> Traced<T>) -> Traced<T> {
        let text = std::mem::replace(&mut self.frame.text, Rc::clone(&block.source));
        let span = std::mem::replace(&mut self.span, block.span.clone());
        let followed = self.deeper(follow);
        self.frame.text = text;
        self.span = span;
        followed
    }

    fn take_arguments(&mut self, block: &Block, arguments: &[Argument], input: &Object) -> Traced {
        self.charge(block.parameters.len() * arguments.len())?;
        let bound =
            Bound::to_code(block.parameters.iter().map(|it| (it.name.as_str(), it.is_switch)), arguments);
        for parameter in &block.parameters {
            let value = match (bound.get(&parameter.name), &parameter.default) {
                (Some(given), _) => given.clone(),
                (None, Some(default)) => self.evaluate(default)?,
                (None, None) if parameter.is_switch => Object::Bool(false),
                // An attribute may bind the parameter to the input, or to an argument under another name.
                (None, None) if *input != Object::Null => input.clone(),
                (None, None) if !bound.rest.is_empty() => Object::unknown(),
                (None, None) => Object::Null,
            };
            self.ps_assign(&parameter.name, value)?;
        }
        if bound.is_on("WhatIf") && block.text().contains("SupportsShouldProcess") {
            self.ps_assign("WhatIfPreference", Object::Bool(true))?;
        }
        self.ps_assign("args", Object::List(bound.rest.iter().map(Argument::object).collect()))?;
        self.ps_assign("input", input.clone())
    }

    /// Sends an object where the output goes: to what collects it, or else out of PowerShell.
    fn emit(&mut self, object: Object) -> Traced {
        self.charge(object.weight())?;
        if let Some(collected) = &mut self.session.collected {
            collected.extend(
                if let Object::List(items) = object { items.to_vec() } else { vec![object] }
                    .into_iter()
                    .filter(|it| *it != Object::Null),
            );
            return Ok(());
        }
        let lines = object.lines();
        if lines.sources.is_empty() && self.captured.is_none() {
            return Ok(());
        }
        let step = self.step(&[])?;
        self.output(step, lines)
    }

    /// Follows something, and gives its output in place of sending it on.
    fn collect<T>(&mut self, follow: impl FnOnce(&mut Self) -> Traced<T>) -> Traced<(T, Object)> {
        let outer = self.session.collected.replace(Vec::new());
        let followed = follow(self);
        let items = std::mem::replace(&mut self.session.collected, outer).unwrap_or_default();
        Ok((followed?, Object::from_items(items)))
    }

    /// Follows something that prints text, such as a program, and sends that text where the output goes.
    fn emit_text<T>(&mut self, follow: impl FnOnce(&mut Self) -> Traced<T>) -> Traced<T> {
        if self.session.collected.is_none() {
            return follow(self);
        }
        let (followed, text) = self.capture(follow)?;
        if text != Value::default() {
            self.emit(Object::Lines(text))?;
        }
        Ok(followed)
    }
}
