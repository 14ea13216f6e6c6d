//! The command line of a host's program.

use std::path::PathBuf;

use crate::programs::options::{Opt, Options, Style, Takes, switch};
use crate::vocabulary::Value;

#[derive(Debug, Default)]
pub struct Flags {
    pub options: Options,
    /// Where the paths in them start.
    pub start: PathBuf,
}

impl Flags {
    /// Any other option is taken for a switch, so that it hides none of the `known` ones as its value.
    pub fn read<'a>(words: impl Iterator<Item = &'a str>, known: &[Opt]) -> Self {
        let words = words.flat_map(|word| match word.split_at_checked(2) {
            // A short option's value may be joined on.
            Some((flag, value))
                if !value.is_empty()
                    && known.iter().any(|it| it.takes != Takes::Nothing && it.spellings.has(flag)) =>
            {
                vec![flag, value.trim_start_matches('=')]
            }
            _ => vec![word],
        });
        let (words, known) = (Vec::from_iter(words.map(Value::from)), [known, &[switch("*")]].concat());
        let options = Options::readings(&words, &(Style::Exact, &known[..])).pop().unwrap_or_default();
        Self { options, start: PathBuf::new() }
    }

    pub fn values(&self, flag: Opt) -> impl Iterator<Item = &str> {
        self.options.values(flag).map(|value| value.text.as_str())
    }
}
