//! npm, pnpm, yarn, bun and deno: whether a word is the manager's own command, a script, a file or an
//! installed program.

mod package;
mod task_run;

use super::Run;
use super::interpreters::{EVAL, Language, PRINT, evaluates};
use super::options::{Means, Opt, Options, optional, switch, valued};
use super::perform::without_version;
use super::table::Condition::{With, WithValue, Without};
use super::table::Does::{Changes, Reads, ReadsAsListed, Reveals, Risks, RunsInProject, Then, Wraps};
use super::table::{DEPLOYS, HELP, INSTALLS, PUBLISHES, Program, Row, bare, gnu, on, program};
use crate::plumbing::Names;
use crate::vocabulary::{Hazard, Value};
use task_run::{
    DENO_ALL, DENO_FILTER, FILTER, IGNORE_SCRIPTS, INCLUDE, NPM_ALL, NPM_FILTER, NPM_ROOT, PNPM_ALL,
    PNPM_ROOT, TOGETHER, TaskRun, YARN_ALL,
};

const GLOBAL: Opt = switch("-g --global");
const CALL: Opt = valued("-c --call");
const SHELL_MODE: Opt = switch("-c --shell-mode");
const TASK_CODE: Opt = switch("--eval");
const CWD: Opt = valued("--cwd").means(Means::Folder);
const SETTINGS: Opt = valued("--registry --tag --otp --access --loglevel --package");
const QUIET: Opt = switch("-s -y --silent --quiet --verbose --yes --json --if-present --force --offline");

const CHANGES_PACKAGES: &str =
    "install|i|in|ins|it|add|a|link|ln|unlink|remove|rm|r|un|uni|update|u|up|upgrade|ud*|isnt*|inst*|unins*";
const GLOBALLY: Row = on(CHANGES_PACKAGES, INSTALLS).when(&[With(GLOBAL)]);
const WITHDRAWS: Row =
    on("unp*sh|deprecate", Risks(Hazard::Publish, "withdraw a release from all who use it"));
const GRANTS: Row = on("dist-tag*|tag|owner|author|access add|rm|remove|set|grant|revoke", PUBLISHES);
const SHOWS_TOKEN: Row = on("config|c get *_auth*|*Token*|*_password", Reveals);
const CREATES: Row = on("create|init *", Then(create));
const VERSION: Row = on("$", Reads).when(&[With(switch("-v --version"))]);
const LISTS_SCRIPTS: Row = on("run|run-script|task $", ReadsAsListed);
const AUDITS: Row = on("audit $", Reads).when(&[Without(switch("--fix --ignore --ignore-unfixable"))]);
const LOOKS: Row =
    on("ls|list|ll|la|view|info|outdated|why|search|root|prefix|bin|whoami|help|licenses|ping", Reads);
const LOOKS_UP: Row = on("config|pkg|pm|cache|workspaces get|list|ls|dir|info", Reads);

pub const PROGRAMS: &[Program] = &[
    // Only npm takes its options from behind a script's name as well.
    gnu("npm", "--loglevel silent r -g x", "Install")
        .takes(&[
            HELP,
            SETTINGS,
            QUIET,
            IGNORE_SCRIPTS,
            NPM_FILTER,
            NPM_ALL,
            NPM_ROOT,
            valued("-C --prefix").means(Means::Folder),
            valued("--userconfig --script-shell --omit --include --depth"),
            valued("--cache").means(Means::Change),
            switch("-D -E -O -P -S --save*"),
        ])
        .rows(&[
            LISTS_SCRIPTS,
            on("run|run-*|rum|urn", Then(|run, options| _ = script(run, options, &options.operands))),
            on("test|t|tst|start|stop|restart", Then(named_script)),
            on("exec|x", Wraps(exec)).takes(&[CALL]),
            on(CHANGES_PACKAGES, INSTALLS).when(&[WithValue(valued("-L --location"), "global")]),
            on("explore *", RunsInProject),
            on("pu|pub*", PUBLISHES),
            on("get *_auth*|*Token*|*_password", Reveals),
            on("token create", Reveals),
            on("version $", ReadsAsListed),
            on("show|query|v|explain|get|diff|s|se|find", Reads),
            GLOBALLY,
            WITHDRAWS,
            GRANTS,
            SHOWS_TOKEN,
            CREATES,
            VERSION,
            AUDITS,
            LOOKS,
            LOOKS_UP,
        ]),
    program("pnpm", "--reporter silent publish", "Publish")
        .takes(&[
            HELP,
            SETTINGS,
            QUIET,
            IGNORE_SCRIPTS,
            FILTER,
            PNPM_ALL,
            PNPM_ROOT,
            SHELL_MODE,
            valued("-C --dir --prefix").means(Means::Folder),
            valued("--reporter --workspace-concurrency --resume-from"),
            switch("--stream --aggregate-output --sequential"),
        ])
        .rows(&[
            on(
                "recursive|multi|m",
                Wraps(|run, it| _ = run.runs_as("pnpm", &[&["-r".into()], it.operands_from(0)].concat())),
            ),
            LISTS_SCRIPTS,
            on("run|run-script", Wraps(|run, options| _ = script(run, options, &options.operands))),
            on("exec|dlx", Wraps(exec)),
            on("publish", PUBLISHES),
            on("get *_auth*|*Token*|*_password", Reveals),
            on("token create", Reveals),
            on("env|runtime use|add|set|remove|rm", INSTALLS).when(&[With(GLOBAL)]),
            on("stage publish|approve", PUBLISHES),
            on("show", Reads),
            GLOBALLY,
            WITHDRAWS,
            GRANTS,
            SHOWS_TOKEN,
            CREATES,
            VERSION,
            AUDITS,
            LOOKS,
            LOOKS_UP,
            on("add|install|i|remove|rm|un|uninstall|update|up|upgrade|link|ln|unlink|prune", Changes),
            on(
                "audit|config|dedupe|deploy|env|fetch|import|init|pack|patch|pkg|rebuild|set|setup|store",
                Changes,
            ),
        ])
        .does(Wraps(script_or_program)),
    program("yarn", "--cwd x npm publish", "Publish")
        .takes(&[HELP, SETTINGS, QUIET, IGNORE_SCRIPTS, CWD, valued("--mutex"), switch("--non-interactive")])
        .rows(&[
            on("workspace *", Wraps(in_workspaces)),
            on("workspaces foreach", Wraps(in_workspaces)).takes(&[
                INCLUDE,
                YARN_ALL,
                valued("-j --jobs --exclude --from"),
                switch("-i -p -R -t -v -W --parallel --topological*"),
            ]),
            on("workspaces run", Wraps(in_workspaces)),
            LISTS_SCRIPTS,
            on("run", Wraps(script_or_program)),
            on("exec|dlx", Wraps(exec)).takes(&[valued("-p")]),
            on("global add|remove|upgrade", INSTALLS),
            on("publish", PUBLISHES),
            on("npm publish", PUBLISHES),
            on("npm tag add|remove", PUBLISHES),
            on("list|info|outdated|why|explain|bin|help|licenses", Reads),
            GRANTS,
            SHOWS_TOKEN,
            CREATES,
            VERSION,
            AUDITS,
            LOOKS_UP,
            on("add|install|remove|up|upgrade|link|unlink|cache|check", Changes),
            on("config|global|import|init|npm|pack|set|version", Changes),
        ])
        .does(Wraps(script_or_program)),
    program("bun", "add -g x", "Install")
        .leading(&[EVAL, PRINT])
        .takes(&[
            HELP,
            SETTINGS,
            QUIET,
            IGNORE_SCRIPTS,
            CWD,
            FILTER,
            NPM_ALL,
            TOGETHER,
            valued("-r -d -l --preload --require --import --env-file --define --loader --port --shell"),
            switch("-b --bun --watch --hot --smol"),
        ])
        .rows(&[
            LISTS_SCRIPTS,
            on("run", Wraps(script_or_program)),
            on("exec|x", Wraps(exec)).takes(&[valued("-p")]),
            // With a filter, even `bun test` means the packages' scripts.
            on("test|build", Then(named_script)).when(&[With(FILTER)]),
            on("test|build", Then(named_script)).when(&[With(NPM_ALL)]),
            on("publish", PUBLISHES),
            on("list|info|outdated|why|whoami|help", Reads),
            on("pm|pkg ls|get", Reads),
            GLOBALLY,
            CREATES,
            VERSION,
            AUDITS,
            on(
                "a|add|audit|build|ci|i|init|install|link|patch|pm|remove|rm|test|unlink|update|upgrade",
                Changes,
            ),
        ])
        .does(Wraps(script_or_program)),
    program("deno", "publish", "Publish")
        .takes(&[
            HELP,
            CWD,
            DENO_FILTER,
            DENO_ALL,
            valued("-c -L --config --import-map --log-level --location --seed --cert --ext"),
            optional("-A -q -E -N -R -W --allow-* --deny-* --unstable* --watch --env-file --quiet"),
        ])
        .rows(&[
            LISTS_SCRIPTS,
            on("task", Wraps(deno_task)).takes(&[TASK_CODE]),
            on("run|serve", Wraps(script_or_program)),
            on("eval", Wraps(deno_eval)),
            on("x", Wraps(exec)),
            on("publish", PUBLISHES),
            on("deploy $", DEPLOYS).when(&[With(switch("--prod"))]),
            on("info|help", Reads),
            on("fmt", Reads).when(&[With(switch("--check"))]),
            on("outdated", Reads).when(&[Without(switch("-u --update"))]),
            GLOBALLY,
            VERSION,
            on("add|bench|cache|check|compile|doc|fmt|init|install|lint|remove|repl|test|upgrade", Changes),
        ])
        .does(Wraps(script_or_program)),
    bare("corepack", "pnpm@9 publish", "unknown; Publish; unknown")
        .rows(&[on("npm*|npx*|pnpm*|pnpx*|yarn*", Then(|run, _| runs_installed(run, run.args)))]),
    program("npm-run-all npm-run-all2 run-s run-p", "-l db:reset", "unknown; ResetDatabase; unknown")
        .takes(&[valued("--max-parallel --npm-path")])
        .does(Then(|run, options| {
            run.unknown();
            options.operands.iter().for_each(|name| _ = run.runs_as("npm", &["run".into(), name.clone()]));
        })),
];

/// Runs the script that `command` names, and tells whether any package has it.
fn script(run: &mut Run, options: &Options, command: &[Value]) -> bool {
    let is_found = TaskRun::new(run, options).runs_script(run, command);
    run.unknown_unless(is_found);
    is_found
}

fn named_script(run: &mut Run, options: &Options) {
    script(run, options, &[&options.subcommand, options.operands_from(0)].concat());
}

fn script_or_program(run: &mut Run, options: &Options) {
    let task_run = TaskRun::new(run, options);
    let command = options.operands_from(0);
    let is_runtime = Names("bun deno").has(run.name) && task_run.selected.is_none();
    // Without `run`, deno takes only a file.
    if run.name == "deno" && options.subcommand.is_empty() && !options.word(0).contains('.') {
        return run.unknown();
    }
    if (run.name == "bun" && evaluates(run, options))
        || task_run.runs_script(run, command)
        || (is_runtime && task_run.runs_file(run, command))
    {
        return;
    }
    run.unknown();
    let finds_programs = match run.name {
        "deno" => options.word(0).starts_with("npm:"),
        "bun" => is_runtime,
        _ => true,
    };
    if finds_programs && command.first().is_some_and(Value::is_known) {
        runs_installed(run, command);
        task_run.run_in_packages(run);
    }
}

fn deno_eval(run: &mut Run, options: &Options) {
    run.interprets(Language::JavaScript, Value::joined(&options.operands, " "), &[]);
}

fn deno_task(run: &mut Run, options: &Options) {
    if !options.has(TASK_CODE) {
        script(run, options, &options.operands);
        return;
    }
    run.unknown();
    run.runs_shell(Value::joined(&options.operands, " "));
    TaskRun::new(run, options).run_in_packages(run);
}

fn exec(run: &mut Run, options: &Options) {
    let mut command = options.operands.clone();
    let is_line = match (run.name, options.subcommand.first().map(|word| word.text.as_str())) {
        ("pnpm", _) => options.has(SHELL_MODE),
        ("yarn" | "bun", Some("exec")) => command.len() == 1,
        _ => false,
    };
    // npm takes the first `--` for itself.
    if let Some(at) = command.iter().position(|word| word.text == "--").filter(|_| run.name == "npm") {
        command.remove(at);
    }
    run.unknown();
    match options.value(CALL).cloned().or(is_line.then(|| Value::joined(&command, " "))) {
        Some(code) => _ = run.runs_shell(code),
        None => run.runs_in_project(&command),
    }
    TaskRun::new(run, options).run_in_packages(run);
}

/// `npm create vite` runs `create-vite`. Only npm wants a `--` before that program's options.
fn create(run: &mut Run, options: &Options) {
    run.unknown();
    let Some(name) = options.subcommand.last().filter(|name| name.is_known()) else { return };
    let args = run.args.iter().skip_while(|arg| *arg != name).skip(1).filter(|arg| arg.text != "--");
    run.runs_as(&format!("create-{}", without_version(&name.text)), &Vec::from_iter(args.cloned()));
}

/// `yarn workspace NAME …` and its kin run yarn again, in each package.
fn in_workspaces(run: &mut Run, options: &Options) {
    let verb = options.subcommand.last().filter(|word| word.text == "run");
    run.runs_as("yarn", &Vec::from_iter(verb.into_iter().chain(&options.operands).cloned()));
    TaskRun::new(run, options).run_in_packages(run);
}

/// By its path, a package's program is never taken for a builtin of the shell, such as `export`.
fn runs_installed(run: &mut Run, command: &[Value]) {
    let Some((name, args)) = command.split_first() else { return };
    let name = without_version(name.text.trim_start_matches("npm:"));
    let program = if name.contains('/') { name.into() } else { format!("node_modules/.bin/{name}") };
    run.runs_as(&program, args);
}
