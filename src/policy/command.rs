//! A command as a policy names it. People copy these from their host's settings, so a final `:*` is
//! understood, and a `Bash(…)` around the command is reported.

use anyhow::{Result, ensure};
use serde::de::{self, value::SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

use crate::plumbing::{Names, wildcard};
use crate::vocabulary::CommandPattern;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Command(CommandPattern);

impl From<Command> for String {
    fn from(command: Command) -> Self {
        shell_words::quote(command.as_str()).into()
    }
}

impl TryFrom<String> for Command {
    type Error = anyhow::Error;

    /// A pattern that could match nothing is a mistake.
    fn try_from(text: String) -> Result<Self> {
        let unquoted = text.split(['\'', '"', '\\']).next().unwrap_or_default();
        ensure!(!unquoted.starts_with("Bash("), "write the command alone, without `Bash(…)`");
        let is_sign = |word: &str| word.ends_with(';') || Names("| || |& & && < > >>").has(word);
        ensure!(
            !unquoted.split_whitespace().any(is_sign),
            "`{text}` is more than one simple command; name one of them, or quote a sign that is part of an argument"
        );
        CommandPattern::new(&text).map(Self)
    }
}

impl Command {
    pub fn matches(&self, line: &str) -> bool {
        self.0.matches(line)
    }

    /// The patterns that this stands for in a rule that asks or denies. As in a host's settings, `make:*` also
    /// means `make *`.
    pub fn forbidden(&self) -> impl Iterator<Item = CommandPattern> {
        let open = self
            .as_str()
            .strip_suffix(":*")
            .map(|start| shell_words::quote(&format!("{start} *")).into_owned());
        open.and_then(|it| CommandPattern::new(&it).ok()).into_iter().chain([self.0.clone()])
    }

    /// Whether the pattern starts with a variable, as `RAILS_ENV=test rails *` does.
    pub fn sets_variable(&self) -> bool {
        self.as_str().split(' ').next().is_some_and(|first| wildcard("*=*", first))
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

/// One pattern, or a list of them.
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Commands(pub Vec<Command>);

impl<'de> Deserialize<'de> for Commands {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> de::Visitor<'de> for Either {
            type Value = Vec<Command>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a command in quotes, or a list of them")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                Ok(vec![Command::try_from(text.to_owned()).map_err(E::custom)?])
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list))
            }
        }
        if source.is_human_readable() { source.deserialize_any(Either) } else { Vec::deserialize(source) }
            .map(Self)
    }
}
