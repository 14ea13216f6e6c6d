//! Database clients: where their statements come from, and what they destroy without any.

use super::connection::{Client, MONGO, MYSQL, OTHER, POSTGRES, REDIS};
use super::{Run, sql};
use crate::plumbing::Names;
use crate::programs::old::{Options, Program, program};
use crate::vocabulary::{Effect, Extent, Store, Value};

const PSQL: &str =
    "c d f h p U v o F P L command dbname file host port username variable set output maintenance-db";
const MYSQL_OPTIONS: &str = "e h u P D S p? execute host user port database socket";

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    program("psql", |run| client(run, &POSTGRES, PSQL, "c command", "f file")),
    program("pgcli cockroach", |run| client(run, &OTHER, PSQL, "c command e execute", "f file")),
    program("mysql mariadb", |run| client(run, &MYSQL, MYSQL_OPTIONS, "e execute", "")),
    program("mycli", |run| {
        client(run, &Client { configured: OTHER.configured, ..MYSQL }, MYSQL_OPTIONS, "e execute", "")
    }),
    program("clickhouse-client clickhouse cqlsh snowsql sqlcmd trino usql", |run| {
        client(
            run,
            &OTHER,
            "q Q e c f i h S U P d query execute command file host",
            "q Q e c query execute command",
            "f i file",
        );
    }),
    program("sqlite3 sqlite duckdb litecli", sqlite),
    program("dropdb", |run| {
        let options = Options::parse(run.args, PSQL);
        wipes(run, POSTGRES.store(run, &options, options.operands.first()), "drop a database");
    }),
    program("mysqladmin mariadb-admin", |run| {
        let options = Options::parse(run.args, MYSQL_OPTIONS);
        run.unknown();
        for pair in options.operands.windows(2).filter(|pair| pair[0].text == "drop") {
            wipes(run, MYSQL.store(run, &options, Some(&pair[1])), "drop a database");
        }
    }),
    program("pg_restore mongorestore", |run| {
        let options = Options::parse(run.args, "h d U u p host port dbname db uri");
        let drops = (options.has("c clean") && options.has("d dbname")) || options.has("drop");
        if !drops || options.has("dryRun") {
            return run.unknown();
        }
        let store = if run.name == "pg_restore" { POSTGRES } else { MONGO }.store(run, &options, None);
        // With `--create`, the archive names the database.
        wipes(
            run,
            if options.has("C create") { store.sibling("") } else { store },
            "drop what a database holds",
        );
    }),
    program("redis-cli valkey-cli keydb-cli", redis),
    program("mongosh mongo", mongo),
    program("bq", |run| match Options::parse(run.args, "").operands.as_slice() {
        [verb, statements @ ..] if verb.text == "query" && !Options::parse(run.args, "").has("dry_run") => {
            sql::describe(run, &Value::joined(statements.iter().chain([run.input]), " ").text, Store::Server);
        }
        [verb, ..] if verb.text == "rm" => wipes(run, Store::Server, "drop tables"),
        operands => {
            run.unknown_unless(operands.first().is_some_and(|verb| Names("ls show head").has(&verb.text)))
        }
    }),
];

fn wipes(run: &mut Run, store: Store, what: &str) {
    run.effects.push(Effect::Data { what: what.into(), extent: Extent::Whole, store });
}

fn client(run: &mut Run, client: &Client, valued: &str, inline: &str, from_file: &str) {
    let options = Options::parse(run.args, valued);
    run.unknown_unless(!options.has("o output L log-file tee pager init-command"));
    let mut statements: Vec<String> = options.values(inline).map(|sql| run.text(sql)).collect();
    for file in options.values(from_file) {
        let contents = run.read(file);
        statements.push(run.text(&contents));
    }
    statements.push(run.text(run.input));
    let operand = options.operands.first().filter(|_| !options.has(client.database));
    sql::describe(run, &statements.join("\n;\n"), client.store(run, &options, operand));
}

fn sqlite(run: &mut Run) {
    let options = Options::parse(run.args, "- cmd init separator newline nullvalue c s");
    run.unknown_unless(!options.has("init A* append zip"));
    let statements = options.values("cmd c s").chain(options.from(1)).chain([run.input]);
    let statements: Vec<String> = statements.map(|sql| run.text(sql)).collect();
    let path = options.operands.first().map(|path| {
        path.with_text(path.text.trim_start_matches("file:").split('?').next().unwrap_or_default())
    });
    match path.filter(|path| path.text != ":memory:" && !options.has("readonly")) {
        Some(path) => sql::describe(run, &statements.join("\n;\n"), Store::File(run.target(&path))),
        None => {
            sql::describe(run, &statements.join("\n;\n"), Store::File(run.target(&"/tmp/in-memory".into())))
        }
    }
}

pub fn d1(run: &mut Run, options: &Options) {
    let store =
        if options.has("remote") { Store::Server } else { Store::Local { database: options.word(2).into() } };
    let file = run.read_all(&Vec::from_iter(options.value("file").cloned()));
    let statements = options.value("command").map_or_else(|| run.text(&file), |sql| sql.text.clone());
    run.unknown();
    sql::describe(run, &statements, store);
}

fn redis(run: &mut Run) {
    const READS: Names = Names(
        "get mget keys scan info ping ttl pttl type exists dbsize strlen hget hgetall hkeys hlen hmget hscan \
        lrange llen smembers scard sismember zrange zcard zscore xlen xrange xinfo select",
    );
    let options = Options::leading(run.args, "h p s a n u r i user pass pattern cacert cert key sni", 0);
    run.unknown_unless(!options.has("eval rdb pipe cluster functions-rdb"));
    let given = Value::joined(&options.operands, " ");
    let commands = run.text(if options.operands.is_empty() { run.input } else { &given }).to_lowercase();
    // Its operands are a command, and its databases have numbers rather than names.
    let store = REDIS.store(run, &Options { flags: options.flags.clone(), ..Options::default() }, None);
    for command in commands.lines().filter(|line| !line.trim().is_empty()) {
        let verb = command.split_whitespace().next().unwrap_or_default();
        if Names("flushall flushdb").has(verb) || (verb == "eval" && command.contains("flush")) {
            wipes(run, store.clone(), "delete every key");
        } else if Names("del unlink").has(verb) && !given.is_known() {
            run.effects.push(Effect::Data {
                what: "delete keys in bulk".into(),
                extent: Extent::Column,
                store: store.clone(),
            });
        } else {
            run.unknown_unless(READS.has(verb));
        }
    }
}

fn mongo(run: &mut Run) {
    let mut options =
        Options::parse(run.args, "u p f eval host port username password file authenticationDatabase");
    let mut code = Value::joined(options.values("eval").chain([run.input]), ";");
    for file in options
        .values("f file")
        .chain(options.operands.iter().filter(|operand| operand.text.ends_with(".js")))
    {
        let contents = run.read(file);
        code.text.push_str(&run.text(&contents));
    }
    options.operands.retain(|operand| !operand.text.ends_with(".js"));
    for address in &mut options.operands {
        if address.text.contains(['/', ':', '.']) && !address.text.contains("://") {
            address.text.insert_str(0, "mongodb://");
        }
    }
    super::inline::read_mongo(run, &code.text, MONGO.store(run, &options, options.operands.first()));
}
