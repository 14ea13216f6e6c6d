//! Bash syntax and word expansion. Knows no program, and nothing of danger.

pub mod braces;
mod compound;
pub mod escapes;
pub mod expand;
mod grammar;
pub mod numbers;
mod parameter;
mod reader;
mod redirect;
pub mod syntax;
mod word;

use reader::{Dialect, Parser};
use syntax::List;

/// How deeply commands and expansions may nest. A stack overflow cannot be caught, so this is the defence.
pub const MAX_DEPTH: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    Syntax {
        message: String,
        at: usize,
    },
    /// Names the limit that was reached.
    Limit(&'static str),
}

/// The commands before the first error, which bash would run, and that error.
pub fn parse(text: &str) -> (List, Option<Error>) {
    let as_bash = Parser::new(text, Dialect::Bash).program();
    if let (_, Some(Error::Syntax { .. })) = as_bash
        && let as_zsh @ (_, None) = Parser::new(text, Dialect::Zsh).program()
    {
        return as_zsh;
    }
    as_bash
}
