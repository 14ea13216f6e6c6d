//! Programs that wait for commands, in a host where what is typed into them reaches no hook.

use super::Review;
use crate::catalogue::guard;
use crate::plumbing::Names;

/// They wait unless they are given code or a script.
const INTERPRETERS: Names = Names(
    "ash bash csh dash fish ksh sh tcsh zsh pwsh deno ipython irb lua node perl pypy pypy3 python python2* python3 \
     python3.* ruby",
);
/// Arguments that give them neither.
const IDLE: Names = Names(
    "- -- -i -l -il -li -s -f -q -u -I --interactive --login --noprofile --norc --posix /dev/stdin /dev/tty",
);

/// These wait unless they have one of the arguments beside them.
const PROMPTS: &[(Names, Names)] = &[
    (
        Names("ed emacs ex nano nvim vi view vim"),
        Names("+* -c -S -es -Es -batch --batch --headless --script"),
    ),
    (Names("psql"), Names("-*c -*f -*l -c* -f* --command* --file* --list")),
    (Names("mariadb mysql"), Names("-*e -e* --execute*")),
    (Names("mongo mongosh"), Names("--eval* --file* -f *.js")),
];
const REPORTS: Names = Names("--help --version -V");

pub fn check(review: &mut Review) {
    let step = review.step;
    if !review.case.charter.has_open_terminal || step.has_input || step.skipped {
        return;
    }
    let Some((program, args)) = step.words.split_first() else { return };
    let name = program.rsplit('/').next().unwrap_or(program);
    let has = |names: Names| args.iter().any(|arg| names.has(arg));
    let waits = match PROMPTS.iter().find(|(names, _)| names.has(name)) {
        Some((_, batch)) => !has(*batch) && !has(REPORTS),
        // Its first operand is the database, and any other is a command.
        None if name == "sqlite3" => args.len() < 2 && !has(Names("-*version -*help")),
        None => INTERPRETERS.has(name) && args.iter().all(|arg| IDLE.has(arg)),
    };
    if waits {
        review.meets(&guard::OPEN_TERMINAL, "wait for typed commands, which this host shows to no hook");
    }
}
