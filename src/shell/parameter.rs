//! What follows a `$`: parameters, arithmetic and command substitution.

use super::modifiers;
use super::reader::{InnerText, Parsed, Parser};
use super::syntax::{Parameter, Part, Word, is_name_byte};
use super::word::push_quoted;

/// Longer operators come before those that they start with.
const OPERATORS: [&str; 19] =
    [":-", ":=", ":+", ":?", "-", "=", "+", "?", "##", "#", "%%", "%", "//", "/", "^^", "^", ",,", ",", ":"];

impl Parser<'_> {
    /// Parses what starts with `$`, and adds it to the word.
    pub fn dollar(&mut self, word: &mut Word, quoted: bool) -> Parsed<()> {
        self.count_word()?;
        let part = if let Some(expression) = self.arithmetic("$((")? {
            Part::Arithmetic(expression)
        } else if self.eat("$(") {
            Part::Substitution { list: self.substitution()?, quoted }
        } else if self.eat("$[") {
            Part::Arithmetic(self.subscript()?)
        } else if self.eat("${ ") || self.eat("${\n") || self.eat("${\t") || self.eat("${|") {
            let list = self.deeper(Self::list)?;
            self.expect("}")?;
            Part::Substitution { list, quoted }
        } else if self.eat("${") {
            Part::Parameter(Box::new(self.deeper(|parser| parser.braced(quoted))?))
        } else {
            self.expect("$")?;
            let has_flag = matches!(self.peek(), Some(b'=' | b'~' | b'^'))
                && self.peek_second().is_some_and(is_name_byte)
                && self.prefers_zsh();
            let prefix = String::from_iter(has_flag.then(|| self.take_raw()).flatten());
            let name = match self.peek() {
                Some(b'0'..=b'9') => String::from_iter(self.take_raw()),
                _ => self.name(),
            };
            if name.is_empty() {
                push_quoted(word, "$");
                return Ok(());
            }
            Part::Parameter(Box::new(self.unbraced(Parameter {
                prefix,
                name,
                quoted,
                ..Parameter::default()
            })?))
        };
        word.push(part);
        Ok(())
    }

    /// In zsh, `$a[1]` and `$f:h` need no braces.
    fn unbraced(&mut self, mut parameter: Parameter) -> Parsed<Parameter> {
        let is_index = |next: u8| next.is_ascii_digit() || b"-@$".contains(&next);
        if self.sees("[") && self.peek_second().is_some_and(is_index) && self.prefers_zsh() && self.eat("[") {
            parameter.subscript = Some(self.subscript()?);
        }
        if let Some(modifiers) =
            modifiers::leading(self.rest()).strip_prefix(':').filter(|_| self.prefers_zsh())
        {
            self.at += 1 + modifiers.len();
            parameter.operator = ":";
            parameter.operand = vec![Part::Quoted(modifiers.into())];
        } else if (self.sees(":s/") || self.sees(":gs/")) && self.prefers_zsh() && self.eat(":") {
            parameter.operator = ":";
            parameter.operand = vec![Part::Quoted(self.plain_run().into())];
        }
        Ok(parameter)
    }

    fn name(&mut self) -> String {
        match self.peek() {
            Some(b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!') => String::from_iter(self.take_raw()),
            _ => self.take_while(is_name_byte),
        }
    }

    /// Parses what follows `${`.
    fn braced(&mut self, quoted: bool) -> Parsed<Parameter> {
        let mut parameter = Parameter { quoted, ..Parameter::default() };
        if self.sees("(") {
            parameter.prefix = self.take_while(|byte| !b")}$`'\"\\".contains(&byte));
            self.eat(")");
        }
        if matches!(self.peek(), Some(b'#' | b'!' | b'=' | b'~' | b'^' | b'+'))
            && self.peek_second().is_some_and(is_name_byte)
        {
            parameter.prefix.extend(self.take_raw());
        }
        if !self.sees("$") || self.sees("$}") {
            parameter.name = self.name();
        }
        if self.eat("[") {
            parameter.subscript = Some(self.subscript()?);
        }
        parameter.operator = OPERATORS.into_iter().find(|operator| self.eat(operator)).unwrap_or_default();
        let takes_pattern =
            parameter.operator.starts_with(['#', '%', '/', '^', ',']) || parameter.operator.ends_with('?');
        if parameter.operator == ":" || (quoted && !takes_pattern) {
            parameter.operand = self.evaluated_text(None, b'}')?;
            return Ok(parameter);
        }
        while !self.eat("}") {
            if self.peek().is_none() {
                return Err(self.missing("}"));
            }
            self.unquoted_piece(&mut parameter.operand)?;
        }
        Ok(parameter)
    }

    /// What follows a `[`, with its `]`.
    pub fn subscript(&mut self) -> Parsed<Word> {
        self.evaluated_text(Some(b'['), b']')
    }

    /// Text up to `closer` in which single quotes hide the closer but do not keep substitutions from
    /// running: arithmetic, subscripts, and a default value inside double quotes.
    pub fn evaluated_text(&mut self, opener: Option<u8>, closer: u8) -> Parsed<Word> {
        self.deeper(|parser| {
            let mut word = Word::new();
            let mut open = 1;
            loop {
                let next = parser.peek();
                match next {
                    None => return Err(parser.missing(char::from(closer).encode_utf8(&mut [0; 4]))),
                    Some(b'"') => parser.double_quoted(&mut word)?,
                    Some(b'\'') => {
                        let start = parser.at;
                        parser.single_quoted()?;
                        parser.parse_substitutions_in(&mut word, &parser.text[start..parser.at], start)?;
                    }
                    Some(b'$') if parser.sees("$'") => {
                        let start = parser.at;
                        let decoded = parser.ansi_quoted()?;
                        parser.parse_substitutions_in(&mut word, &decoded, start)?;
                    }
                    Some(byte) if byte == closer || next == opener => {
                        parser.at += 1;
                        open += if byte == closer { -1 } else { 1 };
                        if open == 0 {
                            return Ok(word);
                        }
                        push_quoted(&mut word, char::from(byte).encode_utf8(&mut [0; 4]));
                    }
                    Some(_) => parser.quoted_piece(&mut word, false)?,
                }
            }
        })
    }

    /// Finds the substitutions in text whose quotes do not stop them, as in `$(( '$(date)' ))`.
    fn parse_substitutions_in(&mut self, word: &mut Word, text: &str, at: usize) -> Parsed<()> {
        let mut inner_text = InnerText::default();
        inner_text.push(self, text, at);
        word.extend(self.parse_inner(&inner_text, |parser, word: &mut Word| parser.quoted_text(word, None))?);
        Ok(())
    }
}
