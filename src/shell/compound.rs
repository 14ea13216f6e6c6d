//! Compound commands: groups, conditions, loops and `case`.

use super::reader::{Dialect, Parsed, Parser, ends_word};
use super::syntax::{Arm, ArmEnd, CommandKind, List, Part, Word, bare};
use crate::vocabulary::HOLE;

impl Parser<'_> {
    /// The compound command that starts here, if one does.
    pub fn compound(&mut self) -> Parsed<Option<CommandKind>> {
        let zsh = self.dialect == Dialect::Zsh;
        Ok(Some(match self.peek() {
            Some(b'(') if zsh && self.eat("()") => CommandKind::Group(self.command()?.into_list()),
            Some(b'(') => self.parenthesis()?,
            Some(b'{') if self.eat_keyword("{") => CommandKind::Group(self.group()?),
            Some(b'[') if self.eat_keyword("[[") => self.test()?,
            Some(b'i') if self.eat_keyword("if") => self.conditional()?,
            Some(first @ (b'w' | b'u')) if self.eat_keyword("while") || self.eat_keyword("until") => {
                CommandKind::Loop { condition: self.list()?, until: first == b'u', body: self.loop_body()? }
            }
            Some(b'r') if self.sees_keyword("repeat") && self.prefers_zsh() && self.eat("repeat") => {
                let start = self.at;
                let mut rounds_left = self.required_word()?;
                rounds_left.push(Part::Quoted(HOLE.into()));
                let condition = CommandKind::Arithmetic(rounds_left).into_list(self.span(start, self.at));
                CommandKind::Loop { condition, until: false, body: self.loop_body()? }
            }
            Some(b'f' | b's') if self.eat_keyword("for") || self.eat_keyword("select") => {
                self.for_loop(Self::loop_body)?
            }
            Some(b'f') if zsh && self.eat_keyword("foreach") => self.for_loop(|parser| {
                let body = parser.list()?;
                parser.expect_keyword("end").map(|()| body)
            })?,
            Some(b'f') if self.eat_keyword("function") => {
                let name = self.required_word()?;
                self.function(bare(&name).unwrap_or_default().into())?
            }
            Some(b'c') if self.eat_keyword("case") => self.case()?,
            Some(b'c') if self.eat_keyword("coproc") => self.coprocess()?,
            _ => return Ok(None),
        }))
    }

    fn parenthesis(&mut self) -> Parsed<CommandKind> {
        if let Some(expression) = self.arithmetic("((")? {
            return Ok(CommandKind::Arithmetic(expression));
        }
        self.expect("(")?;
        let list = self.list()?;
        self.expect(")")?;
        Ok(CommandKind::Subshell(list))
    }

    pub fn group(&mut self) -> Parsed<List> {
        let mut list = self.list()?;
        self.expect_keyword("}")?;
        if self.dialect == Dialect::Zsh && self.eat_keyword("always") {
            list.extend(self.command()?.into_list());
        }
        Ok(list)
    }

    fn conditional(&mut self) -> Parsed<CommandKind> {
        let mut arms = Vec::new();
        loop {
            let condition = self.list()?;
            if self.dialect == Dialect::Zsh && self.eat_keyword("{") {
                arms.push((condition, self.group()?));
                if self.eat_keyword("elif") {
                    continue;
                }
                let otherwise =
                    if self.eat_keyword("else") { self.command()?.into_list() } else { List::new() };
                return Ok(CommandKind::If { arms, otherwise });
            }
            self.expect_keyword("then")?;
            arms.push((condition, self.list()?));
            if !self.eat_keyword("elif") {
                break;
            }
        }
        let otherwise = if self.eat_keyword("else") { self.list()? } else { List::new() };
        self.expect_keyword("fi")?;
        Ok(CommandKind::If { arms, otherwise })
    }

    fn for_loop(&mut self, body: fn(&mut Self) -> Parsed<List>) -> Parsed<CommandKind> {
        self.skip_blanks();
        let start = self.at;
        if let Some(expression) = self.arithmetic("((")? {
            let condition = CommandKind::Arithmetic(expression).into_list(self.span(start, self.at));
            return Ok(CommandKind::Loop { condition, until: false, body: self.loop_body()? });
        }
        let mut names = vec![bare(&self.required_word()?).unwrap_or_default().to_owned()];
        self.skip_blanks();
        while self.dialect == Dialect::Zsh
            && self.sees_word()
            && !["in", "do", "{"].iter().any(|it| self.sees_keyword(it))
        {
            names.push(bare(&self.word()?).unwrap_or_default().to_owned());
            self.skip_blanks();
        }
        self.skip_lines()?;
        let words = if self.dialect == Dialect::Zsh && self.sees("(") {
            Some(self.array()?)
        } else if self.eat_keyword("in") {
            Some(self.words()?)
        } else {
            None
        };
        Ok(CommandKind::For { names, words, body: body(self)? })
    }

    fn loop_body(&mut self) -> Parsed<List> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        if self.eat_keyword("{") {
            return self.group();
        }
        if self.dialect == Dialect::Zsh && !self.sees_keyword("do") {
            return Ok(vec![self.and_or()?]);
        }
        self.expect_keyword("do")?;
        let body = self.list()?;
        self.expect_keyword("done")?;
        Ok(body)
    }

    fn case(&mut self) -> Parsed<CommandKind> {
        let subject = self.required_word()?;
        self.skip_lines()?;
        self.expect_keyword("in")?;
        let mut arms = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat_keyword("esac") {
                return Ok(CommandKind::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = self.words()?;
            while self.eat("|") {
                patterns.push(self.required_word()?);
                self.skip_blanks();
            }
            self.expect(")")?;
            let body = self.list()?;
            let end = if self.eat(";;&") {
                ArmEnd::TestNext
            } else if self.eat(";&") {
                ArmEnd::FallThrough
            } else if self.eat(";;") || self.sees_keyword("esac") {
                ArmEnd::Leave
            } else {
                return Err(self.missing("esac"));
            };
            arms.push(Arm { patterns, body, end });
        }
    }

    /// A coprocess has a name only if a compound command follows it.
    fn coprocess(&mut self) -> Parsed<CommandKind> {
        self.skip_blanks();
        let start = self.at;
        let sees_compound = |parser: &Self| {
            let openers = ["{", "[[", "if", "while", "until", "for", "select", "case"];
            parser.sees("(") || openers.iter().any(|opener| parser.sees_keyword(opener))
        };
        let mut list = List::new();
        if !sees_compound(self) && self.sees_word() {
            let name = self.word()?;
            self.skip_blanks();
            if sees_compound(self) {
                list = CommandKind::Case { subject: name, arms: Vec::new() }
                    .into_list(self.span(start, self.at));
            } else {
                self.rewind(start)?;
            }
        }
        list.extend(self.command()?.into_list());
        Ok(CommandKind::Subshell(list))
    }

    fn test(&mut self) -> Parsed<CommandKind> {
        let mut words: Vec<Word> = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat_keyword("]]") {
                return Ok(CommandKind::Test(words));
            }
            let word = if words.last().and_then(|last| bare(last)) == Some("=~") {
                self.regex()?
            } else if self.sees_word() {
                self.word()?
            } else if let Some(operator) =
                ["&&", "||", "(", ")", "<", ">"].into_iter().find(|it| self.eat(it))
            {
                self.count_word()?;
                vec![Part::Bare(operator.into())]
            } else {
                return Err(self.missing("]]"));
            };
            words.push(word);
        }
    }

    /// The right side of `=~`, in which parentheses and `|` belong to the word. It is bare text only if it
    /// has no quotes and no expansions.
    fn regex(&mut self) -> Parsed<Word> {
        let start = self.at;
        let mut word = vec![Part::Quoted(String::new())];
        loop {
            match self.peek() {
                Some(b'(') => word.push(self.glob_group()?),
                Some(b'|') => self.at += 1,
                Some(next) if !ends_word(next) || self.sees_word() => word.extend(self.word()?),
                _ => break,
            }
        }
        let text = &self.text[start..self.at];
        let is_plain = |next: char| next.is_ascii_alphanumeric() || "^()|[].*+?_-".contains(next);
        let is_plain = !text.is_empty() && text.strip_suffix('$').unwrap_or(text).chars().all(is_plain);
        Ok(if is_plain { vec![Part::Bare(text.into())] } else { word })
    }

    fn words(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        self.skip_blanks();
        while self.sees_word() {
            words.push(self.word()?);
            self.skip_blanks();
        }
        Ok(words)
    }
}
