//! Words: quoting, and the substitutions inside them.

use super::reader::{Dialect, InnerText, Parsed, Parser, ends_word};
use super::syntax::{List, Part, Word, bare, is_name};
use super::{Error, escapes};

fn push_bare(word: &mut Word, text: &str) {
    match word.last_mut() {
        Some(Part::Bare(last)) => last.push_str(text),
        _ => word.push(Part::Bare(text.into())),
    }
}

pub fn push_quoted(word: &mut Word, text: &str) {
    match word.last_mut() {
        Some(Part::Quoted(last)) => last.push_str(text),
        _ => word.push(Part::Quoted(text.into())),
    }
}

impl<'a> Parser<'a> {
    pub fn sees_word(&mut self) -> bool {
        self.peek().is_some_and(|next| !ends_word(next)) || self.sees("<(") || self.sees(">(")
    }

    pub fn required_word(&mut self) -> Parsed<Word> {
        self.skip_blanks();
        if self.sees_word() { self.word() } else { Err(self.unexpected()) }
    }

    pub fn word(&mut self) -> Parsed<Word> {
        self.count_word()?;
        let mut word = Word::with_capacity(1);
        loop {
            if self.sees_word() {
                self.unquoted_piece(&mut word)?;
            } else if self.peek() != Some(b'(') {
                return Ok(word);
            } else if bare(&word)
                .and_then(|text| text.strip_suffix('='))
                .is_some_and(|name| is_name(name.trim_end_matches('+')))
            {
                word.extend(self.word_from_array()?);
            } else if self.dialect == Dialect::Zsh && bare(&word) == Some("=") && self.eat("(") {
                word = vec![Part::Process { list: self.substitution()?, consumes: false }];
            } else if self.zsh_glob(&mut word) {
            } else if self.opens_glob_group(&word) {
                word.push(self.glob_group()?);
            } else {
                return Ok(word);
            }
        }
    }

    /// The text of the parenthesis that starts here, if it is short and has no quotes or expansions.
    pub fn plain_group(&self) -> Option<&'a str> {
        let rest = self.rest().strip_prefix('(')?;
        let is_plain = |next: &u8| next.is_ascii_alphanumeric() || b"|._-/@*".contains(next);
        let (inside, after) = rest.split_at(rest.bytes().take(200).take_while(is_plain).count());
        (!inside.is_empty() && after.starts_with(')')).then_some(inside)
    }

    /// Takes zsh's plain qualifiers, as in `*.log(N)`, or its plain choices, as in `*.(js|ts)`.
    fn zsh_glob(&mut self, word: &mut Word) -> bool {
        let Some(inside) = self.plain_group() else { return false };
        let is_extended =
            matches!(word.last(), Some(Part::Bare(last)) if last.ends_with(['?', '*', '+', '@', '!', '^']));
        let qualifies = !word.is_empty() && inside.bytes().all(|next| b"ND./@-".contains(&next));
        if inside.contains('|') && !is_extended && self.dialect == Dialect::Zsh {
            push_bare(word, &format!("{{{}}}", inside.replace('|', ",")));
        } else if !(qualifies && (self.dialect == Dialect::Zsh || (is_extended && self.prefers_zsh()))) {
            return false;
        }
        word.push(Part::Qualifiers { dotfiles: qualifies && inside.contains('D') });
        self.at += inside.len() + 2;
        true
    }

    fn opens_glob_group(&self, word: &Word) -> bool {
        let Some(Part::Bare(last)) = word.last() else { return false };
        let extended = last.ends_with(['?', '*', '+', '@', '!']);
        !self.sees("()")
            && (extended || (self.dialect == Dialect::Zsh && last.contains(['*', '?', '/', '.'])))
    }

    pub fn glob_group(&mut self) -> Parsed<Part> {
        self.expect("(")?;
        let start = self.at;
        let mut inner = Word::new();
        let mut open = 1;
        while open > 0 {
            match self.peek() {
                None => return Err(self.missing(")")),
                Some(next @ (b'(' | b')')) => {
                    open += if next == b'(' { 1 } else { -1 };
                    self.at += 1;
                }
                Some(_) => self.unquoted_piece(&mut inner)?,
            }
        }
        // In zsh, the qualifiers `e:code:` and `+command` run something for each match.
        let qualifiers = self
            .text
            .get(start..self.at)
            .unwrap_or_default()
            .trim_start_matches(['.', '/', 'N', 'D', '#', 'q']);
        if ["e:", "e'", "e\"", "e{", "e[", "+"].iter().any(|runs| qualifiers.starts_with(runs))
            && !self.sees_keyword(" ]]")
        {
            return Err(self.error("a glob qualifier runs code"));
        }
        Ok(Part::GlobGroup(inner))
    }

    pub fn word_from_array(&mut self) -> Parsed<Word> {
        let mut word = vec![Part::Array(self.array()?)];
        while self.sees_word() {
            self.unquoted_piece(&mut word)?;
        }
        Ok(word)
    }

    pub fn array(&mut self) -> Parsed<Vec<Word>> {
        self.expect("(")?;
        self.deeper(|parser| {
            let mut elements = Vec::new();
            parser.skip_lines()?;
            while !parser.eat(")") {
                if parser.eat("[") {
                    let subscript = Part::GlobGroup(parser.subscript()?);
                    elements.push([subscript].into_iter().chain(parser.word()?).collect());
                } else {
                    elements.push(parser.required_word()?);
                }
                parser.skip_lines()?;
            }
            Ok(elements)
        })
    }

    /// Takes one quotation, expansion or run of plain text, and at least one character.
    pub fn unquoted_piece(&mut self, word: &mut Word) -> Parsed<()> {
        match self.peek() {
            Some(b'\\') => {
                self.at += 1;
                push_quoted(word, self.take_raw().unwrap_or('\\').encode_utf8(&mut [0; 4]));
            }
            Some(b'\'') => push_quoted(word, self.single_quoted()?),
            Some(b'"') => self.double_quoted(word)?,
            Some(b'$') if self.sees("$'") => push_quoted(word, &self.ansi_quoted()?),
            Some(b'$') if self.sees("$\"") && self.eat("$") => self.double_quoted(word)?,
            Some(b'$') => self.dollar(word, false)?,
            Some(b'`') => word.push(Part::Substitution { list: self.backticks(false)?, quoted: false }),
            Some(opener @ (b'<' | b'>')) if self.eat("<(") || self.eat(">(") => {
                word.push(Part::Process { list: self.substitution()?, consumes: opener == b'>' });
            }
            _ => push_bare(word, self.plain_run()),
        }
        Ok(())
    }

    /// The next character, and what follows it up to one that can mean something in any context.
    pub fn plain_run(&mut self) -> &'a str {
        let rest = self.rest();
        let special = |byte: u8| ends_word(byte) || b"\\'\"$`[]{}".contains(&byte);
        let length = rest.bytes().skip(1).position(special).map_or(rest.len(), |at| at + 1);
        self.at += length;
        &rest[..length]
    }

    pub fn single_quoted(&mut self) -> Parsed<&'a str> {
        let inside = self.rest().get(1..).and_then(|rest| rest.split_once('\''));
        let (text, _) = inside.ok_or_else(|| self.error("a `'` is never closed"))?;
        self.at += text.len() + 2;
        Ok(text)
    }

    pub fn ansi_quoted(&mut self) -> Parsed<String> {
        self.expect("$'")?;
        let start = self.at;
        loop {
            match self.take_raw() {
                Some('\'') => break,
                Some('\\') => drop(self.take_raw()),
                Some(_) => {}
                None => return Err(self.error("a `$'` is never closed")),
            }
        }
        Ok(escapes::decode(&self.text[start..self.at - 1]))
    }

    pub fn double_quoted(&mut self, word: &mut Word) -> Parsed<()> {
        self.expect("\"")?;
        push_quoted(word, "");
        self.quoted_text(word, Some(b'"'))
    }

    /// Text in which only `$`, backticks and backslashes count, up to `closer` or else to the end.
    pub fn quoted_text(&mut self, word: &mut Word, closer: Option<u8>) -> Parsed<()> {
        loop {
            match self.peek() {
                next if next == closer => {
                    self.take_raw();
                    return Ok(());
                }
                None => return Err(self.error("a `\"` is never closed")),
                Some(_) => self.quoted_piece(word, closer.is_some())?,
            }
        }
    }

    pub fn quoted_piece(&mut self, word: &mut Word, in_double_quotes: bool) -> Parsed<()> {
        match self.peek() {
            Some(b'\\') => {
                self.at += 1;
                let escaped = self.take_raw();
                if !(matches!(escaped, Some('$' | '`' | '\\')) || (in_double_quotes && escaped == Some('"')))
                {
                    push_quoted(word, "\\");
                }
                push_quoted(word, &String::from_iter(escaped));
            }
            Some(b'$') => self.dollar(word, true)?,
            Some(b'`') => {
                word.push(Part::Substitution { list: self.backticks(in_double_quotes)?, quoted: true })
            }
            _ => push_quoted(word, self.plain_run()),
        }
        Ok(())
    }

    /// What follows `$(`, `<(` or `>(`. It has a queue of here-documents of its own.
    pub fn substitution(&mut self) -> Parsed<List> {
        self.count_word()?;
        let outer = (std::mem::take(&mut self.heredocs), std::mem::replace(&mut self.in_substitution, true));
        let list = self.deeper(Self::list);
        let left_open = !self.heredocs.is_empty();
        (self.heredocs, self.in_substitution) = outer;
        let list = list?;
        if left_open {
            return Err(self.error("a here-document has no body before the closing `)`"));
        }
        self.expect(")")?;
        Ok(list)
    }

    fn backticks(&mut self, in_double_quotes: bool) -> Parsed<List> {
        self.count_word()?;
        self.expect("`")?;
        let mut body = InnerText::default();
        loop {
            self.peek();
            let mut start = self.at;
            match self.take_raw() {
                None => return Err(self.error("a backtick is never closed")),
                Some('`') => return self.parse_inner(&body, |parser, list| parser.whole_text(list)),
                Some('\\') => match self.take_raw() {
                    Some('$' | '`' | '\\') => start += 1,
                    Some('"') if in_double_quotes => start += 1,
                    _ => {}
                },
                Some(_) => {}
            }
            body.push(self, &self.text[start..self.at], start);
        }
    }

    /// The expression after `opener`, if `))` closes it. Otherwise it is a subshell, and nothing is taken.
    pub fn arithmetic(&mut self, opener: &str) -> Parsed<Option<Word>> {
        let start = self.at;
        let deferred_error = self.deferred_error.clone();
        if !self.eat(opener) {
            return Ok(None);
        }
        match self.evaluated_text(Some(b'('), b')') {
            Ok(expression) if self.eat(")") => return Ok(Some(expression)),
            Err(limit @ Error::Limit(_)) => return Err(limit),
            _ => self.deferred_error = deferred_error,
        }
        self.rewind(start)?;
        Ok(None)
    }
}
