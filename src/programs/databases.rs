//! Database clients: where their statements come from, and what they destroy without any.

use super::connection::{self, Client, HOST, MONGO, MONGO_CONFIG, MYSQL, OTHER, POSTGRES, REDIS};
use super::options::{Means, Opt, Options, optional, switch, valued};
use super::table::Condition::{With, Without};
use super::table::Does::{Reads, Then, Wraps};
use super::table::{Program, gnu, go, on, program};
use super::{Run, production, sql};
use crate::plumbing::Names;
use crate::vocabulary::{Database, Extent, Value};

pub const COMMAND: Opt = valued("-c --command");
pub const SCRIPT: Opt = valued("-f --file");
pub const D1_REMOTE: Opt = switch("--remote");
const EXECUTE: Opt = valued("-e --execute --init-command");
const QUERY: Opt = valued("-q -Q --query");
const INPUT: Opt = valued("-i --input-file --queries-file");
const SQLCMD: Client = Client { host: valued("-S --server"), ..OTHER };
const LOGIN: Opt = valued("-p -U --port --username");
const CREATE: Opt = switch("-C --create");
const EVAL: Opt = valued("--eval");
const FIRST: Opt = valued("-cmd -c -s");
const READ_ONLY: Opt = switch("-readonly");
const MYSQL_OPTIONS: &[Opt] = &[
    MYSQL.host,
    MYSQL.database,
    EXECUTE,
    connection::LOGIN_PATH,
    connection::ONLY_FILE,
    connection::EXTRA_FILE,
    connection::NO_FILES,
    connection::GROUP_SUFFIX,
    optional("-p --password"),
    connection::SOCKET,
    valued("-u -P --user --port --protocol --default-character-set"),
    switch("-A -B -E -f -H -N -r -s -t -v -X --batch --force --raw --silent --skip-* --table --vertical"),
    optional("--tee --pager").means(Means::Change),
];
const DROPPED: &str = "unknown; drop the table t";

pub const PROGRAMS: &[Program] = &[
    gnu("psql", "--comm 'drop table t'", DROPPED)
        .takes(&[
            HOST,
            POSTGRES.database,
            COMMAND,
            SCRIPT,
            LOGIN,
            valued("-v -F -P -R -T --set --variable --pset"),
            switch("-a -A -b -e -E -l -q -t -w -W -x -X -H -n -z --csv --quiet --tuples-only --single-transaction"),
            valued("-o -L --output --log-file").means(Means::Output),
        ])
        .does(Then(|run, options| client(run, options, &POSTGRES, COMMAND, Some(SCRIPT)))),
    program("pgcli usql", "-c 'drop table t'", DROPPED)
        .takes(&[HOST, OTHER.database, COMMAND, SCRIPT, LOGIN, valued("-o --out").means(Means::Output)])
        .does(Then(|run, options| client(run, options, &OTHER, COMMAND, Some(SCRIPT)))),
    program("cockroach cqlsh trino", "--execute 'drop table t'", DROPPED)
        .takes(&[HOST, OTHER.database, EXECUTE, SCRIPT])
        .does(Then(|run, options| {
            run.unknown_unless(run.name != "cockroach" || options.word(0) == "sql");
            client(run, options, &OTHER, EXECUTE, Some(SCRIPT));
        })),
    gnu("mysql mariadb", "-px -Ne 'drop table t'", DROPPED)
        .takes(MYSQL_OPTIONS)
        .does(Then(|run, options| client(run, options, &MYSQL, EXECUTE, None))),
    program("mycli", "-e 'drop table t'", DROPPED).takes(MYSQL_OPTIONS).does(Then(|run, options| {
        client(run, options, &Client { configured: OTHER.configured, ..MYSQL }, EXECUTE, None);
    })),
    program("clickhouse-client clickhouse", "-q 'drop table t'", DROPPED)
        .takes(&[HOST, OTHER.database, QUERY, INPUT])
        .does(Then(|run, options| client(run, options, &OTHER, QUERY, Some(INPUT)))),
    program("snowsql", "-c a -q 'drop table t'", DROPPED)
        .takes(&[QUERY, SCRIPT, valued("-c"), valued("-o --option").means(Means::Change)])
        .does(Then(|run, options| client(run, options, &OTHER, QUERY, Some(SCRIPT)))),
    program("sqlcmd", "-e -Q 'drop table t'", DROPPED)
        .takes(&[SQLCMD.host, OTHER.database, QUERY, INPUT, valued("-o").means(Means::Output)])
        .does(Then(|run, options| client(run, options, &SQLCMD, QUERY, Some(INPUT)))),
    go("sqlite3 sqlite duckdb litecli", "-json a 'drop table t'", DROPPED)
        .takes(&[
            FIRST,
            READ_ONLY,
            valued("-separator -newline -nullvalue"),
            switch("-bail -batch -box -column -csv -header -noheader -json -line -list -markdown -table"),
            switch("-ascii -echo -html -nofollow -quote -safe -stats -tabs"),
            valued("-init -f").means(Means::Change),
            switch("-A* -append -zip").means(Means::Change),
        ])
        .does(Then(sqlite)),
    gnu("dropdb", "-U a b", "drop a database")
        .takes(&[HOST, POSTGRES.database, LOGIN, switch("-e -f -i -w -W --force --if-exists")])
        .does(Then(|run, it| wipes(run, POSTGRES.database(run, it, it.operands.first()), "drop a database"))),
    gnu("mysqladmin mariadb-admin", "-P 1 drop a", "unknown; drop a database").takes(MYSQL_OPTIONS).does(
        Then(|run, options| {
            run.unknown();
            for pair in options.operands.windows(2).filter(|pair| pair[0].text == "drop") {
                wipes(run, MYSQL.database(run, options, Some(&pair[1])), "drop a database");
            }
        }),
    ),
    gnu("pg_restore", "--cle -d a b", "drop what a database holds")
        .takes(&[HOST, POSTGRES.database, LOGIN, CREATE, switch("-O -v -x"), valued("-F -j -n -t")])
        .rows(&[on("", Then(pg_restore)).when(&[With(switch("-c --clean"))])]),
    gnu("pg_dump pg_dumpall", "-f a b", "write a; unknown").takes(&[SCRIPT.means(Means::Output)]),
    gnu("mysqldump mariadb-dump", "-r a b", "write a; unknown")
        .takes(&[valued("-r --result-file").means(Means::Output)]),
    program("mongorestore", "--drop a", "drop what a database holds")
        .takes(&[HOST, MONGO.database, MONGO_CONFIG])
        .rows(&[on("", Then(mongorestore)).when(&[With(switch("--drop")), Without(switch("--dryRun"))])]),
    program("redis-cli valkey-cli keydb-cli", "-n 1 flushdb", "delete every key")
        .takes(&[
            HOST,
            REDIS.database,
            valued("-p -s -a -n -r -i --user --pass --pattern --cacert --cert --key --sni"),
            switch("-c -e -x --tls --insecure --raw --csv --json --scan"),
            switch("--eval --pipe --cluster --lru-test").means(Means::Change),
            valued("--rdb --functions-rdb").means(Means::Output),
        ])
        .does(Wraps(redis)),
    program("mongosh mongo", "a --eval 'db.dropDatabase()'", "drop a database")
        .takes(&[
            HOST,
            EVAL,
            SCRIPT,
            valued("-u -p --port --username --password --authenticationDatabase"),
            switch("--quiet"),
        ])
        .does(Then(mongo)),
    go("bq", "--project_id a rm b", "drop tables")
        .takes(&[
            valued("-project_id -location -format"),
            switch("-nouse_legacy_sql -use_legacy_sql -headless"),
        ])
        .rows(&[
            on(
                "query",
                Then(|run, options| {
                    let text = statements(run, [&Value::joined(&options.operands, " ")], []);
                    sql::describe_hosted(run, &text);
                }),
            ).when(&[Without(switch("-dry_run"))]),
            on("rm", Then(|run, _| wipes(run, Database::Server, "drop tables"))).when(&[Without(switch("-help"))]),
            on("load", Then(|run, _| wipes(run, Database::Server, "replace a table"))).when(&[With(switch("-replace"))]),
            on("ls|show|head|help", Reads),
        ]),
];

fn wipes(run: &mut Run, database: Database, what: &str) {
    run.destroys_data(what, Extent::Whole, database);
}

/// The statements that a client is given as arguments, in files and on its input.
pub fn statements<'a>(
    run: &mut Run,
    given: impl IntoIterator<Item = &'a Value>,
    files: impl IntoIterator<Item = &'a Value>,
) -> String {
    let mut all: Vec<Value> = given.into_iter().cloned().collect();
    all.extend(files.into_iter().map(|file| run.read(file)));
    all.iter().chain([run.input]).map(|sql| run.text(sql)).collect::<Vec<_>>().join("\n;\n")
}

/// Describes a SQL client that takes statements by the option `inline`, from a file by `from_file`, or on its
/// input.
fn client(run: &mut Run, options: &Options, client: &Client, inline: Opt, from_file: Option<Opt>) {
    let text = statements(
        run,
        options.values(inline),
        from_file.into_iter().flat_map(|option| options.values(option)),
    );
    let operand = options.operands.first().filter(|_| !options.has(client.database));
    sql::describe(run, &text, client.database(run, options, operand));
}

fn pg_restore(run: &mut Run, options: &Options) {
    if !options.has(POSTGRES.database) {
        return run.unknown();
    }
    let database = POSTGRES.database(run, options, None);
    // With `--create`, the archive names the database.
    wipes(
        run,
        if options.has(CREATE) { database.sibling(None) } else { database },
        "drop what a database holds",
    );
}

fn mongorestore(run: &mut Run, options: &Options) {
    wipes(run, MONGO.database(run, options, None), "drop what a database holds");
}

fn sqlite(run: &mut Run, options: &Options) {
    let text = statements(run, options.values(FIRST).chain(options.operands_from(1)), []);
    let address = options.word(0).trim_start_matches("file:");
    let (path, settings) = address.split_once('?').unwrap_or((address, ""));
    let lasts = !matches!(path, "" | ":memory:") && !options.has(READ_ONLY) && !settings.contains("mode=ro");
    let file = options.operands.first().filter(|_| lasts).map(|operand| run.target(&operand.with_text(path)));
    sql::describe(run, &text, file.map_or(Database::Transient, Database::File));
}

pub fn d1(run: &mut Run, options: &Options) {
    let text = statements(run, options.values(COMMAND), options.values(SCRIPT));
    run.unknown();
    if options.has(D1_REMOTE) {
        sql::describe_hosted(run, &text);
    } else {
        // The local stand-in has the name of the real database, which says nothing of its data.
        let name = Some(options.word(0)).filter(|name| production::named(name).is_none());
        sql::describe(run, &text, Database::Local { name: name.map(Into::into) });
    }
}

fn redis(run: &mut Run, options: &Options) {
    const READS: Names = Names(
        "get mget keys scan info ping ttl pttl type exists dbsize strlen hget hgetall hkeys hlen hmget hscan \
        lrange llen smembers scard sismember zrange zcard zscore xlen xrange xinfo select",
    );
    const CHANGES: Names = Names(
        "del unlink getdel getset set mset setex rename *expire *expireat hdel hset hmset lpop rpop lrem lset ltrim \
        spop srem zpop* zrem* xdel xtrim",
    );
    let given = Value::joined(&options.operands, " ");
    let commands = run.text(if options.operands.is_empty() { run.input } else { &given }).to_lowercase();
    // The operands of redis-cli are a command, and never name a database.
    let mut connection = options.clone();
    connection.operands.clear();
    let database = REDIS.database(run, &connection, None);
    for command in commands.lines().filter(|line| !line.trim().is_empty()) {
        let verb = command.split_whitespace().next().unwrap_or_default();
        if Names("flushall flushdb").has(verb) || (verb == "eval" && command.contains("flush")) {
            wipes(run, database.clone(), "delete every key");
        } else if Names("del unlink").has(verb) && !given.is_known() {
            run.destroys_data("delete keys in bulk", Extent::Column, database.clone());
        } else if CHANGES.has(verb) {
            run.changes_rows("change or delete keys", database.clone());
        } else {
            run.unknown_unless(READS.has(verb));
        }
    }
}

fn mongo(run: &mut Run, options: &Options) {
    let mut options = options.clone();
    let mut code = Value::joined(options.values(EVAL).chain([run.input]), ";");
    for file in
        options.values(SCRIPT).chain(options.operands.iter().filter(|operand| operand.text.ends_with(".js")))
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
    super::inline::read_mongo(run, &code.text, MONGO.database(run, &options, options.operands.first()));
}
