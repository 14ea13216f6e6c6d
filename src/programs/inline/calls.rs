//! The calls that inline code is recognised by, and what each does.

use super::CodeReader;
use super::tokens::{self, Token, arguments, until};
use crate::plumbing::Names;
use crate::programs::{Language, Run, Transfer};
use crate::vocabulary::{Change, Source, Value};

const PRINTS: Names = Names("print pprint log error dir table puts say echo printf write stdout");
const SENDS: Names = Names("post put patch request Request urlopen fetch send sendall");

/// The value of `key=…` among the arguments, or else the one at this position.
fn argument<'t, 'a>(args: &[&'t [Token<'a>]], position: usize, key: &'a str) -> Option<&'t [Token<'a>]> {
    let named = args.iter().find_map(|arg| arg.strip_prefix(&[Token::Name(key), Token::Sign('=')]));
    named.or(args.get(position).copied().filter(|arg| !matches!(arg, [Token::Name(_), Token::Sign('='), ..])))
}

impl CodeReader<'_, '_> {
    pub(super) fn call(&mut self, name: &str, owner: &[Token], args: &[&[Token]]) {
        let written_as = match owner {
            [] => name,
            [.., Token::Text(module), Token::Sign(')')] => {
                module.trim_start_matches("node:").trim_end_matches("/promises")
            }
            [.., last] => last.name(),
        };
        let module = self.modules.get(written_as).map_or(written_as, String::as_str).to_owned();
        let module = module.as_str();
        self.connects(name, module, args);
        let first =
            ["path", "file", "args"].into_iter().find_map(|key| argument(args, 0, key)).unwrap_or_default();
        // What `*list` stands for is not followed.
        self.run.unknown_unless(
            name != "open" || !args.iter().any(|arg| arg.first().is_some_and(|it| it.is("*"))),
        );
        // A path object is its own first argument.
        let is_method = self.language == Language::Python
            && !owner.is_empty()
            && !Names("os io shutil codecs gzip").has(module);
        let (path, rest) = if is_method { (owner, args) } else { (first, args.get(1..).unwrap_or_default()) };
        let mentions = |word| args.iter().flat_map(|arg| arg.iter()).any(|token| token.name() == word);
        let is_file_module = Names("os shutil fs fse Deno Bun File FileUtils promises").has(module);
        let written = self.statement_sources.clone();
        match name {
            "rmtree" | "remove_tree" | "rm_rf" | "rm_r" | "rimraf" | "rimrafSync" | "removeSync"
            | "emptyDirSync" => {
                self.for_each_path(first, |run, path| run.delete(path, true));
            }
            "rmSync" | "rmdirSync" | "unlink" | "unlinkSync" | "rm_f" => {
                self.for_each_path(path, |run, path| run.delete(path, mentions("recursive")))
            }
            "rm" | "rmdir" | "remove" | "delete" if is_file_module => {
                self.for_each_path(first, |run, path| run.delete(path, mentions("recursive")))
            }
            "open" | "openSync" | "fopen" => {
                let mode = argument(args, usize::from(!is_method), "mode").map(|mode| self.values.one(mode));
                self.open(path, mode.as_ref().map_or("r", |mode| &mode.text));
            }
            "read_text" | "read_bytes" | "readTextFile" | "readTextFileSync" | "readFileSync"
            | "readFile" | "createReadStream" | "file_get_contents" => self.open(path, "r"),
            "read" | "readlines" if module == "File" => self.open(first, "r"),
            "dotenv_values" => self.open(&[Token::Text(".env".into())], "r"),
            "write_text" | "write_bytes" | "writeFileSync" | "writeTextFile" | "writeTextFileSync"
            | "writeFile" | "createWriteStream" | "file_put_contents" | "truncateSync" => {
                let mut content =
                    rest.first().map_or_else(Value::unknown, |content| self.values.one(content));
                content.add_sources(&written.sources);
                self.for_each_path(path, |run, path| run.write(path, Change::Replace(content.clone())));
            }
            "write" | "truncate" if is_file_module => self.open(first, "w"),
            "appendFileSync" | "appendFile" => self.open(first, "a"),
            "renameSync" | "copyFileSync" | "cpSync" | "copytree" | "copyfile" | "copy2" => {
                self.transfer(first, args.get(1), name == "renameSync")
            }
            "rename" | "replace" | "move" | "mv" | "copy" | "cp" if is_file_module => {
                self.transfer(first, args.get(1), !name.starts_with('c'))
            }
            "system" | "popen" | "execSync" | "shell_exec" | "getoutput" | "check_output" | "check_call"
            | "Popen" | "spawnSync" | "execFileSync" => self.command(args),
            "run" | "call" if Names("subprocess sp").has(module) => self.command(args),
            "exec" | "spawn" | "execFile"
                if self.language == Language::PerlLike || Names("cp child_process").has(module) =>
            {
                self.command(args)
            }
            "exec" | "eval"
                if owner.is_empty()
                    && written.sources.iter().any(|it| matches!(it, Source::Download | Source::Decoded)) =>
            {
                self.run.interprets(self.language, written, &[]);
            }
            "b64decode" | "atob" => self.statement_sources.add_sources(&[Source::Decoded]),
            "chdir" => self.folder = Some(self.located(self.values.one(first))),
            _ if SENDS.has(name) || (name == "get" && Names("requests httpx").has(module)) => {
                let is_header =
                    |arg: &&&[Token]| arg.first().is_some_and(|key| Names("headers auth").has(key.name()));
                let mut sent = Value::unknown();
                for token in args.iter().filter(|arg| !is_header(arg)).flat_map(|arg| arg.iter()) {
                    let reads =
                        Names("open read_text read_bytes readFileSync").has(token.name()).then_some(&written);
                    sent.add_sources(
                        reads.or(self.variable_sources.get(token.name())).map_or(&[], |it| &it.sources),
                    );
                }
                self.run.send(&sent);
                self.statement_sources = Value::of(Source::Download);
            }
            _ if PRINTS.has(name) && (name != "write" || Names("stdout stderr").has(module)) => {
                for token in args.iter().flat_map(|arg| arg.iter()) {
                    if let Token::Text(text) = token {
                        text.split(|next: char| !next.is_alphanumeric() && next != '_')
                            .filter(|_| text.contains(tokens::SPLICE))
                            .for_each(|name| self.note_name(name));
                    }
                }
                let shown: Vec<Value> = args
                    .iter()
                    .map(|arg| self.values.one(arg))
                    .chain([self.statement_sources.clone()])
                    .collect();
                self.run.output.add_sources(&Value::mixed(&shown).sources);
            }
            _ => {}
        }
    }

    pub(super) fn located(&self, path: Value) -> Value {
        match &self.folder {
            Some(folder) if !path.is_absolute() => Value::joined([folder, &path], "/"),
            _ => path,
        }
    }

    fn paths(&self, expression: &[Token]) -> Vec<Value> {
        self.values.of(expression).into_iter().map(|path| self.located(path)).collect()
    }

    fn for_each_path(&mut self, path: &[Token], act: impl Fn(&mut Run, &Value)) {
        self.paths(path).iter().for_each(|path| act(self.run, path));
    }

    fn open(&mut self, path: &[Token], mode: &str) {
        for path in self.paths(path) {
            match mode.trim_matches(['b', 't', 'U']) {
                "r" => {
                    let contents = Value::mixed([&self.run.read(&path)]);
                    self.statement_sources.add_sources(&contents.sources);
                }
                "w" | "w+" => self.run.write(&path, Change::Replace(self.statement_sources.clone())),
                "a" | "a+" | "x" => self.run.write(&path, Change::Append(self.statement_sources.clone())),
                _ => self.run.edit(&path),
            }
        }
    }

    fn transfer(&mut self, from: &[Token], to: Option<&&[Token]>, moves: bool) {
        let to = to.map_or_else(Value::unknown, |to| self.located(self.values.one(to)));
        let how = Transfer { moves, into_folder: self.run.is_folder(&to), keeps_existing: false };
        self.for_each_path(from, |run, from| run.transfer(from, &run.target(&to), how));
    }

    /// A command line, a list of words, or a program and then such a list.
    fn command(&mut self, args: &[&[Token]]) {
        let list = |arg: &[Token]| {
            arg.strip_prefix(&[Token::Sign('[')])
                .map(|inside| arguments(inside).iter().map(|word| self.values.one(word)).collect::<Vec<_>>())
        };
        let first = argument(args, 0, "args").unwrap_or_default();
        let values = self.values.of(first);
        let is_line = |value: &Value| value.text.contains(' ');
        let words = match (list(first), args.get(1).and_then(|second| list(second))) {
            (Some(words), _) => Some(words),
            (None, Some(rest)) => Some([vec![self.values.one(first)], rest].concat()),
            (None, None) => {
                (values.len() > 1 && !values.first().is_some_and(is_line)).then(|| values.clone())
            }
        };
        let folder = args.iter().find_map(|arg| {
            arg.windows(2)
                .position(|pair| pair[0].name() == "cwd" && pair[1].is("=:"))
                .map(|at| until(&arg[at + 2..], ","))
        });
        let folder = folder.map(|folder| self.located(self.values.one(folder))).or(self.folder.clone());
        // A command that the code puts together in ways not followed here is no more than an unknown effect.
        let is_plain = |command: &&Value| !command.text.trim_start().starts_with(crate::vocabulary::HOLE);
        match words {
            Some(words) if words.first().is_some_and(|program| program.is_known()) => {
                self.run.runs(&words).folder = folder
            }
            Some(_) => {}
            None => values
                .iter()
                .filter(is_plain)
                .for_each(|line| self.run.runs_shell(line.clone()).folder = folder.clone()),
        }
    }
}
