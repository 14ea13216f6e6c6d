//! The programs that open a prompt and wait for typed commands, and the arguments with which they do not.

use crate::plumbing::Names;

/// When a program waits for typed commands.
enum Waits {
    /// Unless it is given code or a script, as in `python` and `bash -i`.
    WithoutCode,
    /// Unless it has one of these arguments, as in `psql -c …`.
    Without(Names<'static>),
    /// Unless a command follows the database, as in `sqlite3 app.db .tables`.
    WithOnlyDatabase,
}

const PROMPTS: &[(Names, Waits)] = &[
    (Names("ash bash csh dash fish ksh sh tcsh zsh pwsh powershell cmd"), Waits::WithoutCode),
    (
        Names("deno ipython irb lua node perl pypy pypy3 python python2* python3 python3.* ruby"),
        Waits::WithoutCode,
    ),
    (
        Names("ed emacs ex nano nvim vi view vim"),
        Waits::Without(Names("+* -c -S -es -Es -batch --batch --headless --script")),
    ),
    (Names("psql"), Waits::Without(Names("-*c -*f -*l -c* -f* --command* --file* --list"))),
    (Names("mariadb mysql"), Waits::Without(Names("-*e -e* --execute*"))),
    (Names("mongo mongosh"), Waits::Without(Names("--eval* --file* -f *.js"))),
    (Names("sqlite3"), Waits::WithOnlyDatabase),
];

/// The arguments that give an interpreter neither code nor a script.
const NO_CODE: Names = Names(
    "- -- -i -l -il -li -s -f -q -u -I --interactive --login --noprofile --norc --posix /dev/stdin /dev/tty",
);
const ONLY_REPORTS: Names = Names("--help --version -V");

/// Whether a command with nothing on its standard input would wait for commands to be typed.
pub fn waits_for_commands(words: &[String]) -> bool {
    let Some((program, args)) = words.split_first() else { return false };
    let name = program.rsplit('/').next().unwrap_or(program);
    let has = |names: Names| args.iter().any(|arg| names.has(arg));
    PROMPTS.iter().find(|(names, _)| names.has(name)).is_some_and(|(_, waits)| match waits {
        Waits::WithoutCode => args.iter().all(|arg| NO_CODE.has(arg)),
        Waits::Without(names) => !has(*names) && !has(ONLY_REPORTS),
        Waits::WithOnlyDatabase => args.len() < 2 && !has(Names("-*version -*help")),
    })
}
