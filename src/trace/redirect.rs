//! Redirections: where a command's input comes from and where its output goes.

use super::scope::Scope;
use super::{Traced, Tracer};
use crate::programs::Run;
use crate::shell::expand;
use crate::shell::syntax::{Command, CommandKind, Descriptor, Redirect, RedirectKind, Word};
use crate::vocabulary::{Change, Effect, Value};

struct OpenFile {
    name: Value,
    /// Turns what is written into a change: `Change::Replace` for `>`, and `Change::Append` for `>>`.
    writing: fn(Value) -> Change,
}

/// The files that a command's redirections open for writing.
#[derive(Default)]
struct OpenFiles {
    /// Those for standard output. In `a > b > c`, only `c` gets it, and `b` is merely emptied.
    outputs: Vec<OpenFile>,
    others: Vec<OpenFile>,
}

impl Tracer<'_> {
    /// Follows a command with its redirections.
    pub(super) fn redirected(&mut self, command: &Command) -> Traced<Scope> {
        if command.redirects.is_empty() {
            return self.kind(&command.kind);
        }
        let outer_input = self.input.clone();
        self.charge(outer_input.weight())?;
        let OpenFiles { mut outputs, others } = self.open_files(&command.redirects)?;
        let before = self.scope.clone();
        let first_step = self.steps.len();
        // Opening a file can fail, whatever the command would have done.
        let may_fail = matches!(command.kind, CommandKind::Simple { .. })
            && outputs.iter().chain(&others).any(|file| !file.name.text.starts_with("/dev/"));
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

        // The files were opened in the folder that the command started in, as in `cd a > log`.
        let mut after = std::mem::replace(&mut self.scope, before);
        self.scope.depends_on = after.depends_on;
        let receiver = outputs.pop();
        if let Some(file) = receiver.as_ref().filter(|_| may_fail) {
            self.note_if_read_by(first_step, &file.name);
        }
        for file in outputs.iter().chain(&others) {
            self.write_to(file, Value::unknown())?;
        }
        if let Some(file) = receiver {
            self.write_to(&file, output)?;
        }
        after.depends_on = self.scope.depends_on;
        self.scope = after;
        Ok(failed)
    }

    /// Sets the command's input, and gives the files that are opened for writing.
    fn open_files(&mut self, redirects: &[Redirect]) -> Traced<OpenFiles> {
        let mut open = OpenFiles::default();
        for Redirect { descriptor, kind } in redirects {
            let is_output = descriptor.is_none_or(|it| it == Descriptor::Number(1));
            let files = if is_output { &mut open.outputs } else { &mut open.others };
            match kind {
                RedirectKind::Write(word) => {
                    files.push(OpenFile { name: self.file_name(word)?, writing: Change::Replace })
                }
                RedirectKind::Append(word) => {
                    files.push(OpenFile { name: self.file_name(word)?, writing: Change::Append })
                }
                RedirectKind::Duplicate(word) => {
                    let name = self.file_name(word)?;
                    let is_descriptor =
                        name.text.trim_end_matches('-').bytes().all(|byte| byte.is_ascii_digit());
                    let name = if is_descriptor { "/dev/stderr".into() } else { name };
                    files.push(OpenFile { name, writing: Change::Replace });
                }
                RedirectKind::Close => {}
                RedirectKind::Read(word) | RedirectKind::Update(word) => {
                    let name = self.file_name(word)?;
                    self.input = self.as_shell(|run| run.output = run.read(&name))?;
                    if matches!(kind, RedirectKind::Update(_)) {
                        open.others.push(OpenFile { name, writing: |_| Change::Rewrite });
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
        Ok(open)
    }

    /// A program that is not known is taken to read the file that is its last argument, as in `format a > a`.
    fn note_if_read_by(&mut self, step: usize, file: &Value) {
        let Some(step) = self.steps.get(step) else { return };
        if file.is_known() && step.effects.contains(&Effect::Unknown) && step.words.last() == Some(&file.text)
        {
            self.reads.push(file.target(&self.scope.folder().text, &self.frame.place));
        }
    }

    fn write_to(&mut self, file: &OpenFile, written: Value) -> Traced {
        match file.name.text.as_str() {
            "/dev/null" => Ok(()),
            "/dev/stderr" | "/dev/stdout" | "/dev/tty" | "/dev/fd/1" | "/dev/fd/2" => self.show(written),
            _ => self.as_shell(|run| run.stream(&file.name, (file.writing)(written.clone()))).map(drop),
        }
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
