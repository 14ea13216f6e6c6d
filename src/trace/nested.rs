//! Code that a command runs: another command, a string, a script on disk, a trap.

use std::rc::Rc;

use super::scope::Scope;
use super::{Traced, Tracer};
use crate::effect::{Effect, Hazard};
use crate::programs::{self, Code, Language, Nested};
use crate::shell::{self, Error};
use crate::target::{Pick, Target};
use crate::value::{HOLE, Source, Value};

const MAX_CODE: usize = 4 << 20;

impl Tracer<'_> {
    /// Follows shell code in the current scope.
    pub(super) fn shell(&mut self, code: &str) -> Traced<Scope> {
        if code.len() > MAX_CODE {
            return Err(Error::Limit("it is longer than 4 MB"));
        }
        self.charge(code.len() / 4)?;
        let (list, error) = shell::parse(code);
        self.frame.text = code.into();
        let failed = self.list(&list)?;
        match (error, self.frame.parent) {
            (None, _) => {}
            (Some(limit @ Error::Limit(_)), _) => return Err(limit),
            (Some(_), Some(parent)) if self.frame.script.is_some() => self.unreadable_script(parent)?,
            (Some(Error::Syntax { message, at }), parent) => {
                let outer = parent.and_then(|parent| self.steps[parent].span.as_ref());
                self.syntax_error
                    .get_or_insert(Error::Syntax { message, at: outer.map_or(at, |span| span.start) });
            }
        }
        Ok(failed)
    }

    fn unreadable_script(&mut self, parent: usize) -> Traced {
        let step = self.step(&[])?;
        self.steps[step].piece = self.steps[parent].piece.clone();
        self.record(
            step,
            Effect::Hazard(Hazard::RunUnseen, "run a script that cannot be read to its end".into()),
        )
    }

    /// Follows what a program runs, in a process of its own.
    pub(super) fn nested(&mut self, step: usize, folder: &str, nested: Nested) -> Traced {
        let Nested { code, place, folder: moved, variables, input } = nested;
        let outer_input = input.map(|input| std::mem::replace(&mut self.input, input));
        self.under(step, |tracer| {
            tracer.subshell(|tracer| {
                tracer.scope.set_folders([folder.to_owned()]);
                if let Some(place) = place {
                    tracer.frame.place = place;
                    tracer.scope = Scope { reached: tracer.scope.reached, ..Scope::new(&HOLE.to_string()) };
                }
                if let Some(moved) = moved {
                    let target = Target::new(&moved, &tracer.scope.folder().text, &Default::default());
                    let hole = if target.pick == Pick::Itself { String::new() } else { HOLE.into() };
                    tracer.scope.set_folders([format!("{}{hole}", target.path.display())]);
                }
                variables.into_iter().try_for_each(|(name, value)| tracer.set(&name, vec![value], true))?;
                match code {
                    Code::Command(words) => tracer.words(&words, false),
                    Code::Script { language, source, args } => {
                        if tracer.frame.script.is_none() {
                            tracer.frame.given =
                                args.iter().skip(1).filter_map(Value::known).map(Into::into).collect();
                        }
                        tracer.start_afresh(args)?;
                        tracer.script(step, language, &source)
                    }
                }
            })
        })?;
        if let Some(input) = outer_input {
            self.input = input;
        }
        Ok(())
    }

    /// A new interpreter sees only what was exported. `args` begins with `$0`.
    fn start_afresh(&mut self, args: Vec<Value>) -> Traced {
        self.scope.exits_on_failure = false;
        self.variables()?.retain(|_, variable| variable.exported);
        self.functions()?.values_mut().for_each(|function| function.certain = false);
        let mut args = args.into_iter();
        self.set("0", vec![args.next().unwrap_or_else(Value::unknown)], false)?;
        self.set("@", args.collect(), false)
    }

    /// Follows code in any language, wherever its text is to be had.
    pub(super) fn script(&mut self, step: usize, language: Language, source: &Value) -> Traced<Scope> {
        if !source.is_opaque() {
            let origins =
                source.sources.iter().filter(|source| !matches!(source, Source::File(_))).cloned().collect();
            return self.under(step, |tracer| {
                tracer.frame.origins = origins;
                tracer.frame.is_file =
                    source.sources.iter().any(|source| matches!(source, Source::Excerpt(_)));
                // Known text that is also a file's, as a script in `package.json` is.
                if let Some(Source::File(file)) = source.sources.last().filter(|_| source.is_known()) {
                    tracer.frame.script = file.exact().map(|path| Rc::new(tracer.workspace.resolve(path)));
                }
                tracer.code(language, &source.text)
            });
        }
        let is_file = |source: &Source| matches!(source, Source::File(_));
        let is_setup = source.sources == [Source::ShellSetup];
        let hidden = source.sources.contains(&Source::Download) || source.sources.contains(&Source::Decoded);
        self.record(step, Effect::Unknown)?;
        if hidden || !(is_setup || source.sources.iter().any(is_file) || language == Language::Executable) {
            self.unseen(step, source)?;
            return Ok(self.scope.clone());
        }
        for source in &source.sources {
            if let Source::File(file) = source {
                self.script_on_disk(step, language, file)?;
            }
        }
        Ok(self.scope.clone())
    }

    fn script_on_disk(&mut self, step: usize, language: Language, file: &Target) -> Traced {
        let Some(path) = file.exact() else { return Ok(()) };
        let Some(text) = self.workspace.script(path) else { return Ok(()) };
        let path = Rc::new(self.workspace.resolve(path));
        if self.frame.script.as_ref() == Some(&path) {
            return Ok(());
        }
        // A committed script must not make its call unreadable, so it gets a share of the budget to itself.
        let kept = self.budget / 2;
        self.budget -= kept;
        let before = (self.scope.clone(), self.input.clone(), std::mem::take(&mut self.pending));
        // What such a script prints is up to it, and is shown by its own steps.
        let captured = self.captured.take();
        let followed = self.under(step, |tracer| {
            (tracer.frame.script, tracer.frame.is_file) = (Some(Rc::clone(&path)), true);
            tracer.landing(|tracer| tracer.code(language, &text))?;
            tracer.traps(0)
        });
        self.budget += kept;
        (self.input, self.pending, self.captured) =
            (before.1, before.2, captured.map(|it| Value::joined([&it, &Value::unknown()], "")));
        if followed.is_err() || !self.scope.reached {
            self.scope = before.0;
        }
        if followed.is_err() {
            self.under(step, |tracer| {
                tracer.frame.script = Some(path);
                tracer.unreadable_script(step)
            })?;
        }
        Ok(())
    }

    fn code(&mut self, language: Language, text: &str) -> Traced<Scope> {
        let Some(language) = language.of_text(text) else { return Ok(self.scope.clone()) };
        if language == Language::Shell {
            return self.shell(text);
        }
        self.charge(text.len())?;
        let step = self.step(&[])?;
        if let Some(parent) = self.frame.parent {
            self.steps[step].piece = self.steps[parent].piece.clone();
        }
        let (workspace, script) = (self.workspace, self.frame.script.clone());
        let committed = || {
            script
                .as_ref()
                .and_then(|file| workspace.repository(file)?.committed(file))
                .map(|bytes| String::from_utf8_lossy(&bytes).into())
        };
        let file = self.frame.is_file.then_some(&committed as programs::Committed);
        self.perform(step, "", &[], &|run| programs::read_code(run, language, text, file))?;
        Ok(self.scope.clone())
    }

    /// Follows the traps set since the first `from`, as the shell ends. A variable that is known by now
    /// has that value, and any other the one it had when the trap was set.
    pub(super) fn traps(&mut self, from: usize) -> Traced {
        while self.pending.traps.len() > from {
            let Some((code, mut scope, frame, step)) = self.pending.traps.pop() else { break };
            self.charge(8 * self.scope.variables.len())?;
            for (name, variable) in self.scope.variables.iter() {
                if variable.values.iter().all(Value::is_known) || !scope.variables.contains_key(name) {
                    Rc::make_mut(&mut scope.variables).insert(name.clone(), variable.clone());
                }
            }
            scope.functions = Rc::clone(&self.scope.functions);
            scope.set_folders(Rc::clone(&scope.folders).iter().chain(self.scope.folders.iter()).cloned());
            let outer =
                (std::mem::replace(&mut self.scope, scope), std::mem::replace(&mut self.frame, frame));
            self.script(step, Language::Shell, &code)?;
            (self.scope, self.frame) = outer;
        }
        Ok(())
    }
}
