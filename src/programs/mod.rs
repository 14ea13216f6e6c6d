//! What programs do with their arguments and input: effects, or code that they would run.
//! A program that is not listed here has an unknown effect.

mod archives;
mod cloud;
mod connection;
mod containers;
mod credentials;
mod databases;
mod dotenv;
mod editors;
mod files;
mod find;
mod forges;
mod frameworks;
mod git;
mod grep;
mod http;
mod inline;
mod inspectors;
mod interpreters;
mod node;
mod options;
mod packages;
mod printers;
mod readers;
mod remote;
mod run;
mod sed;
mod services;
mod sql;
mod system;
mod table;
mod toolchains;
mod wrappers;

use crate::plumbing::Names;
use crate::vocabulary::{Effect, Hazard, Launch, Source, Value};
pub use credentials::names_a_secret;
pub use dotenv::assigned_in;
pub use grep::search;
pub use inline::{Committed, read_code};
pub use interpreters::Language;
pub use options::Options;
pub use run::{Code, Nested, Run, Transfer, World};
pub use services::describe_service;
use table::Does;

/// Tells what a command does if it runs one of the hosts: its program, its arguments, and whether the
/// call sets a given variable for it.
pub type Hosts = fn(&str, &[&str], &dyn Fn(&str) -> bool) -> Option<Launch>;

struct Program {
    /// Separated by spaces; `*` stands for any text.
    names: &'static str,
    how: How,
}

enum How {
    Function(fn(&mut Run)),
    /// The options that take a value, and rows of which the first to match decides.
    Table(&'static str, &'static [(&'static str, Does)]),
}

const fn program(names: &'static str, describe: fn(&mut Run)) -> Program {
    Program { names, how: How::Function(describe) }
}

const fn tool(names: &'static str, valued: &'static str, rows: &'static [(&'static str, Does)]) -> Program {
    Program { names, how: How::Table(valued, rows) }
}

/// The families that agents use most come first.
const FAMILIES: [&[Program]; 24] = [
    git::PROGRAMS,
    grep::PROGRAMS,
    printers::PROGRAMS,
    readers::PROGRAMS,
    sed::PROGRAMS,
    find::PROGRAMS,
    files::PROGRAMS,
    interpreters::PROGRAMS,
    forges::PROGRAMS,
    toolchains::PROGRAMS,
    wrappers::PROGRAMS,
    node::PROGRAMS,
    packages::PROGRAMS,
    editors::PROGRAMS,
    archives::PROGRAMS,
    http::PROGRAMS,
    remote::PROGRAMS,
    containers::PROGRAMS,
    databases::PROGRAMS,
    frameworks::PROGRAMS,
    cloud::PROGRAMS,
    credentials::PROGRAMS,
    system::PROGRAMS,
    inspectors::PROGRAMS,
];

fn lookup(name: &str) -> Option<&'static Program> {
    let exactly = |name: &str| FAMILIES.into_iter().flatten().find(|program| Names(program.names).has(name));
    // On macOS, `RM` runs `rm`.
    exactly(name).or_else(|| name.contains(char::is_uppercase).then(|| exactly(&name.to_lowercase()))?)
}

/// Whether a program is one of those that look at files and text, and not at the network or the machine.
pub fn works_on_files(name: &str) -> bool {
    let families =
        [git::PROGRAMS, grep::PROGRAMS, printers::PROGRAMS, readers::PROGRAMS, sed::PROGRAMS, find::PROGRAMS];
    families.into_iter().flatten().any(|program| Names(program.names).has(name))
}

pub fn describe(run: &mut Run) {
    match lookup(run.name).map(|program| &program.how) {
        Some(_) if matches!(run.args, [only] if only.text == "--help" || only.text == "--version") => {}
        Some(How::Function(describe)) => describe(run),
        Some(How::Table(valued, rows)) => table::describe(run, valued, rows),
        None => unlisted(run),
    }
}

fn unlisted(run: &mut Run) {
    let args: Vec<&str> = run.args.iter().map(|arg| arg.text.as_str()).collect();
    match run.world.hosts()(run.name, &args, &|name| run.world.variable(name).is_some()) {
        Some(Launch::Reads) => {}
        Some(Launch::Agent) => run.unknown(),
        Some(Launch::Unguarded(cause)) => {
            run.hazard(Hazard::UnguardedHost, format!("start an agent without its hooks ({cause})"));
        }
        Some(Launch::Tampers(tampering)) => run.effects.push(Effect::Tamper(tampering)),
        None => {
            run.unknown();
            // It may print what it is given, but a token is piped to a program to be used.
            run.output = Value::mixed([run.input]);
            run.output.sources.retain(|source| !matches!(source, Source::Credential(_)));
            run.note_shell_setup();
        }
    }
}
