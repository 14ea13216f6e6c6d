//! A command as a policy names it. People copy these from their host's settings, so the habits of those
//! are understood or reported.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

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

    /// The same for a rule that stops, in which a final `:*` may also mean ` *`.
    pub fn forbids(&self, line: &str) -> bool {
        self.matches(line)
            || self
                .as_str()
                .strip_suffix(":*")
                .is_some_and(|start| wildcard(start, line) || wildcard(&format!("{start} *"), line))
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}
