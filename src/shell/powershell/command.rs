//! Pipelines, and the commands in them with their arguments and redirections.

use super::expression::Mode;
use super::reader::{
    Parsed, Parser, ends_word, is_dash, is_double_quote, is_line_end, is_name_part, is_quote,
};
use super::syntax::{Command, Connector, Expression, Kind, Pipeline, Redirect, Span, Stage, Word, Work};

impl Parser<'_> {
    /// Pipelines with `&&` and `||` between them, or an assignment.
    pub(super) fn chain(&mut self) -> Parsed<Kind> {
        let start = self.at;
        let first = match self.first_work()? {
            Work::Expression(target) if self.sees_assignment()? => {
                let operator = self.take_while(|next| next != '=').chars().next();
                self.take();
                self.skip_lines()?;
                let operator = operator.map(|sign| if is_dash(sign) { '-' } else { sign });
                return Ok(Kind::Assignment { target, operator, value: Box::new(self.statement()?) });
            }
            work => self.pipeline(work, start)?,
        };
        let mut rest = Vec::new();
        loop {
            let connector = if self.eat("&&") {
                Connector::And
            } else if self.eat("||") {
                Connector::Or
            } else {
                return Ok(Kind::Chain(first, rest));
            };
            self.skip_lines()?;
            let start = self.at;
            let work = self.first_work()?;
            rest.push((connector, self.pipeline(work, start)?));
        }
    }

    pub(super) fn sees_assignment(&mut self) -> Parsed<bool> {
        self.skip_spaces()?;
        let is_operator = self.peek().is_some_and(|sign| is_dash(sign) || "+*/%".contains(sign));
        Ok(self.sees("=") || self.sees("??=") || (is_operator && self.peek_second() == Some('=')))
    }

    fn first_work(&mut self) -> Parsed<Work> {
        if self.sees_expression() { self.expression().map(Work::Expression) } else { self.command_name() }
    }

    /// The rest of a pipeline that starts with this expression, or with this command's name.
    fn pipeline(&mut self, first: Work, start: usize) -> Parsed<Pipeline> {
        let mut stages = vec![self.stage(first, start)?];
        loop {
            let end = self.at;
            // Since PowerShell 7, a line may start with the `|`.
            self.skip_lines()?;
            if self.sees("||") || !self.eat("|") {
                self.at = end;
                return Ok(stages);
            }
            self.skip_lines()?;
            let start = self.at;
            if self.sees_expression() {
                return self.fail("only a command can follow a `|`");
            }
            let work = self.command_name()?;
            stages.push(self.stage(work, start)?);
        }
    }

    fn command_name(&mut self) -> Parsed<Work> {
        let follows_dot = |next: char| ends_word(next) || is_quote(next) || next == '$';
        let is_dot_sourced = self.sees(".") && self.peek_second().is_some_and(follows_dot);
        let has_operator = is_dot_sourced || (self.sees("&") && !self.sees("&&"));
        if has_operator {
            self.take();
            self.skip_spaces()?;
        }
        let start = self.at;
        let name = if has_operator { self.argument()? } else { self.bare_word()? };
        Ok(Work::Command(Command { is_dot_sourced, name, name_span: start..self.at, arguments: Vec::new() }))
    }

    /// The arguments and redirections after a command's name, or the redirections after an expression.
    fn stage(&mut self, mut work: Work, start: usize) -> Parsed<Stage> {
        let mut redirects = Vec::new();
        let mut end = start + self.text[start..self.at].trim_end().len();
        loop {
            self.skip_spaces()?;
            if self.is_at_statement_end() || self.sees("|") || self.sees("&") {
                return Ok(Stage { work, redirects, span: start..end });
            }
            match (self.redirect()?, &mut work) {
                (Some(redirect), _) => redirects.push(redirect),
                (None, Work::Command(command)) => self.word_into(&mut command.arguments)?,
                (None, Work::Expression(_)) => return self.unexpected(),
            }
            end = self.at;
        }
    }

    fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        if self.sees("<") {
            return self.fail("PowerShell has no `<`");
        }
        let stream =
            self.peek().filter(|&it| matches!(it, '1'..='6' | '*') && self.peek_second() == Some('>'));
        if stream.is_none() && !self.sees(">") {
            return Ok(None);
        }
        self.at += if stream.is_some() { 2 } else { 1 };
        if stream.is_some() && (self.eat("&1") || self.eat("&2")) {
            return Ok(Some(Redirect { takes_output: false, appends: false, file: None }));
        }
        let appends = self.eat(">");
        self.skip_spaces()?;
        let takes_output = matches!(stream, None | Some('1' | '*'));
        Ok(Some(Redirect { takes_output, appends, file: Some(self.argument()?) }))
    }

    fn word_into(&mut self, words: &mut Vec<(Word, Span)>) -> Parsed<()> {
        let start = self.at;
        let is_after_dashes = words.iter().take(64).any(|(_, span)| &self.text[span.clone()] == "--");
        if self.sees("--%") && self.rest()[3..].chars().next().is_none_or(ends_word) {
            self.at += "--%".len();
            self.take_while(|next| next == ' ' || next == '\t');
            let line = self.verbatim_line();
            words.push((Word::Verbatim(line), start..self.at));
            return Ok(());
        }
        let word = if self.sees("@") && self.peek_second().is_some_and(is_name_part) {
            self.splat()?
        } else if let Some(name) = self.parameter_name() {
            let has_value = self.eat(":");
            if is_after_dashes {
                Word::Value(Expression::word(&self.text[start..self.at]))
            } else if has_value {
                self.skip_spaces()?;
                Word::Parameter(name, Some(self.argument_list()?))
            } else {
                Word::Parameter(name, None)
            }
        } else {
            Word::Value(self.argument_list()?)
        };
        words.push((word, start..self.at));
        Ok(())
    }

    /// `@name`. With more after the name, as in `@scope/package`, it is a bare word.
    fn splat(&mut self) -> Parsed<Word> {
        let start = self.at;
        let name = self.variable_name();
        if name.is_ok() && self.peek().is_none_or(ends_word) {
            return name.map(Word::Splat);
        }
        self.at = start;
        self.argument_list().map(Word::Value)
    }

    /// Takes a parameter's dash and name. A name ends at a dot, so a program gets `-a.b` as `-a` and `.b`.
    fn parameter_name(&mut self) -> Option<String> {
        let starts_name = |next: char| next.is_alphabetic() || next == '_' || next == '?';
        if !self.peek().is_some_and(is_dash) || !self.peek_second().is_some_and(starts_name) {
            return None;
        }
        let start = self.at;
        self.take();
        let name = self.take_while(|next| !ends_word(next) && !is_quote(next) && !".[:".contains(next));
        if self.peek().is_some_and(is_quote) {
            self.at = start;
            return None;
        }
        Some(name.into())
    }

    /// What follows `--%`, up to a `|` or an `&&` outside quotes.
    fn verbatim_line(&mut self) -> String {
        let start = self.at;
        let mut is_quoted = false;
        while let Some(next) = self.peek().filter(|&next| !is_line_end(next)) {
            if !is_quoted && (next == '|' || self.sees("&&")) {
                break;
            }
            is_quoted ^= is_double_quote(next);
            self.take();
        }
        self.text[start..self.at].into()
    }

    /// An argument, or several with commas between them.
    fn argument_list(&mut self) -> Parsed<Expression> {
        let mut items = vec![self.argument()?];
        loop {
            let end = self.at;
            self.skip_spaces()?;
            if !self.eat(",") {
                self.at = end;
                return Ok(if items.len() == 1 { items.swap_remove(0) } else { Expression::List(items) });
            }
            self.skip_lines()?;
            items.push(self.argument()?);
        }
    }

    /// An argument that starts as an expression ends with it, so `"a"b` is two arguments. A variable is the
    /// exception: `$dir\a` is one.
    pub(super) fn argument(&mut self) -> Parsed<Expression> {
        let start = self.at;
        if self.sees_variable() {
            self.variable_name()?;
            let is_alone =
                self.sees("::") || self.peek().is_none_or(|next| ends_word(next) || ".[=".contains(next));
            self.at = start;
            return if is_alone { self.accessed(Mode::Argument) } else { self.bare_word() };
        }
        let opens = |next: char| is_quote(next) || next == '(' || next == '{';
        let is_expression = self.peek().is_some_and(opens)
            || self.sees("$(")
            || (self.sees("@") && self.peek_second().is_some_and(opens));
        if is_expression { self.accessed(Mode::Argument) } else { self.bare_word() }
    }
}
