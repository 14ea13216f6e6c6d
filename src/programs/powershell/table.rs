//! How a cmdlet is described: its names, its parameters, and what it does.

use super::binding::{Bound, Signature};
use super::object::Object;
use crate::plumbing::Names;
use crate::programs::Run;
use crate::vocabulary::Hazard;

pub struct Cmdlet {
    /// The full name comes first, and its aliases after it. Cmdlets that do the same may share an entry.
    pub names: Names<'static>,
    pub signature: Signature,
    pub does: Does,
    /// Arguments, and the effects that they have under each of the names.
    #[cfg(test)]
    pub example: (&'static str, &'static str),
}

#[derive(Clone, Copy)]
pub enum Does {
    /// Only reads, and gives something that says nothing of its input.
    Reads,
    /// Is a hazard. The text follows "would".
    Risks(Hazard, &'static str),
    /// This function works out the effects, and gives the output.
    Then(fn(&mut Use) -> Object),
    /// Changes the shell itself or runs code in it, which is the tracer's business.
    Controls(Control),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    SetLocation,
    PushLocation,
    PopLocation,
    ForEach,
    Where,
    InvokeExpression,
    /// Runs a block once, here or on another machine.
    InvokeCommand,
    ImportModule,
    GetVariable,
}

/// One use of a cmdlet.
pub struct Use<'a, 'r> {
    pub run: &'a mut Run<'r>,
    pub bound: &'a Bound,
    /// What comes through the pipeline, or else by `-InputObject`.
    pub input: &'a Object,
    /// The variables that the cmdlet sets, by names such as `log`, `env:CI` and `alias:g`.
    pub assigned: Vec<(String, Object)>,
}

/// A cmdlet that takes any parameter until its own are listed. A test runs the `example` arguments under each of
/// the names, and wants these `effects`.
#[cfg_attr(not(test), expect(unused_variables))]
pub const fn cmdlet(names: &'static str, example: &'static str, effects: &'static str) -> Cmdlet {
    Cmdlet {
        names: Names(names),
        signature: Signature { positional: Names(""), valued: Names(""), switches: Names("") },
        does: Does::Reads,
        #[cfg(test)]
        example: (example, effects),
    }
}

impl Cmdlet {
    /// The parameters that need no name, in their order. `a|b` is a name and its alias, here and in the other lists.
    pub const fn positional(mut self, names: &'static str) -> Self {
        self.signature.positional = Names(names);
        self
    }

    pub const fn valued(mut self, names: &'static str) -> Self {
        self.signature.valued = Names(names);
        self
    }

    pub const fn switches(mut self, names: &'static str) -> Self {
        self.signature.switches = Names(names);
        self
    }

    pub const fn does(self, does: Does) -> Self {
        Self { does, ..self }
    }

    pub const fn then(self, describe: fn(&mut Use) -> Object) -> Self {
        self.does(Does::Then(describe))
    }

    /// The full name, for a name or an alias of this entry.
    pub fn full_name(&self, name: &str) -> &'static str {
        let name = name.rsplit(['\\', '/']).next().unwrap_or(name);
        let mut full = "";
        for known in self.names.each() {
            full = if known.contains('-') || full.is_empty() { known } else { full };
            if known.eq_ignore_ascii_case(name) {
                break;
            }
        }
        full
    }
}
