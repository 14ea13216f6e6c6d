//! The commands with which ORMs and frameworks reset a database.

use super::Run;
use super::connection::store_at;
use crate::plumbing::Names;
use crate::programs::old::table::Does::{self, Changes, Reads, Reveals, Then};
use crate::programs::old::table::{self, PUBLISHES};
use crate::programs::old::{Options, Program, tool};
use crate::vocabulary::Store;
use crate::workspace::is_named_for_tests;

const RESETS: Does = Then(resets);

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    tool(
        "prisma",
        "schema file url shadow-database-url",
        &[
            ("migrate reset", RESETS),
            ("db push --force-reset|--accept-data-loss", RESETS),
            ("db execute", Then(sql_file)),
            ("migrate status", Reads),
            ("validate|version", Reads),
        ],
    ),
    tool("drizzle-kit", "", &[("push|push:* --force", RESETS), ("drop", RESETS)]),
    tool(
        "rails rake",
        "",
        &[
            (".. RAILS_ENV=test", Changes),
            (
                ".. db:drop*|db:reset*|db:purge*|db:schema:load*|db:structure:load|db:truncate_all|db:seed:replant|db:migrate:reset|db:setup",
                RESETS,
            ),
            (".. db:migrate VERSION=0", RESETS),
            ("credentials:show|secrets:show", Reveals),
            ("release", PUBLISHES),
        ],
    ),
    tool(
        "artisan sail",
        "",
        &[
            ("--env=testing", Changes),
            (
                ".. migrate:fresh|migrate:refresh|migrate:reset|db:wipe|migration:fresh|migration:refresh|migration:reset",
                RESETS,
            ),
            ("down -v|--volumes", table::DROPS_VOLUMES),
        ],
    ),
    tool(
        "console symfony",
        "",
        &[
            ("--dump-sql|--env=test", Changes),
            (".. doctrine:database:drop|doctrine:schema:drop|d:d:d", RESETS),
            (".. doctrine:fixtures:load !--append", RESETS),
        ],
    ),
    tool(
        "django-admin manage.py",
        "settings database",
        &[("flush|reset_db|reset_schema", RESETS), ("migrate * zero !--fake !--plan", RESETS)],
    ),
    tool(
        "alembic flask aerich",
        "c n x app",
        &[(".. downgrade base !--sql", RESETS), (".. drop|drop-db|reset-db", RESETS)],
    ),
    tool(
        "mix",
        "",
        &[
            (".. ecto.drop|ecto.reset|ash.reset", RESETS),
            ("ecto.rollback --all", RESETS),
            ("hex.publish", PUBLISHES),
        ],
    ),
    tool(
        "dotnet dotnet-ef",
        "",
        &[
            (".. database drop", RESETS),
            (".. database update 0", RESETS),
            ("nuget push|delete", PUBLISHES),
            ("tool install|update -g|--global", table::INSTALLS),
            ("$ --info|--list-*", Reads),
            ("list", Reads),
            ("sln|tool|workload .. list $", Reads),
        ],
    ),
    tool(
        "sequelize sequelize-cli typeorm typeorm-ts-node-* knex mikro-orm",
        "d",
        &[
            (
                ".. db:drop|db:migrate:undo:all|db:seed:undo:all|schema:drop|schema:fresh|migration:fresh",
                RESETS,
            ),
            ("migrate:rollback --all", RESETS),
        ],
    ),
    tool("flyway liquibase", "-", &[(".. clean|dropAll|drop-all", RESETS), (".. info|status", Reads)]),
    tool(
        "diesel sqlx sea-orm-cli dbmate goose migrate wp drush",
        "- path database source dir",
        &[
            (".. drop|reset|fresh|refresh|sql-drop|sql:drop", RESETS),
            (".. down --all", RESETS),
            (".. down-to 0", RESETS),
            ("site empty", RESETS),
        ],
    ),
];

fn sql_file(run: &mut Run, options: &Options) {
    let sql = run.read_all(&Vec::from_iter(options.value("file").cloned()));
    run.unknown();
    super::sql::describe(run, &run.text(&sql), Store::Server);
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
    let is_for_tests = match run.world.variable("DATABASE_URL") {
        Some(url) => {
            matches!(store_at(&url.text), Store::Local { database } if is_named_for_tests(&database))
        }
        None => is_test("RAILS_ENV") || is_test("MIX_ENV"),
    };
    table::perform(run, if is_for_tests { Changes } else { table::RESETS }, options);
}
