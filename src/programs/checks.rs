//! The usual tests, linters, type checkers and format checks, the programs that launch them, and the forms in which
//! they change files. A read-only agent with `checks = true` may run a check, but never a form that fixes.

use super::perform::without_version;
use super::usual_name;
use crate::plumbing::{Names, wildcard};

/// What a command is to a reviewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Runs tests.
    Tests,
    /// Lints, checks types or checks the format.
    Lints,
    /// Fixes, formats or updates snapshots.
    Fixes,
    /// Writes output. That is no check by itself, but it may be a part of one.
    Builds,
}

/// One way to run a tool. The first entry that matches decides.
struct Entry {
    programs: Names<'static>,
    /// The first words that are no options. `a|b` is a choice, and `*` any text.
    subcommand: &'static str,
    kind: Kind,
    /// For a formatter, the options with which it only checks.
    checks_with: Names<'static>,
    /// The tool's own words that make it change files, besides `FIXING_OPTIONS`.
    fixes_with: Names<'static>,
}

const fn tests(programs: &'static str, subcommand: &'static str) -> Entry {
    Entry {
        programs: Names(programs),
        subcommand,
        kind: Kind::Tests,
        checks_with: Names(""),
        fixes_with: Names(""),
    }
}

const fn lints(programs: &'static str, subcommand: &'static str) -> Entry {
    Entry { kind: Kind::Lints, ..tests(programs, subcommand) }
}

const fn fixes(programs: &'static str, subcommand: &'static str) -> Entry {
    Entry { kind: Kind::Fixes, ..tests(programs, subcommand) }
}

impl Entry {
    const fn but_checks_with(self, options: &'static str) -> Self {
        Self { checks_with: Names(options), ..self }
    }

    const fn but_fixes_with(self, words: &'static str) -> Self {
        Self { fixes_with: Names(words), ..self }
    }
}

/// These change files in every tool that has them.
const FIXING_OPTIONS: Names = Names(
    "--fix --fix-only --fix-layout --fix-suggestions --fix-dangerously --autofix --auto-fix --write --write-changes \
    --apply --apply-unsafe --in-place --autocorrect* --auto-correct* --update --update-* --updateSnapshot* \
    --*-update --*-update-* --snapshot-overwrite --bless --accept* --regen* --force-regen --init --init-* \
    -update -update-* -fix",
);
/// With these, a test runner runs no test.
const ONLY_LISTS: Names =
    Names("--help -h --version --collect-only --co --listTests --list --no-run --dry-run");

const TOOLS: &[Entry] = &[
    // Python
    tests("pytest py.test", "")
        .but_fixes_with("--inline-snapshot* --record-mode* --store-durations --basetemp*"),
    tests("unittest doctest nose2 behave", ""),
    tests("django-admin manage.py", "test"),
    lints("django-admin manage.py", "check"),
    tests("coverage", "run pytest|unittest|manage.py"),
    lints("coverage", "report"),
    tests("hatch", "test"),
    fixes("hatch", "fmt").but_checks_with("--check"),
    lints("mypy", "").but_fixes_with("--install-types"),
    lints("pyright basedpyright", "").but_fixes_with("--createstub --writebaseline"),
    lints("flake8 pyflakes pylint pycodestyle pydocstyle bandit vulture py_compile", ""),
    lints("ty pyrefly", "check").but_fixes_with("--add-ignore --suppress-errors --remove-unused-ignores"),
    lints("ruff", "check").but_fixes_with("--add-noqa*"),
    fixes("ruff", "format").but_checks_with("--check --diff"),
    fixes("black isort", "").but_checks_with("--check --check-only --diff"),
    lints("yapf autopep8 autoflake", "").but_fixes_with("-i"),
    fixes("pyupgrade", ""),
    // Most projects' hooks format.
    fixes("pre-commit prek lint-staged", ""),
    // JavaScript
    fixes("vitest", "init"),
    tests("jest vitest ava", "").but_fixes_with("-u"),
    tests("mocha jasmine uvu tape cucumber-js", "").but_fixes_with("init"),
    tests("playwright bun deno react-scripts", "test").but_fixes_with("-u"),
    tests("cypress", "run"),
    tests("ng", "test"),
    lints("ng next deno", "lint"),
    lints("deno astro", "check"),
    lints("nuxi nuxt", "typecheck"),
    fixes("deno", "fmt").but_checks_with("--check"),
    lints("eslint", "").but_fixes_with("-o --output-file* --suppress-* --prune-suppressions"),
    lints("oxlint stylelint standard xo svelte-check knip markdownlint-cli2", ""),
    lints("markdownlint", "").but_fixes_with("-f"),
    lints("prettier", "").but_fixes_with("-w"),
    lints("biome @biomejs/biome", "check|lint|format|ci").but_fixes_with("--suppress"),
    fixes("dprint", "fmt"),
    lints("dprint", "check"),
    // Without this option the compiler writes its output, by default beside the sources.
    Entry { kind: Kind::Builds, ..tests("tsc vue-tsc tsgo", "") }.but_checks_with("--noEmit --noemit"),
    // Rust
    fixes("cargo", "insta accept|review|reject"),
    tests("cargo", "insta test").but_fixes_with("--review --unreferenced* --force-update*"),
    tests("cargo", "test|t"),
    tests("cargo", "nextest run|r|list"),
    lints("cargo", "check|c|clippy"),
    lints("cargo", "deny check"),
    fixes("cargo", "fix"),
    fixes("cargo", "fmt").but_checks_with("--check"),
    fixes("rustfmt", "").but_checks_with("--check"),
    // Go
    tests("go", "test").but_fixes_with("-c -o -o=* -fuzz -fuzz=* -mod=mod -golden -exec* -toolexec*"),
    tests("gotestsum", ""),
    lints("go", "vet"),
    fixes("go", "fmt|fix|generate"),
    lints("staticcheck govulncheck revive errcheck gosec", ""),
    lints("golangci-lint", "run"),
    fixes("golangci-lint", "fmt").but_checks_with("-d --diff"),
    lints("gofmt goimports gofumpt shfmt", "").but_fixes_with("-w"),
    // Ruby
    tests("rspec cucumber", ""),
    tests("rails", "test|test:*|t"),
    lints("rubocop standardrb", "")
        .but_fixes_with("-a -A -x --auto-gen-* --safe-auto* --fix-unsafely --generate-todo"),
    lints("brakeman", ""),
    lints("srb", "tc").but_fixes_with("-a"),
    // PHP
    tests("phpunit pest paratest", "").but_fixes_with("--migrate-configuration --generate-*"),
    tests("artisan", "test"),
    lints("phpstan psalm phpcs", "").but_fixes_with("-b --generate-baseline* --set-baseline* --alter"),
    lints("php-cs-fixer", "check"),
    fixes("php-cs-fixer rector", "").but_checks_with("--dry-run"),
    fixes("pint", "").but_checks_with("--test"),
    fixes("phpcbf", ""),
    // Others
    tests("dotnet swift dart flutter mix zig bazel bazelisk stack cabal meson", "test"),
    tests("zig", "build test"),
    tests("ctest bats", ""),
    fixes("dotnet", "format").but_checks_with("--verify-no-changes"),
    lints("dart flutter", "analyze"),
    fixes("dart", "format").but_checks_with("--output=none --output=show -onone"),
    lints("mix", "credo|dialyzer"),
    fixes("mix", "format").but_checks_with("--check-formatted --dry-run"),
    fixes("zig", "fmt").but_checks_with("--check"),
    fixes("terraform tofu", "fmt").but_checks_with("-check --check"),
    lints("terraform tofu", "validate"),
    lints("clang-format", "").but_fixes_with("-i"),
    lints("clang-tidy", "").but_fixes_with("-fix* --fix*"),
    lints("ktlint", "").but_fixes_with("-F --format"),
    lints("swiftlint", "").but_fixes_with("autocorrect"),
    lints("sqlfluff buf", "lint"),
    fixes("sqlfluff", "fix|format"),
    lints("codespell typos", "").but_fixes_with("-w"),
    lints("cppcheck tflint shellcheck hadolint actionlint yamllint", ""),
];

/// The options that take a value and may stand before a subcommand or a task, as in `make -C app test`.
const VALUED: Names = Names(
    "-C -F -f -p -w -d -x -P -pl --prefix --filter --workspace --cwd --dir --directory --file --project* --tests \
    --config --color --reporter --loglevel --manifest-path --justfile --jobs",
);

/// The programs that run one of the project's scripts by its name, and pass the later words on to it.
const SCRIPT_RUNNERS: Names = Names("npm pnpm yarn bun deno composer poe pdm hatch pixi rye mise just");
/// The programs to which each word is a task.
const TASK_RUNNERS: Names = Names("make gmake task rake invoke turbo nx mvn mvnw gradle gradlew sbt tox nox");
const TEST_WORDS: Names = Names("test tests t spec e2e unit unittest pytest jest vitest py py3* verify");
const LINT_WORDS: Names = Names(
    "lint check checks typecheck typechecks types type typing tsc mypy pyright ruff flake8 eslint clippy vet analyze \
    analyse phpstan rubocop checkstyle detekt validate",
);
const FORMAT_WORDS: Names = Names("format fmt prettier spotless");
const FIXING_WORDS: Names = Names(
    "fix autofix write u update apply bless accept approve regen* generate gen record autocorrect* correct install setup \
    seed reset migrate deploy publish release",
);

/// The programs that only start another one, in the project's environment or under a tool that measures it.
const LAUNCHERS: Names = Names(
    "uv uvx poetry pipenv pdm hatch rye pixi pipx conda mamba micromamba python python3 python3.* py pypy3 npx pnpx bunx \
    npm pnpm yarn bun deno node corepack npm-run-all run-s run-p concurrently cross-env c8 nyc bundle bundler composer php \
    ruby cargo rustup go mise asdf nvm fnm volta direnv xvfb-run",
);

/// Whether a program is one of the usual launchers of checks.
pub fn is_launcher(program: &str) -> bool {
    LAUNCHERS.has(&name_of(program))
}

/// The name of a program without its folder or version, such as `pytest` for `.venv/bin/pytest`.
pub fn name_of(program: &str) -> String {
    let name = if program.starts_with('@') { program } else { program.rsplit('/').next().unwrap_or(program) };
    usual_name(without_version(name))
}

/// What a command is to a reviewer. Nothing if it is neither a check nor known to fix.
pub fn kind(words: &[&str]) -> Option<Kind> {
    let (program, args) = words.split_first()?;
    let name = name_of(program);
    let is_installed_tool = |first: &&str| Names("*node_modules/.bin/* *vendor/bin/*").has(first);
    if Names("node php").has(&name) && args.first().is_some_and(is_installed_tool) {
        return of_command(&name_of(args[0]), &args[1..]);
    }
    of_command(&name, args)
}

fn of_command(name: &str, args: &[&str]) -> Option<Kind> {
    let entry = TOOLS.iter().filter(|it| it.programs.has(name)).find(|it| it.matches(&operands(args)));
    let has = |names: Names| args.iter().any(|arg| names.has(arg) || in_bundle(names, arg));
    let kind = match entry {
        Some(entry) if has(entry.fixes_with) => Kind::Fixes,
        Some(entry) if has(entry.checks_with) => Kind::Lints,
        Some(entry) => entry.kind,
        None if name == "node" && args.contains(&"--test") => Kind::Tests,
        None => of_tasks(name, args)?,
    };
    Some(if args.iter().any(|arg| is_fixing_option(arg)) { Kind::Fixes } else { kind })
}

/// Whether a command says that it fixes, also behind a launcher as in `uv run ruff format`, or to an unknown tool.
pub fn says_it_fixes(words: &[&str]) -> bool {
    const MAX_LAUNCHER_WORDS: usize = 8;
    let starts = if words.first().is_some_and(|first| is_launcher(first)) { MAX_LAUNCHER_WORDS } else { 1 };
    match (0..words.len().min(starts)).find_map(|start| kind(&words[start..])) {
        Some(kind) => kind == Kind::Fixes,
        None => words.iter().any(|word| Names("--fix --write").has(word)),
    }
}

/// Whether a command runs tests, in whichever form.
pub fn runs_tests(words: &[&str]) -> bool {
    let plain = words.iter().copied().filter(|word| *word != "-u" && !is_fixing_option(word));
    kind(words).is_some()
        && kind(&Vec::from_iter(plain)) == Some(Kind::Tests)
        && !words.iter().any(|it| ONLY_LISTS.has(it))
}

/// Whether one of some options is among two bundled letters, as `-w` is in `-lw`.
fn in_bundle(options: Names, arg: &str) -> bool {
    let letters = arg.strip_prefix('-').filter(|it| it.len() == 2 && !it.starts_with('-'));
    letters.is_some_and(|letters| letters.chars().any(|letter| options.has(&format!("-{letter}"))))
}

fn is_fixing_option(arg: &str) -> bool {
    let (name, value) = arg.split_once('=').unwrap_or((arg, ""));
    FIXING_OPTIONS.has(name) && !name.starts_with("--no-") && !Names("false none").has(value)
}

/// Whether a variable tells tests to rewrite their snapshots, as `UPDATE_EXPECT=1` does.
pub fn asks_for_update(assignment: &str) -> bool {
    let (name, value) = assignment.split_once('=').unwrap_or((assignment, ""));
    let is_off = Names("0 no false").has(value);
    (Names("*UPDATE* *BLESS* *REGEN* *GOLDEN* FIX *_FIX").has(name) && !is_off) || value == "overwrite"
}

/// The words that are neither options nor their values.
fn operands<'a>(args: &[&'a str]) -> Vec<&'a str> {
    let mut operands = Vec::new();
    let mut rest = args.iter().copied().take_while(|arg| *arg != "--");
    while let Some(arg) = rest.next() {
        if VALUED.has(arg) && !arg.contains('=') {
            rest.next();
        } else if !arg.starts_with(['-', '+']) && arg.parse::<u32>().is_err() {
            operands.push(arg);
        }
    }
    operands
}

impl Entry {
    fn matches(&self, operands: &[&str]) -> bool {
        self.subcommand.split_whitespace().enumerate().all(|(at, choices)| {
            operands.get(at).is_some_and(|operand| choices.split('|').any(|it| wildcard(it, operand)))
        })
    }
}

/// What the scripts or tasks are that a runner is told to run, by their names.
fn of_tasks(runner: &str, args: &[&str]) -> Option<Kind> {
    if !SCRIPT_RUNNERS.has(runner) && !TASK_RUNNERS.has(runner) {
        return None;
    }
    let operands = operands(args);
    let tasks = match operands.as_slice() {
        ["workspace", _, "run", tasks @ ..] | ["workspace", _, tasks @ ..] => tasks,
        ["run" | "run-script" | "run-many" | "affected" | "task", tasks @ ..] => tasks,
        tasks => tasks,
    };
    let mut tasks =
        if SCRIPT_RUNNERS.has(runner) { tasks.iter().take(1).copied().collect() } else { tasks.to_vec() };
    if runner == "nx" {
        // The project follows the task, as in `nx test shop`.
        tasks.truncate(1);
    }
    // Builds on the JVM clean only their own output. A word such as `V=1` sets a variable.
    let only_cleans = |task: &str| task == "clean" && Names("mvn* gradle* sbt").has(runner);
    tasks.retain(|task| !only_cleans(task) && !task.contains('='));
    let mut kinds = tasks.iter().flat_map(|task| task.split(',')).map(of_task).collect::<Vec<_>>();
    if kinds.is_empty() && runner == "tox" {
        kinds.push(Some(Kind::Tests));
    }
    let updates = args
        .iter()
        .any(|arg| *arg == "-u" || (arg.contains('=') && asks_for_update(arg.trim_start_matches("-D"))));
    if kinds.contains(&Some(Kind::Fixes)) {
        Some(Kind::Fixes)
    } else if kinds.is_empty() || kinds.contains(&None) {
        None
    } else if updates {
        Some(Kind::Fixes)
    } else {
        Some(if kinds.contains(&Some(Kind::Tests)) { Kind::Tests } else { Kind::Lints })
    }
}

/// What a task is by its name, such as `test:unit`, `lint:fix` or `spotlessCheck`.
fn of_task(name: &str) -> Option<Kind> {
    let mut spaced = String::new();
    for letter in name.chars() {
        spaced.extend(letter.is_uppercase().then_some(' '));
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    let words = Vec::from_iter(spaced.split_whitespace());
    let has = |names: Names| words.iter().any(|word| names.has(word));
    let is_at_an_end =
        |names: Names| words.first().into_iter().chain(words.last()).any(|word| names.has(word));
    let is_check = is_at_an_end(TEST_WORDS) || is_at_an_end(LINT_WORDS);
    if name.contains(['/', '.']) {
        None
    } else if has(FORMAT_WORDS) && !has(Names("check lint verify")) {
        Some(Kind::Fixes)
    } else if has(FIXING_WORDS) {
        (is_check || has(Names("fix snapshot* golden*"))).then_some(Kind::Fixes)
    } else if is_at_an_end(TEST_WORDS) && !has(FORMAT_WORDS) {
        Some(Kind::Tests)
    } else {
        is_check.then_some(Kind::Lints)
    }
}
