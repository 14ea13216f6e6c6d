//! Programs that run another command.

use super::find::substituted;
use super::options::{Means, Opt, Options, optional, pair, switch, valued};
use super::table::Condition::With;
use super::table::Does::{self, Changes, Reads, ReadsAsListed, Risks, Runs, Then, Wraps};
use super::table::{Program, bare, gnu, go, on, program};
use super::{Nested, Run};
use crate::shell::syntax::is_name;
use crate::vocabulary::{Change, Hazard, Source, Value};

/// Runs the command, and has side effects of its own.
pub const ALSO_RUNS: Does = Wraps(|run, options| {
    run.unknown();
    run.runs(&options.operands);
});
const CODE: Opt = valued("-c --command").means(Means::Code);
const ITEMS: Opt = valued("-a --arg-file");
const PLACEHOLDER: Opt = valued("-I -J");
const REPLACE: Opt = optional("-i --replace");
const DELIMITER: Opt = valued("-d --delimiter");
const SPLIT: Opt = valued("-S --split-string");
const EMPTY: Opt = switch("-i --ignore-environment");
const ENV: &[Opt] =
    &[SPLIT, EMPTY, valued("-C --chdir").means(Means::Folder), valued("-a -u -P --unset --argv0")];
const EDIT: Opt = switch("-e --edit");
const LIST: Opt = switch("-l -V --list --version");
const FORGET: Opt = switch("-k -K --reset-timestamp --remove-timestamp");
const REPORT: Opt = valued("-o --output");
const APPEND: Opt = switch("-a --append");
const SHELL: Opt = switch("-s -i --shell --login");
const USER: Opt = valued("-u --user");
const EXEC: Opt = switch("-x --exec");
const DELETES: &str = "delete a";
pub const ALSO_DELETES: &str = "unknown; delete a";

pub const PROGRAMS: &[Program] = &[
    gnu("xargs gxargs", "-P 2 -I {} rm a <<< b", DELETES)
        .takes(&[
            ITEMS,
            PLACEHOLDER,
            REPLACE,
            DELIMITER,
            valued("-L -n -P -s -E -R -S --max-args --max-procs --max-chars"),
            optional("-l -e --max-lines --eof"),
            switch("-0 -o -p -r -t -x --null --no-run-if-empty --verbose --exit"),
        ])
        .does(Wraps(xargs)),
    gnu("env", "-u X A=1 rm a", ALSO_DELETES).transparent().takes(ENV).does(Wraps(env)),
    gnu("genv cross-env", "-u X A=1 rm a", ALSO_DELETES).takes(ENV).does(Wraps(env)),
    gnu("sudo doas pkexec run0", "-Eu me rm a", "Privilege; delete a")
        .takes(&[
            EDIT,
            LIST,
            FORGET,
            SHELL,
            valued("-D --chdir").means(Means::Folder),
            valued("-u -g -h -p -C -R -T -U -r -t --user --group --host --prompt"),
            switch("-A -b -E -H -n -P -S -v --preserve-env --non-interactive --set-home --stdin"),
        ])
        .does(Wraps(sudo)),
    gnu("su runuser sg", "me -c 'rm a'", "unknown; Privilege; delete a")
        .takes(&[CODE, USER, valued("-s -g -G --shell --group"), switch("-l -m -p --login")])
        .does(Then(as_another_user)),
    gnu("timeout gtimeout", "--sig KILL 5 rm a", DELETES)
        .transparent()
        .takes(&[valued("-k -s --kill-after --signal"), switch("-v --foreground --preserve-status")])
        .rows(&[on("*", Runs)]),
    gnu("nice gnice", "-n 5 rm a", DELETES).transparent().takes(&[valued("-n --adjustment")]).does(Runs),
    gnu("ionice", "-tc 3 rm a", DELETES)
        .transparent()
        .takes(&[valued("-c -n --class --classdata"), valued("-p -P -u").means(Means::Change), switch("-t")])
        .does(Runs),
    gnu("stdbuf gstdbuf", "-o L rm a", DELETES)
        .transparent()
        .takes(&[valued("-i -o -e --output --error")])
        .does(Runs),
    gnu("setsid", "-w rm a", DELETES).takes(&[switch("-c -f -w --ctty --fork --wait")]).does(Runs),
    gnu("caffeinate", "-it 9 rm a", DELETES)
        .transparent()
        .takes(&[valued("-t -w"), switch("-d -i -m -s -u")])
        .does(Runs),
    program("chronic", "-e rm a", DELETES).transparent().takes(&[switch("-e -v")]).does(Runs),
    program("unbuffer", "rm a", DELETES).transparent().does(Runs),
    program("ifne busybox toybox shx", "rm a", DELETES).does(Runs),
    go("arch", "-arch arm64 rm a", DELETES)
        .takes(&[valued("-arch -d -e"), switch("-arm64 -arm64e -x86_64 -x86_64h -i386 -32 -64 -c")])
        .rows(&[on("$", Reads)])
        .does(Runs),
    gnu("time gtime", "-f %e rm a", DELETES)
        .transparent()
        .takes(&[valued("-f --format"), REPORT, APPEND, switch("-l -p -v")])
        .does(Wraps(|run, options| {
            let writing = if options.has(APPEND) { Change::Append } else { Change::Replace };
            options.values(REPORT).for_each(|file| run.write(file, writing(Value::unknown())));
            run.runs(&options.operands);
        })),
    program("sshpass", "-e rm a", DELETES).takes(&[valued("-p -f -d -P"), optional("-e -v")]).does(Runs),
    program("rtk", "proxy rm a", DELETES)
        .rows(&[
            on("proxy|err|test|summary", Runs),
            on("read", Wraps(|run, options| _ = run.runs_as("cat", &options.operands))),
            on("gain|discover", Reads),
            on("init|config", Changes),
        ])
        .does(Runs),
    // No options are listed for these, so each option is read both with a value and without.
    program(
        "nohup gnohup fakeroot proxychains proxychains4 torsocks tsocks catchsegv eatmydata \
        numactl setpriv cpulimit nocache trickle taskpolicy sandbox-exec systemd-inhibit systemd-cat \
        rlwrap dbus-run-session dbus-launch tini dumb-init ccache sccache retry winpty c8 nyc",
        "rm a",
        ALSO_DELETES,
    )
    .does(ALSO_RUNS),
    // The options of these take a value only if it is attached, as in `--tool=x`.
    program("valgrind firejail prlimit", "-q --x=1 rm a", ALSO_DELETES)
        .takes(&[switch("-*")])
        .does(ALSO_RUNS),
    program("bwrap", "--bind . . --dev /dev rm a", ALSO_DELETES)
        .takes(&[
            valued("--chdir").means(Means::Folder),
            pair("--*bind --*bind-try --*bind-data --chmod --file --setenv --symlink"),
            switch("--as-pid-1 --clearenv --die-with-parent --new-session --share-net --unshare-*"),
            valued(
                "--cap-* --dev --dir --gid --uid --hostname --perms --proc --remount-ro --size --tmpfs --unsetenv",
            ),
        ])
        .does(ALSO_RUNS),
    program("setarch", "x86_64 -R rm a", ALSO_DELETES)
        .takes(&[switch("-R -L -v")])
        .rows(&[on("x86_64|i*86|linux*|arm*|aarch64", ALSO_RUNS)])
        .does(ALSO_RUNS),
    // The first operand is a time, a mask, a priority, a folder or a user.
    program("faketime taskset chrt chroot arch-chroot gosu su-exec setuidgid", "1 rm a", ALSO_DELETES)
        .rows(&[on("*", ALSO_RUNS)]),
    gnu("xvfb-run", "-as -ac rm a", ALSO_DELETES)
        .takes(&[valued("-e -f -n -p -s -w --server-args --server-num"), switch("-a -d -l --auto-servernum")])
        .does(ALSO_RUNS),
    gnu("systemd-run", "--user -p A=1 rm a", ALSO_DELETES)
        .takes(&[
            valued("--working-directory").means(Means::Folder),
            valued("-E -H -M -p -u --setenv --property --unit --slice --uid --gid --description --on-*"),
            switch("-d -G -P -q -r -t --user --scope --same-dir --wait --pty --pipe --collect --quiet"),
        ])
        .does(ALSO_RUNS),
    gnu("nsenter", "-t 1 -m rm a", ALSO_DELETES)
        .takes(&[valued("-t -S -G --target"), optional("-a -m -u -i -n -p -C -U -r -w")])
        .does(ALSO_RUNS),
    gnu("unshare", "-rn rm a", ALSO_DELETES)
        .takes(&[valued("-w --wd").means(Means::Folder), switch("-c -f -i -m -n -p -r -u -C -U")])
        .does(ALSO_RUNS),
    program("strace ltrace", "-fe open rm a", ALSO_DELETES)
        .takes(&[
            valued("-o --output").means(Means::Output),
            valued("-a -e -E -p -P -s -u"),
            switch("-c -C -f -q -r -t -T -v -y"),
        ])
        .does(ALSO_RUNS),
    program("perf", "stat -e cycles rm a", ALSO_DELETES).rows(&[on("stat|record|trace", ALSO_RUNS)]),
    gnu("flock", "-w 5 lock rm a", ALSO_DELETES)
        .takes(&[CODE, valued("-w -E --timeout --wait"), switch("-e -F -n -o -s -u -x --nonblock")])
        .rows(&[on("*", ALSO_RUNS)]),
    // On macOS, the command follows the file.
    gnu("script", "-q log rm a", ALSO_DELETES)
        .takes(&[CODE, switch("-a -e -f -F -q --quiet --return")])
        .rows(&[on("*", ALSO_RUNS)]),
    gnu("watch", "-n 1 rm a", DELETES)
        .takes(&[EXEC, valued("-n -q --interval"), optional("-d --differences"), switch("-b -c -e -g -t")])
        .does(Wraps(|run, options| {
            if options.has(EXEC) {
                _ = run.runs(&options.operands)
            } else {
                _ = runs_line(run, &options.operands)
            }
        })),
    program("watchexec entr cross-env-shell", "rm a", ALSO_DELETES).does(Wraps(|run, options| {
        run.unknown();
        runs_line(run, &options.operands);
    })),
    program("nodemon", "-x 'rm a'", ALSO_DELETES).takes(&[valued("-x --exec").means(Means::Code)]),
    program("hyperfine", "-w 3 'rm a'", ALSO_DELETES)
        .takes(&[
            valued("-p -s -c --prepare --setup --cleanup --conclude").means(Means::Code),
            valued("-w -r -m -M -n -S --warmup --runs --min-runs --max-runs --command-name --export-*"),
        ])
        .does(Then(each_line)),
    program("concurrently", "-kn x 'rm a'", ALSO_DELETES)
        .takes(&[
            valued("--teardown").means(Means::Code),
            valued("-n -c -m -p -s --names --prefix --prefix-colors --success"),
            switch("-k -r"),
        ])
        .does(Then(each_line)),
    program("parallel", "-j 2 ::: 'rm a'", ALSO_DELETES)
        .takes(&[
            valued("-j -n -N -a -S -I -P --jobs --max-args --timeout --joblog --results --halt --colsep"),
            switch("-0 -k -m -q -u -X --bar --eta --keep-order --line-buffer --tag --will-cite"),
        ])
        .rows(&[on("", Changes).when(&[With(switch("--dry-run --dryrun"))])])
        .does(Wraps(parallel)),
    bare("at batch", "now <<< 'rm a'", ALSO_DELETES).does(Then(|run, _| {
        run.unknown();
        run.runs_shell(run.input.clone());
    })),
    program("screen", "-dmS x rm a", ALSO_DELETES)
        .takes(&[valued("-S -c -p -t -Logfile"), switch("-d -D -m -L -X")])
        .does(ALSO_RUNS),
    program("tmux", "new -ds x 'rm a'", ALSO_DELETES)
        .leading(&[valued("-L -S")])
        .takes(&[valued("-t")])
        .rows(&[
            on("ls|list-sessions|list-windows|list-panes|has-session $", ReadsAsListed)
                .takes(&[valued("-F"), switch("-a -s")]),
            on("kill-server", Risks(Hazard::KillByName, "end every terminal session, the user's too")),
            on(
                "new|new-session|new-window|neww|split-window|splitw|respawn*|run|run-shell",
                Wraps(in_terminal),
            )
            .takes(&[
                valued("-c").means(Means::Folder),
                valued("-s -n -x -y -e -F -l -p"),
                switch("-A -b -d -h -k -P -v"),
            ]),
            on("send-keys|send * Enter|C-m $", Then(typed_line)),
        ]),
    bare("sudoedit", "a", "Privilege; edit a").does(Then(|run, options| {
        _ = run.runs_as("sudo", &[&["-e".into()], options.operands_from(0)].concat())
    })),
];

fn runs_line<'a>(run: &'a mut Run, words: &[Value]) -> &'a mut Nested {
    run.runs_shell(Value::joined(words, " "))
}

fn each_line(run: &mut Run, options: &Options) {
    run.unknown();
    options.operands.iter().for_each(|code| _ = run.runs_shell(code.clone()));
}

/// Runs `NAME=value… command`.
fn with_variables(run: &mut Run, words: &[Value]) {
    let assignment = |word: &Value| {
        word.text
            .split_once('=')
            .filter(|(name, _)| is_name(name))
            .map(|(name, value)| (name.to_owned(), word.with_text(value)))
    };
    let variables: Vec<_> = words.iter().map_while(assignment).collect();
    let nested = run.runs(&words[variables.len()..]);
    nested.variables = variables;
}

fn env(run: &mut Run, options: &Options) {
    let words = options.operands_from(usize::from(options.word(0) == "-"));
    if let Some(line) = options.value(SPLIT) {
        runs_line(run, &[std::slice::from_ref(line), words].concat());
    } else if words.iter().all(|word| word.text.contains('=')) {
        run.output = if options.has(EMPTY) { Value::mixed(words) } else { Value::of(Source::Environment) };
    } else {
        with_variables(run, words);
    }
}

fn sudo(run: &mut Run, options: &Options) {
    if options.has(LIST) || (options.has(FORGET) && options.only(&[FORGET]) && options.operands.is_empty()) {
        return run.unknown_unless(options.has(LIST));
    }
    run.hazard(Hazard::Privilege, "run as root or as another user");
    match options.operands_from(0) {
        files if options.has(EDIT) => files.iter().for_each(|file| run.edit(file)),
        [] if options.has(SHELL) => _ = run.runs_shell(run.input.clone()),
        words => with_variables(run, words),
    }
}

fn as_another_user(run: &mut Run, options: &Options) {
    run.hazard(Hazard::Privilege, "act as another user");
    match options.operands_from(0) {
        _ if options.has(CODE) => {}
        command if options.has(USER) => _ = run.runs(command),
        [_, code] if run.name == "sg" => _ = run.runs_shell(code.clone()),
        _ => _ = run.runs_shell(run.input.clone()),
    }
}

/// The items that arrive on standard input: each word if they are few and known, or else one for all.
fn items(input: &Value, by_line: bool) -> Vec<Value> {
    const LONGEST_INPUT: usize = 1 << 14;
    const MAX_LINES: usize = 64;
    let item = |text: &str| input.with_text(text.trim().trim_matches(['"', '\'']));
    if input.is_opaque() || input.text.len() > LONGEST_INPUT {
        vec![super::readers::some_lines(input)]
    } else if !by_line {
        input.text.split_whitespace().map(item).collect()
    } else if input.text.lines().count() > MAX_LINES {
        vec![Value::mixed([input])]
    } else {
        input.text.lines().map(item).collect()
    }
}

fn xargs(run: &mut Run, options: &Options) {
    let mut input = run.read_all(&Vec::from_iter(options.value(ITEMS).cloned()));
    if let Some(delimiter) = options.value(DELIMITER).and_then(Value::known).filter(|it| it.len() == 1) {
        input.text = input.text.replace(delimiter, "\n");
    }
    let command = if options.operands.is_empty() { vec!["echo".into()] } else { options.operands.clone() };
    let given = options.value(PLACEHOLDER).or(options.value(REPLACE));
    let placeholder = given.map(|it| it.text.as_str()).or(options.has(REPLACE).then_some("{}"));
    let commands = match placeholder.filter(|placeholder| !placeholder.is_empty()) {
        Some(placeholder) => {
            items(&input, true).iter().map(|item| substituted(&command, placeholder, item)).collect()
        }
        None => vec![[command, items(&input, false)].concat()],
    };
    for command in commands {
        run.runs(&command).input = Some(Value::default());
    }
}

fn parallel(run: &mut Run, options: &Options) {
    run.unknown();
    let mut groups = options.operands.split(|word| word.text == ":::");
    let command = groups.next().unwrap_or_default();
    let given: Vec<Value> = groups.flatten().take(64).cloned().collect();
    for item in if given.is_empty() { items(run.input, true) } else { given } {
        let mut words = substituted(command, "{}", &item);
        if !command.iter().any(|word| word.text.contains("{}")) {
            words.push(item);
        }
        runs_line(run, &words);
    }
}

fn in_terminal(run: &mut Run, options: &Options) {
    run.unknown();
    match options.operands_from(0) {
        [code] => run.runs_shell(code.clone()),
        command => run.runs(command),
    };
}

/// Keys may be meant for any program, so only a whole line that a shell could read is taken as one.
fn typed_line(run: &mut Run, options: &Options) {
    run.unknown();
    let is_whole = |line: &&Value| shell_words::split(&line.text).is_ok() && !line.text.contains(['(', ')']);
    if let Some(line) = options.subcommand.get(1).filter(is_whole) {
        run.runs_shell(line.clone());
    }
}
