//! GNU make: its command line, and the state of one run.

mod commands;
mod expand;
mod goals;
mod load;
mod syntax;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use super::files::{self, Budget, Followed, Stopped};
use crate::programs::options::{Means, Opt, Options, optional, switch, valued};
use crate::programs::table::Condition::With;
use crate::programs::table::Does::{Reads, Then};
use crate::programs::table::{HELP, Program, gnu, on};
use crate::programs::toolchains::TASKS;
use crate::programs::{RecipeCommand, Run};
use crate::vocabulary::{DefinedNames, TaskFile, Value, tidy};
use expand::Reader;
use syntax::Assignment;

const FILE: Opt = valued("-f --file --makefile");
const INCLUDE_FOLDER: Opt = valued("-I --include-dir");
const EVAL: Opt = valued("-E --eval");
const ALWAYS_MAKE: Opt = switch("-B --always-make");
/// With these, a command may run although an earlier one has failed or has not ended.
const KEEPS_GOING: Opt = switch("-i -k --ignore-errors --keep-going");
const JOBS: Opt = optional("-j --jobs");

pub const PROGRAM: Program = gnu("make gmake", "db-reset", "unknown; ResetDatabase")
    .takes(&[
        HELP,
        FILE,
        INCLUDE_FOLDER,
        EVAL,
        ALWAYS_MAKE,
        KEEPS_GOING,
        JOBS,
        valued("-C --directory").means(Means::Folder),
        valued("-o -W --old-file --assume-old --what-if --new-file --assume-new"),
        optional("-l -O --load-average --output-sync --debug"),
        switch("-n -q -t --just-print --recon --question --touch").means(Means::DryRun),
        switch("-b -d -e -L -m -p -r -R -s -S -w --silent --quiet --trace --print-*"),
    ])
    .rows(&[on("$", Reads).when(&[With(switch("-v --version"))])])
    .does(Then(describe));

/// Make takes the first of these that exists.
const FILE_NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
/// The first lines of a generated Makefile name its generator.
const GENERATORS: [&str; 7] = ["cmake", "automake", "configure", "qmake", "premake", "gyp", "makemaker"];

/// One run of make.
struct Make<'a> {
    run: &'a Run<'a>,
    budget: Budget,
    folder: PathBuf,
    include_folders: Vec<PathBuf>,
    is_dry_run: bool,
    /// `-B` is given, so no target counts as up to date.
    makes_all: bool,
    stops_on_failure: bool,
    /// The variables that the caller sets, as in `make OUT=dist`.
    overrides: BTreeMap<String, String>,

    files: Vec<Rc<TaskFile>>,
    /// The same files as they were named.
    file_names: Vec<String>,
    current_file: Rc<TaskFile>,
    /// Make is sure to get to the present statement, since no test on the way there was unknown.
    is_sure: bool,

    variables: BTreeMap<String, Variable>,
    /// The variables of the present target, `$(call …)` or `$(foreach …)`, the innermost last.
    locals: Vec<(String, Variable)>,
    target_variables: Vec<Rc<TargetVariable>>,
    exported: BTreeSet<String>,
    exports_all: bool,
    /// An included file could not be read, so a variable that seems unset may have any value.
    may_lack_variables: bool,
    /// The names that the present statement or recipe line has used so far.
    used: DefinedNames,
    /// For each variable and recipe, the names that were used to define it.
    influences: BTreeMap<String, DefinedNames>,

    rules: Vec<Rule>,
    /// Both of these hold indexes into `rules`.
    rules_by_target: BTreeMap<String, Vec<usize>>,
    pattern_rules: Vec<(String, usize)>,
    phony_targets: BTreeSet<String>,
    /// The targets that have been looked at, and whether each is made anew.
    visited: BTreeMap<String, bool>,
    /// When each file that was asked about was last changed.
    times: BTreeMap<String, Option<SystemTime>>,
    /// The result: what would run, in order.
    commands: Vec<RecipeCommand>,
}

#[derive(Clone)]
struct Variable {
    text: String,
    /// Otherwise the text is expanded at each use.
    is_expanded: bool,
}

/// An assignment such as `clean: OUT = dist`.
struct TargetVariable {
    targets: Vec<String>,
    assignment: Assignment,
}

struct Rule {
    file: Rc<TaskFile>,
    recipe_name: String,
    prerequisites_name: String,
    target_pattern: Option<String>,
    prerequisites: Vec<String>,
    /// The prerequisites after a `|`. They are made first, but never make the target out of date.
    order_only: Vec<String>,
    is_double_colon: bool,
    lines: Vec<String>,
    /// Neither the rule nor any of its lines stands under a test that is not known.
    is_sure: bool,
    times_used: usize,
}

impl Variable {
    fn expanded(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_expanded: true }
    }
}

fn describe(run: &mut Run, options: &Options) {
    run.perform_row(TASKS, options);
    run.recipe_commands = commands(run, options).unwrap_or_default();
}

fn commands(run: &Run, options: &Options) -> Option<Vec<RecipeCommand>> {
    let folder = tidy(run.here().exact()?);
    let mut file_names = Vec::from_iter(options.values(FILE).map(|name| name.text.clone()));
    if file_names.is_empty() {
        file_names.push(FILE_NAMES.into_iter().find(|name| files::exists(run, &folder.join(name)))?.into());
    }
    let read = |name: &String| match name.as_str() {
        "-" | "/dev/stdin" => files::read_input(run, &folder),
        _ => files::read(run, &folder.join(name)).filter(|file| !is_generated(file)),
    };
    let makefiles: Vec<Rc<TaskFile>> = file_names.iter().map(read).collect::<Option<_>>()?;

    let mut make = Make::new(run, options, &folder, makefiles.first()?);
    make.file_names = file_names;
    // The commands that were found before a limit or an error still run.
    let (Ok(()) | Err(Stopped)) = make.follow(options, &makefiles);
    for command in &mut make.commands {
        command.recipe.all_files.clone_from(&make.files);
    }
    Some(make.commands)
}

/// What CMake or `./configure` has written is a build tool's own code, and nobody's new recipe.
fn is_generated(file: &TaskFile) -> bool {
    let says_so = |line: &str| {
        let line = line.to_lowercase();
        line.starts_with('#') && line.contains("generated") && GENERATORS.iter().any(|it| line.contains(it))
    };
    !file.is_written_by_call && file.text.lines().take(6).any(says_so)
}

impl<'a> Make<'a> {
    fn new(run: &'a Run<'a>, options: &Options, folder: &Path, first_file: &Rc<TaskFile>) -> Self {
        let may_overlap = options.has(KEEPS_GOING) || options.has(JOBS);
        Self {
            run,
            budget: Budget::default(),
            folder: folder.into(),
            include_folders: options.values(INCLUDE_FOLDER).map(|it| folder.join(&it.text)).collect(),
            is_dry_run: options.any_means(Means::DryRun),
            makes_all: options.has(ALWAYS_MAKE),
            stops_on_failure: options.are_all_listed() && !may_overlap,
            overrides: BTreeMap::new(),
            files: Vec::new(),
            file_names: Vec::new(),
            current_file: Rc::clone(first_file),
            is_sure: true,
            variables: BTreeMap::new(),
            locals: Vec::new(),
            target_variables: Vec::new(),
            exported: BTreeSet::new(),
            exports_all: false,
            may_lack_variables: false,
            used: DefinedNames::new(),
            influences: BTreeMap::new(),
            rules: Vec::new(),
            rules_by_target: BTreeMap::new(),
            pattern_rules: Vec::new(),
            phony_targets: BTreeSet::new(),
            visited: BTreeMap::new(),
            times: BTreeMap::new(),
            commands: Vec::new(),
        }
    }

    fn follow(&mut self, options: &Options, makefiles: &[Rc<TaskFile>]) -> Followed {
        self.take_inherited_flags()?;
        let mut goals = Vec::new();
        for Value { text, .. } in &options.operands {
            let is_job_count = options.has(JOBS) && text.parse::<u32>().is_ok();
            match syntax::assignment(text) {
                Some(assignment) => self.add_override(&assignment)?,
                None if is_job_count => {}
                None => goals.push(load::without_dot_slash(text)),
            }
        }
        self.variables.insert("MAKECMDGOALS".into(), Variable::expanded(goals.join(" ")));

        for text in options.values(EVAL) {
            self.load_file(&files::from_argument(self.run, &self.folder, &text.text))?;
        }
        for file in makefiles {
            self.load_file(file)?;
        }
        let phony_rules = self.rules_by_target.get(".PHONY").into_iter().flatten();
        self.phony_targets = phony_rules.flat_map(|&index| self.rules[index].prerequisites.clone()).collect();
        self.exports_all |= self.rules_by_target.contains_key(".EXPORT_ALL_VARIABLES");
        self.stops_on_failure &=
            !self.rules_by_target.contains_key(".IGNORE") && !self.variables.contains_key("MAKEFLAGS");

        if goals.is_empty() {
            goals.push(self.value(Reader::Make, ".DEFAULT_GOAL")?.trim().into());
        }
        goals.iter().try_for_each(|goal| self.make_target(goal, &DefinedNames::new()).map(drop))
    }

    /// Reads `MAKEFLAGS`, in which an outer make hands down `-n` and its caller's variables.
    fn take_inherited_flags(&mut self) -> Followed {
        let Some(flags) = self.run.world.variable("MAKEFLAGS") else { return Ok(()) };
        // A space inside a value has a backslash in front of it.
        let flags = flags.text.replace("\\ ", "\t");
        for word in flags.split(' ') {
            match syntax::assignment(&word.replace('\t', " ")) {
                Some(assignment) if !word.starts_with('-') => self.add_override(&assignment)?,
                _ if word.starts_with("--") => {
                    self.is_dry_run |= matches!(word, "--dry-run" | "--just-print")
                }
                _ => {
                    self.is_dry_run |= word.contains('n') && word.bytes().all(|it| b"-Biknrsw".contains(&it))
                }
            }
        }
        Ok(())
    }

    fn add_override(&mut self, assignment: &Assignment) -> Followed {
        if let Some(variable) = self.assigned(assignment)? {
            self.overrides.insert(assignment.name.clone(), variable.text.clone());
            self.variables.insert(assignment.name.clone(), variable);
        }
        Ok(())
    }
}
