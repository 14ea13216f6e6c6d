//! Expressions: operators, casts, members and the values that they apply to.

use std::rc::Rc;

use super::reader::{Parsed, Parser, ends_word, is_dash, is_name_part, is_quote};
use super::syntax::{Access, Expression};
use crate::plumbing::Names;

/// Each of these also has a form with a `c` or an `i` in front, such as `-ceq`.
const COMPARISONS: Names =
    Names("eq ne gt ge lt le like notlike match notmatch replace contains notcontains in notin split");
const UNARY: Names = Names("-not -bnot -join -split -csplit -isplit");

/// How tightly an operator binds, if it is one.
fn precedence(operator: &str) -> Option<u8> {
    let word = operator.strip_prefix('-').unwrap_or_default();
    Some(match operator {
        "-and" | "-or" | "-xor" => 1,
        "-band" | "-bor" | "-bxor" => 2,
        "-join" | "-is" | "-isnot" | "-as" | "-shl" | "-shr" => 3,
        _ if COMPARISONS.has(word) || word.strip_prefix(['c', 'i']).is_some_and(|it| COMPARISONS.has(it)) => {
            3
        }
        "??" => 4,
        "+" | "-" => 5,
        "*" | "/" | "%" => 6,
        "-f" => 7,
        ".." => 8,
        _ => return None,
    })
}

/// Whether a comma makes a list. Between the arguments of a method it does not.
#[derive(Clone, Copy, PartialEq)]
pub enum Commas {
    MakeList,
    Separate,
}

/// Where a value stands. In an expression a member may be on the line after its dot, and in an argument it may not.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Argument,
    Expression,
}

impl Parser<'_> {
    /// Whether a statement that starts here is an expression. `7` starts one, and `7z` is a command.
    pub(super) fn sees_expression(&self) -> bool {
        let Some(next) = self.peek() else { return false };
        let second = self.peek_second();
        match next {
            '$' => self.sees_variable() || second == Some('('),
            '(' | '{' | '[' | '@' | ',' | '+' => true,
            '!' => !second.is_some_and(char::is_alphabetic),
            _ if is_dash(next) => !second.is_some_and(char::is_alphabetic) || UNARY.has(&self.operator().0),
            _ => is_quote(next) || self.number_length().is_some(),
        }
    }

    /// The length of the number that starts here, such as `1.5`, `0xff` or `10mb`.
    fn number_length(&self) -> Option<usize> {
        let rest = self.rest();
        let digits = |from: usize| from + rest[from..].bytes().take_while(u8::is_ascii_digit).count();
        let mut end = digits(0);
        if rest[end..].starts_with('.') && !rest[end..].starts_with("..") && digits(end + 1) > 1 {
            end = digits(end + 1);
        }
        let letters = rest[end..].bytes().take_while(u8::is_ascii_alphanumeric).count();
        let suffix = rest[end..end + letters].to_ascii_lowercase();
        let is_hexadecimal = &rest[..end] == "0" && suffix.starts_with(['x', 'b']);
        let is_exponent = suffix.strip_prefix('e').is_some_and(|it| it.bytes().all(|it| it.is_ascii_digit()));
        let is_suffix = Names("kb mb gb tb pb l d u ul y uy s us n").has(&suffix);
        let after = &rest[end + letters..];
        let ends = |next: char| ends_word(next) || is_dash(next) || "!#%*+./<=>]?:".contains(next);
        let is_number = end > 0 && (letters == 0 || is_hexadecimal || is_exponent || is_suffix);
        (is_number && after.chars().next().is_none_or(ends)).then_some(end + letters)
    }

    /// The operator that may come next, in lower case and with a plain dash, and its length in the text.
    fn operator(&self) -> (String, usize) {
        let rest = self.rest();
        match self.peek() {
            Some(dash) if is_dash(dash) => {
                let after = &rest[dash.len_utf8()..];
                let word = &after[..after.bytes().take_while(u8::is_ascii_alphabetic).count()];
                (format!("-{}", word.to_ascii_lowercase()), dash.len_utf8() + word.len())
            }
            _ if self.sees("..") || self.sees("??") => (rest[..2].into(), 2),
            _ if self.sees("*>") => (String::new(), 0),
            Some(sign) => (sign.into(), sign.len_utf8()),
            None => (String::new(), 0),
        }
    }

    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        self.expression_with(Commas::MakeList)
    }

    pub(super) fn expression_with(&mut self, commas: Commas) -> Parsed<Expression> {
        let condition = self.operation(0, commas)?;
        self.skip_spaces()?;
        if self.sees("??") || !self.eat("?") {
            return Ok(condition);
        }
        self.nested(|parser| {
            parser.skip_lines()?;
            let first = parser.expression_with(commas)?;
            parser.expect(":")?;
            parser.skip_lines()?;
            Ok(Expression::Choice(Box::new([condition, first, parser.expression_with(commas)?])))
        })
    }

    /// Operands with the operators between them that bind more tightly than `above`.
    fn operation(&mut self, above: u8, commas: Commas) -> Parsed<Expression> {
        let first = self.list(commas)?;
        let mut rest = Vec::new();
        while !self.sees_assignment()? {
            let (operator, length) = self.operator();
            let Some(level) = precedence(&operator).filter(|&level| level > above) else { break };
            self.at += length;
            self.skip_lines()?;
            rest.push((operator, self.nested(|parser| parser.operation(level, commas))?));
        }
        Ok(if rest.is_empty() { first } else { Expression::Operation(Box::new(first), rest) })
    }

    fn list(&mut self, commas: Commas) -> Parsed<Expression> {
        let mut items = vec![self.unary()?];
        loop {
            self.skip_spaces()?;
            if commas == Commas::Separate || !self.eat(",") {
                return Ok(if items.len() == 1 { items.swap_remove(0) } else { Expression::List(items) });
            }
            self.skip_lines()?;
            items.push(self.unary()?);
        }
    }

    pub(super) fn unary(&mut self) -> Parsed<Expression> {
        let (operator, length) = match self.operator() {
            _ if self.sees("++") || self.sees("--") => (self.rest()[..2].into(), 2),
            other => other,
        };
        if UNARY.has(&operator) || Names("++ -- + - ! ,").has(&operator) {
            self.at += length;
            self.skip_lines()?;
            return Ok(Expression::Unary(operator, Box::new(self.nested(Self::unary)?)));
        }
        if self.sees("[") {
            return self.typed();
        }
        let operand = self.accessed(Mode::Expression)?;
        let end = self.at;
        self.skip_spaces()?;
        if self.eat("++") || self.eat("--") {
            return Ok(Expression::Unary(self.text[self.at - 2..self.at].into(), Box::new(operand)));
        }
        self.at = end;
        Ok(operand)
    }

    /// A type by itself, with a member as in `[Math]::Min(1, 2)`, or in front of the value that it converts.
    fn typed(&mut self) -> Parsed<Expression> {
        let name = self.type_name()?;
        let end = self.at;
        self.skip_spaces()?;
        let (operator, _) = self.operator();
        let is_operand = self.sees_expression()
            && operator != ","
            && (!operator.starts_with('-') || operator == "-" || operator == "-not");
        if is_operand {
            return Ok(Expression::Cast(name, Box::new(self.nested(Self::unary)?)));
        }
        self.at = end;
        self.accesses(Expression::Type(name), Mode::Expression)
    }

    /// What stands in the brackets of a type or an attribute, as in `[List[string]]` and `[Alias('a')]`.
    pub(super) fn type_name(&mut self) -> Parsed<String> {
        self.take();
        self.skip_spaces()?;
        let start = self.at;
        if !self.peek().is_some_and(is_name_part) {
            return self.fail("a type's name is missing after `[`");
        }
        let mut depth = 1;
        while depth > 0 {
            match self.peek() {
                Some('(') => self.attribute_arguments()?,
                Some(next) if is_name_part(next) || "[].,+` =".contains(next) => {
                    depth += i32::from(next == '[') - i32::from(next == ']');
                    self.take();
                }
                _ => return self.fail("`]` is missing"),
            }
        }
        Ok(self.text[start..self.at - 1].trim().into())
    }

    /// Passes over `(Mandatory, Position = 0)`. PowerShell takes only constants and checks there.
    fn attribute_arguments(&mut self) -> Parsed<()> {
        self.take();
        loop {
            self.skip_lines()?;
            if self.eat(")") {
                return Ok(());
            }
            if self.peek().is_some_and(char::is_alphabetic) {
                self.take_while(is_name_part);
            } else if !self.eat(",") && !self.eat("=") {
                self.nested(|parser| parser.expression_with(Commas::Separate))?;
            }
        }
    }

    /// A value with the members and indexes that follow it.
    pub(super) fn accessed(&mut self, mode: Mode) -> Parsed<Expression> {
        let value = self.value()?;
        self.accesses(value, mode)
    }

    fn accesses(&mut self, subject: Expression, mode: Mode) -> Parsed<Expression> {
        let mut accesses = Vec::new();
        loop {
            if self.eat("[") || self.eat("?[") {
                self.skip_lines()?;
                accesses.push(Access::Index(self.nested(Self::expression)?));
                self.expect("]")?;
            } else if let Some(name) = self.member_name(mode)? {
                accesses.push(if self.eat("(") {
                    Access::Method(name, self.nested(Self::method_arguments)?)
                } else if self.sees("{") {
                    Access::Method(name, vec![self.value()?])
                } else {
                    Access::Property(name)
                });
            } else if accesses.is_empty() {
                return Ok(subject);
            } else {
                return Ok(Expression::Access(Box::new(subject), accesses));
            }
        }
    }

    fn member_name(&mut self, mode: Mode) -> Parsed<Option<Expression>> {
        let start = self.at;
        if self.sees("..") || !(self.eat(".") || self.eat("::") || self.eat("?.")) {
            return Ok(None);
        }
        if mode == Mode::Expression {
            self.skip_lines()?;
        }
        match self.peek() {
            Some(next) if is_name_part(next) => Ok(Some(Expression::word(self.take_while(is_name_part)))),
            Some(next) if is_quote(next) || next == '$' || next == '(' => self.value().map(Some),
            _ => {
                self.at = start;
                Ok(None)
            }
        }
    }

    pub(super) fn method_arguments(&mut self) -> Parsed<Vec<Expression>> {
        let mut arguments = Vec::new();
        self.skip_lines()?;
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
                self.skip_lines()?;
            }
            arguments.push(self.expression_with(Commas::Separate)?);
            self.skip_lines()?;
        }
        Ok(arguments)
    }

    fn value(&mut self) -> Parsed<Expression> {
        if self.eat("$(") {
            self.statements_until(")").map(Expression::Output)
        } else if self.eat("@(") {
            Ok(Expression::Cast("array".into(), Box::new(Expression::Output(self.statements_until(")")?))))
        } else if self.sees("(") {
            Ok(Expression::Group(Box::new(self.condition()?)))
        } else if self.eat("@{") {
            self.table()
        } else if self.sees("{") {
            Ok(Expression::Block(Rc::new(self.block()?)))
        } else if self.sees_variable() {
            self.variable_name().map(Expression::Variable)
        } else if self.peek().is_some_and(is_quote) {
            self.quoted()
        } else if self.sees("@") && self.peek_second().is_some_and(is_quote) {
            self.here_string()
        } else if let Some(length) = self.number_length() {
            self.at += length;
            Ok(Expression::Number(self.text[self.at - length..self.at].into()))
        } else {
            self.unexpected()
        }
    }

    fn table(&mut self) -> Parsed<Expression> {
        let mut entries = Vec::new();
        loop {
            self.skip_separators()?;
            if self.eat("}") {
                return Ok(Expression::Table(entries));
            }
            let key = if self.peek().is_some_and(is_name_part) {
                Expression::word(self.take_while(|next| is_name_part(next) || next == '.'))
            } else {
                self.nested(Self::unary)?
            };
            self.expect("=")?;
            self.skip_lines()?;
            entries.push((key, self.statement()?));
        }
    }
}
