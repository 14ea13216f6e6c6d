//! The consoles of web frameworks, which run a line of code with the application's database at hand.

use super::{Connection, Origin, read};
use crate::plumbing::Names;
use crate::programs::options::{Opt, Options, Style, valued};
use crate::programs::{Language, Run, production};
use crate::vocabulary::{Database, Value};
use crate::workspace::is_named_for_tests;

const CODE: Opt = valued("-c --command --execute");
const ENVIRONMENT: Opt = valued("-e --environment --env --settings");

/// The programs, their subcommands that run code, and its language.
const CONSOLES: [(Names, Names, Language); 3] = [
    (Names("rails"), Names("runner r console c"), Language::PerlLike),
    (Names("django-admin manage.py"), Names("shell shell_plus"), Language::Python),
    (Names("artisan"), Names("tinker"), Language::PerlLike),
];

/// Fills in what the code would do that a call such as `rails runner 'User.delete_all'` gives to a console.
pub fn read_console(run: &mut Run) {
    let Some((_, subcommands, language)) = CONSOLES.iter().find(|(names, ..)| names.has(run.name)) else {
        return;
    };
    let options = Options::readings(run.args, &(Style::Exact, &[CODE, ENVIRONMENT][..])).swap_remove(0);
    if !subcommands.has(options.word(0)) {
        return;
    }
    let given = options.values(CODE).chain(options.operands_from(1)).chain([run.input]);
    let code = Value::joined(given, "\n");
    let code = run.text(&code);
    let environment = options.value(ENVIRONMENT).map(|it| it.text.as_str()).unwrap_or_default();
    let connection = match production::named(environment) {
        Some(name) => Connection::To(Database::Server.or_production(Some(name))),
        None if is_named_for_tests(environment) => Connection::ForTests,
        None => Connection::Configured,
    };
    read(run, *language, &code, Origin::Console, None, connection);
}
