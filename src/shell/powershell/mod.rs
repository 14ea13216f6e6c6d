//! PowerShell's syntax. It knows no cmdlet, and nothing of danger.

mod command;
mod expression;
mod reader;
mod statement;
pub mod syntax;
#[cfg(test)]
mod tests;
mod text;

use super::Error;
use reader::Parser;
use syntax::Block;

/// PowerShell parses a whole script before it runs any of it, so after an error there are no commands.
pub fn parse(text: &str) -> Result<Block, Error> {
    Parser::new(text).script()
}
