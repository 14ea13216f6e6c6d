//! Lists, pipelines and simple commands.

use std::rc::Rc;

use super::Error;
use super::reader::{Dialect, Parsed, Parser};
use super::syntax::{
    AndOr, Assignment, Command, CommandKind, Connector, List, Part, Pipeline, Word, bare, is_name,
    is_name_byte,
};

/// The keywords that end a list.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

impl Parser<'_> {
    /// Parses all of the text. Gives the commands before the first error, and that error.
    pub fn program(mut self) -> (List, Option<Error>) {
        let mut list = List::new();
        let error = self.whole_text(&mut list).err().or(self.deferred_error);
        (list, error)
    }

    /// Adds commands to a list up to the end of the text. Those before an error stay in the list.
    pub fn whole_text(&mut self, list: &mut List) -> Parsed<()> {
        self.list_into(list)?;
        if self.peek().is_some() { Err(self.unexpected()) } else { Ok(()) }
    }

    pub fn list(&mut self) -> Parsed<List> {
        let mut list = List::new();
        self.list_into(&mut list)?;
        Ok(list)
    }

    fn list_into(&mut self, list: &mut List) -> Parsed<()> {
        loop {
            self.skip_lines()?;
            // zsh allows an empty command, as in `do;`.
            if self.dialect == Dialect::Zsh && !self.sees(";;") && !self.sees(";&") && self.eat(";") {
                continue;
            }
            if matches!(self.peek(), None | Some(b')' | b';')) || self.sees_closer() {
                return Ok(());
            }
            let mut item = self.and_or()?;
            item.background = self.eat("&");
            if item.background && self.dialect == Dialect::Zsh {
                let _disowned = self.eat("|") || self.eat("!");
            }
            let ends_arm = self.sees(";;") || self.sees(";&");
            let separated = item.background || (!ends_arm && self.eat(";")) || self.sees("\n");
            list.push(item);
            if !separated {
                return Ok(());
            }
        }
    }

    fn sees_closer(&self) -> bool {
        CLOSERS.iter().any(|closer| self.sees_keyword(closer))
            || (self.dialect == Dialect::Zsh && self.sees_keyword("end"))
    }

    pub fn and_or(&mut self) -> Parsed<AndOr> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        loop {
            let connector = if self.eat("&&") {
                Connector::And
            } else if self.eat("||") {
                Connector::Or
            } else {
                return Ok(AndOr { first, rest, background: false });
            };
            self.skip_lines()?;
            rest.push((connector, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let mut pipeline = Pipeline { negated: false, commands: Vec::with_capacity(1) };
        let mut prefixed = false;
        loop {
            if self.eat_keyword("!") {
                pipeline.negated = !pipeline.negated;
            } else if !self.time_prefix() {
                break;
            }
            prefixed = true;
        }
        if prefixed && matches!(self.peek(), None | Some(b'\n' | b';' | b')')) {
            return Ok(pipeline);
        }
        loop {
            pipeline.commands.push(self.command()?);
            self.skip_blanks();
            if self.sees("||") || !(self.eat("|&") || self.eat("|")) {
                return Ok(pipeline);
            }
            self.skip_lines()?;
        }
    }

    /// Takes `time [-p] [--]`. With other options it is left to be read as the program of that name.
    fn time_prefix(&mut self) -> bool {
        let start = self.at;
        if !self.eat_keyword("time") {
            return false;
        }
        self.eat_keyword("-p");
        if !self.eat_keyword("--") && self.sees("-") {
            self.at = start;
        }
        self.at != start
    }

    pub fn command(&mut self) -> Parsed<Command> {
        self.skip_blanks();
        if self.sees_closer() {
            return Err(self.unexpected());
        }
        let start = self.at;
        let Some(kind) = self.deeper(Self::compound)? else { return self.simple() };
        let mut command = Command { kind, redirects: Vec::new(), span: self.span(start, self.at) };
        self.skip_blanks();
        while self.redirect(&mut command.redirects)? {
            command.span = self.span(start, self.at);
            self.skip_blanks();
        }
        Ok(command)
    }

    fn simple(&mut self) -> Parsed<Command> {
        let start = self.at;
        let mut end = self.at;
        let mut assignments = Vec::new();
        let mut words = Vec::<Word>::new();
        let mut redirects = Vec::new();
        loop {
            self.skip_blanks();
            if self.redirect(&mut redirects)? {
            } else if self.dialect == Dialect::Zsh
                && !words.is_empty()
                && self.plain_group().is_some_and(|it| it.contains('|'))
            {
                words.push(self.word()?);
            } else if !self.sees_word() || (self.dialect == Dialect::Zsh && self.sees_keyword("}")) {
                break;
            } else if words.is_empty() {
                match self.assignment()? {
                    Ok(assignment) => assignments.push(assignment),
                    Err(word) => words.push(word),
                }
            } else {
                words.push(self.word()?);
            }
            end = self.at;
        }
        if end == start {
            return Err(self.unexpected());
        }
        if assignments.is_empty()
            && redirects.is_empty()
            && let [word] = words.as_slice()
            && let Some(name) = bare(word)
            && self.sees("(")
        {
            let kind = self.deeper(|parser| parser.function(name.into()))?;
            return Ok(Command { kind, redirects, span: self.span(start, self.at) });
        }
        Ok(Command {
            kind: CommandKind::Simple { assignments, words },
            redirects,
            span: self.span(start, end),
        })
    }

    /// What follows a function's name.
    pub fn function(&mut self, name: String) -> Parsed<CommandKind> {
        self.skip_blanks();
        let start = self.at;
        if self.eat("(") {
            self.skip_blanks();
            if !self.eat(")") {
                self.at = start;
            }
        }
        self.skip_lines()?;
        Ok(CommandKind::Function { name, body: Rc::new(self.command()?) })
    }

    /// An assignment, or else the word that stands there. Before a command's name, and only there,
    /// `a[i j]` is one word.
    fn assignment(&mut self) -> Parsed<Result<Assignment, Word>> {
        let start = self.at;
        let name = self.take_while(is_name_byte);
        if !is_name(&name) {
            self.at = start;
            return self.word().map(Err);
        }
        let subscript = if self.eat("[") { Some(self.subscript()?) } else { None };
        let append = self.eat("+=");
        if append || self.eat("=") {
            let value = if self.sees("(") { self.word_from_array()? } else { self.word()? };
            return Ok(Ok(Assignment { name, subscript, append, value }));
        }
        let Some(subscript) = subscript else {
            self.at = start;
            return self.word().map(Err);
        };
        let mut word = vec![Part::Bare(name), Part::GlobGroup(subscript)];
        word.extend(self.word()?);
        Ok(Err(word))
    }
}
