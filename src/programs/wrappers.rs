//! Programs that run another command.

use super::Run;
use super::find::substituted;
use crate::programs::old::table::Does::{Changes, Reads, Runs, RunsInProject, Then};
use crate::programs::old::{Options, Program, program, tool};
use crate::shell::syntax::is_name;
use crate::vocabulary::{Hazard, Source, Value};

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    program("xargs gxargs", xargs),
    program("env genv cross-env", env),
    program("sudo doas pkexec run0 sudoedit", sudo),
    tool("timeout gtimeout", "k s kill-after signal", &[("*", Runs)]),
    tool(
        "nice ionice stdbuf setsid caffeinate unbuffer chronic busybox toybox",
        "n c i o e t w adjustment",
        &[("", Runs)],
    ),
    tool(
        "nohup arch-chroot proxychains proxychains4 torsocks faketime fakeroot xvfb-run systemd-run nsenter unshare firejail valgrind catchsegv",
        "f s t",
        &[("", RunsInProject)],
    ),
    tool("time gtime", "f o format output", &[("-o|--output", RunsInProject), ("", Runs)]),
    tool("strace ltrace", "e o p s", &[("", RunsInProject)]),
    tool("taskset chrt chroot gosu su-exec", "", &[("*", RunsInProject)]),
    tool("sshpass", "p f d P", &[("", Runs)]),
    tool("shx", "", &[("", Runs)]),
    tool(
        "rtk",
        "",
        &[
            ("proxy|err|test|summary", Runs),
            ("read", Then(|run, options| runs_as(run, "cat", options.from(1)))),
            ("gain|discover", Reads),
            ("init|config", Changes),
            ("", Runs),
        ],
    ),
    tool(
        "npx bunx pnpx uvx",
        "p c package call from with python",
        &[("-c", Then(|run, options| shell_option(run, options, "c"))), ("", RunsInProject)],
    ),
    tool("direnv", "", &[("exec *", RunsInProject)]),
    tool(
        "dotenv dotenvx",
        "e f v c",
        &[
            ("get|list", crate::programs::old::table::Does::Reveals),
            ("run", RunsInProject),
            ("", RunsInProject),
        ],
    ),
    tool(
        "asdf pyenv rbenv nodenv nvm fnm volta",
        "",
        &[("exec|run", RunsInProject), ("list|ls|current|version|versions|which|where|root|prefix", Reads)],
    ),
    program("watch", |run| {
        let options = Options::leading(run.args, "n d? interval", 0);
        if options.has("x exec") {
            run.runs(&options.operands)
        } else {
            run.runs_shell(Value::joined(&options.operands, " "))
        };
    }),
    program("su runuser sg", |run| {
        let options = Options::parse(run.args, "c s g u command shell user");
        run.hazard(Hazard::Privilege, "act as another user");
        match options.value("c command") {
            Some(code) => run.runs_shell(code.clone()),
            None if options.has("u user") => run.runs(&options.operands),
            None => run.runs_shell(run.input.clone()),
        };
    }),
    program("flock", |run| {
        let options = Options::leading(run.args, "w E c timeout command", 1);
        shell_option(run, &options, "c command");
        run.runs(options.from(1));
    }),
    program("script nix-shell", |run| {
        let options = Options::parse(run.args, "c command run");
        shell_option(run, &options, "c command run");
        // On macOS, the command follows the file.
        run.runs(Options::leading(run.args, "c t", 0).from(1));
    }),
    program("tmux screen", terminal),
    program("hyperfine concurrently", |run| {
        run.unknown();
        let options =
            Options::parse(run.args, "w r m M n c p s warmup runs prepare setup cleanup names export-json");
        for code in options.operands.iter().chain(options.values("prepare setup cleanup")) {
            run.runs_shell(code.clone());
        }
    }),
    program("parallel", parallel),
    program("at batch", |run| {
        run.unknown();
        run.runs_shell(run.input.clone());
    }),
];

pub fn runs_as(run: &mut Run, program: &str, args: &[Value]) {
    run.runs(&[&[program.into()], args].concat());
}

fn shell_option(run: &mut Run, options: &Options, names: &str) {
    run.unknown();
    if let Some(code) = options.value(names) {
        run.runs_shell(code.clone());
    }
}

/// Runs `NAME=value… command`.
fn with_variables<'a>(run: &'a mut Run, words: &[Value]) -> &'a mut super::Nested {
    let assignment = |word: &Value| {
        word.text
            .split_once('=')
            .filter(|(name, _)| is_name(name))
            .map(|(name, value)| (name.to_owned(), word.with_text(value)))
    };
    let variables: Vec<_> = words.iter().map_while(assignment).collect();
    let nested = run.runs(&words[variables.len()..]);
    nested.variables = variables;
    nested
}

fn env(run: &mut Run) {
    let options = Options::leading(run.args, "u C S P unset chdir split-string", 0);
    if let Some(line) = options.value("S split-string") {
        run.runs_shell(Value::joined([line].into_iter().chain(&options.operands), " "));
        return;
    }
    let words = options.operands.strip_prefix(&["-".into()]).unwrap_or(&options.operands);
    if words.iter().all(|word| word.text.contains('=')) {
        run.output = if options.has("i ignore-environment") {
            Value::mixed(words)
        } else {
            Value::of(Source::Environment)
        };
        return;
    }
    with_variables(run, words).folder = options.value("C chdir").cloned();
}

fn sudo(run: &mut Run) {
    let options = Options::leading(run.args, "u g h p C D R T U r t user group host prompt chdir", 0);
    run.hazard(Hazard::Privilege, "run with raised privileges");
    if options.has("l list") {
        return;
    }
    if run.name == "sudoedit" || options.has("e edit") {
        options.operands.iter().for_each(|file| run.edit(file));
    } else if options.operands.is_empty() && options.has("s i shell login") {
        run.runs_shell(run.input.clone());
    } else {
        with_variables(run, &options.operands).folder = options.value("D chdir").cloned();
    }
}

/// The items that arrive on standard input: each word if they are few and known, or else one for all.
fn items(input: &Value, by_line: bool) -> Vec<Value> {
    let item = |text: &str| input.with_text(text.trim().trim_matches(['"', '\'']));
    let words: Vec<Value> = match input.is_opaque() || input.text.len() > 1 << 14 {
        true => return vec![super::readers::some_lines(input)],
        false if by_line => input.text.lines().map(item).collect(),
        false => input.text.split_whitespace().map(item).collect(),
    };
    if by_line && words.len() > 64 { vec![Value::mixed([input])] } else { words }
}

fn xargs(run: &mut Run) {
    const VALUED: &str = "I J L n P s d E a R S i? l? e? max-args max-procs max-lines delimiter arg-file";
    let options = Options::leading(run.args, VALUED, 0);
    let input = run.read_all(&Vec::from_iter(options.value("a arg-file").cloned()));
    let command = if options.operands.is_empty() { vec!["echo".into()] } else { options.operands.clone() };
    let placeholder = options
        .value("I J i replace")
        .map(|it| it.text.as_str())
        .or(options.has("i replace").then_some("{}"));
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

fn parallel(run: &mut Run) {
    let options = Options::leading(run.args, "j n N a S I P jobs max-args timeout joblog results", 0);
    run.unknown();
    let mut groups = options.operands.split(|word| word.text == ":::");
    let command = groups.next().unwrap_or_default();
    let given: Vec<Value> = groups.flatten().take(64).cloned().collect();
    for item in if given.is_empty() { items(run.input, true) } else { given } {
        let mut words = substituted(command, "{}", &item);
        if !command.iter().any(|word| word.text.contains("{}")) {
            words.push(item);
        }
        run.runs_shell(Value::joined(&words, " "));
    }
}

fn terminal(run: &mut Run) {
    if run.name == "screen" {
        let options = Options::leading(run.args, "S c p t", 0);
        run.unknown();
        run.runs(&options.operands);
        return;
    }
    let options = Options::leading(run.args, "s t n c x y e L S f F", 1);
    match (options.word(0), options.from(1)) {
        ("ls" | "list-sessions" | "list-windows" | "list-panes" | "has-session", _) => return,
        ("kill-server", _) => run.hazard(Hazard::KillByName, "end every terminal session, the user's too"),
        ("new" | "new-session" | "new-window" | "neww" | "split-window" | "run-shell", command) => {
            match command {
                [code] => _ = run.runs_shell(code.clone()),
                _ => _ = run.runs(command),
            }
        }
        // Keys may be meant for any program, so only a whole line that a shell could read is taken as one.
        ("send-keys" | "send", [line, enter])
            if matches!(enter.text.as_str(), "Enter" | "C-m")
                && shell_words::split(&line.text).is_ok()
                && !line.text.contains(['(', ')']) =>
        {
            run.runs_shell(line.clone());
        }
        _ => {}
    }
    run.unknown();
}
