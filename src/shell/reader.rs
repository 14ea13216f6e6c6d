//! The parser's state and its character reader, which removes line continuations and enforces the limits.

use std::cell::OnceCell;
use std::rc::Rc;

use super::syntax::{Span, Word};
use super::{Error, MAX_DEPTH};

pub type Parsed<T> = Result<T, Error>;

/// Syntax that only zsh has is tried once bash has refused the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Bash,
    Zsh,
}

/// The tree of this many words stays within about 100 MB.
const MAX_WORDS: usize = 400_000;

pub struct Parser<'a> {
    pub text: &'a str,
    /// The position in `text`.
    pub at: usize,
    pub dialect: Dialect,
    is_zsh: &'a dyn Fn() -> bool,
    /// The here-documents that the current line has opened.
    pub heredocs: Vec<PendingHeredoc>,
    pub in_substitution: bool,
    /// A syntax error inside backticks or a here-document. Bash parses those only when it runs them, and then
    /// carries on.
    pub deferred_error: Option<Error>,
    /// For text cut out of other text: where each of its bytes stood in the original.
    origins: Option<&'a [usize]>,
    depth: usize,
    words: usize,
    /// How many more bytes may be read a second time.
    rereads: usize,
}

pub fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

/// A here-document whose body starts after the next newline.
pub struct PendingHeredoc {
    pub delimiter: String,
    /// Any quoting in the delimiter makes the body plain data.
    pub quoted: bool,
    pub strips_tabs: bool,
    pub body: Rc<OnceCell<Word>>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, dialect: Dialect, is_zsh: &'a dyn Fn() -> bool) -> Self {
        Self {
            text,
            at: 0,
            dialect,
            is_zsh,
            heredocs: Vec::new(),
            in_substitution: false,
            deferred_error: None,
            origins: None,
            depth: 0,
            words: 0,
            rereads: 8 * text.len() + 100_000,
        }
    }

    /// Whether to take zsh's reading of text that bash would also accept, such as `$file:h`.
    pub fn prefers_zsh(&self) -> bool {
        self.dialect == Dialect::Zsh || (self.is_zsh)()
    }

    pub fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// The coming bytes with their offsets, without continuations.
    fn ahead(&self) -> impl Iterator<Item = (usize, u8)> + 'a {
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        std::iter::from_fn(move || {
            while bytes.get(at..at + 2) == Some(b"\\\n") {
                at += 2;
            }
            at += 1;
            Some((at - 1, *bytes.get(at - 1)?))
        })
    }

    pub fn peek(&mut self) -> Option<u8> {
        while self.text.as_bytes().get(self.at..self.at + 2) == Some(b"\\\n") {
            self.at += 2;
        }
        self.text.as_bytes().get(self.at).copied()
    }

    pub fn peek_second(&self) -> Option<u8> {
        self.ahead().nth(1).map(|(_, byte)| byte)
    }

    /// Takes the next character as it stands, even the start of a continuation.
    pub fn take_raw(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> String {
        let mut taken = String::new();
        while self.peek().is_some_and(&wanted) {
            taken.extend(self.take_raw());
        }
        taken
    }

    fn end_of(&self, token: &str) -> Option<usize> {
        let mut ahead = self.ahead();
        token.bytes().try_fold(self.at, |_, wanted| {
            ahead.next().filter(|next| next.1 == wanted).map(|next| next.0 + 1)
        })
    }

    /// Whether a token comes next.
    pub fn sees(&self, token: &str) -> bool {
        self.end_of(token).is_some()
    }

    /// Takes a token if it comes next, and tells whether it did.
    pub fn eat(&mut self, token: &str) -> bool {
        self.end_of(token).map(|end| self.at = end).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.missing(token)) }
    }

    /// Whether the next word is exactly this one, unquoted.
    pub fn sees_keyword(&self, keyword: &str) -> bool {
        if !self.sees(keyword) {
            return false;
        }
        let mut after = self.ahead().skip(keyword.len()).map(|(_, byte)| byte);
        match (after.next(), after.next()) {
            (Some(b'<' | b'>'), Some(b'(')) => false,
            (next, _) => next.is_none_or(ends_word),
        }
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.sees_keyword(keyword) && self.eat(keyword)
    }

    pub fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.missing(keyword)) }
    }

    /// Skips spaces and a comment, up to the newline.
    pub fn skip_blanks(&mut self) {
        while matches!(self.peek(), Some(b' ' | b'\t')) {
            self.at += 1;
        }
        if self.peek() == Some(b'#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    pub fn skip_lines(&mut self) -> Parsed<()> {
        self.skip_blanks();
        while self.eat("\n") {
            self.heredoc_bodies()?;
            self.skip_blanks();
        }
        Ok(())
    }

    /// Where a position in this text stood in the original command.
    pub fn origin(&self, at: usize) -> usize {
        self.origins.map_or(at, |origins| origins.get(at).or(origins.last()).copied().unwrap_or_default())
    }

    pub fn span(&self, start: usize, end: usize) -> Span {
        let first = self.origin(start);
        first..if end > start { self.origin(end - 1) + 1 } else { first }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::Syntax { message: message.into(), at: self.origin(self.at) }
    }

    /// The error for a token that should have come next.
    pub fn missing(&self, token: &str) -> Error {
        match self.next_token() {
            Some(found) => self.error(format!("`{token}` is missing before `{found}`")),
            None => self.error(format!("`{token}` is missing")),
        }
    }

    pub fn unexpected(&self) -> Error {
        match self.next_token() {
            Some(found) => self.error(format!("`{found}` is not expected here")),
            None => self.error("the line ends too early"),
        }
    }

    fn next_token(&self) -> Option<String> {
        let token: String =
            self.rest().chars().take(20).take_while(|next| !matches!(next, ' ' | '\n')).collect();
        (!token.is_empty()).then_some(token)
    }

    pub fn deeper<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Error::Limit("it nests more than 128 levels deep"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub fn count_word(&mut self) -> Parsed<()> {
        self.words += 1;
        if self.words > MAX_WORDS { Err(Error::Limit("it has more than 400,000 words")) } else { Ok(()) }
    }

    /// Counts bytes that are parsed a second time. Without a limit, `$(($(($((…` would take exponential time.
    fn reread(&mut self, bytes: usize) -> Parsed<()> {
        self.rereads = self
            .rereads
            .checked_sub(bytes)
            .ok_or(Error::Limit("its brackets and quotes nest in too many ways"))?;
        Ok(())
    }

    pub fn rewind(&mut self, to: usize) -> Parsed<()> {
        self.reread(self.at.saturating_sub(to))?;
        self.at = to;
        Ok(())
    }

    /// Parses text that was cut out of this text, under the same limits. Bash reads such text only when
    /// it runs it, so what `parse` had found before a syntax error is kept and the error is reported last.
    pub fn parse_inner<T: Default>(
        &mut self,
        inner_text: &InnerText,
        parse: impl FnOnce(&mut Parser, &mut T) -> Parsed<()>,
    ) -> Parsed<T> {
        self.reread(inner_text.text.len())?;
        let mut inner = Parser::new(&inner_text.text, self.dialect, self.is_zsh);
        inner.origins = Some(&inner_text.origins);
        inner.depth = self.depth;
        inner.words = self.words;
        inner.rereads = self.rereads;
        let mut found = T::default();
        let error = inner.deeper(|inner| parse(inner, &mut found)).err().or(inner.deferred_error);
        self.words = inner.words;
        self.rereads = inner.rereads;
        match error {
            Some(limit @ Error::Limit(_)) => return Err(limit),
            error => self.deferred_error = self.deferred_error.take().or(error),
        }
        Ok(found)
    }
}

/// Text on its way to a parse of its own, such as a backtick's body with its escapes removed.
#[derive(Default)]
pub struct InnerText {
    pub text: String,
    origins: Vec<usize>,
}

impl InnerText {
    /// Adds text that stands at `at` in the parser's text.
    pub fn push(&mut self, parser: &Parser, text: &str, at: usize) {
        self.text.push_str(text);
        self.origins.extend((at..at + text.len()).map(|at| parser.origin(at)));
    }

    pub fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
        self.origins.truncate(length);
    }
}
