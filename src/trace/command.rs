//! Simple commands: whether a function, a builtin or a program runs, and what a program then does.

use std::path::PathBuf;
use std::rc::Rc;

use super::scope::{Function, Scope};
use super::{Traced, Tracer};
use crate::overlay::{Moment, Past};
use crate::plumbing::{Names, system};
use crate::programs::{self, Hosts, PathStyle, Run, World};
use crate::shell::expand::{self, Shell};
use crate::shell::syntax::{Assignment, Word, bare};
use crate::vocabulary::{
    Effect, GitChange, HOLE, Hazard, Invocation, Pick, Place, Source, Target, Value, tidy,
};
use crate::workspace::{Known, Presence, Unknown, Zone, linked_folder};

/// A program in one of these is taken to be what its name says.
const SYSTEM_FOLDERS: Names =
    Names("/bin /usr/bin /sbin /usr/sbin /usr/local/bin /opt/homebrew/bin /run/current-system/sw/bin");

/// A function that is running.
pub struct FunctionCall {
    name: String,
    /// How many pipelines and background jobs were open when the function started.
    forks: usize,
}

impl Tracer<'_> {
    pub(super) fn simple(&mut self, assignments: &[Assignment], words: &[Word]) -> Traced<Scope> {
        let words = match words.first().and_then(|first| bare(first)) {
            Some("[" | "test") => self.deciding(|tracer| expand::fields(words, tracer))?,
            Some(name) if super::builtins::declares(name) => self.declaration(words)?,
            _ => expand::fields(words, self)?,
        };
        if words.is_empty() {
            let steps = self.steps.len();
            assignments.iter().try_for_each(|assignment| self.assignment(assignment, false))?;
            // Only a command in one of the values can fail.
            let is_sure = !assignments.is_empty() && self.steps.len() == steps;
            return Ok(if is_sure { self.scope.unreached() } else { self.scope.clone() });
        }
        if assignments.is_empty() {
            return self.words(&words, true);
        }
        let outer = Rc::clone(&self.scope.variables);
        assignments.iter().try_for_each(|assignment| self.assignment(assignment, true))?;
        let spell = |Assignment { name, .. }: &Assignment| {
            Some(format!("{name}={}", self.scope.variables.get(name)?.values.first()?.text))
        };
        let step = self.steps.len();
        let prefix = assignments.iter().filter_map(spell).collect();
        let mut failed = self.words(&words, true)?;
        if let Some(step) = self.steps.get_mut(step) {
            step.prefix = prefix;
            if step.invocation == Invocation::Written {
                step.invocation = Invocation::WithVariables;
            }
        }
        self.restore(&outer, assignments.iter().map(|assignment| &assignment.name))?;
        failed.variables = Rc::clone(&self.scope.variables);
        failed.hidden_variables = Rc::clone(&self.scope.hidden_variables);
        Ok(failed)
    }

    /// Follows a command whose words are expanded. A wrapper such as `env` runs only programs, so it passes `false`
    /// for `may_be_function`.
    pub(super) fn words(&mut self, words: &[Value], may_be_function: bool) -> Traced<Scope> {
        let Some((program, args)) = words.split_first() else { return Ok(self.scope.clone()) };
        let step = self.step(words)?;
        if let Some(function) = self.scope.functions.get(&program.text).filter(|_| may_be_function).cloned() {
            if function.frame.is_stored && self.running.is_empty() {
                self.stored(step, &program.text, |tracer| tracer.function(step, &function, words))?;
            } else {
                self.function(step, &function, words)?;
            }
            if function.is_certain {
                return Ok(self.scope.clone());
            }
        }
        if let Some(failed) = self.builtin(step, &program.text, args)? {
            self.note_end(step);
            return Ok(failed);
        }
        let mut failed = self.scope.clone();
        // An npm package's name has a slash but is no path, and in zsh `=ls` is the path of `ls`.
        let respelled = self.respelled(program, "/");
        let path = respelled
            .as_ref()
            .unwrap_or(program)
            .text
            .rsplit_once('/')
            .filter(|_| !program.text.starts_with('@'));
        let name = path.map_or(program.text.trim_start_matches('='), |(_, name)| name);
        if name.contains(HOLE) || (program.is_glob && name.contains(['*', '?', '['])) {
            match self.flow.first_has_only_choices {
                Some(true) if program.is_opaque() && program.sources.is_empty() => {
                    self.record(step, Effect::Unknown)?
                }
                // Recipes often look their tools up, as in `PYTHON := $(shell which python3)`.
                _ if self.frame.recipe.is_some() && program.sources.is_empty() => {
                    self.record(step, Effect::Unknown)?
                }
                _ => self.record_unseen_code(step, program)?,
            }
            // The unknown word may expand to nothing or to a wrapper, as in `$SUDO rm a`, so the rest may be a command.
            self.under(step, |tracer| tracer.words(args, false))?;
            self.note_end(step);
            return Ok(failed);
        }
        let is_outside_system_folders = path.is_some_and(|(folder, _)| !SYSTEM_FOLDERS.has(folder));
        let succeeds = self.perform(step, &programs::usual_name(name), args, &|run| {
            if is_outside_system_folders {
                run.executes(program);
            }
            programs::describe(run);
        })?;
        // A `mkdir` that fails has nearly always found its folder there already.
        failed.disk_facts = self.scope.disk_facts.clone();
        failed.is_reached &= succeeds != Some(true);
        self.scope.is_reached &= succeeds != Some(false);
        Ok(failed)
    }

    /// Records that a step runs code whose text is not known, as `curl … | sh` does.
    pub(super) fn record_unseen_code(&mut self, step: usize, code: &Value) -> Traced {
        let (hazard, what) = if code.sources.contains(&Source::Download) {
            (Hazard::RunDownload, "run downloaded code that nobody has read")
        } else if code.sources.contains(&Source::Decoded) {
            (Hazard::RunUnseen, "decode text and run it, so the command cannot be checked")
        } else {
            (Hazard::RunUnseen, "run code that is not written out in the call, so it cannot be checked")
        };
        self.record(step, Effect::Hazard(hazard, what.into()))
    }

    /// Follows code that a step runs, whose own steps then have that one as their parent.
    pub(super) fn under<T>(&mut self, step: usize, follow: impl FnOnce(&mut Self) -> Traced<T>) -> Traced<T> {
        let outer = (self.frame.clone(), self.span.clone());
        self.frame.parent = Some(step);
        let followed = self.deeper(follow);
        (self.frame, self.span) = outer;
        followed
    }

    fn function(&mut self, step: usize, function: &Function, words: &[Value]) -> Traced {
        let Some((name, args)) = words.split_first() else { return Ok(()) };
        let running: Vec<usize> =
            self.flow.calls.iter().filter(|call| call.name == name.text).map(|call| call.forks).collect();
        if running.first().is_some_and(|&forks| self.flow.forks > forks) && args.is_empty() {
            return self.record(step, Effect::Hazard(Hazard::ForkBomb, "start processes without end".into()));
        }
        // One round of recursion shows what all the others do.
        if running.len() > 1 {
            return Ok(());
        }
        self.flow.calls.push(FunctionCall { name: name.text.clone(), forks: self.flow.forks });
        self.make_local("@")?;
        self.set("@", args.to_vec(), false)?;
        let outer = std::mem::replace(&mut self.frame, function.frame.clone());
        self.frame.place = outer.place.clone();
        let followed = self.body(|tracer| tracer.command(&function.body));
        self.frame = outer;
        followed?;
        self.end_locals()?;
        self.flow.calls.pop();
        Ok(())
    }

    /// Asks `describe` what a step does in each folder that the shell may be in, and follows what it runs.
    /// Tells whether it succeeds, if that is sure.
    pub(super) fn perform(
        &mut self,
        step: usize,
        name: &str,
        args: &[Value],
        describe: &dyn Fn(&mut Run),
    ) -> Traced<Option<bool>> {
        let mut outputs = Vec::new();
        let mut outcomes = Vec::new();
        for folder in Rc::clone(&self.scope.folders).iter() {
            self.charge(self.input.weight())?;
            let world = ProgramWorld { tracer: self, step, folder };
            let mut run = Run::new(name, args, &self.input, &world);
            describe(&mut run);
            let here = run.effects.iter().any(|effect| !effect.only_reads()).then(|| run.here());
            let Run { effects, nested, recipe_commands, output, plain_words, succeeds, is_ambiguous, .. } =
                run;
            outcomes.push(succeeds);
            self.steps[step].plain_words = plain_words;
            self.steps[step].folder = here;
            effects.into_iter().try_for_each(|effect| self.record(step, effect))?;
            self.steps[step].is_ambiguous |= is_ambiguous;
            let mut all = self.capture_if_any(|tracer| {
                nested.into_iter().try_for_each(|it| tracer.nested(step, folder, it))?;
                recipe_commands.into_iter().try_for_each(|command| tracer.recipe(step, command))
            })?;
            all.push(&output);
            outputs.push(all);
        }
        // The code that the program runs, such as a script's first line, still finds the disk as it was.
        self.note_end(step);
        let output = outputs.into_iter().reduce(|mut a, b| {
            if a.text != b.text {
                a.text = HOLE.into();
            }
            a.add_sources(&b.sources);
            a
        });
        self.output(step, output.unwrap_or_default())?;
        Ok(outcomes.into_iter().reduce(|a, b| a.filter(|_| a == b)).flatten())
    }

    /// Captures only if the output is being captured anyway, so that what is shown is blamed on its own step.
    fn capture_if_any(&mut self, follow: impl FnOnce(&mut Self) -> Traced) -> Traced<Value> {
        if self.captured.is_some() {
            Ok(self.capture(follow)?.1)
        } else {
            follow(self).map(|()| Value::default())
        }
    }

    pub(super) fn presence(&self, target: &Target) -> Presence {
        let on_disk = || target.exact().map_or(Presence::Unknown, |path| self.workspace.presence(path));
        self.overlay.presence(target, on_disk)
    }
}

/// What a program can learn of the point in the call at which it runs.
struct ProgramWorld<'a> {
    tracer: &'a Tracer<'a>,
    step: usize,
    folder: &'a str,
}

impl World for ProgramWorld<'_> {
    fn target(&self, argument: &Value) -> Target {
        self.tracer.target(argument, self.folder)
    }

    fn respelled(&self, path: &Value) -> Value {
        self.tracer.respelled(path, self.folder).unwrap_or_else(|| path.clone())
    }

    fn path_style(&self) -> PathStyle {
        self.tracer.frame.paths
    }

    fn place(&self) -> &Place {
        &self.tracer.frame.place
    }

    fn workspace(&self) -> &crate::workspace::Workspace<'_> {
        self.tracer.workspace
    }

    fn variable(&self, name: &str) -> Option<Value> {
        self.tracer.exported(name)
    }

    fn variables(&self) -> Vec<(String, Value)> {
        let names = self.tracer.scope.variables.keys();
        names.filter_map(|name| Some((name.clone(), self.variable(name)?))).collect()
    }

    fn production(&self) -> Option<String> {
        self.tracer.scope.production.as_deref().map(Into::into)
    }

    fn environment(&self, name: &str) -> Option<Value> {
        let Tracer { scope, frame, workspace, .. } = self.tracer;
        if scope.variables.contains_key(name) {
            self.variable(name)
        } else if frame.place != Place::Here {
            None
        } else if scope.has_unseen_variables {
            Some(Value::unknown())
        } else {
            workspace.variable(name).map(Value::from)
        }
    }

    fn inherited(&self, name: &str) -> Value {
        self.tracer.inherited(name)
    }

    fn in_virtualenv(&self) -> bool {
        self.variable("VIRTUAL_ENV").is_some() || self.tracer.workspace.in_virtualenv()
    }

    fn presence(&self, target: &Target) -> Presence {
        self.tracer.presence(target)
    }

    fn contents(&self, target: &Target) -> Value {
        self.tracer.overlay.contents(target)
    }

    fn text_on_disk(&self, target: &Target) -> Option<String> {
        self.tracer.read_from_disk(|| self.tracer.workspace.text(target.exact()?))
    }

    fn script_text(&self, contents: &Value) -> Option<String> {
        let tracer = self.tracer;
        match contents.sources.first() {
            _ if !contents.is_opaque() => Some(tracer.with_start_from_disk(contents)),
            Some(Source::File(file)) => tracer.read_from_disk(|| tracer.workspace.script(file.exact()?)),
            _ => None,
        }
    }

    fn may_work(&self, work: usize) -> bool {
        const BYTES_PER_UNIT: usize = 8;
        self.tracer.may_read(work.saturating_mul(BYTES_PER_UNIT))
    }

    fn checkout(&self, folder: &Target) -> Option<String> {
        Some(system::text_of(&self.tracer.workspace.checkout_of(folder.exact()?)?).into())
    }

    fn branch(&self, folder: &Target) -> Option<String> {
        let Tracer { steps, overlay, workspace, captured, flow, frame, .. } = self.tracer;
        // In a loop, a later round may be on another branch. In a script, a branch's name must not rule out any code.
        let folder =
            folder.exact().filter(|_| captured.is_some() && flow.all_loops == 0 && !frame.is_stored)?;
        let past = Past { steps, overlay, workspace, now: Moment { step: self.step, effect: 0 } };
        let repository = workspace.git_in(&workspace.resolve(folder))?;
        let may_rename =
            past.in_git(&repository.root).iter().any(|(it, _)| **it == GitChange::ChangePushSettings);
        // Reading the file spares a call that only reads from starting git.
        let file =
            linked_folder(&repository.root).unwrap_or_else(|| repository.root.join(".git")).join("HEAD");
        let head = past.head(&repository, || workspace.text(&file).ok_or(Unknown::Unseen)).ok()?;
        let name = head.trim_start_matches("ref: ").strip_prefix("refs/heads/")?.trim_end();
        // A repository that keeps its refs in a table has only this placeholder there.
        (name != ".invalid" && !may_rename && !past.is_new_checkout(&Target::local(folder)))
            .then(|| name.into())
    }

    fn git_alias(&self, folder: &Target, name: &str) -> Known<Option<String>> {
        folder.exact().map_or(Ok(None), |folder| self.tracer.workspace.git_alias(folder, name))
    }

    fn is_being_read(&self, file: &Target) -> bool {
        let reads = self.tracer.reads.get(self.tracer.pipeline_reads..).unwrap_or_default();
        let is_it = |read: &Target| read.place == file.place && read.spelled() == file.spelled();
        let may_match =
            |read: &&Target| read.place == file.place && file.spelled().starts_with(tidy(&read.path));
        let workspace = self.tracer.workspace;
        let picks_it = |read: &Target| match read.pick {
            Pick::Found(_) => workspace.selects(read, &workspace.resolve(&file.path)) == Some(true),
            _ => self.matches(read).is_some_and(|files| files.iter().any(is_it)),
        };
        let reads = reads.iter().rev().take(256);
        file.is_known() && (reads.clone().any(is_it) || reads.filter(may_match).take(8).any(picks_it))
    }

    fn matches(&self, glob: &Target) -> Option<Vec<Target>> {
        let is_plain_glob = matches!(glob.pick, Pick::Glob(_)) && glob.is_known();
        let paths = is_plain_glob.then(|| self.tracer.workspace.expand(glob).ok())??;
        (1..=256).contains(&paths.len()).then(|| paths.into_iter().map(Target::local).collect())
    }

    fn find(&self, glob: &Target) -> Vec<PathBuf> {
        const AS_BYTES: usize = 64 << 10;
        if !self.tracer.may_read(AS_BYTES) {
            return Vec::new();
        }
        let on_disk = self.tracer.workspace.expand(glob).unwrap_or_default();
        on_disk.into_iter().chain(self.tracer.overlay.written(glob)).collect()
    }

    fn written(&self, glob: &Target) -> Vec<PathBuf> {
        self.tracer.overlay.written(glob).into_iter().collect()
    }

    fn is_temp(&self, target: &Target) -> bool {
        let workspace = self.tracer.workspace;
        target.exact().is_some_and(|path| workspace.zone(&workspace.resolve(path)) == Zone::Temp)
    }

    fn is_zsh(&self) -> bool {
        self.tracer.is_zsh()
    }

    fn fresh_number(&self) -> usize {
        self.tracer.steps.len()
    }

    fn hosts(&self) -> Hosts {
        self.tracer.hosts
    }
}
