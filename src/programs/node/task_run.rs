//! What a package manager is told to run, and in which packages.

use std::path::{Path, PathBuf};

use super::package::{Monorepo, Package, Task};
use crate::plumbing::{Names, system};
use crate::programs::frameworks::judge_task_name;
use crate::programs::interpreters::{self, Language};
use crate::programs::options::{Opt, Options, switch, valued};
use crate::programs::{Nested, Run};
use crate::vocabulary::{Value, tidy};
use crate::workspace::Presence;

pub const FILTER: Opt = valued("-F --filter --filter-prod");
pub const NPM_FILTER: Opt = valued("-w --workspace");
pub const NPM_ALL: Opt = switch("-ws --ws --workspaces");
pub const NPM_ROOT: Opt = switch("--include-workspace-root");
pub const PNPM_ALL: Opt = switch("-r --recursive --parallel");
pub const PNPM_ROOT: Opt = switch("-w --workspace-root --include-workspace-root");
pub const DENO_FILTER: Opt = valued("-f --filter");
pub const DENO_ALL: Opt = switch("-r --recursive");
pub const INCLUDE: Opt = valued("--include");
pub const YARN_ALL: Opt = switch("-A --all");
pub const TOGETHER: Opt = switch("--parallel --sequential");
pub const IGNORE_SCRIPTS: Opt = switch("--ignore-scripts");
const SOURCE_FILES: Names = Names("*.js *.mjs *.cjs *.jsx *.ts *.mts *.cts *.tsx *.sh");
/// Of filters, and of names to run, no more than this many are followed.
const MAX_NAMES: usize = 64;

/// One request to a package manager to run something.
pub struct TaskRun<'a> {
    options: &'a Options,
    /// The packages that options such as `--filter` select. Nothing means the one package around the folder.
    pub selected: Option<Vec<Package>>,
}

/// The packages of a workspace that options ask for.
#[derive(Default)]
struct Selection<'a> {
    filters: Vec<&'a str>,
    all: bool,
    root: bool,
}

fn value_of(path: &Path) -> Value {
    system::text_of(path).into_owned().into()
}

impl<'a> Selection<'a> {
    fn of(manager: &str, options: &'a Options) -> Self {
        let by = |filter, all, root| Self {
            filters: options.values(filter).map(|filter| filter.text.trim_start_matches('=')).collect(),
            all,
            root,
        };
        match (manager, &options.subcommand[..]) {
            ("npm", _) => by(NPM_FILTER, options.has(NPM_ALL), options.has(NPM_ROOT)),
            ("pnpm", _) => by(FILTER, options.has(PNPM_ALL), options.has(PNPM_ROOT)),
            ("bun", _) => by(FILTER, options.has(NPM_ALL), false),
            ("deno", [verb]) if verb.text == "task" => {
                by(DENO_FILTER, options.has(DENO_ALL), options.has(DENO_ALL))
            }
            ("yarn", [verb, name]) if verb.text == "workspace" => {
                Self { filters: vec![&name.text], ..Self::default() }
            }
            ("yarn", [_, _]) => by(INCLUDE, true, options.has(YARN_ALL)),
            _ => Self::default(),
        }
    }

    fn packages(&self, run: &Run, start: &Path) -> Vec<Package> {
        let Monorepo { root, mut members } = Monorepo::around(run, start);
        let filters = || self.filters.iter().take(MAX_NAMES);
        let wanted = || filters().filter(|filter| !filter.starts_with('!'));
        let takes_all = wanted().next().is_none() && (self.all || !self.filters.is_empty());
        members.retain(|member| {
            (takes_all || wanted().any(|filter| member.is_meant_by(filter, start) != Some(false)))
                && !filters().any(|filter| {
                    filter.starts_with('!') && member.is_meant_by(&filter[1..], start) == Some(true)
                })
        });
        let is_named = |root: &Package| {
            wanted().any(|it| !it.contains('*') && root.is_meant_by(it, start) == Some(true))
        };
        members.extend(root.filter(|root| self.root || is_named(root)));
        members
    }
}

impl<'a> TaskRun<'a> {
    pub fn new(run: &Run, options: &'a Options) -> Self {
        let selection = Selection::of(run.name, options);
        let selected = (selection.all || selection.root || !selection.filters.is_empty())
            .then(|| start(run).map_or(Vec::new(), |start| selection.packages(run, &start)));
        Self { options, selected }
    }

    /// Moves all that the manager runs into each selected package.
    pub fn run_in_packages(&self, run: &mut Run) {
        let folders = match self.selected.as_deref() {
            None => return,
            Some([]) => vec![Value::unknown()],
            Some(packages) => packages.iter().map(|package| value_of(&package.folder)).collect(),
        };
        for nested in std::mem::take(&mut run.nested) {
            let placed = |folder: &Value| Nested { folder: Some(folder.clone()), ..nested.clone() };
            run.nested.extend(folders.iter().map(placed));
        }
    }

    /// Runs the script that `command` names, and tells whether any package has it.
    pub fn runs_script(&self, run: &mut Run, command: &[Value]) -> bool {
        if command.is_empty() {
            return false;
        }
        let together = run.name == "bun" && self.options.has(TOGETHER);
        let (names, args) = command.split_at(command.len().min(if together { MAX_NAMES } else { 1 }));
        let args = args.strip_prefix(&["--".into()]).unwrap_or(args);
        let packages = match &self.selected {
            Some(packages) => packages,
            None => &Vec::from_iter(start(run).and_then(|folder| Package::around(run, &folder))),
        };
        for name in names {
            let name =
                if Names("t tst").has(&name.text) && run.name.ends_with("npm") { "test" } else { &name.text };
            judge_task_name(run, name);
            for package in packages {
                package.tasks(name).into_iter().for_each(|task| self.runs_task(run, package, task, args));
            }
        }
        !run.nested.is_empty()
    }

    fn runs_task(&self, run: &mut Run, package: &Package, task: Task, args: &[Value]) {
        run.unknown();
        let hooks = |prefix| {
            if self.options.has(IGNORE_SCRIPTS) {
                Vec::new()
            } else {
                package.tasks(&format!("{prefix}{}", task.name))
            }
        };
        let before = hooks("pre");
        let after = hooks("post");
        let mut start = |text, script, args: &[Value]| {
            let manager = ("npm_execpath".into(), run.name.into());
            let nested = run.runs_task(text, script, args);
            nested.folder = Some(value_of(&package.folder));
            nested.variables.push(manager);
        };
        for name in task.needs.iter().take(MAX_NAMES) {
            start("deno task".into(), None, &[name.as_str().into()]);
        }
        before.into_iter().for_each(|hook| start(hook.text, hook.script, &[]));
        start(task.text, task.script, args);
        after.into_iter().for_each(|hook| start(hook.text, hook.script, &[]));
    }

    /// Runs the source file that `command` names, with or without its ending, and tells whether it names one.
    pub fn runs_file(&self, run: &mut Run, command: &[Value]) -> bool {
        let Some((name, args)) = command.split_first() else { return false };
        let file = if name.text == "-" || SOURCE_FILES.has(&name.text) {
            Some(name.clone())
        } else {
            let files = [".ts", ".js"].map(|ending| Value::joined([name, &ending.into()], ""));
            files.into_iter().find(|file| run.world.presence(&run.target(file)) == Presence::File)
        };
        let Some(file) = file else { return false };
        let language = if file.text.ends_with(".sh") { Language::Shell } else { Language::JavaScript };
        run.unknown_unless(self.options.only(&[]));
        interpreters::script(run, language, &[&[file], args].concat());
        true
    }
}

/// The folder that the manager works in, if that is known.
fn start(run: &Run) -> Option<PathBuf> {
    run.here().exact().map(tidy)
}
