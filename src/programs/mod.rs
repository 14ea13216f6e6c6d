//! What programs do with their arguments and input: effects, or code that they would run.
//! A program that is not listed here has an unknown effect.

mod addresses;
mod archives;
pub mod checks;
mod cloud;
mod connection;
mod containers;
mod credentials;
mod databases;
mod deployers;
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
mod jj;
mod kills;
mod node;
pub mod options;
mod other_shells;
mod own;
mod packages;
mod payments;
mod perform;
pub mod powershell;
mod printers;
pub mod production;
mod prompts;
mod providers;
mod publishers;
mod readers;
mod remote;
mod run;
mod scaffolders;
mod sed;
mod servers;
mod services;
mod spellings;
mod sql;
mod system;
pub mod table;
mod tasks;
mod test_runs;
mod toolchains;
pub mod windows;
mod wrappers;

use crate::vocabulary::{Effect, Source, Value};
pub use credentials::names_a_secret;
pub use dotenv::{assigned_in, names_a_plain_setting};
pub use grep::{may_select_secrets, search};
pub use inline::{Committed, read_code};
pub use interpreters::Language;
pub use prompts::waits_for_commands;
pub use run::{Code, Nested, PathStyle, RecipeCommand, Run, Transfer, World};
pub use services::describe_service;
pub use spellings::{is_spelling_of, lacks_operands};
use table::Program;
pub use tasks::{Novelty, novelty};

/// What only the hosts' own modules know.
#[derive(Clone, Copy)]
pub struct Hosts {
    /// The entries for the hosts' own programs, such as `claude`.
    pub programs: &'static [&'static Program],
    /// Whether a payload could pass for a person's answer.
    pub may_answer: fn(&str) -> bool,
}

impl Hosts {
    pub const NONE: Self = Self { programs: &[], may_answer: |_| false };
}

/// The families that agents use most come first.
pub const FAMILIES: [&[Program]; 39] = [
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
    servers::PROGRAMS,
    remote::PROGRAMS,
    containers::PROGRAMS,
    databases::PROGRAMS,
    frameworks::PROGRAMS,
    publishers::PROGRAMS,
    scaffolders::PROGRAMS,
    cloud::PROGRAMS,
    hosting::PROGRAMS,
    deployers::PROGRAMS,
    providers::PROGRAMS,
    credentials::PROGRAMS,
    system::PROGRAMS,
    inspectors::PROGRAMS,
    kills::PROGRAMS,
    jj::PROGRAMS,
    payments::PROGRAMS,
    windows::SHELLS,
    windows::COPIERS,
    windows::REGISTRY,
    windows::TOOLS,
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

/// Whether the table has an entry for a program.
pub fn is_listed(name: &str) -> bool {
    lookup(name).is_some()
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
    let name = perform::without_version(run.name);
    let host = run.world.hosts().programs.iter().find(|host| host.names.has(name));
    match (lookup(run.name), host) {
        (Some(_), _) if asks_for_help => {}
        // A host can share its name with another program, as `copilot` does with AWS's. The other program's entry
        // counts where the host's has nothing to say.
        (Some(other), Some(host)) => {
            let mut as_host = run.clone();
            host.describe(&mut as_host, run.args);
            if as_host.effects == [Effect::Unknown] { other.describe(run, run.args) } else { *run = as_host }
        }
        (Some(program), None) | (None, Some(&program)) => program.describe(run, run.args),
        (None, None) => unlisted(run),
    }
    production::note_surroundings(run);
    // Most commands only read, and need not pay for a look at the table of test runners.
    if !run.nested.is_empty() || !run.effects.iter().all(Effect::only_reads) {
        test_runs::describe(run);
    }
    inline::read_console(run);
}

impl Run<'_> {
    /// Does what another program would do with these arguments, as `Compress-Archive` does what `zip` would.
    pub fn acts_as(&mut self, name: &str, args: &[Value]) {
        let mut other = Run::new(name, args, self.input, self.world);
        describe(&mut other);
        self.effects.append(&mut other.effects);
        self.is_ambiguous |= other.is_ambiguous;
        self.output = other.output;
    }
}

fn unlisted(run: &mut Run) {
    run.unknown();
    // An unknown program may print its input. A token is the exception: in
    // `echo $TOKEN | tool login`, it is piped in to be used.
    run.output = Value::mixed([run.input]);
    run.output.sources.retain(|source| !matches!(source, Source::Credential(_)));
    run.note_shell_setup();
}
