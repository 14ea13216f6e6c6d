//! just: its command line, finding and loading the justfile, and the state of one run.

mod evaluate;
mod recipes;
mod syntax;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::files::{self, Budget, Followed, Stopped};
use crate::plumbing::Names;
use crate::programs::options::{Means, Opt, Options, pair, switch, valued};
use crate::programs::table::Condition::{With, Without};
use crate::programs::table::Does::{Changes, Reads, Wraps};
use crate::programs::table::{Program, on, program};
use crate::programs::toolchains::TASKS;
use crate::programs::{RecipeCommand, Run};
use crate::vocabulary::{DefinedNames, TaskFile, tidy};
use syntax::{Expression, Item};

const JUSTFILE: Opt = valued("-f --justfile");
const FOLDER: Opt = valued("-d --working-directory");
const SET: Opt = pair("--set");
const NO_DEPENDENCIES: Opt = switch("--no-deps");
const SHELL: Opt = valued("--shell");
const FORMAT: Opt = switch("--fmt");

pub const PROGRAM: Program = program("just", "db-reset", "unknown; ResetDatabase")
    .takes(&[
        JUSTFILE,
        FOLDER,
        SET,
        NO_DEPENDENCIES,
        SHELL,
        valued("-E --dotenv-path --dotenv-filename --color --shell-arg --tempdir"),
        switch("-n --dry").means(Means::DryRun),
        switch("-q -u -v --quiet --unsorted --unstable --verbose --yes --check --explain --timestamp"),
    ])
    .rows(&[
        on("", Reads).when(&[With(switch("-l --list --list-all --summary --show --dump")), Without(FORMAT)]),
        on("", Changes).when(&[With(FORMAT)]),
        on("", Changes).when(&[With(switch(
            "-c -e -g -h -s -V --changelog --choose --command --completions --edit --evaluate --global-justfile \
            --groups --init --man --usage --variables --version",
        ))]),
    ])
    .does(Wraps(describe));

/// just takes any mix of upper and lower case. These are the spellings in use.
const FILE_NAMES: [&str; 5] = ["justfile", "Justfile", ".justfile", "JUSTFILE", ".Justfile"];
/// The attributes that limit a recipe to some systems.
const SYSTEMS: Names = Names("linux macos unix windows openbsd freebsd netbsd dragonfly android");
const MAX_IMPORTED_FILES: usize = 64;

/// One justfile or module, as one run of just finds it.
struct Just<'a> {
    run: &'a Run<'a>,
    budget: Budget,
    root_justfile: PathBuf,
    invocation_folder: PathBuf,
    /// Where recipes run, and the names of the setting and variables that have a say in that.
    folder: PathBuf,
    folder_names: DefinedNames,
    /// The shell's command line.
    shell: String,
    /// The recipes get the variables of an environment file.
    loads_variables: bool,
    skips_dependencies: bool,
    stops_on_failure: bool,

    files: Vec<Rc<TaskFile>>,
    settings: BTreeMap<String, Rc<[Expression]>>,
    assignments: BTreeMap<String, Rc<Assignment>>,
    aliases: BTreeMap<String, String>,
    /// For each module, the paths at which its file may be.
    modules: BTreeMap<String, Vec<PathBuf>>,
    recipes: BTreeMap<String, Rc<FiledRecipe>>,
    default_recipe: Option<String>,

    /// The variables that have been evaluated, or that the caller sets.
    values: BTreeMap<String, Evaluated>,
    /// The parameters of the present recipe.
    parameters: BTreeMap<String, Evaluated>,
    /// The recipe or the assignment that is being evaluated.
    definition: Definition,
    /// The recipes that have started, each with its arguments.
    started: BTreeSet<(String, Vec<String>)>,
    /// The result: what would run, in order.
    commands: Vec<RecipeCommand>,
}

#[derive(Clone)]
struct Definition {
    file: Rc<TaskFile>,
    name: Option<String>,
}

struct Assignment {
    file: Rc<TaskFile>,
    value: Expression,
    is_exported: bool,
}

struct FiledRecipe {
    file: Rc<TaskFile>,
    recipe: syntax::Recipe,
}

/// Some text, and what went into it.
#[derive(Clone, Default)]
struct Evaluated {
    text: String,
    names: DefinedNames,
    callers_arguments: BTreeSet<String>,
}

impl<T: Into<String>> From<T> for Evaluated {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Evaluated {
    fn from_caller(text: &str) -> Self {
        Self { callers_arguments: [text.into()].into(), ..text.into() }
    }

    /// Joins values with spaces.
    fn joined<'v>(values: impl Iterator<Item = &'v Self> + Clone) -> Self {
        let mut joined = Self::from(Vec::from_iter(values.clone().map(|it| it.text.as_str())).join(" "));
        values.for_each(|value| joined.depend_on(value));
        joined
    }

    fn depend_on(&mut self, other: &Self) {
        self.names.extend(other.names.iter().cloned());
        self.callers_arguments.extend(other.callers_arguments.iter().cloned());
    }

    /// The work of copying it.
    fn weight(&self) -> usize {
        let texts = [&self.text].into_iter().chain(&self.names).chain(&self.callers_arguments);
        texts.map(|text| 1 + text.len() / 4).sum()
    }
}

fn describe(run: &mut Run, options: &Options) {
    run.perform_row(TASKS, options);
    if !options.any_means(Means::DryRun) {
        run.recipe_commands = commands(run, options).unwrap_or_default();
    }
}

fn commands(run: &Run, options: &Options) -> Option<Vec<RecipeCommand>> {
    let here = tidy(run.here().exact()?);
    let mut words = Vec::from_iter(options.operands.iter().map(|word| word.text.as_str()));
    let override_count = words.iter().take_while(|word| word.contains('=')).count();
    let mut overrides = Vec::from_iter(words.drain(..override_count).filter_map(|word| word.split_once('=')));
    let set = Vec::from_iter(options.values(SET));
    overrides.extend(set.as_chunks().0.iter().map(|[name, value]| (name.text.as_str(), value.text.as_str())));

    // `just web/build` runs `build` from the justfile in `web`.
    let mut start = here.clone();
    if let Some((folder, name)) = words.first().and_then(|first| first.rsplit_once('/')) {
        start = tidy(&here.join(folder));
        words.splice(..1, Some(name).filter(|name| !name.is_empty()));
    }
    let path = match options.value(JUSTFILE) {
        Some(path) => tidy(&here.join(path.known()?)),
        None => find_justfile(run, &start)?,
    };
    let file = if path.ends_with("-") { files::read_input(run, &here)? } else { files::read(run, &path)? };

    let mut just = Just::new(run, &file, &path, &here);
    if let Some(folder) = options.value(FOLDER) {
        just.folder = tidy(&here.join(folder.known()?));
    }
    just.skips_dependencies = options.has(NO_DEPENDENCIES);
    just.stops_on_failure = options.are_all_listed();
    just.values.extend(overrides.iter().map(|&(name, value)| (name.into(), Evaluated::from_caller(value))));
    let words = Vec::from_iter(words.into_iter().map(Evaluated::from_caller));
    let shell = options.value(SHELL).map(|shell| shell.text.as_str());
    // The commands that were found before a limit or an error still run.
    let (Ok(()) | Err(Stopped)) = just.prepare(&file, shell).and_then(|()| just.run_words(&words));
    Some(just.into_commands())
}

/// The justfile in a folder, or else in the nearest folder above it.
fn find_justfile(run: &Run, start: &Path) -> Option<PathBuf> {
    let mut candidates = start.ancestors().flat_map(|folder| FILE_NAMES.map(|name| folder.join(name)));
    candidates.find(|path| files::exists(run, path))
}

fn is_for_this_system(recipe: &syntax::Recipe) -> bool {
    let mut systems =
        recipe.attributes.iter().map(|it| it.name.as_str()).filter(|it| SYSTEMS.has(it)).peekable();
    systems.peek().is_none() || systems.any(|it| it == std::env::consts::OS || it == std::env::consts::FAMILY)
}

impl<'a> Just<'a> {
    fn new(run: &'a Run<'a>, file: &Rc<TaskFile>, path: &Path, invocation_folder: &Path) -> Self {
        Self {
            run,
            budget: Budget::default(),
            root_justfile: path.into(),
            invocation_folder: invocation_folder.into(),
            folder: path.parent().unwrap_or(path).into(),
            folder_names: DefinedNames::from([syntax::setting_name("working-directory")]),
            shell: "sh -cu".into(),
            loads_variables: false,
            skips_dependencies: false,
            stops_on_failure: true,
            files: Vec::new(),
            settings: BTreeMap::new(),
            assignments: BTreeMap::new(),
            aliases: BTreeMap::new(),
            modules: BTreeMap::new(),
            recipes: BTreeMap::new(),
            default_recipe: None,
            values: BTreeMap::new(),
            parameters: BTreeMap::new(),
            definition: Definition { file: Rc::clone(file), name: None },
            started: BTreeSet::new(),
            commands: Vec::new(),
        }
    }

    /// Does what just does before any recipe runs: it applies the settings, and evaluates every variable.
    fn prepare(&mut self, file: &Rc<TaskFile>, callers_shell: Option<&str>) -> Followed {
        self.load(file)?;
        if let Some(folder) = self.setting("working-directory")? {
            self.folder = self.folder.join(folder.text);
            self.folder_names.extend(folder.names);
        }
        if let Some(shell) = callers_shell.map(Evaluated::from).or(self.setting("shell")?) {
            self.shell = shell.text;
        }
        self.loads_variables |= self.settings.keys().any(|name| name.starts_with("dotenv"));
        for name in Vec::from_iter(self.assignments.keys().cloned()) {
            self.variable(&name)?;
        }
        Ok(())
    }

    /// Takes in a file and its imports. A file's own definitions win over those that it imports.
    fn load(&mut self, file: &Rc<TaskFile>) -> Followed {
        self.budget.spend(self.run, file.text.len() / 2)?;
        self.files.push(Rc::clone(file));
        let folder = file.path.parent().unwrap_or(&file.path);
        let items = syntax::parse(&file.text);
        for item in &items {
            if let Item::Import(path) = item {
                self.import(&folder.join(path))?;
            }
        }
        let mut default_recipe = None;
        for item in items {
            let file = Rc::clone(file);
            match item {
                Item::Import(_) => {}
                Item::Setting { name, values } => drop(self.settings.insert(name, values.into())),
                Item::Alias { name, target } => drop(self.aliases.insert(name, target)),
                Item::Assignment { name, value, is_exported } => {
                    self.assignments.insert(name, Rc::new(Assignment { file, value, is_exported }));
                }
                Item::Module { name, path } => {
                    let paths = module_paths(folder, &name, path.as_deref());
                    self.modules.insert(name, paths);
                }
                Item::Recipe(recipe) if is_for_this_system(&recipe) => {
                    if default_recipe.is_none() || recipe.attribute("default").is_some() {
                        default_recipe = Some(recipe.name.clone());
                    }
                    self.stops_on_failure &= recipe.attribute("parallel").is_none();
                    self.recipes.insert(recipe.name.clone(), Rc::new(FiledRecipe { file, recipe }));
                }
                Item::Recipe(_) => {}
            }
        }
        self.default_recipe = default_recipe;
        Ok(())
    }

    fn import(&mut self, path: &Path) -> Followed {
        let is_new = |file: &Rc<TaskFile>| self.files.iter().all(|known| known.path != file.path);
        match files::read(self.run, path).filter(is_new) {
            Some(_) if self.files.len() >= MAX_IMPORTED_FILES => Err(Stopped),
            Some(file) => self.load(&file),
            None => Ok(()),
        }
    }

    /// A setting's values with spaces between them. Nothing if it is not set, or is set to `false`.
    fn setting(&mut self, name: &str) -> Followed<Option<Evaluated>> {
        let Some(expressions) = self.settings.get(name).map(Rc::clone) else { return Ok(None) };
        let values = expressions.iter().map(|it| self.evaluate(it)).collect::<Followed<Vec<_>>>()?;
        Ok((!values.is_empty()).then(|| Evaluated::joined(values.iter())))
    }

    /// Follows a recipe of a module, which has variables and a folder of its own. Tells how many words it takes.
    fn run_in_module(&mut self, name: &str, words: &[Evaluated]) -> Followed<usize> {
        let mut paths = self.modules.get(name).into_iter().flatten();
        let (path, file) =
            paths.find_map(|path| Some((path, files::read(self.run, path)?))).ok_or(Stopped)?;
        self.budget.descend()?;
        let mut module = Just {
            budget: std::mem::take(&mut self.budget),
            root_justfile: self.root_justfile.clone(),
            loads_variables: self.loads_variables,
            skips_dependencies: self.skips_dependencies,
            stops_on_failure: self.stops_on_failure,
            ..Just::new(self.run, &file, path, &self.invocation_folder)
        };
        let taken = module.prepare(&file, None).and_then(|()| module.run_first(words));
        self.budget = std::mem::take(&mut module.budget);
        self.budget.ascend();
        self.commands.extend(module.into_commands());
        taken
    }

    fn into_commands(mut self) -> Vec<RecipeCommand> {
        for command in &mut self.commands {
            command.recipe.all_files.extend(self.files.iter().cloned());
        }
        self.commands
    }
}

/// Where just looks for the file of `mod name`, or of `mod name 'path'`.
fn module_paths(folder: &Path, name: &str, path: Option<&str>) -> Vec<PathBuf> {
    let file = path.map_or_else(|| folder.join(format!("{name}.just")), |path| folder.join(path));
    let inside = folder.join(path.unwrap_or(name));
    let names = ["mod.just"].into_iter().chain(FILE_NAMES);
    [file].into_iter().chain(names.map(|name| inside.join(name))).collect()
}
