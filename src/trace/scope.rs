//! The state of a shell at one point of a call, and how the states of two branches join.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::presence::Sightings;
use super::{Frame, Traced, Tracer};
use crate::shell::syntax::Command;
use crate::vocabulary::{HOLE, Value};

/// With more folders than this to choose from, the folder is unknown.
const MAX_FOLDERS: usize = 6;
const MAX_CHOICES: usize = 3;

#[derive(Clone)]
pub struct Scope {
    /// Every folder that the shell may be in, since a `cd` can fail.
    pub folders: Rc<[String]>,
    /// Those that the call has set. `@` holds the positional parameters.
    pub variables: Rc<BTreeMap<String, Variable>>,
    pub functions: Rc<BTreeMap<String, Function>>,
    /// `set -e` is in force.
    pub exits_on_failure: bool,
    /// `set -u` may be in force.
    pub exits_on_unset: bool,
    /// `set -a` may be in force.
    pub exports_all: bool,
    pub reached: bool,
    /// Code that was not read, such as an environment file, may have set any variable.
    pub has_unseen_variables: bool,
    /// See `Step::follows`.
    pub follows: Option<usize>,
    pub sightings: Sightings,
}

#[derive(Clone, Default, PartialEq)]
pub struct Variable {
    pub values: Vec<Value>,
    pub exported: bool,
    /// What `values` was known to be in the branches that were joined into it.
    pub choices: Vec<Vec<Value>>,
    /// It has one of those in every branch.
    pub is_covered: bool,
    /// Such code ran after it was set, so that no branch may be ruled out by it.
    pub is_doubted: bool,
    pub local: Option<Local>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Local {
    /// How many functions were running when it was declared.
    pub depth: usize,
    /// It was so in every branch.
    pub is_sure: bool,
}

#[derive(Clone)]
pub struct Function {
    pub body: Rc<Command>,
    pub frame: Frame,
    /// Otherwise the program of the same name may run instead.
    pub certain: bool,
}

impl Variable {
    pub fn weight(&self) -> usize {
        self.choices.iter().chain([&self.values]).flatten().map(Value::weight).sum()
    }
}

impl Scope {
    pub fn new(folder: &str) -> Self {
        Self {
            folders: Rc::new([folder.into()]),
            variables: Rc::default(),
            functions: Rc::default(),
            exits_on_failure: false,
            exits_on_unset: false,
            exports_all: false,
            reached: true,
            has_unseen_variables: false,
            follows: None,
            sightings: Sightings::default(),
        }
    }

    pub fn unreached(&self) -> Self {
        Self { reached: false, ..self.clone() }
    }

    /// The folder, with a hole where the possible ones differ.
    pub fn folder(&self) -> Value {
        self.folders
            .iter()
            .map(|folder| Value::from(folder.as_str()))
            .reduce(|a, b| either(&a, &b))
            .unwrap_or_default()
    }

    /// The work of copying it.
    pub fn weight(&self) -> usize {
        let variables = self.variables.values().map(|variable| variable.weight() + 8);
        variables.chain(self.folders.iter().map(|folder| folder.len() / 16)).sum::<usize>()
            + self.functions.len()
    }

    pub fn same_as(&self, other: &Self) -> bool {
        self.folders == other.folders
            && self.has_unseen_variables == other.has_unseen_variables
            && (Rc::ptr_eq(&self.variables, &other.variables) || self.variables == other.variables)
    }

    pub fn set_folders(&mut self, folders: impl IntoIterator<Item = String>) {
        let mut distinct = Vec::new();
        for folder in folders {
            if !distinct.contains(&folder) {
                distinct.push(folder);
            }
        }
        if distinct.len() > MAX_FOLDERS {
            distinct.truncate(1);
            distinct.push(HOLE.into());
        }
        self.folders = distinct.into();
    }
}

/// A value that covers both: the folders that they share, and a hole.
pub fn either(a: &Value, b: &Value) -> Value {
    if a == b {
        return a.clone();
    }
    let shared = a.text.split_inclusive('/').zip(b.text.split_inclusive('/'));
    let shared = shared.take_while(|(a, b)| a == b && a.ends_with('/')).map(|(part, _)| part);
    let mut either = Value::from(shared.collect::<String>());
    either.push(&Value::mixed([a, b]));
    either
}

impl Tracer<'_> {
    /// Makes the current scope cover `other` as well.
    pub(super) fn join(&mut self, other: Scope) -> Traced {
        if self.scope.reached != other.reached {
            if other.reached {
                self.scope = other;
            }
            return Ok(());
        }
        let mut theirs = other.follows;
        while self.scope.follows != theirs {
            self.charge(1)?;
            if self.scope.follows.is_none() || theirs.is_none() {
                self.scope.follows = None;
                break;
            }
            let later = if self.scope.follows > theirs { &mut self.scope.follows } else { &mut theirs };
            *later = later.and_then(|step| self.steps.get(step)?.follows);
        }
        self.scope.exits_on_failure &= other.exits_on_failure;
        self.scope.exits_on_unset |= other.exits_on_unset;
        self.scope.sightings.join(&other.sightings);
        self.scope.exports_all |= other.exports_all;
        self.scope.has_unseen_variables |= other.has_unseen_variables;
        if self.scope.folders != other.folders {
            let folders: Vec<String> =
                other.folders.iter().chain(self.scope.folders.iter()).cloned().collect();
            self.scope.set_folders(folders);
        }
        if !Rc::ptr_eq(&self.scope.functions, &other.functions) {
            self.charge(4 * (self.scope.functions.len() + other.functions.len()))?;
            let functions = Rc::make_mut(&mut self.scope.functions);
            for (name, function) in functions.iter_mut() {
                function.certain &= other
                    .functions
                    .get(name)
                    .is_some_and(|it| it.certain && Rc::ptr_eq(&it.body, &function.body));
            }
            for (name, function) in other.functions.iter() {
                functions
                    .entry(name.clone())
                    .or_insert_with(|| Function { certain: false, ..function.clone() });
            }
        }
        if !Rc::ptr_eq(&self.scope.variables, &other.variables) {
            self.join_variables(&other)?;
        }
        Ok(())
    }

    fn join_variables(&mut self, other: &Scope) -> Traced {
        let ours = Rc::clone(&self.scope.variables);
        let mut joined = BTreeMap::new();
        for name in ours.keys().chain(other.variables.keys().filter(|name| !ours.contains_key(*name))) {
            let inherited =
                || Variable { values: vec![self.inherited(name)], exported: false, ..Variable::default() };
            let [a, b] =
                [&ours, &other.variables].map(|side| side.get(name).cloned().unwrap_or_else(inherited));
            self.charge(8 + a.weight() + b.weight())?;
            let values = if a.values.len() == b.values.len() {
                a.values.iter().zip(&b.values).map(|(a, b)| either(a, b)).collect()
            } else {
                vec![Value::mixed(a.values.iter().chain(&b.values))]
            };
            let lists_its_values =
                |side: &Variable| side.is_covered || side.values.iter().all(|value| !value.is_opaque());
            let mut is_covered = lists_its_values(&a) && lists_its_values(&b);
            let mut choices = Vec::new();
            for choice in [a.values, b.values].into_iter().chain(a.choices).chain(b.choices) {
                let tells = choice != values
                    && choice.iter().any(|value| !value.text.is_empty() && !value.is_opaque());
                if tells && !choices.contains(&choice) {
                    is_covered &= choices.len() < MAX_CHOICES;
                    choices.extend((choices.len() < MAX_CHOICES).then_some(choice));
                }
            }
            let exported = a.exported || b.exported;
            let is_doubted = a.is_doubted || b.is_doubted;
            let local =
                a.local.max(b.local).map(|it| Local { is_sure: it.is_sure && a.local == b.local, ..it });
            joined
                .insert(name.clone(), Variable { values, exported, choices, is_covered, is_doubted, local });
        }
        self.scope.variables = Rc::new(joined);
        Ok(())
    }
}
