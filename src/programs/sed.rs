//! sed and awk, whose scripts can write files and run commands.

use super::Run;
use super::options::{Means, Opt, Options, optional, switch, valued};
use super::readers::{SHOWS, excerpt};
use super::table::Does::Then;
use super::table::{Program, gnu};
use crate::plumbing::Names;
use crate::vocabulary::{Change, HOLE, Source, Value};

const SCRIPT: Opt = valued("-e --expression --source");
const SCRIPT_FILE: Opt = valued("-f --file").means(Means::Change);
const IN_PLACE: Opt = optional("-i -I --in-place");
const SEPARATOR: Opt = valued("-F --field-separator");
const INCLUDE: Opt = valued("-i --include").means(Means::Change);

pub const PROGRAMS: &[Program] = &[
    gnu("sed gsed", "-i.bak s/x/y/ a", "read a; write a.bak; read a; copy a to a.bak; edit a")
        .takes(&[
            SCRIPT,
            SCRIPT_FILE,
            IN_PLACE,
            // `-l` takes a value to GNU and none to BSD, so it is left to be read both ways.
            valued("--line-length"),
            switch("-a -b -E -n -r -s -u -z --binary --debug --follow-symlinks --null-data --posix --quiet"),
            switch("--regexp-extended --sandbox --separate --silent --unbuffered"),
        ])
        .does(Then(sed)),
    gnu("awk gawk mawk nawk", "-v x=1 1 a", SHOWS)
        .takes(&[
            SCRIPT,
            SCRIPT_FILE,
            SEPARATOR,
            INCLUDE,
            valued("-v --assign"),
            switch("-b -c -k -M -n -N -P -r -S --bignum --csv --posix --re-interval --sandbox --traditional"),
        ])
        .does(Then(awk)),
];

/// The script, and the files that it works on.
fn script<'a>(run: &mut Run, options: &Options, operands: &'a [Value]) -> (Value, &'a [Value]) {
    let (script, files) =
        match operands.split_first().filter(|_| !options.has(SCRIPT) && !options.has(SCRIPT_FILE)) {
            Some((script, files)) => (script.clone(), files),
            None => (Value::joined(options.values(SCRIPT), "\n"), operands),
        };
    run.unknown_unless(!script.is_opaque() && options.are_all_listed());
    (script, files)
}

fn sed(run: &mut Run, options: &Options) {
    let mut operands = options.operands.as_slice();
    let mut suffix = options.value(IN_PLACE);
    let in_place = options.has(IN_PLACE) || suffix.is_some();
    // On macOS the suffix is the next argument.
    // No script starts with a dot. After `-e`, though, a word such as `.env` is a file.
    let wants_script = !options.has(SCRIPT) && !options.has(SCRIPT_FILE);
    let is_suffix = |word: &str| {
        word.is_empty()
            || Names(".bak .bk .orig .old .tmp .backup ~").has(word)
            || (wants_script && word.starts_with('.'))
    };
    if in_place && operands.len() > 1 && is_suffix(options.word(0)) {
        suffix = operands.split_off_first();
    }
    let (script, files) = script(run, options, operands);
    let text = excerpt(run, files);
    if sed_script(run, &script.text).is_none() {
        run.unknown();
    }
    for file in files.iter().filter(|_| in_place) {
        if let Some(suffix) = suffix.filter(|suffix| !suffix.text.is_empty()) {
            run.back_up(file, suffix);
        }
        run.edit(file);
    }
    if !in_place && !hides_values(&script.text) {
        run.output.push(&text);
    }
}

/// Whether the script cuts every line off at its `=`, as in `s/=.*/=***/`.
fn hides_values(script: &str) -> bool {
    script.split(';').any(|command| {
        let Some(rest) = command.trim().strip_prefix('s') else { return false };
        let mut fields = rest.split(rest.chars().next().unwrap_or('/')).skip(1);
        let pattern = fields.next().unwrap_or_default();
        let replacement = fields.next().unwrap_or("&");
        let pattern = pattern.replace(['\\', '(', ')', '$', '^'], "");
        Names("=.* =.+ =..* .*=.* [*]?=.* [*]*=.* [*]+=.*").has(&pattern)
            && !replacement.contains('&')
            && !replacement.contains("\\2")
            && (!replacement.contains("\\1") || !command.contains("=\\(") && !command.contains("=("))
    })
}

/// Notes the files that a script writes or reads. Gives nothing if it runs commands or is not understood.
fn sed_script(run: &mut Run, mut rest: &str) -> Option<()> {
    fn line(text: &str) -> (&str, &str) {
        text.split_once('\n').unwrap_or((text, ""))
    }
    loop {
        rest = rest.trim_start_matches(|next: char| {
            next.is_whitespace() || next.is_ascii_digit() || next == HOLE || ";,$!~+{}IM".contains(next)
        });
        let mut after = rest.chars();
        let Some(command) = after.next() else { return Some(()) };
        rest = match command {
            '/' => after_delimiter(after.as_str(), '/', true)?,
            '\\' => {
                let delimiter = after.next()?;
                after_delimiter(after.as_str(), delimiter, true)?
            }
            's' | 'y' => {
                let delimiter = after.next()?;
                let flags = after_delimiter(
                    after_delimiter(after.as_str(), delimiter, command == 's')?,
                    delimiter,
                    false,
                )?;
                // What follows the harmless flags, `w` or `e`, reads as the command of that name.
                flags.trim_start_matches(|flag: char| flag.is_ascii_digit() || "gpiImM".contains(flag))
            }
            'w' | 'W' | 'r' | 'R' => {
                let (file, rest) = line(after.as_str());
                if matches!(command, 'w' | 'W') {
                    run.replace(&file.trim().into())
                } else {
                    run.show_file(&file.trim().into())
                }
                rest
            }
            'e' => {
                run.runs_shell(line(after.as_str()).0.into());
                return None;
            }
            'a' | 'i' | 'c' | '#' => {
                let mut cut = line(after.as_str());
                while command != '#' && cut.0.ends_with('\\') {
                    cut = line(cut.1);
                }
                cut.1
            }
            ':' | 'b' | 't' | 'T' => {
                after.as_str().trim_start_matches(|next| !matches!(next, ';' | '\n' | '}'))
            }
            _ if "pPdDnNgGhHxlqQz=F".contains(command) => after.as_str(),
            _ => return None,
        };
    }
}

/// The text after the next `delimiter` that is neither escaped nor, in a regex, inside brackets.
fn after_delimiter(text: &str, delimiter: char, is_regex: bool) -> Option<&str> {
    let mut rest = text.chars();
    loop {
        match rest.next()? {
            next if next == delimiter => return Some(rest.as_str()),
            '\\' => drop(rest.next()),
            '[' if is_regex => {
                let class = rest.as_str().trim_start_matches('^');
                rest = class.strip_prefix(']').unwrap_or(class).split_once(']')?.1.chars();
            }
            _ => {}
        }
    }
}

fn awk(run: &mut Run, options: &Options) {
    let (script, files) = script(run, options, &options.operands);
    let text = excerpt(run, files);
    if awk_script(run, &script.text).is_none() {
        run.unknown();
    }
    let compact = script.text.replace(' ', "");
    let splits_at_equals = options.value(SEPARATOR).is_some_and(|separator| separator.text == "=");
    let names_only = splits_at_equals
        && compact.contains("print$1")
        && compact.replace("length($2)", "").matches('$').count() == 1;
    if options.values(INCLUDE).any(|module| module.text == "inplace") {
        files.iter().for_each(|file| run.edit(file));
    } else if !names_only && compact != "END{printNR}" {
        run.output.push(&text);
    }
    if script.text.contains("in ENVIRON") {
        run.output.add_sources(&[Source::Environment]);
    }
}

/// Notes the commands and files that a script names. Gives nothing if it does more than read and print.
fn awk_script(run: &mut Run, script: &str) -> Option<()> {
    let literal = |text: &str| Some(Value::from(text.trim_start().strip_prefix('"')?.split_once('"')?.0));
    let mut rest = script;
    let mut is_after_operand = false;
    let mut is_printing = false;
    let mut parentheses = 0;
    let mut only_reads = true;
    while let Some(next) = rest.chars().next() {
        let word =
            &rest[..rest.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(rest.len())];
        rest = &rest[word.len().max(next.len_utf8())..];
        match (word, next) {
            ("print" | "printf", _) => {
                is_printing = true;
                parentheses = 0;
            }
            ("system", _) => {
                only_reads = false;
                literal(rest.trim_start().trim_start_matches('(')).map(|code| run.runs_shell(code));
            }
            ("getline", _) => drop(
                rest.split_once('<').and_then(|(_, file)| literal(file)).map(|file| run.show_file(&file)),
            ),
            ("", '"') => rest = after_delimiter(rest, '"', false)?,
            ("", '/') if !is_after_operand => rest = after_delimiter(rest, '/', true)?,
            ("", '#') => rest = rest.trim_start_matches(|next| next != '\n'),
            ("", '(') => parentheses += 1,
            ("", ')') => parentheses -= 1,
            ("", ';' | '}') => is_printing = false,
            ("", '\n') if is_after_operand => is_printing = false,
            ("", '|') if rest.starts_with('|') => rest = &rest[1..],
            ("", '|' | '@') => only_reads = false,
            ("", '>') if is_printing && parentheses <= 0 => {
                match (rest.strip_prefix('>'), literal(rest.trim_start_matches('>'))) {
                    (Some(after), Some(file)) => {
                        run.write(&file, Change::Append(Value::unknown()));
                        rest = after;
                    }
                    (None, Some(file)) => run.replace(&file),
                    (_, None) => only_reads = false,
                }
            }
            _ => {}
        }
        if !matches!(next, ' ' | '\t') {
            is_after_operand = (!word.is_empty() && !word.starts_with("print"))
                || ")]\"".contains(next)
                || (next == '/' && !is_after_operand);
        }
    }
    only_reads.then_some(())
}
