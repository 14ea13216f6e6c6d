//! What a command does that runs a host's own program: a nested host is a new main agent, and some
//! flags and variables start it without the guard.

use super::Host;
use super::Version;
use super::flags::Flags;
use crate::plumbing::Names;
use crate::programs::options::{Opt, switch};
use crate::vocabulary::{Launch, Lifts, Tampering};

pub struct Program {
    /// The first is the one on the `PATH`.
    pub names: Names<'static>,
    /// Where in the home its own installer puts it.
    pub folders: &'static [&'static str],
    /// The oldest version of the host that the guard works with, if there is a limit.
    pub oldest_version: Option<Version>,
    pub options: &'static [Opt],
    /// Subcommands that only report.
    pub reads: &'static [&'static str],
    /// The subcommand that prints its configuration, and the credentials in that.
    pub reveals: Option<(&'static str, &'static str)>,
    /// Subcommands that change the host's own state and run no tool.
    pub manages: Names<'static>,
    pub unguarded_flags: &'static [Opt],
    /// Each is a name, or `NAME=value` if only that value counts.
    pub unguarded_vars: Names<'static>,
    /// For what the fields above cannot say.
    pub special: fn(&Flags, Lifts) -> Option<Launch>,
}

const HELP: Opt = switch("-h --help -v -V --version");

impl Program {
    /// For the fields that a host leaves out.
    pub const PLAIN: Self = Self {
        names: Names(""),
        folders: &[],
        oldest_version: None,
        options: &[],
        reads: &[],
        reveals: None,
        manages: Names(""),
        unguarded_flags: &[],
        unguarded_vars: Names("HOME"),
        special: |_, _| None,
    };

    /// The name by which a person starts the host.
    pub fn command(&self) -> &'static str {
        self.names.each().next().unwrap_or_default()
    }
}

/// Variables by which the nested guard would find another policy or other approvals.
const MOVES_GUARD: Names = Names("XDG_CONFIG_HOME XDG_STATE_HOME");

/// `program` is a base name or an npm package's name, and `var` says whether the call itself sets a
/// variable for the command. Nothing for a program that is no host.
pub fn launch(program: &str, args: &[&str], var: &dyn Fn(&str) -> bool, lifts: Lifts) -> Option<Launch> {
    let name = program.rsplit_once('@').map(|(name, _version)| name).filter(|name| !name.is_empty());
    let program =
        Host::all().map(|host| &host.0.program).find(|known| known.names.has(name.unwrap_or(program)))?;
    let flags =
        Flags::read(args.iter().copied(), &[program.options, program.unguarded_flags, &[HELP]].concat());
    let options = &flags.options;
    // Beside another flag, `--help` could be that flag's value. So could a subcommand's name after one.
    if options.has(HELP) && options.only(&[HELP]) {
        return Some(Launch::Reads);
    }
    let starts_with = |words: &str| args.starts_with(&Vec::from_iter(words.split(' ')));
    if let Some(launch) = (program.special)(&flags, lifts) {
        return Some(launch);
    }
    if program.reads.iter().copied().any(starts_with) {
        return Some(Launch::Reads);
    }
    if let Some((_, secrets)) = program.reveals.filter(|(subcommand, _)| starts_with(subcommand)) {
        return Some(Launch::Reveals(secrets));
    }
    if program.manages.each().any(starts_with) {
        return Some(Launch::Agent);
    }
    let set = |names: Names<'static>| names.each().find(|name| var(name));
    let flag = program.unguarded_flags.iter().find(|&&flag| options.has(flag)).map(|flag| flag.spellings.0);
    Some(match (flag.or_else(|| set(program.unguarded_vars)), set(MOVES_GUARD)) {
        (Some(cause), _) => Launch::Unguarded(cause.into()),
        (None, Some(name)) => weakens(format!("start an agent whose guard looks elsewhere, through {name}")),
        // It may be a subcommand after the host's own flags.
        (None, None) => match program.reveals {
            Some((subcommand, secrets)) if args.windows(2).any(|words| words.join(" ") == subcommand) => {
                Launch::Reveals(secrets)
            }
            _ => Launch::Agent,
        },
    })
}

pub fn weakens(how: String) -> Launch {
    Launch::Tampers(Tampering::Weakens(how))
}
