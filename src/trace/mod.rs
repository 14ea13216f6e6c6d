//! Follows a call from its first command to its last: the folder, variables, pipes, nested code and
//! what earlier commands left behind. Only this module recurses, under a budget.

mod any_shell;
mod arguments;
mod builtins;
mod cmd;
mod command;
mod conditions;
#[cfg(test)]
pub mod examples;
mod flow;
mod loops;
mod nested;
mod paths;
mod powershell;
mod presence;
mod recipes;
mod redirect;
mod scope;
mod stored;
mod tools;
mod variables;

use std::cell::Cell;
use std::rc::Rc;

use crate::overlay::Overlay;
use crate::plumbing::system;
use crate::programs::{Hosts, PathStyle};
use crate::shell::syntax::Span;
use crate::shell::{Error, MAX_DEPTH};
use crate::vocabulary::{Call, Effect, Invocation, Place, Recipe, Script, Source, Step, Target, Value};
use crate::workspace::Workspace;
pub use any_shell::follow_in_any_shell;
use scope::Scope;

/// The work that following one call may take. One unit is about that of copying sixteen bytes.
const BUDGET: usize = 8_000_000;
/// The work that one step costs.
const STEP: usize = 60;
/// Stored code has a budget of its own, so that no script can use up the call's.
const STORED_BUDGET: usize = BUDGET / 4;
/// How much of scripts and other files is read for one call.
const MAX_BYTES_READ: usize = 32 << 20;

/// How much stack the tracer may use. Of the usual 8 MB, this leaves room to parse deeply nested code at the
/// deepest point.
const MAX_STACK: usize = 3 << 20;

/// An error is a limit that was met, after which nothing more is followed.
type Traced<T = ()> = Result<T, Error>;

/// One reading of a call: its steps, and what they would do to the disk.
pub struct Trace {
    pub steps: Vec<Step>,
    pub overlay: Overlay,
    /// Why not all of the call could be followed. The steps found before it stand.
    pub error: Option<Error>,
}

/// The ways in which one call may run.
pub struct Readings {
    /// For a call of a PowerShell tool, this is its one reading as PowerShell.
    pub in_bash: Trace,
    /// Present only if zsh reads some part of the call differently, as it does `$array`.
    pub in_zsh: Option<Trace>,
    /// Present only on Windows, for a command whose host does not name its shell.
    pub in_powershell: Option<Trace>,
    /// The other readings treat a variable that is set nowhere as unknown, since the shell's profile may set it.
    /// This one treats it as empty inside scripts, where `rm -rf "$HOME/$APP"` then deletes the home. It is present
    /// only if the call deletes at a place that is not known.
    pub with_unset_as_empty: Option<Trace>,
}

/// Turns a call into steps. `host_variables` are those that the host sets for a command.
pub fn follow(
    call: &Call,
    workspace: &Workspace,
    host_variables: &[(&str, String)],
    hosts: Hosts,
) -> Readings {
    let start = |as_zsh| Tracer { as_zsh, ..Tracer::new(workspace, host_variables, hosts) };
    let mut bash = start(false);
    let error = bash.call(call).err().or(bash.syntax_error);
    let in_zsh = (error.is_none() && bash.shells_differ.get()).then(|| {
        // Both readings share one budget.
        let mut zsh = Tracer { budget: bash.budget, ..start(true) };
        Trace { error: zsh.call(call).err(), steps: zsh.steps, overlay: zsh.overlay }
    });
    let deletes_somewhere = bash.steps.iter().flat_map(|step| &step.effects).any(|effect| {
        !matches!(effect, Effect::Write(..)) && effect.changed().is_some_and(|target| !target.is_known())
    });
    let with_unset_as_empty = (error.is_none() && bash.has_met_unset && deletes_somewhere).then(|| {
        let mut again = Tracer { budget: bash.budget, takes_unset_as_empty: true, ..start(false) };
        Trace { error: again.call(call).err(), steps: again.steps, overlay: again.overlay }
    });
    Readings {
        in_bash: Trace { steps: bash.steps, overlay: bash.overlay, error },
        in_zsh,
        in_powershell: None,
        with_unset_as_empty,
    }
}

fn stack_address() -> usize {
    let local = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

/// The state of following one reading of a call.
struct Tracer<'a> {
    workspace: &'a Workspace<'a>,
    /// The variables that the host sets for a command.
    host_variables: &'a [(&'a str, String)],
    hosts: Hosts,
    as_zsh: bool,
    /// The call holds something that bash and zsh read differently.
    shells_differ: Cell<bool>,
    takes_unset_as_empty: bool,
    /// A script has read a variable that is set nowhere.
    has_met_unset: bool,
    /// How often a `cd` or a test has been settled by a file's being there.
    times_relied_on_disk: Cell<usize>,
    steps: Vec<Step>,
    syntax_error: Option<Error>,
    overlay: Overlay,
    /// The files that commands have read, and where those of the current pipeline start.
    reads: Vec<Target>,
    pipeline_reads: usize,
    budget: usize,
    /// The budget that is not in use: that of stored code while the call's own text is followed, and the call's
    /// while stored code is.
    parked_budget: usize,
    /// How much more may be read from files.
    bytes_left: Cell<usize>,
    /// The stored code that is being followed, the outermost first.
    running: Vec<String>,
    /// How many commands so far a test or an `exit` has ruled out.
    skipped_count: usize,
    /// How many commands so far have ended their shell or function, as `exit` and `return` do.
    exit_count: usize,
    depth: usize,
    stack_base: usize,
    scope: Scope,
    frame: Frame,
    /// The current command, in the frame's text.
    span: Span,
    /// The current command's standard input.
    input: Value,
    /// The output so far, if it goes anywhere but into the tool's result.
    captured: Option<Value>,
    flow: flow::FlowState,
    session: powershell::Session,
}

/// The code that is being followed, and how it was reached.
#[derive(Clone, Default)]
struct Frame {
    text: Rc<str>,
    /// Where the holes in the text came from. In `sh -c "$(curl …)"`, that is a download.
    origins: Rc<[Source]>,
    /// The step that runs this code, unless it is the call's own.
    parent: Option<usize>,
    /// The file on disk that the code was read from.
    script: Option<Rc<Script>>,
    recipe: Option<Rc<Recipe>>,
    /// The arguments that the call gave to the script or the recipe.
    callers_arguments: Rc<[String]>,
    /// The text is a file's, on disk or written by the call.
    is_file: bool,
    /// The call does not spell out this code, or the code that leads to it.
    is_stored: bool,
    /// The code was written for another shell, such as fish, so what bash cannot read in it is no mistake.
    is_rewritten: bool,
    place: Place,
    paths: PathStyle,
}

impl Frame {
    /// Whether a word is an argument that the call gave to this script. In a recipe, the argument may also be
    /// a part of a path, as in `rm -rf $(CURDIR)/$(OUT)`.
    fn is_callers_argument(&self, word: &str) -> bool {
        self.callers_arguments.iter().take(16).map(|given| given.trim_end_matches('/')).any(|given| {
            let is_part_of_path = || !given.is_empty() && format!("/{word}/").contains(&format!("/{given}/"));
            word.trim_end_matches(['/', '*']) == given || (self.recipe.is_some() && is_part_of_path())
        })
    }
}

impl<'a> Tracer<'a> {
    fn new(workspace: &'a Workspace<'a>, host_variables: &'a [(&'a str, String)], hosts: Hosts) -> Self {
        Self {
            as_zsh: false,
            shells_differ: Cell::new(false),
            takes_unset_as_empty: false,
            has_met_unset: false,
            times_relied_on_disk: Cell::new(0),
            workspace,
            host_variables,
            hosts,
            steps: Vec::new(),
            syntax_error: None,
            overlay: Overlay::default(),
            reads: Vec::new(),
            pipeline_reads: 0,
            budget: BUDGET,
            parked_budget: STORED_BUDGET,
            bytes_left: Cell::new(MAX_BYTES_READ),
            running: Vec::new(),
            skipped_count: 0,
            exit_count: 0,
            depth: 0,
            stack_base: stack_address(),
            scope: Scope::new(&system::text_of(workspace.start())),
            frame: Frame::default(),
            span: 0..0,
            input: Value::default(),
            captured: None,
            flow: flow::FlowState::default(),
            session: powershell::Session::default(),
        }
    }

    /// Takes some work off the budget.
    fn charge(&mut self, work: usize) -> Traced {
        self.budget = self
            .budget
            .checked_sub(work)
            .ok_or(Error::Limit("it runs too many commands or makes too much text"))?;
        Ok(())
    }

    /// Follows something one level deeper, unless that would risk overflowing the stack.
    fn deeper<T>(&mut self, follow: impl FnOnce(&mut Self) -> Traced<T>) -> Traced<T> {
        // Expansions nest between these levels too, so the stack itself is measured.
        if self.depth >= 2 * MAX_DEPTH || stack_address().abs_diff(self.stack_base) > MAX_STACK {
            return Err(Error::Limit("it nests too deeply"));
        }
        self.depth += 1;
        let followed = follow(self);
        self.depth -= 1;
        followed
    }

    /// Starts a step for the current command, and gives its index.
    fn step(&mut self, words: &[Value]) -> Traced<usize> {
        const LONGEST_PIECE: usize = 2_000;
        let text = self.frame.text.get(self.span.clone()).unwrap_or_default();
        let piece = text[..text.floor_char_boundary(LONGEST_PIECE)].to_owned();
        self.charge(STEP + piece.len() / 16 + words.iter().map(|word| word.weight() + 4).sum::<usize>())?;
        let parent = self.frame.parent.and_then(|parent| self.steps.get(parent));
        self.steps.push(Step {
            has_input: self.input != Value::default(),
            words: words.iter().map(|word| word.text.clone()).collect(),
            prefix: Vec::new(),
            plain_words: Vec::new(),
            piece,
            span: parent.map_or(Some(self.span.clone()), |parent| parent.span.clone()),
            invocation: self.frame.parent.map_or(Invocation::Written, Invocation::RunBy),
            effects: Vec::new(),
            depends_on: self.scope.depends_on,
            is_skipped: !self.scope.is_reached,
            script: self.frame.script.clone(),
            recipe: self.frame.recipe.clone(),
            is_ambiguous: false,
            folder: None,
            starts_in: Rc::clone(&self.scope.folders),
            found_gone: Rc::clone(&self.scope.disk_facts.gone),
            has_callers_argument: words.iter().any(|word| self.frame.is_callers_argument(&word.text)),
        });
        Ok(self.steps.len() - 1)
    }

    /// A write to a new link counts for both names, since making the link may have failed.
    fn record(&mut self, step: usize, effect: Effect) -> Traced {
        let through_link = self.overlay.write_through_link(&effect, self.workspace);
        self.record_one(step, effect)?;
        through_link.map_or(Ok(()), |write| self.record_one(step, write))
    }

    fn record_one(&mut self, step: usize, effect: Effect) -> Traced {
        let work = if self.scope.is_reached { self.overlay.note(step, &effect, self.workspace) } else { 0 };
        self.charge(8 + work)?;
        match &effect {
            Effect::Read(file) => self.reads.push(file.clone()),
            Effect::Show(_) | Effect::Unknown => {}
            _ => self.scope.depends_on = self.scope.depends_on.max(Some(step)),
        }
        self.steps[step].effects.push(effect);
        Ok(())
    }

    /// Records an effect of the shell itself, such as an assignment's.
    fn record_alone(&mut self, effect: Effect) -> Traced {
        let step = self.step(&[])?;
        self.record(step, effect)
    }

    /// Sends a step's output where it goes.
    fn output(&mut self, step: usize, output: Value) -> Traced {
        self.charge(output.weight())?;
        match &mut self.captured {
            Some(captured) => captured.push(&output),
            None if output.sources.is_empty() => {}
            None => self.record(step, Effect::Show(output))?,
        }
        Ok(())
    }

    /// Follows something, and collects its output in place of showing it, as `$(…)` does.
    fn capture<T>(&mut self, follow: impl FnOnce(&mut Self) -> Traced<T>) -> Traced<(T, Value)> {
        let outer = self.captured.replace(Value::default());
        let followed = follow(self);
        let output = std::mem::replace(&mut self.captured, outer).unwrap_or_default();
        Ok((followed?, output))
    }
}
