//! npm, pnpm, yarn, bun and deno: whether a word is the manager's own command, a script, a file or an
//! installed program, and in which packages it runs.

mod order;
mod package;

use super::Run;
use super::interpreters::{self, Language};
use super::wrappers::runs_as;
use crate::plumbing::Names;
use crate::programs::old::table::Does::{self, Reads, Reveals, Risks, RunsInProject, Then};
use crate::programs::old::table::{self, INSTALLS, PUBLISHES};
use crate::programs::old::{Options, Program, program, tool};
use crate::vocabulary::{Hazard, Value};
use order::{Order, SOURCE_FILES, Selection};

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    program("npm", |run| NPM.describe(run)),
    program("pnpm", pnpm),
    program("yarn", yarn),
    program("bun", |run| BUN.describe(run)),
    program("deno", |run| DENO.describe(run)),
    tool("corepack", "", &[("npm*|npx*|pnpm*|pnpx*|yarn*", Then(|run, _| runs_installed(run, run.args)))]),
    program("npm-run-all npm-run-all2 run-s run-p", |run| {
        run.unknown();
        for name in Options::parse(run.args, "max-parallel npm-path").operands {
            runs_as(run, "npm", &["run".into(), name]);
        }
    }),
];

struct Manager {
    /// The options that take a value.
    valued: &'static str,
    /// The commands that are followed by a script's name.
    runners: &'static str,
    /// The words that need no such command in front, unless they are among its `own` commands.
    shorthands: &'static str,
    own: &'static str,
    /// The options that name some packages of the workspace, those that mean all, and those that add its root.
    filters: &'static str,
    all: &'static str,
    root: &'static str,
}

const NPM: Manager = Manager {
    valued: "w C c prefix workspace call package registry tag location loglevel userconfig cache script-shell otp access",
    runners: "run run-script rum urn",
    shorthands: "test t tst start stop restart",
    own: "",
    filters: "w workspace",
    all: "ws workspaces",
    root: "include-workspace-root",
};

const PNPM: Manager = Manager {
    valued: "C F dir filter filter-prod package registry tag location reporter loglevel workspace-concurrency resume-from",
    runners: "run run-script",
    shorthands: "*",
    own: "access add approve-builds audit bin cache config create dedupe deploy deprecate dist-tag dlx docs doctor env exec \
        fetch get help i import info init install install-test it licenses link list ll ln login logout ls outdated owner \
        pack patch patch-commit patch-remove ping pkg prefix prune publish rb rebuild remove rm root search self-update \
        server set setup show store token un uninstall unlink unpublish up update upgrade version view whoami why",
    filters: "F filter filter-prod",
    all: "r recursive parallel",
    root: "w workspace-root include-workspace-root",
};

const YARN: Manager = Manager {
    valued: "j p cwd package registry tag jobs include exclude from mutex",
    runners: "run",
    shorthands: "*",
    own: "access add audit autoclean bin cache check config create dlx exec explain global help import info init install \
        licenses link list login logout npm outdated owner pack plugin policies publish remove search set tag team unlink \
        unplug up upgrade upgrade-interactive version versions why workspace workspaces",
    filters: "",
    all: "",
    root: "",
};

const BUN: Manager = Manager {
    valued: "F r e p d l filter cwd preload require import eval print env-file define loader port shell conditions \
        tsconfig-override elide-lines package registry tag",
    runners: "run",
    shorthands: "*",
    own: "a add audit build c ci create exec help i info init install link list outdated patch pm publish remove repl rm \
        test unlink update upgrade whoami why x",
    filters: "F filter",
    all: "workspaces",
    root: "",
};

const DENO: Manager = Manager {
    valued: "c f L config filter cwd import-map log-level location seed cert ext",
    runners: "task run",
    shorthands: SOURCE_FILES.0,
    own: "",
    filters: "f filter",
    all: "r recursive members",
    root: "r recursive",
};

const OWN_COMMANDS: &[(&str, Does)] = &[
    ("exec|x|dlx", RunsInProject),
    ("$ -v|--version", Reads),
    ("install|i|add|uninstall|remove|rm|un|update|up|upgrade -g|--global", INSTALLS),
    ("install|i|add|uninstall|remove|rm|un|update|up|upgrade --location=global", INSTALLS),
    ("global add|remove|upgrade", INSTALLS),
    ("unpublish|deprecate", Risks(Hazard::Publish, "withdraw a release from all who use it")),
    ("publish", PUBLISHES),
    ("npm publish", PUBLISHES),
    ("dist-tag|owner|access add|rm|set", PUBLISHES),
    ("config|get .. *_auth*|*Token*|*_password $", Reveals),
    ("token create", Reveals),
    ("audit !--fix $", Reads),
    (
        "ls|list|ll|view|info|show|outdated|why|explain|search|root|prefix|bin|whoami|help|query|licenses|ping",
        Reads,
    ),
    ("config|pkg|pm|cache|workspaces get|list|ls|dir|info", Reads),
    ("version|run|run-script|task $ !--*", Reads),
];

impl Manager {
    fn describe(&self, run: &mut Run) {
        let order = self.order(run);
        let word = order.options.word(0);
        // With a filter, even `bun test` means the packages' scripts.
        let is_own =
            Names(self.own).has(word) && !(order.selected.is_some() && Names("test build").has(word));
        let command = match () {
            () if Names(self.runners).has(word) => order.options.from(1),
            () if Names(self.shorthands).has(word) && !is_own => order.options.from(0),
            () => &[],
        };
        let is_runtime = Names("bun deno").has(run.name) && word != "task" && order.selected.is_none();
        if !runs_code(run, &order.options) {
            if order.runs_script(run, command) {
                return;
            }
            match command.first() {
                None => table::describe(run, self.valued, OWN_COMMANDS),
                Some(_) if is_runtime && order.runs_file(run, command) => {}
                Some(name) => {
                    run.unknown();
                    // `pnpm run` takes only a script, where `pnpm` alone also finds a program.
                    let finds_programs = match run.name {
                        "pnpm" => !Names(self.runners).has(word),
                        "deno" => name.text.starts_with("npm:"),
                        manager => is_runtime || manager == "yarn",
                    };
                    if finds_programs && name.is_known() {
                        runs_installed(run, command);
                    }
                }
            }
        }
        order.place(run);
    }

    fn order(&self, run: &mut Run) -> Order {
        let args: Vec<Value> =
            run.args.iter().map(|arg| if arg.text == "-ws" { "--ws".into() } else { arg.clone() }).collect();
        let command = Options::leading(&args, self.valued, 0);
        run.has_subcommand(&command.operands);
        let own = match command.word(0) {
            "exec" | "x" | "dlx" | "eval" => 1,
            // Only npm takes its options from behind a script's name as well.
            _ if run.name == "npm" => usize::MAX,
            word => Names(self.runners).has(word).into(),
        };
        Order::new(run, Options::leading(&args, self.valued, own), |options| Selection {
            filters: options.values(self.filters).map(|filter| filter.text.as_str()).collect(),
            all: options.has(self.all),
            root: options.has(self.root),
        })
    }
}

fn pnpm(run: &mut Run) {
    match run.args.split_first() {
        Some((first, rest)) if Names("recursive multi m").has(&first.text) => {
            runs_as(run, "pnpm", &[&["-r".into()], rest].concat());
        }
        _ => PNPM.describe(run),
    }
}

/// `yarn workspace NAME …` and its kin run yarn again, in each package.
fn yarn(run: &mut Run) {
    let first = Options::leading(run.args, YARN.valued, 0);
    let own = match (first.word(0), first.word(1)) {
        ("workspace", _) | ("workspaces", "foreach") => 2,
        ("workspaces", "run") => 1,
        _ => return YARN.describe(run),
    };
    let order =
        Order::new(run, Options::leading(run.args, YARN.valued, own), |options| match options.word(0) {
            "workspace" => Selection { filters: vec![options.word(1)], ..Selection::default() },
            _ => Selection {
                filters: options.values("include").map(|filter| filter.text.as_str()).collect(),
                all: true,
                root: options.has("A all"),
            },
        });
    runs_as(run, "yarn", order.options.from(own));
    order.place(run);
}

/// Runs the code that stands in the arguments, and tells whether there is any.
fn runs_code(run: &mut Run, options: &Options) -> bool {
    let rest = || Value::joined(options.from(1), " ");
    let shell_code = match (run.name, options.word(0)) {
        ("bun", _) if options.has("e p eval print") => {
            interpreters::node(run);
            return true;
        }
        ("deno", "eval") => {
            run.interprets(Language::JavaScript, rest(), &[]);
            return true;
        }
        ("npm", "exec" | "x") => options.value("c call").cloned(),
        ("pnpm", "exec" | "dlx") => options.has("c shell-mode").then(rest),
        ("yarn" | "bun", "exec") => (options.operands.len() == 2).then(rest),
        ("deno", "task") => options.has("eval").then(rest),
        _ => None,
    };
    let Some(code) = shell_code else { return false };
    run.unknown();
    run.runs_shell(code);
    true
}

/// By its path, a package's program is never taken for a builtin of the shell, such as `export`.
fn runs_installed(run: &mut Run, command: &[Value]) {
    let Some((name, args)) = command.split_first() else { return };
    let name = table::without_version(name.text.trim_start_matches("npm:"));
    let program = if name.contains('/') { name.into() } else { format!("node_modules/.bin/{name}") };
    runs_as(run, &program, args);
}
