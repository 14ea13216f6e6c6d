//! What PowerShell's variables and pipelines carry.

use std::rc::Rc;

use crate::plumbing::Names;
use crate::shell::powershell::syntax::Block;
use crate::vocabulary::{Source, Value};

/// Text with more lines than this is not taken apart.
const MAX_LINES: usize = 256;

#[derive(Clone, Debug, Default)]
pub enum Object {
    #[default]
    Null,
    Bool(bool),
    /// A string, a number, or anything of which no more is known.
    Text(Value),
    /// Any number of strings, as from `Get-Content` or a program.
    Lines(Value),
    /// A file or a folder by its whole path, or all those that a search finds.
    File(Value),
    /// The answer of `Test-Path`, as the words of the same test in bash: `-d` and a path.
    Test(Rc<[Value; 2]>),
    List(Rc<[Object]>),
    /// Some of these, as `$folders[$i]` is. A command is followed with all of them, but their text is unknown.
    SomeOf(Rc<[Object]>),
    /// A hash table or a custom object. The keys are as they were written.
    Table(Rc<[(String, Object)]>),
    Block(Rc<Block>),
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Text(a), Self::Text(b))
            | (Self::Lines(a), Self::Lines(b))
            | (Self::File(a), Self::File(b)) => a == b,
            (Self::Test(a), Self::Test(b)) => a == b,
            (Self::List(a), Self::List(b)) | (Self::SomeOf(a), Self::SomeOf(b)) => a == b,
            (Self::Table(a), Self::Table(b)) => a == b,
            (Self::Block(a), Self::Block(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl Object {
    pub fn unknown() -> Self {
        Self::Text(Value::unknown())
    }

    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    /// Something unknown that is made from these objects.
    pub fn made_from<'a>(objects: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::Text(Value::mixed(&Vec::from_iter(objects.into_iter().map(Self::value))))
    }

    /// The output of a pipeline as one object: nothing, its only item, or a list.
    pub fn from_items(mut items: Vec<Self>) -> Self {
        if items.len() > 1 { Self::List(items.into()) } else { items.pop().unwrap_or_default() }
    }

    /// What a pipeline or a loop gets from this object, one by one.
    pub fn items(&self) -> Vec<Self> {
        match self {
            Self::Null => Vec::new(),
            Self::List(items) | Self::SomeOf(items) => items.iter().flat_map(Self::items).collect(),
            Self::Lines(lines) if lines.is_known() && lines.text.lines().count() <= MAX_LINES => {
                lines.text.lines().map(|line| Self::Text(lines.with_text(line))).collect()
            }
            other => vec![other.clone()],
        }
    }

    /// Whether the object stands for any number of items.
    pub fn is_many(&self) -> bool {
        matches!(self, Self::Lines(_) | Self::File(_) | Self::Text(_)) && self.value().is_opaque()
    }

    /// The object as a string. The items of a list are joined by spaces.
    pub fn value(&self) -> Value {
        match self {
            Self::Null => Value::default(),
            Self::Bool(holds) => if *holds { "True" } else { "False" }.into(),
            Self::Text(value) | Self::Lines(value) | Self::File(value) => value.clone(),
            Self::Test(_) => Value::unknown(),
            Self::List(_) => Value::joined(&self.values(), " "),
            Self::SomeOf(_) => Value::mixed(&self.values()),
            Self::Table(entries) => Value::mixed(&Vec::from_iter(entries.iter().map(|(_, it)| it.value()))),
            Self::Block(block) => block.text().into(),
        }
    }

    pub fn values(&self) -> Vec<Value> {
        self.items().iter().map(Self::value).collect()
    }

    /// The object as a file or a program gets it, with one item on each line.
    pub fn lines(&self) -> Value {
        let mut lines =
            if let Self::SomeOf(_) = self { self.value() } else { Value::joined(&self.values(), "\n") };
        lines.is_glob = false;
        if lines.is_known() && !lines.text.is_empty() {
            lines.text.push('\n');
        }
        lines
    }

    /// The text in lower case, if it is known.
    pub fn word(&self) -> Option<String> {
        self.value().known().map(str::to_lowercase)
    }

    /// Whether an `if` takes the object for true, if that can be told.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Null => Some(false),
            Self::Bool(holds) => Some(*holds),
            // The number 0 is false, and the string '0' is true.
            Self::Text(text) if !text.is_known() || text.text.parse() == Ok(0.0) => None,
            Self::Text(text) => Some(!text.text.is_empty()),
            Self::List(items) if items.is_empty() => Some(false),
            Self::Table(_) | Self::Block(_) => Some(true),
            _ => None,
        }
    }

    pub fn has_source(&self, source: &Source) -> bool {
        self.value().sources.contains(source)
    }

    /// An entry of a table. Case does not count in a key.
    pub fn entry(&self, key: &str) -> Option<&Self> {
        let Self::Table(entries) = self else { return None };
        entries.iter().rev().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }

    /// Whether a string says all that there is to know of the object.
    pub fn is_plain(&self) -> bool {
        match self {
            Self::Null | Self::Bool(_) | Self::Test(_) => true,
            Self::Text(value) | Self::Lines(value) => {
                !value.sources.iter().any(|it| matches!(it, Source::Names(_)))
            }
            Self::List(items) | Self::SomeOf(items) => items.iter().all(Self::is_plain),
            Self::File(_) | Self::Table(_) | Self::Block(_) => false,
        }
    }

    /// The blocks of code in the object, as in `@{ Name = 'Size'; Expression = { … } }`.
    pub fn blocks(&self) -> Vec<Rc<Block>> {
        match self {
            Self::Block(block) => vec![Rc::clone(block)],
            Self::List(items) | Self::SomeOf(items) => items.iter().flat_map(Self::blocks).collect(),
            Self::Table(entries) => entries.iter().flat_map(|(_, it)| it.blocks()).collect(),
            _ => Vec::new(),
        }
    }

    /// How many lists and tables lie inside one another.
    pub fn depth(&self) -> usize {
        match self {
            Self::List(items) | Self::SomeOf(items) => 1 + items.iter().map(Self::depth).max().unwrap_or(0),
            Self::Table(entries) => 1 + entries.iter().map(|(_, it)| it.depth()).max().unwrap_or(0),
            _ => 0,
        }
    }

    /// The work of copying the object.
    pub fn weight(&self) -> usize {
        match self {
            Self::Text(value) | Self::Lines(value) | Self::File(value) => value.weight(),
            Self::List(items) | Self::SomeOf(items) => 1 + items.iter().map(Self::weight).sum::<usize>(),
            Self::Table(entries) => {
                1 + entries.iter().map(|(key, it)| key.len() / 16 + it.weight()).sum::<usize>()
            }
            Self::Block(block) => 1 + block.span.len() / 16,
            _ => 1,
        }
    }
}

/// A type's name in lower case, and without the `System.` that may be left out.
pub fn plain_type(name: &str) -> String {
    let lower = name.to_lowercase();
    let name = lower.strip_prefix("system.").unwrap_or(&lower);
    // After `using namespace System.IO`, these need no more.
    if Names("file directory path fileinfo directoryinfo").has(name) {
        format!("io.{name}")
    } else {
        name.into()
    }
}
