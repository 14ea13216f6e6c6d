//! What the plain expressions of inline code come to: strings, paths and variables that hold them.

use std::collections::BTreeMap;

use super::tokens::{SPLICE, Token, arguments, until};
use crate::plumbing::Names;
use crate::programs::{World, names_a_secret, production};
use crate::vocabulary::{HOLE, Source, Value};

/// An expression with more possible values than this is unknown.
const MAX_CHOICES: usize = 16;
const LONGEST_TEXT: usize = 1 << 14;

pub struct Values<'a> {
    pub world: &'a dyn World,
    pub variables: BTreeMap<String, Vec<Value>>,
}

impl Values<'_> {
    /// Every value that an expression may have. A list stands for each of its elements.
    pub fn of(&self, tokens: &[Token]) -> Vec<Value> {
        self.sum(tokens, 8)
    }

    pub fn one(&self, tokens: &[Token]) -> Value {
        match self.of(tokens).as_slice() {
            [only] => only.clone(),
            several => Value::mixed(several),
        }
    }

    /// Works out terms that are joined by `+`, `/` or `%`.
    fn sum(&self, tokens: &[Token], depth: usize) -> Vec<Value> {
        let first = until(tokens, "+/%");
        let mut sum = self.chain(first, depth);
        let mut rest = &tokens[first.len()..];
        while let Some((sign, after)) = rest.split_first() {
            let term = until(after, "+/%");
            sum = match sign {
                Token::Sign('+') => combined(&sum, &self.chain(term, depth), ""),
                Token::Sign('/') => combined(&sum, &self.chain(term, depth), "/"),
                _ => {
                    return sum
                        .iter()
                        .map(|format| format.with_text(&format.text.replace("%s", "\0")))
                        .collect();
                }
            };
            rest = &after[term.len()..];
        }
        sum
    }

    /// Works out one term, such as `Path("a").parent` or `os.environ["A"]`.
    fn chain(&self, tokens: &[Token], depth: usize) -> Vec<Value> {
        let mut current = None::<Vec<Value>>;
        let mut rest = tokens;
        while let Some((token, after)) = rest.split_first() {
            let is_call = !token.name().is_empty() && after.first().is_some_and(|next| next.is("("));
            let opens = usize::from(is_call);
            let inside = if is_call || token.is("([") { until(&after[opens..], "") } else { &[] };
            rest = if is_call || token.is("([") {
                after.get(opens + inside.len() + 1..).unwrap_or_default()
            } else {
                after
            };
            let args: Vec<Vec<Value>> = match depth.checked_sub(1) {
                Some(depth) => arguments(inside).into_iter().map(|arg| self.sum(arg, depth)).collect(),
                None => return vec![Value::unknown()],
            };
            let is_environment = current.as_deref() == Some(&[Value::of(Source::Environment)]);
            let key = args.first().and_then(|choices| choices.first()).map_or("", |key| &key.text);
            current = match token {
                Token::Sign('.') => current,
                // A list that is spread out stands for its elements, as any list does.
                Token::Sign('*') if current.is_none() => None,
                Token::Text(text) => Some(self.spliced(text)),
                Token::Sign('[') | Token::Name("get") if is_environment => Some(self.variable(key)),
                Token::Name(name) if is_environment && !is_call => Some(self.variable(name)),
                Token::Name("getenv") => Some(self.variable(key)),
                Token::Name("environ" | "env" | "ENV") if !self.variables.contains_key(token.name()) => {
                    Some(vec![Value::of(Source::Environment)])
                }
                Token::Sign('(' | '[') if current.is_none() && args.len() <= MAX_CHOICES => {
                    Some(args.concat())
                }
                Token::Name(name) if is_call => self.call(name, current, args),
                // Perl and Ruby need no brackets round the arguments.
                Token::Name(name) if matches!(after, [Token::Text(_), ..]) => {
                    let args = arguments(after).into_iter().map(|arg| self.sum(arg, depth - 1)).collect();
                    rest = &[];
                    self.call(name, current, args)
                }
                Token::Name("parent") => current.map(|paths| combined(&paths, &["..".into()], "/")),
                // A name that is no variable is taken for a module.
                Token::Name(name) if current.is_none() => self.variables.get(*name).cloned(),
                _ => return vec![Value::unknown()],
            };
        }
        current.filter(|values| !values.is_empty()).unwrap_or_else(|| vec![Value::unknown()])
    }

    fn call(&self, name: &str, receiver: Option<Vec<Value>>, args: Vec<Vec<Value>>) -> Option<Vec<Value>> {
        let is_text_join = name == "join" && receiver.is_some();
        let path = || receiver.clone().into_iter().chain(args.clone()).reduce(|a, b| combined(&a, &b, "/"));
        let below = |pattern: &str| path().map(|folders| combined(&folders, &[pattern.into()], "/"));
        let as_glob =
            |paths: Vec<Value>| paths.into_iter().map(|path| Value { is_glob: true, ..path }).collect();
        match name {
            "require" => None,
            _ if !is_text_join
                && Names(
                    "Path PurePath Pathname str String dict list sorted items copy dumps stringify \
                join joinpath resolve absolute abspath realpath normpath normalize",
                )
                .has(name) =>
            {
                path().or(Some(vec![".".into()]))
            }
            "expanduser" | "expand_path" => {
                let home = self.world.inherited("HOME").text;
                let expanded = |path: Value| {
                    path.text
                        .strip_prefix('~')
                        .map_or(path.clone(), |rest| path.with_text(&format!("{home}{rest}")))
                };
                path().map(|paths| paths.into_iter().map(expanded).collect())
            }
            "home" | "homedir" => Some(self.variable("HOME")),
            "cwd" | "getcwd" => Some(vec![".".into()]),
            "dirname" => below(".."),
            "gettempdir" | "tmpdir" => Some(vec!["/tmp".into()]),
            "mkdtemp" | "mkdtempSync" | "mktemp" | "mktmpdir" | "TemporaryDirectory" => {
                Some(vec!["/tmp/tmp.new".into()])
            }
            "glob" | "iglob" | "globSync" => receiver
                .into_iter()
                .chain(args.into_iter().take(1))
                .reduce(|a, b| combined(&a, &b, "/"))
                .map(as_glob),
            "rglob" => Some(as_glob(combined(&receiver?, args.first()?, "/**/"))),
            "split" if receiver.is_some() == args.is_empty() => path(),
            "listdir" | "readdirSync" => Some(as_glob(vec!["*\0".into()])),
            "walk" => Some(as_glob(vec!["\0*".into()])),
            "iterdir" => below("*").map(as_glob),
            _ => Some(vec![Value::unknown()]),
        }
    }

    fn variable(&self, name: &str) -> Vec<Value> {
        let known = || {
            if name == "HOME" || names_a_secret(name) { self.world.inherited(name) } else { Value::unknown() }
        };
        let mut value = self.world.variable(name).unwrap_or_else(known);
        production::note_variable(name, &mut value);
        vec![value]
    }

    fn spliced(&self, text: &str) -> Vec<Value> {
        text.split(SPLICE).enumerate().fold(vec![Value::default()], |sum, (index, part)| {
            match self.variables.get(part) {
                Some(values) if index % 2 == 1 => combined(&sum, values, ""),
                _ if index % 2 == 1 => combined(&sum, &[HOLE.to_string().into()], ""),
                _ => combined(&sum, &[part.into()], ""),
            }
        })
    }
}

/// Every start joined to every end.
fn combined(starts: &[Value], ends: &[Value], separator: &str) -> Vec<Value> {
    if starts.len() * ends.len() > MAX_CHOICES || starts.iter().any(|start| start.text.len() > LONGEST_TEXT) {
        return vec![Value::unknown()];
    }
    starts
        .iter()
        .flat_map(|start| ends.iter().map(move |end| Value::joined([start, end], separator)))
        .collect()
}
