//! Scripts, blocks, and the statements that start with a keyword.

use std::rc::Rc;

use super::expression::Commas;
use super::reader::{Parsed, Parser, ends_word, is_dash, is_line_end, is_name_part};
use super::syntax::{Block, Expression, Jump, Kind, Loop, Parameter, Statement};

impl Parser<'_> {
    pub(super) fn script(&mut self) -> Parsed<Block> {
        let script = self.block_contents()?;
        if self.peek().is_some() { self.unexpected() } else { Ok(script) }
    }

    pub(super) fn block(&mut self) -> Parsed<Block> {
        self.expect("{")?;
        let block = self.nested(Self::block_contents)?;
        self.expect("}")?;
        Ok(block)
    }

    fn block_contents(&mut self) -> Parsed<Block> {
        let start = self.at;
        let mut begin = Vec::new();
        let mut process = Vec::new();
        let mut end = Vec::new();
        self.skip_separators()?;
        while self.keyword() == "using" {
            begin.push(self.statement()?);
            self.skip_separators()?;
        }
        let parameters = self.parameter_block()?;
        loop {
            self.skip_separators()?;
            let keyword = self.keyword();
            let part = match keyword.as_str() {
                "begin" | "dynamicparam" => &mut begin,
                "process" => &mut process,
                "end" | "clean" => &mut end,
                _ => break,
            };
            if !self.rest()[keyword.len()..].trim_start().starts_with('{') {
                break;
            }
            self.at += keyword.len();
            part.extend(self.body()?);
        }
        end.extend(self.statements()?);
        Ok(Block { parameters, begin, process, end, source: Rc::clone(&self.source), span: start..self.at })
    }

    /// `param(…)`, with any attributes in front of it.
    fn parameter_block(&mut self) -> Parsed<Vec<Parameter>> {
        let start = self.at;
        // An attribute with code in it is not tried twice, which would take long where such attributes nest.
        while self.sees("[") && !self.rest().split(']').next().is_some_and(|it| it.contains(['{', '@'])) {
            self.type_name()?;
            self.skip_lines()?;
        }
        if self.eat_keyword("param")? {
            return self.parameters();
        }
        self.at = start;
        Ok(Vec::new())
    }

    fn parameters(&mut self) -> Parsed<Vec<Parameter>> {
        let mut parameters = Vec::new();
        self.expect("(")?;
        self.skip_lines()?;
        while !self.eat(")") {
            if !parameters.is_empty() {
                self.expect(",")?;
                self.skip_lines()?;
            }
            parameters.push(self.parameter()?);
            self.skip_lines()?;
        }
        Ok(parameters)
    }

    fn parameter(&mut self) -> Parsed<Parameter> {
        let mut is_switch = false;
        while self.sees("[") {
            is_switch |= self.type_name()?.to_lowercase().contains("switch");
            self.skip_lines()?;
        }
        if !self.sees_variable() {
            return self.unexpected();
        }
        let name = self.variable_name()?;
        self.skip_lines()?;
        let mut default = None;
        if self.eat("=") {
            self.skip_lines()?;
            default = Some(self.expression_with(Commas::Separate)?);
        }
        Ok(Parameter { name, is_switch, default })
    }

    /// The statements up to a closing bracket or the end of the text.
    fn statements(&mut self) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        loop {
            self.skip_separators()?;
            if self.is_at_statement_end() {
                return Ok(statements);
            }
            statements.push(self.statement()?);
        }
    }

    pub(super) fn statements_until(&mut self, end: &str) -> Parsed<Vec<Statement>> {
        let statements = self.statements()?;
        self.expect(end)?;
        Ok(statements)
    }

    fn body(&mut self) -> Parsed<Vec<Statement>> {
        self.expect("{")?;
        self.statements_until("}")
    }

    /// A pipeline or an assignment in round brackets.
    pub(super) fn condition(&mut self) -> Parsed<Statement> {
        self.expect("(")?;
        let condition = self.plain_statement()?;
        self.expect(")")?;
        Ok(condition)
    }

    /// A statement in which no word is a keyword.
    fn plain_statement(&mut self) -> Parsed<Statement> {
        self.skip_lines()?;
        let start = self.at;
        let kind = self.nested(Self::chain)?;
        // A final `&` starts a job, which runs the same commands.
        self.eat("&");
        Ok(self.statement_from(start, kind))
    }

    fn statement_from(&self, start: usize, kind: Kind) -> Statement {
        Statement { kind, span: start..start + self.text[start..self.at].trim_end().len() }
    }

    pub(super) fn statement(&mut self) -> Parsed<Statement> {
        self.skip_label()?;
        let start = self.at;
        let keyword = self.keyword();
        let parse: fn(&mut Self) -> Parsed<Kind> = match keyword.as_str() {
            "if" => Self::conditional,
            "foreach" => Self::foreach,
            "for" => Self::for_loop,
            "while" => Self::while_loop,
            "do" => Self::do_loop,
            "switch" => Self::switch,
            "try" => Self::try_block,
            "trap" => Self::trap,
            "function" => |parser| parser.function(false),
            "filter" => |parser| parser.function(true),
            "class" => Self::class,
            "enum" => Self::enumeration,
            "using" => Self::using,
            "break" => |parser| parser.jump(Jump::Break),
            "continue" => |parser| parser.jump(Jump::Continue),
            "return" => |parser| parser.jump(Jump::Return),
            "exit" => |parser| parser.jump(Jump::Exit),
            "throw" => |parser| parser.jump(Jump::Throw),
            _ => return self.plain_statement(),
        };
        self.at += keyword.len();
        let kind = self.nested(parse)?;
        Ok(self.statement_from(start, kind))
    }

    /// Passes over a loop's label, as in `:outer while (…)`.
    fn skip_label(&mut self) -> Parsed<()> {
        let start = self.at;
        if self.eat(":") {
            self.take_while(is_name_part);
            self.skip_lines()?;
            if !matches!(self.keyword().as_str(), "for" | "foreach" | "while" | "do" | "switch") {
                self.at = start;
            }
        }
        Ok(())
    }

    fn conditional(&mut self) -> Parsed<Kind> {
        let mut arms = vec![(self.condition()?, self.body()?)];
        while self.eat_keyword("elseif")? {
            arms.push((self.condition()?, self.body()?));
        }
        let otherwise = if self.eat_keyword("else")? { self.body()? } else { Vec::new() };
        Ok(Kind::If { arms, otherwise })
    }

    fn foreach(&mut self) -> Parsed<Kind> {
        self.expect("(")?;
        self.skip_lines()?;
        let variable = self.parameter()?.name;
        if !self.take_while(|next| next.is_ascii_alphabetic()).eq_ignore_ascii_case("in") {
            return self.fail("`in` is missing");
        }
        let items = Box::new(self.plain_statement()?);
        self.expect(")")?;
        Ok(Kind::Foreach { variable, items, body: self.body()? })
    }

    fn for_loop(&mut self) -> Parsed<Kind> {
        self.expect("(")?;
        let mut parts = [None, None, None];
        for part in &mut parts {
            self.skip_lines()?;
            if !self.is_at_statement_end() {
                *part = Some(self.plain_statement()?);
            }
            self.eat(";");
        }
        self.expect(")")?;
        let [start, condition, step] = parts;
        Ok(Kind::Loop(Box::new(Loop { start, condition, step, body: self.body()?, ..Loop::default() })))
    }

    fn while_loop(&mut self) -> Parsed<Kind> {
        let condition = Some(self.condition()?);
        Ok(Kind::Loop(Box::new(Loop { condition, body: self.body()?, ..Loop::default() })))
    }

    fn do_loop(&mut self) -> Parsed<Kind> {
        let body = self.body()?;
        let until = self.eat_keyword("until")?;
        if !until && !self.eat_keyword("while")? {
            return self.fail("`while` or `until` is missing");
        }
        let condition = Some(self.condition()?);
        Ok(Kind::Loop(Box::new(Loop { condition, body, until, tests_last: true, ..Loop::default() })))
    }

    fn switch(&mut self) -> Parsed<Kind> {
        let mut file = None;
        self.skip_lines()?;
        while self.peek().is_some_and(is_dash) {
            self.take();
            let names_file = self.take_while(is_name_part).starts_with(['f', 'F']);
            self.skip_lines()?;
            if names_file {
                let start = self.at;
                file = Some(Statement::of(self.argument()?, start..self.at));
                self.skip_lines()?;
            }
        }
        let reads_file = file.is_some();
        let subject = Box::new(file.map_or_else(|| self.condition(), Ok)?);
        let mut arms = Vec::new();
        self.expect("{")?;
        loop {
            self.skip_separators()?;
            if self.eat("}") {
                return Ok(Kind::Switch { subject, reads_file, arms });
            }
            arms.push((self.argument()?, self.body()?));
        }
    }

    fn try_block(&mut self) -> Parsed<Kind> {
        let body = self.body()?;
        let mut catches = Vec::new();
        while self.eat_keyword("catch")? {
            catches.push(self.handler()?);
        }
        let has_finally = self.eat_keyword("finally")?;
        if catches.is_empty() && !has_finally {
            return self.fail("`catch` or `finally` is missing");
        }
        Ok(Kind::Try { body, catches, finally: if has_finally { self.body()? } else { Vec::new() } })
    }

    /// What follows `catch` or `trap`: the types of errors, and a body.
    fn handler(&mut self) -> Parsed<Vec<Statement>> {
        loop {
            self.skip_lines()?;
            if self.sees("[") {
                self.type_name()?;
            } else if !self.eat(",") {
                return self.body();
            }
        }
    }

    fn trap(&mut self) -> Parsed<Kind> {
        self.handler().map(Kind::Deferred)
    }

    /// A `filter` is a function whose body runs for each object in its input.
    fn function(&mut self, is_filter: bool) -> Parsed<Kind> {
        self.skip_lines()?;
        let name = self.take_while(|next| !ends_word(next)).to_owned();
        self.skip_lines()?;
        let mut parameters = if self.sees("(") { self.parameters()? } else { Vec::new() };
        let mut body = self.block()?;
        body.parameters.append(&mut parameters);
        if is_filter {
            body.process.append(&mut body.end);
        }
        Ok(Kind::Function { name, body: Rc::new(body) })
    }

    /// Keeps the code of a class: the bodies of its methods, and the values that its properties start with.
    fn class(&mut self) -> Parsed<Kind> {
        self.take_while(|next| next != '{');
        self.expect("{")?;
        let mut code = Vec::new();
        loop {
            self.skip_separators()?;
            let start = self.at;
            if self.eat("}") {
                return Ok(Kind::Deferred(code));
            } else if self.sees("[") {
                self.type_name()?;
            } else if self.sees_variable() {
                code.extend(self.parameter()?.default.map(|value| Statement::of(value, start..self.at)));
            } else if self.sees("(") {
                self.parameters()?;
            } else if self.sees("{") {
                code.extend(self.body()?);
            } else if self.eat(":") {
                // A constructor calls that of its base, as in `: base($name)`.
                self.take_while(|next| next != '(');
                self.expect("(")?;
                code.push(Statement::of(Expression::List(self.method_arguments()?), start..self.at));
            } else if self.take_while(is_name_part).is_empty() {
                return self.unexpected();
            }
        }
    }

    /// An `enum` holds only constants.
    fn enumeration(&mut self) -> Parsed<Kind> {
        self.take_while(|next| next != '}');
        self.expect("}")?;
        Ok(Kind::Deferred(Vec::new()))
    }

    fn using(&mut self) -> Parsed<Kind> {
        let loads_code = !self.eat_keyword("namespace")?;
        self.take_while(|next| !is_line_end(next) && next != ';');
        Ok(Kind::Using { loads_code })
    }

    fn jump(&mut self, jump: Jump) -> Parsed<Kind> {
        self.skip_spaces()?;
        if self.is_at_statement_end() {
            return Ok(Kind::Jump(jump, None));
        }
        let start = self.at;
        let value = match jump {
            Jump::Break | Jump::Continue => {
                let label = self.argument()?;
                Statement::of(label, start..self.at)
            }
            _ => self.plain_statement()?,
        };
        Ok(Kind::Jump(jump, Some(Box::new(value))))
    }
}
