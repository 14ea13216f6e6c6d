//! The well-known calls by which drivers and ORMs run SQL, and empty, rebuild or change tables.

use super::connections::Connection;
use super::tokens::{Token, arguments, until};
use super::{CodeReader, Origin};
use crate::plumbing::Names;
use crate::programs::{Language, sql};
use crate::vocabulary::{Database, Effect, Extent, Hazard};

const LIBRARIES: Names = Names(
    "sequelize Sequelize knex typeorm @mikro-orm/* drizzle-orm* kysely @prisma/client PrismaClient prisma mongoose \
    mongodb pymongo motor pg mysql mysql2* pymysql MySQLdb psycopg* asyncpg sqlalchemy sqlmodel peewee django redis ioredis \
    @supabase/* createClient active_record ActiveRecord sequel Sequel",
);
/// The methods whose first argument is SQL.
const RUNS_SQL: Names = Names(
    "execute executescript executemany query exec exec_driver_sql exec_params execute_sql raw unsafe $executeRaw* \
    $queryRaw* statement unprepared",
);
/// These drop or empty tables, whatever they are called on.
const WIPES: Names = Names(
    "drop_all drop_tables drop_table dropTable dropTableIfExists dropIfExists dropAllTables dropSchema dropAllSchemas \
    dropDatabase drop_database clearDatabase refreshDatabase dropCollection drop_collection truncate_tables \
    flushall flushdb flushAll flushDb",
);
/// These delete the rows that their first argument picks, and without one all rows.
const DELETES_MANY: Names = Names("deleteMany delete_many");
/// These delete the rows of the query that they are called on.
const ENDS_QUERY: Names = Names("delete del delete_all destroy_all forceDelete");
const NARROWS: Names =
    Names("where* andWhere filter filter_by exclude find* first last limit get eq neq in match lt gt");
const CHANGES_ROWS: Names = Names(
    "updateMany update_many updateOne update_one update_all update_column* bulk_update deleteOne delete_one replaceOne \
    replace_one findOneAnd* findByIdAnd* find_one_and_* upsert",
);

/// What a call of an ORM does.
enum Act {
    Wipes,
    DeletesRows,
    ChangesRows,
}

/// Whether code names a driver or an ORM anywhere, as in an import.
pub fn names_a_library(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| LIBRARIES.has(if let Token::Text(text) = token { text } else { token.name() }))
}

fn mentions(tokens: &[Token], names: Names) -> bool {
    tokens.iter().any(|token| names.has(token.name()))
}

/// Whether some arguments hold `key: true`.
fn turns_on(args: &[Token], key: &str) -> bool {
    args.windows(3).any(|it| it[0].name() == key && it[1].is(":=") && Names("true True").has(it[2].name()))
}

/// Whether a filter picks every row: it is absent, `{}` or `{ where: {} }`.
fn picks_all(filter: &[Token]) -> bool {
    filter.iter().all(|token| token.is("{}:,") || token.name() == "where")
}

/// Whether a call is like `os.truncate(path, 0)` or `file.truncate()`.
fn is_file_call(owner: &[Token], args: &[Token]) -> bool {
    let has_length = args.iter().any(|it| it.name().starts_with(|first: char| first.is_ascii_digit()));
    has_length || mentions(owner, Names("os fs File f fh fp file handle _"))
}

impl CodeReader<'_, '_> {
    /// Looks at one name in a statement. `owner` is what it is called on, and `after` all that follows it.
    pub(super) fn acts_on_database(&mut self, name: &str, owner: &[Token], after: &[Token]) {
        let (args, later) = match after {
            [Token::Sign('('), inside @ ..] => {
                let args = until(inside, "");
                (args, inside.get(args.len() + 1..).unwrap_or_default())
            }
            // A tagged template, as in sql`…`, or a call without brackets.
            [Token::Text(_), ..] => (&after[..1], &after[1..]),
            _ if self.language == Language::PerlLike => (&[][..], after),
            _ => return,
        };
        let is_method = !owner.is_empty();
        let is_template = name == "sql" && matches!(after, [Token::Text(_), ..]);
        if (is_method && RUNS_SQL.has(name)) || is_template {
            let first = arguments(args).first().copied().unwrap_or_default();
            // SQLAlchemy wraps a statement, as in `sa.text("…")`.
            let wrapper =
                first.windows(2).position(|pair| Names("text SQL").has(pair[0].name()) && pair[1].is("("));
            for text in self.values.of(&first[wrapper.map_or(0, |at| at + 1)..]) {
                self.runs_sql(&text.text);
            }
        } else if let Some(act) = self.act(name, owner, args, later) {
            self.states(act, name);
        }
    }

    fn act(&self, name: &str, owner: &[Token], args: &[Token], later: &[Token]) -> Option<Act> {
        let is_method = !owner.is_empty();
        let has_text =
            |wanted: &str| args.iter().any(|it| matches!(it, Token::Text(text) if Names(wanted).has(text)));
        let wipes = match name {
            "call_command" => has_text("flush reset_db"),
            "drop_database" => true,
            "DataSource" | "createConnection" => turns_on(args, "dropSchema"),
            _ if !is_method => return None,
            "sync" => turns_on(args, "force"),
            "synchronize" => args == [Token::Name("true")],
            "to_sql" => has_text("replace"),
            "destroy" => turns_on(args, "truncate") || (!args.is_empty() && picks_all(args)),
            // A file is truncated to a length, and pandas drops columns by their names.
            "truncate" => self.uses_database && !is_file_call(owner, args),
            "drop" => self.uses_database && (args.is_empty() || mentions(args, Names("engine bind cascade"))),
            _ if DELETES_MANY.has(name) => picks_all(arguments(args).first().copied().unwrap_or_default()),
            _ => WIPES.has(name),
        };
        // Django, SQLAlchemy, Knex, Laravel and Rails each start a query in their own way.
        let is_query = (self.language != Language::JavaScript && mentions(owner, Names("objects query")))
            || name.ends_with("_all")
            || (self.uses_database && mentions(owner, Names("knex db table prisma from")));
        let is_narrowed =
            mentions(owner, NARROWS) || mentions(until(later, ","), NARROWS) || mentions(args, NARROWS);
        if wipes {
            Some(Act::Wipes)
        } else if ENDS_QUERY.has(name) && is_query {
            // `db.session.delete(user)` takes one row, and `db.delete(users)` a table.
            let takes_object = !args.is_empty() && (self.language != Language::JavaScript || owner.len() > 1);
            let takes_some = is_narrowed || (takes_object && !mentions(owner, Names("query")));
            Some(if takes_some { Act::DeletesRows } else { Act::Wipes })
        } else if DELETES_MANY.has(name) || (name == "destroy" && mentions(args, NARROWS)) {
            Some(Act::DeletesRows)
        } else {
            let changes_found =
                self.origin == Origin::Console && Names("update destroy delete save").has(name);
            (CHANGES_ROWS.has(name) || changes_found || (name == "update" && is_query))
                .then_some(Act::ChangesRows)
        }
    }

    fn runs_sql(&mut self, text: &str) {
        let database = match self.database() {
            Connection::To(database) if self.counts(&database) => database,
            Connection::Configured if !self.is_test => Database::Server,
            _ => Database::Transient,
        };
        sql::describe(self.run, text, database);
    }

    /// Whether what the code does to a database counts. For tests, only another machine or production does.
    fn counts(&self, database: &Database) -> bool {
        self.origin != Origin::Tests || matches!(database, Database::Server | Database::Production { .. })
    }

    fn states(&mut self, act: Act, name: &str) {
        let database = match self.database() {
            Connection::To(database) if self.counts(&database) => Some(self.run.placed(database)),
            Connection::Configured if !self.is_test => None,
            _ => return,
        };
        let is_file = database.is_none() && self.is_configured_for_a_file();
        let wipe = format!("empty or rebuild tables with `{name}`");
        let mut resets = |place: &str| {
            self.run.effects.push(Effect::Hazard(Hazard::ResetDatabase, format!("{wipe} {place}")))
        };
        match (act, database) {
            (Act::Wipes, Some(Database::Server)) => resets("on a server"),
            (Act::Wipes, Some(Database::Production { name, .. })) => {
                resets(&format!("in production ({name})"))
            }
            (Act::Wipes, None) if !is_file => resets("in whichever database is configured"),
            (Act::Wipes, Some(database)) => self.run.destroys_data(wipe, Extent::Whole, database),
            (Act::DeletesRows, Some(database)) => {
                self.run.destroys_data(format!("delete rows with `{name}`"), Extent::Rows, database)
            }
            (Act::ChangesRows, Some(database)) => {
                self.run.changes_rows(format!("change rows with `{name}`"), database)
            }
            (_, None) => {}
        }
    }
}
