//! The syntax tree. Lists and pipelines are vectors, so only real nesting recurses.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

/// Byte offsets into the text that was parsed.
pub type Span = Range<usize>;

pub type List = Vec<AndOr>;

#[derive(Debug)]
pub struct AndOr {
    pub first: Pipeline,
    pub rest: Vec<(Connector, Pipeline)>,
    pub background: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    And,
    Or,
}

#[derive(Debug)]
pub struct Pipeline {
    pub negated: bool,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub struct Command {
    pub kind: CommandKind,
    pub redirects: Vec<Redirect>,
    pub span: Span,
}

#[derive(Debug)]
pub enum CommandKind {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Group(List),
    Subshell(List),
    If {
        arms: Vec<(List, List)>,
        otherwise: List,
    },
    /// `while`, `until` and the arithmetic `for`.
    Loop {
        condition: List,
        until: bool,
        body: List,
    },
    /// Also `select`. Without words it runs over the positional parameters.
    For {
        /// zsh takes several, and gives a word to each.
        names: Vec<String>,
        words: Option<Vec<Word>>,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<Arm>,
    },
    /// `[[ … ]]`, with its operators as words.
    Test(Vec<Word>),
    Arithmetic(Word),
    Function {
        name: String,
        body: Rc<Command>,
    },
}

#[derive(Debug)]
pub struct Arm {
    pub patterns: Vec<Word>,
    pub body: List,
    pub end: ArmEnd,
}

#[derive(Debug)]
pub enum ArmEnd {
    /// `;;`
    Leave,
    /// `;&`
    FallThrough,
    /// `;;&`
    TestNext,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    pub subscript: Option<Word>,
    pub append: bool,
    pub value: Word,
}

#[derive(Debug)]
pub struct Redirect {
    pub descriptor: Option<Descriptor>,
    pub kind: RedirectKind,
}

/// What stands before a redirection's operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptor {
    /// The `2` of `2>log`.
    Number(u32),
    /// In `{name}>log`, the shell picks a free number.
    Named,
}

#[derive(Debug)]
pub enum RedirectKind {
    Read(Word),
    Write(Word),
    Append(Word),
    /// `<>`: opens for writing without emptying.
    Update(Word),
    /// `>&word`: another descriptor, or else a file.
    Duplicate(Word),
    Close,
    HereString(Word),
    /// Filled in at the next newline, when the body has been read.
    HereDocument(Rc<OnceCell<Word>>),
}

pub type Word = Vec<Part>;

#[derive(Debug)]
pub enum Part {
    /// Unquoted text, in which braces, `~` and globs are live.
    Bare(String),
    Quoted(String),
    Parameter(Box<Parameter>),
    Substitution {
        list: List,
        quoted: bool,
    },
    /// `<(…)`, or `>(…)` if it `consumes`.
    Process {
        list: List,
        consumes: bool,
    },
    Arithmetic(Word),
    /// The parenthesis in `a=(x y)`.
    Array(Vec<Word>),
    /// The parenthesis of an extended glob, or one of zsh's that is not understood.
    GlobGroup(Word),
    /// zsh's `(N.)` and the like, which only narrow a glob, unless they let it match dotfiles.
    Qualifiers {
        dotfiles: bool,
    },
}

#[derive(Debug, Default)]
pub struct Parameter {
    /// What stands before the name: `#`, `!`, or zsh flags.
    pub prefix: String,
    pub name: String,
    pub subscript: Option<Word>,
    pub operator: &'static str,
    pub operand: Word,
    pub quoted: bool,
}

/// The text of a word that has neither quotes nor expansions.
pub fn bare(word: &[Part]) -> Option<&str> {
    match word {
        [Part::Bare(text)] => Some(text),
        _ => None,
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.bytes().all(is_name_byte)
}

impl CommandKind {
    /// A list that holds only this command.
    pub fn into_list(self, span: Span) -> List {
        Command { kind: self, redirects: Vec::new(), span }.into_list()
    }
}

impl Command {
    pub fn into_list(self) -> List {
        let first = Pipeline { negated: false, commands: vec![self] };
        vec![AndOr { first, rest: Vec::new(), background: false }]
    }
}
