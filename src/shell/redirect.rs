//! Redirections and here-documents.

use std::cell::OnceCell;
use std::rc::Rc;

use super::reader::{Dialect, InnerText, Parsed, Parser, PendingHeredoc, ends_word};
use super::syntax::{Descriptor, Part, Redirect, RedirectKind, Word, is_name, is_name_byte};

impl Parser<'_> {
    /// Takes the redirection that starts here, if one does.
    pub fn redirect(&mut self, into: &mut Vec<Redirect>) -> Parsed<bool> {
        let start = self.at;
        let descriptor = self.descriptor();
        if !matches!(self.peek(), Some(b'<' | b'>' | b'&')) || self.sees("<(") || self.sees(">(") {
            self.at = start;
            return Ok(false);
        }
        // `&>` redirects both outputs, and so takes no descriptor.
        let may_be_both = descriptor.is_none();
        let kind = if self.eat("<<<") {
            RedirectKind::HereString(self.required_word()?)
        } else if self.eat("<<-") {
            self.heredoc(true)?
        } else if self.eat("<<") {
            self.heredoc(false)?
        } else if self.eat("<>") {
            RedirectKind::Update(self.required_word()?)
        } else if self.eat_zsh_operator(&[">>&", "&>>", ">>"]) {
            RedirectKind::Append(self.required_word()?)
        } else if self.eat_zsh_operator(&[">&", "&>", ">"]) {
            RedirectKind::Write(self.required_word()?)
        } else if self.dialect == Dialect::Zsh && self.eat(">>&") {
            RedirectKind::Append(self.required_word()?)
        } else if self.sees("<&") || self.sees(">&") {
            let reads = self.eat("<&") || !self.eat(">&");
            let descriptor = descriptor.or(reads.then_some(Descriptor::Number(0)));
            self.skip_blanks();
            let kind = if self.eat("-") {
                RedirectKind::Close
            } else {
                RedirectKind::Duplicate(self.required_word()?)
            };
            into.push(Redirect { descriptor, kind });
            return Ok(true);
        } else if self.eat("<") {
            RedirectKind::Read(self.required_word()?)
        } else if self.eat(">>") || (may_be_both && self.eat("&>>")) {
            RedirectKind::Append(self.required_word()?)
        } else if self.eat(">|") || self.eat(">") || (may_be_both && self.eat("&>")) {
            RedirectKind::Write(self.required_word()?)
        } else {
            self.at = start;
            return Ok(false);
        };
        into.push(Redirect { descriptor, kind });
        Ok(true)
    }

    /// Takes one of these with the `!` or `|` that overrides `noclobber` in zsh. To bash, `!` is a file.
    fn eat_zsh_operator(&mut self, operators: &[&str]) -> bool {
        let rest = self.rest();
        let is_forced =
            |operator: &&&str| match rest.strip_prefix(**operator).and_then(|it| it.bytes().next()) {
                Some(b'!') => self.prefers_zsh(),
                Some(b'|') => self.dialect == Dialect::Zsh,
                _ => false,
            };
        operators.iter().find(is_forced).map(|operator| self.at += operator.len() + 1).is_some()
    }

    /// The `2` or `{name}` that may stand before an operator.
    fn descriptor(&mut self) -> Option<Descriptor> {
        let start = self.at;
        let descriptor = match self.peek()? {
            b'0'..=b'9' => self.take_while(|byte| byte.is_ascii_digit()).parse().ok().map(Descriptor::Number),
            b'{' if self.eat("{") => {
                let name = self.take_while(is_name_byte);
                (is_name(&name) && self.eat("}")).then_some(Descriptor::Named)
            }
            _ => None,
        };
        if descriptor.is_none() {
            self.at = start;
        }
        descriptor
    }

    fn heredoc(&mut self, strips_tabs: bool) -> Parsed<RedirectKind> {
        self.skip_blanks();
        let mut delimiter = String::new();
        let mut quoted = false;
        while let Some(next) = self.peek().filter(|&next| !ends_word(next)) {
            let expands = next == b'`' || self.sees("$(") || self.sees("${") || self.sees("$[");
            let mut piece = Word::new();
            if !expands && next == b'$' && !self.sees("$'") && !self.sees("$\"") {
                delimiter.extend(self.take_raw());
            } else if !expands {
                self.unquoted_piece(&mut piece)?;
            }
            if expands || piece.iter().any(|part| !matches!(part, Part::Bare(_) | Part::Quoted(_))) {
                return Err(self.error("a here-document's delimiter holds an expansion"));
            }
            for part in piece {
                quoted |= matches!(part, Part::Quoted(_));
                if let Part::Bare(text) | Part::Quoted(text) = part {
                    delimiter.push_str(&text);
                }
            }
        }
        if delimiter.is_empty() && !quoted {
            return Err(self.error("a here-document has no delimiter"));
        }
        let body = Rc::new(OnceCell::new());
        self.heredocs.push(PendingHeredoc { delimiter, quoted, strips_tabs, body: Rc::clone(&body) });
        Ok(RedirectKind::HereDocument(body))
    }

    /// Reads the bodies of the here-documents that the line just ended has opened.
    pub fn heredoc_bodies(&mut self) -> Parsed<()> {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let body = self.heredoc_text(&heredoc);
            let word = if heredoc.quoted || !body.text.contains(['$', '`', '\\']) {
                vec![Part::Quoted(body.text)]
            } else {
                self.parse_inner(&body, |parser, word| parser.quoted_text(word, None))?
            };
            heredoc.body.get_or_init(|| word);
        }
        Ok(())
    }

    fn heredoc_text(&mut self, heredoc: &PendingHeredoc) -> InnerText {
        let mut body = InnerText::default();
        while !self.rest().is_empty() {
            let line_start = body.text.len();
            if heredoc.strips_tabs {
                self.at += self.rest().bytes().take_while(|&byte| byte == b'\t').count();
            }
            let first = self.at;
            loop {
                let line = self.rest().split('\n').next().unwrap_or_default();
                let backslashes = line.bytes().rev().take_while(|&byte| byte == b'\\').count();
                let continued = !heredoc.quoted && backslashes % 2 == 1;
                body.push(self, &line[..line.len() - usize::from(continued)], self.at);
                self.at = self.text.len().min(self.at + line.len() + 1);
                if !continued {
                    break;
                }
            }
            // Inside `$(…)`, bash also ends the body at a line such as `EOF)`, and reads on from there.
            let after = body.text[line_start..].strip_prefix(&heredoc.delimiter);
            let closes = self.in_substitution && after.is_some_and(|after| after.contains(')'));
            if closes || after == Some("") {
                if closes {
                    self.at = first;
                    self.eat(&heredoc.delimiter);
                }
                body.truncate(line_start);
                break;
            }
            body.push(self, "\n", self.at - 1);
        }
        body
    }
}
