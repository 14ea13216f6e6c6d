//! find and fd: which files they select, and what they do with them.

use super::Run;
use super::options::{Opt, Options, Style, optional, switch, valued};
use super::table::Does::Then;
use super::table::{Program, bare};
use crate::plumbing::Names;
use crate::vocabulary::{Filter, HOLE, Search, Source, Value};

pub const PROGRAMS: &[Program] = &[
    bare("find gfind bfs", "a -name x -fprint b", "write b; show names of files").does(Then(find)),
    bare("fd fdfind", "-e py -x touch b {.}", "show names of files; create b; create …").does(Then(fd)),
];

const EXTENSION: Opt = valued("-e --extension");
const GLOB: Opt = switch("-g --glob");
const HIDDEN: Opt = switch("-H -u --hidden --unrestricted");
const WHOLE_PATH: Opt = switch("-p --full-path");
const ROOT: Opt = valued("--search-path --base-directory");
const EXEC: Opt = optional("-x -X --exec --exec-batch");
const FD: &[Opt] = &[
    EXTENSION,
    GLOB,
    HIDDEN,
    WHOLE_PATH,
    ROOT,
    EXEC,
    valued(
        "-c -d -E -j -o -S -t --color --exclude --owner --size --threads --type --*-depth --changed-* --max-results",
    ),
    switch("-0 -a -F -i -I -l -L -s"),
];

const TESTS_WITH_VALUE: Names = Names(
    "-?time -?min -newer* -?newer -perm -user -group -uid -gid -links -inum \
    -lname -ilname -flags -samefile -fstype -used -ipath -iwholename",
);
const PLAIN_TESTS: Names = Names("-readable -writable -executable -false -xattr -acl -nouser -nogroup");
const ALWAYS_TRUE: Names =
    Names("-true -depth -d -xdev -mount -follow -daystart -noleaf -nowarn -quit -ignore_readdir_race");
const MAX_TERMS: usize = 200;

enum Action<'a> {
    Print,
    Delete,
    Run(&'a [Value]),
}

/// find's expression, such as `-name '*.o' -delete`, as it is being read.
struct Expression<'a> {
    rest: &'a [Value],
    /// What must hold for the current term to be reached.
    conditions: Vec<Filter>,
    actions: Vec<(Action<'a>, Filter)>,
    pruned: Vec<Filter>,
    depths: (usize, usize),
    written: Vec<&'a Value>,
    is_understood: bool,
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
        let mut choices = Vec::new();
        let outer = self.conditions.len();
        loop {
            let start = self.conditions.len();
            while !matches!(self.peek(), ")" | "-o" | "-or") {
                let term = self.term();
                self.conditions.push(term);
            }
            let choice = Filter::All(self.conditions.split_off(start));
            self.conditions.push(Filter::Not(Box::new(choice.clone())));
            choices.push(choice);
            if self.next().is_none_or(|next| next.text == ")") || choices.len() > MAX_TERMS {
                self.conditions.truncate(outer);
                return Filter::Any(choices);
            }
        }
    }

    fn act(&mut self, action: Action<'a>) -> Filter {
        let filter =
            if self.terms > MAX_TERMS { Filter::Maybe } else { Filter::All(self.conditions.clone()) };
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
            "-regex" | "-iregex" => operand(by_extension),
            "-size" => operand(|size| some_of(Names("0 0c -1 -1c").has(&size).then_some(Filter::Empty))),
            "-xtype" => operand(|kind| some_of((kind == "l").then_some(Filter::Link))),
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
                self.pruned.push(Filter::All(self.conditions.clone()));
                always
            }
            // Claude Code runs bfs in the place of find, and bfs also has `-rm`.
            "-delete" | "-rm" => self.act(Action::Delete),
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
                self.is_understood &= PLAIN_TESTS.has(word) || !word.starts_with('-');
                Filter::Maybe
            }
        }
    }
}

/// A test that is not worked out, but that holds only where the `wider` one does. `-size 0` selects only empty
/// files.
fn some_of(wider: Option<Filter>) -> Filter {
    Filter::All([Filter::Maybe].into_iter().chain(wider).collect())
}

/// What the end of a regular expression, such as `\.(pyc|o)`, says of the names that it matches.
fn by_extension(regex: String) -> Filter {
    let regex = regex.replace("\\(", "(").replace("\\)", ")").replace("\\|", "|");
    let ends =
        regex.trim_end_matches('$').rsplit_once("\\.").filter(|(start, _)| !start.contains(['|', '\\']));
    let name = |end: &str| {
        end.chars()
            .all(|it| it.is_alphanumeric() || it == '_')
            .then(|| Filter::NameInAnyCase(format!("*.{end}")))
    };
    some_of(ends.and_then(|(_, end)| match end.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
        Some(choices) => choices.split('|').map(name).collect::<Option<_>>().map(Filter::Any),
        None => name(end),
    }))
}

fn find(run: &mut Run, _: &Options) {
    let args = &run.args
        [run.args.iter().take_while(|arg| Names("-H -L -P -E -X -s -x -O*").has(&arg.text)).count()..];
    let (roots, rest) = args.split_at(args.iter().take_while(|arg| !Names("-* ( !").has(&arg.text)).count());
    let mut expression = Expression {
        rest,
        conditions: Vec::new(),
        actions: Vec::new(),
        pruned: Vec::new(),
        depths: (0, usize::MAX),
        written: Vec::new(),
        is_understood: true,
        terms: 0,
    };
    let mut whole = expression.alternatives();
    while !expression.rest.is_empty() {
        whole = Filter::Maybe;
        expression.alternatives();
    }
    let Expression { mut actions, pruned, depths, written, is_understood, .. } = expression;
    run.unknown_unless(is_understood);
    written.into_iter().for_each(|file| run.replace(file));
    if actions.is_empty() {
        actions.push((Action::Print, whole));
    }
    let here = [Value::from(".")];
    let roots = if roots.is_empty() { &here } else { roots };
    let are_too_many = roots.len() * actions.len() > 64;
    for (action, filter) in actions {
        let mut found = Value::unknown();
        for root in roots.iter().filter(|_| !are_too_many) {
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
    const LONGEST: usize = 1 << 16;
    let fill = |word: &Value| {
        if !word.text.contains(placeholder) {
            word.clone()
        } else if value.text.len() * word.text.matches(placeholder).count() < LONGEST {
            value.with_text(&word.text.replace(placeholder, &value.text))
        } else {
            word.text.replace(placeholder, &HOLE.to_string()).into()
        }
    };
    command.iter().map(fill).collect()
}

fn fd(run: &mut Run, _: &Options) {
    let runs = |arg: &Value| {
        let letters = arg.text.strip_prefix('-').and_then(|text| text.strip_suffix(['x', 'X']));
        EXEC.spellings.has(&arg.text)
            || letters.is_some_and(|it| it.chars().all(|it| "0aFgHiILpsu".contains(it)))
    };
    let (own, command) =
        run.args.split_at(run.args.iter().position(runs).map_or(run.args.len(), |at| at + 1));
    let readings = Options::readings(own, &(Style::Exact, FD));
    // A program that is attached to the option is the whole command.
    let attached = readings.iter().flat_map(|it| it.values(EXEC)).map(std::slice::from_ref);
    for options in &readings {
        let named = |extension: &Value| {
            Filter::NameInAnyCase(format!("*.{}", extension.text.trim_start_matches('.')))
        };
        let mut filters = vec![Filter::Maybe];
        filters.extend(
            options.has(EXTENSION).then(|| Filter::Any(options.values(EXTENSION).map(named).collect())),
        );
        let pattern = options.word(0).trim_matches(['^', '$']).replace("\\.", ".");
        let is_plain =
            pattern.len() > 1 && pattern.chars().all(|next| next.is_alphanumeric() || "._-".contains(next));
        if (options.has(GLOB) || is_plain) && !options.has(WHOLE_PATH) {
            filters.push(Filter::NameInAnyCase(format!("*{}*", pattern.trim_matches('*'))));
        }
        if !options.has(GLOB) && options.word(0).ends_with('$') {
            filters.push(by_extension(options.word(0).into()));
        }
        let pruned = Filter::Name(if options.has(HIDDEN) { "" } else { ".*" }.into());
        filters.push(Filter::Not(Box::new(pruned.clone())));
        let here = (options.operands_from(1).is_empty() && !options.has(ROOT)).then(|| Value::from("."));
        for root in options.operands_from(1).iter().chain(options.values(ROOT)).chain(&here) {
            let search =
                Search { pruned: pruned.clone(), ..Search::new(&root.text, Filter::All(filters.clone())) };
            run.output.add_sources(&[Source::Names(run.target(root).searched(search))]);
        }
    }
    for command in
        command.split(|word| word.text == ";").chain(attached).filter(|command| !command.is_empty())
    {
        // The other placeholders stand for parts of the path.
        let parts = ["{.}", "{/}", "{//}", "{/.}"].into_iter();
        let mut words = parts.fold(substituted(command, "{}", &run.output), |words, part| {
            substituted(&words, part, &Value::unknown())
        });
        if !command.iter().any(|word| word.text.contains('{')) {
            words.push(run.output.clone());
        }
        run.runs(&words);
    }
}
