//! Inline Python, JavaScript and their kin: a recogniser of code that plainly deletes, overwrites, reads
//! or shells out. It is no interpreter, so what it cannot prove to only read has an unknown effect too.

mod proof;
mod tokens;
mod values;

use std::collections::BTreeMap;

use super::{Language, Run, Transfer, sql};
use crate::effect::{Change, Effect, Extent, Store};
use crate::text::among;
use crate::value::{Source, Value};
use tokens::{Token, arguments, receiver, until};
use values::Values;

const PRINTS: &str = "print pprint log error dir table puts say echo printf write stdout";
const SENDS: &str = "post put patch request Request urlopen fetch send sendall";

struct Reader<'r, 'a> {
    run: &'r mut Run<'a>,
    language: Language,
    values: Values<'a>,
    /// For each variable, the files and downloads that went into it.
    origins: BTreeMap<String, Value>,
    /// The same for the current statement.
    handled: Value,
    database: Option<Store>,
}

pub fn read_code(run: &mut Run, language: Language, code: &str) {
    let tokens = tokens::split(code, language, 0);
    let values = Values { world: run.world, variables: BTreeMap::new() };
    let mut reader =
        Reader { run, language, values, origins: BTreeMap::new(), handled: Value::unknown(), database: None };
    tokens.split(|token| token.is(";")).for_each(|statement| reader.statement(statement));
    let proved = run.nested.is_empty()
        && run.effects.iter().all(Effect::only_reads)
        && proof::only_reads(&tokens, language);
    run.unknown_unless(proved);
}

impl Reader<'_, '_> {
    fn statement(&mut self, tokens: &[Token]) {
        self.handled = Value::unknown();
        let mut bound = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            let after = &tokens[at + 1..];
            let binding = match (&tokens[..at], after) {
                ([.., Token::Name("for")], [Token::Name("in"), rest @ ..])
                | (_, [Token::Name("of"), rest @ ..]) => Some(until(rest, ":")),
                (
                    [] | [.., Token::Name("const" | "let" | "var" | "my") | Token::Sign(':')],
                    [Token::Sign('='), rest @ ..],
                ) => Some(rest),
                ([before @ .., Token::Name("as")], _) => Some(receiver(before)),
                _ => None,
            };
            if let Some(expression) = binding {
                let values = self.values.of(expression);
                self.values.variables.insert(token.name().into(), values);
                bound.push(token.name());
            }
        }
        for (at, token) in tokens.iter().enumerate().rev().filter(|(_, token)| !token.name().is_empty()) {
            let name = token.name();
            self.note(name);
            let (before, after) = (&tokens[..at], &tokens[at + 1..]);
            let owner = before.strip_suffix(&[Token::Sign('.')]).map_or(&[][..], receiver);
            match after {
                [Token::Sign('('), inside @ ..] => self.call(name, owner, &arguments(inside)),
                [Token::Text(_) | Token::Name(_), ..] if self.language == Language::Other => {
                    self.call(name, owner, &arguments(after))
                }
                _ => {}
            }
        }
        // What comes back from a library that was handed a file's contents is not those contents.
        if proof::only_reads(tokens, self.language) || self.handled.sources.contains(&Source::Download) {
            self.origins.extend(bound.into_iter().map(|name| (name.into(), self.handled.clone())));
        }
    }

    fn note(&mut self, name: &str) {
        match self.origins.get(name) {
            Some(origin) => self.handled.add_sources(&origin.sources),
            None if name == "stdin" => self.handled.add_sources(&Value::mixed([self.run.input]).sources),
            None => {}
        }
    }

    fn call(&mut self, name: &str, owner: &[Token], args: &[&[Token]]) {
        let module = owner.last().map_or("", Token::name);
        let first = args.first().copied().unwrap_or_default();
        // A path object is its own first argument.
        let is_method = self.language == Language::Python
            && !owner.is_empty()
            && !among(module, "os io shutil codecs gzip");
        let (path, rest) = if is_method { (owner, args) } else { (first, args.get(1..).unwrap_or_default()) };
        let mentions = |word| args.iter().flat_map(|arg| arg.iter()).any(|token| token.name() == word);
        let is_file_module = among(module, "os shutil fs fse Deno Bun File FileUtils promises")
            || owner.contains(&Token::Text("fs".into()));
        let written = self.handled.clone();
        match name {
            "rmtree" | "remove_tree" | "rm_rf" | "rm_r" | "rimraf" | "rimrafSync" | "removeSync"
            | "emptyDirSync" => {
                self.each(first, |run, path| run.delete(path, true));
            }
            "rmSync" | "rmdirSync" | "unlink" | "unlinkSync" | "rm_f" => {
                self.each(path, |run, path| run.delete(path, mentions("recursive")))
            }
            "rm" | "rmdir" | "remove" | "delete" if is_file_module => {
                self.each(first, |run, path| run.delete(path, mentions("recursive")))
            }
            "open" | "openSync" | "fopen" => {
                let is_mode = |arg: &&&[Token]| !matches!(arg, [Token::Name(key), Token::Sign('='), ..] if *key != "mode");
                let mode = rest.iter().find(is_mode).map(|mode| {
                    self.values
                        .one(mode.strip_prefix(&[Token::Name("mode"), Token::Sign('=')]).unwrap_or(mode))
                });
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
                self.each(path, |run, path| run.write(path, Change::Replace(content.clone())));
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
            "run" | "call" if among(module, "subprocess sp") => self.command(args),
            "exec" | "spawn" | "execFile"
                if self.language == Language::Other
                    || among(module, "cp child_process")
                    || owner.contains(&Token::Text("child_process".into())) =>
            {
                self.command(args)
            }
            "exec" | "eval"
                if owner.is_empty()
                    && written.sources.iter().any(|it| matches!(it, Source::Download | Source::Decoded)) =>
            {
                self.run.interprets(self.language, written, &[]);
            }
            "b64decode" | "atob" => self.handled.add_sources(&[Source::Decoded]),
            "connect" | "Database" | "DatabaseSync" if module.starts_with("sqlite") || name != "connect" => {
                self.database = Some(Store::File(self.run.target(&self.values.one(first))));
            }
            "execute" | "executescript" | "query" | "exec" | "$executeRawUnsafe" if !owner.is_empty() => {
                let text = self.values.one(first.strip_prefix(&[Token::Name("text")]).unwrap_or(first));
                sql::describe(self.run, &text.text, self.database.clone().unwrap_or(Store::Server));
            }
            _ if among(name, SENDS) || (name == "get" && among(module, "requests httpx")) => {
                let is_header =
                    |arg: &&&[Token]| arg.first().is_some_and(|key| among(key.name(), "headers auth"));
                let mut sent = Value::unknown();
                for token in args.iter().filter(|arg| !is_header(arg)).flat_map(|arg| arg.iter()) {
                    let reads =
                        among(token.name(), "open read_text read_bytes readFileSync").then_some(&written);
                    sent.add_sources(reads.or(self.origins.get(token.name())).map_or(&[], |it| &it.sources));
                }
                self.run.send(&sent);
                self.handled = Value::of(Source::Download);
            }
            _ if among(name, PRINTS) && (name != "write" || among(module, "stdout stderr")) => {
                for token in args.iter().flat_map(|arg| arg.iter()) {
                    if let Token::Text(text) = token {
                        text.split(|next: char| !next.is_alphanumeric() && next != '_')
                            .filter(|_| text.contains(tokens::SPLICE))
                            .for_each(|name| self.note(name));
                    }
                }
                let shown: Vec<Value> =
                    args.iter().map(|arg| self.values.one(arg)).chain([self.handled.clone()]).collect();
                self.run.output.add_sources(&Value::mixed(&shown).sources);
            }
            _ => {}
        }
    }

    fn each(&mut self, path: &[Token], act: impl Fn(&mut Run, &Value)) {
        self.values.of(path).iter().for_each(|path| act(self.run, path));
    }

    fn open(&mut self, path: &[Token], mode: &str) {
        for path in self.values.of(path) {
            match mode.trim_matches(['b', 't', 'U']) {
                "r" => {
                    let contents = Value::mixed([&self.run.read(&path)]);
                    self.handled.add_sources(&contents.sources);
                }
                "w" | "w+" => self.run.write(&path, Change::Replace(self.handled.clone())),
                "a" | "a+" | "x" => self.run.write(&path, Change::Append(self.handled.clone())),
                _ => self.run.edit(&path),
            }
        }
    }

    fn transfer(&mut self, from: &[Token], to: Option<&&[Token]>, moves: bool) {
        let to = to.map_or_else(Value::unknown, |to| self.values.one(to));
        let how = Transfer { moves, into_folder: self.run.is_folder(&to), keeps_existing: false };
        self.each(from, |run, from| run.transfer(from, &run.target(&to), how));
    }

    /// A command line, a list of words, or a program and then such a list.
    fn command(&mut self, args: &[&[Token]]) {
        let list = |arg: &[Token]| {
            arg.strip_prefix(&[Token::Sign('[')])
                .map(|inside| arguments(inside).iter().map(|word| self.values.one(word)).collect::<Vec<_>>())
        };
        let first = args.first().copied().unwrap_or_default();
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
        let folder = folder.map(|folder| self.values.one(folder));
        // A command that the code puts together in ways not followed here is no more than an unknown effect.
        let is_plain = |command: &&Value| !command.text.trim_start().starts_with(crate::value::HOLE);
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

/// The mongo shell's JavaScript.
pub fn read_mongo(run: &mut Run, code: &str, store: &Store) {
    const READS: &str = "find findOne count countDocuments estimatedDocumentCount distinct limit skip sort toArray pretty \
        forEach print printjson stats getCollection getCollectionNames getSiblingDB getIndexes explain ObjectId ISODate";
    let tokens = tokens::split(code, Language::JavaScript, 0);
    for at in 0..tokens.len() {
        let [Token::Name(name), Token::Sign('('), inside @ ..] = &tokens[at..] else { continue };
        let takes_all = matches!(inside, [Token::Sign(')'), ..] | [Token::Sign('{'), Token::Sign('}'), ..]);
        let (what, extent) = match *name {
            "dropDatabase" => ("drop a database", Extent::Whole),
            "drop" => ("drop a collection", Extent::Whole),
            "deleteMany" | "remove" if takes_all => ("delete every document of a collection", Extent::Whole),
            "deleteMany" | "remove" => ("delete documents", Extent::Rows),
            "updateMany" if takes_all => ("overwrite every document of a collection", Extent::Column),
            _ => {
                run.unknown_unless(among(name, READS));
                continue;
            }
        };
        run.effects.push(Effect::Data { what: what.into(), extent, store: store.clone() });
    }
}
