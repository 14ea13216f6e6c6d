//! The positional parameters, and the builtins that work through them.

use super::{Traced, Tracer};
use crate::shell::expand::Shell;
use crate::shell::syntax::is_name;
use crate::vocabulary::Value;

/// Whether a value is sure to be one argument, and not any number of them.
fn is_one_argument(value: &Value) -> bool {
    !value.is_opaque() && !value.is_glob
}

impl Tracer<'_> {
    fn arguments(&self) -> Option<&[Value]> {
        self.scope.variables.get("@").map(|all| all.values.as_slice())
    }

    /// `$#`.
    pub(super) fn argument_count(&self) -> Option<usize> {
        self.arguments().filter(|all| all.iter().all(is_one_argument)).map(<[_]>::len)
    }

    /// `$1` and so on, as no value or one. An unknown argument may stand for all that are missing.
    pub(super) fn argument(&self, position: usize) -> Option<Vec<Value>> {
        let all = self.arguments()?;
        Some(
            all.get(position - 1)
                .or(all.last().filter(|last| !is_one_argument(last)))
                .cloned()
                .into_iter()
                .collect(),
        )
    }

    /// How many arguments `getopts` has read.
    fn options_read(&self) -> Option<usize> {
        let Some(next) = self.scope.variables.get("OPTIND") else { return Some(0) };
        next.values.first().map_or(Some(0), |next| next.text.parse::<usize>().ok()?.checked_sub(1))
    }

    /// How many arguments neither `shift` nor `getopts` has taken.
    pub(super) fn arguments_left(&self) -> Option<usize> {
        Some(self.arguments()?.len().saturating_sub(self.options_read()?))
    }

    pub(super) fn shift(&mut self, args: &[Value]) -> Traced<Option<bool>> {
        let all = self.variable("@");
        let count = args.first().map_or(Some(1), |count| count.text.parse().ok());
        let (rest, succeeds) = match count.map(|count| all.split_at_checked(count)) {
            Some(None) if all.iter().all(is_one_argument) => return Ok(Some(false)),
            // A script that is given `"$dir"` nearly always takes it for one argument.
            Some(Some((taken, rest))) if !rest.is_empty() || taken.iter().all(is_one_argument) => {
                (rest.into(), Some(true))
            }
            _ => (vec![Value::mixed(&all)], None),
        };
        self.set("@", rest, false)?;
        Ok(succeeds)
    }

    pub(super) fn getopts(&mut self, args: &[Value]) -> Traced<Option<bool>> {
        let found = match args {
            [letters, _] => letters.known().and_then(|letters| self.next_option(letters)),
            _ => None,
        };
        let succeeds = found.as_ref().map(|found| found.letter.is_some());
        let values = match found {
            Some(FoundOption { letter, value, read }) => {
                [letter.unwrap_or('?').to_string().into(), value, (read + 1).to_string().into()]
            }
            None => [Value::unknown(), Value::mixed(&self.variable("@")), Value::unknown()],
        };
        let name = args.get(1).map_or("", |name| &name.text);
        for (name, value) in
            [name, "OPTARG", "OPTIND"].into_iter().zip(values).filter(|(name, _)| is_name(name))
        {
            self.assign(name, value)?;
        }
        Ok(succeeds)
    }

    /// What `getopts` finds, unless it is a bundle of letters, a mistake or not known.
    fn next_option(&self, letters: &str) -> Option<FoundOption> {
        let all = self.arguments()?;
        let read = self.options_read()?;
        let end = |read| Some(FoundOption { letter: None, value: Value::default(), read });
        let Some(word) = all.get(read) else { return end(read) };
        let mut rest = match word.known().filter(|_| !word.is_glob)? {
            "--" => return end(read + 1),
            text if text.len() > 1 && text.starts_with('-') => text[1..].chars(),
            _ => return end(read),
        };
        let letter = rest.next().filter(|&letter| letter != ':')?;
        let (value, taken) = match (letters.split_once(letter)?.1.starts_with(':'), rest.as_str()) {
            (false, "") => (Value::default(), 1),
            (false, _) => return None,
            (true, "") => (all.get(read + 1)?.clone(), 2),
            (true, attached) => (word.with_text(attached), 1),
        };
        Some(FoundOption { letter: Some(letter), value, read: read + taken })
    }
}

struct FoundOption {
    /// The option's letter, or nothing at the end of the options.
    letter: Option<char>,
    value: Value,
    /// How many arguments have been read, with this option.
    read: usize,
}
