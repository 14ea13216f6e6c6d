//! The syntax of bash with everyday zsh, of PowerShell and of cmd. Knows no program, and nothing of danger.

pub mod braces;
pub mod cmd;
pub mod command_line;
mod compound;
pub mod escapes;
pub mod expand;
mod grammar;
mod modifiers;
pub mod numbers;
mod parameter;
pub mod powershell;
mod reader;
mod redirect;
pub mod syntax;
mod word;

use reader::{Dialect, Parser};
use syntax::List;

/// How deeply commands and expansions may nest. A stack overflow cannot be caught, so it must be prevented.
pub const MAX_DEPTH: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    Syntax {
        message: String,
        at: usize,
    },
    /// A limit was reached. The text follows "because", as in "it nests too deeply".
    Limit(&'static str),
}

/// The commands before the first error, which bash would run, and that error.
/// `is_zsh` is asked only about text that both shells accept and read differently.
pub fn parse(text: &str, is_zsh: &dyn Fn() -> bool) -> (List, Option<Error>) {
    let as_bash = Parser::new(text, Dialect::Bash, is_zsh).program();
    if let (_, Some(Error::Syntax { .. })) = as_bash
        && let as_zsh @ (_, None) = Parser::new(text, Dialect::Zsh, is_zsh).program()
    {
        return as_zsh;
    }
    as_bash
}
