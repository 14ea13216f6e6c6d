//! Code that the call does not spell out: a script, an alias, a task in `package.json`.
//! A limit that is met in there makes it an unknown program, and never makes the call unreadable.

use std::mem::{replace, swap, take};
use std::rc::Rc;

use super::{Traced, Tracer};
use crate::programs::Language;
use crate::vocabulary::{Effect, HOLE, Script, Source, Target, Value};
use crate::workspace::Presence;

/// A script that uses up the budget leaves this much for what comes after it.
const RESERVE: usize = 64_000;
/// How often one script may be entered from inside itself. Deeper rounds show nothing new.
const MAX_ENTRIES: usize = 3;
/// If a script leaves variables or output that weigh more than this, they become unknown. Otherwise copying them
/// would use up the call's own budget.
const MAX_LEFTOVER: usize = 8_000;

impl Tracer<'_> {
    /// Follows the stored code that `name` stands for. The steps found before a limit stand.
    pub(super) fn stored(
        &mut self,
        step: usize,
        name: &str,
        follow: impl FnOnce(&mut Self) -> Traced,
    ) -> Traced {
        if self.running.iter().filter(|running| *running == name).count() >= MAX_ENTRIES {
            return self.record(step, Effect::Unknown);
        }
        let is_outermost = self.running.is_empty();
        if is_outermost {
            swap(&mut self.budget, &mut self.parked_budget);
        }
        let reserve = RESERVE.min(self.budget / 2);
        self.budget -= reserve;
        self.running.push(name.into());
        let scope = self.scope.clone();
        let input = self.input.clone();
        let flow = self.flow.set_aside();
        let earlier_output = self.captured.as_mut().map(take);

        let followed = self.under(step, |tracer| {
            tracer.frame.is_stored = true;
            follow(tracer)?;
            tracer.traps(0)
        });

        self.running.pop();
        self.budget += reserve;
        if is_outermost {
            swap(&mut self.budget, &mut self.parked_budget);
        }
        self.input = input;
        self.flow = flow;
        let is_whole = |weight: usize| followed.is_ok() && !(is_outermost && weight > MAX_LEFTOVER);
        if let Some(output) = &mut self.captured
            && let Some(earlier) = earlier_output
        {
            let own = replace(output, earlier);
            output.push(&if is_whole(own.weight()) { own } else { Value::mixed([&own]) });
        }
        if !self.scope.is_reached || !is_whole(self.scope.weight()) {
            self.scope = scope;
            self.doubt_variables()?;
        }
        if followed.is_err() { self.record(step, Effect::Unknown) } else { Ok(()) }
    }

    /// Follows an alias or a task, to which the shell's arguments are appended if there are any.
    pub(super) fn task(&mut self, step: usize, text: &str, script: Option<Script>, args: &[Value]) -> Traced {
        let code = if args.is_empty() { text.into() } else { format!("{text} \"$@\"") };
        self.stored(step, text, |tracer| {
            if let Some(script) = script {
                let file = tracer.workspace.resolve(&script.file);
                tracer.frame.script = Some(Rc::new(Script { file, ..script }));
                tracer.frame.recipe = None;
            }
            tracer.frame.is_file = false;
            tracer.body(|tracer| tracer.shell(&code))
        })
    }

    /// Follows a script on disk, and tells whether there was one to read.
    pub(super) fn script_on_disk(&mut self, step: usize, language: Language, file: &Target) -> Traced<bool> {
        let Some(path) = file.exact() else { return Ok(false) };
        let Some(text) = self.read_from_disk(|| self.workspace.script(path)) else { return Ok(false) };
        let script = Rc::new(Script { file: self.workspace.resolve(path), part: None });
        // What such a script prints is up to it, and is shown by its own steps.
        let captured = self.captured.take();
        let followed = self.stored(step, &text, |tracer| {
            tracer.frame.script = Some(script);
            tracer.frame.is_file = true;
            tracer.frame.recipe = None;
            tracer.body(|tracer| tracer.code(language, &text))
        });
        self.captured = captured.map(|earlier| Value::joined([&earlier, &Value::unknown()], ""));
        followed.map(|()| true)
    }

    /// The text of a file that the call has added to, with what the file holds already.
    pub(super) fn with_start_from_disk(&self, contents: &Value) -> String {
        let whole = || {
            let added = contents.text.strip_prefix(HOLE)?;
            let Source::File(file) = contents.sources.first()? else { return None };
            let path = file.exact()?;
            let is_new = self.workspace.presence(path) == Presence::Absent;
            let start =
                if is_new { String::new() } else { self.read_from_disk(|| self.workspace.script(path))? };
            Some(start + added)
        };
        whole().unwrap_or_else(|| contents.text.clone())
    }

    /// Reads a file, unless the call has read so much already that it must stay unknown.
    pub(super) fn read_from_disk(&self, read: impl FnOnce() -> Option<String>) -> Option<String> {
        const OPENING: usize = 4 << 10;
        let text = self.may_read(OPENING).then(read)??;
        self.may_read(text.len()).then_some(text)
    }

    /// Takes some bytes off what the call may read, and tells whether there were enough.
    pub(super) fn may_read(&self, bytes: usize) -> bool {
        self.bytes_left.replace(self.bytes_left.get().saturating_sub(bytes)) > bytes
    }
}
