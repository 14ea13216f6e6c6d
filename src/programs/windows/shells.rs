//! The programs that start PowerShell, cmd and WSL: where each finds the code that it runs.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::switches_in;
use crate::programs::options::Options;
use crate::programs::table::Does::Then;
use crate::programs::table::{Program, bare};
use crate::programs::{Language, PathStyle, Run};
use crate::shell::command_line;
use crate::vocabulary::{Hazard, Source, Value};

pub const PROGRAMS: &[Program] = &[
    bare("pwsh powershell pwsh-preview", "-nop -ex Bypass -c ri a", "delete a").does(Then(powershell)),
    bare("cmd", "//d //c 'del a'", "delete a").does(Then(cmd)),
    bare("wsl", "-d Ubuntu -- unlink a", "delete a").does(Then(wsl)),
];

/// What one of PowerShell's own options is for.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Command,
    File,
    Encoded,
    Folder,
    Valued,
    Reports,
}

/// Each option with the shortest start that stands for it.
const OPTIONS: &[(&str, &str, Kind)] = &[
    ("command", "c", Kind::Command),
    ("commandwithargs", "commandw", Kind::Command),
    ("cwa", "cwa", Kind::Command),
    ("file", "f", Kind::File),
    ("encodedcommand", "e", Kind::Encoded),
    ("ec", "ec", Kind::Encoded),
    ("workingdirectory", "wo", Kind::Folder),
    ("wd", "wd", Kind::Folder),
    ("executionpolicy", "ex", Kind::Valued),
    ("ep", "ep", Kind::Valued),
    ("windowstyle", "w", Kind::Valued),
    ("inputformat", "inp", Kind::Valued),
    ("if", "if", Kind::Valued),
    ("outputformat", "o", Kind::Valued),
    ("of", "of", Kind::Valued),
    ("configurationname", "config", Kind::Valued),
    ("settingsfile", "settings", Kind::Valued),
    ("version", "v", Kind::Reports),
    ("help", "h", Kind::Reports),
    ("?", "?", Kind::Reports),
];

/// The name of an option. It may follow one dash, two dashes or a slash.
fn option_name(word: &Value) -> Option<String> {
    let dashed = word.text.strip_prefix("--").or(word.text.strip_prefix('-')).filter(|name| !name.is_empty());
    dashed.map(str::to_lowercase).or_else(|| switches_in(word).filter(|it| it.len() == 1)?.pop())
}

fn powershell(run: &mut Run, _: &Options) {
    let mut rest = run.args;
    // Without an option, Windows PowerShell takes its first operand for a command, and pwsh takes it for a file.
    let mut kind = if run.name == "powershell" { Kind::Command } else { Kind::File };
    while let Some(name) = rest.first().and_then(option_name) {
        rest = &rest[1..];
        match OPTIONS
            .iter()
            .find(|(whole, shortest, _)| whole.starts_with(&name) && name.starts_with(shortest))
        {
            Some((_, _, Kind::Reports)) if rest.is_empty() => return,
            Some((_, _, Kind::Valued | Kind::Reports)) => _ = rest.split_off_first(),
            Some((_, _, Kind::Folder)) => run.folder = rest.split_off_first().cloned(),
            Some((_, _, code)) => {
                kind = *code;
                break;
            }
            None => {}
        }
    }
    let (code, args) = match (kind, rest.first().filter(|first| first.text != "-")) {
        (_, None) => (run.input.clone(), &[][..]),
        (Kind::Encoded, Some(encoded)) => (decoded(encoded), &[][..]),
        (Kind::File, Some(file)) => (run.read(file), rest),
        _ => (Value::joined(rest, " "), &[][..]),
    };
    let takes_input = rest.first().is_none_or(|first| first.text == "-");
    run.interprets(Language::PowerShell, code, args).input = takes_input.then(Value::default);
}

/// The code in `-EncodedCommand`, which is UTF-16 in Base64.
fn decoded(encoded: &Value) -> Value {
    let bytes = encoded.known().and_then(|text| BASE64_STANDARD.decode(text.trim().as_bytes()).ok());
    match bytes {
        Some(bytes) => encoding_rs::UTF_16LE.decode(&bytes).0.replace('\0', "").into(),
        None => Value::mixed([encoded, &Value::of(Source::Decoded)]),
    }
}

/// cmd reads its command line as one text, so what it runs depends on how the caller has quoted the arguments.
fn cmd(run: &mut Run, _: &Options) {
    let starts_code = |arg: &Value| {
        let text = arg.text.to_lowercase();
        let options = text.strip_prefix("//").or(text.strip_prefix('/'))?;
        let before = options
            .split('/')
            .take_while(|it| !it.starts_with(['c', 'k', 'r']))
            .map(|it| it.len() + 1)
            .sum::<usize>();
        arg.text
            .get(text.len() - options.len() + before + 1..)
            .filter(|_| before < options.len())
            .map(|glued| arg.with_text(glued))
    };
    let Some((at, glued)) = run.args.iter().enumerate().find_map(|(at, arg)| Some((at, starts_code(arg)?)))
    else {
        run.interprets(Language::Cmd, run.input.clone(), &[]).input = Some(Value::default());
        return;
    };
    let args = Vec::from_iter(
        Some(glued).filter(|it| !it.text.is_empty()).into_iter().chain(run.args[at + 1..].iter().cloned()),
    );
    // PowerShell passes on the quotes inside an argument as they are. Git Bash puts a backslash in front of each,
    // which means nothing to cmd. Where that leads depends on the command, so the line as it was meant counts too.
    let mut lines = vec![command_line::join(&args, command_line::wrapped)];
    if run.world.path_style() != PathStyle::Windows {
        lines.push(command_line::join(&args, command_line::escaped));
        lines.dedup();
    }
    for line in lines {
        run.interprets(Language::Cmd, line.with_text(&without_outer_quotes(&line.text)), &[]);
    }
}

/// cmd drops the first and the last quote of a line that starts with one, unless they hold just a program's path.
fn without_outer_quotes(line: &str) -> String {
    let Some((inside, after)) = line.strip_prefix('"').and_then(|rest| rest.rsplit_once('"')) else {
        return line.into();
    };
    let is_program = [".exe", ".bat", ".cmd"].iter().any(|end| inside.to_lowercase().ends_with(end))
        && inside.split(' ').next().is_some_and(|first| first.contains(['\\', '/']))
        && !inside.contains(['"', '&', '<', '>', '|']);
    if is_program { line.into() } else { format!("{inside}{after}") }
}

fn wsl(run: &mut Run, _: &Options) {
    let mut rest = run.args;
    let mut has_shell = true;
    while let Some(option) = rest.first().filter(|first| first.text.starts_with('-') || first.text == "~") {
        rest = &rest[1..];
        match option.text.as_str() {
            "-d" | "--distribution" | "-u" | "--user" | "--shell-type" => _ = rest.split_off_first(),
            "--cd" => {
                run.folder = rest.split_off_first().map(|it| it.with_text(&it.text.replacen('~', "/root", 1)))
            }
            "~" => run.folder = Some("/root".into()),
            "-e" | "--exec" | "--" => {
                has_shell = option.text == "--";
                break;
            }
            "-l" | "--list" | "--status" | "-v" | "--version" | "--help" => return,
            "--unregister" => {
                return run.hazard(Hazard::DestroyVolume, "delete a Linux system, and all files in it");
            }
            _ => return run.unknown(),
        }
    }
    // Linux's shell gets the command line as Windows has it, in which only an argument with a space has quotes.
    let quote = if has_shell { command_line::escaped } else { |word: &str| shell_words::quote(word).into() };
    let code = if rest.is_empty() { run.input.clone() } else { command_line::join(rest, quote) };
    run.interprets(Language::WslShell, code, &[]);
}
