//! PowerShell's variables. In the scope, `$Name` is `$name`, `$env:Name` is `NAME`, and a function is `$function:name`.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::plumbing::{Names, system};
use crate::programs::powershell::Object;
use crate::shell::expand::Shell;
use crate::trace::scope::Variable;
use crate::trace::{Traced, Tracer};
use crate::vocabulary::{Effect, Value};

/// Assigning to one of these is an error, after which the code goes on with the old value.
const READ_ONLY: Names = Names(
    "$home $pid $host $error $true $false $pshome $psversiontable $psedition $psculture $shellid $executioncontext \
    $iswindows $islinux $ismacos $iscoreclr",
);
/// An object that lies deeper or weighs more than this becomes unknown.
const MAX_DEPTH: usize = 8;
const MAX_WEIGHT: usize = 1 << 17;

/// The name under which the scope keeps a variable.
pub fn key(name: &str) -> String {
    let lower = name.to_lowercase();
    match lower.split_once(':') {
        Some(("env", name)) => name.to_uppercase(),
        Some(("script" | "global" | "local" | "private" | "using" | "variable", name)) => format!("${name}"),
        _ if lower == "psitem" => "$_".into(),
        _ => format!("${lower}"),
    }
}

impl Tracer<'_> {
    pub(super) fn ps_variable(&mut self, name: &str) -> Object {
        let key = key(name);
        self.session.has_own_words |=
            !key.starts_with('$') || Names("$null $true $false $lastexitcode").has(&key);
        let Some(variable) = self.scope.variables.get(&key) else { return self.unset_variable(&key) };
        if let Some(object) = variable.object.clone() {
            self.budget = self.budget.saturating_sub(object.weight());
            return if variable.is_doubted && object.is_plain() && self.flow.is_deciding {
                Object::made_from([&object])
            } else {
                object
            };
        }
        let others = variable.other_objects.clone();
        Object::from_items(self.variable(&key).into_iter().map(Object::Text).chain(others).collect())
    }

    /// What PowerShell itself has set. Any other variable may be left from an earlier call, and so is unknown.
    fn unset_variable(&mut self, key: &str) -> Object {
        let script = self.frame.script.as_ref().map(|script| script.file.as_path());
        let text = |path: Option<&std::path::Path>| {
            path.map_or_else(Object::unknown, |it| Object::text(&system::text_of(it)))
        };
        match key {
            "$null" => Object::Null,
            "$true" | "$false" => Object::Bool(key == "$true"),
            "$home" => Object::Text(self.inherited("HOME")),
            "$pwd" => Object::File(self.scope.folder()),
            // Outside a script it is empty, so `"$PSScriptRoot\*"` is all of the drive.
            "$psscriptroot" if !self.frame.is_file => Object::text(""),
            "$psscriptroot" => text(script.and_then(|it| it.parent())),
            "$pscommandpath" => text(script),
            "$profile" => Object::text(&format!(
                "{}/Documents/PowerShell/Microsoft.PowerShell_profile.ps1",
                self.home()
            )),
            "$myinvocation" => {
                let command = Object::Table(
                    [("Path".into(), text(script)), ("Definition".into(), text(script))].into(),
                );
                Object::Table([("MyCommand".into(), command)].into())
            }
            _ if !key.starts_with('$') => Object::Text(Value::joined(&self.variable(key), " ")),
            _ if self.frame.is_stored
                && !self.scope.has_unseen_variables
                && !self.flow.is_deciding
                && !READ_ONLY.has(key) =>
            {
                self.has_met_unset = true;
                if self.takes_unset_as_empty { Object::Null } else { Object::unknown() }
            }
            _ => Object::unknown(),
        }
    }

    /// What a preference such as `$ErrorActionPreference` is sure to be, in lower case.
    pub(super) fn preference(&self, name: &str) -> Option<String> {
        self.scope.variables.get(&key(name))?.object.as_ref()?.word()
    }

    pub(super) fn ps_assign(&mut self, name: &str, object: Object) -> Traced {
        let key = key(name);
        if READ_ONLY.has(&key) {
            if self.preference("ErrorActionPreference").is_none_or(|it| it != "stop") {
                return Ok(());
            }
            // The error ends the code. What follows is judged as it was meant.
            self.throw(self.scope.clone());
            self.scope.is_reached = false;
        }
        if !key.starts_with('$') {
            return self.set(&key, vec![object.value()], true);
        }
        // `${C:\a.txt} = 'b'` writes a file.
        if key.contains(['\\', '/']) {
            return self.record_alone(Effect::Unknown);
        }
        if Names("script:* global:*").has(&name.to_lowercase()) && !self.session.shared.contains(&key) {
            self.charge(self.session.shared.len())?;
            self.session.shared.push(key.clone());
        }
        // The answer of a test on a file may be stale by the time that the variable is read.
        let is_kept = !matches!(object, Object::Test(_))
            && object.weight() <= MAX_WEIGHT
            && object.depth() <= MAX_DEPTH;
        let object = if is_kept { object } else { Object::made_from([&object]) };
        self.charge(2 * object.weight())?;
        if key != "$null" {
            let values = if object == Object::Null { vec![Value::default()] } else { object.values() };
            self.variables()?.insert(key, Variable { values, object: Some(object), ..Variable::default() });
        }
        Ok(())
    }

    /// Ends the variables of a function or a script, which uncovers those that its caller had.
    pub(super) fn end_own_variables(&mut self, outer: &Rc<BTreeMap<String, Variable>>) -> Traced {
        self.charge(self.scope.variables.len() * (1 + self.session.shared.len()))?;
        let is_own = |key: &&String| key.starts_with('$') && !self.session.shared.contains(key);
        let own = Vec::from_iter(self.scope.variables.keys().filter(is_own).cloned());
        self.restore(outer, &own)
    }
}
