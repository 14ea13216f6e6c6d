//! Variables: those that the call sets, and the little that is known of those it inherits.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::scope::{Function, Local, Scope, Variable};
use super::{Traced, Tracer};
use crate::plumbing::Names;
use crate::programs::{assigned_in, names_a_secret, production};
use crate::shell::expand::{self, Shell};
use crate::shell::syntax::{Assignment, List, Part, is_name};
use crate::vocabulary::{Effect, HOLE, Hazard, Place, Source, Value};

/// Exporting one of these changes how a program prints, but not what it does.
const HARMLESS: Names = Names(
    "LC_* LANG LANGUAGE TZ TERM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR* CI IFS GREP_COLOR* \
    PYTHONIOENCODING PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONUTF8 GIT_OPTIONAL_LOCKS GIT_TERMINAL_PROMPT \
    GH_REPO GOOS GOARCH AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION",
);

/// These variables may be exported already, so that merely assigning one, as in `PATH=/tmp`, changes what programs
/// do.
const OFTEN_EXPORTED: Names = Names(
    "PATH path HOME ENV BASH_ENV SHELL CDPATH PS4 TMPDIR LD_* DYLD_* GIT_* XDG_* *PAGER EDITOR VISUAL \
    LESS* *_OPTIONS *_OPTS *_CONFIG *_CONFIG_* PYTHON* NODE_* GOFLAGS KUBECONFIG",
);

/// A shell, a package manager or a host sets these for a command, although they are not in the guard's own
/// environment.
const SET_FOR_COMMANDS: Names = Names(
    "_ BASH* ZSH* SHELL* SHLVL PWD OLDPWD HOME IFS TMPDIR USER* LOGNAME UID EUID GID GROUPS PPID HOST* OSTYPE \
    MACHTYPE RANDOM SRANDOM SECONDS EPOCH* LINENO LINES COLUMNS FUNCNAME PIPESTATUS pipestatus status path argv REPLY \
    MAPFILE OPT* COPROC* PS1 PS2 PS3 PS4 SUDO_* GIT_* npm_* NODE INIT_CWD CLAUDE* OPENCODE* AGENT AI_AGENT",
);

/// Whether some text looks like `a[$(command)]`. Bash runs the command whenever it evaluates such text as a number
/// or a name.
pub fn hides_a_command(text: &str) -> bool {
    text.match_indices('[').any(|(at, _)| {
        let runs = text[at + 1..].starts_with('`') || text[at + 1..].starts_with("$(");
        runs && text[..at].ends_with(|last: char| last.is_ascii_alphanumeric() || last == '_')
    })
}

impl Tracer<'_> {
    /// A variable that the call has not set.
    pub(super) fn inherited(&self, name: &str) -> Value {
        let is_here = self.frame.place == Place::Here;
        match name {
            "HOME" if is_here => self.home().into(),
            "HOME" => "/root".into(),
            "PWD" => self.scope.folder(),
            "IFS" => " \t\n".into(),
            "SHELL" | "BASH" => format!("{HOLE}/sh").into(),
            "TMPDIR" if is_here => self.workspace.named_temp().map_or_else(Value::unknown, Value::from),
            _ if let Some(folder) = self.windows_folder(name) => folder,
            _ if names_a_secret(name) => Value::of(Source::Credential(format!("${name}"))),
            _ => {
                let from_host = self.host_variables.iter().find(|(known, _)| is_here && *known == name);
                from_host.map_or_else(Value::unknown, |(_, value)| value.as_str().into())
            }
        }
    }

    /// A variable that the call has set, if programs get it. Assigning is enough for a variable that was exported
    /// before the call.
    pub(super) fn exported(&self, name: &str) -> Option<Value> {
        let variable = self.scope.variables.get(name)?;
        let may_be_inherited = || {
            self.frame.place != Place::Here
                || self.scope.has_unseen_variables
                || !self.workspace.has_facts()
                || self.workspace.variable(name).is_some()
        };
        variable.values.first().filter(|_| variable.is_exported || may_be_inherited()).cloned()
    }

    /// Notes that code has run in this shell that could not be read.
    pub(super) fn doubt_variables(&mut self) -> Traced {
        self.scope.has_unseen_variables = true;
        if self.scope.variables.iter().any(|(name, variable)| is_name(name) && !variable.is_doubted) {
            self.variables()?.iter_mut().for_each(|(name, variable)| variable.is_doubted |= is_name(name));
        }
        Ok(())
    }

    /// Notes that variables are loaded from a file such as `.env.production`.
    pub(super) fn note_production(&mut self, contents: &Value) {
        if let Some(name) = production::named_by_source(contents) {
            self.scope.production = Some(name.into());
        }
    }

    /// Sets the variables of an environment file, to values that stay unknown.
    pub(super) fn load_variables(&mut self, file: &Value) -> Traced {
        self.note_production(file);
        let text = match file.sources.as_slice() {
            [Source::File(file)] => self.read_from_disk(|| self.workspace.text(file.exact()?)),
            _ => None,
        };
        let Some(names) = text.as_deref().and_then(assigned_in) else { return self.doubt_variables() };
        for name in names {
            let value = if names_a_secret(name) { self.inherited(name) } else { Value::unknown() };
            let variable = self.variables()?.entry(name.into()).or_default();
            *variable = Variable {
                values: vec![value],
                is_exported: true,
                local: variable.local,
                ..Variable::default()
            };
        }
        Ok(())
    }

    /// Follows `local NAME`: the running function gets a variable of its own, without a value at first.
    pub(super) fn make_local(&mut self, name: &str) -> Traced {
        let depth = self.flow.calls.len();
        let mut own = Variable::default();
        if let Some(earlier) = self.variables()?.remove(name) {
            match earlier.local.filter(|local| local.depth == depth) {
                Some(local) => own = Variable { is_doubted: earlier.is_doubted || !local.is_sure, ..earlier },
                None => {
                    own.is_exported = earlier.is_exported;
                    self.hidden_variables()?.insert((name.into(), depth), earlier);
                }
            }
        }
        own.local = Some(Local { depth, is_sure: true });
        self.variables()?.insert(name.into(), own);
        Ok(())
    }

    /// Ends the running function's own variables, which uncovers those of the same names.
    pub(super) fn end_locals(&mut self) -> Traced {
        let depth = self.flow.calls.len();
        self.charge(self.scope.variables.len())?;
        let is_own =
            |_: &String, variable: &mut Variable| variable.local.is_some_and(|local| local.depth == depth);
        for (name, own) in Vec::from_iter(self.variables()?.extract_if(.., is_own)) {
            let is_sure = own.local.is_some_and(|local| local.is_sure);
            let hidden = self.hidden_variables()?.remove(&(name.clone(), depth));
            // If `local` ran in only some branches, the function may have set the outer variable.
            if let Some(mut outer) = hidden.or((!is_sure).then_some(Variable { local: None, ..own })) {
                outer.is_doubted |= !is_sure;
                self.variables()?.insert(name, outer);
            }
        }
        Ok(())
    }

    fn hidden_variables(&mut self) -> Traced<&mut BTreeMap<(String, usize), Variable>> {
        if Rc::strong_count(&self.scope.hidden_variables) > 1 {
            self.charge(self.scope.hidden_variables.values().map(|variable| variable.weight() + 8).sum())?;
        }
        Ok(Rc::make_mut(&mut self.scope.hidden_variables))
    }

    /// Gives these variables the values that they had in `outer`.
    pub(super) fn restore<'n>(
        &mut self,
        outer: &BTreeMap<String, Variable>,
        names: impl IntoIterator<Item = &'n String>,
    ) -> Traced {
        let variables = self.variables()?;
        for name in names {
            match outer.get(name) {
                Some(variable) => variables.insert(name.clone(), variable.clone()),
                None => variables.remove(name),
            };
        }
        Ok(())
    }

    /// The variables, for changing. Scopes share them until then, so the copy is charged here.
    pub(super) fn variables(&mut self) -> Traced<&mut BTreeMap<String, Variable>> {
        if Rc::strong_count(&self.scope.variables) > 1 {
            self.charge(self.scope.variables.values().map(|variable| variable.weight() + 8).sum())?;
        }
        Ok(Rc::make_mut(&mut self.scope.variables))
    }

    pub(super) fn functions(&mut self) -> Traced<&mut BTreeMap<String, Function>> {
        if Rc::strong_count(&self.scope.functions) > 1 {
            self.charge(self.scope.functions.len())?;
        }
        Ok(Rc::make_mut(&mut self.scope.functions))
    }

    pub(super) fn set(&mut self, name: &str, values: Vec<Value>, export: bool) -> Traced {
        let export = export || (self.scope.exports_all && is_name(name));
        let is_exported =
            export || self.scope.variables.get(name).is_some_and(|variable| variable.is_exported);
        let pages_plainly =
            name.ends_with("PAGER") && values.iter().all(|value| matches!(&*value.text, "" | "cat"));
        if !pages_plainly && !HARMLESS.has(name) && (is_exported || OFTEN_EXPORTED.has(name)) {
            let step = self.step(&[])?;
            self.steps[step].prefix = vec![format!("{name}={}", Value::joined(&values, " ").text)];
            self.record(step, Effect::Unknown)?;
        }
        if values.iter().any(|value| hides_a_command(&value.text)) {
            self.reevaluate()?;
        }
        let local = self.scope.variables.get(name).and_then(|variable| variable.local);
        self.variables()?.insert(name.into(), Variable { values, is_exported, local, ..Variable::default() });
        Ok(())
    }

    /// Sets a variable for a program that has an unknown effect anyway, so that it needs no step of its own.
    pub(super) fn export_silently(&mut self, name: &str, value: &Value) -> Traced {
        self.charge(value.weight())?;
        let variable = Variable { values: vec![value.clone()], is_exported: true, ..Variable::default() };
        self.variables()?.insert(name.into(), variable);
        Ok(())
    }

    /// Follows a command again for each value that a variable in it had before branches were joined,
    /// since an unknown argument often passes where the known one would not.
    pub(super) fn for_each_choice(
        &mut self,
        before: &Scope,
        count: usize,
        follow: impl Fn(&mut Self) -> Traced<Scope>,
    ) -> Traced {
        for choice in 0..count {
            self.subshell(|tracer| {
                tracer.scope = before.clone();
                for variable in tracer.variables()?.values_mut() {
                    if let Some(values) = std::mem::take(&mut variable.choices).into_iter().nth(choice) {
                        variable.values = values;
                    }
                }
                let output = Value::mixed([&tracer.capture(&follow)?.1]).with_text("");
                let step = tracer.step(&[])?;
                tracer.output(step, output)
            })?;
        }
        Ok(())
    }

    pub(super) fn assignment(&mut self, assignment: &Assignment, export: bool) -> Traced {
        let Assignment { name, subscript, append, value } = assignment;
        let mut values = match value.as_slice() {
            [Part::Array(elements)] => expand::fields(elements, self)?,
            _ => vec![expand::single(value, self)?],
        };
        if let Some(subscript) = subscript {
            expand::arithmetic(subscript, self)?;
            values.extend(self.variable(name));
        } else if *append {
            values = [self.variable(name), values].concat();
            self.charge(values.iter().map(Value::weight).sum())?;
            if !matches!(value.as_slice(), [Part::Array(_)]) {
                values = vec![Value::joined(&values, "")];
            }
        }
        self.set(name, values, export)
    }
}

impl Shell for Tracer<'_> {
    fn variable(&mut self, name: &str) -> Vec<Value> {
        if self.frame.is_stored
            && !self.flow.is_deciding
            && !self.scope.exits_on_unset
            && self.is_set_nowhere(name)
        {
            self.has_met_unset = true;
            if self.takes_unset_as_empty {
                return vec![Value::default()];
            }
        }
        let choices = self.scope.variables.get(name).map_or(0, |variable| variable.choices.len());
        self.flow.choices = self.flow.choices.max(choices);
        self.flow.first_has_only_choices.get_or_insert(
            choices > 0 && self.scope.variables.get(name).is_some_and(|it| it.has_only_choices),
        );
        let get = |name| self.scope.variables.get(name).map(|variable| &variable.values);
        let found = match (name, name.parse::<usize>()) {
            ("*", _) => get("@").cloned(),
            ("#", _) => self.argument_count().map(|count| vec![count.to_string().into()]),
            ("BASH_SOURCE", _) => get(name).or(get("0")).cloned(),
            (_, Ok(position @ 1..)) => self.argument(position),
            _ if !self.flow.is_deciding => get(name).cloned(),
            _ if self.is_set_nowhere(name) => Some(Vec::new()),
            _ => self.scope.variables.get(name).map(|variable| {
                if variable.is_doubted {
                    vec![Value::mixed(&variable.values)]
                } else {
                    variable.values.clone()
                }
            }),
        };
        let mut found = found.unwrap_or_else(|| vec![self.inherited(name)]);
        found.iter_mut().for_each(|value| production::note_variable(name, value));
        self.budget = self.budget.saturating_sub(found.iter().map(Value::weight).sum());
        found
    }

    fn is_set_nowhere(&self, name: &str) -> bool {
        is_name(name)
            && self.frame.place == Place::Here
            && !self.scope.has_unseen_variables
            && !self.scope.variables.contains_key(name)
            && !SET_FOR_COMMANDS.has(name)
            && !names_a_secret(name)
            && self.workspace.has_facts()
            && self.workspace.variable(name).is_none()
    }

    fn fail_on_empty(&mut self) -> bool {
        // A shell that a host keeps open from call to call may go on with the next line.
        self.scope.is_reached &= !self.frame.is_stored;
        self.frame.is_stored
    }

    fn assign(&mut self, name: &str, value: Value) -> Traced {
        self.set(name, vec![value], false)
    }

    fn substitute(&mut self, list: &List, consumes: bool) -> Traced<Value> {
        let was_deciding = std::mem::take(&mut self.flow.is_deciding);
        let output = if consumes {
            let outer = std::mem::replace(&mut self.input, Value::unknown());
            self.subshell(|tracer| tracer.list(list))?;
            self.input = outer;
            Value::default()
        } else {
            // In `echo "$(cat a)" > a`, the substitution has read the file before the redirection empties it.
            let reads = self.reads.len();
            let (_, output) = self.capture(|tracer| tracer.subshell(|tracer| tracer.list(list)))?;
            self.reads.truncate(reads);
            output
        };
        self.flow.is_deciding = was_deciding;
        Ok(output)
    }

    fn reevaluate(&mut self) -> Traced {
        self.record_alone(Effect::Hazard(
            Hazard::RunUnseen,
            "run commands hidden in a variable's value".into(),
        ))
    }

    fn is_zsh(&self) -> bool {
        // A script is run by the shell that it names, and not by the agent's.
        let names_zsh = || self.frame.text.lines().next().is_some_and(|line| Names("#!*zsh*").has(line));
        let may_be_zsh = !self.frame.is_stored || names_zsh();
        self.shells_differ.set(self.shells_differ.get() || may_be_zsh);
        may_be_zsh && self.as_zsh
    }

    fn has_extended_glob(&self) -> bool {
        self.scope.has_extended_glob
    }

    fn origins(&self) -> &[Source] {
        &self.frame.origins
    }

    fn spend(&mut self, work: usize) -> Traced {
        self.charge(work)
    }
}
