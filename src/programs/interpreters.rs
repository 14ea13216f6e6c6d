//! Shells and interpreters: where each finds the code that it runs.

use super::Run;
use super::options::{Means, Opt, Options, Style, optional, switch, valued};
use super::other_shells::Dialect;
use super::readers::excerpt;
use super::table::Condition::{With, Without};
use super::table::Does::{Reads, ReadsAsListed, Then, Wraps};
use super::table::{Program, bare, on, program};
use crate::plumbing::Names;
use crate::vocabulary::Value;
use crate::workspace::Presence;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Shell,
    /// The same, in a Linux that runs inside Windows.
    WslShell,
    PowerShell,
    Cmd,
    /// A shell that is not bash, such as fish.
    OtherShell(Dialect),
    Python,
    JavaScript,
    /// Perl, Ruby and PHP, which spell their file calls much alike.
    PerlLike,
    /// Whatever the file's first line says.
    Executable,
}

const SHELLS: &str = "sh bash zsh dash ksh ash mksh fish csh tcsh nu xonsh elvish";
const PYTHONS: &str = "python python2 python3 python2.* python3.* pypy pypy3 py";
const NODES: &str = "node nodejs tsx ts-node";
const PERL_LIKE: &str = "perl ruby php";

const COMMAND: Opt = switch("-c --command --commands");
/// Only fish has this option. To bash, `-C` is a switch, so it is not listed and is read both ways.
const FIRST_COMMAND: Opt = valued("-C --init-command");
const FROM_INPUT: Opt = switch("-s");
const NO_EXECUTION: Opt = switch("-n");
const EXITS_ON_UNSET: Opt = switch("-u");
const SETTING: Opt = valued("-o -O");
const INTERACTIVE: Opt = switch("-i").means(Means::Change);
/// `-c` and `-m` end Python's own options, so a value that is not attached is read as the first operand.
const PYTHON_CODE: Opt = optional("-c");
const MODULE: Opt = optional("-m");
const JSON_TOOL: &[Opt] = &[valued("--indent")];
pub const EVAL: Opt = valued("-e --eval");
pub const PRINT: Opt = optional("-p -pe --print");
const TASK: Opt = valued("--run");
const PERL_LINE: Opt = valued("-e -E");
const RUBY_LINE: Opt = valued("-e");
const PHP_LINE: Opt = valued("-r -R -B -E");
const PHP_SERVER: Opt = valued("-S --server").means(Means::Change);
const PHP_ROOT: Opt = valued("-t --docroot").means(Means::Change);
const IN_PLACE: Opt = optional("-i");
const EACH_LINE: Opt = switch("-n -p");

const SHELL: Program = program("", "", "")
    .takes(&[
        COMMAND,
        FROM_INPUT,
        NO_EXECUTION,
        INTERACTIVE,
        EXITS_ON_UNSET,
        SETTING,
        valued("--rcfile --init-file").means(Means::Change),
        switch("-a -e -E -f -l -v -x --login --norc --noprofile --posix"),
    ])
    .does(Wraps(shell));

pub const PROGRAMS: &[Program] = &[
    program(PYTHONS, "-W error -um pip install x", "Install")
        .takes(&[PYTHON_CODE, MODULE, valued("-W -X"), switch("-b -B -d -E -i -I -O -P -q -s -S -u -v -x")])
        .rows(&[on("$", Reads).when(&[With(switch("-V -h --version")), Without(MODULE)])])
        .does(Wraps(python)),
    // To a shell, `+e` is an option too.
    bare(SHELLS, "+e -o pipefail -c 'rm a'", "delete a").does(Then(|run, options| {
        let as_option = |arg: &Value| {
            if Names("+o +O +e +x +u +eu +ex").has(&arg.text) {
                arg.text.replace('+', "-").into()
            } else {
                arg.clone()
            }
        };
        SHELL.describe(run, &Vec::from_iter(options.operands.iter().map(as_option)));
    })),
    program(NODES, "-e 'fs.unlinkSync(\"a\")'", "delete a; unknown")
        .takes(&[
            EVAL,
            PRINT,
            TASK,
            valued("--input-type"),
            valued("-r -C -P --require --import --loader --env-file --project").means(Means::Change),
            switch("-T --test --watch --inspect* --experimental-* --trace-* --enable-*").means(Means::Change),
        ])
        .rows(&[on("", ReadsAsListed).when(&[With(switch("-v -c --version --check"))])])
        .does(Wraps(node)),
    program("perl", "-0777 -pi -e s/x/y/ a", "unknown; edit a; unknown")
        .takes(&[
            PERL_LINE,
            IN_PLACE,
            EACH_LINE,
            valued("-I"),
            optional("-C -F -m -M -x"),
            switch("-0 -7 -a -c -l -s -T -w"),
        ])
        .rows(&[on("$", ReadsAsListed).when(&[With(switch("-v -V")), Without(PERL_LINE)])])
        .does(Wraps(|run, options| perl_like(run, options, PERL_LINE))),
    program("ruby", "-r json -pi -e 1 a", "unknown; edit a; unknown")
        .takes(&[
            RUBY_LINE,
            IN_PLACE,
            EACH_LINE,
            valued("-C").means(Means::Folder),
            valued("-r -I -E").means(Means::Change),
            optional("-F -W -x"),
            switch("-0 -7 -a -l -s -S -w"),
        ])
        .rows(&[
            on("$", ReadsAsListed).when(&[With(switch("-v")), Without(RUBY_LINE)]),
            on("", ReadsAsListed).when(&[With(switch("-c"))]),
        ])
        .does(Wraps(|run, options| perl_like(run, options, RUBY_LINE))),
    program("php", "-d x=1 artisan db:wipe", "unknown; ResetDatabase")
        .takes(&[PHP_LINE, PHP_SERVER, PHP_ROOT, valued("-c -d -z").means(Means::Change), switch("-f -q")])
        .rows(&[on("", ReadsAsListed).when(&[With(switch("-i -l -m -v --ini")), Without(PHP_LINE)])])
        .does(Wraps(|run, options| perl_like(run, options, PHP_LINE))),
];

impl Language {
    /// The language that some text is run in. For `Executable` that is the one in its `#!` line, or else the shell.
    pub fn of_text(self, text: &str) -> Option<Self> {
        let first_line = text.strip_prefix("#!").and_then(|rest| rest.lines().next());
        let Some(line) = first_line.filter(|_| self == Self::Executable) else {
            return Some(if self == Self::Executable { Self::Shell } else { self });
        };
        line.split(['/', ' ']).find_map(Self::named)
    }

    /// The language of a file that is run by its path. Windows goes by the end of the name.
    pub fn of_file(name: &str) -> Self {
        match name.rsplit_once('.').map(|(_, end)| end.to_lowercase()).as_deref() {
            Some("bat" | "cmd") => Self::Cmd,
            Some("ps1") => Self::PowerShell,
            _ => Self::Executable,
        }
    }

    /// A language by its own name or by its interpreter's.
    pub fn named(name: &str) -> Option<Self> {
        if let Some(dialect) = Dialect::of(name) {
            return Some(Self::OtherShell(dialect));
        }
        let languages = [
            (SHELLS, Self::Shell),
            ("shell", Self::Shell),
            ("pwsh powershell", Self::PowerShell),
            (PYTHONS, Self::Python),
            (NODES, Self::JavaScript),
            ("javascript typescript", Self::JavaScript),
            (PERL_LIKE, Self::PerlLike),
        ];
        languages.into_iter().find_map(|(names, language)| Names(names).has(name).then_some(language))
    }
}

/// Runs the script that the first operand names, or else the input.
pub fn script(run: &mut Run, language: Language, operands: &[Value]) {
    let source = run.read_all(&operands[..operands.len().min(1)]);
    let from_input = operands.first().is_none_or(|file| file.text == "-");
    if !from_input {
        run.plain_words = operands.iter().map(|word| word.text.clone()).collect();
        if !run.plain_words[0].contains('/') {
            run.plain_words[0].insert_str(0, "./");
        }
    }
    let nested = run.interprets(language, source, operands);
    nested.input = from_input.then(Value::default);
    run.output = Value::unknown();
}

fn shell(run: &mut Run, options: &Options) {
    // The parser knows everyday zsh and most of ksh, but not all that is valid in them.
    let is_korn = Names("ksh mksh zsh").has(run.name) && options.has(COMMAND);
    let dialect = Dialect::of(run.name).or(is_korn.then_some(Dialect::Korn));
    let language = dialect.map_or(Language::Shell, Language::OtherShell);
    for code in options.values(FIRST_COMMAND).filter(|_| dialect == Some(Dialect::Fish)) {
        run.interprets(language, code.clone(), &[]);
    }
    run.unknown_unless(options.are_all_listed());
    match options.operands.split_first() {
        _ if options.has(NO_EXECUTION) && !options.has(INTERACTIVE) => {}
        Some((code, args)) if options.has(COMMAND) => _ = run.interprets(language, code.clone(), args),
        _ if options.has(FROM_INPUT) => {
            script(run, language, &[&["-".into()], options.operands_from(0)].concat())
        }
        _ => {
            // To a shell, a lone `-` only ends the options.
            let words = options.operands_from(usize::from(options.word(0) == "-"));
            script(run, language, words);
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
    let exits_on_unset =
        options.has(EXITS_ON_UNSET) || options.values(SETTING).any(|it| it.text == "nounset");
    run.nested.iter_mut().for_each(|nested| nested.exits_on_unset = exits_on_unset);
}

fn python(run: &mut Run, options: &Options) {
    let after = |option| Vec::from_iter(options.values(option).chain(&options.operands).cloned());
    if options.has(PYTHON_CODE) && options.value(MODULE).is_none() {
        run.interprets(Language::Python, after(PYTHON_CODE).into_iter().next().unwrap_or_default(), &[]);
    } else if options.has(MODULE)
        && let [module, args @ ..] = &after(MODULE)[..]
    {
        python_module(run, module, args);
    } else if options.word(0).ends_with("manage.py") {
        run.runs_as("django-admin", options.operands_from(1));
    } else {
        script(run, Language::Python, &options.operands);
    }
}

fn python_module(run: &mut Run, module: &Value, args: &[Value]) {
    match module.text.as_str() {
        "json.tool" => {
            let files = Options::readings(args, &(Style::Gnu, JSON_TOOL)).swap_remove(0).operands;
            run.output = excerpt(run, &files[..files.len().min(1)]);
            super::readers::output_to_file(run, files.get(1));
        }
        "site" | "platform" | "sysconfig" | "ast" | "tokenize" => {}
        name => {
            run.unknown_unless(name == "pip");
            let by_path = run.by_path;
            let nested = run.runs_as(if name == "django" { "django-admin" } else { name }, args);
            nested.variables.extend(by_path.then(|| ("VIRTUAL_ENV".into(), Value::unknown())));
        }
    }
}

/// Runs the JavaScript that stands in the options, and tells whether there is any.
pub fn evaluates(run: &mut Run, options: &Options) -> bool {
    let printed = options.value(PRINT).or(options.operands.first()).filter(|_| options.has(PRINT));
    let Some(code) = options.value(EVAL).or(printed) else { return false };
    let shown = options.has(PRINT).then(|| code.with_text(&format!("console.log({}\n)", code.text)));
    run.interprets(Language::JavaScript, shown.unwrap_or_else(|| code.clone()), &[]);
    true
}

fn node(run: &mut Run, options: &Options) {
    run.unknown_unless(options.are_all_listed());
    match (options.value(TASK), options.word(0)) {
        _ if evaluates(run, options) => {}
        (Some(name), _) => {
            let own = ["run".into(), "--ignore-scripts".into(), name.clone(), "--".into()];
            run.runs_as("npm", &[&own, options.operands_from(0)].concat());
        }
        (_, "ace") => _ = run.runs_as("artisan", options.operands_from(1)),
        _ => script(run, Language::JavaScript, &options.operands),
    }
}

/// Describes Perl, Ruby or PHP, which takes a line of code by `code_option`.
fn perl_like(run: &mut Run, options: &Options, code_option: Opt) {
    run.unknown();
    let code = Value::joined(options.values(code_option), "\n");
    if let Some(address) = options.value(PHP_SERVER).filter(|_| run.name == "php") {
        return super::servers::php(run, options, address, options.value(PHP_ROOT));
    }
    if run.name == "ruby" && code.text == "httpd" {
        let args =
            run.args.iter().skip_while(|arg| arg.text != "httpd").skip(1).filter(|arg| arg.text != "--");
        run.runs_as("un-httpd", &Vec::from_iter(args.cloned()));
        return;
    }
    if code.text.is_empty() {
        return match options.word(0).rsplit('/').next() {
            Some(tool @ ("artisan" | "console" | "rails" | "rake")) => {
                _ = run.runs_as(tool, options.operands_from(1))
            }
            _ => script(run, Language::PerlLike, &options.operands),
        };
    }
    run.interprets(Language::PerlLike, code, &[]);
    if options.has(IN_PLACE) {
        for file in &options.operands {
            options.value(IN_PLACE).into_iter().for_each(|suffix| run.back_up(file, suffix));
            run.edit(file);
        }
    } else if options.has(EACH_LINE) {
        run.output = excerpt(run, &options.operands);
    }
}
