//! Tools of MCP servers, of which only the name and the arguments are known.

use serde_json::Value as Json;

use super::{Language, Run, sql};
use crate::plumbing::Names;
use crate::vocabulary::{Change, Effect, Extent, HOLE, Hazard, Store, Value};

/// The words in a tool's name that say that it reads, changes or destroys something.
const FETCHES: &str = "get list read search fetch find query describe show view lookup resolve retrieve inspect count check status \
    info diff log logs docs documentation grep glob tree outline overview explain snapshot whoami thinking sequentialthinking ask";
const CHANGES: &str = "create update write edit set add put post send insert apply run execute exec start stop restart deploy move rename \
    replace upload publish push merge commit save install close cancel approve assign click type submit patch modify mark toggle \
    enable disable reset checkout fork import sync generate trigger invoke evaluate download archive restore";
const DESTROYS: &str = "delete destroy drop purge terminate truncate wipe remove flush erase";
/// Removing one of these loses little, as with `delete_comment`.
const MINOR_THINGS: &str = "comment label labels reaction reviewer assignee tab cookie cookies breakpoint todo draft cache observations \
    relations watcher tag highlight lines symbol drag";
/// These servers hand their code to a shell or an interpreter on this machine. In any other server, an argument
/// called `command` may mean anything.
const RUNNERS: Names = Names("*context-mode* *lean-ctx* *desktop-commander*");
/// With any other argument, such as `env`, more may happen than the code shows.
const RUNNER_ARGUMENTS: Names =
    Names("command commands code language path cwd intent queries timeout timeout_ms");

pub fn describe_service(run: &mut Run, name: &str, input: &Json) {
    let words = words(name);
    let has = |wanted: &str| words.iter().any(|word| Names(wanted).has(word));
    let runs = has("run execute exec shell bash terminal process");
    if runs && RUNNERS.has(name) {
        return runs_code(run, input);
    }
    let strings = |keys| strings(input, keys, 4);
    let is_database = has("sql query migration statement statements postgres mysql sqlite db database")
        && !has("search docs");
    let statements =
        strings(if is_database { "sql query statement statements sqlStatements sql_query" } else { "sql" });
    let is_sql = |text: &Value| text.text.split_whitespace().nth(1).is_some();
    if statements.iter().any(is_sql) && (has("sql") || !has("docs graphql web")) {
        return sql::describe(run, &Value::joined(&statements, "\n;\n").text, Store::Server);
    }
    let paths = strings("path paths file_path filePath relative_path");
    let on_this_disk = has("file files directory") && strings("owner repo bucket project_id").is_empty();
    if runs {
        strings("command cmd").into_iter().for_each(|command| _ = run.runs_shell(command));
    }
    if has(DESTROYS) && !has(MINOR_THINGS) && input["dry_run"] != true && input["dryRun"] != true {
        if on_this_disk && !paths.is_empty() {
            paths.iter().for_each(|path| run.delete(path, true));
        } else if has("drop truncate flush") && has("table database collection schema db all") {
            run.effects.push(Effect::Data {
                what: "drop or empty a table".into(),
                extent: Extent::Whole,
                store: Store::Server,
            });
        } else {
            run.hazard(Hazard::DestroyResource, "delete something that a service holds");
        }
    } else if has("reset") && has("branch database db") {
        run.hazard(Hazard::ResetDatabase, "reset a database");
    } else if has("merge") && has("pull pr request") && !has(FETCHES) && !has("create update") {
        run.hazard(Hazard::Merge, "merge a pull request");
    } else if has("push") && has("files git") {
        run.hazard(Hazard::Push, "send commits to a remote");
    } else if on_this_disk && has("write create") {
        let contents = strings("content contents text").pop().unwrap_or_else(Value::unknown);
        paths.iter().for_each(|path| {
            run.write(
                path,
                if has("directory") { Change::MakeFolder } else { Change::Replace(contents.clone()) },
            )
        });
    } else if on_this_disk && has("edit") {
        paths.iter().for_each(|path| run.edit(path));
    } else if on_this_disk && has("read") {
        paths.iter().for_each(|path| run.show_file(path));
    }
    // In `get_workflow_run`, only the first verb counts, and `run` is a noun.
    let verb = words
        .iter()
        .skip(1)
        .find(|word| [FETCHES, CHANGES, DESTROYS].iter().any(|verbs| Names(verbs).has(word)));
    let starts_with_reading_verb =
        verb.is_some_and(|verb| Names("get list read search fetch describe").has(verb)) && !has("and or");
    let method_reads = strings("method")
        .iter()
        .all(|method| method.text.to_lowercase().starts_with("get") || method.text.starts_with("list"));
    run.unknown_unless(
        method_reads
            && !input.to_string().contains("mutation")
            && (starts_with_reading_verb || (has(FETCHES) && !has(CHANGES) && !has(DESTROYS))),
    );
}

fn runs_code(run: &mut Run, input: &Json) {
    let strings = |keys| strings(input, keys, 4);
    let language = input["language"].as_str().and_then(Language::named);
    let commands = strings("command cmd").into_iter().map(|command| (Some(Language::Shell), command));
    for (language, code) in commands.chain(strings("code").into_iter().map(|code| (language, code))) {
        match language {
            Some(language) => run.interprets(language, code, &[]).folder = strings("cwd").pop(),
            None => run.unknown(),
        }
    }
    strings("path").iter().for_each(|path| run.show_file(path));
    let mut keys = input.as_object().into_iter().flat_map(|arguments| arguments.keys());
    run.unknown_unless(!run.nested.is_empty() && keys.all(|key| RUNNER_ARGUMENTS.has(key)));
}

/// The texts under these keys, down to a depth at which servers still put their arguments.
fn strings(input: &Json, keys: &str, depth: usize) -> Vec<Value> {
    let fields = input.as_object().filter(|_| depth > 0).into_iter().flatten();
    let items = fields.flat_map(|(key, value)| {
        value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
            .iter()
            .map(move |item| (key, item))
    });
    let texts = items.flat_map(|(key, item)| match item.as_str() {
        Some(text) if Names(keys).has(key) => vec![text.replace(HOLE, "").into()],
        _ => strings(item, keys, depth - 1),
    });
    texts.collect()
}

/// The lower-case words of `snake_case`, `kebab-case` and `camelCase`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for next in name.chars() {
        if next.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if next.is_alphanumeric() { next } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
