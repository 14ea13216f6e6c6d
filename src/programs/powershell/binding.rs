//! Which argument goes to which parameter. A name may be in any case, and cut short while it stays unambiguous.

use super::object::Object;
use crate::plumbing::{Names, sort_by_key};
use crate::vocabulary::Value;

/// Every cmdlet has these. One of its own wins where a short name could mean both.
const COMMON: Signature = Signature {
    positional: Names(""),
    valued: Names(
        "ErrorAction|ea WarningAction|wa InformationAction|infa ProgressAction|proga ErrorVariable|ev \
        WarningVariable|wv InformationVariable|iv OutVariable|ov OutBuffer|ob PipelineVariable|pv",
    ),
    switches: Names("Verbose|vb Debug|db WhatIf|wi Confirm|cf"),
};

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// `-Name`, which the next argument may be the value of.
    Name(String),
    /// `-Name:value`, or an entry of a table that is splatted.
    Named(String, Object),
    Value(Object),
}

#[derive(Clone, Copy)]
pub struct Signature {
    pub positional: Names<'static>,
    pub valued: Names<'static>,
    pub switches: Names<'static>,
}

/// A parameter's name with its aliases, as in `LiteralPath|PSPath|LP`.
#[derive(Clone, Copy)]
struct Parameter<'a> {
    spellings: &'a str,
    is_switch: bool,
}

/// The arguments of one command, by their parameters' full names.
#[derive(Clone, Debug, Default)]
pub struct Bound {
    named: Vec<(String, Object)>,
    /// The arguments that no parameter takes.
    pub rest: Vec<Argument>,
}

impl Argument {
    /// The words that a program gets for this argument.
    pub fn words(&self) -> Vec<Value> {
        match self {
            Self::Name(name) => vec![format!("-{name}").into()],
            Self::Named(name, value) => {
                vec![Value::joined([&format!("-{name}").into(), &value.value()], ":")]
            }
            Self::Value(value) => value.values(),
        }
    }

    /// An argument that has come through a command line, as those after `pwsh -File a.ps1` do.
    pub fn from_word(word: &Value) -> Self {
        let name = word.text.strip_prefix('-').filter(|name| name.starts_with(char::is_alphabetic));
        match name.map(|name| (name, name.split_once(':'))) {
            Some((_, Some((name, "$false")))) => Self::Named(name.into(), Object::Bool(false)),
            Some((_, Some((name, value)))) => Self::Named(name.into(), Object::Text(word.with_text(value))),
            Some((name, None)) => Self::Name(name.into()),
            None => Self::Value(Object::Text(word.clone())),
        }
    }

    pub fn object(&self) -> Object {
        match self {
            Self::Name(name) => Object::text(&format!("-{name}")),
            Self::Named(_, object) | Self::Value(object) => object.clone(),
        }
    }
}

impl Signature {
    fn parameters(&self) -> Vec<Parameter<'static>> {
        let valued = self.positional.each().chain(self.valued.each());
        let switches = self.switches.each().map(|spellings| Parameter { spellings, is_switch: true });
        valued.map(|spellings| Parameter { spellings, is_switch: false }).chain(switches).collect()
    }

    pub fn bind(&self, arguments: &[Argument]) -> Bound {
        Bound::new(&self.parameters(), self.positional.each().count(), arguments)
    }

    pub fn is_listed(&self) -> bool {
        !self.parameters().is_empty()
    }
}

impl<'a> Parameter<'a> {
    fn name(self) -> &'a str {
        self.spellings.split('|').next().unwrap_or_default()
    }

    /// The parameter that a name stands for.
    fn find(written: &str, own: &[Self]) -> Option<Self> {
        let common = COMMON.parameters();
        let is_whole = |it: &&Self| it.spellings.split('|').any(|name| name.eq_ignore_ascii_case(written));
        let starts =
            |name: &str| name.get(..written.len()).is_some_and(|it| it.eq_ignore_ascii_case(written));
        let begun = |all: &[Self]| {
            Vec::from_iter(all.iter().copied().filter(|it| it.spellings.split('|').any(starts)))
        };
        if let Some(whole) = own.iter().chain(&common).find(is_whole) {
            return Some(*whole);
        }
        match (begun(own).as_slice(), begun(&common).as_slice()) {
            ([only], _) | ([], [only]) => Some(*only),
            _ => None,
        }
    }
}

impl Bound {
    /// Binds the arguments of a function or a script, given its parameters' names and which are switches.
    pub fn to_code<'a>(parameters: impl Iterator<Item = (&'a str, bool)>, arguments: &[Argument]) -> Self {
        let mut own =
            Vec::from_iter(parameters.map(|(spellings, is_switch)| Parameter { spellings, is_switch }));
        sort_by_key(&mut own, |it| it.is_switch);
        Self::new(&own, own.iter().filter(|it| !it.is_switch).count(), arguments)
    }

    /// The first `positions` of the parameters take the values that come without a name.
    fn new(own: &[Parameter], positions: usize, arguments: &[Argument]) -> Self {
        let mut bound = Self::default();
        let mut unnamed = Vec::new();
        let mut arguments = arguments.iter().peekable();
        while let Some(argument) = arguments.next() {
            let (parameter, value) = match argument {
                Argument::Name(name) => (Parameter::find(name, own), None),
                Argument::Named(name, value) => (Parameter::find(name, own), Some(value.clone())),
                Argument::Value(_) => (None, None),
            };
            let Some(parameter) = parameter else {
                unnamed.push(argument);
                continue;
            };
            let value = value.unwrap_or_else(|| {
                let next = arguments.next_if(|it| !parameter.is_switch && matches!(it, Argument::Value(_)));
                next.map_or(Object::Bool(true), Argument::object)
            });
            bound.named.push((parameter.name().into(), value));
        }
        // `-LiteralPath` stands in for `-Path`.
        let is_replaced = |name: &str| name == "Path" && bound.has("LiteralPath");
        let is_free = |name: &&str| !bound.has(name) && !is_replaced(name);
        let mut free =
            Vec::from_iter(own[..positions].iter().map(|it| it.name()).filter(is_free)).into_iter();
        for argument in unnamed {
            match argument {
                Argument::Value(value) if let Some(name) = free.next() => {
                    bound.named.push((name.into(), value.clone()))
                }
                _ => bound.rest.push(argument.clone()),
            }
        }
        bound
    }

    pub fn get(&self, name: &str) -> Option<&Object> {
        self.named.iter().rev().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Whether a switch may be on. `-Force:$false` is not.
    pub fn may_be_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.truth() != Some(false))
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.truth() == Some(true))
    }

    /// The strings that a parameter was given.
    pub fn values(&self, name: &str) -> Vec<Value> {
        self.get(name).map(Object::values).unwrap_or_default()
    }

    /// What a parameter was given in lower case, or else an empty text.
    pub fn word(&self, name: &str) -> String {
        self.get(name).map(|it| it.value().text.to_lowercase()).unwrap_or_default()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.named.iter().map(|(name, _)| name.as_str())
    }

    /// The values that no parameter takes.
    pub fn surplus(&self) -> impl Iterator<Item = &Object> {
        self.rest.iter().filter_map(|it| if let Argument::Value(value) = it { Some(value) } else { None })
    }

    /// The value of a parameter with the surplus after it, as in `Write-Host a b`.
    pub fn with_surplus(&self, name: &str) -> Object {
        Object::from_items(self.get(name).into_iter().chain(self.surplus()).cloned().collect())
    }
}
