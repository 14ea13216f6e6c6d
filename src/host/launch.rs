//! What a command does that runs a host's own program. A nested host is a new main agent, and some flags and
//! variables start it without the guard. Each host describes its program with ordinary rows, which use the parts here.

use crate::plumbing::Names;
use crate::programs::Run;
use crate::programs::options::{Opt, Options, switch};
use crate::programs::table::Does;
use crate::vocabulary::{Effect, Hazard, Source, Tampering, Value};

/// Every host's entry takes these.
pub const ABOUT_ITSELF: Opt = switch("-h --help -v -V --version");

/// A subcommand that changes the host's own state, and runs no tool.
pub const MANAGES: Does = Does::Then(|run, options| run.unknown_unless(only_explains(options)));

/// With these variables the nested guard would find another policy or other approvals.
const MOVES_GUARD: Names = Names("XDG_CONFIG_HOME XDG_STATE_HOME");

/// Whether the host only prints its help or its version. Beside another flag, `--help` could be that flag's value.
pub fn only_explains(options: &Options) -> bool {
    options.has(ABOUT_ITSELF) && options.only(&[ABOUT_ITSELF])
}

/// Starts an agent, which runs without the guard if one of `flags` is given or one of `variables` is set.
/// A variable is written as `NAME`, or as `NAME=value` if only that value counts.
pub fn starts_agent(run: &mut Run, options: &Options, flags: &[Opt], variables: &'static str) {
    if only_explains(options) {
        return;
    }
    let flag = flags.iter().find(|&&flag| options.has(flag)).and_then(|flag| flag.spellings.each().next());
    let variable = Names(variables).each().chain(["HOME"]).find(|variable| sets(run, variable));
    if let Some(cause) = flag.or(variable) {
        starts_unguarded(run, cause);
    } else if let Some(name) = MOVES_GUARD.each().find(|name| sets(run, name)) {
        let how = format!("start an agent whose guard reads another policy or state, through {name}");
        tampers(run, Tampering::Weakens(how));
    } else {
        run.unknown();
    }
}

/// After a flag, a subcommand's name may only be the first word of a prompt, as in `pi -ne install it`. Such a command
/// is also judged as the start of a session.
pub fn may_be_prompt(run: &mut Run, options: &Options, starts_session: fn(&mut Run, &Options)) {
    if options.before_operands > 0 && !options.subcommand.is_empty() {
        starts_session(run, options);
    }
}

/// `cause` is the flag or the variable that leaves the guard out.
pub fn starts_unguarded(run: &mut Run, cause: &str) {
    run.hazard(Hazard::UnguardedHost, format!("start an agent without its hooks ({cause})"));
}

pub fn tampers(run: &mut Run, tampering: Tampering) {
    run.effects.push(Effect::Tamper(tampering));
}

/// Prints settings that hold credentials, such as "an MCP server's variables and headers".
pub fn reveals(run: &mut Run, options: &Options, credentials: &str) {
    if !only_explains(options) {
        run.output = Value::of(Source::Credential(credentials.into()));
    }
}

/// Whether the call itself sets a variable for the command. A value that is not known may be the one that counts.
fn sets(run: &Run, variable: &str) -> bool {
    match variable.split_once('=') {
        Some((name, value)) => {
            run.world.variable(name).is_some_and(|it| it.known().is_none_or(|it| it == value))
        }
        None => run.world.variable(variable).is_some(),
    }
}

#[cfg(test)]
mod tests {
    use crate::host::{Host, programs};
    use crate::trace::examples::effects;

    #[test]
    fn every_hosts_program_has_the_effects_of_its_example() {
        for entry in Host::all().map(|host| &host.0.command.entry) {
            let (args, wanted) = entry.example;
            for name in entry.names.each() {
                assert_eq!(effects(format!("{name} {args}"), programs()), wanted, "{name} {args}");
            }
        }
    }
}
