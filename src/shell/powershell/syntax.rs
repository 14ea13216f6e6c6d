//! The tree that the parser builds. Chains such as `a + b + c` are lists, so only real nesting makes it deep.

use std::rc::Rc;

pub use crate::shell::syntax::{Connector, Span};

/// A script, a function's body, or a `{ … }` that is a value.
#[derive(Debug, PartialEq)]
pub struct Block {
    pub parameters: Vec<Parameter>,
    /// The statements of `begin { … }`.
    pub begin: Vec<Statement>,
    /// Those of `process { … }`, which run once for each object in the input.
    pub process: Vec<Statement>,
    /// Those of `end { … }`, or all of them in a block without named parts.
    pub end: Vec<Statement>,
    /// The whole text that was parsed, to which all spans refer.
    pub source: Rc<str>,
    /// What stands between the braces.
    pub span: Span,
}

/// One entry of `param(…)`.
#[derive(Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub is_switch: bool,
    pub default: Option<Expression>,
}

#[derive(Debug, PartialEq)]
pub struct Statement {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    /// Pipelines that are joined by `&&` and `||`.
    Chain(Pipeline, Vec<(Connector, Pipeline)>),
    /// `operator` is the sign in front of the `=`, as in `+=`.
    Assignment {
        target: Expression,
        operator: Option<char>,
        value: Box<Statement>,
    },
    If {
        arms: Vec<(Statement, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    Foreach {
        variable: String,
        items: Box<Statement>,
        body: Vec<Statement>,
    },
    Loop(Box<Loop>),
    /// With `-File`, the subject names a file whose lines are tested.
    Switch {
        subject: Box<Statement>,
        reads_file: bool,
        arms: Vec<(Expression, Vec<Statement>)>,
    },
    Try {
        body: Vec<Statement>,
        catches: Vec<Vec<Statement>>,
        finally: Vec<Statement>,
    },
    Function {
        name: String,
        body: Rc<Block>,
    },
    /// Code that PowerShell may run at some later time: a `trap`, or the members of a class.
    Deferred(Vec<Statement>),
    /// `using module` and its kin. Only `using namespace` loads no code.
    Using {
        loads_code: bool,
    },
    Jump(Jump, Option<Box<Statement>>),
}

/// `for`, `while`, and `do` with `while` or `until`.
#[derive(Debug, Default, PartialEq)]
pub struct Loop {
    pub start: Option<Statement>,
    pub condition: Option<Statement>,
    pub step: Option<Statement>,
    pub body: Vec<Statement>,
    /// The body runs before the first test, as after `do`.
    pub tests_last: bool,
    pub until: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    Break,
    Continue,
    Return,
    Exit,
    Throw,
}

pub type Pipeline = Vec<Stage>;

/// One part of a pipeline. Only the first can be an expression.
#[derive(Debug, PartialEq)]
pub struct Stage {
    pub work: Work,
    pub redirects: Vec<Redirect>,
    pub span: Span,
}

#[derive(Debug, PartialEq)]
pub enum Work {
    Expression(Expression),
    Command(Command),
}

#[derive(Debug, PartialEq)]
pub struct Command {
    /// The command follows a `.`, so a script's variables stay with the caller.
    pub is_dot_sourced: bool,
    pub name: Expression,
    pub name_span: Span,
    pub arguments: Vec<(Word, Span)>,
}

#[derive(Debug, PartialEq)]
pub enum Word {
    /// `-Name`, or with a value `-Name:value`.
    Parameter(String, Option<Expression>),
    Value(Expression),
    /// `@name`.
    Splat(String),
    /// The rest of the line after `--%`.
    Verbatim(String),
}

#[derive(Debug, PartialEq)]
pub struct Redirect {
    /// It takes the ordinary output, as `>` and `*>` do and `2>` does not.
    pub takes_output: bool,
    pub appends: bool,
    /// Nothing if one stream joins another, as in `2>&1`.
    pub file: Option<Expression>,
}

#[derive(Debug, PartialEq)]
pub enum Expression {
    /// A word without quotes at its start, as in `src\$name`.
    Bare(Vec<Part>),
    Quoted(Vec<Part>),
    Number(String),
    /// The name with its scope or drive, as in `env:PATH`.
    Variable(String),
    Type(String),
    /// `( … )`.
    Group(Box<Statement>),
    /// `$( … )`. With a cast to `array` around it, `@( … )`.
    Output(Vec<Statement>),
    List(Vec<Expression>),
    Table(Vec<(Expression, Statement)>),
    Block(Rc<Block>),
    Cast(String, Box<Expression>),
    /// The operator is in lower case, as in `-not`. `$i++` is stored as `++$i`.
    Unary(String, Box<Expression>),
    /// Operators that apply from left to right.
    Operation(Box<Expression>, Vec<(String, Expression)>),
    /// `a ? b : c`.
    Choice(Box<[Expression; 3]>),
    Access(Box<Expression>, Vec<Access>),
}

#[derive(Debug, PartialEq)]
pub enum Part {
    Literal(String),
    Expansion(Expression),
}

#[derive(Debug, PartialEq)]
pub enum Access {
    Property(Expression),
    Method(Expression, Vec<Expression>),
    Index(Expression),
}

impl Block {
    pub fn text(&self) -> &str {
        self.source.get(self.span.clone()).unwrap_or_default()
    }
}

impl Statement {
    /// A statement that only gives the value of an expression.
    pub fn of(expression: Expression, span: Span) -> Self {
        let stage = Stage { work: Work::Expression(expression), redirects: Vec::new(), span: span.clone() };
        Self { kind: Kind::Chain(vec![stage], Vec::new()), span }
    }

    /// The expression, if the statement is nothing more.
    pub fn expression(&self) -> Option<&Expression> {
        let Kind::Chain(pipeline, rest) = &self.kind else { return None };
        match pipeline.as_slice() {
            [Stage { work: Work::Expression(only), redirects, .. }]
                if rest.is_empty() && redirects.is_empty() =>
            {
                Some(only)
            }
            _ => None,
        }
    }
}

impl Expression {
    pub fn word(text: &str) -> Self {
        Self::Bare(vec![Part::Literal(text.into())])
    }

    /// The text, if it is written out.
    pub fn literal(&self) -> Option<&str> {
        match self {
            Self::Number(text) => Some(text),
            Self::Bare(parts) | Self::Quoted(parts) => match parts.as_slice() {
                [] => Some(""),
                [Part::Literal(text)] => Some(text),
                _ => None,
            },
            _ => None,
        }
    }
}
