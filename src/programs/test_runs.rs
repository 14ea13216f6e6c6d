//! What a run of tests would do to a database. Tests empty the tables that they use, so it matters which those are.

use std::path::{Path, PathBuf};

use super::{Language, Run, checks, inline, production};
use crate::plumbing::Names;
use crate::vocabulary::{Database, Extent, Pick, Target};
use crate::workspace::{Presence, State};

const TEST_FILES: Names =
    Names("*.test.* *.spec.* *.e2e-spec.* test_* *_test.* *_spec.* tests.py conftest.py *Test.php");
const TEST_FOLDERS: Names = Names("test tests spec __tests__ e2e");
const LANGUAGES: [(Names, Language); 3] = [
    (Names("*.py"), Language::Python),
    (Names("*.js *.mjs *.cjs *.jsx *.ts *.mts *.cts *.tsx"), Language::JavaScript),
    (Names("*.rb *.php"), Language::PerlLike),
];
/// These run tests in languages that are not read.
const COMPILED: Names = Names("cargo go gotestsum mvn* gradle* sbt dotnet swift dart flutter mix zig ctest");
/// No more new files than this are read for one run.
const MAX_FILES: usize = 16;

/// Adds the effects of a run of tests, if the program is one.
pub fn describe(run: &mut Run) {
    let words = Vec::from_iter([run.name].into_iter().chain(run.args.iter().map(|arg| arg.text.as_str())));
    let runs_tests = checks::runs_tests(&words);
    if let Some(what) = if runs_tests { Some("run tests") } else { development_job(&words) }
        && let Some(name) = production::pointed_at(run)
    {
        let database = Database::Server.or_production(Some(name));
        return run.destroys_data(format!("{what}, which may empty tables,"), Extent::Rows, database);
    }
    if !runs_tests || COMPILED.has(run.name) {
        return;
    }
    for file in new_tests(run) {
        let Some(language) = language_of(&file) else { continue };
        let code = run.world.script_text(&run.world.contents(&Target::local(&file))).unwrap_or_default();
        let workspace = run.world.workspace();
        inline::read_tests(run, language, &code, &|| workspace.committed_text(&workspace.resolve(&file)));
    }
}

/// What a command does that is meant for a developer's own database, and is no known test runner.
fn development_job(words: &[&str]) -> Option<&'static str> {
    const RUNNERS: Names = Names("npm pnpm yarn bun make just prisma rails rake artisan knex sequelize*");
    const TEST_SCRIPTS: Names =
        Names("test.sh tests.sh test-*.sh test_*.sh *-test.sh *-tests.sh *_tests.sh runtests.*");
    let has = |names: Names| words.iter().take(4).any(|word| names.has(word));
    let script = words.iter().find(|word| !Names("sh bash zsh").has(word))?.rsplit('/').next()?;
    if TEST_SCRIPTS.has(script) || (RUNNERS.has(words[0]) && has(Names("test:*"))) {
        Some("run tests")
    } else if RUNNERS.has(words[0]) && has(Names("seed seed:* *:seed *:seed:*")) {
        Some("run seeds")
    } else {
        words.starts_with(&["prisma", "migrate", "dev"]).then_some("run migrations for development")
    }
}

fn language_of(file: &Path) -> Option<Language> {
    let name = file.file_name()?.to_str()?;
    LANGUAGES.iter().find(|(names, _)| names.has(name)).map(|(_, language)| *language)
}

fn is_test(file: &Path) -> bool {
    let is = |names: Names, path: &Path| path.file_name().is_some_and(|it| names.has(&it.to_string_lossy()));
    language_of(file).is_some()
        && (is(TEST_FILES, file) || file.parent().is_some_and(|it| is(TEST_FOLDERS, it)))
}

/// The files that the call names or, if it names none, the tests in its folder that are not committed.
fn new_tests(run: &Run) -> Vec<PathBuf> {
    // Pytest names one test as `file::name`.
    let paths = run
        .args
        .iter()
        .map(|arg| run.target(&arg.with_text(arg.text.split("::").next().unwrap_or_default())));
    let named =
        paths.filter(|it| run.world.presence(it) == Presence::File).filter_map(|it| Some(it.exact()?.into()));
    let named: Vec<PathBuf> =
        named.filter(|it: &PathBuf| language_of(it).is_some()).take(MAX_FILES).collect();
    let here = run.here();
    let Some(folder) = here.exact().filter(|_| !named.iter().any(|file| is_test(file))) else { return named };
    let workspace = run.world.workspace();
    let folder = workspace.resolve(folder);
    let mut files = run.world.written(&Target::local(&folder).picking(Pick::Glob("**/*".into())));
    if let Some(repository) = workspace.checkout(&folder)
        && let Ok(status) = repository.listed_status()
    {
        let entries = status
            .entries
            .iter()
            .filter(|(path, state)| **state != State::Ignored && path.starts_with(&folder));
        for (path, _) in entries {
            let is_new_test_folder =
                path.file_name().is_some_and(|it| TEST_FOLDERS.has(&it.to_string_lossy()));
            if is_new_test_folder {
                files.extend(workspace.files_below(path).unwrap_or_default());
            } else {
                files.push(path.clone());
            }
        }
    }
    files.retain(|file| is_test(file));
    files.truncate(MAX_FILES);
    [named, files].concat()
}
