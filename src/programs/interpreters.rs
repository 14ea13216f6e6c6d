//! Shells and interpreters: where each finds the code that it runs.

use super::Run;
use super::readers::excerpt;
use super::wrappers::runs_as;
use crate::plumbing::Names;
use crate::programs::old::{Options, Program, program};
use crate::vocabulary::{Hazard, Value};
use crate::workspace::Presence;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Shell,
    Python,
    JavaScript,
    /// Perl, Ruby and PHP, which spell their file calls much alike.
    Other,
    /// Whatever the file's first line says.
    Executable,
}

const SHELLS: &str = "sh bash zsh dash ksh ash mksh fish csh tcsh";
const PYTHONS: &str = "python python2 python3 python2.* python3.* pypy pypy3 py";
const NODES: &str = "node nodejs tsx ts-node";
const OTHERS: &str = "perl ruby php";

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    program(PYTHONS, python),
    program(SHELLS, shell),
    program(NODES, node),
    program(OTHERS, other),
    program("pwsh powershell pwsh.exe powershell.exe cmd cmd.exe", |run| {
        run.hazard(Hazard::ForeignShell, "run PowerShell or cmd, which the guard cannot read");
    }),
];

impl Language {
    pub fn of_text(self, text: &str) -> Option<Self> {
        let first_line = text.strip_prefix("#!").and_then(|rest| rest.lines().next());
        let Some(line) = first_line.filter(|_| self == Self::Executable) else {
            return Some(if self == Self::Executable { Self::Shell } else { self });
        };
        line.split(['/', ' ']).find_map(Self::named)
    }

    /// A language by its own name or by its interpreter's.
    pub fn named(name: &str) -> Option<Self> {
        let languages = [
            (SHELLS, Self::Shell),
            ("shell", Self::Shell),
            (PYTHONS, Self::Python),
            (NODES, Self::JavaScript),
            ("javascript typescript", Self::JavaScript),
            (OTHERS, Self::Other),
        ];
        languages.into_iter().find_map(|(names, language)| Names(names).has(name).then_some(language))
    }
}

/// Runs the script that the first operand names, or else the input.
pub fn script(run: &mut Run, language: Language, operands: &[Value]) {
    let source = run.read_all(&operands[..operands.len().min(1)]);
    let from_input = operands.first().is_none_or(|file| file.text == "-");
    if !from_input {
        run.plain = operands.iter().map(|word| word.text.clone()).collect();
        if !run.plain[0].contains('/') {
            run.plain[0].insert_str(0, "./");
        }
    }
    let nested = run.interprets(language, source, operands);
    nested.input = from_input.then(Value::default);
    run.output = Value::unknown();
}

fn shell(run: &mut Run) {
    let args: Vec<Value> = run
        .args
        .iter()
        .map(|arg| {
            if Names("+o +O +e +x +u").has(&arg.text) {
                arg.text.replace('+', "-").into()
            } else {
                arg.clone()
            }
        })
        .collect();
    let options = Options::leading(&args, "o O rcfile init-file", 0);
    run.unknown_unless(options.only("c e u x v n o O l s f login norc noprofile posix"));
    match options.operands.split_first() {
        _ if options.has("n") && !options.has("i") => {}
        Some((code, args)) if options.has("c") => _ = run.interprets(Language::Shell, code.clone(), args),
        _ if options.has("s") => script(run, Language::Shell, &[&["-".into()], options.from(0)].concat()),
        _ => {
            // To a shell, a lone `-` only ends the options.
            let words = options.from(usize::from(options.word(0) == "-"));
            script(run, Language::Shell, words);
            // A script that is not in this folder is looked for on the PATH.
            let is_elsewhere = |file: &Value| {
                file.is_known()
                    && !file.text.contains('/')
                    && run.world.presence(&run.target(file)) == Presence::Absent
            };
            if words.first().is_some_and(is_elsewhere) {
                run.runs(words);
            }
        }
    }
}

fn python(run: &mut Run) {
    let takes_over = |arg: &Value| {
        !arg.text.starts_with("--") && (Names("-*c -*m").has(&arg.text) || Names("-c* -m*").has(&arg.text))
    };
    let own = run
        .args
        .iter()
        .take_while(|arg| arg.text.starts_with('-') || arg.text.contains("ignore"))
        .position(takes_over);
    let end = own.map_or(run.args.len(), |at| {
        at + 1 + usize::from(run.args[at].text.ends_with(['c', 'm']) && run.args[at].text.len() < 5)
    });
    let (own, rest) = run.args.split_at(end.min(run.args.len()));
    let options = Options::leading(own, "c m W X", 0);
    if let Some(code) = options.value("c") {
        run.interprets(Language::Python, code.clone(), &[]);
    } else if let Some(module) = options.value("m") {
        python_module(run, module, rest);
    } else if options.word(0).ends_with("manage.py") {
        runs_as(run, "django-admin", options.from(1));
    } else if !options.has("V version") {
        script(run, Language::Python, &options.operands);
    }
}

fn python_module(run: &mut Run, module: &Value, args: &[Value]) {
    match module.text.as_str() {
        "json.tool" => {
            let files = Options::parse(args, "indent").operands;
            run.output = excerpt(run, &files[..files.len().min(1)]);
            super::readers::to_file(run, files.get(1));
        }
        "site" | "platform" | "sysconfig" | "ast" | "tokenize" => {}
        name => {
            run.unknown_unless(name == "pip");
            let by_path = run.by_path;
            runs_as(run, if name == "django" { "django-admin" } else { name }, args);
            if let Some(nested) = run.nested.last_mut().filter(|_| by_path) {
                nested.variables.push(("VIRTUAL_ENV".into(), Value::unknown()));
            }
        }
    }
}

pub fn node(run: &mut Run) {
    let args: Vec<Value> =
        run.args.iter().map(|arg| if arg.text == "-pe" { "-p".into() } else { arg.clone() }).collect();
    let options = Options::leading(&args, "e p r eval print require import input-type loader run", 0);
    run.unknown_unless(options.only("e p v c eval print version check input-type no-warnings"));
    if let Some(code) = options.value("p print") {
        run.interprets(Language::JavaScript, code.with_text(&format!("console.log({}\n)", code.text)), &[]);
    } else if let Some(code) = options.value("e eval") {
        run.interprets(Language::JavaScript, code.clone(), &[]);
    } else if let Some(name) = options.value("run") {
        runs_as(
            run,
            "npm",
            &[&["run".into(), "--ignore-scripts".into(), name.clone(), "--".into()], options.from(0)]
                .concat(),
        );
    } else if options.word(0) == "ace" {
        runs_as(run, "artisan", options.from(1));
    } else if !options.has("v c version check") {
        script(run, Language::JavaScript, &options.operands);
    }
}

fn other(run: &mut Run) {
    let is_php = run.name == "php";
    let options = Options::leading(run.args, if is_php { "r d c" } else { "e E r i? I? M? m? F? 0?" }, 0);
    let only_reports = options.only(if is_php { "v m i ini" } else { "v" }) && options.operands.is_empty();
    let only_checks =
        run.name != "perl" && options.only(if is_php { "l" } else { "c w" }) && options.has("l c");
    if !options.flags.is_empty() && (only_reports || only_checks) {
        return;
    }
    run.unknown();
    let code = Value::joined(options.values(if is_php { "r" } else { "e E" }), "\n");
    if code.text.is_empty() {
        return match options.word(0).rsplit('/').next() {
            Some(tool @ ("artisan" | "console" | "rails" | "rake")) => runs_as(run, tool, options.from(1)),
            _ => script(run, Language::Other, &options.operands),
        };
    }
    run.interprets(Language::Other, code, &[]);
    if options.has("i") && options.value("i").is_none() {
        options.operands.iter().for_each(|file| run.edit(file));
    } else if options.has("n p") && !options.has("i") {
        run.output = excerpt(run, &options.operands);
    }
}
