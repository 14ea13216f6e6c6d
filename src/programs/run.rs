//! One run of a program: what it is given, and the methods by which its entry says what it would do.

use std::path::{Path, PathBuf};

use super::{Hosts, Language};
use crate::plumbing::Names;
use crate::vocabulary::{
    Change, Effect, GitChange, Hazard, Origin, Pick, Place, Recipe, Script, Source, Target, Value,
};
use crate::workspace::{Known, Presence, Workspace};

/// What a program can learn of the point in the call at which it runs.
pub trait World {
    /// The files that an argument names, from the folder that the shell is in.
    fn target(&self, argument: &Value) -> Target;
    /// A path with forward slashes, however the shell spells it.
    fn respelled(&self, path: &Value) -> Value;
    fn path_style(&self) -> PathStyle;
    fn place(&self) -> &Place;
    fn workspace(&self) -> &Workspace<'_>;
    /// A variable that the call itself has set, and that programs get.
    fn variable(&self, name: &str) -> Option<Value>;
    /// All such variables, with their names.
    fn variables(&self) -> Vec<(String, Value)>;
    /// The container, machine or environment file that puts the program in production, if one is named for that.
    fn production(&self) -> Option<String>;
    /// A variable as a program would get it, or nothing if it is not set. Its value is not to be shown.
    fn environment(&self, name: &str) -> Option<Value>;
    /// A variable that the call has not set. Only a few, such as `HOME`, are known.
    fn inherited(&self, name: &str) -> Value;
    fn in_virtualenv(&self) -> bool;
    fn presence(&self, target: &Target) -> Presence;
    /// What reading a file would give. The disk is not read: for a file that the call has not written, this is a
    /// hole that names the file as its source.
    fn contents(&self, target: &Target) -> Value;
    fn text_on_disk(&self, target: &Target) -> Option<String>;
    /// The text of a script, given what reading its file would give. Nothing if it is too large or not known.
    fn script_text(&self, contents: &Value) -> Option<String>;
    /// Whether the call can afford this much more work on its task files.
    fn may_work(&self, work: usize) -> bool;
    /// The root of the git checkout that holds a folder.
    fn checkout(&self, folder: &Target) -> Option<String>;
    /// The branch that is sure to be checked out in a folder, if anything takes the output.
    fn branch(&self, folder: &Target) -> Option<String>;
    /// What a git alias stands for in a folder.
    fn git_alias(&self, folder: &Target, name: &str) -> Known<Option<String>>;
    /// Whether a command of the same pipeline reads a file, as in `sort a | tee a`.
    fn is_being_read(&self, file: &Target) -> bool;
    /// The files that a glob matches, if that can be known.
    fn matches(&self, glob: &Target) -> Option<Vec<Target>>;
    /// The files that a glob matches, as far as they can be found, with those that the call has written.
    fn find(&self, glob: &Target) -> Vec<PathBuf>;
    /// The files that a glob matches among those that the call has written.
    fn written(&self, glob: &Target) -> Vec<PathBuf>;
    fn is_temp(&self, target: &Target) -> bool;
    /// Whether the call is being read as zsh. Ask only where the two shells differ.
    fn is_zsh(&self) -> bool;
    /// A number that no other command of the call gets.
    fn fresh_number(&self) -> usize;
    fn hosts(&self) -> Hosts;
}

/// How a shell spells paths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PathStyle {
    /// As bash does, which on Windows is Git Bash.
    #[default]
    Posix,
    /// As PowerShell and cmd do.
    Windows,
    /// As a Linux inside Windows does. Only what is below `/mnt` is on this disk.
    Wsl,
}

/// A program's name, arguments and input, and what its entry has said so far that it would do.
#[derive(Clone)]
pub struct Run<'a> {
    pub name: &'a str,
    pub args: &'a [Value],
    pub input: &'a Value,
    pub world: &'a dyn World,
    /// The program was started by a path outside the system's folders, such as `.venv/bin/pip`.
    pub by_path: bool,
    /// The folder that an option such as `-C` sends the program to.
    pub folder: Option<Value>,
    /// The program may have only some of its effects, so none of them proves anything to a later command.
    pub is_ambiguous: bool,
    pub effects: Vec<Effect>,
    pub nested: Vec<Nested>,
    pub recipe_commands: Vec<RecipeCommand>,
    pub output: Value,
    /// Whether the program succeeds, if that is sure, as it is for `true`.
    pub succeeds: Option<bool>,
    /// The command as people name it in a rule, where that differs from how it was written.
    pub plain_words: Vec<String>,
}

/// Code that a program would run, and the place, folder and variables that it would give that code.
#[derive(Clone, PartialEq)]
pub struct Nested {
    pub code: Code,
    pub place: Option<Place>,
    pub folder: Option<Value>,
    pub variables: Vec<(String, Value)>,
    /// The code also gets variables that the call does not name, as from an environment file.
    pub loads_variables: bool,
    /// The shell is started with `-u`.
    pub exits_on_unset: bool,
    pub input: Option<Value>,
    /// The container, machine or environment file that puts the code in production, if one is named for that.
    pub production: Option<String>,
}

#[derive(Clone, PartialEq)]
pub enum Code {
    Command(Vec<Value>),
    /// `args` begins with `$0`.
    Script {
        language: Language,
        source: Value,
        args: Vec<Value>,
    },
    /// Shell code that the program looks up by a name, and to which it appends `args`.
    Task {
        text: String,
        script: Option<Script>,
        args: Vec<Value>,
    },
}

/// One command from a Makefile or a justfile, with its variables filled in.
#[derive(Clone, PartialEq)]
pub struct RecipeCommand {
    pub text: String,
    pub language: Language,
    pub recipe: Recipe,
    pub folder: PathBuf,
    pub variables: Vec<(String, Value)>,
    /// The command also gets variables that are not known, as from `include .env`.
    pub loads_variables: bool,
    /// Its shell is started with `-u`.
    pub exits_on_unset: bool,
    /// `$1` and so on.
    pub args: Vec<Value>,
    /// The values from the command line that went into it, such as `notes` in `make clean OUT=notes`.
    pub callers_arguments: Vec<String>,
    /// The command is sure to run, and the commands after it run only if it succeeds.
    pub must_succeed: bool,
}

impl RecipeCommand {
    pub fn new(text: &str, recipe: Recipe, folder: &Path) -> Self {
        Self {
            text: text.into(),
            language: Language::Shell,
            recipe,
            folder: folder.into(),
            variables: Vec::new(),
            loads_variables: false,
            exits_on_unset: false,
            args: Vec::new(),
            callers_arguments: Vec::new(),
            must_succeed: false,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Transfer {
    pub moves: bool,
    pub into_folder: bool,
    /// A file that is in the way is kept, or backed up.
    pub keeps_existing: bool,
}

/// Bash opens a connection for these.
const SOCKETS: Names = Names("/dev/tcp/* /dev/udp/*");
const HARMLESS_DEVICES: Names =
    Names("/dev/null /dev/zero /dev/tty /dev/stdout /dev/stderr /dev/fd/* /dev/pts/* /proc/self/fd/*");

impl<'a> Run<'a> {
    pub fn new(name: &'a str, args: &'a [Value], input: &'a Value, world: &'a dyn World) -> Self {
        Self {
            name,
            args,
            input,
            world,
            by_path: false,
            folder: None,
            is_ambiguous: false,
            effects: Vec::new(),
            nested: Vec::new(),
            recipe_commands: Vec::new(),
            output: Value::unknown(),
            succeeds: None,
            plain_words: Vec::new(),
        }
    }

    /// Notes that the arguments before these words are the program's own options, so that a rule for `git push`
    /// matches `git -C x push`.
    pub fn note_subcommand(&mut self, words: &[Value]) {
        if (1..self.args.len()).contains(&words.len()) {
            let words = words.iter().map(|word| word.text.as_str());
            self.plain_words = [self.name].into_iter().chain(words).map(Into::into).collect();
        }
    }

    pub fn target(&self, argument: &Value) -> Target {
        self.world.target(&self.path(argument))
    }

    /// A path as the shell would name it, from the folder that the program was started in.
    pub fn path(&self, path: &Value) -> Value {
        match self.folder.as_ref().filter(|_| !self.world.respelled(path).is_absolute()) {
            Some(folder) => Value::joined([folder, path], "/"),
            None => path.clone(),
        }
    }

    pub fn here(&self) -> Target {
        self.target(&".".into())
    }

    /// The files that an argument names, which may be what a search printed.
    pub fn targets(&self, argument: &Value) -> Vec<Target> {
        let names =
            |source: &Source| if let Source::Names(names) = source { Some(names.clone()) } else { None };
        let found: Vec<Target> = argument.sources.iter().filter_map(names).collect();
        if argument.is_opaque() && !found.is_empty() { found } else { vec![self.target(argument)] }
    }

    pub fn is_folder(&self, argument: &Value) -> bool {
        Names(". .. */ */. */..").has(&self.world.respelled(argument).text)
            || self.world.presence(&self.target(argument)) == Presence::Folder
    }

    /// Says that the program may have any side effect.
    pub fn unknown(&mut self) {
        if !self.effects.contains(&Effect::Unknown) {
            self.effects.push(Effect::Unknown);
        }
    }

    /// The same, unless it is `proved` to have none beyond those that are stated.
    pub fn unknown_unless(&mut self, proved: bool) {
        if !proved {
            self.unknown();
        }
    }

    /// States a hazard. Inside a container, installing, `sudo` and killing processes do no harm to this machine.
    pub fn hazard(&mut self, hazard: Hazard, what: impl Into<String>) {
        let is_contained = matches!(self.world.place(), Place::Container | Place::Throwaway(_));
        match hazard {
            Hazard::Install | Hazard::Privilege | Hazard::KillByName | Hazard::DestroySystem
                if is_contained =>
            {
                self.unknown()
            }
            _ => self.effects.push(Effect::Hazard(hazard, what.into())),
        }
    }

    /// Opens a file, standard input or a `<(…)`, and gives what is in it.
    pub fn read(&mut self, argument: &Value) -> Value {
        match (argument.text.as_str(), argument.sources.as_slice()) {
            ("-" | "/dev/stdin" | "/dev/fd/0", _) => self.input.clone(),
            ("/dev/null", _) => Value::default(),
            (_, [Source::Pipe(contents)]) => Value::clone(contents),
            (path, _) if Names("/proc/*/environ").has(path) => Value::of(Source::Environment),
            (path, _) if SOCKETS.has(path) => Value::of(Source::Download),
            _ => {
                let targets = self.targets(argument);
                let contents: Vec<Value> = targets.iter().map(|target| self.world.contents(target)).collect();
                self.effects.extend(targets.into_iter().map(Effect::Read));
                Value::joined(&contents, "")
            }
        }
    }

    /// Takes a file from a commit, and gives what may be in it. Its name says as much as that of the file on the disk.
    pub fn read_committed(&mut self, path: &Value) -> Value {
        let targets = self.targets(path);
        let mut contents = Value::unknown();
        contents.add_sources(&Vec::from_iter(targets.iter().cloned().map(Source::Excerpt)));
        self.effects.extend(targets.into_iter().map(Effect::ReadCommitted));
        contents
    }

    /// The files one after the other, or the input if there are none.
    pub fn read_all(&mut self, files: &[Value]) -> Value {
        if files.is_empty() {
            return self.input.clone();
        }
        files.iter().fold(Value::default(), |mut all, file| {
            all.push(&self.read(file));
            all
        })
    }

    pub fn show_file(&mut self, file: &Value) {
        let contents = self.read(file);
        self.output.push(&contents);
    }

    /// A value's text, fetched from the disk if it is the contents of files.
    pub fn text(&self, value: &Value) -> String {
        let on_disk = |source: &Source| match source {
            Source::File(file) | Source::Excerpt(file) => self.world.text_on_disk(file),
            _ => None,
        };
        let files: Vec<String> =
            value.sources.iter().filter(|_| value.is_opaque()).take(32).filter_map(on_disk).collect();
        if files.is_empty() { value.text.clone() } else { files.join("\n") }
    }

    pub fn write(&mut self, file: &Value, change: Change) {
        match (file.text.as_str(), &change) {
            (path, Change::Replace(value) | Change::Append(value)) if SOCKETS.has(path) => self.send(value),
            (path, Change::Rewrite) if SOCKETS.has(path) => self.send(&Value::unknown()),
            (path, Change::Rewrite) if HARMLESS_DEVICES.has(path) => {}
            (path, Change::Replace(value) | Change::Append(value)) if HARMLESS_DEVICES.has(path) => {
                if Names("/dev/stdout /dev/fd/1").has(path) {
                    self.output.push(value);
                } else if path != "/dev/null" {
                    self.effects.push(Effect::Show(value.clone()));
                }
            }
            _ => {
                let writes =
                    self.targets(file).into_iter().map(|target| Effect::Write(target, change.clone()));
                self.effects.extend(writes);
            }
        }
    }

    /// Writes to a file that is opened before the pipeline has read anything, so that `sort a > a` empties `a`
    /// first.
    pub fn stream(&mut self, file: &Value, change: Change) {
        let target = self.target(file);
        let is_read =
            || self.world.is_being_read(&target) || self.effects.contains(&Effect::Read(target.clone()));
        if matches!(change, Change::Replace(_)) && target.is_known() && is_read() {
            self.write(file, Change::EmptyUnread);
        }
        self.write(file, change);
    }

    /// Writes a file with contents that are not known.
    pub fn replace(&mut self, file: &Value) {
        self.write(file, Change::Replace(Value::unknown()));
    }

    /// Changes a file in place, to something that is not known.
    pub fn edit(&mut self, file: &Value) {
        self.write(file, Change::Rewrite);
    }

    /// Keeps a copy of a file under its name with a suffix.
    pub fn back_up(&mut self, file: &Value, suffix: &Value) {
        let copy = self.target(&Value::joined([file, suffix], ""));
        self.transfer(file, &copy, Transfer::default());
        // Sed and Perl put the file's name in place of a star, as in `-i'old/*'`.
        self.unknown_unless(!suffix.text.contains('*'));
    }

    pub fn git(&mut self, change: GitChange) {
        self.effects.push(Effect::Git { folder: self.here(), change });
    }

    pub fn delete(&mut self, argument: &Value, recursive: bool) {
        if !argument.text.is_empty() {
            let effect = if recursive { Effect::DeleteTree } else { Effect::Delete };
            self.effects.extend(self.targets(argument).into_iter().map(effect));
        }
    }

    /// Copies or moves files to `to`, or into it.
    pub fn transfer(&mut self, source: &Value, to: &Target, how: Transfer) {
        for from in self.targets(source) {
            let destination = |file: &Target| if how.into_folder { file.inside(to) } else { to.clone() };
            for file in self.world.matches(&from).unwrap_or_else(|| vec![from.clone()]) {
                let contents = self.world.contents(&file);
                let change =
                    if how.keeps_existing { Change::Create(contents) } else { Change::Replace(contents) };
                self.effects.push(Effect::Write(destination(&file), change));
            }
            self.effects.push(Effect::Read(from.clone()));
            let is_bulk = matches!(from.pick, Pick::Glob(_)) || self.world.presence(&from) != Presence::File;
            let folder = if from.pick == Pick::Itself { destination(&from) } else { to.clone() };
            let to = destination(&from);
            if is_bulk && !how.keeps_existing && self.world.presence(&folder) == Presence::Folder {
                self.effects.push(Effect::Fill(folder, Origin::Files(from.clone())));
            }
            self.is_ambiguous |=
                how.keeps_existing && matches!(self.world.presence(&to), Presence::File | Presence::Folder);
            self.effects.push(if how.moves { Effect::Move { from, to } } else { Effect::Copy { from, to } });
        }
    }

    /// Puts all that is in one folder into another that exists, hidden files included.
    pub fn merge_folder(&mut self, source: &Value, into: &Target) {
        let from = self.target(source);
        if from.pick == Pick::Itself && self.world.presence(into) == Presence::Folder {
            self.effects.push(Effect::Write(into.clone(), Change::Touch));
            self.effects.push(Effect::Fill(into.clone(), Origin::Files(from)));
        }
    }

    pub fn send(&mut self, value: &Value) {
        self.effects.push(Effect::Send(value.clone()));
    }

    /// Says that other people would get to read a text.
    pub fn publish(&mut self, text: Value) {
        if text != Value::default() {
            self.effects.push(Effect::Publish(text));
        }
    }

    /// Says which patch the program's edits come from.
    pub fn apply_patch(&mut self, patch: Value) {
        if patch != Value::default() {
            self.effects.push(Effect::Patch { folder: self.here(), patch });
        }
    }

    pub fn send_file(&mut self, file: &Value) {
        let contents = self.read(file);
        self.send(&contents);
    }

    fn nest(&mut self, code: Code) -> &mut Nested {
        if self.nested.is_empty() && self.output == Value::unknown() {
            self.output = Value::default();
        }
        self.nested.push_mut(Nested {
            code,
            place: None,
            folder: self.folder.clone(),
            variables: Vec::new(),
            loads_variables: false,
            exits_on_unset: false,
            input: None,
            production: None,
        })
    }

    /// Runs another command.
    pub fn runs(&mut self, command: &[Value]) -> &mut Nested {
        self.nest(Code::Command(command.to_vec()))
    }

    pub fn runs_as(&mut self, program: &str, args: &[Value]) -> &mut Nested {
        self.runs(&[&[program.into()], args].concat())
    }

    pub fn interprets(&mut self, language: Language, source: Value, args: &[Value]) -> &mut Nested {
        self.nest(Code::Script { language, source, args: args.to_vec() })
    }

    pub fn runs_shell(&mut self, code: Value) -> &mut Nested {
        self.interprets(Language::Shell, code, &[])
    }

    /// Runs stored shell code, such as a script in `package.json` or a git alias.
    pub fn runs_task(&mut self, text: String, script: Option<Script>, args: &[Value]) -> &mut Nested {
        self.nest(Code::Task { text, script, args: args.to_vec() })
    }

    /// Runs a file by its path: a script, or a program that need not be what its name says.
    pub fn executes(&mut self, file: &Value) {
        self.unknown();
        self.by_path = true;
        let source = self.world.contents(&self.target(file));
        self.interprets(
            Language::of_file(&file.text),
            source,
            &[std::slice::from_ref(file), self.args].concat(),
        );
        self.output = Value::unknown();
    }

    /// Marks the output of `tool init`, `tool env` and the like as meant for `eval`.
    pub fn note_shell_setup(&mut self) {
        const WORDS: Names = Names(
            "init env vars shellenv hook shell.*hook activate completion* *-completion --*completion* \
            *-env export export-credentials shell-init shell-setup --bash --zsh --sh",
        );
        let always =
            Names("ssh-agent dircolors lesspipe* keychain path_helper thefuck register-python-argcomplete")
                .has(self.name);
        if always || self.args.iter().take(3).any(|arg| WORDS.has(&arg.text)) {
            self.output.add_sources(&[Source::ShellSetup]);
        }
    }
}
