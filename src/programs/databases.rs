//! Database clients: which server each talks to, and where its statements come from.

use super::http::{host, is_local};
use super::{Options, Program, Run, program, sql};
use crate::effect::{Effect, Extent, Store};
use crate::pattern::listed;
use crate::target::Place;
use crate::value::Value;

const POSTGRES: &str = "c d f h p U v o F P L command dbname file host port username variable set output";

pub const PROGRAMS: &[Program] = &[
    program("psql pgcli cockroach", |run| client(run, POSTGRES, "c command e execute", "f file")),
    program("mysql mariadb mycli", |run| {
        client(run, "e h u P D S p? execute host user port database", "e execute", "")
    }),
    program("clickhouse-client clickhouse cqlsh snowsql sqlcmd trino usql", |run| {
        client(
            run,
            "q Q e c f i h S U P d query execute command file host",
            "q Q e c query execute command",
            "f i file",
        );
    }),
    program("sqlite3 sqlite duckdb litecli", sqlite),
    program("dropdb", |run| wipes(run, &Options::parse(run.args, POSTGRES), "drop a database")),
    program("pg_restore mongorestore mysqladmin", |run| {
        let options = Options::parse(run.args, "h d U u p? host dbname uri");
        let drops = (options.has("c clean") && options.has("d dbname"))
            || options.has("drop")
            || options.word(0) == "drop";
        if drops && !options.has("dryRun") {
            wipes(run, &options, "drop what a database holds")
        } else {
            run.unknown()
        }
    }),
    program("redis-cli valkey-cli keydb-cli", redis),
    program("mongosh mongo", mongo),
    program("bq", |run| match Options::parse(run.args, "").operands.as_slice() {
        [verb, statements @ ..] if verb.text == "query" && !Options::parse(run.args, "").has("dry_run") => {
            sql::describe(run, &Value::joined(statements.iter().chain([run.input]), " ").text, Store::Server);
        }
        [verb, ..] if verb.text == "rm" => wipes(run, &Options::default(), "drop tables"),
        operands => {
            run.unknown_unless(operands.first().is_some_and(|verb| listed("ls show head", &verb.text)))
        }
    }),
];

/// A server counts as local only if the command says so, or runs in a container on this machine.
fn server(run: &Run, options: &Options) -> Store {
    let words = options.operands.iter().chain(options.values("d dbname u uri url"));
    let in_words = words.filter_map(|word| match word.text.split_once("host=") {
        Some((_, rest)) => rest.split([' ', '&']).next(),
        None if word.text.contains("://") => Some(host(&word.text)),
        None => (!word.is_known()).then_some(word.text.as_str()),
    });
    let from_variable = ["PGHOST", "MYSQL_HOST"].into_iter().find_map(|name| run.world.variable(name));
    let named: Vec<&str> =
        options.values("h host S").chain(&from_variable).map(|it| it.text.as_str()).chain(in_words).collect();
    let all_local = named.iter().all(|host| host.is_empty() || host.starts_with('/') || is_local(host));
    match run.world.place() {
        Place::Here if all_local && !named.is_empty() => Store::Local,
        Place::Container | Place::Throwaway(_) if all_local => Store::Local,
        _ => Store::Server,
    }
}

fn wipes(run: &mut Run, options: &Options, what: &str) {
    run.effects.push(Effect::Data { what: what.into(), extent: Extent::Whole, store: server(run, options) });
}

fn client(run: &mut Run, valued: &str, inline: &str, from_file: &str) {
    let options = Options::parse(run.args, valued);
    run.unknown_unless(!options.has("o output L log-file tee pager init-command"));
    let mut statements: Vec<String> = options.values(inline).map(|sql| run.text(sql)).collect();
    for file in options.values(from_file) {
        let contents = run.read(file);
        statements.push(run.text(&contents));
    }
    statements.push(run.text(run.input));
    sql::describe(run, &statements.join("\n;\n"), server(run, &options));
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
    let store = if options.has("remote") { Store::Server } else { Store::Local };
    let file = run.read_all(&Vec::from_iter(options.value("file").cloned()));
    let statements = options.value("command").map_or_else(|| run.text(&file), |sql| sql.text.clone());
    run.unknown();
    sql::describe(run, &statements, store);
}

fn redis(run: &mut Run) {
    const READS: &str = "get mget keys scan info ping ttl pttl type exists dbsize strlen hget hgetall hkeys hlen hmget hscan \
        lrange llen smembers scard sismember zrange zcard zscore xlen xrange xinfo select";
    let options = Options::leading(run.args, "h p a n u r i user pass pattern", 0);
    run.unknown_unless(!options.has("eval rdb pipe cluster functions-rdb"));
    let given = Value::joined(&options.operands, " ");
    let commands = run.text(if options.operands.is_empty() { run.input } else { &given }).to_lowercase();
    for command in commands.lines().filter(|line| !line.trim().is_empty()) {
        let verb = command.split_whitespace().next().unwrap_or_default();
        if listed("flushall flushdb", verb) || (verb == "eval" && command.contains("flush")) {
            wipes(run, &options, "delete every key");
        } else if listed("del unlink", verb) && !given.is_known() {
            run.effects.push(Effect::Data {
                what: "delete keys in bulk".into(),
                extent: Extent::Column,
                store: server(run, &options),
            });
        } else {
            run.unknown_unless(listed(READS, verb));
        }
    }
}

fn mongo(run: &mut Run) {
    let options = Options::parse(run.args, "u p f eval host port username password file");
    let mut code = Value::joined(options.values("eval").chain([run.input]), ";");
    for file in options
        .values("f file")
        .chain(options.operands.iter().filter(|operand| operand.text.ends_with(".js")))
    {
        let contents = run.read(file);
        code.text.push_str(&run.text(&contents));
    }
    super::inline::read_mongo(run, &code.text, &server(run, &options));
}
