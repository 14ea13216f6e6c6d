//! Programs whose output is made from their arguments or the environment, and so can often be known.

use super::Run;
use crate::plumbing::Names;
use crate::programs::old::{Options, Program, program};
use crate::shell::escapes;
use crate::vocabulary::{Change, Effect, HOLE, Source, Value};

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    program("echo print", echo),
    program("printf", printf),
    program("true false : sleep wait shopt setopt unsetopt ulimit umask jobs disown clear", |run| {
        run.output = Value::default();
        run.succeeds = Names("true false :").has(run.name).then_some(run.name != "false");
    }),
    program("pwd", |run| {
        run.output = run.target(&".".into()).spelled().to_string_lossy().into_owned().into()
    }),
    program("mktemp", mktemp),
    program("dirname basename realpath readlink", path_part),
    program("which command", |run| {
        if let [name] = Options::parse(run.args, "").operands.as_slice() {
            run.output = format!("{HOLE}/{}", name.text).into();
        }
    }),
    program("printenv", |run| {
        let names = Options::parse(run.args, "").operands;
        let values: Vec<Value> = names
            .iter()
            .map(|name| run.world.variable(&name.text).unwrap_or_else(|| run.world.inherited(&name.text)))
            .collect();
        run.output =
            if names.is_empty() { Value::of(Source::Environment) } else { Value::joined(&values, "\n") };
    }),
    program("date", |run| {
        let options = Options::parse(run.args, "d f r v date file reference I?");
        let formats =
            options.has("j") || options.operands.iter().all(|operand| operand.text.starts_with('+'));
        run.unknown_unless(formats && !options.has("s se*"));
    }),
    program("hostname", |run| {
        let options = Options::parse(run.args, "");
        run.unknown_unless(options.operands.is_empty() && options.only("s f d i I A short fqdn"));
    }),
];

fn echo(run: &mut Run) {
    let is_option = |arg: &&Value| {
        arg.text
            .strip_prefix('-')
            .is_some_and(|letters| !letters.is_empty() && letters.chars().all(|it| "neE".contains(it)))
    };
    let (options, words) = run.args.split_at(run.args.iter().take_while(is_option).count());
    run.output = Value::joined(words, " ");
    if options.iter().any(|option| option.text.contains('e')) {
        run.output.text = escapes::decode_all(&run.output.text);
    }
    if !options.iter().any(|option| option.text.contains('n')) {
        run.output.text.push('\n');
    }
}

fn printf(run: &mut Run) {
    const LONGEST: usize = 1 << 20;
    let args = run.args.strip_prefix(&["--".into()]).unwrap_or(run.args);
    let Some((format, values)) = args.split_first() else { return };
    let format = format.with_text(&escapes::decode_all(&format.text.replace("\\0", "\\n")));
    let (mut output, mut values) = (format.with_text(""), values.iter());
    loop {
        let left = values.len();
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
        if values.len() == 0 || values.len() == left {
            break;
        }
    }
    run.output = output;
}

fn mktemp(run: &mut Run) {
    let options = Options::parse(run.args, "p suffix");
    let name = format!("tmp.new-{}", run.world.fresh_number());
    let path: Value = match (options.value("p tmpdir"), options.operands.first()) {
        (Some(folder), _) => format!("{}/{name}", folder.text),
        (None, Some(template)) if !options.has("t tmpdir") => {
            format!("{}{name}", template.text.trim_end_matches('X'))
        }
        (None, _) => format!("/tmp/{name}"),
    }
    .into();
    let change = if options.has("d directory") { Change::MakeFolder } else { Change::Touch };
    run.effects.push(Effect::Write(run.target(&path), change));
    run.output = path;
}

fn path_part(run: &mut Run) {
    let options = Options::parse(run.args, "");
    let [path] = options.operands.as_slice() else { return };
    let text = path.text.trim_end_matches('/');
    run.output = match (run.name, text.rsplit_once('/')) {
        ("dirname", Some(("", _))) => "/".into(),
        ("dirname", Some((folder, _))) => path.with_text(folder),
        ("dirname", None) if path.is_known() && !text.is_empty() => ".".into(),
        ("basename", split) if !path.is_glob && path.is_known() => {
            split.map_or(text, |(_, name)| name).into()
        }
        // Another name for the same file.
        ("realpath" | "readlink", _) if options.only("f e m") && path.is_known() && !path.is_glob => {
            run.target(path).spelled().to_string_lossy().into_owned().into()
        }
        _ => return,
    };
}
