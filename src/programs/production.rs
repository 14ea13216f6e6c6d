//! What says that a database is production: its own name, or that of its host, its container, an environment file or a
//! variable. A name that is given back goes into messages, so it never holds a password.

use super::addresses::{database_name_in, host_in, setting};
use super::{Code, Run, checks};
use crate::plumbing::Names;
use crate::vocabulary::{Database, Effect, Extent, HOLE, Place, Source, Value};
use crate::workspace::is_named_for_production;

/// The variables that tell an application where its database is.
const ADDRESS_VARIABLES: Names = Names(
    "*DATABASE* DB DB_* *_DB *_DB_* PGHOST PGDATABASE PGSERVICE PGURL PG_* POSTGRES* MYSQL* MARIADB* MONGO* REDIS* *_DSN \
    DSN *DATASOURCE* DIRECT_URL SUPABASE_URL *CONNECTION_STRING ConnectionStrings__* DOTENV_CONFIG_PATH ENV_FILE",
);
/// The variables by which a framework picks one of its databases.
const FRAMEWORK_VARIABLES: Names = Names("RAILS_ENV RACK_ENV MIX_ENV APP_ENV");
/// The variables that choose a container's daemon, compose file or cluster.
const PLACE_VARIABLES: Names =
    Names("COMPOSE_FILE COMPOSE_PROJECT_NAME DOCKER_HOST DOCKER_CONTEXT KUBECONFIG");

/// Only this many of a wrapper's arguments are looked at.
const MAX_OWN: usize = 32;

/// Marks the value of a variable such as `PROD_DB`, so that the name is still known once the value is passed on.
pub fn note_variable(name: &str, value: &mut Value) {
    if is_named_for_production(name) {
        value.add_sources(&[Source::Production(format!("${name}"))]);
    }
}

/// The name itself, if it is one for production.
pub fn named(name: &str) -> Option<String> {
    is_named_for_production(name).then(|| name.replace(HOLE, "…"))
}

/// The host or the database in an address, or else the plain name, if it is named for production.
fn named_in_address(address: &str) -> Option<String> {
    if address.contains("://") || address.contains('=') {
        let service = setting(address, "service");
        [host_in(address), Some(database_name_in(address)), service].into_iter().flatten().find_map(named)
    } else {
        named(address.rsplit('@').next().unwrap_or_default())
    }
}

/// The variable or the file that a value comes from, if that is named for production.
pub fn named_by_source(value: &Value) -> Option<String> {
    value.sources.iter().find_map(|source| match source {
        Source::Production(variable) => Some(variable.clone()),
        Source::File(file) | Source::Excerpt(file) => named(&file.spelled().file_name()?.to_string_lossy()),
        _ => None,
    })
}

/// What says that an address or a name leads to production. For `$DATABASE_URL`, the inherited value counts too.
pub fn named_by(run: &Run, value: &Value) -> Option<String> {
    let by_inherited_value = |source: &Source| {
        let Source::Credential(variable) = source else { return None };
        let name = variable.strip_prefix('$').filter(|name| ADDRESS_VARIABLES.has(name))?;
        named_in_address(&run.world.environment(name)?.text).map(|_| variable.clone())
    };
    named_in_address(&value.text)
        .or_else(|| named_by_source(value))
        .or_else(|| value.sources.iter().find_map(by_inherited_value))
}

/// What says so among a program's own arguments, as in `heroku pg:psql --app shop-prod`. Statements, and the files that
/// hold them, say nothing.
pub fn named_by_arguments<'a>(run: &Run, args: impl IntoIterator<Item = &'a Value>) -> Option<String> {
    args.into_iter().find_map(|arg| {
        let text = match arg.text.split_once('=').filter(|(key, _)| !key.contains(':')) {
            Some((key, _)) if Names("*PASS* *PWD *pass* *TOKEN* *token* *SECRET* *KEY").has(key) => {
                return None;
            }
            Some((_, value)) => value,
            None => &arg.text,
        };
        let is_name = !text.contains(char::is_whitespace) && !text.ends_with(".sql");
        let is_other_option = text.starts_with('-') && !Names("--prod --production").has(text);
        named_by(run, &arg.with_text(text)).filter(|_| is_name && !is_other_option)
    })
}

/// What says that the call has pointed an application at production, as `DATABASE_URL=$PROD_DATABASE_URL` does.
pub fn pointed_at(run: &Run) -> Option<String> {
    let by_variable = |(name, value): (String, Value)| {
        if FRAMEWORK_VARIABLES.has(&name) {
            named(&value.text).map(|value| format!("{name}={value}"))
        } else if ADDRESS_VARIABLES.has(&name) && !Names("*PASS* *PWD *USER* *PROD*").has(&name) {
            named_in_address(&value.text).or_else(|| named_by_source(&value))
        } else {
            None
        }
    };
    let files = run.args.iter().filter(|arg| arg.text.starts_with("--env-file="));
    let by_call = run.world.variables().into_iter().find_map(by_variable);
    by_call.or_else(|| named_by_arguments(run, files)).or_else(|| run.world.production())
}

/// Marks the code that a program runs in a container, on a machine or with an environment that is named for production,
/// as in `docker exec shop-prod-db psql`.
pub fn note_surroundings(run: &mut Run) {
    for index in 0..run.nested.len() {
        let nested = &run.nested[index];
        if nested.place.is_none() && !nested.loads_variables {
            continue;
        }
        // The program's own arguments are those before the code.
        let starts_code = |at: &usize| match &nested.code {
            Code::Command(words) => run.args.len() - at <= words.len(),
            Code::Script { source, .. } => Value::joined(&run.args[*at..], " ").text == source.text,
            Code::Task { .. } => false,
        };
        let own = &run.args[..(0..run.args.len().min(MAX_OWN)).find(starts_code).unwrap_or(run.args.len())];
        // In `docker run shop:prod` and `uv run --group prod`, the word names software and not data.
        let only_by_file = matches!(nested.place, Some(Place::Throwaway(_))) || checks::is_launcher(run.name);
        let is_address_variable =
            |arg: &Value| arg.text.split_once('=').is_some_and(|(name, _)| ADDRESS_VARIABLES.has(name));
        let own = own
            .iter()
            .take(MAX_OWN)
            .filter(|arg| !only_by_file || arg.text.contains(".env") || is_address_variable(arg));
        let by_variable = |name| named_by(run, &run.world.variable(name).filter(|_| nested.place.is_some())?);
        run.nested[index].production =
            named_by_arguments(run, own).or_else(|| PLACE_VARIABLES.each().find_map(by_variable));
    }
}

impl Run<'_> {
    /// The database, marked as production if its own name or the program's surroundings say so.
    pub fn placed(&self, database: Database) -> Database {
        let own_name = match &database {
            Database::Local { name } => name.as_deref().and_then(named),
            Database::File(file) => file.spelled().file_name().and_then(|it| named(&it.to_string_lossy())),
            _ => None,
        };
        database.or_production(own_name.or_else(|| self.world.production()))
    }

    /// Says that data is destroyed. `what` follows "would".
    pub fn destroys_data(&mut self, what: impl Into<String>, extent: Extent, database: Database) {
        self.effects.push(Effect::Data { what: what.into(), extent, database: self.placed(database) });
    }

    /// Says that some rows get new values. Outside production that is everyday work, and only an unknown effect.
    pub fn changes_rows(&mut self, what: impl Into<String>, database: Database) {
        self.unknown();
        if matches!(self.placed(database.clone()), Database::Production { .. }) {
            self.destroys_data(what, Extent::Rows, database);
        }
    }
}
