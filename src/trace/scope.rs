//! The state of a shell at one point of a call, and how the states of two branches join.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::presence::DiskFacts;
use super::{Frame, Traced, Tracer};
use crate::programs::powershell::Object;
use crate::shell::syntax::Command;
use crate::vocabulary::{HOLE, Value};

/// With more folders than this to choose from, the folder is unknown.
const MAX_FOLDERS: usize = 6;
/// How many of a variable's values from different branches are kept.
const MAX_CHOICES: usize = 3;
/// The same for the objects in a variable of PowerShell.
const MAX_OBJECTS: usize = 16;

#[derive(Clone)]
pub struct Scope {
    /// Every folder that the shell may be in, since a `cd` can fail.
    pub folders: Rc<[String]>,
    /// The variables that the call has set. `@` holds the positional parameters.
    pub variables: Rc<BTreeMap<String, Variable>>,
    /// The variables that a function's `local` hides, by their name and the depth of that function.
    pub hidden_variables: Rc<BTreeMap<(String, usize), Variable>>,
    /// The folders that `pushd` has left, the latest last.
    pub folder_stack: Rc<[Value]>,
    /// zsh's `setopt extendedglob` may be in force.
    pub has_extended_glob: bool,
    pub functions: Rc<BTreeMap<String, Function>>,
    /// `set -e` is in force.
    pub exits_on_failure: bool,
    /// `set -u` may be in force.
    pub exits_on_unset: bool,
    /// `set -a` may be in force.
    pub exports_all: bool,
    /// The shell can get to this point. After `exit`, it cannot.
    pub is_reached: bool,
    /// Code that was not read, such as an environment file, may have set any variable.
    pub has_unseen_variables: bool,
    /// The container, machine or environment file that puts the shell in production, if one is named for that.
    pub production: Option<Rc<str>>,
    /// The latest step that changed something, and that must have succeeded for the shell to get here.
    pub depends_on: Option<usize>,
    pub disk_facts: DiskFacts,
}

#[derive(Clone, Default, PartialEq)]
pub struct Variable {
    /// One value for a plain variable, several for an array, and none if it is unset.
    pub values: Vec<Value>,
    pub is_exported: bool,
    /// The values that the variable had in the branches that were joined. After `if a; then d=x; else d=y; fi`,
    /// `values` is unknown, and the choices are `x` and `y`.
    pub choices: Vec<Vec<Value>>,
    /// The variable has one of its `choices` in every branch.
    pub has_only_choices: bool,
    /// Code that was not read may have changed the variable, so no test on it rules a branch out.
    pub is_doubted: bool,
    /// Set if the variable belongs to a function.
    pub local: Option<Local>,
    /// What a variable of PowerShell holds, of which `values` is only the text. Nothing if branches disagree.
    pub object: Option<Object>,
    /// The files, tables and blocks that it holds in only some of those branches.
    pub other_objects: Vec<Object>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Local {
    /// How many functions were running when the variable was declared.
    pub depth: usize,
    /// The variable was declared `local` in every branch.
    pub is_sure: bool,
}

#[derive(Clone)]
pub struct Function {
    pub body: Rc<Command>,
    pub frame: Frame,
    /// The function is defined in every branch. Otherwise a program of the same name may run in its place.
    pub is_certain: bool,
}

impl Variable {
    /// The work of copying the variable.
    pub fn weight(&self) -> usize {
        self.choices.iter().chain([&self.values]).flatten().map(Value::weight).sum::<usize>()
            + self.object.iter().chain(&self.other_objects).map(Object::weight).sum::<usize>()
    }

    /// What a variable of PowerShell holds after this branch or the `other`, as `object` and `other_objects`.
    fn joined_objects(&self, other: &Self) -> (Option<Object>, Vec<Object>) {
        if self.object == other.object && self.other_objects == other.other_objects {
            return (self.object.clone(), self.other_objects.clone());
        }
        let held = [self, other].into_iter().flat_map(|it| it.object.iter().chain(&it.other_objects));
        let mut objects = Vec::new();
        for item in held.flat_map(Object::items).filter(|it| !it.is_plain()) {
            objects.extend((objects.len() < MAX_OBJECTS && !objects.contains(&item)).then_some(item));
        }
        let has_only_files = |it: &Self| {
            it.object.as_ref().is_some_and(|it| it.items().iter().all(|it| matches!(it, Object::File(_))))
        };
        if has_only_files(self) && has_only_files(other) && (1..MAX_OBJECTS).contains(&objects.len()) {
            (Some(Object::List(objects.into())), Vec::new())
        } else {
            (None, objects)
        }
    }

    /// Whether each value that it may have is written out, in `values` or in `choices`.
    fn lists_its_values(&self) -> bool {
        self.has_only_choices || self.values.iter().all(|value| !value.is_opaque())
    }

    /// A variable that covers this one and the same variable in another branch.
    fn joined(self, other: Self) -> Self {
        let (object, other_objects) = self.joined_objects(&other);
        let values = either_list(&self.values, &other.values);
        let mut has_only_choices = self.lists_its_values() && other.lists_its_values();
        let mut choices = Vec::new();
        for choice in [self.values, other.values].into_iter().chain(self.choices).chain(other.choices) {
            let says_more =
                choice != values && choice.iter().any(|value| !value.text.is_empty() && !value.is_opaque());
            if !says_more || choices.contains(&choice) {
                continue;
            }
            if choices.len() < MAX_CHOICES {
                choices.push(choice);
            } else {
                has_only_choices = false;
            }
        }
        let is_local_in_both = self.local == other.local;
        let local = self.local.max(other.local);
        Self {
            values,
            object,
            other_objects,
            choices,
            has_only_choices,
            is_exported: self.is_exported || other.is_exported,
            is_doubted: self.is_doubted || other.is_doubted,
            local: local.map(|local| Local { is_sure: local.is_sure && is_local_in_both, ..local }),
        }
    }
}

impl Scope {
    pub fn new(folder: &str) -> Self {
        Self {
            folders: Rc::new([folder.into()]),
            variables: Rc::default(),
            hidden_variables: Rc::default(),
            folder_stack: Rc::default(),
            has_extended_glob: false,
            functions: Rc::default(),
            exits_on_failure: false,
            exits_on_unset: false,
            exports_all: false,
            is_reached: true,
            has_unseen_variables: false,
            production: None,
            depends_on: None,
            disk_facts: DiskFacts::default(),
        }
    }

    pub fn unreached(&self) -> Self {
        Self { is_reached: false, ..self.clone() }
    }

    /// The folder, with a hole where the possible ones differ.
    pub fn folder(&self) -> Value {
        self.folders
            .iter()
            .map(|folder| Value::from(folder.as_str()))
            .reduce(|a, b| either(&a, &b))
            .unwrap_or_default()
    }

    /// The work of copying the scope.
    pub fn weight(&self) -> usize {
        let variables = self
            .variables
            .values()
            .chain(self.hidden_variables.values())
            .map(|variable| variable.weight() + 8);
        variables.chain(self.folders.iter().map(|folder| folder.len() / 16)).sum::<usize>()
            + self.folder_stack.iter().map(Value::weight).sum::<usize>()
            + self.functions.len()
    }

    /// Whether the two scopes would give the next command the same folders and variables.
    pub fn same_as(&self, other: &Self) -> bool {
        self.folders == other.folders
            && self.folder_stack == other.folder_stack
            && self.has_extended_glob == other.has_extended_glob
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

/// A value that covers two others. For `/a/b` and `/a/c`, that is `/a/` and a hole.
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

/// The same for two arrays.
fn either_list(a: &[Value], b: &[Value]) -> Vec<Value> {
    if a.len() == b.len() {
        a.iter().zip(b).map(|(a, b)| either(a, b)).collect()
    } else {
        vec![Value::mixed(a.iter().chain(b))]
    }
}

impl Tracer<'_> {
    /// Makes the current scope cover `other` as well, as after the two branches of an `if`.
    pub(super) fn join(&mut self, other: Scope) -> Traced {
        if self.scope.is_reached != other.is_reached {
            if other.is_reached {
                self.scope = other;
            }
            return Ok(());
        }
        self.join_dependencies(other.depends_on)?;
        self.scope.exits_on_failure &= other.exits_on_failure;
        self.scope.exits_on_unset |= other.exits_on_unset;
        self.scope.exports_all |= other.exports_all;
        self.scope.has_extended_glob |= other.has_extended_glob;
        self.scope.has_unseen_variables |= other.has_unseen_variables;
        self.scope.production = self.scope.production.take().or(other.production.clone());
        self.scope.disk_facts.join(&other.disk_facts);
        if self.scope.folders != other.folders {
            let folders: Vec<String> =
                other.folders.iter().chain(self.scope.folders.iter()).cloned().collect();
            self.scope.set_folders(folders);
        }
        if !Rc::ptr_eq(&self.scope.folder_stack, &other.folder_stack) {
            self.charge(self.scope.folder_stack.iter().chain(&*other.folder_stack).map(Value::weight).sum())?;
            self.scope.folder_stack = either_list(&self.scope.folder_stack, &other.folder_stack).into();
        }
        self.join_functions(&other)?;
        self.scope.variables =
            self.joined_variables(Rc::clone(&self.scope.variables), &other.variables, |tracer, name| {
                tracer.inherited(name)
            })?;
        self.scope.hidden_variables = self.joined_variables(
            Rc::clone(&self.scope.hidden_variables),
            &other.hidden_variables,
            |_, _| Value::unknown(),
        )?;
        Ok(())
    }

    /// Goes back along both chains of steps that must have succeeded, to the latest one that they share.
    fn join_dependencies(&mut self, mut theirs: Option<usize>) -> Traced {
        while self.scope.depends_on != theirs {
            self.charge(1)?;
            if self.scope.depends_on.is_none() || theirs.is_none() {
                self.scope.depends_on = None;
                break;
            }
            let later = if self.scope.depends_on > theirs { &mut self.scope.depends_on } else { &mut theirs };
            *later = later.and_then(|step| self.steps.get(step)?.depends_on);
        }
        Ok(())
    }

    fn join_functions(&mut self, other: &Scope) -> Traced {
        if Rc::ptr_eq(&self.scope.functions, &other.functions) {
            return Ok(());
        }
        self.charge(4 * (self.scope.functions.len() + other.functions.len()))?;
        let functions = Rc::make_mut(&mut self.scope.functions);
        for (name, function) in functions.iter_mut() {
            let is_same = |theirs: &Function| theirs.is_certain && Rc::ptr_eq(&theirs.body, &function.body);
            function.is_certain &= other.functions.get(name).is_some_and(is_same);
        }
        for (name, function) in other.functions.iter() {
            functions
                .entry(name.clone())
                .or_insert_with(|| Function { is_certain: false, ..function.clone() });
        }
        Ok(())
    }

    /// Joins the variables of two branches. `unset` gives the value of one that a branch has not set.
    fn joined_variables<K: Ord + Clone>(
        &mut self,
        ours: Rc<BTreeMap<K, Variable>>,
        theirs: &Rc<BTreeMap<K, Variable>>,
        unset: impl Fn(&Self, &K) -> Value,
    ) -> Traced<Rc<BTreeMap<K, Variable>>> {
        if Rc::ptr_eq(&ours, theirs) {
            return Ok(ours);
        }
        let mut joined = BTreeMap::new();
        for name in ours.keys().chain(theirs.keys().filter(|name| !ours.contains_key(*name))) {
            let unset = || Variable { values: vec![unset(self, name)], ..Variable::default() };
            let first = ours.get(name).cloned().unwrap_or_else(unset);
            let second = theirs.get(name).cloned().unwrap_or_else(unset);
            self.charge(8 + first.weight() + second.weight())?;
            joined.insert(name.clone(), first.joined(second));
        }
        Ok(Rc::new(joined))
    }
}
