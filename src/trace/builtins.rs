//! The commands that change the shell itself.

use std::rc::Rc;

use super::conditions::Brackets;
use super::loops::Jump;
use super::nested::Trap;
use super::scope::Scope;
use super::variables::hides_a_command;
use super::{Traced, Tracer};
use crate::plumbing::{Names, system};
use crate::programs::Language;
use crate::programs::options::{Grammar, Opt, Options, Style, switch, valued};
use crate::shell::expand::{self, Shell};
use crate::shell::syntax::{Part, Word, is_name};
use crate::vocabulary::{Effect, HOLE, Pick, Source, Target, Value};
use crate::workspace::Presence;

const ARRAY: Opt = valued("-a");
const READ: &[Opt] = &[ARRAY, valued("-d -i -n -N -p -t -u")];
const MAPFILE: &[Opt] = &[valued("-c -C -d -n -O -s -u")];
const EXPORT: Opt = switch("-x");
const PRINT: Opt = switch("-p");
const FUNCTIONS: Opt = switch("-f -F");
const GLOBAL: Opt = switch("-g");
const REFERENCE: Opt = switch("-n");
const CONVERTED: Opt = switch("-i -l -u");
const SETTING: Opt = valued("-o");

/// A builtin's options that take a value. Its options end at the first operand.
struct Builtin(&'static [Opt]);

impl Grammar for Builtin {
    fn style(&self) -> Style {
        Style::Exact
    }

    fn options(&self, _: &[Value]) -> Vec<Opt> {
        self.0.into()
    }

    fn starts_command(&self, _: &[Value]) -> bool {
        true
    }
}

/// Reads a builtin's arguments. Every option that takes a value is listed, so the first reading is the right one.
fn parse(args: &[Value], valued: &'static [Opt]) -> Options {
    Options::readings(args, &Builtin(valued)).into_iter().next().unwrap_or_default()
}

pub fn declares(name: &str) -> bool {
    matches!(name, "export" | "declare" | "typeset" | "local" | "readonly")
}

impl Tracer<'_> {
    /// Expands the words of `export` and its kin. In `export a=$b`, the value is not split at spaces.
    pub(super) fn declaration(&mut self, words: &[Word]) -> Traced<Vec<Value>> {
        let mut fields = Vec::new();
        for word in words {
            match word.as_slice() {
                [Part::Bare(name), Part::Array(elements)] => {
                    let values = expand::fields(elements, self)?;
                    let name = name.trim_end_matches(['=', '+']);
                    self.set(name, values, false)?;
                    fields.insert(fields.len().min(1), "-a".into());
                }
                [Part::Bare(start), ..] if start.contains('=') => fields.push(expand::single(word, self)?),
                _ => fields.extend(expand::fields(std::slice::from_ref(word), self)?),
            }
        }
        Ok(fields)
    }

    /// Follows a builtin, and gives the scope in which it failed. Gives nothing if `name` is no builtin.
    pub(super) fn builtin(&mut self, step: usize, name: &str, args: &[Value]) -> Traced<Option<Scope>> {
        let first = args.first().map_or("", |first| first.text.as_str());
        let evaluates =
            declares(name) || Names("let read unset test [").has(name) || (name, first) == ("printf", "-v");
        if evaluates && args.iter().any(|arg| hides_a_command(&arg.text)) {
            self.reevaluate()?;
        }
        let mut succeeds = None;
        let loops = first.parse().unwrap_or(1).min(self.flow.loops);
        match name {
            "cd" | "pushd" | "popd" => return self.change_folder(name, args).map(Some),
            "test" | "[" => {
                return Ok(Some(
                    self.run_test(args.strip_suffix(&["]".into()]).unwrap_or(args), Brackets::Single),
                ));
            }
            "command" if Names("-v -V -pv").has(first) => return Ok(None),
            "command" | "builtin" | "exec" | "noglob" | "nocorrect" => {
                let command = parse(args, const { &[valued("-a")] }).operands;
                let mut failed = self.under(step, |tracer| tracer.words(&command, false))?;
                if name == "exec" && command.first().is_some_and(Value::is_known) {
                    self.scope.is_reached = false;
                    failed.is_reached = false;
                }
                return Ok(Some(failed));
            }
            "eval" => {
                let code = Value::joined(args.strip_prefix(&["--".into()]).unwrap_or(args), " ");
                return self.script(step, Language::Shell, &code).map(Some);
            }
            "source" | "." => self.source(step, args)?,
            "trap" | "alias" => {
                for (index, arg) in parse(args, &[]).operands.iter().enumerate() {
                    let code = match name {
                        "trap" if index > 0 => break,
                        "trap" => arg.clone(),
                        _ => arg.with_text(arg.text.split_once('=').map_or("", |it| it.1)),
                    };
                    self.flow.traps.push(Trap {
                        code,
                        scope: self.scope.clone(),
                        frame: self.frame.clone(),
                        step,
                    });
                }
            }
            "setopt" if args.iter().any(|it| it.text.to_lowercase().replace('_', "") == "extendedglob") => {
                self.scope.has_extended_glob = true;
            }
            "exit" => self.scope.is_reached = false,
            "return" => self.jump(Jump::Return),
            "break" | "continue" if loops == 0 => {}
            "break" => self.jump(Jump::Break(loops)),
            "continue" => self.jump(Jump::Continue(loops)),
            "set" => self.set_options(step, args)?,
            "shift" => succeeds = self.shift(args)?,
            "getopts" => succeeds = self.getopts(args)?,
            "unset" => {
                for arg in args.iter().filter(|arg| !arg.text.starts_with('-')) {
                    self.functions()?.remove(&arg.text);
                    self.set(&arg.text, Vec::new(), false)?;
                }
            }
            "read" => self.read(&parse(args, READ))?,
            "mapfile" | "readarray" => self.read(&parse(args, MAPFILE))?,
            "printf" if first == "-v" => {
                self.assign_if_name(args.get(1).map_or("", |name| &name.text), Value::mixed(args))?
            }
            "let" => {
                let words = Value::joined(args, " ").text;
                words
                    .split(|next: char| !next.is_alphanumeric() && next != '_')
                    .try_for_each(|name| self.assign_if_name(name, Value::unknown()))?;
            }
            _ if declares(name) => self.declare(step, name, args)?,
            _ => return Ok(None),
        }
        Ok(Some(self.outcome(succeeds)))
    }

    fn assign_if_name(&mut self, name: &str, value: Value) -> Traced {
        if is_name(name) { self.assign(name, value) } else { Ok(()) }
    }

    fn read(&mut self, options: &Options) -> Traced {
        let names: Vec<&Value> = options.operands.iter().chain(options.values(ARRAY)).collect();
        let line = match self.input.text.trim() {
            _ if names.len() > 1 => Value::mixed([&self.input]),
            word if !word.is_empty() && !word.contains(char::is_whitespace) => self.input.with_text(word),
            _ => Value::mixed([&self.input]),
        };
        names.into_iter().try_for_each(|name| self.assign_if_name(&name.text, line.clone()))
    }

    fn declare(&mut self, step: usize, builtin: &str, args: &[Value]) -> Traced {
        let options = parse(args, &[]);
        let export = builtin == "export" || options.has(EXPORT);
        if options.operands.is_empty() && options.only(&[PRINT, EXPORT]) && builtin != "local" {
            return self.output(step, Value::of(Source::Environment));
        }
        let is_local = Names("local declare typeset").has(builtin)
            && ![GLOBAL, FUNCTIONS, PRINT].into_iter().any(|option| options.has(option))
            && !self.flow.calls.is_empty();
        for arg in &options.operands {
            if let Some(name) = arg.text.split(['=', '+']).next().filter(|name| is_local && is_name(name)) {
                self.make_local(name)?;
            }
            match arg.text.split_once('=') {
                // A reference, an integer or a case conversion: the value is not the text.
                Some((name, _))
                    if options.has(REFERENCE) || options.has(CONVERTED) || name.ends_with('+') =>
                {
                    self.record(step, Effect::Unknown)?;
                    if options.has(REFERENCE) {
                        self.doubt_variables()?;
                    }
                    self.set(name.trim_end_matches('+'), vec![Value::mixed([arg])], export)?;
                }
                Some((name, value)) if is_name(name) => self.set(name, vec![arg.with_text(value)], export)?,
                _ if !is_name(&arg.text) => {
                    self.note_production(arg);
                    self.record(step, Effect::Unknown)?;
                    self.doubt_variables()?;
                }
                _ if options.has(PRINT) => {
                    let values = self.variable(&arg.text);
                    self.output(step, Value::mixed(&values))?;
                }
                _ if export && !options.has(FUNCTIONS) => {
                    let values = self.variable(&arg.text);
                    self.set(&arg.text, values, true)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn set_options(&mut self, step: usize, args: &[Value]) -> Traced {
        if args.is_empty() {
            return self.output(step, Value::of(Source::Environment));
        }
        let options = parse(args, &[SETTING]);
        let turns_off = options.operands.first().is_some_and(|first| first.text.starts_with('+'));
        if turns_off {
            self.scope.exits_on_failure &= !options.operands.iter().any(|arg| arg.text.contains('e'));
            self.scope.exits_on_unset &=
                !options.operands.iter().any(|arg| Names("+*u* nounset").has(&arg.text));
            self.scope.exports_all &=
                !options.operands.iter().any(|arg| Names("+*a* allexport").has(&arg.text));
            return Ok(());
        }
        let sets =
            |letter, name| options.has(switch(letter)) || options.values(SETTING).any(|it| it.text == name);
        if sets("-a", "allexport") {
            self.scope.exports_all = true;
            self.record(step, Effect::Unknown)?;
        }
        self.scope.exits_on_failure |= sets("-e", "errexit");
        self.scope.exits_on_unset |= sets("-u", "nounset");
        if options.dashes.is_some() || !options.operands.is_empty() {
            self.set("@", options.operands, false)
        } else {
            Ok(())
        }
    }

    fn source(&mut self, step: usize, args: &[Value]) -> Traced {
        let Some(file) = args.first() else { return Ok(()) };
        self.record(step, Effect::Unknown)?;
        if file.text.ends_with("/activate") {
            return self.set("VIRTUAL_ENV", vec![Value::unknown()], true);
        }
        let code = self.as_shell(|run| run.output = run.read(file))?;
        // An environment file only sets variables, whose values must stay out of every message.
        if Names("*.env *.env.* *.envrc").has(&file.text) && code.is_opaque() {
            return self.load_variables(&code);
        }
        let outer = Rc::clone(&self.scope.variables);
        let mut own = vec!["BASH_SOURCE".to_owned()];
        self.set("BASH_SOURCE", vec![file.clone()], false)?;
        if args.len() > 1 {
            own.push("@".into());
            self.set("@", args[1..].into(), false)?;
        }
        self.body(|tracer| tracer.script(step, Language::Shell, &code))?;
        self.restore(&outer, &own)
    }

    pub(super) fn change_folder(&mut self, builtin: &str, args: &[Value]) -> Traced<Scope> {
        let mut failed = self.scope.clone();
        let mut stack = self.scope.folder_stack.to_vec();
        let to = match parse(args, &[]).operands.pop() {
            _ if builtin == "popd" => stack.pop(),
            Some(to) if to.text == "-" => self.variable("OLDPWD").pop(),
            None => self.variable("HOME").pop(),
            to => to,
        };
        let to = to.unwrap_or_else(Value::unknown);
        let targets: Vec<_> = self.scope.folders.iter().map(|folder| self.target(&to, folder)).collect();
        let may_fail =
            |(target, from): (&Target, &String)| self.sure_presence(target, from) != Presence::Folder;
        failed.is_reached &= targets.iter().zip(self.scope.folders.iter()).any(may_fail);
        if builtin != "cd" {
            stack.extend((builtin == "pushd").then(|| self.scope.folder()));
            self.charge(stack.iter().map(Value::weight).sum())?;
            self.scope.folder_stack = stack.into();
        }
        self.set("OLDPWD", vec![self.scope.folder()], false)?;
        self.scope.set_folders(targets.iter().map(|target| match target.pick {
            Pick::Itself => target.spelled_text(),
            _ => format!("{}{HOLE}", system::text_of(&target.path)),
        }));
        Ok(failed)
    }
}
