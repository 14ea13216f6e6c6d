//! Follows cmd: a command line after `cmd /c`, or a batch file.

use super::conditions::Brackets;
use super::loops::Jump;
use super::scope::Scope;
use super::{Traced, Tracer};
use crate::plumbing::windows_path::{Root, WindowsPath};
use crate::programs::windows::{cmd_builtin, is_file, matching};
use crate::programs::{Language, PathStyle, Run};
use crate::shell::cmd::{self, Command, Kind, Redirect, Sequence};
use crate::shell::command_line;
use crate::shell::expand::Shell;
use crate::shell::syntax::Connector;
use crate::vocabulary::{Change, Effect, Filter, HOLE, Search, Source, Value};

/// A line that would be longer than this is more than cmd takes.
const LONGEST_LINE: usize = 1 << 16;
/// A loop is followed item by item for up to this many of them.
const MAX_ITEMS: usize = 64;

impl Tracer<'_> {
    pub(super) fn cmd(&mut self, code: &str) -> Traced<Scope> {
        self.charge(code.len())?;
        self.frame.paths = PathStyle::Windows;
        let origins = self.frame.origins.to_vec();
        let mut failed = self.scope.unreached();
        let mut rest = code;
        while !rest.is_empty() {
            let line;
            (line, rest) = cmd::first_line(rest);
            self.join(failed)?;
            let mut filled = self.fill_percents(line)?;
            filled.add_sources(&origins);
            self.frame.text = filled.text.as_str().into();
            self.frame.origins = filled.sources.into();
            failed = self.cmd_sequence(&cmd::parse(&filled.text)?)?;
        }
        Ok(failed)
    }

    /// Fills in `%NAME%`, and in a batch file `%1` and `%~dp0`. That happens before the line runs, so
    /// `set a=b && rd %a%` does not use the new value.
    pub(super) fn fill_percents(&mut self, line: &str) -> Traced<Value> {
        let mut filled = Value::default();
        let mut rest = line;
        while let Some((before, after)) = rest.split_once('%').filter(|_| filled.text.len() < LONGEST_LINE) {
            filled.text.push_str(before);
            let is_name = |name: &&str| {
                !name.is_empty() && !name.starts_with('~') && !name.contains([' ', '"', '\\', '/', '\n'])
            };
            let argument =
                after.strip_prefix('~').map_or(after, |it| it.trim_start_matches(['d', 'p', 'f', 'n', 'x']));
            rest = if self.frame.is_file && after.starts_with('%') {
                filled.text.push('%');
                &after[1..]
            } else if self.frame.is_file
                && argument.starts_with(|next: char| next.is_ascii_digit() || next == '*')
            {
                filled.push(&self.batch_argument(&after[..after.len() - argument.len()], &argument[..1]));
                &argument[1..]
            } else if let Some(name) = after.split_once('%').map(|(name, _)| name).filter(is_name) {
                filled.push(&self.cmd_variable(name));
                &after[name.len() + 1..]
            } else {
                filled.text.push('%');
                after
            };
        }
        filled.text.push_str(rest);
        self.charge(filled.weight())?;
        Ok(Value { is_glob: false, ..filled })
    }

    /// `%1` and its kin. With the modifiers `~dp`, that is the folder of the file that it names.
    fn batch_argument(&mut self, modifiers: &str, position: &str) -> Value {
        match (modifiers, position, &self.frame.script) {
            ("~dp", "0", Some(script)) => {
                format!("{}\\", script.file.parent().unwrap_or(&script.file).display()).into()
            }
            ("~" | "~f", _, _) => Value::joined(&self.variable(position), " "),
            ("", _, _) => command_line::join(&self.variable(position), command_line::wrapped),
            _ => Value::unknown(),
        }
    }

    /// A variable, which may be cut or changed on the way, as in `%DATE:~0,4%`.
    fn cmd_variable(&mut self, name: &str) -> Value {
        let (name, change) = name.split_once(':').map_or((name, None), |(name, change)| (name, Some(change)));
        let value = match name.to_uppercase().as_str() {
            "CD" => self.scope.folder(),
            name => Value::joined(&self.variable(name), " "),
        };
        if change.is_some() { Value::mixed([&value]) } else { value }
    }

    /// Text of the present line as a value, with a loop's variable or a `!NAME!` filled in.
    fn cmd_value(&mut self, text: &str) -> Value {
        let mut value = Value::default();
        let mut rest = text;
        while let Some(at) = rest.find(['%', '!']).filter(|_| value.text.len() < LONGEST_LINE) {
            let before = &rest[..at];
            let sign = &rest[at..=at];
            let after = &rest[at + 1..];
            value.text.push_str(before);
            let modifiers = if after.starts_with('~') {
                after.len() - after.trim_start_matches(|it: char| it == '~' || it.is_ascii_alphabetic()).len()
            } else {
                0
            };
            let is_set = |letter: &char| self.scope.variables.contains_key(&format!("%{letter}"));
            let in_loop =
                after.char_indices().take(modifiers.max(1)).filter(|(_, letter)| is_set(letter)).last();
            let delayed = after
                .split_once('!')
                .map(|(name, _)| name)
                .filter(|name| crate::shell::syntax::is_name(name));
            rest = match (sign, in_loop, delayed) {
                ("%", Some((at, letter)), _) => {
                    let item = Value::joined(&self.variable(&format!("%{letter}")), " ");
                    value.push(&if matches!(&after[..at], "" | "~" | "~f" | "~nx") {
                        item
                    } else {
                        Value::unknown()
                    });
                    &after[at + letter.len_utf8()..]
                }
                ("!", _, Some(name)) => {
                    value.push(&self.cmd_variable(name));
                    &after[name.len() + 1..]
                }
                _ => {
                    value.text.push_str(sign);
                    after
                }
            };
        }
        value.text.push_str(rest);
        if text.contains(HOLE) {
            value.add_sources(&self.frame.origins);
        }
        value
    }

    fn cmd_sequence(&mut self, sequence: &Sequence) -> Traced<Scope> {
        let mut failed = self.scope.unreached();
        for (connector, pipeline) in sequence {
            failed = self.connected(*connector, failed, |tracer| {
                tracer.deeper(|tracer| tracer.cmd_pipeline(pipeline))
            })?;
        }
        Ok(failed)
    }

    /// Follows what comes after `&&`, `||` or no connector, given the scope in which the commands before it `failed`.
    pub(super) fn connected(
        &mut self,
        connector: Option<Connector>,
        failed: Scope,
        follow: impl FnOnce(&mut Self) -> Traced<Scope>,
    ) -> Traced<Scope> {
        match connector {
            None => {
                self.join(failed)?;
                follow(self)
            }
            Some(Connector::And) => {
                let failed_now = follow(self)?;
                self.joined(failed, failed_now)
            }
            Some(Connector::Or) => {
                let succeeded = std::mem::replace(&mut self.scope, failed);
                let failed_now = follow(self)?;
                self.join(succeeded)?;
                Ok(failed_now)
            }
        }
    }

    fn cmd_pipeline(&mut self, pipeline: &[Command]) -> Traced<Scope> {
        let Some((last, earlier)) = pipeline.split_last() else { return Ok(self.scope.clone()) };
        let outer_input = self.input.clone();
        let outer_reads = std::mem::replace(&mut self.pipeline_reads, self.reads.len());
        for command in earlier {
            self.input = self.capture(|tracer| tracer.subshell(|tracer| tracer.cmd_redirected(command)))?.1;
        }
        let failed = self.cmd_redirected(last)?;
        self.input = outer_input;
        self.pipeline_reads = outer_reads;
        Ok(failed)
    }

    fn cmd_redirected(&mut self, command: &Command) -> Traced<Scope> {
        self.charge(4)?;
        self.span = command.span.clone();
        let mut files = Vec::new();
        for redirect in &command.redirects {
            match redirect {
                Redirect::Read(file) => {
                    let file = self.cmd_value(file);
                    self.input = self.as_shell(|run| run.output = run.read(&run.world.respelled(&file)))?;
                }
                Redirect::Write { file, appends, takes_output } => {
                    files.push((self.cmd_value(file), *appends, *takes_output))
                }
            }
        }
        let is_captured = files.iter().any(|(_, _, takes_output)| *takes_output);
        let (failed, output) = if is_captured {
            self.capture(|tracer| tracer.cmd_command(&command.kind))?
        } else {
            (self.cmd_command(&command.kind)?, Value::unknown())
        };
        self.span = command.span.clone();
        for (file, appends, takes_output) in files {
            self.redirect_to(&file, appends, &if takes_output { output.clone() } else { Value::unknown() })?;
        }
        Ok(failed)
    }

    /// Writes what a redirection of cmd or PowerShell takes.
    pub(super) fn redirect_to(&mut self, file: &Value, appends: bool, written: &Value) -> Traced {
        let writing = if appends { Change::Append } else { Change::Replace };
        self.as_shell(|run| run.stream(&run.world.respelled(file), writing(written.clone()))).map(drop)
    }

    fn cmd_command(&mut self, kind: &Kind) -> Traced<Scope> {
        match kind {
            Kind::Simple(text) => return self.cmd_simple(text),
            Kind::Group(inside) => return self.cmd_sequence(inside),
            Kind::If { test, then, otherwise } => {
                let not_taken = self.cmd_test(test);
                let failed = self.cmd_sequence(then)?;
                self.join(failed)?;
                let taken = std::mem::replace(&mut self.scope, not_taken);
                let failed = self.cmd_sequence(otherwise)?;
                self.join(failed)?;
                self.join(taken)?;
            }
            Kind::For { options, variable, set, body } => {
                for item in self.cmd_items(options, set)? {
                    self.assign(&format!("%{variable}"), item)?;
                    let without_round = self.scope.clone();
                    let failed = self.cmd_sequence(body)?;
                    self.join(failed)?;
                    self.join(without_round)?;
                }
            }
            // Any `goto` or `call` may lead here.
            Kind::Label => {
                for (_, scope) in
                    self.flow.jumps.clone().into_iter().filter(|(jump, _)| *jump == Jump::Return).take(8)
                {
                    self.join(scope)?;
                }
                self.scope.is_reached = true;
                self.scope.depends_on = None;
            }
        }
        Ok(self.scope.clone())
    }

    /// Follows the test of an `if`, and gives the scope in which it does not hold.
    fn cmd_test(&mut self, words: &[String]) -> Scope {
        let is_negated = words.first().is_some_and(|first| first == "not");
        let mut not_taken = match &words[usize::from(is_negated)..] {
            [exist, path] if exist.eq_ignore_ascii_case("exist") && !path.contains(['*', '?']) => {
                let path = self.cmd_value(&path.replace('"', ""));
                self.run_test(&["-e".into(), path], Brackets::Single)
            }
            _ => self.scope.clone(),
        };
        if is_negated {
            std::mem::swap(&mut self.scope, &mut not_taken);
        }
        not_taken
    }

    /// What the variable of a `for` goes through.
    fn cmd_items(&mut self, options: &[String], set: &str) -> Traced<Vec<Value>> {
        let has = |option: &str| options.iter().any(|it| it.eq_ignore_ascii_case(option));
        if has("/f") {
            let command =
                set.trim().strip_prefix(['\'', '`']).map(|it| it.trim_end_matches(['\'', '`']).to_owned());
            let code = self.cmd_value(&command.unwrap_or_else(|| format!("type {set}")));
            let step = self.step(&[])?;
            let lines =
                self.capture(|tracer| tracer.subshell(|tracer| tracer.script(step, Language::Cmd, &code)))?.1;
            return Ok(vec![Value { sources: lines.sources, ..Value::unknown() }]);
        }
        let root = options
            .iter()
            .find(|it| !it.starts_with('/') || it.len() > 2)
            .map_or_else(|| ".".into(), |it| self.cmd_value(it));
        let mut items = Vec::new();
        for word in cmd::words(set).iter().take(MAX_ITEMS) {
            let item = self.cmd_value(word);
            if !has("/r") && !item.text.contains(['*', '?']) {
                items.push(item);
                continue;
            }
            let path = item.text.replace('\\', "/");
            let (folder, name) = path
                .rsplit_once('/')
                .map_or((root.clone(), path.as_str()), |(folder, name)| (format!("{folder}/").into(), name));
            // Windows hides `.git`, and `for` passes over what is hidden.
            let hidden = Filter::Name(".git".into());
            let kind = if has("/d") { Filter::Folder } else { is_file() };
            let filter =
                Filter::All(vec![kind, matching(&name.into()), Filter::Not(Box::new(hidden.clone()))]);
            let search = Search {
                depths: 1..=if has("/r") { usize::MAX } else { 1 },
                pruned: hidden,
                ..Search::new(".", filter)
            };
            let found = self
                .scope
                .folders
                .iter()
                .map(|from| Source::Names(self.target(&folder, from).searched(search.clone())));
            items.push(Value { sources: found.collect(), ..Value::unknown() });
        }
        Ok(items)
    }

    fn cmd_simple(&mut self, text: &str) -> Traced<Scope> {
        // The name of one of cmd's own commands ends at a slash or a dot, as in `rd/s` and `cd..`.
        let text = text.trim_start();
        let (name, rest) =
            text.split_at(text.find(|next: char| !next.is_ascii_alphabetic()).unwrap_or(text.len()));
        let is_whole_name = rest.is_empty()
            || rest.starts_with([' ', '\t', '/', '\\', '"', ',', ';', '='])
            || rest.starts_with("..");
        let name = if is_whole_name || name.eq_ignore_ascii_case("echo") {
            name.to_lowercase()
        } else {
            String::new()
        };
        let mut words = vec![Value::from(name.as_str())];
        words.extend(cmd::words(rest).iter().map(|word| self.cmd_value(word)));
        match name.as_str() {
            _ if text.is_empty() => {}
            "call" | "start" => return self.cmd_start(&name, rest),
            "cd" | "chdir" | "pushd" | "popd" => return self.cmd_change_folder(&name, &words),
            "set" => self.cmd_set(rest.trim())?,
            "echo" => {
                let line = self.cmd_value(&format!("{}\n", rest.get(1..).unwrap_or_default()));
                let step = self.step(&words)?;
                self.output(step, line)?;
            }
            "exit" | "goto" => self.jump(Jump::Return),
            _ if let Some(describe) = cmd_builtin(&name) => {
                let failed = self.scope.clone();
                let step = self.step(&words)?;
                self.perform(step, &name, &words[1..], &|run: &mut Run| describe(run))?;
                return Ok(failed);
            }
            _ => {
                let words = Vec::from_iter(command_line::split(text).iter().map(|word| self.cmd_value(word)));
                return match words.as_slice() {
                    [drive] if drive.text.len() == 2 && drive.text.ends_with(':') => {
                        self.change_folder("cd", &words)
                    }
                    _ => self.words(&words, false),
                };
            }
        }
        Ok(self.scope.clone())
    }

    /// `call` and `start` run what follows them. To `start`, a first word in quotes is the window's title.
    fn cmd_start(&mut self, name: &str, rest: &str) -> Traced<Scope> {
        let mut command = rest.trim_start();
        if name == "start" {
            command = command
                .strip_prefix('"')
                .and_then(|it| it.split_once('"'))
                .map_or(command, |(_, after)| after.trim_start());
            while command.starts_with('/') {
                command = command.split_once(' ').map_or("", |(_, after)| after.trim_start());
            }
            self.record_alone(Effect::Unknown)?;
        }
        if command.starts_with(':') {
            Ok(self.scope.clone())
        } else {
            self.deeper(|tracer| tracer.cmd_simple(command))
        }
    }

    fn cmd_change_folder(&mut self, name: &str, words: &[Value]) -> Traced<Scope> {
        self.step(words)?;
        let changes_drive =
            name == "pushd" || words.get(1).is_some_and(|it| it.text.eq_ignore_ascii_case("/d"));
        let path = Value::joined(words[1..].iter().filter(|it| !it.text.eq_ignore_ascii_case("/d")), " ");
        if path.text.is_empty() && name != "popd" {
            return Ok(self.scope.clone());
        }
        let before = self.scope.clone();
        let failed =
            self.change_folder(if name == "chdir" { "cd" } else { name }, &["--".into(), path.clone()])?;
        // Without `/d`, a `cd` to another drive succeeds and leaves the shell where it was.
        let drive = WindowsPath::parse(&path.text).root;
        if !changes_drive
            && matches!(drive, Root::Drive(_))
            && drive != WindowsPath::parse(&before.folder().text).root
        {
            self.join(before)?;
        }
        Ok(failed)
    }

    fn cmd_set(&mut self, text: &str) -> Traced {
        let is_computed = text.starts_with('/');
        let text = if is_computed { text.get(2..).unwrap_or_default().trim_start() } else { text };
        let text = text
            .strip_prefix('"')
            .map_or(text, |inside| inside.rsplit_once('"').map_or(inside, |(it, _)| it));
        if let Some((name, value)) = text.split_once('=') {
            let value = if is_computed { Value::unknown() } else { self.cmd_value(value) };
            return self.set(&name.to_uppercase(), vec![value], true);
        }
        // `set PATH` prints the variables whose names start so.
        let step = self.step(&["set".into(), text.into()])?;
        let shown = if crate::programs::may_select_secrets(text) {
            Value::of(Source::Environment)
        } else {
            Value::unknown()
        };
        self.output(step, shown)
    }
}
