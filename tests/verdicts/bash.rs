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

/// Each works on the folder `@`, in a scratch folder that holds nothing else. `tidy` is a program that the
/// guard cannot read, and removes the folder that it is given.
const CHANGES: &[&str] = &[
    "tidy @",
    "rm -r ./@",
    "rm -r ./@*",
    "rm -f ./@/file",
    "rm ./link",
    "mv ./@ ./moved",
    "find . -name file -delete",
    "git clean -qfd ./@",
    "git stash -qu",
    "mkdir -p @",
    "[ -d @ ] || mkdir -p @",
    "zzfail && mkdir -p @",
    "echo @",
];

/// Each runs the marker if `@`, or the file in it, is gone.
const LOOKS: &[&str] = &[
    "[ -d @ ] || zzmark",
    "test -f @/file || zzmark",
    "if [[ ! -e @ ]]; then zzmark; fi",
    "(cd @ || zzmark)",
    "(cd link || zzmark)",
];

#[test]
fn a_branch_that_bash_takes_after_files_are_removed_is_not_ruled_out() {
    let rounds = std::env::var("PROBES").map_or(80, |count| count.parse().unwrap());
    let sandbox = Sandbox::new();
    sandbox.git(
        "init -q; commit -qm Start --allow-empty; config user.name Test; config user.email t@example.com",
    );
    for (name, code) in [("zzmark", ": > \"$HOME/ran\""), ("zzfail", "exit 1"), ("tidy", "rm -r \"./$1\"")] {
        let program = sandbox.write(&format!("~/bin/{name}"), format!("#!/bin/sh\n{code}\n"));
        std::fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
    }
    // In a script, a command that is ruled out is not judged at all.
    sandbox
        .policy("[rules]\n'loss.*' = 'pass'\n[[rule]]\nid = 'marker'\ncommand = 'zzmark *'\nlevel = 'deny'");
    let path = format!("{}:{}", sandbox.path("~/bin").display(), std::env::var("PATH").unwrap());

    let (mut random, mut ran, mut ruled_out) = (fastrand::Rng::with_seed(19), 0, 0);
    for _ in 0..rounds {
        let mut line = |forms: &[&str]| {
            random.choice(forms).unwrap().replace('@', random.choice(["one", "one/inner", "two"]).unwrap())
        };
        let script = match [line(CHANGES), line(CHANGES), line(LOOKS)] {
            [first, second, look] if random.bool() => format!("{first}\n{second}\n{look}"),
            [first, second, look] => format!("{first}\nfor round in $(seq 2); do {look}; {second}; done"),
        };
        sandbox.files("one/file one/inner/file two/file");
        let _ = std::os::unix::fs::symlink("one/inner", sandbox.path("link"));
        sandbox.write(".git/probe.sh", &script);

        let verdict = sandbox.judge(None, "bash .git/probe.sh");
        sandbox
            .program("bash")
            .env("PATH", &path)
            .args(["-c", &script])
            .stdin(Stdio::null())
            .output()
            .unwrap();
        if std::fs::remove_file(sandbox.path("~/ran")).is_ok() {
            assert_eq!(verdict, "deny marker", "{script}");
            ran += 1;
        }
        ruled_out += usize::from(verdict == "pass");
        let _ = std::fs::remove_dir_all(sandbox.path("moved"));
    }
    assert!(
        ran > rounds / 8 && ruled_out > rounds / 16,
        "{ran} ran the marker, and {ruled_out} were ruled out"
    );
}
