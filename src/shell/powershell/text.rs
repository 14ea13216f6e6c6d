//! Strings, bare words and the variables in them.

use super::reader::{
    Parsed, Parser, ends_word, is_double_quote, is_line_end, is_name_part, is_quote, is_single_quote,
};
use super::syntax::{Expression, Part};

fn push(parts: &mut Vec<Part>, next: char) {
    match parts.last_mut() {
        Some(Part::Literal(text)) => text.push(next),
        _ => parts.push(Part::Literal(next.into())),
    }
}

impl Parser<'_> {
    /// A word without quotes at its start. Quotes further on are a part of it, as in `--name="a b"`.
    pub(super) fn bare_word(&mut self) -> Parsed<Expression> {
        let mut parts = Vec::new();
        let start = self.at;
        while let Some(next) = self.peek().filter(|&next| !ends_word(next)) {
            if is_quote(next) { self.quoted_into(&mut parts)? } else { self.expandable_into(&mut parts)? }
        }
        if self.at == start { self.unexpected() } else { Ok(Expression::Bare(parts)) }
    }

    pub(super) fn quoted(&mut self) -> Parsed<Expression> {
        let mut parts = Vec::new();
        self.quoted_into(&mut parts)?;
        Ok(Expression::Quoted(parts))
    }

    fn quoted_into(&mut self, parts: &mut Vec<Part>) -> Parsed<()> {
        let start = self.at;
        let expands = self.take().is_some_and(is_double_quote);
        let closes = if expands { is_double_quote } else { is_single_quote };
        while let Some(next) = self.peek() {
            if expands && !closes(next) {
                self.expandable_into(parts)?;
                continue;
            }
            self.take();
            if !closes(next) {
                push(parts, next);
            } else if let Some(doubled) = self.peek().filter(|&next| closes(next)) {
                self.take();
                push(parts, doubled);
            } else {
                return Ok(());
            }
        }
        self.at = start;
        self.fail("a quote is not closed")
    }

    /// `@'…'@` or `@"…"@`. The closing sign counts only at the start of a line.
    pub(super) fn here_string(&mut self) -> Parsed<Expression> {
        let start = self.at;
        self.take();
        let expands = self.take().is_some_and(is_double_quote);
        let closes = if expands { is_double_quote } else { is_single_quote };
        self.take_while(|next| next.is_whitespace() && !is_line_end(next));
        if !self.peek().is_some_and(is_line_end) {
            return self.fail("a here-string must start at the end of its line");
        }
        let mut parts = Vec::new();
        let mut is_first = true;
        while let Some(next) = self.peek() {
            if is_line_end(next) {
                if !self.eat("\r\n") {
                    self.take();
                }
                if self.peek().is_some_and(closes) && self.peek_second() == Some('@') {
                    self.take();
                    self.take();
                    return Ok(Expression::Quoted(parts));
                }
                if !std::mem::take(&mut is_first) {
                    push(&mut parts, '\n');
                }
            } else if self.sees("`") && self.peek_second().is_some_and(is_line_end) || !expands {
                self.take();
                push(&mut parts, next);
            } else {
                self.expandable_into(&mut parts)?;
            }
        }
        self.at = start;
        self.fail("a here-string is not closed")
    }

    /// Takes one character, one escape or one expansion.
    fn expandable_into(&mut self, parts: &mut Vec<Part>) -> Parsed<()> {
        if self.eat("$(") {
            parts.push(Part::Expansion(Expression::Output(self.statements_until(")")?)));
        } else if self.sees_variable() {
            parts.push(Part::Expansion(Expression::Variable(self.variable_name()?)));
        } else if self.eat("`") {
            let escaped = self.escape();
            push(parts, escaped);
        } else if let Some(next) = self.take() {
            push(parts, next);
        }
        Ok(())
    }

    /// What follows a backtick.
    fn escape(&mut self) -> char {
        match self.take() {
            // A NUL would pass for a hole.
            Some('0') => char::REPLACEMENT_CHARACTER,
            Some('a') => '\x07',
            Some('b') => '\x08',
            Some('e') => '\x1b',
            Some('f') => '\x0c',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0b',
            Some('u') if self.eat("{") => {
                let code = u32::from_str_radix(self.take_while(|next| next.is_ascii_hexdigit()), 16);
                self.eat("}");
                code.ok()
                    .filter(|&code| code > 0)
                    .and_then(char::from_u32)
                    .unwrap_or(char::REPLACEMENT_CHARACTER)
            }
            Some(other) => other,
            None => '`',
        }
    }

    pub(super) fn sees_variable(&self) -> bool {
        self.sees("$") && self.peek_second().is_some_and(|next| is_name_part(next) || "{$?^:".contains(next))
    }

    /// The name after a `$` or an `@`, as in `$env:PATH` and `${a b}`.
    pub(super) fn variable_name(&mut self) -> Parsed<String> {
        self.take();
        if self.eat("{") {
            let mut name = String::new();
            loop {
                match self.take() {
                    Some('}') => return Ok(name),
                    Some('`') => name.extend(self.take()),
                    Some(next) => name.push(next),
                    None => return self.fail("`}` is missing"),
                }
            }
        }
        let start = self.at;
        if !(self.eat("$") || self.eat("?") || self.eat("^")) {
            self.take_while(|next| is_name_part(next) || next == '?');
            while !self.sees("::") && self.eat(":") {
                if self.take_while(|next| is_name_part(next) || next == '?').is_empty()
                    && self.text[start..self.at].matches(':').count() == 1
                {
                    return self.fail("a `:` after a variable needs braces, as in `${name}:`");
                }
            }
        }
        Ok(self.text[start..self.at].into())
    }
}
