//! Word expansion: what a command would receive. What cannot be known becomes a hole, never a guess.

use super::Error;
use super::braces::{self, Atom};
use super::syntax::{List, Parameter, Part, Word, bare};
use super::{modifiers, numbers};
use crate::vocabulary::{HOLE, Source, Value};

type Expanded<T> = Result<T, Error>;

/// The shell in which words are expanded.
pub trait Shell {
    /// The elements of a variable: one for a plain value, none if it is known to be unset.
    fn variable(&mut self, name: &str) -> Vec<Value>;
    /// Whether neither the call nor its environment has the variable.
    fn is_set_nowhere(&self, name: &str) -> bool;
    /// Notes that `${name:?}` has met an empty variable, and tells whether that is sure to end the shell.
    fn fail_on_empty(&mut self) -> bool;
    fn assign(&mut self, name: &str, value: Value) -> Expanded<()>;
    /// Follows a substituted list and gives its output. One that `consumes` reads the command's output.
    fn substitute(&mut self, list: &List, consumes: bool) -> Expanded<Value>;
    /// Notes that the shell would expand a value once more, in a way that is not followed here.
    fn reevaluate(&mut self) -> Expanded<()>;
    /// Where the holes came from that were already in the code, as in `sh -c "rm $file"`.
    fn origins(&self) -> &[Source];
    fn spend(&mut self, work: usize) -> Expanded<()>;
    /// Whether the call is being read as zsh. Asking marks the call for a second reading, so ask only where the two
    /// shells differ.
    fn is_zsh(&self) -> bool;
    /// Whether zsh's `setopt extendedglob` may be in force, which makes patterns of `^x` and `*~x`.
    fn has_extended_glob(&self) -> bool;
}

/// The arguments that words become, after braces, `~`, parameters, substitutions and splitting.
pub fn fields(words: &[Word], shell: &mut impl Shell) -> Expanded<Vec<Value>> {
    let mut fields = Fields { splits: true, ..Fields::default() };
    for word in words {
        if !word.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('{'))) {
            fields.word(word, shell)?;
            fields.end();
            continue;
        }
        for atoms in braces::expand(word)? {
            shell.spend(atoms.len())?;
            let runs = atoms.chunk_by(|a, b| matches!((a, b), (Atom::Character(_), Atom::Character(_))));
            let count = runs.clone().count();
            for (index, run) in runs.enumerate() {
                let text = run.iter().filter_map(Atom::character);
                match run {
                    [Atom::Part(part)] => fields.part(part, shell)?,
                    _ => fields.bare(&text.collect::<String>(), index == 0, index + 1 == count, shell),
                }
            }
            fields.end();
        }
    }
    Ok(fields.done)
}

/// A word that is neither split nor matched against files, such as an assignment's value.
pub fn single(word: &[Part], shell: &mut impl Shell) -> Expanded<Value> {
    let mut fields = Fields::default();
    fields.word(word, shell)?;
    fields.end();
    Ok(fields.done.pop().unwrap_or_default())
}

/// A word that text is matched against, as in `case`. It comes as a glob, or is not known.
pub fn pattern(word: &[Part], shell: &mut impl Shell) -> Expanded<Value> {
    let mut fields = Fields::default();
    fields.word(word, shell)?;
    let mut value = fields.current.unwrap_or_default();
    let is_literal = |part: &Part| match part {
        Part::Parameter(parameter) => parameter.quoted,
        Part::Substitution { quoted, .. } => *quoted,
        _ => true,
    };
    // A `*` in an unquoted variable is a wildcard, but has been escaped here. So the pattern is not known.
    if value.is_glob || (fields.pattern != value.text && !word.iter().all(is_literal)) {
        value.text.push(HOLE);
    } else {
        value.text = fields.pattern;
        value.is_glob = true;
    }
    Ok(value)
}

/// The arguments that words have become so far. A shell calls each one a field.
#[derive(Default)]
struct Fields {
    /// Unquoted expansions are split at spaces and matched against files.
    splits: bool,
    done: Vec<Value>,
    current: Option<Value>,
    /// The current field as a glob, with its quoted characters escaped.
    pattern: String,
}

impl Fields {
    fn end(&mut self) {
        let pattern = std::mem::take(&mut self.pattern);
        if let Some(mut field) = self.current.take() {
            if field.is_glob {
                field.text = pattern;
            }
            self.done.push(field);
        }
    }

    fn quoted(&mut self, text: &str) {
        self.current.get_or_insert_default().text.push_str(text);
        if text.contains(['*', '?', '[']) {
            self.pattern.push_str(&glob::Pattern::escape(text));
        } else {
            self.pattern.push_str(text);
        }
    }

    /// Adds text in which `*`, `?` and `[` keep their meaning.
    fn pattern_text(&mut self, text: &str, is_glob: bool) {
        let field = self.current.get_or_insert_default();
        field.text.push_str(text);
        field.is_glob |= is_glob;
        self.pattern.push_str(text);
    }

    fn unquoted(&mut self, text: &str) {
        let has_class = text.split_once('[').is_some_and(|(_, rest)| rest.contains(']'));
        self.pattern_text(text, self.splits && (has_class || text.contains(['*', '?'])));
    }

    fn word(&mut self, word: &[Part], shell: &mut impl Shell) -> Expanded<()> {
        for (index, part) in word.iter().enumerate() {
            match part {
                Part::Bare(text) => self.bare(text, index == 0, index + 1 == word.len(), shell),
                _ => self.part(part, shell)?,
            }
        }
        Ok(())
    }

    /// Gives the current field the sources of any holes that were already in the code.
    fn inherit(&mut self, text: &str, shell: &impl Shell) {
        if !shell.origins().is_empty() && text.contains(HOLE) {
            self.current.get_or_insert_default().add_sources(shell.origins());
        }
    }

    /// Unquoted text, in which `~` counts at the start of a word and after `name=`.
    fn bare(&mut self, text: &str, first: bool, last: bool, shell: &mut impl Shell) {
        self.inherit(text, shell);
        // zsh's `^x` and `*~x` mean every name but `x`. They are read as `*`, which covers that.
        let before = |sign: &str| text.split_once(sign).map(|(start, _)| start);
        let starts_name = |start: &&str| (first && start.is_empty()) || start.ends_with('/');
        let negation = before("*~").or(before("^").filter(starts_name));
        if let Some(start) = negation.filter(|_| self.splits && shell.has_extended_glob()) {
            return self.bare(&format!("{start}*"), first, last, shell);
        }
        let tilde = text.split_once('~').filter(|(before, after)| {
            let named = before.strip_suffix('=').is_some_and(super::syntax::is_name);
            first && (before.is_empty() || named) && (last || after.contains('/'))
        });
        let Some((before, after)) = tilde else { return self.unquoted(text) };
        let (user, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
        let mut folder = |name| shell.variable(name).pop().map_or(HOLE.into(), |value| value.text);
        let folder = match user {
            "" => folder("HOME"),
            "+" => folder("PWD"),
            "-" => folder("OLDPWD"),
            "root" => "/root".into(),
            _ if user.starts_with(char::is_alphabetic) => format!("/home/{user}"),
            _ => format!("~{user}"),
        };
        self.quoted(before);
        self.quoted(&folder);
        self.unquoted(rest);
    }

    fn part(&mut self, part: &Part, shell: &mut impl Shell) -> Expanded<()> {
        match part {
            Part::Bare(text) => self.unquoted(text),
            Part::Quoted(text) => {
                self.quoted(text);
                self.inherit(text, shell);
            }
            Part::Parameter(parameter) => {
                let values = resolve(parameter, shell)?;
                if values.is_empty() && parameter.name == "@" {
                    self.current.take_if(|field| field.text.is_empty());
                }
                for (index, value) in values.iter().enumerate() {
                    if index > 0 {
                        if self.splits { self.end() } else { self.quoted(" ") }
                    }
                    self.insert(value, parameter.quoted, shell)?;
                }
            }
            Part::Substitution { list, quoted } => {
                let mut output = shell.substitute(list, false)?;
                output.text.truncate(output.text.trim_end_matches('\n').len());
                self.insert(&output, *quoted, shell)?;
            }
            Part::Process { list, consumes } => {
                let output = shell.substitute(list, *consumes)?;
                self.insert(&Value::pipe(output), true, shell)?;
            }
            Part::Arithmetic(expression) => {
                let value =
                    arithmetic(expression, shell)?.map_or_else(Value::unknown, |it| it.to_string().into());
                self.insert(&value, true, shell)?;
            }
            Part::Array(elements) => {
                let elements = fields(elements, shell)?;
                self.insert(&Value::mixed(&elements), true, shell)?;
            }
            Part::GlobGroup(inner) => {
                single(inner, shell)?;
                // A group such as `!(a|b)` is read as `*`, which covers whatever it selects.
                if self.pattern.ends_with(['!', '^', '@', '+', '?', '*']) {
                    self.pattern.pop();
                }
                self.pattern_text("*", true);
            }
            Part::Qualifiers { dotfiles } => {
                let (folder, name) = self.pattern.split_at(self.pattern.rfind('/').map_or(0, |at| at + 1));
                if *dotfiles && self.splits && name.starts_with('*') {
                    self.done.push(Value { is_glob: true, ..format!("{folder}.[!.]{name}").into() });
                }
                self.pattern_text("", true);
            }
        }
        Ok(())
    }

    fn insert(&mut self, value: &Value, quoted: bool, shell: &mut impl Shell) -> Expanded<()> {
        shell.spend(value.weight())?;
        if quoted || !self.splits {
            if value.is_glob {
                self.pattern_text(&value.text, true)
            } else {
                self.quoted(&value.text)
            }
            self.current.get_or_insert_default().add_sources(&value.sources);
            return Ok(());
        }
        let separators = shell.variable("IFS").pop().map_or(" \t\n".into(), |separators| separators.text);
        for (index, piece) in value.text.split(|next| next != HOLE && separators.contains(next)).enumerate() {
            shell.spend(1)?;
            if index > 0 {
                self.end();
            }
            if !piece.is_empty() {
                self.unquoted(piece);
                self.current.get_or_insert_default().add_sources(&value.sources);
            }
        }
        Ok(())
    }
}

/// Follows the substitutions in an expression. Gives its value, or else forgets the variables that it may assign.
pub fn arithmetic(expression: &[Part], shell: &mut impl Shell) -> Expanded<Option<i64>> {
    let text = single(expression, shell)?.text;
    let value = numbers::evaluate(&text, |name| Some(shell.variable(name).into_iter().next()?.text));
    if value.is_none() && text.contains(['=', '+', '-']) {
        for name in text.split(|next: char| !next.is_ascii_alphanumeric() && next != '_') {
            if super::syntax::is_name(name) {
                shell.assign(name, Value::unknown())?;
            }
        }
    }
    Ok(value)
}

/// The values of `$name` or `${…}`.
fn resolve(parameter: &Parameter, shell: &mut impl Shell) -> Expanded<Vec<Value>> {
    let Parameter { prefix, name, operator, .. } = parameter;
    let has_fallback = operator.ends_with(['-', '=', '+']);
    if *operator == "?" && shell.is_set_nowhere(name) {
        // The shell goes on only if its profile has set the variable.
        shell.assign(name, Value::unknown())?;
    }
    let mut values =
        if has_fallback && shell.is_set_nowhere(name) { Vec::new() } else { shell.variable(name) };
    match parameter.subscript.as_ref().map(|subscript| single(subscript, shell)).transpose()? {
        Some(index) if index.text == "@" || index.text == "*" => {}
        Some(index) if index.text == "0" && name == "BASH_SOURCE" => {}
        // Arrays start at 0 in bash and at 1 in zsh, so one element is never certain.
        Some(_) => values = vec![Value::mixed(&values)],
        None if name == "@" || name == "*" => {}
        None if values.len() < 2 || !shell.is_zsh() => values.truncate(1),
        None if parameter.quoted && !prefix.contains('@') => values = vec![Value::joined(&values, " ")],
        None => {}
    }
    if prefix.contains('e') || bare(&parameter.operand) == Some("@P") {
        shell.reevaluate()?;
    }
    let operand = single(&parameter.operand, shell)?;
    if prefix == "#" {
        return Ok(vec![Value::unknown()]);
    }
    let plain = matches!(prefix.as_str(), "" | "=" | "~" | "^" | "(@)");
    let suffix = format!("{operator}{}", operand.text);
    if plain && *operator == ":" && modifiers::leading(&suffix) == suffix && suffix.len() > 1 {
        if shell.is_zsh() {
            let folder = Value::joined(&shell.variable("PWD"), "").text;
            return Ok(values.iter().map(|value| modifiers::apply(value, &suffix, &folder)).collect());
        }
        // To bash, `${file:h}` is `$file` from the offset `$h` on, which is all of it if `h` is unset.
        if shell.is_set_nowhere(&suffix[1..2]) {
            return Ok(values);
        }
    }
    if *operator == ":?" && values.iter().all(|value| value.text.is_empty()) && shell.fail_on_empty() {
        return Ok(vec![Value::unknown()]);
    }
    if plain && (operator.ends_with('?') || (operator.is_empty() && parameter.operand.is_empty())) {
        return Ok(values);
    }
    let known = values.iter().all(Value::is_known);
    let is_set = values.iter().any(|value| !(operator.starts_with(':') && value.text.is_empty()));
    Ok(match operator.trim_start_matches(':') {
        _ if !plain => vec![Value::mixed(&values)],
        "-" | "=" if known && is_set => values,
        // Whether or not TMPDIR is set, `${TMPDIR:-/tmp}` is a temp folder.
        "-" | "=" if known || name == "TMPDIR" => {
            if operator.ends_with('=') {
                shell.assign(name, operand.clone())?;
            }
            vec![operand]
        }
        "-" | "=" => vec![Value::mixed(values.iter().chain([&operand]))],
        "+" if known => {
            if is_set {
                vec![operand]
            } else {
                Vec::new()
            }
        }
        "+" => vec![Value::mixed([&operand])],
        // A few leading characters tell which token is set without giving it away.
        "" if *operator == ":" && is_short_prefix(&operand.text) => {
            let mut start = Value::mixed(&values);
            start.sources.retain(|source| !matches!(source, Source::Credential(_)));
            vec![start]
        }
        _ => values
            .iter()
            .map(|value| {
                edited(value, parameter, &operand).unwrap_or_else(|| Value::mixed([value, &operand]))
            })
            .collect(),
    })
}

/// Whether the `0:4` of `${TOKEN:0:4}` takes at most the first eight characters.
fn is_short_prefix(range: &str) -> bool {
    range
        .trim_start_matches('0')
        .strip_prefix(':')
        .and_then(|length| length.parse::<u8>().ok())
        .is_some_and(|length| length <= 8)
}

/// What an operator such as `${a%.txt}` or `${a//b/c}` makes of a value that is known and short.
fn edited(value: &Value, parameter: &Parameter, operand: &Value) -> Option<Value> {
    let text = value.known().filter(|text| text.len() <= 512 && !value.is_glob)?;
    let operand = operand.known().filter(|operand| !operand.contains(['?', '[']))?;
    let text = match parameter.operator {
        ",," if operand.is_empty() && text.is_ascii() => text.to_lowercase(),
        "^^" if operand.is_empty() && text.is_ascii() => text.to_uppercase(),
        "//" => {
            let is_plain = |both: &&str| both.len() <= 64 && !both.contains(['*', '#', '%', '&', '~']);
            let (old, new) = bare(&parameter.operand).filter(is_plain)?.split_once('/')?;
            (!old.is_empty()).then(|| text.replace(old, new))?
        }
        operator => trim(text, operator, operand)?.into(),
    };
    Some(value.with_text(&text))
}

/// `${x#pattern}` and its kin.
fn trim<'a>(text: &'a str, operator: &str, pattern: &str) -> Option<&'a str> {
    let matches = |part: &str| crate::plumbing::wildcard(pattern, part);
    let mut cuts = (0..=text.len()).filter_map(|at| text.split_at_checked(at));
    let kept = match operator {
        "#" => cuts.find(|cut| matches(cut.0)).map(|cut| cut.1),
        "##" => cuts.rfind(|cut| matches(cut.0)).map(|cut| cut.1),
        "%" => cuts.rfind(|cut| matches(cut.1)).map(|cut| cut.0),
        "%%" => cuts.find(|cut| matches(cut.1)).map(|cut| cut.0),
        _ => return None,
    };
    Some(kept.unwrap_or(text))
}
