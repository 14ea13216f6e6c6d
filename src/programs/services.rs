//! Tools of MCP servers, of which only the name and the arguments are known.

use serde_json::Value as Json;

use super::{Language, Run, sql};
use crate::plumbing::{Names, json};
use crate::vocabulary::{Change, Database, Effect, Extent, HOLE, Hazard, Value};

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
/// What a tool writes into one of these is there for other people to read.
const FOR_PEOPLE: &str =
    "issue comment review pull pr message reply post gist page note ticket email mail discussion";
/// These servers hand their code to a shell or an interpreter on this machine. In any other server, an argument
/// called `command` may mean anything.
const RUNNERS: Names = Names("*context-mode* *lean-ctx* *desktop-commander*");
/// With any other argument, such as `env`, more may happen than the code shows.
const RUNNER_ARGUMENTS: Names =
    Names("command commands code language path cwd intent queries timeout timeout_ms");

/// The words of a tool's name: `deleteFile` has `delete` and `file`.
struct ToolName(Vec<String>);

impl ToolName {
    fn has_any(&self, wanted: &str) -> bool {
        self.0.iter().any(|word| Names(wanted).has(word))
    }
}

pub fn describe_service(run: &mut Run, full_name: &str, input: &Json) {
    let name = ToolName(words(full_name));
    let runs = name.has_any("run execute exec shell bash terminal process");
    if runs && RUNNERS.has(full_name) {
        return runs_code(run, input);
    }
    if let Some(sql) = sql_of(&name, input) {
        return sql::describe(run, &sql, Database::Server);
    }
    if runs {
        for command in arguments(input, "command cmd") {
            run.runs_shell(command);
        }
    }
    describe_by_name(run, &name, input);
    if !only_reads(&name, input) {
        run.unknown();
        if name.has_any(FOR_PEOPLE)
            || !arguments(input, "owner repo").is_empty() && !name.has_any("secret secrets")
        {
            run.publish(json::texts(input).join("\n").replace(HOLE, "").into());
        }
    }
}

/// The SQL that a tool is given, if it is a database's.
fn sql_of(name: &ToolName, input: &Json) -> Option<String> {
    let is_database = name
        .has_any("sql query migration statement statements postgres mysql sqlite db database")
        && !name.has_any("search docs");
    let keys = if is_database { "sql query statement statements sqlStatements sql_query" } else { "sql" };
    let statements = arguments(input, keys);
    let has_several_words = |text: &Value| text.text.split_whitespace().nth(1).is_some();
    let is_sql = statements.iter().any(has_several_words)
        && (name.has_any("sql") || !name.has_any("docs graphql web"));
    is_sql.then(|| Value::joined(&statements, "\n;\n").text)
}

fn describe_by_name(run: &mut Run, name: &ToolName, input: &Json) {
    let has = |wanted: &str| name.has_any(wanted);
    let paths = arguments(input, "path paths file_path filePath relative_path");
    let is_on_this_disk =
        has("file files directory") && arguments(input, "owner repo bucket project_id").is_empty();
    let is_dry_run = input["dry_run"] == true || input["dryRun"] == true;
    if has(DESTROYS) && !has(MINOR_THINGS) && !is_dry_run {
        if is_on_this_disk && !paths.is_empty() {
            paths.iter().for_each(|path| run.delete(path, true));
        } else if has("drop truncate flush") && has("table database collection schema db all") {
            let what = "drop or empty a table".into();
            run.effects.push(Effect::Data { what, extent: Extent::Whole, database: Database::Server });
        } else {
            run.hazard(Hazard::DestroyResource, "delete something that a service holds");
        }
    } else if has("reset") && has("branch database db") {
        run.hazard(Hazard::ResetDatabase, "reset a database");
    } else if has("merge") && has("pull pr request") && !has(FETCHES) && !has("create update") {
        run.hazard(Hazard::Merge, "merge a pull request");
    } else if has("push") && has("files git") {
        run.hazard(Hazard::Push, "send commits to a remote");
    } else if is_on_this_disk && has("write create") {
        let contents = arguments(input, "content contents text").pop().unwrap_or_else(Value::unknown);
        let change = if has("directory") { Change::MakeFolder } else { Change::Replace(contents) };
        paths.iter().for_each(|path| run.write(path, change.clone()));
    } else if is_on_this_disk && has("edit") {
        paths.iter().for_each(|path| run.edit(path));
    } else if is_on_this_disk && has("read") {
        paths.iter().for_each(|path| run.show_file(path));
    }
}

fn only_reads(name: &ToolName, input: &Json) -> bool {
    // In `get_workflow_run`, only the first verb counts, and `run` is a noun.
    let is_verb = |word: &&String| [FETCHES, CHANGES, DESTROYS].iter().any(|verbs| Names(verbs).has(word));
    let first_verb = name.0.iter().skip(1).find(is_verb);
    let starts_with_reading_verb = first_verb
        .is_some_and(|verb| Names("get list read search fetch describe").has(verb))
        && !name.has_any("and or");
    let has_only_reading_verbs = name.has_any(FETCHES) && !name.has_any(CHANGES) && !name.has_any(DESTROYS);
    let is_reading_method =
        |method: &Value| method.text.to_lowercase().starts_with("get") || method.text.starts_with("list");
    (starts_with_reading_verb || has_only_reading_verbs)
        && arguments(input, "method").iter().all(is_reading_method)
        && !input.to_string().contains("mutation")
}

fn runs_code(run: &mut Run, input: &Json) {
    let strings = |keys| arguments(input, keys);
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

/// The texts under any of these keys, also inside objects and lists.
fn arguments(input: &Json, keys: &str) -> Vec<Value> {
    const MAX_DEPTH: usize = 4;
    strings(input, keys, MAX_DEPTH)
}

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
