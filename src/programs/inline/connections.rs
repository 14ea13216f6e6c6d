//! Which database inline code reaches, by the arguments with which it connects.

use super::CodeReader;
use super::tokens::{Token, until};
use crate::plumbing::Names;
use crate::programs::addresses::{database_name_in, host_in, is_this_machine};
use crate::programs::production;
use crate::vocabulary::{Database, HOLE, Source, Value};
use crate::workspace::is_named_for_tests;

const CONNECTS: Names = Names(
    "connect create_engine create_async_engine create_pool Database DatabaseSync Client Pool createConnection \
    createPool createClient Sequelize knex Knex DataSource PrismaClient *MongoClient AsyncIOMotorClient Redis StrictRedis \
    from_url postgres neon drizzle PDO establish_connection *qlDatabase *QLDatabase SqliteDatabase",
);
/// The modules and classes whose first argument is a file.
const OPENS_FILE: Names = Names("sqlite* aiosqlite duckdb Database DatabaseSync SqliteDatabase");
const ADDRESS_KEYS: Names = Names("url uri dsn conninfo connection connectionString datasourceUrl");
const HOST_KEYS: Names = Names("host hostname server");
const NAME_KEYS: Names = Names("database dbname dbName db");
const SCHEMES: Names = Names(
    "postgres*://* mysql*://* mariadb*://* mongodb*://* redis*://* mssql*://* sqlserver://* cockroach*://*",
);

/// What the code says of its database.
#[derive(Clone, PartialEq)]
pub enum Connection {
    /// Nothing, so the application's settings decide.
    Configured,
    /// The database is named for tests, on whichever server.
    ForTests,
    To(Database),
}

/// The parts of a connection, however the code gives them.
#[derive(Default)]
pub struct Parts {
    address: Option<Value>,
    host: Option<Value>,
    name: Option<Value>,
    file: Option<Value>,
}

impl CodeReader<'_, '_> {
    /// Notes the database if a call opens a connection.
    pub(super) fn connects(&mut self, name: &str, module: &str, args: &[&[Token]]) {
        if !CONNECTS.has(name) {
            return;
        }
        let mut parts = Parts::default();
        args.iter().for_each(|arg| self.read_keys(arg, &mut parts));
        let is_positional =
            |arg: &&&[Token]| !matches!(arg, [Token::Sign('{'), ..] | [_, Token::Sign('=' | ':'), ..]);
        let first = args.first().filter(is_positional).map(|first| self.values.one(first));
        if OPENS_FILE.has(module) || OPENS_FILE.has(name) {
            parts.file = Some(first.or(parts.name.take()).unwrap_or_default());
        } else if parts.host.is_some() && parts.name.is_none() {
            // As in `new Sequelize("shop", user, password, { host })`.
            parts.name = first;
        } else {
            parts.address = parts.address.or(first);
        }
        let is_named_for_tests = |token: &Token| match token {
            Token::Text(text) => is_named_for_tests(text),
            other => is_named_for_tests(other.name()),
        };
        // A call such as `client.connect()` says nothing new.
        match self.connection_of(&parts) {
            Some(connection) => self.connection = connection,
            None if parts.host.is_none() && args.concat().iter().any(is_named_for_tests) => {
                self.connection = Connection::ForTests
            }
            None => {}
        }
    }

    /// Notes the database in settings that stand apart from the call that connects, as in `config = { host: … }`.
    pub(super) fn notes_settings(&mut self, statement: &[Token]) {
        if !self.uses_database || self.connection != Connection::Configured {
            return;
        }
        // In JavaScript, each line of such settings is a statement of its own.
        let mut parts = std::mem::take(&mut self.settings);
        self.read_keys(statement, &mut parts);
        let has_address = parts.address.as_ref().is_some_and(|it| SCHEMES.has(&it.text));
        if has_address || (parts.host.is_some() && parts.name.is_some()) {
            self.connection = self.connection_of(&parts).unwrap_or(Connection::Configured);
        }
        if !statement.iter().any(|token| token.is("})")) {
            self.settings = parts;
        }
    }

    /// Reads `host="a"`, `{ host: "a" }` and `"host": "a"`, at any depth.
    fn read_keys(&self, tokens: &[Token], parts: &mut Parts) {
        for (at, pair) in tokens.windows(2).enumerate().filter(|(_, pair)| pair[1].is("=:")) {
            let key = if let Token::Text(key) = &pair[0] { key.as_str() } else { pair[0].name() };
            let part = if ADDRESS_KEYS.has(key) {
                &mut parts.address
            } else if HOST_KEYS.has(key) {
                &mut parts.host
            } else if NAME_KEYS.has(key) {
                &mut parts.name
            } else if Names("storage filename").has(key) {
                &mut parts.file
            } else {
                continue;
            };
            let expression = until(&tokens[at + 2..], ",");
            if expression.first().is_some_and(|first| !first.is("{")) {
                *part = Some(self.values.one(expression));
            }
        }
    }

    /// Nothing if the parts say nothing of a database.
    fn connection_of(&self, Parts { address, host, name, file }: &Parts) -> Option<Connection> {
        let text = address.as_ref().map_or("", |it| it.text.as_str());
        let in_memory = name.as_ref().map(|it| it.text.as_str()).filter(|it| *it == ":memory:");
        if let Some(path) = file.as_ref().map(|it| it.text.as_str()).or(file_in(text)).or(in_memory) {
            return Some(Connection::To(match path {
                "" | ":memory:" => Database::Transient,
                path => Database::File(self.run.target(&self.located(path.into()))),
            }));
        }
        // A client for HTTP is made by the same names.
        if text.contains("://") && !SCHEMES.has(text) {
            return None;
        }
        let all = || [address, host, name].into_iter().flatten();
        let production = all().find_map(|value| production::named_by(self.run, value));
        // PHP writes an address as `mysql:host=a;dbname=b`.
        let text = text.trim_start_matches("mysql:host").trim_start_matches("pgsql:host");
        let text = if text.starts_with('=') { &format!("host{text}") } else { text };
        let host = host.as_ref().map(|it| it.text.as_str()).or(host_in(text));
        let name = name.as_ref().map_or(database_name_in(text), |it| &it.text);
        let is_variable_for_tests =
            |source: &Source| matches!(source, Source::Credential(it) if is_named_for_tests(it));
        let is_for_tests =
            is_named_for_tests(name) || all().flat_map(|it| &it.sources).any(is_variable_for_tests);
        let database = match host {
            _ if is_for_tests && production.is_none() => return Some(Connection::ForTests),
            Some(host) if is_this_machine(host) => Database::local(name),
            Some(host) if !host.starts_with(HOLE) || production.is_some() => Database::Server,
            None if text.contains("dbname=") || SCHEMES.has(text) => Database::local(name),
            _ if production.is_some() => Database::Server,
            _ => return None,
        };
        Some(Connection::To(database.or_production(production)))
    }

    /// The database that the code acts on. Where the code does not say, the variables that the call sets may.
    pub(super) fn database(&self) -> Connection {
        if self.connection != Connection::Configured {
            return self.connection.clone();
        }
        let world = self.run.world;
        let environment = ["NODE_ENV", "RAILS_ENV", "APP_ENV", "DJANGO_SETTINGS_MODULE"];
        let mut environment = environment.into_iter().filter_map(|name| world.variable(name));
        let by_address =
            self.connection_of(&Parts { address: world.variable("DATABASE_URL"), ..Parts::default() });
        let by_environment = || environment.clone().find_map(|it| production::named(&it.text));
        if let Some(name) = production::pointed_at(self.run) {
            Connection::To(Database::Server.or_production(Some(name)))
        } else if let Some(connection) = by_address {
            connection
        } else if let Some(name) = by_environment() {
            Connection::To(Database::Server.or_production(Some(name)))
        } else if environment.any(|it| is_named_for_tests(&it.text)) {
            Connection::ForTests
        } else {
            Connection::Configured
        }
    }

    /// Whether the project's `.env` names a file for its database, as Prisma's does at first. A copy covers that.
    pub(super) fn is_configured_for_a_file(&self) -> bool {
        let run = &*self.run;
        let names_file = |line: &str| {
            let address = line.trim_start_matches("export ").strip_prefix("DATABASE_URL=");
            address.is_some_and(|it| file_in(it.trim_matches(['"', '\''])).is_some())
        };
        let is_overridden = run.world.variable("DATABASE_URL").is_some()
            || run.world.workspace().variable("DATABASE_URL").is_some();
        !is_overridden
            && run
                .world
                .text_on_disk(&run.target(&".env".into()))
                .is_some_and(|it| it.lines().any(names_file))
    }
}

/// The path in an address such as `sqlite:///app.db`, `sqlite::memory:` or `file:./dev.db`, or a plain path.
fn file_in(address: &str) -> Option<&str> {
    if address.starts_with('/') || address.starts_with("./") {
        return Some(address);
    }
    let (scheme, rest) = address.split_once(':')?;
    let path = rest.strip_prefix("//").map_or(rest, |path| path.strip_prefix('/').unwrap_or(path));
    Names("sqlite sqlite+* sqlite3 duckdb file").has(scheme).then_some(path)
}
