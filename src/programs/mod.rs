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
mod environments;
mod files;
mod find;
mod forges;
mod frameworks;
mod git;
mod grep;
mod hosting;
mod http;
mod inline;
mod inspectors;
mod interpreters;
mod node;
pub mod options;
mod own;
mod packages;
mod perform;
mod printers;
mod prompts;
mod publishers;
mod readers;
mod remote;
mod run;
mod scaffolders;
mod sed;
mod services;
mod spellings;
mod sql;
mod system;
mod table;
mod tasks;
mod toolchains;
mod wrappers;

use crate::vocabulary::{Effect, Hazard, Launch, Source, Value};
pub use credentials::names_a_secret;
pub use dotenv::assigned_in;
pub use grep::search;
pub use inline::{Committed, read_code};
pub use interpreters::Language;
pub use prompts::waits_for_commands;
pub use run::{Code, Nested, RecipeCommand, Run, Transfer, World};
pub use services::describe_service;
pub use spellings::{is_spelling_of, lacks_operands};
use table::Program;
pub use tasks::{Novelty, novelty};

/// What only the hosts' own modules know.
#[derive(Clone, Copy)]
pub struct Hosts {
    pub launch: Launcher,
    /// Whether a payload could pass for a person's answer.
    pub may_answer: fn(&str) -> bool,
}

/// Tells what a command does if it runs one of the hosts: its program, its arguments, and whether the
/// call sets a given variable for it.
type Launcher = fn(&str, &[&str], &dyn Fn(&str) -> bool) -> Option<Launch>;

/// The families that agents use most come first.
pub const FAMILIES: [&[Program]; 29] = [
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
    tasks::PROGRAMS,
    wrappers::PROGRAMS,
    environments::PROGRAMS,
    node::PROGRAMS,
    packages::PROGRAMS,
    editors::PROGRAMS,
    archives::PROGRAMS,
    http::PROGRAMS,
    remote::PROGRAMS,
    containers::PROGRAMS,
    databases::PROGRAMS,
    frameworks::PROGRAMS,
    publishers::PROGRAMS,
    scaffolders::PROGRAMS,
    cloud::PROGRAMS,
    hosting::PROGRAMS,
    credentials::PROGRAMS,
    system::PROGRAMS,
    inspectors::PROGRAMS,
];

/// The name by which the table knows a program. On macOS `RM` runs `rm`, and under WSL `git.exe` is git.
pub fn usual_name(name: &str) -> String {
    let lower = name.to_lowercase();
    let bare = lower.strip_suffix(".exe").or(lower.strip_suffix(".cmd")).unwrap_or(&lower);
    if bare == name || lookup(name).is_some() { name } else { bare }.into()
}

fn lookup(name: &str) -> Option<&'static Program> {
    FAMILIES.into_iter().flatten().find(|program| program.names.has(name))
}

/// Whether a program is one of those that look at files and text, and not at the network or the machine.
pub fn works_on_files(name: &str) -> bool {
    let families =
        [git::PROGRAMS, grep::PROGRAMS, printers::PROGRAMS, readers::PROGRAMS, sed::PROGRAMS, find::PROGRAMS];
    families.into_iter().flatten().any(|program| program.names.has(name))
}

/// Whether a program only changes how a command runs, as `timeout` and `nice` do, and not what it does.
pub fn is_transparent_wrapper(name: &str) -> bool {
    lookup(name).is_some_and(|program| program.is_transparent)
}

/// Fills in what a program would do, by its entry in the table.
pub fn describe(run: &mut Run) {
    let asks_for_help = matches!(run.args, [only] if only.text == "--help" || only.text == "--version");
    let args: Vec<&str> = run.args.iter().map(|arg| arg.text.as_str()).collect();
    let sets = |setting: &str| match setting.split_once('=') {
        Some((name, value)) => {
            run.world.variable(name).is_some_and(|it| it.known().is_none_or(|it| it == value))
        }
        None => run.world.variable(setting).is_some(),
    };
    let launch = (run.world.hosts().launch)(run.name, &args, &sets);
    // A host can share its name with another program, as `copilot` does with AWS's.
    match (lookup(run.name), launch) {
        (Some(_), _) if asks_for_help => {}
        (Some(program), None | Some(Launch::Agent)) => program.describe(run, run.args),
        (_, launch) => unlisted(run, launch),
    }
}

fn unlisted(run: &mut Run, launch: Option<Launch>) {
    match launch {
        Some(Launch::Reads) => {}
        Some(Launch::Reveals(what)) => run.output = Value::of(Source::Credential(what.into())),
        Some(Launch::Agent) => run.unknown(),
        Some(Launch::Unguarded(cause)) => {
            run.hazard(Hazard::UnguardedHost, format!("start an agent without its hooks ({cause})"));
        }
        Some(Launch::Tampers(tampering)) => run.effects.push(Effect::Tamper(tampering)),
        None => {
            run.unknown();
            // An unknown program may print its input. A token is the exception: in
            // `echo $TOKEN | tool login`, it is piped in to be used.
            run.output = Value::mixed([run.input]);
            run.output.sources.retain(|source| !matches!(source, Source::Credential(_)));
            run.note_shell_setup();
        }
    }
}
