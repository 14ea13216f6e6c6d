//! cmd's syntax. cmd reads one line at a time, and fills in `%NAME%` before it parses the line.

use super::syntax::{Connector, Span};
use super::{Error, MAX_DEPTH};

#[derive(Debug)]
pub struct Command {
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
    pub span: Span,
}

/// Pipelines, each with what joins it to the one before. A plain `&` and a line break are no connector.
pub type Sequence = Vec<(Option<Connector>, Vec<Command>)>;

#[derive(Debug)]
pub enum Kind {
    /// The command with its quotes, and without its carets and redirections.
    Simple(String),
    Group(Sequence),
    /// `test` holds the words between `if` and the command, such as `not exist a`.
    If {
        test: Vec<String>,
        then: Sequence,
        otherwise: Sequence,
    },
    /// `options` holds the words between `for` and the variable, such as `/r` and a folder.
    For {
        options: Vec<String>,
        variable: char,
        set: String,
        body: Sequence,
    },
    Label,
}

#[derive(Debug)]
pub enum Redirect {
    Read(String),
    /// `takes_output` is false for `2>`.
    Write {
        file: String,
        appends: bool,
        takes_output: bool,
    },
}

/// The first line of a text and the rest. A line goes on while a bracket is open, and after a final caret.
pub fn first_line(text: &str) -> (&str, &str) {
    let mut depth = 0_usize;
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        end += line.len();
        let code = line.trim();
        let is_comment = code.starts_with(':') || starts_with_word(code, "rem");
        depth = depth.saturating_sub(usize::from(code.starts_with(')')))
            + usize::from(code.ends_with('(') && !is_comment);
        if depth == 0 && !code.ends_with('^') {
            break;
        }
    }
    text.split_at(end)
}

fn starts_with_word(text: &str, word: &str) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
        && text[word.len()..]
            .chars()
            .next()
            .is_none_or(|next| next.is_whitespace() || next == '(' || next == '/')
}

/// Splits the arguments of cmd's own commands. A quote only groups, and a backslash escapes nothing.
pub fn words(text: &str) -> Vec<String> {
    let mut is_quoted = false;
    let parts = text.split(|next: char| {
        is_quoted ^= next == '"';
        !is_quoted && (next.is_whitespace() || ",;=".contains(next))
    });
    parts.filter(|part| !part.is_empty()).map(|part| part.replace('"', "")).collect()
}

/// cmd refuses little, so whatever is no syntax is a part of some command.
pub fn parse(line: &str) -> Result<Sequence, Error> {
    let mut parser = Parser { text: line, at: 0, groups: 0, depth: 0 };
    parser.lines()
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// How many brackets are open. Outside all of them, a `)` is plain text.
    groups: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn skip(&mut self, is_skipped: impl Fn(char) -> bool) {
        self.at = self.text.len() - self.rest().trim_start_matches(is_skipped).len();
    }

    fn eat(&mut self, sign: &str) -> bool {
        self.skip(|next| next.is_whitespace() && next != '\n');
        let is_there = self.rest().starts_with(sign);
        self.at += if is_there { sign.len() } else { 0 };
        is_there
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.skip(|next| next.is_whitespace() && next != '\n');
        let is_there = starts_with_word(self.rest(), word);
        self.at += if is_there { word.len() } else { 0 };
        is_there
    }

    fn is_at_end(&self) -> bool {
        self.rest().is_empty() || (self.groups > 0 && self.rest().starts_with(')'))
    }

    /// Takes text up to a character outside quotes at which it `ends`. A caret takes the meaning off the next one.
    fn text_until(&mut self, ends: impl Fn(char) -> bool) -> String {
        let mut text = String::new();
        let mut is_quoted = false;
        while let Some(next) = self.rest().chars().next().filter(|&next| next != '\n') {
            if !is_quoted && (ends(next) || self.is_at_end()) {
                break;
            }
            self.at += next.len_utf8();
            is_quoted ^= next == '"';
            if next != '^' || is_quoted {
                text.push(next);
            } else if !(self.rest().starts_with(['\r', '\n']) && self.eat("\n")) {
                let escaped = self.rest().chars().next();
                self.at += escaped.map_or(0, char::len_utf8);
                text.extend(escaped);
            }
        }
        text
    }

    fn word(&mut self) -> String {
        self.skip(|next| next.is_whitespace() && next != '\n');
        self.text_until(|next| next.is_whitespace() || "&|<>".contains(next))
    }

    fn lines(&mut self) -> Result<Sequence, Error> {
        let mut all = Vec::new();
        loop {
            self.skip(char::is_whitespace);
            if self.is_at_end() {
                return Ok(all);
            }
            all.extend(self.sequence()?);
        }
    }

    /// The commands up to the end of the line.
    fn sequence(&mut self) -> Result<Sequence, Error> {
        self.depth += 1;
        if self.depth > MAX_DEPTH / 2 {
            return Err(Error::Limit("it nests too deeply"));
        }
        let mut sequence = vec![(None, vec![self.command()?])];
        loop {
            if self.eat("&&") {
                sequence.push((Some(Connector::And), vec![self.command()?]));
            } else if self.eat("||") {
                sequence.push((Some(Connector::Or), vec![self.command()?]));
            } else if self.eat("&") {
                sequence.push((None, vec![self.command()?]));
            } else if self.eat("|") {
                let next = self.command()?;
                sequence
                    .last_mut()
                    .into_iter()
                    .zip([next])
                    .for_each(|((_, pipeline), next)| pipeline.push(next));
            } else {
                self.depth -= 1;
                return Ok(sequence);
            }
        }
    }

    fn command(&mut self) -> Result<Command, Error> {
        self.skip(|next| next != '\n' && (next.is_whitespace() || "@,;".contains(next)));
        let start = self.at;
        let mut redirects = Vec::new();
        let kind = if self.rest().starts_with(':') || starts_with_word(self.rest(), "rem") {
            let is_label = self.rest().starts_with(':') && !self.rest().starts_with("::");
            self.skip(|next| next != '\n');
            if is_label { Kind::Label } else { Kind::Simple(String::new()) }
        } else if self.eat("(") {
            self.groups += 1;
            let inside = self.lines()?;
            self.groups -= 1;
            self.eat(")");
            while self.redirect(&mut redirects) {}
            Kind::Group(inside)
        } else if self.eat_word("if") {
            self.conditional()?
        } else if self.eat_word("for") {
            self.for_loop()?
        } else {
            Kind::Simple(self.simple(&mut redirects))
        };
        Ok(Command { kind, redirects, span: start..start + self.text[start..self.at].trim_end().len() })
    }

    fn simple(&mut self, redirects: &mut Vec<Redirect>) -> String {
        let mut text = String::new();
        loop {
            text += &self.text_until(|next| "&|<>".contains(next));
            // A digit that stands alone in front of the sign is the stream's number.
            let has_stream = text
                .strip_suffix(|it: char| it.is_ascii_digit())
                .is_some_and(|it| it.is_empty() || it.ends_with([' ', '"']));
            if has_stream && self.rest().starts_with('>') {
                text.pop();
                self.at -= 1;
            }
            if !self.redirect(redirects) {
                return text;
            }
        }
    }

    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> bool {
        if self.eat("<") {
            redirects.push(Redirect::Read(self.word().replace('"', "")));
            return true;
        }
        let stream = match self.rest().as_bytes() {
            [digit, b'>', ..] if digit.is_ascii_digit() => Some(*digit),
            [b'>', ..] => None,
            _ => return false,
        };
        self.at += if stream.is_some() { 2 } else { 1 };
        let appends = self.eat(">");
        let joins_stream = self.eat("&");
        let file = self.word().replace('"', "");
        let takes_output = stream.is_none_or(|digit| digit == b'1');
        redirects.extend((!joins_stream).then_some(Redirect::Write { file, appends, takes_output }));
        true
    }

    fn conditional(&mut self) -> Result<Kind, Error> {
        self.eat_word("/i");
        let mut test = Vec::from_iter(self.eat_word("not").then(|| "not".to_owned()));
        let first = self.word();
        let is_unary = ["exist", "defined", "errorlevel"].contains(&first.to_lowercase().as_str());
        let has_sign = first.contains("==");
        let lacks_right = first.ends_with("==");
        test.push(first);
        if is_unary || lacks_right {
            test.push(self.word());
        } else if !has_sign {
            let operator = self.word();
            let is_whole = operator.starts_with("==") && operator.len() > 2;
            test.push(operator);
            test.extend((!is_whole).then(|| self.word()));
        }
        let then = self.sequence()?;
        let otherwise = if self.eat_word("else") { self.sequence()? } else { Vec::new() };
        Ok(Kind::If { test, then, otherwise })
    }

    fn for_loop(&mut self) -> Result<Kind, Error> {
        let mut options = Vec::new();
        let variable = loop {
            let word = self.word();
            if word.is_empty() || word.trim_start_matches('%').chars().count() == 1 && word.starts_with('%') {
                break word.chars().last().unwrap_or('?');
            }
            options.push(word.replace('"', ""));
        };
        self.eat_word("in");
        self.eat("(");
        let set = self.text_until(|next| next == ')');
        self.eat(")");
        self.eat_word("do");
        Ok(Kind::For { options, variable, set, body: self.sequence()? })
    }
}
