//! Commands: whether a block, an alias, a function, a cmdlet, a script or a program runs.

use std::cell::RefCell;
use std::rc::Rc;

use super::Variables;
use super::variables::key;
use crate::plumbing::Names;
use crate::programs::powershell::{Argument, Bound, Cmdlet, Does, Object, Use, find_cmdlet};
use crate::programs::{self, Language};
use crate::shell::command_line;
use crate::shell::powershell::syntax::{Command, Expression, Word};
use crate::trace::scope::Scope;
use crate::trace::{Traced, Tracer};
use crate::vocabulary::{Effect, Source, Value};

/// These are aliases of cmdlets only on Windows, or only in Windows PowerShell. Arguments that the cmdlet would
/// refuse, as in `rm -rf a`, are meant for the program of the same name.
const ALSO_PROGRAMS: Names = Names("rm rmdir ls cp mv cat sort tee ps kill sleep mkdir curl wget man clear");

/// A command with its arguments worked out.
pub(super) struct Invocation<'a> {
    pub name: &'a Value,
    pub arguments: &'a [Argument],
    /// What comes through the pipeline, if the command is not the first in it.
    pub input: Option<&'a Object>,
    pub variables: Variables,
}

impl Invocation<'_> {
    pub fn words(&self) -> Vec<Value> {
        [self.name.clone()].into_iter().chain(self.arguments.iter().flat_map(Argument::words)).collect()
    }
}

impl Tracer<'_> {
    pub(super) fn ps_command(&mut self, command: &Command, input: Option<&Object>) -> Traced<Scope> {
        let callee = self.evaluate(&command.name)?;
        self.session.has_run_program_last = false;
        let name = callee.value();
        let is_cmdlet = find_cmdlet(&name.text).is_some();
        let mut arguments = Vec::new();
        for (word, _) in &command.arguments {
            self.ps_word(word, is_cmdlet, &mut arguments)?;
        }
        let variables = if command.is_dot_sourced { Variables::Shared } else { Variables::Own };
        let invocation = Invocation { name: &name, arguments: &arguments, input, variables };
        match &callee {
            Object::Block(block) => {
                self.run_block(block, &arguments, input.unwrap_or(&Object::Null), variables)?
            }
            // The code that could not be compiled has been reported.
            Object::Null => {}
            _ => return self.invoke(&invocation, true),
        }
        Ok(self.scope.clone())
    }

    fn ps_word(&mut self, word: &Word, is_for_cmdlet: bool, arguments: &mut Vec<Argument>) -> Traced {
        match word {
            Word::Parameter(name, None) => arguments.push(Argument::Name(name.clone())),
            Word::Parameter(name, Some(value)) => {
                arguments.push(Argument::Named(name.clone(), self.evaluate(value)?))
            }
            Word::Value(value)
                if is_for_cmdlet && matches!(value, Expression::Bare(_)) && value.literal() == Some("--") => {
            }
            Word::Value(value) => arguments.push(Argument::Value(self.evaluate(value)?)),
            Word::Splat(name) => match self.ps_variable(name) {
                Object::Table(entries) => arguments
                    .extend(entries.iter().map(|(name, it)| Argument::Named(name.clone(), it.clone()))),
                // What is in an unknown table may be any parameter.
                other if other.is_many() && is_for_cmdlet => {
                    arguments.extend([
                        Argument::Value(other),
                        Argument::Named("Recurse".into(), Object::unknown()),
                    ]);
                }
                other => arguments.extend(other.items().into_iter().map(|it| match it {
                    Object::Text(text) if name.eq_ignore_ascii_case("args") => Argument::from_word(&text),
                    _ => Argument::Value(it),
                })),
            },
            Word::Verbatim(line) => {
                let line = self.fill_percents(line)?;
                arguments.extend(
                    command_line::split(&line.text)
                        .iter()
                        .map(|it| Argument::Value(Object::Text(line.with_text(it)))),
                );
            }
        }
        Ok(())
    }

    /// Runs whatever has this name. An alias comes first, then a function, a cmdlet, and last a file.
    fn invoke(&mut self, invocation: &Invocation, may_be_alias: bool) -> Traced<Scope> {
        let name = invocation.name.text.to_lowercase();
        let defined = |drive: &str| self.scope.variables.get(&key(&format!("{drive}:{name}"))).cloned();
        if let Some(alias) = defined("alias")
            .filter(|_| may_be_alias)
            .and_then(|it| it.object)
            .filter(|it| *it != Object::Null)
        {
            return self.invoke(&Invocation { name: &alias.value(), ..*invocation }, false);
        }
        // In Windows PowerShell `sc` is `Set-Content`, and since version 6 it is the program for services.
        let verb = invocation
            .arguments
            .first()
            .map(|first| first.object().value().text.to_lowercase())
            .unwrap_or_default();
        let sets_content = name == "sc" && !Names("query* qc start stop delete create config").has(&verb);
        let cmdlet = find_cmdlet(if sets_content { "set-content" } else { &name });
        // `function rm { … }` does not hide the alias `rm`.
        if let Some(function) =
            defined("function").filter(|_| cmdlet.is_none() || name.contains('-') || name == "mkdir")
        {
            let step = self.step(&invocation.words())?;
            for block in function.object.iter().chain(&function.other_objects).flat_map(Object::blocks) {
                let input = invocation.input.unwrap_or(&Object::Null);
                self.under(step, |tracer| {
                    tracer.run_block(&block, invocation.arguments, input, invocation.variables)
                })?;
            }
            if matches!(function.object, Some(Object::Block(_))) {
                return Ok(self.scope.clone());
            }
        }
        match cmdlet.map(|cmdlet| (cmdlet, cmdlet.signature.bind(invocation.arguments))) {
            Some((cmdlet, bound))
                if !self.is_meant_for_program(&name, cmdlet, &bound, invocation.arguments) =>
            {
                self.ps_cmdlet(cmdlet, &bound, invocation)
            }
            _ if Names("cd.. cd\\ cd~").has(&name) => self.change_folder("cd", &[name[2..].into()]),
            _ if name.len() == 2 && name.ends_with(':') => self.change_folder("cd", &[name.into()]),
            // After `||` these are no keywords. No such command is found, and the code goes on.
            _ if Names("exit return break continue throw").has(&name) => {
                self.step(&invocation.words()).map(|_| self.scope.clone())
            }
            _ if name.ends_with(".ps1") => self.ps_script(invocation),
            _ => self.ps_program(invocation),
        }
    }

    fn is_meant_for_program(
        &self,
        name: &str,
        cmdlet: &Cmdlet,
        bound: &Bound,
        arguments: &[Argument],
    ) -> bool {
        let names_parameter = arguments
            .iter()
            .any(|it| matches!(it, Argument::Name(name) | Argument::Named(name, _) if name.len() > 2));
        // The program `mv` overwrites, which the cmdlet does not. To the program `curl`, `-F` is no `-Form`.
        let is_program_at_best = Names("curl wget").has(name) || (name == "mv" && !self.is_on_windows());
        ALSO_PROGRAMS.has(name) && (!fits(cmdlet, bound) || (is_program_at_best && !names_parameter))
    }

    fn ps_script(&mut self, invocation: &Invocation) -> Traced<Scope> {
        let words = invocation.words();
        let step = self.step(&words)?;
        // An environment's own script only sets variables.
        if invocation.name.text.to_lowercase().ends_with("activate.ps1") {
            self.set("VIRTUAL_ENV", vec![Value::unknown()], true)?;
            return Ok(self.scope.clone());
        }
        let failed = self.scope.clone();
        let outer = Rc::clone(&self.scope.variables);
        let code = self.perform_for_object(step, "", &[], |run| {
            run.unknown();
            Object::Text(run.world.contents(&run.target(invocation.name)))
        })?;
        let callers_arguments = Rc::clone(&self.frame.callers_arguments);
        if self.frame.script.is_none() {
            self.frame.callers_arguments =
                words[1..].iter().filter_map(Value::known).map(Into::into).collect();
        }
        for code in code.values() {
            self.run_code(step, &code, invocation.arguments)?;
        }
        self.frame.callers_arguments = callers_arguments;
        if invocation.variables == Variables::Own {
            self.end_own_variables(&outer)?;
        }
        let failed =
            Scope { is_reached: failed.is_reached, depends_on: failed.depends_on, ..self.scope.clone() };
        Ok(failed)
    }

    /// Follows code that this PowerShell runs itself, from a file or a string.
    pub(super) fn run_code(&mut self, step: usize, code: &Value, arguments: &[Argument]) -> Traced {
        self.session.handed_over = Some(arguments.into());
        let followed = self.emit_text(|tracer| tracer.script(step, Language::PowerShell, code));
        self.session.handed_over = None;
        followed.map(drop)
    }

    /// Runs a program, or a cmdlet that is not listed.
    fn ps_program(&mut self, invocation: &Invocation) -> Traced<Scope> {
        let name = invocation.name.text.to_lowercase();
        let is_assignment = name.split_once('=').is_some_and(|(name, _)| crate::shell::syntax::is_name(name));
        self.session.has_bash_words |=
            is_assignment || Names("export source unset [ [[ then do done fi").has(&name);
        // To PowerShell's own program, a block is the code to run.
        if !Names("*pwsh *pwsh.exe *powershell *powershell.exe").has(&name) {
            let input = invocation.input.cloned().unwrap_or_else(Object::unknown);
            invocation.arguments.iter().try_for_each(|it| self.run_blocks_in(&it.object(), &input))?;
        }
        let mut words = invocation.words();
        // In bash a final backslash continues the line. On Windows `rm -rf a` is an error, and only bash runs it.
        let is_bash = ALSO_PROGRAMS.has(&name)
            || (words.last().is_some_and(|it| it.text == "\\") && !name.starts_with("cmd"));
        if is_bash
            && self.session.may_be_bash
            && self.frame.parent.is_none()
            && !Names("curl wget").has(&name)
        {
            self.session.has_bash_words |= !ALSO_PROGRAMS.has(&name);
            return Ok(self.scope.clone());
        }
        if invocation.arguments.iter().any(|it| matches!(it, Argument::Value(Object::Block(_))))
            && name.contains("pwsh")
        {
            words.insert(words.len() - 1, "-Command".into());
            words.dedup_by(|next, earlier| {
                next.text == "-Command" && earlier.text.to_lowercase().starts_with("-c")
            });
        }
        let outer =
            std::mem::replace(&mut self.input, invocation.input.map(Object::lines).unwrap_or_default());
        let failed = self.emit_text(|tracer| tracer.words(&words, false));
        self.input = outer;
        self.session.has_run_program_last = true;
        failed
    }

    /// Follows the blocks in an argument, which the command may run with each of its input's items in `$_`.
    pub(super) fn run_blocks_in(&mut self, argument: &Object, input: &Object) -> Traced {
        for block in argument.blocks() {
            let without = self.scope.clone();
            let item =
                if let Object::Lines(lines) = input { Object::Text(lines.clone()) } else { input.clone() };
            self.with_item(&item, |tracer| tracer.run_block(&block, &[], &Object::Null, Variables::Own))?;
            self.join(without)?;
        }
        Ok(())
    }

    fn ps_cmdlet(&mut self, cmdlet: &Cmdlet, bound: &Bound, invocation: &Invocation) -> Traced<Scope> {
        let name = cmdlet.full_name(&invocation.name.text);
        self.session.has_own_words |= !programs::is_listed(&invocation.name.text)
            && !Names("cd pushd popd set").has(&invocation.name.text);
        let words = invocation.words();
        let step = self.step(&words)?;
        self.steps[step].has_input |= invocation.input.is_some();
        let input = invocation.input.or(bound.get("InputObject")).cloned().unwrap_or_default();
        let before = self.scope.clone();
        let (mut failed, output) = match cmdlet.does {
            Does::Controls(control) => self.collect(|tracer| tracer.control(step, control, bound, &input))?,
            does => {
                let by_blocks = self
                    .collect(|tracer| {
                        invocation
                            .arguments
                            .iter()
                            .try_for_each(|it| tracer.run_blocks_in(&it.object(), &input))
                    })?
                    .1;
                let mut output = self.describe_cmdlet(step, does, &words, bound, &input)?;
                if Names("Select-Object Format-* Group-Object").has(name) && by_blocks != Object::Null {
                    output = Object::List([output, Object::made_from([&by_blocks])].into());
                }
                (Scope { disk_facts: self.scope.disk_facts.clone(), ..before }, output)
            }
        };
        self.steps[step].plain_words =
            [name.into()].into_iter().chain(words[1..].iter().map(|it| it.text.clone())).collect();
        if let Some(variable) = bound.get("OutVariable").or(bound.get("PipelineVariable")) {
            self.ps_assign(&variable.value().text, output.clone())?;
        }
        failed.variables = Rc::clone(&self.scope.variables);
        self.emit(output)?;

        let on_error = bound
            .get("ErrorAction")
            .and_then(Object::word)
            .or_else(|| self.preference("ErrorActionPreference"));
        if on_error.is_some_and(|it| it == "stop" || it == "1") {
            self.throw(failed);
            return Ok(self.scope.unreached());
        }
        Ok(failed)
    }

    fn describe_cmdlet(
        &mut self,
        step: usize,
        does: Does,
        words: &[Value],
        bound: &Bound,
        input: &Object,
    ) -> Traced<Object> {
        let is_dry_run = bound.get("WhatIf").map_or_else(
            || self.preference("WhatIfPreference").is_some_and(|it| it == "true"),
            |_| bound.is_on("WhatIf"),
        );
        let assigned = RefCell::new(Vec::new());
        let output = self.perform_for_object(step, &words[0].text, &words[1..], |run| {
            let mut cmdlet = Use { run, bound, input, assigned: Vec::new() };
            let output = match does {
                Does::Then(describe) => describe(&mut cmdlet),
                Does::Risks(hazard, what) => {
                    cmdlet.run.hazard(hazard, what);
                    Object::Null
                }
                Does::Reads | Does::Controls(_) => Object::unknown(),
            };
            assigned.replace(cmdlet.assigned);
            // A request is sent even so, since the cmdlets for the web have no `-WhatIf`.
            if is_dry_run && !output.has_source(&Source::Download) {
                run.effects.retain(|effect| effect.only_reads() || matches!(effect, Effect::Send(_)));
                run.nested.clear();
            }
            output
        })?;
        assigned.into_inner().into_iter().try_for_each(|(name, value)| self.ps_assign(&name, value))?;
        Ok(output)
    }
}

/// Whether a cmdlet takes all of its arguments.
fn fits(cmdlet: &Cmdlet, bound: &Bound) -> bool {
    let is_option = |name| bound.values(name).iter().any(|it| it.text.starts_with('-'));
    let lacks_value =
        |name| bound.get(name) == Some(&Object::Bool(true)) && !cmdlet.signature.switches.0.contains(name);
    cmdlet.signature.is_listed()
        && bound.rest.is_empty()
        && !bound.names().any(|name| {
            is_option(name) || (lacks_value(name) && !Names("WhatIf Confirm Verbose Debug").has(name))
        })
}
