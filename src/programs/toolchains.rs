//! Compilers, build tools and formatters. Building and testing write files, so only their queries are reads.

use super::Run;
use crate::programs::old::table::Does::{Changes, Reads, Risks, RunsInProject, Then};
use crate::programs::old::table::{INSTALLS, PUBLISHES};
use crate::programs::old::{Options, Program, tool};
use crate::vocabulary::Hazard;

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    tool(
        "go",
        "- C",
        &[
            ("install", INSTALLS),
            ("env -w|-u", Changes),
            ("--toolexec|--vettool|--modfile|--overlay|--http", Changes),
            ("list --mod=mod", Changes),
            ("version|env|doc|list|help|vet !--fix", Reads),
            ("mod graph|why|verify", Reads),
        ],
    ),
    tool(
        "gofmt goimports gofumpt",
        "- r local",
        &[("-w", Then(rewrites)), ("--cpuprofile", Changes), ("", Reads)],
    ),
    tool(
        "cargo",
        "p Z C package manifest-path",
        &[
            (".. uninstall|install .. sekisho", Risks(Hazard::LoosenGuard, "replace or remove the guard")),
            ("install --list", Reads),
            ("install|uninstall|binstall", INSTALLS),
            ("publish|yank !-n", PUBLISHES),
            ("+* publish|yank !-n", PUBLISHES),
            ("--config", Changes),
            ("tree|metadata|version|search|info|locate-project|pkgid|help", Reads),
            ("fmt --check", Reads),
            ("$ -V|--list", Reads),
        ],
    ),
    tool("rustc", "", &[("$ -V|--version|--print|--explain", Reads)]),
    tool(
        "rustup",
        "",
        &[("run *", RunsInProject), ("self uninstall", INSTALLS), ("show|which", Reads), ("* list", Reads)],
    ),
    tool(
        "mise",
        "C",
        &[
            ("exec|x", Then(after_dashes)),
            ("ls|list|current|which|where|version", Reads),
            ("tasks $", Reads),
            ("tasks ls|info", Reads),
            ("run", Then(tasks)),
        ],
    ),
    tool(
        "make gmake just task",
        "C f j directory file",
        &[("$ -l|--list|--summary", Reads), ("", Then(tasks))],
    ),
    tool(
        "mvn mvnw gradle gradlew sbt",
        "",
        &[
            (".. *MavenLocal*", Changes),
            (".. deploy|publish*|*:publish*|release:perform|closeAndRelease* !-m", PUBLISHES),
            (".. flyway:clean|flywayClean|liquibase:dropAll", crate::programs::old::table::RESETS),
            ("$ -v", Reads),
        ],
    ),
    tool("java javac gcc g++ cc clang nvcc cmake tsc swift", "-", &[("$ --version|-v|-V", Reads)]),
    // Being listed is enough for a lone `--version` or `--help`.
    tool(
        "pytest mypy pyright flake8 pylint tox jest vitest vite biome staticcheck rubocop ninja bazel protoc",
        "",
        &[],
    ),
    tool("golangci-lint", "", &[("version|linters|help", Reads)]),
    tool(
        "prettier black ruff eslint",
        "",
        &[
            ("--write|--fix|-w", Then(rewrites)),
            ("--fix*|-o|--output-file|--cache|--add-noqa", Changes),
            ("--check|--diff|--list-different", Reads),
            ("format", Then(rewrites)),
        ],
    ),
    tool(
        "pre-commit lefthook husky",
        "",
        &[(
            "uninstall",
            Then(|run, _| {
                let folder = run.target(&".".into());
                run.effects.push(crate::vocabulary::Effect::Git {
                    folder,
                    change: crate::vocabulary::GitChange::SkipHooks,
                });
            }),
        )],
    ),
];

fn rewrites(run: &mut Run, options: &Options) {
    run.unknown();
    options
        .from(usize::from(matches!(options.word(0), "format" | "check")))
        .iter()
        .for_each(|path| run.edit(path));
}

fn after_dashes(run: &mut Run, options: &Options) {
    run.unknown();
    run.runs(options.from(options.dashes.unwrap_or(usize::MAX))).loads_variables = true;
}

fn tasks(run: &mut Run, options: &Options) {
    run.unknown();
    for task in options.operands.iter().filter(|_| !options.has("n dry-run")) {
        super::frameworks::judge_task_name(run, &task.text);
    }
}
