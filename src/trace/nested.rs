//! Code that a command runs: another command, a string, a script, a trap.

use std::rc::Rc;

use super::scope::Scope;
use super::{Frame, Traced, Tracer};
use crate::plumbing::{Names, system};
use crate::programs::{self, Code, Language, Nested, PathStyle};
use crate::shell::expand::Shell;
use crate::shell::{self, Error};
use crate::vocabulary::{Effect, HOLE, Pick, Source, Value};

const MAX_CODE: usize = 4 << 20;

/// Code that runs when the shell ends, with the scope, frame and step in which `trap` set it.
pub struct Trap {
    pub code: Value,
    pub scope: Scope,
    pub frame: Frame,
    pub step: usize,
}

impl Tracer<'_> {
    /// Follows shell code in the current scope.
    pub(super) fn shell(&mut self, code: &str) -> Traced<Scope> {
        if code.len() > MAX_CODE {
            return Err(Error::Limit("it is longer than 4 MB"));
        }
        self.charge(code.len() / 4)?;
        self.frame.text = code.into();
        if self.frame.paths == PathStyle::Windows {
            self.frame.paths = PathStyle::Posix;
        }
        let (list, error) = shell::parse(code, &|| self.is_zsh());
        let failed = self.list(&list)?;
        match (error, self.frame.parent) {
            (None, _) => {}
            (Some(error), Some(parent))
                if self.frame.is_stored
                    || (self.frame.is_rewritten && matches!(error, Error::Syntax { .. })) =>
            {
                self.record(parent, Effect::Unknown)?;
                self.doubt_variables()?;
            }
            (Some(limit @ Error::Limit(_)), _) => return Err(limit),
            (Some(Error::Syntax { message, at }), parent) => {
                let outer = parent.and_then(|parent| self.steps[parent].span.as_ref());
                self.syntax_error
                    .get_or_insert(Error::Syntax { message, at: outer.map_or(at, |span| span.start) });
            }
        }
        Ok(failed)
    }

    /// Follows shell code in the Linux inside Windows, which has a home of its own.
    fn wsl(&mut self, code: &str) -> Traced<Scope> {
        if self.is_on_windows() {
            self.frame.paths = PathStyle::Wsl;
            self.export_silently("HOME", &"/root".into())?;
        }
        self.shell(code)
    }

    /// Follows what a program runs, in a process of its own.
    pub(super) fn nested(&mut self, step: usize, folder: &str, nested: Nested) -> Traced {
        let Nested {
            code,
            place,
            folder: new_folder,
            variables,
            loads_variables,
            exits_on_unset,
            input,
            production,
        } = nested;
        let outer_input = input.map(|input| std::mem::replace(&mut self.input, input));
        let is_wrapped = matches!(code, Code::Command(_)) && place.is_none();
        let disk_facts = self.under(step, |tracer| {
            tracer.subshell(|tracer| {
                tracer.scope.set_folders([folder.to_owned()]);
                if let Some(place) = place {
                    tracer.frame.place = place;
                    tracer.scope = Scope {
                        is_reached: tracer.scope.is_reached,
                        production: tracer.scope.production.take(),
                        ..Scope::new(&HOLE.to_string())
                    };
                }
                if let Some(name) = production {
                    tracer.scope.production = Some(name.into());
                }
                if let Some(new_folder) = new_folder {
                    let from = tracer.scope.folder().text;
                    let new_folder = tracer.respelled(&new_folder, &from).unwrap_or(new_folder);
                    let target = new_folder.target(&from, &Default::default());
                    let hole = if target.pick == Pick::Itself { String::new() } else { HOLE.into() };
                    tracer.scope.set_folders([format!("{}{hole}", system::text_of(&target.path))]);
                }
                tracer.scope.has_unseen_variables |= loads_variables;
                variables.into_iter().try_for_each(|(name, value)| tracer.set(&name, vec![value], true))?;
                match code {
                    Code::Command(words) => drop(tracer.words(&words, false)?),
                    Code::Script { language, source, args } => {
                        tracer.start_new_shell(args.first(), args.get(1..).unwrap_or_default())?;
                        tracer.scope.exits_on_unset = exits_on_unset;
                        tracer.script(step, language, &source)?;
                    }
                    Code::Task { text, script, args } => {
                        tracer.start_new_shell(None, &args)?;
                        tracer.task(step, &text, script, &args)?;
                    }
                }
                Ok(tracer.scope.disk_facts.clone())
            })
        })?;
        // After `timeout 60 git clone URL copy`, a `cd copy` is as sure as without the wrapper.
        if is_wrapped {
            self.scope.disk_facts = disk_facts;
        }
        if let Some(input) = outer_input {
            self.input = input;
        }
        Ok(())
    }

    /// Starts a new interpreter with `name` as `$0`. It sees only the variables that were exported.
    pub(super) fn start_new_shell(&mut self, name: Option<&Value>, args: &[Value]) -> Traced {
        if self.frame.script.is_none() {
            self.frame.callers_arguments = args.iter().filter_map(Value::known).map(Into::into).collect();
        }
        self.scope.exits_on_failure = false;
        self.scope.exports_all = false;
        self.scope.exits_on_unset = false;
        self.scope.has_extended_glob = false;
        self.scope.folder_stack = Rc::default();
        self.variables()?.retain(|_, variable| variable.is_exported);
        self.functions()?.values_mut().for_each(|function| function.is_certain = false);
        self.set("0", vec![name.cloned().unwrap_or_else(Value::unknown)], false)?;
        self.set("@", args.into(), false)
    }

    /// Follows code in any language, wherever its text is to be had.
    pub(super) fn script(&mut self, step: usize, language: Language, source: &Value) -> Traced<Scope> {
        if !source.is_opaque() {
            let origins =
                source.sources.iter().filter(|source| !matches!(source, Source::File(_))).cloned().collect();
            let is_file = source.sources.iter().any(|source| matches!(source, Source::Excerpt(_)));
            let follow = |tracer: &mut Self| {
                tracer.frame.origins = origins;
                tracer.frame.is_file = is_file;
                tracer.code(language, &tracer.with_start_from_disk(source))
            };
            if !is_file {
                return self.under(step, follow);
            }
            self.stored(step, &source.text, |tracer| tracer.body(follow))?;
            return Ok(self.scope.clone());
        }
        let is_file = |source: &Source| matches!(source, Source::File(_));
        // What sets a shell up may hold credentials, as the output of `azd env get-values` does.
        let is_setup = source.sources.contains(&Source::ShellSetup)
            && source.sources.iter().all(|it| matches!(it, Source::ShellSetup | Source::Credential(_)));
        let is_disguised =
            source.sources.contains(&Source::Download) || source.sources.contains(&Source::Decoded);
        self.record(step, Effect::Unknown)?;
        if is_disguised
            || !(is_setup || source.sources.iter().any(is_file) || language == Language::Executable)
        {
            self.record_unseen_code(step, source)?;
            self.doubt_variables()?;
            return Ok(self.scope.clone());
        }
        for source in &source.sources {
            if !matches!(source, Source::File(file) if self.script_on_disk(step, language, file)?) {
                self.doubt_variables()?;
            }
        }
        Ok(self.scope.clone())
    }

    /// Follows code whose text is known.
    pub(super) fn code(&mut self, language: Language, text: &str) -> Traced<Scope> {
        // The options in a first line such as `#!/bin/sh -eu` count only if the script is run by its name.
        let first_line =
            text.lines().next().filter(|it| language == Language::Executable && it.starts_with("#!"));
        self.scope.exits_on_unset |=
            first_line.is_some_and(|line| line.split(' ').any(|it| Names("-*u*").has(it)));
        let Some(language) = language.of_text(text) else { return Ok(self.scope.clone()) };
        match language {
            Language::Shell => return self.shell(text),
            Language::WslShell => return self.wsl(text),
            Language::PowerShell => return self.powershell(text),
            Language::Cmd => return self.cmd(text),
            Language::OtherShell(dialect) => {
                self.charge(text.len())?;
                self.frame.is_rewritten = true;
                return self.shell(&dialect.as_bash(text));
            }
            _ => {}
        }
        self.charge(text.len())?;
        let step = self.step(&[])?;
        if let Some(parent) = self.frame.parent {
            self.steps[step].piece = self.steps[parent].piece.clone();
        }
        let workspace = self.workspace;
        let script = self.frame.script.clone();
        let committed = || workspace.committed_text(&script.as_ref()?.file);
        // Python and its kin may give any environment to the commands that they run.
        self.scope.has_unseen_variables = true;
        let file = self.frame.is_file.then_some(&committed as programs::Committed);
        self.perform(step, "", &[], &|run| programs::read_code(run, language, text, file))?;
        Ok(self.scope.clone())
    }

    /// Follows the traps that this shell has set, as it ends. The first `from` traps belong to outer shells.
    ///
    /// A variable that is known by now has that value, and any other has the value that it had when the trap was
    /// set.
    pub(super) fn traps(&mut self, from: usize) -> Traced {
        while self.flow.traps.len() > from {
            let Some(Trap { code, mut scope, frame, step }) = self.flow.traps.pop() else { break };
            self.charge(8 * self.scope.variables.len())?;
            for (name, variable) in self.scope.variables.iter() {
                if variable.values.iter().all(Value::is_known) || !scope.variables.contains_key(name) {
                    Rc::make_mut(&mut scope.variables).insert(name.clone(), variable.clone());
                }
            }
            // The shell may as well end early, with any of the values in between.
            Rc::make_mut(&mut scope.variables).values_mut().for_each(|variable| variable.is_doubted = true);
            if self.scope.folder_stack.iter().all(Value::is_known) {
                scope.folder_stack = Rc::clone(&self.scope.folder_stack);
            }
            scope.has_extended_glob |= self.scope.has_extended_glob;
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
