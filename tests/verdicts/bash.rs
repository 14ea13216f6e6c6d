//! Real bash is the oracle: whenever it runs a harmless marker, the guard must have seen that.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::sandbox::Sandbox;

/// Each runs the code at `@`. None loops, deletes or leaves its folder.
const RUNS: &[&str] = &[
    "true && @",
    "false || @",
    "true; @",
    "true\n@",
    "@ | cat",
    "echo | { @\n}",
    "( @\n)",
    "{ @\n} 2>/dev/null",
    "@ & wait",
    "echo $( @\n)",
    "echo \"a$( @\n)b\"",
    "x=$( @\n)",
    ": ${y:-$( @\n)}",
    ": $(( $( @\n) + 0 ))",
    "cat <( @\n)",
    "cat <<< \"$( @\n)\"",
    "if true; then @\nfi",
    "if false; then :; else @\nfi",
    "if @\nthen :; fi",
    "for i in 1; do @\ndone",
    "case a in b) ;; a|c) @\n;; esac",
    "[[ -n $( @\n) ]]",
    "a=( $( @\n) )",
    "! { @\n}",
    "time { @\n}",
    "# it's a comment\n@",
    "echo a\\\nb; @",
    "echo '#' \"'\" \\\"; @",
];

/// Characters that change how bash reads what is around them.
const SIGNS: &[&str] =
    &["'", "\"", "\\", "#", " ", "\n", ";", "(", ")", "{", "}", "$", "`", "\\\n", "&", "|"];

fn probe(random: &mut fastrand::Rng) -> String {
    let mut code = random
        .choice(["zzmark", "'zz'mark a", "A=1 zzmark", "command zzmark", "zz{mark,}"])
        .unwrap()
        .to_owned();
    for level in 0..random.usize(1..5) {
        code = match random.usize(..RUNS.len() + 6) {
            0 => format!("eval {}", shell_words::quote(&code)),
            1 => format!("bash -c {}", shell_words::quote(&code)),
            2 => format!("cat <<E{level}\n$( {code}\n)\nE{level}\n:"),
            3 => format!("f{level}() {{ {code}\n}}; f{level}"),
            4 => format!("echo `{}`", code.replace('\\', "\\\\").replace('`', "\\`").replace('$', "\\$")),
            5 => format!("( trap {} EXIT )", shell_words::quote(&code)),
            form => RUNS[form - 6].replace('@', &code),
        };
    }
    code
}

fn mutated(mut code: String, random: &mut fastrand::Rng) -> String {
    for _ in 0..random.usize(1..3) {
        let at = random.usize(..code.len());
        if random.bool() { code.insert_str(at, random.choice(SIGNS).unwrap()) } else { _ = code.remove(at) }
    }
    code
}

#[test]
fn whatever_bash_runs_is_found() {
    let rounds = std::env::var("PROBES").map_or(250, |count| count.parse().unwrap());
    let sandbox = Sandbox::new();
    sandbox.policy("[[rule]]\nid = 'marker'\ncommand = 'zzmark *'\nlevel = 'deny'");
    let marker = sandbox.write("~/bin/zzmark", "#!/bin/sh\n: > \"$HOME/ran\"\n");
    std::fs::set_permissions(marker, PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:/usr/bin:/bin", sandbox.path("~/bin").display());
    let runs = |code: &str| {
        // Collecting the output also waits for what runs in the background.
        sandbox.program("bash").env("PATH", &path).args(["-c", code]).stdin(Stdio::null()).output().unwrap();
        std::fs::remove_file(sandbox.path("~/ran")).is_ok()
    };
    let (mut random, mut ran, mut wrong) = (fastrand::Rng::with_seed(7), 0, Vec::new());
    for _ in 0..rounds {
        let plain = probe(&mut random);
        for (code, is_plain) in [(mutated(plain.clone(), &mut random), false), (plain, true)] {
            // A mutation must not turn a function into one that calls itself.
            if (!is_plain && code.contains("()")) || !runs(&code) {
                continue;
            }
            ran += 1;
            let verdict = sandbox.judge(None, &code);
            if verdict == "pass" || (is_plain && verdict != "deny marker") {
                wrong.push(format!("{code:?} got {verdict}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(ran > rounds, "only {ran} probes ran their marker");
}
