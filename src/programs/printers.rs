//! Programs whose output is made from their arguments or the environment, and so can often be known.

use super::Run;
use super::options::{Means, Opt, Options, optional, switch, valued};
use super::table::Condition::With;
use super::table::Does::{Reads, ReadsAsListed, Runs, Then};
use super::table::{Program, bare, gnu, on, program};
use crate::plumbing::Names;
use crate::shell::escapes;
use crate::vocabulary::{Change, Effect, HOLE, Source, Value};

const NOTHING: &str = "nothing";
const RAW: Opt = switch("-r -R");
const LINES: Opt = switch("-l -N");
const FOLDER: Opt = switch("-d --directory");
const INSIDE: Opt = valued("-p");
const IN_TEMP: Opt = optional("--tmpdir");
const PREFIX: Opt = switch("-t");
const NAME_ONLY: Opt = switch("-u --dry-run");
const LOOKUP: Opt = switch("-a -p -s -v -V");
const RESOLVE: Opt = switch("-f -e -m");

pub const PROGRAMS: &[Program] = &[
    bare("echo", "-n rm a | sh", "delete a").does(Then(echo)),
    program("print", "-l : 'rm a' | sh", "delete a").takes(&[RAW, LINES, switch("-n")]).does(Then(
        |run, options| {
            run.output = Value::joined(&options.operands, if options.has(LINES) { "\n" } else { " " });
            if !options.has(RAW) {
                run.output.text = escapes::decode_echo(&run.output.text);
            }
            run.output.text.push('\n');
        },
    )),
    bare("printf", "'rm %s' a | sh", "delete a").does(Then(printf)),
    bare("true false : sleep wait shopt setopt unsetopt unalias ulimit umask disown clear", "1", NOTHING)
        .does(Then(|run, _| {
            run.output = Value::default();
            run.succeeds = Names("true false :").has(run.name).then_some(run.name != "false");
        })),
    bare("jobs", "-x rm a", "delete a").rows(&[on("-*x*", Runs)]).does(Reads),
    bare("pwd", "-P | xargs touch", "create .").does(Then(|run, _| run.output = spelled(run, &".".into()))),
    gnu("mktemp", "-u", NOTHING)
        .takes(&[FOLDER, INSIDE, IN_TEMP, PREFIX, NAME_ONLY, valued("--suffix"), switch("-q")])
        .does(Then(mktemp)),
    gnu("dirname basename realpath readlink", "a", NOTHING).takes(&[RESOLVE]).does(Then(path_part)),
    program("which", "-v a", NOTHING).takes(&[LOOKUP]).does(Then(path_of_program)),
    // The tracer itself follows `command PROGRAM`, since it is a builtin.
    program("command", "-v a", NOTHING).transparent().takes(&[LOOKUP]).does(Then(path_of_program)),
    gnu("printenv", "", "show the environment").takes(&[switch("-0 --null")]).does(Then(|run, options| {
        let value =
            |name: &Value| run.world.variable(&name.text).unwrap_or_else(|| run.world.inherited(&name.text));
        let values: Vec<Value> = options.operands.iter().map(value).collect();
        run.output =
            if values.is_empty() { Value::of(Source::Environment) } else { Value::joined(&values, "\n") };
    })),
    // An operand of `date` that does not start with `+` is a time to set the clock to.
    gnu("date gdate", "-d now +%s", NOTHING)
        .takes(&[
            valued("-s --set").means(Means::Change),
            valued("-d -f -r -v -z --date --file --reference --rfc-3339"),
            optional("-I --iso-8601"),
            switch("-R -u --utc --universal --rfc-email --rfc-2822 --debug"),
        ])
        .rows(&[
            on("$", ReadsAsListed),
            on("+* $", ReadsAsListed),
            on("", ReadsAsListed).when(&[With(switch("-j"))]),
        ]),
    gnu("hostname", "-f", NOTHING)
        .takes(&[switch(
            "-a -A -d -f -i -I -s --short --fqdn --long --domain --ip-address --all-ip-addresses",
        )])
        .rows(&[on("$", ReadsAsListed)]),
];

fn spelled(run: &Run, path: &Value) -> Value {
    run.target(path).spelled_text().into()
}

fn path_of_program(run: &mut Run, options: &Options) {
    if let [name] = options.operands.as_slice() {
        run.output = format!("{HOLE}/{}", name.text).into();
    }
}

fn echo(run: &mut Run, _: &Options) {
    let is_option = |arg: &&Value| {
        arg.text
            .strip_prefix('-')
            .is_some_and(|letters| !letters.is_empty() && letters.chars().all(|it| "neE".contains(it)))
    };
    let (options, words) = run.args.split_at(run.args.iter().take_while(is_option).count());
    let has = |letter| options.iter().any(|option| option.text.contains(letter));
    run.output = Value::joined(words, " ");
    if run.output.text.contains('\\') && (has('e') || (!has('E') && run.world.is_zsh())) {
        run.output.text = escapes::decode_echo(&run.output.text);
    }
    if !has('n') {
        run.output.text.push('\n');
    }
}

fn printf(run: &mut Run, _: &Options) {
    const LONGEST: usize = 1 << 20;
    let args = run.args.strip_prefix(&["--".into()]).unwrap_or(run.args);
    let Some((format, values)) = args.split_first() else { return };
    let format = format.with_text(&escapes::decode_all(&format.text.replace("\\0", "\\n")));
    let mut output = format.with_text("");
    let mut values = values.iter();
    loop {
        let values_left = values.len();
        let mut rest = format.text.as_str();
        while let Some((before, after)) = rest.split_once('%') {
            output.text.push_str(before);
            let end = after
                .find(|next: char| next.is_ascii_alphabetic() || next == '%')
                .map_or(after.len(), |at| at + 1);
            match (&after[..end], (!after.starts_with('%')).then(|| values.next()).flatten()) {
                ("%", _) => output.text.push('%'),
                ("s" | "d", Some(value)) => output.push(value),
                ("b", Some(value)) => output.push(&value.with_text(&escapes::decode_all(&value.text))),
                (_, value) => output.push(&Value::mixed(value)),
            }
            rest = &after[end..];
        }
        output.text.push_str(rest);
        if output.text.len() > LONGEST && values.len() > 0 {
            output = Value::mixed(args);
            break;
        }
        if values.len() == 0 || values.len() == values_left {
            break;
        }
    }
    run.output = output;
}

fn mktemp(run: &mut Run, options: &Options) {
    let name = format!("tmp.new-{}", run.world.fresh_number());
    let path: Value = match (options.value(INSIDE).or(options.value(IN_TEMP)), options.operands.first()) {
        (Some(folder), _) => format!("{}/{name}", folder.text),
        (None, Some(template)) if !options.has(PREFIX) && !options.has(IN_TEMP) => {
            format!("{}{name}", template.text.trim_end_matches('X'))
        }
        (None, _) => format!("/tmp/{name}"),
    }
    .into();
    let change = if options.has(FOLDER) { Change::MakeFolder } else { Change::Touch };
    if !options.has(NAME_ONLY) {
        run.effects.push(Effect::Write(run.target(&path), change));
    }
    run.output = path;
}

fn path_part(run: &mut Run, options: &Options) {
    let [path] = options.operands.as_slice() else { return };
    let text = path.text.trim_end_matches('/');
    run.output = match (run.name, text.rsplit_once('/')) {
        ("dirname", Some(("", _))) => "/".into(),
        ("dirname", Some((folder, _))) => path.with_text(folder),
        ("dirname", None) if path.is_known() && !text.is_empty() => ".".into(),
        ("basename", split) if !path.is_glob && path.is_known() => {
            split.map_or(text, |(_, name)| name).into()
        }
        // Links are not resolved here: the path as it is written names the same file.
        ("realpath" | "readlink", _) if options.only(&[RESOLVE]) && path.is_known() && !path.is_glob => {
            spelled(run, path)
        }
        _ => return,
    };
}
