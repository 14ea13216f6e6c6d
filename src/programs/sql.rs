//! What SQL would destroy. Strings and comments are data.

use super::{Run, production};
use crate::plumbing::Names;
use crate::vocabulary::{Database, Extent, HOLE};

const READS: Names =
    Names("select with show explain describe desc table values use begin start commit rollback end");
const WRITES: Names =
    Names("insert update delete merge into create drop alter truncate grant revoke call copy lock");
const WRITING_FUNCTIONS: Names = Names(
    "setval nextval set_config pg_terminate_backend pg_cancel_backend pg_reload_conf pg_drop_* \
    pg_create_* pg_stat_reset* lo_* dblink* writefile edit load_extension",
);
const READING_PRAGMAS: Names =
    Names("table_* index_* foreign_key_* database_list integrity_check quick_check compile_options");
const READING_COMMANDS: Names = Names(
    ".tables .schema .fullschema .indexes .indices .databases .dbinfo .dump .mode .header* .width .timer \
    .eqp .quit .exit .show \\d* \\l* \\x \\z \\q \\c \\connect \\conninfo \\timing \\pset \\t \\a \\echo \\sf \\sv",
);

pub fn describe(run: &mut Run, sql: &str, database: Database) {
    describe_within(run, sql, &mut { database }, 3);
}

/// The same for a hosted service's own client, where any argument may name the database.
pub fn describe_hosted(run: &mut Run, sql: &str) {
    describe(run, sql, Database::Server.or_production(production::named_by_arguments(run, run.args)));
}

/// Another database of the same server.
fn sibling(database: &Database, name: Option<&str>) -> Database {
    let name = name.map(|name| name.trim_matches(['"', ';']));
    database.sibling(name).or_production(name.and_then(production::named))
}

fn describe_within(run: &mut Run, sql: &str, database: &mut Database, include_levels: usize) {
    let is_mysql = Names("mysql mariadb mycli").has(run.name);
    let statements = statements(sql, is_mysql);
    let verbs = || statements.iter().filter_map(|statement| statement.first());
    let is_rolled_back = verbs().next().is_some_and(|verb| Names("begin start").has(verb))
        && verbs().next_back().is_some_and(|verb| verb == "rollback")
        && !verbs().any(|verb| Names("commit end").has(verb));
    let mut created = Vec::new();
    for statement in &statements {
        let words: Vec<&str> = statement.iter().map(String::as_str).collect();
        match words.as_slice() {
            [".shell" | ".system" | "\\!" | "system", code] => _ = run.runs_shell((*code).into()),
            [".read" | "\\i" | "\\ir" | "\\." | "source", file] if include_levels > 0 => {
                let contents = run.read(&file.trim_matches(['\'', '"', ';']).into());
                describe_within(run, &run.text(&contents), database, include_levels - 1);
            }
            ["use" | "\\u" | "\\c" | "\\connect" | "\\r", name] if !name.contains([' ', '=', ':']) => {
                *database = sibling(database, Some(name));
            }
            ["\\c" | "\\connect" | "\\r" | "connect", ..] if matches!(database, Database::Local { .. }) => {
                *database = Database::Server
            }
            ["attach", .., file, "as", _] if *database == Database::Transient && *file != "':memory:'" => {
                *database = Database::File(run.target(&file.trim_matches(['\'', '"']).into()));
            }
            ["create", ..] if !words.contains(&"if") && words.iter().take(3).any(|word| *word == "table") => {
                created.extend(words.iter().skip_while(|word| **word != "table").nth(1).copied());
            }
            _ => {}
        }
        run.unknown_unless(only_reads(&words));
        let is_undone = is_rolled_back
            && !words
                .first()
                .is_some_and(|verb| Names("drop truncate alter").has(verb) && run.name != "psql");
        if is_undone {
            continue;
        }
        if let Some((what, extent, table)) = destroys(&words) {
            if !created.contains(&table) {
                let database = database_of_statement(database, &words, table, is_mysql);
                run.destroys_data(format!("{what} {table}"), extent, database);
            }
        } else if let Some(table) = changed_table(&words).filter(|table| !created.contains(table)) {
            let database = database_of_statement(database, &words, table, is_mysql);
            run.changes_rows(format!("change rows of {table}"), database);
        }
    }
}

/// The database that a statement acts on. That is the `current` one, unless the statement names another, as
/// `DROP DATABASE shop` does.
fn database_of_statement(current: &Database, words: &[&str], object: &str, is_mysql: bool) -> Database {
    let is_qualified = words.iter().any(|word| word.contains('.') && !word.starts_with('\''));
    let names_several = words.contains(&",");
    let name = match words {
        ["drop", "database" | "keyspace", ..] => Some(object).filter(|_| !names_several),
        ["drop", "schema", ..] if is_mysql => Some(object),
        // To PostgreSQL, what stands before a dot is a schema of the same database.
        _ if !is_qualified || !is_mysql => return current.clone(),
        _ if names_several || words.contains(&"join") => None,
        _ => object.split_once('.').map(|(database, _)| database),
    };
    sibling(current, name)
}

fn only_reads(words: &[&str]) -> bool {
    match words {
        ["pragma", name, rest @ ..] => {
            READING_PRAGMAS.has(name)
                || (rest.is_empty() && !Names("optimize wal_checkpoint *vacuum").has(name))
        }
        [command, rest @ ..] if command.starts_with(['.', '\\']) => {
            READING_COMMANDS.has(command) && !rest.iter().any(|it| it.contains(['`', '\\', '|']))
        }
        [verb, rest @ ..] => {
            READS.has(verb)
                && (*verb == "show"
                    || !rest.iter().any(|word| WRITES.has(word) || WRITING_FUNCTIONS.has(word)))
        }
        [] => true,
    }
}

/// The table that follows a statement's verb.
fn name<'a>(words: &[&'a str]) -> &'a str {
    const BEFORE_NAME: Names = Names("if exists only table from into or replace ignore low_priority");
    words.iter().copied().find(|word| !BEFORE_NAME.has(word)).unwrap_or_default()
}

/// Where the verb that counts stands. In `WITH old AS (…) DELETE …`, that is not at the start.
fn start_of_verb(words: &[&str]) -> Option<usize> {
    match *words.first()? {
        "explain" if !words.iter().take(4).any(|word| *word == "analyze") => None,
        "with" | "explain" | "do" | "begin" | "if" => {
            // `SELECT … FOR UPDATE` only locks rows.
            let is_verb =
                |at: &usize| Names("delete update drop truncate").has(words[*at]) && words[at - 1] != "for";
            (1..words.len()).find(is_verb)
        }
        _ => Some(0),
    }
}

/// The table in which a statement gives some rows new values. A plain `INSERT` changes no row that is there.
fn changed_table<'a>(words: &[&'a str]) -> Option<&'a str> {
    match &words[start_of_verb(words)?..] {
        ["update", rest @ ..] if rest.contains(&"set") => Some(name(rest)),
        // ClickHouse changes rows with `ALTER TABLE`.
        ["alter", "table", table, "update" | "delete", ..] => Some(table),
        ["merge" | "replace" | "upsert", rest @ ..] => Some(name(rest)),
        ["insert", rest @ ..] if rest.contains(&"update") || rest.starts_with(&["or", "replace"]) => {
            Some(name(rest))
        }
        _ => None,
    }
}

/// What a statement would do, how much of it, and to which table.
fn destroys<'a>(words: &[&'a str]) -> Option<(&'static str, Extent, &'a str)> {
    let start = start_of_verb(words)?;
    let condition =
        words.iter().skip(start).position(|word| *word == "where").map(|at| &words[start + at + 1..]);
    let takes_every_row = match condition {
        None => !words.contains(&"limit"),
        Some(condition) => {
            matches!(condition, ["true" | "1"] | [_, ">", "0"] | [.., "or", "true"])
                || matches!(condition, [a, "=", b] | [.., "or", a, "=", b] if a == b && !a.contains(HOLE))
        }
    };
    Some(match &words[start..] {
        ["drop", "table", rest @ ..] => ("drop the table", Extent::Whole, name(rest)),
        ["drop", "database" | "schema" | "keyspace" | "owned" | "tablespace", rest @ ..] => {
            ("drop all of", Extent::Whole, name(rest))
        }
        ["truncate", rest @ ..] => ("empty the table", Extent::Whole, name(rest)),
        ["delete", rest @ ..] if takes_every_row => ("delete every row of", Extent::Whole, name(rest)),
        ["delete", rest @ ..] => ("delete rows of", Extent::Rows, name(rest)),
        ["update", rest @ ..] if takes_every_row && rest.contains(&"set") => {
            ("overwrite every row of", Extent::Column, name(rest))
        }
        ["alter", "table", rest @ ..]
            if rest.windows(2).any(|pair| {
                pair[0] == "drop"
                    && !Names("constraint index key default not foreign primary check identity expression")
                        .has(pair[1])
            }) =>
        {
            ("drop a column of", Extent::Column, name(rest))
        }
        _ => return None,
    })
}

/// Each statement as its lower-case words and signs, and its strings in their quotes. A client's own command,
/// such as `.read x` or `\i x`, is its name and the rest of its line.
fn statements(sql: &str, backslash_escapes: bool) -> Vec<Vec<String>> {
    let is_word = |next: char| next.is_alphanumeric() || next == '_' || next == HOLE;
    let mut all = Vec::new();
    let mut current = Vec::<String>::new();
    let mut rest = sql.trim_start();
    while let Some(next) = rest.chars().next() {
        let after = &rest[next.len_utf8()..];
        let past = |text: &'_ str, end: &str| text.find(end).map_or(text.len(), |at| at + end.len());
        let tag = after
            .find(|next| !is_word(next))
            .filter(|&at| next == '$' && after[at..].starts_with('$'))
            .map(|at| &rest[..at + 2]);
        let is_command = next == '\\'
            || (current.is_empty()
                && (next == '.' || rest.starts_with("source ") || rest.starts_with("system ")));
        let length = match (next, tag) {
            (';', _) => {
                all.push(std::mem::take(&mut current));
                1
            }
            _ if is_command && !rest.starts_with("\\G") => {
                let line = &rest[..past(rest, "\n")];
                let (name, argument) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
                all.extend([std::mem::take(&mut current), vec![name.into(), argument.trim().into()]]);
                line.len()
            }
            _ if rest.starts_with("--") || (next == '#' && backslash_escapes) => past(rest, "\n"),
            _ if rest.starts_with("/*") && !rest.starts_with("/*!") => past(rest, "*/"),
            // The body of a `DO` block runs at once, while a function's is only stored.
            (_, Some(tag))
                if current
                    .first()
                    .is_some_and(|verb| verb == "create" || verb == "select" || verb == "insert") =>
            {
                tag.len() + past(&rest[tag.len()..], tag)
            }
            ('\'' | '"' | '`', _) => {
                let mut escaped = false;
                let end = after.find(|it: char| {
                    let closes = it == next && !escaped;
                    escaped = backslash_escapes && it == '\\' && !escaped;
                    closes
                });
                let inside = &after[..end.unwrap_or(after.len())];
                current.push(if next == '\'' { format!("'{inside}'") } else { format!("\"{inside}\"") });
                rest.len().min(inside.len() + 2)
            }
            _ if is_word(next) => {
                let length = rest.find(|next| !is_word(next) && next != '.').unwrap_or(rest.len());
                current.push(rest[..length].to_lowercase());
                length
            }
            _ => {
                current.extend((!"()".contains(next)).then(|| next.to_string()));
                next.len_utf8()
            }
        };
        rest = rest[length..].trim_start();
    }
    all.push(current);
    all.retain(|statement| !statement.is_empty());
    all
}
