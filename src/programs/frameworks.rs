//! The commands with which ORMs and frameworks reset a database.

use super::Run;
use super::connection::database_at;
use super::databases::statements;
use super::options::{Means, Opt, Options, switch, valued};
use super::scaffolders::{FORCE, overwrites};
use super::table::Condition::{With, WithValue, Without};
use super::table::Does::{self, Changes, Reads, Reveals, Then, Wraps};
use super::table::{self, DROPS_VOLUMES, INSTALLS, PUBLISHES, Program, USAGE, gnu, go, on, program};
use crate::plumbing::Names;
use crate::vocabulary::Database;
use crate::workspace::is_named_for_tests;

const RESETS: Does = Then(resets);
const RESET: &str = "ResetDatabase";
const ENVIRONMENT: Opt = valued("-e --env --environment");
const FILE: Opt = valued("--file");
const ALL: Opt = switch("--all");

pub const PROGRAMS: &[Program] = &[
    program("prisma", "--schema x migrate reset", RESET)
        .takes(&[USAGE, valued("--schema --config --url")])
        .rows(&[
            on("migrate reset", RESETS),
            on("db drop", RESETS),
            on("db push", RESETS).when(&[With(switch("--force-reset --accept-data-loss"))]),
            on("db execute", Then(sends_sql)).takes(&[FILE]),
            on("migrate status", Reads),
            on("validate|version", Reads),
        ]),
    program("drizzle-kit", "push --force", RESET)
        .takes(&[USAGE])
        .rows(&[on("push|push:*", RESETS).when(&[With(switch("--force"))])]),
    gnu("rails rake", "db:create db:reset", RESET)
        .takes(&[
            USAGE,
            ENVIRONMENT,
            valued("-C --directory").means(Means::Folder),
            switch("-n -T -D -W --tasks --describe --pretend").means(Means::DryRun),
        ])
        .rows(&[
            on(".. db:drop*|db:reset*|db:purge*|db:schema:load*|db:structure:load|db:truncate_all", RESETS),
            on(".. db:seed:replant|db:migrate:reset*|db:setup*|db:fixtures:load", RESETS),
            on(".. VERSION=0", RESETS),
            on("credentials:show|credentials:fetch|encrypted:show|secrets:show", Reveals),
            on("release", PUBLISHES),
            on("new", Then(overwrites)).when(&[With(FORCE)]),
        ]),
    program("artisan sail", "migrate:fresh --seed", RESET)
        .takes(&[USAGE, ENVIRONMENT, switch("--pretend").means(Means::DryRun)])
        .rows(&[
            on(".. migrat*:fresh|migrat*:refresh|migrat*:reset|db:wipe", RESETS),
            on(".. config:show database|database.connections*|services*|app.key", Reveals),
            on("down", DROPS_VOLUMES).when(&[With(switch("-v --volumes"))]),
        ]),
    // Each part of a command's name may be cut short.
    program("console symfony", "d:d:drop --force", RESET)
        .takes(&[USAGE, ENVIRONMENT, switch("--dump-sql").means(Means::DryRun)])
        .rows(&[
            on(".. d:d*:d*|do*:d*:d*|d:s*:d*|do*:s*:d*", RESETS).when(&[With(FORCE)]),
            on(".. d*:m*:m* first|0", RESETS),
            on(".. secrets:reveal", Reveals),
            on(".. secrets:list", Reveals).when(&[With(switch("-r --reveal"))]),
            on(".. d*:f*:l*", RESETS).when(&[Without(switch("--append"))]),
        ]),
    gnu("django-admin manage.py", "migrate shop zero", RESET)
        .takes(&[USAGE, valued("--settings --database")])
        .rows(&[
            on("flush|reset_db|reset_schema|syncdata", RESETS),
            on("diffsettings|sqldsn", Reveals),
            on("migrate * zero", RESETS).when(&[Without(switch("--fake --plan --check"))]),
        ]),
    program("alembic flask aerich", "-c x downgrade base", RESET)
        .takes(&[USAGE, valued("-c -n -x -A --app --config")])
        .rows(&[
            on(".. downgrade base", RESETS).when(&[Without(switch("--sql"))]),
            on(".. drop|drop-db|reset-db", RESETS),
        ]),
    program("mix", "do compile + ecto.reset", RESET).rows(&[
        on("help", Changes),
        on(".. ecto.drop*|ecto.reset*|ash.reset", RESETS),
        on("ecto.rollback", RESETS).when(&[With(ALL)]),
        on("ecto.rollback", RESETS).when(&[WithValue(valued("--to --to-exclusive"), "0")]),
        on("hex.publish|hex.retire", PUBLISHES),
    ]),
    program("dotnet dotnet-ef", "ef database drop", RESET).takes(&[USAGE]).rows(&[
        on(".. database drop", RESETS),
        on(".. database update 0", RESETS),
        on("user-secrets list", Reveals),
        on("nuget push|delete", PUBLISHES),
        on("tool install|update|uninstall", INSTALLS).when(&[With(switch("-g --global"))]),
        on("$", Reads).when(&[With(switch("--info --list-*"))]),
        on("list", Reads),
        on("sln|tool|workload list", Reads),
        on("sln *.sln* list", Reads),
    ]),
    program("sequelize sequelize-cli typeorm typeorm-ts-node-* knex mikro-orm payload", "schema:drop", RESET)
        .takes(&[USAGE, ENVIRONMENT, valued("-d --dataSource --config --knexfile"), switch("--dump").means(Means::DryRun)])
        .rows(&[
            on(
                ".. db:drop|db:migrate:undo:all|db:seed:undo:all|schema:drop|schema:fresh|schema:sync|migrat*:fresh|migrate:reset|migrate:refresh",
                RESETS,
            ),
            on("query", Then(sends_sql)),
            on("migrate:rollback", RESETS).when(&[With(ALL)]),
        ]),
    go("flyway liquibase", "-url=x info clean", RESET).rows(&[
        on("info|status $", Reads).when(&[Without(valued("-outputFile -output-file"))]),
        on(".. clean|dropAll|drop-all", RESETS),
    ]),
    go("diesel sqlx sea-orm-cli dbmate goose db-migrate graphile-migrate soda", "-dir x drop", RESET)
        .takes(&[USAGE, valued("-database-url -source -dir -url")])
        .rows(&[
            on(".. create|new|add|generate|help", Changes),
            on(".. drop|reset|fresh|refresh", RESETS),
            on(".. down|revert|redo", RESETS).when(&[With(switch("-a -all"))]),
            on(".. revert", RESETS).when(&[WithValue(valued("-target-version"), "0")]),
            on(".. down-to 0", RESETS),
        ]),
    // Without a number, `down` takes back every migration.
    go("migrate", "-path x drop", RESET)
        .takes(&[USAGE, valued("-path -database -source"), switch("-all -f -verbose")])
        .rows(&[on("drop|reset|fresh|refresh", RESETS), on("down $", RESETS)]),
    program("wp", "db reset --yes", RESET).takes(&[USAGE]).rows(&[
        on("db drop|reset|clean|import", RESETS),
        on("site empty|delete", RESETS),
        on("db query", Then(sends_sql)),
        on("config get *PASSWORD|*_KEY|*_SALT", Reveals),
        on("config list $", Reveals),
    ]),
    // A site's alias, such as `@live`, may come before the command.
    program("drush", "@live sql:drop", RESET).takes(&[USAGE]).rows(&[
        on(".. sql*drop|sql*create|sql*sync|sql*sanitize|sqlsan|site*install|si|sin|entity:delete", RESETS),
        on(".. sql*query|sqlq", Then(sends_sql)).takes(&[FILE]),
        on(".. sql*connect", Reveals),
        on(".. sql*conf", Reveals).when(&[With(switch("--show-passwords"))]),
    ]),
    program("spring", "rails db:drop", RESET)
        .rows(&[on("rails|rake", Wraps(|run, it| _ = run.runs_as("rails", &it.operands)))]),
];

/// Sends the configured database the SQL in the operands, in the file that `--file` names, or on the input.
fn sends_sql(run: &mut Run, options: &Options) {
    let sql = statements(run, &options.operands, options.values(FILE));
    run.unknown();
    super::sql::describe(run, &sql, Database::Server.or_production(super::production::pointed_at(run)));
}

/// A task that is named for wiping a database is taken at its word.
pub fn judge_task_name(run: &mut Run, name: &str) {
    let words: Vec<&str> = name.split([':', '-', '_', '.']).collect();
    let has = |wanted| words.iter().any(|word| Names(wanted).has(word));
    if has("db database migrate migration* prisma schema")
        && has("reset drop wipe nuke destroy purge fresh truncate")
        && !has("test")
    {
        resets(run, &Options::default());
    }
}

/// Resets the configured database, unless the call points it at the one for tests.
fn resets(run: &mut Run, options: &Options) {
    let is_test = |name| run.world.variable(name).is_some_and(|value| value.text == "test");
    let is_told = options.value(ENVIRONMENT).is_some_and(|name| Names("test testing").has(&name.text))
        || options.subcommand.iter().chain(&options.operands).any(|word| word.text == "RAILS_ENV=test");
    let is_for_tests = match run.world.variable("DATABASE_URL") {
        Some(url) => {
            matches!(database_at(&url.text), Database::Local { name: Some(name) } if is_named_for_tests(&name))
        }
        None => is_told || is_test("RAILS_ENV") || is_test("MIX_ENV"),
    };
    run.perform(if is_for_tests { Changes } else { table::RESETS }, options);
}
