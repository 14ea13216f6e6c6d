//! Redirections: where a command's input comes from and where its output goes.

use super::scope::Scope;
use super::{Traced, Tracer};
use crate::programs::Run;
use crate::shell::expand;
use crate::shell::syntax::{Command, CommandKind, Descriptor, Redirect, RedirectKind, Word};
use crate::vocabulary::{Change, Effect, Value};

/// Turns what is written into a change: `Change::Replace` for `>`, and `Change::Append` for `>>`.
type Writing = fn(Value) -> Change;

impl Tracer<'_> {
    pub(super) fn redirected(&mut self, command: &Command) -> Traced<Scope> {
        if command.redirects.is_empty() {
            return self.kind(&command.kind);
        }
        let outer_input = self.input.clone();
        self.charge(outer_input.weight())?;
        // In `a > b > c 2> d`, only `c` gets the output. `b` and `d` are only opened.
        let mut outputs: Vec<(Value, Writing)> = Vec::new();
        let mut opened: Vec<(Value, Writing)> = Vec::new();
        for Redirect { descriptor, kind } in &command.redirects {
            let files = if descriptor.is_none_or(|it| it == Descriptor::Number(1)) {
                &mut outputs
            } else {
                &mut opened
            };
            match kind {
                RedirectKind::Write(word) => files.push((self.file_name(word)?, Change::Replace)),
                RedirectKind::Append(word) => files.push((self.file_name(word)?, Change::Append)),
                RedirectKind::Duplicate(word) => {
                    let name = self.file_name(word)?;
                    let is_descriptor =
                        name.text.trim_end_matches('-').bytes().all(|byte| byte.is_ascii_digit());
                    files.push((if is_descriptor { "/dev/stderr".into() } else { name }, Change::Replace));
                }
                RedirectKind::Close => {}
                RedirectKind::Read(word) | RedirectKind::Update(word) => {
                    let name = self.file_name(word)?;
                    self.input = self.as_shell(|run| run.output = run.read(&name))?;
                    if matches!(kind, RedirectKind::Update(_)) {
                        opened.push((name, |_| Change::Rewrite));
                    }
                }
                RedirectKind::HereString(word) => {
                    self.input = Value::joined([&expand::single(word, self)?, &"\n".into()], "")
                }
                RedirectKind::HereDocument(body) => {
                    self.input = expand::single(body.get().map_or(&[], Vec::as_slice), self)?
                }
            }
        }
        let before = self.scope.clone();
        let first_step = self.steps.len();
        // Opening a file can fail, whatever the command would have done.
        let may_fail = matches!(command.kind, CommandKind::Simple { .. })
            && outputs.iter().chain(&opened).any(|(name, _)| !name.text.starts_with("/dev/"));
        let (mut failed, output) = match &command.kind {
            // As in `$(< file)`.
            CommandKind::Simple { words, .. } if words.is_empty() && outputs.is_empty() => {
                let step = self.step(&[])?;
                self.output(step, self.input.clone())?;
                (self.kind(&command.kind)?, Value::default())
            }
            kind if outputs.is_empty() => (self.kind(kind)?, Value::default()),
            kind => self.capture(|tracer| tracer.kind(kind))?,
        };
        self.input = outer_input;
        failed.is_reached |= may_fail && self.scope.is_reached;
        let mut after = std::mem::replace(&mut self.scope, before);
        self.scope.follows = after.follows;
        let receiver = outputs.pop();
        // A program that is not known is taken to read a file that it is given, as in `format a > a`.
        let is_given = |name: &Value| {
            let step = self.steps.get(first_step).filter(|_| may_fail);
            step.is_some_and(|it| {
                it.effects.contains(&Effect::Unknown) && it.words.last() == Some(&name.text)
            })
        };
        if let Some((name, _)) = receiver.as_ref().filter(|(name, _)| name.is_known() && is_given(name)) {
            self.reads.push(name.target(&self.scope.folder().text, &self.frame.place));
        }
        let others = outputs.into_iter().chain(opened).map(|file| (file, Value::unknown()));
        for ((name, writing), written) in others.chain(receiver.map(|file| (file, output))) {
            if matches!(
                name.text.as_str(),
                "/dev/stderr" | "/dev/stdout" | "/dev/tty" | "/dev/fd/1" | "/dev/fd/2"
            ) {
                self.show(written)?;
            } else if name.text != "/dev/null" {
                self.as_shell(|run| run.stream(&name, writing(written.clone())))?;
            }
        }
        after.follows = self.scope.follows;
        self.scope = after;
        Ok(failed)
    }

    fn file_name(&mut self, word: &Word) -> Traced<Value> {
        Ok(Value::joined(&expand::fields(std::slice::from_ref(word), self)?, " "))
    }

    fn show(&mut self, value: Value) -> Traced {
        if value.sources.is_empty() { Ok(()) } else { self.record_alone(Effect::Show(value)) }
    }

    /// Lets the shell itself act on files, as a step without words, and gives the output.
    pub(super) fn as_shell(&mut self, act: impl Fn(&mut Run)) -> Traced<Value> {
        let step = self.step(&[])?;
        Ok(self.capture(|tracer| tracer.perform(step, "", &[], &act))?.1)
    }
}
