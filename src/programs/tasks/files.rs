//! Reading task files, and the limits on the work of following them.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;

use crate::plumbing::system;
use crate::programs::Run;
use crate::vocabulary::{Source, Target, TaskFile, Value};
use crate::workspace::{Presence, may_be_secret};

/// The work that one run of `make` or `just` may take. One unit is about that of expanding one byte.
const MAX_WORK: usize = 1 << 20;
/// How deeply includes, prerequisites and expressions may nest, all counted together.
const MAX_DEPTH: usize = 64;

/// Nothing more can be followed: a limit is met, or the program would stop with an error.
pub struct Stopped;

pub type Followed<T = ()> = Result<T, Stopped>;

#[derive(Default)]
pub struct Budget {
    work: usize,
    depth: usize,
}

impl Budget {
    /// The work also counts against the whole call, which may run `make` many times.
    pub fn spend(&mut self, run: &Run, work: usize) -> Followed {
        self.work = self.work.saturating_add(work);
        if self.work <= MAX_WORK && run.world.may_work(work) { Ok(()) } else { Err(Stopped) }
    }

    pub fn descend(&mut self) -> Followed {
        self.depth += 1;
        if self.depth <= MAX_DEPTH { Ok(()) } else { Err(Stopped) }
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }
}

/// Whether a file is on the disk, or is written by an earlier step of the call.
pub fn exists(run: &Run, path: &Path) -> bool {
    let target = Target::local(path);
    match run.world.presence(&target) {
        Presence::File | Presence::Folder => true,
        Presence::Absent => false,
        Presence::Unknown => {
            is_written_by_call(&run.world.contents(&target))
                || run.world.workspace().presence(path) != Presence::Absent
        }
    }
}

fn is_written_by_call(contents: &Value) -> bool {
    contents.sources.iter().any(|source| matches!(source, Source::Excerpt(_)))
}

/// Reads a task file as the call would find it. A secret file, as in `include .env`, is never read,
/// since its values would end up in messages.
pub fn read(run: &Run, path: &Path) -> Option<Rc<TaskFile>> {
    if may_be_secret(path) {
        return None;
    }
    let contents = run.world.contents(&Target::local(path));
    let text = run.world.script_text(&contents)?;
    Some(task_file(run, path, &text, is_written_by_call(&contents)))
}

/// Reads the task file that is piped to `make -f -` or `just -f -`.
pub fn read_input(run: &Run, folder: &Path) -> Option<Rc<TaskFile>> {
    Some(from_argument(run, folder, &run.world.script_text(run.input)?))
}

/// A task file that the call spells out, as in `make --eval 'a: ; true'`.
pub fn from_argument(run: &Run, folder: &Path, text: &str) -> Rc<TaskFile> {
    task_file(run, &folder.join("-"), text, true)
}

fn task_file(run: &Run, path: &Path, text: &str, is_written_by_call: bool) -> Rc<TaskFile> {
    Rc::new(TaskFile {
        path: run.world.workspace().resolve(path),
        text: text.trim_start_matches('\u{feff}').into(),
        is_written_by_call,
        in_git: OnceCell::new(),
    })
}

/// What a task file finds in a variable of the environment.
pub enum EnvironmentValue {
    /// The call sets it, as in `OUT=notes make clean`.
    FromCaller(String),
    /// It comes from the host. The text is a hole unless it is safe to show, as that of `HOME` is.
    Inherited(String),
    /// Code that was not read, such as a sourced file, may have set it.
    MaybeSet,
    Unset,
}

pub fn environment_value(run: &Run, name: &str) -> EnvironmentValue {
    if let Some(value) = run.world.variable(name) {
        return EnvironmentValue::FromCaller(value.text);
    }
    let inherited = run.world.inherited(name);
    if name == "HOME" || name == "PWD" || run.world.workspace().variable(name).is_some() {
        EnvironmentValue::Inherited(inherited.text)
    } else if run.world.environment(name).is_some() {
        EnvironmentValue::MaybeSet
    } else {
        EnvironmentValue::Unset
    }
}

pub fn text_of(path: &Path) -> String {
    system::text_of(path).into()
}
