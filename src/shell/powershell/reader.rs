//! The parser's place in the text, and the characters that PowerShell treats alike.

use std::rc::Rc;

use crate::shell::{Error, MAX_DEPTH};

pub type Parsed<T> = Result<T, Error>;

pub struct Parser<'a> {
    pub text: &'a str,
    /// The same text, for the blocks to keep.
    pub source: Rc<str>,
    pub at: usize,
    depth: usize,
}

/// Text that was pasted from a page has these in place of `-`, and PowerShell takes them all.
pub fn is_dash(next: char) -> bool {
    matches!(next, '-' | '–' | '—' | '―')
}

pub fn is_single_quote(next: char) -> bool {
    matches!(next, '\'' | '‘' | '’' | '‚' | '‛')
}

pub fn is_double_quote(next: char) -> bool {
    matches!(next, '"' | '“' | '”' | '„')
}

pub fn is_quote(next: char) -> bool {
    is_single_quote(next) || is_double_quote(next)
}

pub fn is_line_end(next: char) -> bool {
    matches!(next, '\n' | '\r')
}

pub fn is_name_part(next: char) -> bool {
    next.is_alphanumeric() || next == '_'
}

/// Whether a bare word ends here. It does not at `>`, so `echo a>b` prints `a>b`.
pub fn ends_word(next: char) -> bool {
    next.is_whitespace() || matches!(next, '&' | '(' | ')' | ',' | ';' | '{' | '|' | '}')
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        let at = text.len() - text.trim_start_matches('\u{feff}').len();
        Self { text, source: text.into(), at, depth: 0 }
    }

    pub fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn peek_second(&self) -> Option<char> {
        self.rest().chars().nth(1)
    }

    pub fn take(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.at += next.len_utf8();
        Some(next)
    }

    pub fn take_while(&mut self, holds: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|next| !holds(next)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    pub fn sees(&self, sign: &str) -> bool {
        self.rest().starts_with(sign)
    }

    pub fn eat(&mut self, sign: &str) -> bool {
        let is_there = self.sees(sign);
        self.at += if is_there { sign.len() } else { 0 };
        is_there
    }

    /// Takes a sign that must come next, on this line or a later one.
    pub fn expect(&mut self, sign: &str) -> Parsed<()> {
        self.skip_lines()?;
        if self.eat(sign) { Ok(()) } else { self.fail(&format!("`{sign}` is missing")) }
    }

    /// The keyword that may come next, in lower case. `if(` starts with one, and `foreach-object` does not.
    pub fn keyword(&self) -> String {
        let rest = self.rest();
        let (word, after) =
            rest.split_at(rest.find(|it: char| !it.is_ascii_alphabetic()).unwrap_or(rest.len()));
        if after.chars().next().is_none_or(ends_word) { word.to_ascii_lowercase() } else { String::new() }
    }

    /// Takes a keyword if it comes next, on this line or a later one.
    pub fn eat_keyword(&mut self, keyword: &str) -> Parsed<bool> {
        let start = self.at;
        self.skip_lines()?;
        let is_there = self.keyword() == keyword;
        self.at = if is_there { self.at + keyword.len() } else { start };
        Ok(is_there)
    }

    /// Passes over spaces, comments, and a backtick at the end of a line.
    pub fn skip_spaces(&mut self) -> Parsed<()> {
        loop {
            self.take_while(|next| next.is_whitespace() && !is_line_end(next));
            if self.sees("#") {
                self.take_while(|next| !is_line_end(next));
            } else if self.sees("<#") {
                let Some(end) = self.rest()[2..].find("#>") else {
                    return self.fail("a comment is not closed");
                };
                self.at += end + "<##>".len();
            } else if self.sees("`") && self.peek_second().is_some_and(char::is_whitespace) {
                self.at += 1;
                if !self.eat("\r\n") {
                    self.take();
                }
            } else {
                return Ok(());
            }
        }
    }

    /// The same, and line breaks too.
    pub fn skip_lines(&mut self) -> Parsed<()> {
        loop {
            self.skip_spaces()?;
            if self.take_while(is_line_end).is_empty() {
                return Ok(());
            }
        }
    }

    /// The same, and semicolons too.
    pub fn skip_separators(&mut self) -> Parsed<()> {
        loop {
            self.skip_lines()?;
            if !self.eat(";") {
                return Ok(());
            }
        }
    }

    pub fn is_at_statement_end(&self) -> bool {
        self.peek().is_none_or(|next| is_line_end(next) || matches!(next, ';' | ')' | '}'))
    }

    pub fn fail<T>(&self, message: &str) -> Parsed<T> {
        Err(Error::Syntax { message: message.into(), at: self.at })
    }

    pub fn unexpected<T>(&self) -> Parsed<T> {
        match self.rest().split_whitespace().next() {
            Some(word) => self.fail(&format!("`{}` is not expected", &word[..word.floor_char_boundary(40)])),
            None => self.fail("it ends too early"),
        }
    }

    /// Parses something one level deeper, unless that would risk overflowing the stack.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Error::Limit("it nests too deeply"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
