//! Compilers, build tools and formatters. Building and testing write files, so only their queries are reads.

use super::Run;
use super::frameworks::judge_task_name;
use super::options::{Means, Opt, Options, optional, switch, valued};
use super::table::Condition::{With, WithValue, Without};
use super::table::Does::{self, Changes, Reads, ReadsAsListed, Risks, Runs, RunsInProject, Then, Wraps};
use super::table::{HELP, INSTALLS, PUBLISHES, Program, RESETS, USAGE, bare, go, on, program};
use crate::plumbing::Names;
use crate::vocabulary::{GitChange, Hazard};

/// Runs the tasks that the operands name.
pub const TASKS: Does = Then(|run, options| {
    run.unknown();
    let tasks = options.operands.iter().filter(|_| !options.any_means(Means::DryRun));
    tasks.for_each(|task| judge_task_name(run, &task.text));
});
const REWRITES: Does = Then(|run, options| {
    run.unknown();
    options.operands.iter().for_each(|path| run.edit(path));
});
const DRY: Opt = switch("-n").means(Means::DryRun);
const ROOT: Opt = valued("--root");
const CHECK: Opt = switch("--check --diff");

pub const PROGRAMS: &[Program] = &[
    go("go", "-C x install y", "Install")
        .takes(&[
            valued("-C").means(Means::Folder),
            valued("-toolexec -vettool -modfile -overlay").means(Means::Change),
            switch("-fix -http").means(Means::Change),
            USAGE,
        ])
        .rows(&[
            on("install", INSTALLS).takes(&[DRY]),
            on("tool", RunsInProject),
            on("env", Reads).when(&[Without(switch("-w -u"))]),
            on("list|vet", Changes).when(&[WithValue(valued("-mod"), "mod")]),
            on("version|doc|list|help|vet", Reads),
            on("mod graph|why|verify", Reads),
        ]),
    go("gofmt goimports gofumpt", "-l -w a", "unknown; edit a")
        .takes(&[
            valued("-r -local"),
            valued("-cpuprofile -memprofile -trace").means(Means::Output),
            switch("-d -e -l -s"),
        ])
        .rows(&[on("", REWRITES).when(&[With(switch("-w"))])])
        .does(Reads),
    program("cargo", "+nightly --color never install x", "Install")
        .leading(&[valued("-C").means(Means::Folder)])
        .takes(&[
            HELP,
            valued("--config").means(Means::Change),
            valued("-p -Z --package --manifest-path --color"),
        ])
        .rows(&[
            on("+*", Wraps(|run, _| _ = run.runs_as("cargo", run.args.get(1..).unwrap_or_default()))),
            on("install", Reads).when(&[With(switch("--list"))]),
            on("install|uninstall|binstall", Then(cargo_install)).takes(&[DRY, ROOT]),
            on("watch", Changes).takes(&[valued("-s --shell").means(Means::Code)]),
            on("publish|yank", PUBLISHES).takes(&[DRY]),
            on("workspaces|ws publish", PUBLISHES),
            on("release|smart-release", PUBLISHES).when(&[With(switch("-x --execute"))]),
            on("owner", PUBLISHES).when(&[With(valued("-a -r --add --remove"))]),
            on("run|r", Wraps(|run, _| run.unknown())),
            on("sqlx", Wraps(|run, options| _ = run.runs_as("sqlx", &options.operands))),
            on("tree|metadata|version|search|info|locate-project|pkgid|help", Reads),
            on("fmt", Reads).when(&[With(switch("--check"))]),
            on("fmt --check $", Reads),
            on("$", Reads).when(&[With(switch("-V --version --list"))]),
        ]),
    program("rustc", "--print sysroot", "nothing").rows(&[
        on("$", Reads).when(&[With(switch("-V -vV --version"))]),
        // `--print cfg=FILE` writes that file.
        on("$", Changes).when(&[WithValue(valued("--print --explain"), "*=*")]),
        on("$", Reads).when(&[With(valued("--print --explain"))]),
    ]),
    program("rustup", "run nightly rm a", "unknown; delete a").takes(&[HELP]).rows(&[
        on("run *", RunsInProject),
        on("self|toolchain uninstall|remove|rm|delete|del", INSTALLS),
        on("uninstall|remove|rm|delete|del", INSTALLS),
        on("show|which", Reads),
        on("toolchain|target|component|override list", Reads),
    ]),
    program("task", "db-reset", "unknown; ResetDatabase")
        .takes(&[
            valued("-d --dir").means(Means::Folder),
            valued("-t --taskfile"),
            switch("-n --dry").means(Means::DryRun),
        ])
        .rows(&[on("", Reads).when(&[With(switch("-l --list --list-all --summary"))])])
        .does(TASKS),
    program("turbo poe invoke moon", "db-reset", "unknown; ResetDatabase")
        .takes(&[
            valued("-F --filter"),
            valued("-C --cwd --directory --root --search-root").means(Means::Folder),
            optional("--dry").means(Means::DryRun),
        ])
        .does(TASKS),
    program("mvn mvnw", "-pl x clean deploy", "unknown; Publish")
        .takes(&[HELP, valued("-D -f -P -s -T -pl -rf --projects --file --settings")])
        .rows(&[on("$", Reads).when(&[With(switch("-v --version"))])])
        .does(Then(|run, options| goals(run, options, "deploy deploy:* *:deploy release:perform jib:build"))),
    program("gradle gradlew", "build -x test :app:publish", "unknown; Publish")
        .takes(&[
            HELP,
            valued("-p --project-dir").means(Means::Folder),
            valued("-x -D -P --exclude-task --tests --task --group"),
            switch("-m").means(Means::DryRun),
        ])
        .rows(&[on("$", Reads).when(&[With(switch("-v --version"))])])
        .does(Then(|run, options| goals(run, options, "publish* *:publish* closeAndRelease* deploy jib"))),
    program("sbt", "+publishSigned", "Publish; unknown").does(Then(|run, options| {
        goals(run, options, "publish* +publish* */publish* ci-release sonatype*Release")
    })),
    go("java javac gcc g++ cc clang nvcc tsc swift", "-version", "nothing")
        .rows(&[on("$", ReadsAsListed).when(&[With(switch("-version -v -V"))])]),
    bare("cmake", "-E rm -f a", "delete a").rows(&[
        on("-E rm|remove", Then(|run, options| _ = run.runs_as("rm", &options.operands))),
        on("-E env", Then(|run, options| _ = run.runs_as("env", &options.operands))),
        on("-E time", Runs),
        on(
            "-E chdir *",
            Then(|run, options| {
                run.folder = options.subcommand.last().cloned();
                run.runs(&options.operands);
            }),
        ),
        on("-E remove_directory", Then(|run, it| it.operands.iter().for_each(|path| run.delete(path, true)))),
    ]),
    // Being listed is enough for a lone `--version` or `--help`.
    bare(
        "pytest mypy pyright flake8 pylint tox jest vitest vite biome staticcheck rubocop bazel protoc",
        "--version",
        "nothing",
    ),
    program("ninja meson", "--version", "nothing").takes(&[valued("-C").means(Means::Folder)]),
    program("golangci-lint", "linters", "nothing").rows(&[on("version|linters|help", Reads)]),
    program("prettier", "--config x -w a", "unknown; edit a")
        .takes(&[
            valued("--config --ignore-path --log-level --parser"),
            valued("--plugin").means(Means::Change),
        ])
        .rows(&[
            on("", REWRITES).when(&[With(switch("-w --write"))]),
            on("", Reads).when(&[With(switch("-c -l --check --list-different"))]),
        ]),
    program("eslint", "-c x --fix a", "unknown; edit a")
        .takes(&[valued("-c -f --config --ext --format --max-warnings --rule")])
        .rows(&[on("", REWRITES).when(&[With(switch("--fix"))])]),
    program("black", "-l 99 a", "unknown; edit a")
        .takes(&[valued("-c -l -t --config --line-length --exclude --extend-exclude")])
        .rows(&[on("", Reads).when(&[With(CHECK)])])
        .does(REWRITES),
    program("ruff", "check --select I --fix a", "unknown; edit a")
        .takes(&[
            valued("--config --select --ignore --extend-select --exclude --line-length --output-format"),
            valued("-o --output-file").means(Means::Output),
            optional("--add-noqa --add-ignore").means(Means::Change),
        ])
        .rows(&[
            on("check|format", Reads).when(&[With(CHECK)]),
            on("check", REWRITES).when(&[With(switch("--fix --fix-only"))]),
            on("format", REWRITES),
        ]),
    program("pre-commit prek lefthook husky", "uninstall", "skip git hooks in .")
        .takes(&[HELP])
        .rows(&[on("uninstall", Then(|run, _| run.git(GitChange::SkipHooks)))]),
];

fn cargo_install(run: &mut Run, options: &Options) {
    let is_guard = options.operands.iter().any(|name| Names("sekisho sekisho@*").has(&name.text));
    let does = match options.value(ROOT) {
        Some(root) if run.world.is_temp(&run.target(root)) => Changes,
        _ if is_guard => Risks(Hazard::LoosenGuard, "replace or remove the guard"),
        _ => INSTALLS,
    };
    run.perform(does, options);
}

/// A build on the JVM, of which any goal may publish, or clean a database.
fn goals(run: &mut Run, options: &Options, publishing: &str) {
    for goal in &options.operands {
        match goal.text.as_str() {
            goal if Names(publishing).has(goal) && !Names("*Local* *M2").has(goal) => {
                run.perform(PUBLISHES, options)
            }
            goal if Names("flyway:clean *flywayClean liquibase:dropAll").has(goal) => {
                run.perform(RESETS, options)
            }
            _ => run.unknown(),
        }
    }
    run.unknown();
}
