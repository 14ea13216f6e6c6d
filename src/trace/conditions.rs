//! Tests and `case`: which way they go, where known values and the disk settle it. `None` means that a test
//! may go either way.

use super::presence::DiskFacts;
use super::scope::Scope;
use super::variables::hides_a_command;
use super::{Traced, Tracer};
use crate::plumbing::{Names, all_hold, any_holds, shell_match};
use crate::shell::expand::{self, Shell};
use crate::shell::numbers;
use crate::shell::syntax::{Arm, ArmEnd, Word, bare};
use crate::vocabulary::{HOLE, Value, tidy};
use crate::workspace::Presence;

/// The work of compiling a small regular expression.
const REGEX_WORK: usize = 2_000;

/// `[ … ]` or `[[ … ]]`. Only the second takes patterns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Brackets {
    Single,
    Double,
}

impl Brackets {
    /// The words for "or" and for "and".
    fn connectives(self) -> (&'static str, &'static str) {
        match self {
            Self::Single => ("-o", "-a"),
            Self::Double => ("||", "&&"),
        }
    }
}

/// Whether a test begins with `!`, and the rest of its words.
fn without_negation(words: &[Value]) -> (bool, &[Value]) {
    match words {
        [not, rest @ ..] if not.text == "!" && !rest.is_empty() => (true, rest),
        _ => (false, words),
    }
}

impl Tracer<'_> {
    /// Ends a command whose outcome may be known, and gives the scope in which it failed.
    pub(super) fn outcome(&mut self, succeeds: Option<bool>) -> Scope {
        let mut failed = self.scope.clone();
        self.scope.is_reached &= succeeds != Some(false);
        failed.is_reached &= succeeds != Some(true);
        failed
    }

    /// Expands words that choose a branch. A variable that unread code may have changed is unknown there.
    pub(super) fn deciding<T>(&mut self, expand: impl FnOnce(&mut Self) -> Traced<T>) -> Traced<T> {
        let outer = std::mem::replace(&mut self.flow.is_deciding, true);
        let expanded = expand(self);
        self.flow.is_deciding = outer;
        expanded
    }

    pub(super) fn double_brackets(&mut self, words: &[Word]) -> Traced<Scope> {
        let mut values = Vec::new();
        for (index, word) in words.iter().enumerate() {
            let operator = words[..index].last().and_then(|operator| bare(operator));
            let expand =
                if matches!(operator, Some("=" | "==" | "!=")) { expand::pattern } else { expand::single };
            let mut value = self.deciding(|tracer| expand(word, tracer))?;
            if operator == Some("=~") {
                self.charge(REGEX_WORK)?;
                value.text.extend(bare(word).is_none().then_some(HOLE));
            }
            values.push(value);
        }
        if values.iter().any(|value| hides_a_command(&value.text)) {
            self.reevaluate()?;
        }
        Ok(self.run_test(&values, Brackets::Double))
    }

    /// Follows a test, and gives the scope in which it failed. Each scope learns what the test shows of files.
    pub(super) fn run_test(&mut self, words: &[Value], brackets: Brackets) -> Scope {
        let mut failed = self.outcome(self.test(words, brackets));
        let (or, and) = brackets.connectives();
        let has = |sign: &str| words.iter().any(|word| word.text == sign);
        if has("(") {
            return failed;
        }
        let mut if_true = self.scope.disk_facts.clone();
        for part in words.split(|word| word.text == or || word.text == and) {
            let (negated, part) = without_negation(part);
            let [operator, path] = part else { continue };
            if !has(or) {
                self.note_file_test(&mut if_true, &operator.text, path, !negated);
            }
            if !has(and) {
                self.note_file_test(&mut failed.disk_facts, &operator.text, path, negated);
            }
        }
        self.scope.disk_facts = if_true;
        failed
    }

    /// Notes what follows from a test such as `-d build`, given whether it `holds`.
    fn note_file_test(&self, disk_facts: &mut DiskFacts, operator: &str, path: &Value, holds: bool) {
        let [folder] = &*self.scope.folders else { return };
        let target = self.target(path, folder);
        let Some(path) = target.exact().filter(|_| Names("-e -f -r -d -s").has(operator)) else { return };
        match (operator, holds, self.workspace.presence(path)) {
            ("-d", true, _) => disk_facts.add_folder(tidy(path), self.steps.len()),
            ("-e" | "-f" | "-s", false, Presence::File) | ("-e" | "-d", false, Presence::Folder) => {
                // After `rm link`, what the link led to is still there.
                disk_facts.add_gone(self.workspace.resolve_name(path));
            }
            _ => {}
        }
    }

    fn test(&self, words: &[Value], brackets: Brackets) -> Option<bool> {
        if brackets == Brackets::Single && words.len() <= 3 {
            return self.comparison(words, brackets);
        }
        let (or, and) = brackets.connectives();
        if words.iter().any(|word| word.text == "(") {
            return None;
        }
        any_holds(words.split(|word| word.text == or).map(|words| {
            all_hold(words.split(|word| word.text == and).map(|words| self.comparison(words, brackets)))
        }))
    }

    fn comparison(&self, words: &[Value], brackets: Brackets) -> Option<bool> {
        let (negated, words) = without_negation(words);
        let is_empty = |word: &Value| (!word.is_opaque()).then_some(word.text.is_empty());
        let holds = match words {
            [word] => !is_empty(word)?,
            [operator, word] if operator.text == "-n" => !is_empty(word)?,
            [operator, word] if operator.text == "-z" => is_empty(word)?,
            [operator, name] if operator.text == "-v" => self.is_set_nowhere(&name.text).then_some(false)?,
            [operator, path] => self.file_test(&operator.text, path)?,
            [left, operator, right] => match operator.text.as_str() {
                "=" | "==" | "!=" if right.is_glob && brackets == Brackets::Single => return None,
                "=" | "==" => matches(left, right)?,
                "!=" => !matches(left, right)?,
                "=~" if brackets == Brackets::Double => regex_matches(left, right)?,
                operator if operator.starts_with('-') => {
                    numbers::apply(&left.text, operator, &right.text)? != 0
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(holds != negated)
    }

    fn file_test(&self, operator: &str, path: &Value) -> Option<bool> {
        let [folder] = &*self.scope.folders else { return None };
        if path.text.is_empty() {
            return matches!(operator, "-e" | "-f" | "-r" | "-d" | "-s").then_some(false);
        }
        match (operator, self.sure_presence(&self.target(path, folder), folder)) {
            ("-e" | "-f" | "-r", Presence::File) | ("-e" | "-d", Presence::Folder) => Some(true),
            ("-e" | "-f" | "-r" | "-d" | "-s", Presence::Absent) if !self.overlay.may_have_created() => {
                Some(false)
            }
            _ => None,
        }
    }

    pub(super) fn case(&mut self, subject: &Word, arms: &[Arm]) -> Traced {
        let subject = self.deciding(|tracer| expand::single(subject, tracer))?;
        let mut ends = Vec::new();
        let mut falls_through = self.scope.unreached();
        for Arm { patterns, body, end } in arms {
            let patterns = patterns.iter().map(|word| self.deciding(|tracer| expand::pattern(word, tracer)));
            let patterns = patterns.collect::<Traced<Vec<_>>>()?;
            self.charge(patterns.len() * subject.weight())?;
            let not_taken =
                self.outcome(any_holds(patterns.iter().map(|pattern| matches(&subject, pattern))));
            self.join(falls_through)?;
            let failed = self.list(body)?;
            self.join(failed)?;
            let done = std::mem::replace(&mut self.scope, not_taken);
            falls_through = done.unreached();
            match end {
                ArmEnd::Leave => ends.push(done),
                ArmEnd::FallThrough => falls_through = done,
                ArmEnd::TestNext => self.join(done)?,
            }
        }
        ends.into_iter().chain([falls_through]).try_for_each(|end| self.join(end))
    }
}

/// Whether text matches a pattern, if that can be told. A `text` that is itself a glob stands for an unknown name.
fn matches(text: &Value, pattern: &Value) -> Option<bool> {
    if pattern.is_glob && pattern.text == "*" {
        return Some(true);
    }
    let text = text.known().filter(|_| !text.is_glob)?;
    if pattern.is_glob { shell_match(pattern.known()?, text) } else { Some(pattern.known()? == text) }
}

/// Follows `[[ text =~ expression ]]`. The regex crate reads an expression as POSIX does, except for its flags and
/// its operations on classes.
fn regex_matches(text: &Value, expression: &Value) -> Option<bool> {
    let is_common = |it: &&str| it.len() <= 256 && !it.contains("(?") && !Names("*[*--*]* *[*[*]]*").has(it);
    let text = text.known().filter(|it| !text.is_glob && it.is_ascii() && !it.contains('\n'))?;
    Some(regex::Regex::new(expression.known().filter(is_common)?).ok()?.is_match(text))
}
