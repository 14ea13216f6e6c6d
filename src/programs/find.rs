//! find and fd: which files they select, and what they do with them.

use super::Run;
use crate::plumbing::Names;
use crate::programs::old::{Options, Program, program};
use crate::vocabulary::{Filter, HOLE, Search, Source, Value};

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[program("find gfind bfs", find), program("fd fdfind", fd)];

const TESTS_WITH_VALUE: Names = Names(
    "-?time -?min -newer* -?newer -size -perm -user -group -uid -gid -links -inum -regex -iregex \
    -lname -ilname -samefile -fstype -used -ipath -iwholename -xtype",
);
const PLAIN_TESTS: Names = Names("-readable -writable -executable -nouser -nogroup");
const ALWAYS_TRUE: Names =
    Names("-true -depth -d -xdev -mount -follow -daystart -noleaf -nowarn -quit -ignore_readdir_race");
const MAX_TERMS: usize = 200;

enum Action<'a> {
    Print,
    Delete,
    Run(&'a [Value]),
}

/// An expression as it is being read.
struct Expression<'a> {
    rest: &'a [Value],
    /// What must hold for the current term to be reached.
    reached: Vec<Filter>,
    actions: Vec<(Action<'a>, Filter)>,
    pruned: Vec<Filter>,
    depths: (usize, usize),
    written: Vec<&'a Value>,
    understood: bool,
    terms: usize,
}

impl<'a> Expression<'a> {
    fn next(&mut self) -> Option<&'a Value> {
        self.rest.split_off_first()
    }

    fn peek(&self) -> &'a str {
        self.rest.first().map_or(")", |next| &next.text)
    }

    fn alternatives(&mut self) -> Filter {
        let (mut choices, outer) = (Vec::new(), self.reached.len());
        loop {
            let start = self.reached.len();
            while !matches!(self.peek(), ")" | "-o" | "-or") {
                let term = self.term();
                self.reached.push(term);
            }
            let choice = Filter::All(self.reached.split_off(start));
            self.reached.push(Filter::Not(Box::new(choice.clone())));
            choices.push(choice);
            if self.next().is_none_or(|next| next.text == ")") || choices.len() > MAX_TERMS {
                self.reached.truncate(outer);
                return Filter::Any(choices);
            }
        }
    }

    fn act(&mut self, action: Action<'a>) -> Filter {
        let filter = if self.terms > MAX_TERMS { Filter::Maybe } else { Filter::All(self.reached.clone()) };
        self.actions.push((action, filter));
        Filter::All(Vec::new())
    }

    fn term(&mut self) -> Filter {
        let always = Filter::All(Vec::new());
        let word = self.next().map_or("", |word| &word.text);
        self.terms += 1;
        let mut operand = |filter: fn(String) -> Filter| {
            self.next().and_then(Value::known).map_or(Filter::Maybe, |text| filter(text.into()))
        };
        match word {
            "-name" => operand(Filter::Name),
            "-iname" => operand(Filter::NameInAnyCase),
            "-path" | "-wholename" => operand(Filter::Path),
            "-type" => operand(|kind| match kind.as_str() {
                "d" => Filter::Folder,
                "l" => Filter::Link,
                "f" => Filter::Not(Box::new(Filter::Any(vec![Filter::Folder, Filter::Link]))),
                _ => Filter::Maybe,
            }),
            _ if TESTS_WITH_VALUE.has(word)
                || word.ends_with("time")
                || word.ends_with("min")
                || word.contains("newer") =>
            {
                operand(|_| Filter::Maybe)
            }
            "(" if self.terms <= MAX_TERMS => self.alternatives(),
            "!" | "-not" if self.terms <= MAX_TERMS => Filter::Not(Box::new(self.term())),
            "-empty" => Filter::Empty,
            "-maxdepth" | "-mindepth" => {
                let depth = self.next().and_then(|depth| depth.text.parse().ok());
                let bound = if word == "-mindepth" { &mut self.depths.0 } else { &mut self.depths.1 };
                *bound = depth.unwrap_or(*bound);
                always
            }
            "-prune" if self.terms <= MAX_TERMS => {
                self.pruned.push(Filter::All(self.reached.clone()));
                always
            }
            "-delete" => self.act(Action::Delete),
            "-print" | "-print0" | "-ls" => self.act(Action::Print),
            "-printf" | "-regextype" => self.next().map_or(always.clone(), |_| always),
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let ends = |at: &usize| {
                    self.rest[*at].text == ";"
                        || (self.rest[*at].text == "+" && *at > 0 && self.rest[at - 1].text == "{}")
                };
                let (command, rest) =
                    self.rest.split_at((0..self.rest.len()).find(ends).unwrap_or(self.rest.len()));
                self.rest = rest.get(1..).unwrap_or_default();
                self.act(Action::Run(command));
                Filter::Maybe
            }
            _ if Names("-fprint* -fls").has(word) => {
                let file = self.next();
                self.written.extend(file);
                always
            }
            _ if ALWAYS_TRUE.has(word) || Names("-a -and").has(word) => always,
            _ => {
                self.understood &= PLAIN_TESTS.has(word) || !word.starts_with('-');
                Filter::Maybe
            }
        }
    }
}

fn find(run: &mut Run) {
    let args = &run.args
        [run.args.iter().take_while(|arg| Names("-H -L -P -E -X -s -x -O*").has(&arg.text)).count()..];
    let (roots, rest) = args.split_at(args.iter().take_while(|arg| !Names("-* ( !").has(&arg.text)).count());
    let mut expression = Expression {
        rest,
        reached: Vec::new(),
        actions: Vec::new(),
        pruned: Vec::new(),
        depths: (0, usize::MAX),
        written: Vec::new(),
        understood: true,
        terms: 0,
    };
    let mut whole = expression.alternatives();
    while !expression.rest.is_empty() {
        whole = Filter::Maybe;
        expression.alternatives();
    }
    let Expression { mut actions, pruned, depths, written, understood, .. } = expression;
    run.unknown_unless(understood);
    written.into_iter().for_each(|file| run.replace(file));
    if actions.is_empty() {
        actions.push((Action::Print, whole));
    }
    let here = [Value::from(".")];
    let roots = if roots.is_empty() { &here } else { roots };
    let many = roots.len() * actions.len() > 64;
    for (action, filter) in actions {
        let mut found = Value::unknown();
        for root in roots.iter().filter(|_| !many) {
            let search = Search {
                start: root.text.clone(),
                depths: depths.0..=depths.1,
                filter: filter.clone(),
                pruned: Filter::Any(pruned.clone()),
            };
            found.add_sources(&[Source::Names(run.target(root).searched(search))]);
        }
        match action {
            Action::Print => run.output.push(&found),
            Action::Delete => run.delete(&found, false),
            Action::Run(command) => _ = run.runs(&substituted(command, "{}", &found)),
        }
    }
}

/// A command with `value` wherever `placeholder` stands.
pub fn substituted(command: &[Value], placeholder: &str, value: &Value) -> Vec<Value> {
    let fill = |word: &Value| match word.text.contains(placeholder) {
        true if value.text.len() * word.text.matches(placeholder).count() < 1 << 16 => {
            value.with_text(&word.text.replace(placeholder, &value.text))
        }
        true => word.text.replace(placeholder, &HOLE.to_string()).into(),
        false => word.clone(),
    };
    command.iter().map(fill).collect()
}

fn fd(run: &mut Run) {
    const VALUED: &str =
        "e t d E S c j o extension type max-depth exclude size color threads changed-within changed-before";
    let runs = |arg: &Value| {
        Names("--exec --exec-batch").has(&arg.text)
            || (!arg.text.starts_with("--") && Names("-*x -*X").has(&arg.text))
    };
    let (own, command) =
        run.args.split_at(run.args.iter().position(runs).map_or(run.args.len(), |at| at + 1));
    let options = Options::parse(own, VALUED);
    run.unknown_unless(!options.has("x X exec*") || !command.is_empty());
    let mut filters = vec![Filter::Maybe];
    filters.extend(
        options
            .value("e extension")
            .map(|extension| Filter::Name(format!("*.{}", extension.text.trim_start_matches('.')))),
    );
    let pattern = options.word(0).trim_matches(['^', '$']).replace("\\.", ".");
    if options.has("g glob")
        || pattern.chars().all(|next| next.is_alphanumeric() || "._-".contains(next)) && pattern.len() > 1
    {
        filters.push(Filter::NameInAnyCase(format!("*{}*", pattern.trim_matches('*'))));
    }
    let here = [Value::from(".")];
    for root in if options.from(1).is_empty() { &here } else { options.from(1) } {
        let pruned = Filter::Name(if options.has("H u hidden unrestricted") { "" } else { ".*" }.into());
        let visible = Filter::All([filters.clone(), vec![Filter::Not(Box::new(pruned.clone()))]].concat());
        let names = run.target(root).searched(Search { pruned, ..Search::new(&root.text, visible) });
        run.output.add_sources(&[Source::Names(names)]);
    }
    for command in command.split(|word| word.text == ";").filter(|command| !command.is_empty()) {
        let mut words = substituted(command, "{}", &run.output);
        if !command.iter().any(|word| word.text.contains('{')) {
            words.push(run.output.clone());
        }
        run.runs(&words);
    }
}
